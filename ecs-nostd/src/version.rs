//! The clock of change detection.

/// A moment in a world's history. A later one compares greater.
///
/// Each column of each chunk carries the version at which it was last open for writing, and
/// [`World::checkpoint`](crate::World::checkpoint) gives a version to compare that with. Versions
/// have 64 bits: a million checkpoints a second would take 584,000 years to use them up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Version(u64);

impl Version {
    /// Earlier than every change.
    pub const ZERO: Self = Self(0);

    /// As two words, which need less alignment.
    #[inline]
    pub(crate) const fn to_words(self) -> [u32; 2] {
        [self.0 as u32, (self.0 >> 32) as u32]
    }

    #[inline]
    pub(crate) const fn from_words([low, high]: [u32; 2]) -> Self {
        Self((high as u64) << 32 | low as u64)
    }

    #[inline]
    pub(crate) const fn next(self) -> Self {
        self.after(1)
    }

    /// Becomes the next. As a rule that changes only its low word.
    #[inline]
    pub(crate) fn advance(&mut self) {
        #[cold]
        #[inline(never)]
        fn carry(version: &mut Version) {
            *version = version.next();
        }
        match self.to_words() {
            [u32::MAX, _] => carry(self),
            [low, high] => *self = Self::from_words([low + 1, high]),
        }
    }

    #[inline]
    pub(crate) const fn previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    #[inline]
    pub(crate) const fn after(self, checkpoints: usize) -> Self {
        Self(self.0.saturating_add(checkpoints as u64))
    }
}
