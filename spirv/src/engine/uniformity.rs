//! What may differ between the invocations of a workgroup or a draw: values, and control flow.
//!
//! It is one search of one graph: the [data flow](super::dataflow), and nodes for the control flow
//! in each block. Whatever is not reached from something that varies is provably uniform. Control
//! flow becomes uniform again at a merge block, unless some invocations left the construct by
//! another way.

use spirv::{AddressingModel, BuiltIn, Capability, Decoration, StorageClass};

use super::*;

pub struct Uniformity {
    /// Between ids, it is [`Module::dataflow`].
    pub graph: Graph,
    varies: ById<bool>,
    nodes: Nodes,
}

/// What may vary about a block.
#[derive(Clone, Copy)]
enum Aspect {
    /// Who arrives, by any edge but a back edge.
    Arrival,
    /// Who runs its code.
    Control,
    /// Who takes each of its edges.
    Departure,
    /// Of a header: who leaves its construct to return,
    Return,
    /// to break from or continue a loop around it,
    Loop,
    /// or to break from a switch around it.
    Switch,
    /// Of a function's first block: who is killed in that function.
    Kill,
}

/// Numbers the aspects of blocks from the module's bound on.
#[derive(Clone, Copy)]
struct Nodes(Id);

impl Nodes {
    const EACH: u32 = Aspect::Kill as u32 + 1;

    fn of(self, block: usize, aspect: Aspect) -> Id {
        self.0 + block as u32 * Self::EACH + aspect as u32
    }
}

impl Uniformity {
    pub fn of(flow: &Flow) -> Result<Self> {
        let nodes = Nodes(flow.module.bound());
        let mut graph = Graph::of(flow.module, flow.bodies.blocks.len() as u32 * Nodes::EACH);
        flow.module.link_arguments(&mut graph)?;
        let sources = varying_variables(flow.module)?;
        let [addressing] = flow.module.memory_model()?.take()?;
        let has_addresses = addressing != AddressingModel::Logical as u32
            || flow.module.declares(Capability::PhysicalStorageBufferAddresses);
        let mut analysis = Analysis { flow, graph, nodes, sources, has_addresses };
        for block in 0..flow.bodies.blocks.len() {
            analysis.code(block)?;
            if flow[block].rank.is_some() {
                analysis.edges(block);
            }
        }
        analysis.calls();
        let Analysis { graph, sources, .. } = analysis;
        Ok(Self { varies: graph.reach(sources, |_| true), graph, nodes })
    }

    pub fn value_varies(&self, id: Id) -> bool {
        self.varies.get(id)
    }

    /// Whether some invocations may run `block` without the others.
    pub fn control_varies(&self, block: usize) -> bool {
        self.varies.get(self.nodes.of(block, Aspect::Control))
    }

    /// For each reachable block whose control varies, the last one before it that all invocations
    /// run, if its function has one.
    pub fn anchors(&self, flow: &Flow) -> Vec<Option<usize>> {
        let mut anchors = vec![None; flow.bodies.blocks.len()];
        for &block in
            flow.order().iter().filter(|&&it| flow[it].reachable && self.control_varies(it))
        {
            let parent = flow.parent(block);
            anchors[block] =
                if self.control_varies(parent) { anchors[parent] } else { Some(parent) };
        }
        anchors
    }
}

struct Analysis<'a, 'm> {
    flow: &'a Flow<'m>,
    graph: Graph,
    nodes: Nodes,
    /// What varies of itself.
    sources: Vec<Id>,
    /// Without them, no load needs its pointer looked up.
    has_addresses: bool,
}

impl Analysis<'_, '_> {
    fn link(&mut self, (from, cause): (usize, Aspect), (to, effect): (usize, Aspect)) {
        self.graph.link(self.nodes.of(from, cause), self.nodes.of(to, effect));
    }

    fn code(&mut self, block: usize) -> Result<()> {
        let (module, words) = (self.flow.module, self.flow.block(block));
        let control = self.nodes.of(block, Aspect::Control);
        let (function, is_live) = (self.flow.function_of(block), self.flow[block].rank.is_some());
        module.link_data(&mut self.graph, function, self.flow.terminator(block))?;
        for instruction in module.within(module.at(words.start).end()..words.tail) {
            module.link_data(&mut self.graph, function, instruction)?;
            match (instruction.op(), instruction.operands()) {
                _ if !is_live => {}
                (Some(Op::Phi), [_, result, incoming @ ..]) => {
                    let parents = incoming.iter().skip(1).step_by(2);
                    for parent in parents.filter_map(|&label| self.flow.labelled(label)) {
                        self.graph.link(self.nodes.of(parent, Aspect::Departure), *result);
                    }
                }
                (Some(Op::Store), &[pointer, ..]) => {
                    let variable = module.local_base(pointer)?;
                    variable.into_iter().for_each(|it| self.graph.link(control, it));
                }
                (Some(Op::Load), &[_, result, pointer, ..]) => {
                    let is_physical = self.has_addresses
                        && module.storage_class(pointer)?
                            == Some(StorageClass::PhysicalStorageBuffer);
                    self.sources.extend(is_physical.then_some(result));
                }
                (Some(Op::Line | Op::Variable | Op::AccessChain), _) => {}
                (Some(op), _) if Operator::Core(op).is_pure() => {}
                _ if module.operation(instruction).is_some_and(|it| follows_its_arguments(&it)) => {
                }
                _ if module.is_non_semantic(instruction) || module.is_debug_info(instruction) => {}
                // Its result may be anything, and so may a variable that it is given.
                _ => {
                    self.sources.extend(module.defined_by(instruction)?);
                    module.each_local_given(instruction, |variable| self.sources.push(variable))?;
                }
            }
        }
        Ok(())
    }

