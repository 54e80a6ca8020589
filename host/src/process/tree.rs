//! The processes that our children have started, as `/proc` shows them.

use std::collections::{HashMap, HashSet};

use super::task::{Task, pids};

/// What outlives a game and is no part of it: Wine's server and services, and the first process of
/// a container, which stays for as long as they do.
const SERVICES: [&str; 14] = [
    "wineserver",
    "wineserver32",
    "wineserver64",
    "services.exe",
    "winedevice.exe",
    "plugplay.exe",
    "svchost.exe",
    "rpcss.exe",
    "explorer.exe",
    "conhost.exe",
    "tabtip.exe",
    "wineboot.exe",
    "winemenubuilder",
    "bwrap",
];

impl Task {
    /// Whether it is one of those that outlive a game.
    pub fn is_service(&self) -> bool {
        SERVICES.contains(&self.name())
    }
}

#[derive(Default)]
pub struct ProcessTree {
    /// `NAME=VALUE` in the environment of our descendants. It tells those whose parent is gone.
    marker: Option<Vec<u8>>,
    /// For each process that has been looked at, whether it is ours.
    verdicts: HashMap<i32, bool>,
}

impl ProcessTree {
    /// For descendants that have yet to be started.
    pub fn with_marker(assignment: Vec<u8>) -> Self {
        Self { marker: Some(assignment), verdicts: pids().map(|pid| (pid, false)).collect() }
    }

    pub fn members(&mut self) -> Vec<Task> {
        let pids = HashSet::<_>::from_iter(pids());
        self.verdicts.retain(|pid, _| pids.contains(pid));
        pids.into_iter().filter(|&pid| self.has(pid)).filter_map(Task::read).collect()
    }

    fn has(&mut self, pid: i32) -> bool {
        if let Some(&verdict) = self.verdicts.get(&pid) {
            return verdict;
        }
        let Some(task) = Task::read(pid) else { return false };
        let parent = task.parent();
        let verdict = parent == std::process::id().cast_signed()
            || self.has(parent)
            || self.marker.as_ref().is_some_and(|marker| task.has_variable(marker));
        // A parent that has just gone says nothing: its child has another by the next look.
        let has_known_parent = parent == 0 || self.verdicts.contains_key(&parent);
        // Nor does a missing marker: during `exec`, the environment reads as empty or cut short.
        if verdict || (has_known_parent && self.marker.is_none()) {
            self.verdicts.insert(pid, verdict);
        }
        verdict
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn an_orphan_is_found_though_its_marker_was_missing_at_first() {
        let mut tree = ProcessTree::with_marker(b"TREE=ours".into());
        let orphan = "echo $$; read _; TREE=ours exec sh -c 'echo; read _'";
        let mut parent = Command::new("sh")
            .args(["-c", r#"exec 3<&0; sh -c "$0" <&3 &"#, orphan])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut input = parent.stdin.take().unwrap();
        let mut output = BufReader::new(parent.stdout.take().unwrap()).lines();
        parent.wait().unwrap();
        let pid: i32 = output.next().unwrap().unwrap().parse().unwrap();

        let mut is_member = || tree.members().iter().any(|member| member.pid() == pid);
        assert!(!is_member());
        writeln!(input).unwrap();
        output.next().unwrap().unwrap();
        assert!(is_member());
    }
}
