//! The values of shared components. Each lies once in a pool, under a *key* that is part of the
//! signature of every archetype that has it.

use core::cell::Cell;
use core::ptr::NonNull;
use core::slice;

use super::{Bundle, BundleAccess, Store, extra, shape};
use crate::schema::{ComponentSet, Kind, Signature, Uses};
use crate::{Component, Error, Has, Layout, Pool, PoolUsage, Schema};

/// What is known of one value. All zero is a free one.
pub(super) struct Owner {
    /// The archetypes that have it.
    pub users: Cell<u16>,
    pub id: Cell<u8>,
}

/// The pool. Values are `Copy`, so one that no archetype has is simply overwritten. A key is a
/// value's index plus one.
pub struct SharedPool {
    owners: NonNull<Owner>,
    values: NonNull<u8>,
    stride: usize,
    capacity: u32,
    /// The highest key ever in use. A new value takes the lowest that is free.
    peak: Cell<u32>,
}

impl SharedPool {
    /// The size of the owners of `capacity` values.
    pub(super) const fn bytes(capacity: u32) -> u64 {
        capacity as u64 * size_of::<Owner>() as u64
    }

    /// # Safety
    ///
    /// `owners` and `values` point to aligned room for `capacity` of each, which is the pool's for
    /// as long as it lives. Any shared component fits `stride`, and is aligned by it.
    #[inline]
    pub(super) unsafe fn new(
        owners: NonNull<u8>,
        values: NonNull<u8>,
        stride: usize,
        capacity: u32,
    ) -> Self {
        let owners = owners.cast::<Owner>();
        // SAFETY: the caller's promise.
        unsafe { owners.write_bytes(0, capacity as usize) };
        let peak = Cell::new(0);
        Self {
            owners,
            values,
            stride,
            capacity,
            peak,
        }
    }

    #[inline]
    pub(super) fn owners(&self) -> &[Owner] {
        // SAFETY: they were zeroed, and are never borrowed mutably.
        unsafe { slice::from_raw_parts(self.owners.as_ptr(), self.capacity as usize) }
    }

    /// Each owner with its key.
    #[inline]
    fn keyed(&self) -> impl Iterator<Item = (u32, &Owner)> {
        let all = self.owners().iter().enumerate();
        all.map(|(index, owner)| (index as u32 + 1, owner))
    }

    /// # Safety
    ///
    /// `key` is from 1 to the capacity.
    #[inline]
    pub(super) unsafe fn value(&self, key: u32) -> NonNull<u8> {
        // SAFETY: the caller's promise.
        unsafe { self.values.add((key as usize - 1) * self.stride) }
    }

    /// The key of a value that is in use, or else of the first free place after `taken`, to which it
    /// writes the value. That is then `taken`.
    ///
    /// # Safety
    ///
    /// `T` is the shared component with this id.
    #[inline]
    pub(super) unsafe fn key_of<T: Component>(
        &self,
        id: u8,
        value: &T,
        taken: &mut u32,
    ) -> Result<u32, Error> {
        let mut known = self.keyed().take(self.peak.get() as usize);
        let known = known.find(|&(key, owner)| {
            let is_in_use = owner.users.get() != 0 && owner.id.get() == id;
            // SAFETY: a value in use is of the component that its owner names.
            is_in_use && T::Layout::equal(unsafe { self.value(key).cast().as_ref() }, value)
        });
        if let Some((key, _)) = known {
            return Ok(key);
        }
        let mut rest = self.keyed().skip(*taken as usize);
        let free = rest.find(|(_, owner)| owner.users.get() == 0);
        let (key, owner) = free.ok_or(Error::Full {
            pool: Pool::SharedValues,
            limit: self.capacity,
        })?;
        owner.id.set(id);
        // SAFETY: nothing refers to a free place, a `T` fits it, and a shared `T` is `Copy`.
        unsafe {
            self.value(key)
                .cast()
                .write(NonNull::from_ref(value).read())
        };
        *taken = key;
        Ok(key)
    }

