//! Declares each small float as what stands in for it, and merges the types that then come out equal.
//!
//! SPIR-V forbids two equal scalar, vector, matrix or function types. Pointers, arrays and structs
//! may repeat, and their decorations tell them apart, so they stay as they are.
//!
//! Of equal types, the module's own type keeps its id and moves up to where the first of
//! them stood. Only ids of small floats disappear, so an unknown instruction that names the other
//! type is right as it is.

use super::format::Family;
use super::types::SmallTypes;
use crate::prelude::*;

const FAST_MATH_DEFAULT: u32 = ExecutionMode::FPFastMathDefault as u32;

pub(super) fn to_stand_ins(editor: &mut Editor, family: &Family) -> Result<()> {
    let module = editor.module;
    let types = SmallTypes::of(module, family)?;
    let Merges { renamed, repeats } = Merges::find(module, family, &types);
    let rename = |id: Id| renamed.get(&id).copied().unwrap_or(id);

    let gone: FxHashSet<Id> = renamed.keys().copied().collect();
    editor.forget(|id| gone.contains(&id));

    let (mut operands, halves) = (Vec::new(), types.become_halves());
    for instruction in module.globals().chain(module.functions()) {
        let Some(mut op) = instruction.op() else {
            refuse_if_named(instruction, &gone)?;
            continue;
        };
        let Some(&first) = instruction.operands().first() else { continue };
        let is_small = family.format_of(instruction).is_some();
        if is_small {
            editor.count_site()?;
        }
        let goes = match (op, instruction.operands()) {
            _ if op == Op::Name || op.is_annotation() => continue,
            // Only a float type can have these flags.
            (Op::ExecutionModeId, &[_, FAST_MATH_DEFAULT, target, _]) => types.contains(target),
            _ => op.is_type() && repeats.contains(&first),
        };
        if goes {
            editor.remove(instruction);
            continue;
        }

        operands.clear();
        operands.extend_from_slice(instruction.operands());
        if module.each_use(instruction, |place, id| operands[place] = rename(id)).is_err() {
            refuse_if_named(instruction, &gone)?;
        }
        if op.is_type() {
            operands[0] = rename(first);
        }
        if is_small {
            operands.truncate(2);
            if !halves {
                op = Op::TypeInt;
                operands.push(0);
            }
        } else if let (Op::Bitcast, &[type_id, _, x]) = (op, &operands[..])
            && module.origin(x)?.is_some_and(|it| rename(it.type_id) == type_id)
        {
            // A bitcast must change the type.
            op = Op::CopyObject;
        }
        if !instruction.is(op) || operands != instruction.operands() {
            editor.substitute(instruction, |b| b.instruction(op, &operands));
        }
    }
    Ok(())
}

fn refuse_if_named(unknown: Instruction, gone: &FxHashSet<Id>) -> Result<()> {
    let Some(id) = unknown.operands().iter().find(|id| gone.contains(id)) else { return Ok(()) };
    let opcode = unknown.opcode();
    Err(Error::unsupported(format!("the unknown opcode {opcode} may name the merged type %{id}")))
}

struct Merges {
    /// The id that takes the place of each one that disappears.
    renamed: FxHashMap<Id, Id>,
    /// The types that an equal one precedes.
    repeats: FxHashSet<Id>,
}

impl Merges {
    fn find(module: &Module, family: &Family, types: &SmallTypes) -> Self {
        use Op::*;
        // Each set of equal types goes by the id of its first.
        let mut by_declaration = FxHashMap::<(Op, Vec<u32>), Id>::default();
        let mut first_of = FxHashMap::<Id, Id>::default();
        let mut survivor_of = FxHashMap::<Id, Id>::default();
        let halves = types.become_halves();
        for declaration in module.globals() {
            let (Some(op), Some(&id)) = (declaration.op(), declaration.operands().first()) else {
                continue;
            };
            let mut small = types.contains(id);
            let key = match (op, family.format_of(declaration)) {
                (_, Some(format)) if halves => (TypeFloat, vec![format.bits]),
                (_, Some(format)) => (TypeInt, vec![format.bits, 0]),
                (
                    TypeInt
                    | TypeFloat
                    | TypeVector
                    | TypeVectorIdEXT
                    | TypeCooperativeMatrixKHR
                    | TypeFunction,
                    _,
                ) => {
                    let mut operands = declaration.operands().to_vec();
                    module.each_possible_use(declaration, |place, part| {
                        small |= types.contains(part);
                        operands[place] = first_of.get(&part).copied().unwrap_or(part);
                    });
                    (op, operands.split_off(1))
                }
                _ => continue,
            };
            let first = *by_declaration.entry(key).or_insert(id);
            first_of.insert(id, first);
            if !small {
                survivor_of.entry(first).or_insert(id);
            }
        }
        let survivor = |first: &Id| *survivor_of.get(first).unwrap_or(first);
        let renamed = first_of.iter().map(|(&id, first)| (id, survivor(first)));
        Self {
            renamed: renamed.filter(|(id, survivor)| id != survivor).collect(),
            repeats: first_of.iter().filter(|(id, first)| id != first).map(|(&id, _)| id).collect(),
        }
    }
}
