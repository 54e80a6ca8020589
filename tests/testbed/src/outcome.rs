//! How a child process ended.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// `Display` gives all of it, for an assertion's message.
#[derive(Clone, Debug)]
#[must_use]
pub struct Outcome<U = ()> {
    /// The driver and the command line.
    pub(crate) title: String,
    pub status: ExitStatus,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
    /// What the guest returned, if it did. For a command it is always `Some(())`.
    pub value: Option<U>,
}

impl<U> Outcome<U> {
    pub fn succeeded(&self) -> bool {
        self.status.success() && self.value.is_some()
    }

    /// Whether a signal ended it before the time limit.
    pub fn crashed(&self) -> bool {
        self.status.signal().is_some() && !self.timed_out
    }

    pub fn code(&self) -> Option<i32> {
        self.status.code()
    }

    /// The first line of each error from Khronos's validation layer.
    pub fn validation_errors(&self) -> Vec<&str> {
        self.stdout
            .lines()
            .chain(self.stderr.lines())
            .filter(|line| line.contains("Validation Error"))
            .collect()
    }

    /// Panics unless the child succeeded with no validation error.
    #[track_caller]
    pub fn assert_success(&self) -> &Self {
        assert!(self.succeeded() && self.validation_errors().is_empty(), "{self}");
        self
    }

    /// The guest's value, after [`Self::assert_success`].
    #[track_caller]
    pub fn unwrap(self) -> U {
        self.assert_success();
        self.value.expect("success includes a value")
    }

    pub(crate) fn with_value<V>(self, value: Option<V>) -> Outcome<V> {
        let Self { title, status, timed_out, stdout, stderr, .. } = self;
        Outcome { title, status, timed_out, stdout, stderr, value }
    }
}

impl<U> fmt::Display for Outcome<U> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { title, status, stdout, stderr, .. } = self;
        let note = match (self.timed_out, &self.value) {
            (true, _) => ", at the time limit",
            (false, None) if status.success() => {
                ", with no value: is harness!() at the root of the test?"
            }
            _ => "",
        };
        write!(formatter, "{title}\n{status}{note}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}
