//! Entity handles.

use core::fmt;
use core::marker::PhantomData;
use core::num::NonZeroU32;

/// A handle to an entity: the index of its slot, and which use of that slot it is.
///
/// Once the entity is despawned, its world refuses the handle for good, whatever becomes of the
/// slot. A handle does not know its world: another world takes it for one of its own.
///
/// ```
/// use ecs_nostd::Entity;
///
/// assert_eq!(size_of::<Entity>(), 8);
/// assert_eq!(size_of::<Option<Entity>>(), 8);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity {
    index: u32,
    /// Always odd. A free slot's generation is even, so no handle can match it.
    generation: NonZeroU32,
    /// Keeps it from being `UnwindSafe`. Whatever holds a handle inherits that, so a derive can tell
    /// that a field has none, however deep.
    mark: PhantomData<&'static mut ()>,
}

impl Entity {
    /// A handle that no world accepts, to fill a buffer with.
    pub const PLACEHOLDER: Self = Self::of(u32::MAX, NonZeroU32::MAX);

    #[inline(always)]
    const fn of(index: u32, generation: NonZeroU32) -> Self {
        Self {
            index,
            generation,
            mark: PhantomData,
        }
    }

    #[inline]
    pub(crate) fn new(index: u32, generation: u32) -> Self {
        debug_assert!(generation % 2 == 1);
        Self::of(index, NonZeroU32::MIN | generation)
    }

    /// The bit in the index of a handle that a command has yet to spawn. No slot's index has it.
    pub(crate) const PENDING: u32 = 1 << 31;

    #[inline]
    pub(crate) fn is_pending(self) -> bool {
        self.index >= Self::PENDING && self != Self::PLACEHOLDER
    }

    /// The index of its slot: less than the world's entity capacity, and unique among the living.
    #[inline]
    pub const fn index(self) -> u32 {
        self.index
    }

    /// Tells apart the entities that have had this slot. It is odd, and grows by two with each.
    #[inline]
    pub const fn generation(self) -> u32 {
        self.generation.get()
    }

    /// The handle as one number: the generation in the high half, the index in the low.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        (self.generation.get() as u64) << 32 | self.index as u64
    }

    /// The inverse of [`to_bits`](Self::to_bits), or `None` for bits that no handle has.
    ///
    /// ```
    /// use ecs_nostd::Entity;
    ///
    /// let entity = Entity::from_bits(3 << 32 | 7).unwrap();
    /// assert_eq!((entity.index(), entity.generation()), (7, 3));
    /// assert_eq!(Entity::from_bits(0), None);
    /// ```
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        let index = bits as u32;
        match NonZeroU32::new((bits >> 32) as u32) {
            Some(generation) if generation.get() % 2 == 1 => Some(Self::of(index, generation)),
            _ => None,
        }
    }
}

/// Shows the index and the generation, as in `7v3`.
impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index, self.generation)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Entity {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{=u32}v{=u32}", self.index, self.generation.get());
    }
}
