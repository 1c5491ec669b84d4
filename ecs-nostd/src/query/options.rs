//! The options of a query, which stand among its filters.

use core::marker::PhantomData;

use super::filter::{plain_filter, stateless};
use super::{Access, Context, InSchema, QueryFilter, Term};
use crate::schema::{ComponentSet, Uses};
use crate::store::{ArchetypePtr, BitColumn, ChunkPtr};
use crate::{Has, Prefabs, Schema};

/// The options that hold for a term.
#[derive(Clone, Copy)]
pub struct Options {
    pub(super) ignore_bits: bool,
    disabled: bool,
    prefabs: bool,
}

impl Options {
    pub(super) const NONE: Self = Self {
        ignore_bits: false,
        disabled: false,
        prefabs: false,
    };

    #[inline(always)]
    pub(super) const fn and(self, other: Self) -> Self {
        Self {
            ignore_bits: self.ignore_bits | other.ignore_bits,
            disabled: self.disabled | other.disabled,
            prefabs: self.prefabs | other.prefabs,
        }
    }

    /// The rows that they do not hide.
    #[inline(always)]
    pub(super) fn show(self, marks: Marks) -> u32 {
        let unless = |included, word| if included { u32::MAX } else { word };
        unless(self.disabled, marks.enabled) & unless(self.prefabs, marks.ordinary)
    }
}

/// For 32 rows, which entities are enabled, and which are no prefabs.
#[derive(Clone, Copy)]
pub struct Marks {
    pub(super) enabled: u32,
    pub(super) ordinary: u32,
}

plain_filter! {
    /// Also passes entities that are [disabled](crate::World::set_entity_enabled) as a whole.
    IncludeDisabled;
    stateless!();
    const OPTIONS: Options = Options { disabled: true, ..Options::NONE };
}

plain_filter! {
    /// Also passes [prefabs](crate::World::set_prefab). One that is disabled needs
    /// [`IncludeDisabled`] too: in the same branch of a union, or around it.
    IncludePrefabs;
    stateless!();
    const OPTIONS: Options = Options { prefabs: true, ..Options::NONE };
}

plain_filter! {
    /// Makes the query look at no component's bit. `&T`, `&mut T`, `With` and `Disabled` then ask
    /// only that the component is there, and `Without` of an enableable one refuses nothing.
    /// `Option<_>` still gives `None` for a disabled one, and disabled entities stay hidden.
    ///
    /// ```
    /// # use ecs_nostd::{Component, Error, IgnoreEnabled, schema, storage};
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Gain(u8);
    ///
    /// # schema! { Mixer: Gain }
    /// # storage! { static STORE: Mixer, chunks = 1, entities = 8 }
    /// # let mut world = STORE.take()?;
    /// let muted = world.spawn(Gain(3))?;
    /// world.set_enabled::<Gain>(muted, false)?;
    /// world.query_filtered::<&mut Gain, IgnoreEnabled>().for_each(|gain| gain.0 = 0);
    /// assert_eq!(world.get::<Gain>(muted)?.0, 0);
    /// # Ok::<(), Error>(())
    /// ```
    IgnoreEnabled;
    stateless!();
    const OPTIONS: Options = Options { ignore_bits: true, ..Options::NONE };
}

/// Like [`IncludePrefabs`], and passes nothing else.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct OnlyPrefabs;

// SAFETY: it is only in schemas whose chunks all have prefab bits.
unsafe impl Term for OnlyPrefabs {
    type Ids = ();
    type State = BitColumn;
    const OPTIONS: Options = IncludePrefabs::OPTIONS;

    #[inline(always)]
    unsafe fn matches((): (), _: ArchetypePtr) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn state((): (), chunk: ChunkPtr, _: Context) -> BitColumn {
        // SAFETY: the schema has `Prefabs`.
        unsafe { chunk.prefab_bits() }
    }

    #[inline(always)]
    fn negates(_: BitColumn) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn word(bits: BitColumn, row: usize, _: bool) -> u32 {
        // SAFETY: the caller's promise. No query writes these bits.
        !unsafe { bits.word(row) }.get()
    }
}

impl QueryFilter for OnlyPrefabs {}

// SAFETY: it has no ids, and borrows nothing.
unsafe impl<S: Has<Prefabs>> InSchema<S> for OnlyPrefabs {
    const IDS: () = ();
}

