//! Makes the registry from the `mod` lines of `src/passes/mod.rs`. A macro could declare a
//! module and list it too, but `cargo fmt` would then not find the file.

use std::path::PathBuf;
use std::{env, fs, io};

const REGISTRY: &str = "src/passes/mod.rs";
const START: &str = "// The registry";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={REGISTRY}");
    let text = fs::read_to_string(REGISTRY)?;
    let lines = text.lines().skip_while(|line| !line.starts_with(START));
    let modules = lines.filter_map(|line| line.strip_prefix("mod ")?.split_once(';'));
    let passes: String = modules.map(|(name, _)| format!("{name}::PASS, ")).collect();
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(folder.join("registry.rs"), format!("&[{passes}]"))
}
