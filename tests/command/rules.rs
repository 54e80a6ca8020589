//! Rules as the layer follows them on real drivers.

use vkmend_formats::ShaderId;
use vkmend_testbed::{Driver, Lacking, Outcome, Run, need};

use crate::{assert_refused, create_module, shader_for};

const MISTAKEN: &str = "version = 1\n\n[[rule]]\nenable = 'idiv'\ndrivr = 'radv'\n";

fn create(run: Run, code: &[u32]) -> Outcome {
    let outcome = run.env("VKMEND_LOG", "info").guest(create_module, code.to_vec());
    outcome.assert_success();
    outcome
}

/// Whether the log has the line for a shader that `pass` changed.
fn applied(outcome: &Outcome, code: &[u32], pass: &str) -> bool {
    let id = format!("shader {}:", ShaderId::of(code));
    outcome.stderr.lines().any(|line| line.contains(&id) && line.contains(pass))
}

#[test]
fn built_in_rules_follow_lavapipes_real_version() {
    for (name, expected) in [
        ("lavapipe-22.3", [true, true]),
        ("lavapipe-25.0", [true, false]),
        ("lavapipe-26.2", [false, false]),
    ] {
        let Ok(driver) = Driver::named(name).inspect_err(Lacking::skip_part) else { continue };
        let found = ["remainder", "saturate-casts"].map(|pass| {
            let code = shader_for(pass);
            applied(&create(driver.mended(), &code), &code, pass)
        });
        assert_eq!(found, expected, "{name}");
    }
}

#[test]
fn a_rule_sees_the_real_device_program_and_shader() {
    let (driver, code) = (need!(Driver::named("radv-22.3")), shader_for("idiv"));
    let program = std::env::current_exe().unwrap();
    let rule = format!(
        "\u{feff}[[rule]]\r\ndriver = 'radv'\r\ndriver-version = '22.3'\r\nvendor = 0x1002\r\n\
         application = 'vkmend'\r\nexecutable = '{}'\r\nstage = 'compute'\r\n\
         shader = '0x{}'\r\nenable = 'idiv'\r\n",
        program.file_name().unwrap().display(),
        ShaderId::of(&code).to_string().to_uppercase(),
    );
    let run = driver.mended();
    run.write(".config/vkmend/rules.toml", &rule);
    assert!(applied(&create(run.clone(), &code), &code, "idiv"));
    assert!(!applied(&create(run.clone().passes("-idiv"), &code), &code, "idiv"));

    run.write(".config/vkmend/rules.toml", rule.replace("22.3", "<22.3"));
    let missed = create(run, &code);
    assert!(!applied(&missed, &code, "idiv") && missed.stderr.contains("driver-version differs"));
}

#[test]
fn a_mistake_is_an_error_from_the_command() {
    let run = Run::new();
    run.write("shared.toml", MISTAKEN);
    for call in ["run --rules shared.toml true", "fix --rules shared.toml --check in.spv"] {
        assert_refused(&run.vkmend(call.split(' ')), 1, "shared.toml:5: unknown key \"drivr\"");
    }
}

#[test]
fn a_pipe_is_refused_since_the_layer_would_find_it_empty() {
    let run = Run::new();
    run.command(["mkfifo", "pipe"]).assert_success();
    assert_refused(&run.vkmend(["run", "--rules", "pipe", "true"]), 1, "must be in a file");
}

#[test]
fn the_layer_warns_of_mistakes_and_carries_on() {
    let run = need!(Driver::named("radv-22.3")).bare().env("VKMEND", "1");
    run.vkmend(["install"]).assert_success();
    run.write("shared.toml", MISTAKEN);
    let run = run.env("VKMEND_RULES", "shared.toml").passes("+cary,+remainder");

    let (remainder, division) = (shader_for("remainder"), shader_for("idiv"));
    let outcome = create(run.clone(), &remainder);
    assert!(applied(&outcome, &remainder, "remainder"), "{outcome}");
    for warning in ["shared.toml:5: unknown key", "\"cary\""] {
        assert_eq!(outcome.stderr.matches(warning).count(), 1, "{outcome}");
    }
    assert!(!applied(&create(run, &division), &division, "idiv"));
}
