//! Builds the layer, so that the command can carry it and `cargo install` alone is enough.

use std::env;
use std::error::Error;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TARGET_32: &str = "i686-unknown-linux-gnu";

fn main() -> Result<()> {
    for input in [
        "spirv",
        "passes",
        "formats",
        "host",
        "mend",
        "layer",
        "store",
        "manifest",
        "Cargo.toml",
        "Cargo.lock",
    ] {
        println!("cargo::rerun-if-changed={input}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let target = env::var("TARGET")?;
    let native = build_layer(&target, &out)?;

    // An empty library means that there is none.
    let mut narrow = Vec::new();
    if target == "x86_64-unknown-linux-gnu" && is_installed(TARGET_32)? {
        narrow = build_layer(TARGET_32, &out).unwrap_or_else(|_| {
            println!("cargo::warning=no layer for 32-bit programs: is gcc-multilib installed?");
            Vec::new()
        });
    }

    let mut hasher = DefaultHasher::new();
    (&native, &narrow).hash(&mut hasher);
    println!("cargo::rustc-env=LAYER_DIGEST={:016x}", hasher.finish());
    fs::write(out.join("layer.so"), native)?;
    fs::write(out.join("layer32.so"), narrow)?;
    Ok(())
}

fn build_layer(target: &str, out: &Path) -> Result<Vec<u8>> {
    // OUT_DIR is PROFILE/build/vkmend-HASH/out, and check, clippy and test each have their own
    // HASH. One folder for all of them builds the layer once. It cannot be the outer cargo's own
    // target folder, which is locked while this runs.
    let folder = out.ancestors().nth(2).unwrap_or(out).join("vkmend-nested");
    let profile = env::var("PROFILE")?;

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--locked", "--package", "vkmend-layer", "--target", target]);
    cargo.args((profile == "release").then_some("--release"));
    cargo.arg("--target-dir").arg(&folder).env("CARGO_BUILD_BUILD_DIR", &folder);
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove("CLIPPY_ARGS");
    if !cargo.status()?.success() {
        return Err(format!("the layer did not build for {target}").into());
    }
    Ok(fs::read(folder.join(target).join(profile).join("libvkmend_layer.so"))?)
}

/// Whether the standard library for `target` is here.
fn is_installed(target: &str) -> Result<bool> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    let output = rustc.args(["--print", "target-libdir", "--target", target]).output()?;
    Ok(Path::new(String::from_utf8(output.stdout)?.trim()).is_dir())
}
