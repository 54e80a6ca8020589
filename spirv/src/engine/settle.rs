//! Puts a function right after a pass has split its blocks or moved its edges.
//!
//! - A phi gets one value for each predecessor. A new predecessor takes that of the nearest old one
//!   before it in the module, which for the end of a split block is its start.
//! - A value that no longer dominates a use goes through a variable, which holds zero on the new
//!   paths. One that no variable can hold, such as a pointer or an image, is computed again.
//! - Blocks stand in structured order.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::StorageClass;

use super::dominated::Dominated;
use super::*;

/// How many instructions may be repeated for one use.
const MAX_REPEATS: usize = 64;

impl Upset {
    pub(super) fn by_splitting(module: &Module, block: &Block) -> Result<Self> {
        let is_tied =
            |it: Instruction| it.is(Op::SampledImage) || module.is_function_definition(it);
        if module.within(block.body..block.tail).any(is_tied) {
            return Ok(Self::Values);
        }
        let bodies = module.bodies()?;
        for (_, id) in module.possible_uses(module.at(block.terminator)) {
            let label = module.find(id)?.filter(|it| it.is(Op::Label));
            if label.is_some_and(|it| {
                bodies.block_at(it.offset).is_some_and(|next| bodies.blocks[next].body > it.end())
            }) {
                return Ok(Self::Phis);
            }
        }
        Ok(Self::Nothing)
    }
}

pub(super) fn settle(editor: &mut Editor, upsets: &FxHashMap<Id, Upset>) -> Result<()> {
    let flow = Flow::of(editor.module)?;
    let mut repair =
        Repair { flow: &flow, variables: FxHashMap::default(), annotations: None, repeats: 0 };
    let mut disordered = FxHashSet::default();
    let mut dominated = None;
    for function in &flow.bodies.functions {
        let Some(&upset) = upsets.get(&function.id) else { continue };
        let dominated = match upset {
            Upset::Values => {
                Some(dominated.get_or_insert_with(|| Dominated::new(&flow)).read(function)?)
            }
            _ => None,
        };
        for block in function.blocks.clone() {
            for phi in flow.module.phis(flow.block(block)) {
                repair.phi(editor, phi, block)?;
            }
            let Some(dominated) = dominated else { continue };
            if !dominated.is_surely_sound(block) {
                repair.block(editor, block)?;
            }
            let comes_early = |header: usize| flow[header].merge.is_some_and(|merge| merge < block);
            if flow.dominator(block) > block || flow[block].enclosing.is_some_and(comes_early) {
                disordered.insert(function.id);
            }
        }
    }
    if !disordered.is_empty() {
        editor.then(move |editor| put_in_order(editor, &disordered));
    }
    Ok(())
}

fn put_in_order(editor: &mut Editor, functions: &FxHashSet<Id>) -> Result<()> {
    let flow = Flow::of(editor.module)?;
    for (index, function) in flow.bodies.functions.iter().enumerate() {
        if functions.contains(&function.id) {
            let dead = function.blocks.clone().filter(|&block| flow[block].rank.is_none());
            let (first, last) = (function.blocks.start, function.blocks.end - 1);
            editor.edit(flow.block(first).start..flow.block(last).end, |b| {
                for block in
                    flow.order_of(index).iter().copied().chain(dead).map(|it| flow.block(it))
                {
                    b.verbatim(block.start..block.end);
                }
            });
        }
    }
    Ok(())
}

struct Repair<'a, 'm> {
    flow: &'a Flow<'m>,
    /// For each value that has had to be carried, its variable, if it can have one.
    variables: FxHashMap<Id, Option<Pointer>>,
    annotations: Option<Annotations<'m>>,
    repeats: usize,
}

/// Where a value is wanted.
#[derive(Clone, Copy)]
struct Site {
    block: usize,
    offset: usize,
}

