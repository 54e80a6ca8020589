//! What the probe finds on the drivers of the testbed.

use vkmend_testbed::{Driver, need};

use crate::Report;

const INTEGERS: &[&str] = &["carry", "remainder", "idiv", "bitops"];

#[test]
fn old_lavapipe_needs_remainder_and_bitops() {
    let report = Report::of(&need!(Driver::named("lavapipe-22.3")).bare(), &[]);
    assert!(report.executed);
    assert_eq!(report.needs(INTEGERS), ["remainder", "bitops"]);
    assert_eq!(
        report.needs(&["precision", "frexp", "saturate-casts", "round-once"]),
        ["frexp", "saturate-casts", "round-once"]
    );
    assert_eq!(report.row("remainder", "negative").bare, "wrong values");
    assert_eq!(report.row("bitops", "reversal").bare, "crash");

    let denormals = report.row("soft-frexp", "denormals");
    assert_eq!((&*denormals.bare, denormals.counted), ("wrong values", false));
    for pass in ["float8", "bfloat16"] {
        let row = report.row(pass, "");
        assert_eq!((&*row.bare, &*row.mended, row.counted), ("unsupported", "ok", false));
    }
    assert!(report.needs(&["soft-frexp", "float8", "bfloat16"]).is_empty());
}

#[test]
fn current_lavapipe_needs_only_bitops_of_the_integer_passes() {
    let report = Report::of(&need!(Driver::named("lavapipe-26.2")).bare(), &[]);
    assert_eq!(report.needs(INTEGERS), ["bitops"]);
    assert_eq!(report.row("soft-frexp", "normal numbers").bare, "ok");
}

#[test]
fn lavapipe_25_needs_neither_carry_nor_idiv() {
    let report =
        Report::of(&need!(Driver::named("lavapipe-25.0")).bare(), &["--passes", "carry,idiv"]);
    assert_eq!(report.faults.len(), 3);
    assert!(report.needed.is_empty());
}

/// It shares no code with Mesa. The probe fails if any case that it has the types for is wrong when mended.
#[test]
fn every_case_is_right_on_swiftshader() {
    let report =
        Report::of(&need!(Driver::named("swiftshader")).bare(), &["--passes", "all,demote"]);
    assert!(report.executed);
    for row in report.faults.iter().filter(|it| it.mended != "ok") {
        eprintln!("swiftshader lacks the types for {}: {}", row.pass, row.fault);
    }
    for pass in ["idiv", "remainder", "guard-division", "accurate-trig", "demote", "inline"] {
        assert_eq!(report.row(pass, "").mended, "ok", "{pass}");
    }
}

#[test]
fn radv_is_probed_by_compiling_and_only_the_oldest_needs_carry() {
    for driver in need!(Driver::radvs()) {
        let report = Report::of(&driver.bare(), &[]);
        assert!(!report.executed, "{driver}");
        assert_eq!(report.row("frexp", "float pointer").bare, "crash", "{driver}");
        assert_eq!(report.needs(&["frexp", "bitops"]), ["frexp", "bitops"], "{driver}");
        let expected =
            if driver.name == "radv-20.3" { ["compiler error", "crash"] } else { ["ok", "ok"] };
        assert_eq!(
            ["with carry", "multiply"].map(|fault| &report.row("carry", fault).bare),
            expected,
            "{driver}"
        );
        assert_eq!(report.needs(&["carry"]).is_empty(), driver.name != "radv-20.3", "{driver}");
    }
}

/// ACO complains only when it compiles, and the user's cache would spare it that.
#[test]
fn a_second_probe_is_not_fooled_by_the_shader_cache() {
    let run = need!(Driver::named("radv-20.3")).bare().env_remove("MESA_SHADER_CACHE_DISABLE");
    for _ in 0..2 {
        assert_eq!(
            Report::of(&run, &["--passes", "carry"]).row("carry", "with carry").bare,
            "compiler error"
        );
    }
}
