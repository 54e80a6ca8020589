//! Puts a replacement where the module that it stands in for was.
//!
//! A translator numbers a shader's resources anew for each pipeline layout that it uses it with.
//! DXVK moves its push constants as well, and for Direct3D 9 its inputs and outputs.

use rustc_hash::FxHashMap;
use spirv::{Decoration, StorageClass};

use super::resources::{self, Resource};
use crate::engine::{Damage, Form, Id, Module, Op, Result, encode};

/// An id, or a member of a struct.
type Place = (Id, Option<u32>);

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
    let (ours, theirs) = (Module::new(code)?, Module::new(variant)?);
    let mut moves = FxHashMap::default();
    let mut follow = |pairs: Vec<(Place, Place)>, decorations: &[Decoration]| {
        for &decoration in decorations {
            let numbers = theirs.decorations(decoration);
            for (our, their) in &pairs {
                let number = numbers.get(their).and_then(|operands| operands.first());
                moves.extend(number.map(|&number| ((*our, decoration as u32), number)));
            }
        }
    };
    follow(pair_resources(&ours, &theirs)?, &[DescriptorSet, Binding]);
    follow(pair_by_name(&ours, &theirs, push_constants)?, &[Offset]);
    for class in [StorageClass::Input, StorageClass::Output] {
        let variables =
            |it: &Module| Ok(it.variables(class)?.iter().map(|it| (it.id, None)).collect());
        follow(pair_by_name(&ours, &theirs, variables)?, &[Location, Component]);
    }

    let edits = ours.preamble().filter_map(|it| {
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

/// A resource's counterpart is of its kind, and has its name or is the only one left.
fn pair_resources(ours: &Module, theirs: &Module) -> Result<Vec<(Place, Place)>> {
    let (mut ours, mut theirs) = (resources::declared(ours)?, resources::declared(theirs)?);
    let mut pairs = Vec::new();
    let mut pair = |our: &Resource, their: &Resource| {
        pairs.push(((our.variable, None), (their.variable, None)))
    };
    ours.retain(|our| {
        let is_namesake =
            |it: &Resource| it.kind == our.kind && it.name.is_some() && it.name == our.name;
        let namesake = theirs.iter().position(is_namesake);
        namesake.map(|index| pair(our, &theirs.remove(index))).is_none()
    });
    for our in &ours {
        let alike =
            |all: &[Resource]| Vec::from_iter(all.iter().filter(|it| it.kind == our.kind).cloned());
        if let ([_], [their]) = (&alike(&ours)[..], &alike(&theirs)[..]) {
            pair(our, their);
        }
    }
    Ok(pairs)
}

fn pair_by_name(
    ours: &Module,
    theirs: &Module,
    places: impl Fn(&Module) -> Result<Vec<Place>>,
) -> Result<Vec<(Place, Place)>> {
    let (our_names, their_names) = (resources::names(ours), resources::names(theirs));
    let by_name: FxHashMap<_, _> =
        places(theirs)?.into_iter().filter_map(|it| Some((*their_names.get(&it)?, it))).collect();
    let pair = |our| Some((our, *by_name.get(our_names.get(&our)?)?));
    Ok(places(ours)?.into_iter().filter_map(pair).collect())
}

fn push_constants(module: &Module) -> Result<Vec<Place>> {
    let mut members = Vec::new();
    for block in module.variables(StorageClass::PushConstant)? {
        if let Form::Struct(types) = module.form(block.pointee)? {
            members.extend((0..types.len() as u32).map(|member| (block.pointee, Some(member))));
        }
    }
    Ok(members)
}
