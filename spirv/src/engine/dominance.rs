//! A tree that grows by leaves, and finds common ancestors in logarithmic time.

use std::ops::Range;

#[derive(Clone, Copy, Default)]
struct Node {
    parent: u32,
    /// An ancestor further up, by the skew-binary rule that keeps every search short.
    jump: u32,
    depth: u32,
}

pub(super) struct Tree(Vec<Node>);

impl Tree {
    /// Each node starts as a root.
    pub(super) fn new(nodes: usize) -> Self {
        Self((0..nodes as u32).map(|node| Node { parent: node, jump: node, depth: 0 }).collect())
    }

    fn node(&self, index: u32) -> Node {
        self.0[index as usize]
    }

    #[inline]
    pub(super) fn attach(&mut self, leaf: usize, parent: usize) {
        let (above, parent) = (self.0[parent], parent as u32);
        let jumped = self.node(above.jump);
        let even = above.depth - jumped.depth == jumped.depth - self.node(jumped.jump).depth;
        let jump = std::hint::select_unpredictable(even, jumped.jump, parent);
        self.0[leaf] = Node { parent, jump, depth: above.depth + 1 };
    }

    /// A root's is itself.
    pub(super) fn parent(&self, node: usize) -> usize {
        self.0[node].parent as usize
    }

    pub(super) fn is_ancestor(&self, above: usize, node: usize) -> bool {
        self.rise(node, self.0[above].depth) as usize == above
    }

    /// Of two nodes with one root.
    pub(super) fn common_ancestor(&self, a: usize, b: usize) -> usize {
        let (mut a, mut b) = (self.rise(a, self.0[b].depth), self.rise(b, self.0[a].depth));
        while a != b && self.node(a).depth > 0 {
            let (x, y) = (self.node(a), self.node(b));
            (a, b) = if x.jump == y.jump { (x.parent, y.parent) } else { (x.jump, y.jump) };
        }
        a as usize
    }

    fn rise(&self, node: usize, depth: u32) -> u32 {
        let mut node = node as u32;
        while self.node(node).depth > depth {
            let Node { parent, jump, .. } = self.node(node);
            node = if self.node(jump).depth < depth { parent } else { jump };
        }
        node
    }

    /// Numbers the nodes from 1, and gives each the numbers of its subtree, which start with its
    /// own. `order` has parents before their children. A node that it lacks gets `0..0`.
    pub(super) fn subtrees(&self, order: &[usize]) -> Vec<Range<u32>> {
        let mut sizes = vec![1; self.0.len()];
        for &node in order.iter().rev().filter(|&&it| self.parent(it) != it) {
            sizes[self.parent(node)] += sizes[node];
        }
        // Each range grows as its children take their share of it.
        let (mut subtrees, mut roots) = (vec![0..0; self.0.len()], 1);
        for &node in order {
            let parent = self.parent(node);
            let end = if parent == node { &mut roots } else { &mut subtrees[parent].end };
            let own = std::mem::replace(end, *end + sizes[node]);
            subtrees[node] = own..own + 1;
        }
        subtrees
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_walking_up() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut tree = Tree::new(300);
        (1..300usize).for_each(|leaf| tree.attach(leaf, rng.usize(leaf.saturating_sub(4)..leaf)));
        let path = |node| {
            Vec::from_iter(std::iter::successors(Some(node), |&it| {
                (it != 0).then(|| tree.parent(it))
            }))
        };
        let subtrees = tree.subtrees(&Vec::from_iter(0..300));
        for _ in 0..2000 {
            let (a, b) = (rng.usize(..300), rng.usize(..300));
            let above_b = path(b);
            assert_eq!(tree.is_ancestor(a, b), above_b.contains(&a));
            assert_eq!(subtrees[a].contains(&subtrees[b].start), above_b.contains(&a));
            assert_eq!(
                Some(tree.common_ancestor(a, b)),
                path(a).into_iter().find(|it| above_b.contains(it))
            );
        }
    }
}
