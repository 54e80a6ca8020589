//! Device-generated commands name what is bound, which under live work may be a variant.

use std::ffi::c_void;
use std::ptr;

use ash::vk::{self, BufferUsageFlags2KHR as Usage, ShaderStageFlags as Stage};
use vkmend_gpu::{Device, Extension};
use vkmend_testbed::{guest, need};

use super::*;
use crate::heap::{Buffer, Tagged};
use crate::newer::{self, *};
use crate::routes::{self, Made, Route};
use crate::support::function;

/// A layout of one dispatch. It lasts as long as the process.
fn dispatch_layout(device: &Device) -> u64 {
    #[repr(C)]
    struct Token(i32, *const c_void, u32);
    #[repr(C)]
    struct Layout(u32, Stage, u32, u64, u32, *const Tagged<()>);
    type Create =
        unsafe extern "system" fn(vk::Device, &Tagged<Layout>, usize, &mut u64) -> vk::Result;
    const EXPLICIT_PREPROCESS: u32 = 1;
    let token = Tagged(1_000_572_007, ptr::null(), Token(9, ptr::null(), 0));
    let layout = Layout(EXPLICIT_PREPROCESS, Stage::COMPUTE, 12, 0, 1, (&raw const token).cast());
    let (create, mut made) = (function::<Create>(device, c"vkCreateIndirectCommandsLayoutEXT"), 0);
    unsafe {
        create(device.raw().handle(), &Tagged(1_000_572_006, ptr::null(), layout), 0, &mut made)
    }
    .result()
    .unwrap();
    made
}

/// What one generated dispatch computes. `meanwhile` runs between the bind and that.
fn generate(device: &Device, made: &Made, layout: u64, meanwhile: impl FnOnce()) -> u32 {
    let raw = device.raw();
    let mut by_pipeline = GeneratedCommandsPipelineInfoEXT::default();
    let mut by_object = GeneratedCommandsShaderInfoEXT {
        shader_count: 1,
        p_shaders: made.objects.as_ptr(),
        ..Default::default()
    };
    made.pipeline.iter().for_each(|it| by_pipeline.pipeline = it.raw());
    let p_next = if made.objects.is_empty() {
        (&raw mut by_pipeline).cast()
    } else {
        (&raw mut by_object).cast()
    };
    let query = GeneratedCommandsMemoryRequirementsInfoEXT {
        p_next,
        indirect_commands_layout: layout,
        max_sequence_count: 1,
        ..Default::default()
    };
    let mut needs = vk::MemoryRequirements2::default();
    let ask: PFN_vkGetGeneratedCommandsMemoryRequirementsEXT =
        function(device, c"vkGetGeneratedCommandsMemoryRequirementsEXT");
    unsafe { ask(raw.handle(), &query, &mut needs) };

    let room = vec![0; needs.memory_requirements.size as usize / 4 + 1];
    let (groups, room) = (
        Buffer::new(device, Usage::INDIRECT_BUFFER, &[1; 3]),
        Buffer::new(device, Usage::from_raw(1 << 31), &room),
    );
    let ([indirect_address, indirect_address_size], [preprocess_address, preprocess_size]) =
        (groups.range, room.range);
    let info = GeneratedCommandsInfoEXT {
        p_next,
        shader_stages: Stage::COMPUTE,
        indirect_commands_layout: layout,
        max_sequence_count: 1,
        indirect_address,
        indirect_address_size,
        preprocess_address,
        preprocess_size,
        ..Default::default()
    };
    let preprocess: PFN_vkCmdPreprocessGeneratedCommandsEXT =
        function(device, c"vkCmdPreprocessGeneratedCommandsEXT");
    let execute: PFN_vkCmdExecuteGeneratedCommandsEXT =
        function(device, c"vkCmdExecuteGeneratedCommandsEXT");
    let words = device.with_buffer(&[0], |commands, set| unsafe {
        made.bind_buffer(commands, set);
        made.bind(commands);
        meanwhile();
        preprocess(commands, &info, commands);
        execute(commands, vk::TRUE, &info);
    });
    words.unwrap()[0]
}

guest! {
    fn generate_while_steered(shaders: Shaders) -> Vec<[u32; 4]> {
        let extension = Extension::new(newer::EXT_DEVICE_GENERATED_COMMANDS_NAME);
        let device = routes::open_with(&[extension.features(vk::StructureType::from_raw(1_000_572_000))]);
        let (layout, mut client) = (dispatch_layout(&device), connect());
        let mut cap = |list: &str| _ = apply(&mut client, Effect::Passes(list.into()), &[&shaders.compute]);
        let mut results = Vec::new();
        for route in [Route::ALL[0], Route::ComputeObject] {
            let made = Made::new(&device, route, &shaders, 10);
            let mut run = |list| generate(&device, &made, layout, || cap(list));
            results.push([run("+cap-loops=4"), run("+cap-loops=4"), run("-cap-loops"), run("-cap-loops")]);
        }
        // The layout stays.
        std::mem::forget(device);
        results
    }
}

#[test]
fn generated_commands_get_what_was_bound_even_if_it_was_swapped_since() {
    let run = live(&need!(Driver::named("lavapipe-26.2")));
    let results = run.guest(generate_while_steered, counting(&need!(Tools::find()))).unwrap();
    assert!(matches!(results[..], [[10, 3..=4, 3..=4, 10], [10, 3..=4, 3..=4, 10]]), "{results:?}");
}
