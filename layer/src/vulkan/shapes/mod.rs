//! How big Vulkan's structs are, and what in them is more than plain bytes.

mod table;

use ash::vk;

pub(super) use self::table::SHAPES;

pub(super) struct Shape {
    pub tag: vk::StructureType,
    pub name: &'static str,
    pub size: usize,
    /// But for its own `pNext`. Those of inner structs are among them.
    pub members: &'static [Member],
}

pub(super) struct Member {
    pub name: &'static str,
    pub offset: usize,
    pub kind: Kind,
}

pub(super) enum Kind {
    /// The `pNext` of an inner struct.
    Chain,
    Handle,
    /// It `is_guarded` if it leads to handles, or if only the specification's prose says when it
    /// may be followed.
    Pointer {
        count: Count,
        element: Element,
        is_guarded: bool,
    },
    /// The selector of a union, and the members that each value brings.
    Choice(&'static [(i32, &'static [Member])]),
    /// The registry does not say enough for a copy.
    Opaque,
}

/// How many elements a pointer has. A number is the offset of the member that says so.
#[derive(Clone, Copy)]
pub(super) enum Count {
    One,
    Text,
    Word(usize),
    Size(usize),
    /// A word for every 32 samples.
    Samples(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Element {
    Tagged(i32),
    /// With its size.
    Plain(usize, &'static [Member]),
}

impl Shape {
    /// Feature structs have none.
    pub(super) fn of(tag: vk::StructureType) -> Option<&'static Self> {
        SHAPES.binary_search_by_key(&tag, |it| it.tag).ok().map(|at| &SHAPES[at])
    }
}

#[cfg(not(any(target_pointer_width = "64", target_arch = "x86")))]
compile_error!("the only 32-bit ABI in the table of shapes is i386");

/// Chooses by the size of a pointer.
const fn by(wide: usize, narrow: usize) -> usize {
    if cfg!(target_pointer_width = "64") { wide } else { narrow }
}

const fn shape(tag: i32, name: &'static str, size: usize, members: &'static [Member]) -> Shape {
    Shape { tag: vk::StructureType::from_raw(tag), name, size, members }
}

const fn chain(offset: usize) -> Member {
    Member { name: "pNext", offset, kind: Kind::Chain }
}

const fn handle(name: &'static str, offset: usize) -> Member {
    Member { name, offset, kind: Kind::Handle }
}

const fn pointer(name: &'static str, offset: usize, count: Count, element: Element) -> Member {
    Member { name, offset, kind: Kind::Pointer { count, element, is_guarded: false } }
}

const fn guarded(name: &'static str, offset: usize, count: Count, element: Element) -> Member {
    Member { name, offset, kind: Kind::Pointer { count, element, is_guarded: true } }
}

const fn choice(name: &'static str, offset: usize, arms: &'static [(i32, &[Member])]) -> Member {
    Member { name, offset, kind: Kind::Choice(arms) }
}

const fn opaque(name: &'static str) -> Member {
    Member { name, offset: 0, kind: Kind::Opaque }
}
