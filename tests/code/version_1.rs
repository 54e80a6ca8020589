//! A store as the first release wrote it. RADV's keys change with each build of it, so no such store can be kept in
//! the tree: this file writes one, sharing no code with the layer but the hash, and must not follow the layer.
//!
//! With `VKMEND_RELEASE=path/to/vkmend`, that release itself records, exports and edits instead.

use std::ffi::c_void;
use std::path::Path;
use std::{env, fs, mem, ptr};

use ash::vk;
use serde_json::json;
use vkmend_formats::{Digest, Digester};
use vkmend_gpu::{Device, Extension, Instance};
use vkmend_store::{self, Blob};
use vkmend_testbed::{guest, need, program};

use crate::application::{Application, create};
use crate::objects::{code_sizes, edit, with_nops};
use crate::shaders::Shaders;
use crate::store::{Store, radvs};
use crate::ways::Way;

/// `vkGetPipelineKeyKHR`, which is newer than `ash`. Null asks for the global key.
///
/// # Safety
/// The extension is on, and `pipeline` is null or a valid create info.
unsafe fn radvs_key(device: &Device, pipeline: *const c_void) -> Vec<u8> {
    #[repr(C)]
    struct Info(i32, *const c_void);
    #[repr(C)]
    struct Key(i32, *const c_void, u32, [u8; 32]);
    type Get = unsafe extern "system" fn(vk::Device, *const Info, *mut Key) -> vk::Result;

    let (info, mut key) =
        (Info(1_000_483_007, pipeline), Key(1_000_483_003, ptr::null(), 0, [0; 32]));
    // SAFETY: the caller's promise, and the types are the registry's.
    unsafe {
        let handle = device.raw().handle();
        let get =
            device.raw_instance().get_device_proc_addr(handle, c"vkGetPipelineKeyKHR".as_ptr());
        let get = mem::transmute::<vk::PFN_vkVoidFunction, Option<Get>>(get).unwrap();
        get(handle, if pipeline.is_null() { ptr::null() } else { &info }, &mut key)
            .result()
            .unwrap();
    }
    key.3[..key.2 as usize].into()
}

guest! {
    /// The driver's fingerprint, and the pipeline's part of its key.
    fn keys((code, has_binaries): (Vec<u32>, bool)) -> (Digest, Vec<u8>) {
        let adapter = Instance::new().unwrap().first_adapter().unwrap();
        let binaries = Extension::new(c"VK_KHR_pipeline_binary").features(vk::StructureType::from_raw(1_000_483_000));
        let device = adapter.open_with(has_binaries.then_some(binaries).as_slice()).unwrap();
        let mut cores = vk::PhysicalDeviceShaderCorePropertiesAMD::default();
        let mut active = vk::PhysicalDeviceShaderCoreProperties2AMD::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut cores).push_next(&mut active);
        // SAFETY: RADV knows these structs.
        unsafe { device.raw_instance().get_physical_device_properties2(adapter.raw(), &mut all) };
        let basic = all.properties;

        let mut card = Digester::default();
        card.bytes(basic.pipeline_cache_uuid).number(basic.device_id);
        card.bytes(basic.device_name_as_c_str().unwrap().to_bytes());
        card.number(cores.shader_engine_count).number(cores.shader_arrays_per_engine_count);
        card.number(cores.compute_units_per_shader_array).number(active.active_compute_unit_count);
        if !has_binaries {
            let mut stages = Digester::default();
            stages.number(32_u32).digest(Digest::of(bytemuck::cast_slice(&code))).bytes("main");
            return (card.finish(), stages.finish().to_string().into());
        }
        let module = device.module(&code).unwrap();
        let info = device.compute_info(module.stage(vk::ShaderStageFlags::COMPUTE));
        let info = info.flags(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR);
        // SAFETY: the extension is on, and the info points to live locals.
        let [global, own] = [ptr::null(), ptr::from_ref(&info).cast()].map(|it| unsafe { radvs_key(&device, it) });
        (Digester::default().digest(card.finish()).bytes(global).finish(), own)
    }
}

