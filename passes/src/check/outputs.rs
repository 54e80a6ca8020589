//! Outputs are judged as the shader leaves them, so a bad value that is overwritten is no finding.

use spirv::{BuiltIn, Decoration, StorageClass};
use vkmend_spirv::{Builder, Result};

use super::checker::{Checker, VALUE_FAULTS};
use super::places::Places;
use super::races::Touch;
use super::site::{Fault, Reach};
use super::tags::{self, UNWRITTEN};
use crate::leaves::leaves;

/// Lanes that were left out are no finding, since the next stage or the attachment may lack them.
/// An output of which nothing was written is.
pub(super) fn check(b: &mut Builder, c: &mut Checker, places: &Places) -> Result<()> {
    let module = b.editor.module;
    let locations = module.decorations(Decoration::Location);
    let needed =
        [module.built_ins(BuiltIn::Position), module.built_ins(BuiltIn::FragDepth)].concat();
    for output in module.variables(StorageClass::Output)? {
        let Some(&variable) = places.shadows.get(&output.id) else { continue };
        let location = locations.get(&(output.id, None)).and_then(|it| it.first().copied());
        let Some(leaves) = leaves(module, output.pointee)? else {
            c.leave_out(&VALUE_FAULTS, "an output of over 64 vectors");
            continue;
        };
        let is_consumed = |first: u32| {
            let own = first..first.saturating_add(leaves.len() as u32);
            c.check.consumed.is_none_or(|all| all.iter().any(|it| own.contains(it)))
        };
        if location.is_some_and(|first| !is_consumed(first)) {
            continue;
        }
        let reach = Reach::Output(location.and_then(|it| it.try_into().ok()));
        // Any stage may declare a position, and only the last must write it.
        let is_stored = c
            .code()?
            .filter_map(Touch::of)
            .any(|(_, pointer)| module.base(pointer).is_ok_and(|it| it == output.id));
        // Front ends declare outputs for all the passes that share a source.
        if !is_stored && location.is_some() && c.check.consumed.is_none() {
            c.leave_out(
                &[Fault::Uninitialized],
                "whether anything takes an output that it never writes",
            );
            continue;
        }
        let (shadow, mut least) = (b.load(variable), None);
        for leaf in leaves {
            let tag = leaf.tag(b, shadow);
            let is_unwritten = b.uge(tag, UNWRITTEN);
            let written = b.except(tag, is_unwritten, 0);
            c.ledger.escape(b, reach, Some(written))?;
            let is_needed = needed.contains(&(output.id, None))
                || needed.contains(&(output.pointee, leaf.path.first().copied()));
            if location.is_some() || is_needed && is_stored {
                let lowest = tags::across(b, tag, |b, x, y| b.umin(x, y));
                least = Some(least.map_or(lowest, |it| b.umin(it, lowest)));
            }
        }
        let never = least.map(|it| tags::at_least(b, it, UNWRITTEN));
        c.ledger.escape(b, reach, never)?;
    }
    Ok(())
}
