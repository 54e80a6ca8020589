//! Times the calls of a running process from outside, since it cannot note when it is killed.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use vkmend_formats::rules::DriverId;

use super::{is_running, read_process, records_in};
use vkmend_formats::record::{Call, Slots, read_slots, version};

/// A younger call is not worth a search of `/proc`.
const NOTEWORTHY: Duration = Duration::from_secs(1);

/// Notes which processes are alive now, so that [`super::read`] knows for how long a call had lasted.
pub fn take_pulse(folder: &Path) -> io::Result<()> {
    for path in records_in(folder)? {
        let Ok(record) = File::options().read(true).write(true).open(&path) else { continue };
        if is_running(&record) {
            pulse(&record, &path)?;
        }
    }
    Ok(())
}

fn pulse(record: &File, path: &Path) -> io::Result<()> {
    let calls = long_calls(record)?;
    if !calls.is_empty()
        && let Some(process) = read_process(path)?
    {
        let threads = Thread::all_of(process.pid);
        // lavapipe compiles on the calling thread, under a lock that a draw holds until it ends.
        let is_drawing = process.devices.iter().any(|it| it.driver.id == DriverId::LAVAPIPE)
            && threads.iter().any(|thread| thread.is_busy);
        for call in &calls {
            // It is dying, which for a large process or on a busy machine takes seconds.
            let Some(thread) = threads.iter().find(|it| it.id == call.thread) else {
                return Ok(());
            };
            if is_drawing && !thread.is_busy {
                let (clock, offset) = call.restarted_clock();
                record.write_all_at(&clock, offset)?;
            }
        }
    }
    record.set_modified(SystemTime::now())
}

fn long_calls(record: &File) -> io::Result<Vec<Call>> {
    let mut mapped = vec![0; Slots::BYTES];
    record.read_exact_at(&mut mapped, 0)?;
    let Ok(version) = version(&mapped) else { return Ok(Vec::new()) };
    let (mut calls, _) = read_slots(&mapped, version, SystemTime::now());
    calls.retain(|call| call.lasted >= NOTEWORTHY && call.thread != 0);
    Ok(calls)
}

struct Thread {
    /// As its process sees it, which inside a container differs.
    id: u32,
    is_busy: bool,
}

impl Thread {
    /// The living threads of each process that knows itself as `pid`.
    fn all_of(pid: u32) -> Vec<Self> {
        let entries =
            |path: &Path| fs::read_dir(path).into_iter().flatten().flatten().map(|it| it.path());
        let is_it = |path: &Path| Self::read(path).is_some_and(|(id, _)| id == pid);
        entries(Path::new("/proc"))
            .filter(|process| is_it(process))
            .flat_map(|process| entries(&process.join("task")))
            .filter_map(|thread| Self::read(&thread))
            .filter(|&(_, state)| state != 'Z')
            .map(|(id, state)| Self { id, is_busy: state == 'R' })
            .collect()
    }

    /// Its own id, and the letter of its state.
    fn read(folder: &Path) -> Option<(u32, char)> {
        let status = fs::read(folder.join("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name));
        let id = field("NSpid:").or(field("Pid:"))?.split_whitespace().last()?.parse().ok()?;
        Some((id, field("State:")?.trim().chars().next()?))
    }
}
