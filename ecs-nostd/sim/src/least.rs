//! Picking the first few of many.

use heapless::Vec;

/// The up to `N` values with the least keys of those offered, in order. Of equal keys, the earlier
/// offer comes first.
pub(crate) struct Least<K, T, const N: usize>(Vec<(K, T), N>);

impl<K: PartialOrd + Copy, T: Copy, const N: usize> Least<K, T, N> {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    #[inline]
    pub fn offer(&mut self, key: K, value: T) {
        if self.0.push((key, value)).is_err() && !self.0.last().is_some_and(|last| key < last.0) {
            return;
        }
        if let Some(last) = self.0.last_mut() {
            *last = (key, value);
        }
        settle_last(&mut self.0, |earlier| key < earlier.0);
    }

    /// The key that an offer must beat, once it has `N` values.
    #[inline]
    pub fn bar(&self) -> Option<K> {
        self.0.get(N.checked_sub(1)?).map(|last| last.0)
    }

    pub fn as_slice(&self) -> &[(K, T)] {
        &self.0
    }
}

/// Moves the last item to before those at the end that `goes_after` it.
#[inline]
pub(crate) fn settle_last<T: Copy>(items: &mut [T], goes_after: impl Fn(&T) -> bool) {
    let mut places = items.iter_mut().rev();
    let Some(mut hole) = places.next() else {
        return;
    };
    let item = *hole;
    for earlier in places.take_while(|earlier| goes_after(earlier)) {
        *hole = *earlier;
        hole = earlier;
    }
    *hole = item;
}
