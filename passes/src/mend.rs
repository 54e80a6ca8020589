//! Running passes over a module.

use vkmend_spirv::{Context, Damage, Editor, Error, Module, Output, Task};

use crate::{Pass, PassSet};

#[derive(Debug, Default)]
pub struct Mended {
    /// `None` if no pass changed anything.
    pub code: Option<Vec<u32>>,
    /// The passes that changed the module, and at how many sites.
    pub applied: Vec<(&'static Pass, usize)>,
    /// The passes that could not handle the module, and why.
    pub skipped: Vec<(&'static Pass, String)>,
    /// A pass has work that it can do only once the pipeline is known.
    pub awaits_pipeline: bool,
    /// Those that were asked for, with their values.
    pub chosen: PassSet,
}

/// Applies `passes` in the registry's order, each to what the one before it wrote.
///
/// A pass that needs to know the pipeline does nothing here, and none adds a need for a device
/// feature but the emulating ones.
pub fn mend(code: &[u32], passes: PassSet) -> Result<Mended, Damage> {
    mend_for(code, passes, &Context::default())
}

/// As [`mend`], for a pipeline that specializes nothing, on a device that has every feature.
pub fn mend_offline(code: &[u32], passes: PassSet) -> Result<Mended, Damage> {
    let capabilities = &Vec::from_iter(passes.iter().flat_map(|it| it.needs.capabilities).copied());
    mend_for(
        code,
        passes,
        &Context { pipeline: Some(Default::default()), capabilities, ..Context::default() },
    )
}

/// As [`mend`], knowing more.
pub fn mend_for(code: &[u32], passes: PassSet, context: &Context) -> Result<Mended, Damage> {
    let mut mended = Mended { chosen: passes, ..Mended::default() };
    if passes.is_empty() {
        return Ok(mended);
    }
    let (mut module, mut latest) = (passes.scan(code)?, None);
    while let Some(pass) = PassSet::next_for(&module) {
        let value = pass.parameter.map_or(0, |it| passes.value(pass).unwrap_or(it.default));
        let task = Task { watch: pass.watches, value, context: *context };
        match apply(pass, &module, task, &mut mended) {
            Ok(None) | Err(Error::Needless) => {}
            Ok(Some(Output { code, sites, learnt })) => {
                mended.applied.push((pass, sites));
                module = Module::knowing(latest.insert(code), learnt);
            }
            Err(Error::AwaitsPipeline) => mended.awaits_pipeline = true,
            Err(Error::Unsupported(why)) => mended.skipped.push((pass, why)),
            Err(Error::Damaged(damage)) if mended.applied.is_empty() => return Err(damage),
            // Its offset is in an earlier pass's output: find it again in the caller's code.
            Err(Error::Damaged(damage)) => {
                return Err(mend_for(code, passes & pass.into(), context).err().unwrap_or(damage));
            }
        }
    }
    Ok(Mended { code: latest, ..mended })
}

fn apply(
    pass: &'static Pass,
    module: &Module,
    task: Task,
    mended: &mut Mended,
) -> Result<Option<Output>, Error> {
    let mut editor = Editor::new(module, task);
    (pass.run)(&mut editor)?;
    mended.awaits_pipeline |= editor.awaits_pipeline;
    mended.skipped.extend(editor.left_out.drain(..).map(|why| (pass, why)));
    editor.finish()
}
