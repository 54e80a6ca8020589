//! Any file is refused or imported. An import gives a sound entry, and touches one program only.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use vkmend_fuzz::{entries, sow};
use vkmend_store::Entry;
use vkmend_store::elf::{CodeObject, export};

static ENTRIES: LazyLock<[Entry; 2]> = LazyLock::new(entries::samples);

fuzz_target!(init: sow("elf", exports(&ENTRIES[0])), |bytes: &[u8]| {
    let Ok(object) = CodeObject::parse(bytes) else { return };
    for entry in &*ENTRIES {
        for (index, other) in [(0, 1), (1, 0)] {
            let Ok(edit) = object.import(entry, index) else { continue };
            let (before, after) = (entry.programs().unwrap(), edit.programs().unwrap());
            assert_eq!(after[other].instructions, before[other].instructions);
            assert_eq!(after[other].constants, before[other].constants);
            assert_eq!(object.import(&edit, index).unwrap(), edit);
            assert_eq!(Entry::decode(&edit.encode()).unwrap(), edit);
        }
    }
});

fn exports(entry: &Entry) -> Vec<Vec<u8>> {
    entry.programs().unwrap().iter().map(|program| export(entry, program)).collect()
}
