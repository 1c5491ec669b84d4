//! Memory that a system has until it ends.

use core::mem::MaybeUninit;

use super::param::Run;
use super::params::param;
use super::{ParamIn, SystemAccess, SystemParam};
use crate::schema::{ComponentInfo, Kind, group_of_one};
use crate::store::Pooled;
use crate::{Error, Has, Pool, Schema};

/// Gives a schema the memory for [`Scratch`]: `ScratchSpace[2048]` for that many bytes.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ScratchSpace;

group_of_one!([] ScratchSpace, "ScratchSpace", ComponentInfo::pooled::<Self>(Kind::Resource));

/// Makes the bytes start at the same alignment on every target.
#[repr(align(8))]
pub(crate) struct Aligned;

// SAFETY: that is its entry, and it holds nothing between systems.
unsafe impl Pooled for ScratchSpace {
    type Head = Aligned;
    type Slot = MaybeUninit<u8>;
    type Spare = ();
    const HEAD: Aligned = Aligned;
    const SLOT: Self::Slot = MaybeUninit::uninit();
    const SPARE: () = ();
    const LIMITS: [usize; 2] = [1 << 30, 0];
}

/// A parameter that lends a system all of the [`ScratchSpace`], until it ends. So two systems that
/// take it never run at the same time.
///
/// ```
/// # use ecs_nostd::{Component, Error, Query, Scratch, ScratchSpace, schema, storage};
/// #[derive(Component)]
/// struct Sample(u16);
///
/// fn median(samples: Query<&Sample>, mut scratch: Scratch) -> Result<u16, Error> {
///     let values = scratch.slice(samples.count(), 0)?;
///     samples.iter().zip(&mut *values).for_each(|(sample, value)| *value = sample.0);
///     values.sort_unstable();
///     Ok(values[values.len() / 2])
/// }
///
/// schema! { Scope: Sample, ScratchSpace[64] }
/// # storage! { static STORE: Scope, chunks = 1, entities = 8 }
/// # let mut world = STORE.take()?;
/// world.spawn_batch([9, 1, 4].map(Sample))?;
/// assert_eq!(world.run(median)?, Ok(4));
/// # Ok::<(), Error>(())
/// ```
pub struct Scratch<'w> {
    free: &'w mut [MaybeUninit<u8>],
    limit: u32,
}

impl<'w> Scratch<'w> {
    /// Takes room for `len` copies of `value`.
    ///
    /// # Errors
    ///
    /// [`Error::Full`].
    pub fn slice<T: Copy>(&mut self, len: usize, value: T) -> Result<&'w mut [T], Error> {
        let skip = self.free.as_ptr().addr().wrapping_neg() % align_of::<T>();
        let bytes = len.saturating_mul(size_of::<T>()).saturating_add(skip);
        let (pool, limit) = (Pool::Scratch, self.limit);
        let taken = self
            .free
            .split_off_mut(..bytes)
            .ok_or(Error::Full { pool, limit })?;
        // SAFETY: those bytes are borrowed for `'w`, and have aligned room for `len` values.
        unsafe {
            let start = taken.as_mut_ptr().add(skip).cast::<T>();
            if size_of::<T>() != 0 {
                (0..len).for_each(|index| start.add(index).write(value));
            }
            Ok(core::slice::from_raw_parts_mut(start, len))
        }
    }

    /// The bytes that are left.
    #[inline]
    pub fn free_bytes(&self) -> usize {
        self.free.len()
    }
}

crate::opaque_format!(['w] Scratch<'w>, "Scratch");

param! {
    [] Scratch<'_> => Scratch<'w>, (), ();
    where [S: Has<ScratchSpace>] SystemAccess::member(S::ID, true),
    |(), run| {
        let (_, free, _) = run.store.parts::<ScratchSpace>().get_mut();
        Ok(Scratch { limit: free.len() as u32, free })
    };
}
