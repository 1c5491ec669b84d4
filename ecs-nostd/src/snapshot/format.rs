//! The parts of the format, which `docs/snapshot-format.md` lays down.

use serde::{Deserialize, Serialize};

use super::output::Output;
use crate::entity::Entity;
use crate::event::SavedReader;

/// The version of the format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u16 = 3;
/// The most bytes of one value in a snapshot.
pub const MAX_VALUE_BYTES: usize = 1 << 24;

pub(crate) const MAGIC: [u8; 4] = *b"ECSS";
/// What comes before the first block: the magic and the version.
pub(crate) const PREAMBLE: [u8; 6] = {
    let ([a, b, c, d], [low, high]) = (MAGIC, FORMAT_VERSION.to_le_bytes());
    [a, b, c, d, low, high]
};
/// The contents of every block but the last, which has less.
pub(crate) const BLOCK_BYTES: usize = 255;
/// The most rows of a record, so that a word has a bit for each.
pub(crate) const MAX_RUN: u32 = u32::BITS;

/// What a snapshot came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Summary {
    /// Its length.
    pub bytes: u64,
    /// The CRC-32 of its contents. Equal worlds give the same for one catalog, whatever their chunks.
    pub checksum: u32,
    /// Whether it was loaded from a [flash](super::Flash) that has had a newer save.
    pub is_outdated: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Header {
    /// For a delta, the checksum of the snapshot that it follows.
    pub base: Option<u32>,
    /// The slots that have ever been used.
    pub slots: u32,
    /// No more different shared values than this follow.
    pub shared_values: u32,
}

/// What an item of a snapshot is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Kind {
    /// A component with a value for each entity.
    Component {
        /// Whether it has an enabled bit.
        enableable: bool,
    },
    /// A shared component.
    Shared,
    /// A chunk component, of which only the presence is kept.
    PerChunk,
    /// A relation.
    Relation {
        /// Whether a source has at most one target.
        exclusive: bool,
        /// Whether it has no cycles.
        acyclic: bool,
    },
    /// A resource.
    Resource,
    /// A queue of signals.
    Signals,
}

impl Kind {
    /// Tells the variants apart.
    pub(crate) const fn class(self) -> u8 {
        match self {
            Self::Component { .. } => 0,
            Self::Shared => 1,
            Self::PerChunk => 2,
            Self::Relation { .. } => 3,
            Self::Resource => 4,
            Self::Signals => 5,
        }
    }

    /// Whether an entity has it or not.
    pub(crate) const fn is_component(self) -> bool {
        matches!(self, Self::Component { .. } | Self::Shared | Self::PerChunk)
    }
}

/// What a snapshot says of an item, beside its name and its description.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Identity {
    pub kind: Kind,
    pub fingerprint: u32,
    pub version: u32,
    /// For a resource, the hash of the name of its type, or else 0.
    pub type_name: u32,
}

/// The first number of each record.
pub(super) mod tag {
    pub const END: u32 = 0;
    pub const ITEM: u32 = 1;
    pub const KEEP_FREE: u32 = 2;
    pub const FREE: u32 = 3;
    pub const GROUP: u32 = 4;
    pub const ROWS: u32 = 5;
    pub const KEEP: u32 = 6;
    pub const UPDATES: u32 = 7;
    pub const CLEAR_EDGES: u32 = 8;
    pub const EDGE: u32 = 9;
    pub const ORDER: u32 = 10;
    pub const RESOURCE: u32 = 11;
    pub const QUEUE: u32 = 12;
    pub const SIGNAL: u32 = 13;
    pub const LISTED_TIMER: u32 = 14;
    pub const TIMER: u32 = 15;
    pub const READER: u32 = 16;
}

