//! Spawners: so many entities, of these templates in these proportions, at those places.
//!
//! The schema lists [`SpawnedBy`], and the templates' components. A generator is any iterator that
//! can be cloned: one of [`places`], or your own with any data.
//!
//! ```
//! use ecs_nostd::{Component, schema, storage};
//! use ecs_sim::math::point;
//! use ecs_sim::movement::{Placed, Position};
//! use ecs_sim::spawn::{Share, SpawnedBy, Spawner, Spot, places};
//! use ecs_sim::template::Adds;
//!
//! #[derive(Component, Clone)]
//! struct Red;
//!
//! schema! { Field: Position<f32>, Red, SpawnedBy }
//! storage! { static STORE: Field, chunks = 2, chunk_bytes = 1024, entities = 16 }
//!
//! const FLOWERS: Spawner<Field> = Spawner::new(SpawnedBy(0), &[
//!     Share::new(3, &Placed::<f32>::new()),
//!     Share::new(1, &(Placed::<f32>::new(), Adds((Red,)))),
//! ]);
//!
//! let mut world = STORE.take()?;
//! let beds = places::grid(point(0.0, 0.0), point(2.0, 2.0), 4);
//! FLOWERS.spawn(&mut world, 12, beds, Spot::place::<f32>)?;
//! assert_eq!(world.view::<&Red>().count(), 3);
//! assert_eq!(FLOWERS.despawn(&mut world), 12);
//! # Ok::<(), ecs_sim::Error>(())
//! ```

pub mod places;
mod spot;

use ecs_nostd::{Bundle, Component, Has, IncludeDisabled, IncludePrefabs, Schema, Sharing, World};

use crate::Error;
use crate::template::{Draft, Template};
pub use spot::Spot;

/// Which spawner has made an entity. It is shared, so it takes no room in a row, and each spawner's
/// entities have chunks of their own.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(shared)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct SpawnedBy(pub u16);

mod sealed {
    pub trait Sealed<S> {}
}

/// A [`Template`] whose components the schema `S` lists. It is sealed.
pub trait Spawn<S: Schema>: sealed::Sealed<S> + Sync {
    /// Makes one batch, all or nothing. `initialise` gets each entity before the world does.
    #[doc(hidden)]
    fn spawn(
        &self,
        world: &mut World<S>,
        by: SpawnedBy,
        count: usize,
        initialise: &mut dyn FnMut(&mut Draft<'_>),
    ) -> Result<(), Error>;

    /// [`Template::check`].
    #[doc(hidden)]
    fn check_traits(&self) -> Result<(), Error>;
}

impl<S: Schema, T: Template> sealed::Sealed<S> for T
where
    T::Components: Bundle<S>,
    (T::Shared, SpawnedBy): Bundle<S>,
{
}

impl<S: Schema, T: Template> Spawn<S> for T
where
    T::Components: Bundle<S>,
    (T::Shared, SpawnedBy): Bundle<S>,
{
    fn spawn(
        &self,
        world: &mut World<S>,
        by: SpawnedBy,
        count: usize,
        initialise: &mut dyn FnMut(&mut Draft<'_>),
    ) -> Result<(), Error> {
        self.check()?;
        let rows = (0..count).map(|_| Draft::edit(self, &mut *initialise));
        world.spawn_batch_sharing((self.bundle().1, by), rows)?;
        Ok(())
    }

    fn check_traits(&self) -> Result<(), Error> {
        const { T::REQUIRES.require_of(T::GIVES) };
        self.check()
    }
}

/// A template, and how much of a spawner's count it gets.
pub struct Share<S: Schema> {
    weight: u16,
    template: &'static dyn Spawn<S>,
}

opaque_format!([S: Schema] Share<S>, "Share");

impl<S: Schema> Share<S> {
    /// It gets `weight` out of the sum of the spawner's weights. A template that lacks a component
    /// which one of its traits requires fails the build.
    pub const fn new(weight: u16, template: &'static dyn Spawn<S>) -> Self {
        Self { weight, template }
    }
}

/// Makes entities of several templates, and can take them away again.
pub struct Spawner<S: Schema> {
    id: SpawnedBy,
    shares: &'static [Share<S>],
}

opaque_format!([S: Schema] Spawner<S>, "Spawner");

/// Why a spawner has stopped. `?` turns it into the bare error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Stopped {
    /// The cause.
    pub error: Error,
    /// The entities of the batches before, which stay.
    pub spawned: usize,
}

impl Stopped {
    /// From its fields.
    pub const fn new(error: Error, spawned: usize) -> Self {
        Self { error, spawned }
    }
}

impl core::fmt::Display for Stopped {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{}, after {} entities", self.error, self.spawned)
    }
}

impl core::error::Error for Stopped {}

impl From<Stopped> for Error {
    fn from(stopped: Stopped) -> Self {
        stopped.error
    }
}

impl<S: Schema + Has<SpawnedBy>> Spawner<S> {
    /// Give each spawner of a world another `id`.
    pub const fn new(id: SpawnedBy, shares: &'static [Share<S>]) -> Self {
        Self { id, shares }
    }

    /// Spawns `count` entities, in a batch for each share, which is within one of its exact part.
    ///
    /// `initialise` gets each with the generator's next item. It runs before the entity is in the
    /// world, and so before any observer.
    ///
    /// # Errors
    ///
    /// Before anything is made: [`Error::NoShares`], [`Error::TooFewPlaces`] and that of
    /// [`Template::check`]. If the world has no room for a batch, those before it stay.
    pub fn spawn<G: Iterator + Clone>(
        &self,
        world: &mut World<S>,
        count: usize,
        mut generator: G,
        mut initialise: impl FnMut(G::Item, &mut Draft<'_>),
    ) -> Result<(), Stopped> {
        let total: u64 = self
            .shares
            .iter()
            .map(|share| u64::from(share.weight))
            .sum();
        let refuse = |error| Stopped { error, spawned: 0 };
        if total == 0 {
            return Err(refuse(Error::NoShares));
        }
        self.shares
            .iter()
            .try_for_each(|share| share.template.check_traits())
            .map_err(refuse)?;
        // This also bounds the trial of the generator.
        let slots = world.usage().entities;
        if count > slots.limit.saturating_sub(slots.used) as usize {
            let (pool, limit) = (ecs_nostd::Pool::Entities, slots.limit);
            let needed = slots
                .used
                .saturating_add(u32::try_from(count).unwrap_or(u32::MAX));
            return Err(refuse(
                ecs_nostd::Error::Full {
                    pool,
                    limit,
                    needed,
                }
                .into(),
            ));
        }
        let found = generator.clone().take(count).count();
        if found < count {
            return Err(refuse(Error::TooFewPlaces {
                needed: count,
                found,
            }));
        }

        let mut next = |draft: &mut Draft<'_>| {
            generator
                .next()
                .into_iter()
                .for_each(|item| initialise(item, draft))
        };
        let (mut weight, mut spawned) = (0, 0);
        for share in self.shares {
            weight += u64::from(share.weight);
            let until = ((count as u64 * weight + total / 2) / total) as usize;
            let batch = share
                .template
                .spawn(world, self.id, until - spawned, &mut next);
            batch.map_err(|error| Stopped { error, spawned })?;
            spawned = until;
        }
        Ok(())
    }

    /// Despawns what it has made, hidden or not, and returns how many that were.
    pub fn despawn(&self, world: &mut World<S>) -> usize {
        world
            .bulk::<(Sharing<SpawnedBy>, IncludeDisabled, IncludePrefabs)>()
            .sharing(&self.id)
            .despawn()
    }
}
