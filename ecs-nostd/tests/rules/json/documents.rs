//! Snapshots, read without their schema.

use ecs_nostd::snapshot::json::{Document, seal};
use ecs_nostd::snapshot::{Base, Error, Kind};

use super::fleet::*;
use crate::common::thinned;
use crate::snapshots::forged::unseal;

#[test]
fn a_document_has_all_of_a_snapshot() -> Result<(), Error> {
    let mut bytes = Vec::new();
    let summary = SAVED.save(&loaded(VERSION_1), &mut bytes)?;
    let document = Document::read(&bytes)?;
    let name = |item: usize| document.items[item].name.as_str();
    assert_eq!(
        (document.summary, document.slots, &document.free[..]),
        (summary, 8, &[(6, 8)][..])
    );

    let rows = document
        .entities()
        .map(|(_, row)| (row.entity.index(), row.is_enabled, row.is_prefab));
    assert!(rows.eq([
        (0, true, false),
        (1, true, false),
        (2, true, false),
        (5, true, false),
        (4, false, false),
        (3, true, true)
    ]));
    let (group, ship) = document.entities().next().unwrap();
    let (team, health) = (&group.shared[0], &ship.values[1]);
    assert_eq!(
        (document.items[team.item].kind, &team.bytes[..]),
        (Kind::Shared, &[1][..])
    );
    assert_eq!((name(health.item), health.is_enabled), ("Health", false));
    assert_eq!(
        document.items[health.item]
            .decode(&health.bytes)?
            .to_string(),
        "100"
    );
    assert_eq!(
        document.items[health.item].decode(&[]),
        Err(Error::BadValue(document.items[health.item].name))
    );

    let edges = document
        .edges
        .iter()
        .map(|edge| (name(edge.item), edge.source.index()));
    assert!(edges.eq([
        ("Feeds", 0),
        ("Feeds", 1),
        ("Aims", 1),
        ("ChildOf", 2),
        ("ChildOf", 1)
    ]));
    assert!(document.edges[0].rank > document.edges[1].rank);
    let resources = document
        .resources
        .iter()
        .map(|(item, bytes)| (name(*item), bytes.is_some()));
    assert!(resources.eq([("Score", true), ("Leader", false)]));
    let alarms = &document.queues[0];
    assert_eq!(
        (alarms.now, alarms.pending[0].names, alarms.timers[0].0),
        (Some(1000), 0b101, 1200)
    );
    Ok(())
}

#[test]
fn without_field_names_values_are_bytes() -> Result<(), Error> {
    let mut bytes = Vec::new();
    SAVED
        .saver(&loaded(VERSION_1))
        .without_field_names()
        .finish(&mut bytes)?;
    let json = Document::read(&bytes)?.to_json().unwrap();
    assert!(json.contains(r#""Score": {"$bytes": "fa 01"}"#), "{json}");
    assert!(json.contains(r#"{"entity": "0v7", "names": 5}"#), "{json}");
    assert!(
        SAVED
            .parse_json(json)
            .unwrap_err()
            .to_string()
            .contains("$bytes")
    );
    Ok(())
}

#[test]
fn a_part_of_a_world_makes_a_scene() -> Result<(), Error> {
    let (world, mut bytes) = (loaded(VERSION_1), Vec::new());
    SAVED
        .part_saver(&world, &|entity| world.has::<Frozen>(entity))
        .finish(&mut bytes)?;
    let json = Document::read(&bytes)?.to_json().unwrap();
    assert!(json.contains(r#""whom": "gone 4v3""#), "{json}");
    assert_eq!(loaded(&json).len(), 3);
    Ok(())
}

#[test]
fn a_delta_and_a_damaged_snapshot_are_refused() -> Result<(), Error> {
    let (mut world, mut base, mut whole, mut delta) =
        (loaded(VERSION_1), Base::NONE, Vec::new(), Vec::new());
    SAVED.save_changes(&mut world, &mut base, &mut whole)?;
    SAVED.save_changes(&mut world, &mut base, &mut delta)?;
    assert!(
        Document::read(&delta)
            .unwrap_err()
            .to_string()
            .contains("is a delta")
    );
    for len in thinned(0..whole.len(), 199) {
        assert_eq!(Document::read(&whole[..len]), Err(Error::Truncated));
    }
    whole[20] ^= 1;
    assert_eq!(Document::read(&whole), Err(Error::Corrupt(6)));
    Ok(())
}

#[test]
fn what_a_header_claims_takes_no_memory() -> Result<(), Error> {
    let most = [0xff, 0xff, 0xff, 0xff, 0x0f];
    let document = Document::read(&seal(&[&[0][..], &most, &most, &[0]].concat()))?;
    let expected = "{\n  \"version\": 3,\n  \"entities\": [],\n  \"slots\": 4294967295\n}\n";
    assert_eq!(document.to_json().unwrap(), expected);
    Ok(())
}

#[test]
fn sealing_gives_the_blocks_that_saving_does() {
    let snapshot = saved(&loaded(VERSION_1));
    assert_eq!(seal(&unseal(&snapshot)), snapshot);
    // A full block is never the last.
    assert_eq!(
        [254, 255].map(|len| seal(&vec![0; len]).len()),
        [6 + 259, 6 + 260 + 5]
    );
}
