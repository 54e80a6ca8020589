//! Every way to make something that lavapipe can run, for a program that destroys its modules,
//! layouts and render passes as early as Vulkan allows.

use std::ffi::c_void;
use std::ptr;

use ash::vk::{
    self, GraphicsPipelineLibraryFlagsEXT as Part, Handle, PipelineBindPoint as Point,
    ShaderStageFlags as Stage, StructureType as Tag,
};
use ash::{ext, khr};
use serde::{Deserialize, Serialize};
use vkmend_gpu::{Canvas, Device, Extension, Instance, Owned, Pipeline};
use vkmend_testbed::{Tools, buffer_layouts};

use crate::heap::{self, Heap};
use crate::newer;
use crate::support::module_info;

pub(crate) const EXTENSIONS: [Extension; 3] = [
    Extension::new(ext::shader_object::NAME)
        .features(Tag::PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT),
    Extension::new(khr::pipeline_library::NAME),
    Extension::new(ext::graphics_pipeline_library::NAME)
        .features(Tag::PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT),
];
pub(crate) const PIXEL: vk::Extent2D = vk::Extent2D { width: 1, height: 1 };
const NO_CACHE: vk::PipelineCache = vk::PipelineCache::null();
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub(crate) fn open() -> Device {
    open_with(&[])
}

pub(crate) fn open_with(more: &[Extension]) -> Device {
    let adapter = Instance::new().unwrap().first_adapter().unwrap();
    adapter.open_with(&[&EXTENSIONS, more].concat()).unwrap()
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Route {
    Compute {
        inline: bool,
    },
    ComputeObject,
    /// With a render pass. The others render dynamically.
    Graphics {
        inline: bool,
    },
    Libraries {
        inline: bool,
    },
    Objects {
        linked: bool,
    },
}

impl Route {
    pub(crate) const ALL: [Self; 9] = [
        Self::Compute { inline: false },
        Self::Compute { inline: true },
        Self::ComputeObject,
        Self::Graphics { inline: false },
        Self::Graphics { inline: true },
        Self::Libraries { inline: false },
        Self::Libraries { inline: true },
        Self::Objects { linked: false },
        Self::Objects { linked: true },
    ];

    pub(crate) fn draws(self) -> bool {
        !matches!(self, Self::Compute { .. } | Self::ComputeObject)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shaders {
    pub compute: Vec<u32>,
    pub vertex: Vec<u32>,
    /// It draws green.
    pub fragment: Vec<u32>,
}

impl Shaders {
    /// The compute and the fragment shader run `statement`. `K` is a specialization constant.
    pub(crate) fn new(tools: &Tools, declarations: &str, statement: &str) -> Self {
        let head = format!(
            "#version 460
            #extension GL_EXT_nonuniform_qualifier : enable
            layout(constant_id = 7) const uint K = 1;
            {declarations}"
        );
        let vertex = "#version 460
            void main() { gl_Position = vec4(ivec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1); }";
        let fragment = format!(
            "{head} layout(location = 0) out vec4 colour;
            void main() {{ colour = vec4(0, 1, 0, 1); {statement}; }}"
        );
        Self {
            compute: tools.glsl("comp", &format!("{head} void main() {{ {statement}; }}")),
            vertex: tools.glsl("vert", vertex),
            fragment: tools.glsl("frag", &fragment),
        }
    }
}

pub(crate) struct Made<'d> {
    pub route: Route,
    device: &'d Device,
    heap: Option<&'d Heap<'d>>,
    functions: ext::shader_object::Device,
    pub pipeline: Option<Pipeline<'d>>,
    /// They must outlive what is linked from them.
    libraries: Vec<Pipeline<'d>>,
    pub objects: Vec<vk::ShaderEXT>,
}

impl Drop for Made<'_> {
    fn drop(&mut self) {
        self.objects.iter().for_each(|&it| unsafe { self.functions.destroy_shader(it, None) });
    }
}

fn render_pass(device: &Device) -> Owned<'_, vk::RenderPass> {
    let attachments = [vk::AttachmentDescription::default()
        .format(Canvas::FORMAT)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .final_layout(GENERAL)];
    let colors = [vk::AttachmentReference::default().layout(GENERAL)];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    unsafe {
        let pass = device.raw().create_render_pass(&info, None).unwrap();
        device.own(pass, ash::Device::destroy_render_pass)
    }
}

