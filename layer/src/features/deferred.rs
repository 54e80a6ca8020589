//! A check of a whole run puts off a pipeline's instrumentation until its first bind, once the program
//! has shown that it makes more than it uses. Games make thousands, and draw with a few.
//!
//! The application's own object is then unchecked, and is never bound. So a pipeline that is used is
//! compiled twice, which is why a program that uses what it makes is not treated so.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use ash::vk::{self, Handle, PipelineCreateFlags2KHR as Flags};

use crate::objects::Handles;
use crate::process::guard::catch;
use crate::shader::mould::{Asked, Mould};
use crate::shader::seen::Source;
use crate::shader::{Mender, Purpose, replace};
use crate::vulkan::recipe::{Made, Repeatable};
use crate::vulkan::request::DeviceRequest;
use crate::vulkan::stages::PipelineInfo;

/// With fewer unused pipelines, there is little to save.
const FEW: usize = 8;

pub(crate) struct Deferred {
    mender: Arc<Mender>,
    pipelines: Handles<vk::Pipeline, Arc<Pipeline>>,
    made: AtomicUsize,
    bound: AtomicUsize,
}

/// The fields drop in order.
struct Pipeline {
    /// Set by its first bind.
    checked: OnceLock<Option<Made>>,
    /// `None` if it is checked as it is.
    later: Option<Later>,
}

/// What a pipeline's checked form will be made from.
pub(crate) struct Later {
    mould: Mould,
    sources: Vec<Arc<Source>>,
}

impl Deferred {
    /// `None` unless every use of a pipeline begins with a bind.
    pub(crate) fn new(mender: Arc<Mender>, request: &DeviceRequest) -> Option<Self> {
        let (pipelines, made, bound) = Default::default();
        (mender.rewriter.gpu.settings.may_defer() && !request.has_generated_commands())
            .then_some(Self { mender, pipelines, made, bound })
    }

    /// One for each of `infos`, or none.
    ///
    /// # Safety
    /// `infos` are valid.
    pub(crate) unsafe fn plan<Info: PipelineInfo + Repeatable>(
        &self,
        infos: &[Info],
    ) -> Vec<Later> {
        let (mender, bound) = (&self.mender, self.bound.load(Relaxed));
        if (self.made.load(Relaxed) + infos.len()).saturating_sub(bound) <= bound.max(FEW) {
            return Vec::new();
        }
        // SAFETY: the caller's promise.
        let later = |info: &Info| unsafe {
            (!info.flags().contains(Flags::LIBRARY) && info.libraries().is_empty()).then_some(())?;
            let layout = mender.table.layout_of_pipeline(info);
            Some(Later {
                mould: Mould::of(mender, info, layout, Default::default()).ok()?,
                sources: info.stages().iter().map(|it| mender.source(it)).collect::<Option<_>>()?,
            })
        };
        infos.iter().map(later).collect::<Option<_>>().unwrap_or_default()
    }

    /// `made` are the application's, for which there was this `plan`.
    pub(crate) fn adopt(&self, made: &[vk::Pipeline], plan: Vec<Later>) {
        let mut plan = plan.into_iter();
        for (&handle, later) in made.iter().map(|it| (it, plan.next())) {
            if !handle.is_null() {
                self.made.fetch_add(1, Relaxed);
                self.pipelines.insert(handle, Pipeline { checked: OnceLock::new(), later }.into());
            }
        }
    }

    /// What the driver should get in place of `handle`. The first call waits for its compile.
    pub(crate) fn bind(&self, handle: vk::Pipeline) -> vk::Pipeline {
        let Some(pipeline) = self.pipelines.get(handle) else { return handle };
        let checked = pipeline.checked.get_or_init(|| {
            self.bound.fetch_add(1, Relaxed);
            pipeline.later.as_ref()?.make(&self.mender)
        });
        checked.as_ref().map_or(handle, |it| Handle::from_raw(it.raw()))
    }

    /// The application destroys it, so nothing in flight uses it.
    pub(crate) fn release(&self, handle: vk::Pipeline) {
        self.pipelines.remove(handle);
    }

    pub(crate) fn close(&self) {
        self.pipelines.clear();
    }
}

impl Later {
    /// With `None`, the check has been told why its shaders run unchecked.
    fn make(&self, mender: &Mender) -> Option<Made> {
        let check = mender.rewriter.gpu.settings.check.as_ref()?;
        let leave_out = |why: &String| {
            self.sources.iter().for_each(|it| mender.rewriter.leave_out(check, &it.shader(), why));
        };
        catch(|| self.attempt(mender)).flatten().inspect_err(leave_out).ok()
    }

    fn attempt(&self, mender: &Mender) -> Result<Made, String> {
        // The application's own object has been counted in the log's total.
        let (settings, is_counted) = (mender.rewriter.gpu.settings, &AtomicBool::new(true));
        let asked = self.sources.iter().map(|source| Asked {
            source,
            replacements: replace::at_start(settings, &source.shader()),
            purpose: Purpose::Again(is_counted),
        });
        let stages = self.mould.mend(mender, &Vec::from_iter(asked));
        let stages = stages.ok_or("its pipeline could not be made again")?;
        let start = Instant::now();
        // SAFETY: the pipeline drops the result before the mould.
        let made = unsafe { self.mould.make(mender, &stages, Vec::new(), false) };
        if let Some(compiles) = &mender.account.compiles {
            let ids = Vec::from_iter(self.sources.iter().map(|it| it.shader().id()));
            compiles.add_one(&ids, start.elapsed());
        }
        made.map_err(|error| format!("the driver answered its checks with VK_{error:?}"))
    }
}
