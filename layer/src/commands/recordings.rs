//! When a pipeline that was swapped out can be destroyed, and what a command buffer has bound.
//!
//! A command buffer can hold only what was in service at some time during its recording, and
//! holds that until it is recorded again or freed. So as a rule binds note nothing.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use ash::vk;

use super::clock::now;

pub(crate) struct Recordings<T> {
    buffers: HashMap<vk::CommandBuffer, Buffer>,
    /// Each with the time for which it was in service.
    retired: Vec<(T, Range<u64>)>,
}

struct Buffer {
    pool: vk::CommandPool,
    recorded: Range<u64>,
    bound: BTreeMap<Point, Bind>,
}

/// Where a pipeline or a shader object is bound.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Point {
    Pipeline(vk::PipelineBindPoint),
    Stage(vk::ShaderStageFlags),
}

/// The handle that the application bound, and the one that the driver got for it.
#[derive(Clone, Copy)]
pub(crate) struct Bind {
    pub point: Point,
    pub asked: u64,
    pub given: u64,
}

impl<T> Default for Recordings<T> {
    fn default() -> Self {
        Self { buffers: HashMap::new(), retired: Vec::new() }
    }
}

impl<T> Recordings<T> {
    pub(crate) fn allocate(&mut self, pool: vk::CommandPool, buffers: &[vk::CommandBuffer]) {
        let new = || Buffer { pool, recorded: 0..0, bound: BTreeMap::new() };
        self.buffers.extend(buffers.iter().map(|&it| (it, new())));
    }

    pub(crate) fn free(&mut self, buffers: &[vk::CommandBuffer]) {
        buffers.iter().for_each(|buffer| _ = self.buffers.remove(buffer));
    }

    pub(crate) fn free_pool(&mut self, pool: vk::CommandPool) {
        self.buffers.retain(|_, buffer| buffer.pool != pool);
    }

    pub(crate) fn begin(&mut self, buffer: vk::CommandBuffer) {
        self.buffers
            .entry(buffer)
            .and_modify(|it| (it.recorded, it.bound) = (now()..u64::MAX, BTreeMap::new()));
    }

    pub(crate) fn bind(&mut self, buffer: vk::CommandBuffer, bind: Bind) {
        self.buffers.entry(buffer).and_modify(|it| _ = it.bound.insert(bind.point, bind));
    }

    /// The latest bind that was noted at each point.
    pub(crate) fn bound(&self, buffer: vk::CommandBuffer) -> Vec<Bind> {
        self.buffers.get(&buffer).iter().flat_map(|it| it.bound.values().copied()).collect()
    }

    pub(crate) fn end(&mut self, buffer: vk::CommandBuffer) {
        self.buffers.entry(buffer).and_modify(|it| it.recorded.end = now() + 1);
    }

    pub(crate) fn retire(&mut self, object: T, in_service: Range<u64>) {
        self.retired.push((object, in_service));
    }

    /// Takes out what no command buffer can hold.
    pub(crate) fn sweep(&mut self) -> Vec<T> {
        if self.retired.is_empty() {
            return Vec::new();
        }
        // For each recording in the order of their starts, the latest end so far.
        let mut spans = Vec::from_iter(self.buffers.values().map(|it| it.recorded.clone()));
        spans.sort_unstable_by_key(|span| span.start);
        (1..spans.len()).for_each(|at| spans[at].end = spans[at].end.max(spans[at - 1].end));
        let is_free = |(_, time): &mut (T, Range<u64>)| {
            let begun_in_time = &spans[..spans.partition_point(|span| span.start < time.end)];
            begun_in_time.last().is_none_or(|span| span.end <= time.start)
        };
        self.retired.extract_if(.., is_free).map(|(object, _)| object).collect()
    }
}

#[cfg(test)]
mod tests {
    use ash::vk::Handle;

    use super::super::clock::tick;
    use super::*;

    #[test]
    fn an_object_stays_for_the_recordings_that_met_it_and_no_others() {
        let (mut all, pool) = (Recordings::default(), vk::CommandPool::from_raw(1));
        let [old, open, late] = [1, 2, 3].map(vk::CommandBuffer::from_raw);
        all.allocate(pool, &[old, open, late]);
        let first = now();
        all.begin(old);
        all.end(old);
        let second = tick();
        let third = tick();
        all.begin(open);
        let [fourth, fifth] = [tick(), tick()];
        all.begin(late);
        [first..second, second..third, third..fourth, fourth..fifth]
            .into_iter()
            .zip(1..)
            .for_each(|(time, name)| all.retire(name, time));
        assert_eq!(all.sweep(), [2]);
        all.end(open);
        assert_eq!(all.sweep(), [0; 0]);
        all.begin(open);
        assert_eq!(all.sweep(), [3, 4]);
        all.free_pool(pool);
        assert_eq!(all.sweep(), [1]);
    }
}
