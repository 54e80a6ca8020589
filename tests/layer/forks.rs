//! Programs that fork after they have started Vulkan.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;
use std::{fs, process, thread};

use vkmend_formats::ShaderId;
use vkmend_formats::live::{Effect, Override};
use vkmend_gpu::{Device, Instance};
use vkmend_host::live::{self, Client};
use vkmend_host::record::{self, Detail};
use vkmend_testbed::{Driver, Run, Tools, guest, need};

use crate::support::{installed, only_warning, sound};

/// Runs `work` in a child that then exits, and gives its wait status.
fn in_child(work: impl FnOnce()) -> i32 {
    let (pid, mut status) = (unsafe { libc::fork() }, 0);
    if pid == 0 {
        process::exit(catch_unwind(AssertUnwindSafe(work)).is_err().into());
    }
    unsafe { libc::waitpid(pid, &mut status, 0) };
    status
}

fn connect_to_self() -> Client {
    live::programs().into_iter().flatten().find(|it| it.pid == process::id()).unwrap()
}

guest! {
    fn rebuild_in_a_child((code, has_own_instance): (Vec<u32>, bool)) {
        let inherited = Instance::new().unwrap().first_adapter().unwrap();
        let _device = Device::first().unwrap();
        let status = in_child(|| {
            let device = if has_own_instance { Device::first() } else { inherited.open_with(&[]) }.unwrap();
            let _pipeline = device.compute_pipeline(&code).unwrap();
            let mut client = connect_to_self();
            client.set(vec![Override { shaders: vec![ShaderId::of(&code).into()], effect: Effect::Hide }]).unwrap();
            while client.progress().unwrap().swapped == 0 {
                thread::sleep(Duration::from_millis(2));
            }
        });
        assert_eq!(status, 0);
        assert_eq!(connect_to_self().program.devices[0].pipelines, 0);
        assert_eq!(live::programs().len(), 1);
    }

    fn use_the_parents_device(code: Vec<u32>) {
        let mut device = Some(Device::first().unwrap());
        assert_eq!(in_child(|| drop(device.as_ref().unwrap().compute_pipeline(&code).unwrap())), 0);
        assert_eq!(in_child(|| drop(device.take())), 0);
        connect_to_self();
    }

    /// One helper crashes, and another outlives it, until the run's folder has gone.
    fn die_before_a_helper() {
        let _device = Device::first().unwrap();
        assert_ne!(in_child(|| process::abort()), 0);
        if unsafe { libc::fork() } == 0 {
            fs::write("started", "").unwrap();
            while fs::exists("started").unwrap() {
                thread::sleep(Duration::from_millis(10));
            }
            unsafe { libc::_exit(0) };
        }
        while !fs::exists("started").unwrap() {
            thread::sleep(Duration::from_millis(2));
        }
        unsafe { libc::raise(libc::SIGKILL) };
    }
}

fn live_and_recorded(driver: &Driver) -> Run {
    let run = installed(driver.bare()).env("VKMEND_LIVE", "1").env("VKMEND_RECORD", "record");
    record::prepare(&run.home().join("record"), Detail::EveryShader).unwrap();
    // The thread of the driver's cache does not survive a fork.
    run.env("MESA_SHADER_CACHE_DISABLE", "true").time_limit(Duration::from_secs(60))
}

#[test]
fn a_child_has_its_own_live_work_and_record() {
    let code = sound(&need!(Tools::find()), "comp");
    for has_own_instance in [true, false] {
        let run = live_and_recorded(&need!(Driver::named("radv-25.0")));
        run.guest(rebuild_in_a_child, (code.clone(), has_own_instance)).unwrap();
        let processes = record::read(&run.home().join("record")).unwrap();
        let mut seen = Vec::from_iter(processes.iter().map(|it| (it.shaders.len(), it.exited)));
        seen.sort();
        assert_eq!(seen, [(0, true), (1, true)]);
    }
}

#[test]
fn a_child_that_uses_its_parents_device_is_told_that_it_is_not_live() {
    let code = sound(&need!(Tools::find()), "comp");
    let run = live_and_recorded(&need!(Driver::named("radv-25.0")));
    let outcome = run.guest(use_the_parents_device, code);
    assert!(only_warning(&outcome).contains("before a fork"), "{outcome}");
    let processes = record::read(&run.home().join("record")).unwrap();
    let child = processes.iter().find(|it| !it.shaders.is_empty()).unwrap();
    assert!(processes.len() == 2 && child.devices.len() == 1, "{processes:?}");
}

#[test]
fn a_helper_holds_neither_the_socket_nor_the_record_of_its_parent() {
    let run = live_and_recorded(&need!(Driver::named("radv-25.0")));
    assert!(run.guest(die_before_a_helper, ()).crashed());
    let [parent] = &record::read(&run.home().join("record")).unwrap()[..] else { panic!() };
    assert!(!parent.running && !parent.saw_fault, "{parent:?}");
    let outcome = run.vkmend(["shaders"]);
    assert!(outcome.stderr.starts_with("vkmend: no program is live"), "{outcome}");
    assert_eq!(fs::read_dir(run.home().join(".cache/vkmend/live")).unwrap().count(), 0);
}
