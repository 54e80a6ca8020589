//! Any file is refused or decoded. An entry survives encoding, and its programs export and import.
//!
//! No mutation would get past the checksum, so each input is also tried with the right one.

#![no_main]

use std::ops::Range;

use libfuzzer_sys::fuzz_target;
use vkmend_formats::Digest;
use vkmend_fuzz::{entries, sow};
use vkmend_store::Entry;
use vkmend_store::elf::{CodeObject, export};

const CHECKSUM: Range<usize> = 8..24;

fuzz_target!(init: sow("store", entries::samples().map(|it| it.encode())), |bytes: &[u8]| {
    drop(Entry::decode(bytes));
    let Some(Ok(entry)) = resealed(bytes).map(|file| Entry::decode(&file)) else { return };
    assert_eq!(Entry::decode(&entry.encode()).unwrap(), entry);
    for program in entry.programs().unwrap_or_default() {
        if let Ok(object) = CodeObject::parse(&export(&entry, &program)) {
            assert_eq!(object.import(&entry, program.index).unwrap(), entry);
        }
        entry.without_edit(&entry, program.index).unwrap().programs().unwrap();
    }
});

fn resealed(bytes: &[u8]) -> Option<Vec<u8>> {
    let digest = Digest::of(bytes.get(CHECKSUM.end..)?).to_string();
    let mut file = bytes.to_vec();
    file[CHECKSUM].copy_from_slice(&u128::from_str_radix(&digest, 16).ok()?.to_le_bytes());
    Some(file)
}
