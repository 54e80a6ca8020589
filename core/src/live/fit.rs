//! Whether a file that was just saved can stand in for a shader in its pipeline.
//!
//! A driver checks nothing, and a crash would cost the user the scene. This is no validator: it
//! finds a file that is cut short, and one that reaches for what the pipeline may not have.

use std::collections::BTreeSet;

use spirv::{Decoration, StorageClass};

use crate::engine::{Error, Form, Module, Op, Result};

/// Fails with the reason why `offered` does not fit.
pub fn fits(original: &[u32], offered: &[u32]) -> Result<(), String> {
    let check = || {
        let offered = Module::new(offered)?;
        check_whole(&offered)
            .map_err(|why| Error::unsupported(format!("it is not whole: {why}")))?;
        let had = reach(&Module::new(original)?)?;
        match reach(&offered)?.difference(&had).next() {
            Some(new) => Err(Error::unsupported(format!("it has {new}, which the original lacks"))),
            None => Ok(()),
        }
    };
    check().map_err(|error| error.to_string())
}

/// Finding the bodies also finds each function that is called.
fn check_whole(module: &Module) -> Result<()> {
    module.check()?;
    let bodies = module.bodies()?;
    module.entries()?.iter().try_for_each(|entry| bodies.function(entry.function).map(drop))
}

/// What the module takes from its pipeline, in words.
fn reach(module: &Module) -> Result<BTreeSet<String>> {
    use StorageClass::*;
    let number = |decoration| {
        let all = module.decorations(decoration);
        move |id| all.get(&(id, None)).and_then(|it| it.first().copied())
    };
    let [set, binding, location] =
        [Decoration::DescriptorSet, Decoration::Binding, Decoration::Location].map(number);
    let writable_blocks = module.decorated_with(Decoration::BufferBlock);
    let mut reach = BTreeSet::new();
    for class in [UniformConstant, Uniform, StorageBuffer, PushConstant, Input] {
        for variable in module.variables(class)? {
            let ty = module.beneath_arrays(variable.pointee)?;
            let kind = match (class, module.definition(ty)?.op()) {
                (PushConstant, _) => {
                    reach.insert("push constants".into());
                    continue;
                }
                (Input, _) => {
                    reach.extend(
                        location(variable.id).map(|at| format!("an input at location {at}")),
                    );
                    continue;
                }
                (Uniform, _) if !writable_blocks.contains(&ty) => "a uniform buffer",
                _ if matches!(module.form(ty)?, Form::Struct(_)) => "a storage buffer",
                (_, Some(Op::TypeSampler)) => "a sampler",
                (_, Some(Op::TypeImage)) => "an image",
                (_, Some(Op::TypeSampledImage)) => "a sampled image",
                _ => "a descriptor",
            };
            if let Some((set, binding)) = set(variable.id).zip(binding(variable.id)) {
                reach.insert(format!("{kind} at set {set}, binding {binding}"));
            }
        }
    }
    Ok(reach)
}
