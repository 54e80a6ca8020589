//! The same cases fail without the layer where the driver has the fault. Otherwise passing with it
//! would prove little.

use vkmend_gpu::Device;
use vkmend_passes::{Effort, Pass};
use vkmend_testbed::{Driver, guest, need};

use self::Failure::{Complaint, Crash, Refused, WrongValues};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
enum Failure {
    WrongValues,
    /// No pipeline is made.
    Refused,
    /// "ACO ERROR", and then success.
    Complaint,
    Crash,
}

const LAVAPIPES: &[&str] = &["lavapipe-22.3", "lavapipe-25.0", "lavapipe-26.2"];
const OLD_LAVAPIPES: &[&str] = &["lavapipe-22.3", "lavapipe-25.0"];
const RADVS: &[&str] = &["radv-20.3", "radv-22.3", "radv-25.0"];

#[rustfmt::skip]
const FAULTS: &[(&[&str], &str, &[&str], Failure)] = &[
    (&["radv-20.3"], "carry", &["IAddCarry u8", "IAddCarry u16", "ISubBorrow u8", "ISubBorrow u16"], Complaint),
    (&["radv-20.3"], "carry", &["UMulExtended u8", "UMulExtended u16", "SMulExtended i8", "SMulExtended i16"], Crash),
    (RADVS, "frexp", &["Frexp f32 to f32, StoredMember, Normal"], Crash),
    (LAVAPIPES, "frexp", &["Frexp f32 to f32, StoredMember, Normal"], Refused),
    (LAVAPIPES, "frexp", &["Frexp f32 to i16, Struct, Normal"], WrongValues),
    (&["lavapipe-22.3"], "frexp", &["Ldexp f32 by i8, Normal", "Ldexp f32 by i16, Normal", "Ldexp f32 by i64, Normal"], Crash),
    (LAVAPIPES, "soft-frexp", &["Frexp f32 to i32, Struct, All"], WrongValues),
    (OLD_LAVAPIPES, "remainder", &["SMod i8", "SMod i16", "SMod i32", "SMod i64"], WrongValues),
    (OLD_LAVAPIPES, "bitops", &["BitFieldSExtract i8", "BitFieldSExtract i16"], WrongValues),
    (OLD_LAVAPIPES, "bitops", &["BitReverse u8", "BitReverse u16"], Crash),
    (LAVAPIPES, "bitops", &["FindSMsb i8", "FindSMsb i16"], Crash),
    (LAVAPIPES, "bitops", &["FindILsb u64", "FindUMsb u64"], Refused),
    (RADVS, "bitops", &["FindSMsb i8", "FindSMsb i16"], Complaint),
    (&["lavapipe-22.3"], "saturate-casts", &["f32 to u32, below 10^9"], WrongValues),
    (&["lavapipe-22.3"], "round-once", &["f64 to f16"], WrongValues),
    (LAVAPIPES, "guard-division", &["SDiv i32 by 0 or 1"], WrongValues),
    (LAVAPIPES, "accurate-trig", &["Sin f32", "Cos f32"], WrongValues),
];

guest! {
    fn try_case((pass, name): (String, String)) -> Option<Failure> {
        let cases = Pass::named(&pass).unwrap().cases();
        let case = cases.iter().find(|case| case.name == name).expect(&name);
        let device = Device::first().unwrap();
        let Ok(pipeline) = device.compute_pipeline(&case.shader(1, 3)) else {
            return Some(Refused);
        };
        let trial = case.trial(1, Effort::Quick);
        // SAFETY: it computes, with the device's layout.
        let run = || unsafe { device.dispatch(&pipeline, trial.buffer(), trial.workgroups()) }.unwrap();
        (device.executes().unwrap() && trial.check(&run()).is_err()).then_some(WrongValues)
    }
}

#[test]
fn drivers_fail_as_they_are_known_to() {
    let mut surprises = Vec::new();
    for &(drivers, pass, cases, expected) in FAULTS {
        for driver in need!(Driver::each(drivers)) {
            for &case in cases {
                let outcome = driver.bare().guest(try_case, (pass.into(), case.into()));
                let failure = match outcome {
                    _ if outcome.stderr.contains("ACO ERROR") && outcome.succeeded() => {
                        Some(Complaint)
                    }
                    _ if outcome.crashed() => Some(Crash),
                    _ => outcome.unwrap(),
                };
                if failure != Some(expected) {
                    surprises.push(format!("{case} on {driver}: {failure:?}, not {expected:?}"));
                }
            }
        }
    }
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}
