//! The readings of a snapshot: the first decodes every value and adds up the room, and a later one fills the
//! world. Both go through the same code.

use super::room::{GroupRoom, Room};
use crate::entity::Entity;
use crate::error::Pool;
use crate::event::SavedTimer;
use crate::raw::{Bits, Loader, OpenRows};
use crate::schema::{Schema, Signature, Uses};
use crate::snapshot::format::{IMPOSSIBLE_TIMER, Identity, ItemSet, Record, is_possible};
use crate::snapshot::input::{Input, UNDECODABLE};
use crate::snapshot::item::{Put, Role};
use crate::snapshot::output::Refused;
use crate::snapshot::records::Records;
use crate::snapshot::{Catalog, Error, Item, Kind, LoadError, Name, Source, Summary};
use crate::store::PoolUsage;
use crate::world::On;

pub(super) const SAME_TWICE: &str = "a source gives the same bytes each time";

const RELATION: Kind = Kind::Relation {
    exclusive: false,
    acyclic: false,
};

pub(super) type Step = Result<(), Refused>;
/// Adds rows for some entities in consecutive slots, unless this is the first reading.
pub(super) type AddRows<'a, S> =
    &'a mut dyn FnMut(&mut Input<'_>, Option<&mut OpenRows<'_, S>>, Entity, u32) -> Step;

/// The queue of signals that the next records are for.
#[derive(Clone, Copy)]
struct Queue {
    id: u8,
    /// The time that its timers count from.
    then: u64,
    /// The signals and the timers that it has room for, each with its capacity.
    room: [(u32, u32); 2],
}

/// A snapshot with its items matched to those of a catalog.
pub(in crate::snapshot) struct Reading<'r, S: Schema> {
    pub catalog: &'r Catalog<S>,
    /// What is left of the world's pools. It is `None` after the first reading.
    pub(super) room: Option<Room>,
    /// Whether the world keeps its own entities.
    pub merges: bool,
    /// Whether it is a merge or a delta, whose groups are looked for in the world.
    keeps_rows: bool,
    /// Whether the world has been touched, so that a failure must empty it.
    pub has_written: bool,
    /// The members that the snapshot knows, those of the group with its defaults, and the resources that
    /// have been written.
    pub declared: S::Signature,
    pub group_ids: S::Signature,
    resources: S::Signature,
    queue: Option<Queue>,
    pub summary: Option<Summary>,
    pub records: Records<'r>,
    /// For each number in the snapshot, one more than that in the catalog, or 0 if it is discarded.
    numbers: [u8; 256],
}

impl<'r, S: Schema> Reading<'r, S> {
    #[inline(always)]
    pub fn new(catalog: &'r Catalog<S>, source: &'r mut dyn Source, added: &'r mut [u32]) -> Self {
        let none = S::Signature::EMPTY;
        Self {
            catalog,
            room: None,
            merges: false,
            keeps_rows: false,
            has_written: false,
            declared: none,
            group_ids: none,
            resources: none,
            queue: None,
            summary: None,
            records: Records::new(source, added),
            numbers: [0; _],
        }
    }

