//! Puts another program under the layer that this command carries, with nothing installed.

mod unpack;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use vkmend_host::record::{self, Detail};
use vkmend_host::{env, logs};

pub(crate) use self::unpack::{FOLDER, remove_unpacked};
use crate::launch::bundle;
use crate::ui::Cannot;

const DEFAULT_DATA_DIRS: &str = "/usr/local/share:/usr/share";

/// Whether a program runs under the layer or bare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layer {
    On,
    Off,
}

/// Turns the layer on or off for `command` and its children, whatever is installed or set here.
/// Other layers stay as they are.
pub(crate) fn prepare(command: &mut Command, layer: Layer) -> Result<()> {
    if layer == Layer::Off {
        command.env(env::DISABLE, "1").env_remove(env::ENABLE);
        return Ok(());
    }
    let prefix = unpack::unpack()?;
    let mut share = prefix.join("share");
    let (mut switch, mut names) = ("1", bundle::NAME_PREFIX);
    // Which of two layers with one name loads depends on the loader, and in Steam's container on
    // chance. So beside another copy ours goes by an alias, with a switch that leaves that one off.
    if layer_dirs().iter().any(|folder| *folder != share && bundle::has_manifest(folder)) {
        share = prefix.join(bundle::ALIAS_SHARE);
        (switch, names) = (bundle::ALIAS_SWITCH, bundle::ALIAS_PREFIX);
        if let Some(named) = get(command, "VK_INSTANCE_LAYERS") {
            let others = std::env::split_paths(&named);
            let others =
                others.filter(|name| !name.to_string_lossy().starts_with(bundle::NAME_PREFIX));
            command.env("VK_INSTANCE_LAYERS", std::env::join_paths(others)?);
        }
    }
    command.env(env::ENABLE, switch).env_remove(env::DISABLE);
    logs::vouch(command, std::io::stderr());

    // Last, which is nearest to the driver: Fossilize's layer and pyroveil want the game's own code.
    append(command, "XDG_DATA_DIRS", share.as_ref(), ":", Some(DEFAULT_DATA_DIRS));
    if get(command, "VK_IMPLICIT_LAYER_PATH").is_some() {
        let manifests = share.join("vulkan/implicit_layer.d");
        append(command, "VK_IMPLICIT_LAYER_PATH", manifests.as_ref(), ":", None);
    }
    if get(command, "VK_LOADER_LAYERS_DISABLE").is_some() {
        append(command, "VK_LOADER_LAYERS_ENABLE", format!("{names}*").as_ref(), ",", None);
    }
    show_to_steam(command, &prefix);
    Ok(())
}

/// Every folder in which the loader looks for `vulkan/implicit_layer.d`.
fn layer_dirs() -> Vec<PathBuf> {
    let home = env::path("XDG_CONFIG_HOME").or_else(|| Some(std::env::home_dir()?.join(".config")));
    let system = env::path("XDG_CONFIG_DIRS").unwrap_or("/etc/xdg".into());
    let config = home.into_iter().chain(std::env::split_paths(&system)).chain(["/etc".into()]);
    config.chain(data_dirs()).collect()
}

/// The `share` folders in which the loader looks for layers.
pub(crate) fn data_dirs() -> Vec<PathBuf> {
    let home =
        env::path("XDG_DATA_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    let system = env::path("XDG_DATA_DIRS").unwrap_or(DEFAULT_DATA_DIRS.into());
    home.into_iter().chain(std::env::split_paths(&system)).collect()
}

/// Has the driver compile every shader anew: one from its cache draws no complaint.
pub(crate) fn without_driver_cache(command: &mut Command) {
    // Old Mesa reads the second name.
    command.env("MESA_SHADER_CACHE_DISABLE", "true").env("MESA_GLSL_CACHE_DISABLE", "true");
    command.env("__GL_SHADER_DISK_CACHE", "0");
}

/// Has the layer keep its crash record in `folder`, which is emptied of earlier ones.
pub(crate) fn record_in(command: &mut Command, folder: &Path, detail: Detail) -> Result<()> {
    record::prepare(folder, detail).cannot("write", folder)?;
    show_to_steam(command.env(env::RECORD, folder), folder);
    Ok(())
}

/// Makes `path`, which must exist by then, visible inside Steam's container.
pub(crate) fn show_to_steam(command: &mut Command, path: &Path) {
    // The list has no way to spell a colon.
    if !path.as_os_str().as_encoded_bytes().contains(&b':') {
        append(command, "PRESSURE_VESSEL_FILESYSTEMS_RW", path.as_ref(), ":", None);
    }
}

/// Puts `item` last in a variable's list, which is `default` if the variable is unset.
fn append(command: &mut Command, name: &str, item: &OsStr, between: &str, default: Option<&str>) {
    let earlier = get(command, name).or(default.map(OsString::from));
    let items: Vec<_> = earlier.as_deref().into_iter().chain([item]).collect();
    command.env(name, items.join(between.as_ref()));
}

/// The value that `command` would see, unless it is empty.
pub(crate) fn get(command: &Command, name: &str) -> Option<OsString> {
    let set = command.get_envs().find(|(key, _)| *key == name);
    let value = set.map_or_else(|| std::env::var_os(name), |(_, value)| value.map(OsStr::to_owned));
    value.filter(|value| !value.is_empty())
}
