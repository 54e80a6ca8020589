//! What the verbs that work on a running program share: finding it, and changing what it shows.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::{Context, Result, ensure};
use vkmend_formats::Subject;
use vkmend_formats::live::{Effect, Override, Program, Progress, ShaderList, ShaderUse};
use vkmend_host::env;
use vkmend_host::live::{self, Client};

use crate::launch::layer;
use crate::ui::{one_line, question};

/// For how long binds are counted.
pub(crate) const WINDOW: Duration = Duration::from_millis(500);
/// After this long, a program has paused, or a shader has gone out of use.
const PATIENCE: Duration = Duration::from_secs(3);
/// A person can bring a program back, or interrupt us. A script cannot.
const SCRIPTS_PATIENCE: Duration = Duration::from_secs(60);
/// More than lie between a bind and the screen.
const FRAMES_QUEUED: u64 = 8;

/// Has the layer in `command` listen for the verbs. If it can find no folder either, it says so.
pub(crate) fn enable(command: &mut Command) {
    match live::make_folder() {
        Ok(folder) => layer::show_to_steam(command.env(env::LIVE, &folder), &folder),
        Err(_) if live::is_on() => {}
        Err(_) => _ = command.env(env::LIVE, "1"),
    }
}

#[derive(clap::Args)]
pub(crate) struct Which {
    /// Which of several live programs: its file's name, or its process id
    #[arg(long, value_name = "NAME")]
    pub program: Option<String>,
}

impl Which {
    /// Asks the user if there are several.
    pub(crate) fn connect(&self) -> Result<Client> {
        let found = live::programs();
        ensure!(!found.is_empty(), "no program is live: start one with `vkmend run --live -- CMD`");
        let warn = |error: &_| eprintln!("vkmend: {error}");
        let mut clients = Vec::from_iter(found.into_iter().flat_map(|it| it.inspect_err(warn)));
        ensure!(!clients.is_empty(), "no live program answers");

        let names = |clients: &[Client]| Vec::from_iter(clients.iter().map(title));
        if let Some(wanted) = self.program.as_deref().map(str::trim) {
            let running = names(&clients).join(", ");
            clients.retain(|Client { program, pid, .. }| {
                [*pid, program.pid].iter().any(|pid| pid.to_string() == wanted)
                    || file_name(program).eq_ignore_ascii_case(wanted)
            });
            ensure!(
                !clients.is_empty(),
                "no live program answers to {wanted:?}; there is {running}"
            );
        }
        let is_launcher = |it: &Client| it.program.devices.iter().all(|it| it.pipelines == 0);
        if !clients.iter().all(is_launcher) {
            clients.retain(|client| !is_launcher(client));
        }
        clients.sort_by_key(|client| client.pid);
        let index = match clients.len() {
            1 => 0,
            _ => question::choose("several programs are live", &names(&clients))?
                .context("there was no answer; --program says which")?,
        };
        clients[index].on_delay(|why| eprintln!("vkmend: {why}"));
        Ok(clients.swap_remove(index))
    }
}

/// Without its folder, which may have the user's name in it.
pub(crate) fn file_name(program: &Program) -> &str {
    vkmend_formats::rules::file_name(&program.executable)
}

fn title(client: &Client) -> String {
    format!("{} (process {})", one_line(file_name(&client.program)), client.pid)
}

/// A program on whose screen a question is put.
pub(crate) struct Screen {
    pub client: Client,
    /// A script answers, and nobody watches.
    is_scripted: bool,
}

impl Screen {
    pub(crate) fn new(mut client: Client, is_scripted: bool) -> Self {
        client.give_up_after(if is_scripted { SCRIPTS_PATIENCE } else { Duration::MAX });
        Self { client, is_scripted }
    }

    /// The program's shaders, once it binds some.
    pub(crate) fn shaders(&mut self) -> Result<ShaderList> {
        self.shaders_once(|shader| shader.binds > 0)
    }

    /// The same, but it does not wait for a program that has drawn and is now at rest.
    pub(crate) fn shaders_so_far(&mut self) -> Result<ShaderList> {
        self.shaders_once(|shader| shader.was_bound)
    }

