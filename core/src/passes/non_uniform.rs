//! `non-uniform`: carries NonUniform from an index to the resource that it selects.
//!
//! Vulkan wants the decoration on the very operand that is sampled, loaded or stored through. Front
//! ends often leave it on the index, or lose it in a sum, a variable or a call. AMD's GPUs then use
//! one lane's descriptor for the whole wave, which shows as blocks of the wrong texture.
//!
//! ```text
//! OpDecorate %i NonUniform                     OpDecorate %i NonUniform
//! %p = OpAccessChain %ptr %textures %i    =>   OpDecorate %p NonUniform
//! %t = OpLoad %image %p                        OpDecorate %t NonUniform
//! %s = OpSampledImage %sampled %t %sampler     OpDecorate %s NonUniform
//! ```
//!
//! No `*ArrayNonUniformIndexing` capability is added, as the device may not have it enabled.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, StorageClass};

use super::{Pass, Symptom};
use crate::engine::{Editor, Graph, Id, Module, Op, Operation, Operator, Result, Watch};

pub(super) const PASS: Pass = Pass {
    name: "non-uniform",
    cures: "wrong textures or buffers where NonUniform marks an index but not what it selects",
    symptom: Symptom::Textures,
    watches: Watch::decorations(&[Decoration::NonUniform]),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let marked = module.decorated_with(Decoration::NonUniform);
    if marked.is_empty() {
        return Ok(());
    }
    let flow = Flow::of(module);
    let varying = flow.graph.reach(marked.iter().copied(), |_| true);
    let selected = flow.selections.iter().filter(|(index, _)| varying.binary_search(index).is_ok());
    let starts = selected.map(|&(_, pointer)| pointer).chain(marked.iter().copied());
    for id in flow.graph.reach(starts, |id| flow.resources.contains(&id)) {
        if !marked.contains(&id) && !module.definition(id)?.is(Op::Function) {
            editor.decorate(id, Decoration::NonUniform, &[]);
            editor.count_site()?;
        }
    }
    Ok(())
}

/// Which values feed which, regardless of control flow.
///
/// A local variable stands for all that is stored in it, and a function for all that it returns.
#[derive(Default)]
struct Flow {
    graph: Graph,
    /// Images, samplers and the like, pointers to them or into buffers, and the types of all those.
    resources: FxHashSet<Id>,
    /// Each index into an array of descriptors, and the pointer that it gives.
    selections: Vec<(Id, Id)>,
    /// Arrays of descriptors, pointers to them, and the types of those.
    arrays: FxHashSet<Id>,
    /// For a pointer into a function's or private variable, that variable.
    locals: FxHashMap<Id, Id>,
    local_pointer_types: FxHashSet<Id>,
}

impl Flow {
    fn of(module: &Module) -> Self {
        let mut flow = Self::default();
        flow.learn_types(module);
        let mut function = 0;
        let mut parameters = FxHashMap::<Id, Vec<Id>>::default();
        let mut calls = Vec::new();
        for instruction in module.globals().chain(module.functions()) {
            match (instruction.op(), instruction.operands()) {
                (Some(Op::Function), &[_, id, ..]) => function = id,
                (Some(Op::FunctionParameter), &[_, id]) => {
                    parameters.entry(function).or_default().push(id);
                }
                (Some(Op::FunctionCall), [_, _, callee, arguments @ ..]) => {
                    calls.push((callee, arguments));
                }
                (Some(Op::ReturnValue), &[value]) => flow.graph.link(value, function),
                (Some(Op::Store | Op::CopyMemory), &[pointer, value, ..])
                    if let Some(&variable) = flow.locals.get(&pointer) =>
                {
                    flow.graph.link(value, variable);
                }
                _ => {}
            }
            if let Some(operation) = module.operation(instruction) {
                flow.learn(&operation);
            }
        }
        for (callee, arguments) in calls {
            for (&argument, &to) in
                arguments.iter().zip(parameters.get(callee).into_iter().flatten())
            {
                flow.graph.link(argument, to);
                // What the callee writes through a pointer comes back.
                if let Some(&variable) = flow.locals.get(&argument) {
                    flow.graph.link(to, variable);
                }
            }
        }
        flow
    }

    fn learn_types(&mut self, module: &Module) {
        use {Op::*, StorageClass::*};
        let mut blocks = module.decorated_with(Decoration::Block);
        blocks.extend(module.decorated_with(Decoration::BufferBlock));
        for declaration in module.globals() {
            match (declaration.op(), declaration.operands()) {
                (
                    Some(TypeImage | TypeSampler | TypeSampledImage | TypeAccelerationStructureKHR),
                    &[id, ..],
                ) => self.resources.insert(id),
                (Some(TypeArray | TypeRuntimeArray), &[id, element, ..])
                    if self.resources.contains(&element) || blocks.contains(&element) =>
                {
                    self.arrays.insert(id)
                }
                (Some(TypePointer | TypeUntypedPointerKHR), &[id, class, ref pointee @ ..]) => {
                    if pointee.iter().any(|it| self.arrays.contains(it)) {
                        self.arrays.insert(id);
                    }
                    match StorageClass::from_u32(class) {
                        Some(UniformConstant | Uniform | StorageBuffer | StorageClass::Image) => {
                            self.resources.insert(id)
                        }
                        Some(StorageClass::Function | Private) => {
                            self.local_pointer_types.insert(id)
                        }
                        _ => continue,
                    }
                }
                _ => continue,
            };
        }
    }

    fn learn(&mut self, operation: &Operation) {
        let &Operation { operator, type_id, result, arguments, .. } = operation;
        for set in [&mut self.resources, &mut self.arrays] {
            if set.contains(&type_id) {
                set.insert(result);
            }
        }
        if self.local_pointer_types.contains(&type_id) {
            let base = arguments.first().filter(|_| !operation.instruction.is(Op::Variable));
            let variable = base.and_then(|base| self.locals.get(base));
            self.locals.insert(result, *variable.unwrap_or(&result));
        }
        if let (Operator::Core(Op::AccessChain | Op::InBoundsAccessChain), &[array, index, ..])
        | (
            Operator::Core(Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR),
            &[array, _, index, ..],
        ) = (operator, arguments)
            && self.arrays.contains(&array)
        {
            self.selections.push((index, result));
        }
        for &source in arguments.iter().take(sources(operator)) {
            self.graph.link(source, result);
        }
    }
}

/// How many of its first arguments make an operator's result vary. Literals come after those.
fn sources(operator: Operator) -> usize {
    use Op::*;
    const ALL: usize = usize::MAX;
    let Operator::Core(op) = operator else { return ALL };
    let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    match op {
        Load | CompositeExtract | ImageTexelPointer | Image | FunctionCall => 1,
        CompositeInsert | VectorShuffle => 2,
        AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => ALL,
        UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR | UntypedPtrAccessChainKHR => ALL,
        SampledImage | CopyObject | CopyLogical | Phi => ALL,
        CompositeConstruct | VectorExtractDynamic | VectorInsertDynamic => ALL,
        // Conversions, arithmetic, comparisons and bit operations.
        _ if within(ConvertFToU, ConvertUToPtr) || within(Bitcast, BitCount) => ALL,
        _ => 0,
    }
}
