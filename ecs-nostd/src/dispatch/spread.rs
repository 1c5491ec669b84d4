//! Dividing work among the cores of a dispatcher.

use super::{Dispatch, OneCore};

/// The most cores that one piece of work is spread over. On a microcontroller it is one split, so
/// nothing recurses there.
pub(crate) const MAX_CORES: usize = if cfg!(target_os = "none") { 2 } else { 32 };

/// Work that can be cut in two, again and again, and keeps its order.
pub(crate) trait Work: Send + Sized {
    /// Keeps the share of the first `here` of `cores`, and returns the rest.
    fn split(&mut self, here: usize, cores: usize) -> Self;
    /// Does it. This is called once, on a share that is not split again.
    fn run(&mut self, core: usize);
    /// Takes back what `split` returned, once both are done.
    fn join(&mut self, rest: Self);
}

/// The number of cores that [`spread`] would use.
#[inline]
pub(crate) fn core_count(dispatch: &dyn Dispatch) -> usize {
    dispatch.cores().len().clamp(1, MAX_CORES)
}

/// Does `work` on the first `cores` cores of `dispatch`. Its first share stays on this core.
pub(crate) fn spread<W: Work>(dispatch: &mut dyn Dispatch, cores: usize, work: &mut W) {
    if cores <= 1 {
        return work.run(dispatch.cores().start);
    }
    let here = cores.div_ceil(2);
    let mut rest = work.split(here, cores);
    let share = |dispatch: &mut dyn Dispatch, cores, work: &mut W| {
        if MAX_CORES == 2 {
            work.run(dispatch.cores().start);
        } else {
            spread(dispatch, cores, work);
        }
    };
    // Each share runs once, whatever the dispatcher does with the closures.
    let (mut first, mut second) = (Some(&mut *work), Some(&mut rest));
    let mut there = |dispatch: &mut dyn Dispatch| {
        second
            .take()
            .into_iter()
            .for_each(|work| share(dispatch, cores - here, work))
    };
    let mut here = |dispatch: &mut dyn Dispatch| {
        first
            .take()
            .into_iter()
            .for_each(|work| share(dispatch, here, work))
    };
    dispatch.join(&mut there, &mut here);
    let own = &mut OneCore(dispatch.cores().start);
    here(own);
    there(own);
    work.join(rest);
}
