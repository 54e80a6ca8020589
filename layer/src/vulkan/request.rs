//! Edits to what the application asks of `vkCreateDevice`.

use std::ffi::{CStr, c_char};

use ash::vk;
use vkmend_spirv::reflect::features::{CORE_FEATURES, Feature, Flag};

use super::chain::{Chain, Copies, UnknownStruct, array, find_flag};
use super::newer;

/// The layer's own `VkDeviceCreateInfo`. Until it is edited it equals the application's.
pub(crate) struct DeviceRequest<'a> {
    info: vk::DeviceCreateInfo<'a>,
    copies: Copies,
}

impl<'a> DeviceRequest<'a> {
    /// # Safety
    /// `info` is valid, and what it points to outlives the request.
    pub(crate) unsafe fn new(info: &vk::DeviceCreateInfo<'a>) -> Self {
        Self { info: *info, copies: Copies::default() }
    }

    pub(crate) fn info(&self) -> &vk::DeviceCreateInfo<'_> {
        &self.info
    }

    /// Makes all of `edits` or, if they fail, none.
    pub(crate) fn attempt<T, E>(
        &mut self,
        edits: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let before = self.info;
        edits(self).inspect_err(|_| self.info = before)
    }

    pub(crate) fn chain(&mut self) -> Chain<'_> {
        // SAFETY: the info is valid, and leaves only as a borrow of the request.
        unsafe { Chain::new(&mut self.info.p_next, &mut self.copies) }
    }

    pub(super) fn extensions(&self) -> impl Iterator<Item = &CStr> {
        // SAFETY: the info is valid, and edits keep it so.
        unsafe { names(self.info.pp_enabled_extension_names, self.info.enabled_extension_count) }
    }

    pub(crate) fn has_extension(&self, name: &CStr) -> bool {
        self.extensions().any(|enabled| enabled == name)
    }

    /// Such commands can use a pipeline that was never bound.
    pub(crate) fn has_generated_commands(&self) -> bool {
        [newer::EXT_DEVICE_GENERATED_COMMANDS_NAME, vk::NV_DEVICE_GENERATED_COMMANDS_NAME]
            .into_iter()
            .any(|name| self.has_extension(name))
    }

    pub(crate) fn add_extension(&mut self, name: &'static CStr) {
        if !self.has_extension(name) {
            self.set_extensions(self.extensions().chain([name]).map(CStr::as_ptr).collect());
        }
    }

    pub(crate) fn remove_extension(&mut self, name: &CStr) {
        let others = self.extensions().filter(|&enabled| enabled != name);
        self.set_extensions(others.map(CStr::as_ptr).collect());
    }

    fn set_extensions(&mut self, names: Vec<*const c_char>) {
        self.info.enabled_extension_count = names.len() as u32;
        self.info.pp_enabled_extension_names = self.copies.keep_slice(&names);
    }

    /// Whether it asks for the feature, in any of the places for that.
    pub(super) fn has(&self, flag: Flag) -> bool {
        let core = self.info.p_enabled_features.cast::<vk::Bool32>();
        let is_core = flag.structure == CORE_FEATURES && !core.is_null();
        // SAFETY: the info is valid, and Vulkan 1.0's features are nothing but booleans.
        unsafe {
            let places = [Some(flag), flag.promoted().map(|it| it.1)].into_iter().flatten();
            let mut places = places.filter_map(|it| find_flag(self.info.p_next, it));
            is_core && *core.add(flag.index.into()) != vk::FALSE
                || places.any(|it| *it != vk::FALSE)
        }
    }

    /// Edits Vulkan 1.0's features, in whichever place the application has them.
    pub(crate) fn edit_core_features(
        &mut self,
        edit: impl Fn(&mut vk::PhysicalDeviceFeatures),
    ) -> Result<(), UnknownStruct> {
        // SAFETY: the info is valid.
        if let Some(mut features) = unsafe { self.info.p_enabled_features.as_ref() }.copied() {
            edit(&mut features);
            self.info.p_enabled_features = self.copies.keep(features);
        }
        if let Some(chained) = self.chain().edit::<vk::PhysicalDeviceFeatures2<'static>>()? {
            edit(&mut chained.features);
        }
        Ok(())
    }

    /// Turns a feature on in the struct that the application used. A chain may not hold both a
    /// version's struct and one that it took in, nor `VkPhysicalDeviceFeatures2` beside
    /// `pEnabledFeatures`.
    pub(crate) fn enable(&mut self, Feature { flag, .. }: Feature) -> Result<(), UnknownStruct> {
        if self.has(flag) {
            return Ok(());
        }
        // SAFETY: the info is valid, and Vulkan 1.0's features are nothing but booleans.
        unsafe {
            let is_chained = |flag: &Flag| find_flag(self.info.p_next, *flag).is_some();
            if flag.structure != CORE_FEATURES || is_chained(&flag) {
                let flag = flag.promoted().map(|it| it.1).filter(is_chained).unwrap_or(flag);
                return self.chain().set_flag(flag);
            }
            let copy = self
                .copies
                .keep(self.info.p_enabled_features.as_ref().copied().unwrap_or_default());
            copy.cast::<vk::Bool32>().add(flag.index.into()).write(vk::TRUE);
            self.info.p_enabled_features = copy;
        }
        Ok(())
    }
}

