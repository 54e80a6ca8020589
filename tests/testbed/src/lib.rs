//! Runs test code on the real drivers that `scripts/setup` unpacks.
//!
//! A driver is chosen by environment variables and may crash, so Vulkan calls happen in a child
//! process. A *guest* is a function of the test binary that runs there: the child is the same
//! binary, started again.
//!
//! ```no_run
//! use vkmend_gpu::Device;
//! use vkmend_testbed::{Driver, Tools, Validation, guest, need};
//!
//! vkmend_testbed::harness!(); // once, at the root of each test binary that has guests
//!
//! guest! {
//!     /// Input and output travel as JSON, so send floats as bits. Several inputs are a tuple; none is `()`.
//!     fn run_once((code, words): (Vec<u32>, Vec<u32>)) -> Vec<u32> {
//!         Device::first().unwrap().run(&code, &words, 1).unwrap()
//!     }
//! }
//!
//! // #[test]
//! fn division_is_exact() {
//!     let code = need!(Tools::find()).glsl("comp", "#version 450
//!         layout(binding = 0) buffer B { uint x, y; };
//!         void main() { x /= y; }");
//!     for driver in need!(Driver::lavapipes()) {
//!         let run = driver.mended().passes("idiv").env("VKMEND_LOG", "info").validation(Validation::Below);
//!         let outcome = run.guest(run_once, (code.clone(), vec![91, 7]));
//!         assert!(outcome.stderr.contains("idiv"), "{outcome}");
//!         assert_eq!(outcome.unwrap(), [13, 7]); // also fails on a crash or a validation error
//!     }
//! }
//! ```
//!
//! - [`Run::command`] runs any program, and [`Run::vkmend`] the built command. [`Run::new`] needs
//!   no driver.
//! - [`Run::guest_line`] is a guest as a plain command line, for `vkmend bisect -- ...`.
//! - [`Run::jobs`] runs many shaders, each under its own passes, in one process.
//! - A benchmark with `harness = false` calls [`serve_guest`] first in `main`, in place of
//!   [`harness!`].
//! - [`need!`] skips the test, naming what is lacking. Under `CI=true` it fails instead.

mod assembly;
mod driver;
mod guest;
mod jobs;
mod layouts;
mod outcome;
mod run;
mod tools;

use std::io::Write;
use std::path::PathBuf;
use std::{env, fmt, io};

pub use assembly::Assembly;
pub use driver::Driver;
pub use guest::serve_guest;
pub use layouts::buffer_layouts;
pub use outcome::Outcome;
pub use run::{LAYER, Loader, Run, Validation, vkmend};
pub use tools::{Tools, read_spirv, write_spirv};

pub mod internal {
    pub use crate::guest::{Guest, answer, check_mechanism};
    pub use inventory;
}

/// The folder that `scripts/setup` fills.
pub fn root() -> PathBuf {
    let folder =
        |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = folder("XDG_CACHE_HOME")
        .unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"));
    folder("VKMEND_TESTBED").unwrap_or_else(|| cache.join("vkmend-testbed"))
}

/// A file or folder of the testbed, such as `share/vk.xml`.
pub fn path(relative: &str) -> Result<PathBuf, Lacking> {
    let path = root().join(relative);
    if path.exists() { Ok(path) } else { Err(Lacking(path.display().to_string())) }
}

/// The shipped shaders that `scripts/corpus` fetches, in order.
pub fn corpus() -> Result<Vec<PathBuf>, Lacking> {
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten();
    let packages = entries(path("corpus")?);
    let mut modules: Vec<_> =
        packages.flat_map(|it| entries(it.path())).map(|it| it.path()).collect();
    modules.sort();
    Ok(modules)
}

/// A program of the testbed, or else of `PATH`.
pub fn program(name: &str) -> Result<PathBuf, Lacking> {
    let found = search_path().map(|folder| folder.join(name)).find(|path| path.is_file());
    found.ok_or_else(|| Lacking(format!("the program {name}")))
}

fn search_path() -> impl Iterator<Item = PathBuf> {
    let inherited: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    [root().join("bin")].into_iter().chain(inherited)
}

/// Something that a test needs and this machine does not have.
#[derive(Debug)]
pub struct Lacking(pub String);

impl fmt::Display for Lacking {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} is missing (see scripts/setup)", self.0)
    }
}

impl Lacking {
    /// Says that the calling test is skipped, or fails it under `CI=true`.
    #[track_caller]
    pub fn skip(&self) {
        self.say("skipped");
    }

    /// The same, for a test that goes on without it.
    #[track_caller]
    pub fn skip_part(&self) {
        self.say("skipped a part of");
    }

    #[track_caller]
    fn say(&self, what: &str) {
        assert!(!env::var("CI").is_ok_and(|ci| ci == "true"), "{self}, and CI skips nothing");
        // Not `eprintln!`, whose output the test harness hides for a test that passes.
        let _ = writeln!(
            io::stderr(),
            "{what} {}: {self}",
            std::thread::current().name().unwrap_or("a test")
        );
    }
}

/// Unwraps a `Result<_, Lacking>`, or [skips](Lacking::skip) by returning from the calling
/// function.
#[macro_export]
macro_rules! need {
    ($wanted:expr) => {
        match $wanted {
            Ok(found) => found,
            Err(lacking) => return $crate::Lacking::skip(&lacking),
        }
    };
}

/// Whether the tests that have a size should use their full one.
pub fn is_full() -> bool {
    std::env::var("VKMEND_STRESS").is_ok_and(|size| size == "full")
}
