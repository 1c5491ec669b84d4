//! Lanes that open, close and fill up, and the queues before them.
//!
//! | Plugin | The schema lists |
//! | --- | --- |
//! | [`Queues`] | [`Traveller`], [`Queuing`], `Resource<Traffic<LANES>>`, and the `Search` of `Travel` |
//!
//! A traveller whose next lane is closed or full takes a waiting slot at the end of its own. The
//! slots are in rows across the lane, and it moves up as those before it leave.
//!
//! Before it leaves a lane with several exits, a traveller looks along the rest of its route. If a lane
//! there is closed or crowded, it searches again, with the closed lanes left out and the crowded ones
//! counted as longer. If every way is closed, it keeps its route and waits at the gate.
//!
//! A ring of full lanes keeps moving: one traveller from each lane is cleared at the same time. Until
//! they have all moved up, a lane of the ring may have one more than its limit.

mod detours;
mod queues;
mod rings;

use ecs_nostd::Component;
use heapless::Vec;

use crate::Error;
use crate::lanes::{LaneId, Traveller};
use crate::template::Trait;
pub use queues::Queues;

/// Makes a [`Traveller`] heed [`Traffic`], and says what that has told it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[non_exhaustive]
pub enum Queuing {
    /// Nothing holds it up yet.
    #[default]
    Free,
    /// It waits.
    Waiting {
        /// The lane that it waits on.
        lane: LaneId,
        /// Its slot there, counted from the front. With all 32 taken, it waits where it is.
        slot: Option<u8>,
        /// For how many frames so far.
        frames: u16,
    },
    /// It may enter this lane, even if that closes now, and is counted there.
    Cleared(LaneId),
}

/// The trait of what is [`Queuing`].
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct HeedsTraffic;

impl Trait for HeedsTraffic {
    type Components = (Queuing,);
    type Shared = ();
    type Requires = (Traveller,);

    fn build(&self) -> (Self::Components, ()) {
        ((Queuing::Free,), ())
    }
}

/// The state of one lane. Its counts are those of the latest frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Gate {
    /// Whether travellers may enter.
    pub is_open: bool,
    /// How many it takes. Those beyond that wait, and the one that has waited longest is next.
    pub limit: u16,
    count: u16,
    /// The frames of the one that has waited longest to enter it.
    longest: u16,
    /// Which of its waiting slots are taken.
    slots: u32,
}

impl Gate {
    /// The limit of a lane that takes any number.
    pub const UNLIMITED: u16 = u16::MAX;

    const OPEN: Self = Self {
        is_open: true,
        limit: Self::UNLIMITED,
        count: 0,
        longest: 0,
        slots: 0,
    };

    /// Its density: the travellers that are on it, or cleared to enter it.
    pub const fn count(&self) -> u16 {
        self.count
    }

    /// Whether it admits nobody.
    const fn is_shut(&self) -> bool {
        !self.is_open || self.limit == 0
    }

    const fn is_full(&self) -> bool {
        self.limit != Self::UNLIMITED && self.count >= self.limit
    }

    /// How many are in its waiting slots.
    pub const fn waiting(&self) -> u32 {
        self.slots.count_ones()
    }
}

/// The resource with the [`Gate`] of each of `LANES` lanes, at 12 bytes each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Traffic<const LANES: usize>(Vec<Gate, LANES>);

impl<const LANES: usize> Traffic<LANES> {
    /// All are open, and unlimited.
    pub fn new() -> Self {
        Self(Vec::from_array([Gate::OPEN; LANES]))
    }

    /// The gate of a lane.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLane`].
    #[inline]
    pub fn gate(&self, lane: LaneId) -> Result<&Gate, Error> {
        self.0.get(usize::from(lane)).ok_or(Error::NoSuchLane(lane))
    }

    /// The same, to open, close or limit.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLane`].
    #[inline]
    pub fn gate_mut(&mut self, lane: LaneId) -> Result<&mut Gate, Error> {
        self.0
            .get_mut(usize::from(lane))
            .ok_or(Error::NoSuchLane(lane))
    }
}

impl<const LANES: usize> Default for Traffic<LANES> {
    fn default() -> Self {
        Self::new()
    }
}