/// The names in one of Vulkan's arrays of strings.
///
/// # Safety
/// As for [`array()`], and each element is a C string that outlives `'a`.
pub(crate) unsafe fn names<'a>(
    first: *const *const c_char,
    count: u32,
) -> impl Iterator<Item = &'a CStr> {
    // SAFETY: the caller's promise.
    unsafe { array(first, count).iter().map(|&name| CStr::from_ptr(name)) }
}

#[cfg(test)]
mod tests {
    use spirv::Capability;
    use vkmend_spirv::reflect::features::{Way, ways_to_capability};

    use super::*;

    type Core12<'a> = vk::PhysicalDeviceVulkan12Features<'a>;
    type Int8<'a> = vk::PhysicalDeviceShaderFloat16Int8Features<'a>;

    fn enable(request: &mut DeviceRequest, capability: Capability) {
        let Some([Way::Feature(feature), ..]) = ways_to_capability(capability as u32) else {
            panic!()
        };
        request.enable(*feature).unwrap();
        assert!(request.has(feature.flag));
    }

    fn with_small_integers<'a>(info: &vk::DeviceCreateInfo<'a>) -> DeviceRequest<'a> {
        // SAFETY: the tests build valid infos.
        let mut request = unsafe { DeviceRequest::new(info) };
        enable(&mut request, Capability::Int16);
        enable(&mut request, Capability::Int8);
        request
    }

    #[test]
    fn features_go_into_the_structs_that_the_application_used() {
        let (mut core, mut core12) = (vk::PhysicalDeviceFeatures2::default(), Core12::default());
        let info = vk::DeviceCreateInfo::default().push_next(&mut core).push_next(&mut core12);
        let mut request = with_small_integers(&info);
        assert!(request.info().p_enabled_features.is_null());
        let chain = request.chain();
        assert_eq!(
            chain.find::<vk::PhysicalDeviceFeatures2<'_>>().unwrap().features.shader_int16,
            1
        );
        assert_eq!(chain.find::<Core12<'_>>().unwrap().shader_int8, 1);
        assert!(chain.find::<Int8<'_>>().is_none());
        assert_eq!((core.features.shader_int16, core12.shader_int8), (0, 0));
    }

    #[test]
    fn features_get_structs_of_their_own_otherwise() {
        let asked = vk::PhysicalDeviceFeatures::default().shader_int64(true);
        let mut request =
            with_small_integers(&vk::DeviceCreateInfo::default().enabled_features(&asked));
        // SAFETY: the request owns the copy.
        let features = unsafe { *request.info().p_enabled_features };
        assert_eq!((features.shader_int16, features.shader_int64), (1, 1));
        assert_eq!(request.chain().find::<Int8<'_>>().unwrap().shader_int8, 1);
    }

    #[test]
    fn extensions_are_added_once_and_a_failed_attempt_is_undone() {
        let asked = [c"a".as_ptr(), c"b".as_ptr()];
        let info = vk::DeviceCreateInfo::default().enabled_extension_names(&asked);
        let mut request = with_small_integers(&info);
        request.add_extension(c"b");
        request.add_extension(c"c");
        request.remove_extension(c"a");
        let failed = request.attempt(|request| {
            request.add_extension(c"d");
            enable(request, Capability::Float16);
            Err::<(), ()>(())
        });
        assert!(failed.is_err());
        assert_eq!(request.extensions().collect::<Vec<_>>(), [c"b", c"c"]);
        assert_eq!(request.chain().find::<Int8<'_>>().unwrap().shader_float16, 0);
    }
}
