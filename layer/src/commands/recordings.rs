//! When a pipeline that was swapped out can be destroyed.
//!
//! A command buffer can hold only what was on the board at some time during its recording, and
//! holds that until it is recorded again or freed. So binds need note nothing.

use std::collections::HashMap;
use std::ops::Range;

use ash::vk;

use super::board::now;

pub(super) struct Recordings<T> {
    buffers: HashMap<vk::CommandBuffer, Buffer>,
    /// Each with the time for which it was on the board.
    retired: Vec<(T, Range<u64>)>,
}

struct Buffer {
    pool: vk::CommandPool,
    recorded: Range<u64>,
}

impl<T> Default for Recordings<T> {
    fn default() -> Self {
        Self { buffers: HashMap::new(), retired: Vec::new() }
    }
}

impl<T> Recordings<T> {
    pub(super) fn allocate(&mut self, pool: vk::CommandPool, buffers: &[vk::CommandBuffer]) {
        self.buffers.extend(buffers.iter().map(|&it| (it, Buffer { pool, recorded: 0..0 })));
    }

    pub(super) fn free(&mut self, buffers: &[vk::CommandBuffer]) {
        buffers.iter().for_each(|buffer| _ = self.buffers.remove(buffer));
    }

    pub(super) fn free_pool(&mut self, pool: vk::CommandPool) {
        self.buffers.retain(|_, buffer| buffer.pool != pool);
    }

    pub(super) fn begin(&mut self, buffer: vk::CommandBuffer) {
        self.buffers.entry(buffer).and_modify(|it| it.recorded = now()..u64::MAX);
    }

    pub(super) fn end(&mut self, buffer: vk::CommandBuffer) {
        self.buffers.entry(buffer).and_modify(|it| it.recorded.end = now() + 1);
    }

    pub(super) fn retire(&mut self, object: T, on_the_board: Range<u64>) {
        self.retired.push((object, on_the_board));
    }

    /// Takes out what no command buffer can hold.
    pub(super) fn sweep(&mut self) -> Vec<T> {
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

    use super::super::board::tick;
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
