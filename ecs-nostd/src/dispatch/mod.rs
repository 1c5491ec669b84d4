//! Running work on several cores.

mod spread;

use core::ops::Range;

pub(crate) use spread::{Work, core_count, spread};

/// How a board, or a desktop, runs two things at once.
///
/// It stands for a range of cores, of which the caller's is the first. No implementation can cause
/// undefined behaviour, and results never depend on the number of cores.
pub trait Dispatch {
    /// The indices of its cores. There is at least one.
    fn cores(&self) -> Range<usize>;

    /// Calls `here` on this core and `there` on another, and returns when both have.
    ///
    /// Each gets a dispatcher for its own cores: `here` for the first half, rounded up, and `there`
    /// for the rest. With only one core, both get that one, and `here` runs first.
    fn join(
        &mut self,
        there: &mut (dyn FnMut(&mut dyn Dispatch) + Send),
        here: &mut dyn FnMut(&mut dyn Dispatch),
    );
}

/// The dispatcher that runs everything on the calling core, whose index it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct OneCore(pub usize);

impl Dispatch for OneCore {
    #[inline]
    fn cores(&self) -> Range<usize> {
        self.0..self.0.saturating_add(1)
    }

    #[inline]
    fn join(
        &mut self,
        there: &mut (dyn FnMut(&mut dyn Dispatch) + Send),
        here: &mut dyn FnMut(&mut dyn Dispatch),
    ) {
        here(self);
        there(self);
    }
}
