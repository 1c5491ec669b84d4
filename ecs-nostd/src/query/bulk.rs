//! Structural changes to all the entities that pass a filter.

use core::ptr::NonNull;

use super::chunk_wide::HasSharing;
use super::scan::Cursor;
use super::{InSchema, Query, QueryFilter, Selection};
use crate::geometry::WORD_BITS;
use crate::store::{ArchetypePtr, BundleAccess, ChunkPtr, Page, Pick, RowMask};
use crate::{Bundle, Enableable, Entity, Error, Has, Rejected, Schema, Version, World};

/// The entities of a world that pass the filter `F`, about to be changed together: see
/// [`World::bulk`].
///
/// A change goes a chunk at a time, and returns the number of entities that it applied to. It
/// leaves the world as changing them one by one would, in the reverse of their visiting order.
/// Room is checked first, and exactly.
///
/// ```
/// # use ecs_nostd::{Component, Disabled, Error, With, schema, storage};
/// #[derive(Component)]
/// #[component(enableable)]
/// struct Enemy;
/// #[derive(Component, Clone)]
/// struct Stunned(u8);
///
/// # schema! { Game: Enemy, Stunned }
/// # storage! { static STORE: Game, chunks = 2, entities = 100 }
/// # let mut world = STORE.take()?;
/// world.spawn_batch((0..50).map(|_| Enemy))?;
/// assert_eq!(world.bulk::<With<Enemy>>().insert(Stunned(3))?, 50);
/// assert_eq!(world.bulk::<With<Stunned>>().set_enabled::<Enemy>(false), 50);
/// assert_eq!(world.bulk::<()>().remove::<Stunned>()?, 50);
/// assert_eq!(world.bulk::<Disabled<Enemy>>().despawn(), 50);
/// # Ok::<(), Error>(())
/// ```
#[must_use = "it changes nothing until one of its methods is called"]
pub struct Bulk<'w, S: Schema, F: QueryFilter = ()> {
    world: &'w mut World<S>,
    ids: F::Ids,
    since: Version,
}

// SAFETY: a scan gives a word for each row in use, with no bit for any other.
unsafe impl<F: QueryFilter> Pick for Cursor<(), F> {
    unsafe fn accepts(&self, archetype: ArchetypePtr) -> bool {
        self.matches(archetype)
    }

    unsafe fn candidates(&self, page: Page) -> u32 {
        // SAFETY: the caller's promise, so the ids are of the page's schema.
        unsafe { F::candidates(self.ids.1, page) }
    }

    unsafe fn rows(&self, chunk: ChunkPtr, mask: &mut RowMask) -> usize {
        // SAFETY: the caller's promise.
        let Some(scan) = (unsafe { self.scan(chunk) }) else {
            return 0;
        };
        let write = |(row, word): (usize, u32)| {
            mask.get_mut(row / WORD_BITS)
                .into_iter()
                .for_each(|place| *place = word);
            word.count_ones() as usize
        };
        scan.words(0).map(write).sum()
    }
}

impl<'w, S: Schema, F: QueryFilter + InSchema<S>> Bulk<'w, S, F> {
    #[inline]
    pub(crate) fn new(world: &'w mut World<S>) -> Self {
        Self {
            world,
            ids: F::IDS,
            since: Version::ZERO,
        }
    }

    /// Like [`Query::since`].
    #[inline]
    pub fn since(mut self, version: Version) -> Self {
        self.since = version;
        self
    }

    /// Like [`Query::sharing`].
    #[inline]
    pub fn sharing<T, At>(mut self, value: &'w T) -> Self
    where
        F: HasSharing<T, At>,
    {
        *F::value(&mut self.ids) = Some(NonNull::from_ref(value));
        self
    }

    #[inline(always)]
    fn view(&self) -> Query<'_, (), F> {
        let mut selection = Selection::<(), F>::shared(&self.world.store).since(self.since);
        selection.cursor.ids.1 = self.ids;
        Query(selection)
    }

    /// Only its ids and its context are used, and those outlast any change but a spawn.
    #[inline(always)]
    fn pick(&self) -> Cursor<(), F> {
        self.view().0.cursor
    }

    /// Despawns them, and after all of them what their relations take along, which counts too.
    #[inline]
    pub fn despawn(self) -> usize {
        let pick = self.pick();
        // SAFETY: it was just made for this store.
        unsafe { self.world.store.despawn_all(&pick) }
    }

    /// Gives each a clone of `bundle`, as [`World::insert`] does.
    ///
    /// # Errors
    ///
    /// [`Error::Full`] and [`Error::RowTooLarge`].
    #[inline]
    pub fn insert<B: Bundle<S> + Clone>(self, bundle: B) -> Result<usize, Rejected<B>> {
        let _ = const { B::Access::SET };
        let pick = self.pick();
        // SAFETY: it was just made for this store.
        unsafe { self.world.store.insert_all(&pick, bundle) }
    }

    /// Drops the components of `B`, from those that have all of them.
    ///
    /// # Errors
    ///
    /// [`Error::Full`].
    #[inline]
    pub fn remove<B: Bundle<S>>(self) -> Result<usize, Error> {
        let _ = const { B::Access::SET };
        let pick = self.pick();
        // SAFETY: it was just made for this store.
        unsafe { self.world.store.remove_all::<B>(&pick) }
    }

    /// Sets the enabled bit of `T`, in those that have a `T`, a word of bits at a time.
    #[inline]
    pub fn set_enabled<T: Enableable>(self, enabled: bool) -> usize
    where
        S: Has<T>,
    {
        let pick = self.pick();
        // SAFETY: it was just made for this store.
        unsafe { self.world.store.set_enabled_all::<T>(&pick, enabled) }
    }

    /// Sets their own enabled bits. To reach those that are disabled, the filter needs
    /// [`IncludeDisabled`](crate::IncludeDisabled).
    #[inline]
    pub fn set_entity_enabled(self, enabled: bool) -> usize {
        let pick = self.pick();
        // SAFETY: it was just made for this store.
        unsafe { self.world.store.set_entity_enabled_all(&pick, enabled) }
    }

    /// Visits them one by one with the whole world, which `visit` may change in any way.
    ///
    /// It first copies their handles to `scratch`, so each comes at most once, and no new one
    /// comes. One that is gone or no longer passes by its turn is skipped.
    ///
    /// ```
    /// # use ecs_nostd::{Component, Entity, Error, With, schema, storage};
    /// #[derive(Component)]
    /// struct Rock(u8);
    ///
    /// # schema! { Game: Rock }
    /// # storage! { static STORE: Game, chunks = 1, entities = 8 }
    /// # let mut world = STORE.take()?;
    /// world.spawn_batch([Rock(8), Rock(4)])?;
    /// world.bulk::<With<Rock>>().try_for_each(&mut [Entity::PLACEHOLDER; 8], |world, rock| {
    ///     let size = world.get::<Rock>(rock)?.0 / 2;
    ///     world.spawn_batch([Rock(size), Rock(size)])?;
    ///     world.despawn(rock)
    /// })?;
    /// assert_eq!(world.len(), 4);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::BufferTooShort`] before any visit, or the first error of `visit`, which ends it.
    pub fn try_for_each(
        self,
        scratch: &mut [Entity],
        mut visit: impl FnMut(&mut World<S>, Entity) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for &entity in self.view().copy_entities(scratch)? {
            if self.view().contains(entity) {
                visit(self.world, entity)?;
            }
        }
        Ok(())
    }
}

crate::opaque_format!([S: Schema, F: QueryFilter] Bulk<'_, S, F>, "Bulk");
