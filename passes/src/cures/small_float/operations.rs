//! Replaces the instructions that look inside a small float, and refuses those that it cannot.
//!
//! The new code treats small floats as the types that they are about to become.

use spirv::FPRoundingMode;

use super::arithmetic::Rounding;
use super::conversion::{self, Conversion, Scalar};
use super::format::{Family, Format};
use super::matrix::Matrices;
use super::types::{Holding, Shape, SmallTypes};
use crate::prelude::*;

pub(super) fn lower(editor: &mut Editor, family: &Family) -> Result<()> {
    let module = editor.module;
    let types = SmallTypes::of(module, family)?;
    let holds_halves = types.has(Holding::Numbers) || types.has(Holding::Bits);
    if holds_halves {
        editor.require(Capability::Float16);
        editor.type_id(Type::float(16));
    }
    let mut lowering = Lowering {
        types: &types,
        matrices: Matrices::new(&types),
        has_float16: holds_halves || module.declares(Capability::Float16),
        become_halves: types.become_halves(),
        rounding_modes: module.decorations(Decoration::FPRoundingMode),
        saturated: module.decorated_with(Decoration::SaturatedToLargestFloat8NormalConversionEXT),
        replaced: FxHashSet::default(),
    };
    for instruction in module.globals().chain(module.functions()) {
        let Some(op) = instruction.op() else {
            refuse_if_touched(module, &types, instruction)?;
            continue;
        };
        if let Some(operation) = module.operation(instruction)
            && !moves_bits(op, operation.arguments)
            && let Some(small) = small_type_in(module, &types, &operation)?
            && !module.is_non_semantic(instruction)
        {
            lowering.replace(editor, op, &operation, small)?;
        }
    }

    let Lowering { replaced, .. } = lowering;
    editor.undecorate(|id, decoration| match decoration {
        // Also on a group: it needs the capability that is about to go.
        Some(Decoration::SaturatedToLargestFloat8NormalConversionEXT) => family.bits() == 8,
        Some(Decoration::FPRoundingMode | Decoration::FPFastMathMode) => replaced.contains(&id),
        _ => false,
    });
    Ok(())
}

/// Whether the instruction means the same on an integer with the float's bits.
#[rustfmt::skip]
fn moves_bits(op: Op, arguments: &[u32]) -> bool {
    use Op::*;
    let op = match (op, arguments) {
        (SpecConstantOp, &[inner, ..]) => Op::from_u32(inner).unwrap_or(op),
        _ => op,
    };
    matches!(
        op,
        Undef | Constant | ConstantNull | ConstantComposite | ConstantCompositeReplicateEXT
            | SpecConstant | SpecConstantComposite | SpecConstantCompositeReplicateEXT
            | Variable | UntypedVariableKHR | Load | Function | FunctionParameter | FunctionCall
            | Phi | Select | Bitcast | CopyObject | VectorShuffle | VectorExtractDynamic
            | VectorInsertDynamic | CompositeConstruct | CompositeConstructReplicateEXT
            | CompositeExtract | CompositeInsert
            | CooperativeMatrixLoadKHR | CooperativeMatrixLoadTensorNV | CooperativeMatrixReduceEXT
            | CooperativeMatrixPerElementOpEXT
    )
}

/// The first small type among those of the arguments and the result.
fn small_type_in(
    module: &Module,
    types: &SmallTypes,
    operation: &Operation,
) -> Result<Option<(&'static Format, Shape)>> {
    for (_, argument) in module.possible_uses(operation.instruction) {
        if let Some(type_id) = types.of_value(module, argument)? {
            return Ok(types.get(type_id));
        }
    }
    Ok(types.get(operation.type_id))
}

/// Any word of an unknown instruction may be an id.
fn refuse_if_touched(module: &Module, types: &SmallTypes, unknown: Instruction) -> Result<()> {
    for &word in unknown.operands() {
        if types.contains(word) || types.of_value(module, word)?.is_some() {
            let opcode = unknown.opcode();
            let why =
                format!("the unknown opcode {opcode} may look inside the small float %{word}");
            return Err(Error::unsupported(why));
        }
    }
    Ok(())
}

