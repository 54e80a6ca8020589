//! Which pass is made for a finding.

use spirv::Scope;
use vkmend_spirv::Module;

use super::checker::barrier_scope;
use super::site::{Fault, Reach, Site, Source};
use crate::Number;
use crate::Pass;

/// How many barriers wait for the whole workgroup. A race is not cured unless there are more.
pub fn workgroup_barriers(code: &[u32]) -> usize {
    let Ok(module) = Module::new(code) else { return 0 };
    module
        .functions()
        .filter(|&it| matches!(barrier_scope(&module, it), Ok(Some(Scope::Workgroup))))
        .count()
}

/// The one for what was seen at `site`. It may yet find nothing to do in that shader.
pub fn cure(
    site: &Site,
    operands: &[Number],
    reach: Reach,
    is_infinity: bool,
) -> Option<&'static Pass> {
    let value = |number: &Number| match *number {
        Number::Integer(it) => it as f64,
        Number::Float(it) => it.into(),
        Number::Double(it) => it,
    };
    let has = |holds: fn(f64) -> bool| operands.iter().map(value).any(holds);
    let all_zero = !operands.is_empty() && !has(|it| it != 0.0);
    let name = match (site.fault, &*site.instruction, site.source) {
        (Fault::Undefined, "OpUDiv" | "OpSDiv" | "OpUMod" | "OpSRem" | "OpSMod", _) => {
            "guard-division"
        }
        (Fault::Undefined, name, _) if name.starts_with("OpShift") => "mask-shifts",
        (Fault::Undefined, "OpConvertFToU" | "OpConvertFToS", _) => "saturate-casts",
        (Fault::Undefined, "FMin" | "FMax", _) => "nan-minmax",
        (Fault::Undefined, "FClamp", _) if has(f64::is_nan) || site.operands.is_empty() => {
            "nan-minmax"
        }
        (Fault::Undefined, name, _) if name.starts_with("OpBitField") => return None,
        (Fault::Undefined, ..) => "clamp-domains",
        (Fault::Nan, ..) if is_infinity => return None,
        (Fault::Nan, "OpFMul" | "OpVectorTimesScalar", _) => "zero-wins",
        (Fault::Nan, "OpFDiv", _) if all_zero => "clamp-domains",
        (Fault::Nan, "OpDot" | "Fma" | "FMix", _)
            if has(|it| it == 0.0) && has(f64::is_infinite) =>
        {
            "zero-wins"
        }
        (Fault::Nan, ..) if matches!(reach, Reach::Output(_)) => "finite-outputs",
        (Fault::Uninitialized, ..) => "zero-init",
        (Fault::Index, _, Source::Descriptors) => "clamp-descriptors",
        (Fault::Index, _, Source::Local | Source::Shared(_)) => "clamp-indices",
        // No barrier decides which of two writes is meant.
        (Fault::Race, _, Source::Shared(_)) if operands.last() != Some(&Number::Integer(1)) => {
            "shared-barriers"
        }
        (Fault::NonUniform, ..) => "force-non-uniform",
        (Fault::Hang, ..) => "cap-loops",
        (Fault::Invalid, ..) => "repair",
        _ => return None,
    };
    Pass::named(name).ok()
}
