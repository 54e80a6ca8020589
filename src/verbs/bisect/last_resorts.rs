//! Settings and outside tools. What they do to a shader cannot be worked out between runs, and they
//! slow a program down, so each is tried alone, once no pass has helped.

use vkmend_host::tools;
use vkmend_passes::{Pass, PassSet, Syntax};

fn is_last_resort(pass: &Pass) -> bool {
    !pass.rewrites() && pass.syntax != Syntax::Extension
}

/// Those that can be tried here, each with its value.
pub(super) fn available(subgroup_sizes: impl IntoIterator<Item = u32>) -> Vec<PassSet> {
    let sized =
        subgroup_sizes.into_iter().map(|it| PassSet::NONE.with_value(Pass::SUBGROUP_SIZE, it));
    let plain = PassSet::EVERY.iter().filter(|it| can_try(it) && *it != Pass::SUBGROUP_SIZE);
    sized.chain(plain.map(PassSet::from)).collect()
}

/// A tool has to be installed.
pub(super) fn can_try(pass: &Pass) -> bool {
    is_last_resort(pass) && tools::versions(pass.into()).iter().all(|version| !version.is_empty())
}

/// Those among `names`, settings before tools.
pub(super) fn among<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let set = |name: &str| PassSet::parse_on(name).unwrap_or_default();
    let mut names = Vec::from_iter(names.filter(|name| set(name).iter().any(is_last_resort)));
    names.sort_by_key(|&name| {
        let set = set(name);
        (!(set & PassSet::TOOLS).is_empty(), !set.contains(Pass::SUBGROUP_SIZE), name)
    });
    names.dedup();
    names
}
