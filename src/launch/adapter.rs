//! What the verbs that look at devices have in common.

use vkmend_formats::rules::Driver;
use vkmend_gpu::AdapterInfo;

pub(crate) const NO_DRIVER: &str =
    "no Vulkan driver was found. Install the loader and your GPU's driver:
  Debian, Ubuntu  apt install libvulkan1 mesa-vulkan-drivers
  Fedora          dnf install vulkan-loader mesa-vulkan-drivers
  Arch            pacman -S vulkan-icd-loader, with vulkan-radeon, vulkan-intel or vulkan-swrast
Mesa's drivers include lavapipe, which needs no GPU. NVIDIA's driver brings its own.
If one is installed, check that VK_ICD_FILENAMES or VK_DRIVER_FILES does not hide it.";

pub(crate) fn identify(info: &AdapterInfo) -> Driver {
    let id = info.driver_id.cast_unsigned();
    Driver::identify(id, info.driver_version, &info.driver_info, &info.name)
}
