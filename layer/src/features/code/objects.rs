//! Shader objects through the store, as the binaries of `VK_EXT_shader_object`.
//!
//! RADV has no key for them, and accepts any shader's binary for any other. Their key is the layer's own, from all
//! that their create infos hold.

use std::ffi::c_void;
use std::ptr::{self, null_mut};
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk::{self, Handle, StructureType as Tag};
use vkmend_formats::{Digest, Digester};
use vkmend_store::{Blob, Entry, Kind};

use super::job::source;
use super::{Absent, CodeStore};
use crate::objects::Handles;
use crate::process::guard::guard;
use crate::shader::batch::Batch;
use crate::shader::seen::Identity;
use crate::vulkan::chain::{array, fill, walk};
use crate::vulkan::newer::SHADER_CREATE_DESCRIPTOR_HEAP_EXT;
use crate::vulkan::usage::{Resources, ShaderInfo};

type Info = vk::ShaderCreateInfoEXT<'static>;
type Allocator = *const vk::AllocationCallbacks<'static>;

/// What may be chained: the subgroup size, which the key has, and what the compiler does not read.
const KNOWN_STRUCTS: [Tag; 3] = [
    Tag::PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
    Tag::DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
    Tag::VALIDATION_FEATURES_EXT,
];

pub(super) type Objects = Handles<vk::ShaderEXT, Arc<Forwarded>>;

/// What an object from the store needs for as long as it lives.
pub(crate) struct Forwarded {
    /// RADV keeps pointers into it. The type gives the alignment that Vulkan asks for.
    code: Vec<u128>,
    /// Of an edited object, for an application that saves its binaries.
    original: Option<Vec<u8>>,
}

/// One object, or all that are linked: what the compiler sees at once. It borrows valid infos.
struct Unit {
    infos: Vec<Info>,
    identities: Vec<Option<Identity>>,
    allocator: Allocator,
}

impl CodeStore {
    /// # Safety
    /// These are the valid arguments of `vkCreateShadersEXT`.
    pub(crate) unsafe fn create_objects(
        &self,
        batch: &Batch<Info>,
        allocator: Allocator,
        out: *mut vk::ShaderEXT,
    ) -> vk::Result {
        let is_linked =
            |&at: &usize| batch.infos[at].flags.contains(vk::ShaderCreateFlagsEXT::LINK_STAGE);
        let (linked, alone): (Vec<_>, Vec<_>) = (0..batch.infos.len()).partition(is_linked);
        let mut units: Vec<_> = alone.chunks(1).chain(linked.chunks(linked.len().max(1))).collect();
        units.sort();

        // SAFETY: the caller's promise.
        unsafe { fill(out, batch.infos.len() as u32, vk::ShaderEXT::null()) };
        for indices in units {
            let identity = |&at: &usize| batch.stages_of(at).first().map(|known| known.identity);
            let unit = Unit {
                infos: indices.iter().map(|&at| batch.infos[at]).collect(),
                identities: indices.iter().map(identity).collect(),
                allocator,
            };
            let created = guard(|| self.create_unit(&unit));
            let made = match created.unwrap_or_else(|| self.send(&unit.infos, allocator)) {
                Ok(made) => made,
                // The first null handle tells the application which one failed.
                Err(failure) => return failure,
            };
            for (&at, object) in indices.iter().zip(made) {
                // SAFETY: `out` has a place for each create info.
                unsafe { out.add(at).write(object) };
            }
        }
        vk::Result::SUCCESS
    }

    fn create_unit(&self, unit: &Unit) -> VkResult<Vec<vk::ShaderEXT>> {
        let key = match self.key_of(unit) {
            Ok(key) => key,
            Err(what) => {
                self.not_covered(what);
                return self.send(&unit.infos, unit.allocator);
            }
        };
        self.look_up(key, |entry| self.import(unit, key, entry)).or_else(|Absent { may_record }| {
            let objects = self.send(&unit.infos, unit.allocator)?;
            let export = || objects.iter().map(|&object| self.export(object)).collect();
            if let Some(blobs) = may_record.then(export).flatten() {
                let stages = unit.infos.iter().zip(&unit.identities);
                let sources =
                    stages.map(|(info, &identity)| source(info.stage, identity)).collect();
                self.record(key, Kind::ShaderObject, sources, blobs);
            }
            Ok(objects)
        })
    }

