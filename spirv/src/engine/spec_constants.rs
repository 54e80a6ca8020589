//! Moves conversions of specialization constants into the functions that use them.
//!
//! OpSpecConstantOp may convert a float, but may neither look at a float's bits nor make a float
//! from bits. So each function computes for itself such a conversion and the constants made from
//! it, and the driver folds them once it has specialized. The old id stays, as a zero, for debug
//! information to point at.
//!
//! ```text
//! %k = OpSpecConstantOp %float FConvert %c   =>   %k = OpConstantNull %float
//!                                                 %1 = OpFConvert %float %c   ; in each function
//! %r = OpFMul %float %x %k                        %r = OpFMul %float %x %1
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::StorageClass;

use super::*;

struct Moved<'m> {
    declaration: Instruction<'m>,
    /// What computes it in a function.
    op: Op,
    /// The place among the operands, and the id, of each moved constant that it is made from.
    inputs: Vec<(usize, Id)>,
}

type Constants<'m> = FxHashMap<Id, Moved<'m>>;

impl Editor<'_> {
    /// Moves those that are wanted, going by the result's type and by the value that is converted.
    pub fn move_conversions_into_functions(
        &mut self,
        is_wanted: impl Fn(Id, Id) -> Result<bool>,
    ) -> Result<()> {
        let module = self.module;
        let constants = constants_to_move(module, is_wanted)?;
        if constants.is_empty() {
            return Ok(());
        }
        for Moved { declaration, .. } in constants.values() {
            let type_and_id = &declaration.operands()[..2];
            self.substitute(*declaration, |b| b.instruction(Op::ConstantNull, type_and_id));
        }
        let mover = Mover::new(module, constants)?;
        module.bodies()?.functions.iter().try_for_each(|function| mover.rewrite(self, function))
    }
}

/// The wanted conversions, and whatever is made from one.
fn constants_to_move<'m>(
    module: &Module<'m>,
    is_wanted: impl Fn(Id, Id) -> Result<bool>,
) -> Result<Constants<'m>> {
    let mut constants = Constants::default();
    for declaration in module.globals() {
        let &[type_id, id, ref rest @ ..] = declaration.operands() else { continue };
        let (op, arguments) = match (declaration.op(), rest) {
            (Some(Op::SpecConstantComposite), _) => (Op::CompositeConstruct, rest),
            (Some(Op::SpecConstantCompositeReplicateEXT), _) => {
                (Op::CompositeConstructReplicateEXT, rest)
            }
            (Some(Op::SpecConstantOp), [op, arguments @ ..]) => {
                (Op::from_u32(*op).unwrap_or(Op::Nop), arguments)
            }
            _ => continue,
        };
        let mut inputs = module.possible_uses(declaration);
        inputs.retain(|(_, id)| constants.contains_key(id));
        let converts = match (op, arguments) {
            (Op::FConvert, &[x]) => is_wanted(type_id, x)?,
            _ => false,
        };
        if converts || !inputs.is_empty() {
            // Out of a struct. It might size an array, which no function can do.
            if module.simple_type(type_id)?.is_some_and(|ty| !ty.is_float()) {
                let why = format!("the integer constant %{id} depends on a converted float");
                return Err(Error::unsupported(why));
            }
            constants.insert(id, Moved { declaration, op, inputs });
        }
    }
    Ok(constants)
}

/// A variable, and the moved constant that it starts with.
type Initializer = [Id; 2];

struct Mover<'m> {
    constants: Constants<'m>,
    annotations: Annotations<'m>,
    /// The moved constant that a global variable starts with, if an entry point must list it.
    listed: FxHashMap<Id, Id>,
    /// The others: private variables, before SPIR-V 1.4.
    unlisted: Vec<Initializer>,
    /// What each entry function lists.
    interfaces: FxHashMap<Id, &'m [Id]>,
}

impl<'m> Mover<'m> {
    fn new(module: &Module<'m>, constants: Constants<'m>) -> Result<Self> {
        let [mut listed, mut unlisted] =
            [StorageClass::Output, StorageClass::Private].map(|class| {
                Vec::from_iter(module.globals().filter_map(|it| initializer(it, class, &constants)))
            });
        if module.minor_version() >= 4 {
            listed.append(&mut unlisted);
        }
        let listed = listed.into_iter().map(Into::into).collect();
        let interfaces = module.entries()?.iter().map(|it| (it.function, it.interface)).collect();
        Ok(Self { constants, annotations: Annotations::of(module), listed, unlisted, interfaces })
    }

    /// The global variables that `function` must now set, being an entry point.
    fn globals_of(&self, function: Id) -> Option<Vec<Initializer>> {
        let interface = self.interfaces.get(&function)?;
        let listed = interface.iter().filter_map(|id| Some([*id, *self.listed.get(id)?]));
        Some(listed.chain(self.unlisted.iter().copied()).collect())
    }

    fn rewrite(&self, editor: &mut Editor, function: &Function) -> Result<()> {
        let (module, start) = (editor.module, function.first_statement);
        let mut stores = self.globals_of(function.id).unwrap_or_default();
        let mut copies = FxHashMap::<Id, Id>::default();
        let mut copy_of =
            |editor: &mut Editor, id| *copies.entry(id).or_insert_with(|| editor.fresh_id());

        for instruction in module.within(function.words.clone()) {
            stores.extend(initializer(instruction, StorageClass::Function, &self.constants));
            let mut operands = instruction.operands().to_vec();
            if instruction.offset < start
                || !operands.iter().any(|id| self.constants.contains_key(id))
            {
                continue;
            }
            module.each_use(instruction, |place, id| {
                if self.constants.contains_key(&id) {
                    operands[place] = copy_of(editor, id);
                }
            })?;
            editor.substitute(instruction, |b| b.like(instruction, &operands));
        }
        for [_, value] in &mut stores {
            *value = copy_of(editor, *value);
        }

        self.compute(editor, start, copies)?;
        editor.insert(start, |b| stores.iter().for_each(|store| b.instruction(Op::Store, store)));
        Ok(())
    }

    /// Defines, at `offset`, the copies of some constants and of all that those are made from.
    fn compute(
        &self,
        editor: &mut Editor,
        offset: usize,
        mut copies: FxHashMap<Id, Id>,
    ) -> Result<()> {
        let mut pending: Vec<Id> = copies.keys().copied().collect();
        let mut needed: FxHashSet<Id> = pending.iter().copied().collect();
        while let Some(id) = pending.pop() {
            let inputs = self.constants[&id].inputs.iter().map(|&(_, input)| input);
            pending.extend(inputs.filter(|&id| needed.insert(id)));
        }
        let mut needed = Vec::from_iter(needed);
        needed.sort_unstable_by_key(|id| self.constants[id].declaration.offset);

        for id in needed {
            let constant = &self.constants[&id];
            let mut operands = constant.declaration.operands().to_vec();
            for &(place, input) in &constant.inputs {
                operands[place] = copies.get(&input).copied().unwrap_or(input);
            }
            operands[1] = *copies.entry(id).or_insert_with(|| editor.fresh_id());
            if constant.declaration.is(Op::SpecConstantOp) {
                operands.remove(2);
            }
            editor.insert(offset, |b| b.instruction(constant.op, &operands));
            self.annotations.copy(editor, id, operands[1]);
            editor.count_site()?;
        }
        Ok(())
    }
}

fn initializer(it: Instruction, class: StorageClass, constants: &Constants) -> Option<Initializer> {
    let &[_, variable, storage, value] = it.operands() else { return None };
    (it.is(Op::Variable) && storage == class as u32 && constants.contains_key(&value))
        .then_some([variable, value])
}
