use super::*;

type Int8 = vk::PhysicalDeviceShaderFloat16Int8Features<'static>;
type Core11 = vk::PhysicalDeviceVulkan11Features<'static>;
type Core12 = vk::PhysicalDeviceVulkan12Features<'static>;
type Core13 = vk::PhysicalDeviceVulkan13Features<'static>;

fn tags(head: *const c_void) -> Vec<vk::StructureType> {
    // SAFETY: the tests build valid chains.
    unsafe { walk(head) }.map(|(tag, _)| tag).collect()
}

/// Runs `test` on the chain 1.1, 1.2, 1.3, and checks that the chain itself is as before.
fn with_chain(test: impl FnOnce(&mut Chain<'_>)) {
    let mut last = Core13::default();
    let mut middle = Core12 { p_next: (&raw mut last).cast(), ..Default::default() };
    let first = Core11 { p_next: (&raw mut middle).cast(), ..Default::default() }
        .shader_draw_parameters(true);
    let before = format!("{first:?}{middle:?}{last:?}");
    let (mut head, mut copies) = ((&raw const first).cast(), Copies::default());
    // SAFETY: the chain is valid, and outlives the test.
    test(&mut unsafe { Chain::new(&mut head, &mut copies) });
    assert_eq!(format!("{first:?}{middle:?}{last:?}"), before);
}

#[test]
fn an_edit_copies_up_to_the_struct_and_shares_the_tail() {
    with_chain(|chain| {
        let order = tags(*chain.head);
        let tail: *const Core13 = chain.find().unwrap();
        chain.edit::<Core12>().unwrap().unwrap().shader_int8 = vk::TRUE;
        assert_eq!(tags(*chain.head), order);
        assert_eq!(chain.find::<Core11>().unwrap().shader_draw_parameters, vk::TRUE);
        assert_eq!(chain.find::<Core12>().unwrap().shader_int8, vk::TRUE);
        assert!(ptr::eq(chain.find::<Core13>().unwrap(), tail));
        assert!(chain.edit::<Int8>().unwrap().is_none());
    });
}

#[test]
fn structs_are_removed_and_prepended() {
    with_chain(|chain| {
        assert!(chain.remove::<Core12>().unwrap().is_some());
        assert!(chain.remove::<Core12>().unwrap().is_none());
        for index in [1, 0] {
            chain.set_flag(Flag { structure: Int8::STRUCTURE_TYPE.as_raw(), index }).unwrap();
        }
        assert_eq!(chain.find::<Int8>().unwrap().shader_int8, vk::TRUE);
        let expected = [Int8::STRUCTURE_TYPE, Core11::STRUCTURE_TYPE, Core13::STRUCTURE_TYPE];
        assert_eq!(tags(*chain.head), expected);
    });
}

#[test]
fn an_unknown_struct_blocks_only_edits_behind_it() {
    let unknown = vk::StructureType::from_raw(1_999_999_000);
    with_chain(|chain| {
        chain.edit::<Core12>().unwrap().unwrap().s_type = unknown;
        let head = *chain.head;
        assert_eq!(chain.remove::<Core13>().unwrap_err(), UnknownStruct(unknown));
        assert_eq!(*chain.head, head);
        assert!(chain.remove::<Core11>().is_ok());
    });
}

#[test]
fn the_table_agrees_with_the_compiler() {
    fn check<T: TaggedStructure>() {
        let name = std::any::type_name::<T>();
        assert_eq!(size_of_struct(T::STRUCTURE_TYPE), Ok(size_of::<T>()), "{name}");
    }
    check::<Core12>();
    check::<vk::PhysicalDeviceFeatures2<'_>>();
    check::<vk::DebugUtilsObjectNameInfoEXT<'_>>();
    check::<vk::PipelineCreateFlags2CreateInfoKHR<'_>>();
    check::<vk::PipelineCreationFeedbackCreateInfo<'_>>();
    check::<vk::PipelineFragmentShadingRateStateCreateInfoKHR<'_>>();
    check::<vk::DeviceDeviceMemoryReportCreateInfoEXT<'_>>();
    check::<vk::ShaderModuleValidationCacheCreateInfoEXT<'_>>();
    check::<vk::PhysicalDeviceProtectedMemoryFeatures<'_>>();
    check::<crate::vulkan::newer::PhysicalDeviceShaderBfloat16FeaturesKHR>();
    check::<crate::vulkan::newer::PhysicalDeviceShaderFloat8FeaturesEXT>();
    check::<crate::vulkan::newer::DevicePipelineBinaryInternalCacheControlKHR>();
    check::<crate::vulkan::newer::PipelineBinaryInfoKHR>();
    check::<crate::vulkan::newer::DescriptorSetAndBindingMappingEXT>();
}
