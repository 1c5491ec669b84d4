//! Walking the entities that a bulk change is for.
//!
//! It goes from the last row of the world to the first. A hole is then filled by a row that has had
//! its turn, and a chunk is untouched until its own turn comes, so the entities that are picked are
//! those that matched at the start.

use core::iter::successors;
use core::ops::Range;

use super::{ArchetypePtr, ChunkPtr, Page, bit};
use crate::Error;
use crate::geometry::{MAX_ROWS, WORD_BITS};

/// A bit for each row of a chunk.
pub(crate) type RowMask = [u32; MAX_ROWS / WORD_BITS];

/// Says which entities a change is for.
///
/// # Safety
///
/// `rows` must write the word of each row in use, and set no bit for any other.
pub(crate) unsafe trait Pick {
    /// Whether it could pick any entity of the archetype.
    ///
    /// # Safety
    ///
    /// The archetype is in use in the store that this was made for, which has had no spawn since.
    unsafe fn accepts(&self, archetype: ArchetypePtr) -> bool;

    /// A bit for each archetype of a page that it may accept.
    ///
    /// # Safety
    ///
    /// The page is of the store that this was made for.
    unsafe fn candidates(&self, page: Page) -> u32;

    /// Marks the rows that it picks, and returns their number. If that is 0, `mask` means nothing.
    ///
    /// # Safety
    ///
    /// It has accepted the chunk's archetype.
    unsafe fn rows(&self, chunk: ChunkPtr, mask: &mut RowMask) -> usize;
}

/// Calls `visit` with each chunk of an archetype that has picked rows, the last first, and returns
/// the number of those rows. `visit` may free that chunk, and any after it.
///
/// # Safety
///
/// That of [`Pick::accepts`].
pub(super) unsafe fn each_chunk(
    pick: &dyn Pick,
    archetype: ArchetypePtr,
    visit: &mut dyn FnMut(ChunkPtr, &RowMask) -> Result<(), Error>,
) -> Result<usize, Error> {
    let (mut mask, mut picked) = ([0; _], 0);
    // SAFETY: the caller's promise, and the check.
    unsafe {
        let last = pick.accepts(archetype).then(|| archetype.last.get());
        for chunk in successors(last, |chunk| chunk.previous.get()) {
            let count = pick.rows(chunk, &mut mask);
            if count != 0 {
                visit(chunk, &mask)?;
                picked += count;
            }
        }
    }
    Ok(picked)
}

/// [`each_chunk`] by runs of picked rows, the last first.
///
/// # Safety
///
/// That of [`Pick::accepts`].
pub(super) unsafe fn each_run(
    pick: &dyn Pick,
    archetype: ArchetypePtr,
    visit: &mut dyn FnMut(ChunkPtr, Range<usize>) -> Result<(), Error>,
) -> Result<usize, Error> {
    /// Going down from `row`, where a stretch of rows that are all `picked`, or all not, starts.
    fn stretch(mask: &RowMask, mut row: usize, picked: bool) -> usize {
        while let Some(last) = row.checked_sub(1) {
            let word = mask.get(last / WORD_BITS).copied().unwrap_or(0);
            let others = if picked { !word } else { word } & (bit(last) | (bit(last) - 1));
            row = last - last % WORD_BITS;
            if others != 0 {
                return row + WORD_BITS - others.leading_zeros() as usize;
            }
        }
        0
    }
    let mut runs = |chunk: ChunkPtr, mask: &RowMask| {
        let mut end = stretch(mask, chunk.len(), false);
        while end != 0 {
            let start = stretch(mask, end, true);
            visit(chunk, start..end)?;
            end = stretch(mask, start, false);
        }
        Ok(())
    };
    // SAFETY: the caller's promise.
    unsafe { each_chunk(pick, archetype, &mut runs) }
}

/// # Safety
///
/// That of [`Pick::accepts`].
pub(super) unsafe fn count(pick: &dyn Pick, archetype: ArchetypePtr) -> usize {
    // SAFETY: the caller's promise.
    unsafe { each_chunk(pick, archetype, &mut |_, _| Ok(())) }.unwrap_or(0)
}

/// Whether those rows end their archetype, so that they leave no hole.
#[inline]
pub(super) fn is_tail(chunk: ChunkPtr, rows: &Range<usize>) -> bool {
    chunk.next().is_none() && rows.end == chunk.len()
}
