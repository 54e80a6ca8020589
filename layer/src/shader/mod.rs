//! Takes a device's shaders along [the one path](vkmend_mend), and accounts for what it does.
//!
//! A module takes it when it is created. If a replacement, a pass or a setting has to know the
//! pipeline, the module's code is kept, and takes it again for each stage that uses it. Live work
//! takes it once more for each rebuild, with a later request.

mod account;
pub(crate) mod batch;
mod blueprint;
mod checker;
pub(crate) mod compiles;
pub(crate) mod gpu;
mod kept;
pub(crate) mod mould;
pub(crate) mod replace;
pub(crate) mod rewriter;
pub(crate) mod seen;
mod stages;
mod stalls;
mod subgroups;

use std::borrow::Cow;
use std::slice;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use vkmend_formats::rules::Shader;
use vkmend_formats::{Digest, Subject};
use vkmend_mend::{Failure, Instrument, Outcome, ShaderRequest};
use vkmend_passes::PassSet;

use self::account::Account;
pub(crate) use self::account::{Purpose, Rebuild};
use self::replace::Place;
use self::rewriter::Rewriter;
use self::seen::{Identity, Modules, Seen, Source, Tuning};
pub(crate) use self::stages::spoil;
use crate::objects::Table;
use crate::process::guard::catch;
use crate::process::settings::Settings;
use crate::process::signals::SignalsBlocked;
use crate::vulkan::chain::UnknownStruct;
use crate::vulkan::owned::Next;

/// Mends one device's shaders.
pub(crate) struct Mender {
    pub rewriter: Rewriter,
    pub modules: Modules,
    pub account: Account,
    pub table: Arc<Table>,
    pub next: Next,
    /// For the code store and live work. Otherwise no code is hashed.
    needs_digests: bool,
}

/// Is given the code, if the driver should get other code than the application's.
pub(crate) trait Install: FnOnce(Vec<u32>) -> Result<(), UnknownStruct> {}
impl<T: FnOnce(Vec<u32>) -> Result<(), UnknownStruct>> Install for T {}

impl Mender {
    pub(crate) fn new(
        mut rewriter: Rewriter,
        table: Arc<Table>,
        next: Next,
        has_store: bool,
    ) -> Self {
        rewriter.checker.next = next;
        let gpu = &rewriter.gpu;
        let account = Account::open(gpu, rewriter.lowering.passes(gpu.plan.usual()), has_store);
        let needs_digests = has_store || gpu.settings.live.is_some();
        Self { rewriter, modules: Modules::default(), account, table, next, needs_digests }
    }

    /// Before the device is destroyed, and after all that was made on it.
    pub(crate) fn close(&self) {
        self.rewriter.checker.close();
    }

    /// Whether the application's own objects hold addresses that mean nothing in its next run.
    pub(crate) fn is_checked(&self) -> bool {
        self.settings().is_instrumented()
    }

    /// The application's, if what is compiled may go there.
    pub(crate) fn cache(&self, cache: vk::PipelineCache) -> vk::PipelineCache {
        if self.is_checked() { vk::PipelineCache::null() } else { cache }
    }

