//! From TOML to rules. Each mistake keeps its place in the text.

use std::ops::Range;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::value::{Error as ValueError, StrDeserializer};
use spirv::Capability;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use vkmend_passes::{Pass, PassSet, UnknownPass};
use vkmend_spirv::Stage;

use super::change::is_all;
use super::{Change, Rule};
use crate::ShaderId;

/// The version of the format.
pub(super) const VERSION: u32 = 1;

type Value<'a> = Spanned<DeValue<'a>>;

pub(super) struct Mistake {
    pub offset: usize,
    pub cause: String,
}

fn mistake<T>(place: &Spanned<T>, cause: impl Into<String>) -> Mistake {
    Mistake { offset: place.span().start, cause: cause.into() }
}

/// Where a rule's parts are in the text, each from its key to the end of its value.
pub(super) struct Spans {
    /// The header comes first.
    pub conditions: Vec<Range<usize>>,
    pub passes: Vec<Range<usize>>,
}

pub(super) fn rules(text: &str) -> Result<Vec<(Rule, Spans)>, Mistake> {
    let text = &without_seams(text);
    let document = DeTable::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        // Quoted with escapes, since the cause may be a character that cannot be seen.
        let start =
            text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
        let line: String =
            text[start..].lines().next().unwrap_or_default().chars().take(80).collect();
        Mistake { offset, cause: format!("{line:?} is not TOML: {}", error.message()) }
    })?;
    let document = document.get_ref();
    // First, since a later version's keys would be the wrong thing to complain of.
    document.get("version").map_or(Ok(()), check_version)?;

    let mut rules = Vec::new();
    for (key, value) in document {
        match (key.get_ref().as_ref(), value.get_ref()) {
            ("version", _) => {}
            ("rule", DeValue::Array(tables)) => {
                rules = tables.iter().map(|table| rule(table, text)).collect::<Result<_, _>>()?;
            }
            (name, _) => {
                let cause = format!("{name:?} is out of place: start each rule with [[rule]]");
                return Err(mistake(key, cause));
            }
        }
    }
    Ok(rules)
}

/// Each of several files joined with `cat` may start with a byte-order mark and a version, where
/// TOML allows one of each. Neither says anything, so they become as many bytes of blanks.
fn without_seams(text: &str) -> String {
    let mut joined = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let rest = line.trim_start_matches('\u{feff}');
        let rest =
            rest.strip_prefix("version = 1").filter(|end| end.trim().is_empty()).unwrap_or(rest);
        joined.extend([&" ".repeat(line.len() - rest.len()), rest]);
    }
    joined
}

fn check_version(value: &Value) -> Result<(), Mistake> {
    let cause = match value.get_ref() {
        DeValue::Integer(number) if number.as_str().parse() == Ok(VERSION) => return Ok(()),
        DeValue::String(number) if number.parse() == Ok(VERSION) => return Ok(()),
        DeValue::Integer(number) => {
            format!("this vkmend reads rules of version {VERSION}, and these are version {number}")
        }
        _ => format!("version is the file's format, {VERSION}; a driver's is driver-version"),
    };
    Err(mistake(value, cause))
}

fn rule(table: &Value, source: &str) -> Result<(Rule, Spans), Mistake> {
    let DeValue::Table(entries) = table.get_ref() else {
        return Err(mistake(table, "start each rule with [[rule]]"));
    };
    let mut rule = Rule::default();
    let (mut on, mut off) = (Change::default(), Change::default());
    let mut enables_all = false;
    let mut spans = Spans { conditions: vec![table.span()], passes: Vec::new() };
    for (key, value) in entries {
        if key.get_ref() != "note" {
            check_encoding(value, source)?;
        }
        match key.get_ref().as_ref() {
            // Where one file was appended to another, its first line lands in this rule.
            "version" => {
                check_version(value)?;
                continue;
            }
            "note" => {
                let note = value.get_ref().as_str();
                rule.note = note.ok_or_else(|| mistake(value, NEEDS_QUOTES))?.into();
            }
            "driver" => rule.drivers = each(value, |v| text_or_number(v)?.parse())?,
            "driver-version" => rule.driver_versions = each(value, |v| text(v)?.parse())?,
            "vendor" => rule.vendors = each(value, hardware_id)?,
            "device" => rule.devices = each(value, hardware_id)?,
            "application" => rule.applications = each(value, text)?,
            "engine" => rule.engines = each(value, text)?,
            "executable" => rule.executables = each(value, text)?,
            "stage" => rule.stages = each(value, stage)?,
            "shader" => rule.shaders = each(value, shader_id)?.into_iter().collect(),
            "debug-string" => rule.debug_strings = each(value, text)?,
            "capability" => rule.capabilities = each(value, |v| capability(&text_or_number(v)?))?,
            "entry-point" => rule.entry_points = each(value, text)?,
            "enable" => {
                on = passes(value, Change::turn_on)?;
                enables_all = each(value, text).iter().flatten().any(|name| is_all(name));
            }
            "disable" => off = passes(value, Change::turn_off)?,
            name if Pass::named(name).is_ok_and(|pass| PassSet::WITH_VALUES.contains(pass)) => {
                return Err(mistake(key, format!("write it as enable = \"{name}=VALUE\"")));
            }
            name => {
                let keys = rule.keys().map(|(key, _)| key);
                let nearest = keys.iter().min_by_key(|key| strsim::levenshtein(key, name));
                let (nearest, keys) = (nearest.unwrap_or(&keys[0]), keys.join(", "));
                let cause =
                    format!("unknown key {name:?}; did you mean {nearest:?}? A rule has {keys}");
                return Err(mistake(key, cause));
            }
        }
        let is_passes = matches!(key.get_ref().as_ref(), "enable" | "disable");
        let part = if is_passes { &mut spans.passes } else { &mut spans.conditions };
        part.push(key.span().start..value.span().end);
    }
    rule.change = change(on, enables_all, off).map_err(|cause| mistake(table, cause))?;
    Ok((rule, spans))
}

