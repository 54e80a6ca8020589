//! The processes that our children have started, as `/proc` shows them.

use std::collections::{HashMap, HashSet};
use std::fs;

use libc::pid_t;

/// What outlives a game and is no part of it: Wine's server and services, and the first process of
/// a container, which stays for as long as they do. The kernel keeps 15 bytes of a name.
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

pub(crate) struct Member {
    pub pid: pid_t,
    pub parent: pid_t,
    pub name: String,
    /// It has ended, at least in its first thread, and its parent has yet to ask how.
    pub is_zombie: bool,
}

impl Member {
    fn read(pid: pid_t) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let mut fields = rest.split_whitespace();
        let is_zombie = fields.next()? == "Z";
        let parent = fields.next()?.parse().ok()?;
        Some(Self { pid, parent, name: name.into(), is_zombie })
    }

    pub(crate) fn is_service(&self) -> bool {
        SERVICES.contains(&&*self.name)
    }
}

#[derive(Default)]
pub(crate) struct Family {
    /// `NAME=VALUE` in the environment of our descendants. It tells those whose parent is gone.
    birthmark: Option<Vec<u8>>,
    /// For each process that has been looked at, whether it is ours.
    verdicts: HashMap<pid_t, bool>,
}

impl Family {
    /// For a family that has yet to be started.
    pub(crate) fn with_birthmark(variable: Vec<u8>) -> Self {
        let strangers = pids().into_iter().map(|pid| (pid, false));
        Self { birthmark: Some(variable), verdicts: strangers.collect() }
    }

    pub(crate) fn members(&mut self) -> Vec<Member> {
        let pids = pids();
        self.verdicts.retain(|pid, _| pids.contains(pid));
        pids.into_iter().filter(|&pid| self.has(pid)).filter_map(Member::read).collect()
    }

    fn has(&mut self, pid: pid_t) -> bool {
        if let Some(&verdict) = self.verdicts.get(&pid) {
            return verdict;
        }
        let Some(Member { parent, .. }) = Member::read(pid) else { return false };
        let verdict = parent == std::process::id().cast_signed()
            || self.has(parent)
            || self.has_birthmark(pid);
        // A parent that has just gone says nothing: its child has another by the next look.
        let has_known_parent = parent == 0 || self.verdicts.contains_key(&parent);
        // Nor does a missing birthmark: during `exec`, the environment reads as empty or cut short.
        if verdict || (has_known_parent && self.birthmark.is_none()) {
            self.verdicts.insert(pid, verdict);
        }
        verdict
    }

    fn has_birthmark(&self, pid: pid_t) -> bool {
        self.birthmark.as_ref().is_some_and(|birthmark| {
            let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
            environment.split(|&byte| byte == 0).any(|variable| variable == birthmark)
        })
    }
}

fn pids() -> HashSet<pid_t> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn an_orphan_is_found_though_its_birthmark_was_missing_at_first() {
        let mut family = Family::with_birthmark(b"FAMILY=ours".into());
        let orphan = "echo $$; read _; FAMILY=ours exec sh -c 'echo; read _'";
        let mut parent = Command::new("sh")
            .args(["-c", r#"exec 3<&0; sh -c "$0" <&3 &"#, orphan])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut input = parent.stdin.take().unwrap();
        let mut output = BufReader::new(parent.stdout.take().unwrap()).lines();
        parent.wait().unwrap();
        let pid: pid_t = output.next().unwrap().unwrap().parse().unwrap();

        let mut is_member = || family.members().iter().any(|member| member.pid == pid);
        assert!(!is_member());
        writeln!(input).unwrap();
        output.next().unwrap().unwrap();
        assert!(is_member());
    }
}
