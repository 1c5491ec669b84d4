//! The counters and flags of a traveller.

/// The frames that a traveller has waited for a search, below its count of detours and its flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(
    feature = "snapshot",
    derive(Serialize, Deserialize, crate::Reflect),
    serde(transparent),
    reflect(as = u16)
)]
pub(crate) struct Notes(u16);

impl Notes {
    pub const NONE: Self = Self(0);

    const WAITED: u16 = 0x3ff;
    const DETOURS: u16 = 7 << Self::WAITED.count_ones();
    /// It has not got on for long, and was sent `Cue::BLOCKED`.
    pub const BLOCKED: u16 = 1 << 13;
    /// Traffic has judged the rest of its route on this lane.
    pub const REVIEWED: u16 = 1 << 14;
    /// Traffic has seen its present place and route.
    pub const SEEN: u16 = 1 << 15;

    #[inline]
    pub const fn has(self, flag: u16) -> bool {
        self.0 & flag != 0
    }

    #[inline]
    pub const fn set(&mut self, flags: u16, is_set: bool) {
        self.0 = if is_set {
            self.0 | flags
        } else {
            self.0 & !flags
        };
    }

    /// Adds one to the counter with these bits, unless it is full, and returns it.
    const fn count(&mut self, bits: u16) -> u16 {
        if self.0 & bits != bits {
            self.0 += 1 << bits.trailing_zeros();
        }
        self.0 & bits
    }

    /// Counts a frame of waiting for a search, and returns how many there have been.
    pub const fn wait(&mut self) -> u16 {
        self.count(Self::WAITED)
    }

    #[inline]
    pub const fn is_waiting(self) -> bool {
        self.has(Self::WAITED)
    }

    pub const fn stop_waiting(&mut self) {
        self.set(Self::WAITED, false);
    }

    /// How often traffic has changed its route on this trip, up to 7.
    pub const fn detours(self) -> u16 {
        (self.0 & Self::DETOURS) >> Self::DETOURS.trailing_zeros()
    }

    pub const fn count_detour(&mut self) {
        self.count(Self::DETOURS);
    }
}
