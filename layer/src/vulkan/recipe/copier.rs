//! Copying a struct with all that it points to, as the table of shapes describes it.

use std::ffi::{CStr, c_void};
use std::ptr;

use ash::vk::{self, TaggedStructure};

use super::reading::{Reading, Treatment};
use crate::vulkan::chain::{Copies, Header, walk};
use crate::vulkan::shapes::{Count, Element, Kind, Member, Shape};

/// No device has more attachments or viewports, so a greater count is one that is ignored.
const LONGEST_BLANK: usize = 256;

/// Fails with the reason why there can be no whole copy.
///
/// # Safety
/// `info` is valid, where `reading` is right about it.
pub(super) unsafe fn copy<T: TaggedStructure + Copy>(
    mut info: T,
    reading: &Reading,
) -> Result<(T, Copies), String> {
    let mut copier = Copier { copies: Copies::default(), reading };
    // SAFETY: the caller's promise.
    unsafe { copier.tagged(shape_of(T::STRUCTURE_TYPE)?, (&raw mut info).cast()) }?;
    Ok((info, copier.copies))
}

fn shape_of(tag: vk::StructureType) -> Result<&'static Shape, String> {
    Shape::of(tag)
        .ok_or_else(|| format!("it was made with a struct that the layer cannot copy ({tag:?})"))
}

/// Each method takes a shallow copy of a valid struct, at `start`, and makes it a deep one.
struct Copier<'a> {
    copies: Copies,
    reading: &'a Reading,
}

impl Copier<'_> {
    unsafe fn tagged(&mut self, shape: &Shape, start: *mut u8) -> Result<(), String> {
        // SAFETY: the caller's promise, and a tagged struct starts with a header.
        unsafe {
            self.chain((&raw mut (*start.cast::<Header>()).p_next).cast())?;
            self.members(shape, shape.members, start)
        }
    }

    unsafe fn chain(&mut self, mut link: *mut *const c_void) -> Result<(), String> {
        // SAFETY: the caller's promise. The tag gives the shape, and each link is the copier's own.
        unsafe {
            for (tag, original) in walk(*link).filter(|&(tag, _)| self.reading.keeps(tag)) {
                let shape = shape_of(tag)?;
                let copy = self.copies.keep_bytes(original.cast(), shape.size);
                self.members(shape, shape.members, copy)?;
                *link = copy.cast();
                link = (&raw mut (*copy.cast::<Header>()).p_next).cast();
            }
            *link = ptr::null();
        }
        Ok(())
    }

    /// `owner` is the tagged struct that holds them, or leads to the one that does.
    unsafe fn members(
        &mut self,
        owner: &Shape,
        members: &[Member],
        start: *mut u8,
    ) -> Result<(), String> {
        for member in members {
            let refusal = || {
                format!(
                    "it was made with {}, whose {} the layer cannot copy",
                    owner.name, member.name
                )
            };
            // SAFETY: the caller's promise, and the table gives each member's place and type.
            unsafe {
                let place = start.add(member.offset);
                let pointer = place.cast::<*const u8>();
                match (&member.kind, self.reading.treatment(owner.tag, member.name, start)) {
                    (Kind::Handle | Kind::Pointer { is_guarded: true, .. }, None)
                    | (Kind::Opaque, _) => {
                        return Err(refusal());
                    }
                    (Kind::Handle, Some(Treatment::Follow)) => {}
                    (Kind::Handle, _) => place.cast::<u64>().write(0),
                    (Kind::Choice(arms), _) => {
                        let arm = arms.iter().find(|arm| arm.0 == *place.cast::<i32>());
                        self.members(owner, arm.ok_or_else(refusal)?.1, start)?;
                    }
                    (Kind::Chain, None | Some(Treatment::Follow)) => self.chain(place.cast())?,
                    (Kind::Chain, _) => *pointer = ptr::null(),
                    (&Kind::Pointer { count, element, .. }, treatment) => {
                        let treatment = treatment.unwrap_or(Treatment::Follow);
                        *pointer =
                            self.array(owner, (*pointer, count, element), treatment, start)?;
                    }
                }
            }
        }
        Ok(())
    }

    unsafe fn array(
        &mut self,
        owner: &Shape,
        (first, count, element): (*const u8, Count, Element),
        treatment: Treatment,
        start: *mut u8,
    ) -> Result<*const u8, String> {
        let (shape, size, members) = match element {
            Element::Plain(size, members) => (None, size, members),
            Element::Tagged(tag) => shape_of(vk::StructureType::from_raw(tag))
                .map(|it| (Some(it), it.size, it.members))?,
        };
        // SAFETY: the caller's promise, and only a pointer that the driver follows is followed.
        unsafe {
            let length = || match count {
                Count::One => 1,
                Count::Text => CStr::from_ptr(first.cast()).count_bytes() + 1,
                Count::Word(at) => *start.add(at).cast::<u32>() as usize,
                Count::Size(at) => *start.add(at).cast::<usize>(),
                Count::Samples(at) => 1 + usize::from(*start.add(at).cast::<u32>() == 64),
            };
            match (treatment, count) {
                (Treatment::Follow, _) if !first.is_null() && length() > 0 => {}
                (Treatment::Blank, _) if (1..=LONGEST_BLANK).contains(&length()) => {
                    return Ok(self.copies.keep_slice(&vec![0; size * length()]));
                }
                (Treatment::Blank | Treatment::Empty, Count::Word(at)) => {
                    start.add(at).cast::<u32>().write(0);
                    return Ok(ptr::null());
                }
                _ => return Ok(ptr::null()),
            }
            let copy = self.copies.keep_bytes(first, size * length());
            for element in (0..length()).map(|index| copy.add(index * size)) {
                match shape {
                    Some(shape) => self.tagged(shape, element)?,
                    None if members.is_empty() => break,
                    None => self.members(owner, members, element)?,
                }
            }
            Ok(copy)
        }
    }
}
