//! The signals of a simulation.

use ecs_nostd::Signal;

/// The name of a signal. State trees run on these, and other modules send them. List
/// `Signals<Cue>[n]` in the schema, with room for those of one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Cue(u8);

impl Cue {
    /// Runs the entity's tree, and means nothing more.
    pub const WAKE: Self = Self(0);
    /// A traveller has reached its goal.
    pub const ARRIVED: Self = Self(1);
    /// No route was found for a traveller.
    pub const NO_ROUTE: Self = Self(2);
    /// The entity's slot was taken by another, or is gone.
    pub const SLOT_LOST: Self = Self(3);
    /// A traveller has not got on for a long time. It keeps trying.
    pub const BLOCKED: Self = Self(4);

    /// One of your own, from 0 to 23. A greater number fails the build.
    pub const fn custom<const NUMBER: u8>() -> Self {
        const { assert!(NUMBER < 24, "there are 24 custom cues") };
        Self(8 + NUMBER)
    }
}

impl Signal for Cue {
    #[inline]
    fn mask(self) -> u32 {
        1 << (self.0 % 32)
    }
}
