//! Descriptor 2 may be a file of the program's own.

use std::fs::{self, File};
use std::process::Stdio;

use vkmend_gpu::Device;
use vkmend_testbed::{Driver, Run, guest, need, vkmend};

use crate::support::installed;

guest! {
    /// Opens its save file as a C program does, and so gets the lowest free number.
    fn save_before_vulkan() {
        unsafe {
            libc::close(libc::STDERR_FILENO);
            assert_eq!(libc::creat(c"save".as_ptr(), 0o600), libc::STDERR_FILENO);
            libc::write(libc::STDERR_FILENO, c"saved".as_ptr().cast(), 5);
        }
        Device::first().unwrap();
    }

    /// Closes every descriptor, as a daemon does, and opens its save file under each number.
    fn reuse_every_number() {
        let device = Device::first().unwrap();
        unsafe {
            let save = libc::creat(c"save".as_ptr(), 0o600);
            (2..save).for_each(|number| _ = libc::dup2(save, number));
        }
        // The totals are logged at exit.
        std::mem::forget(device);
    }

    fn start_vulkan() {
        Device::first().unwrap();
    }
}

/// The layer warns of the folder, whose name would clear a terminal and forge a line.
fn warning(driver: &Driver) -> Run {
    installed(driver.bare()).env("VKMEND_REPLACE", "gone\x1b[2J\nvkmend: forged")
}

fn read(run: &Run, name: &str) -> String {
    fs::read_to_string(run.home().join(name)).unwrap()
}

#[test]
fn a_warning_stays_out_of_a_save_file_and_doctor_shows_it() {
    let run = warning(&need!(Driver::named("radv-22.3")));
    run.guest(save_before_vulkan, ()).unwrap();
    assert_eq!(read(&run, "save"), "saved");

    // `run` vouches for the file that it had, and not for the number.
    fs::create_dir(run.home().join("dump")).unwrap();
    run.write("dump/index.jsonl/in the way", "");
    let plain = run.clone().env_remove("VKMEND_REPLACE");
    plain.clone().env("VKMEND_DUMP", "dump").mended().guest(save_before_vulkan, ()).unwrap();
    assert_eq!(read(&run, "save"), "saved");

    let log = read(&run, ".local/state/vkmend/layer.log");
    assert!(log.lines().count() == 2 && !log.contains('\x1b'), "{log}");
    let doctor = plain.vkmend(["doctor"]);
    for variable in ["REPLACE", "DUMP"] {
        assert!(doctor.stdout.contains(&format!("VKMEND_{variable}: cannot use")), "{doctor}");
    }
}

#[test]
fn a_file_is_written_to_if_it_is_known_to_be_standard_error() {
    let run = warning(&need!(Driver::named("radv-22.3")));
    let said = |run: Run, before: &[_], is_also_output: bool| {
        let file = File::create(run.home().join("said")).unwrap();
        let output = if is_also_output { file.try_clone().unwrap().into() } else { Stdio::null() };
        let mut command = run.prepare([before, &run.guest_line(start_vulkan, ())].concat());
        assert!(command.stdout(output).stderr(file).status().unwrap().success());
        read(&run, "said").lines().filter(|line| line.starts_with("vkmend: ")).count()
    };
    assert_eq!(said(run.clone(), &[], false), 0);
    assert_eq!(said(run.clone(), &[], true), 1);
    assert_eq!(said(run.clone().env("VKMEND_LOG", "warn"), &[], false), 1);
    let words = ["run", "--", "env", "VKMEND_REPLACE=gone"].map(Into::into);
    let by_run = [&[vkmend().into()], &words[..]].concat();
    assert_eq!(said(run.env_remove("VKMEND_REPLACE"), &by_run, false), 1);
}

#[test]
fn the_log_file_is_opened_again_once_the_program_has_taken_its_number() {
    let run = installed(need!(Driver::named("lavapipe-22.3")).bare()).env("VKMEND_LOG", "info");
    run.clone().env("VKMEND_LOG_FILE", "log").guest(reuse_every_number, ()).unwrap();
    assert_eq!(read(&run, "save"), "");
    assert!(read(&run, "log").contains("in total"));
}
