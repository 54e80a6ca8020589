//! Code objects: export, and the trip through LLVM's tools back to the driver.

use std::fs;

use ash::vk;
use vkmend_store::Processor;
use vkmend_store::elf::CodeObject;
use vkmend_testbed::{Driver, Outcome, Run, Tools, need, program};

use crate::application::{Application, Pipeline, is_uploaded, listings};
use crate::shaders::Shaders;
use crate::store::{Export, Store, on_chip, radvs};

/// The commands of docs/code.md.
const DISASSEMBLE: &str = r"llvm-objdump -dz --symbolize-operands --no-leading-addr $TARGET $ELF |
    sed -n 's/^<\(L[0-9]*\)>:/\1:/p; s|^\t\(.*[^ ]\) *//.*|\1|p' > shader.s";
const ASSEMBLE: &str =
    "llvm-mc -triple=amdgcn-mesa-mesa3d $TARGET -filetype=obj shader.s -o shader.o";

fn shell(run: &Run, export: &Export, script: &str) -> String {
    let run = run.clone().env("ELF", &export.path).env("TARGET", &export.target);
    run.command(["sh", "-ec", script]).assert_success().stdout.clone()
}

/// Takes an export through `shader.s` to `shader.o`, and imports that.
pub(crate) fn edit(store: &Store, export: &Export, change: impl Fn(&str) -> String) -> Outcome {
    shell(&store.plain, export, DISASSEMBLE);
    let source = store.run.home().join("shader.s");
    fs::write(&source, change(&fs::read_to_string(&source).unwrap())).unwrap();
    shell(&store.plain, export, ASSEMBLE);
    store.command(&format!("import store shader.o --replaces {}", export.path))
}

/// The code of the last edit.
pub(crate) fn assembled(store: &Store, export: &Export) -> Vec<u8> {
    let listing = shell(&store.plain, export, "llvm-objdump -dz $TARGET shader.o");
    bytemuck::cast_slice(&words(&listing, ": ")).into()
}

pub(crate) fn with_nops(source: &str) -> String {
    format!("s_nop 1\ns_nop 2\ns_nop 3\n{source}")
}

pub(crate) fn code_sizes(store: &Store, application: &Application) -> Vec<f64> {
    let pipelines = store.create(&application.impatient()).pipelines.into_iter();
    pipelines.flat_map(Option::unwrap).map(|statistics| statistics["Code size"]).collect()
}

/// The machine words in the comments of a listing.
fn words(listing: &str, after: &str) -> Vec<u32> {
    let (mut words, mut last) = (Vec::new(), Vec::new());
    for line in listing.lines() {
        if let Some(times) = line.trim().strip_prefix("(then repeated ") {
            words.extend(last.repeat(times.split(' ').next().unwrap().parse().unwrap()));
        } else if let Some((_, comment)) =
            line.rsplit_once(after).filter(|_| line.starts_with('\t'))
        {
            last = comment
                .split_whitespace()
                .map_while(|hex| u32::from_str_radix(hex, 16).ok())
                .collect();
            words.extend(&last);
        }
    }
    words
}

#[track_caller]
pub(crate) fn assert_refused(outcome: Outcome, reason: &str) {
    assert!(outcome.code() == Some(1) && outcome.stderr.contains(reason), "{outcome}");
}

#[test]
fn exported_code_equals_radvs_own_listing_on_four_generations() {
    need!(program("llvm-objdump"));
    let application = Application::new(need!(Shaders::get()).all());
    for (driver, newest) in need!(radvs()).iter().zip(["gfx1100", "navi31"]) {
        for chip in ["polaris10", "vega10", "navi21", newest] {
            let store = Store::on(&on_chip(driver, chip)).with(|run| run.passes("none"));
            store.create(&application);
            let disassemble =
                |export| words(&shell(&store.plain, export, "llvm-objdump -d $TARGET $ELF"), ": ");
            let mut exported: Vec<_> = store.export().iter().map(disassemble).collect();
            let radvs = store.plain.guest(listings, application.clone()).unwrap();
            let mut listed: Vec<_> = radvs.iter().map(|listing| words(listing, ";")).collect();
            exported.sort();
            listed.sort();
            assert!(listed.len() >= 7 && !listed[0].is_empty(), "{driver} {chip}");
            assert_eq!(exported, listed, "{driver} {chip}");
        }
    }
}

