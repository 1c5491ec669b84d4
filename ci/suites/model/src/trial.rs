//! One world and its model, stepped together.

use ecs_nostd::{Enableable, Entity, Error, Has, IncludeDisabled, Pool, Rejected, Version, World};

use crate::components::{
    Aligned, Byte, Flag, KINDS, Large, Long, Mixed, Odd, Owner, Parcel, Quad, Tag, Triple, Value,
    Word, Zoo, facts, kind, pick,
};
use crate::model::{Limits, MAX_ENTITIES, Model, WHOLE};
use crate::{Dice, Ledger};

/// The number of rolls that stand for an operation.
const ROLLS: usize = 250;
/// Those that neither age slots nor clear the world.
pub(crate) const GENTLE_ROLLS: usize = 246;

/// How often a trial met each of the cases that it exists for.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Coverage {
    pub out_of_entities: u32,
    pub out_of_chunks: u32,
    pub out_of_archetypes: u32,
    pub row_too_large: u32,
    pub dead_handle: u32,
    pub missing_component: u32,
    pub retired_slot: u32,
    pub several_chunks: u32,
    pub mask_of_several_words: u32,
}

impl Coverage {
    /// The count of each case.
    pub fn counts(self) -> [u32; 9] {
        [
            self.out_of_entities,
            self.out_of_chunks,
            self.out_of_archetypes,
            self.row_too_large,
            self.dead_handle,
            self.missing_component,
            self.retired_slot,
            self.several_chunks,
            self.mask_of_several_words,
        ]
    }
}

/// A world and its model. Every method panics where the two disagree.
pub struct Trial {
    pub(crate) world: World<Zoo>,
    pub(crate) model: Model,
    pub(crate) ledger: &'static Ledger,
    pub(crate) coverage: Coverage,
    pub(crate) checkpoint: Version,
    /// Handles that were once valid, or never.
    old_handles: [Option<Entity>; 8],
}

/// [`pick!`] among bundles. Small ones come often, so that chunks fill.
macro_rules! parcel {
    ($dice:expr, $B:ident => $body:expr) => {{
        let index = if $dice.flip() { $dice.below(4) } else { $dice.below(1000) };
        pick!(index, $B in [
            (Byte,), (Flag,), (Mixed,), (Flag, Byte), (), (Tag,), (Owner,), (Word,), (Triple,),
            (Aligned,), (Large,), (Odd, Owner), (Quad, Long), (Mixed, Triple, Owner),
            (Word, Byte, Tag), (Large, Odd)
        ] => $body)
    }};
}

impl Trial {
    /// Starts with an empty `world` that has these `limits`, and a ledger of its own.
    pub fn new(world: World<Zoo>, limits: Limits, ledger: &'static Ledger) -> Self {
        Self {
            world,
            model: Model::new(limits),
            ledger,
            coverage: Coverage::default(),
            checkpoint: Version::ZERO,
            old_handles: [None; 8],
        }
    }

    /// Does the one operation that `seed` stands for, then compares everything.
    pub fn step(&mut self, seed: u32) {
        self.take(&mut Dice::new(seed), ROLLS);
        self.compare();
    }

    /// Does the operation of one of the first `rolls`.
    pub(crate) fn take(&mut self, dice: &mut Dice, rolls: usize) {
        let (entity, byte) = (self.pick_entity(dice), dice.byte());
        match dice.below(rolls) {
            0..30 => parcel!(dice, B => self.spawn::<B>(byte)),
            30..40 => parcel!(dice, B => self.spawn_batch::<B>(dice, byte)),
            40..65 => parcel!(dice, B => self.insert::<B>(entity, byte)),
            65..90 => parcel!(dice, B => self.remove::<B>(entity)),
            90..120 => self.despawn(entity, dice),
            120..130 => kind!(dice.below(KINDS), T => self.write::<T>(entity, byte)),
            130..155 => pick!(dice.below(4), T in [Byte, Triple, Flag, Mixed] => {
                self.set_enabled::<T>(entity, dice.below(3) == 0)
            }),
            155..160 => self.set_entity_enabled(entity, dice.flip()),
            160..230 => self.query(dice),
            230..GENTLE_ROLLS => self.take_checkpoint(),
            GENTLE_ROLLS => self.age(dice),
            _ => self.clear(),
        }
    }

    /// Spawns one entity.
    pub(crate) fn grow(&mut self, dice: &mut Dice) {
        let byte = dice.byte();
        parcel!(dice, B => self.spawn::<B>(byte));
    }

    /// Drops the world, which must drop every value, and says what the trial covered.
    pub fn finish(self) -> Coverage {
        drop(self.world);
        assert_eq!(self.ledger.balance(), (0, 0));
        self.coverage
    }

