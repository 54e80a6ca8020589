//! The lines of a file that start with `;!` or `//!`.

use std::str::FromStr;

use vkmend_passes::{Pass, PassSet};
use vkmend_spirv::Binding;

#[derive(Default)]
pub(crate) struct Directives {
    pub passes: PassSet,
    pub spirv_minor: u8,
    pub glslang: Vec<String>,
    pub is_invalid: bool,
    pub expected: Expected,

    pub entry: String,
    pub constants: Vec<(u32, Vec<u8>)>,
    /// Counts that `mend` is told in place of the true ones.
    pub layout: Vec<Binding>,
    pub without_pipeline: bool,
    pub without_features: bool,

    pub buffer: Vec<Word>,
    pub workgroups: u32,
    pub values: Vec<Word>,
    pub pixels: Vec<Word>,
    /// `None` if every driver is right without the layer.
    pub fails_bare: Option<Vec<String>>,
    pub not_on: Vec<String>,
}

#[derive(Default, PartialEq)]
pub(crate) enum Expected {
    #[default]
    Change,
    NoChange,
    /// With this in its reason.
    Refusal(String),
    /// A change, and such a reason for what it leaves.
    Part(String),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Word {
    Bits(u32),
    Float(f32),
    Any,
}

impl Word {
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Bits(bits) => bits,
            Self::Float(float) => float.to_bits(),
            Self::Any => 0xdead_beef,
        }
    }

    pub(crate) fn admits(self, bits: u32) -> bool {
        match self {
            Self::Float(float) if float.is_nan() => f32::from_bits(bits).is_nan(),
            Self::Any => true,
            _ => self.bits() == bits,
        }
    }

    /// `bits`, written as this is.
    pub(crate) fn show(self, bits: u32) -> String {
        match self {
            Self::Float(_) => format!("{:?}", f32::from_bits(bits)),
            _ if (bits as i32).unsigned_abs() < 1 << 20 => (bits as i32).to_string(),
            _ => format!("{bits:#x}"),
        }
    }
}

fn parse<T: FromStr>(text: &str) -> T {
    text.parse().unwrap_or_else(|_| panic!("cannot read {text:?}"))
}

fn integer(text: &str) -> Option<i128> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| i128::from_str_radix(hex, 16)).ok()
}

fn word(text: &str) -> Word {
    match integer(text) {
        Some(number) => Word::Bits(number as u32),
        None if text == "_" => Word::Any,
        None => Word::Float(parse(text)),
    }
}

/// `7` is itself, `7*3` is three of it, `1..4` is 1, 2, 3 and `4..1` is 4, 3, 2.
fn words(text: &str) -> Vec<Word> {
    if let Some((text, count)) = text.rsplit_once('*') {
        return words(text).repeat(parse(count));
    }
    let Some((from, to)) = text.split_once("..") else { return vec![word(text)] };
    let (from, to): (i32, i32) = (parse(from), parse(to));
    let steps = 0..(to - from).abs();
    steps.map(|i| Word::Bits((from + i * (to - from).signum()) as u32)).collect()
}

/// `ID=VALUE`, or `ID=VALUE:BITS` for another size than 32.
fn constant(text: &str) -> (u32, Vec<u8>) {
    let (id, value) = text.split_once('=').expect("a constant is ID=VALUE");
    let (value, bits) = value.split_once(':').unwrap_or((value, "32"));
    let number = integer(value).unwrap_or_else(|| match bits {
        "64" => parse::<f64>(value).to_bits().into(),
        _ => word(value).bits().into(),
    });
    (parse(id), number.to_le_bytes()[..parse::<usize>(bits) / 8].into())
}

fn binding(text: &str) -> Binding {
    let numbers = Vec::from_iter(text.split(['.', '=']).map(parse));
    let [set, binding, count] = numbers[..] else { panic!("a layout is SET.BINDING=COUNT") };
    Binding { set, binding, count, ..Binding::default() }
}

fn pass(text: &str) -> PassSet {
    match text {
        "all" => PassSet::ALL,
        _ => PassSet::parse_on(text).unwrap_or_else(|unknown| panic!("{unknown}")),
    }
}

impl Directives {
    pub(crate) fn read(text: &str, folder: &str) -> Self {
        let (passes, entry) =
            (Pass::named(folder).map_or(PassSet::ALL, PassSet::from), "main".into());
        let mut all = Self { passes, entry, spirv_minor: 3, workgroups: 1, ..Self::default() };
        for line in text.lines() {
            if let Some(line) = line.strip_prefix(";! ").or(line.strip_prefix("//! ")) {
                let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
                all.set(name, rest);
            }
        }
        all
    }

    fn set(&mut self, name: &str, rest: &str) {
        let items = rest.split([' ', ',']).filter(|item| !item.is_empty());
        match (name, rest) {
            ("passes", _) => {
                let named = items.map(pass).fold(PassSet::NONE, |a, b| a | b);
                self.passes = (self.passes - named) | named;
            }
            ("spirv", _) => self.spirv_minor = parse(rest.trim_start_matches("1.")),
            ("glslang", _) => self.glslang.extend(items.map(String::from)),
            ("invalid", "") => self.is_invalid = true,
            ("unchanged", "") => self.expected = Expected::NoChange,
            ("refused", _) => self.expected = Expected::Refusal(rest.into()),
            ("partly", _) => self.expected = Expected::Part(rest.into()),
            ("entry", _) => self.entry = rest.into(),
            ("constants", _) => self.constants.extend(items.map(constant)),
            ("layout", _) => self.layout.extend(items.map(binding)),
            ("without", "pipeline") => self.without_pipeline = true,
            ("without", "features") => self.without_features = true,
            ("buffer", _) => self.buffer.extend(items.flat_map(words)),
            ("workgroups", _) => self.workgroups = parse(rest),
            ("values", _) => self.values.extend(items.flat_map(words)),
            ("pixels", _) => self.pixels.extend(items.flat_map(words).map(|word| match word {
                Word::Bits(whole) => Word::Float(whole as i32 as f32),
                _ => word,
            })),
            ("fails-bare", _) => self.fails_bare = Some(items.map(String::from).collect()),
            ("not-on", _) => self.not_on.extend(items.map(String::from)),
            _ => panic!("there is no directive \"{name} {rest}\""),
        }
    }

    pub(crate) fn has_values(&self) -> bool {
        !self.values.is_empty() || !self.pixels.is_empty()
    }
}
