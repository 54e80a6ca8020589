//! Functions of the test binary that run in a child process.
//!
//! The parent writes the input to a file and starts its own executable with that file and the
//! guest's name in the environment. The child's entry point finds the guest, and writes its value
//! beside the input.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;
use std::{env, fs};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Outcome, Run};

const NAME: &str = "TESTBED_GUEST";
const INPUT: &str = "TESTBED_GUEST_INPUT";
/// Set where the input is a list: how many seconds of CPU each item may take.
const SECONDS_EACH: &str = "TESTBED_GUEST_SECONDS_EACH";
/// Follows what each item of a list has printed.
const ITEM_DONE: &str = "\n=== done ===\n";

/// Defines functions that [`Run::guest`] can run. Each takes one input or none.
#[macro_export]
macro_rules! guest {
    () => {};
    ($(#[$meta:meta])* $vis:vis fn $name:ident() $($rest:tt)*) => {
        $crate::guest! { $(#[$meta])* $vis fn $name((): ()) $($rest)* }
    };
    ($(#[$meta:meta])* $vis:vis fn $name:ident($($input:tt)+) $(-> $output:ty)? $body:block $($rest:tt)*) => {
        $(#[$meta])* $vis fn $name($($input)+) $(-> $output)? $body
        $crate::internal::inventory::submit! {
            $crate::internal::Guest {
                name: || ::std::any::type_name_of_val(&$name),
                run: |input| $crate::internal::answer($name, input),
            }
        }
        $crate::guest! { $($rest)* }
    };
}

/// Adds the test through which guests enter. It belongs at the root of the test binary.
#[macro_export]
macro_rules! harness {
    () => {
        #[test]
        fn guests_run_in_a_child() {
            $crate::serve_guest();
            $crate::internal::check_mechanism();
        }
    };
}

pub struct Guest {
    pub name: fn() -> &'static str,
    pub run: fn(&[u8]) -> Vec<u8>,
}

inventory::collect!(Guest);

fn find(name: &str) -> &'static Guest {
    let found = inventory::iter::<Guest>().find(|guest| (guest.name)() == name);
    found.unwrap_or_else(|| panic!("{name} was not defined with guest!"))
}

pub fn answer<T: DeserializeOwned, U: Serialize>(guest: fn(T) -> U, input: &[u8]) -> Vec<u8> {
    let value = guest(serde_json::from_slice(input).expect("the guest's input survives JSON"));
    serde_json::to_vec(&value).expect("the guest's value fits JSON")
}

/// In a guest's process, runs the guest and exits. Anywhere else, returns.
pub fn serve_guest() {
    let (Ok(name), Some(input)) = (env::var(NAME), env::var_os(INPUT)) else { return };
    let (guest, json) = (find(&name).run, fs::read(&input).expect("the parent wrote the input"));
    let keep = |value: &[u8]| {
        fs::write(value_file(input.as_ref()), value).expect("the run's folder is writable");
    };
    match env::var(SECONDS_EACH) {
        Err(_) => keep(&guest(&json)),
        Ok(seconds) => {
            let items: Vec<String> = serde_json::from_slice(&json).expect("the input is a list");
            let mut values = Vec::new();
            for item in items {
                die_after_cpu_time(seconds.parse().expect("the parent gave a number"));
                values.extend(guest(item.as_bytes()));
                keep(&values);
                values.push(b'\n');
                print!("{ITEM_DONE}");
                eprint!("{ITEM_DONE}");
            }
        }
    }
    std::process::exit(0);
}

/// CPU time, unlike the clock, does not depend on what else the machine is doing.
fn die_after_cpu_time(tv_sec: libc::time_t) {
    let [it_interval, it_value] = [0, tv_sec].map(|tv_sec| libc::timeval { tv_sec, tv_usec: 0 });
    let timer = libc::itimerval { it_interval, it_value };
    // SAFETY: the timer is a live local, and the old one is not asked for.
    unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) };
}

fn value_file(input: &Path) -> PathBuf {
    input.with_extension("value")
}

impl Run {
    /// Runs a function defined with [`guest!`] in a child process.
    pub fn guest<T: Serialize, U: DeserializeOwned, F: Fn(T) -> U>(
        &self,
        _guest: F,
        input: T,
    ) -> Outcome<U> {
        let (line, value) = self.request(std::any::type_name::<F>(), &input);
        let outcome = self.command(line);
        let value = fs::read(value).ok();
        outcome.with_value(
            value.map(|json| {
                serde_json::from_slice(&json).expect("the guest's value survives JSON")
            }),
        )
    }

    /// Runs a guest on each input, all in one process. An input that crashes, panics or uses more
    /// than `cpu_seconds` has that for its outcome, and the rest go on in a new process.
    pub fn guest_each<T: Serialize, U: DeserializeOwned, F: Fn(T) -> U>(
        &self,
        _guest: F,
        inputs: &[T],
        cpu_seconds: u32,
    ) -> Vec<Outcome<U>> {
        let encode = |input| serde_json::to_string(input).expect("the guest's input fits JSON");
        let items: Vec<String> = inputs.iter().map(encode).collect();
        let run = self.clone().env(SECONDS_EACH, cpu_seconds.to_string());
        let mut outcomes = Vec::new();
        while outcomes.len() < items.len() {
            let rest = &items[outcomes.len()..];
            let (line, values) = run.request(std::any::type_name::<F>(), &rest);
            let whole = run.command(line);
            let values = fs::read_to_string(values).unwrap_or_default();
            let mut values = values.lines().map(|json| serde_json::from_str(json).expect("JSON"));
            let printed = whole.stdout.split(ITEM_DONE).zip(whole.stderr.split(ITEM_DONE));
            for (stdout, stderr) in printed.take(rest.len()) {
                let value = values.next();
                let status = if value.is_some() { ExitStatus::default() } else { whole.status };
                let timed_out =
                    status.signal() == Some(libc::SIGPROF) || whole.timed_out && value.is_none();
                let (title, stdout, stderr) = (whole.title.clone(), stdout.into(), stderr.into());
                outcomes.push(Outcome { title, status, timed_out, stdout, stderr, value });
            }
        }
        outcomes
    }

    /// A command line that runs the guest, any number of times, for as long as this `Run` lives. It
    /// exits with 0 if the guest returns and with 101 if it panics.
    pub fn guest_line<T: Serialize, U, F: Fn(T) -> U>(&self, _guest: F, input: T) -> Vec<OsString> {
        self.request(std::any::type_name::<F>(), &input).0
    }

    /// The command line, and the file where its value will be.
    fn request(&self, name: &str, input: &impl Serialize) -> (Vec<OsString>, PathBuf) {
        assert!(
            env::var_os(NAME).is_none(),
            "a guest's process got past its entry: call serve_guest() first in main"
        );
        let file =
            tempfile::NamedTempFile::new_in(self.scratch()).and_then(|file| Ok(file.keep()?.1));
        let file = file.expect("the run's folder is writable");
        fs::write(&file, serde_json::to_vec(input).expect("the guest's input fits JSON"))
            .expect("the disk has room");

        let guest = format!("{NAME}={}", (find(name).name)());
        let input = OsString::from_iter([INPUT.as_ref(), "=".as_ref(), file.as_os_str()]);
        let mut line = vec![
            "env".into(),
            guest.into(),
            input,
            env::current_exe().expect("the test has a path").into(),
        ];
        line.extend(
            ["--exact", "guests_run_in_a_child", "--nocapture", "--quiet", "--test-threads=1"]
                .map(Into::into),
        );
        (line, value_file(&file))
    }
}

guest! {
    fn process_and_variable(name: String) -> (u32, Option<String>) {
        (std::process::id(), env::var(name).ok())
    }

    fn abort() {
        eprintln!("last words");
        std::process::abort()
    }

    fn halve(number: u32) -> u32 {
        eprintln!("halving {number}");
        assert!(number.is_multiple_of(2));
        number / 2
    }

    fn hang() {
        loop {
            std::thread::park();
        }
    }
}

/// Shows that this binary's guests run elsewhere, and that a crash and a hang are told from
/// success.
pub fn check_mechanism() {
    let (process, greeting) =
        Run::new().env("GREETING", "hello").guest(process_and_variable, "GREETING".into()).unwrap();
    assert_ne!(process, std::process::id());
    assert_eq!(greeting.as_deref(), Some("hello"));

    let crash = Run::new().guest(abort, ());
    assert!(
        crash.crashed() && crash.value.is_none() && crash.stderr.contains("last words"),
        "{crash}"
    );

    let halves = Run::new().guest_each(halve, &[2, 3, 8], 60);
    assert_eq!(Vec::from_iter(halves.iter().map(|it| it.value)), [Some(1), None, Some(4)]);
    assert!(halves[1].stderr.starts_with("halving 3"), "{}", halves[1]);

    let hung = Run::new().time_limit(Duration::from_millis(50)).guest(hang, ());
    assert!(hung.timed_out && !hung.crashed() && !hung.succeeded(), "{hung}");
}
