//! Functions that are called when components come and go.

use core::ops::Deref;

use super::World;
use crate::store::Observer;
use crate::{
    CommandQueue, Commands, Component, Error, EventWriter, Events, Has, ObserverId, Observers, On,
    Resource, Schema, Signal, SignalWriter, Signals,
};

/// Observers.
impl<S: Has<Observers>> World<S> {
    /// Has `observer` called with each entity that gets a `T`, has it replaced, or loses it, on any
    /// path. Observers run within that operation, oldest first. Dropping the world calls none.
    ///
    /// An observer keeps its state in a resource, and changes structure by commands, which wait for
    /// the next [`flush`](Self::flush).
    ///
    /// ```
    /// # use ecs_nostd::{Component, Error, Observers, On, Resource, schema, storage};
    /// #[derive(Component)]
    /// struct Channel(u8);
    /// struct FreeChannels(u32);
    ///
    /// schema! { Mixer: Channel, Resource<FreeChannels>, Observers[1] }
    /// # storage! { static STORE: Mixer, chunks = 1, entities = 8 }
    /// # let mut world = STORE.take()?;
    /// world.insert_resource(FreeChannels(0));
    /// let observer = world.observe::<Channel>(On::Remove, |world, voice| {
    ///     let bit = world.get::<Channel>(voice).map_or(0, |channel| 1 << channel.0);
    ///     if let Ok(free) = world.resource_mut::<FreeChannels>() {
    ///         free.0 |= bit;
    ///     }
    /// })?;
    ///
    /// world.spawn_batch([Channel(0), Channel(3)])?;
    /// world.clear();
    /// assert_eq!(world.resource::<FreeChannels>()?.0, 0b1001);
    /// assert!(world.unobserve(observer));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Full`].
    pub fn observe<T: Component>(
        &mut self,
        on: On,
        observer: Observer<S>,
    ) -> Result<ObserverId, Error>
    where
        S: Has<T>,
    {
        self.store.observe(<S as Has<T>>::ID, on, observer)
    }

    /// Unsubscribes an observer, and returns whether it was subscribed.
    pub fn unobserve(&mut self, observer: ObserverId) -> bool {
        self.store.unobserve(observer)
    }
}

/// The world as an [observer](World::observe) has it: all of it for reading, and for writing what
/// is no entity.
pub struct Observing<'w, S: Schema>(&'w mut World<S>);

impl<S: Schema> Deref for Observing<'_, S> {
    type Target = World<S>;

    #[inline]
    fn deref(&self) -> &World<S> {
        self.0
    }
}

impl<'w, S: Schema> Observing<'w, S> {
    /// The store is in the middle of an operation, so no method here may touch a row.
    #[inline]
    pub(crate) fn new(world: &'w mut World<S>) -> Self {
        Self(world)
    }

    /// [`World::resource_mut`].
    ///
    /// # Errors
    ///
    /// [`Error::MissingResource`].
    #[inline]
    pub fn resource_mut<T: 'static>(&mut self) -> Result<&mut T, Error>
    where
        S: Has<Resource<T>>,
    {
        self.0.resource_mut()
    }

    /// [`World::commands`].
    #[inline]
    pub fn commands(&mut self) -> Commands<'_, S>
    where
        S: Has<CommandQueue>,
    {
        self.0.commands()
    }

    /// [`World::event_writer`].
    #[inline]
    pub fn event_writer<T: Copy + 'static>(&mut self) -> EventWriter<'_, T>
    where
        S: Has<Events<T>>,
    {
        self.0.event_writer()
    }

    /// [`World::signal_writer`].
    #[inline]
    pub fn signal_writer<N: Signal>(&mut self) -> SignalWriter<'_, N>
    where
        S: Has<Signals<N>>,
    {
        self.0.signal_writer()
    }
}

crate::opaque_format!([S: Schema] Observing<'_, S>, "Observing");
