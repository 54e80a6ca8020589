//! Reading `PASS` and `PASS=VALUE`.

use vkmend_spirv::Operator;

use crate::cures::REGISTRY;
use crate::names::Names;
use crate::{Parameter, Pass, PassSet, Syntax};

/// A name that no pass has, or a value that its pass does not take.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct UnknownPass {
    message: String,
}

impl Pass {
    pub fn named(name: &str) -> Result<&'static Self, UnknownPass> {
        REGISTRY.iter().find(|pass| pass.name == name).ok_or_else(|| {
            let typed: String = name.chars().take(64).flat_map(char::to_lowercase).collect();
            let likeness = |name: &&str| (strsim::jaro_winkler(&typed, name) * 1e6) as u32;
            let nearest = REGISTRY.iter().map(|pass| pass.name).max_by_key(likeness);
            let nearest = nearest.unwrap_or_default();
            UnknownPass {
                message: format!("there is no pass {name:?}; the nearest is {nearest:?}"),
            }
        })
    }

    /// The values that it takes, in words.
    pub fn range(&self) -> Option<String> {
        if self.syntax == Syntax::Extension {
            return Some("an extension's name, such as VK_EXT_mesh_shader".into());
        }
        if self.syntax == Syntax::Instruction {
            return Some("an instruction's name, such as OpFMul or Floor".into());
        }
        let Parameter { default, least, most, unit } = self.parameter?;
        Some(match (self.syntax, default) {
            (Syntax::PowerOfTwo, _) => format!("{least} to {most} {unit}, a power of two"),
            (_, 0) => format!("{least} to {most} {unit}, which makes it lossy"),
            _ => format!("{least} to {most} {unit}, {default} by default"),
        })
    }

    fn refusal(&self, value: Option<&str>) -> UnknownPass {
        let message = match (self.range(), value) {
            (None, _) => format!("{self} takes no value"),
            (Some(range), None | Some("")) => format!("{self}= lacks its value: {range}"),
            (Some(range), Some(value)) => format!("{self} cannot be {value:?}: it takes {range}"),
        };
        UnknownPass { message }
    }

    fn number(&self, text: &str) -> Option<u32> {
        let Parameter { least, most, .. } = self.parameter?;
        // As in 65,536. Anything else after a comma is another mistake.
        let groups = text.split([',', '_', ' ']);
        let is_grouped = groups.clone().skip(1).all(|group| group.len() == 3);
        (String::from_iter(groups).parse::<u32>().ok().filter(|_| is_grouped))
            .filter(|number| (least..=most).contains(number))
            .filter(|number| self.syntax != Syntax::PowerOfTwo || number.is_power_of_two())
    }
}

impl PassSet {
    /// Reads `PASS` or `PASS=VALUE`, in any letter case.
    pub fn parse_on(item: &str) -> Result<Self, UnknownPass> {
        let (pass, value) = split(item)?;
        let refusal = || pass.refusal(value);
        match (pass.syntax, value) {
            (Syntax::Number | Syntax::Instruction, None) => Ok(pass.into()),
            (_, None) => Err(refusal()),
            (Syntax::Extension | Syntax::Instruction, Some(names)) => {
                let names = names.split([',', ' ']).filter(|name| !name.is_empty());
                let sets = names.map(|name| {
                    let spelled = match pass.syntax {
                        Syntax::Extension => extension(name),
                        _ => Operator::named(name).map(Operator::name),
                    };
                    let name = spelled.ok_or_else(|| pass.refusal(Some(name)))?;
                    Names::named(&name).map(|it| Self::naming(pass, it)).ok_or_else(|| {
                        UnknownPass {
                            message: format!("{pass} takes at most {} names", Names::LIMIT),
                        }
                    })
                });
                sets.reduce(|all, set| Ok(all? | set?)).ok_or_else(refusal)?
            }
            (_, Some(text)) => {
                Ok(Self::NONE.with_value(pass, pass.number(text).ok_or_else(refusal)?))
            }
        }
    }

    /// Reads `PASS`.
    pub fn parse_off(item: &str) -> Result<Self, UnknownPass> {
        match split(item)? {
            (pass, None) => Ok(pass.into()),
            (pass, _) => Err(UnknownPass { message: format!("to turn {pass} off, give no value") }),
        }
    }
}

fn split(item: &str) -> Result<(&'static Pass, Option<&str>), UnknownPass> {
    let (name, value) = item.split_once('=').map_or((item, None), |it| (it.0, Some(it.1.trim())));
    Ok((Pass::named(&name.trim().to_ascii_lowercase())?, value))
}

/// The name as Vulkan spells nearly all of them: `VK_VENDOR_words`.
fn extension(text: &str) -> Option<String> {
    const MAX_LENGTH: usize = 255;
    let is_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let lower = (is_word && text.len() <= MAX_LENGTH).then(|| text.to_ascii_lowercase())?;
    let (vendor, words) = lower.strip_prefix("vk_")?.split_once('_')?;
    (!vendor.is_empty() && !words.is_empty())
        .then(|| format!("VK_{}_{words}", vendor.to_ascii_uppercase()))
}
