//! The capabilities that a module declares, and those that its instructions need.

use spirv::{Capability, Decoration};

use super::grammar::{IMPLIED, needs};
use super::{Editor, Glsl, HEADER_WORDS, Instruction, Module, Op, Operator, Result, Type};

/// Any one will do. The first is the plain one.
pub type AnyOf = &'static [Capability];

impl Type {
    /// To compute with it.
    pub fn needs(self) -> Option<AnyOf> {
        use Capability::*;
        Some(match (self.is_float(), self.bits) {
            (false, 8) => &[Int8],
            (false, 16) => &[Int16],
            (false, 64) => &[Int64],
            (true, 16) => &[Float16],
            (true, 64) => &[Float64],
            _ => return None,
        })
    }
}

impl Module<'_> {
    /// By itself, or implicitly.
    pub fn declares(&self, capability: Capability) -> bool {
        self.declares_number(capability as u32)
    }

    pub fn declares_any(&self, capabilities: AnyOf) -> bool {
        capabilities.iter().any(|&it| self.declares(it))
    }

    /// Also for a capability that the `spirv` crate has no name for.
    pub fn declares_number(&self, wanted: u32) -> bool {
        let brings = |own| own == wanted || IMPLIED.binary_search(&(own, wanted)).is_ok();
        capability_numbers(self.code()).any(brings)
    }

    /// For an instruction that is no numeric type, as far as Vulkan's core goes.
    #[inline]
    pub fn needs(&self, instruction: Instruction) -> Option<AnyOf> {
        use {Glsl::*, Op::*};
        const BUILT_IN: u32 = Decoration::BuiltIn as u32;
        match (instruction.op()?, instruction.operands()) {
            (TypeImage, &[_, _, dim, _, _, _, _, format, ..]) => {
                needs::image_format(format).or(needs::dim(dim))
            }
            (Decorate, &[_, BUILT_IN, which]) | (MemberDecorate, &[_, _, BUILT_IN, which]) => {
                needs::built_in(which)
            }
            (Decorate, &[_, which, ..]) | (MemberDecorate, &[_, _, which, ..]) => {
                needs::decoration(which)
            }
            (ImageSampleImplicitLod | ImageSampleExplicitLod, &[_, _, _, _, mask, ..])
            | (
                ImageSampleDrefImplicitLod
                | ImageSampleDrefExplicitLod
                | ImageGather
                | ImageDrefGather,
                &[_, _, _, _, _, mask, ..],
            ) => (0..u32::BITS).find_map(|bit| needs::image_operand(mask & 1 << bit)),
            (ExtInst, _) => match self.operation(instruction)?.operator {
                Operator::Glsl(
                    InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset,
                ) => Some(&[spirv::Capability::InterpolationFunction]),
                _ => None,
            },
            (op, &[_, _, _, how, ..])
                if op.is_between(GroupNonUniformIAdd, GroupNonUniformLogicalXor) =>
            {
                needs::group_operation(how)
            }
            _ => needs::opcode(instruction.opcode()),
        }
    }
}

impl Editor<'_> {
    /// Counts a site for each that the module lists.
    pub fn remove_capabilities(&mut self, unwanted: &[Capability]) -> Result<()> {
        for instruction in self.module.globals().take_while(|it| it.is(Op::Capability)) {
            if unwanted.iter().any(|&it| instruction.operands() == [it as u32]) {
                // It may have been declared only by implication.
                self.require(Capability::Shader);
                self.rewrite(instruction, |_| {})?;
            }
        }
        Ok(())
    }
}

/// Those that a module lists, if the `spirv` crate has names for them. It reads no further.
pub fn capabilities(code: &[u32]) -> Vec<Capability> {
    capability_numbers(code).filter_map(Capability::from_u32).collect()
}

pub fn capability_numbers(code: &[u32]) -> impl Iterator<Item = u32> {
    (code.get(HEADER_WORDS..).unwrap_or_default().chunks_exact(2))
        .take_while(|words| words[0] == 2 << 16 | Op::Capability as u32)
        .map(|words| words[1])
}
