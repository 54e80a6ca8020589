//! `tiles.c`, built and ready to run.

use std::ffi::OsString;
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use vkmend_testbed::{Lacking, Outcome, Run, path, program};

const COMPILER: &str = "x86_64-w64-mingw32-gcc";
const WINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/lib/wine");

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dxvk {
    /// 2.6, which has one id for each shader.
    Two,
    /// Debian sid's, which sends each pixel shader again after some frames.
    Three,
}

/// A home with the program and DXVK in it, an X server, and a Wine that is kept warm.
pub(crate) struct Game {
    pub run: Run,
    helpers: Vec<Child>,
}

impl Game {
    /// `None`, with a word on why, if DXVK 3 could not be had: sid moves.
    pub(crate) fn under(dxvk: Dxvk) -> Result<Option<Self>, Lacking> {
        let libraries = match dxvk {
            Dxvk::Two => path("dxvk-2")?,
            Dxvk::Three if let Ok(found) = path("dxvk-3") => found,
            Dxvk::Three => {
                path("dxvk-2")?;
                let _ =
                    writeln!(io::stderr(), "DXVK 3 is missing: the tests of `imitation` stand in");
                return Ok(None);
            }
        };
        [COMPILER, "Xvfb", "bwrap"].into_iter().try_for_each(|name| program(name).map(drop))?;
        Ok(Some(Self::with(libraries)))
    }

    fn with(libraries: PathBuf) -> Self {
        let mut game = Self { run: Run::new(), helpers: Vec::new() };
        for name in ["d3d11.dll", "dxgi.dll"] {
            fs::copy(libraries.join(name), game.run.home().join(name)).unwrap();
        }
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/wine/tiles.c");
        game.run
            .command([COMPILER, source, "-o", "tiles.exe", "-ld3d11", "-ld3dcompiler"])
            .assert_success();

        let server = game.run.prepare(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]);
        let display = game.start_helper(server);
        game.run = game.run.clone().env("DISPLAY", format!(":{}", display.trim()));
        // Wine takes seconds to start its services, and keeps them for as long as any program runs.
        game.start_helper(game.run.prepare([WINE, "cmd", "/k", "echo", "ready"]));
        game
    }

    /// Returns the first line that it prints.
    fn start_helper(&mut self, mut command: Command) -> String {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let helper = self.helpers.push_mut(command.spawn().unwrap());
        let mut line = String::new();
        BufReader::new(helper.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(!line.is_empty(), "{command:?} did not start");
        line
    }

    /// The arguments of `vkmend WORDS -- wine PROGRAM`.
    pub(crate) fn call(&self, words: &str, program: &str) -> Vec<OsString> {
        let words = words.split_whitespace().chain(["--", WINE]);
        words.chain(program.split_whitespace()).map(Into::into).collect()
    }

    pub(crate) fn vkmend(&self, words: &str, program: &str) -> Outcome {
        self.run.vkmend(self.call(words, program))
    }

    /// The ids and Direct3D names in a dump, in the order in which they came.
    pub(crate) fn dumped(&self, folder: &str) -> Vec<(String, String)> {
        let index = fs::read_to_string(self.run.home().join(folder).join("index.jsonl")).unwrap();
        let lines =
            index.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        lines
            .filter_map(|it| Some((it["id"].as_str()?.into(), it["name"].as_str()?.into())))
            .collect()
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        let _ = self.run.command([WINE, "--kill"]);
        for helper in self.helpers.iter_mut().rev() {
            // SAFETY: it has not been reaped, so the id is still its own.
            unsafe { libc::kill(helper.id().cast_signed(), libc::SIGTERM) };
            let _ = helper.wait();
        }
    }
}

/// A test for each DXVK, in a module of this name.
macro_rules! with_each_dxvk {
    ($name:ident, $test:expr) => {
        mod $name {
            use super::*;
            use crate::game::{Dxvk, Game};

            #[test]
            fn dxvk_2() {
                vkmend_testbed::need!(Game::under(Dxvk::Two))
                    .inspect(|game| $test(game, Dxvk::Two));
            }

            #[test]
            fn dxvk_3() {
                vkmend_testbed::need!(Game::under(Dxvk::Three))
                    .inspect(|game| $test(game, Dxvk::Three));
            }
        }
    };
}
pub(crate) use with_each_dxvk;
