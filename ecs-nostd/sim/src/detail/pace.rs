//! How often a plugin works on an entity.

use ecs_nostd::{Absent, Disabled, Or, QueryData, QueryFilter, ReadOnly, With};

use super::Due;
use crate::Clock;

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::EveryFrame {}
    impl Sealed for super::ByLevel {}
}

/// How often a plugin works on each entity: [`EveryFrame`] or [`ByLevel`]. It is sealed.
pub trait Pace: sealed::Sealed + Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const SKIPS_FRAMES: bool;
    /// What a query needs to tell how long an entity has waited for its turn.
    #[doc(hidden)]
    type Data: ReadOnly + Send + 'static;
    /// Passes the entities whose turn it is.
    #[doc(hidden)]
    type Filter: QueryFilter + Send + 'static;
    /// Passes the others, if it skips frames.
    #[doc(hidden)]
    type Others: QueryFilter + Send + 'static;

    /// The ticks of the frames that an entity has sat out since its last turn.
    #[doc(hidden)]
    fn skipped(item: <Self::Data as QueryData>::Item<'_>, clock: &Clock) -> u32;
}

/// The plugin works on each entity in each frame.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct EveryFrame;

impl Pace for EveryFrame {
    const SKIPS_FRAMES: bool = false;
    type Data = ();
    type Filter = ();
    type Others = ();

    #[inline]
    fn skipped((): (), _: &Clock) -> u32 {
        0
    }
}

/// The plugin works on an entity when that is [`Due`], which the schema must list. It works on an
/// entity without that component in each frame.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ByLevel;

impl Pace for ByLevel {
    const SKIPS_FRAMES: bool = true;
    type Data = Option<&'static Due>;
    type Filter = Or<(With<Due>, Absent<Due>)>;
    type Others = Disabled<Due>;

    #[inline]
    fn skipped(due: Option<&Due>, clock: &Clock) -> u32 {
        due.map_or(0, |due| due.elapsed().saturating_sub(clock.passed()))
    }
}
