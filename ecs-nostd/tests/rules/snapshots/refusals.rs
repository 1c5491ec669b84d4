//! Input that is refused, with its cause, and what is then left of the world.

use ecs_nostd::snapshot::{Error, Mapping, Seekable};
use ecs_nostd::{ChildOf, Config, Pool, World};
use embedded_io::ErrorKind;

use super::fleet::*;
use super::forged::Fickle;
use super::whole::Slow;
use crate::common::{scaled, thinned};

/// Why `bytes` is refused, by a load and by a merge. Neither may touch `world`.
fn cause(world: &mut World<Fleet>, bytes: &[u8]) -> Error {
    let before = save(world);
    let error = SAVED.load(world, bytes).unwrap_err();
    assert!(!error.emptied);
    let merged = SAVED.merge(world, bytes, &mut [Mapping::EMPTY; 200]).err();
    assert_eq!(merged, Some(error));
    assert_eq!(save(world), before);
    error.cause
}

#[test]
fn a_snapshot_that_is_cut_anywhere_is_truncated() {
    let (bytes, mut world) = (save(&grown(1, 60, 512)), grown(2, 20, 512));
    assert!(bytes.len() > 2 * 260);
    for len in thinned(0..bytes.len(), 131) {
        assert_eq!(cause(&mut world, &bytes[..len]), Error::Truncated);
    }
}

#[test]
fn a_flipped_bit_anywhere_is_found_with_its_block() {
    let (good, mut world) = (save(&grown(1, 60, 512)), grown(2, 20, 512));
    for at in thinned(0..good.len(), 131) {
        let mut bytes = good.clone();
        bytes[at] ^= 1 << (at % 8);
        bytes.extend([0xff; 260]);
        let expected = match at {
            0..4 => Error::NotASnapshot,
            4 => Error::Newer(0x13),
            5 => Error::Newer(0x2003),
            _ => Error::Corrupt((at - (at - 6) % 260) as u64),
        };
        assert_eq!(cause(&mut world, &bytes), expected);
    }
}

#[test]
fn blocks_cannot_change_places() {
    let (mut bytes, mut world) = (save(&grown(1, 400, 512)), grown(2, 20, 512));
    bytes[266..786].rotate_left(260);
    assert_eq!(cause(&mut world, &bytes), Error::Corrupt(266));
}

#[test]
fn errors_say_what_is_wrong() {
    let mut world = world(512);
    let mut message = |bytes: &[u8]| cause(&mut world, bytes).to_string();
    assert_eq!(message(&[0xff; 64]), "this is not a snapshot");
    assert_eq!(
        message(b"ECSS\x04\x00"),
        "the snapshot has format 4, and this release reads up to 3"
    );
}

#[test]
fn it_loads_into_a_world_that_just_holds_it_and_no_smaller() {
    for seed in 0..scaled(20, 1) {
        let mut saved = grown(seed, 200, 512);
        let [a, b] = [0, 1].map(|team| saved.spawn(Team(team)).unwrap());
        let c = saved.spawn(()).unwrap();
        saved.relate(a, ChildOf, c).unwrap();
        saved.relate(b, ChildOf, c).unwrap();
        let (usage, bytes) = (saved.usage(), save(&saved));
        let needs = [
            (Pool::Entities, usage.entities.peak),
            (Pool::Chunks, usage.chunks.used),
            (Pool::Archetypes, usage.archetypes.used),
            (Pool::Edges, usage.edges.unwrap().used),
            (Pool::SharedValues, usage.shared_values.unwrap().used),
        ];
        let less = |short: Option<Pool>| {
            let [entities, chunks, archetypes, edges, values] =
                needs.map(|(pool, need)| need as usize - usize::from(Some(pool) == short));
            let config = Config::new().chunk_bytes(512).entities(entities);
            let config = config.chunks(chunks).archetypes(archetypes.min(chunks));
            World::<Fleet>::boxed(config.edges(edges).shared_values(values)).unwrap()
        };
        let mut exact = less(None);
        for _ in 0..2 {
            SAVED.load(&mut exact, &bytes).unwrap();
            assert_eq!(state(&exact), state(&saved));
        }

        for (pool, need) in needs {
            let mut world = less(Some(pool));
            let own = world.spawn(Fuel(7)).unwrap();
            let error = SAVED.load(&mut world, &bytes).unwrap_err();
            let limit = need - 1;
            let expected = Error::TooLarge(ecs_nostd::Error::Full {
                pool,
                limit,
                needed: limit + 1,
            });
            assert_eq!((error.cause, error.emptied), (expected, false));
            assert_eq!(world.get::<Fuel>(own), Ok(&Fuel(7)));
        }
    }
}

#[test]
fn a_stream_loads_only_into_an_empty_world_and_leaves_it_so_if_it_fails() {
    let (bytes, mut used) = (save(&grown(1, 100, 512)), grown(2, 50, 512));
    let before = state(&used);
    let error = SAVED.load_stream(&mut used, &bytes[..]).unwrap_err();
    assert!(matches!(error.cause, Error::Misuse(_)) && !error.emptied);
    assert_eq!(state(&used), before);

    let mut world = world(512);
    for len in (0..bytes.len())
        .step_by(scaled(7, 211))
        .chain([bytes.len() - 1])
    {
        let error = SAVED.load_stream(&mut world, &bytes[..len]).unwrap_err();
        let message = "the snapshot is cut short; the world is left empty";
        assert_eq!(error.to_string(), message);
        assert_eq!((state(&world), world.next_timer()), ((vec![], None), None));
    }
    SAVED.load_stream(&mut world, &bytes[..]).unwrap();
    assert_eq!(save(&world), bytes);
}

#[test]
fn a_source_that_fails_on_its_second_reading_leaves_the_world_empty() {
    let bytes = save(&grown(1, 100, 512));
    for limit in (0..2 * bytes.len()).step_by(scaled(41, 431)) {
        let mut world = grown(2, 50, 512);
        let before = entities(&world);
        let file = Seekable::new(Slow::new(bytes.clone(), limit)).unwrap();
        let error = SAVED.load(&mut world, file).unwrap_err();
        assert_eq!(error.cause, Error::Io(ErrorKind::TimedOut));
        assert_eq!(error.emptied, limit >= bytes.len());
        let expected = if error.emptied { vec![] } else { before };
        assert_eq!(entities(&world), expected);
    }
}

#[test]
fn a_source_that_changes_is_found_out() {
    let both = || {
        Fickle(
            vec![save(&grown(1, 100, 512)), save(&grown(3, 100, 512))],
            0,
        )
    };
    let mut world = grown(2, 50, 512);
    let before = state(&world);
    let merged = SAVED
        .merge(&mut world, &mut both(), &mut [Mapping::EMPTY; 200])
        .err();
    assert!(matches!(merged.unwrap().cause, Error::Malformed(_)));
    assert_eq!(state(&world), before);

    let error = SAVED.load(&mut world, &mut both()).unwrap_err();
    assert!(matches!(error.cause, Error::Malformed(_)) && error.emptied);
    assert_eq!(entities(&world), []);
}