/// Leaves an entity to other code if a component of its own says so, which lets an application
/// take over from a library for some entities.
///
/// For each component that the query writes, it refuses an entity that has, enabled, a member of
/// that component's write group. A member that the query names does not count, nor does one that
/// is also in the group of a component that the query only reads, nor under [`IgnoreEnabled`] one
/// that is enableable.
///
/// ```
/// # use ecs_nostd::{Component, Error, RespectWriteGroups, schema, storage};
/// #[derive(Component)]
/// struct Colour(u8);
/// #[derive(Component)]
/// #[component(write_group(Colour))]
/// struct Blink;
///
/// # schema! { Strip: Colour, Blink }
/// # storage! { static STORE: Strip, chunks = 2, entities = 8 }
/// # let mut world = STORE.take()?;
/// let (steady, blinking) = (world.spawn(Colour(9))?, world.spawn((Colour(9), Blink))?);
/// world.query_filtered::<&mut Colour, RespectWriteGroups>().for_each(|colour| colour.0 /= 2);
/// assert_eq!((world.get::<Colour>(steady)?.0, world.get::<Colour>(blinking)?.0), (4, 9));
/// assert_eq!(world.query_filtered::<(&mut Colour, &Blink), RespectWriteGroups>().count(), 1);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct RespectWriteGroups;

/// The components that keep an entity from a query that respects write groups, as words of ids.
pub struct Overriders {
    plain: &'static [u32],
    enableable: &'static [u32],
}

/// The [`Overriders`] of the whole query `Q`.
pub(super) struct OverridersOf<S, Q>(PhantomData<(S, Q)>);

impl<S: Schema, Q: InSchema<S>> OverridersOf<S, Q> {
    const ALL: ComponentSet = Q::ACCESS.overriders::<S>();
    const PLAIN: &'static ComponentSet = &Self::ALL.without(Uses::<S>::ENABLEABLE_IDS);
    const ENABLEABLE: &'static ComponentSet = &Self::ALL.intersection(Uses::<S>::ENABLEABLE_IDS);
    const SOME: &'static Overriders = &Overriders {
        plain: Self::PLAIN.words().split_at(Uses::<S>::SET_WORDS).0,
        enableable: Self::ENABLEABLE.words().split_at(Uses::<S>::SET_WORDS).0,
    };
    pub const ANY: Option<&'static Overriders> = if Self::ALL.len() == 0 {
        None
    } else {
        Some(Self::SOME)
    };
}

/// The ids in `words` that a chunk has.
///
/// # Safety
///
/// They are of the store's schema.
#[inline(always)]
unsafe fn present(words: &'static [u32], chunk: ChunkPtr) -> impl Iterator<Item = u8> {
    let ids = super::Matches::new(Some(words), usize::MAX)
        .indices()
        .map(|id| id as u8);
    // SAFETY: the caller's promise.
    ids.filter(move |&id| unsafe { chunk.archetype().has(id) })
}

/// What overrides a query in one chunk.
#[derive(Clone, Copy)]
pub enum Overridden {
    Nothing,
    Everything,
    /// The rows in which one of these components is enabled.
    Where(ChunkPtr, &'static [u32]),
}

// SAFETY: `state` checks for itself what the chunk has.
unsafe impl Term for RespectWriteGroups {
    type Ids = ();
    type State = Overridden;

    #[inline(always)]
    unsafe fn matches((): (), _: ArchetypePtr) -> bool {
        true
    }

    #[inline]
    unsafe fn state((): (), chunk: ChunkPtr, context: Context) -> Overridden {
        // SAFETY: the overriders are of the store's schema.
        let has = |words| unsafe { present(words, chunk) }.next().is_some();
        match context.overriders {
            Some(all) if has(all.plain) => Overridden::Everything,
            Some(all) if has(all.enableable) => Overridden::Where(chunk, all.enableable),
            _ => Overridden::Nothing,
        }
    }

    #[inline(always)]
    fn negates(state: Overridden) -> bool {
        !matches!(state, Overridden::Nothing)
    }

    #[inline]
    unsafe fn word(state: Overridden, row: usize, ignore_bits: bool) -> u32 {
        match state {
            Overridden::Everything => 0,
            // SAFETY: these are of the schema, have bits, and count as tested by the query.
            Overridden::Where(chunk, ids) if !ignore_bits => unsafe {
                present(ids, chunk).fold(u32::MAX, |word, id| {
                    word & !chunk.column(id).bits().word(row).get()
                })
            },
            _ => u32::MAX,
        }
    }
}

impl QueryFilter for RespectWriteGroups {}

// SAFETY: it has no ids, and its access stands for the bits that it tests.
unsafe impl<S: Schema> InSchema<S> for RespectWriteGroups {
    const IDS: () = ();
    const ACCESS: Access = Access::WRITE_GROUPS;
}
