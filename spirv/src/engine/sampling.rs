//! Samples whose level comes from the derivatives of their coordinate.

use spirv::{Dim, ImageOperands};

use super::*;

/// The instructions that read their neighbours' values: derivatives, and then the samples.
pub const WITH_DERIVATIVES: &[Op] = {
    use Op::*;
    &[
        DPdx,
        DPdy,
        Fwidth,
        DPdxFine,
        DPdyFine,
        FwidthFine,
        DPdxCoarse,
        DPdyCoarse,
        FwidthCoarse,
        ImageSampleImplicitLod,
        ImageSampleDrefImplicitLod,
        ImageSampleProjImplicitLod,
        ImageSampleProjDrefImplicitLod,
        ImageSparseSampleImplicitLod,
        ImageSparseSampleDrefImplicitLod,
    ]
};

#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub instruction: Instruction<'a>,
    pub coordinate: Value,
    /// How many of the coordinate's lanes are a place. A layer or a divisor may follow.
    pub dimensions: u8,
    pub is_projective: bool,
    pub bias: Option<Value>,
    explicit: Op,
    /// The operands up to the mask; the mask and its operands, without the bias.
    head: &'a [u32],
    mask: u32,
    others: &'a [Id],
}

impl<'a> Sample<'a> {
    pub fn of(module: &Module, operation: &Operation<'a>) -> Result<Option<Self>> {
        use Op::*;
        let instruction = operation.instruction;
        let (explicit, required, is_projective) = match instruction.op() {
            Some(ImageSampleImplicitLod) => (ImageSampleExplicitLod, 4, false),
            Some(ImageSampleDrefImplicitLod) => (ImageSampleDrefExplicitLod, 5, false),
            Some(ImageSampleProjImplicitLod) => (ImageSampleProjExplicitLod, 4, true),
            Some(ImageSampleProjDrefImplicitLod) => (ImageSampleProjDrefExplicitLod, 5, true),
            Some(ImageSparseSampleImplicitLod) => (ImageSparseSampleExplicitLod, 4, false),
            Some(ImageSparseSampleDrefImplicitLod) => (ImageSparseSampleDrefExplicitLod, 5, false),
            _ => return Ok(None),
        };
        let odd = || Error::unsupported(format!("the sample %{} is malformed", operation.result));
        let [image, coordinate] = operation.take()?;
        let (head, optional) = instruction.operands().split_at_checked(required).ok_or_else(odd)?;
        let (&mask, others) = optional.split_first().unwrap_or((&0, &[]));
        let has_bias = usize::from(mask & ImageOperands::BIAS.bits() != 0);
        let (bias, others) = others.split_at_checked(has_bias).ok_or_else(odd)?;
        let float = |id| module.simple_value(id)?.filter(|it| it.ty.is_float()).ok_or_else(odd);
        Ok(Some(Self {
            instruction,
            coordinate: float(coordinate)?,
            dimensions: module.image(image)?.ok_or_else(odd)?.dimensions,
            is_projective,
            bias: bias.first().map(|&id| float(id)).transpose()?,
            explicit,
            head,
            mask: mask & !ImageOperands::BIAS.bits(),
            others,
        }))
    }

    /// Removes the `MinLod` operand, which may not stand beside an explicit level.
    pub fn take_least_level(&mut self) -> Option<Id> {
        let flag = ImageOperands::MIN_LOD.bits();
        let (&level, others) = self.others.split_last().filter(|_| self.mask & flag != 0)?;
        (self.mask, self.others) = (self.mask & !flag, others);
        Some(level)
    }
}

#[derive(Clone, Copy)]
pub struct Image {
    /// How many lanes a place in it has. That of a cube is a direction.
    pub dimensions: u8,
    pub is_arrayed: bool,
}

impl<'a> Module<'a> {
    /// The declaration of a sampled image's image type, or else of `type_id` itself.
    pub fn beneath_sampler(&self, type_id: Id) -> Result<Instruction<'a>> {
        let ty = self.definition(type_id)?;
        if ty.is(Op::TypeSampledImage) { self.definition(ty.take::<2>()?[1]) } else { Ok(ty) }
    }

    /// The shape of the value `id`, if it is an image, with or without a sampler.
    pub fn image(&self, id: Id) -> Result<Option<Image>> {
        let declaration = self.beneath_sampler(self.type_id_of(id)?)?;
        let (true, &[_, _, dim, _, arrayed, ..]) =
            (declaration.is(Op::TypeImage), declaration.operands())
        else {
            return Ok(None);
        };
        let dimensions = match Dim::from_u32(dim) {
            Some(Dim::Dim1D | Dim::DimBuffer) => 1,
            Some(Dim::Dim3D | Dim::DimCube) => 3,
            _ => 2,
        };
        Ok(Some(Image { dimensions, is_arrayed: arrayed != 0 }))
    }
}

impl Builder<'_, '_> {
    /// Emits `sample` with a level or with gradients, in place of its derivatives and bias.
    pub fn sample_explicitly(&mut self, sample: &Sample, how: ImageOperands, operands: &[Id]) {
        let mask = [sample.mask | how.bits()];
        self.instruction(sample.explicit, &[sample.head, &mask, operands, sample.others].concat());
    }
}
