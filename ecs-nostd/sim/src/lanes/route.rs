//! The turns that a traveller has yet to take.

use super::MAX_LINKS;

/// A way off a lane: the index of a link, or a change to one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Step(pub u8);

impl Step {
    pub const LEFT: Self = Self(MAX_LINKS as u8);
    pub const RIGHT: Self = Self(MAX_LINKS as u8 + 1);
    const BITS: u32 = 3;

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize % (1 << Self::BITS)
    }

    #[inline]
    pub const fn is_link(self) -> bool {
        self.index() < MAX_LINKS
    }
}

/// Up to 21 steps, the next in the lowest bits, below a bit that marks their end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub(super) struct Route(u64);

impl Route {
    pub const EMPTY: Self = Self(1);
    pub const MAX_STEPS: usize = ((u64::BITS - 1) / Step::BITS) as usize;

    pub const fn preceded_by(self, step: Step) -> Self {
        Self(self.0 << Step::BITS | step.index() as u64)
    }

    /// The next step, and the rest.
    #[inline]
    pub const fn split(self) -> Option<(Step, Self)> {
        match self.0 >> Step::BITS {
            0 => None,
            rest => Some((Step(self.0 as u8), Self(rest))),
        }
    }
}
