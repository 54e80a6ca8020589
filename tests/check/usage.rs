//! The verb's flags, its words, and what becomes of findings when the program ends badly.

use std::ffi::OsString;
use std::fs;

use serde_json::{Value, json};
use vkmend_formats::ShaderId;
use vkmend_gpu::{Device, Extension, Instance, vk};
use vkmend_testbed::{Driver, Run, Tools, guest, need, program};

use crate::{call, check};

guest! {
    /// Runs each shader on -0.25, and then raises the signal, or fails if a result is a NaN.
    fn compute((shaders, signal): (Vec<Vec<u32>>, i32)) {
        let device = Device::first().unwrap();
        let result = |code: &Vec<u32>| device.run(code, &[(-0.25_f32).to_bits(), 0], 1).unwrap()[1];
        let results = Vec::from_iter(shaders.iter().map(result).map(f32::from_bits));
        println!("it gives {results:?}");
        // SAFETY: the call touches no memory.
        unsafe { libc::raise(signal) };
        assert!(!results.iter().any(|it| it.is_nan()));
    }

    fn create_module(code: Vec<u32>) {
        Device::first().unwrap().module(&code).unwrap();
    }

    fn draw_mesh(code: Vec<u32>) {
        let extension = Extension::new(ash::ext::mesh_shader::NAME);
        let extension = extension.features(vk::StructureType::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT);
        let device = Instance::new().unwrap().first_adapter().unwrap().open_with(&[extension]).unwrap();
        let (raw, module) = (device.raw(), device.module(&code).unwrap());
        let stages = [module.stage(vk::ShaderStageFlags::MESH_EXT)];
        let area = vk::Rect2D::from(vk::Extent2D { width: 1, height: 1 });
        let info = device.graphics_info(&stages).render_pass(vk::RenderPass::null());
        // SAFETY: the info holds only live handles of this device.
        let pipeline = unsafe { device.create_graphics(info, vk::PipelineCache::null()) }.unwrap();
        let mesh = ash::ext::mesh_shader::Device::new(device.adapter().instance().raw(), raw);
        // SAFETY: the buffer is recording, and all that is bound outlives the submission.
        device.with_buffer(&[(-0.25_f32).to_bits()], |commands, set| unsafe {
            let point = vk::PipelineBindPoint::GRAPHICS;
            raw.cmd_bind_pipeline(commands, point, pipeline.raw());
            raw.cmd_bind_descriptor_sets(commands, point, device.layout(), 0, &[set], &[]);
            raw.cmd_set_viewport(commands, 0, &[vk::Viewport::default().width(1.0).height(1.0)]);
            raw.cmd_set_scissor(commands, 0, &[area]);
            raw.cmd_begin_rendering(commands, &vk::RenderingInfo::default().render_area(area).layer_count(1));
            mesh.cmd_draw_mesh_tasks(commands, 2, 1, 1);
            raw.cmd_end_rendering(commands);
        }).unwrap();
    }
}

fn source(statement: &str) -> String {
    format!(
        "#version 450\nlayout(binding = 0) buffer B {{ float x, y; }};\nvoid main() {{\n{statement};\n}}"
    )
}

/// A program with one shader for each statement, none with debug lines.
fn running(
    tools: &Tools,
    run: &Run,
    statements: &[&str],
    signal: i32,
) -> (Vec<OsString>, Vec<String>) {
    let shaders = Vec::from_iter(statements.iter().map(|it| tools.glsl("comp", &source(it))));
    let ids = shaders.iter().map(|it| ShaderId::of(it).to_string()).collect();
    (run.guest_line(compute, (shaders, signal)), ids)
}

fn setting() -> Result<(Tools, Run), vkmend_testbed::Lacking> {
    program("spirv-cross")?;
    Ok((Tools::find()?, Driver::named("lavapipe-26.2")?.bare()))
}

const ROOT: &str = "y = 2 * sqrt(x)";

