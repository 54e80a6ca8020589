//! The name by which users know a shader.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Fossilize's hash of a module, so that Steam's archives and pyroveil name the same shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ShaderId(u64);

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0:?} is not a shader id, which is up to 16 hex digits")]
pub struct BadShaderId(String);

impl ShaderId {
    pub fn of(code: &[u32]) -> Self {
        const CREATE_FLAGS: u32 = 0;
        let mix = |hash: u64, word: &u32| hash.wrapping_mul(0x100_0000_01b3) ^ u64::from(*word);
        Self(mix(code.iter().fold(0xcbf2_9ce4_8422_2325, mix), &CREATE_FLAGS))
    }
}

impl fmt::Display for ShaderId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for ShaderId {
    type Err = BadShaderId;

    fn from_str(text: &str) -> Result<Self, BadShaderId> {
        let lower = text.trim().to_ascii_lowercase();
        let digits = lower.strip_prefix("0x").unwrap_or(&lower);
        let id = u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
        id.map(Self).ok_or_else(|| BadShaderId(text.to_owned()))
    }
}

impl TryFrom<String> for ShaderId {
    type Error = BadShaderId;

    fn try_from(text: String) -> Result<Self, BadShaderId> {
        text.parse()
    }
}

impl From<ShaderId> for String {
    fn from(id: ShaderId) -> Self {
        id.to_string()
    }
}

impl From<u64> for ShaderId {
    fn from(hash: u64) -> Self {
        Self(hash)
    }
}

impl From<ShaderId> for u64 {
    fn from(id: ShaderId) -> Self {
        id.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_multiplies_before_it_mixes_and_ends_with_the_flags() {
        assert_eq!(ShaderId::of(&[]).to_string(), "af63bd4c8601b7df");
        assert_eq!(ShaderId::of(&[0x0723_0203, 0x0001_0000]).to_string(), "f776d207dfd6343c");
    }

    #[test]
    fn ids_parse_as_people_write_them() {
        for text in
            ["00ab00000000cdef", "0x00AB00000000CDEF", "0XAB00000000cdef", " ab00000000cdef "]
        {
            assert_eq!(text.parse::<ShaderId>().unwrap().to_string(), "00ab00000000cdef");
        }
        for text in ["", "0x", "+1", "xyz", "10000000000000000"] {
            assert!(text.parse::<ShaderId>().is_err(), "{text}");
        }
    }
}
