//! A stream to a program that looks, while it waits, at what has become of that program.
//!
//! The socket cannot tell: that of a stopped program stays open, and so does that of a dead one
//! whose fork has inherited it.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use crate::process::Task;
use crate::socket;

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// Longer than any usual reply takes.
pub(super) const LONG: Duration = Duration::from_secs(5);

pub(super) struct Connection {
    stream: UnixStream,
    /// As we know it. `None` if it is outside our pid namespace.
    pub pid: Option<i32>,
    /// Is told, once, why a wait is long. Without it, that is an error.
    pub tell: Option<fn(&str)>,
    pub limit: Duration,
}

impl Connection {
    pub(super) fn new(stream: UnixStream) -> io::Result<Self> {
        stream.set_read_timeout(Some(LOOK_EVERY))?;
        stream.set_write_timeout(Some(LOOK_EVERY))?;
        let pid = Some(socket::peer(&stream).pid).filter(|&pid| pid != 0);
        Ok(Self { stream, pid, tell: None, limit: Duration::MAX })
    }

    fn wait_for(
        &self,
        mut attempt: impl FnMut(&UnixStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let (mut waited, mut told) = (Duration::ZERO, None);
        loop {
            match attempt(&self.stream) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => waited += LOOK_EVERY,
                done => return done,
            }
            let Some(delay) = self.delay(waited)? else { continue };
            match self.tell.filter(|_| waited < self.limit) {
                None => return Err(io::Error::new(ErrorKind::TimedOut, delay)),
                Some(tell) if told.as_ref() != Some(&delay) => {
                    tell(&format!("{}; waiting for it", told.insert(delay)));
                }
                Some(_) => {}
            }
        }
    }

    /// What is worth saying of a silent program. Fails if that has ended.
    fn delay(&self, waited: Duration) -> io::Result<Option<String>> {
        let Some(pid) = self.pid else {
            return Ok((waited >= LONG).then(|| "a program does not answer: is it stopped?".into()));
        };
        let process = Task::read(pid).ok_or(ErrorKind::UnexpectedEof)?;
        let threads = Vec::from_iter(process.threads().filter(|it| !it.is_zombie()));
        if threads.is_empty() {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let name = process.name().escape_debug();
        Ok(if threads.iter().all(Task::is_stopped) {
            Some(format!("{name} (process {pid}) is stopped"))
        } else {
            (waited >= LONG).then(|| format!("{name} (process {pid}) does not answer"))
        })
    }
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait_for(|mut stream| stream.read(buffer))
    }
}

impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait_for(|mut stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
