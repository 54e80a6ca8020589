//! What `vkmend shaders` calls each shader, and how long it took to compile.

use std::fs;

use ash::ext::debug_utils;
use serde_json::Value;
use vkmend_formats::ShaderId;
use vkmend_gpu::{Instance, InstanceOptions, vk};
use vkmend_spirv::{Module, Op, encode, encode_string};
use vkmend_testbed::{Driver, Tools, guest, need};

use crate::call;

const DIRECT3D: &str = "cs.bd0fafe0f8ea6f56e07eee167c581f09";

guest! {
    /// Each comes with the names of its module and of its pipeline.
    fn name_and_compile(shaders: Vec<(Vec<u32>, [String; 2])>) {
        let options = InstanceOptions { extensions: &[debug_utils::NAME], ..Default::default() };
        let device = Instance::with(options).unwrap().first_adapter().unwrap().open().unwrap();
        let functions = debug_utils::Device::new(device.raw_instance(), device.raw());
        for (code, names) in shaders {
            let names = names.map(|name| std::ffi::CString::new(name).unwrap());
            let [first, second] = names.each_ref().map(|it| vk::DebugUtilsObjectNameInfoEXT::default().object_name(it));
            let module = device.module(&code).unwrap();
            // SAFETY: all is this device's.
            unsafe {
                functions.set_debug_utils_object_name(&first.object_handle(module.raw())).unwrap();
                let info = device.compute_info(module.stage(vk::ShaderStageFlags::COMPUTE));
                let pipeline = device.create_compute(info, vk::PipelineCache::null()).unwrap();
                functions.set_debug_utils_object_name(&second.object_handle(pipeline.raw())).unwrap();
            }
        }
    }
}

/// `code` with these strings, and with its own names or without.
fn with_strings(code: &[u32], strings: &[&str], is_stripped: bool) -> Vec<u32> {
    let mut words = code[..5].to_vec();
    for instruction in Module::new(code).unwrap().within(5..code.len()) {
        for text in strings.iter().filter(|_| instruction.is(Op::Source)) {
            let id = words[3];
            encode(&mut words, Op::String, &[&[id], &encode_string(text)]);
            words[3] += 1;
        }
        if !(is_stripped && instruction.is(Op::Name)) {
            words.extend(&code[instruction.offset..instruction.end()]);
        }
    }
    words
}

#[test]
fn each_shader_has_its_best_name_and_its_compile_time() {
    let source = "#version 450
        layout(binding = 0) buffer Samples { float x; } wave;
        float soften(float v) { return tanh(v); }
        void main() { wave.x = soften(wave.x); }";
    let code = need!(Tools::find()).glsl("comp", source);
    let cases: [(&[&str], _, _, _); 7] = [
        (&["a.comp", DIRECT3D], false, ["module", "pipeline"], DIRECT3D),
        (&["b.comp"], false, ["module", "pipeline"], "module"),
        (&["c.comp"], false, ["", "pipeline"], "pipeline"),
        (&["d.comp"], false, ["", DIRECT3D], "d.comp"),
        // As Slang has them.
        (&["void main()\n{\n}", "e.slang"], false, ["", ""], "e.slang"),
        (&[], false, ["", ""], "main(wave, Samples, soften)"),
        (&[], true, ["", ""], "main(1 buffer; Tanh)"),
    ];
    let shaders = cases.map(|(strings, is_stripped, names, _)| {
        (with_strings(&code, strings, is_stripped), names.map(String::from))
    });
    let run = need!(Driver::named("radv-25.0")).bare();
    run.vkmend(call("run --dump dump", &run.guest_line(name_and_compile, shaders.to_vec())))
        .assert_success();

    let listed = |code: &[u32]| {
        let list: Value =
            serde_json::from_str(&run.vkmend(["shaders", "dump", "--json"]).stdout).unwrap();
        let id = ShaderId::of(code).to_string();
        list["shaders"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap().clone()
    };
    for ((code, _), (.., name)) in shaders.iter().zip(cases) {
        let shader = listed(code);
        assert!(shader["name"] == name && shader["compile_ms"].as_f64() > Some(0.0), "{shader}");
    }
    // An older dump.
    fs::remove_file(run.home().join("dump/vkmend-compiles.jsonl")).unwrap();
    let shader = listed(&shaders[1].0);
    assert!(shader["name"] == "b.comp" && shader["compile_ms"].is_null(), "{shader}");
}