    fn settings(&self) -> &'static Settings {
        self.rewriter.gpu.settings
    }

    /// [Mends](Self::mend) code as the application sends it.
    ///
    /// # Safety
    /// `code` is null or points to `size` bytes.
    pub(crate) unsafe fn receive(
        &self,
        (code, size): (*const u32, usize),
        place: Option<Place>,
        purpose: Purpose,
        install: impl Install,
    ) -> VkResult<Seen> {
        let untouched = |why| {
            let warning = format_args!("a shader of {size} bytes is forwarded untouched: {why}");
            self.settings().warn_once(warning);
            Ok(Seen::default())
        };
        // SAFETY: the caller's promise.
        let Some(words) = (unsafe { words(code, size) }) else {
            return untouched("it has no code");
        };
        let shader = Shader::new(&words);
        if size.is_multiple_of(4) {
            self.mend(&shader, place, purpose, install)
        } else if let Some(objection) = self.rewriter.lowering.objection(&words) {
            self.account.refuse(&shader, purpose, format!("{objection}, and is not whole words"))
        } else {
            untouched("that is not whole words")
        }
    }

    /// The one function for all SPIR-V. `place` is `None` while only the module is known. An error
    /// means that no form of the shader may reach the driver.
    pub(crate) fn mend(
        &self,
        shader: &Shader,
        place: Option<Place>,
        purpose: Purpose,
        install: impl Install,
    ) -> VkResult<Seen> {
        // A thread that is ended inside `malloc` leaves its lock held. But a tool may take minutes.
        let mut blocked = Some(SignalsBlocked::new());
        self.account.count(shader, purpose);
        let attempt = catch(|| {
            let request = match purpose {
                Purpose::Rebuild(rebuild) => Cow::Borrowed(rebuild.request),
                _ => Cow::Owned(self.first_request(shader)),
            };
            blocked.take_if(|_| !(request.with_experiment() & PassSet::TOOLS).is_empty());
            self.account.meet(shader, purpose, &request);
            let outcome = self.rewriter.rewrite(shader, &request, place)?;
            let seen = self.deliver(shader, outcome, place, purpose, install);
            Ok(seen.inspect(|seen| self.account.credit(shader, purpose, &request, seen)))
        });
        let delivered = match attempt {
            Ok(Ok(delivered)) => delivered.map_err(|unknown| unknown.to_string()),
            Ok(Err(Failure::Unlowered(why))) => return self.account.refuse(shader, purpose, why),
            Ok(Err(Failure::Damaged(damage))) => Err(damage.to_string()),
            Err(bug) => Err(bug),
        };
        let mut seen = delivered.or_else(|why| self.give_up(shader, purpose, &why))?;

        let Settings { live, replacements, .. } = self.settings();
        let may_be_neighbour =
            place.is_none() && (replacements.is_some() || self.rewriter.needs_stages);
        if matches!(purpose, Purpose::Compile | Purpose::Again(_))
            && (seen.awaits_pipeline || live.is_some() || may_be_neighbour)
        {
            seen.source = Some(self.modules.source(shader));
        } else if matches!(purpose, Purpose::Compile | Purpose::Again(_))
            && self.settings().record().is_some()
        {
            // As evidence, for which it need not be shared.
            seen.source = Some(Source { id: shader.id(), code: shader.code().into() }.into());
        }
        Ok(seen)
    }

    /// What the settings of the start ask, by which the application's own objects are made.
    fn first_request(&self, shader: &Shader) -> ShaderRequest {
        let replacements = replace::at_start(self.settings(), shader);
        let mut experiment = self.rewriter.experiment();
        if let Some(marks) = &self.settings().marks
            && Subject::of(shader).any(|it| marks.shaders.contains(&it))
        {
            experiment.instrument =
                Some(if marks.hide { Instrument::Hide } else { Instrument::Paint });
        }
        ShaderRequest {
            replacements,
            experiment,
            ..ShaderRequest::of(&self.rewriter.gpu.plan, shader)
        }
    }

    /// Adds the settings of the stage, and hands the code over once it is written down.
    fn deliver(
        &self,
        shader: &Shader,
        mut outcome: Outcome,
        place: Option<Place>,
        purpose: Purpose,
        install: impl Install,
    ) -> Result<Seen, UnknownStruct> {
        let (chosen, code) = (outcome.chosen, outcome.code.as_deref().unwrap_or(shader.code()));
        let warn = |text| self.account.shortfall(shader, purpose, text);
        let tune = |place: Place| self.rewriter.tuning(shader, code, chosen, place, warn);
        let tuning = place.map(tune).unwrap_or_default();
        let applied = outcome.applied.iter().map(|&(pass, _)| pass).collect();
        let mut seen = Seen {
            identity: self.identity(shader, code),
            source: None,
            sent: None,
            awaits_pipeline: self.rewriter.needs_pipelines
                && place.is_none()
                && (outcome.awaits_pipeline || Tuning::is_among(chosen)),
            tuning,
            applied: chosen & (tuning.settings() | applied),
            replacement: outcome.replacement.clone(),
            is_changed: outcome.code.is_some() || tuning != Tuning::default(),
        };
        let is_news = self.account.write_down(shader, purpose, &outcome, &mut seen);
        outcome.code.take().map(install).transpose()?;
        self.account.log(shader, purpose, &outcome, &seen, is_news);
        Ok(seen)
    }

    /// The driver gets the application's own code, if it can take that.
    fn give_up(&self, shader: &Shader, purpose: Purpose, why: &str) -> VkResult<Seen> {
        if let Some(objection) = self.rewriter.lowering.objection(shader.code()) {
            let why = format!("{objection}, and cannot be lowered: {why}");
            return self.account.refuse(shader, purpose, why);
        }
        let mut seen = Seen { identity: self.identity(shader, shader.code()), ..Seen::default() };
        self.account.write_down(shader, purpose, &Outcome::default(), &mut seen);
        let experiment = match purpose {
            Purpose::Rebuild(rebuild) => rebuild.request.experiment,
            _ => self.rewriter.experiment(),
        };
        if let Some(Instrument::Check(check)) = experiment.instrument {
            self.rewriter.leave_out(check, shader, why);
        }
        let text = format!("shader {} is forwarded untouched: {why}", shader.label());
        self.account.shortfall(shader, purpose, text);
        Ok(seen)
    }

    fn identity(&self, shader: &Shader, forwarded: &[u32]) -> Option<Identity> {
        let forwarded = self.needs_digests.then(|| Digest::of(bytemuck::cast_slice(forwarded)));
        let is_wanted = self.needs_digests
            || self.account.compiles.is_some()
            || self.settings().record().is_some();
        is_wanted.then(|| Identity { id: shader.id(), in_record: shader.id(), forwarded })
    }
}

