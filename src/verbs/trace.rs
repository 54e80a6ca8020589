//! `vkmend trace`: every value of one invocation, beside the source.

mod folding;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use vkmend_formats::Subject;
use vkmend_formats::check::{Recording, Request};
use vkmend_formats::live::Override;
use vkmend_passes::check::name_of;
use vkmend_passes::record::{Order, Purpose, Shown, Step, Watch, tape};
use vkmend_spirv::Module;

use crate::launch::inspect::{self, Inspection, Patient, SETTLING};
use crate::launch::live::Screen;
use crate::launch::shaders::{Listed, pick};
use crate::launch::tapes::{self, Taped, Tapes};
use crate::ui::findings::{self, counted, number_json};
use crate::ui::joined;
use crate::ui::source::Listing;

/// How long a live program that has the instrumented shader gets to run it at that place.
const PATIENCE: Duration = Duration::from_secs(3);

/// More than a program has in flight.
const FRAMES: u64 = 4;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The start of its id or name
    #[arg(value_name = "SHADER")]
    shader: String,
    /// The pixel, the vertex's index, or the global invocation
    #[arg(long, value_name = "N[,Y[,Z]]", value_parser = place)]
    at: [u32; 3],
    /// Of the draws or dispatches that run it there, this one
    #[arg(long, value_name = "N", default_value = "1")]
    nth: NonZeroU32,
    /// Print JSON, and send the program's output to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    patient: Patient,
}

fn place(text: &str) -> Result<[u32; 3]> {
    let numbers: Result<Vec<u32>, _> = text.split(',').map(|it| it.trim().parse()).collect();
    let numbers = numbers
        .ok()
        .filter(|it| it.len() <= 3)
        .context("it takes one to three whole numbers, such as 412,96")?;
    Ok(std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(0)))
}

pub(crate) fn run(args: Args) -> ExitCode {
    inspect::exit_code(trace(args).map(|()| ExitCode::SUCCESS))
}

fn trace(args: Args) -> Result<()> {
    let order = Order {
        purpose: Purpose::Trace { nth: args.nth.get() - 1 },
        at: Some(args.at),
        watch: Watch::All,
    };
    let recording =
        Recording { words: tape::words(1 << 21), usual: Some(order), orders: BTreeMap::new() };
    let request = |shader: String| Request::to_record(vec![shader], recording);
    let (inspection, frames) = match args.patient.screen()? {
        Some(screen) => live(screen, &args.shader, request)?,
        None => {
            let request = request(args.shader.trim().to_lowercase());
            (args.patient.run(&args.patient.resolve()?, request, !args.json)?, None)
        }
    };
    inspection.failure.iter().for_each(|it| eprintln!("vkmend: {it}"));
    let tapes = tapes::read(&inspection.check)?;
    let Taped { note, layout, recordings, .. } = chosen(&tapes, &args)?;
    let (code, layout) =
        (inspection.check.code(note.code)?, layout.as_ref().context("it has no layout")?);
    let module = Module::new(&code)?;
    let (steps, listing) = (layout.steps(&module, &recordings[0])?, Listing::of(&module));
    let is_whole =
        folding::reaches_the_end(&module, &steps) && !tapes.all.iter().any(|it| it.is_crowded);

    let mut times = counted(tapes.visits, "time");
    times.extend(frames.map(|it| format!(" in about {}", counted(it, "frame"))));
    let choice =
        format!("it ran there {times}; this is number {}, and --nth chooses another", args.nth);
    if args.json {
        let step = |step: &Step| {
            let &Step::Value(offset, ref value) = step else { return None };
            let (instruction, source) = (module.at(offset), listing.line(offset).map(|it| it.1));
            let name = name_of(&module, instruction);
            Some(
                json!({ "id": instruction.result(), "instruction": name, "value": as_json(value), "source": source }),
            )
        };
        let steps = Value::from_iter(steps.iter().filter_map(step));
        println!(
            "{:#}",
            json!({
                "version": 1, "shader": note.shader, "invocation": args.at, "count": tapes.visits, "whole": is_whole, "steps": steps,
            })
        );
        (tapes.visits > 1).then(|| eprintln!("vkmend: {choice}"));
        return Ok(());
    }
    println!("{} {}", findings::label(note), findings::invocation(note.stage, args.at));
    folding::lines(&module, &listing, &steps)?.iter().for_each(|line| println!("{line}"));
    (!is_whole).then(|| println!("the rest was not recorded"));
    (tapes.visits > 1).then(|| println!("{choice}"));
    Ok(())
}

