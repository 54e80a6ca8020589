//! The layer's variables, as flags.

use std::ffi::OsString;
use std::path::{self, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use vkmend_formats::rules::{Change, Policy};
use vkmend_formats::{ShaderId, stored_path};
use vkmend_host::files::write_atomically;
use vkmend_host::process::Signals;
use vkmend_host::replacement::Folder;
use vkmend_host::rules::Sources;
use vkmend_host::{env, tools};
use vkmend_passes::PassSet;

use crate::launch::layer::{self, Layer};
use crate::launch::{live, state};

/// The flags that choose passes. Each takes the place of its variable.
#[derive(clap::Args, Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Choice {
    /// `+idiv,-carry` adjusts the passes; `carry,frexp`, `all` or `none` replaces them [VKMEND_PASSES]
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, value_parser = pass_list)]
    pub passes: Option<String>,
    /// A rules file, which has the last word [VKMEND_RULES]
    #[arg(long, value_name = "FILE")]
    #[serde(default, with = "stored_path")]
    pub rules: Option<PathBuf>,
    /// GLSL functions, or a .spv of them, to stand in for instructions [VKMEND_POLYFILL]
    #[arg(long, value_name = "FILE")]
    pub polyfill: Option<PathBuf>,
}

fn pass_list(list: &str) -> Result<String> {
    list.parse::<Change>()?;
    Ok(list.into())
}

impl Choice {
    /// Takes from the environment what no flag gave.
    pub(crate) fn or_env(self) -> Self {
        let Sources { passes, rules, polyfill, .. } = Sources::from_env();
        let passes = Some(passes).filter(|list| !list.is_empty());
        let polyfill = self.polyfill.or(polyfill);
        Self { passes: self.passes.or(passes), rules: self.rules.or(rules), polyfill }
    }

    /// The policy that the layer would follow, but where it would warn this is an error.
    pub(crate) fn policy(&self) -> Result<Policy> {
        let sources = Sources {
            user_rules: env::user_rules(),
            passes: self.passes.clone().unwrap_or_default(),
            rules: self.rules.clone(),
            polyfill: self.polyfill.clone(),
        };
        let (policy, problems) = sources.load();
        match problems.first() {
            Some(problem) => bail!("{problem}"),
            None => Ok(policy),
        }
    }
}

/// A flag for each of the layer's variables.
#[derive(clap::Args, Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Settings {
    #[command(flatten)]
    pub choice: Choice,
    /// How much to log: `warn` by default, `info` for each shader changed [VKMEND_LOG]
    #[arg(long, value_name = "FILTER")]
    pub log: Option<String>,
    /// Log to this file in place of standard error [VKMEND_LOG_FILE]
    #[arg(long, value_name = "FILE")]
    #[serde(default, with = "stored_path")]
    pub log_file: Option<PathBuf>,
    /// Write each shader to DIR/<id>.spv [VKMEND_DUMP]
    #[arg(long, value_name = "DIR")]
    #[serde(default, with = "stored_path")]
    pub dump: Option<PathBuf>,
    /// Use DIR/<id or Direct3D name>.spv, .frag or .spvasm in place of that shader [VKMEND_REPLACE]
    #[arg(long, value_name = "DIR")]
    #[serde(default, with = "stored_path")]
    pub replace: Option<PathBuf>,
    /// The store of precompiled AMD code [VKMEND_CODE]
    #[arg(long, value_name = "DIR")]
    #[serde(default, with = "stored_path")]
    pub code: Option<PathBuf>,
    /// `run` has the flag, since that of `bisect` means something else.
    #[arg(skip)]
    #[serde(skip)]
    pub live: bool,
}

