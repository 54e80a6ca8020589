//! Maps this process's crash record. The kernel keeps what was stored there, however the process ends.

use std::os::fd::AsRawFd;
use std::path::Path;
use std::{io, ptr};

use vkmend_core::record::{Slots, Writer};

pub(crate) struct Record {
    pub writer: Writer,
    pub slots: Slots<'static>,
}

impl Record {
    pub(crate) fn create(folder: &Path, executable: &str) -> io::Result<Self> {
        let writer = Writer::create(folder, executable)?;
        let (access, file) = (libc::PROT_READ | libc::PROT_WRITE, writer.file().as_raw_fd());
        // SAFETY: a new mapping, wherever the kernel likes.
        let start =
            unsafe { libc::mmap(ptr::null_mut(), Slots::BYTES, access, libc::MAP_SHARED, file, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the mapping is aligned, backed by the file, never unmapped, and used only atomically.
        Ok(Self { writer, slots: Slots::new(unsafe { &*start.cast() }) })
    }
}
