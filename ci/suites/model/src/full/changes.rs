//! The steps that change one entity, or make a batch.

use ecs_nostd::{Entity, Error, Rejected, Spawned};
use heapless::Vec;

use super::coverage::Case;
use super::members::{
    Aim, Blink, Bulky, Cache, Heat, KINDS, Owned, Part, Pin, Pose, Set, Stock, Team, Zone,
};
use super::model::Key;
use super::parcels::{Cached, Parcel, intact};
use super::trial::Step;
use crate::components::pick;

/// [`pick!`] among bundles. The first few come more often, so that chunks fill.
macro_rules! parcel {
    ($dice:expr, $B:ident => $body:expr) => {{
        let index = if $dice.below(3) == 0 { $dice.below(4) } else { $dice.below(1000) };
        pick!(index, $B in [
            (Heat,), (Team,), (Blink, Heat), (Aim,), (), (Owned,), (Cached,), (Pin, Heat),
            (Zone, Team), (Pose, Zone), (Bulky,), (Owned, Pose, Cached, Aim, Heat),
            (Bulky, Pin, Team, Pose, Cached)
        ] => $body)
    }};
}

impl<const N: usize> Step<'_, N> {
    /// Makes one random change, most of them to `entity`.
    #[inline(never)]
    pub fn change(&mut self, entity: Entity) {
        match self.dice.below(160) {
            0..13 => self.spawn(),
            13..21 => self.spawn_batch(),
            21..41 => self.insert(entity),
            41..56 => self.remove(entity),
            56..68 => self.despawn(entity),
            68..73 => self.write(entity),
            73..90 => self.set_enabled(entity),
            90..96 => self.set_entity_enabled(entity),
            96..102 => self.set_prefab(entity),
            102..114 => self.instantiate(entity),
            114..154 => self.relate(entity),
            _ => self.unrelate(entity),
        }
    }

    #[inline(never)]
    #[allow(clippy::unit_arg, reason = "`()` is one of the bundles")]
    pub fn spawn(&mut self) {
        if !self.model.can_follow(1) {
            return;
        }
        let stock = self.stock;
        let (set, actual) = parcel!(self.dice, B => {
            (B::SET, self.world.spawn(B::pack(stock)).map_err(|it| intact(it, stock)))
        });
        let expected = self.model.spawn(set, stock);
        let expected = expected.map(|slot| self.model.entity(slot));
        self.coverage.agree((Case::Spawn, true), actual, expected);
    }

    #[inline(never)]
    fn spawn_batch(&mut self) {
        let most = [5, 12, N][self.dice.below(3)];
        let (count, stock) = (self.dice.below(most), self.stock);
        if !self.model.can_follow(count) {
            return;
        }
        // The shared values stay the same, and the others do not.
        let stocks = (0..count).map(|n| Stock {
            byte: stock.byte % 6 + (n % 40) as u8 * 6,
            ..stock
        });
        let (world, mut made) = (&mut *self.world, Vec::<Entity, N>::new());
        macro_rules! batch {
            ($B:ty) => {{
                let outcome = world.spawn_batch(stocks.clone().map(<$B>::pack));
                (<$B>::SET, collect(outcome, count, &mut made))
            }};
            ($B:ty, $C:ty) => {{
                let bundles = stocks.clone().map(<$B>::pack);
                let outcome = world.spawn_batch_sharing(<$C>::pack(stock), bundles);
                (<$B>::SET | <$C>::SET, collect(outcome, count, &mut made))
            }};
        }
        let (set, actual): (Set, _) = match self.dice.below(5) {
            0 => batch!((Blink, Heat)),
            1 => batch!((Heat, Cached)),
            2 => batch!((Heat,), (Team,)),
            3 => batch!((Owned, Pin, Heat), (Team,)),
            _ => batch!((Pose, Cached), (Zone, Team)),
        };

        let model = &mut *self.model;
        let expected = match count {
            0 => Ok(()),
            _ => model.require(Key::default().with(set, stock.byte), count, count),
        };
        let case = match set & Team::BIT {
            0 => Case::SpawnBatch,
            _ => Case::SpawnBatchSharing,
        };
        self.coverage.agree((case, count != 0), actual, expected);
        for (entity, stock) in made.into_iter().zip(stocks) {
            let slot = model.spawn(set, stock);
            assert_eq!(Ok(entity), slot.map(|slot| model.entity(slot)));
        }
    }

    #[inline(never)]
    #[allow(clippy::unit_arg, reason = "`()` is one of the bundles")]
    pub fn insert(&mut self, entity: Entity) {
        let stock = self.stock;
        let (set, actual) = parcel!(self.dice, B => {
            (B::SET, self.world.insert(entity, B::pack(stock)).map_err(|it| intact(it, stock)))
        });
        let slot = self.model.find(entity);
        let expected = slot.and_then(|slot| self.model.insert(slot, set, stock));
        self.coverage.agree((Case::Insert, true), actual, expected);
    }

    #[inline(never)]
    fn remove(&mut self, entity: Entity) {
        let mut taken = [None; KINDS];
        let (order, set, actual) = parcel!(self.dice, B => {
            let unpack = |parcel: B| parcel.unpack(&mut |kind, byte| taken[kind] = Some(byte));
            (B::ORDER, B::SET, self.world.remove::<B>(entity).map(unpack))
        });
        let expected = self.model.find_with(entity, order).and_then(|slot| {
            let mut bytes = taken.into_iter().zip(self.model[slot].bytes);
            assert!(bytes.all(|(taken, held)| taken.is_none_or(|byte| byte == held)));
            self.model.remove(slot, set)
        });
        self.coverage.agree((Case::Remove, true), actual, expected);
    }

    fn despawn(&mut self, entity: Entity) {
        let (actual, slot) = (self.world.despawn(entity), self.model.find(entity));
        let count = slot.map(|slot| self.model.despawn(&[slot]));
        self.coverage.note(Case::Cascade, count.unwrap_or(0) > 2);
        self.coverage
            .agree((Case::Despawn, true), actual, count.map(drop));
        self.memory.entities[self.dice.below(4)] = entity;
    }

    #[inline(never)]
    pub fn clear(&mut self) {
        self.world.clear();
        let slots: Vec<u8, N> = self.model.living().rev().collect();
        self.coverage
            .note(Case::Clear, self.model.despawn(&slots) != 0);
    }

    fn write(&mut self, entity: Entity) {
        let stock = self.stock;
        let (kind, actual) = pick!(self.dice.below(4), T in [Heat, Owned, Aim, Cache] => {
            (T::KIND, self.world.get_mut::<T>(entity).map(|value| *value = T::new(stock)))
        });
        let slot = self.model.find_with(entity, &[kind]);
        let expected = slot.map(|slot| self.model.write(slot, 1 << kind, stock));
        self.coverage.agree((Case::Write, true), actual, expected);
    }

    fn set_enabled(&mut self, entity: Entity) {
        let enabled = self.dice.below(4) == 0;
        let (kind, actual) = pick!(self.dice.below(4), T in [Heat, Pose, Blink, Owned] => {
            (T::KIND, self.world.set_enabled::<T>(entity, enabled))
        });
        let slot = self.model.find_with(entity, &[kind]);
        let expected = slot.map(|slot| self.model.set_enabled(slot, kind, enabled));
        self.coverage
            .agree((Case::SetEnabled, true), actual, expected);
    }

    fn set_entity_enabled(&mut self, entity: Entity) {
        let enabled = self.dice.below(3) == 0;
        let actual = self.world.set_entity_enabled(entity, enabled);
        let slot = self.model.find(entity);
        let expected = slot.map(|slot| self.model.set_entity_enabled(slot, enabled));
        self.coverage
            .agree((Case::SetEntityEnabled, true), actual, expected);
    }
}

/// Puts the handles of a batch of `count` in `made`, or sees that a refused batch is untouched.
fn collect<const N: usize>(
    outcome: Result<Spawned<'_>, Rejected<impl ExactSizeIterator>>,
    count: usize,
    made: &mut Vec<Entity, N>,
) -> Result<(), Error> {
    let outcome = outcome.inspect_err(|rejected| assert_eq!(rejected.value.len(), count));
    made.extend(outcome?);
    assert_eq!(made.len(), count);
    Ok(())
}
