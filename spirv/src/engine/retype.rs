//! Changing how some storage classes hold their values, while the code computes with the old types.
//!
//! The pointer types themselves change, so variables, access chains and parameters all follow.
//! Only what loads and stores has to convert.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, StorageClass};

use super::*;

/// A value that has more is not taken apart.
const MOST_SCALARS: u64 = 1024;

const LAYOUT: [Decoration; 7] = {
    use Decoration::*;
    [Block, BufferBlock, Offset, ArrayStride, MatrixStride, RowMajor, ColMajor]
};

#[derive(Clone, Copy, PartialEq)]
pub enum Retyping {
    /// 16-bit numbers become 32-bit ones.
    Widen,
    /// Structs and arrays lose their offsets and strides.
    DropLayout,
}

struct Retyper<'a> {
    classes: &'a [StorageClass],
    how: Retyping,
    /// By the type that it stands in for.
    stored: FxHashMap<Id, Id>,
}

impl Editor<'_> {
    /// Counts a site for each pointer type that changes.
    pub fn retype_memory(&mut self, classes: &[StorageClass], how: Retyping) -> Result<()> {
        let mut retyper = Retyper { classes, how, stored: FxHashMap::default() };
        retyper.declare_types(self)?;
        if retyper.stored.is_empty() {
            return Ok(());
        }
        let module = self.module;
        for instruction in module.declarations().chain(module.functions()) {
            retyper.adapt(self, instruction)?;
        }
        self.then_order_declarations();
        Ok(())
    }
}