impl<'m> Repair<'_, 'm> {
    fn block(&mut self, editor: &mut Editor, block: usize) -> Result<()> {
        let (module, words) = (self.flow.module, self.flow.block(block));
        let mut lacking = Vec::new();
        let entry = self.flow.function_of(block).blocks.start;
        for instruction in module.within(words.body..words.end) {
            if block != entry && module.is_function_definition(instruction) {
                editor.remove(instruction);
                editor.insert(self.flow.block(entry).tail, |b| {
                    b.like(instruction, instruction.operands())
                });
                continue;
            }
            module.each_possible_use(instruction, |place, id| {
                lacking.extend(self.out_of_reach(id, block).map(|_| place));
            });
            if lacking.is_empty() {
                continue;
            }
            module.each_use(instruction, |_, _| {})?;
            let mut operands = instruction.operands().to_vec();
            let site = Site { block, offset: instruction.offset.min(words.tail) };
            for place in lacking.drain(..) {
                self.repeats = 0;
                operands[place] = self.provide(editor, operands[place], site)?;
            }
            editor.substitute(instruction, |b| b.like(instruction, &operands));
        }
        Ok(())
    }

    fn phi(&mut self, editor: &mut Editor, phi: Instruction, block: usize) -> Result<()> {
        let flow = self.flow;
        let (head, incoming) = phi.split::<2>()?;
        let (pairs, parents) = (incoming.as_chunks().0, flow.predecessors(block));
        let is_right = |&[value, parent]: &[Id; 2]| {
            let parent = flow.labelled(parent).filter(|it| parents.binary_search(it).is_ok());
            parent.is_some_and(|it| self.out_of_reach(value, it).is_none())
        };
        if !pairs.is_empty() && pairs.len() == parents.len() && pairs.iter().all(is_right) {
            return Ok(());
        }
        let listed = |&[value, parent]: &[Id; 2]| Some((flow.labelled(parent)?, value));
        let mut listed: Vec<(usize, Id)> = pairs.iter().filter_map(listed).collect();
        listed.sort_unstable();
        let mut wanted = head.to_vec();
        for &parent in parents {
            let nearest = listed.partition_point(|&(it, _)| it <= parent).saturating_sub(1);
            let site = Site { block: parent, offset: flow.block(parent).tail };
            self.repeats = 0;
            let value = match listed.get(nearest) {
                Some(&(_, value)) => self.provide(editor, value, site)?,
                None => editor.declare_new(Op::Undef, &head[..1]),
            };
            wanted.extend([value, flow.label(parent)]);
        }
        let op = if parents.is_empty() { Op::Undef } else { Op::Phi };
        editor.substitute(phi, |b| b.instruction(op, &wanted));
        Ok(())
    }

    /// The definition of `id` and its block, if `block` may not use it.
    #[inline]
    fn out_of_reach(&self, id: Id, block: usize) -> Option<(Instruction<'m>, usize)> {
        let flow = self.flow;
        let offset = flow.module.offset_of(id).ok()??;
        let (here, function) = (flow.block(block), flow.function_of(block));
        if !(function.first_statement..function.words.end).contains(&offset)
            || (here.start..here.end).contains(&offset)
        {
            return None;
        }
        let definition = Some(flow.module.at(offset)).filter(|it| !it.is(Op::Label))?;
        let home = flow.bodies.block_at(offset)?;
        // SPIR-V wants this one in the block that uses it.
        let fits = !definition.is(Op::SampledImage)
            && (!flow[block].reachable || flow.dominates(home, block));
        (!fits).then_some((definition, home))
    }

    /// An id with the value of `id` that can be used at `site`.
    fn provide(&mut self, editor: &mut Editor, id: Id, site: Site) -> Result<Id> {
        let Some((definition, home)) = self.out_of_reach(id, site.block) else { return Ok(id) };
        if let Some(variable) = self.variable(editor, definition, home)? {
            return Ok(editor.insert(site.offset, |b| b.load(variable)));
        }
        self.repeats += 1;
        if self.repeats > MAX_REPEATS || !self.can_repeat(definition)? {
            return Err(Error::unsupported(format!("%{id} cannot be carried to where it is used")));
        }
        let mut uses = Vec::new();
        self.flow.module.each_use(definition, |place, id| uses.push((place, id)))?;
        let mut operands = definition.operands().to_vec();
        for (place, id) in uses {
            operands[place] = self.provide(editor, id, site)?;
        }
        operands[1] = editor.fresh_id();
        editor.insert(site.offset, |b| b.like(definition, &operands));
        let annotations = self.annotations.get_or_insert_with(|| Annotations::of(self.flow.module));
        annotations.copy(editor, id, operands[1]);
        Ok(operands[1])
    }

    fn variable(
        &mut self,
        editor: &mut Editor,
        definition: Instruction,
        home: usize,
    ) -> Result<Option<Pointer>> {
        let [type_id, id] = definition.take()?;
        if let Some(&known) = self.variables.get(&id) {
            return Ok(known);
        }
        // A pointer from a variable would be a variable pointer, which may do less.
        let variable = match Chain::of(definition) {
            Some(_) => None,
            None if definition.is(Op::BufferPointerEXT) => None,
            None => editor.local_for(self.flow.function_of(home), type_id)?,
        };
        if let Some(variable) = variable {
            let after = definition.end().max(self.flow.block(home).body);
            editor.insert_first(after, |b| b.store(variable, id));
        }
        self.variables.insert(id, variable);
        Ok(variable)
    }

    fn can_repeat(&self, definition: Instruction) -> Result<bool> {
        use Op::*;
        let Some(operation) = self.flow.module.operation(definition) else { return Ok(false) };
        Ok(match (definition.op(), operation.arguments) {
            (Some(Load), &[pointer, ..]) => {
                self.flow.module.storage_class(pointer)? == Some(StorageClass::UniformConstant)
            }
            (Some(ImageTexelPointer | UntypedImageTexelPointerEXT | BufferPointerEXT), _) => true,
            (Some(SampledImage | Image | Undef), _) => true,
            _ => operation.operator.is_pure() || Chain::of(definition).is_some(),
        })
    }
}
