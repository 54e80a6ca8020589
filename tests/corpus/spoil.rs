//! The mistakes of sloppy generators, made in valid modules. None changes what a module means.

use std::collections::{HashMap, HashSet};

use spirv::{BuiltIn, Decoration, StorageClass};
use vkmend_spirv::{Flow, Form, HEADER_WORDS, Id, Instruction, Module, Op, Type, encode};

pub(crate) type Way = fn(&mut Spoiler);

pub(crate) const WAYS: &[(&str, Way)] = &[
    ("a variable with no pointer type", drop_pointers),
    ("a built-in in the wrong class", misplace_built_ins),
    ("instructions in the wrong section", scatter),
    ("an undeclared variable", forget_variables),
    ("declarations inside a function", sink_declarations),
    ("a variable outside the first block", sink_variables),
    ("constituents of the wrong sign", flip_signs),
    ("a stride where none may be", add_strides),
    ("a merge block that was folded into the outer one", fold_merges),
    ("a header that names the outer merge block", misname_merge),
];

pub(crate) struct Spoiler<'a> {
    module: &'a Module<'a>,
    bound: Id,
    /// By an instruction's offset: what goes before it, and what takes its place.
    before: HashMap<usize, Vec<u32>>,
    instead: HashMap<usize, Vec<u32>>,
}

/// `None` if `way` finds nothing to spoil.
pub(crate) fn spoil(code: &[u32], way: Way) -> Option<Vec<u32>> {
    let module = &Module::new(code).unwrap();
    let mut it =
        Spoiler { module, bound: module.bound(), before: HashMap::new(), instead: HashMap::new() };
    way(&mut it);
    let mut spoiled = code[..HEADER_WORDS].to_vec();
    spoiled[3] = it.bound;
    for instruction in module.instructions_from(HEADER_WORDS) {
        spoiled.extend(it.before.get(&instruction.offset).into_iter().flatten());
        spoiled.extend(it.instead.get(&instruction.offset).map_or(instruction.words, |it| it));
    }
    (spoiled != code).then_some(spoiled)
}

impl<'a> Spoiler<'a> {
    fn all(&self, op: Op) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.module.instructions_from(HEADER_WORDS).filter(move |it| it.is(op))
    }

    fn set(&mut self, instruction: Instruction, place: usize, word: u32) {
        self.instead.entry(instruction.offset).or_insert_with(|| instruction.words.into())
            [place + 1] = word;
    }

    fn remove(&mut self, instruction: Instruction) {
        self.instead.insert(instruction.offset, Vec::new());
    }

    fn move_to(&mut self, instruction: Instruction, offset: usize) {
        self.remove(instruction);
        self.before.entry(offset).or_default().extend(instruction.words);
    }

    /// `operands` leave out the new id, which follows the first `typed` of them.
    fn define(&mut self, offset: usize, op: Op, typed: usize, operands: &[u32]) -> Id {
        let parts = [&operands[..typed], &[self.bound], &operands[typed..]];
        encode(self.before.entry(offset).or_default(), op, &parts);
        self.bound += 1;
        self.bound - 1
    }

    fn pointee(&self, pointer: Instruction) -> Id {
        self.module.pointee(pointer.operands()[1]).unwrap().unwrap()
    }

    /// The variables of functions that have no initial value.
    fn locals(&self) -> Vec<Instruction<'a>> {
        self.module
            .functions()
            .filter(|it| it.is(Op::Variable) && it.operands().len() == 3)
            .collect()
    }
}

fn drop_pointers(it: &mut Spoiler) {
    for variable in it.all(Op::Variable).step_by(2) {
        it.set(variable, 0, it.pointee(variable));
    }
}

fn misplace_built_ins(it: &mut Spoiler) {
    use BuiltIn::*;
    let inputs = [GlobalInvocationId, LocalInvocationId, WorkgroupId, FragCoord, VertexIndex];
    let moved: HashSet<Id> =
        inputs.iter().flat_map(|&which| it.module.built_ins(which)).map(|it| it.0).collect();
    let class = StorageClass::Output as u32;
    for pointer in it.all(Op::Variable).chain(it.all(Op::AccessChain)) {
        let variable = it.module.base(pointer.operands()[1]).unwrap();
        if moved.contains(&variable) {
            let offset = it.module.definition(variable).unwrap().offset;
            let ty = it.define(offset, Op::TypePointer, 0, &[class, it.pointee(pointer)]);
            it.set(pointer, 0, ty);
            if pointer.is(Op::Variable) {
                it.set(pointer, 2, class);
            }
        }
    }
}

fn scatter(it: &mut Spoiler) {
    let (functions, first_type) =
        (it.module.functions_offset(), it.module.declarations().next().unwrap());
    it.all(Op::Decorate).step_by(3).for_each(|decoration| it.move_to(decoration, functions));
    for early in it
        .all(Op::Capability)
        .skip(1)
        .chain(it.all(Op::ExecutionMode))
        .chain(it.all(Op::ExtInstImport))
    {
        it.move_to(early, first_type.end());
    }
}

