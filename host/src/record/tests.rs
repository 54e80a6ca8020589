use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::*;
use std::time::Duration;
use vkmend_formats::ShaderId;
use vkmend_formats::record::{Call, Slots, read_slots};
use vkmend_formats::rules::Target;

fn unmapped() -> Box<[AtomicU64; Slots::BYTES / 8]> {
    Box::new([const { AtomicU64::new(0) }; _])
}

fn calls(words: &[AtomicU64], alive: SystemTime) -> (Vec<Call>, bool) {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.load(Relaxed).to_ne_bytes()).collect();
    read_slots(&bytes, 2, alive)
}

fn in_flight(words: &[AtomicU64]) -> Vec<Vec<ShaderId>> {
    calls(words, SystemTime::now()).0.into_iter().map(|call| call.shaders).collect()
}

fn ids(range: std::ops::Range<u64>) -> Vec<ShaderId> {
    range.map(ShaderId::from).collect()
}

#[test]
fn a_call_shows_until_it_returns() {
    let words = unmapped();
    let slots = Slots::new(&words);
    let module = slots.enter(0, &ids(0..1));
    let batch = slots.enter(0, &ids(100..200));
    drop(module);
    let mut shaders = in_flight(&*words).concat();
    shaders.sort();
    assert_eq!(shaders, ids(100..200));
    drop(batch);
    assert!(in_flight(&*words).is_empty());
}

#[test]
fn full_slots_lose_ids_and_block_nobody() {
    let words = unmapped();
    let slots = Slots::new(&words);
    let huge = slots.enter(0, &ids(0..100_000));
    drop(slots.enter(0, &ids(0..1)));
    assert_eq!(in_flight(&*words).concat().len(), 511 * 30);
    drop(huge);
    assert!(in_flight(&*words).is_empty());
}

#[test]
fn a_fault_marks_its_own_threads_call_and_a_thread_that_ends_leaves_none() {
    let words = unmapped();
    let slots = Slots::new(&words);
    let _calls = [1, 2, 3].map(|thread| slots.enter(thread, &[u64::from(thread).into()]));
    slots.fault(2);
    slots.abandon(2);
    slots.abandon(3);
    let (mut calls, saw_fault) = calls(&*words, SystemTime::now() + Duration::from_secs(1000));
    calls.sort_by_key(|call| call.faulted);
    assert!(saw_fault && calls.iter().all(|call| (1000..1600).contains(&call.lasted.as_secs())));
    let marks: Vec<_> = calls.into_iter().map(|call| (call.shaders, call.faulted)).collect();
    assert_eq!(marks, [(ids(1..2), false), (ids(2..3), true)]);
}

#[test]
fn events_are_read_back_and_shaders_only_if_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let device =
        Target { engine: "an \"engine\"\n".into(), vendor_id: 0x1002, ..Target::default() };
    for (detail, shaders) in [(Detail::EveryShader, 1), (Detail::Compiling, 0)] {
        prepare(folder.path(), detail).unwrap();
        assert_eq!(read(folder.path()).unwrap(), []);
        let writer = Writer::create(folder.path(), "game").unwrap();
        for _ in 0..2 {
            writer.device(&device).unwrap();
            writer.shader(7.into()).unwrap();
        }
        writer.exit().unwrap();
        let [process] = &read(folder.path()).unwrap()[..] else { panic!("one process wrote") };
        assert!(process.running && process.exited);
        assert_eq!(process.devices, std::slice::from_ref(&device));
        assert_eq!(process.shaders, [7.into()].into_iter().take(shaders).collect());
    }
}

#[test]
fn an_exit_from_inside_the_compiler_does_not_count() {
    let folder = tempfile::tempdir().unwrap();
    let writer = Writer::create(folder.path(), "game").unwrap();
    let words = unmapped();
    let _compiling = Slots::new(&words).enter(0, &[]);
    writer.exit().unwrap();
    assert!(!read(folder.path()).unwrap()[0].exited);
}

#[test]
fn version_1_opens_and_another_is_refused() {
    let mut bytes = b"vkmend record 1\n".to_vec();
    bytes.resize(256, 0);
    bytes.extend([3_u64, 0xabc, 0xdef, 0x123].into_iter().flat_map(u64::to_le_bytes));
    bytes.resize(131_072, 0);
    bytes.extend(
        br#"{"start":{"pid":12,"executable":"game"}}
{"device":{"driver":{"id":3,"version":[20,3,5]},"vendor_id":4098,"device_id":1,"application":"a","engine":"e","executable":"game"}}
{"shader":"0000000000000abc"}
{"shader":"00000"#,
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("11-a.record"), &bytes[..100]).unwrap();
    fs::write(folder.path().join("12-a.record"), &bytes).unwrap();
    let [process] = &read(folder.path()).unwrap()[..] else { panic!("one record is whole") };
    assert_eq!((process.pid, process.running, process.exited), (12, false, false));
    assert_eq!(process.devices[0].driver.to_string(), "radv 20.3.5");
    let shaders = vec![0xabc.into(), 0xdef.into()];
    assert_eq!(Vec::from_iter(process.calls.iter().map(|it| &it.shaders)), [&shaders]);
    assert!(process.calls[0].faulted);
    assert_eq!(process.shaders, [0xabc.into()].into());

    bytes[14] = b'4';
    fs::write(folder.path().join("12-a.record"), &bytes).unwrap();
    assert!(read(folder.path()).unwrap_err().to_string().contains("version"));
}

#[test]
fn a_pulse_counts_only_while_a_long_calls_thread_lives() {
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1000);
    for (thread, counts) in [(std::process::id(), true), (u32::MAX, false)] {
        let folder = tempfile::tempdir().unwrap();
        let _writer = Writer::create(folder.path(), "game").unwrap();
        let path = records_in(folder.path()).unwrap().remove(0);
        let record = File::options().write(true).open(&path).unwrap();
        let call = [u64::from(thread) << 32 | 1, 1].map(u64::to_le_bytes);
        std::os::unix::fs::FileExt::write_all_at(&record, call.as_flattened(), 256).unwrap();
        record.set_modified(long_ago).unwrap();

        take_pulse(folder.path()).unwrap();
        assert_eq!(path.metadata().unwrap().modified().unwrap() > long_ago, counts);
    }
}

#[test]
fn of_many_processes_that_have_exited_one_record_stays() {
    let folder = tempfile::tempdir().unwrap();
    let writer = || Writer::create(folder.path(), "test").unwrap();
    (0..5).for_each(|_| writer().exit().unwrap());
    drop([writer(), writer()]);
    take_pulse(folder.path()).unwrap();
    let processes = read(folder.path()).unwrap();
    assert_eq!((processes.len(), processes.iter().filter(|it| it.exited).count()), (3, 1));
}
