//! Validating a replacement, and holding against it only what its original does not do too.
//!
//! `spirv-val` stops at the first fault, and shipped shaders have some. So the original's fault is
//! put out of the way in both modules, and they are validated again, until the replacement passes
//! or the original does.

use std::mem::replace;

use serde::{Deserialize, Serialize};
use spirv::{Capability, Decoration};
use vkmend_formats::Digester;
use vkmend_spirv::reflect::check_structure;
use vkmend_spirv::{
    HEADER_WORDS, Module, Op, capabilities, capability_numbers, encode, encode_string,
};

use super::cache::Entry;
use super::client::{Request, ask};
use super::program::{Failure, SPIRV_VAL};

/// Each costs two runs of the validator.
const MAX_EXCUSES: usize = 64;

#[derive(Serialize, Deserialize)]
pub(super) enum Verdict {
    Valid,
    /// It has no fault but the original's.
    Excused,
    Invalid(String),
    NoValidator,
}

/// An empty `original` excuses nothing. Where there is no `spirv-val`, its last verdict stands, or
/// else the check of the structure alone.
pub fn validate(code: &[u32], original: &[u32]) -> Result<(), String> {
    check_structure(code, original)?;
    let [alone, paired] = [&[], original].map(|original| {
        let [code, original] = [code, original].map(bytemuck::cast_slice::<_, u8>);
        Entry::at(Digester::default().bytes(code).bytes(original).finish())
    });
    if alone.text("valid").or_else(|| paired.text("valid")).is_some() {
        return Ok(());
    }
    // A refusal is not taken from the cache, since a newer validator may know better.
    match ask(|| Request::Validate(code.into(), original.into()))
        .unwrap_or_else(|| judge(code, original))
    {
        Verdict::Valid => alone.write("valid", b""),
        Verdict::Excused => paired.write("valid", b""),
        Verdict::NoValidator => return alone.text("invalid").map_or(Ok(()), Err),
        Verdict::Invalid(why) => {
            alone.write("invalid", why.as_bytes());
            return Err(why);
        }
    }
    Ok(())
}

/// What the validator has against `code`: which instruction, from 1 or else 0, and why. Fails with
/// the reason why it cannot tell.
pub fn first_fault(code: &[u32]) -> Result<Option<(usize, String)>, String> {
    // The device may have the feature that allows a thing.
    match Case::default().first_fault_past(code, |_| true).map_err(|failure| failure.to_string())? {
        Some(it) if it.is_unreadable() => Err("it has something newer than spirv-val".into()),
        fault => Ok(fault.map(|it| (it.instruction, it.text))),
    }
}

/// With the validator that this process can see.
pub(super) fn judge(code: &[u32], original: &[u32]) -> Verdict {
    let mut case = Case { code: code.into(), original: original.into(), ..Case::default() };
    case.judge().unwrap_or_else(|failure| match failure {
        Failure::Missing(_) => Verdict::NoValidator,
        _ => Verdict::Invalid(format!("it cannot be validated: {failure}")),
    })
}

#[derive(Default)]
struct Case {
    code: Vec<u32>,
    original: Vec<u32>,
    skips_layout_rules: bool,
    skips_vulkans_rules: bool,
}

impl Case {
    fn judge(&mut self) -> Result<Verdict, Failure> {
        let mut why = String::new();
        for excuses in 0..MAX_EXCUSES {
            let Some(new) = self.first_fault(&self.code)? else {
                return Ok(if excuses == 0 { Verdict::Valid } else { Verdict::Excused });
            };
            why = format!("it is not valid: {}", new.text);
            let old =
                if self.original.is_empty() { None } else { self.first_fault(&self.original)? };
            let Some(old) = old else { break };
            let is_same = old.wording() == new.wording();
            if is_same && old.is_unreadable() {
                return Ok(Verdict::NoValidator);
            }
            let is_past = if let Some(declaration) = old.missing_declaration(&self.original) {
                for code in [&mut self.code, &mut self.original] {
                    let end = code.len().min(HEADER_WORDS + 2 * capability_numbers(code).count());
                    code.splice(end..end, declaration.iter().copied());
                }
                true
            } else if old.take_out(&mut self.original).is_some() {
                !is_same || new.take_out(&mut self.code).is_some()
            } else if old.text.contains("layout rules") {
                is_same && !replace(&mut self.skips_layout_rules, true)
            } else {
                is_same && !replace(&mut self.skips_vulkans_rules, true)
            };
            if !is_past {
                why += if is_same {
                    " (so is the original, but this hides any other fault)"
                } else {
                    ""
                };
                break;
            }
        }
        Ok(Verdict::Invalid(why))
    }

    fn first_fault(&self, code: &[u32]) -> Result<Option<Fault>, Failure> {
        // A default pass lowers these operations.
        self.first_fault_past(code, |flag| flag == "--allow-vulkan-32-bit-bitwise")
    }

    /// Where the validator says that a flag would allow a thing, and that `is_granted`, it gets it.
    fn first_fault_past(
        &self,
        code: &[u32],
        is_granted: fn(&str) -> bool,
    ) -> Result<Option<Fault>, Failure> {
        let mut flags = Vec::new();
        loop {
            let fault = self.first_fault_with(code, &flags)?;
            match fault.as_ref().and_then(Fault::flag).map(String::from) {
                Some(flag) if is_granted(&flag) && !flags.contains(&flag) => flags.push(flag),
                _ => return Ok(fault),
            }
        }
    }

