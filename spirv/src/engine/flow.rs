//! Control flow: edges, constructs and dominance. A block is an index of [`Bodies::blocks`].
//!
//! Nothing here recurses, since the stack is the application's.

use std::ops::{Index, Range};

use super::dominance::Tree;
use super::*;

pub struct Flow<'m> {
    pub module: &'m Module<'m>,
    pub bodies: &'m Bodies,
    places: Vec<Place>,
    successors: Edges,
    predecessors: Edges,
    /// The live blocks in structured order, function after function.
    order: Vec<usize>,
    orders: Vec<Range<usize>>,
    /// A block's index, plus 1.
    by_label: ById<u32>,
    dominators: Tree,
    /// With an edge from each header to its merge block and continue target.
    structure: Tree,
}

/// Where a block stands among the constructs.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// Of the construct that this block heads.
    pub merge: Option<usize>,
    /// Of the loop that this block heads.
    pub continue_target: Option<usize>,
    /// The header of the construct whose merge block this is.
    pub merges: Option<usize>,
    /// The header of the innermost construct around the block, other than its own.
    pub enclosing: Option<usize>,
    pub enclosing_loop: Option<usize>,
    /// In the continue construct of any loop around it, which nothing may leave early.
    pub in_continue: bool,
    /// A path of branches leads here from the entry.
    pub reachable: bool,
    /// Its index in the structured order. `None` for a dead block: one that is not reachable, and
    /// that no live construct names.
    pub rank: Option<usize>,
}

/// A list of blocks for each block.
#[derive(Default)]
struct Edges {
    /// Where each list starts, and where the last one ends.
    starts: Vec<u32>,
    blocks: Vec<usize>,
}

impl Edges {
    fn of(&self, block: usize) -> &[usize] {
        &self.blocks[self.starts[block] as usize..self.starts[block + 1] as usize]
    }

    /// Each list is sorted. `sources` has the block of each edge.
    fn reversed(&self, sources: &[u32]) -> Self {
        let (mut starts, mut blocks) = (vec![0; self.starts.len()], vec![0; self.blocks.len()]);
        self.blocks.iter().for_each(|&target| starts[target] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        // Each list is filled from its end.
        for (&source, &target) in sources.iter().zip(&self.blocks).rev() {
            starts[target] -= 1;
            blocks[starts[target] as usize] = source as usize;
        }
        Self { starts, blocks }
    }
}

impl Index<usize> for Flow<'_> {
    type Output = Place;

    fn index(&self, block: usize) -> &Place {
        &self.places[block]
    }
}

impl<'m> Flow<'m> {
    pub fn of(module: &'m Module<'m>) -> Result<Self> {
        let bodies = module.bodies()?;
        let count = bodies.blocks.len();
        let mut flow = Self {
            module,
            bodies,
            places: vec![Place::default(); count],
            successors: Edges::default(),
            predecessors: Edges::default(),
            order: Vec::with_capacity(count),
            orders: Vec::new(),
            by_label: ById::of(module),
            dominators: Tree::new(count),
            structure: Tree::new(count),
        };
        for (number, block) in (1..).zip(&bodies.blocks) {
            flow.by_label.set(block.label, number);
        }
        flow.read_edges()?;
        let mut seen = vec![false; count];
        for function in &bodies.functions {
            flow.put_in_order(function.blocks.start, &mut seen);
        }
        for rank in 0..flow.order.len() {
            flow.place(flow.order[rank]);
        }
        Ok(flow)
    }

    fn read_edges(&mut self) -> Result<()> {
        let blocks = &self.bodies.blocks;
        let mut last_source = vec![usize::MAX; blocks.len()];
        let (mut labels, mut sources) = (Vec::new(), Vec::with_capacity(2 * blocks.len()));
        self.successors.starts.reserve(blocks.len() + 1);
        self.successors.blocks.reserve(2 * blocks.len());
        for (index, block) in blocks.iter().enumerate() {
            let target = |flow: &Self, label| {
                let found =
                    flow.labelled(label).filter(|&it| blocks[it].function == block.function);
                found.ok_or_else(|| {
                    Error::unsupported(format!("%{label} is no block of its function"))
                })
            };
            let tail = self.module.at(block.tail);
            if tail.is(Op::LoopMerge) {
                self.places[index].continue_target = Some(target(self, tail.take::<2>()?[1])?);
            }
            if block.tail != block.terminator {
                self.places[index].merge = Some(target(self, tail.take::<1>()?[0])?);
            }

            let terminator = self.terminator(index);
            labels.clear();
            match terminator.op() {
                Some(Op::Branch) => labels.extend(terminator.take::<1>()?),
                Some(Op::BranchConditional) => labels.extend(&terminator.take::<3>()?[1..]),
                Some(Op::Switch) => self.module.each_use(terminator, |place, label| {
                    labels.extend((place > 0).then_some(label));
                })?,
                _ => {}
            }
            self.successors.starts.push(sources.len() as u32);
            for &label in &labels {
                let successor = target(self, label)?;
                if std::mem::replace(&mut last_source[successor], index) != index {
                    self.successors.blocks.push(successor);
                    sources.push(index as u32);
                }
            }
        }
        self.successors.starts.push(sources.len() as u32);
        self.predecessors = self.successors.reversed(&sources);
        Ok(())
    }

