//! An edit never kills a game: what is checked of a replacement, and what becomes of its files.

mod files;
mod pipelines;
mod validity;
mod variants;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use vkmend_formats::ShaderId;
use vkmend_gpu::Device;
use vkmend_testbed::{Driver, Lacking, Outcome, Run, Tools, guest, need, program};

guest! {
    /// What each compute shader leaves in the first word.
    fn values(shaders: Vec<Vec<u32>>) -> Vec<u32> {
        let device = Device::first().unwrap();
        shaders.iter().map(|code| device.run(code, &[0, 10, 20, 30], 1).unwrap()[0]).collect()
    }
}

fn giving(value: &str) -> String {
    format!(
        "#version 450
        #extension GL_GOOGLE_include_directive : enable
        layout(binding = 0) buffer B {{ uint y; }};
        void main() {{ y =
        {value}
        ; }}"
    )
}

/// A run under `vkmend run`, with the replace folder `new`.
fn replacing() -> Result<Run, Lacking> {
    let run = Driver::named("lavapipe-25.0")?.mended().passes("none").env("VKMEND_REPLACE", "new");
    fs::create_dir(run.home().join("new")).unwrap();
    Ok(run)
}

fn file(original: &[u32], ending: &str) -> String {
    format!("new/{}.{ending}", ShaderId::of(original))
}

fn bytes(code: &[u32]) -> &[u8] {
    bytemuck::cast_slice(code)
}

/// Hides all tools but these, which note their runs in the file `calls`.
fn with_only(run: &Run, tools: &[&str]) -> Run {
    let folder = PathBuf::from(format!("bin-{}", tools.join("-")));
    for tool in tools {
        let (calls, real) = (run.home().join("calls"), program(tool).unwrap());
        let script = format!("echo {tool} >> {calls:?}\nPATH=/usr/bin:/bin exec {real:?} \"$@\"");
        run.script(folder.join(tool), &script);
    }
    let folder = run.home().join(folder);
    _ = fs::create_dir(&folder);
    _ = symlink("/usr/bin/env", folder.join("env"));
    run.clone().env("PATH", folder)
}

/// Runs one shader, which must give `value`, and returns what was said.
#[track_caller]
fn gives(run: &Run, original: &[u32], value: u32) -> String {
    let outcome = run.guest(values, vec![original.into()]);
    assert_eq!(outcome.assert_success().value, Some(vec![value]), "{outcome}");
    outcome.stderr
}

/// Asserts that the shader was replaced, or else refused with these words.
#[track_caller]
fn assert_verdict<T>(outcome: &Outcome<T>, original: &[u32], refusal: &str) {
    let id = ShaderId::of(original).to_string();
    let said = Vec::from_iter(outcome.stderr.lines().filter(|it| it.contains(&id))).join("\n");
    let is_replaced = said.contains(": replaced");
    assert!(
        is_replaced == refusal.is_empty() && said.contains(refusal),
        "{refusal:?} of {id}: {outcome}"
    );
}
