//! The host's SPIR-V tools, for a layer that cannot see them.
//!
//! Running them is in [`vkmend_host::tools`], which the layer shares: `Glsl::compile_file`,
//! `assemble_file`, `decompile` and `disassemble` serve users' files.

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use vkmend_host::{env, tools};

use crate::launch::{layer, signal};

/// Runs the outside tools for the layer in `command`, for as long as this process lives.
pub(crate) fn offer(command: &mut Command) {
    static SOCKET: LazyLock<io::Result<PathBuf>> =
        LazyLock::new(|| signal::blocked_for_new_threads(|| tools::serve(layer::user())));
    match &*SOCKET {
        Ok(socket) => {
            command.env(env::TOOLS, socket);
            layer::show_to_steam(command, &socket.with_file_name(""));
        }
        Err(error) => eprintln!("vkmend: outside tools will not reach into a container: {error}"),
    }
}
