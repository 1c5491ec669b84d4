//! What can go wrong.

use ecs_nostd::{Entity, Rejected, RunError, ScheduleError};

use crate::lanes::LaneId;

/// Why something was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// The world has refused.
    World(ecs_nostd::Error),
    /// A fixed capacity has run out.
    Full {
        /// What it holds.
        what: &'static str,
        /// How many there are.
        limit: usize,
    },
    /// A box or a point is not a number, or has its corners the wrong way round.
    InvalidBounds,
    /// A lane breaks a rule of [`LaneGraph`](crate::lanes::LaneGraph).
    InvalidLane {
        /// Which.
        lane: LaneId,
        /// What is wrong with it.
        fault: &'static str,
    },
    /// A state breaks a rule of [`Tree`](crate::tree::Tree).
    InvalidState {
        /// Its name.
        state: &'static str,
        /// What is wrong with it.
        fault: &'static str,
    },
    /// The graph has no such lane.
    NoSuchLane(LaneId),
    /// A mind names a tree that the plugin was not given.
    NoSuchTree(u8),
    /// No lanes that pass the filter lead there.
    NoRoute,
    /// This slot is occupied, or claimed with at least the same priority.
    Taken(Entity),
    /// This entity has claimed no slot.
    NoClaim(Entity),
    /// A template lacks the component of this name, which one of its traits needs.
    Lacks(&'static str),
    /// A child template overrides the trait of this name, which its parent does not have.
    NothingToOverride(&'static str),
    /// No share of a spawner has a weight.
    NoShares,
    /// A generator has fewer places than there are entities to spawn.
    TooFewPlaces {
        /// The entities.
        needed: usize,
        /// The places.
        found: usize,
    },
    /// This many cues were overwritten before the trees read them. Every tree was woken instead.
    MissedCues(u64),
    /// The other end of a link speaks this protocol, which is not ours.
    OtherProtocol(u16),
}

impl core::fmt::Display for Error {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match *self {
            Self::World(error) => error.fmt(f),
            Self::Full { what, limit } => write!(f, "out of {what}: the limit is {limit}"),
            Self::InvalidBounds => write!(f, "the bounds are NaN, or inside out"),
            Self::InvalidLane { lane, fault } => write!(f, "lane {lane}: {fault}"),
            Self::InvalidState { state, fault } => write!(f, "state `{state}`: {fault}"),
            Self::NoSuchLane(lane) => write!(f, "there is no lane {lane}"),
            Self::NoSuchTree(tree) => write!(f, "there is no tree {tree}"),
            Self::NoRoute => write!(f, "no route leads there"),
            Self::Taken(slot) => write!(f, "slot {slot} is taken"),
            Self::NoClaim(user) => write!(f, "entity {user} has claimed no slot"),
            Self::Lacks(name) => write!(f, "the template has no `{name}`"),
            Self::NothingToOverride(name) => write!(f, "the parent template has no `{name}`"),
            Self::NoShares => write!(f, "the spawner has no share with a weight"),
            Self::TooFewPlaces { needed, found } => {
                write!(f, "the generator has {found} places for {needed} entities")
            }
            Self::MissedCues(count) => {
                write!(f, "{count} cues were missed: the queue is too short")
            }
            Self::OtherProtocol(number) => write!(f, "the other end speaks protocol {number}"),
        }
    }
}

impl core::error::Error for Error {}

/// The error of a schedule that takes any plugin of this crate: [`Error`], or your own that converts
/// from it and from that of `ecs-nostd`.
pub trait Failure: From<Error> + From<ecs_nostd::Error> + 'static {}

impl<E: From<Error> + From<ecs_nostd::Error> + 'static> Failure for E {}

impl From<ecs_nostd::Error> for Error {
    fn from(error: ecs_nostd::Error) -> Self {
        Self::World(error)
    }
}

impl From<ecs_kernels::Error> for Error {
    fn from(error: ecs_kernels::Error) -> Self {
        Self::World(error.into())
    }
}

impl<T> From<Rejected<T>> for Error {
    fn from(rejected: Rejected<T>) -> Self {
        Self::World(rejected.error)
    }
}

impl From<ScheduleError> for Error {
    fn from(error: ScheduleError) -> Self {
        Self::World(error.into())
    }
}

/// Leaves out the system's name.
impl From<RunError<Self>> for Error {
    fn from(failure: RunError<Self>) -> Self {
        failure.into_error()
    }
}
