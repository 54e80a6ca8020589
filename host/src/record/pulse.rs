//! Times the calls of a running process from outside, since it cannot note when it is killed.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use vkmend_formats::record::{Call, Slots, read_slots, version};
use vkmend_formats::rules::DriverId;

use super::{is_running, read_process, records_in};
use crate::process::Task;

/// A younger call is not worth a search of `/proc`.
const NOTEWORTHY: Duration = Duration::from_secs(1);

/// Notes which processes are alive now, so that [`super::read`] knows for how long a call had lasted.
/// Of those that have exited and listed no shader, one of each kind tells all that there is to tell.
pub fn take_pulse(folder: &Path) -> io::Result<()> {
    let mut kinds = Vec::new();
    for path in records_in(folder)? {
        let Ok(record) = File::options().read(true).write(true).open(&path) else { continue };
        if is_running(&record) {
            pulse(&record, &path)?;
        } else if let Some(it) =
            read_process(&path)?.filter(|it| it.exited && it.shaders.is_empty())
        {
            match (it.library, it.devices) {
                kind if kinds.contains(&kind) => fs::remove_file(path)?,
                kind => kinds.push(kind),
            }
        }
    }
    Ok(())
}

fn pulse(record: &File, path: &Path) -> io::Result<()> {
    let calls = long_calls(record)?;
    if !calls.is_empty()
        && let Some(process) = read_process(path)?
    {
        let threads = threads_of(process.pid);
        // lavapipe compiles on the calling thread, under a lock that a draw holds until it ends.
        let is_drawing = process.devices.iter().any(|it| it.driver.id == DriverId::LAVAPIPE)
            && threads.iter().any(Task::is_busy);
        for call in &calls {
            // It is dying, which for a large process or on a busy machine takes seconds.
            let Some(thread) = threads.iter().find(|it| it.own_pid() == Some(call.thread)) else {
                return Ok(());
            };
            if is_drawing && !thread.is_busy() {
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

/// The living threads of each process that knows itself as `pid`.
fn threads_of(pid: u32) -> Vec<Task> {
    let processes = Task::all().filter(|process| process.own_pid() == Some(pid));
    processes.flat_map(|it| it.threads()).filter(|thread| !thread.is_zombie()).collect()
}