    /// Counts an archetype that comes or goes as a user of each of its values.
    ///
    /// # Safety
    ///
    /// `signature` is that archetype's, in this pool's store.
    #[inline]
    pub(super) unsafe fn count_user<S: Schema>(&self, signature: &S::Signature, comes: bool) {
        for &key in signature.words().iter().skip(Uses::<S>::SET_WORDS) {
            if key != 0 {
                // SAFETY: a signature has only keys that this pool gave out.
                let users = unsafe { &self.owners.add(key as usize - 1).as_ref().users };
                users.set(if comes {
                    users.get() + 1
                } else {
                    users.get() - 1
                });
                self.peak.set(self.peak.get().max(key));
            }
        }
    }

    pub(super) fn usage(&self) -> PoolUsage {
        let used = self.owners().iter().filter(|owner| owner.users.get() != 0);
        PoolUsage {
            used: used.count() as u32,
            peak: self.peak.get(),
            limit: self.capacity,
        }
    }
}

/// Gives the shared values of one bundle their keys. A new value is written to a free place,
/// which stays free until an archetype has it, so nothing needs undoing if the operation fails.
pub struct Keys<'s, S: Schema> {
    pub(super) pool: &'s SharedPool,
    pub(super) signature: S::Signature,
    /// The last free key that this bundle has taken.
    pub(super) taken: u32,
}

impl<S: Schema> Keys<'_, S> {
    /// Sets the key of `T`, if it is shared.
    #[inline]
    pub(super) fn add<T: Component>(&mut self, value: &T) -> Result<(), Error>
    where
        S: Has<T>,
    {
        if !T::Layout::KIND.is(Kind::Shared) {
            return Ok(());
        }
        // SAFETY: `Has` vouches for the id.
        let key = unsafe { self.pool.key_of(S::ID, value, &mut self.taken) }?;
        // SAFETY: the id is of the schema, and a shared component has an extra.
        let word = unsafe { extra::<S>(shape::<S>(S::ID)) }.at;
        set_word::<S>(&mut self.signature, word, key);
        Ok(())
    }
}

#[inline(always)]
fn set_word<S: Schema>(signature: &mut S::Signature, index: usize, key: u32) {
    if let Some(word) = signature.words_mut().get_mut(index) {
        *word = key;
    }
}

/// Sets the key of each shared component in `set`.
#[inline(always)]
pub(super) fn with_keys<S: Schema>(
    mut signature: S::Signature,
    set: &ComponentSet,
    key: u32,
) -> S::Signature {
    for extra in S::EXTRAS {
        if extra.kind.is(Kind::Shared) && set.contains(extra.id) {
            set_word::<S>(&mut signature, extra.at, key);
        }
    }
    signature
}

impl<S: Schema> Store<S> {
    /// `held` with the components and shared values of `bundle`. Its keys hold until the next call.
    #[inline(always)]
    pub(super) fn signature_with<B: Bundle<S>>(
        &mut self,
        held: S::Signature,
        bundle: &B,
    ) -> Result<S::Signature, Error> {
        let signature = held.with(&B::Access::SET);
        match self.shared() {
            Some(pool) if B::Access::SHARES => {
                let mut keys = Keys {
                    pool,
                    signature,
                    taken: 0,
                };
                B::Access::find_keys(bundle, &mut keys)?;
                Ok(keys.signature)
            }
            _ => Ok(signature),
        }
    }

    /// `held` less the components of `B`.
    #[inline(always)]
    pub(super) fn signature_without<B: Bundle<S>>(held: S::Signature) -> S::Signature {
        let signature = held.without(&B::Access::SET);
        if B::Access::SHARES {
            with_keys::<S>(signature, &B::Access::SET, 0)
        } else {
            signature
        }
    }
}
