//! What a module says about itself.

use serde::{Deserialize, Serialize};

use crate::Stage;
use crate::engine::{Damage, Instruction, Module, Op};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryPoint {
    pub stage: Stage,
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub entry_points: Vec<EntryPoint>,
    /// The Direct3D name, or else the source file's, or else the first `OpString` that can be one.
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
        let (mut file_name, mut strings) = (None, Vec::new());
        for instruction in module.preamble() {
            let index = match (instruction.op(), instruction.operands()) {
                (Some(Op::EntryPoint), &[model, ..]) => {
                    let (stage, name) = (Stage::of(model), text(instruction, 2)?);
                    summary.entry_points.push(EntryPoint { stage, name });
                    continue;
                }
                (Some(Op::String), _) => {
                    strings.push(summary.debug_strings.len());
                    1
                }
                (Some(Op::Source), &[_, _, file, ref source @ ..]) => {
                    file_name = module.find(file)?.filter(|it| it.is(Op::String)).or(file_name);
                    if source.is_empty() { continue } else { 3 }
                }
                (Some(Op::Name), _) => 1,
                (Some(Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed), _) => 0,
                _ => continue,
            };
            summary.debug_strings.push(text(instruction, index)?);
        }
        let file_name = file_name.map(|string| text(string, 1)).transpose()?;
        let names = file_name.iter().chain(strings.iter().map(|&it| &summary.debug_strings[it]));
        // Slang's first string is the source itself.
        let mut names = names.filter(|it| !it.is_empty() && !it.contains(['\n', '{']));
        summary.name = names.clone().find(|it| is_source_name(it)).or(names.next()).cloned();
        Ok(summary)
    }

    /// The name, if it is unique to the shader's source. `shader.frag` is not.
    pub fn source_name(&self) -> Option<&str> {
        self.name.as_deref().filter(|name| is_source_name(name))
    }
}

/// Whether `name` is one that a translator made from a hash of a shader's source, so that all the
/// modules which bear it are variants of one shader. Case is ignored, as in rules and file names.
///
/// | translator | names |
/// | --- | --- |
/// | DXVK 2 | `FS_` and 40 hex digits, after `FF_` for fixed function |
/// | DXVK 3 | `fs.` and 32 hex digits |
/// | vkd3d-proton | 16 hex digits, perhaps `.` and a library's export, and `.dxil` or `.dxbc` |
pub fn is_source_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_hash =
        |text: &str, digits| text.len() == digits && text.bytes().all(|it| it.is_ascii_hexdigit());
    let is_dxvk = |parts: Option<(&str, &str)>, digits| {
        let stages = ["vs", "tcs", "tes", "gs", "fs", "cs", "xfb"];
        parts.is_some_and(|(stage, hash)| stages.contains(&stage) && is_hash(hash, digits))
    };
    let vkd3d = name.strip_suffix(".dxil").or(name.strip_suffix(".dxbc"));
    is_dxvk(name.trim_start_matches("ff_").split_once('_'), 40)
        || is_dxvk(name.split_once('.'), 32)
        || vkd3d.and_then(|stem| stem.split('.').next()).is_some_and(|hash| is_hash(hash, 16))
}

/// Whether a source name is vkd3d-proton's, which compiles a shader anew for each root signature,
/// with the offsets of its descriptors in the code.
pub fn has_baked_offsets(source_name: &str) -> bool {
    [".dxil", ".dxbc"].iter().any(|it| source_name.to_ascii_lowercase().ends_with(it))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_translators_hash_is_a_source_name() {
        let with_digits = |name: &str| {
            let (start, rest) = name.split_once('<').unwrap_or((name, "0>"));
            let (count, end) = rest.split_once('>').unwrap();
            super::is_source_name(&format!("{start}{}{end}", "e".repeat(count.parse().unwrap())))
        };
        for name in ["FS_<40>", "FF_VS_<40>", "fs.<32>", "xfb.<32>", "<16>.dxil", "<16>.Miss.dxil"]
        {
            assert!(with_digits(name), "{name}");
        }
        for name in
            ["shader.frag", "FF FS", "fs.<31>", "FS_<32>", "blur_<40>", "main.dxil", "<16>", ""]
        {
            assert!(!with_digits(name), "{name}");
        }
    }
}
