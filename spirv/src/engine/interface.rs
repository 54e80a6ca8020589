//! A module's entry points.

use std::collections::BTreeMap;

use spirv::ExecutionMode;

use super::*;
use crate::Stage;

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub instruction: Instruction<'a>,
    pub stage: Stage,
    pub function: Id,
    pub name: &'a [u8],
    pub interface: &'a [Id],
}

#[derive(Clone, Copy)]
pub struct Mode<'a> {
    pub instruction: Instruction<'a>,
    pub function: Id,
    pub which: Option<ExecutionMode>,
    pub operands: &'a [u32],
}

impl<'a> Module<'a> {
    pub fn entries(&self) -> Result<Vec<Entry<'a>>, Damage> {
        let entry = |instruction: Instruction<'a>| {
            let ([model, function], (name, interface)) =
                (instruction.take()?, instruction.string(2)?);
            Ok(Entry { instruction, stage: Stage::of(model), function, name, interface })
        };
        self.preamble().filter(|it| it.is(Op::EntryPoint)).map(entry).collect()
    }

    pub fn modes(&self) -> impl Iterator<Item = Mode<'a>> + use<'a> {
        let modes =
            self.preamble().filter(|it| it.is(Op::ExecutionMode) || it.is(Op::ExecutionModeId));
        modes.filter_map(|instruction| {
            let ([function, which], operands) = instruction.split().ok()?;
            Some(Mode { instruction, function, which: ExecutionMode::from_u32(which), operands })
        })
    }

    pub fn has_vulkan_memory_model(&self) -> bool {
        let model = self.memory_model().and_then(Instruction::take);
        model.is_ok_and(|[_, model]| model == spirv::MemoryModel::Vulkan as u32)
    }

    /// Whether each function runs for one of the entry points that are `wanted`.
    pub fn functions_of(&self, wanted: impl Fn(&Entry) -> bool) -> Result<Vec<bool>> {
        let bodies = self.bodies()?;
        let entries = self.entries()?.into_iter().filter(wanted);
        let roots: Result<Vec<usize>> = entries.map(|it| bodies.function(it.function)).collect();
        bodies.reached_from(roots?)
    }

    /// For each of the functions `roots`, the `wanted` ids that it or its callees use, sorted.
    pub fn used_by(
        &self,
        roots: &[usize],
        wanted: impl IntoIterator<Item = Id>,
    ) -> Result<Vec<Vec<Id>>> {
        let mut is_wanted = ById::of(self);
        wanted.into_iter().for_each(|id| _ = is_wanted.set(id, true));
        let bodies = self.bodies()?;
        let order = bodies.callees_first(roots.iter().copied())?;
        let mut users = BTreeMap::<Id, Vec<usize>>::new();
        for (instruction, id) in self.uses(|id| is_wanted.get(id)) {
            users.entry(id).or_default().extend(bodies.function_at(instruction.offset));
        }
        // One walk down the calls serves as many roots as a mask has bits.
        let mut used = vec![Vec::new(); roots.len()];
        for (roots, used) in roots.chunks(128).zip(used.chunks_mut(128)) {
            let mut masks = vec![0u128; bodies.functions.len()];
            roots.iter().enumerate().for_each(|(bit, &root)| masks[root] |= 1 << bit);
            for &caller in order.iter().rev() {
                bodies.calls_in(caller).iter().for_each(|call| masks[call.callee] |= masks[caller]);
            }
            for (&id, users) in &users {
                let mut mask = users.iter().fold(0, |mask, &user| mask | masks[user]);
                while mask != 0 {
                    used[mask.trailing_zeros() as usize].push(id);
                    mask &= mask - 1;
                }
            }
        }
        Ok(used)
    }
}