#[test]
fn a_finding_is_told_saved_once_and_then_cured() {
    let (tools, run) = need!(setting());
    let (game, ids) = running(&tools, &run, &["y = x", ROOT], 0);
    let outcome = call(&run, "check", &game);
    let told = format!(
        "{}  Sqrt of -0.25, in invocation 0,0,0; the NaN is stored\n    _9.y = 2.0 * sqrt(_9.x);\n  \
         cure: clamp-domains, which is lossy. Add `--save` to keep it.\n\
         2 shaders checked, 1 finding.\n",
        ids[1]
    );
    assert!(outcome.code() == Some(1) && outcome.stdout.ends_with(&told), "{outcome}");

    let (outcome, [findings, unchecked]) = check(&run, "", &game);
    assert!(outcome.stderr.contains("it gives") && unchecked.is_empty(), "{outcome}");
    let keys = ["kind", "name", "stage", "instruction", "operands", "invocation", "count"];
    let expected = json!(["undefined", null, "compute", "Sqrt", [-0.25], [0, 0, 0], 1]);
    assert_eq!(Value::from_iter(keys.map(|key| findings[0][key].clone())), expected);

    let rules = run.write(".config/vkmend/rules.toml", "version = 1 # mine");
    assert_eq!(call(&run, "check --save", &game).code(), Some(1));
    let saved = fs::read_to_string(&rules).unwrap();
    assert!(saved.starts_with("version = 1 # mine\n") && saved.contains(&ids[1]), "{saved}");
    call(&run, "run", &game).assert_success();
    call(&run, "check --save", &game).assert_success();
    assert_eq!(fs::read_to_string(&rules).unwrap(), saved);
    assert_eq!(run.home().join(".local/state/vkmend/checks").read_dir().unwrap().count(), 0);
}

#[test]
fn kinds_and_shaders_narrow_it() {
    let (tools, run) = need!(setting());
    let (game, ids) = running(
        &tools,
        &run,
        &["y = min(sqrt(x), 1)", "float u; if (x > 0) u = 1; y = min(u, 1)"],
        0,
    );
    let kinds = |flags: &str| {
        Value::from_iter(check(&run, flags, &game).1[0].iter().map(|it| it["kind"].clone()))
    };
    assert_eq!(kinds("--only uninitialized,RACE"), json!(["uninitialized"]));
    assert_eq!(kinds(&format!("--shader {}", ids[0][..7].to_uppercase())), json!(["undefined"]));
    assert_eq!(call(&run, "check --only nans", &game).code(), Some(2));
    let outcome = call(&run, "check --shader nameless", &game);
    assert!(outcome.code() == Some(2) && outcome.stderr.contains("matches nameless"), "{outcome}");
}

#[test]
fn a_line_comes_from_debug_information_or_glsl_or_assembly() {
    let (tools, run) = need!(setting());
    let line = |run: &Run, options: &[&str], statement: &str| {
        let code = tools.glslang(&[&["-S", "comp"], options].concat(), &source(statement));
        let game = run.guest_line(compute, (vec![code], 0));
        check(run, "--hang-after 0.2", &game).1[0][0]["source"].as_str().unwrap().to_owned()
    };
    assert_eq!([line(&run, &["-g"], ROOT), line(&run, &["-gVS"], ROOT)], ["y = 2 * sqrt(x);"; 2]);
    for (statement, shown) in [
        ("float a[2]; a[int(x * -8)] = 1; a[0] = 2; y = a[0]", "a[int(_15.x * (-8.0))] = 1.0;"),
        ("y = 1; while (x < 0) y += 1", "while (_9.x < 0.0)"),
    ] {
        let without_ids = |text: &str| text.replace(|it: char| it.is_ascii_digit(), "");
        assert_eq!(without_ids(&line(&run, &[], statement)), without_ids(shown));
    }
    run.script("bin/spirv-cross", "exit 1");
    let path = format!(
        "{}:{}",
        run.home().join("bin").display(),
        need!(program("spirv-dis")).with_file_name("").display()
    );
    assert!(
        line(&run.env("PATH", path + ":/usr/bin:/bin"), &[], ROOT)
            .contains("= OpExtInst %float %1 Sqrt %")
    );
}

#[test]
fn findings_outlive_a_crash() {
    let (tools, run) = need!(setting());
    // Without that extension, the table is copied as on a GPU.
    let copying = "--passes +hide-extension=VK_EXT_external_memory_host";
    for (flags, signal) in [("", libc::SIGKILL), (copying, libc::SIGABRT), (copying, 0)] {
        let (outcome, [findings, _]) =
            check(&run, flags, &running(&tools, &run, &[ROOT], signal).0);
        assert!(
            findings.len() == 1 && outcome.stderr.contains("vkmend: the program "),
            "{outcome}"
        );
    }
}

