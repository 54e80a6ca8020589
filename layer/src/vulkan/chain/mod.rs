//! Reading and editing `pNext` chains.
//!
//! The application's structs may be read-only or shared between threads, so an edit copies the
//! chain up to the struct that changes and shares the tail. No edit writes to a struct that existed
//! before it: an earlier head pointer still gives the earlier chain.

#[cfg(test)]
mod tests;

use std::ffi::c_void;
use std::{fmt, iter, ptr, slice};

use ash::vk::{self, TaggedStructure};
use vkmend_spirv::reflect::features::Flag;

use super::shapes::Shape;

/// Of the loader's `VkLayerDeviceCreateInfo`, which is not in Vulkan's registry.
pub(super) const DEVICE_LINK_SIZE: usize = 4 * size_of::<usize>();

/// The start of every chained struct.
pub(super) type Header = vk::BaseOutStructure<'static>;

/// The array that Vulkan gives as a pointer and a count. Null reads as empty.
///
/// # Safety
/// Unless null or empty, `first` points to `count` values that outlive `'a`.
pub(crate) unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    if first.is_null() || count == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(first, count as usize) }
}

/// Sets every element of an output array, unless that is null.
///
/// # Safety
/// Unless null, `first` has room for `count` values.
pub(crate) unsafe fn fill<T: Copy>(first: *mut T, count: u32, value: T) {
    if !first.is_null() {
        // SAFETY: the caller's promise.
        (0..count as usize).for_each(|index| unsafe { first.add(index).write(value) });
    }
}

/// Each struct of a chain, with its type.
///
/// # Safety
/// `head` is null or starts a valid chain, which outlives the iterator.
pub(crate) unsafe fn walk(
    head: *const c_void,
) -> impl Iterator<Item = (vk::StructureType, *mut c_void)> {
    let mut next = head.cast::<Header>();
    iter::from_fn(move || {
        // SAFETY: every struct of a valid chain starts with a header.
        let header = unsafe { next.as_ref() }?;
        let this = std::mem::replace(&mut next, header.p_next);
        Some((header.s_type, this.cast_mut().cast()))
    })
}

/// The chain's first `T`.
///
/// # Safety
/// `head` is null or starts a valid chain, which outlives `'a`.
pub(crate) unsafe fn find<'a, T: TaggedStructure>(head: *const c_void) -> Option<&'a T> {
    // SAFETY: the caller's promise, and the tag gives the type.
    unsafe { walk(head).find(|(tag, _)| *tag == T::STRUCTURE_TYPE).map(|(_, it)| &*it.cast()) }
}

/// The first `T` of a chain that the application gave to be filled in.
///
/// # Safety
/// As for [`find`], and the chain is an output of the current call.
pub(crate) unsafe fn find_output<'a, T: TaggedStructure>(head: *mut c_void) -> Option<&'a mut T> {
    // SAFETY: the caller's promise, and the tag gives the type.
    unsafe { walk(head).find(|(tag, _)| *tag == T::STRUCTURE_TYPE).map(|(_, it)| &mut *it.cast()) }
}

/// Where a chain has this flag, if it has its struct.
///
/// # Safety
/// `head` is null or starts a valid chain, and the flag is the registry's.
pub(crate) unsafe fn find_flag(head: *const c_void, flag: Flag) -> Option<*mut vk::Bool32> {
    // SAFETY: the caller's promise. A feature struct is a header and then booleans.
    unsafe {
        let (_, found) = walk(head).find(|(tag, _)| tag.as_raw() == flag.structure)?;
        Some(found.cast::<Header>().add(1).cast::<vk::Bool32>().add(flag.index.into()))
    }
}

/// Has room for any feature struct.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct AnyFeatures {
    header: Header,
    pub flags: [vk::Bool32; 64],
}

impl AnyFeatures {
    pub(super) fn with(flag: Flag) -> Self {
        let s_type = vk::StructureType::from_raw(flag.structure);
        Self { header: Header { s_type, ..Header::default() }, flags: [vk::FALSE; 64] }
    }
}

/// Owns what edited structs point to, until the call down the chain has returned.
#[derive(Default)]
pub(crate) struct Copies {
    structs: Vec<Vec<u64>>,
    code: Vec<Vec<u32>>,
}

impl Copies {
    /// A copy of `value` that lives, and stays in place, as long as `self`.
    pub(crate) fn keep<T: Copy>(&mut self, value: T) -> *mut T {
        self.keep_slice(&[value])
    }

    pub(crate) fn keep_slice<T: Copy>(&mut self, values: &[T]) -> *mut T {
        const { assert!(align_of::<T>() <= align_of::<u64>()) };
        // SAFETY: the bytes are those of `values`.
        unsafe { self.keep_bytes(values.as_ptr().cast(), size_of_val(values)).cast() }
    }

    /// The code as Vulkan takes it: a pointer, and a size in bytes.
    pub(crate) fn keep_code(&mut self, code: Vec<u32>) -> (*const u32, usize) {
        let code = self.code.push_mut(code).as_slice();
        (code.as_ptr(), size_of_val(code))
    }

