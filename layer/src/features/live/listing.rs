//! Which shaders a program has, how often each is bound, and with which others.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::Ordering::Relaxed;

use ash::vk::ShaderStageFlags as Bit;
use vkmend_formats::ShaderId;
use vkmend_formats::live::ShaderUse;
use vkmend_spirv::Stage;

use super::pipeline::{AppHandle, LiveStage};
use super::rebuilder::Rebuilder;
use super::shader::InUse;
use crate::process::guard::lock;
use crate::shader::compiles::Compiles;
use crate::vulkan::usage::stage_of;

/// A count of one device's binds that has begun.
pub(super) struct BindCount {
    before: HashMap<AppHandle, u64>,
    pub frames: u64,
}

/// The shaders of all devices.
#[derive(Default)]
pub(super) struct Listing(BTreeMap<ShaderId, ListedShader>);

struct ListedShader {
    about: ShaderUse,
    stages: BTreeSet<Stage>,
    /// In any pipeline, and in those that were bound.
    drawn_with: [BTreeSet<(Stage, ShaderId)>; 2],
}

impl BindCount {
    pub(super) fn begin(rebuilder: &Rebuilder) -> Self {
        let binds = |key| Some((key, rebuilder.slot(key)?.binds()));
        let before =
            rebuilder.pipelines().iter().filter_map(|pipeline| binds(pipeline.key)).collect();
        for table in [&rebuilder.pipelines, &rebuilder.objects] {
            table.counters.fetch_add(1, Relaxed);
        }
        Self { before, frames: rebuilder.frames() }
    }
}

impl Listing {
    /// Adds a device's shaders, and ends its count if one was begun.
    pub(super) fn add(&mut self, rebuilder: &Rebuilder, count: Option<BindCount>) {
        for table in count.iter().flat_map(|_| [&rebuilder.pipelines, &rebuilder.objects]) {
            table.counters.fetch_sub(1, Relaxed);
        }
        let compiles = rebuilder.mender.account.compiles.as_ref();
        for pipeline in rebuilder.pipelines() {
            let slot = rebuilder.slot(pipeline.key);
            let binds = slot.zip(count.as_ref()).map_or(0, |(slot, count)| {
                slot.binds().saturating_sub(count.before.get(&pipeline.key).copied().unwrap_or(0))
            });
            if count.is_some() {
                pipeline.was_counted.store(binds > 0, Relaxed);
            }
            let stages = pipeline.all_stages();
            for stage in &stages {
                let entry =
                    self.0.entry(stage.id()).or_insert_with(|| ListedShader::new(stage, compiles));
                entry.stages.insert(stage_of(stage.bit));
                let about = &mut entry.about;
                about.binds += binds;
                about.was_bound |= slot.is_some_and(|slot| slot.is_bound_since(0));
                about.needs_restart =
                    about.needs_restart.take().or(pipeline.obstacle().map(Into::into));
            }
            self.note_together(&stages, binds > 0);
        }
        let groups = lock(&rebuilder.groups).clone();
        for group in groups {
            let pipelines = Vec::from_iter(group.iter().filter_map(|&it| rebuilder.pipeline(it)));
            self.note_together(
                &Vec::from_iter(pipelines.iter().flat_map(|pipeline| &pipeline.stages)),
                true,
            );
        }
        if !rebuilder.objects.is_counting() {
            lock(&rebuilder.groups).clear();
        }
    }

    fn note_together(&mut self, stages: &[&LiveStage], were_bound: bool) {
        // A ray-tracing pipeline may have thousands, which are not drawn together.
        let drawn = Bit::ALL_GRAPHICS | Bit::TASK_EXT | Bit::MESH_EXT;
        let stages = stages.iter().filter(|stage| drawn.contains(stage.bit));
        for stage in stages.clone() {
            let others = stages.clone().filter(|other| other.bit != stage.bit);
            if let Some(entry) = self.0.get_mut(&stage.id()) {
                let known = &mut entry.drawn_with[usize::from(were_bound)];
                known.extend(others.map(|other| (stage_of(other.bit), other.id())));
            }
        }
    }

    pub(super) fn finish(self) -> Vec<ShaderUse> {
        let finish = |ListedShader { about, stages, drawn_with: [idle, bound] }| ShaderUse {
            stages: Vec::from_iter(stages),
            drawn_with: Vec::from_iter(if bound.is_empty() { idle } else { bound }),
            ..about
        };
        self.0.into_values().map(finish).collect()
    }
}

impl ListedShader {
    fn new(stage: &LiveStage, compiles: Option<&Compiles>) -> Self {
        let (shader, chosen) = (stage.shader.source.shader(), stage.shader.request().passes);
        let InUse { applied, ref replacement } = *lock(&stage.shader.in_use);
        let about = ShaderUse {
            id: shader.id(),
            name: compiles.and_then(|it| it.title(&shader)),
            compile_time: compiles.and_then(|it| it.time(shader.id())),
            stages: Vec::new(),
            bytes: size_of_val(shader.code()),
            chosen: chosen.to_string(),
            applied: applied.iter().map(|pass| applied.spell(pass)).collect(),
            is_replaced: replacement.is_some(),
            binds: 0,
            was_bound: false,
            drawn_with: Vec::new(),
            needs_restart: None,
        };
        Self { about, stages: BTreeSet::new(), drawn_with: Default::default() }
    }
}
