//! Members that lie in the header with a capacity of their own, such as `Events<T>[16]`.
//!
//! ```text
//! head | a slot for each of the first capacity | a spare for each of the second
//! ```

use core::alloc::Layout;
use core::ptr::NonNull;

use super::{Store, extra, shape};
use crate::schema::{ComponentInfo, Extra, Kind, Sizing};
use crate::{Has, Member, Schema};

/// Such a member.
///
/// # Safety
///
/// Its `INFO` must be [`ComponentInfo::pooled`] of this very type, which is `Send` or `Sync` only
/// if what its parts hold may be sent or shared.
pub(crate) unsafe trait Pooled: Member {
    type Head: 'static;
    type Slot: Copy + 'static;
    type Spare: Copy + 'static;
    const HEAD: Self::Head;
    const SLOT: Self::Slot;
    const SPARE: Self::Spare;
    /// The most slots, and the most spares.
    const LIMITS: [usize; 2];
}

/// The parts of a [`Pooled`] member.
pub(crate) struct Parts<M: Pooled> {
    pub head: NonNull<M::Head>,
    slots: NonNull<[M::Slot]>,
    spares: NonNull<[M::Spare]>,
}

/// Those parts, borrowed mutably.
pub(crate) type PartsMut<'a, M> = (
    &'a mut <M as Pooled>::Head,
    &'a mut [<M as Pooled>::Slot],
    &'a mut [<M as Pooled>::Spare],
);

impl<M: Pooled> Parts<M> {
    const SIZING: Sizing = Sizing {
        slot: Layout::new::<M::Slot>(),
        spare: Layout::new::<M::Spare>(),
        limits: M::LIMITS,
    };

    /// # Safety
    ///
    /// `extra` is that of `M`, whose value lies at `at`.
    #[inline(always)]
    pub unsafe fn at(at: NonNull<u8>, extra: &Extra) -> Self {
        let [slots, spares] = extra.capacity.map(|count| count as usize);
        let [slots_at, spares_at, _] = Self::SIZING.offsets(size_of::<M::Head>(), [slots, spares]);
        // SAFETY: the value was given room by these same offsets.
        unsafe {
            Self {
                head: at.cast(),
                slots: NonNull::slice_from_raw_parts(at.add(slots_at).cast(), slots),
                spares: NonNull::slice_from_raw_parts(at.add(spares_at).cast(), spares),
            }
        }
    }

    #[inline(always)]
    pub fn slots(&self) -> NonNull<[M::Slot]> {
        self.slots
    }

    /// # Safety
    ///
    /// They are set up, and for `'a` their store lives and nothing writes them.
    #[inline(always)]
    pub unsafe fn get<'a>(self) -> (&'a M::Head, &'a [M::Slot], &'a [M::Spare]) {
        // SAFETY: the caller's promise.
        unsafe {
            (
                self.head.as_ref(),
                self.slots.as_ref(),
                self.spares.as_ref(),
            )
        }
    }

    /// # Safety
    ///
    /// They are set up, and for `'a` their store lives and nothing else uses them.
    #[inline(always)]
    pub unsafe fn get_mut<'a>(mut self) -> PartsMut<'a, M> {
        // SAFETY: the caller's promise.
        unsafe {
            (
                self.head.as_mut(),
                self.slots.as_mut(),
                self.spares.as_mut(),
            )
        }
    }

    /// # Safety
    ///
    /// That of [`at`](Self::at), and nothing else uses the value.
    pub unsafe fn set_up(at: NonNull<u8>, extra: &Extra) {
        // SAFETY: the caller's promise.
        unsafe {
            let parts = Self::at(at, extra);
            parts.head.write(M::HEAD);
            (0..parts.slots.len()).for_each(|index| parts.slots.cast().add(index).write(M::SLOT));
            (0..parts.spares.len())
                .for_each(|index| parts.spares.cast().add(index).write(M::SPARE));
        }
    }
}

impl ComponentInfo {
    /// The entry for `M`, which is yet to be given its capacity.
    pub(crate) const fn pooled<M: Pooled>(kind: Kind) -> Self {
        let mut info = Self::bare(M::NAME, kind, Layout::new::<M::Head>());
        info.sizing = Some(Parts::<M>::SIZING);
        info.extra.set_up = Some(Parts::<M>::set_up);
        info
    }
}

impl<S: Schema> Store<S> {
    /// # Safety
    ///
    /// `id` is that of `M` in the schema.
    #[inline(always)]
    pub(crate) unsafe fn parts_of<M: Pooled>(&self, id: u8) -> Parts<M> {
        // SAFETY: the caller's promise. Such a member has an extra, and a value in the header.
        unsafe {
            let extra = extra::<S>(shape::<S>(id));
            Parts::at(self.header_value(extra), extra)
        }
    }

    #[inline(always)]
    pub(crate) fn parts<M: Pooled>(&self) -> Parts<M>
    where
        S: Has<M>,
    {
        // SAFETY: `Has` vouches for the id.
        unsafe { self.parts_of(S::ID) }
    }
}
