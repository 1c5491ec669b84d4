//! Why a demo stopped.

use ecs_nostd::{Corruption, Rejected, RunError, ScheduleError};

/// Why a demo stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Error {
    /// The world refused an operation.
    Store(ecs_nostd::Error),
    /// A kernel refused its slices.
    Kernel(ecs_kernels::Error),
    /// A part of the simulation layer refused.
    #[cfg(feature = "crowd")]
    Simulation(ecs_sim::Error),
    /// The world failed its own check.
    Corrupt(Corruption),
    /// The display could not be started.
    Display,
    /// A demo that checks itself expected this, and it did not hold.
    Expected(&'static str),
}

message!(Error, |error, f, say| match error {
    Error::Store(error) => say!(f, "{}", error),
    Error::Kernel(error) => say!(f, "{}", error),
    #[cfg(feature = "crowd")]
    Error::Simulation(error) => say!(f, "{}", error),
    Error::Corrupt(error) => say!(f, "{}", error),
    Error::Display => say!(f, "the display could not be started"),
    Error::Expected(fact) => say!(f, "the demo expected that {}", fact),
});

impl core::error::Error for Error {}

pub(crate) fn expect(holds: bool, fact: &'static str) -> Result<(), Error> {
    if holds {
        Ok(())
    } else {
        Err(Error::Expected(fact))
    }
}

impl From<ecs_nostd::Error> for Error {
    fn from(error: ecs_nostd::Error) -> Self {
        Self::Store(error)
    }
}

impl<T> From<Rejected<T>> for Error {
    fn from(rejected: Rejected<T>) -> Self {
        Self::Store(rejected.error)
    }
}

impl From<ScheduleError> for Error {
    fn from(error: ScheduleError) -> Self {
        Self::Store(error.into())
    }
}

impl From<RunError<Self>> for Error {
    fn from(error: RunError<Self>) -> Self {
        error.into_error()
    }
}

impl From<ecs_kernels::Error> for Error {
    fn from(error: ecs_kernels::Error) -> Self {
        Self::Kernel(error)
    }
}

impl From<Corruption> for Error {
    fn from(error: Corruption) -> Self {
        Self::Corrupt(error)
    }
}

#[cfg(feature = "crowd")]
impl From<ecs_sim::Error> for Error {
    fn from(error: ecs_sim::Error) -> Self {
        Self::Simulation(error)
    }
}