/// The pipeline of four libraries.
fn link<'d>(made: &mut Made<'d>, whole: vk::GraphicsPipelineCreateInfo) -> Pipeline<'d> {
    let depth = vk::PipelineDepthStencilStateCreateInfo::default();
    let library = |part: Part, stage: Option<usize>| {
        let mut info = whole.depth_stencil_state(&depth);
        let mut parts = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(part);
        let mut rendering =
            vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[Canvas::FORMAT]);
        info.stage_count = stage.is_some().into();
        info.p_stages = stage.map_or(ptr::null(), |index| whole.p_stages.wrapping_add(index));
        let info = info.flags(vk::PipelineCreateFlags::LIBRARY_KHR);
        made.graphics(info.push_next(&mut parts).push_next(&mut rendering))
    };
    let libraries = [
        library(Part::VERTEX_INPUT_INTERFACE, None),
        library(Part::PRE_RASTERIZATION_SHADERS, Some(0)),
        library(Part::FRAGMENT_SHADER, Some(1)),
        library(Part::FRAGMENT_OUTPUT_INTERFACE, None),
    ];
    let handles = libraries.each_ref().map(Owned::raw);
    made.libraries.extend(libraries);
    let mut linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&handles);
    let info = vk::GraphicsPipelineCreateInfo::default().layout(whole.layout);
    made.graphics(info.push_next(&mut linked))
}

/// The flags of a pipeline on a heap, which stand in for its own.
fn heap_flags(own: &mut vk::PipelineCreateFlags) -> vk::PipelineCreateFlags2CreateInfoKHR<'static> {
    let own = vk::PipelineCreateFlags2KHR::from_raw(std::mem::take(own).as_raw().into());
    vk::PipelineCreateFlags2CreateInfoKHR::default()
        .flags(own | newer::PIPELINE_CREATE_2_DESCRIPTOR_HEAP_EXT)
}

impl<'d> Made<'d> {
    pub(crate) fn new(device: &'d Device, route: Route, shaders: &Shaders, k: u32) -> Self {
        Self::create(device, (None, ptr::null()), route, shaders, k)
    }

    /// With no layout.
    pub(crate) fn on_heap(
        device: &'d Device,
        heap: &'d Heap,
        route: Route,
        shaders: &Shaders,
        k: u32,
    ) -> Self {
        heap::with_mappings(|chain| Self::create(device, (Some(heap), chain), route, shaders, k))
    }

