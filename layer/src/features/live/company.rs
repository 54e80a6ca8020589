//! Which shader objects are bound together. It is noted only while binds are counted.

use std::collections::{BTreeMap, HashMap, HashSet};

use ash::vk::{self, Handle, ShaderStageFlags as Bit};

#[derive(Default)]
pub(super) struct Company {
    bound: HashMap<vk::CommandBuffer, BTreeMap<Bit, vk::ShaderEXT>>,
    pub groups: HashSet<Vec<vk::ShaderEXT>>,
}

impl Company {
    pub(super) fn note(
        &mut self,
        commands: vk::CommandBuffer,
        stages: &[Bit],
        all: &[vk::ShaderEXT],
    ) {
        let bound = self.bound.entry(commands).or_default();
        let pairs = stages.iter().copied().zip(all.iter().copied());
        bound.extend(pairs.filter(|&(stage, _)| stage != Bit::COMPUTE));
        // Draws are not hooked, and this stage is as a rule the last to be bound.
        if stages.contains(&Bit::FRAGMENT) {
            self.groups.insert(bound.values().copied().filter(|it| !it.is_null()).collect());
        }
    }
}