#[test]
fn what_was_not_checked_is_never_a_clean_bill() {
    let (tools, run) = need!(setting());
    for game in [vec!["true".into()], running(&tools, &run, &["y = x"], libc::SIGKILL).0] {
        assert_eq!(check(&run, "", &game).0.code(), Some(2));
    }
    let run = need!(Driver::named("lavapipe-20.3")).bare();
    let (game, ids) = running(&tools, &run, &["y = x"], 0);
    let (outcome, [_, unchecked]) = check(&run, "", &game);
    assert!(outcome.code() == Some(2) && outcome.stderr.contains("it gives [-0.25]"), "{outcome}");
    assert_eq!(unchecked, [json!({ "shader": ids[0], "why": "the device lacks Vulkan 1.1" })]);
}

#[test]
fn a_damaged_module_is_not_passed_over_and_a_mistake_is_no_finding() {
    let (tools, run) = need!(setting());
    let damaged = [tools.glsl("comp", &source("y = x")), vec![0]].concat();
    let id = ShaderId::of(&damaged).to_string();
    let (outcome, [findings, unchecked]) = check(&run, "", &run.guest_line(create_module, damaged));
    assert!(findings[0]["kind"] == "invalid" && unchecked[0]["shader"] == id, "{outcome}");
    assert_eq!(run.vkmend(["check"]).code(), Some(2));
}

#[test]
fn an_invalid_module_is_a_finding_with_its_repair() {
    let (tools, run) = need!(setting());
    let text = tools.disassemble(&tools.glsl("comp", &source("y = float(double(x) * 3.0lf)")));
    let game = run
        .guest_line(compute, (vec![tools.assemble(&text.replace("OpCapability Float64", ""))], 0));
    let (outcome, [findings, _]) = check(&run, "", &game);
    let [finding] = &findings[..] else { panic!("{outcome}") };
    assert!(finding["kind"] == "invalid" && finding["instruction"] == "OpTypeFloat", "{outcome}");
    run.write("cure.toml", finding["rule"].as_str().unwrap());
    check(&run, "--rules cure.toml", &game).0.assert_success();
}

#[test]
fn a_mesh_shader_is_checked() {
    let (tools, run) = need!(setting());
    let source = "#version 460
        #extension GL_EXT_mesh_shader : require
        layout(local_size_x = 3) in;
        layout(triangles, max_vertices = 3, max_primitives = 1) out;
        layout(binding = 0) readonly buffer B { float x; };
        shared float sizes[3];
        void main() {
            uint id = gl_LocalInvocationIndex;
            SetMeshOutputsEXT(3, 1);
            if (id < 2) sizes[id] = 1;
            barrier();
            gl_MeshVerticesEXT[id].gl_Position = vec4(id == 1 ? asin(x * 8) : x, sizes[id], 0, 1);
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
        }";
    let code = tools.glslang(&["-S", "mesh", "--target-env", "vulkan1.2"], source);
    let (outcome, [findings, _]) = check(&run, "", &run.guest_line(draw_mesh, code));
    let found =
        Value::from_iter(findings.iter().map(|it| json!([it["stage"], it["kind"], it["count"]])));
    assert_eq!(found, json!([["mesh", "undefined", 2], ["mesh", "uninitialized", 2]]), "{outcome}");
}

#[test]
fn bisect_tries_the_suggestion_first_and_points_to_check_when_nothing_helps() {
    let (tools, run) = need!(setting());
    let (game, ids) = running(&tools, &run, &["y = sqrt(-x)", ROOT, "y = max(x, 0)"], 0);
    assert_eq!(check(&run, "", &game).1[0].len(), 1);
    let outcome = call(&run, "bisect", &game);
    let cure = format!("shader = \"{}\"\nenable = \"clamp-domains\"\n", ids[1]);
    assert!(
        outcome.stdout.ends_with(&cure) && outcome.stderr.contains("after 2 runs"),
        "{outcome}"
    );

    let outcome = call(&run, "bisect", &running(&tools, &run, &["y = x"], libc::SIGKILL).0);
    assert!(outcome.stderr.contains("`vkmend check`"), "{outcome}");
}
