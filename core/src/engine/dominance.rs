//! A tree that grows by leaves, and finds common ancestors in logarithmic time.

#[derive(Clone, Copy, Default)]
struct Node {
    parent: usize,
    /// An ancestor further up, by the skew-binary rule that keeps every search short.
    jump: usize,
    depth: usize,
}

pub(super) struct Tree(Vec<Node>);

impl Tree {
    /// Each node starts as a root.
    pub(super) fn new(nodes: usize) -> Self {
        Self((0..nodes).map(|node| Node { parent: node, jump: node, depth: 0 }).collect())
    }

    pub(super) fn attach(&mut self, leaf: usize, parent: usize) {
        let above = self.0[parent];
        let jumped = self.0[above.jump];
        let even = above.depth - jumped.depth == jumped.depth - self.0[jumped.jump].depth;
        let jump = if even { jumped.jump } else { parent };
        self.0[leaf] = Node { parent, jump, depth: above.depth + 1 };
    }

    /// A root's is itself.
    pub(super) fn parent(&self, node: usize) -> usize {
        self.0[node].parent
    }

    pub(super) fn is_ancestor(&self, above: usize, node: usize) -> bool {
        self.rise(node, self.0[above].depth) == above
    }

    /// Of two nodes with one root.
    pub(super) fn common_ancestor(&self, a: usize, b: usize) -> usize {
        let (mut a, mut b) = (self.rise(a, self.0[b].depth), self.rise(b, self.0[a].depth));
        while a != b && self.0[a].depth > 0 {
            let (x, y) = (self.0[a], self.0[b]);
            (a, b) = if x.jump == y.jump { (x.parent, y.parent) } else { (x.jump, y.jump) };
        }
        a
    }

    fn rise(&self, mut node: usize, depth: usize) -> usize {
        while self.0[node].depth > depth {
            let Node { parent, jump, .. } = self.0[node];
            node = if self.0[jump].depth < depth { parent } else { jump };
        }
        node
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
        for _ in 0..2000 {
            let (a, b) = (rng.usize(..300), rng.usize(..300));
            let above_b = path(b);
            assert_eq!(tree.is_ancestor(a, b), above_b.contains(&a));
            assert_eq!(
                Some(tree.common_ancestor(a, b)),
                path(a).into_iter().find(|it| above_b.contains(it))
            );
        }
    }
}