    pub(crate) fn pick_entity(&self, dice: &mut Dice) -> Entity {
        let living = self.model.living().count();
        if living != 0 && dice.below(8) != 0 {
            let slot = self.model.living().nth(dice.below(living));
            return self.model.entity(slot.expect("there are that many"));
        }
        if let Some(entity) = self.old_handles[dice.below(8)].filter(|_| dice.flip()) {
            return entity;
        }
        let index = [dice.below(2 * MAX_ENTITIES) as u32, dice.next(), u32::MAX][dice.below(3)];
        let generation = [dice.below(8) as u32, u32::MAX][dice.below(2)] | 1;
        Entity::from_bits(u64::from(generation) << 32 | u64::from(index)).expect("it is odd")
    }

    fn expect<T: PartialEq + core::fmt::Debug>(
        &mut self,
        actual: Result<T, Error>,
        expected: Result<T, Error>,
    ) {
        assert_eq!(actual, expected);
        let coverage = &mut self.coverage;
        *match actual {
            Ok(_) => return,
            Err(Error::Full {
                pool: Pool::Entities,
                ..
            }) => &mut coverage.out_of_entities,
            Err(Error::Full {
                pool: Pool::Chunks, ..
            }) => &mut coverage.out_of_chunks,
            Err(Error::Full { .. }) => &mut coverage.out_of_archetypes,
            Err(Error::RowTooLarge { .. }) => &mut coverage.row_too_large,
            Err(Error::NoSuchEntity(_)) => &mut coverage.dead_handle,
            Err(_) => &mut coverage.missing_component,
        } += 1;
    }

    fn spawn<B: Parcel>(&mut self, byte: u8) {
        let room = self.model.require_entities(B::KINDS, 1);
        if room.is_ok() && self.model.own_room() == 0 {
            return;
        }
        let actual = self.world.spawn(B::pack(byte, self.ledger));
        let expected = room.map(|()| self.model.spawn(B::KINDS, byte));
        self.expect(actual.map_err(|rejected| intact(rejected, byte)), expected);
    }

    fn spawn_batch<B: Parcel>(&mut self, dice: &mut Dice, first: u8) {
        let mut count = dice.below(70);
        if self.model.require_entities(B::KINDS, count).is_ok() {
            count = count.min(self.model.own_room());
        }
        let expected = self.model.require_entities(B::KINDS, count);
        let (ledger, bytes) = (self.ledger, (0..count).map(|n| first.wrapping_add(n as u8)));
        let actual = match self
            .world
            .spawn_batch(bytes.clone().map(|byte| B::pack(byte, ledger)))
        {
            Ok(spawned) => {
                assert_eq!((spawned.len(), expected), (count, Ok(())));
                assert!(spawned.eq(bytes.map(|byte| self.model.spawn(B::KINDS, byte))));
                Ok(())
            }
            Err(Rejected { error, value }) => {
                assert_eq!(value.len(), count);
                Err(error)
            }
        };
        self.expect(actual, expected);
    }

    fn insert<B: Parcel>(&mut self, entity: Entity, byte: u8) {
        let actual = self.world.insert(entity, B::pack(byte, self.ledger));
        let model = &mut self.model;
        let expected = model.find(entity).and_then(|slot| {
            model.reshape(slot, model.slots[usize::from(slot)].set | B::KINDS)?;
            model.write(slot, B::KINDS, byte);
            Ok(())
        });
        self.expect(actual.map_err(|rejected| intact(rejected, byte)), expected);
    }

    fn remove<B: Parcel>(&mut self, entity: Entity) {
        let actual = self.world.remove::<B>(entity);
        let model = &mut self.model;
        let expected = model.find(entity).and_then(|index| {
            let slot = model.slots[usize::from(index)];
            if let Some(kind) = B::first_outside(slot.set) {
                return Err(Error::MissingComponent(facts(kind).name));
            }
            if let Ok(parcel) = &actual {
                parcel.unpack(&mut |kind, byte| assert_eq!(byte, slot.bytes[kind]));
            }
            model.reshape(index, slot.set & !B::KINDS)
        });
        self.expect(actual.map(drop), expected);
    }

    fn despawn(&mut self, entity: Entity, dice: &mut Dice) {
        let actual = self.world.despawn(entity);
        let expected = self.model.find(entity).map(|slot| self.model.despawn(slot));
        self.expect(actual, expected);
        self.old_handles[dice.below(8)] = Some(entity);
    }

    pub(crate) fn clear(&mut self) {
        self.world.clear();
        for old in 0.. {
            let Some(slot) = self.model.living().next_back() else {
                break;
            };
            self.old_handles[old % 8] = Some(self.model.entity(slot));
            self.model.despawn(slot);
        }
    }

    fn write<T: Value>(&mut self, entity: Entity, byte: u8)
    where
        Zoo: Has<T>,
    {
        let value = self.world.get_mut::<T>(entity);
        let actual = value.map(|mut value| *value = T::new(byte, self.ledger));
        let slot = self.model.find_with(entity, T::KIND);
        let expected = slot.map(|slot| self.model.write(slot, 1 << T::KIND, byte));
        self.expect(actual, expected);
    }

    fn set_enabled<T: Value + Enableable>(&mut self, entity: Entity, enabled: bool)
    where
        Zoo: Has<T>,
    {
        let actual = self.world.set_enabled::<T>(entity, enabled);
        let slot = self.model.find_with(entity, T::KIND);
        let expected = slot.map(|slot| self.model.switch(slot, 1 << T::KIND, enabled));
        self.expect(actual, expected);
    }

