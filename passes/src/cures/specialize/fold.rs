//! Replaces each specialization constant, in its place, by the plain constant that it comes to.

use crate::case::{float_bits, float_value};
use crate::evaluate::integer;
use crate::prelude::*;

/// The most elements that a null or repeated composite is spelled out to.
const MAX_SPELLED_OUT: u64 = 1024;

#[derive(Clone)]
struct Constant {
    op: Op,
    type_id: Id,
    operands: Vec<u32>,
}

struct Folder<'m> {
    module: &'m Module<'m>,
    /// Those that have become plain, and the new ones that they are made of.
    folded: FxHashMap<Id, Constant>,
    /// The module says how floats round or flush, so converting them is left to the driver.
    controls_floats: bool,
}

pub(super) fn all(editor: &mut Editor, given: &[(u32, &[u8])]) -> Result<()> {
    use ExecutionMode::{DenormFlushToZero, RoundingModeRTE, RoundingModeRTZ};
    let module = editor.module;
    let given = FxHashMap::from_iter(given.iter().copied());
    let spec_ids = module.decorations(Decoration::SpecId);
    let controls_floats = !module.decorated_with(Decoration::FPRoundingMode).is_empty()
        || module.modes().any(|it| {
            matches!(it.which, Some(DenormFlushToZero | RoundingModeRTE | RoundingModeRTZ))
        });
    let mut folder = Folder { module, folded: FxHashMap::default(), controls_floats };
    for declaration in module.globals() {
        if let (Form::Array { length: Some(length), .. }, true) =
            (Form::of(declaration), !folder.folded.is_empty())
        {
            folder.excuse_empty_array(editor, declaration, length)?;
        }
        let Some(operation) = module.operation(declaration) else { continue };
        let (type_id, id, arguments) = (operation.type_id, operation.result, operation.arguments);
        let bytes = || given.get(spec_ids.get(&(id, None))?.first()?).copied();
        let as_it_is = |op| Some(Constant { op, type_id, operands: arguments.to_vec() });
        let is_whole = || arguments.iter().all(|&it| folder.plain(it).is_some());
        let constant = match declaration.op() {
            Some(Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
                if let Some(bytes) = bytes() =>
            {
                Some(folder.of_bytes(type_id, bytes)?)
            }
            Some(Op::SpecConstantDataKHR) => {
                let operands =
                    bytes().map_or_else(|| arguments.into(), bytemuck::pod_collect_to_vec);
                Some(Constant { op: Op::ConstantDataKHR, type_id, operands })
            }
            Some(Op::SpecConstant) => as_it_is(Op::Constant),
            Some(Op::SpecConstantTrue) => as_it_is(Op::ConstantTrue),
            Some(Op::SpecConstantFalse) => as_it_is(Op::ConstantFalse),
            Some(Op::SpecConstantComposite) if is_whole() => as_it_is(Op::ConstantComposite),
            Some(Op::SpecConstantCompositeReplicateEXT) if is_whole() => {
                as_it_is(Op::ConstantCompositeReplicateEXT)
            }
            Some(Op::SpecConstantOp) => {
                editor.insert(declaration.offset, |b| folder.evaluate(b, type_id, arguments))
            }
            _ => None,
        };
        if let Some(constant) = constant {
            editor.rewrite(declaration, |b| folder.define(b, id, constant))?;
        }
    }
    Ok(())
}

impl Folder<'_> {
    /// Drivers take an array of no elements, but SPIR-V allows no plain constant to say so.
    fn excuse_empty_array(
        &self,
        editor: &mut Editor,
        array: Instruction,
        length: Id,
    ) -> Result<()> {
        let Some(Constant { type_id, .. }) = self.folded.get(&length) else { return Ok(()) };
        if self.lanes(length).is_some_and(|(ty, [bits, ..])| ty.number(bits) < 1) {
            let [id, element] = array.take()?;
            editor.substitute(array, |b| {
                let same = [Op::BitwiseOr as u32, length, length];
                let length = b.emit_id(Op::SpecConstantOp, *type_id, &same);
                b.like(array, &[id, element, length]);
            });
        }
        Ok(())
    }

    fn define(&mut self, b: &mut Builder, id: Id, constant: Constant) {
        b.instruction(constant.op, &[&[constant.type_id, id], &constant.operands[..]].concat());
        self.folded.insert(id, constant);
    }

    fn add(&mut self, b: &mut Builder, constant: Constant) -> Id {
        let id = b.editor.fresh_id();
        self.define(b, id, constant);
        id
    }

    fn plain(&self, id: Id) -> Option<Constant> {
        use Op::*;
        self.folded.get(&id).cloned().or_else(|| {
            let it = self.module.origin(id).ok()??;
            let op = it.instruction.op().filter(|op| {
                matches!(op, Constant | ConstantTrue | ConstantFalse | ConstantNull | Undef)
                    || matches!(op, ConstantComposite | ConstantCompositeReplicateEXT)
            })?;
            Some(self::Constant { op, type_id: it.type_id, operands: it.arguments.to_vec() })
        })
    }

    fn of_bytes(&self, type_id: Id, bytes: &[u8]) -> Result<Constant> {
        // A small float has no `Type`, but its bits are an unsigned integer's.
        let declaration = self.module.definition(type_id)?;
        let ty = match (self.module.simple_type(type_id)?, declaration.operands()) {
            (Some(ty), _) => Some(ty),
            (None, &[_, bits @ (8 | 16), _]) => Some(Type::unsigned(bits)),
            _ => None,
        };
        let ty = ty.filter(|_| bytes.len() <= 8);
        let ty =
            ty.ok_or_else(|| Error::unsupported("a specialization does not fit its constant"))?;
        let bits = bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
        Ok(scalar(type_id, ty, if ty == Type::BOOL { (bits != 0).into() } else { bits }))
    }

    fn lanes(&self, id: Id) -> Option<(Type, Lanes)> {
        let constant = self.plain(id)?;
        let ty = self.module.simple_type(constant.type_id).ok()??;
        let bits = |it: &Constant| match (it.op, &it.operands[..]) {
            (Op::ConstantTrue, _) => Some(1),
            (Op::ConstantFalse | Op::ConstantNull | Op::Undef, _) => Some(0),
            (Op::Constant, &[low]) => Some(u64::from(low) & ty.mask()),
            (Op::Constant, &[low, high]) => Some(u64::from(high) << 32 | u64::from(low)),
            _ => None,
        };
        if let Some(bits) = bits(&constant) {
            return Some((ty, [bits; 4]));
        }
        let mut lanes = [0; 4];
        for (lane, &id) in lanes.iter_mut().zip(constant.operands.iter().cycle()) {
            *lane = bits(&self.plain(id)?)?;
        }
        Some((ty, lanes))
    }

    /// `None` where the result is undefined, or not ours to know.
    fn evaluate(&mut self, b: &mut Builder, type_id: Id, operation: &[u32]) -> Option<Constant> {
        let (op, arguments) = operation.split_first()?;
        let ty = self.module.simple_type(type_id).ok()?;
        let mut lanes = [0; 4];
        match (Op::from_u32(*op)?, arguments) {
            (Op::CompositeExtract, &[whole, ref path @ ..]) => {
                let step = |whole, &index| self.parts(b, whole)?.get(index as usize).copied();
                return path.iter().try_fold(whole, step).and_then(|part| self.plain(part));
            }
            (Op::CompositeInsert, &[part, whole, ref path @ ..]) => {
                return self.insert(b, part, whole, path);
            }
            (Op::Select, &[condition, x, y])
                if let (Type::BOOL, [chosen, ..]) = self.lanes(condition)? =>
            {
                return self.plain(if chosen != 0 { x } else { y });
            }
            (Op::VectorShuffle, &[x, y, ref picks @ ..]) => {
                let ((first, x), (_, y)) = (self.lanes(x)?, self.lanes(y)?);
                let both = [&x[..first.lanes.into()], &y].concat();
                for (lane, &pick) in lanes.iter_mut().zip(picks) {
                    *lane = both.get(pick as usize).copied().unwrap_or(0);
                }
            }
            (Op::FConvert, _) if self.controls_floats => return None,
            (op, _) => {
                let arguments: Option<Vec<_>> =
                    arguments.iter().map(|&id| self.lanes(id)).collect();
                let (arguments, to) = (arguments?, ty?);
                for (index, lane) in lanes.iter_mut().enumerate().take(to.lanes.into()) {
                    let bits = Vec::from_iter(arguments.iter().map(|(_, lanes)| lanes[index]));
                    *lane = evaluate_lane(op, arguments.first()?.0, to, &bits)?;
                }
            }
        }
        let ty = ty?;
        let Some(lane_type) = self.module.form(type_id).ok()?.element() else {
            return Some(scalar(type_id, ty, lanes[0]));
        };
        let lanes =
            lanes[..ty.lanes.into()].iter().map(|&bits| self.add(b, scalar(lane_type, ty, bits)));
        Some(Constant { op: Op::ConstantComposite, type_id, operands: lanes.collect() })
    }

    fn insert(&mut self, b: &mut Builder, part: Id, whole: Id, path: &[u32]) -> Option<Constant> {
        let mut levels = Vec::new();
        let mut inner = whole;
        for &index in path {
            let (type_id, operands) = (self.plain(inner)?.type_id, self.parts(b, inner)?);
            inner = *operands.get(index as usize)?;
            levels.push((index, Constant { op: Op::ConstantComposite, type_id, operands }));
        }
        let part = self.plain(part)?;
        Some(levels.into_iter().rfold(part, |part, (index, mut whole)| {
            whole.operands[index as usize] = self.add(b, part);
            whole
        }))
    }

    /// The constants that a composite is made of.
    fn parts(&mut self, b: &mut Builder, id: Id) -> Option<Vec<Id>> {
        let Constant { op, type_id, operands } = self.plain(id)?;
        let form = self.module.form(type_id).ok()?;
        let count = match form {
            Form::Cooperative { .. } => return None,
            _ if op == Op::ConstantDataKHR => return None,
            _ if op == Op::ConstantComposite => return Some(operands),
            Form::Vector { count, .. } | Form::Matrix { count, .. } => count.into(),
            Form::Array { length, .. } => self.lanes(length?)?.1[0],
            Form::Struct(members) => members.len() as u64,
            _ => return None,
        };
        let part = |index| match operands[..] {
            [repeated] => Some(repeated),
            _ => {
                let type_id = form.part(Some(index))?;
                Some(self.add(b, Constant { op, type_id, operands: Vec::new() }))
            }
        };
        (count <= MAX_SPELLED_OUT).then(|| (0..count).map(part).collect())?
    }
}

/// `from` is the type of the first argument.
fn evaluate_lane(op: Op, from: Type, to: Type, arguments: &[u64]) -> Option<u64> {
    match (op, arguments) {
        (Op::FConvert, &[x]) => Some(float_bits(to, float_value(from, x))),
        (Op::QuantizeToF16, &[x]) => {
            let half = half::f16::from_f64(float_value(from, x)).to_f64();
            let is_denormal = half.abs() < half::f16::MIN_POSITIVE.to_f64();
            Some(float_bits(to, if is_denormal { 0f64.copysign(half) } else { half }))
        }
        _ => integer::evaluate(op.into(), from, to, arguments),
    }
}

fn scalar(type_id: Id, ty: Type, bits: u64) -> Constant {
    let (op, words, count) = ty.literal(bits);
    Constant { op, type_id, operands: words[..count].to_vec() }
}
