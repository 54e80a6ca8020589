//! A process or a thread, as `/proc` shows it.

use std::fs::{self, File};
use std::io::Read;

use procfs_core::FromRead;
use procfs_core::process::{Stat, Status};

/// Its name, parent and state are those of the moment at which it was read.
pub struct Task(Stat);

impl Task {
    pub fn read(pid: i32) -> Option<Self> {
        parse(pid, "stat").map(Self)
    }

    pub fn this_process() -> Option<Self> {
        Self::read(std::process::id().cast_signed())
    }

    /// Every process.
    pub fn all() -> impl Iterator<Item = Self> {
        pids().filter_map(Self::read)
    }

    pub fn threads(&self) -> impl Iterator<Item = Self> + use<> {
        ids_in(format!("/proc/{}/task", self.pid())).filter_map(Self::read)
    }

    pub fn pid(&self) -> i32 {
        self.0.pid
    }

    /// As it sees it, which inside a container differs.
    pub fn own_pid(&self) -> Option<u32> {
        let innermost = self.status()?.nspid.and_then(|mut pids| pids.pop());
        Some(innermost.unwrap_or(self.pid()).cast_unsigned())
    }

    pub(super) fn parent(&self) -> i32 {
        self.0.ppid
    }

    pub(super) fn group(&self) -> i32 {
        self.0.pgrp
    }

    /// The kernel keeps 15 bytes of it.
    pub fn name(&self) -> &str {
        &self.0.comm
    }

    /// It has ended, at least in its first thread, and its parent has yet to ask how.
    pub fn is_zombie(&self) -> bool {
        self.0.state == 'Z'
    }

    pub fn is_busy(&self) -> bool {
        self.0.state == 'R'
    }

    /// By a signal or a debugger.
    pub fn is_stopped(&self) -> bool {
        matches!(self.0.state, 'T' | 't')
    }

    pub fn is_32_bit(&self) -> Option<bool> {
        let mut elf = [0; libc::EI_CLASS + 1];
        File::open(format!("/proc/{}/exe", self.pid())).ok()?.read_exact(&mut elf).ok()?;
        Some(elf[libc::EI_CLASS] == libc::ELFCLASS32)
    }

    /// The files that it has code from. A library that failed to load may leave other parts mapped.
    pub fn libraries(&self) -> Vec<String> {
        let maps = text(self.pid(), "maps").unwrap_or_default();
        let code = maps.lines().filter(|line| line.contains(" r-xp "));
        code.filter_map(|line| Some(line[line.find('/')?..].into())).collect()
    }

    /// Whether it started with `NAME=VALUE`. During `exec`, that may be missed.
    pub(super) fn has_variable(&self, assignment: &[u8]) -> bool {
        let environment = fs::read(format!("/proc/{}/environ", self.pid())).unwrap_or_default();
        environment.split(|&byte| byte == 0).any(|variable| variable == assignment)
    }

    /// A bit for each signal that the process has been sent and has not taken.
    pub(super) fn pending_signals(&self) -> u64 {
        self.status().map_or(0, |status| status.shdpnd)
    }

    fn status(&self) -> Option<Status> {
        parse(self.pid(), "status")
    }
}

pub(super) fn pids() -> impl Iterator<Item = i32> {
    ids_in("/proc".into())
}

fn ids_in(folder: String) -> impl Iterator<Item = i32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

fn parse<T: FromRead>(pid: i32, file: &str) -> Option<T> {
    T::from_read(text(pid, file)?.as_bytes()).ok()
}

/// `procfs` would refuse a file with a name in it that is not UTF-8.
fn text(pid: i32, file: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).ok()?).into())
}
