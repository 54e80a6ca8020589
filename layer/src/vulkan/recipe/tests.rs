use ash::vk::{DynamicState, GraphicsPipelineLibraryFlagsEXT as Part};

use super::*;
use crate::vulkan::chain::array;

/// Every struct of state dangles, as it may where it is ignored.
fn dangling() -> Graphics {
    Graphics {
        p_stages: ptr::dangling(),
        p_vertex_input_state: ptr::dangling(),
        p_input_assembly_state: ptr::dangling(),
        p_tessellation_state: ptr::dangling(),
        p_viewport_state: ptr::dangling(),
        p_rasterization_state: ptr::dangling(),
        p_multisample_state: ptr::dangling(),
        p_depth_stencil_state: ptr::dangling(),
        p_color_blend_state: ptr::dangling(),
        ..Default::default()
    }
}

fn library(
    parts: Part,
    info: Graphics,
    around: &Surroundings,
) -> Result<(Recipe, Graphics), String> {
    let own =
        vk::GraphicsPipelineLibraryCreateInfoEXT { p_next: info.p_next, ..Default::default() };
    let own = own.flags(parts);
    // SAFETY: each test makes valid what its parts read.
    let recipe = unsafe { Graphics { p_next: (&raw const own).cast(), ..info }.recipe(around) }?;
    let Info::Graphics(copy) = recipe.info else { unreachable!() };
    Ok((recipe, copy))
}

#[test]
fn dynamic_vertex_input_is_not_read() {
    let states = [DynamicState::VERTEX_INPUT_EXT];
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&states);
    let assembly =
        vk::PipelineInputAssemblyStateCreateInfo::default().primitive_restart_enable(true);
    let info = Graphics {
        stage_count: 2,
        render_pass: vk::RenderPass::from_raw(7),
        p_dynamic_state: (&raw const dynamic).cast(),
        p_input_assembly_state: &assembly,
        ..dangling()
    };
    let (_recipe, copy) = library(Part::VERTEX_INPUT_INTERFACE, info, &<_>::default()).unwrap();
    assert!(copy.p_vertex_input_state.is_null() && copy.render_pass.is_null());
    assert_ne!(copy.p_input_assembly_state, info.p_input_assembly_state);
    // SAFETY: the recipe owns the copy.
    assert_eq!(unsafe { *copy.p_input_assembly_state }.primitive_restart_enable, vk::TRUE);
}

#[test]
fn a_pipeline_that_discards_has_no_viewport_and_no_fragment_state() {
    let discard =
        vk::PipelineRasterizationStateCreateInfo::default().rasterizer_discard_enable(true);
    let rendering = vk::PipelineRenderingCreateInfo {
        color_attachment_count: 3,
        p_color_attachment_formats: ptr::dangling(),
        ..Default::default()
    };
    let p_next = (&raw const rendering).cast();
    let info = Graphics { p_next, p_rasterization_state: &discard, ..dangling() };
    let fragments = Part::FRAGMENT_SHADER | Part::FRAGMENT_OUTPUT_INTERFACE;
    let parts = Part::PRE_RASTERIZATION_SHADERS | fragments;
    let (recipe, copy) = library(parts, info, &<_>::default()).unwrap();
    assert!(
        recipe.discards && copy.p_viewport_state.is_null() && copy.p_color_blend_state.is_null()
    );

    let linked = Surroundings { is_linked_discarding: true, ..Default::default() };
    assert!(library(fragments, dangling(), &linked).unwrap().1.p_multisample_state.is_null());
}

#[test]
fn a_subpass_without_attachments_has_no_depth_or_blend_state() {
    let around = Surroundings { subpass: Some(Subpass::default()), ..Default::default() };
    let info = Graphics { p_multisample_state: ptr::null(), ..dangling() };
    let parts = Part::FRAGMENT_SHADER | Part::FRAGMENT_OUTPUT_INTERFACE;
    let (_recipe, copy) = library(parts, info, &around).unwrap();
    assert!(copy.p_depth_stencil_state.is_null() && copy.p_color_blend_state.is_null());
}

