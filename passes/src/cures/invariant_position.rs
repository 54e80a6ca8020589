//! `invariant-position`: marks the Position output Invariant.
//!
//! A game that draws depth first and colour second, with two vertex shaders, needs both to compute
//! the very same position. A driver owes it that only for Invariant outputs; otherwise it optimises
//! each shader on its own, and surfaces flicker or vanish.
//!
//! ```text
//! OpMemberDecorate %V 0 BuiltIn Position   =>   OpMemberDecorate %V 0 BuiltIn Position
//!                                               OpMemberDecorate %V 0 Invariant
//! ```

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "invariant-position",
    cures: "flicker and missing surfaces where two shaders must compute the same position",
    symptom: Symptom::Geometry,
    watches: Watch::decorations(&[Decoration::BuiltIn]),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let positions = module.built_ins(BuiltIn::Position);
    if positions.is_empty() {
        return Ok(());
    }
    let invariant = module.decorations(Decoration::Invariant);
    // The output variables that are not yet invariant, and their types beneath any arrays of vertices.
    let mut outputs = FxHashSet::default();
    for variable in module.variables(StorageClass::Output)? {
        if !invariant.contains_key(&(variable.id, None)) {
            outputs.extend([variable.id, module.beneath_arrays(variable.pointee)?]);
        }
    }
    for place @ (id, _) in positions {
        if outputs.contains(&id) && !invariant.contains_key(&place) {
            editor.decorate_at(place, Decoration::Invariant, &[]);
            editor.count_site()?;
        }
    }
    Ok(())
}
