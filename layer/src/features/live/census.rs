//! Which shaders a program has, how often each is bound, and with which others.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::Ordering::Relaxed;

use ash::vk::ShaderStageFlags as Bit;
use vkmend_formats::ShaderId;
use vkmend_formats::live::ShaderUse;
use vkmend_spirv::Stage;

use super::company::Company;
use super::engine::Engine;
use super::node::{self, Key};
use crate::process::guard::lock;
use crate::vulkan::usage::stage_of;

/// A count of one device's binds that has begun.
pub(super) struct Count {
    before: HashMap<Key, u64>,
    pub frames: u64,
}

/// The shaders of all devices.
#[derive(Default)]
pub(super) struct Roll(BTreeMap<ShaderId, Entry>);

struct Entry {
    about: ShaderUse,
    stages: BTreeSet<Stage>,
    /// In any pipeline, and in those that were bound.
    company: [BTreeSet<(Stage, ShaderId)>; 2],
}

impl Count {
    pub(super) fn begin(engine: &Engine) -> Self {
        let binds = |key| Some((key, engine.slot(key)?.binds()));
        let before = engine.nodes().iter().filter_map(|node| binds(node.key)).collect();
        for board in [&engine.pipelines, &engine.objects] {
            board.counters.fetch_add(1, Relaxed);
        }
        Self { before, frames: engine.frames() }
    }
}

impl Roll {
    /// Adds a device's shaders, and ends its count if one was begun.
    pub(super) fn add(&mut self, engine: &Engine, count: Option<Count>) {
        for board in count.iter().flat_map(|_| [&engine.pipelines, &engine.objects]) {
            board.counters.fetch_sub(1, Relaxed);
        }
        for node in engine.nodes() {
            let slot = engine.slot(node.key);
            let binds = slot.zip(count.as_ref()).map_or(0, |(slot, count)| {
                slot.binds().saturating_sub(count.before.get(&node.key).copied().unwrap_or(0))
            });
            if count.is_some() {
                node.was_counted.store(binds > 0, Relaxed);
            }
            let stages = node.all_stages();
            for stage in &stages {
                let entry = self.0.entry(stage.id()).or_insert_with(|| Entry::new(stage));
                entry.stages.insert(stage_of(stage.bit));
                let about = &mut entry.about;
                about.binds += binds;
                about.was_bound |= slot.is_some_and(|slot| slot.is_bound_since(0));
                about.needs_restart =
                    about.needs_restart.take().or(node.obstacle().map(Into::into));
            }
            self.introduce(&stages, binds > 0);
        }
        let groups = lock(&engine.company).groups.clone();
        for group in groups {
            let nodes = Vec::from_iter(group.iter().filter_map(|&it| engine.node(Key::Object(it))));
            self.introduce(&Vec::from_iter(nodes.iter().flat_map(|node| &node.stages)), true);
        }
        if !engine.objects.is_counting() {
            *lock(&engine.company) = Company::default();
        }
    }

    fn introduce(&mut self, stages: &[&node::Stage], were_bound: bool) {
        // A ray-tracing pipeline may have thousands, which are not drawn together.
        let drawn = Bit::ALL_GRAPHICS | Bit::TASK_EXT | Bit::MESH_EXT;
        let stages = stages.iter().filter(|stage| drawn.contains(stage.bit));
        for stage in stages.clone() {
            let others = stages.clone().filter(|other| other.bit != stage.bit);
            if let Some(entry) = self.0.get_mut(&stage.id()) {
                let company = &mut entry.company[usize::from(were_bound)];
                company.extend(others.map(|other| (stage_of(other.bit), other.id())));
            }
        }
    }

    pub(super) fn finish(self) -> Vec<ShaderUse> {
        let finish = |Entry { about, stages, company: [idle, bound] }| ShaderUse {
            stages: Vec::from_iter(stages),
            drawn_with: Vec::from_iter(if bound.is_empty() { idle } else { bound }),
            ..about
        };
        self.0.into_values().map(finish).collect()
    }
}

impl Entry {
    fn new(stage: &node::Stage) -> Self {
        let (shader, state) = (stage.shader.shader(), lock(&stage.shader.state).clone());
        let about = ShaderUse {
            id: shader.id(),
            name: shader.summary().and_then(|summary| summary.name.clone()),
            stages: Vec::new(),
            bytes: size_of_val(shader.code()),
            chosen: state.chosen.to_string(),
            applied: state.applied.iter().map(|pass| state.applied.spell(pass)).collect(),
            is_replaced: state.wish.replacement.is_some(),
            binds: 0,
            was_bound: false,
            drawn_with: Vec::new(),
            needs_restart: None,
        };
        Self { about, stages: BTreeSet::new(), company: Default::default() }
    }
}