    /// # Safety
    /// `size` bytes at `source` are readable.
    pub(super) unsafe fn keep_bytes(&mut self, source: *const u8, size: usize) -> *mut u8 {
        let copy = self.structs.push_mut(vec![0; size.div_ceil(8)]).as_mut_ptr().cast();
        // SAFETY: the new block holds `size` bytes.
        unsafe { ptr::copy_nonoverlapping(source, copy, size) };
        copy
    }
}

/// A struct newer than the layer stands ahead of the one to change, and cannot be copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct UnknownStruct(vk::StructureType);

impl fmt::Display for UnknownStruct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the pNext chain holds a struct of unknown type {}", self.0.as_raw())
    }
}

fn size_of_struct(tag: vk::StructureType) -> Result<usize, UnknownStruct> {
    let flags = || Flag::all_of(tag.as_raw()).count();
    match Shape::of(tag) {
        Some(shape) => Ok(shape.size),
        None if tag == vk::StructureType::LOADER_DEVICE_CREATE_INFO => Ok(DEVICE_LINK_SIZE),
        None if let count @ 1.. = flags() => {
            let size = size_of::<Header>() + count * size_of::<vk::Bool32>();
            Ok(size.next_multiple_of(align_of::<Header>()))
        }
        None => Err(UnknownStruct(tag)),
    }
}

/// An editor for the chain of a struct that the layer owns. A failed edit changes nothing.
pub(crate) struct Chain<'a> {
    head: &'a mut *const c_void,
    copies: &'a mut Copies,
}

impl<'a> Chain<'a> {
    /// `head` is the `p_next` of the layer's own copy of the first struct.
    ///
    /// # Safety
    /// `head` is null or starts a valid chain. That chain and `copies` outlive every use of `head`.
    pub(crate) unsafe fn new(head: &'a mut *const c_void, copies: &'a mut Copies) -> Self {
        Self { head, copies }
    }

    pub(crate) fn find<T: TaggedStructure>(&self) -> Option<&T> {
        // SAFETY: the chain is valid, and edits keep it so.
        unsafe { find(*self.head) }
    }

    /// Puts `value` first. Its own `p_next` is overwritten.
    pub(crate) fn prepend<T: TaggedStructure + Copy>(&mut self, value: T) -> &mut T {
        let copy = self.copies.keep(value);
        let rest = std::mem::replace(self.head, copy.cast_const().cast());
        // SAFETY: the copy is ours, and a tagged struct starts with a header.
        unsafe {
            (*copy.cast::<Header>()).p_next = rest.cast_mut().cast();
            &mut *copy
        }
    }

    /// Replaces the chain's `T`, if it has one, by a copy that may be changed but for its `p_next`.
    pub(crate) fn edit<T: TaggedStructure + Copy>(
        &mut self,
    ) -> Result<Option<&mut T>, UnknownStruct> {
        let Some(&found) = self.find::<T>() else { return Ok(None) };
        let copy = self.copies.keep(found);
        self.relink(T::STRUCTURE_TYPE, copy.cast())?;
        // SAFETY: the copy is ours.
        Ok(Some(unsafe { &mut *copy }))
    }

    /// Sets a feature's flag in a copy of its struct. A chain that has none gains one.
    pub(super) fn set_flag(&mut self, flag: Flag) -> Result<(), UnknownStruct> {
        let (tag, copy) = (
            vk::StructureType::from_raw(flag.structure),
            self.copies.keep(AnyFeatures::with(flag)),
        );
        // SAFETY: the chain is valid, and the copy is ours and has room for the original.
        unsafe {
            if let Some((_, original)) = walk(*self.head).find(|it| it.0 == tag) {
                copy.cast::<u8>().copy_from_nonoverlapping(original.cast(), size_of_struct(tag)?);
                self.relink(tag, copy.cast())?;
            } else {
                (*copy).header.p_next = std::mem::replace(self.head, copy.cast()).cast_mut().cast();
            }
            (*copy).flags[usize::from(flag.index)] = vk::TRUE;
        }
        Ok(())
    }

    /// Takes the chain's `T` out, if it has one.
    pub(crate) fn remove<T: TaggedStructure + Copy>(&mut self) -> Result<Option<T>, UnknownStruct> {
        let Some(&found) = self.find::<T>() else { return Ok(None) };
        // SAFETY: a tagged struct starts with a header.
        let rest = unsafe { (*ptr::from_ref(&found).cast::<Header>()).p_next };
        self.relink(T::STRUCTURE_TYPE, rest)?;
        Ok(Some(found))
    }

    /// Copies the structs ahead of the first one tagged `until`, and continues them with `rest`.
    fn relink(&mut self, until: vk::StructureType, rest: *mut Header) -> Result<(), UnknownStruct> {
        // SAFETY: the chain is valid, and edits keep it so.
        let ahead = unsafe { walk(*self.head) }.take_while(|(tag, _)| *tag != until);
        let mut head = rest;
        for (tag, original) in ahead.collect::<Vec<_>>().into_iter().rev() {
            let size = size_of_struct(tag)?;
            // SAFETY: the tag gives the original's size, and the copy is ours.
            unsafe {
                let copy = self.copies.keep_bytes(original.cast(), size).cast::<Header>();
                (*copy).p_next = head;
                head = copy;
            }
        }
        *self.head = head.cast_const().cast();
        Ok(())
    }
}
