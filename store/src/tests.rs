//! The formats, on made-up blobs. `tests/code` checks the layouts against real drivers.

use std::fs;

use vkmend_spirv::Stage;

use vkmend_formats::Digest;

use super::*;

const S_ENDPGM: u32 = 0xbf81_0000;
const S_CODE_END: u32 = 0xbf9f_0000;

fn driver() -> Driver {
    Driver {
        info: "Mesa 25.0.7".into(),
        version: 25 << 22 | 7,
        chip: "NAVI21".into(),
        pointer_bits: 64,
        origin: Origin::Shim,
        route: Route::Binaries,
        fingerprint: Digest::of(b"build"),
    }
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A compute pipeline, as Mesa 25.0 lays it out.
fn entry_of(driver: Driver, instructions: &[u32], constants: &[u32]) -> Entry {
    let code = [instructions, &[S_CODE_END; 5], constants].concat();
    let mut header = [0; 300];
    header[18] = 64 << 24;
    header[77] = 5;
    header[292] = 1200 + 4 * code.len() as u32;
    header[294] = 4 * code.len() as u32;
    header[295] = 4 * instructions.len() as u32;
    let blob = Blob { key: vec![7; 32], data: bytes(&[&header[..], &code].concat()) };
    let source = Source { stage: Stage::Compute, id: "00000000000000ab".parse().ok() };
    let key = driver.key(b"pipeline");
    Entry::new(driver, key, vec![source], vec![blob])
}

fn entry() -> Entry {
    entry_of(driver(), &[S_ENDPGM], &[])
}

#[test]
fn version_1_opens_at_its_path() {
    let folder = tempfile::tempdir().unwrap();
    let path =
        folder.path().join("navi21-shim-d0fb1cb34330/55020cf4d791f5672425ad7f92c5422e.entry");
    fs::create_dir(path.parent().unwrap()).unwrap();
    fs::write(path, include_bytes!("version-1.entry")).unwrap();

    let store = Store::new(folder.path());
    let files = store.candidates(&driver(), driver().key(b"pipeline"));
    assert_eq!(store.read(&files[0]).unwrap(), entry());
}

#[test]
fn every_cut_and_every_flipped_bit_is_damage() {
    let file = entry().encode();
    assert_eq!(Entry::decode(&file).unwrap(), entry());
    for at in 0..file.len() {
        assert!(matches!(Entry::decode(&file[..at]), Err(Unusable::Damaged(_))), "cut at {at}");
        let mut flipped = file.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(matches!(Entry::decode(&flipped), Err(Unusable::Damaged(_))), "flipped at {at}");
    }
}

#[test]
fn a_newer_format_is_not_damage() {
    let file = entry::seal(b"\x02\0\0\0anything");
    assert!(matches!(Entry::decode(&file), Err(Unusable::Newer(2))));
}

#[test]
fn code_reaches_no_other_driver_even_when_copied_to_its_path() {
    let others = [
        Driver { origin: Origin::Hardware, ..driver() },
        Driver { origin: Origin::ForcedFamily, ..driver() },
        Driver { chip: "NAVI22".into(), ..driver() },
        Driver { info: "Mesa 25.0.7-2".into(), ..driver() },
        Driver { pointer_bits: 32, ..driver() },
        Driver { route: Route::Cache, ..driver() },
        Driver { fingerprint: Digest::of(b"rebuilt"), ..driver() },
    ];
    for other in others {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path());
        store.write(&entry()).unwrap();
        let key = other.key(b"pipeline");
        assert_eq!(store.candidates(&other, key), [], "{other:?}");

        store.write(&entry_of(other.clone(), &[S_ENDPGM], &[])).unwrap();
        let file = &store.candidates(&other, key)[0];
        assert!(store.read(file).is_ok());
        fs::write(&file.path, entry().encode()).unwrap();
        assert!(matches!(store.read(file), Err(Unusable::Damaged(_))), "{other:?}");
    }
}

#[test]
fn a_chip_name_cannot_leave_the_store() {
    let driver = Driver { chip: "../../x".into(), ..driver() };
    assert!(driver.folder().starts_with("x-shim-"));
}

#[test]
fn an_unknown_mesa_or_a_leaking_route_stays_closed() {
    let unknown = [
        Driver { version: 24 << 22 | 3 << 12, ..driver() },
        Driver { pointer_bits: 32, ..driver() },
        Driver { route: Route::Cache, ..driver() },
    ];
    for driver in unknown {
        assert!(matches!(entry_of(driver, &[S_ENDPGM], &[]).programs(), Err(Opaque::Mesa(_))));
    }
}

#[cfg(feature = "elf")]
mod code_objects {
    use super::super::elf::{CodeObject, Refusal, export};
    use super::*;

    const S_NOP: u32 = 0xbf80_0000;
    const S_GETPC: u32 = 0xbe84_1f00;

    fn exported(entry: &Entry) -> Vec<u8> {
        export(entry, &entry.programs().unwrap()[0])
    }

