//! Values and pointers of the wrong type.

use crate::prelude::*;

pub(super) fn mend_all(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    for function in &module.bodies()?.functions {
        for instruction in module.within(function.words.clone()) {
            let mut mender = Mender { editor, function, instruction, operands: Vec::new() };
            mender.check()?;
            let operands = mender.operands;
            if !operands.is_empty() {
                editor.substitute(instruction, |b| b.like(instruction, &operands));
            }
        }
    }
    Ok(())
}

struct Mender<'a, 'm> {
    editor: &'a mut Editor<'m>,
    function: &'a Function,
    instruction: Instruction<'m>,
    /// Empty until one of them is mended.
    operands: Vec<u32>,
}

impl Mender<'_, '_> {
    fn check(&mut self) -> Result<()> {
        use Op::*;
        let (module, instruction) = (self.editor.module, self.instruction);
        let is_atomic = instruction.op().is_some_and(|op| op.is_between(AtomicLoad, AtomicXor));
        match (instruction.op(), instruction.operands()) {
            (Some(Store | AtomicStore), operands @ &[pointer, ..]) => {
                let place = if instruction.is(Store) { 1 } else { 3 };
                let (Some(pointee), Some(&value)) = (module.pointee(pointer)?, operands.get(place))
                else {
                    return Ok(());
                };
                let given = module.type_id_of(value)?;
                let pointee = if given == pointee { pointee } else { self.narrow(0, given)? };
                self.convert(place, pointee)
            }
            (op, &[wanted, _, pointer, ..]) if op == Some(Load) || is_atomic => {
                match module.pointee(pointer)? {
                    Some(pointee) if pointee != wanted && self.narrow(2, wanted)? != wanted => {
                        Err(self.unclear())
                    }
                    _ => Ok(()),
                }
            }
            (Some(CompositeConstruct), &[ty, _, ref parts @ ..]) => {
                let form = module.form(ty)?;
                (0..parts.len()).try_for_each(|it| self.resign(2 + it, form.part(Some(it as u64))))
            }
            (Some(CompositeInsert), &[ty, _, _, _, ref path @ ..]) => {
                let part = |ty, &index: &u32| module.form(ty).ok()?.part(Some(index.into()));
                self.resign(2, path.iter().try_fold(ty, part))
            }
            (Some(ReturnValue), [_]) => self.convert(0, self.function.return_type),
            (Some(FunctionCall), &[_, _, callee, ref arguments @ ..]) => {
                let [.., signature] = module.definition(callee)?.take::<4>()?;
                let (_, parameters) = module.definition(signature)?.split::<2>()?;
                if parameters.len() != arguments.len() {
                    return Err(self.unclear());
                }
                (3..)
                    .zip(parameters)
                    .try_for_each(|(place, &parameter)| self.pass(place, parameter))
            }
            (Some(ExtInst), &[significand, _, _, _, _, pointer]) => {
                let operator = module.operation(instruction).map(|it| it.operator);
                if matches!(operator, Some(Operator::Glsl(Glsl::Frexp | Glsl::Modf)))
                    && module.pointee(pointer)?.is_some()
                {
                    self.narrow(5, significand)?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn unclear(&self) -> Error {
        let (op, offset) = (self.instruction.op().unwrap_or(Op::Nop), self.instruction.offset);
        Error::unsupported(format!(
            "the Op{op:?} at word {offset} has types that do not match, and no evident meaning"
        ))
    }

    fn replace(&mut self, place: usize, build: impl FnOnce(&mut Builder) -> Id) -> Result<()> {
        if self.operands.is_empty() {
            self.operands = self.instruction.operands().to_vec();
        }
        self.operands[place] = self.editor.insert(self.instruction.offset, build);
        self.editor.count_site()
    }

    /// Makes the pointer at `place` address its first part with the lanes of the type `like`.
    /// Returns the type that it then points to.
    fn narrow(&mut self, place: usize, like: Id) -> Result<Id> {
        let module = self.editor.module;
        let found =
            module.pointer(self.instruction.operands()[place])?.zip(module.simple_type(like)?);
        let (pointer, like) = found.ok_or_else(|| self.unclear())?;
        let path =
            module.path_to_first(pointer.pointee, like.lanes)?.ok_or_else(|| self.unclear())?;
        if !path.is_empty() {
            self.replace(place, |b| b.first_part(pointer, &path).id)?;
        }
        Ok(path.last().copied().unwrap_or(pointer.pointee))
    }

    /// Gives the value at `place` the type `wanted`.
    fn convert(&mut self, place: usize, wanted: Id) -> Result<()> {
        let (module, id) = (self.editor.module, self.instruction.operands()[place]);
        if module.type_id_of(id)? == wanted {
            return Ok(());
        }
        let is_number = |kind| kind != Kind::Bool;
        let (x, to) = (module.simple_value(id)?.zip(module.simple_type(wanted)?))
            .filter(|(x, to)| x.ty.lanes == to.lanes && is_number(x.ty.kind) && is_number(to.kind))
            .ok_or_else(|| self.unclear())?;
        self.replace(place, |b| by_value(b, x, to).id)
    }

    /// Gives the constituent at `place` the signedness of the type `like`.
    fn resign(&mut self, place: usize, like: Option<Id>) -> Result<()> {
        let id = self.instruction.operands()[place];
        let Some((x, to)) = like.and_then(|it| resigned(self.editor.module, id, it)) else {
            return Ok(());
        };
        self.replace(place, |b| b.bitcast(x, to).id)
    }

    fn pass(&mut self, place: usize, parameter: Id) -> Result<()> {
        let (module, id) = (self.editor.module, self.instruction.operands()[place]);
        let pointee = match (module.form(parameter)?, module.form(module.type_id_of(id)?)?) {
            // The validator compares two pointers loosely.
            (Form::Pointer { .. }, Form::Pointer { .. }) => return Ok(()),
            (Form::Pointer { class: StorageClass::Function, pointee: Some(pointee) }, _) => pointee,
            _ => return self.convert(place, parameter),
        };
        self.convert(place, pointee)?;
        let value = self.operands.get(place).copied().unwrap_or(id);
        let variable = self.editor.fresh_id();
        let class = StorageClass::Function as u32;
        self.editor.add_local(self.function, Op::Variable, &[&[parameter, variable, class]])?;
        self.replace(place, |b| {
            b.instruction(Op::Store, &[variable, value]);
            variable
        })
    }
}

/// The integer `id` and the type that it should have, if it differs from `like` in signedness alone.
pub(super) fn resigned(module: &Module, id: Id, like: Id) -> Option<(Value, Type)> {
    let (like, x) = (module.simple_type(like).ok()??, module.simple_value(id).ok()??);
    let differs =
        x.ty.is_int() && like.is_int() && x.ty.bits == like.bits && x.ty.kind != like.kind;
    differs.then_some((x, x.ty.of(like)))
}

fn by_value(b: &mut Builder, x: Value, to: Type) -> Value {
    match (x.ty.kind, to.kind) {
        (Kind::Float, Kind::Float) => b.fconvert(x, to),
        (Kind::Float, Kind::Signed) => b.emit(Op::ConvertFToS, to, &[x.id]),
        (Kind::Float, _) => b.emit(Op::ConvertFToU, to, &[x.id]),
        (Kind::Signed, Kind::Float) => b.emit(Op::ConvertSToF, to, &[x.id]),
        (_, Kind::Float) => b.emit(Op::ConvertUToF, to, &[x.id]),
        (Kind::Signed, _) => b.sconvert(x, to),
        _ => b.uconvert(x, to),
    }
}
