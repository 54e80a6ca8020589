//! Which RADV this is, on which card, and whether the card is real.

use std::fs::{self, File, OpenOptions};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::{env, io, mem};

use ash::{amd, ext, vk};
use vkmend_formats::{Digest, Digester};
use vkmend_host::files::FileStamp;
use vkmend_store::{Driver, Origin, Route, loaded_builds};

use crate::shader::gpu::Gpu;

/// Mesa's options that can change code, or the registers that come with it. RADV's own keys miss several.
const COMPILER_OPTIONS: [&str; 13] = [
    "ACO_DEBUG",
    "AMD_CU_MASK",
    "AMD_FAST_HS_MSG",
    "AMD_IMAGE_OPCODES",
    "MESA_GLSL_DISABLE_IO_OPT",
    "MESA_SPIRV_FORCE_UNSTRUCTURED",
    REPLACEMENTS,
    "NIR_DEBUG",
    "NIR_SKIP",
    "RADV_DEBUG",
    "RADV_EXPERIMENTAL",
    "RADV_PERFTEST",
    "RADV_TRAP_HANDLER_EXCP",
];

/// A folder of SPIR-V that Mesa compiles in place of the application's, after it has made its key.
const REPLACEMENTS: &str = "MESA_SPIRV_READ_PATH";

/// Fails with the reason why the store cannot be used.
pub(super) fn driver(gpu: &Gpu, route: Route) -> Result<Driver, String> {
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut drm = vk::PhysicalDeviceDrmPropertiesEXT::default();
    let mut cores = vk::PhysicalDeviceShaderCorePropertiesAMD::default();
    let mut active = vk::PhysicalDeviceShaderCoreProperties2AMD::default();
    if gpu.physical.has_extension(amd::shader_core_properties2::NAME) {
        let all = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        let mut all = all.push_next(&mut cores).push_next(&mut active);
        if gpu.physical.has_extension(ext::physical_device_drm::NAME) {
            all = all.push_next(&mut drm);
        }
        // A driver with that extension knows these structs.
        gpu.physical.fill_properties(&mut all);
    }
    if driver.driver_id != vk::DriverId::MESA_RADV {
        return Err("only RADV takes precompiled code".into());
    }
    if env::var_os("RADV_PRINTF_BUFFER_SIZE").is_some() {
        return Err("under RADV_PRINTF_BUFFER_SIZE, code holds this process's addresses".into());
    }

    // The UUID has the build id. Cards that share a device id differ in name and in compute units.
    let mut fingerprint = Digester::default();
    fingerprint.bytes(gpu.physical.properties.pipeline_cache_uuid);
    fingerprint.number(gpu.physical.properties.device_id).bytes(&gpu.name);
    fingerprint.number(cores.shader_engine_count).number(cores.shader_arrays_per_engine_count);
    fingerprint
        .number(cores.compute_units_per_shader_array)
        .number(active.active_compute_unit_count);
    // Only those that are set, so that the list can grow without orphaning every store.
    for option in COMPILER_OPTIONS {
        if let Some(value) = env::var_os(option) {
            fingerprint.bytes(option).bytes(value.as_bytes());
        }
    }
    if let Some(folder) = env::var_os(REPLACEMENTS) {
        fingerprint.digest(state_of_folder(folder.as_ref()));
    }
    Ok(Driver {
        info: driver.driver_info_as_c_str().unwrap_or_default().to_string_lossy().into(),
        version: gpu.physical.properties.driver_version,
        chip: chip(&gpu.name),
        pointer_bits: usize::BITS,
        origin: origin(&drm)?,
        route,
        fingerprint: fingerprint.finish(),
    })
}

/// Which build of RADV this is, unless the process has several.
pub(super) fn build() -> Option<String> {
    let [only] = <[_; 1]>::try_from(loaded_builds()).ok()?;
    only
}

/// It changes with every file that is added, removed or saved, and reads none.
fn state_of_folder(folder: &Path) -> Digest {
    let mut paths =
        Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()));
    paths.sort();
    let mut state = Digester::default();
    for path in paths {
        let Some(stamp) = FileStamp::of(&path) else { continue };
        state.bytes(path.as_os_str().as_bytes()).bytes(stamp.to_string().as_bytes());
    }
    state.finish()
}

/// The word after "RADV" in a device's name.
fn chip(name: &str) -> String {
    let after = name.rsplit("RADV ").next().unwrap_or(name);
    let word = after.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '_');
    word.collect::<String>().to_ascii_uppercase()
}

/// Each answer needs its own evidence. Taking a real card for a pretended one would hand it the pretender's code.
fn origin(drm: &vk::PhysicalDeviceDrmPropertiesEXT) -> Result<Origin, String> {
    let has_node = drm.has_render == vk::TRUE;
    let forcing = if has_node { "AMD_FORCE_FAMILY" } else { "RADV_FORCE_FAMILY" };
    if env::var_os(forcing).is_some() {
        return Ok(Origin::ForcedFamily);
    }
    if !has_node {
        return Err("this Mesa does not show whether the card is real".into());
    }
    let path = format!("/dev/dri/renderD{}", drm.render_minor);
    origin_of_node(&path, (drm.render_major, drm.render_minor))
        .map_err(|error| format!("cannot tell whether the card is real: {path}: {error}"))
}

/// The shim replaces the C library's `open` and `stat`, but cannot make the kernel say that it opened a GPU.
fn origin_of_node(path: &str, claimed: (i64, i64)) -> io::Result<Origin> {
    let node = OpenOptions::new().read(true).custom_flags(libc::O_PATH).open(path)?;
    Ok(if device_number(&node)? == claimed { Origin::Hardware } else { Origin::Shim })
}

fn device_number(file: &File) -> io::Result<(i64, i64)> {
    // SAFETY: the struct is all numbers, and the call only fills it in.
    unsafe {
        let mut status: libc::statx = mem::zeroed();
        let (fd, flags, mask) = (file.as_raw_fd(), libc::AT_EMPTY_PATH, libc::STATX_TYPE);
        match libc::syscall(libc::SYS_statx, fd, c"".as_ptr(), flags, mask, &raw mut status) {
            0 => Ok((status.stx_rdev_major.into(), status.stx_rdev_minor.into())),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chip_is_found_in_each_style_of_name() {
        assert_eq!(chip("AMD Radeon RX 6800 XT (RADV NAVI21)"), "NAVI21");
        assert_eq!(chip("AMD Radeon Graphics (RADV GFX1103_R1 (LLVM 15.0.6))"), "GFX1103_R1");
        assert_eq!(chip("AMD RADV gfx1030 (ACO)"), "GFX1030");
    }

    #[test]
    fn only_the_device_that_the_driver_claims_is_hardware() {
        assert_eq!(origin_of_node("/dev/null", (1, 3)).unwrap(), Origin::Hardware);
        assert_eq!(origin_of_node("/dev/null", (226, 128)).unwrap(), Origin::Shim);
        assert!(origin_of_node("/dev/null/missing", (226, 128)).is_err());
    }
}
