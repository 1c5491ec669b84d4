//! Why a schedule cannot be built, and what can go wrong in a run.

use core::fmt;

use crate::command::Failures;
use crate::error::{Error, Rejected, message};

/// Why a schedule cannot be built. Each name is that of a system or a group. `?` can turn it into
/// an [`Error`], which keeps one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScheduleError {
    /// Two have this name.
    RepeatedName(&'static str),
    /// One refers to a name that none has.
    UnknownName {
        /// The one that does.
        system: &'static str,
        /// The name.
        name: &'static str,
    },
    /// One is put in a system, as if that were a group.
    NotAGroup {
        /// The one that is.
        system: &'static str,
        /// The name of the other.
        name: &'static str,
    },
    /// The first of these two must run before the second, but is in a later phase.
    AgainstPhases(&'static str, &'static str),
    /// By their groups and constraints, each of these two must come before the other.
    Cycle(&'static str, &'static str),
    /// One is given two phases, rates or groups, or a phase other than its group's.
    Conflict {
        /// The one that is.
        system: &'static str,
        /// Which of those.
        setting: &'static str,
    },
    /// The schedule's memory is full, or the world has refused something to a plugin.
    Refused(Error),
}

message!([] ScheduleError, |error, f, say| match *error {
    ScheduleError::RepeatedName(name) => say!(f, "two systems are called `{}`", name),
    ScheduleError::UnknownName { system, name } => say!(f, "`{}` refers to `{}`, which is not in the schedule", system, name),
    ScheduleError::NotAGroup { system, name } => say!(f, "`{}` is put in `{}`, which is not a group", system, name),
    ScheduleError::Cycle(a, b) => say!(f, "`{}` must run both before and after `{}`", a, b),
    ScheduleError::AgainstPhases(a, b) => say!(f, "`{}` must run before `{}`, but is in a later phase", a, b),
    ScheduleError::Conflict { system, setting } => say!(f, "`{}` is given two {}", system, setting),
    ScheduleError::Refused(error) => say!(f, "{}", error),
});

impl core::error::Error for ScheduleError {}

impl From<Error> for ScheduleError {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<ScheduleError> for Error {
    fn from(error: ScheduleError) -> Self {
        match error {
            ScheduleError::RepeatedName(system)
            | ScheduleError::UnknownName { system, .. }
            | ScheduleError::NotAGroup { system, .. }
            | ScheduleError::Conflict { system, .. }
            | ScheduleError::AgainstPhases(system, _)
            | ScheduleError::Cycle(system, _) => Self::InvalidSchedule(system),
            ScheduleError::Refused(error) => error,
        }
    }
}

impl<T> From<Rejected<T>> for ScheduleError {
    fn from(rejected: Rejected<T>) -> Self {
        Self::Refused(rejected.error)
    }
}

/// What went wrong in a run of a schedule. After a system or a command has failed, the run went on.
///
/// `?` turns the errors of setting up into it too, and unlike an [`Error`] it keeps every name. So
/// it is the one to return from a function that builds a schedule and runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunError<E = Error> {
    /// The schedule cannot be built, so nothing ran.
    Build(ScheduleError),
    /// Something was refused outside a run. Only `?` makes this.
    Refused(Error),
    /// A system failed, or lacked a resource.
    System {
        /// Its name.
        name: &'static str,
        /// Why.
        error: E,
    },
    /// Commands failed at the end of a phase.
    Commands {
        /// Its name.
        phase: &'static str,
        /// How many did, and why.
        failures: Failures,
    },
    /// More than one of those two happened. [`Schedule::failures`](crate::Schedule::failures) tells
    /// of each system.
    Several {
        /// The systems and the commands that failed.
        count: u32,
        /// The first.
        first: RunFailure<E>,
    },
}

/// The first of [several](RunError::Several) failures in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunFailure<E = Error> {
    /// See [`RunError::System`].
    System {
        /// Its name.
        name: &'static str,
        /// Why.
        error: E,
    },
    /// See [`RunError::Commands`].
    Commands {
        /// The name of the phase.
        phase: &'static str,
        /// How many failed there, and why.
        failures: Failures,
    },
}

impl<E> RunFailure<E> {
    /// Firmware then has the code that formats a failure only once.
    fn as_ref(&self) -> RunFailure<&E> {
        match *self {
            Self::System { name, ref error } => RunFailure::System { name, error },
            Self::Commands { phase, failures } => RunFailure::Commands { phase, failures },
        }
    }
}

