//! The pipelines that wait to be rebuilt, and how the latest change has fared.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::{Arc, Weak};

use vkmend_formats::live::Problem;

use super::pipeline::{AppHandle, LivePipeline};

#[derive(Default)]
pub(super) struct Queue {
    urgent: VecDeque<Weak<LivePipeline>>,
    idle: VecDeque<Weak<LivePipeline>>,
    /// How many of each are being rebuilt.
    running: [usize; 2],
    /// Those that the latest change has swapped, and when.
    pub swaps: HashMap<AppHandle, u64>,
    pub problems: BTreeSet<Problem>,
}

impl Queue {
    /// Adds `pipelines` to those that wait, and puts first the ones that are in use.
    pub(super) fn sort_in(
        &mut self,
        pipelines: &[Arc<LivePipeline>],
        is_in_use: impl Fn(&LivePipeline) -> bool,
    ) {
        let mut waiting = Vec::from_iter(self.urgent.drain(..).chain(self.idle.drain(..)));
        waiting.extend(pipelines.iter().map(Arc::downgrade));
        let mut seen = HashSet::new();
        for weak in waiting.into_iter().filter(|weak| seen.insert(weak.as_ptr())) {
            match weak.upgrade().map(|pipeline| is_in_use(&pipeline)) {
                Some(true) => self.urgent.push_back(weak),
                Some(false) => self.idle.push_back(weak),
                None => {}
            }
        }
    }

    pub(super) fn push_urgent(&mut self, pipeline: &Arc<LivePipeline>) {
        self.urgent.push_back(Arc::downgrade(pipeline));
    }

    /// The next one, and whether it is urgent. It counts as waiting until [`Self::finish`].
    pub(super) fn start(&mut self, only_urgent: bool) -> Option<(Weak<LivePipeline>, bool)> {
        let urgent = self.urgent.pop_front().map(|pipeline| (pipeline, true));
        let next = urgent.or_else(|| Some((self.idle.pop_front_if(|_| !only_urgent)?, false)))?;
        self.running[usize::from(next.1)] += 1;
        Some(next)
    }

    pub(super) fn finish(&mut self, was_urgent: bool) {
        self.running[usize::from(was_urgent)] -= 1;
    }

    pub(super) fn urgent(&self) -> usize {
        self.urgent.len() + self.running[1]
    }

    pub(super) fn waiting(&self) -> usize {
        self.urgent() + self.idle.len() + self.running[0]
    }
}
