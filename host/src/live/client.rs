//! The command's end.

use std::io::{self, ErrorKind};
use std::path::{self, Path};
use std::time::{Duration, Instant};
use std::{fs, thread};

use vkmend_formats::ShaderId;

use super::socket::{Channel, EXTENSION};
use vkmend_formats::live::*;

/// A program that is stopped, as under a debugger, accepts a connection and never speaks.
const PATIENCE_FOR_GREETING: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(5);
/// From a bind to the screen: the frame being recorded, and those that a program keeps queued.
const FRAMES_IN_FLIGHT: u64 = 4;

/// Connects to each program that listens in `folder`, in the order of their sockets' names. What
/// ended programs left there is removed.
pub fn programs(folder: &Path) -> io::Result<Vec<io::Result<Client>>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == EXTENSION));
    paths.sort();
    let connect = |path: &path::PathBuf| {
        let name = Path::new(path.file_name()?);
        let error = match Channel::connect(folder, name).and_then(Client::greet) {
            Ok(client) => return Some(Ok(client)),
            Err(error) => error,
        };
        let why = match error.kind() {
            ErrorKind::ConnectionRefused => return fs::remove_file(path).ok().and(None),
            ErrorKind::NotFound | ErrorKind::UnexpectedEof => return None,
            ErrorKind::WouldBlock => "its program does not answer: is it stopped?".into(),
            _ => error.to_string(),
        };
        Some(Err(io::Error::new(error.kind(), format!("{}: {why}", path.display()))))
    };
    Ok(paths.iter().filter_map(connect).collect())
}

/// A connection to one program. Once that has ended, every method fails with `UnexpectedEof`.
pub struct Client {
    channel: Channel,
    /// As it was when the client connected.
    pub program: Program,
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
    fn greet(mut channel: Channel) -> io::Result<Self> {
        channel.stream().set_read_timeout(Some(PATIENCE_FOR_GREETING))?;
        if channel.receive::<u32>()? != VERSION {
            return Err(io::Error::other("its program runs under another release of vkmend"));
        }
        channel.stream().set_read_timeout(None)?;
        let mut client = Self { channel, program: Program::default() };
        client.program = ask!(client, Request::Program, Reply::Program(it) => it)?;
        Ok(client)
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

    /// Gives a replace folder to a program that has none, for as long as it runs.
    pub fn use_replace_folder(&mut self, folder: &Path) -> io::Result<()> {
        let folder = path::absolute(folder)?;
        ask!(self, Request::UseReplaceFolder(folder.clone()), Reply::Done => ())?;
        self.program.replace = Some(folder);
        Ok(())
    }

    pub fn progress(&mut self) -> io::Result<Progress> {
        ask!(self, Request::Progress, Reply::Progress(it) => it)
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
