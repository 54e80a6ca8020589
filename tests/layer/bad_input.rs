//! Damaged modules and bad settings cost a warning, and nothing else.

use std::process::Stdio;
use std::{io, ptr};

use ash::vk;
use vkmend_testbed::{Tools, guest, need};

use crate::spy::{self, Stack};
use crate::support::{faulty, log, mended, module_info, only_warning};

guest! {
    /// Sends the first `size` bytes of the code, padded with zeros, twice.
    fn expect_untouched((mut code, size): (Vec<u32>, usize)) {
        let stack = Stack::new();
        code.resize(code.len().max(size / 4), 0);
        let info = vk::ShaderModuleCreateInfo { code_size: size, ..module_info(&code) };
        for _ in 0..2 {
            assert_eq!(stack.module(&info).address, code.as_ptr());
        }
    }

    fn expect_null_code_forwarded() {
        assert_eq!(Stack::new().module(&Default::default()).address, ptr::null());
    }

    fn expect_mended(code: Vec<u32>) {
        // As in a C program.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
        assert_eq!(Stack::new().module(&module_info(&code)).code, mended(&code));
    }

    fn expect_unaligned_mended(code: Vec<u32>) {
        let bytes = [&[0], bytemuck::cast_slice(&code)].concat();
        let info = vk::ShaderModuleCreateInfo { p_code: bytes[1..].as_ptr().cast(), ..module_info(&code) };
        assert_eq!(Stack::new().module(&info).code, mended(&code));
    }
}

#[test]
fn a_damaged_module_is_forwarded_untouched_with_one_warning() {
    let (run, code) = (spy::run(), faulty(&need!(Tools::find()), "comp"));
    let size = 4 * code.len();
    let with = |index: usize, word| {
        let mut code = code.clone();
        code[index] = word;
        (code, size)
    };
    let damaged = [
        (code.clone(), 0),
        (code.clone(), 12),
        (code.clone(), size - 1),
        with(0, 0xdead_beef),
        with(3, u32::MAX),
        with(3, 2),
        with(5, 0),
        with(code.len() - 1, 0xffff_0038),
    ];
    for input in damaged {
        let outcome = run.guest(expect_untouched, input);
        assert!(only_warning(&outcome).contains("forwarded untouched"), "{outcome}");
    }
    let outcome = run.guest(expect_null_code_forwarded, ());
    assert!(only_warning(&outcome).contains("no code"), "{outcome}");
    let outcome = run.guest(expect_untouched, (code, (256 << 20) + 4));
    assert!(only_warning(&outcome).contains("256 MiB"), "{outcome}");
}

#[test]
fn unaligned_code_is_mended() {
    spy::run().guest(expect_unaligned_mended, faulty(&need!(Tools::find()), "comp")).unwrap();
}

#[test]
fn a_bad_setting_costs_one_warning_and_the_rest_still_holds() {
    let (run, code) = (spy::run(), faulty(&need!(Tools::find()), "comp"));
    run.write("file", "not = [toml");
    run.command(["mkfifo", "unread"]).assert_success();
    let settings = [
        ("VKMEND_PASSES", "+idvi", "idiv"),
        ("VKMEND_RULES", "file", "file:1"),
        ("VKMEND_RULES", "missing", "missing"),
        ("VKMEND_LOG_FILE", "file/log", "VKMEND_LOG_FILE"),
        ("VKMEND_LOG_FILE", "unread", "VKMEND_LOG_FILE"),
        ("VKMEND_DUMP", "file/dump", "VKMEND_DUMP"),
        ("VKMEND_REPLACE", "missing", "VKMEND_REPLACE"),
        ("VKMEND_RECORD", "missing", "VKMEND_RECORD"),
    ];
    let mut all_empty = run.clone().env("VKMEND_LOG", "").env("DISABLE_VKMEND", "");
    for (variable, value, named) in settings {
        let outcome = run.clone().env(variable, value).guest(expect_mended, code.clone());
        assert!(only_warning(&outcome).contains(named), "{outcome}");
        all_empty = all_empty.env(variable, "");
    }
    assert!(log(all_empty.guest(expect_mended, code).assert_success()).is_empty());
}

#[test]
fn a_closed_pipe_raises_no_signal_and_no_panic() {
    let code = faulty(&need!(Tools::find()), "comp");
    for filter in ["info", "info,a=b=c"] {
        let run = spy::run().env("VKMEND_LOG", filter);
        let (_, closed) = io::pipe().unwrap();
        let mut command = run.prepare(run.guest_line(expect_mended, code.clone()));
        let status = command.stdout(Stdio::null()).stderr(closed).status().unwrap();
        assert!(status.success(), "{filter}: {status}");
    }
}