/// How a system of a schedule has failed so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct SystemFailures<'s, E = Error> {
    /// Its name.
    pub name: &'static str,
    /// The runs in which it has.
    pub count: u32,
    /// The error of the last, if the schedule [keeps errors](crate::Schedule::keep_errors).
    pub last: Option<&'s E>,
}

/// The failures of a run so far.
pub(super) struct Tally<E> {
    count: u32,
    first: Option<RunFailure<E>>,
}

impl<E> Tally<E> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            count: 0,
            first: None,
        }
    }

    #[cold]
    #[inline(never)]
    pub fn add(&mut self, failure: RunFailure<E>) {
        let count = match &failure {
            RunFailure::System { .. } => 1,
            RunFailure::Commands { failures, .. } => failures.count,
        };
        self.join(Self {
            count,
            first: Some(failure),
        });
    }

    pub fn join(&mut self, later: Self) {
        self.count = self.count.saturating_add(later.count);
        if self.first.is_none() {
            self.first = later.first;
        }
    }

    #[inline(always)]
    pub fn into_result(self) -> Result<(), RunError<E>> {
        if self.first.is_none() {
            Ok(())
        } else {
            self.into_error()
        }
    }

    #[cold]
    #[inline(never)]
    fn into_error(self) -> Result<(), RunError<E>> {
        let count = self.count;
        Err(match self.first {
            None => return Ok(()),
            Some(RunFailure::System { name, error }) if count == 1 => {
                RunError::System { name, error }
            }
            Some(RunFailure::Commands { phase, failures }) if count == failures.count => {
                RunError::Commands { phase, failures }
            }
            Some(first) => RunError::Several { count, first },
        })
    }
}

impl<E> RunError<E> {
    /// How many things went wrong: each system and each command that failed counts.
    pub fn count(&self) -> u32 {
        match self {
            Self::Build(_) | Self::Refused(_) | Self::System { .. } => 1,
            Self::Commands { failures, .. } => failures.count,
            Self::Several { count, .. } => *count,
        }
    }
}

impl<E: From<Error>> RunError<E> {
    /// The bare error, without where it happened. For an [`Error`], `?` does this.
    pub fn into_error(self) -> E {
        match self {
            Self::Build(error) => E::from(error.into()),
            Self::Refused(error) => E::from(error),
            Self::System { error, .. }
            | Self::Several {
                first: RunFailure::System { error, .. },
                ..
            } => error,
            Self::Commands { failures, .. }
            | Self::Several {
                first: RunFailure::Commands { failures, .. },
                ..
            } => E::from(failures.first),
        }
    }
}

impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        error.into_error()
    }
}

/// Implements `Display` and `defmt::Format` where `E` has them.
macro_rules! message_with_error {
    ($type:ident, |$this:ident, $f:ident, $say:ident| $body:expr) => {
        impl<E: fmt::Display> fmt::Display for $type<E> {
            fn fmt(&self, $f: &mut fmt::Formatter<'_>) -> fmt::Result {
                use core::write as $say;
                let $this = self;
                $body
            }
        }

        #[cfg(feature = "defmt")]
        impl<E: defmt::Format> defmt::Format for $type<E> {
            fn format(&self, $f: defmt::Formatter<'_>) {
                use defmt::write as $say;
                let $this = self;
                $body
            }
        }
    };
}

message_with_error!(RunError, |error, f, say| match error {
    RunError::Build(error) => say!(f, "{}", error),
    RunError::Refused(error) => say!(f, "{}", error),
    RunError::System { name, error } => say!(f, "{}", RunFailure::System { name, error }),
    &RunError::Commands { phase, failures } =>
        say!(f, "{}", RunFailure::<&E>::Commands { phase, failures }),
    RunError::Several { count, first } =>
        say!(f, "{} failures, and the first: {}", count, first.as_ref()),
});

message_with_error!(RunFailure, |failure, f, say| match failure {
    RunFailure::System { name, error } => say!(f, "`{}` failed: {}", name, error),
    RunFailure::Commands { phase, failures } => say!(f, "after `{}`, {}", phase, failures),
});

impl<E: core::error::Error> core::error::Error for RunError<E> {}

impl<E> From<ScheduleError> for RunError<E> {
    fn from(error: ScheduleError) -> Self {
        Self::Build(error)
    }
}

impl<E> From<Error> for RunError<E> {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl<E, T> From<Rejected<T>> for RunError<E> {
    fn from(rejected: Rejected<T>) -> Self {
        Self::Refused(rejected.error)
    }
}
