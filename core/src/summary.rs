//! What a module says about itself.

use serde::{Deserialize, Serialize};
use spirv::Capability;

use crate::Stage;
use crate::engine::{Damage, Instruction, Module, Op};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryPoint {
    pub stage: Stage,
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    pub entry_points: Vec<EntryPoint>,
    /// The source file's name, or else the first `OpString`: DXVK and vkd3d-proton put the D3D
    /// shader's name there.
    pub name: Option<String>,
    /// The text of every `OpString`, `OpName`, `OpSource*` and `OpModuleProcessed`.
    pub debug_strings: Vec<String>,
}

impl Summary {
    pub fn of(code: &[u32]) -> Result<Self, Damage> {
        let text = |instruction: Instruction, index| -> Result<String, Damage> {
            Ok(String::from_utf8_lossy(instruction.string(index)?.0).into_owned())
        };
        let module = Module::new(code)?;
        let mut summary = Self::default();
        let mut named_by = None;
        for instruction in module.preamble() {
            let index = match (instruction.op(), instruction.operands()) {
                (Some(Op::EntryPoint), &[model, ..]) => {
                    let (stage, name) = (Stage::of(model), text(instruction, 2)?);
                    summary.entry_points.push(EntryPoint { stage, name });
                    continue;
                }
                (Some(Op::String), _) => {
                    named_by.get_or_insert(instruction);
                    1
                }
                (Some(Op::Source), &[_, _, file, ref source @ ..]) => {
                    named_by = module.find(file)?.filter(|it| it.is(Op::String)).or(named_by);
                    if source.is_empty() { continue } else { 3 }
                }
                (Some(Op::Name), _) => 1,
                (Some(Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed), _) => 0,
                _ => continue,
            };
            summary.debug_strings.push(text(instruction, index)?);
        }
        summary.name = named_by.map(|string| text(string, 1)).transpose()?;
        Ok(summary)
    }
}

/// The known capabilities that a module declares. It reads no further than those.
pub fn capabilities(code: &[u32]) -> Vec<Capability> {
    capability_numbers(code).filter_map(Capability::from_u32).collect()
}

pub(crate) fn capability_numbers(code: &[u32]) -> impl Iterator<Item = u32> {
    (code.get(crate::engine::HEADER_WORDS..).unwrap_or_default().chunks_exact(2))
        .take_while(|words| words[0] == 2 << 16 | Op::Capability as u32)
        .map(|words| words[1])
}
