//! A reduction's arguments, once they have been checked.

use super::format::{Raw, Reducible};
use crate::{Error, Mask};
use crate::{WORD, check};

/// Which of some elements are on. It has a bit for each of them.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    /// A word for each whole 32 elements, or `None` if every element is on.
    pub words: Mask<'a>,
    /// The bits of the elements after those. None is set past the last element.
    pub last: u32,
}

impl<'a> Selection<'a> {
    #[inline(always)]
    pub fn new(len: usize, mask: Mask<'a>) -> Result<Self, Error> {
        let (mut words, mut last) = (None, last_bits(len));
        if let Some(mask) = mask {
            let (whole, rest) = check::trim(mask, len)?
                .split_at_checked(len / WORD)
                .unwrap_or_default();
            words = Some(whole);
            last &= rest.first().unwrap_or(&0);
        }
        Ok(Self { words, last })
    }
}

/// A bit for each of the elements that follow the whole words of `len`.
#[inline(always)]
pub fn last_bits(len: usize) -> u32 {
    !(u32::MAX << (len % WORD))
}

/// Two slices of one length, and a selection for that length. The back ends' `unsafe` relies on
/// both. A reduction of one slice has it twice.
#[derive(Clone, Copy)]
pub struct Input<'a, T> {
    a: &'a [T],
    b: &'a [T],
    selection: Selection<'a>,
}

impl<'a, T> Input<'a, T> {
    #[inline(always)]
    pub fn parts(self) -> (&'a [T], &'a [T], Selection<'a>) {
        (self.a, self.b, self.selection)
    }
}

impl<'a, T: Raw> Input<'a, T> {
    #[inline(always)]
    pub fn new<R>(a: &'a [R], b: &'a [R], mask: Mask<'a>) -> Result<Self, Error>
    where
        R: Reducible<Raw = T>,
    {
        check::length(a.len(), b.len())?;
        Ok(Self {
            a: bytemuck::cast_slice(a),
            b: bytemuck::cast_slice(b),
            selection: Selection::new(a.len(), mask)?,
        })
    }

    /// The first element of the first slice, from `index` on, that is on and equal to `wanted`.
    pub fn find(self, mut index: usize, wanted: T) -> Option<(usize, T)> {
        let Selection { words, last } = self.selection;
        let is_wanted = wanted.matcher();
        while index < self.a.len() {
            let word = words.map_or(u32::MAX, |words| *words.get(index / WORD).unwrap_or(&last));
            let end = self.a.len().min((index / WORD + 1) * WORD);
            if word != 0 {
                for &value in self.a.get(index..end)? {
                    if is_wanted(value) && word >> (index % WORD) & 1 == 1 {
                        return Some((index, value));
                    }
                    index += 1;
                }
            }
            index = end;
        }
        None
    }
}
