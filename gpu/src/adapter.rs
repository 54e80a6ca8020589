//! A physical device, and what it says about itself.

use std::ffi::CStr;

use ash::vk;
use serde::{Deserialize, Serialize};

use crate::{Error, Instance, Result, failed, text};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AdapterInfo {
    pub name: String,
    pub vendor_id: u32,
    pub device_id: u32,
    pub api_version: u32,
    /// A `VkDriverId`. It is 0, and the driver's strings are empty, without
    /// `VK_KHR_driver_properties`.
    pub driver_id: i32,
    pub driver_version: u32,
    pub driver_name: String,
    pub driver_info: String,
}

#[derive(Clone)]
pub struct Adapter {
    instance: Instance,
    raw: vk::PhysicalDevice,
    info: AdapterInfo,
    extensions: Vec<vk::ExtensionProperties>,
}

impl Instance {
    /// The physical devices in the loader's order. Having none is [`Error::NoDevice`].
    pub fn adapters(&self) -> Result<Vec<Adapter>> {
        // SAFETY: the instance is alive.
        match unsafe { self.raw().enumerate_physical_devices() } {
            Ok(all) if !all.is_empty() => {
                all.into_iter().map(|raw| Adapter::new(self.clone(), raw)).collect()
            }
            // The loader's answer when no driver finds its hardware.
            Ok(_) | Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Err(Error::NoDevice),
            Err(result) => Err(failed("vkEnumeratePhysicalDevices")(result)),
        }
    }

    pub fn first_adapter(&self) -> Result<Adapter> {
        self.adapters()?.into_iter().next().ok_or(Error::NoDevice)
    }
}

impl Adapter {
    fn new(instance: Instance, raw: vk::PhysicalDevice) -> Result<Self> {
        let vulkan = instance.raw();
        // SAFETY: `raw` came from this instance.
        let (properties, extensions) = unsafe {
            (
                vulkan.get_physical_device_properties(raw),
                vulkan.enumerate_device_extension_properties(raw),
            )
        };
        let extensions = extensions.map_err(failed("vkEnumerateDeviceExtensionProperties"))?;

        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        if properties.api_version >= vk::API_VERSION_1_2
            || lists(&extensions, vk::KHR_DRIVER_PROPERTIES_NAME)
        {
            let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
            // SAFETY: the device knows the chained struct.
            unsafe { vulkan.get_physical_device_properties2(raw, &mut chain) };
        }
        let info = AdapterInfo {
            name: text(properties.device_name_as_c_str()),
            vendor_id: properties.vendor_id,
            device_id: properties.device_id,
            api_version: properties.api_version,
            driver_id: driver.driver_id.as_raw(),
            driver_version: properties.driver_version,
            driver_name: text(driver.driver_name_as_c_str()),
            driver_info: text(driver.driver_info_as_c_str()),
        };
        Ok(Self { instance, raw, info, extensions })
    }

    pub fn instance(&self) -> &Instance {
        &self.instance
    }

    pub fn raw(&self) -> vk::PhysicalDevice {
        self.raw
    }

    pub fn info(&self) -> &AdapterInfo {
        &self.info
    }

    pub fn has_extension(&self, name: &CStr) -> bool {
        lists(&self.extensions, name)
    }

    /// The version in use: the older of the instance's and the device's.
    pub fn api_version(&self) -> u32 {
        self.info.api_version.min(self.instance.api_version())
    }

    /// The newest SPIR-V 1.x that [`Self::api_version`] guarantees.
    pub fn spirv_minor(&self) -> u8 {
        match vk::api_version_minor(self.api_version()) {
            0 => 0,
            1 => 3,
            2 => 5,
            _ => 6,
        }
    }
}

fn lists(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}
