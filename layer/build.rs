use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

const SOURCES: [&str; 6] = [
    "../spirv/src",
    "../passes/src",
    "../formats/src",
    "../host/src",
    "../mend/src",
    "../store/src",
];

fn main() -> io::Result<()> {
    // The loader unloads a layer with its last instance, but the layer's thread-local destructors
    // and its exit handler run later.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // See src/entry/unwind.rs.
    println!("cargo::rustc-link-arg=-Wl,--wrap=rust_eh_personality");

    // Builds from git share a version number, yet may rewrite differently.
    let mut hasher = DefaultHasher::new();
    for folder in SOURCES {
        hash_tree(Path::new(folder), &mut hasher)?;
        println!("cargo::rerun-if-changed={folder}");
    }
    println!("cargo::rustc-env=CORE_DIGEST={:016x}", hasher.finish());
    Ok(())
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|contents| contents.hash(hasher));
    }
    let mut entries: Vec<_> =
        fs::read_dir(path)?.map(|it| Ok(it?.path())).collect::<io::Result<_>>()?;
    entries.retain(|entry| entry.is_dir() || entry.extension().is_some_and(|it| it == "rs"));
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}
