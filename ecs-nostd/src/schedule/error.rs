//! Why a schedule cannot be built, and what can go wrong in a run.

use core::fmt;

use crate::error::message;
use crate::{Error, Failures, Rejected};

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
    /// The schedule's memory is full, or the world has refused something to a plugin.
    Refused(Error),
}

message!([] ScheduleError, |error, f, say| match *error {
    ScheduleError::RepeatedName(name) => say!(f, "two systems are called `{}`", name),
    ScheduleError::UnknownName { system, name } => say!(f, "`{}` refers to `{}`, which is not in the schedule", system, name),
    ScheduleError::NotAGroup { system, name } => say!(f, "`{}` is put in `{}`, which is not a group", system, name),
    ScheduleError::Cycle(a, b) => say!(f, "`{}` must run both before and after `{}`", a, b),
    ScheduleError::AgainstPhases(a, b) => say!(f, "`{}` must run before `{}`, but is in a later phase", a, b),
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

/// The first thing that went wrong in a run of a schedule. After a system or a command has failed,
/// the run went on.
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
}

impl<E: From<Error>> RunError<E> {
    /// The bare error, without where it happened. For an [`Error`], `?` does this.
    pub fn into_error(self) -> E {
        match self {
            Self::Build(error) => E::from(error.into()),
            Self::Refused(error) => E::from(error),
            Self::System { error, .. } => error,
            Self::Commands { failures, .. } => E::from(failures.first),
        }
    }
}

impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        error.into_error()
    }
}

macro_rules! run_error {
    ($error:ident, $f:ident, $say:ident) => {
        match $error {
            RunError::Build(error) => $say!($f, "{}", error),
            RunError::Refused(error) => $say!($f, "{}", error),
            RunError::System { name, error } => $say!($f, "`{}` failed: {}", name, error),
            RunError::Commands { phase, failures } => $say!($f, "after `{}`, {}", phase, failures),
        }
    };
}

impl<E: fmt::Display> fmt::Display for RunError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        run_error!(self, f, write)
    }
}

#[cfg(feature = "defmt")]
impl<E: defmt::Format> defmt::Format for RunError<E> {
    fn format(&self, f: defmt::Formatter<'_>) {
        use defmt::write as say;
        run_error!(self, f, say);
    }
}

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
