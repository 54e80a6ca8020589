//! The capabilities that instructions need, as far as Vulkan's core has them.

use spirv::Capability::{self, *};
use spirv::{BuiltIn, Decoration, Dim, ImageFormat, ImageOperands};

use super::*;

/// Any one will do. The first is the plain one; the others imply it, or serve as well.
pub type AnyOf = &'static [Capability];

#[rustfmt::skip]
const SUBGROUP: AnyOf = &[
    GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot,
    GroupNonUniformShuffle, GroupNonUniformShuffleRelative, GroupNonUniformClustered,
    GroupNonUniformQuad, GroupNonUniformRotateKHR, GroupNonUniformPartitionedEXT, SubgroupBallotKHR,
];
#[rustfmt::skip]
const NON_UNIFORM: AnyOf = &[
    ShaderNonUniform, UniformBufferArrayNonUniformIndexing, SampledImageArrayNonUniformIndexing,
    StorageBufferArrayNonUniformIndexing, StorageImageArrayNonUniformIndexing,
    InputAttachmentArrayNonUniformIndexing, UniformTexelBufferArrayNonUniformIndexing,
    StorageTexelBufferArrayNonUniformIndexing,
];
#[rustfmt::skip]
const TEXEL_BUFFER: AnyOf = &[
    SampledBuffer, ImageBuffer, UniformTexelBufferArrayDynamicIndexing,
    UniformTexelBufferArrayNonUniformIndexing, StorageTexelBufferArrayDynamicIndexing,
    StorageTexelBufferArrayNonUniformIndexing,
];

/// What lets a module declare a narrow type, though only to load, store and convert it.
#[rustfmt::skip]
pub fn storage_only(bits: u32) -> AnyOf {
    match bits {
        8 => &[StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8, WorkgroupMemoryExplicitLayout8BitAccessKHR],
        16 => &[StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16, WorkgroupMemoryExplicitLayout16BitAccessKHR],
        _ => &[],
    }
}

impl Type {
    /// To compute with it.
    pub fn needs(self) -> Option<AnyOf> {
        Some(match (self.is_float(), self.bits) {
            (false, 8) => &[Int8, DotProductInput4x8Bit],
            (false, 16) => &[Int16],
            (false, 64) => &[Int64, Int64Atomics],
            (true, 16) => &[Float16],
            (true, 64) => &[Float64],
            _ => return None,
        })
    }
}

impl Module<'_> {
    /// For an instruction that is no numeric type. `None` if it needs nothing, or nothing known here.
    #[inline]
    pub fn needs(&self, instruction: Instruction) -> Option<AnyOf> {
        // One test without a branch rules out nearly all of a module.
        let within = |first: Op, last: Op| {
            instruction.opcode().wrapping_sub(first as u32) <= last as u32 - first as u32
        };
        let is_plain = within(Op::TypeSampler, Op::InBoundsPtrAccessChain)
            | within(Op::VectorExtractDynamic, Op::Transpose)
            | within(Op::ConvertFToU, Op::BitCount)
            | within(Op::Phi, Op::Unreachable);
        debug_assert!(!is_plain || self.special_needs(instruction).is_none());
        if is_plain { None } else { self.special_needs(instruction) }
    }

    fn special_needs(&self, instruction: Instruction) -> Option<AnyOf> {
        use Op::*;
        let (op, operands) = (instruction.op()?, instruction.operands());
        let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
        Some(match op {
            TypeImage => return image_needs(operands),
            Decorate => return decoration_needs(operands.get(1..)?),
            MemberDecorate => return decoration_needs(operands.get(2..)?),
            ExtInst => match self.operation(instruction)?.operator {
                Operator::Glsl(
                    Glsl::InterpolateAtCentroid
                    | Glsl::InterpolateAtSample
                    | Glsl::InterpolateAtOffset,
                ) => &[InterpolationFunction],
                _ => return None,
            },
            DemoteToHelperInvocation => &[spirv::Capability::DemoteToHelperInvocation],
            GroupNonUniformElect => SUBGROUP,
            GroupNonUniformShuffle | GroupNonUniformShuffleXor => {
                &[spirv::Capability::GroupNonUniformShuffle]
            }
            GroupNonUniformShuffleUp | GroupNonUniformShuffleDown => {
                &[GroupNonUniformShuffleRelative]
            }
            GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap => &[GroupNonUniformQuad],
            _ if within(GroupNonUniformAll, GroupNonUniformAllEqual) => &[GroupNonUniformVote],
            _ if within(GroupNonUniformBroadcast, GroupNonUniformBallotFindMSB) => {
                &[spirv::Capability::GroupNonUniformBallot]
            }
            _ if within(GroupNonUniformIAdd, GroupNonUniformLogicalXor) => match operands.get(3)? {
                0..3 => &[GroupNonUniformArithmetic, spirv::Capability::GroupNonUniformBallot],
                3 => &[GroupNonUniformClustered],
                _ => return None,
            },
            _ if within(DPdxFine, FwidthCoarse) => &[DerivativeControl],
            _ if within(ImageQuerySizeLod, ImageQuerySamples) => &[ImageQuery, Kernel],
            _ if within(ImageSparseSampleImplicitLod, ImageSparseTexelsResident) => {
                &[SparseResidency]
            }
            ImageSampleImplicitLod | ImageSampleExplicitLod => {
                return sample_needs(*operands.get(4)?);
            }
            ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageGather
            | ImageDrefGather => {
                return sample_needs(*operands.get(5)?);
            }
            _ => return None,
        })
    }
}