    fn shaders_once(&mut self, will_do: fn(&ShaderUse) -> bool) -> Result<ShaderList> {
        let (start, mut has_told) = (Instant::now(), false);
        loop {
            let listing = self.client.shaders(WINDOW)?;
            let has = |holds: fn(&ShaderUse) -> bool| listing.shaders.iter().any(holds);
            ensure!(
                listing.frames == 0 || has(|it| it.binds > 0) || !has(|it| it.was_bound),
                "the program replays commands that it recorded earlier, so no change would show; \
                 with `-- CMD`, this verb starts it itself"
            );
            if has(will_do) {
                return Ok(listing);
            }
            if listing.frames == 0 && !mem::replace(&mut has_told, true) {
                eprintln!("vkmend: {PAUSED}");
            }
            self.give_up_after(start)?;
        }
    }

    /// [Shows](Self::show) an effect on shaders that are bound only when something is drawn anew.
    /// Bringing that about is up to the user, or to the script that answers.
    pub(crate) fn show_on_redraw(
        &mut self,
        shaders: &[Subject],
        effect: Effect,
        is_at_rest: bool,
    ) -> Result<()> {
        self.client.set(vec![Override { shaders: shaders.into(), effect }])?;
        let rebuilt = self.wait_until(|progress| progress.waiting == 0)?;
        if !self.is_scripted {
            eprintln!("vkmend: now make the program redraw the thing, as by resizing its window");
        }
        match (is_at_rest, self.is_scripted) {
            (false, _) => self.wait_until_shown().map(drop),
            (true, false) => self.wait_until(|now| now.frames != rebuilt.frames).map(drop),
            (true, true) => Ok(()),
        }
    }

    fn wait_until(&mut self, holds: impl Fn(&Progress) -> bool) -> Result<Progress> {
        loop {
            match self.client.progress()? {
                progress if holds(&progress) => return Ok(progress),
                _ => thread::sleep(Duration::from_millis(10)),
            }
        }
    }

    /// Gives `shaders` the effect, in place of any earlier one, and waits until that is on the screen.
    pub(crate) fn show(&mut self, shaders: &[Subject], effect: Effect) -> Result<Progress> {
        self.show_all(vec![Override { shaders: shaders.into(), effect }])
    }

    pub(crate) fn show_all(&mut self, overrides: Vec<Override>) -> Result<Progress> {
        self.client.set(overrides)?;
        self.wait_until_shown()
    }

    /// However long that takes: an early question would get a wrong answer.
    fn wait_until_shown(&mut self) -> Result<Progress> {
        let first = self.client.progress()?.frames;
        // The time and the frame when it last drew, and when it last had something to rebuild.
        let [mut drew, mut rebuilt] = [(Instant::now(), first); 2];
        let (mut unshown, mut has_told) = (first, false);
        loop {
            let progress = self.client.progress()?;
            let Progress { frames, waiting_in_use, awaited, .. } = progress;
            if waiting_in_use > 0 {
                rebuilt = (Instant::now(), frames);
            }
            let has_moved_on = rebuilt.0.elapsed() > PATIENCE && frames > rebuilt.1 + FRAMES_QUEUED;
            if waiting_in_use > 0 || (awaited > 0 && !has_moved_on) {
                unshown = frames;
            } else if frames >= unshown + FRAMES_QUEUED {
                if progress.is_unbound() {
                    eprintln!(
                        "vkmend: it draws without these shaders now: is the scene still in view?"
                    );
                }
                return Ok(progress);
            }

            if frames != drew.1 {
                drew = (Instant::now(), frames);
            } else if drew.0.elapsed() > PATIENCE && !mem::replace(&mut has_told, true) {
                eprintln!("vkmend: {PAUSED}");
            }
            self.give_up_after(drew.0)?;
            thread::sleep(Duration::from_millis(10));
        }
    }

    fn give_up_after(&self, start: Instant) -> Result<()> {
        let is_late = self.is_scripted && start.elapsed() > SCRIPTS_PATIENCE;
        ensure!(!is_late, "the program has drawn nothing for a minute");
        Ok(())
    }
}

const PAUSED: &str = "waiting for the program to draw: unpause it, or resize its window";