    fn import(into: &Entry, instructions: &[u32], constants: &[u32]) -> Result<Entry, Refusal> {
        let file = exported(&entry_of(driver(), instructions, constants));
        CodeObject::parse(&file)?.import(into, 0)
    }

    #[test]
    fn an_untouched_export_names_its_entry_and_changes_nothing() {
        let entry = entry_of(driver(), &[S_GETPC, S_ENDPGM], &[S_CODE_END, 1]);
        let file = exported(&entry);
        let object = CodeObject::parse(&file).unwrap();
        assert_eq!(object.note.map(|note| (note.entry, note.program)), Some((entry.name(), 0)));
        assert_eq!(object.import(&entry, 0).unwrap(), entry);
    }

    #[test]
    fn an_export_of_version_1_opens() {
        let object = CodeObject::parse(include_bytes!("version-1.elf")).unwrap();
        assert_eq!(object.note.map(|note| (note.entry, note.program)), Some((entry().name(), 0)));
        assert_eq!(object.import(&entry(), 0).unwrap(), entry());
        let other = entry_of(driver(), &[S_NOP, S_ENDPGM], &[]);
        assert!(!object.is_unimported_edit(&other.programs().unwrap()[0]));
    }

    #[test]
    fn longer_code_gives_the_blob_that_the_driver_would_have_made() {
        let edit = import(&entry(), &[S_NOP, S_ENDPGM], &[]).unwrap();
        assert!(edit.is_edited());
        assert_eq!(edit.blobs, entry_of(driver(), &[S_NOP, S_ENDPGM], &[]).blobs);
    }

    #[test]
    fn constants_stay_where_the_code_looks_for_them() {
        let entry = entry_of(driver(), &[S_NOP, S_GETPC, S_ENDPGM], &[1]);
        let refusal = |instructions: &[u32], constants: &[u32]| {
            import(&entry, instructions, constants).unwrap_err()
        };
        assert!(matches!(refusal(&[S_GETPC, S_ENDPGM], &[]), Refusal::LengthChanged { .. }));
        assert!(matches!(refusal(&[S_GETPC, S_NOP, S_ENDPGM], &[]), Refusal::AddressMoved(4)));
        assert!(matches!(refusal(&[S_ENDPGM], &[1, 2]), Refusal::ConstantsResized { .. }));

        let edit = import(&entry, &[S_NOP + 1, S_GETPC, S_ENDPGM], &[]).unwrap();
        assert_eq!(edit.programs().unwrap()[0].constants, bytes(&[1]));
    }

    /// Code that never repeats, with a long branch at word `at` to word `target`.
    fn with_branch(at: usize, target: usize) -> Vec<u32> {
        let mut code: Vec<u32> = (0..100).map(|n| 0x7e00_0000 + n).collect();
        let distance = 4 * (target as u32).wrapping_sub(at as u32 + 1).cast_signed();
        code[at..at + 3].copy_from_slice(&[S_GETPC, 0x8204_ff04, distance.cast_unsigned()]);
        code
    }

    #[test]
    fn a_long_branch_must_lead_where_it_did() {
        for (at, target) in [(10, 80), (80, 10)] {
            let old = with_branch(at, target);
            let entry = entry_of(driver(), &old, &[]);
            let is_taken = |edit: &dyn Fn(&mut Vec<u32>)| {
                let mut new = old.clone();
                edit(&mut new);
                import(&entry, &new, &[]).is_ok()
            };
            for place in (0..100).filter(|place| !(at..at + 3).contains(place) && *place != target)
            {
                let is_outside = !(10..80).contains(&place);
                assert_eq!(is_taken(&|code| code.insert(place, S_NOP)), is_outside, "{place}");
                assert_eq!(is_taken(&|code| _ = code.remove(place)), is_outside, "{place}");
                assert!(is_taken(&|code| code[place] = S_NOP), "{place}");
            }
            assert!(is_taken(&|code| code[target] = S_NOP));
            assert!(!is_taken(&|code| code[at + 2] = 1 << 20), "past the end");
            // The length is the same, but the code at the target has moved.
            assert!(!is_taken(&|code| code[target - 5..target + 5].rotate_left(1)));
            assert!(is_taken(&|code| {
                code[at + 2] = code[at + 2].wrapping_add_signed(if at < target { 4 } else { -4 });
                code.insert(50, S_NOP);
            }));
        }
    }

    #[test]
    fn damaged_objects_and_blobs_are_refused_or_give_a_sound_entry() {
        let mut random = fastrand::Rng::with_seed(5);
        let file = exported(&entry_of(driver(), &[S_NOP, S_ENDPGM], &[]));
        let mut imported = 0;
        for _ in 0..5000 {
            let (mut file, mut entry) = (file.clone(), entry());
            let (in_file, in_sizes) = (random.usize(..file.len()), random.usize(1168..1200));
            file[in_file] = random.u8(..);
            entry.blobs[0].data[in_sizes] = random.u8(..) & 0x0c;
            if let Ok(edit) = CodeObject::parse(&file).and_then(|object| object.import(&entry, 0)) {
                assert!(edit.programs().is_ok());
                imported += 1;
            }
        }
        assert!((1..5000).contains(&imported));
    }
}