#[test]
fn an_edit_reaches_the_driver_but_not_mesas_disk_cache_and_can_be_undone() {
    need!(program("llvm-mc"));
    let application = Application::new([need!(Shaders::get()).compute.clone()]);
    for driver in need!(radvs()) {
        let store = Store::on(&driver);
        store.create(&application);
        let size = code_sizes(&store, &application)[0];
        let export = &store.export()[0];
        edit(&store, export, with_nops).assert_success();
        assert_eq!(store.list()[0]["edited"], true);

        let cached = store.with(|run| run.env_remove("MESA_SHADER_CACHE_DISABLE"));
        let no_store = cached.with(|run| run.env_remove("VKMEND_CODE"));
        assert_eq!(code_sizes(&cached, &application), [size + 12.0], "{driver}");
        assert_eq!(no_store.create(&application.impatient()).created(), 0, "the edit leaked");
        // The disk cache is at work, and once it has the original the edit still wins.
        no_store.create(&application);
        assert_eq!(code_sizes(&no_store, &application), [size]);
        assert_eq!(code_sizes(&cached, &application), [size + 12.0]);

        store.command(&format!("import store --undo {}", export.path)).assert_success();
        assert_eq!(code_sizes(&store, &application), [size]);
        assert_eq!(store.files().len(), 1);
    }
}

#[test]
fn edited_bytes_are_uploaded_with_the_constants_behind_them() {
    need!(program("llvm-mc"));
    let pipeline = &need!(Shaders::get()).table;
    let store = Store::on(&need!(Driver::named("radv-25.0")));
    store.create(&Application::new([pipeline.clone()]));
    let export = &store.export()[0];
    edit(&store, export, |source| source.replace("0x12345678", "0x0badc0de")).assert_success();

    let mut wanted: Vec<u32> = bytemuck::pod_collect_to_vec(&assembled(&store, export));
    assert!(wanted.contains(&0x0bad_c0de));
    wanted.extend([0xbf9f_0000; 5].iter().chain(&[0xc0de_0001, 0xc0de_0002]));
    let input = (pipeline.clone(), bytemuck::cast_slice(&wanted).to_vec());
    assert!(store.run.guest(is_uploaded, input.clone()).unwrap());
    assert!(!store.plain.guest(is_uploaded, input).unwrap());
}

#[test]
fn the_stages_of_a_pipeline_are_edited_and_undone_one_by_one() {
    need!(program("llvm-mc"));
    let application = Application::new([need!(Shaders::get()).graphics.clone()]);
    for driver in need!(radvs()) {
        let store = Store::on(&driver);
        store.create(&application);
        let sizes = code_sizes(&store, &application);
        let exports = store.export();
        for export in &exports {
            edit(&store, export, with_nops).assert_success();
        }
        assert_eq!(code_sizes(&store, &application), [sizes[0] + 12.0, sizes[1] + 12.0]);

        // The untouched export is the driver's own code.
        store.command(&format!("import store {}", exports[0].path)).assert_success();
        assert_eq!(code_sizes(&store, &application), [sizes[0], sizes[1] + 12.0]);
        let id = store.list()[0]["shaders"][0]["id"].as_str().unwrap().to_uppercase();
        store.command(&format!("import store --undo 0x{id}")).assert_success();
        assert_eq!(code_sizes(&store, &application), sizes);
    }
}

