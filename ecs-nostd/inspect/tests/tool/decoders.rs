//! Seeded random input for all that the host decodes.

use ecs_inspect::model::{Owner, Query};
use ecs_inspect::text::printable;
use ecs_inspect::{Device, Error, Snapshot, Source, dot};
use ecs_nostd::snapshot::json::seal;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::board::{Board, connect};
use crate::firmware::schedule;
use crate::program::assert_harmless;
use crate::screen::Screen;

/// Where bytes are changed, to what, and how.
type Mutation = (Index, u8, u8);

fn mutations() -> impl Strategy<Value = Vec<Mutation>> {
    // Small bytes are likely to mean something.
    let byte = prop_oneof![0..12_u8, any::<u8>()];
    vec((any::<Index>(), byte, 0..6_u8), 1..4)
}

fn mutate(bytes: &mut Vec<u8>, mutations: &[Mutation]) {
    for &(place, byte, way) in mutations {
        let place = place.index(bytes.len() + 1);
        match way {
            0 => bytes.truncate(place),
            1 => bytes.insert(place, byte),
            2 => _ = bytes.splice(place..place, [0xff, 0xff, 0xff, 0xff, byte]),
            _ => bytes
                .iter_mut()
                .skip(place)
                .take(1)
                .for_each(|old| *old = byte),
        }
    }
}

/// Does one of the things that a device can be asked for.
fn operate(device: &mut Device, operation: u8) -> Result<(), Error> {
    let ship = "0".parse()?;
    match operation {
        0 => drop((device.worlds()?, device.memory()?, device.resources()?)),
        1 => drop(device.archetypes()?),
        2 => drop(device.entity(ship)?),
        3 => drop(device.systems()?),
        4 => assert_harmless(&device.dot()?),
        5 => drop(device.set(Owner::Entity(ship), "Mode.Patrol.route.0", "1")?),
        6 => drop(Snapshot::new("saved", device.snapshot()?)?),
        _ => {
            let mut next = Some(0);
            while let Some(from) = next {
                next = device.entities(&Query::default(), from)?.next;
                assert!(next.is_none_or(|next| next > from));
            }
        }
    }
    Ok(())
}

#[test]
fn each_operation_succeeds_on_a_sound_device() {
    let mut device = connect(Board::still().peer(), None).unwrap();
    for operation in 0..8 {
        assert_eq!(
            operate(&mut device, operation).map_err(|error| error.to_string()),
            Ok(())
        );
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_forged_answer_is_taken_or_refused_and_never_waited_out(
        operation in 0..8_u8,
        first in 0..8_usize,
        period in select(&[1, 2, 100][..]),
        mutations in mutations(),
    ) {
        let mut answers = 0..;
        let peer = Board::still().forging(move |answer| {
            let since = answers.next().and_then(|count: usize| count.checked_sub(first));
            if since.is_some_and(|since| since % period == 0) {
                mutate(answer, &mutations);
            }
        });
        let outcome = connect(peer, None).and_then(|mut device| operate(&mut device, operation));
        prop_assert!(!outcome.is_err_and(|error| error.is_outage()));
    }

    #[test]
    fn noise_around_the_replies_changes_no_answer(noise in vec(prop_oneof![Just(0), any::<u8>()], 0..300)) {
        let board = Board::still();
        let (ship, mut peer) = ("0".parse().unwrap(), board.peer());
        let expected = connect(board.peer(), None).unwrap().entity(ship).unwrap();
        let noisy = move |bytes: &[u8]| Some([&noise[..], &peer(bytes)?, &noise[..]].concat());
        prop_assert_eq!(connect(noisy, None).unwrap().entity(ship).unwrap(), expected);
    }

    #[test]
    fn a_forged_file_is_refused_or_shown_harmlessly(mutations in mutations()) {
        let bytes = Board::still().with(|firmware| {
            firmware.dismiss_crowd();
            firmware.snapshot()
        });
        // Without the start, and the lengths and checksums of the blocks.
        let mut contents: Vec<u8> = bytes[6..].chunks(260).flat_map(|block| &block[1..block.len() - 4]).copied().collect();
        prop_assert_eq!(seal(&contents), bytes);
        mutate(&mut contents, &mutations);
        if let Ok(snapshot) = Snapshot::new("forged", seal(&contents)) {
            Screen::of(snapshot).types("jj234");
        }
    }

    #[test]
    fn a_forged_graph_is_refused_or_passes_again_as_it_is(mutations in mutations()) {
        let mut graph = String::new();
        schedule().write_dot(&mut graph).unwrap();
        let mut bytes = graph.into_bytes();
        mutate(&mut bytes, &mutations);
        if let Ok(graph) = dot::checked(&String::from_utf8_lossy(&bytes)) {
            assert_harmless(&graph);
            prop_assert_eq!(dot::checked(&graph).unwrap(), graph);
        }
    }

    #[test]
    fn any_text_is_printable_and_keeps_its_meaning_as_json(text in vec(any::<char>(), 0..20)) {
        let text = String::from_iter(text);
        let json = printable(&serde_json::to_string(&text).unwrap());
        assert_harmless(&json);
        prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