fn sample_needs(mask: u32) -> Option<AnyOf> {
    match ImageOperands::from_bits_retain(mask) {
        it if it.intersects(ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS) => {
            Some(&[ImageGatherExtended])
        }
        it if it.contains(ImageOperands::MIN_LOD) => Some(&[MinLod]),
        _ => None,
    }
}

fn image_needs(operands: &[u32]) -> Option<AnyOf> {
    use ImageFormat::*;
    let &[_, _, dim, _, _, _, _, format, ..] = operands else { return None };
    Some(match (Dim::from_u32(dim)?, ImageFormat::from_u32(format)?) {
        (_, Rg32f | Rg16f | R11fG11fB10f | R16f | Rgba16 | Rgb10A2 | Rg16 | Rg8 | R16 | R8)
        | (_, Rgba16Snorm | Rg16Snorm | Rg8Snorm | R16Snorm | R8Snorm | Rg32i | Rg16i | Rg8i)
        | (_, R16i | R8i | Rgb10a2ui | Rg32ui | Rg16ui | Rg8ui | R16ui | R8ui) => {
            &[StorageImageExtendedFormats]
        }
        (Dim::Dim1D, _) => &[Sampled1D, Image1D],
        (Dim::DimBuffer, _) => TEXEL_BUFFER,
        (Dim::DimSubpassData, _) => &[
            InputAttachment,
            InputAttachmentArrayDynamicIndexing,
            InputAttachmentArrayNonUniformIndexing,
        ],
        _ => return None,
    })
}

fn decoration_needs(decoration: &[u32]) -> Option<AnyOf> {
    use BuiltIn::*;
    Some(match (Decoration::from_u32(*decoration.first()?)?, &decoration[1..]) {
        (Decoration::Sample, _) => &[SampleRateShading],
        (Decoration::NonUniform, _) => NON_UNIFORM,
        (Decoration::BuiltIn, &[which]) => match BuiltIn::from_u32(which)? {
            SampleId | SamplePosition => &[SampleRateShading],
            SubgroupSize | SubgroupLocalInvocationId | SubgroupId | NumSubgroups => SUBGROUP,
            _ => return None,
        },
        _ => return None,
    })
}

/// The known capabilities that a module declares. It reads no further than those.
pub fn capabilities(code: &[u32]) -> Vec<Capability> {
    capability_numbers(code).filter_map(Capability::from_u32).collect()
}

pub fn capability_numbers(code: &[u32]) -> impl Iterator<Item = u32> {
    (code.get(super::HEADER_WORDS..).unwrap_or_default().chunks_exact(2))
        .take_while(|words| words[0] == 2 << 16 | Op::Capability as u32)
        .map(|words| words[1])
}
