//! The part of validation that needs no tool: every id is defined, as what its user takes it for,
//! and where its user can see it.

use rustc_hash::FxHashMap;

use crate::{Error, Flow, Id, Instruction, Module, Op, Result};

/// Fails with a fault of `code`, unless `original` has as many at instructions of that kind.
pub fn check_structure(code: &[u32], original: &[u32]) -> Result<(), String> {
    let found = faults(code).map_err(|why| format!("it is not whole: {why}"))?;
    let mut excused = FxHashMap::<u32, usize>::default();
    for (opcode, _) in if found.is_empty() { vec![] } else { faults(original).unwrap_or_default() }
    {
        *excused.entry(opcode).or_default() += 1;
    }
    for (opcode, fault) in found {
        let left = excused.entry(opcode).or_default();
        *left = left.checked_sub(1).ok_or_else(|| format!("it is not valid: {fault}"))?;
    }
    Ok(())
}

/// Each with its instruction's opcode.
fn faults(code: &[u32]) -> Result<Vec<(u32, String)>> {
    let module = Module::new(code)?;
    module.check()?;
    let (flow, bodies) = (Flow::of(&module)?, module.bodies()?);
    for entry in module.entries()? {
        bodies.callees_first([bodies.function(entry.function)?])?;
    }
    let is_reached = |block: usize| flow[block].rank.is_some();

    let check = |user: Instruction, place: usize, id: Id| {
        let definition = module.definition(id)?;
        let is_type = definition.op().is_some_and(Op::is_type);
        let wants_type = place == 0 && user.op().is_some_and(Op::has_typed_result);
        let is_pure = module.operation(user).is_some_and(|it| it.operator.is_pure());
        let wants_value =
            user.is(Op::Store) || user.is(Op::Load) || is_pure && !user.is(Op::ExtInst);
        let is_value = definition.op().is_none_or(Op::has_typed_result);
        let is_in_sight = match [definition, user].map(|it| bodies.block_at(it.offset)) {
            _ if user.is(Op::Phi) || !is_value || module.is_non_semantic(user) => true,
            [Some(from), Some(to)] if from == to => definition.offset < user.offset,
            [Some(from), Some(to)] => {
                !is_reached(to) || is_reached(from) && flow.dominates(from, to)
            }
            _ => true,
        };
        let fault = match wants_type {
            true if !is_type => "is used as a type, but is none",
            false if wants_value && !is_value => "is used as a value, but is none",
            _ if !is_in_sight => "is used where it may not have been computed",
            _ => return Ok(()),
        };
        Err(Error::unsupported(format!("%{id} {fault}")))
    };
    let mut faults = Vec::new();
    for user in module.globals().chain(module.functions()) {
        let mut found = None;
        let known =
            module.each_use(user, |at, id| found = found.take().or(check(user, at, id).err()));
        faults.extend(known.err().or(found).map(|fault| (user.opcode(), fault.to_string())));
    }
    Ok(faults)
}
