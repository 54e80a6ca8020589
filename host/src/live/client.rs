//! The command's end.

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::path::{self, Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use vkmend_formats::ShaderId;
use vkmend_formats::live::*;

use super::connection::{Connection, LONG};
use crate::env;
use crate::files::FileId;
use crate::flatpak::Flatpak;
use crate::socket::Channel;

const POLL: Duration = Duration::from_millis(5);
/// From a bind to the screen: the frame being recorded, and those that a program keeps queued.
const FRAMES_IN_FLIGHT: u64 = 4;

/// A connection to one program. Once that has ended, every method fails with `UnexpectedEof`.
pub struct Client {
    channel: Channel<Connection>,
    /// As it was when the client connected. Its paths and its pid are those of its container.
    pub program: Program,
    /// Its pid as we know it, if we can.
    pub pid: u32,
    /// That of its socket, which both can reach.
    pub folder: PathBuf,
    flatpak: Option<Flatpak>,
    /// When to say that the driver is slow with the pipelines in use, while it has any to compile.
    slow_compile: Option<Option<Instant>>,
}

macro_rules! ask {
    ($client:expr, $request:expr, $reply:pat => $value:expr) => {
        match $client.ask(&$request)? {
            $reply => Ok($value),
            _ => Err(io::Error::new(ErrorKind::InvalidData, "the program's reply does not fit")),
        }
    };
}

impl Client {
    pub(super) fn greet(
        stream: UnixStream,
        folder: PathBuf,
        flatpak: Option<Flatpak>,
    ) -> io::Result<Self> {
        let mut channel = Channel::new(Connection::new(stream)?);
        if channel.receive::<u32>()? != VERSION {
            return Err(io::Error::other("its program runs under another release of vkmend"));
        }
        let mut client = Self {
            channel,
            program: Program::default(),
            pid: 0,
            folder,
            flatpak,
            slow_compile: None,
        };
        client.program = ask!(client, Request::Program, Reply::Program(it) => it)?;
        client.pid = client.channel.stream().pid.map_or(client.program.pid, i32::cast_unsigned);
        client.on_delay(|_| {});
        Ok(client)
    }

    /// Has `tell` say what a long wait is for.
    pub fn on_delay(&mut self, tell: fn(&str)) {
        self.channel.stream().tell = Some(tell);
    }

    /// After so long a silence, a request fails.
    pub fn give_up_after(&mut self, limit: Duration) {
        self.channel.stream().limit = limit;
    }

    fn ask(&mut self, request: &Request) -> io::Result<Reply> {
        use ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        match self.channel.send(request).and_then(|()| self.channel.receive()) {
            Ok(Reply::Refused(why)) => Err(io::Error::other(why)),
            Err(error) if matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof) => {
                Err(io::Error::new(UnexpectedEof, "the program has ended"))
            }
            other => other,
        }
    }

    /// Lists the shaders, counting binds for `window`. A program that draws too few frames in that
    /// time is given a few seconds more. With a window of zero, nothing is counted or waited for.
    pub fn shaders(&mut self, window: Duration) -> io::Result<ShaderList> {
        ask!(self, Request::Shaders { window }, Reply::Shaders(it) => it)
    }

    /// The program's own code for a shader.
    pub fn code(&mut self, shader: ShaderId) -> io::Result<Vec<u32>> {
        ask!(self, Request::Code(shader), Reply::Code(it) => it)
    }

    /// Puts these in place of the client's earlier overrides. It returns before anything is rebuilt.
    pub fn set(&mut self, overrides: Vec<Override>) -> io::Result<()> {
        ask!(self, Request::Override(overrides), Reply::Done => ())
    }

    /// Has the program look at its files now, so that [`Self::progress`] tells of what was just saved.
    pub fn reload(&mut self) -> io::Result<()> {
        ask!(self, Request::Reload, Reply::Done => ())
    }

    /// What edited shaders have printed since anyone last asked.
    pub fn printed(&mut self) -> io::Result<Vec<String>> {
        ask!(self, Request::Printed, Reply::Printed(it) => it)
    }

    /// A folder for the user's own files that has one path for us and the program, at every start.
    pub fn config_dir(&self) -> Option<PathBuf> {
        self.flatpak.as_ref().map(Flatpak::config_dir).or_else(env::config_dir)
    }

    /// The program's replace folder, by a path that leads there from here.
    pub fn replace_folder(&mut self) -> io::Result<Option<PathBuf>> {
        let (Some(folder), Some(flatpak)) = (self.program.replace.clone(), self.flatpak.clone())
        else {
            return Ok(self.program.replace.clone());
        };
        for ours in flatpak.outside(&folder) {
            if self.is_same_file(&folder, &ours)? {
                return Ok(Some(ours));
            }
        }
        let folder = folder.display();
        Err(io::Error::other(format!(
            "only the program's sandbox has its replace folder, {folder}"
        )))
    }

    /// Gives a replace folder to a program that has none, for as long as it runs.
    pub fn use_replace_folder(&mut self, folder: &Path) -> io::Result<()> {
        let folder = path::absolute(folder)?;
        if self.flatpak.is_some() && !self.is_same_file(&folder, &folder)? {
            let folder = folder.display();
            return Err(io::Error::other(format!("the program's sandbox does not share {folder}")));
        }
        ask!(self, Request::UseReplaceFolder(folder.clone()), Reply::Done => ())?;
        self.program.replace = Some(folder);
        Ok(())
    }

    fn is_same_file(&mut self, theirs: &Path, ours: &Path) -> io::Result<bool> {
        let theirs = ask!(self, Request::Identify(theirs.into()), Reply::Identity(it) => it)?;
        Ok(FileId::at(ours).is_some_and(|ours| theirs == Some(ours.to_string())))
    }

    pub fn progress(&mut self) -> io::Result<Progress> {
        let progress = ask!(self, Request::Progress, Reply::Progress(it) => it)?;
        let due = self.slow_compile.get_or_insert(Some(Instant::now() + LONG));
        if progress.waiting_in_use == 0 {
            self.slow_compile = None;
        } else if due.take_if(|due| *due < Instant::now()).is_some() {
            self.channel.stream().tell.inspect(|tell| tell("waiting for the driver to compile"));
        }
        Ok(progress)
    }

    /// Waits until the latest change is on the screen: the pipelines in use are rebuilt, each has
    /// been bound, and a few frames have passed. Compiling takes as long as it takes, and each of
    /// the other two at most `patience`. See [`Progress::is_unbound`] for a change that did not show.
    pub fn wait_until_shown(&mut self, patience: Duration) -> io::Result<Progress> {
        self.wait(Duration::MAX, |now| now.waiting_in_use == 0)?;
        let bound = self.wait(patience, |now| now.waiting_in_use + now.awaited == 0)?;
        if bound.bound == 0 {
            return Ok(bound);
        }
        self.wait(patience, |now| now.frames.abs_diff(bound.frames) >= FRAMES_IN_FLIGHT)
    }

    fn wait(&mut self, most: Duration, done: impl Fn(&Progress) -> bool) -> io::Result<Progress> {
        let start = Instant::now();
        loop {
            let progress = self.progress()?;
            if done(&progress) || start.elapsed() >= most {
                return Ok(progress);
            }
            thread::sleep(POLL);
        }
    }
}