    fn edges(&mut self, block: usize) {
        use Aspect::*;
        let flow = self.flow;
        let (terminator, function) = (flow.terminator(block), flow.function_of(block));
        self.link((block, Arrival), (block, Control));
        self.link((block, Control), (block, Departure));
        match (flow.successors(block), terminator.operands()) {
            ([], _) if terminator.is(Op::Unreachable) => {}
            ([], _) => {
                self.escape((block, Departure), block, Return);
                self.graph.link(self.nodes.of(block, Departure), function.id);
                if terminator.is_kill() {
                    self.link((block, Departure), (function.blocks.start, Kill));
                }
            }
            ([_, _, ..], &[condition, ..]) => {
                self.graph.link(condition, self.nodes.of(block, Departure))
            }
            _ => {}
        }
        let innermost_loop = flow.loop_of(block);
        for &target in flow.successors(block) {
            let merged = flow[target].merges;
            if !flow.is_forward(block, target) {
                self.link((block, Departure), (target, Control));
            } else if merged.is_none() {
                self.link((block, Departure), (target, Arrival));
            }
            if innermost_loop
                .is_some_and(|it| merged == Some(it) || flow[it].continue_target == Some(target))
            {
                self.escape((block, Departure), block, Loop);
            } else if merged.is_some_and(|header| flow.terminator(header).is(Op::Switch)) {
                self.escape((block, Departure), block, Switch);
            }
        }
        if let Some(merge) = flow[block].merge {
            let is_loop = flow[block].continue_target.is_some();
            self.link((block, if is_loop { Arrival } else { Control }), (merge, Arrival));
            for way in [Return, Loop, Switch] {
                self.link((block, way), (merge, Arrival));
                if let Some(outer) = flow[block].enclosing {
                    self.escape((block, way), outer, way);
                }
            }
        }
    }

    /// Those of `cause` leave the innermost construct that holds `block`, unless it is the very loop
    /// or switch that this `way` leads to the end of.
    fn escape(&mut self, cause: (usize, Aspect), block: usize, way: Aspect) {
        let flow = self.flow;
        let Some(header) = flow[block].merge.map(|_| block).or(flow[block].enclosing) else {
            return;
        };
        let ends_here = match way {
            Aspect::Loop => flow[header].continue_target.is_some(),
            Aspect::Switch => flow.terminator(header).is(Op::Switch),
            _ => false,
        };
        if !ends_here {
            self.link(cause, (header, way));
        }
    }

    fn calls(&mut self) {
        use Aspect::*;
        let flow = self.flow;
        for call in &flow.bodies.calls {
            let callee = &flow.bodies.functions[call.callee];
            let kill = (callee.blocks.start, Kill);
            self.link((call.block, Control), (callee.blocks.start, Arrival));
            self.link(kill, (call.block, Control));
            self.link(kill, (flow.function_of(call.block).blocks.start, Kill));
            self.escape(kill, call.block, Return);
            if !call.direct {
                self.sources.push(self.nodes.of(callee.blocks.start, Arrival));
                self.sources.extend(flow.module.parameters(callee));
            }
        }
    }
}

/// Whether equal arguments give equal results. For a pointer that includes what it points to.
fn follows_its_arguments(operation: &Operation) -> bool {
    use Op::*;
    operation.operator.is_pure()
        || Chain::of(operation.instruction).is_some()
        || matches!(
            operation.operator,
            Operator::Core(
                Variable
                    | UntypedVariableKHR
                    | Undef
                    | FunctionCall
                    | ArrayLength
                    | SampledImage
                    | Image
                    | ImageFetch
                    | ImageSampleExplicitLod
                    | ImageQuerySize
                    | ImageQuerySizeLod
                    | ImageQueryLevels
                    | ImageQuerySamples
            )
        )
}

/// The global variables that are not the same for every invocation, or that one may write for another.
fn varying_variables(module: &Module) -> Result<Vec<Id>> {
    use BuiltIn::*;
    const UNIFORM: [BuiltIn; 8] = [
        WorkgroupId,
        NumWorkgroups,
        WorkgroupSize,
        NumSubgroups,
        DrawIndex,
        BaseVertex,
        BaseInstance,
        DeviceIndex,
    ];
    let built_ins = module.decorations(Decoration::BuiltIn);
    let read_only = module.decorations(Decoration::NonWritable);
    let buffer_blocks = module.decorated_with(Decoration::BufferBlock);
    let mut varying = Vec::new();
    for id in module.declarations().filter(|it| it.is_variable()).filter_map(Instruction::result) {
        let block = module.pointer(id)?.map(|it| module.beneath_arrays(it.pointee)).transpose()?;
        let is_uniform = match module.storage_class(id)? {
            Some(
                StorageClass::Private | StorageClass::PushConstant | StorageClass::UniformConstant,
            ) => true,
            Some(StorageClass::Input) => (built_ins.get(&(id, None)))
                .is_some_and(|which| UNIFORM.iter().any(|&it| *which == [it as u32])),
            Some(StorageClass::Uniform) if block.is_some_and(|it| !buffer_blocks.contains(&it)) => {
                true
            }
            Some(StorageClass::Uniform | StorageClass::StorageBuffer) => {
                read_only.contains_key(&(id, None))
                    || matches!(block.map(|it| module.form(it)).transpose()?.zip(block),
                        Some((Form::Struct(members), block))
                            if (0..members.len() as u32).all(|it| read_only.contains_key(&(block, Some(it)))))
            }
            _ => false,
        };
        varying.extend((!is_uniform).then_some(id));
    }
    Ok(varying)
}
