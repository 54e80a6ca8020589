//! Reading a module from a file, and telling the user what they gave instead.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use vkmend_spirv::{Cause, Damage, MAX_WORDS, Module};

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("not a SPIR-V binary: this is {0}")]
    OtherFormat(&'static str),
    #[error(transparent)]
    Damaged(#[from] Damage),
}

/// Reads and checks a SPIR-V binary of either byte order. The words are in this machine's.
pub fn read_module(path: &Path) -> Result<Vec<u32>, ReadError> {
    const MAX_BYTES: u64 = 4 * MAX_WORDS as u64;
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_BYTES {
        return Err(Cause::TooLarge.at(MAX_WORDS).into());
    }
    // A pipe has no size, so the read is limited too.
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(MAX_BYTES + 4).read_to_end(&mut bytes)?;

    let (words, rest) = bytes.as_chunks();
    let decode = match words.first() {
        Some(&first) if u32::from_le_bytes(first) == spirv::MAGIC_NUMBER => u32::from_le_bytes,
        Some(&first) if u32::from_be_bytes(first) == spirv::MAGIC_NUMBER => u32::from_be_bytes,
        _ => match other_format(&bytes) {
            Some(format) => return Err(ReadError::OtherFormat(format)),
            None => return Err(header_damage(words).into()),
        },
    };
    if !rest.is_empty() {
        return Err(Cause::PartialWord.at(words.len()).into());
    }
    let code: Vec<u32> = words.iter().map(|&word| decode(word)).collect();
    drop(bytes);
    Module::new(&code)?.check()?;
    Ok(code)
}

fn header_damage(words: &[[u8; 4]]) -> Damage {
    words.first().map_or(Cause::ShortHeader, |&word| Cause::Magic(u32::from_le_bytes(word))).at(0)
}

fn other_format(bytes: &[u8]) -> Option<&'static str> {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 16)]);
    let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
    if bytes.is_empty() {
        Some("an empty file")
    } else if bytes.starts_with(b"DXBC") {
        Some("Direct3D bytecode (DXBC or DXIL); dump the SPIR-V that the game's translator makes")
    } else if mentions(&["; SPIR-V", "OpCapability", "OpMemoryModel"]) {
        Some("SPIR-V assembly text; assemble it with spirv-as")
    } else if mentions(&["#version", "void main"]) {
        Some("GLSL or other shader source; compile it with glslang -V")
    } else {
        None
    }
}
