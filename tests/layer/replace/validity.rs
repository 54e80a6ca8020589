//! Invalid replacements, and invalid originals.

use vkmend_host::tools::validate;

use super::*;

/// It adds floats with an instruction for integers, which only the validator finds.
pub(super) fn mistyped(tools: &Tools) -> Vec<u32> {
    let text = tools.disassemble(&tools.glsl("comp", &giving("uint(y + 2.0)")));
    tools.assemble(&text.replace("OpFAdd", "OpIAdd"))
}

guest! {
    fn verdicts(pairs: Vec<[Vec<u32>; 2]>) -> Vec<String> {
        pairs.iter().map(|[code, original]| validate(code, original).err().unwrap_or_default()).collect()
    }
}

#[test]
fn a_wrong_id_is_found_with_no_tool() {
    let (tools, run) = (need!(Tools::find()), with_only(&need!(replacing()), &[]));
    let original = tools.glsl("comp", &giving("y > 1 ? findMSB(y) : 7"));
    let text = tools.disassemble(&original);
    let line = |part: &str| text.lines().find(|it| it.contains(part)).unwrap();
    let in_a_branch = line("FindUMsb").split(' ').next().unwrap();
    let store = text.lines().rfind(|it| it.contains("OpStore")).unwrap();
    let storing = |value: &str| format!("{} {value}", store.rsplit_once(' ').unwrap().0);
    for (value, cause) in
        [("%typo", "defines"), ("%uint", "used as a value"), (in_a_branch, "may not have been")]
    {
        run.write(
            file(&original, "spv"),
            bytes(&tools.assemble(&text.replace(store, &storing(value)))),
        );
        let said = gives(&run, &original, 7);
        assert!(said.contains("is not valid") && said.contains(cause), "{said}");
    }
}

#[test]
fn the_command_validates_for_a_layer_that_has_no_tools_and_the_verdict_is_remembered() {
    let (tools, run) = (need!(Tools::find()), need!(replacing()));
    let original = tools.glsl("comp", &giving("7"));
    run.write(file(&original, "spv"), bytes(&mistyped(&tools)));
    let call = "run -- env PATH=/nowhere".split(' ').map(Into::into);
    let outcome =
        run.vkmend(call.chain(run.guest_line(values, vec![original.clone()]).split_off(1)));
    assert!(outcome.assert_success().stderr.contains("is not valid: Expected int"), "{outcome}");
    assert!(gives(&with_only(&run, &[]), &original, 7).contains("is not valid: Expected int"));
}

#[test]
fn the_originals_fault_is_excused_and_hides_no_other() {
    let tools = need!(Tools::find());
    let source = "#version 450
        in float gl_ClipDistance[1]; layout(location = 0) flat in int i; layout(location = 0) out float c;
        layout(binding = 0) uniform U { float u, v; };
        void main() { c = gl_ClipDistance[0] * 3 + i + dFdxFine(v); }";
    let text = tools.disassemble(&tools.glsl("frag", source));
    let faults = [
        ("OpCapability DerivativeControl", "", "DerivativeControl"),
        ("OpDecorate %i Flat", "", "Flat"),
        ("1 Offset 4", "1 Offset 6", "layout rules"),
        ("OriginUpperLeft", "OriginLowerLeft", "Origin"),
    ];
    let pairs = faults.iter().flat_map(|(from, to, _)| {
        let faulty = text.replace(from, to);
        let [sound, original, edit, mistake] = [
            &text,
            &faulty,
            &faulty.replace("%float 3", "%float 4"),
            &faulty.replace("OpFMul", "OpIMul"),
        ]
        .map(|it| tools.assemble(it));
        [[edit.clone(), sound], [edit, original.clone()], [mistake, original]]
    });
    let verdicts = Run::new().guest(verdicts, pairs.collect()).unwrap();
    for ((.., cause), verdicts) in faults.iter().zip(verdicts.chunks(3)) {
        let [new_fault, old_fault, hidden] = verdicts else { unreachable!() };
        assert!(
            new_fault.contains(cause) && old_fault.is_empty() && hidden.contains("IMul"),
            "{verdicts:?}"
        );
    }
}
