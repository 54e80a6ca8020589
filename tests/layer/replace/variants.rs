//! vkd3d-proton's variants of one name, which have the offsets of their descriptors baked in.

use vkmend_gpu::{Job, Work};

use super::*;
use crate::verbs::edit::with_editor;

guest! {
    fn heap_values(shaders: Vec<Vec<u32>>) -> Vec<u32> {
        let device = Device::first().unwrap();
        let job = |code: Vec<u32>| Job { work: Work::Dispatch { compute: code.into(), workgroups: 1 }, words: vec![0] };
        shaders.into_iter().map(|code| device.perform(&job(code)).unwrap().unwrap().words[0]).collect()
    }
}

/// Buffer `i` of the heap holds 20 + `i`.
fn source(value: &str) -> String {
    giving(value).replace(
        "void main",
        "layout(set = 1, binding = 6) readonly buffer H { uint x; } heap[3];\nvoid main",
    )
}

fn variants(tools: &Tools, name: &str) -> Vec<Vec<u32>> {
    let variant = |offset| {
        let text =
            tools.disassemble(&tools.glsl("comp", &source(&format!("heap[{offset}].x + 100"))));
        tools.assemble(&text.replacen(
            "OpSource ",
            &format!("%name = OpString \"{name}\"\nOpSource "),
            1,
        ))
    };
    [1, 2].map(variant).into()
}

#[test]
fn an_edit_by_name_leaves_the_variants_that_it_was_not_made_from() {
    let (tools, run, _) = (need!(Tools::find()), need!(replacing()), need!(program("spirv-cross")));
    // An export's name may have anything in it.
    let variants = variants(&tools, "0123456789abcdef.../a/b.dxil");
    let ids = [0, 1].map(|it| ShaderId::of(&variants[it]).to_string());
    run.clone().env("VKMEND_DUMP", "dump").guest(heap_values, variants.clone()).unwrap();
    let edit = |id: &str, to: u32| {
        let script = format!("sed -i 's/100u/{to}u/' \"$1\"");
        with_editor(&run, &script, &[id, "--dump", "dump", "--replace", "new"]).assert_success();
        run.guest(heap_values, variants.clone())
    };
    let outcome = edit(&ids[1], 200);
    let left =
        format!("it is for the variant {}, and {}, which has other code, is left", ids[1], ids[0]);
    assert!(outcome.value == Some(vec![121, 222]) && outcome.stderr.contains(&left), "{outcome}");
    // The other gets an edit of its own.
    assert_eq!(edit(&ids[0], 300).unwrap(), [321, 222]);
}

#[test]
fn an_edit_of_unknown_origin_goes_where_its_offsets_agree() {
    let (tools, run, name) = (need!(Tools::find()), need!(replacing()), "0123456789abcdef.dxbc");
    let variants = variants(&tools, name);
    run.write(format!("new/{name}.comp"), source("heap[2].x + 200"));
    let outcome = run.guest(heap_values, variants.clone());
    let left = format!("the variant {} has other offsets", ShaderId::of(&variants[0]));
    assert!(outcome.value == Some(vec![121, 222]) && outcome.stderr.contains(&left), "{outcome}");
}