    fn first_fault_with(&self, code: &[u32], flags: &[String]) -> Result<Option<Fault>, Failure> {
        let minor = code.get(1).map_or(0, |version| version >> 8 & 0xff);
        let target = match (minor, self.skips_vulkans_rules) {
            (minor, true) => &format!("spv1.{minor}"),
            (..6, _) => "vulkan1.2",
            _ => "vulkan1.3",
        };
        let layout =
            if self.skips_layout_rules { "--skip-block-layout" } else { "--scalar-block-layout" };
        let arguments = ["--target-env", target, layout, "--allow-localsizeid"]
            .into_iter()
            .chain(flags.iter().map(String::as_str));
        // Its status is lost in a program that reaps every child, so what it prints decides.
        let (printed, failure) = match SPIRV_VAL.run(arguments, bytemuck::cast_slice(code)) {
            Ok(printed) => (String::from_utf8_lossy(&printed).into(), None),
            Err(Failure::Failed(it, printed)) => {
                (printed.clone(), Some(Failure::Failed(it, printed)))
            }
            Err(failure) => return Err(failure),
        };
        match (Fault::parse(&printed), failure) {
            (None, Some(failure)) => Err(failure),
            (fault, _) => Ok(fault),
        }
    }
}

struct Fault {
    /// Which instruction it blames, from 1.
    instruction: usize,
    text: String,
}

impl Fault {
    fn parse(printed: &str) -> Option<Self> {
        let (place, text) = printed.split_once("error: ")?.1.split_once(": ")?;
        let instruction = place.trim_start_matches("line ").parse().unwrap_or(0);
        Some(Self { instruction, text: Vec::from_iter(text.split_whitespace().take(80)).join(" ") })
    }

    fn flag(&self) -> Option<&str> {
        let flag = self.text.split_once("(or use the ")?.1.split(' ').next();
        flag.filter(|it| it.starts_with("--allow-") || it.ends_with("-block-layout"))
    }

    /// Up to the instruction that it quotes.
    fn words(&self) -> impl Iterator<Item = &str> + Clone {
        self.text.split([' ', ',']).take_while(|it| !it.starts_with('%'))
    }

    /// Without the ids and the numbers, which differ between modules.
    fn wording(&self) -> Vec<&str> {
        let is_particular = |c: char| c == '%' || c.is_ascii_digit();
        self.words().filter(|it| it.contains("VUID") || !it.contains(is_particular)).collect()
    }

    /// Whether the module has something that is newer than the validator.
    fn is_unreadable(&self) -> bool {
        self.text.starts_with("Invalid ")
            && ["operand:", "opcode:"].iter().any(|it| self.text.contains(it))
    }

    /// The `OpCapability` or `OpExtension` that it asks for.
    fn missing_declaration(&self, code: &[u32]) -> Option<Vec<u32>> {
        let wanted = self.words().skip_while(|it| !it.starts_with("require"));
        let (mut wanted, mut declaration) = (wanted.map(|it| it.trim_end_matches('.')), Vec::new());
        if let Some(extension) = wanted.clone().find(|it| it.starts_with("SPV_")) {
            encode(&mut declaration, Op::Extension, &[&encode_string(extension)]);
        } else if self.text.contains("apabilit") {
            let is_new = |it: &Capability| !capabilities(code).contains(it);
            let capability = wanted.find_map(|it| it.parse().ok().filter(is_new))?;
            encode(&mut declaration, Op::Capability, &[&[capability as u32]]);
        }
        Some(declaration).filter(|it| !it.is_empty())
    }

    /// Removes the decoration or the statement that it blames. A value becomes undefined.
    fn take_out(&self, code: &mut Vec<u32>) -> Option<()> {
        let module = Module::new(code).ok()?;
        let blamed =
            module.instructions_from(HEADER_WORDS).nth(self.instruction.checked_sub(1)?)?;
        let named = Vec::from_iter(self.words().filter_map(|it| it.parse::<Decoration>().ok()));
        let decoration = module.preamble().find(|it| match (it.op(), it.operands()) {
            (Some(Op::Decorate), &[target, which, ..]) if !self.text.contains("layout rules") => {
                (it.offset == blamed.offset || Some(target) == blamed.result())
                    && named.iter().any(|&it| it as u32 == which)
            }
            _ => false,
        });
        let (gone, mut instead) = (decoration.unwrap_or(blamed), Vec::new());
        if decoration.is_none() {
            let bodies = module.bodies().ok()?;
            let block = bodies.blocks.get(bodies.block_at(blamed.offset)?)?;
            if !(block.body..block.tail).contains(&blamed.offset)
                || blamed.is_variable()
                || blamed.is(Op::Undef)
            {
                return None;
            }
            if let Some(value) = module.operation(blamed) {
                encode(&mut instead, Op::Undef, &[&[value.type_id, value.result]]);
            }
        }
        code.splice(gone.offset..gone.end(), instead);
        Some(())
    }
}