fn forget_variables(it: &mut Spoiler) {
    let loaded: HashSet<Id> = it.all(Op::Load).map(|load| load.operands()[2]).collect();
    for variable in
        it.locals().into_iter().filter(|it| loaded.contains(&it.operands()[1])).step_by(3)
    {
        it.remove(variable);
    }
}

fn sink_declarations(it: &mut Spoiler) {
    let inside = it.module.bodies().unwrap().functions[0].first_statement;
    for declaration in it.all(Op::Constant).step_by(3).chain(it.all(Op::TypeVector)) {
        it.move_to(declaration, inside);
    }
}

fn sink_variables(it: &mut Spoiler) {
    for variable in it.locals() {
        if let Some((first_use, _)) = it.module.uses(|id| id == variable.operands()[1]).first() {
            it.move_to(variable, first_use.offset);
        }
    }
}

fn flip_signs(it: &mut Spoiler) {
    let module = it.module;
    let id_of = |ty| {
        module
            .declarations()
            .filter_map(Instruction::result)
            .find(|&id| module.simple_type(id).unwrap() == Some(ty))
    };
    let (Some(unsigned), Some(signed)) = (id_of(Type::U32), id_of(Type::I32)) else { return };
    for composite in it.all(Op::ConstantComposite).chain(it.all(Op::CompositeConstruct)) {
        let Some(part) = composite.operands().get(2).map(|&id| module.definition(id).unwrap())
        else {
            continue;
        };
        let other = match part.operands()[0] {
            ty if ty == unsigned => signed,
            ty if ty == signed => unsigned,
            _ => continue,
        };
        let flipped = if composite.is(Op::CompositeConstruct) {
            it.define(composite.offset, Op::Bitcast, 1, &[other, part.operands()[1]])
        } else if part.is(Op::Constant)
            && module.definition(other).unwrap().offset < composite.offset
        {
            it.define(composite.offset, Op::Constant, 1, &[other, part.operands()[2]])
        } else {
            continue;
        };
        it.set(composite, 2, flipped);
    }
}

fn add_strides(it: &mut Spoiler) {
    let (module, first_type) = (it.module, it.module.declarations().next().unwrap());
    let mut strided = module.decorated_with(Decoration::ArrayStride);
    for ty in it
        .all(Op::Variable)
        .map(|variable| module.pointee(variable.operands()[1]).unwrap().unwrap())
    {
        if matches!(module.form(ty).unwrap(), Form::Array { .. }) && strided.insert(ty) {
            let operands = [ty, Decoration::ArrayStride as u32, 256];
            encode(it.before.entry(first_type.offset).or_default(), Op::Decorate, &[&operands]);
        }
    }
}

/// Each `if` directly inside another construct, with its merge block and that construct's header.
fn nested(flow: &Flow) -> Vec<[usize; 3]> {
    let is_if = |block| {
        flow[block].continue_target.is_none() && flow.terminator(block).is(Op::BranchConditional)
    };
    let headers = flow.order().iter().filter(|&&block| is_if(block) && flow[block].reachable);
    headers.filter_map(|&block| Some([block, flow[block].merge?, flow[block].enclosing?])).collect()
}

/// An `else if` as a naive generator writes it: the inner merge block, which only branches, is gone.
fn fold_merges(it: &mut Spoiler) {
    let (module, flow) = (it.module, Flow::of(it.module).unwrap());
    let mut folded = HashMap::new();
    for [_, merge, outer] in nested(&flow) {
        let (block, outer) = (flow.block(merge), flow[outer].merge.unwrap());
        if module.within(block.start..block.end).count() == 2
            && flow.successors(merge) == [outer]
            && module.phis(flow.block(outer)).next().is_none()
        {
            module.within(block.start..block.end).for_each(|instruction| it.remove(instruction));
            let outer = flow.label(outer);
            folded.insert(block.label, folded.get(&outer).copied().unwrap_or(outer));
        }
    }
    let kept =
        Vec::from_iter(module.functions().filter(|user| !it.instead.contains_key(&user.offset)));
    for user in kept {
        for (place, id) in module.possible_uses(user) {
            folded.get(&id).into_iter().for_each(|&label| it.set(user, place, label));
        }
    }
}

fn misname_merge(it: &mut Spoiler) {
    let flow = Flow::of(it.module).unwrap();
    let is_in_an_if = |&[.., outer]: &[usize; 3]| {
        flow[outer].continue_target.is_none() && !flow.terminator(outer).is(Op::Switch)
    };
    if let Some([header, _, outer]) = nested(&flow).into_iter().find(is_in_an_if) {
        it.set(it.module.at(flow.block(header).tail), 0, flow.label(flow[outer].merge.unwrap()));
    }
}
