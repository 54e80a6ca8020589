//! Clears away what a step has left: blocks that cannot run, copies, and all that nothing needs.

use super::excise::local_written;
use crate::prelude::*;
use crate::straighten::{forward_copies, join_blocks, target};

/// The `outputs` stay, and with `spares_dead_code` so does all that a function computes.
pub(super) fn tidy(code: &[u32], outputs: &[Id], spares_dead_code: bool) -> Result<Vec<u32>> {
    let code = join_blocks(&prune(code)?)?;
    sweep(&forward_copies(&code)?, outputs, spares_dead_code)
}

pub(super) fn has_effect(module: &Module, instruction: Instruction) -> bool {
    let Some(operation) = module.operation(instruction) else {
        return instruction.result().is_none();
    };
    match operation.operator {
        Operator::Glsl(op) => matches!(op, Glsl::Modf | Glsl::Frexp),
        Operator::Core(op) => {
            matches!(op, Op::FunctionCall | Op::RayQueryProceedKHR | Op::ReportIntersectionKHR)
                || op.is_between(Op::AtomicLoad, Op::AtomicXor)
                || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
                || op == Op::ExtInst && module.is_non_semantic(instruction)
        }
    }
}

/// A construct's merge block and continue target stay, empty, even if nothing leads there.
fn prune(code: &[u32]) -> Result<Vec<u32>> {
    let module = Module::new(code)?;
    let flow = Flow::of(&module)?;
    let (mut stubs, mut out, mut copied) = (FxHashMap::default(), Vec::new(), 0);
    for header in flow.order().iter().copied().filter(|&it| flow[it].reachable) {
        stubs.extend(flow[header].merge.map(|it| (it, None)));
        stubs.extend(flow[header].continue_target.map(|it| (it, Some(header))));
    }
    stubs.retain(|&block, _| !flow[block].reachable);
    for (index, block) in flow.bodies.blocks.iter().enumerate() {
        out.extend(&code[std::mem::replace(&mut copied, block.end)..block.start]);
        if !flow[index].reachable && !stubs.contains_key(&index) {
            continue;
        }
        encode(&mut out, Op::Label, &[&[block.label]]);
        match stubs.get(&index) {
            Some(Some(header)) => _ = encode(&mut out, Op::Branch, &[&[flow.label(*header)]]),
            Some(None) => _ = encode(&mut out, Op::Unreachable, &[]),
            None => {
                let leads_here = |label| {
                    flow.labelled(label).is_some_and(|it| {
                        flow[it].reachable && flow.successors(it).contains(&index)
                    })
                };
                for phi in module.phis(block) {
                    let (head, pairs) = phi.split::<2>()?;
                    let mut pairs = Vec::from_iter(
                        pairs.as_chunks::<2>().0.iter().copied().filter(|it| leads_here(it[1])),
                    );
                    let stub = flow[index].continue_target.filter(|it| stubs.contains_key(it));
                    pairs.extend(
                        stub.zip(pairs.first().copied())
                            .map(|(stub, [any, _])| [any, flow.label(stub)]),
                    );
                    match pairs[..] {
                        [[value, _]] => encode(&mut out, Op::CopyObject, &[&head, &[value]]),
                        _ => encode(&mut out, Op::Phi, &[&head, pairs.as_flattened()]),
                    };
                }
                out.extend(&code[block.body..block.end]);
            }
        }
    }
    out.extend(&code[copied..]);
    Ok(out)
}

fn sweep(code: &[u32], outputs: &[Id], spares_dead_code: bool) -> Result<Vec<u32>> {
    let module = Module::new(code)?;
    // Each instruction lives if this id does. Id 0 always does.
    let (mut owners, mut graph, mut function) = (Vec::new(), Graph::of(&module, 0), 0);
    for instruction in module.globals().chain(module.functions()) {
        let result = module.defined_by(instruction)?;
        function = result.filter(|_| instruction.is(Op::Function)).unwrap_or(function);
        let is_structure = instruction.is(Op::Label) || instruction.is(Op::FunctionParameter);
        let is_spared = spares_dead_code || is_structure || has_effect(&module, instruction);
        let written = local_written(&module, instruction)?.filter(|&it| {
            !spares_dead_code && module.definition(it).is_ok_and(|it| it.is_variable())
        });
        let owner = result.or(target(instruction)).or(written).unwrap_or(function);
        if let Some(id) = result.filter(|_| function != 0 && is_spared) {
            graph.link(function, id);
        }
        let listed = if instruction.is(Op::EntryPoint) { 2 } else { usize::MAX };
        let uses = module.possible_uses(instruction).into_iter().filter(|it| it.0 < listed);
        uses.for_each(|it| graph.link(owner, it.1));
        owners.push((instruction, owner, function));
    }
    let sizes = module.built_ins(BuiltIn::WorkgroupSize).into_iter().map(|it| it.0);
    let sizes = sizes.filter(|&it| !repeats_the_mode(&module, it));
    let live = graph.reach([0].into_iter().chain(sizes).chain(outputs.iter().copied()), |_| true);

    let mut out = code[..5].to_vec();
    for (instruction, ..) in owners.into_iter().filter(|it| live.get(it.1) && live.get(it.2)) {
        if instruction.is(Op::EntryPoint) {
            let (operands, interface) = (instruction.operands(), instruction.string(2)?.1);
            let used = Vec::from_iter(interface.iter().copied().filter(|&it| live.get(it)));
            encode(
                &mut out,
                Op::EntryPoint,
                &[&operands[..operands.len() - interface.len()], &used],
            );
        } else {
            out.extend(instruction.words);
        }
    }
    Ok(out)
}

fn repeats_the_mode(module: &Module, size: Id) -> bool {
    let mode = module.modes().find(|it| it.which == Some(ExecutionMode::LocalSize));
    let lanes = module.simple_value(size).ok().flatten().and_then(|it| module.constant(it).ok()?);
    mode.zip(lanes).is_some_and(|(mode, lanes)| {
        mode.operands.iter().map(|&it| u64::from(it)).eq(lanes[..3].iter().copied())
    })
}