impl Retyper<'_> {
    /// The types that the classes hold, and their parts.
    fn held(&self, module: &Module) -> FxHashSet<Id> {
        let mut held = FxHashSet::default();
        for declaration in Vec::from_iter(module.declarations()).into_iter().rev() {
            let is_held = declaration.result().is_some_and(|id| held.contains(&id));
            match Form::of(declaration) {
                Form::Pointer { class, pointee } if self.classes.contains(&class) => {
                    held.extend(pointee);
                }
                Form::Struct(members) if is_held => held.extend(members),
                form if is_held => held.extend(form.element()),
                _ => {}
            }
        }
        held
    }

    fn declare_types(&mut self, editor: &mut Editor) -> Result<()> {
        let (module, drops_layout) = (editor.module, self.how == Retyping::DropLayout);
        let places = LAYOUT.iter().filter(|_| drops_layout).flat_map(|&it| module.decorations(it));
        let laid_out = FxHashSet::from_iter(places.map(|((id, _), _)| id));
        let (held, mut copies) = (self.held(module), FxHashMap::default());
        for declaration in module.declarations() {
            let Some(id) = declaration.result().filter(|id| held.contains(id)) else { continue };
            let (op, parts) = match (module.simple_type(id)?, Form::of(declaration)) {
                (Some(ty @ Type { bits: 16, .. }), _) if !drops_layout => {
                    self.stored.insert(id, editor.type_id(Type { bits: 32, ..ty }));
                    continue;
                }
                (_, Form::Struct(members)) => (Op::TypeStruct, members.len()),
                (_, Form::Matrix { .. }) => (Op::TypeMatrix, 1),
                (_, Form::Array { length: Some(_), .. }) => (Op::TypeArray, 1),
                _ => continue,
            };
            let mut operands = declaration.operands()[1..].to_vec();
            operands[..parts].iter_mut().for_each(|part| *part = self.stored_as(*part));
            if operands == declaration.operands()[1..] && !laid_out.contains(&id) {
                continue;
            }
            let new = match op {
                Op::TypeMatrix => editor.declare(op, &operands),
                _ => *copies.entry(id).or_insert(editor.declare_new(op, &operands)),
            };
            self.stored.insert(id, new);
        }
        for annotation in module.preamble().filter(|_| !copies.is_empty()) {
            let (op, id, which) = match (annotation.op(), annotation.operands()) {
                (Some(op @ Op::Decorate), &[id, which, ..])
                | (Some(op @ Op::MemberDecorate), &[id, _, which, ..]) => (op, id, which),
                (Some(Op::DecorationGroup), _) if !drops_layout => {
                    return Err(Error::unsupported("a type may have its decorations from a group"));
                }
                _ => continue,
            };
            let is_dropped = drops_layout && LAYOUT.iter().any(|&it| it as u32 == which);
            if let Some(&copy) = copies.get(&id).filter(|_| !is_dropped) {
                editor.add(Section::Annotations, op, &[&[copy], &annotation.operands()[1..]]);
            }
        }
        Ok(())
    }

    fn stored_as(&self, ty: Id) -> Id {
        self.stored.get(&ty).copied().unwrap_or(ty)
    }

    /// The old type behind `pointer`, if that changes.
    fn changed(&self, module: &Module, pointer: Id) -> Result<Option<Id>> {
        if !module.storage_class(pointer)?.is_some_and(|it| self.classes.contains(&it)) {
            return Ok(None);
        }
        Ok(module.pointee(pointer)?.filter(|it| self.stored.contains_key(it)))
    }

    fn adapt(&self, editor: &mut Editor, instruction: Instruction) -> Result<()> {
        use Glsl::{InterpolateAtCentroid, InterpolateAtOffset, InterpolateAtSample};
        let (module, operands) = (editor.module, instruction.operands());
        let changed = |pointer| self.changed(module, pointer);
        let operation = module.operation(instruction);
        match (instruction.op(), operands, operation.map(|it| (it.operator, it.arguments))) {
            (Some(Op::TypePointer), &[id, class, pointee], _)
                if self.stored.contains_key(&pointee)
                    && self.classes.iter().any(|&it| it as u32 == class) =>
            {
                let operands = [id, class, self.stored_as(pointee)];
                editor.rewrite(instruction, |b| b.like(instruction, &operands))
            }
            (Some(Op::Variable), &[_, id, _, _], _) if let Some(ty) = changed(id)? => {
                self.initialize(editor, instruction, ty)
            }
            (
                _,
                &[_, result, ..],
                Some((
                    operator @ (Operator::Core(Op::Load)
                    | Operator::Glsl(
                        InterpolateAtCentroid | InterpolateAtOffset | InterpolateAtSample,
                    )),
                    arguments @ &[pointer, ..],
                )),
            ) if let Some(ty) = changed(pointer)? => editor.substitute(instruction, |b| {
                let stored = b.emit_id(operator, self.stored_as(ty), arguments);
                let value = self.convert(b, stored, ty, false)?;
                b.instruction(Op::CopyObject, &[ty, result, value]);
                Ok(())
            }),
            (Some(Op::Store), &[pointer, value, ref access @ ..], _)
                if let Some(ty) = changed(pointer)? =>
            {
                editor.substitute(instruction, |b| {
                    let stored = self.convert(b, value, ty, true)?;
                    b.like(instruction, &[&[pointer, stored], access].concat());
                    Ok(())
                })
            }
            (Some(Op::CopyMemory), &[target, source, ..], _) => {
                let (into, from) = (changed(target)?, changed(source)?);
                let (Some(target), Some(mut source), true) =
                    (module.pointer(target)?, module.pointer(source)?, into != from)
                else {
                    return Ok(());
                };
                source.pointee = from.map_or(source.pointee, |it| self.stored_as(it));
                editor.substitute(instruction, |b| {
                    let loaded = b.load(source);
                    let value = self.convert(b, loaded, target.pointee, into.is_some())?;
                    b.store(target, value);
                    Ok(())
                })
            }
            (.., Some((Operator::Glsl(Glsl::Modf | Glsl::Frexp), &[_, pointer])))
                if changed(pointer)?.is_some() =>
            {
                Err(Error::unsupported("Modf or Frexp writes to a variable whose type must change"))
            }
            _ => Ok(()),
        }
    }

    /// A constant of the old type is converted and stored, first thing.
    fn initialize(&self, editor: &mut Editor, variable: Instruction, ty: Id) -> Result<()> {
        let (module, bodies) = (editor.module, editor.module.bodies()?);
        let [pointer_type, id, class, constant] = variable.take()?;
        let is_null = module.definition(constant)?.is(Op::ConstantNull);
        let null = is_null.then(|| editor.declare(Op::ConstantNull, &[self.stored_as(ty)]));
        let operands = [&[pointer_type, id, class], null.as_slice()].concat();
        editor.substitute(variable, |b| b.like(variable, &operands));
        if is_null {
            return Ok(());
        }
        let is_listed = module.minor_version() >= 4 || class == StorageClass::Output as u32;
        let mut functions = Vec::from_iter(bodies.function_at(variable.offset));
        if functions.is_empty() {
            for entry in
                module.entries()?.iter().filter(|it| !is_listed || it.interface.contains(&id))
            {
                functions.push(bodies.function(entry.function)?);
            }
        }
        functions.into_iter().try_for_each(|function| {
            editor.insert(bodies.functions[function].first_statement, |b| {
                let value = self.convert(b, constant, ty, true)?;
                b.instruction(Op::Store, &[id, value]);
                Ok(())
            })
        })
    }

    /// From the old type `ty` to the stored one, or back.
    fn convert(&self, b: &mut Builder, x: Id, ty: Id, is_storing: bool) -> Result<Id> {
        let module = b.editor.module;
        let ends =
            |ty| if is_storing { (ty, self.stored_as(ty)) } else { (self.stored_as(ty), ty) };
        let (from, to) = ends(ty);
        if from == to {
            return Ok(x);
        }
        if let Some(ty) = module.simple_type(ty)? {
            let op = match ty.kind {
                Kind::Float => Op::FConvert,
                Kind::Signed => Op::SConvert,
                _ => Op::UConvert,
            };
            return Ok(b.emit_id(op, to, &[x]));
        }
        if self.how == Retyping::DropLayout && module.minor_version() >= 4 {
            return Ok(b.emit_id(Op::CopyLogical, to, &[x]));
        }
        let is_small =
            |it: Contents| it.depth < 16 && it.scalars.is_some_and(|it| it <= MOST_SCALARS);
        let form = module.form(ty)?;
        let count = match (form, Length::of(module, form)?) {
            _ if !module.contents(ty)?.is_some_and(is_small) => None,
            (Form::Struct(members), _) => Some(members.len() as u64),
            (_, Some(Length::Known(count))) => Some(count),
            _ => None,
        };
        let count =
            count.ok_or_else(|| Error::unsupported("a value is too large to take apart"))?;
        let mut parts = Vec::new();
        for (index, ty) in (0..count).map_while(|it| Some((it as u32, form.part(Some(it))?))) {
            let part = b.emit_id(Op::CompositeExtract, ends(ty).0, &[x, index]);
            parts.push(self.convert(b, part, ty, is_storing)?);
        }
        b.editor.check_size()?;
        Ok(b.emit_id(Op::CompositeConstruct, to, &parts))
    }
}
