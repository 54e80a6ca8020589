//! `bfloat16`: gives bfloat16 and its dot product (SPV_KHR_bfloat16) to a driver that lacks them.

use super::small_float::{self, BFLOAT16, Family};
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "bfloat16",
    cures: "the lack of VK_KHR_shader_bfloat16: emulates the type and its dot product",
    symptom: Symptom::MissingType,
    kind: PassKind::Emulating,
    lowers: FAMILY.capabilities,
    watches: small_float::WATCHES,
    run: |editor| small_float::lower(editor, &FAMILY),
    cases: || small_float::cases(&FAMILY),
    ..Pass::EXACT
};

const FAMILY: Family = Family {
    extension: "SPV_KHR_bfloat16",
    capabilities: &[
        Capability::BFloat16TypeKHR,
        Capability::BFloat16DotProductKHR,
        Capability::BFloat16CooperativeMatrixKHR,
    ],
    formats: &[BFLOAT16],
};
