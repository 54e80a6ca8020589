//! Which builds of RADV a process has loaded. Vulkan cannot say: its UUIDs also cover each application's options.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;

use crate::framing::word;

/// Linkers put the note in the first page, so that core dumps have it.
const PAGE: u64 = 4096;

/// The GNU build id of each, in hex. `None` stands for one that has none, or whose file has been replaced since.
pub fn loaded_builds() -> Vec<Option<String>> {
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    let paths = maps.lines().filter_map(|line| Some(&line[line.find('/')?..]));
    let is_radv =
        |path: &&str| path.rsplit('/').next().is_some_and(|it| it.contains("vulkan_radeon"));
    let build = |path| {
        let mut page = Vec::new();
        File::open(path).and_then(|file| file.take(PAGE).read_to_end(&mut page)).ok()?;
        build_id(&page)
    };
    BTreeSet::from_iter(paths.filter(is_radv)).into_iter().map(build).collect()
}

/// A note is the sizes of its owner and its data, its type, the owner, and the data.
fn build_id(page: &[u8]) -> Option<String> {
    const TYPE_AND_OWNER: &[u8] = b"\x03\0\0\0GNU\0";
    let is_note = |&at: &usize| page.get(at + 8..at + 16) == Some(TYPE_AND_OWNER);
    let note = (0..page.len()).step_by(4).find(is_note)?;
    let id = page[note + 16..].get(..word(page, note + 4)? as usize)?;
    Some(id.iter().map(|byte| format!("{byte:02x}")).collect())
}