struct Lowering<'a> {
    types: &'a SmallTypes,
    matrices: Matrices<'a>,
    has_float16: bool,
    become_halves: bool,
    rounding_modes: FxHashMap<(Id, Option<u32>), &'a [u32]>,
    saturated: FxHashSet<Id>,
    /// The results that are no longer those of a conversion.
    replaced: FxHashSet<Id>,
}

impl Lowering<'_> {
    fn replace(
        &mut self,
        editor: &mut Editor,
        op: Op,
        operation: &Operation,
        (format, shape): (&'static Format, Shape),
    ) -> Result<()> {
        use Op::*;
        let &Operation { instruction, type_id, result, .. } = operation;
        let converts =
            matches!(op, FConvert | ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF);
        match shape {
            Shape::Lanes(lanes) if converts => {
                let [x] = operation.take()?;
                let conversion = self.conversion(editor.module, op, operation)?;
                let convert = |b: &mut Builder| {
                    let x = match conversion.from {
                        Scalar::Small(format) => self.bits(b, x, format, lanes).id,
                        _ => x,
                    };
                    conversion.build(b, x, lanes)
                };
                if conversion.to == Scalar::Foreign {
                    // Still a conversion, so its decorations stay.
                    return editor.rewrite(instruction, |b| {
                        let single = convert(b);
                        b.instruction(FConvert, &[type_id, result, single.id]);
                    });
                }
                editor.replace(operation, convert)?;
            }
            Shape::Lanes(lanes) if op == Dot && format.bits == 16 => {
                let vectors = operation.take()?;
                editor.replace(operation, |b| {
                    let vectors = vectors.map(|x| self.bits(b, x, format, lanes));
                    conversion::dot(b, vectors, format)
                })?;
            }
            Shape::Matrix(_) if converts => {
                let conversion = self.conversion(editor.module, op, operation)?;
                self.matrices.convert(editor, operation, conversion, None)?;
            }
            // These may change the component type on the way.
            Shape::Matrix(_)
                if matches!(op, CooperativeMatrixTransposeNV | CooperativeMatrixConvertUseEXT) =>
            {
                let conversion = self.conversion(editor.module, op, operation)?;
                let holding = |type_id| self.types.holding(type_id);
                let source = editor.module.type_id_of(operation.take::<1>()?[0])?;
                if conversion.from == conversion.to && holding(source) == holding(type_id) {
                    return Ok(());
                }
                self.matrices.convert(editor, operation, conversion.by_types(), Some(op))?;
            }
            Shape::Matrix(_) if op == CooperativeMatrixMulAddKHR => {
                return self.matrices.multiply_add(editor, operation);
            }
            _ => {
                let long = if shape == Shape::Long { "a long vector of " } else { "" };
                let (operator, name) = (operation.operator, format.name);
                let why = format!("%{result}, {operator} on {long}{name}, is not emulated");
                return Err(Error::unsupported(why));
            }
        }
        self.replaced.insert(result);
        Ok(())
    }

    fn bits(&self, b: &mut Builder, x: Id, format: &Format, lanes: u8) -> Value {
        let ty = format.storage().with_lanes(lanes);
        if self.become_halves { b.emit(Op::Bitcast, ty, &[x]) } else { Value { id: x, ty } }
    }

    fn conversion(&self, module: &Module, op: Op, operation: &Operation) -> Result<Conversion> {
        let ([x], result) = (operation.take()?, operation.result);
        let mode = self.rounding_modes.get(&(result, None)).and_then(|it| it.first());
        let rounding = match mode.map(|&it| FPRoundingMode::from_u32(it)) {
            None | Some(Some(FPRoundingMode::RTE)) => Rounding::NearestEven,
            Some(Some(FPRoundingMode::RTZ)) => Rounding::TowardZero,
            Some(_) => {
                let why = format!("%{result} has a rounding mode that Vulkan does not allow");
                return Err(Error::unsupported(why));
            }
        };
        Ok(Conversion {
            op,
            from: self.types.scalar(module, module.type_id_of(x)?)?,
            to: self.types.scalar(module, operation.type_id)?,
            rounding,
            saturate: self.saturated.contains(&result),
            has_float16: self.has_float16,
        })
    }
}
