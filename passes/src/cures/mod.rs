//! The cures, one file each, and the one list of them.

mod accurate_trig;
mod avoid;
mod bfloat16;
mod bitops;
pub(crate) mod cap_loops;
mod cap_tessellation;
mod carry;
mod clamp_depth;
mod clamp_descriptors;
mod clamp_domains;
mod clamp_indices;
mod clip_cull;
mod coherent;
mod constant_tables;
mod copy_logical;
mod demote;
mod elsewhere;
pub(crate) mod empty_fragment;
mod fake_subgroup_size;
mod finite_outputs;
mod finite_rsqrt;
mod flatten_ifs;
mod float8;
mod force_non_uniform;
mod frexp;
mod full_precision;
mod grad_to_bias;
mod guard_division;
mod hoist_derivatives;
mod idiv;
mod inline;
mod invariant_position;
mod lod_zero;
mod mask_shifts;
mod match_stages;
mod mesh_bounds;
mod nan_minmax;
mod no_contraction;
mod no_unroll;
mod non_uniform;
mod opaque;
mod plain_barriers;
mod plain_branches;
mod plain_forms;
mod point_size;
mod polyfill;
mod precision;
mod remainder;
mod repair;
mod return_on_discard;
mod round_once;
mod saturate_casts;
mod shared_barriers;
mod small_float;
mod soft_frexp;
pub(crate) mod specialize;
mod spill;
mod strip_debug;
mod uniform_overrun;
mod unroll;
mod wide_io;
mod wrapping_loops;
mod zero_init;
mod zero_wins;

use crate::pass::Pass;

/// They run in this order, so a pass stands before every pass that mends something it emits. The
/// loops that passes add must not be capped, and a variable must be cleared before its function is inlined.
pub(crate) const REGISTRY: &[Pass] = &[
    *Pass::ROUND_TRIP,
    *Pass::OPTIMIZE,
    repair::PASS,
    strip_debug::PASS,
    specialize::PASS,
    wide_io::PASS,
    match_stages::PASS,
    clip_cull::PASS,
    full_precision::PASS,
    copy_logical::PASS,
    constant_tables::PASS,
    clamp_indices::PASS,
    uniform_overrun::PASS,
    clamp_descriptors::PASS,
    mesh_bounds::PASS,
    shared_barriers::PASS,
    unroll::PASS,
    wrapping_loops::PASS,
    cap_loops::PASS,
    polyfill::PASS,
    demote::PASS,
    zero_init::PASS,
    plain_barriers::PASS,
    coherent::PASS,
    precision::PASS,
    guard_division::PASS,
    float8::PASS,
    bfloat16::PASS,
    frexp::PASS,
    soft_frexp::PASS,
    avoid::PASS,
    carry::PASS,
    remainder::PASS,
    idiv::PASS,
    bitops::PASS,
    saturate_casts::PASS,
    round_once::PASS,
    plain_forms::PASS,
    mask_shifts::PASS,
    inline::PASS,
    return_on_discard::PASS,
    grad_to_bias::PASS,
    hoist_derivatives::PASS,
    lod_zero::PASS,
    plain_branches::PASS,
    flatten_ifs::PASS,
    non_uniform::PASS,
    force_non_uniform::PASS,
    point_size::PASS,
    clamp_depth::PASS,
    cap_tessellation::PASS,
    fake_subgroup_size::PASS,
    clamp_domains::PASS,
    zero_wins::PASS,
    accurate_trig::PASS,
    finite_rsqrt::PASS,
    finite_outputs::PASS,
    invariant_position::PASS,
    nan_minmax::PASS,
    no_contraction::PASS,
    no_unroll::PASS,
    spill::PASS,
    opaque::PASS,
    *Pass::SUBGROUP_SIZE,
    *Pass::NO_OPTIMIZATION,
    *Pass::EMPTY_FRAGMENT,
    *Pass::HIDE_EXTENSION,
];
