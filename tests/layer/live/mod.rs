//! Live work. Each guest is the program and, through the program's own socket, the command too.

mod files;
mod generated;
mod overrides;
pub(crate) mod stand_in;
mod stress;

use std::thread;
use std::time::Duration;

use vkmend_formats::ShaderId;
use vkmend_formats::live::{Effect, Override, Progress};
use vkmend_host::live::Client;
use vkmend_testbed::{Driver, Run, Tools, Validation};

use crate::routes::Shaders;

const GREEN: [u8; 4] = [0, 255, 0, 255];
const MAGENTA: [u8; 4] = [255, 0, 255, 255];
const BUFFER: &str = "layout(binding = 0) buffer B { uint y; };";

/// They count to `K`, unless `cap-loops` stops them.
fn counting(tools: &Tools) -> Shaders {
    Shaders::new(tools, BUFFER, "uint n = 0; while (n != K) n++; y = n")
}

fn live(driver: &Driver) -> Run {
    let run = driver.mended().env("VKMEND_LIVE", "1").validation(Validation::Below);
    run.time_limit(Duration::from_secs(180))
}

pub(crate) fn connect() -> Client {
    vkmend_host::live::programs().pop().unwrap().unwrap()
}

/// Returns once `done` holds, or never: the run has a time limit.
fn until(mut done: impl FnMut() -> bool) {
    while !done() {
        thread::sleep(Duration::from_millis(2));
    }
}

fn rebuilt(client: &mut Client) -> Progress {
    until(|| client.progress().unwrap().waiting == 0);
    client.progress().unwrap()
}

fn apply(client: &mut Client, effect: Effect, shaders: &[&[u32]]) -> Progress {
    let shaders = shaders.iter().map(|code| ShaderId::of(code).into()).collect();
    client.set(vec![Override { shaders, effect }]).unwrap();
    rebuilt(client)
}
