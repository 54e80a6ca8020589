//! Running the files that have values: one process for each driver under the layer, and one bare.

use std::ffi::CString;

use vkmend_gpu::{Done, Job, Shader, Work};
use vkmend_spirv::Stage;
use vkmend_testbed::{Driver, Lacking, Outcome, Run, Tools, Validation, need};

use crate::directives::Word;
use crate::file::{self, File};
use crate::{partners, report};

/// Seconds of CPU after which a file has hung. Some are expected to, bare.
const PATIENCE: u32 = 20;
const PATIENCE_WITH_FAILURES: u32 = 2;

pub(crate) fn job(tools: &Tools, file: &File) -> (String, Job) {
    let directives = &file.directives;
    let entry = CString::new(directives.entry.as_str()).unwrap();
    let shader = Shader { code: file.code.clone(), entry, constants: directives.constants.clone() };
    let work = match file.stage {
        Stage::Compute => Work::Dispatch { compute: shader, workgroups: directives.workgroups },
        stage => Work::Draw { stages: partners::around(tools, stage, shader), width: 4, height: 2 },
    };
    let mut words = directives.buffer.clone();
    words.resize(words.len().max(directives.values.len()).max(1), Word::Any);
    (
        directives.passes.to_string(),
        Job { work, words: words.into_iter().map(Word::bits).collect() },
    )
}

fn judge(file: &File, outcome: &Outcome<Option<Done>>) -> Result<(), String> {
    let complains = !outcome.validation_errors().is_empty() || outcome.stderr.contains("ACO ERROR");
    let done = match &outcome.value {
        Some(Some(done)) if !complains => done,
        Some(None) if !complains => return Ok(()),
        _ => return Err(outcome.to_string()),
    };
    let directives = &file.directives;
    for (expected, found) in [(&directives.values, &done.words), (&directives.pixels, &done.pixels)]
    {
        let pairs = expected.iter().zip(found);
        if expected.len() > found.len() || !pairs.clone().all(|(word, &bits)| word.admits(bits)) {
            let shown = Vec::from_iter(pairs.map(|(word, &bits)| word.show(bits)));
            return Err(format!("it gives {}\n{}", shown.join(" "), outcome.stderr));
        }
    }
    Ok(())
}

fn run_on(name: &str, validation: Option<Validation>) {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named(name)));
    let is_among = |names: &[String]| names.iter().any(|start| name.starts_with(start));
    let mut files = Vec::from_iter(file::chosen(&tools).iter().flatten());
    files.retain(|it| it.directives.has_values() && !is_among(&it.directives.not_on));
    files.retain(|it| driver.can_run(&it.name, &vkmend_spirv::capabilities(&it.code)));

    let mut problems = Vec::new();
    let mut expect =
        |how: &str, run: Run, right: bool, is_for: &dyn Fn(Option<&[String]>) -> bool| {
            let files = files.iter().filter(|it| is_for(it.directives.fails_bare.as_deref()));
            let jobs = Vec::from_iter(files.clone().map(|file| job(&tools, file)));
            let outcomes = run.jobs(&jobs, if right { PATIENCE } else { PATIENCE_WITH_FAILURES });
            for (file, outcome) in files.zip(outcomes) {
                let problem = match judge(file, &outcome) {
                    Ok(()) if !right => "it does not fail".into(),
                    Err(problem) if right => problem,
                    _ => continue,
                };
                problems.push(format!("{}, {how} on {name}: {problem}", file.name));
            }
        };
    let mended = validation
        .into_iter()
        .fold(driver.mended().env("VKMEND_POLYFILL", file::polyfill()), Run::validation);
    expect("mended", mended, true, &|_| true);
    expect("bare", driver.bare(), true, &|failing| failing.is_none());
    // Another glslang's output need not meet the fault.
    if Tools::pinned().inspect_err(Lacking::skip_part).is_ok() {
        expect("bare", driver.bare(), false, &|failing| failing.is_some_and(is_among));
    }
    report(problems);
}

#[test]
fn on_lavapipe_22() {
    run_on("lavapipe-22.3", None);
}

#[test]
fn on_lavapipe_25() {
    run_on("lavapipe-25.0", Some(Validation::Below));
}

#[test]
fn on_lavapipe_26() {
    run_on("lavapipe-26.2", None);
}

#[test]
fn on_swiftshader() {
    run_on("swiftshader", None);
}

/// It only compiles them.
#[test]
fn on_radv_25() {
    run_on("radv-25.0", None);
}
