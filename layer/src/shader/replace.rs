//! Which replacements are on offer for a shader, and whether one fits where it stands.

use std::sync::Arc;

use vkmend_formats::rules::Shader;
use vkmend_host::replacement::{Replacement, refusal};
use vkmend_mend::Fit;
use vkmend_spirv::capabilities;
use vkmend_spirv::reflect::{feature, fits_but_for_descriptors, novelties};

use super::seen::Source;
use crate::process::replace::check_layout;
use crate::process::settings::Settings;
use crate::vulkan::usage::Usage;

/// Where in a pipeline, or a shader object, a shader stands.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub usage: &'a Usage<'a>,
    /// The other stages of its create info. One that is in another library is not known.
    #[expect(dead_code)]
    pub neighbours: &'a dyn Fn() -> Vec<Neighbour<'a>>,
}

#[expect(dead_code)]
pub(crate) struct Neighbour<'a> {
    pub source: Arc<Source>,
    pub usage: Usage<'a>,
    /// It takes the first that fits.
    pub replacements: Vec<Arc<Replacement>>,
}

/// Those for the application's own objects.
pub(super) fn at_start(settings: &Settings, shader: &Shader) -> Vec<Arc<Replacement>> {
    // What was saved since is for live work to swap in, which can also take it back.
    let listing = (settings.replacements.as_ref())
        .filter(|listing| settings.live.is_none() || listing.is_as_listed(shader));
    let found = listing.map(|it| it.find(shader).inspect_err(|why| settings.warn_once(why)));
    found.and_then(Result::ok).flatten().map(Arc::new).into_iter().collect()
}

/// `place` is `None` while only the module is known. Fails with a whole sentence.
pub(super) fn check(
    allows: impl Fn(spirv::Capability) -> bool,
    shader: &Shader,
    Replacement { code, path, .. }: &Replacement,
    place: Option<Place>,
) -> Result<Fit, String> {
    let check = || {
        fits_but_for_descriptors(shader.code(), code)?;
        let declared = capabilities(shader.code());
        let is_new = |it: &_| !declared.contains(it) && !allows(*it);
        if let Some(new) = capabilities(code).into_iter().filter(is_new).find_map(feature) {
            return Err(format!("it needs {new}, which may be off, and so a restart"));
        }
        match place {
            Some(place) => check_layout(shader, code, place.usage).map(|()| Fit::Yes),
            None if novelties(shader.code(), code).is_empty() => Ok(Fit::Yes),
            None => Ok(Fit::AwaitsPipeline),
        }
    };
    check().map_err(|why| refusal(path, why))
}