#[test]
fn the_flags_of_the_call_go_and_an_unknown_struct_is_named() {
    let kept = vk::PipelineCreateFlags::DISPATCH_BASE;
    let mut info =
        Compute::default().flags(kept | vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
    // SAFETY: the info is valid.
    let recipe = unsafe { info.recipe(&<_>::default()) }.unwrap();
    assert!(matches!(recipe.info, Info::Compute(copy) if copy.flags == kept));

    let s_type = vk::StructureType::from_raw(1_999_999_000);
    let unknown = vk::BaseInStructure { s_type, ..Default::default() };
    info.stage.p_next = (&raw const unknown).cast();
    // SAFETY: the info is valid.
    assert!(unsafe { info.recipe(&<_>::default()) }.is_err_and(|why| why.contains("1999999000")));
}

/// The copy of a compute stage with one mapping, whose source is a constant offset unless it says.
fn mapped(source: i32, sampler: &vk::SamplerCreateInfo) -> Result<Recipe, String> {
    let mut mapping = newer::DescriptorSetAndBindingMappingEXT { source, ..Default::default() };
    mapping.source_data[EMBEDDED] = ptr::from_ref(sampler).expose_provenance();
    let mappings = Mappings { mapping_count: 1, p_mappings: &mapping, ..Default::default() };
    let mut info = Compute::default();
    info.stage.p_next = (&raw const mappings).cast();
    // SAFETY: the info is valid.
    unsafe { info.recipe(&<_>::default()) }
}

type Mappings = newer::ShaderDescriptorSetAndBindingMappingInfoEXT;
/// The embedded sampler follows two 32-bit members.
const EMBEDDED: usize = 8 / size_of::<usize>();

#[test]
fn a_mapping_is_copied_by_its_source_and_what_cannot_be_copied_is_named() {
    let mut mode =
        vk::SamplerReductionModeCreateInfo::default().reduction_mode(vk::SamplerReductionMode::MAX);
    let sampler = vk::SamplerCreateInfo::default().max_lod(3.0).push_next(&mut mode);
    let recipe = mapped(0, &sampler).unwrap();
    let Info::Compute(info) = recipe.info else { unreachable!() };
    // SAFETY: the recipe owns the copy.
    unsafe {
        let address =
            (*find::<Mappings>(info.stage.p_next).unwrap().p_mappings).source_data[EMBEDDED];
        let copy = &*ptr::with_exposed_provenance::<vk::SamplerCreateInfo>(address);
        assert!(!ptr::eq(copy, &sampler) && copy.p_next != sampler.p_next && copy.max_lod == 3.0);
        let mode = find::<vk::SamplerReductionModeCreateInfo>(copy.p_next).unwrap();
        assert_eq!(mode.reduction_mode, vk::SamplerReductionMode::MAX);
    }

    let mut conversion = vk::SamplerYcbcrConversionInfo::default();
    let converting = vk::SamplerCreateInfo::default().push_next(&mut conversion);
    assert!(mapped(0, &converting).is_err_and(|why| why.contains("VkSamplerYcbcrConversionInfo")));
    // With push data, that word is no pointer. A source that is too new may have one anywhere.
    assert!(mapped(5, &converting).is_ok());
    assert!(mapped(99, &sampler).is_err_and(|why| why.contains("MappingEXT, whose source")));
}

#[test]
fn attachments_are_read_only_where_the_driver_reads_them() {
    use DynamicState as State;
    let own = [vk::PipelineColorBlendAttachmentState::default().blend_enable(true)];
    let copied = |states: &[State], has_advanced_blending| {
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(states);
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&own);
        let info = Graphics {
            p_multisample_state: ptr::null(),
            p_dynamic_state: (&raw const dynamic).cast(),
            p_color_blend_state: (&raw const blend).cast(),
            ..dangling()
        };
        let subpass = Some(Subpass { colors: 1, has_depth: false });
        let around = Surroundings { subpass, has_advanced_blending, ..Default::default() };
        let (_recipe, copy) = library(Part::FRAGMENT_OUTPUT_INTERFACE, info, &around).unwrap();
        // SAFETY: the recipe owns the copy.
        unsafe { array((*copy.p_color_blend_state).p_attachments, 1)[0].blend_enable == vk::TRUE }
    };
    let all = [
        State::COLOR_BLEND_ADVANCED_EXT,
        State::COLOR_BLEND_ENABLE_EXT,
        State::COLOR_BLEND_EQUATION_EXT,
        State::COLOR_WRITE_MASK_EXT,
    ];
    assert!(!copied(&all, true) && !copied(&all[1..], false));
    assert!(copied(&all[1..], true) && copied(&all[..3], false));
}

#[test]
fn a_depth_clamp_range_is_read_only_in_its_mode() {
    let range = [0.25, 0.5];
    for (depth_clamp_mode, p_depth_clamp_range) in [(0, ptr::dangling()), (1, &raw const range)] {
        type Control = newer::PipelineViewportDepthClampControlCreateInfoEXT;
        let control = Control { depth_clamp_mode, p_depth_clamp_range, ..Default::default() };
        let viewports = vk::PipelineViewportStateCreateInfo {
            p_next: (&raw const control).cast(),
            ..Default::default()
        };
        let info = Graphics {
            p_rasterization_state: ptr::null(),
            p_viewport_state: &viewports,
            ..dangling()
        };
        let (_recipe, copy) =
            library(Part::PRE_RASTERIZATION_SHADERS, info, &<_>::default()).unwrap();
        // SAFETY: the recipe owns the copy.
        unsafe {
            let copy =
                find::<Control>((*copy.p_viewport_state).p_next).unwrap().p_depth_clamp_range;
            assert!(copy != p_depth_clamp_range);
            assert_eq!(copy.as_ref(), (depth_clamp_mode == 1).then_some(&range));
        }
    }
}

/// After regenerating, this names each new member whose rules are to be looked up.
#[test]
fn every_guarded_member_has_its_treatment_or_is_known_to_be_declined() {
    use crate::vulkan::shapes::{Kind, SHAPES};
    let (reading, zeros) = (Reading::default(), [0u64; 32]);
    let mut declined = Vec::new();
    for shape in SHAPES.iter().filter(|it| reading.keeps(it.tag)) {
        for member in shape.members {
            // SAFETY: zeros make every struct.
            let treatment =
                unsafe { reading.treatment(shape.tag, member.name, zeros.as_ptr().cast()) };
            if matches!(member.kind, Kind::Handle | Kind::Pointer { is_guarded: true, .. })
                && treatment.is_none()
            {
                declined.push(member.name);
            }
        }
    }
    assert_eq!(declined, ["conversion", "pPipelines", "renderPass"]);
}
