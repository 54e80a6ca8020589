//! The passes that installed programs carry out, and the cache of their results.

use std::sync::{Mutex, PoisonError};

use vkmend_formats::Digest;
use vkmend_passes::{Mended, Pass, PassSet};
use vkmend_spirv::{Context, Damage, Module, reflect};

use super::cache::Entry;
use super::client::{Request, ask};
use super::program::{Failure, GLSLANG, Program, SPIRV_CROSS, SPIRV_OPT, time_limit};
use super::{Glsl, Source, decompile};

/// Changes whenever a cached result may no longer be what a pass would give.
const CACHE_VERSION: u32 = 1;
/// After this many hangs in a row, the fault is the program's and not the shaders'.
const PATIENCE: usize = 3;

struct Tool {
    programs: &'static [&'static Program],
    rewrite: fn(&[u32]) -> Result<Vec<u32>, Failure>,
}

fn tool(pass: &Pass) -> Result<Tool, String> {
    if pass == Pass::OPTIMIZE {
        Ok(Tool { programs: &[SPIRV_OPT], rewrite: optimize })
    } else if pass == Pass::ROUND_TRIP {
        Ok(Tool { programs: &[SPIRV_CROSS, GLSLANG], rewrite: round_trip })
    } else {
        Err("it is not an outside tool".into())
    }
}

fn optimize(code: &[u32]) -> Result<Vec<u32>, Failure> {
    const KEEP: [&str; 3] =
        ["--preserve-bindings", "--preserve-spec-constants", "--preserve-interface"];
    // It validates its input, and cannot know which layouts the device allows.
    let arguments = KEEP.into_iter().chain(["--skip-block-layout", "-O"]);
    SPIRV_OPT.module(arguments, bytemuck::cast_slice(code))
}

fn round_trip(code: &[u32]) -> Result<Vec<u32>, Failure> {
    Glsl::like(code)?.compile(&Source::new("its GLSL".as_ref(), decompile(code)?))
}

/// As [`vkmend_passes::mend`], after the outside tools that are among `passes`.
pub fn mend_for(code: &[u32], passes: PassSet, context: &Context) -> Result<Mended, Damage> {
    let mut first = Mended::default();
    for pass in (passes & PassSet::TOOLS).iter() {
        let input = first.code.as_deref().unwrap_or(code);
        Module::new(input)?.check()?;
        match ask(|| Request::Rewrite(pass.name.into(), input.into()))
            .unwrap_or_else(|| rewrite(pass, input))
        {
            Ok(output) if output == input => {}
            Ok(output) => {
                first.code = Some(output);
                first.applied.push((pass, 1));
            }
            Err(why) => first.skipped.push((pass, why)),
        }
    }
    let mut mended = vkmend_passes::mend(first.code.as_deref().unwrap_or(code), passes, context)?;
    mended.code = mended.code.or(first.code);
    mended.applied.splice(..0, first.applied);
    mended.skipped.splice(..0, first.skipped);
    Ok(mended)
}

/// Whether to warn that `pass` skipped a shader. For an outside tool that is so only once.
pub fn is_news(pass: &Pass) -> bool {
    static TOLD: Mutex<PassSet> = Mutex::new(PassSet::NONE);
    let mut told = TOLD.lock().unwrap_or_else(PoisonError::into_inner);
    let was_told = told.contains(pass);
    *told = (*told | pass.into()) & PassSet::TOOLS;
    !was_told
}

/// Changes when a program that one of `passes` runs is installed, upgraded or removed.
pub fn versions(passes: PassSet) -> Vec<String> {
    let of = |pass: &Pass| {
        ask(|| Request::Version(pass.name.into()))
            .unwrap_or_else(|| version(pass))
            .unwrap_or_default()
    };
    (passes & PassSet::TOOLS).iter().map(of).collect()
}

pub(super) fn version(pass: &Pass) -> Result<String, String> {
    let programs = tool(pass)?.programs.iter();
    programs.map(|program| program.version().map_err(|missing| missing.to_string())).collect()
}

/// With the programs that this process can see.
pub(super) fn rewrite(pass: &'static Pass, code: &[u32]) -> Result<Vec<u32>, String> {
    let input = Digest::of(bytemuck::cast_slice(code));
    let key = Digest::of(format!("{CACHE_VERSION} {pass} {input} {}", version(pass)?).as_bytes());
    let entry = Entry::at(key);
    let output = entry.module().map_or_else(|| run(pass, code, &entry), Ok)?;
    let programs = tool(pass)?.programs.iter();
    reflect::compare(code, &output, &[]).map_err(|difference| {
        let programs = Vec::from_iter(programs.map(ToString::to_string)).join(" with ");
        format!("{programs} gave a shader that {difference}")
    })?;
    Ok(output)
}

fn run(pass: &'static Pass, code: &[u32], entry: &Entry) -> Result<Vec<u32>, String> {
    /// For each pass, why its latest runs were cut short, while none has ended since.
    static HANGS: Mutex<Vec<(&Pass, String)>> = Mutex::new(Vec::new());
    let hangs = || HANGS.lock().unwrap_or_else(PoisonError::into_inner);
    let earlier = hangs().iter().filter(|it| it.0 == pass).nth(PATIENCE - 1).map(|it| it.1.clone());
    if let Some(why) = earlier.or_else(|| entry.text(&hang_ending())) {
        return Err(why);
    }
    let result = (tool(pass)?.rewrite)(code);
    match &result {
        Err(hung @ Failure::Hung(_)) => {
            entry.write(&hang_ending(), hung.to_string().as_bytes());
            hangs().push((pass, hung.to_string()));
        }
        _ => hangs().retain(|it| it.0 != pass),
    }
    result.inspect(|it| entry.write("spv", bytemuck::cast_slice(it))).map_err(|it| it.to_string())
}

/// Other failures than a hang are quick, and are not kept. With another limit, the shader is tried again.
fn hang_ending() -> String {
    format!("over-{}-ms", time_limit().as_millis())
}
