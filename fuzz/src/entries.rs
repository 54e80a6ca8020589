//! Made-up store entries: one of pipeline binaries, and one of cache data.

use vkmend_formats::Digest;
use vkmend_spirv::Stage;
use vkmend_store::{Blob, Driver, Entry, Origin, Route, Source};

/// `s_getpc_b64`, `s_nop` and `s_endpgm`.
const INSTRUCTIONS: [u32; 3] = [0xbe84_1f00, 0xbf80_0000, 0xbf81_0000];
const S_CODE_END: u32 = 0xbf9f_0000;

/// Each has a vertex shader with constants, and a fragment shader without.
pub fn samples() -> [Entry; 2] {
    let stages = [(0, &[1, 2][..]), (4, &[])];
    let binaries = stages.map(|(stage, constants)| shader(Route::Binaries, stage, constants));

    let mut cache = vec![0; 58];
    for (stage, constants) in stages {
        let shader = shader(Route::Cache, stage, constants);
        cache[13 + stage as usize] = size_of_val(&shader[..]) as u32;
        cache.extend(shader);
    }
    cache.resize(cache.len().next_multiple_of(2), 0);
    [entry((25, 0), Route::Binaries, &binaries), entry((22, 3), Route::Cache, &[cache])]
}

fn shader(route: Route, stage: u32, constants: &[u32]) -> Vec<u32> {
    // In words: the header's length, where its fields stand, and the padding after the code.
    let (header, stage_at, wave_size_at, sizes_at, padding) = match route {
        Route::Binaries => (300, 77, 18, 292, 5),
        Route::Cache => (331, 1, 20, 324, 61),
    };
    let code = [&INSTRUCTIONS, &vec![S_CODE_END; padding][..], constants].concat();
    let mut words = vec![0; header];
    words[stage_at] = stage;
    words[wave_size_at] = 64 << 24;
    words[sizes_at] = 4 * (header + code.len()) as u32;
    words[sizes_at + 2] = 4 * code.len() as u32;
    words[sizes_at + 3] = 4 * INSTRUCTIONS.len() as u32;
    [words, code].concat()
}

fn entry((major, minor): (u32, u32), route: Route, blobs: &[Vec<u32>]) -> Entry {
    let driver = Driver {
        info: format!("Mesa {major}.{minor}.0"),
        version: major << 22 | minor << 12,
        chip: "NAVI21".into(),
        pointer_bits: 64,
        origin: Origin::Shim,
        route,
        fingerprint: Digest::of(b"build"),
    };
    let sources =
        [Stage::Vertex, Stage::Fragment].map(|stage| Source { stage, id: Some(7.into()) });
    let blob =
        |words: &Vec<u32>| Blob { key: vec![7; 4], data: bytemuck::cast_slice(words).into() };
    let key = driver.key(b"pipeline");
    let entry = Entry::new(driver, key, sources.into(), blobs.iter().map(blob).collect());
    assert_eq!(entry.programs().expect("the sample opens").len(), 2);
    entry
}
