//! The command's plain verbs, and rules files from end to end.

mod beside;
mod fix;
mod harmless;
mod import;
mod install;
mod passes;
mod polyfill;
mod rules;
mod run;
mod tools;
mod transparent;

use vkmend_gpu::{Device, Instance, InstanceOptions, vk};
use vkmend_passes::{Pass, mend};
use vkmend_testbed::{Outcome, Run, guest};

vkmend_testbed::harness!();

/// A shader that the pass changes.
fn shader_for(name: &str) -> Vec<u32> {
    let pass = Pass::named(name).unwrap();
    let mut shaders = pass.cases().into_iter().map(|case| case.shader(1, 3));
    shaders
        .find(|code| mend(code, pass.into(), &Default::default()).unwrap().code.is_some())
        .unwrap()
}

fn bytes(code: &[u32]) -> &[u8] {
    bytemuck::cast_slice(code)
}

#[track_caller]
fn assert_refused(outcome: &Outcome, code: i32, cause: &str) {
    assert!(outcome.code() == Some(code) && outcome.stderr.contains(cause), "{cause}? {outcome}");
}

guest! {
    /// The loader's account of the layers in a new instance, and the libraries of ours in the process.
    fn layers() -> (Vec<String>, Vec<String>) {
        let messages = vk::DebugUtilsMessageSeverityFlagsEXT::INFO;
        let instance = Instance::with(InstanceOptions { messages, ..Default::default() }).unwrap();
        let texts = instance.take_messages().into_iter().map(|message| message.text);
        let maps = std::fs::read("/proc/self/maps").unwrap();
        let maps = String::from_utf8_lossy(&maps);
        let paths = maps.lines().filter_map(|line| Some(line[line.find('/')?..].to_owned()));
        let mut ours: Vec<_> = paths.filter(|path| path.contains("libvkmend_layer")).collect();
        ours.dedup();
        (texts.filter(|text| text.starts_with("Insert instance layer")).collect(), ours)
    }

    fn create_module(code: Vec<u32>) {
        Device::first().unwrap().module(&code).unwrap();
    }
}

#[test]
fn a_wrong_call_exits_with_2() {
    for call in [&[][..], &["mend"], &["run"], &["fix", "a.spv"], &["passes", "--all"]] {
        let outcome = Run::new().vkmend(call);
        assert_refused(&outcome, 2, "Usage");
        assert_eq!(outcome.stdout, "");
    }
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::new();
    let mut command = run.prepare([vkmend_testbed::vkmend(), "passes".into()]);
    assert_eq!(command.stdout(writer).output().unwrap().stderr, b"");
}
