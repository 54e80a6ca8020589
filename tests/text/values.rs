//! Running the files that have values: one process for each driver under the layer, and one bare.

use std::ffi::CString;
use std::sync::OnceLock;

use vkmend_core::Stage;
use vkmend_gpu::{Done, Job, Shader, Work};
use vkmend_testbed::{Driver, Outcome, Run, Tools, Validation, need};

use crate::directives::Word;
use crate::file::{self, File};
use crate::report;

/// Seconds of CPU after which a file has hung. Some are expected to, bare.
const PATIENCE: u32 = 20;
const PATIENCE_WITH_FAILURES: u32 = 2;

const VERTEX_FOR_FRAGMENTS: &str = "#version 450
    layout(location = 0) out vec2 uv;
    layout(location = 1) out vec4 place;
    void main() {
        vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2;
        gl_Position = vec4(corner * 2 - 1, 0, 1);
        place = vec4(corner * vec2(4, 2), 0, 1);
        uv = place.xy / 16;
    }";
const FRAGMENT_FOR_VERTICES: &str = "#version 450
    layout(location = 0) flat in float given;
    layout(location = 0) out float pixel;
    void main() { pixel = given; }";

fn job(tools: &Tools, file: &File) -> (String, Job) {
    static PARTNERS: OnceLock<[Shader; 2]> = OnceLock::new();
    let sources = [("vert", VERTEX_FOR_FRAGMENTS), ("frag", FRAGMENT_FOR_VERTICES)];
    let compile = || sources.map(|(stage, source)| tools.glsl(stage, source).into());
    let [vertex, fragment] = PARTNERS.get_or_init(compile).clone();

    let directives = &file.directives;
    let entry = CString::new(directives.entry.as_str()).unwrap();
    let shader = Shader { code: file.code.clone(), entry, constants: directives.constants.clone() };
    let (width, height) = (4, 2);
    let work = match file.stage {
        Stage::Vertex => Work::Draw { vertex: shader, fragment, width, height },
        Stage::Fragment => Work::Draw { vertex, fragment: shader, width, height },
        _ => Work::Dispatch { compute: shader, workgroups: directives.workgroups },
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
    expect("bare", driver.bare(), false, &|failing| failing.is_some_and(is_among));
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

/// It only compiles them.
#[test]
fn on_radv_25() {
    run_on("radv-25.0", None);
}