    /// Fails with the kind of object, if that must go to the driver as it is.
    fn key_of(&self, unit: &Unit) -> Result<Digest, &'static str> {
        let binaries = self.route.binaries().ok_or("shader objects on this Mesa")?;
        let mut key = Digester::default();
        key.bytes(Kind::ShaderObject.to_string());
        for (info, identity) in unit.infos.iter().zip(&unit.identities) {
            if info.code_type != vk::ShaderCodeTypeEXT::SPIRV {
                return Err("the application's own shader binaries");
            }
            // SAFETY: the unit's infos are valid.
            let (usage, sets, ranges, mut chain) = unsafe {
                let ranges = array(info.p_push_constant_ranges, info.push_constant_range_count);
                let sets = array(info.p_set_layouts, info.set_layout_count);
                (info.usage(Resources::NONE), sets, ranges, walk(info.p_next))
            };
            if info.flags.contains(SHADER_CREATE_DESCRIPTOR_HEAP_EXT) {
                return Err("shader objects on a descriptor heap");
            }
            if chain.any(|(tag, _)| !KNOWN_STRUCTS.contains(&tag)) {
                return Err("shader objects whose pNext chain has a struct newer than this layer");
            }
            let code = identity.and_then(|identity| identity.forwarded);
            key.digest(code.ok_or("shaders that the layer cannot read")?);
            key.number(info.flags.as_raw()).number(info.stage.as_raw());
            key.number(info.next_stage.as_raw());
            key.number(usage.required_subgroup_size().unwrap_or(0));
            usage.with_pipeline(|given| {
                key.bytes(given.entry.map_or(&[][..], |(_, name)| name));
                key.number(given.constants.len() as u64);
                given.constants.iter().for_each(|&(id, value)| _ = key.number(id).bytes(value));
            });
            // SAFETY: the sets are the application's own.
            let layout = unsafe { binaries.key_of_sets(sets, ranges) };
            key.bytes(layout.map_err(|_| "shader objects whose layout RADV has no key for")?);
            // RADV's key passes over an empty set without a trace.
            key.bytes(Vec::from_iter(sets.iter().map(|set| u8::from(set.is_null()))));
        }
        Ok(self.driver.key(key.finish().to_string().as_bytes()))
    }

    fn import(
        &self,
        unit: &Unit,
        key: Digest,
        entry: &Entry,
    ) -> VkResult<Option<Vec<vk::ShaderEXT>>> {
        if entry.blobs.len() != unit.infos.len() {
            return Ok(None);
        }
        let originals = entry.is_edited().then(|| self.original(key)).flatten();
        let mut originals = originals.into_iter().flat_map(|entry| entry.blobs);
        let keep = |blob: &Blob| Forwarded {
            code: bytemuck::pod_collect_to_vec(&blob.data),
            original: originals.next().map(|blob| blob.data),
        };
        let kept: Vec<_> = entry.blobs.iter().map(keep).collect();

        let mut infos = unit.infos.clone();
        for ((info, blob), kept) in infos.iter_mut().zip(&entry.blobs).zip(&kept) {
            info.code_type = vk::ShaderCodeTypeEXT::BINARY;
            (info.p_code, info.code_size) = (kept.code.as_ptr().cast(), blob.data.len());
        }
        let objects = self.send(&infos, unit.allocator)?;
        objects.iter().zip(kept).for_each(|(&it, kept)| self.objects.insert(it, Arc::new(kept)));
        Ok(Some(objects))
    }

    fn original(&self, key: Digest) -> Option<Entry> {
        let files = self.store.candidates(&self.driver, key);
        self.store.read(files.iter().find(|file| !file.is_edit)?).ok()
    }

    /// Creates all of a unit's objects, or none.
    fn send(&self, infos: &[Info], allocator: Allocator) -> VkResult<Vec<vk::ShaderEXT>> {
        let (device, next) = (self.next.device, &self.next.functions);
        let (create, destroy) =
            next.create_shaders.zip(next.destroy_shader).ok_or(vk::Result::ERROR_UNKNOWN)?;
        let mut objects = vec![vk::ShaderEXT::null(); infos.len()];
        // SAFETY: the infos are the application's, or hold what the store vouches to be this driver's code for them.
        unsafe {
            let count = infos.len() as u32;
            let result = create(device, count, infos.as_ptr(), allocator, objects.as_mut_ptr());
            if result != vk::Result::SUCCESS {
                objects.iter().for_each(|&object| destroy(device, object, allocator));
            }
            result.result_with_success(objects)
        }
    }

    fn export(&self, object: vk::ShaderEXT) -> Option<Blob> {
        let (get, mut size) = (self.next.functions.get_shader_binary?, 0);
        // SAFETY: the object is alive, and the buffer has the size that the driver asked for.
        unsafe {
            get(self.next.device, object, &mut size, null_mut()).result().ok()?;
            let mut aligned = vec![0_u128; size.div_ceil(size_of::<u128>())];
            get(self.next.device, object, &mut size, aligned.as_mut_ptr().cast()).result().ok()?;
            Some(Blob { key: Vec::new(), data: bytemuck::cast_slice(&aligned).get(..size)?.into() })
        }
    }

    /// Answers `vkGetShaderBinaryDataEXT` for an edited object, so that no edit ends up in the application's own files.
    ///
    /// # Safety
    /// These are the valid arguments of that call.
    pub(crate) unsafe fn give_original(
        &self,
        object: vk::ShaderEXT,
        size: &mut usize,
        out: *mut c_void,
    ) -> Option<vk::Result> {
        let forwarded = self.objects.get(object)?;
        let original = forwarded.original.as_ref()?;
        if !out.is_null() {
            if *size < original.len() {
                *size = 0;
                return Some(vk::Result::INCOMPLETE);
            }
            // SAFETY: the caller's promise, and there is room.
            unsafe { ptr::copy_nonoverlapping(original.as_ptr(), out.cast(), original.len()) };
        }
        *size = original.len();
        Some(vk::Result::SUCCESS)
    }

    /// Before the application's object is destroyed. The result must outlive it.
    pub(crate) fn forget_object(&self, object: vk::ShaderEXT) -> Option<Arc<Forwarded>> {
        self.objects.remove(object)
    }
}
