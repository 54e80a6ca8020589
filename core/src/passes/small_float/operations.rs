//! Replaces the instructions that look inside a small float, and refuses those that it cannot.
//!
//! The new code treats small floats as the integers that they are about to become.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, Decoration, FPRoundingMode};

use super::arithmetic::Rounding;
use super::conversion::{self, Conversion, Scalar};
use super::format::{Family, Format};
use super::matrix::Matrices;
use super::types::{Shape, SmallTypes};
use crate::engine::{Editor, Error, Id, Instruction, Module, Op, Operation, Result, Value};

pub(super) fn lower(editor: &mut Editor, family: &Family) -> Result<()> {
    let module = editor.module;
    let types = SmallTypes::of(module, family)?;
    let mut lowering = Lowering {
        types: &types,
        matrices: Matrices::default(),
        has_float16: module.declares(Capability::Float16),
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
            | CooperativeMatrixLoadKHR | CooperativeMatrixLoadTensorNV | CooperativeMatrixReduceNV
            | CooperativeMatrixPerElementOpNV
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
    matrices: Matrices,
    has_float16: bool,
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
                if conversion.to == Scalar::Foreign {
                    // Still a conversion, so its decorations stay.
                    editor.substitute(instruction, |b| {
                        let single = conversion.build(b, x, lanes);
                        b.instruction(FConvert, &[type_id, result, single.id]);
                    });
                    return editor.count_site();
                }
                editor.replace(operation, |b| conversion.build(b, x, lanes))?;
            }
            Shape::Lanes(lanes) if op == Dot && format.bits == 16 => {
                let ty = format.storage().with_lanes(lanes);
                let vectors = operation.take()?.map(|id| Value { id, ty });
                editor.replace(operation, |b| conversion::dot(b, vectors, format))?;
            }
            Shape::Matrix if converts => {
                let conversion = self.conversion(editor.module, op, operation)?;
                self.matrices.convert(editor, operation, conversion, None)?;
            }
            // These may change the component type on the way.
            Shape::Matrix
                if matches!(op, CooperativeMatrixTransposeNV | CooperativeMatrixConvertNV) =>
            {
                let conversion = self.conversion(editor.module, op, operation)?;
                if conversion.from == conversion.to {
                    return Ok(());
                }
                self.matrices.convert(editor, operation, conversion.by_types(), Some(op))?;
            }
            Shape::Matrix if op == CooperativeMatrixMulAddKHR => {
                return self.matrices.multiply_add(editor, operation, self.types);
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
