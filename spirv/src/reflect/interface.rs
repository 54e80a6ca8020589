//! Everything at which an entry point meets its pipeline and its device.
//!
//! What reflection does not understand is still an item, [`Role::Unknown`], which only its like in
//! another module can vouch for.

use std::fmt;
use std::ops::Range;

use spirv::{Capability, ExecutionMode};

use crate::{Id, Stage, Type};

/// An id, or a member of a struct.
pub(super) type Place = (Id, Option<u32>);

#[derive(Clone, Debug)]
pub struct Interface {
    pub stage: Stage,
    pub entry: Vec<u8>,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub role: Role,
    /// The variable's or the member's debug name, or else its block's.
    pub name: Option<String>,
    /// A pipeline need not provide for a descriptor or a push constant that is only declared.
    pub is_used: bool,
    /// A hash of its type, with the layout.
    pub(super) shape: u64,
    /// What bears its decorations.
    pub(super) place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// The `n` of SPIR-V 1.n.
    Version(u8),
    Capability(u32),
    Extension(String),
    /// With its operands. Only those that have to agree with the pipeline or the device.
    Mode(u32, Vec<u32>),
    Input(Varying),
    Output(Varying),
    Descriptor(Descriptor),
    /// The bytes of one member.
    PushConstant(Range<u64>),
    SpecConstant(u32),
    /// This and the next are `None` where specialization or the driver decides.
    Workgroup(Option<[u32; 3]>),
    SharedBytes(Option<u64>),
    Unknown(String),
}

/// One component of one location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Varying {
    pub location: u32,
    pub component: u32,
    pub scalar: Type,
    /// Per patch or per primitive, as opposed to per vertex.
    pub is_per_primitive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub kind: DescriptorKind,
    /// The fewest that will do.
    pub count: u32,
    pub is_array: bool,
    /// What an image's view must agree with: dimensions, layers, samples and attachment.
    pub view: [u32; 4],
    pub is_read_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DescriptorKind {
    #[error("a sampler")]
    Sampler,
    #[error("a combined image and sampler")]
    CombinedImage,
    #[error("a sampled image")]
    SampledImage,
    #[error("a storage image")]
    StorageImage,
    #[error("a uniform texel buffer")]
    UniformTexels,
    #[error("a storage texel buffer")]
    StorageTexels,
    #[error("a uniform buffer")]
    UniformBuffer,
    #[error("a storage buffer")]
    StorageBuffer,
    #[error("an input attachment")]
    InputAttachment,
    #[error("an acceleration structure")]
    AccelerationStructure,
}

impl Interface {
    pub fn used(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|it| it.is_used)
    }

    pub fn has(&self, role: &Role) -> bool {
        self.used().any(|it| it.role == *role)
    }

    /// What this asks for that a pipeline which runs `original` may not have.
    pub fn beyond<'a>(&'a self, original: &'a Self) -> impl Iterator<Item = &'a Item> {
        self.used().filter(|new| !original.used().any(|old| old.vouches_for(new)))
    }

    /// The outputs of `original` that this lacks, and that a later stage may read.
    pub fn lost<'a>(&'a self, original: &'a Self) -> impl Iterator<Item = &'a Item> {
        let outputs = original.used().filter(|it| matches!(it.role, Role::Output(_)));
        outputs.filter(|it| self.stage != Stage::Fragment && !self.has(&it.role))
    }
}

impl Item {
    /// The variable or constant that it is a part of. That of a push constant is its block's type.
    pub fn id(&self) -> Id {
        self.place.0
    }

    fn vouches_for(&self, new: &Self) -> bool {
        use Role::*;
        match (&self.role, &new.role) {
            (_, SpecConstant(_)) => true,
            (Version(old), Version(new)) => new <= old,
            (Descriptor(old), Descriptor(new)) => {
                (old.set, old.binding, old.kind, old.view, old.is_array)
                    == (new.set, new.binding, new.kind, new.view, new.is_array)
                    && new.count <= old.count
                    && new.is_read_only >= old.is_read_only
            }
            (PushConstant(old), PushConstant(new)) => old.start <= new.start && new.end <= old.end,
            (SharedBytes(Some(old)), SharedBytes(Some(new))) => new <= old,
            (old, Workgroup(None) | SharedBytes(None) | Unknown(_)) => {
                *old == new.role && self.shape == new.shape
            }
            (old, new) => old == new,
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.name.as_ref().map(|name| format!(" {name:?}")).unwrap_or_default();
        match &self.role {
            Role::Version(minor) => write!(f, "SPIR-V 1.{minor}"),
            Role::Capability(number) => match Capability::from_u32(*number) {
                Some(known) => write!(f, "the capability {known:?}"),
                None => write!(f, "capability {number}"),
            },
            Role::Extension(name) => write!(f, "the extension {name:?}"),
            Role::Mode(number, operands) => {
                match ExecutionMode::from_u32(*number) {
                    Some(known) => write!(f, "the execution mode {known:?}")?,
                    None => write!(f, "execution mode {number}")?,
                }
                operands.iter().try_for_each(|operand| write!(f, " {operand}"))
            }
            Role::Input(varying) => write!(f, "the input{name} {varying}"),
            Role::Output(varying) => write!(f, "the output{name} {varying}"),
            Role::Descriptor(Descriptor { set, binding, kind, count, .. }) => {
                let array = if *count > 1 { format!(" array of {count}") } else { String::new() };
                write!(f, "{kind}{array}{name} at set {set}, binding {binding}")
            }
            Role::PushConstant(bytes) => write!(f, "the push constant{name} at bytes {bytes:?}"),
            Role::SpecConstant(id) => write!(f, "specialization constant {id}"),
            Role::Workgroup(Some([x, y, z])) => write!(f, "a workgroup of {x} by {y} by {z}"),
            Role::Workgroup(None) => write!(f, "a workgroup of a computed size"),
            Role::SharedBytes(Some(bytes)) => write!(f, "{bytes} bytes of shared memory"),
            Role::SharedBytes(None) => write!(f, "shared memory of a computed size"),
            Role::Unknown(what) => write!(f, "{what}{name}"),
        }
    }
}

impl fmt::Display for Varying {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "at location {}, component {} ({})", self.location, self.component, self.scalar)
    }
}