    pub fn input(&mut self) -> &mut Input<'r> {
        &mut self.records.input
    }

    /// Goes through the snapshot once, and gives `step` each record that is not an item.
    #[inline(always)]
    pub fn read(&mut self, mut step: impl FnMut(&mut Self, Record) -> Step) -> Step {
        while let Some(record) = self.next()? {
            step(self, record)?;
        }
        Ok(())
    }

    #[inline]
    fn next(&mut self) -> Result<Option<Record>, Refused> {
        loop {
            match self.records.next()? {
                Record::End => break,
                Record::Item(number, identity) => self.declare(number, &identity)?,
                record => return Ok(Some(record)),
            }
        }
        self.queue = None;
        if let Some(summary) = self.records.input.finish()? {
            let first = *self.summary.get_or_insert(summary);
            self.input()
                .require(first.checksum == summary.checksum, SAME_TWICE)?;
        }
        Ok(None)
    }

    fn declare(&mut self, number: u8, identity: &Identity) -> Step {
        let own = self.catalog.resolve(&mut self.records, identity)?;
        self.numbers[usize::from(number)] = own.map_or(0, |own| own + 1);
        self.item(number)
            .inspect(|item| self.declared.insert(item.id));
        Ok(())
    }

    /// What it has come to, after its last reading.
    pub fn outcome(&self) -> Result<Summary, LoadError> {
        self.summary
            .filter(|_| self.records.input.fault.is_none())
            .ok_or_else(|| self.records.failure(self.has_written))
    }

    /// Has groups find the shared values that the world has.
    pub fn keep_rows(&mut self, loader: &mut Loader<'_, S>) {
        self.keeps_rows = true;
        loader.index_shared(|id, row| self.catalog.hash_shared(id, row));
    }

    /// What loads the snapshot's item of this number, unless that is discarded.
    #[inline(never)]
    pub fn item(&mut self, number: u8) -> Option<&'static Item<S>> {
        self.records.input.item = self.numbers[usize::from(number)].wrapping_sub(1);
        self.catalog.get(self.records.input.item.into())
    }

    /// Fails because of what an item has become, and not because of one of its fields.
    #[inline(never)]
    fn changed(&mut self, item: &Item<S>) -> Refused {
        self.records.name.resize(0);
        self.input().fail(Error::Changed(Name::new(item.name)))
    }

    /// Decodes the column that has been started.
    #[inline(never)]
    pub fn decode(&mut self, item: &Item<S>, put: Put<'_, '_, S>) -> Step {
        (item.decode)(self.input(), put).map_err(|Refused| self.input().fail(item.refusal()))
    }

    /// Decodes the one value of a record, which is of this item.
    fn decode_value(&mut self, item: &Item<S>, put: Put<'_, '_, S>) -> Step {
        self.records.next_column();
        self.decode(
            item,
            if self.room.is_some() {
                Put::Nowhere
            } else {
                put
            },
        )
    }

    /// Takes a record that a whole snapshot, a merge and a delta all have in the same way.
    #[inline]
    pub fn step(&mut self, loader: &mut Loader<'_, S>, record: Record) -> Step {
        let writes = self.room.is_none();
        let map = self.records.input.map;
        let new = |old| map.map_or(old, |map| map(old));
        match record {
            Record::Header(header) => {
                loader.start_reading(writes);
                match &mut self.room {
                    Some(room) => {
                        room.shared_values = header.shared_values;
                        loader.start_counting_keys(self.merges);
                        self.records.input.check(room.require_slots(if self.merges {
                            0
                        } else {
                            header.slots
                        }))
                    }
                    None if self.merges => Ok(()),
                    None => {
                        loader.clear_queues();
                        self.records.input.check(loader.use_slots(header.slots))
                    }
                }
            }
            Record::Free { slot, generation } if writes && !self.merges => {
                self.input().check(loader.free(slot, generation))
            }
            Record::Group {
                items, is_partial, ..
            } => self.group(loader, items, is_partial),
            Record::Rows(count) => self.rows(loader, count, &mut |input, rows, first, count| {
                input.check(rows.map_or(Ok(()), |rows| rows.claim::<Error>(first, count)))
            }),
            Record::Edge(number, ends)
                if Uses::<S>::RELATIONS
                    && let Some(item) = self.item_of(number, RELATION)? =>
            {
                let taken = self
                    .room
                    .as_mut()
                    .map_or(Ok(()), |room| room.take(Pool::Edges, 1));
                self.input().check(taken)?;
                self.decode_value(item, Put::Edge(loader, ends.map(new), true))
            }
            Record::Order(number, ends)
                if Uses::<S>::RELATIONS
                    && writes
                    && let Some(item) = self.item_of(number, RELATION)? =>
            {
                self.input()
                    .check(loader.order_edge(item.id, ends.map(new)))
            }
            Record::Resource { item, is_present }
                if Uses::<S>::RESOURCES
                    && (!writes || !self.merges)
                    && let Some(item) = self.item_of(item, Kind::Resource)? =>
            {
                if writes {
                    self.resources.insert(item.id);
                }
                if is_present {
                    return self.decode_value(item, Put::Store(loader));
                }
                item.resource
                    .filter(|_| writes)
                    .inspect(|resource| (resource.remove)(loader));
                Ok(())
            }
            Record::Queue { .. } | Record::Signal { .. } | Record::Timer(_) | Record::Reader(_)
                if Uses::<S>::SIGNALS =>
            {
                self.signals(loader, record, &new)
            }
            Record::KeepFree { .. }
            | Record::Keep { .. }
            | Record::Updates(_)
            | Record::ClearEdges => Err(self.input().malformed(UNDECODABLE)),
            _ => Ok(()),
        }
    }

    /// [`item`](Self::item) for a record that needs one of this kind.
    fn item_of(&mut self, number: u8, kind: Kind) -> Result<Option<&'static Item<S>>, Refused> {
        let item = self.item(number);
        self.input().require(
            item.is_none_or(|item| item.kind().class() == kind.class()),
            UNDECODABLE,
        )?;
        Ok(item)
    }

    /// Makes the record of a group the loader's group.
    pub fn group(&mut self, loader: &mut Loader<'_, S>, items: ItemSet, is_partial: bool) -> Step {
        let (mut ids, mut shared_values, mut is_faithful) = (S::Signature::EMPTY, 0, !is_partial);
        let mut has_handles = false;
        loader.start_group();
        for number in items {
            let Some(item) = self.item(number) else {
                is_faithful = false;
                continue;
            };
            if ids.has(item.id) {
                return Err(self.changed(item));
            }
            is_faithful &= item.role == Role::Current;
            ids.insert(item.id);
            loader.add(item.id);
        }
        // The pool of a world that is about to be replaced is of no interest.
        let is_shared = self.room.is_none() || self.keeps_rows;
        while Uses::<S>::SHARED
            && let Some((number, _)) = self.records.next_column()
        {
            if let Some(item) = self.item(number) {
                self.decode(
                    item,
                    if is_shared {
                        Put::Store(loader)
                    } else {
                        Put::Nowhere
                    },
                )?;
                if !is_shared {
                    loader.add_unshared(item.id);
                }
                (shared_values, has_handles) = (shared_values + 1, has_handles | item.has_handles);
            }
        }
        if let Some(defaults) = self.catalog.extras.defaults {
            shared_values += (defaults.to_group)(self, loader, ids)?;
        }
        if let Some(room) = &mut self.room {
            let fit = self.records.input.check(loader.fit())?;
            // In a merge, a handle in a shared value will make that a new one. And where components are lost,
            // another group may use the same spare rows.
            let found = fit.spare_rows.filter(|_| self.merges && !has_handles);
            room.group = GroupRoom {
                rows_per_chunk: fit.rows_per_chunk as u32,
                spare_rows: found.filter(|_| is_faithful).unwrap_or(0) as u32,
                archetypes: found.is_none().into(),
                shared_values: if self.merges && !has_handles {
                    fit.new_values
                } else {
                    shared_values
                },
            };
        }
        Ok(())
    }

    /// Takes a record of `count` rows, whose entities `add` gets.
    pub(super) fn rows(
        &mut self,
        loader: &mut Loader<'_, S>,
        count: u32,
        add: AddRows<'_, S>,
    ) -> Step {
        match &mut self.room {
            Some(room) => {
                self.records
                    .input
                    .check(room.take_rows(count).and(loader.count_keys(count)))?;
                self.fill(None, count, add)
            }
            None => loader.write_rows(|rows| self.fill(Some(rows), count, add)),
        }
    }

    /// Reads the `count` entities of a record, and its marks and columns.
    #[inline(never)]
    pub(super) fn fill(
        &mut self,
        mut rows: Option<&mut OpenRows<'_, S>>,
        count: u32,
        add: AddRows<'_, S>,
    ) -> Step {
        let marks = self
            .records
            .entities(&mut |input, first, count| add(input, rows.as_deref_mut(), first, count))?;
        if marks.prefabs != 0 && !Uses::<S>::PREFABS && !self.catalog.extras.discards_prefabs {
            return Err(self.input().fail(Error::Unknown(Name::new("Prefabs"))));
        }
        while let Some((number, disabled)) = self.records.next_column() {
            let Some(item) = self.item(number) else {
                continue;
            };
            if disabled != 0 && item.kind() != (Kind::Component { enableable: true }) {
                return Err(self.changed(item));
            }
            self.column(item, rows.as_deref_mut(), disabled)?;
        }
        let Some(rows) = rows else { return Ok(()) };
        // Rows that are only updated have had their defaults.
        if let Some(defaults) = self.catalog.extras.defaults.filter(|_| count != 0) {
            (defaults.to_rows)(self, rows, count)?;
        }
        rows.switch(Bits::Entities, marks.disabled);
        if Uses::<S>::PREFABS {
            rows.switch(Bits::Prefabs, marks.prefabs);
        }
        self.input().check(rows.commit())
    }

    /// Decodes a column of rows, in some of which its component is `disabled`.
    #[inline]
    pub fn column(
        &mut self,
        item: &Item<S>,
        mut rows: Option<&mut OpenRows<'_, S>>,
        disabled: u32,
    ) -> Step {
        if let Some(rows) = &mut rows {
            rows.start(item.id);
            rows.switch(Bits::Component(item.id), disabled);
        }
        self.decode(item, rows.map_or(Put::Nowhere, Put::Rows))
    }

    /// Takes a queue, or one of its signals, readers and timers.
    fn signals(
        &mut self,
        loader: &mut Loader<'_, S>,
        record: Record,
        new: &dyn Fn(Entity) -> Entity,
    ) -> Step {
        let writes = self.room.is_none();
        if let Record::Queue { item, now } = record {
            self.queue = self.item_of(item, Kind::Signals)?.and_then(|item| {
                let log = loader.queue(item.id)?;
                let (
                    signals,
                    PoolUsage {
                        used,
                        limit: timers,
                        ..
                    },
                ) = (log.entries.len() as u32, log.timers.get().usage());
                let room = [
                    (signals, signals),
                    (if self.merges { timers - used } else { timers }, timers),
                ];
                Some(Queue {
                    id: item.id,
                    then: now.unwrap_or(0),
                    room,
                })
            });
            if let Some(now) = now.filter(|_| writes && self.queue.is_some() && !self.merges) {
                loader.clock().adopt(now);
            }
            return Ok(());
        }
        let (
            input,
            Some(Queue {
                id,
                then,
                room: [signals, timers],
            }),
        ) = (&mut self.records.input, &mut self.queue)
        else {
            return Ok(());
        };
        let (pool, (room, limit), count, entity) = match record {
            Record::Signal { entity, .. } => (Pool::Signals, signals, 1, new(entity)),
            Record::Timer(timer) => {
                input.require(
                    is_possible(timer.due.saturating_sub(*then), timer.period),
                    IMPOSSIBLE_TIMER,
                )?;
                (
                    Pool::Timers,
                    timers,
                    timer.parts(*then).count() as u32,
                    new(timer.entity),
                )
            }
            _ => (Pool::Signals, signals, 0, Entity::PLACEHOLDER),
        };
        *room = input.check(
            room.checked_sub(count)
                .ok_or(crate::error::Error::one_too_many(pool, *limit)),
        )?;
        let (lives, Some(mut log)) = (loader.has(entity), loader.queue(*id).filter(|_| writes))
        else {
            return Ok(());
        };
        match record {
            Record::Signal { names, .. } => log.send(entity, names),
            Record::Reader(reader) if !self.merges => log.restore_reader(reader),
            Record::Timer(timer) if lives => {
                let (slot, delay) = (entity.index(), i128::from(timer.due) - i128::from(*then));
                for names in timer.parts(*then) {
                    input.check(log.timers.restore(SavedTimer {
                        slot,
                        names,
                        delay,
                        period: timer.period,
                        order: timer.order,
                    }))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Ends a reading that has filled a world, or else leaves that empty.
    pub fn settle(&mut self, loader: &mut Loader<'_, S>, filled: Step) -> Step {
        let filled = filled.and_then(|()| self.input().check(loader.finish()));
        if filled
            .and_then(|()| self.input().check(loader.file_all_keys()))
            .is_ok()
        {
            return Ok(());
        }
        loader.notify_others(On::Remove, 0);
        loader.wipe();
        for (_, item) in self
            .catalog
            .items()
            .filter(|(_, item)| Uses::<S>::RESOURCES && self.resources.has(item.id))
        {
            item.resource.inspect(|resource| (resource.remove)(loader));
        }
        Err(Refused)
    }
}
