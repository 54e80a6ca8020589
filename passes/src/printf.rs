//! `debugPrintfEXT`, for shaders that the user has edited. Each call claims a slot of a small table,
//! which the host empties now and then. Calls that find it full are only counted.

use crate::case::float_value;
use crate::invocation::{raw_lanes, raw_word_count, raw_words};
use crate::outlet::{Memory, allow_addresses, atomic, store_four, word};
use crate::prelude::*;

/// How many calls there have been. The host sets it to [`SLOTS`] to stop them writing.
pub const CALLS: usize = 0;
pub const SLOTS: usize = 100;
/// The number of the call, and its arguments. The first slot is the header.
pub const SLOT_WORDS: usize = 64;
pub const WORDS: usize = (1 + SLOTS) * SLOT_WORDS;

const SET: &[u8] = b"NonSemantic.DebugPrintf";

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    format: String,
    arguments: Vec<Type>,
}

pub fn is_used_in(code: &[u32]) -> bool {
    Module::new(code).is_ok_and(|module| import(&module).is_some())
}

fn import(module: &Module) -> Option<Id> {
    let mut head = module.globals().take_while(|it| !it.is(Op::MemoryModel));
    head.find(|it| it.is(Op::ExtInstImport) && it.string(1).is_ok_and(|it| it.0 == SET))?.result()
}

/// With no call, and so with no need of an extension that the program may not have turned on.
/// `None` if there was none.
pub fn without(code: &[u32]) -> Option<Vec<u32>> {
    let module = Module::new(code).ok()?;
    let set = import(&module)?;
    let remove = |editor: &mut Editor| {
        calls(&module, set).for_each(|it| editor.remove(it));
        remove_import(editor, set)
    };
    module.edited(remove).ok()?
}

fn calls<'m>(module: &Module<'m>, set: Id) -> impl Iterator<Item = Instruction<'m>> {
    module.functions().filter(move |it| it.is(Op::ExtInst) && it.operands().get(2) == Some(&set))
}

fn remove_import(editor: &mut Editor, set: Id) -> Result<()> {
    let named = |op, at, start: &'static [u8]| {
        let is_it = move |it: &Instruction| {
            it.is(op) && it.string(at).is_ok_and(|it| it.0.starts_with(start))
        };
        Vec::from_iter(editor.module.preamble().filter(is_it))
    };
    let is_alone = named(Op::ExtInstImport, 1, b"NonSemantic.").len() == 1;
    let extensions = named(Op::Extension, 0, b"SPV_KHR_non_semantic_info");
    extensions.into_iter().filter(|_| is_alone).for_each(|it| editor.remove(it));
    editor.remove(editor.module.definition(set)?);
    editor.count_site()
}

/// `number` gives each call what its slots will start with, which is not 0.
pub fn instrument(
    code: &[u32],
    address: u64,
    mut number: impl FnMut(Call) -> u32,
) -> Result<Option<Vec<u32>>> {
    let module = Module::new(code)?;
    let Some(set) = import(&module) else { return Ok(None) };
    module.edited(|editor| {
        let mut tables = None;
        for instruction in calls(&module, set) {
            let ([_, _, _, _, format], ids) = instruction.split()?;
            let mut room = SLOT_WORDS - 1;
            let values = ids.iter().map_while(|&id| module.simple_value(id).ok()?);
            let values = Vec::from_iter(values.take_while(|it| {
                room.checked_sub(raw_word_count(it.ty)).map(|left| room = left).is_some()
            }));
            let format = String::from_utf8_lossy(module.definition(format)?.string(1)?.0).into();
            let number =
                number(Call { format, arguments: values.iter().map(|it| it.ty).collect() });
            if tables.is_none() {
                allow_addresses(editor)?;
            }
            let [words, fours] = *tables.get_or_insert_with(|| {
                [1, 4].map(|it| Memory::declare(editor, address, Type::U32.with_lanes(it)))
            });
            editor.rewrite(instruction, |b| {
                let (calls, one) = (words.header(b, CALLS), word(b, 1));
                let slot = atomic(b, Op::AtomicIAdd, calls, Type::U32, &[one]);
                let has_room = b.ult(slot, SLOTS as u32);
                b.if_(has_room, |b| {
                    let (start, mut words) =
                        (b.imul(slot, SLOT_WORDS as u32 / 4), vec![word(b, number)]);
                    values.iter().for_each(|&it| words.extend(raw_words(b, it)));
                    for (index, words) in (SLOT_WORDS as u32 / 4..).zip(words.chunks(4)) {
                        let index = b.iadd(start, index);
                        let place = fours.at(b, index);
                        store_four(b, place, words);
                    }
                });
            })?;
        }
        remove_import(editor, set)
    })
}

