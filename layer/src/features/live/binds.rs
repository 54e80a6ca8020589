//! Giving the driver a variant where the application binds its own object.

use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{self, Handle, ShaderStageFlags as Bit};

use super::Live;
use super::pipeline::AppHandle;
use crate::commands::{Bind, Point};
use crate::process::guard::lock;

impl Live {
    #[inline]
    pub(crate) fn bind_pipeline(
        &self,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
        pipeline: vk::Pipeline,
    ) -> vk::Pipeline {
        let (point, asked) = (Point::Pipeline(point), pipeline.as_raw());
        let given = self.rebuilder.pipelines.bind(asked);
        self.note_bind(commands, Bind { point, asked, given }, false);
        Handle::from_raw(given)
    }

    /// Puts in `objects` those that the driver should get.
    #[inline]
    pub(crate) fn bind_objects(
        &self,
        commands: vk::CommandBuffer,
        stages: &[Bit],
        objects: &mut [vk::ShaderEXT],
    ) {
        let is_counting = self.rebuilder.objects.is_counting();
        for (&stage, object) in stages.iter().zip(objects) {
            let (point, asked) = (Point::Stage(stage), object.as_raw());
            let given = self.rebuilder.objects.bind(asked);
            self.note_bind(commands, Bind { point, asked, given }, is_counting);
            *object = Handle::from_raw(given);
        }
        // Draws are not hooked, and this stage is as a rule the last to be bound.
        if is_counting && stages.contains(&Bit::FRAGMENT) && !self.is_inherited() {
            let draws = |it: &Bind| matches!(it.point, Point::Stage(it) if it != Bit::COMPUTE);
            let group = self.bound(commands).into_iter().filter(draws);
            let group = group.map(|it| AppHandle::Object(Handle::from_raw(it.asked)));
            lock(&self.rebuilder.groups).insert(group.collect());
        }
    }

    #[inline]
    fn note_bind(&self, commands: vk::CommandBuffer, bind: Bind, is_wanted: bool) {
        let may_be_named = self.has_generated_commands;
        if may_be_named && bind.given != bind.asked {
            self.has_bound_variant.store(true, Relaxed);
        }
        if is_wanted || may_be_named && self.has_bound_variant.load(Relaxed) {
            self.note(|it| it.bind(commands, bind));
        }
    }

    fn bound(&self, commands: vk::CommandBuffer) -> Vec<Bind> {
        let mut bound = Vec::new();
        self.note(|it| bound = it.bound(commands));
        bound
    }

    /// Where the command buffer has variants now. A swap since their binds changes nothing there.
    pub(crate) fn variants_in(&self, commands: vk::CommandBuffer) -> Vec<Bind> {
        let bound = self.has_bound_variant.load(Relaxed).then(|| self.bound(commands));
        bound.into_iter().flatten().filter(|it| it.given != it.asked).collect()
    }

    /// What a bind would get now.
    pub(crate) fn latest(&self, key: AppHandle) -> u64 {
        self.rebuilder.swaps_of(key).target(key.raw())
    }

    /// While the result lives, no variant that was swapped out is destroyed.
    pub(crate) fn hold_variants(&self) -> Option<impl Sized> {
        (!self.is_inherited()).then(|| lock(&self.rebuilder.recordings))
    }

    /// Binds the application's own objects in place of `variants`, and says why.
    ///
    /// # Safety
    /// The command buffer is being recorded, by this thread.
    pub(crate) unsafe fn unbind(&self, commands: vk::CommandBuffer, variants: &[Bind], why: &str) {
        let next = &self.rebuilder.mender.next.functions;
        for &bind @ Bind { point, asked, .. } in variants {
            self.session.settings.own().warn_once(format_args!("a change does not show: {why}"));
            // SAFETY: the caller's promise. The application bound these there itself.
            unsafe {
                match point {
                    Point::Pipeline(point) => {
                        next.bind_pipeline.map(|it| it(commands, point, Handle::from_raw(asked)))
                    }
                    Point::Stage(stage) => next
                        .bind_shaders
                        .map(|it| it(commands, 1, &stage, &Handle::from_raw(asked))),
                }
            };
            self.note_bind(commands, Bind { given: asked, ..bind }, true);
        }
    }
}