    fn set_entity_enabled(&mut self, entity: Entity, enabled: bool) {
        let actual = self.world.set_entity_enabled(entity, enabled);
        let slot = self.model.find(entity);
        let expected = slot.map(|slot| self.model.switch(slot, WHOLE, enabled));
        self.expect(actual, expected);
    }

    fn take_checkpoint(&mut self) {
        self.checkpoint = self.world.checkpoint();
        for table in &mut self.model.tables {
            table.changed.fill(0);
        }
    }

    /// Rarely, or a long trial would run out of slots for good.
    fn age(&mut self, dice: &mut Dice) {
        if dice.below(4) == 0 {
            let lives = 1 + dice.below(20) as u32;
            self.world.age_free_slots(lives);
            self.model.age(lives);
        }
    }

    pub(crate) fn compare(&mut self) {
        self.world.check().unwrap();
        assert_eq!(self.world.len(), self.model.living().count());
        self.compare_usage();
        for entity in self.old_handles.into_iter().flatten() {
            assert_eq!(self.world.contains(entity), self.model.find(entity).is_ok());
        }

        let mut all = self.world.view_filtered::<Entity, IncludeDisabled>();
        let mut chunks = all.chunks();
        let mut owned = (0, 0);
        for table in &self.model.tables {
            self.coverage.several_chunks += u32::from(table.changed.len() > 1);
            for (rows, &changed) in table.rows.chunks(table.rows_per_chunk).zip(&table.changed) {
                let mut chunk = chunks
                    .next()
                    .expect("the world has every chunk of the model");
                assert_eq!(
                    chunk.order_version() > self.checkpoint,
                    changed & WHOLE != 0
                );
                let (mask, entities) = chunk.columns();
                assert_eq!(mask, None);
                assert!(
                    entities
                        .iter()
                        .eq(rows.iter().map(|&slot| self.model.entity(slot)))
                );
                for &index in rows {
                    self.compare_entity(index, changed);
                    if table.set >> Owner::KIND & 1 == 1 {
                        let byte = self.model.slots[usize::from(index)].bytes[Owner::KIND];
                        owned = (owned.0 + 1, owned.1 + u32::from(byte));
                    }
                }
            }
        }
        assert!(chunks.next().is_none());
        assert_eq!(self.ledger.balance(), owned);
        self.coverage.retired_slot += u32::from(self.model.retired() != 0);
    }

    fn compare_usage(&self) {
        let (usage, model, limits) = (self.world.usage(), &self.model, self.model.limits);
        let pools = [usage.entities, usage.chunks, usage.archetypes];
        let expected = [
            [self.world.len(), model.slots.len(), limits.entities],
            [model.chunks(), model.peaks[0], limits.chunks],
            [model.tables.len(), model.peaks[1], limits.archetypes],
        ];
        assert_eq!(
            pools.map(|pool| [pool.used, pool.peak, pool.limit].map(|n| n as usize)),
            expected
        );
        let actual = self
            .world
            .archetypes()
            .map(|it| [it.entities, it.chunks, it.rows_per_chunk].map(|n| n as usize));
        let tables = model.tables.iter();
        assert!(actual.eq(tables.map(|it| [it.rows.len(), it.changed.len(), it.rows_per_chunk])));
    }

    fn compare_entity(&self, index: u8, changed: u16) {
        let (world, entity) = (&self.world, self.model.entity(index));
        let slot = self.model.slots[usize::from(index)];
        assert_eq!(
            world.is_entity_enabled(entity),
            Ok(slot.disabled & WHOLE == 0)
        );
        for kind in 0..KINDS {
            let has = slot.set >> kind & 1 == 1;
            let actual = kind!(kind, T => {
                assert_eq!(world.has::<T>(entity), has);
                let byte = world.get::<T>(entity).ok().map(|value| value.byte());
                byte.zip(world.version_of::<T>(entity).ok())
            });
            let actual = actual.map(|(byte, version)| (byte, version > self.checkpoint));
            let expected = has.then_some((slot.bytes[kind], changed >> kind & 1 == 1));
            assert_eq!(actual, expected, "{} of {entity}", facts(kind).name);
        }
        for index in 0..4 {
            let (kind, actual) = pick!(index, T in [Byte, Triple, Flag, Mixed] => {
                (T::KIND, world.is_enabled::<T>(entity).ok())
            });
            let expected = (slot.set >> kind & 1 == 1).then_some(slot.disabled >> kind & 1 == 0);
            assert_eq!(
                actual,
                expected,
                "the bit of {} of {entity}",
                facts(kind).name
            );
        }
    }
}

/// The error, once the bundle that came back with it is seen to be whole.
fn intact<B: Parcel>(rejected: Rejected<B>, sent: u8) -> Error {
    rejected.value.unpack(&mut |kind, byte| {
        assert_eq!(byte, if facts(kind).row_bytes == 0 { 0 } else { sent });
    });
    rejected.error
}
