//! Describes a pipeline in the crash record, so that `vkmend report` can build it again.

use ash::vk;
use vkmend_formats::case::{Blueprint, DescriptorSlot, StageUse, State};
use vkmend_formats::record::Event;
use vkmend_spirv::reflect::features::Feature;

use super::Mender;
use super::seen::Seen;
use crate::vulkan::usage::{Resources, Usage};

/// `None` unless the record asks for pipelines.
pub(super) fn stage(usage: &Usage, seen: &Seen) -> Option<StageUse> {
    let (sent, changes) = seen.sent.as_deref()?.clone();
    let subgroups = seen.tuning.subgroups;
    let is_full = subgroups.map_or(usage.requires_full_subgroups, |it| it.are_full);
    let full = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
    usage.with_pipeline(|pipeline| {
        Some(StageUse {
            stage: usage.stage.as_raw(),
            shader: seen.identity?.id,
            sent,
            changes,
            entry: String::from_utf8_lossy(pipeline.entry?.1).into(),
            constants: pipeline.constants.iter().map(|&(id, bytes)| (id, bytes.into())).collect(),
            subgroup_size: subgroups.map(|it| it.size).or(usage.required_subgroup_size()),
            flags: if is_full { full.as_raw() } else { 0 },
        })
    })
}

impl Mender {
    pub(super) fn describe(
        &self,
        stages: Vec<StageUse>,
        layout: &Resources,
        state: State,
        is_unoptimized: bool,
    ) {
        let slots = layout.bindings.iter().map(|it| DescriptorSlot {
            set: it.set,
            binding: it.binding,
            kind: it.descriptor_type,
            count: it.count,
        });
        let ends = layout.push_constants.iter().map(|it| it.offset.saturating_add(it.size));
        let pipeline = Event::Pipeline(Blueprint {
            stages,
            descriptors: slots.collect(),
            push_constant_bytes: ends.max().unwrap_or(0),
            is_robust: self.rewriter.enabled.feature(Feature::ROBUST_BUFFER_ACCESS),
            is_unoptimized,
            state,
        });
        self.settings().record().inspect(|it| it.write(|record| record.writer.append(&pipeline)));
    }
}
