//! Texts, and what is compiled from them.

use std::time::{Duration, SystemTime};

use super::*;
use crate::support::installed;

fn date(path: &std::path::Path, hours: u64) {
    let time = SystemTime::now() + Duration::from_secs(3600 * hours);
    fs::File::open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn the_last_good_version_outlasts_every_refusal() {
    let (tools, run) = (need!(Tools::find()), need!(replacing()));
    let original = tools.glsl("comp", &giving("7"));
    let assembly = |source: &str| tools.disassemble(&tools.glsl("comp", source));
    let save = |text: &str| run.write(file(&original, "spvasm"), text);
    let unfit = assembly(&giving("1").replace("binding = 0", "binding = 3"));
    for good in [8, 9] {
        save(&assembly(&giving(&good.to_string())));
        assert_eq!(gives(&run, &original, good), "");
        save(&unfit.replace("%uint 1", &format!("%uint {good}")));
        assert!(gives(&run, &original, good).contains("binding 3"));
    }
    for (text, cause) in [
        ("OpNonsense".into(), ".spvasm:1: "),
        (unfit.replace("%_ %int_0", "%_ %int_O"), "%int_O is not defined"),
        (tools.disassemble(&validity::mistyped(&tools)), "is not valid"),
        (unfit, "binding 3"),
    ] {
        save(&text);
        let said = gives(&run, &original, 9);
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn a_text_is_compiled_when_it_or_an_include_changes_and_needs_no_tool_after() {
    let (tools, run) = (need!(Tools::find()), need!(replacing()));
    let (original, counting) =
        (tools.glsl("comp", &giving("7")), with_only(&run, &["glslang", "spirv-val"]));
    let calls = || {
        let calls = fs::read_to_string(run.home().join("calls")).unwrap_or_default();
        run.write("calls", "");
        calls
    };
    let text = run.write(file(&original, "comp"), giving("#include \"value.h\""));
    run.write("new/value.h", "\u{feff}#include \"../far/away.h\"\r\n");
    let utf_16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for value in [8, 9] {
        run.write("far/away.h", utf_16(&format!("\u{feff}{value}\r\n")));
        assert_eq!((&*gives(&counting, &original, value), &*calls()), ("", "glslang\nspirv-val\n"));
        date(&text, value.into());
        assert_eq!((&*gives(&counting, &original, value), &*calls()), ("", ""));
    }
    fs::remove_dir_all(run.home().join(".cache")).unwrap();
    assert_eq!(gives(&with_only(&run, &[]), &original, 9), "");

    run.write("far/away.h", "\n1 + oops");
    assert!(gives(&with_only(&run, &[]), &original, 9).contains("glslang is not installed"));
    let said = gives(&run, &original, 9);
    assert!(said.contains("far/away.h:2: 'oops'"), "{said}");
}

#[test]
fn a_folder_of_the_first_release_works_and_loses_nothing() {
    let (tools, run) = (need!(Tools::find()), need!(replacing()));
    let (original, edit) = (tools.glsl("comp", &giving("7")), tools.glsl("comp", &giving("8")));
    date(&run.write(file(&original, "comp"), giving("8")), 1);
    run.write(file(&original, "compiled.spv"), bytes(&edit));
    let strangers = ["mine.compiled.spv", "abc.compiled.spv"]
        .map(|it| run.write(format!("new/{it}"), bytes(&edit)));

    let layer = installed(need!(Driver::named("lavapipe-25.0")).bare());
    let layer = layer.env("VKMEND_REPLACE", run.home().join("new"));
    for run in [with_only(&layer, &[]), with_only(&run, &[]), run.clone()] {
        assert_eq!(gives(&run, &original, 8), "");
    }
    assert!(strangers.iter().all(|it| it.exists()));
}
