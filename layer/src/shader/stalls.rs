//! The compiles that held up a frame, for the log.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fmt, ptr};

use vkmend_formats::rules::DriverId;

use super::gpu::Gpu;
use crate::process::guard::lock;

/// Half a frame at 60 Hz.
const NOTICEABLE: Duration = Duration::from_millis(8);
/// A shorter compile came from a cache.
const LEAST: Duration = Duration::from_millis(1);
const MOST_SHOWN: usize = 10;
/// Of one pipeline. One for ray tracing may have thousands.
const MOST_SHADERS: usize = 5;

pub(super) struct Stalls {
    gpu: String,
    is_radv: bool,
    has_store: bool,
    frames: Mutex<Frames>,
}

#[derive(Default)]
struct Frames {
    /// When the current one began. Until the first present, the program is loading.
    began: Option<Instant>,
    /// How long the last one took in which nothing was compiled.
    usual: Option<Duration>,
    /// Those that have ended in the current one.
    compiles: Vec<Compile>,
    /// The longest of those that held one up, and the counts for all.
    longest: Vec<Compile>,
    stalls: usize,
    late_frames: usize,
    lost: Duration,
}

struct Compile {
    shaders: String,
    time: Duration,
    ended: Instant,
    thread: usize,
}

/// No system call, and nothing to drop when the thread ends.
fn this_thread() -> usize {
    thread_local!(static PLACE: u8 = const { 0 });
    PLACE.with(|place| ptr::from_ref(place).addr())
}

impl Stalls {
    pub(super) fn new(gpu: &Gpu, has_store: bool) -> Self {
        let is_radv = gpu.target.driver.id == DriverId::RADV;
        Self { gpu: gpu.name.clone(), is_radv, has_store, frames: Mutex::default() }
    }

    /// The calling thread has just finished it.
    pub(super) fn compiled(&self, shaders: impl Iterator<Item = String>, time: Duration) {
        let mut frames = lock(&self.frames);
        if time >= LEAST && frames.began.is_some() {
            let shaders = Vec::from_iter(shaders.take(MOST_SHADERS)).join(", ");
            let (ended, thread) = (Instant::now(), this_thread());
            frames.compiles.push(Compile { shaders, time, ended, thread });
        }
    }

    pub(super) fn presented(&self) {
        lock(&self.frames).end(Instant::now(), this_thread());
    }
}

impl Frames {
    fn end(&mut self, now: Instant, presenter: usize) {
        let Some(began) = self.began.replace(now) else { return };
        let length = now - began;
        if self.compiles.is_empty() {
            self.usual = Some(length);
            return;
        }
        let (mut own, mut others): (Vec<_>, Vec<_>) =
            self.compiles.drain(..).partition(|compile| compile.thread == presenter);
        // Another thread is to blame only if no frame came while it worked, and it explains the delay.
        others.retain(|compile| compile.ended - began >= compile.time);
        let sum = |compiles: &[Compile]| compiles.iter().map(|it| it.time).sum::<Duration>();
        let mut lost = sum(&own);
        let unexplained = length.saturating_sub(self.usual.unwrap_or(length) + lost);
        if unexplained >= NOTICEABLE && 2 * sum(&others) >= unexplained {
            lost += sum(&others).min(unexplained);
            own.append(&mut others);
        }
        if lost >= NOTICEABLE {
            self.stalls += own.len();
            self.late_frames += 1;
            self.lost += lost;
            self.longest.append(&mut own);
            self.longest.sort_by_key(|compile| Reverse(compile.time));
            self.longest.truncate(MOST_SHOWN);
        }
    }
}

impl fmt::Display for Stalls {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let frames = lock(&self.frames);
        let Frames { longest, stalls, late_frames, lost, .. } = &*frames;
        if *stalls == 0 {
            return Ok(());
        }
        let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let (compiles, late) = (counted(*stalls, "compile"), counted(*late_frames, "frame"));
        write!(f, "{}: {compiles} held up {late}, by {} ms in all", self.gpu, lost.as_millis())?;
        for Compile { shaders, time, .. } in longest {
            write!(f, "\n{:5} ms  {shaders}", time.as_millis())?;
        }
        f.write_str(match (self.has_store, self.is_radv) {
            (true, _) => "\nthe code store is in use, and did not spare these",
            (false, true) => {
                "\nthe code store (--code DIR) would save later runs nearly all of that time"
            }
            (false, false) => "\nthe code store would save none of it, since it serves only RADV",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The milliseconds lost to a compile that ends with a frame, after a usual one of 16.
    fn lost(thread: usize, compile: u64, frame: u64) -> u128 {
        let (start, mut frames) = (Instant::now(), Frames::default());
        let at = |time| start + Duration::from_millis(time);
        frames.end(at(0), 0);
        frames.end(at(16), 0);
        let (time, ended) = (Duration::from_millis(compile), at(16 + frame));
        frames.compiles.push(Compile { shaders: String::new(), time, ended, thread });
        frames.end(ended, 0);
        frames.lost.as_millis()
    }

    #[test]
    fn another_threads_compile_counts_only_if_the_frame_waited_for_it() {
        assert_eq!([lost(0, 50, 66), lost(0, 2, 18)], [50, 0]);
        assert_eq!(lost(1, 50, 66), 50);
        // In the background; within a usual frame; beside a pause that has another cause.
        assert_eq!([lost(1, 50, 30), lost(1, 10, 16), lost(1, 10, 500)], [0, 0, 0]);
    }
}