/// # Safety
/// `code` is null or points to `size` bytes, which outlive `'a`.
unsafe fn words<'a>(code: *const u32, size: usize) -> Option<Cow<'a, [u32]>> {
    // SAFETY: the caller's promise.
    let bytes =
        (!code.is_null()).then(|| unsafe { slice::from_raw_parts(code.cast::<u8>(), size) })?;
    // Drivers forgive an embedded byte array that is not aligned.
    let copy = |_| bytemuck::pod_collect_to_vec(bytes).into();
    Some(bytemuck::try_cast_slice(bytes).map_or_else(copy, Cow::from))
}

#[cfg(test)]
mod tests {
    use vkmend_formats::ShaderId;
    use vkmend_passes::Pass;

    use super::*;
    use crate::process::guard::lock;
    use crate::shader::gpu::Gpu;
    use crate::vulkan::request::DeviceRequest;

    #[test]
    fn a_panic_costs_one_warning_and_the_next_shader_is_mended() {
        let settings: &Settings = Box::leak(Box::default());
        let gpu = Gpu::new(Default::default(), "", "", settings);
        // SAFETY: the default info is valid.
        let mut request = unsafe { DeviceRequest::new(&Default::default()) };
        let rewriter = Rewriter::negotiate(gpu.into(), Default::default(), &mut request);
        let mender = Mender::new(rewriter, Arc::default(), Next::default(), false);
        let code = Pass::named("carry").unwrap().cases()[0].shader(1, 3);
        let send = |install: fn(Vec<u32>) -> _| {
            mender.mend(&Shader::new(&code), None, Purpose::Compile, install).unwrap();
            mender.account.tally.changed.get()
        };
        assert_eq!([send(|_| panic!()), send(|_| panic!()), send(|_| Ok(()))], [0, 0, 1]);
        let warnings = Vec::from_iter(lock(&settings.warned).clone());
        let expected =
            format!("shader {} is forwarded untouched: a bug in vkmend", ShaderId::of(&code));
        assert!(matches!(&warnings[..], [one] if one.starts_with(&expected)), "{warnings:?}");
    }
}
