//! Whether a shader that a driver failed on was invalid to begin with.

use std::path::Path;

use vkmend_formats::ShaderId;
use vkmend_host::files::read_module;
use vkmend_host::{dump, tools};
use vkmend_mend::Offline;
use vkmend_passes::Pass;

/// What is wrong with a module.
pub(crate) struct Invalid {
    /// spirv-val's complaint. Without the tool, only what `repair` knows is found.
    pub complaint: Option<String>,
    repair: Repair,
}

enum Repair {
    Mends,
    /// With no validator to judge the result.
    Changes,
    Fails,
}

impl Invalid {
    /// `None` if nothing is known against `code`.
    pub(crate) fn of(code: &[u32]) -> Option<Self> {
        let repaired = || Offline::default().mend(code, Pass::REPAIR.into()).ok()?.code;
        let Ok(fault) = tools::first_fault(code) else {
            return repaired().map(|_| Self { complaint: None, repair: Repair::Changes });
        };
        let complaint = Some(fault?.1);
        let repair = match repaired().map(|code| tools::first_fault(&code)) {
            Some(Ok(None)) => Repair::Mends,
            Some(Err(_)) => Repair::Changes,
            _ => Repair::Fails,
        };
        Some(Self { complaint, repair })
    }

    /// A clause that says what to expect of `repair`.
    pub(crate) fn advice(&self) -> String {
        match self.repair {
            Repair::Mends => format!("--passes +{} makes it valid", Pass::REPAIR),
            Repair::Changes => format!("--passes +{} would change it", Pass::REPAIR),
            Repair::Fails => format!("{} does not mend it", Pass::REPAIR),
        }
    }
}

/// The lines about a shader whose code is in one of `folders`, if it is invalid.
pub(super) fn describe(id: ShaderId, folders: &[&Path]) -> Vec<String> {
    let mut found = folders.iter().flat_map(|folder| read_module(&dump::original(folder, id)));
    // A file may be cut short, or have been edited to serve as a replacement.
    let code = found.find(|code| ShaderId::of(code) == id);
    let Some(invalid) = code.and_then(|code| Invalid::of(&code)) else { return Vec::new() };
    let verdict = format!("{id} is invalid as the program sent it, and {}.", invalid.advice());
    let complaint = invalid.complaint.map(|it| format!("  spirv-val: {it}"));
    [verdict].into_iter().chain(complaint).collect()
}