/// A bare U+FFFD stands for bytes of the file that are not UTF-8. Written `\ufffd`, it is meant, and
/// matches such bytes in a name.
fn check_encoding(value: &Value, source: &str) -> Result<(), Mistake> {
    let written = source.get(value.span()).unwrap_or_default();
    match value.get_ref() {
        DeValue::Array(list) => list.iter().try_for_each(|item| check_encoding(item, source)),
        _ if written.contains(char::REPLACEMENT_CHARACTER) => {
            Err(mistake(value, "this value is not UTF-8: save the file as UTF-8"))
        }
        _ => Ok(()),
    }
}

/// A pass that is named outweighs `all`.
fn change(enable: Change, enables_all: bool, disable: Change) -> Result<Change, String> {
    let (on, off) = (enable.enabled(), disable.disabled());
    match (enables_all, off == PassSet::EVERY) {
        _ if (on | off).is_empty() => Err("this rule has no pass to enable or disable".into()),
        (true, false) => Ok(enable.then(disable)),
        (false, true) => Ok(disable.then(enable)),
        _ if (on & off).is_empty() => Ok(enable.then(disable)),
        (true, true) => Err("this rule both enables and disables all".into()),
        _ => Err(format!("this rule both enables and disables {}", off & on)),
    }
}

/// Reads one value, or a list of them.
fn each<T>(value: &Value, read: impl Fn(&DeValue) -> Result<T, String>) -> Result<Vec<T>, Mistake> {
    let values = match value.get_ref() {
        DeValue::Array(list) if list.is_empty() => {
            return Err(mistake(
                value,
                "an empty list matches nothing: fill it, or remove the key",
            ));
        }
        DeValue::Array(list) => list,
        _ => std::slice::from_ref(value),
    };
    values.iter().map(|v| read(v.get_ref()).map_err(|cause| mistake(v, cause))).collect()
}

fn passes(value: &Value, read: fn(&str) -> Result<Change, UnknownPass>) -> Result<Change, Mistake> {
    if value.get_ref().as_array().is_some_and(|list| list.is_empty()) {
        return Ok(Change::default());
    }
    let changes = each(value, |v| read(&text(v)?).map_err(|error| error.to_string()))?;
    Ok(changes.into_iter().fold(Change::default(), Change::then))
}

const NEEDS_QUOTES: &str = "this value must be text in quotes";

fn text(value: &DeValue) -> Result<String, String> {
    match value.as_str().ok_or(NEEDS_QUOTES)?.trim() {
        "" => Err("this value is empty".into()),
        text => Ok(text.into()),
    }
}

fn text_or_number(value: &DeValue) -> Result<String, String> {
    value.as_integer().map_or_else(|| text(value), |number| Ok(number.to_string()))
}

/// Reads a capability's name, in any letter case, or its number.
fn capability(text: &str) -> Result<u32, String> {
    static NAMES: LazyLock<Vec<(String, Capability)>> = LazyLock::new(|| {
        let known = (0..1 << 16).filter_map(Capability::from_u32);
        known.map(|it| (format!("{it:?}").to_ascii_lowercase(), it)).collect()
    });
    // As a disassembler prints it.
    let text = text.strip_prefix("OpCapability ").unwrap_or(text).trim_start();
    if let Some(number) = text.parse().ok().or(text.parse().ok().map(|it: Capability| it as u32)) {
        return Ok(number);
    }
    let typed: String = text.chars().take(64).flat_map(char::to_lowercase).collect();
    if let Some((_, known)) = NAMES.iter().find(|(name, _)| *name == typed) {
        return Ok(*known as u32);
    }
    let nearest = NAMES.iter().min_by_key(|(name, _)| strsim::levenshtein(name, &typed));
    let nearest = nearest.map_or(Capability::Shader, |it| it.1);
    Err(format!("there is no SPIR-V capability {text:?}; the nearest is \"{nearest:?}\""))
}

fn stage(value: &DeValue) -> Result<Stage, String> {
    let name = text(value)?.to_ascii_lowercase().replace(['_', ' '], "-");
    Stage::deserialize(StrDeserializer::<ValueError>::new(&name))
        .map_err(|error| error.to_string().replace("variant", "stage"))
}

/// The digits of an id. A bare `1002` is refused: its writer means hexadecimal, and TOML does not.
fn hex_digits(value: &DeValue) -> Result<String, String> {
    match value {
        DeValue::Integer(number) if number.radix() == 16 => Ok(number.as_str().into()),
        DeValue::String(_) => Ok(text(value)?.to_ascii_lowercase().replacen("0x", "", 1)),
        _ => Err("ids are hexadecimal: start this one with 0x, or put it in quotes".into()),
    }
}

fn hardware_id(value: &DeValue) -> Result<u32, String> {
    let digits = hex_digits(value)?;
    u32::from_str_radix(&digits, 16).map_err(|_| format!("{digits:?} is not an id such as 0x1002"))
}

fn shader_id(value: &DeValue) -> Result<ShaderId, String> {
    ShaderId::from_str(&hex_digits(value)?).map_err(|error| error.to_string())
}
