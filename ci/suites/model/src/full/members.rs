//! The members of the full schema. Each value stands for one byte, which it spreads over all of its
//! own, so that a partial copy shows.

use ecs_nostd::{
    BufferIndex, ChildOf, Component, Entity, PerChunk, Prefabs, Relation, Resource, Slice,
    SliceMut, schema,
};

use crate::Ledger;
use crate::components::{Fillers, same_byte};

/// The number of kinds of component.
pub(super) const KINDS: usize = 10;
/// The number of relations.
pub(super) const RELATIONS: usize = 5;
/// What a new chunk's [`Cache`] stands for.
pub(super) const FRESH_CACHE: u8 = 7;

/// A set of kinds, by [`Part::KIND`].
pub type Set = u16;

pub(super) fn has(set: Set, kind: usize) -> bool {
    set >> kind & 1 == 1
}

/// The kinds in `set`, ascending.
pub(super) fn kinds(set: Set) -> impl Iterator<Item = usize> {
    (0..KINDS).filter(move |&kind| has(set, kind))
}

/// What the values of one operation are made from.
#[derive(Clone, Copy)]
pub struct Stock {
    pub(super) byte: u8,
    pub(super) aim: Entity,
    pub(super) ledger: &'static Ledger,
}

/// What a value of a kind stands for, if made from `byte`. Shared ones often meet an equal.
pub(super) fn stored(kind: usize, byte: u8) -> u8 {
    match kind {
        Blink::KIND => 0,
        Team::KIND => byte % 3,
        Zone::KIND => byte / 3 % 2,
        _ => byte,
    }
}

/// A component, or what stands for one in a bundle.
pub trait Part {
    /// Its number in the model.
    const KIND: usize;
    /// The set of just this kind.
    const BIT: Set = 1 << Self::KIND;

    /// Makes a value.
    fn new(stock: Stock) -> Self;
    /// The byte that it stands for.
    fn byte(&self) -> u8;
}

/// A component that can be read in a chunk's columns.
pub trait Value: Part + Component {
    /// The byte of the value in `row`.
    fn at(columns: &Slice<'_, Self>, row: usize) -> u8;
}

/// A component with a value in each row.
pub trait RowValue: Value {
    /// Stores a value in `row`, and returns the byte of the one that was there.
    fn swap(self, columns: &mut SliceMut<'_, Self>, row: usize) -> u8;
}

/// The target of a write group.
#[derive(Component, Clone)]
#[component(enableable)]
pub struct Heat(u8);

/// Stored by field, and the target of another write group.
#[derive(Component, Clone, Copy)]
#[component(by_field, enableable)]
pub struct Pose {
    narrow: u8,
    wide: u32,
}

/// A tag that overrides writers only while it is enabled.
#[derive(Component, Clone)]
#[component(enableable, write_group(Heat, Cache))]
pub struct Blink;

/// A place in a buffer, and a member of two write groups.
#[derive(Component, Clone)]
#[component(write_group(Heat, Pose))]
pub struct Pin([u8; 2]);

/// Counts its clones and its drops.
#[derive(Component)]
#[component(enableable, write_group(Pose))]
pub struct Owned {
    byte: u8,
    ledger: &'static Ledger,
}

/// Refers to an entity.
#[derive(Component, Clone)]
pub struct Aim {
    #[entities]
    pub(super) at: Entity,
    byte: u8,
}

/// A small shared value.
#[derive(Component, Clone, Copy, PartialEq)]
#[component(shared)]
pub struct Team(u8);

/// A shared value with more alignment, whose first byte can equal a [`Team`].
#[derive(Component, Clone, Copy, PartialEq)]
#[component(shared, write_group(Cache))]
#[repr(align(8))]
pub struct Zone([u8; 16]);

/// A chunk's value, with more alignment than a word and a default that is not zero.
#[derive(Component, Clone, Copy)]
#[component(per_chunk)]
#[repr(align(8))]
pub struct Cache([u8; 8]);

/// Not `Clone`, and too large for a small chunk beside much else.
#[derive(Component)]
pub struct Bulky([u8; 180]);

impl Default for Cache {
    fn default() -> Self {
        Self([FRESH_CACHE; 8])
    }
}

impl Pin {
    /// The length of a buffer that has every place.
    pub(super) const PLACES: usize = 8;
}

impl BufferIndex for Pin {
    fn index(&self) -> usize {
        usize::from(self.byte()) % Self::PLACES
    }
}

impl Owned {
    fn booked(byte: u8, ledger: &'static Ledger) -> Self {
        ledger.book(1, byte);
        Self { byte, ledger }
    }
}

impl Clone for Owned {
    fn clone(&self) -> Self {
        self.ledger.clones.update(|clones| clones + 1);
        Self::booked(self.byte, self.ledger)
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.ledger.book(-1, self.byte);
    }
}

macro_rules! parts {
    ($($kind:literal $type:ty, |$stock:pat_param| $new:expr, |$it:pat_param| $byte:expr;)*) => {$(
        impl Part for $type {
            const KIND: usize = $kind;

            fn new($stock: Stock) -> Self {
                $new
            }

            fn byte(&self) -> u8 {
                let $it = self;
                $byte
            }
        }
    )*};
}

parts! {
    0 Heat, |stock| Self(stock.byte), |it| it.0;
    1 Pose, |stock| Self { narrow: stock.byte, wide: u32::from_ne_bytes([stock.byte; 4]) },
        |it| same_byte(it.wide.to_ne_bytes().into_iter().chain([it.narrow]));
    2 Blink, |_| Self, |_| 0;
    3 Pin, |stock| Self([stock.byte; _]), |it| same_byte(it.0);
    4 Owned, |stock| Self::booked(stock.byte, stock.ledger), |it| it.byte;
    5 Aim, |stock| Self { at: stock.aim, byte: stock.byte }, |it| it.byte;
    6 Team, |stock| Self(stored(Self::KIND, stock.byte)), |it| it.0;
    7 Zone, |stock| Self([stored(Self::KIND, stock.byte); _]), |it| same_byte(it.0);
    8 Cache, |stock| Self([stock.byte; _]), |it| same_byte(it.0);
    8 PerChunk<Cache>, |_| PerChunk::new(), |_| 0;
    9 Bulky, |stock| Self([stock.byte; _]), |it| same_byte(it.0.iter().copied().step_by(11));
}

macro_rules! values {
    (by rows: $($rows:ty),*; by chunks: $($chunks:ty),*) => {
        $(impl Value for $rows {
            fn at(column: &Slice<'_, Self>, row: usize) -> u8 {
                column[row].byte()
            }
        }

        impl RowValue for $rows {
            fn swap(self, column: &mut SliceMut<'_, Self>, row: usize) -> u8 {
                core::mem::replace(&mut column[row], self).byte()
            }
        })*

        $(impl Value for $chunks {
            fn at(value: &Slice<'_, Self>, _: usize) -> u8 {
                value.byte()
            }
        })*
    };
}

values!(by rows: Heat, Blink, Pin, Owned, Aim, Bulky; by chunks: Team, Zone, Cache);

impl Pose {
    /// The byte that the fields of one value stand for.
    pub(super) fn read(fields: PoseFields<ecs_nostd::Refs<'_>>) -> u8 {
        let (narrow, wide) = (*fields.narrow, *fields.wide);
        Self { narrow, wide }.byte()
    }

