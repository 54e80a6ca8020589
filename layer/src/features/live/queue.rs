//! The pipelines that wait to be rebuilt, and how the latest change has fared.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::{Arc, Weak};

use vkmend_formats::live::Problem;

use super::node::{Key, Node};

#[derive(Default)]
pub(super) struct Queue {
    urgent: VecDeque<Weak<Node>>,
    idle: VecDeque<Weak<Node>>,
    /// How many of each are being rebuilt.
    running: [usize; 2],
    /// Those that the latest change has swapped, and when.
    pub swaps: HashMap<Key, u64>,
    pub problems: BTreeSet<Problem>,
}

impl Queue {
    /// Adds `nodes` to those that wait, and puts first the ones that are in use.
    pub(super) fn sort_in(&mut self, nodes: &[Arc<Node>], is_in_use: impl Fn(&Node) -> bool) {
        let mut waiting = Vec::from_iter(self.urgent.drain(..).chain(self.idle.drain(..)));
        waiting.extend(nodes.iter().map(Arc::downgrade));
        let mut seen = HashSet::new();
        for weak in waiting.into_iter().filter(|weak| seen.insert(weak.as_ptr())) {
            match weak.upgrade().map(|node| is_in_use(&node)) {
                Some(true) => self.urgent.push_back(weak),
                Some(false) => self.idle.push_back(weak),
                None => {}
            }
        }
    }

    pub(super) fn push_urgent(&mut self, node: &Arc<Node>) {
        self.urgent.push_back(Arc::downgrade(node));
    }

    /// The next one, and whether it is urgent. It counts as waiting until [`Self::finish`].
    pub(super) fn start(&mut self, only_urgent: bool) -> Option<(Weak<Node>, bool)> {
        let urgent = self.urgent.pop_front().map(|node| (node, true));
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
