//! The mechanism behind `float8` and `bfloat16`: a small float becomes the integer with its bits.
//!
//! SPIR-V allows little on these types but moving and converting them. Whatever moves a value moves
//! its bits just as well, so only the conversions need code, and buffer layouts do not change.
//!
//! ```text
//! %e4m3 = OpTypeFloat 8 Float8E4M3EXT   =>   %e4m3 = OpTypeInt 8 0
//! %x = OpLoad %e4m3 %p                       %x = OpLoad %e4m3 %p
//! %r = OpFConvert %float %x                  %r = decode(%x)
//! ```

mod arithmetic;
mod capabilities;
mod cases;
mod conversion;
mod format;
mod matrix;
mod operations;
mod retype;
mod types;

pub(super) use cases::all as cases;
pub(super) use format::{BFLOAT16, E4M3, E5M2, Family};

use self::types::{Holding, SmallTypes};
use crate::prelude::*;

pub(super) const WATCHES: Watch = Watch::ops(&[Op::Capability, Op::TypeFloat]);

pub(super) fn lower(editor: &mut Editor, family: &'static Family) -> Result<()> {
    let present = |it| family.has_capability(it) || family.format_of(it).is_some();
    if !editor.module.watched().any(present) {
        return Ok(());
    }
    let (module, types) = (editor.module, SmallTypes::of(editor.module, family)?);
    let is_small = |to, x| Ok(types.contains(to) || types.of_value(module, x)?.is_some());
    editor.move_conversions_into_functions(is_small)?;
    editor.then(|editor| operations::lower(editor, family));
    if types.has(Holding::Numbers) {
        editor.then(|editor| matrix::hold_accumulators(editor, family));
    }
    editor.then(|editor| {
        capabilities::exchange(editor, family)?;
        retype::to_stand_ins(editor, family)
    });
    let (changed, bound) = (FxHashSet::from_iter(types.matrices()), module.bound());
    if types.has(Holding::Numbers) && editor.task.context.matrices.is_some() {
        let is_specialized = module.declarations().any(Instruction::is_spec_constant);
        editor.awaits_pipeline = is_specialized && editor.pipeline().is_err();
        if !editor.awaits_pipeline {
            editor.then(move |editor| matrix::check_room(editor, bound));
        }
    }
    if !changed.is_empty() {
        editor.then(move |editor| {
            matrix::check_listed(editor, |id| id >= bound || changed.contains(&id))
        });
    }
    Ok(())
}
