//! Puts a replacement where the module that it stands in for was.
//!
//! A translator numbers a shader's resources anew for each pipeline layout that it uses it with.
//! DXVK moves its push constants as well, and for Direct3D 9 its inputs and outputs.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use spirv::Decoration;

use super::interface::{Interface, Item, Role};
use crate::{Chain, Damage, Id, Module, Op, Result, encode};

/// Checks that `code` has the entry points of `original`. A lone one takes the original's name,
/// since GLSL can only call it `main`.
pub fn take_entry_points(code: &mut Vec<u32>, original: &[u32]) -> Result<(), String> {
    let entries = |code| Module::new(code)?.entries();
    let entries = |code| entries(code).map_err(|damage: Damage| damage.to_string());
    let (needed, offered) = (entries(original)?, entries(code)?);
    let lacking = needed
        .iter()
        .find(|it| !offered.iter().any(|of| (of.stage, of.name) == (it.stage, it.name)));
    let Some(lacking) = lacking else { return Ok(()) };
    if let ([old], [new]) = (&needed[..], &offered[..])
        && old.stage == new.stage
    {
        let (old_operands, mut renamed) = (old.instruction.operands(), Vec::new());
        let name = &old_operands[2..old_operands.len() - old.interface.len()];
        let parts = [&new.instruction.operands()[..2], name, new.interface];
        if encode(&mut renamed, Op::EntryPoint, &parts) {
            let words = new.instruction.offset..new.instruction.end();
            code.splice(words, renamed);
            return Ok(());
        }
    }
    let name = String::from_utf8_lossy(lacking.name);
    Err(format!("it lacks the {} entry point {name:?}", lacking.stage))
}

/// Gives what `code` declares the set, binding, offset or location of its counterpart in `variant`.
pub fn take_places(code: &mut [u32], variant: &[u32]) -> Result<()> {
    use Decoration::{Binding, Component, DescriptorSet, Location, Offset};
    let (ours, theirs) = (movable(code)?, movable(variant)?);
    let (pairs, variant) = (counterparts(&ours, &theirs), Module::new(variant)?);
    let mut moves = FxHashMap::default();
    for decoration in [DescriptorSet, Binding, Offset, Location, Component] {
        let numbers = variant.decorations(decoration);
        for (our, their) in &pairs {
            let number = numbers.get(&their.place).and_then(|operands| operands.first());
            moves.extend(number.map(|&number| ((our.place, decoration as u32), number)));
        }
    }
    let edits = Module::new(code)?.preamble().filter_map(|it| {
        let key = match (it.op()?, it.operands()) {
            (Op::Decorate, &[id, decoration, _]) => ((id, None), decoration),
            (Op::MemberDecorate, &[id, member, decoration, _]) => ((id, Some(member)), decoration),
            _ => return None,
        };
        Some((it.end() - 1, *moves.get(&key)?))
    });
    for (offset, number) in Vec::from_iter(edits) {
        code[offset] = number;
    }
    Ok(())
}

/// One item for each variable or push constant.
fn movable(code: &[u32]) -> Result<Vec<Item>> {
    let mut items = Vec::from_iter(Interface::each(code)?.into_iter().flat_map(|it| it.items));
    let mut seen = BTreeSet::new();
    items.retain(|it| is_of_a_kind(it, it) && seen.insert(it.place));
    Ok(items)
}

fn is_of_a_kind(one: &Item, other: &Item) -> bool {
    use Role::*;
    match (&one.role, &other.role) {
        (Descriptor(one), Descriptor(other)) => one.kind == other.kind,
        (PushConstant(_), PushConstant(_)) | (Input(_), Input(_)) | (Output(_), Output(_)) => true,
        _ => false,
    }
}

/// A counterpart is of the same kind and name. For a descriptor, the only one left will do too.
fn counterparts<'a>(ours: &'a [Item], theirs: &'a [Item]) -> Vec<(&'a Item, &'a Item)> {
    let (mut ours, mut theirs, mut pairs) = (Vec::from_iter(ours), Vec::from_iter(theirs), vec![]);
    ours.retain(|&our| {
        let is_namesake =
            |it: &&Item| is_of_a_kind(our, it) && it.name.is_some() && it.name == our.name;
        let namesake = theirs.iter().position(is_namesake);
        namesake.map(|index| pairs.push((our, theirs.remove(index)))).is_none()
    });
    for &our in ours.iter().filter(|it| matches!(it.role, Role::Descriptor(_))) {
        let alike = |all: &[&'a Item]| {
            Vec::from_iter(all.iter().copied().filter(|it| is_of_a_kind(our, it)))
        };
        if let ([_], [their]) = (&alike(&ours)[..], &alike(&theirs)[..]) {
            pairs.push((our, *their));
        }
    }
    pairs
}

/// How the module picks from arrays of descriptors, where that is `heap[push.member + constant]`,
/// with either part optional: the member's offset, and the constant.
pub fn baked_offsets(code: &[u32]) -> Result<BTreeSet<(Option<u32>, u64)>> {
    let module = Module::new(code)?;
    let (items, offsets) = (movable(code)?, module.decorations(Decoration::Offset));
    let literal = |id: Id| module.literal(id).ok().flatten();
    let chain = |id: Id| Chain::of(module.find(id).ok()??);
    let operands = |id: Id, op| {
        Some(module.origin(id).ok()??).filter(|it| it.instruction.is(op)).map(|it| it.arguments)
    };
    let member = |id: Id| {
        let chain = chain(*operands(id, Op::Load)?.first()?)?;
        let place =
            (module.pointee(chain.base).ok()??, Some(literal(*chain.indices.first()?)? as u32));
        items.iter().find(|it| it.place == place)?;
        offsets.get(&place)?.first().copied()
    };
    let baked = |chain: Chain| {
        let heap = items.iter().find(|it| it.place == (chain.base, None))?;
        let is_heap = matches!(heap.role, Role::Descriptor(it) if it.is_array);
        let index = *chain.indices.first().filter(|_| is_heap)?;
        match operands(index, Op::IAdd) {
            Some(&[base, constant]) => Some((Some(member(base)?), literal(constant)?)),
            _ => literal(index).map(|it| (None, it)).or_else(|| Some((Some(member(index)?), 0))),
        }
    };
    Ok(module.functions().filter_map(Chain::of).filter_map(baked).collect())
}