    /// [`RowValue::swap`] for the fields of one value.
    pub(super) fn swap_fields(mut self, fields: PoseFields<ecs_nostd::RefsMut<'_>>) -> u8 {
        core::mem::swap(&mut self.narrow, fields.narrow);
        core::mem::swap(&mut self.wide, fields.wide);
        self.byte()
    }
}

impl Value for Pose {
    fn at(columns: &Slice<'_, Self>, row: usize) -> u8 {
        let (narrow, wide) = (columns.narrow[row], columns.wide[row]);
        Self { narrow, wide }.byte()
    }
}

impl RowValue for Pose {
    fn swap(self, columns: &mut SliceMut<'_, Self>, row: usize) -> u8 {
        let (narrow, wide) = (&mut columns.narrow[row], &mut columns.wide[row]);
        self.swap_fields(PoseFields { narrow, wide })
    }
}

/// The kinds that have an enabled bit.
pub(super) const ENABLEABLE: Set = Heat::BIT | Pose::BIT | Blink::BIT | Owned::BIT;

/// The kinds whose write groups a kind has joined.
pub(super) fn write_groups(kind: usize) -> Set {
    match kind {
        Blink::KIND => Heat::BIT | Cache::BIT,
        Pin::KIND => Heat::BIT | Pose::BIT,
        Owned::KIND => Pose::BIT,
        Zone::KIND => Cache::BIT,
        _ => 0,
    }
}

/// A relation.
pub trait Tie: Relation {
    /// Its number in the model, which follows the order of the schema.
    const NUMBER: u8;

    /// Makes an edge's data.
    fn new(byte: u8) -> Self;
    /// The byte that it stands for: always 0 without data.
    fn byte(&self) -> u8;
}

macro_rules! ties {
    ($($(#[$attribute:meta])* $number:literal $name:ident[$len:literal];)*) => {$(
        #[derive(Relation, Clone, Copy)]
        $(#[$attribute])*
        pub struct $name([u8; $len]);

        impl Tie for $name {
            const NUMBER: u8 = $number;

            fn new(byte: u8) -> Self {
                Self([byte; $len])
            }

            fn byte(&self) -> u8 {
                same_byte(self.0)
            }
        }
    )*};
}

ties! {
    /// Has one target, which takes it along, and can form cycles.
    #[relation(exclusive, despawn_sources)]
    0 HomesOn[1];
    /// Has many targets, and the largest data.
    #[repr(align(8))]
    2 Hears[8];
    /// Has many targets, each of which takes it along.
    #[relation(despawn_sources)]
    3 Needs[2];
    /// A hierarchy that is neither despawned nor instantiated as one.
    #[relation(hierarchy)]
    4 Under[3];
}

impl Tie for ChildOf {
    const NUMBER: u8 = 1;

    fn new(_: u8) -> Self {
        Self
    }

    fn byte(&self) -> u8 {
        0
    }
}

schema! {
    /// The full schema. The fillers put its members in two words of a signature.
    pub Town: HomesOn, Resource<Owned>, Prefabs, Heat, Team, Pin, ChildOf, Fillers, Pose, Hears,
        Blink, Owned, Zone, Needs, Cache, Aim, Bulky, Under, Resource<Zone>
}

/// `pick!` among all kinds, by [`Part::KIND`].
macro_rules! kind {
    ($index:expr, $T:ident => $body:expr) => {{
        use $crate::full::members::*;
        $crate::components::pick!($index, $T in [
            Heat, Pose, Blink, Pin, Owned, Aim, Team, Zone, Cache, Bulky
        ] => $body)
    }};
}
pub(super) use kind;

/// `pick!` among all relations, by [`Tie::NUMBER`].
macro_rules! tie {
    ($number:expr, $R:ident => $body:expr) => {{
        use $crate::full::members::*;
        $crate::components::pick!(usize::from($number), $R in [
            HomesOn, ecs_nostd::ChildOf, Hears, Needs, Under
        ] => $body)
    }};
}
pub(super) use tie;

pub(super) fn name(kind: usize) -> &'static str {
    kind!(kind, T => <T as ecs_nostd::Member>::NAME)
}
