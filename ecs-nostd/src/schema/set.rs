//! Sets of components: a full-width one for constants, and a schema's own for run time.

/// The most members of a schema: components, relations and resources together.
pub const MAX_COMPONENTS: usize = 256;
const WORDS: usize = MAX_COMPONENTS / 32;

/// A set of component ids, for use in constants.
#[derive(Clone, Copy, Debug)]
pub struct ComponentSet([u32; WORDS]);

impl ComponentSet {
    pub(crate) const EMPTY: Self = Self([0; WORDS]);

    pub(crate) const fn of(id: u8) -> Self {
        Self::EMPTY.with(id)
    }

    /// The set of `ids`.
    pub const fn of_all(mut ids: &[u8]) -> Self {
        let mut set = Self::EMPTY;
        while let [id, others @ ..] = ids {
            set = set.with(*id);
            ids = others;
        }
        set
    }

    pub(crate) const fn with(mut self, id: u8) -> Self {
        self.0[id as usize / 32] |= 1 << (id % 32);
        self
    }

    pub(crate) const fn words(&self) -> &[u32] {
        &self.0
    }

    pub(crate) const fn without(mut self, other: Self) -> Self {
        let mut word = 0;
        while word < WORDS {
            self.0[word] &= !other.0[word];
            word += 1;
        }
        self
    }

    pub(crate) const fn intersection(self, other: Self) -> Self {
        self.without(self.without(other))
    }

    pub(crate) const fn len(&self) -> usize {
        let (mut word, mut len) = (0, 0);
        while word < WORDS {
            len += self.0[word].count_ones() as usize;
            word += 1;
        }
        len
    }

    /// Its ids modulo 64, as bits.
    pub(crate) const fn folded(&self) -> u64 {
        let (mut word, mut folded) = (0, 0);
        while word < WORDS {
            folded |= (self.0[word] as u64) << (word % 2 * 32);
            word += 1;
        }
        folded
    }

    /// The lowest id.
    pub(crate) const fn first(&self) -> Option<u8> {
        match self.first_common(self) {
            Some(id) => Some(id as u8),
            None => None,
        }
    }

    pub(crate) const fn contains(&self, id: u8) -> bool {
        self.0[id as usize / 32] >> (id % 32) & 1 != 0
    }

    pub(crate) const fn union(mut self, other: Self) -> Self {
        let mut word = 0;
        while word < WORDS {
            self.0[word] |= other.0[word];
            word += 1;
        }
        self
    }

    /// The lowest id that is in both.
    pub(crate) const fn first_common(&self, other: &Self) -> Option<usize> {
        let mut word = 0;
        while word < WORDS {
            let common = self.0[word] & other.0[word];
            if common != 0 {
                return Some(word * 32 + common.trailing_zeros() as usize);
            }
            word += 1;
        }
        None
    }
}

/// What identifies an archetype: a set of component ids in as few words as its schema needs, then
/// for each shared component of the schema the key of its value, or 0.
pub trait Signature: Copy + 'static {
    /// The set without components.
    const EMPTY: Self;

    /// Its words, lowest ids first.
    fn words(&self) -> &[u32];

    /// Its words, for writing.
    fn words_mut(&mut self) -> &mut [u32];

    /// Combines it with `set`, word by word.
    fn combine(self, set: &ComponentSet, operation: impl Fn(u32, u32) -> u32) -> Self;

    /// Itself and `set`.
    #[inline(always)]
    fn with(self, set: &ComponentSet) -> Self {
        self.combine(set, |own, other| own | other)
    }

    /// Itself less `set`.
    #[inline(always)]
    fn without(self, set: &ComponentSet) -> Self {
        self.combine(set, |own, other| own & !other)
    }

    /// Whether `id` is in it.
    #[inline(always)]
    fn has(&self, id: u8) -> bool {
        let word = self.words().get(usize::from(id / 32));
        word.is_some_and(|word| word >> (id % 32) & 1 != 0)
    }

    /// Puts `id` in it.
    #[cfg(feature = "snapshot")]
    #[inline]
    fn insert(&mut self, id: u8) {
        if let Some(word) = self.words_mut().get_mut(usize::from(id / 32)) {
            *word |= 1 << (id % 32);
        }
    }

    /// Equality, without the call to `memcmp` that arrays may make.
    #[inline(always)]
    fn same(&self, other: &Self) -> bool {
        self.words().iter().zip(other.words()).all(|(a, b)| a == b)
    }

    /// A multiplicative hash: its high bits are the good ones.
    #[inline(always)]
    fn hash(&self) -> u32 {
        let mix = |hash: u32, word: &u32| (hash.rotate_left(15) ^ word).wrapping_mul(0x9e37_79b1);
        self.words().iter().fold(0, mix)
    }
}

impl<const N: usize> Signature for [u32; N] {
    const EMPTY: Self = [0; N];

    #[inline(always)]
    fn words(&self) -> &[u32] {
        self
    }

    #[inline(always)]
    fn words_mut(&mut self) -> &mut [u32] {
        self
    }

    #[inline(always)]
    fn combine(mut self, set: &ComponentSet, operation: impl Fn(u32, u32) -> u32) -> Self {
        for (own, other) in self.iter_mut().zip(&set.0) {
            *own = operation(*own, *other);
        }
        self
    }
}
