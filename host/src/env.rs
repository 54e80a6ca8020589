//! The names by which the command and the layer find each other: variables and folders.

use std::path::PathBuf;

/// The layer's name, as the loader knows it.
pub const LAYER: &str = "VK_LAYER_VKMEND_shaders";

/// `1` turns the installed layer on.
pub const ENABLE: &str = "VKMEND";
/// Turns the layer off, however it was turned on.
pub const DISABLE: &str = "DISABLE_VKMEND";
/// Adjusts or replaces the set of passes.
pub const PASSES: &str = "VKMEND_PASSES";
/// A rules file, which has the last word.
pub const RULES: &str = "VKMEND_RULES";
/// The log filter.
pub const LOG: &str = "VKMEND_LOG";
/// A file that takes the log in place of standard error.
pub const LOG_FILE: &str = "VKMEND_LOG_FILE";
/// The file that the command knows to be standard error, as `DEVICE:INODE`.
pub(crate) const STDERR: &str = "VKMEND_STDERR";
/// The folder that shaders are dumped to.
pub const DUMP: &str = "VKMEND_DUMP";
/// The folder of replacement shaders.
pub const REPLACE: &str = "VKMEND_REPLACE";
/// The user's own functions, in place of instructions.
pub const POLYFILL: &str = "VKMEND_POLYFILL";
/// The folder of precompiled AMD code.
pub const CODE: &str = "VKMEND_CODE";
/// The folder in which each process records the shaders that it is compiling.
pub const RECORD: &str = "VKMEND_RECORD";
/// `1` has changes take effect in the running program. A path also says where its socket goes.
pub const LIVE: &str = "VKMEND_LIVE";
/// The folder of the check that `vkmend check` is making.
pub const CHECK: &str = "VKMEND_CHECK";
/// The file of the shaders that `vkmend hunt` has painted or hidden.
pub const MARKS: &str = "VKMEND_MARKS";
/// For a judge: a file with the output of the run, and its exit status.
pub const OUTPUT: &str = "VKMEND_OUTPUT";
pub const STATUS: &str = "VKMEND_STATUS";
/// How many seconds an outside tool may take.
pub const TOOL_TIMEOUT: &str = "VKMEND_TOOL_TIMEOUT";
/// The socket at which the command runs outside tools for the layer.
pub const TOOLS: &str = "VKMEND_TOOLS";

/// The path in a variable. An empty variable counts as unset.
pub fn path(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Whether the user has turned the layer off.
pub fn is_disabled() -> bool {
    path(DISABLE).is_some_and(|value| value.as_os_str() != "0")
}

/// The user's standing rules.
pub fn user_rules() -> Option<PathBuf> {
    Some(config_dir()?.join("rules.toml"))
}

/// For the user's own files: `$XDG_CONFIG_HOME/vkmend`.
pub fn config_dir() -> Option<PathBuf> {
    xdg_dir("XDG_CONFIG_HOME", ".config")
}

/// For what can be made again: `$XDG_CACHE_HOME/vkmend`.
pub fn cache_dir() -> Option<PathBuf> {
    xdg_dir("XDG_CACHE_HOME", ".cache")
}

/// For reports and unfinished searches: `$XDG_STATE_HOME/vkmend`.
pub fn state_dir() -> Option<PathBuf> {
    xdg_dir("XDG_STATE_HOME", ".local/state")
}

fn xdg_dir(variable: &str, under_home: &str) -> Option<PathBuf> {
    // The XDG specification says to ignore a relative path.
    let chosen = path(variable).filter(|dir| dir.is_absolute());
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(under_home)))?.join("vkmend"))
}