/// The start of a record. Entities, marks and values may follow.
#[derive(Clone, Copy)]
pub(crate) enum Record {
    /// It comes first, and has no tag.
    Header(Header),
    End,
    /// Two values follow: its name, and its description or nothing.
    Item(u8, Identity),
    /// In a delta: the newest of the base's free slots stay free.
    KeepFree {
        count: u32,
        digest: u32,
    },
    Free {
        slot: u32,
        generation: u32,
    },
    /// The rows of an archetype come next. A value follows for each shared item.
    Group {
        items: ItemSet,
        /// In a delta: the rows take the places of those that the base has.
        is_kept: bool,
        /// Whether it has lost components, so that another group may have the same items.
        is_partial: bool,
    },
    /// So many entities follow, then their marks, and a column for each plain component of the group.
    Rows(u32),
    /// In a delta: the next rows stay. If they are `updated`, `Updates` follow for all of them.
    Keep {
        first: Entity,
        rows: u32,
        updated: Option<ItemSet>,
    },
    /// The marks of so many rows follow, and a column for each component that is updated.
    Updates(u32),
    /// In a delta: the base's edges go.
    ClearEdges,
    /// An edge of an item from a source to a target. Its data follows as a value.
    Edge(u8, [Entity; 2]),
    /// That edge moves to the end of its target's list.
    Order(u8, [Entity; 2]),
    /// If it is present, its value follows.
    Resource {
        item: u8,
        is_present: bool,
    },
    /// Its signals, readers and timers come next.
    Queue {
        item: u8,
        now: Option<u64>,
    },
    Signal {
        entity: Entity,
        names: u32,
    },
    Timer(TimerRecord),
    /// How far a reader has come among the queue's signals, which have all come before it.
    Reader(SavedReader),
}

impl Record {
    /// `Records::next` reads it back. It is inlined, so that a firmware has only the arms that it uses.
    #[inline(always)]
    pub fn write(self, out: &mut Output<'_>) {
        let handle = |out: &mut Output<'_>, entity: Entity| {
            out.numbers(&[entity.index(), entity.generation()])
        };
        match self {
            Self::Header(Header {
                base: None,
                slots,
                shared_values,
            }) => out.numbers(&[0, slots, shared_values]),
            Self::Header(Header {
                base: Some(base),
                slots,
                shared_values,
            }) => out.numbers(&[1, base, slots, shared_values]),
            Self::End => out.number(tag::END),
            Self::Item(
                number,
                Identity {
                    kind,
                    fingerprint,
                    version,
                    type_name,
                },
            ) => {
                out.put(&[tag::ITEM as u8, number, kind.class()]);
                match kind {
                    Kind::Component { enableable } => out.number(enableable.into()),
                    Kind::Relation { exclusive, acyclic } => {
                        out.put(&[exclusive.into(), acyclic.into()])
                    }
                    _ => {}
                }
                out.numbers(&[fingerprint, version, type_name]);
            }
            Self::KeepFree { count, digest } => out.numbers(&[tag::KEEP_FREE, count, digest]),
            Self::Free { slot, generation } => out.numbers(&[tag::FREE, slot, generation]),
            Self::Group {
                items,
                is_kept,
                is_partial,
            } => {
                out.number(tag::GROUP);
                items.write(out);
                out.numbers(&[is_kept.into(), is_partial.into()]);
            }
            Self::Rows(count) => out.numbers(&[tag::ROWS, count]),
            Self::Keep {
                first,
                rows,
                updated,
            } => {
                out.numbers(&[
                    tag::KEEP,
                    first.index(),
                    first.generation(),
                    rows,
                    updated.is_some().into(),
                ]);
                updated.into_iter().for_each(|items| items.write(out));
            }
            Self::Updates(count) => out.numbers(&[tag::UPDATES, count]),
            Self::ClearEdges => out.number(tag::CLEAR_EDGES),
            Self::Edge(item, ends) | Self::Order(item, ends) => {
                let tag = if matches!(self, Self::Edge(..)) {
                    tag::EDGE
                } else {
                    tag::ORDER
                };
                out.put(&[tag as u8, item]);
                ends.into_iter().for_each(|end| handle(out, end));
            }
            Self::Resource { item, is_present } => {
                out.put(&[tag::RESOURCE as u8, item, is_present.into()])
            }
            Self::Queue { item, now } => out.write(&(tag::QUEUE, item, now)),
            Self::Signal { entity, names } => {
                out.numbers(&[tag::SIGNAL, entity.index(), entity.generation(), names])
            }
            Self::Timer(TimerRecord {
                entity,
                names,
                due,
                period,
                order,
            }) => {
                out.write(&(tag::TIMER, entity, names, due, period, order.unwrap_or(0)));
            }
            Self::Reader(SavedReader {
                id,
                missed,
                behind,
                stops,
            }) => {
                out.numbers(&[tag::READER, id, missed, behind]);
                stops
                    .iter()
                    .for_each(|stop| out.numbers(&[stop.passed.into(), stop.end.into()]));
            }
        }
    }
}

