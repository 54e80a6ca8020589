//! The probe's table, and the same as JSON.

use serde::Serialize;
use vkmend_gpu::AdapterInfo;
use vkmend_passes::PassSet;

use super::measure::{self, Measurement};
use super::worker::{Finding, Verdict};
use crate::ui::table;

#[derive(Serialize)]
pub(super) struct Report {
    device: ReportedDevice,
    /// False where the device only compiled the shaders.
    executed: bool,
    faults: Vec<Row>,
    #[serde(serialize_with = "names")]
    pub needed: PassSet,
}

#[derive(Serialize)]
struct ReportedDevice {
    name: String,
    vendor_id: u32,
    device_id: u32,
    driver: String,
    driver_version: String,
}

#[derive(Serialize)]
struct Row {
    pass: &'static str,
    fault: &'static str,
    bare: Verdict,
    mended: Verdict,
    counted: bool,
    failures: Vec<FailedShader>,
}

/// A shader that failed bare, mended or both.
#[derive(Serialize)]
struct FailedShader {
    shader: String,
    bare: Finding,
    mended: Finding,
}

fn names<S: serde::Serializer>(passes: &PassSet, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(passes.iter().map(|pass| pass.name))
}

impl Report {
    pub(super) fn new(info: &AdapterInfo, executed: bool, measurements: Vec<Measurement>) -> Self {
        let needed = measure::needed(&measurements);
        let mut faults: Vec<Row> = Vec::new();
        for Measurement { pass, fault, name, counted, bare, mended, .. } in measurements {
            let (pass, none) = (pass.name, Verdict::default());
            let row = match faults.iter().position(|row| (row.pass, row.fault) == (pass, fault)) {
                Some(index) => &mut faults[index],
                None => faults.push_mut(Row {
                    pass,
                    fault,
                    bare: none,
                    mended: none,
                    counted,
                    failures: Vec::new(),
                }),
            };
            row.bare = row.bare.max(bare.verdict);
            row.mended = row.mended.max(mended.verdict);
            row.counted |= counted;
            if bare.verdict.is_failure() || mended.verdict.is_failure() {
                row.failures.push(FailedShader { shader: name, bare, mended });
            }
        }
        let driver = super::identify(info);
        let device = ReportedDevice {
            name: info.name.clone(),
            vendor_id: info.vendor_id,
            device_id: info.device_id,
            driver: driver.id.to_string(),
            driver_version: driver.version.to_string(),
        };
        Self { device, executed, faults, needed }
    }

    pub(super) fn all_mended(&self) -> bool {
        !self.faults.iter().any(|row| row.mended.is_failure())
    }

    pub(super) fn print(&self, verbose: bool) {
        let ReportedDevice { name, driver, driver_version, .. } = &self.device;
        println!("{name} on {driver} {driver_version}");
        if !self.executed {
            println!(
                "This device cannot execute shaders. They were only compiled, so wrong values would not show."
            );
        }
        println!();
        let cells = |row: &Row| {
            let fault = format!("{}{}", row.fault, if row.counted { "" } else { " *" });
            [row.pass.into(), fault, row.bare.to_string(), row.mended.to_string()]
        };
        table::print(&["pass", "fault", "bare", "mended"], self.faults.iter().map(cells));
        println!();
        if self.faults.iter().any(|row| !row.counted) {
            println!("* Vulkan allows it: shown, but never counted as needed.");
        }
        for row in &self.faults {
            for FailedShader { shader, bare, mended } in &row.failures {
                for (column, finding, wanted) in [("bare", bare, verbose), ("mended", mended, true)]
                {
                    if wanted && finding.verdict.is_failure() {
                        println!(
                            "{}: {shader}, {column}: {}: {}",
                            row.pass, finding.verdict, finding.detail
                        );
                    }
                }
            }
        }
        println!("needed: {}", self.needed);
    }
}
