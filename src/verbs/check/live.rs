//! A check of a program that runs under `--live`. It ends with our connection.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::Result;
use vkmend_formats::Subject;
use vkmend_formats::check::Request;
use vkmend_formats::live::{Effect, ShaderUse};
use vkmend_host::process::interrupt;

use super::collect::{self, Verdict};
use crate::launch::inspect::{Inspection, SETTLING};
use crate::launch::live::{Screen, WINDOW};
use crate::launch::shaders::{Listed, pick};
use crate::ui::findings::Unchecked;

pub(super) fn check(mut screen: Screen, mut request: Request, time: Duration) -> Result<Verdict> {
    let listing = screen.shaders()?;
    let named = |name: String| Ok(pick(Listed::all(listing.clone()), &name)?.subject());
    let named = request.shaders.drain(..).map(named).collect::<Result<BTreeSet<_>>>()?;
    request.shaders.extend(named.iter().map(Subject::to_string));
    let in_use = listing.shaders.iter().filter(|it| it.binds > 0).map(ShaderUse::subject);
    let chosen = Vec::from_iter(if named.is_empty() { in_use.collect() } else { named.clone() });

    let (inspection, effect) = Inspection::live(&screen, request)?;
    let watched = watch(&mut screen, &chosen, effect, time, named.is_empty());
    let is_end = |it: &io::Error| it.kind() == io::ErrorKind::UnexpectedEof;
    let unchecked = match watched {
        Err(error) if error.downcast_ref().is_some_and(is_end) => {
            vec![Unchecked { why: "the rest, since the program has ended".into(), shader: None }]
        }
        other => other?,
    };
    drop(screen);
    thread::sleep(SETTLING);
    collect::verdict(&inspection.check, unchecked)
}

/// Lets the program run with its checks for `time`, and returns what they did not reach.
fn watch(
    screen: &mut Screen,
    chosen: &[Subject],
    effect: Effect,
    time: Duration,
    wants_all: bool,
) -> Result<Vec<Unchecked>> {
    eprintln!("vkmend: compiling the shaders with their checks");
    screen.show(chosen, effect)?;
    // Ctrl-C now only cuts it short.
    let _catcher = interrupt::Catcher::start();
    eprintln!("vkmend: watching for {} s; keep the fault in view", time.as_secs_f32());
    let (start, mut bound) = (Instant::now(), BTreeSet::new());
    let shaders = loop {
        let shaders = screen.client.shaders(WINDOW.min(time))?.shaders;
        bound.extend(shaders.iter().filter(|it| it.binds > 0).map(ShaderUse::subject));
        if start.elapsed() >= time || interrupt::caught().is_some() {
            break shaders;
        }
    };
    let missed = shaders.iter().filter_map(|shader| {
        let why = match (chosen.contains(&shader.subject()), bound.contains(&shader.subject())) {
            (true, false) => "it was not used meanwhile",
            (false, true) if wants_all => "it came into use only during the check",
            (false, false) if wants_all && shader.was_bound => "it is not in use now",
            _ => return None,
        };
        Some(Unchecked { why: why.into(), shader: Some(shader.id) })
    });
    let problems = screen.client.progress()?.problems.into_iter().filter(|it| !it.is_partial);
    let problems = problems.filter(|it| it.shader.is_some());
    Ok(missed.chain(problems.map(|it| Unchecked { why: it.text, shader: it.shader })).collect())
}
