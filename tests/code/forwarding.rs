//! What the store gives to whom.

use std::fs;

use ash::vk::{self, PipelineCreateFlags as Flags};
use vkmend_testbed::{Driver, Validation, guest, need, program};

use crate::application::{Application, Pipeline, Twist, create};
use crate::shaders::Shaders;
use crate::store::{Store, on_chip, radvs};

#[test]
fn a_second_process_creates_pipelines_from_the_store_alone() {
    let application = Application::new(need!(Shaders::get()).all());
    for driver in need!(radvs()) {
        // Polaris has the geometry copy shader, and merges no stages.
        for chip in ["navi21", "polaris10"] {
            let store = Store::on(&on_chip(&driver, chip));
            assert_eq!(store.create(&application.impatient()).total([0, 4, 0, 0]).created(), 0);

            let checked = store.with(|run| run.validation(Validation::Below));
            let first = checked.create(&application);
            assert_eq!(first.total([0, 4, 0, 4]).pipelines, store.compile(&application));
            let second = checked.create(&application.impatient());
            assert_eq!(second.total([4, 0, 0, 0]).pipelines, first.pipelines, "{driver} {chip}");
        }
    }
}

#[test]
fn a_program_for_an_old_vulkan_is_served_too() {
    let shaders = need!(Shaders::get());
    let pipelines = [shaders.compute.clone(), shaders.graphics.clone()];
    let application = Application { minor_version: Some(1), ..Application::new(pipelines) };
    for driver in need!(radvs()) {
        let store = Store::on(&driver).with(|run| run.validation(Validation::Below));
        store.create(&application).total([0, 2, 0, 2]);
        store.create(&application).total([2, 0, 0, 0]);
        let outcome = store.run.guest(open_vulkan_1_0, ());
        assert!(outcome.assert_success().stderr.contains("code store: 0 hits"), "{outcome}");
    }
}

guest! {
    fn open_vulkan_1_0() {
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        // SAFETY: the infos point to live locals, and the entry outlives the instance.
        unsafe {
            let entry = ash::Entry::load().unwrap();
            let instance = entry.create_instance(&vk::InstanceCreateInfo::default(), None).unwrap();
            let physical = instance.enumerate_physical_devices().unwrap()[0];
            instance.create_device(physical, &info, None).unwrap().destroy_device(None);
            instance.destroy_instance(None);
        }
    }
}

#[test]
fn another_chip_other_passes_and_other_compiler_options_miss() {
    let application = Application::new([need!(Shaders::get()).compute.clone()]);
    for driver in need!(radvs()) {
        let store = Store::on(&driver);
        store.create(&application);
        let others = [
            store.with(|run| run.on(&on_chip(&driver, "vangogh"))),
            store.with(|run| run.passes("+saturate-casts")),
            store.with(|run| run.env("ACO_DEBUG", "noopt")),
            store.with(|run| run.env("RADV_PERFTEST", "cswave32")),
            store.with(|run| run.env("AMD_CU_MASK", "0x7f")),
            store.with(|run| run.env("AMD_FAST_HS_MSG", "false")),
            store.with(|run| run.env("MESA_SPIRV_READ_PATH", "replacements")),
            store.with(|run| run.env("MESA_SPIRV_FORCE_UNSTRUCTURED", "true")),
            store.with(|run| run.env("MESA_GLSL_DISABLE_IO_OPT", "true")),
        ];
        for other in others {
            assert_eq!(other.create(&application.impatient()).total([0, 1, 0, 0]).created(), 0);
        }
        // A pass that leaves this shader alone leaves its entry good.
        store.with(|run| run.passes("+frexp,+idiv")).create(&application).total([1, 0, 0, 0]);
    }
}

#[test]
fn an_entry_is_bound_to_the_files_that_mesa_would_compile_instead() {
    let application = Application::new([need!(Shaders::get()).compute.clone()]);
    let store = Store::on(&need!(Driver::named("radv-25.0")));
    let store = store.with(|run| run.env("MESA_SPIRV_READ_PATH", "replacements"));
    for contents in ["one", "two"] {
        store.run.write("replacements/shader.comp", contents);
        store.create(&application).total([0, 1, 0, 1]);
        store.create(&application).total([1, 0, 0, 0]);
    }
}

