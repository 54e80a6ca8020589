//! A hunt in the program that runs under `--live`.

use std::process::ExitCode;

use anyhow::Result;
use vkmend_formats::live::Effect;

use super::{Args, Hunt, OTHER_ANSWERS};
use crate::launch::live::Screen;
use crate::ui::quoted;

/// A program with fewer suspects in use draws only what has changed, as a toolkit does.
const FEW: usize = 8;
/// The layer counts binds until it has seen this many frames, or the program seems paused.
const FRAMES_OF_A_BUSY_PROGRAM: u64 = 3;

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let mut screen = Screen::new(args.which.connect()?, args.judge.is_script());
    let listing = screen.shaders_so_far()?;
    let hunt = Hunt::new(args, &listing)?;
    let (in_use, so_far) = (hunt.suspects(|it| it.binds > 0), hunt.suspects(|it| it.was_bound));
    let earlier = if in_use.len() < FEW { so_far.len().saturating_sub(in_use.len()) } else { 0 };
    if earlier > 0 {
        eprintln!(
            "vkmend: few shaders are in use, so the hunt takes in {earlier} that were used earlier"
        );
    }

    let effect = if args.hide { Effect::Hide } else { Effect::Paint };
    let is_at_rest = listing.frames < FRAMES_OF_A_BUSY_PROGRAM;
    let found = hunt.search(if earlier > 0 { &so_far } else { &in_use }, |marked, question| {
        match earlier {
            0 => _ = screen.show(marked, effect.clone())?,
            _ => screen.show_on_redraw(marked, effect.clone(), is_at_rest)?,
        }
        args.judge.ask(question, &OTHER_ANSWERS)
    })?;
    screen.client.set(Vec::new())?;
    if earlier > 0 {
        eprintln!("vkmend: the last marks stay until the program draws those things anew");
    }
    let Some(found) = found else { return Ok(ExitCode::FAILURE) };

    hunt.describe(&found);
    let shader = quoted(found.to_string());
    let program = args.which.program.as_deref().map(|name| format!(" --program {}", quoted(name)));
    let program = program.unwrap_or_default();
    println!("to edit it:          vkmend edit{program} {shader}");
    println!("to try passes on it: vkmend bisect --live{program} --shader {shader}");
    Ok(ExitCode::SUCCESS)
}
