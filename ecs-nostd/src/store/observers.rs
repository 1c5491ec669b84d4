//! The list of observers, and calling them.

use core::ptr::NonNull;

use super::pooled::{Parts, Pooled};
use super::{Row, Store};
use crate::schema::{ComponentInfo, Kind, Signature, Uses, group_of_one};
use crate::{Entity, Error, Has, Observing, Pool, Schema, World};

/// Gives a schema room for [observers](World::observe): `Observers[4]` for four at once.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Observers;

/// What an [observer](World::observe) waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum On {
    /// An entity has got the component: by a spawn, an insert or an instantiation.
    Add,
    /// An insert has replaced its value. Writes in place are for [`Changed`](crate::Changed).
    Set,
    /// An entity is about to lose it: by a removal, a despawn or `clear`. All entities that go
    /// together, such as a parent and its children, are still there with their edges.
    Remove,
}

/// A handle by which to [unsubscribe](World::unobserve). No other of its world has the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ObserverId(u64);

/// An observer in a world of the schema `S`.
pub type Observer<S> = fn(&mut Observing<'_, S>, Entity);

#[derive(Clone, Copy)]
pub(crate) struct Subscription {
    handle: ObserverId,
    /// An [`Observer`] of the store's schema.
    call: NonNull<()>,
    component: u8,
    on: On,
}

group_of_one!([] Observers, "Observers", ComponentInfo::pooled::<Self>(Kind::Observers));

// SAFETY: that is its entry, and it holds only functions.
unsafe impl Pooled for Observers {
    /// How many there have ever been.
    type Head = u64;
    /// Oldest first, without gaps.
    type Slot = Option<Subscription>;
    type Spare = ();
    const HEAD: u64 = 0;
    const SLOT: Self::Slot = None;
    const SPARE: () = ();
    const LIMITS: [usize; 2] = [u16::MAX as usize, 0];
}

impl<S: Schema> Store<S> {
    pub fn observe(&mut self, component: u8, on: On, call: Observer<S>) -> Result<ObserverId, Error>
    where
        S: Has<Observers>,
    {
        // SAFETY: `&mut self` has them alone.
        let (count, slots, _) = unsafe { self.parts::<Observers>().get_mut() };
        let (pool, limit) = (Pool::Observers, slots.len() as u32);
        let free = slots
            .iter_mut()
            .find(|slot| slot.is_none())
            .ok_or(Error::Full { pool, limit })?;
        let handle = ObserverId(core::mem::replace(count, *count + 1));
        // SAFETY: no function is at address 0.
        let call = unsafe { NonNull::new_unchecked(call as *mut ()) };
        *free = Some(Subscription {
            handle,
            call,
            component,
            on,
        });
        Ok(handle)
    }

    pub fn unobserve(&mut self, handle: ObserverId) -> bool
    where
        S: Has<Observers>,
    {
        // SAFETY: `&mut self` has them alone.
        let (_, slots, _) = unsafe { self.parts::<Observers>().get_mut() };
        let Some(index) = slots
            .iter()
            .position(|slot| slot.is_some_and(|slot| slot.handle == handle))
        else {
            return false;
        };
        slots
            .iter_mut()
            .skip(index)
            .rfold(None, |next, slot| core::mem::replace(slot, next));
        true
    }

    /// Those that wait for `on` of a component in `set`. No observer can change the list.
    #[inline(always)]
    fn observers(&self, on: On, set: S::Signature) -> impl Iterator<Item = Observer<S>> + use<S> {
        // SAFETY: that id is of `Observers`.
        let slots = Uses::<S>::OBSERVERS.map_or(&[][..], |id| unsafe {
            Parts::<Observers>::get(self.parts_of(id)).1
        });
        let all = slots.iter().map_while(|slot| *slot);
        // SAFETY: `observe` took it as a function of this type.
        let call = |slot: Subscription| unsafe {
            core::mem::transmute::<NonNull<()>, Observer<S>>(slot.call)
        };
        all.filter(move |slot| slot.on == on && set.has(slot.component))
            .map(call)
    }

    #[inline(always)]
    pub(super) fn is_observed(&self, on: On, set: S::Signature) -> bool {
        Uses::<S>::OBSERVERS.is_some() && self.observers(on, set).next().is_some()
    }

    /// Calls the observers of an entity's components in `set`. They change no structure.
    ///
    /// Every row must be whole, and every chunk have one.
    #[inline(always)]
    pub(super) fn notify(&mut self, on: On, entity: Entity, set: S::Signature) {
        if Uses::<S>::OBSERVERS.is_some() {
            self.call_observers(on, entity, set);
        }
    }

    #[inline(never)]
    fn call_observers(&mut self, on: On, entity: Entity, set: S::Signature) {
        let observers = self.observers(on, set);
        // SAFETY: a world is its store. `Observing` lends it mutably only for what is no structure.
        let world = unsafe { NonNull::from_mut(self).cast::<World<S>>().as_mut() };
        observers.for_each(|call| call(&mut Observing::new(world), entity));
    }

    /// [`notify`](Self::notify) for all components of the entity in a row.
    ///
    /// # Safety
    ///
    /// The row is in use.
    #[inline(always)]
    pub(super) unsafe fn notify_row(&mut self, on: On, row: Row) {
        if Uses::<S>::OBSERVERS.is_some() {
            // SAFETY: the caller's promise.
            let (entity, set) =
                unsafe { (self.entity_in(row), row.chunk.archetype().signature::<S>()) };
            self.call_observers(on, entity, set);
        }
    }
}
