//! Whether a tool's output fits wherever the original did.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;
use spirv::{Decoration, StorageClass};

use crate::engine::{Damage, Id, Module, Op};
use crate::reflect::{Summary, new_features};

/// An error completes "a shader that...".
pub fn compare(original: &[u32], output: &[u32]) -> Result<(), String> {
    let read = |code| Ok((Summary::of(code)?.entry_points, sockets(code)?));
    let read = |code| read(code).map_err(|damage: Damage| format!("is damaged: {damage}"));
    let ((entry_points, before), (new_entry_points, after)) = (read(original)?, read(output)?);
    if entry_points != new_entry_points {
        return Err("has other entry points".into());
    }
    if output[1] > original[1] {
        return Err("needs a newer SPIR-V".into());
    }
    if let Some(feature) = new_features(original, output).first() {
        return Err(format!("needs {feature}"));
    }
    for (socket, shapes) in &after {
        if !before.get(socket).is_some_and(|known| shapes.is_subset(known)) {
            return Err(format!("differs in {socket}"));
        }
    }
    // A shader may leave unread what it is offered, but the next stage may read any output.
    let is_owed = |socket: &&Socket| matches!(socket, Socket::Output(..) | Socket::Constant(_));
    let lost = before.keys().filter(is_owed).find(|socket| !after.contains_key(socket));
    lost.map_or(Ok(()), |socket| Err(format!("lacks {socket}")))
}

/// Where a shader meets its pipeline. Built-ins are left out, since glslang declares unused ones.
#[derive(PartialEq, Eq, PartialOrd, Ord, thiserror::Error, Debug)]
enum Socket {
    #[error("the input at location {0}, component {1}")]
    Input(u32, u32),
    #[error("the output at location {0}, component {1}")]
    Output(u32, u32),
    #[error("set {0}, binding {1}")]
    Descriptor(u32, u32),
    #[error("its push constants")]
    PushConstants,
    #[error("specialization constant {0}")]
    Constant(u32),
}

/// Each socket, with a hash of the type of everything that is declared there.
fn sockets(code: &[u32]) -> Result<BTreeMap<Socket, BTreeSet<u64>>, Damage> {
    use Decoration::*;
    let module = Module::new(code)?;
    let kinds =
        [Location, Component, DescriptorSet, Binding, SpecId, Offset, ArrayStride, MatrixStride];
    let tables = kinds.map(|kind| (kind, module.decorations(kind)));
    let number = |kind, id, member| {
        let table = &tables.iter().find(|it| it.0 == kind)?.1;
        table.get(&(id, member))?.first().copied()
    };

    // Declarations come before their uses, but for pointers, whose targets are not followed.
    let mut shapes = FxHashMap::<Id, u64>::default();
    let mut pointees = FxHashMap::default();
    let mut first_locations = FxHashMap::<Id, u32>::default();
    let mut found = BTreeMap::<Socket, BTreeSet<u64>>::new();
    for instruction in module.globals() {
        let Some(op) = instruction.op() else { continue };
        let of = |id: &Id| shapes.get(id).copied();
        let (id, shape) = match (op, instruction.operands()) {
            (Op::Variable, &[pointer, id, class, ..]) => {
                let Some(pointee) = pointees.get(&pointer) else { continue };
                let location = number(Location, id, None).or(first_locations.get(pointee).copied());
                let component = number(Component, id, None).unwrap_or(0);
                let binding = number(DescriptorSet, id, None).zip(number(Binding, id, None));
                let socket = match StorageClass::from_u32(class) {
                    Some(StorageClass::Input) => location.map(|at| Socket::Input(at, component)),
                    Some(StorageClass::Output) => location.map(|at| Socket::Output(at, component)),
                    Some(StorageClass::PushConstant) => Some(Socket::PushConstants),
                    _ => binding.map(|(set, binding)| Socket::Descriptor(set, binding)),
                };
                socket.into_iter().for_each(|it| found.entry(it).or_default().extend(of(pointee)));
                continue;
            }
            (Op::TypePointer, &[id, _, pointee]) => {
                pointees.insert(id, pointee);
                continue;
            }
            (Op::TypeStruct, [id, members @ ..]) => {
                first_locations.extend(number(Location, *id, Some(0)).map(|at| (*id, at)));
                let layout = |index| [Offset, MatrixStride].map(|it| number(it, *id, Some(index)));
                let members = members.iter().zip(0..).map(|(it, index)| (of(it), layout(index)));
                (*id, hash(Vec::from_iter(members)))
            }
            (Op::TypeArray | Op::TypeRuntimeArray, [id, element, length @ ..]) => {
                if let Some(&at) = first_locations.get(element) {
                    first_locations.insert(*id, at);
                }
                let length = length.first().and_then(of);
                (*id, hash((op, of(element), length, number(ArrayStride, *id, None))))
            }
            // Whether an image holds depths is a hint that Vulkan ignores.
            (Op::TypeImage, [id, texel, dim, _, rest @ ..]) => {
                (*id, hash((op, of(texel), dim, rest)))
            }
            (Op::TypeVector | Op::TypeMatrix | Op::TypeSampledImage, [id, part, rest @ ..]) => {
                (*id, hash((op, of(part), rest)))
            }
            (_, [id, rest @ ..]) if op.is_type() => (*id, hash((op, rest))),
            (Op::Constant, [_, id, value @ ..]) => (*id, hash(value)),
            (
                Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse,
                [_, id, value @ ..],
            ) => {
                let (constant, shape) = (number(SpecId, *id, None), hash((op, value)));
                constant.into_iter().for_each(|it| {
                    found.entry(Socket::Constant(it)).or_default().insert(shape);
                });
                (*id, hash((constant, shape)))
            }
            _ => continue,
        };
        shapes.insert(id, shape);
    }
    Ok(found)
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
