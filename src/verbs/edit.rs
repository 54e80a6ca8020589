//! `vkmend edit`: a shader in the user's editor, compiled at each save.

mod editor;
mod work;

use std::cell::RefCell;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use vkmend_formats::fixes::Sketch;
use vkmend_formats::live::Problem;
use vkmend_formats::rules::Shader;
use vkmend_host::dump;
use vkmend_host::files::read_module;
use vkmend_host::fixes::remember;
use vkmend_host::live::Client;

use self::work::Work;
use crate::launch::fixes;
use crate::launch::live::{self, Which};
use crate::launch::shaders::{self, Listed, pick};
use crate::ui::{joined, one_line, quoted};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Its id, or the start of that; its name; or its file in a dump
    #[arg(value_name = "SHADER")]
    shader: PathBuf,
    /// Edit SPIR-V assembly, in place of GLSL
    #[arg(long)]
    asm: bool,
    /// Take the shader from this dump, and not from the program that runs under --live
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// Where the work stays [default: the program's replace folder, or edits/ in the dump]
    #[arg(long, value_name = "DIR")]
    replace: Option<PathBuf>,
    /// Keep the edit for every later run of the program. For a dump, --program names that
    #[arg(long)]
    save: bool,
    #[command(flatten)]
    which: Which,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let (mut wanted, mut dump) = (args.shader.to_string_lossy(), args.dump.clone());
    if dump.is_none()
        && args.shader.extension().is_some_and(|it| it == "spv")
        && args.shader.is_file()
    {
        wanted = args.shader.file_stem().unwrap_or_default().to_string_lossy();
        dump = Some(Path::new(".").join(&args.shader).with_file_name(""));
    }
    let is_named = args.which.program.is_some();
    ensure!(
        dump.is_none() || !args.save || is_named,
        "a dump does not say whose it is: add --program NAME"
    );
    let (shader, original, folder, game) = match dump {
        Some(dump) => {
            let shader = pick(shaders::read_dump(&dump)?, &wanted)?;
            let file = dump::original(&dump, shader.id);
            let code = read_module(&file).with_context(|| file.display().to_string())?;
            (shader, code, args.replace.unwrap_or_else(|| dump.join("edits")), None)
        }
        None => {
            let mut client = args.which.connect()?;
            let shader = pick(Listed::all(client.shaders(Duration::from_millis(100))?), &wanted)?;
            let (code, folder) =
                (client.code(shader.id)?, replace_folder(&mut client, args.replace)?);
            (shader, code, folder, Some(client))
        }
    };

    let owner = match &game {
        Some(client) => client.config_dir().zip(Some(client.program.executable.clone())),
        None => fixes::config_dir().ok().zip(args.which.program),
    };

    let mut work = Work::open(&folder, &Shader::new(&original), args.asm)?;
    let (source, is_earlier) = (work.source.clone(), work.is_earlier());
    eprintln!("vkmend: editing {}", source.display());
    let game = RefCell::new(game);
    let printed =
        || game.borrow_mut().as_mut().and_then(|it| it.printed().ok()).unwrap_or_default();
    let outcome = editor::attend(&source, is_earlier, &printed, || {
        work.compile()?;
        let mut game = game.borrow_mut();
        match game.as_mut().map(|client| show(client, &shader)) {
            Some(Err(error)) if error.kind() == ErrorKind::UnexpectedEof => *game = None,
            Some(shown) => return shown?,
            None => {}
        }
        Ok("compiled for the next run, which checks that it fits".into())
    });
    let (is_good, edit) = (matches!(outcome, Ok(true)), work.edit());
    match (work.close(), edit.filter(|_| args.save && is_good)) {
        (_, Some((subject, code, made_from))) => {
            let (config_dir, program) = owner.context("no home folder: set XDG_CONFIG_HOME")?;
            let kept =
                fixes::keep_edit(&config_dir, &program, subject, (&code, made_from.as_deref()))?;
            remember(&Sketch::of(&Shader::new(&original)));
            eprintln!("vkmend: the edit is kept in {}", kept.display());
        }
        (true, None) if args.save => {
            eprintln!("vkmend: the edit is not kept, since it was not taken")
        }
        (false, None) if args.save => eprintln!("vkmend: there is no edit to be kept"),
        (true, None) => {
            eprintln!(
                "vkmend: --save keeps it; until then, later runs use the edit with --replace {}",
                quoted(&folder)
            );
        }
        (false, None) => {}
    }
    Ok(if outcome? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The program's own, or else the one that it is given now.
fn replace_folder(client: &mut Client, asked: Option<PathBuf>) -> Result<PathBuf> {
    if let Some(own) = client.replace_folder()? {
        let is_same = asked.is_none_or(|it| it.canonicalize().ok() == own.canonicalize().ok());
        ensure!(is_same, "the program follows {}, and no other folder", own.display());
        return Ok(own);
    }
    let name = folder_name(live::file_name(&client.program));
    let usual = || Some(client.config_dir()?.join("edits").join(name));
    let folder = asked.or_else(usual).context("no home folder: give --replace")?;
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot make {}", folder.display()))?;
    client.use_replace_folder(&folder)?;
    Ok(folder)
}

/// A program may call itself anything.
fn folder_name(program: &str) -> String {
    let name = one_line(program);
    if matches!(&*name, "" | "." | "..") { format!("_{name}") } else { name }
}

/// Has the program take up a save. The inner error is its refusal.
fn show(client: &mut Client, shader: &Listed) -> std::io::Result<Result<String>> {
    client.reload()?;
    let progress = client.wait_until_shown(Duration::from_secs(1))?;
    let mut variants = client.shaders(Duration::ZERO)?.shaders;
    variants.retain(|it| it.subject() == shader.subject());
    let is_refusal = |it: &&Problem| {
        !it.is_partial && variants.iter().any(|variant| it.shader == Some(variant.id))
    };
    let refusals = progress.problems.iter().filter(is_refusal);
    if let Some(own) = refusals.clone().find(|it| it.shader == Some(shader.id)) {
        return Ok(Err(anyhow!("{}", own.text)));
    }
    let fate = match progress.is_unbound() {
        true => "compiled; the program has not bound it since",
        false => "it shows in the program",
    };
    Ok(Ok(joined([fate].into_iter().chain(refusals.map(|it| &*it.text)), "\n")))
}

#[test]
fn no_program_has_its_edits_outside_their_folder() {
    assert_eq!(["..", ".", "", "..a"].map(folder_name), ["_..", "_.", "_", "..a"]);
}