#[test]
fn import_refuses_with_the_reason() {
    need!(program("llvm-mc"));
    let store = Store::on(&need!(Driver::named("radv-25.0")));
    store.create(&Application::new([need!(Shaders::get()).table.clone()]));
    let export = &store.export()[0];
    let import = |file| store.command(&format!("import store {file} --replaces {}", export.path));

    assert_refused(edit(&store, export, with_nops), "would break the addresses");
    let shifted = |source: &str| format!("s_nop 0\n{}", source.replace("s_endpgm", ""));
    assert_refused(edit(&store, export, shifted), "s_getpc_b64");
    assert_refused(edit(&store, export, |_| "s_mov_b32 s0, elsewhere".into()), "relocations");
    assert_refused(edit(&store, export, |_| ".byte 1".into()), "whole instructions");
    store.plain.write("shader.s", "s_endpgm");
    for (options, reason) in [
        ("-triple=amdgcn-amd-amdhsa -mcpu=gfx1030", "an HSA kernel"),
        ("-triple=amdgcn-amd-amdpal -mcpu=gfx1030", "a PAL kernel"),
        (
            "-triple=amdgcn-mesa-mesa3d -mcpu=gfx1100",
            "code for gfx1100, but the entry is for NAVI21",
        ),
    ] {
        shell(
            &store.plain,
            export,
            &format!("llvm-mc {options} -filetype=obj shader.s -o shader.o"),
        );
        assert_refused(import("shader.o"), reason);
    }
    assert_refused(store.command("import store shader.o"), "--replaces");
    assert_eq!(import("shader.o shader.s").code(), Some(2));
    assert_refused(import("shader.s"), "llvm-mc -filetype=obj");
    assert_refused(import("/bin/sh"), "not AMD GPU code");
    assert_refused(import("/dev/zero"), "larger than the limit");
    assert_eq!(store.files().len(), 1);
}

#[test]
fn an_edit_may_not_break_a_long_branch() {
    need!(program("llvm-mc"));
    let source = "#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer B { uint data[]; };
        void main() {
            uint x = data[gl_GlobalInvocationID.x];
            if (data[1] > 7) { STEPS }
            data[0] = x + 0x12345678;
        }";
    let steps: String = (0..1400).map(|n| format!("x += {}u / x;", 40_503 + n)).collect();
    let code = need!(Tools::find()).glsl("comp", &source.replace("STEPS", &steps));
    let stages = vec![(vk::ShaderStageFlags::COMPUTE.as_raw(), code)];
    let store = Store::on(&need!(Driver::named("radv-22.3")));
    store.create(&Application::new([Pipeline { stages, ..Pipeline::default() }]));
    let export = &store.export()[0];

    let longer = |source: &str| source.replacen("v_mul_hi_u32", "s_nop 0\nv_mul_hi_u32", 1);
    let corrected = |source: &str| {
        let line = source.lines().find(|line| line.starts_with("s_addc_u32")).unwrap();
        let (start, distance) = line.split_once("0x").unwrap();
        let distance = u32::from_str_radix(distance, 16).unwrap() + 4;
        longer(source).replace(line, &format!("{start}{distance}"))
    };
    assert_refused(edit(&store, export, longer), "long branch");
    assert_eq!(store.files().len(), 1);
    edit(&store, export, corrected).assert_success();
    edit(&store, export, with_nops).assert_success();
    edit(&store, export, |source| source.replace("0x12345678", "0x0badc0de")).assert_success();
}

#[test]
fn an_unknown_mesa_is_listed_but_not_opened() {
    let store = Store::on(&need!(Driver::named("radv-25.0")));
    store.create(&Application::new([need!(Shaders::get()).compute.clone()]));
    let export = &store.export()[0];

    let folder = vkmend_store::Store::new(store.path());
    let file = &folder.files().unwrap()[0];
    let mut entry = folder.read(file).unwrap();
    (entry.driver.info, entry.driver.version) = ("Mesa 99.0.0".into(), 99 << 22);
    folder.write(&entry).unwrap();
    fs::remove_file(&file.path).unwrap();

    assert!(store.list()[0]["programs"].is_null());
    assert_refused(store.command("export store -o elf"), "the layout of Mesa 99.0.0");
    assert_refused(
        store.command(&format!("import store {}", export.path)),
        "the layout of Mesa 99.0.0",
    );
}

#[test]
fn each_processor_has_llvms_number() {
    need!(program("llvm-mc"));
    let run = Run::new();
    for processor in Processor::ALL {
        let export = Export { path: String::new(), target: format!("--mcpu={}", processor.name) };
        shell(&run, &export, &format!("echo s_endpgm > shader.s; {ASSEMBLE}"));
        let bytes = fs::read(run.home().join("shader.o")).unwrap();
        assert_eq!(CodeObject::parse(&bytes).unwrap().processor(), Some(*processor));
    }
}