impl Call {
    /// `words` are those after the number.
    pub fn text(&self, mut words: &[u32]) -> String {
        let (mut text, mut rest, mut types) = (String::new(), &*self.format, self.arguments.iter());
        while let Some((before, after)) = rest.split_once('%') {
            text += before;
            let end =
                after.find(|it: char| !"0123456789.+- #vl".contains(it)).unwrap_or(after.len());
            let (flags, mut later) = (&after[..end], after[end..].chars());
            let conversion = later.next().unwrap_or('%');
            // Unsigned 64-bit numbers may be spelled `%ul`.
            rest = later
                .as_str()
                .strip_prefix('l')
                .filter(|_| {
                    conversion == 'u' && types.as_slice().first().is_some_and(|it| it.bits == 64)
                })
                .unwrap_or(later.as_str());
            if conversion == '%' {
                text.push('%');
            } else if let Some(&ty) = types.next() {
                let own = words.split_off(..raw_word_count(ty)).unwrap_or_default();
                text += &Vec::from_iter(
                    raw_lanes(ty, own).map(|it| spelled(flags, conversion, ty, it)),
                )
                .join(", ");
            } else {
                text.push('?');
            }
        }
        (text + rest).trim_end_matches('\n').into()
    }
}

fn spelled(flags: &str, conversion: char, ty: Type, bits: u64) -> String {
    let sizes = flags.split(['v', 'l']).next().unwrap_or_default();
    let (width, precision) = sizes.split_once('.').unwrap_or((sizes, "6"));
    let size = |text: &str| {
        text.trim_start_matches(['+', '-', ' ', '#']).parse().map_or(0, |it: usize| it.min(64))
    };
    let (precision, float) = (size(precision), || float_value(ty, bits));
    let text = match conversion {
        'x' if flags.contains('#') => format!("{bits:#x}"),
        'x' => format!("{bits:x}"),
        'X' => format!("{bits:X}"),
        'o' => format!("{bits:o}"),
        'f' | 'F' if ty.is_float() => format!("{:.precision$}", float()),
        'e' | 'E' if ty.is_float() => {
            let text = format!("{:.precision$e}", float());
            let parts = text.split_once('e').and_then(|it| Some((it.0, it.1.parse::<i32>().ok()?)));
            parts.map_or(text.clone(), |(digits, power)| format!("{digits}{conversion}{power:+03}"))
        }
        _ if ty.is_float() => crate::Number::of(ty, bits).to_string(),
        'd' | 'i' if ty.is_int() => ty.sign_extend(bits).to_string(),
        _ => bits.to_string(),
    };
    let text =
        if flags.contains('+') && !text.starts_with('-') { format!("+{text}") } else { text };
    match (width.chars().next(), size(width)) {
        (Some('-'), width) => format!("{text:<width$}"),
        (Some('0'), width) if !text.starts_with('-') => format!("{text:0>width$}"),
        (_, width) => format!("{text:>width$}"),
    }
}

#[test]
fn a_format_is_filled_in_as_c_would() {
    let (half, long) = (0.5_f32.to_bits(), Type::unsigned(64));
    let call = Call {
        format: "%d%% %04x %.2v2f %ul, %u é%\n".into(),
        arguments: vec![Type::I32, Type::U32, Type::F32.with_lanes(2), long],
    };
    assert_eq!(call.text(&[u32::MAX, 255, half, 0, 0, 1]), "-1% 00ff 0.50, 0.00 4294967296, ? é?");
    let call = Call { format: "%+.1e %#x".into(), arguments: vec![Type::F32, Type::U32] };
    assert_eq!(call.text(&[half, 255]), "+5.0e-01 0xff");
}
