use ash::vk::{DynamicState, GraphicsPipelineLibraryFlagsEXT as Part};

use super::*;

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
