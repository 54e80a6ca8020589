//! Running passes over a module.

use vkmend_spirv::{Context, Damage, Editor, Error, Module, Output, Task, Validator, verify};

use crate::{Pass, PassSet};

#[derive(Debug, Default)]
pub struct Mended {
    /// `None` if no pass changed anything.
    pub code: Option<Vec<u32>>,
    /// The passes that changed the module, and at how many sites.
    pub applied: Vec<(&'static Pass, usize)>,
    /// The passes that could not handle the module, or a part of it, and why.
    pub skipped: Vec<(&'static Pass, String)>,
    /// A pass has work that it can do only once the pipeline is known.
    pub awaits_pipeline: bool,
}

/// Applies `passes` in the registry's order, each to what the one before it wrote.
///
/// With the default context, a pass that needs to know the pipeline does nothing, and none adds a
/// need for a device feature but the emulating ones.
pub fn mend(code: &[u32], passes: PassSet, context: &Context) -> Result<Mended, Damage> {
    let mut mended = Mended::default();
    if passes.is_empty() {
        return Ok(mended);
    }
    let (mut module, mut latest) = (passes.scan(code)?, None);
    while let Some(pass) = PassSet::next_for(&module) {
        let value = pass.parameter.map_or(0, |it| passes.value(pass).unwrap_or(it.default));
        let names = passes.names(pass);
        let task = Task { watch: pass.watches, value, names: &names, context: *context };
        match mended.apply(pass, &module, task) {
            Ok(None) => {}
            Ok(Some(output)) => module = Module::knowing(latest.insert(output.code), output.learnt),
            Err(damage) if mended.applied.is_empty() => return Err(damage),
            // Its offset is in an earlier pass's output: find it again in the caller's code.
            Err(damage) => {
                return Err(mend(code, passes & pass.into(), context).err().unwrap_or(damage));
            }
        }
    }
    Ok(Mended { code: latest, ..mended })
}

impl Mended {
    fn apply(
        &mut self,
        pass: &'static Pass,
        module: &Module,
        task: Task,
    ) -> Result<Option<Output>, Damage> {
        let mut editor = Editor::new(module, task);
        let output = (pass.run)(&mut editor).and_then(|()| editor.finish());
        self.awaits_pipeline |= editor.awaits_pipeline;
        self.skipped.extend(editor.left_out.into_iter().map(|why| (pass, why)));
        match output {
            Ok(Some(output)) => match breakage(module.code(), &output.code, &task.context) {
                Some(why) => self.skipped.push((pass, format!("it broke the module: {why}"))),
                None => {
                    self.applied.push((pass, output.sites));
                    return Ok(Some(output));
                }
            },
            Ok(None) | Err(Error::Needless) => {}
            Err(Error::AwaitsPipeline) => self.awaits_pipeline = true,
            Err(Error::Unsupported(why)) => self.skipped.push((pass, why)),
            Err(Error::Damaged(damage)) => return Err(damage),
        }
        Ok(None)
    }
}

/// What is wrong with a pass's `output`, unless its `input` was already invalid.
fn breakage(input: &[u32], output: &[u32], context: &Context) -> Option<String> {
    let check = context.validator.or(cfg!(debug_assertions).then_some(verify as Validator))?;
    check(output).err().filter(|_| check(input).is_ok())
}

#[cfg(test)]
mod tests {
    use vkmend_spirv::Op;

    use super::*;

    static BROKEN: Pass = Pass {
        name: "forgetful",
        run: |editor| {
            editor.module.functions().filter(|it| it.is(Op::Load)).for_each(|it| editor.remove(it));
            Ok(())
        },
        ..Pass::EXACT
    };

    #[test]
    fn a_pass_that_breaks_a_valid_module_is_named_and_dropped() {
        let code = Pass::named("carry").unwrap().cases()[0].shader(1, 3);
        let apply = |code: &[u32], validator: Validator| {
            let context = Context { validator: Some(validator), ..Context::default() };
            let (mut mended, task) = (Mended::default(), Task { context, ..Task::default() });
            let output = mended.apply(&BROKEN, &Module::new(code).unwrap(), task).unwrap();
            (output.is_some(), format!("{:?}", mended.skipped))
        };
        let (is_kept, skipped) = apply(&code, verify);
        assert!(!is_kept && skipped.starts_with("[(forgetful, \"it broke the module"), "{skipped}");
        assert_eq!(apply(&code, |_| Err("invalid all along".into())), (true, "[]".into()));
    }
}
