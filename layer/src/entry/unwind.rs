//! Where the unwinder enters: lets a thread end while it is inside the layer.
//!
//! `pthread_exit` and `pthread_cancel` unwind the stack by force, and Wine calls the first from a
//! signal handler, so at any instruction. Rust aborts if that meets a `catch_unwind`, or a call that
//! was not expected to unwind, as none of Vulkan's is. So `build.rs` has the linker put this
//! personality routine in front of Rust's, and a forced unwind passes our frames as it would C's.
//!
//! No destructor runs. Memory leaks, and a lock would stay held: that is why
//! [`guard`](crate::process::guard) holds off signals for as long as any is.

use std::ffi::{c_int, c_void};

use crate::process::record;

const UA_FORCE_UNWIND: c_int = 8;
const URC_CONTINUE_UNWIND: c_int = 8;

unsafe extern "C" {
    #[link_name = "__real_rust_eh_personality"]
    fn rusts_own(_: c_int, _: c_int, _: u64, _: *mut c_void, _: *mut c_void) -> c_int;
}

// It needs its name for the linker, and is no export.
std::arch::global_asm!(".hidden __wrap_rust_eh_personality");

#[unsafe(export_name = "__wrap_rust_eh_personality")]
unsafe extern "C" fn personality(
    version: c_int,
    actions: c_int,
    class: u64,
    exception: *mut c_void,
    frame: *mut c_void,
) -> c_int {
    if actions & UA_FORCE_UNWIND != 0 {
        record::abandon_call();
        return URC_CONTINUE_UNWIND;
    }
    // SAFETY: the unwinder's own arguments.
    unsafe { rusts_own(version, actions, class, exception, frame) }
}
