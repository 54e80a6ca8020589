//! Device-generated commands, which name the pipeline or the shader objects that are bound. Under
//! live work, that may be a variant. These are hooked only then.

use std::ffi::c_void;

use ash::vk::{self, Handle};

use super::commands::with_live;
use crate::commands::{Bind, Point};
use crate::features::live::{AppHandle, Live};
use crate::state::device::{Device, with_next};
use crate::vulkan::chain::{Chain, Copies, array, find};
use crate::vulkan::newer::{
    GeneratedCommandsInfoEXT as Info, GeneratedCommandsMemoryRequirementsInfoEXT as Query,
    GeneratedCommandsPipelineInfoEXT, GeneratedCommandsShaderInfoEXT,
};

/// A copy of a valid chain, in which each handle is what `given` makes of it. `None` if it has a
/// struct that cannot be copied.
unsafe fn swapped(
    head: *mut c_void,
    copies: &mut Copies,
    mut given: impl FnMut(AppHandle) -> u64,
) -> Option<*mut c_void> {
    let mut head = head.cast_const();
    // SAFETY: the caller's promise, and the copies outlive the call down the chain.
    unsafe {
        let named = find::<GeneratedCommandsShaderInfoEXT>(head);
        let objects = named.iter().flat_map(|it| array(it.p_shaders, it.shader_count));
        let objects = objects.map(|&it| Handle::from_raw(given(AppHandle::Object(it))));
        let objects = copies.keep_slice(&Vec::from_iter(objects));
        let mut chain = Chain::new(&mut head, copies);
        if let Some(named) = chain.edit::<GeneratedCommandsPipelineInfoEXT>().ok()? {
            named.pipeline = Handle::from_raw(given(AppHandle::Pipeline(named.pipeline)));
        }
        if let Some(named) = chain.edit::<GeneratedCommandsShaderInfoEXT>().ok()? {
            named.p_shaders = objects;
        }
    }
    Some(head.cast_mut())
}

/// The bytes that preprocessing takes, for a valid query.
unsafe fn room(device: &Device, query: &Query) -> u64 {
    let mut needs = vk::MemoryRequirements2::default();
    if let Some(get) = device.next.functions.get_generated_room {
        // SAFETY: the caller's promise.
        unsafe { get(device.next.device, query, &mut needs) };
    }
    needs.memory_requirements.size
}

/// The application may bind its own object or, at any moment, the variant. So there is room for both.
pub(crate) unsafe extern "system" fn get_room(
    handle: vk::Device,
    query: *const Query,
    out: *mut vk::MemoryRequirements2<'_>,
) {
    let mut copies = Copies::default();
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.get_generated_room) else {
            return;
        };
        next(handle, query, out);
        let Some(live) = &device.live else { return };
        // No variant is destroyed meanwhile.
        let _held = live.hold_variants();
        if let Some(p_next) = swapped((*query).p_next, &mut copies, |it| live.latest(it)) {
            let size = &mut (*out).memory_requirements.size;
            *size = room(device, &Query { p_next, ..*query }).max(*size);
        }
    }
}

/// A valid `info`, naming what `state` really has bound.
unsafe fn as_bound(
    device: &Device,
    state: vk::CommandBuffer,
    info: Info,
    copies: &mut Copies,
) -> Info {
    let Some(live) = &device.live else { return info };
    let (variants, mut named) = (live.variants_in(state), Vec::new());
    if variants.is_empty() {
        return info;
    }
    let given = |key: AppHandle| {
        let is_object = matches!(key, AppHandle::Object(_));
        let is_it =
            |it: &&Bind| it.asked == key.raw() && matches!(it.point, Point::Stage(_)) == is_object;
        variants.iter().find(is_it).map_or(key.raw(), |&it| named.push_mut(it).given)
    };
    // SAFETY: the caller's promise.
    unsafe {
        let Some(p_next) = swapped(info.p_next, copies, given) else {
            live.unbind(state, &variants, "generated commands have a struct that is not known");
            return info;
        };
        let query = Query {
            p_next,
            indirect_execution_set: info.indirect_execution_set,
            indirect_commands_layout: info.indirect_commands_layout,
            max_sequence_count: info.max_sequence_count,
            max_draw_count: info.max_draw_count,
            ..Query::default()
        };
        if !named.is_empty() && room(device, &query) > info.preprocess_size {
            live.unbind(state, &named, "generated commands lack the room for the changed shader");
            return info;
        }
        Info { p_next, ..info }
    }
}

pub(crate) unsafe extern "system" fn preprocess(
    commands: vk::CommandBuffer,
    info: *const Info,
    state: vk::CommandBuffer,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(commands, |next| next.preprocess_generated) else {
            return;
        };
        next(commands, &as_bound(device, state, *info, &mut Copies::default()), state);
    }
}

pub(crate) unsafe extern "system" fn execute(
    commands: vk::CommandBuffer,
    is_preprocessed: vk::Bool32,
    info: *const Info,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(commands, |next| next.execute_generated) else {
            return;
        };
        next(commands, is_preprocessed, &as_bound(device, commands, *info, &mut Copies::default()));
    }
}

/// The older extension preprocesses with nothing bound, so it keeps the application's own pipeline.
pub(crate) unsafe extern "system" fn execute_nv(
    commands: vk::CommandBuffer,
    is_preprocessed: vk::Bool32,
    info: *const vk::GeneratedCommandsInfoNV<'_>,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((live, next)) = with_live(commands, |next| next.execute_generated_nv) else {
            return;
        };
        let mut variants = live.map_or_else(Vec::new, |live: &Live| live.variants_in(commands));
        variants.retain(|it| it.point == Point::Pipeline((*info).pipeline_bind_point));
        live.inspect(|it| {
            it.unbind(commands, &variants, "NVIDIA's generated commands need a restart")
        });
        next(commands, is_preprocessed, info);
    }
}
