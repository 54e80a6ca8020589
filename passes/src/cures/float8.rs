//! `float8`: gives E4M3 and E5M2 (SPV_EXT_float8) to a driver that has neither.

use super::small_float::{self, E4M3, E5M2, Family};
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "float8",
    cures: "the lack of VK_EXT_shader_float8: emulates E4M3 and E5M2, and their matrices",
    symptom: Symptom::MissingType,
    kind: PassKind::Emulating,
    needs: Needs { pipeline: true, ..Needs::NOTHING },
    lowers: FAMILY.capabilities,
    watches: small_float::WATCHES,
    run: |editor| small_float::lower(editor, &FAMILY),
    cases: || small_float::cases(&FAMILY),
    ..Pass::EXACT
};

const FAMILY: Family = Family {
    extension: "SPV_EXT_float8",
    capabilities: &[Capability::Float8EXT, Capability::Float8CooperativeMatrixEXT],
    formats: &[E4M3, E5M2],
};