/// Which rows of a record are disabled as a whole, and which are prefabs: a bit for each.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks {
    pub disabled: u32,
    pub prefabs: u32,
}

impl Marks {
    pub fn write(self, count: u32, out: &mut Output<'_>) {
        out.number(u32::from(self.disabled != 0) | u32::from(self.prefabs != 0) << 1);
        out.mask(count, self.disabled);
        out.mask(count, self.prefabs);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct TimerRecord {
    pub entity: Entity,
    pub names: u32,
    pub due: u64,
    /// Or 0, if it rings once.
    pub period: u32,
    /// Of two that ring once and are due together, the one whose order is behind rings first. Version 1
    /// has no order: there the later record rings first.
    pub order: Option<u32>,
}

pub(crate) const IMPOSSIBLE_TIMER: &str = "a timer that repeats is less than 2^32 ticks away";

/// Whether a world can have a timer with this delay and this period.
pub(crate) fn is_possible(delay: u64, period: u32) -> bool {
    period == 0 || delay >> 32 == 0
}

impl TimerRecord {
    /// The names of each timer that it takes in a queue whose time is `now`. A timer that repeats, or
    /// is 2³² ticks away, has room for only one name.
    pub fn parts(self, now: u64) -> impl Iterator<Item = u32> {
        let is_whole = self.period == 0 && self.due.saturating_sub(now) >> 32 == 0;
        let mut rest = self.names;
        core::iter::from_fn(move || {
            let names = if is_whole {
                rest
            } else {
                rest & rest.wrapping_neg()
            };
            rest &= !names;
            (names != 0).then_some(names)
        })
    }
}

/// A set of the numbers of items. It is stored as a list.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct ItemSet([u32; 8]);

impl ItemSet {
    #[inline(never)]
    pub fn insert(&mut self, number: u8) {
        self.0[usize::from(number / 32)] |= 1 << (number % 32);
    }

    pub fn contains(&self, number: u8) -> bool {
        self.0[usize::from(number / 32)] >> (number % 32) & 1 != 0
    }

    pub fn write(self, out: &mut Output<'_>) {
        out.number(self.count() as u32);
        self.for_each(|number| out.put(&[number]));
    }
}

/// Takes out the lowest.
impl Iterator for ItemSet {
    type Item = u8;

    #[inline(never)]
    fn next(&mut self) -> Option<u8> {
        let (index, word) = self
            .0
            .iter_mut()
            .enumerate()
            .find(|(_, word)| **word != 0)?;
        let bit = word.trailing_zeros();
        *word &= *word - 1;
        Some((index as u32 * 32 + bit) as u8)
    }
}

impl FromIterator<u8> for ItemSet {
    fn from_iter<I: IntoIterator<Item = u8>>(numbers: I) -> Self {
        let mut set = Self::default();
        numbers.into_iter().for_each(|number| set.insert(number));
        set
    }
}
