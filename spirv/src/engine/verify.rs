//! The rules of SPIR-V that a rewrite is most likely to break. `spirv-val` knows far more.

use super::{Error, Flow, HEADER_WORDS, Id, Instruction, Module, Op, Result};

/// Checks definitions, blocks, dominance, phis, and the types of what is loaded and stored.
pub fn verify(code: &[u32]) -> Result<(), String> {
    let verify = || {
        let module = Module::new(code)?;
        module.check()?;
        let flow = Flow::of(&module)?;
        module.instructions_from(HEADER_WORDS).try_for_each(|it| match fault(&flow, it)? {
            Some((op, fault)) => Err(Error::unsupported(format!("an Op{op:?} {fault}"))),
            None => Ok(()),
        })
    };
    verify().map_err(|error: Error| error.to_string())
}

fn fault(flow: &Flow, instruction: Instruction) -> Result<Option<(Op, String)>> {
    use Op::*;
    let (module, mut uses) = (flow.module, Vec::new());
    let is_known = module.each_use(instruction, |_, id| uses.push(id)).is_ok();
    let Some(op) = instruction.op().filter(|_| is_known) else { return Ok(None) };
    let block = flow.bodies.block_at(instruction.offset);
    for id in uses {
        let definition = module.definition(id)?;
        let is_early = match block {
            Some(block) => op != Phi && !reaches(flow, definition, block, instruction.offset),
            None => (op.is_constant() || op == Variable) && definition.offset > instruction.offset,
        };
        if is_early {
            return Ok(Some((op, format!("uses %{id} where that is not defined"))));
        }
    }
    let is_last = block.is_some_and(|it| flow.block(it).terminator == instruction.offset);
    let ends = op.is_between(Branch, Unreachable) || instruction.is_kill();
    let differs = |pointer, ty| Ok::<_, Error>(module.pointee(pointer)?.is_some_and(|it| it != ty));
    let fault = match (op, instruction.operands(), block) {
        _ if ends && !is_last => "stands inside a block",
        _ if is_last && !ends => "ends a block",
        (Phi, [_, _, incoming @ ..], Some(block)) if !fits(flow, incoming, block) => {
            "lacks a value for a predecessor, or has one too many"
        }
        (Load, &[ty, _, pointer, ..], _) if differs(pointer, ty)? => "has the wrong type",
        (Store, &[pointer, x, ..], _) if differs(pointer, module.type_id_of(x)?)? => {
            "has the wrong type"
        }
        _ => return Ok(None),
    };
    Ok(Some((op, fault.into())))
}

/// Whether `definition` may be used at `offset`, which is in `block`.
fn reaches(flow: &Flow, definition: Instruction, block: usize, offset: usize) -> bool {
    match flow.bodies.block_at(definition.offset).filter(|_| !definition.is(Op::Label)) {
        Some(home) if home == block => definition.offset < offset,
        Some(home) => !flow[block].reachable || flow.dominates(home, block),
        None => true,
    }
}

fn fits(flow: &Flow, incoming: &[Id], block: usize) -> bool {
    let parent = |&[value, label]: &[Id; 2]| {
        let definition = flow.module.find(value).ok()??;
        flow.labelled(label).filter(|&it| reaches(flow, definition, it, usize::MAX))
    };
    let mut parents = Vec::from_iter(incoming.as_chunks().0.iter().map(parent));
    parents.sort_unstable();
    parents.into_iter().eq(flow.predecessors(block).iter().copied().map(Some))
}