/// With how many frames it was watched for.
fn live(
    mut screen: Screen,
    wanted: &str,
    request: impl FnOnce(String) -> Request,
) -> Result<(Inspection, Option<u64>)> {
    let subject = pick(Listed::all(screen.client.shaders(Duration::ZERO)?), wanted)?.subject();
    let (inspection, effect) = Inspection::live(&screen, request(subject.to_string()))?;
    // A refused edit, say.
    let old = Vec::from_iter(screen.client.progress()?.problems.into_iter().map(|it| it.text));
    screen.client.set(vec![Override { shaders: vec![subject], effect }])?;
    let (mut since, mut first) = (Instant::now(), screen.client.progress()?.frames);
    let frames = loop {
        let progress = screen.client.progress()?;
        if let Some(problem) = progress
            .problems
            .iter()
            .find(|it| it.shader.is_some() && !it.is_partial && !old.contains(&it.text))
        {
            bail!("{}", problem.text);
        }
        first = if progress.bound == 0 { progress.frames } else { first };
        // A driver may also compile at the first draw, and hold that frame up.
        let is_compiling =
            progress.waiting_in_use > 0 || progress.bound > 0 && progress.frames < first + FRAMES;
        since = if is_compiling { Instant::now() } else { since };
        let has_run = || {
            anyhow::Ok(
                tapes::read(&inspection.check)?.all.iter().any(|it| !it.recordings.is_empty()),
            )
        };
        if progress.frames > first && has_run()? {
            break progress.frames - first;
        } else if since.elapsed() > PATIENCE {
            // It fails if the instrumented shader could not have been bound.
            screen.shaders_so_far()?;
            break progress.frames - first;
        }
        thread::sleep(Duration::from_millis(50));
    };
    drop(screen);
    thread::sleep(SETTLING);
    Ok((inspection, Some(frames.max(1))))
}

/// The one that has the recording.
fn chosen<'a>(tapes: &'a Tapes, args: &Args) -> Result<&'a Taped> {
    let notes = || tapes.all.iter().map(|it| &it.note);
    let subjects =
        BTreeSet::from_iter(notes().map(|it| Subject::widest(it.shader, it.name.as_deref())));
    let (wanted, some) = (&args.shader, joined(subjects.iter().take(8), ", "));
    ensure!(subjects.len() < 2, "{} shaders match {wanted:?}, such as {some}", subjects.len());
    let note = notes().next().with_context(|| {
        format!("no shader of a pipeline matches {wanted:?}; `vkmend shaders` lists them")
    })?;
    if let Some(taped) = tapes.all.iter().find(|it| !it.recordings.is_empty()) {
        return Ok(taped);
    } else if let Some(why) = notes().flat_map(|it| &it.unchecked).next() {
        bail!("{some} cannot be traced: {why}");
    }
    let place = findings::invocation(note.stage, args.at);
    match tapes.visits {
        0 => bail!("{some} did not run {place}"),
        visits => bail!("{some} ran only {} {place}", counted(visits, "time")),
    }
}

fn as_json(value: &Shown) -> Value {
    match value {
        Shown::Bool(it) => json!(it),
        Shown::Number(it) => number_json(it),
        Shown::Vector(parts) | Shown::List(parts) => parts.iter().map(as_json).collect(),
        Shown::Struct(members) => {
            members.iter().map(|(name, it)| (name.clone(), as_json(it))).collect()
        }
        Shown::Other => Value::Null,
    }
}