/// Empties a store of one compute pipeline, and puts RADV's blob back where and how version 1 did.
fn write_again(store: &Store, code: &[u32]) {
    let folder = vkmend_store::Store::new(store.path());
    let vkmend_store::Entry { driver, blobs, .. } =
        folder.read(&folder.files().unwrap()[0]).unwrap();
    fs::remove_dir_all(store.path()).unwrap();
    let ([Blob { key: blob_key, data }], info, version) = (&blobs[..], driver.info, driver.version)
    else {
        panic!()
    };

    let has_binaries = !blob_key.is_empty();
    let (origin, route) =
        if has_binaries { ("shim", "binaries") } else { ("forced-family", "cache") };
    let (fingerprint, pipeline) = store.plain.guest(keys, (code.into(), has_binaries)).unwrap();
    let mut digester = Digester::default();
    digester.bytes(&info).number(version).bytes("NAVI21").number(64_u32);
    let folder = digester.bytes(origin).bytes(route).digest(fingerprint).finish().short();
    let key = digester.bytes(pipeline).finish();
    let of_cache = Digester::default().digest(Digest::of(data)).digest(key).finish();
    let (name, file) =
        if has_binaries { (key, key.to_string()) } else { (of_cache, format!("{key}/{of_cache}")) };

    let description = json!({
        "driver": {
            "info": info, "version": version, "chip": "NAVI21", "pointer_bits": 64,
            "origin": origin, "route": route, "fingerprint": fingerprint,
        },
        "key": key, "name": name, "edited": [],
        "sources": [{ "stage": "compute", "id": vkmend_formats::ShaderId::of(code) }],
    });
    let mut body = 1_u32.to_le_bytes().to_vec();
    for field in [description.to_string().as_bytes(), blob_key, data] {
        body.extend([&(field.len() as u32).to_le_bytes(), field].concat());
    }
    let checksum = u128::from_str_radix(&Digest::of(&body).to_string(), 16).unwrap().to_le_bytes();
    let path = format!("store/navi21-{origin}-{folder}/{file}.entry");
    store.run.write(path, [&b"vkmendAC"[..], &checksum, &body].concat());
}

fn record_with(release: &Path, store: &Store, application: &Application) {
    let prefix = store.run.home().join("release");
    let vkmend = |words: &str| {
        let line = [release.as_os_str()].into_iter().chain(words.split(' ').map(AsRef::as_ref));
        store.plain.command(line).assert_success();
    };
    vkmend("install --prefix release");
    let run = store.plain.clone().env("XDG_DATA_DIRS", prefix.join("share")).env("VKMEND", "1");
    run.env("VKMEND_CODE", "store")
        .env("VKMEND_PASSES", "none")
        .guest(create, application.clone())
        .unwrap();
    vkmend("code export store -o released");
}

#[test]
fn a_store_of_the_first_release_hits_and_takes_edits() {
    need!(program("llvm-mc"));
    let shaders = need!(Shaders::get());
    let application = Application::new([shaders.compute.clone()]);
    for driver in need!(radvs()) {
        let store = Store::on(&driver).with(|run| run.passes("none"));
        if let Some(release) = env::var_os("VKMEND_RELEASE") {
            record_with(release.as_ref(), &store, &application);
        } else {
            store.create(&application);
            store.command("export store -o released").assert_success();
            write_again(&store, &shaders.compute.stages[0].1);
        }
        let compiled = store.compile(&application);
        assert_eq!(store.create(&application.impatient()).total([1, 0, 0, 0]).pipelines, compiled);
        if driver.name == "radv-25.0" {
            // On a device with libraries, the layer turns on more than that release did.
            let like_dxvk = Application::new([shaders.compute.by(Way::FastLink)]);
            store.create(&like_dxvk).total([1, 0, 0, 0]);
        }
        let listed = &store.list()[0];
        assert!(listed["kind"] == "pipeline" && listed["build"].is_null(), "{listed}");
        assert!(store.command("prune store").stdout.starts_with("dropped 0 of 1"));

        let size = code_sizes(&store, &application)[0];
        let mut export = store.export().remove(0);
        export.path = export.path.replace("elf/", "released/");
        edit(&store, &export, with_nops).assert_success();
        assert_eq!(code_sizes(&store, &application), [size + 12.0]);
    }
}
