//! The turns that a traveller has yet to take.

use super::MAX_LINKS;

/// A way off a lane: the index of a link, or a change to one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step(pub u8);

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

stored_as! {
    SavedRoute = "SavedRoute";
    /// Up to 21 steps, the next in the lowest bits, below a bit that marks their end. As two words, it
    /// needs no alignment of 8, which would pad every column of a traveller's chunk.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Route([u32; 2]);
}

#[cfg(feature = "snapshot")]
#[derive(Serialize, Deserialize, crate::Reflect)]
#[reflect(name = "Route")]
struct SavedRoute(u64);

#[cfg(feature = "snapshot")]
impl From<SavedRoute> for Route {
    fn from(SavedRoute(bits): SavedRoute) -> Self {
        Self::from_bits(bits)
    }
}

#[cfg(feature = "snapshot")]
impl From<Route> for SavedRoute {
    fn from(route: Route) -> Self {
        Self(route.to_bits())
    }
}

impl Route {
    pub const EMPTY: Self = Self::from_bits(1);
    pub const MAX_STEPS: usize = ((u64::BITS - 1) / Step::BITS) as usize;

    const fn from_bits(bits: u64) -> Self {
        Self([bits as u32, (bits >> 32) as u32])
    }

    const fn to_bits(self) -> u64 {
        self.0[0] as u64 | (self.0[1] as u64) << 32
    }

    pub const fn preceded_by(self, step: Step) -> Self {
        Self::from_bits(self.to_bits() << Step::BITS | step.index() as u64)
    }

    /// The next step, and the rest.
    #[inline]
    pub const fn split(self) -> Option<(Step, Self)> {
        match self.to_bits() >> Step::BITS {
            0 => None,
            rest => Some((Step(self.0[0] as u8), Self::from_bits(rest))),
        }
    }
}