    fn graphics(&self, mut info: vk::GraphicsPipelineCreateInfo) -> Pipeline<'d> {
        let mut flags = self.heap.map(|_| heap_flags(&mut info.flags));
        let info = flags.as_mut().map_or(info, |it| info.layout(Handle::from_raw(0)).push_next(it));
        unsafe { self.device.create_graphics(info, NO_CACHE) }.unwrap()
    }

    fn create(
        device: &'d Device,
        (heap, p_next): (Option<&'d Heap>, *const c_void),
        route: Route,
        shaders: &Shaders,
        k: u32,
    ) -> Self {
        let functions = ext::shader_object::Device::new(device.raw_instance(), device.raw());
        let mut made = Self {
            route,
            device,
            heap,
            functions,
            pipeline: None,
            libraries: vec![],
            objects: vec![],
        };
        let codes = match route.draws() {
            true => vec![(Stage::VERTEX, &shaders.vertex), (Stage::FRAGMENT, &shaders.fragment)],
            false => vec![(Stage::COMPUTE, &shaders.compute)],
        };
        let entries = [vk::SpecializationMapEntry { constant_id: 7, offset: 4, size: 4 }];
        let data = [0, k];
        let constants = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::cast_slice(&data));
        let (layout, set_layout) = buffer_layouts(device, vk::DescriptorType::STORAGE_BUFFER);

        let (Route::Compute { inline } | Route::Graphics { inline } | Route::Libraries { inline }) =
            route
        else {
            let (sets, linked) = ([set_layout.raw()], route == Route::Objects { linked: true });
            let infos = Vec::from_iter(codes.iter().map(|&(stage, code)| {
                let on_heap = heap.map(|_| newer::SHADER_CREATE_DESCRIPTOR_HEAP_EXT);
                vk::ShaderCreateInfoEXT { p_next, ..Default::default() }
                    .flags(
                        vk::ShaderCreateFlagsEXT::from_raw(linked.into())
                            | on_heap.unwrap_or_default(),
                    )
                    .stage(stage)
                    .next_stage(if stage == Stage::VERTEX {
                        Stage::FRAGMENT
                    } else {
                        Stage::empty()
                    })
                    .code_type(vk::ShaderCodeTypeEXT::SPIRV)
                    .code(bytemuck::cast_slice(code))
                    .name(c"main")
                    .specialization_info(&constants)
            }));
            let infos = Vec::from_iter(
                infos.iter().map(|it| if heap.is_some() { *it } else { it.set_layouts(&sets) }),
            );
            made.objects = unsafe { made.functions.create_shaders(&infos, None) }.unwrap();
            return made;
        };
        let module = |(_, code): &(_, &Vec<u32>)| (!inline).then(|| device.module(code).unwrap());
        let modules = Vec::from_iter(codes.iter().map(module));
        let mut infos = Vec::from_iter(codes.iter().map(|(_, code)| module_info(code)));
        let stages = Vec::from_iter(codes.iter().zip(&modules).zip(&mut infos).map(
            |((&(stage, _), module), info)| {
                info.p_next = p_next;
                let stage = match module {
                    Some(module) => {
                        vk::PipelineShaderStageCreateInfo { p_next, ..module.stage(stage) }
                    }
                    None => crate::support::inline(stage, info),
                };
                stage.specialization_info(&constants)
            },
        ));
        let graphics = device.graphics_info(&stages).layout(layout.raw());
        made.pipeline = Some(match route {
            Route::Libraries { .. } => {
                link(&mut made, graphics.render_pass(vk::RenderPass::null()))
            }
            Route::Graphics { .. } => {
                let pass = render_pass(device);
                let mut info = graphics.render_pass(pass.raw());
                // Neither is read: there is no tessellation, and no depth attachment.
                (info.p_tessellation_state, info.p_depth_stencil_state) =
                    (ptr::dangling(), ptr::dangling());
                made.graphics(info)
            }
            _ => {
                let mut info = device.compute_info(stages[0]).layout(layout.raw());
                let mut flags = heap.map(|_| heap_flags(&mut info.flags));
                let info = flags
                    .as_mut()
                    .map_or(info, |it| info.layout(Handle::from_raw(0)).push_next(it));
                unsafe { device.create_compute(info, NO_CACHE) }.unwrap()
            }
        });
        made
    }

    /// On a heap, that has the buffer.
    pub(crate) fn bind_buffer(&self, commands: vk::CommandBuffer, set: vk::DescriptorSet) {
        let point = if self.route.draws() { Point::GRAPHICS } else { Point::COMPUTE };
        let (raw, layout) = (self.device.raw(), self.device.layout());
        match self.heap {
            Some(heap) => heap.bind(commands),
            None => unsafe {
                raw.cmd_bind_descriptor_sets(commands, point, layout, 0, &[set], &[])
            },
        }
    }

    pub(crate) fn bind(&self, commands: vk::CommandBuffer) {
        let (point, stages) = match self.route.draws() {
            true => (Point::GRAPHICS, &[Stage::VERTEX, Stage::FRAGMENT][..]),
            false => (Point::COMPUTE, &[Stage::COMPUTE][..]),
        };
        unsafe {
            match &self.pipeline {
                Some(it) => self.device.raw().cmd_bind_pipeline(commands, point, it.raw()),
                None => self.functions.cmd_bind_shaders(commands, stages, &self.objects),
            }
        }
    }

    /// The first word of the buffer, which starts as zeros, and the pixel's bytes.
    pub(crate) fn run(&self) -> (u32, [u8; 4]) {
        let (device, raw) = (self.device, self.device.raw());
        let (canvas, pass) = (device.canvas(PIXEL).unwrap(), render_pass(device));
        let views = [canvas.view.raw()];
        let info = vk::FramebufferCreateInfo::default().render_pass(pass.raw()).attachments(&views);
        let framebuffer = unsafe {
            let made = raw.create_framebuffer(&info.width(1).height(1).layers(1), None);
            device.own(made.unwrap(), ash::Device::destroy_framebuffer)
        };
        let done = canvas.draw(&[0; 4], |commands, set| unsafe {
            self.bind_buffer(commands, set);
            self.bind(commands);
            if !self.route.draws() {
                return raw.cmd_dispatch(commands, 1, 1, 1);
            }
            self.cover(commands, PIXEL.into());
            if let Route::Graphics { .. } = self.route {
                let clear = [vk::ClearValue::default()];
                let begin = vk::RenderPassBeginInfo::default()
                    .render_pass(pass.raw())
                    .framebuffer(framebuffer.raw())
                    .render_area(PIXEL.into())
                    .clear_values(&clear);
                raw.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
                raw.cmd_draw(commands, 3, 1, 0, 0);
                return raw.cmd_end_render_pass(commands);
            }
            let colors = [vk::RenderingAttachmentInfo::default()
                .image_view(views[0])
                .image_layout(GENERAL)
                .load_op(vk::AttachmentLoadOp::CLEAR)];
            let info = vk::RenderingInfo::default().render_area(PIXEL.into()).layer_count(1);
            raw.cmd_begin_rendering(commands, &info.color_attachments(&colors));
            raw.cmd_draw(commands, 3, 1, 0, 0);
            raw.cmd_end_rendering(commands);
        });
        let done = done.unwrap();
        (
            self.heap.map_or(done.words[0], Heap::take),
            if self.route.draws() { done.pixels[0].to_le_bytes() } else { [0; 4] },
        )
    }

    /// Sets the state in which the next draw fills `area`.
    pub(crate) fn cover(&self, commands: vk::CommandBuffer, area: vk::Rect2D) {
        let viewport = vk::Viewport::default().x(area.offset.x as f32).y(area.offset.y as f32);
        let viewports =
            [viewport.width(area.extent.width as f32).height(area.extent.height as f32)];
        if self.pipeline.is_some() {
            unsafe { self.device.raw().cmd_set_viewport(commands, 0, &viewports) };
            return unsafe { self.device.raw().cmd_set_scissor(commands, 0, &[area]) };
        }
        let (it, one) = (&self.functions, vk::SampleCountFlags::TYPE_1);
        let absent = [Stage::TESSELLATION_CONTROL, Stage::TESSELLATION_EVALUATION, Stage::GEOMETRY];
        unsafe {
            it.cmd_bind_shaders(commands, &absent, &[vk::ShaderEXT::from_raw(0); 3]);
            it.cmd_set_viewport_with_count(commands, &viewports);
            it.cmd_set_scissor_with_count(commands, &[area]);
            it.cmd_set_vertex_input(commands, &[], &[]);
            it.cmd_set_primitive_topology(commands, vk::PrimitiveTopology::TRIANGLE_LIST);
            it.cmd_set_primitive_restart_enable(commands, false);
            it.cmd_set_rasterizer_discard_enable(commands, false);
            it.cmd_set_polygon_mode(commands, vk::PolygonMode::FILL);
            it.cmd_set_cull_mode(commands, vk::CullModeFlags::NONE);
            it.cmd_set_front_face(commands, vk::FrontFace::CLOCKWISE);
            it.cmd_set_rasterization_samples(commands, one);
            it.cmd_set_sample_mask(commands, one, &[!0]);
            it.cmd_set_alpha_to_coverage_enable(commands, false);
            it.cmd_set_alpha_to_one_enable(commands, false);
            it.cmd_set_depth_clamp_enable(commands, false);
            it.cmd_set_depth_test_enable(commands, false);
            it.cmd_set_depth_write_enable(commands, false);
            it.cmd_set_depth_bias_enable(commands, false);
            it.cmd_set_depth_bounds_test_enable(commands, false);
            it.cmd_set_stencil_test_enable(commands, false);
            it.cmd_set_logic_op_enable(commands, false);
            it.cmd_set_color_blend_enable(commands, 0, &[vk::FALSE]);
            it.cmd_set_color_write_mask(commands, 0, &[vk::ColorComponentFlags::RGBA]);
        }
    }
}
