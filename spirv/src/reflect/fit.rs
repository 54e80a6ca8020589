//! Whether a file that was just saved can stand in for a shader in its pipeline.
//!
//! A driver checks nothing, and a crash would cost the user the scene. This is no validator: it
//! finds a file that is cut short, and one that reaches for what the pipeline may not have.

use std::collections::BTreeSet;

use spirv::{Decoration, StorageClass};

use crate::engine::{Error, Module, Result};
use crate::reflect::novelties;

/// Fails with the reason why `offered` may not fit, for a caller that does not know the layout.
pub fn fits(original: &[u32], offered: &[u32]) -> Result<(), String> {
    fits_but_for_descriptors(original, offered)?;
    let novelty = novelties(original, offered).into_iter().next();
    novelty.map_or(Ok(()), |(new, _)| Err(format!("it has {new}, which the original lacks")))
}

pub fn fits_but_for_descriptors(original: &[u32], offered: &[u32]) -> Result<(), String> {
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

/// What the module takes from its pipeline besides descriptors, in words.
fn reach(module: &Module) -> Result<BTreeSet<String>> {
    let locations = module.decorations(Decoration::Location);
    let inputs = module.variables(StorageClass::Input)?;
    let locations = inputs.iter().filter_map(|input| locations.get(&(input.id, None))?.first());
    let constants = module.variables(StorageClass::PushConstant)?;
    let inputs = locations.map(|at| format!("an input at location {at}"));
    Ok(inputs.chain(constants.first().map(|_| "push constants".into())).collect())
}