    /// Reverse postorder, with each construct's blocks before its continue target and merge block.
    fn put_in_order(&mut self, entry: usize, seen: &mut [bool]) {
        let first = self.order.len();
        let mut stack = vec![(entry, false)];
        while let Some((block, finished)) = stack.pop() {
            if finished {
                self.order.push(block);
            } else if !std::mem::replace(&mut seen[block], true) {
                let Place { merge, continue_target, .. } = self[block];
                let next =
                    self.successors(block).iter().copied().chain(continue_target).chain(merge);
                stack.push((block, true));
                stack.extend(next.filter(|&it| !seen[it]).map(|it| (it, false)));
            }
        }
        self.order[first..].reverse();
        for rank in first..self.order.len() {
            self.places[self.order[rank]].rank = Some(rank);
        }
        self.places[entry].reachable = true;
        self.orders.push(first..self.order.len());
    }

    /// Every block before this one in the order has its place.
    fn place(&mut self, block: usize) {
        // A header has already claimed the blocks that it names.
        let is_claimed = self.parent(block) != block;
        let (mut dominator, mut parent) = (None, None);
        for entry in self.entries(block) {
            let join = |tree: &Tree, known: Option<_>| {
                Some(known.map_or(entry, |known| tree.common_ancestor(known, entry)))
            };
            if self[entry].reachable {
                dominator = join(&self.dominators, dominator);
            }
            if !is_claimed {
                parent = join(&self.structure, parent);
            }
        }
        if let Some(dominator) = dominator {
            self.dominators.attach(block, dominator);
            self.places[block].reachable = true;
        }
        if let Some(parent) = parent {
            self.structure.attach(block, parent);
        }
        let parent = self.parent(block);
        let mut around = self[parent];
        if around.merge == Some(block) && parent != block {
            self.places[block].merges = Some(parent);
        } else if around.merge.is_some() && parent != block {
            around.enclosing = Some(parent);
            if let Some(target) = around.continue_target {
                around.enclosing_loop = Some(parent);
                around.in_continue |= target == block || target == parent;
            }
        }
        let place = &mut self.places[block];
        (place.enclosing, place.enclosing_loop) = (around.enclosing, around.enclosing_loop);
        place.in_continue = around.in_continue;
        for named in [place.merge, place.continue_target].into_iter().flatten() {
            if self.is_forward(block, named) {
                self.structure.attach(named, block);
            }
        }
    }

    pub fn block(&self, block: usize) -> &'m Block {
        &self.bodies.blocks[block]
    }

    pub fn label(&self, block: usize) -> Id {
        self.block(block).label
    }

    pub fn labelled(&self, label: Id) -> Option<usize> {
        (self.by_label.get(label) as usize).checked_sub(1)
    }

    pub fn function_of(&self, block: usize) -> &'m Function {
        &self.bodies.functions[self.block(block).function]
    }

    pub fn terminator(&self, block: usize) -> Instruction<'m> {
        self.module.at(self.block(block).terminator)
    }

    /// The live blocks of all functions. Only a back edge leads to an earlier one.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    pub fn order_of(&self, function: usize) -> &[usize] {
        &self.order[self.orders[function].clone()]
    }

    /// Each once.
    pub fn successors(&self, block: usize) -> &[usize] {
        self.successors.of(block)
    }

    /// Each once, in the module's order, dead ones too.
    pub fn predecessors(&self, block: usize) -> &[usize] {
        self.predecessors.of(block)
    }

    /// The live predecessors, but for a loop's back edge.
    pub fn entries(&self, block: usize) -> impl Iterator<Item = usize> {
        self.predecessors(block).iter().copied().filter(move |&it| self.is_forward(it, block))
    }

    /// The block from which the loop `header` goes round again.
    pub fn latch(&self, header: usize) -> Option<usize> {
        self.predecessors(header).iter().copied().find(|&it| self[it].rank >= self[header].rank)
    }

    pub fn is_forward(&self, from: usize, to: usize) -> bool {
        self[from].rank.is_some() && self[from].rank < self[to].rank
    }

    /// The header of the innermost loop that holds `block`, which may be that header.
    pub fn loop_of(&self, block: usize) -> Option<usize> {
        self[block].continue_target.map(|_| block).or(self[block].enclosing_loop)
    }

    /// Whether every path to the reachable `block` passes through `dominator`.
    pub fn dominates(&self, dominator: usize, block: usize) -> bool {
        self.dominators.is_ancestor(dominator, block)
    }

    /// By block: those that it dominates, as [`Tree::subtrees`] numbers them.
    pub(super) fn dominated(&self) -> Vec<Range<u32>> {
        self.dominators.subtrees(&self.order)
    }

    /// The nearest other block that dominates this one, or itself if none does.
    pub fn dominator(&self, block: usize) -> usize {
        self.dominators.parent(block)
    }

    /// As [`Self::dominator`], but a header stands just above its merge block and continue target.
    pub fn parent(&self, block: usize) -> usize {
        self.structure.parent(block)
    }
}