impl Settings {
    /// Fills in from the environment, refuses mistakes and compiles replacements. Every path becomes
    /// absolute, because programs and their launchers change folder.
    pub(crate) fn resolve(mut self) -> Result<Self> {
        self.choice = self.choice.or_env();
        self.choice.policy()?;
        self.live |= vkmend_host::live::is_on();
        for (variable, path) in self.paths() {
            *path = path.take().or_else(|| env::path(variable)).map(path::absolute).transpose()?;
        }
        if let Some(folder) = &self.replace {
            ensure!(folder.is_dir(), "no folder of replacements at {}", folder.display());
            let listing = Folder::scan(folder)
                .with_context(|| format!("cannot read {}", folder.display()))?;
            listing.remove_orphans();
            listing.compile().iter().for_each(|refusal| state::warn(refusal));
        }
        Ok(self)
    }

    /// The flags that decide which code the driver gets, to repeat a run with.
    pub(crate) fn flags(&self) -> Vec<OsString> {
        let flags = [
            ("--passes", self.choice.passes.as_ref().map(OsString::from)),
            ("--rules", self.choice.rules.as_ref().map(OsString::from)),
            ("--polyfill", self.choice.polyfill.as_ref().map(OsString::from)),
            ("--replace", self.replace.as_ref().map(OsString::from)),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.into(), value?]))
            .flatten()
            .collect()
    }

    fn paths(&mut self) -> [(&'static str, &mut Option<PathBuf>); 6] {
        [
            (env::RULES, &mut self.choice.rules),
            (env::POLYFILL, &mut self.choice.polyfill),
            (env::LOG_FILE, &mut self.log_file),
            (env::DUMP, &mut self.dump),
            (env::REPLACE, &mut self.replace),
            (env::CODE, &mut self.code),
        ]
    }

    /// Puts `command` under the layer with these settings.
    pub(crate) fn apply(mut self, command: &mut Command) -> Result<()> {
        layer::prepare(command, Layer::On)?;
        command.envs(self.choice.passes.iter().map(|list| (env::PASSES, list)));
        command.envs(self.log.iter().map(|filter| (env::LOG, filter)));

        let is_live = self.live;
        let policy = self.choice.policy()?;
        if is_live
            || self.replace.is_some()
            || !(policy.enabled_anywhere() & PassSet::TOOLS).is_empty()
        {
            offer_tools(command);
        }
        // A live layer follows the source. It also compiles that if the result cannot be kept.
        let fixed = policy.polyfill().filter(|_| !is_live);
        if let Some(compiled) = fixed.and_then(|it| keep_compiled(it.code())) {
            self.choice.polyfill = Some(compiled);
        }
        if is_live {
            live::enable(command);
        }

        // Steam's container shows only what exists when it starts. If these cannot be made, the
        // layer will say so, and the program runs without them.
        for folder in [&self.dump, &self.code].into_iter().flatten() {
            fs::create_dir_all(folder).ok();
        }
        if let Some(file) = &self.log_file {
            fs::File::create_new(file).ok();
        }
        for (variable, path) in self.paths() {
            if let Some(path) = path {
                command.env(variable, &path);
                // A mount of the file alone would keep the old one when an editor renames.
                let is_followed = is_live && [env::RULES, env::POLYFILL].contains(&variable);
                layer::show_to_steam(
                    command,
                    path.parent().filter(|_| is_followed).unwrap_or(path),
                );
            }
        }
        Ok(())
    }
}

fn keep_compiled(code: &[u32]) -> Option<PathBuf> {
    let folder = env::cache_dir()?.join("polyfills");
    let path = folder.join(format!("{}.spv", ShaderId::of(code)));
    fs::create_dir_all(&folder)
        .and_then(|()| write_atomically(&path, bytemuck::cast_slice(code)))
        .ok()?;
    Some(path)
}

/// Runs the outside tools for a layer that cannot see them, for as long as this process lives.
fn offer_tools(command: &mut Command) {
    static SOCKET: LazyLock<io::Result<PathBuf>> =
        LazyLock::new(|| Signals::blocked_for_new_threads(tools::serve));
    match &*SOCKET {
        Ok(socket) => {
            layer::show_to_steam(command.env(env::TOOLS, socket), &socket.with_file_name(""));
        }
        Err(error) => eprintln!("vkmend: outside tools will not reach into a container: {error}"),
    }
}