#[test]
fn the_same_spirv_never_gets_the_code_of_other_state() {
    let Shaders { compute, graphics, .. } = need!(Shaders::get());
    let twisted = |base: &Pipeline, twist| Pipeline { twist: Some(twist), ..base.clone() };
    let bases = Application::new([compute.clone(), graphics.clone()]);
    let variants = Application::new([
        Pipeline { constant: Some(5), ..compute.clone() },
        compute.with(Flags::DISABLE_OPTIMIZATION),
        twisted(compute, Twist::DynamicBuffer),
        twisted(compute, Twist::Wave32),
        twisted(graphics, Twist::PackedVertices),
        twisted(graphics, Twist::NoColorWrites),
    ]);
    let robust = Application { robust: true, ..bases.clone() };
    for driver in need!(radvs()) {
        let store = Store::on(&driver);
        store.create(&bases).total([0, 2, 0, 2]);
        for (application, count) in [(&variants, 6), (&robust, 2)] {
            store.create(application).total([0, count, 0, count]);
        }
        for application in [&bases, &variants, &robust] {
            let forwarded = store.create(&application.impatient()).pipelines;
            assert_eq!(forwarded, store.compile(application), "{driver}");
        }
    }
}

#[test]
fn a_forced_family_and_the_shim_are_marked_and_kept_apart() {
    let application = Application::new([need!(Shaders::get()).compute.clone()]);
    let shim = Store::on(&need!(Driver::named("radv-25.0")));
    let forced = shim.with(|run| run.env_remove("LD_PRELOAD").env("RADV_FORCE_FAMILY", "navi21"));
    shim.create(&application).total([0, 1, 0, 1]);
    forced.create(&application).total([0, 1, 0, 1]);
    let mut origins: Vec<_> = shim.list().iter().map(|entry| entry["origin"].to_string()).collect();
    origins.sort();
    assert_eq!(origins, [r#""forced-family""#, r#""shim""#]);

    let [of_forced, of_shim] = &shim.files()[..] else { panic!("{:?}", shim.files()) };
    fs::copy(of_forced, of_shim).unwrap();
    assert_eq!(shim.create(&application.impatient()).total([0, 0, 1, 0]).created(), 0);
}

#[test]
fn two_stores_merge_by_copying() {
    let pipelines = need!(Shaders::get()).all();
    for driver in need!(radvs()) {
        let (here, there) = (Store::on(&driver), Store::on(&driver));
        here.create(&Application::new(&pipelines[..3]));
        there.create(&Application::new(&pipelines[1..]));
        let copy = ["cp".into(), "-R".into(), there.path(), here.run.home()];
        here.plain.command(copy).assert_success();
        here.create(&Application::new(&pipelines[..]).impatient()).total([4, 0, 0, 0]);
    }
}

#[test]
fn a_gfxreconstruct_replay_precompiles_for_the_program() {
    let (replay, shaders) = (need!(program("gfxrecon-replay")), need!(Shaders::get()));
    let pipelines = [shaders.compute.clone(), shaders.graphics.clone()];
    let application = Application { minor_version: Some(1), ..Application::new(pipelines) };
    let store = Store::on(&need!(Driver::named("radv-25.0")));
    let capture = (store.plain.clone())
        .layer_beneath(
            "VK_LAYER_LUNARG_gfxreconstruct",
            "/usr/share/vulkan/explicit_layer.d".as_ref(),
        )
        .env("GFXRECON_CAPTURE_FILE", "game.gfxr")
        .env("GFXRECON_CAPTURE_FILE_TIMESTAMP", "false");
    let compiled = capture.guest(create, application.clone()).unwrap();

    store.run.command([replay.as_os_str(), "game.gfxr".as_ref()]).assert_success();
    assert_eq!(store.create(&application).total([2, 0, 0, 0]).pipelines, compiled);
}
