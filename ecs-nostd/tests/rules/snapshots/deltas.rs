//! Keeping a second world in step by what has changed.

use ecs_nostd::snapshot::{Base, Error, Mapping};
use ecs_nostd::{ChildOf, Entity, World};

use super::fleet::*;
use crate::common::scaled;

/// A world and its base.
struct Side(World<Fleet>, Base);

impl Side {
    fn new(chunk_bytes: usize) -> Self {
        Self(world(chunk_bytes), Base::NONE)
    }

    fn changes(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        SAVED
            .save_changes(&mut self.0, &mut self.1, &mut bytes)
            .unwrap();
        bytes
    }

    fn apply(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let before = save(&self.0);
        SAVED
            .apply(&mut self.0, &mut self.1, bytes)
            .map(drop)
            .map_err(|error| {
                assert!(!error.emptied && save(&self.0) == before, "{error}");
                error.cause
            })
    }
}

#[test]
fn deltas_leave_a_world_as_a_whole_snapshot_would() {
    for seed in 0..scaled(48, 1) {
        let sizes = [[384, 384], [384, 2048], [2048, 384]];
        let [mut sender, mut receiver] = sizes[seed as usize % 3].map(Side::new);
        let (mut dice, mut whole) = (Dice::new(seed), world(512));
        dice.uses_pins = seed % 4 == 0;
        for round in 0..scaled(60, 3) {
            let most = if round % 10 == 0 { 40 } else { 4 };
            (0..dice.below(most)).for_each(|_| change(&mut sender.0, &mut dice));
            let applied = receiver.apply(&sender.changes());
            assert_eq!(applied, Ok(()), "seed {seed}, round {round}");
            assert_eq!(receiver.1.checksum(), sender.1.checksum());
            SAVED.load(&mut whole, &save(&sender.0)).unwrap();
            assert_eq!(
                state(&receiver.0),
                state(&whole),
                "seed {seed}, round {round}"
            );
            assert!(
                save(&receiver.0) == save(&whole),
                "seed {seed}, round {round}"
            );
        }
    }
}

fn in_step(count: i32) -> (Side, Side, Vec<Entity>) {
    let (mut sender, mut receiver) = (Side::new(384), Side::new(1024));
    let bundles = (0..count).map(|n| (Place { x: 1, y: n }, Fuel(1 << 30)));
    let all = sender.0.spawn_batch(bundles).unwrap().collect();
    receiver.apply(&sender.changes()).unwrap();
    (sender, receiver, all)
}

#[test]
fn a_delta_is_as_small_as_the_chunks_that_have_changed() {
    let (mut sender, mut receiver, all) = in_step(400);
    let whole = save(&sender.0).len();
    let mut len = |change: &dyn Fn(&mut World<Fleet>)| {
        change(&mut sender.0);
        let delta = sender.changes();
        receiver.apply(&delta).unwrap();
        assert_eq!(state(&receiver.0), state(&sender.0));
        delta.len()
    };
    assert!(len(&|_| ()) < whole / 15);
    assert!(len(&|world| world.get_mut::<Fuel>(all[77]).unwrap().0 = 5) < whole / 10);
    assert!(len(&|world| world.despawn(all[77]).unwrap()) < whole / 5);
    assert!(len(&|world| world.relate(all[1], ChildOf, all[2]).unwrap()) < whole / 15);
    // Only the column that is written is sent.
    assert!(len(&|world| world.query::<&mut Fuel>().for_each(|fuel| fuel.0 = 1)) < whole / 2);
}

#[test]
fn a_delta_repeats_no_free_slot_unless_it_has_had_an_entity_since() {
    let (mut sender, mut receiver, all) = in_step(400);
    let mut len = |change: &dyn Fn(&mut World<Fleet>)| {
        change(&mut sender.0);
        let delta = sender.changes();
        receiver.apply(&delta).unwrap();
        assert!(save(&receiver.0) == save(&sender.0));
        delta.len()
    };
    // A free slot takes three bytes or more.
    assert!(len(&|world| all.iter().for_each(|&it| world.despawn(it).unwrap())) > 3 * 400);
    assert!(len(&|_| ()) < 400);
    let come_and_go = |world: &mut World<Fleet>, count| {
        let batch: Vec<_> = world.spawn_batch((0..count).map(Fuel)).unwrap().collect();
        batch.into_iter().for_each(|it| world.despawn(it).unwrap());
    };
    assert!(len(&|world| come_and_go(world, 1)) < 400);
    assert!(len(&|world| come_and_go(world, 400)) > 3 * 400);
}

