//! A hash index over the places of an array.

/// No place.
pub(crate) const END: u16 = u16::MAX;

/// Lists the places below `N` by the hash of a key. The keys themselves stay with the caller, who
/// must compare them.
#[derive(Clone, Debug)]
pub(crate) struct Chains<const N: usize> {
    heads: [[u16; 2]; N],
    next: [u16; N],
}

impl<const N: usize> Chains<N> {
    pub const fn new() -> Self {
        const {
            assert!(
                N > 0 && N <= END as usize,
                "the capacity must be from 1 to 65,535"
            )
        };
        Self {
            heads: [[END; 2]; N],
            next: [END; N],
        }
    }

    pub fn clear(&mut self) {
        self.heads.as_flattened_mut().fill(END);
    }

    /// Needs no division, which the Cortex-M0 lacks.
    #[inline(always)]
    fn bucket(key: u32) -> usize {
        (((key.wrapping_mul(0x9e37_79b1) >> 17) * (2 * N as u32)) >> 15) as usize
    }

    /// Adds a place that is in no chain.
    #[inline]
    pub fn insert(&mut self, key: u32, place: usize) {
        let head = self.heads.as_flattened_mut().get_mut(Self::bucket(key));
        if let (Some(head), Some(next)) = (head, self.next.get_mut(place)) {
            *next = core::mem::replace(head, place as u16);
        }
    }

    /// Takes a place out that was inserted with this key.
    #[cfg(feature = "replication")]
    pub fn remove(&mut self, key: u32, place: usize) {
        let after = self.next.get(place).map_or(END, |next| *next);
        let link = match self
            .candidates(key)
            .take_while(|&other| other != place)
            .last()
        {
            Some(before) => self.next.get_mut(before),
            None => self.heads.as_flattened_mut().get_mut(Self::bucket(key)),
        };
        if let Some(link) = link.filter(|link| usize::from(**link) == place) {
            *link = after;
        }
    }

    /// The places that may have this key, the newest first.
    #[inline(always)]
    pub fn candidates(&self, key: u32) -> impl Iterator<Item = usize> {
        let mut at = self
            .heads
            .as_flattened()
            .get(Self::bucket(key))
            .map_or(END, |head| *head);
        core::iter::from_fn(move || {
            let place = usize::from(at);
            at = *self.next.get(place)?;
            Some(place)
        })
    }
}
