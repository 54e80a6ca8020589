//! Whether a tool's output fits wherever the original did, with no pipeline to ask.

use spirv::Capability;

use super::features::feature;
use super::interface::{Interface, Item, Role};
use super::new_features;

/// What glslang declares for narrow types in memory, even where a translator's module did not.
/// The layer turns these on wherever an edit may come.
pub const FOR_EDITS: &[Capability] = &[
    Capability::StorageBuffer8BitAccess,
    Capability::UniformAndStorageBuffer8BitAccess,
    Capability::StoragePushConstant8,
    Capability::StorageBuffer16BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
];

/// The device has the features of `granted` on. An error completes "a shader that...".
pub fn compare(original: &[u32], output: &[u32], granted: &[Capability]) -> Result<(), String> {
    let read = |code| Interface::each(code).map_err(|why| format!("is damaged: {why}"));
    let (before, after) = (read(original)?, read(output)?);
    if before.len() != after.len() || before.iter().zip(&after).any(|(old, new)| !old.is_for(new)) {
        return Err("has other entry points".into());
    }
    let is_granted = |name: &String| granted.iter().any(|&it| feature(it).as_ref() == Some(name));
    if let Some(feature) = new_features(original, output).iter().find(|it| !is_granted(it)) {
        return Err(format!("needs {feature}"));
    }
    before.iter().zip(&after).try_for_each(|(old, new)| compare_entry(old, new))
}

fn compare_entry(old: &Interface, new: &Interface) -> Result<(), String> {
    for item in new.used() {
        let is_alike = |it: &Item| match item.role {
            // Stages meet component by component, however their variables group those.
            Role::Input(_) | Role::Output(_) => it.role == item.role,
            _ => it.shape == item.shape && socket(it) == socket(item),
        };
        if let Some(socket) = socket(item).filter(|_| !old.items.iter().any(is_alike)) {
            return Err(format!("differs in {socket}"));
        }
    }
    // A shader may leave unread what it is offered, but the next stage may read any output.
    let owed = old.used().filter(|it| matches!(it.role, Role::Output(_) | Role::SpecConstant(_)));
    if let Some(lost) = owed.filter(|it| !new.has(&it.role)).find_map(socket) {
        return Err(format!("lacks {lost}"));
    }
    // Features were looked at above, and a tool may word a computed size in another way.
    let is_settled = |it: &&Item| {
        use Role::*;
        matches!(it.role, Capability(_) | Extension(_) | Workgroup(None) | SharedBytes(None))
    };
    new.beyond(old).find(|it| !is_settled(it)).map_or(Ok(()), |it| Err(format!("needs {it}")))
}

/// Where the item meets the pipeline, if its type matters there.
fn socket(item: &Item) -> Option<String> {
    Some(match &item.role {
        Role::Input(varying) => format!("the input {varying}"),
        Role::Output(varying) => format!("the output {varying}"),
        Role::Descriptor(it) => format!("set {}, binding {}", it.set, it.binding),
        Role::PushConstant(bytes) => format!("its push constants, at bytes {bytes:?}"),
        Role::SpecConstant(id) => format!("specialization constant {id}"),
        _ => return None,
    })
}