#[test]
fn a_delta_for_another_base_is_refused() {
    let (mut sender, mut receiver, all) = in_step(scaled(400, 20));
    let [first, second] = [1, 2].map(|fuel| {
        sender.0.insert(all[0], Fuel(fuel)).unwrap();
        sender.changes()
    });
    assert_eq!(Side::new(384).apply(&first), Err(Error::WrongBase));
    assert_eq!(receiver.apply(&second), Err(Error::WrongBase));
    assert_eq!(
        receiver.apply(&first[..first.len() - 1]),
        Err(Error::Truncated)
    );
    assert_eq!(receiver.apply(&first), Ok(()));
    assert_eq!(receiver.apply(&first), Err(Error::WrongBase));
    assert_eq!(receiver.apply(&second), Ok(()));
    assert_eq!(state(&receiver.0), state(&sender.0));
}

#[test]
fn a_receiver_that_has_changed_refuses_deltas_until_it_gets_a_whole_snapshot() {
    let mut refused = 0;
    for seed in 0..scaled(300, 2) {
        let (mut sender, mut receiver) = (Side(grown(seed, 60, 384), Base::NONE), Side::new(512));
        receiver.apply(&sender.changes()).unwrap();
        change(&mut receiver.0, &mut Dice::new(!seed));
        if let Err(error) = receiver.apply(&sender.changes()) {
            assert_eq!(error, Error::WrongBase, "seed {seed}");
            (sender.1, refused) = (Base::NONE, refused + 1);
            receiver.apply(&sender.changes()).unwrap();
        }
        assert_eq!(state(&receiver.0), state(&sender.0), "seed {seed}");
    }
    assert!(refused > scaled(100, 0));
}

#[test]
fn a_sender_can_go_back_to_the_base_that_the_receiver_has_confirmed() {
    for seed in 0..scaled(20, 1) {
        let (mut sender, mut receiver, mut dice) =
            (Side::new(384), Side::new(512), Dice::new(seed));
        for _ in 0..scaled(60, 5) {
            (0..5).for_each(|_| change(&mut sender.0, &mut dice));
            let (confirmed, delta) = (sender.1, sender.changes());
            if dice.below(2) == 0 {
                sender.1 = confirmed;
            } else {
                receiver.apply(&delta).unwrap();
                assert_eq!(state(&receiver.0), state(&sender.0), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_sender_that_loads_a_snapshot_stays_in_step() {
    for seed in 0..scaled(100, 1) {
        let (mut sender, mut receiver) = (Side(grown(seed, 80, 384), Base::NONE), Side::new(512));
        receiver.apply(&sender.changes()).unwrap();
        // An earlier, a later or an unrelated state.
        let other = grown(seed + seed % 2, [60, 80, 100][seed as usize % 3], 384);
        SAVED.load(&mut sender.0, &save(&other)).unwrap();
        receiver.apply(&sender.changes()).unwrap();
        assert_eq!(state(&receiver.0), state(&other), "seed {seed}");
        assert_eq!(receiver.0.spawn(()), sender.0.spawn(()), "seed {seed}");
    }
}

#[test]
fn a_receiver_needs_no_more_room_than_the_sender() {
    for seed in 0..scaled(30, 1) {
        let tight = || {
            Side(
                World::boxed(roomy(384).chunks(6).entities(40)).unwrap(),
                Base::NONE,
            )
        };
        let (mut sender, mut receiver, mut dice) = (tight(), tight(), Dice::new(seed));
        for _ in 0..scaled(50, 4) {
            (0..8).for_each(|_| change(&mut sender.0, &mut dice));
            assert_eq!(receiver.apply(&sender.changes()), Ok(()), "seed {seed}");
            assert_eq!(state(&receiver.0), state(&sender.0), "seed {seed}");
        }
    }
}

#[test]
fn a_failed_save_keeps_its_base_and_only_apply_takes_a_delta() {
    let (mut sender, mut receiver, all) = in_step(scaled(400, 20));
    sender.0.despawn(all[0]).unwrap();
    let failed = SAVED.save_changes(&mut sender.0, &mut sender.1, &mut [0; 20][..]);
    assert_eq!(failed, Err(Error::NoRoom));

    let (delta, world) = (sender.changes(), &mut world(512));
    let loaded = SAVED.load(world, &delta).err();
    let streamed = SAVED.load_stream(world, &delta[..]).err();
    let merged = SAVED.merge(world, &delta, &mut [Mapping::EMPTY; 400]).err();
    for error in [loaded, streamed, merged] {
        assert!(matches!(error.unwrap().cause, Error::Misuse(_)));
    }
    receiver.apply(&delta).unwrap();
    assert_eq!(state(&receiver.0), state(&sender.0));
}
