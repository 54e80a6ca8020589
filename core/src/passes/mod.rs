//! The passes, and the one list of them.

mod extensions;
mod name;
mod pass;
mod set;
mod small_float;

pub use name::UnknownPass;
pub use pass::{Needs, Parameter, Pass, PassKind, Symptom, Syntax};
pub use polyfill::Polyfill;
pub use set::PassSet;

const REGISTRY: &[Pass] = include!(concat!(env!("OUT_DIR"), "/registry.rs"));

// The registry: build.rs lists the `PASS` of each module below. They run in this order, so a pass
// stands before every pass that mends something it emits. The loops that passes add must not be
// capped, and a variable must be cleared before its function is inlined.
mod round_trip;
mod optimize;
mod repair;
mod strip_debug;
mod specialize;
mod full_precision;
mod copy_logical;
mod constant_tables;
mod clamp_indices;
mod clamp_descriptors;
mod shared_barriers;
mod cap_loops;
mod polyfill;
mod demote;
mod zero_init;
mod coherent;
mod precision;
mod guard_division;
mod float8;
mod bfloat16;
mod frexp;
mod soft_frexp;
mod carry;
mod remainder;
mod idiv;
mod bitops;
mod saturate_casts;
mod round_once;
mod plain_forms;
mod mask_shifts;
mod inline;
mod hoist_derivatives;
mod lod_zero;
mod plain_branches;
mod non_uniform;
mod force_non_uniform;
mod point_size;
mod cap_tessellation;
mod fake_subgroup_size;
mod accurate_trig;
mod finite_rsqrt;
mod finite_outputs;
mod invariant_position;
mod nan_minmax;
mod no_contraction;
mod subgroup_size;
mod no_optimization;
mod hide_extension;
