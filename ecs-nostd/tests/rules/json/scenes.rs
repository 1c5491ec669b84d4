//! Scenes that are right.

use ecs_nostd::snapshot::json::Error;
use ecs_nostd::snapshot::{self, Catalog, Item, Reflect};
use ecs_nostd::{ChildOf, Config, Cursor, Entity, World, schema};
use serde::{Deserialize, Serialize};

use super::fleet::*;
use crate::common::scaled;

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn scene(entities: &str) -> String {
    format!(r#"{{"version": 1, "entities": [{entities}]}}"#)
}

fn handles(entities: impl IntoIterator<Item = Entity>) -> String {
    format!("{:?}", Vec::from_iter(entities))
}

/// Neither the file nor what is asserted of it may ever change.
#[test]
fn version_1_loads() -> Outcome {
    let mut world = world();
    world.insert_resource(None::<Entity>);
    let ids = SAVED.load_json(&mut world, VERSION_1)?;
    world.check()?;
    let [ship, turret, rock, radar, shell, last] = ids.entities().try_into()?;
    assert_eq!(
        format!("{:?}", ids.entities()),
        "[0v7, 1v3, 4v3, 2v3, 3v3, 5v3]"
    );
    assert_eq!(
        [ids.get("radar"), ids.get("4v3"), ids.get("0v7")],
        [Some(radar), Some(rock), None]
    );

    let bits = |entity| {
        world
            .get::<Position>(entity)
            .map(|it| [it.x, it.y].map(f32::to_bits))
    };
    assert_eq!(
        [bits(ship)?, bits(rock)?],
        [[0x3fc0_0000, 0x7fc0_0000], [0xff80_0000, 0x8000_0000]]
    );
    assert_eq!(
        (
            world.get::<Health>(ship)?.0,
            world.is_enabled::<Health>(ship)?
        ),
        (100, false)
    );
    assert_eq!(
        (
            world.get::<Callsign>(ship)?.0.as_str(),
            world.get::<Team>(ship)?.0
        ),
        ("Möwe", 1)
    );
    let cargo = world.get::<Cargo>(ship)?;
    assert_eq!(
        (
            &cargo.crates[..],
            cargo.tonnes.to_bits(),
            cargo.serial.get()
        ),
        (&[3, 4][..], 0x2_4000, u64::MAX)
    );
    assert_eq!(world.get::<Order>(turret)?, &Order::Attack { whom: rock });
    assert_eq!(
        world.get::<Order>(radar)?,
        &Order::Follow(Entity::from_bits(5 << 32).unwrap())
    );
    assert_eq!(
        world.get::<Order>(last)?,
        &Order::Follow(Entity::PLACEHOLDER)
    );
    assert!(world.is_prefab(shell)? && world.has::<Bounds>(shell) && world.has::<Frozen>(turret));
    assert!(!world.is_entity_enabled(rock)? && world.is_entity_enabled(ship)?);

    assert!(
        world
            .links::<Feeds>(radar)?
            .incoming()
            .eq([(turret, &Feeds(30)), (ship, &Feeds(20))])
    );
    assert_eq!(world.links::<Aims>(turret)?.target(), Some(rock));
    assert!(world.links::<ChildOf>(ship)?.sources().eq([radar, turret]));
    assert_eq!(world.resource::<u32>(), Ok(&250));
    assert!(world.resource::<Option<Entity>>().is_err());

    assert_eq!(world.next_timer(), Some(1200));
    world.set_time(1200);
    let [mut alarms, mut pings] = [Cursor::new(), Cursor::new()];
    let alarms = world
        .signal_reader::<Alarm>(&mut alarms)
        .map(|(entity, names)| (entity, names.bits()));
    assert_eq!(Vec::from_iter(alarms), [(ship, 0b101), (turret, 0b100)]);
    assert!(
        world
            .signal_reader::<Ping>(&mut pings)
            .map(|(entity, _)| entity)
            .eq([radar])
    );
    // Slot 7 is retired.
    assert_eq!(handles([world.spawn(())?, world.spawn(())?]), "[6v9, 8v1]");
    Ok(())
}

#[test]
fn version_3_loads_as_version_1_does() {
    let scene = include_str!("../../scenes/version-3.json");
    assert_eq!(saved(&loaded(scene)), saved(&loaded(VERSION_1)));
}

#[test]
fn what_is_short_takes_one_line() -> Outcome {
    let mut world = world();
    let gone = world.spawn(())?;
    let ship = world.spawn((
        Position {
            x: 0.1,
            y: f32::INFINITY,
        },
        Health(3),
        Order::Follow(gone),
    ))?;
    let turret = world.spawn((Frozen, Pin))?;
    world.relate(turret, ChildOf, ship)?;
    world.despawn(gone)?;
    world.insert_resource(Some(ship));
    let expected = r#"{
  "version": 3,
  "entities": [
    {
      "id": "1v1",
      "components": {
        "Position": {"x": 0.1, "y": "inf"},
        "Health": 3,
        "Order": {"Follow": "gone 0v1"}
      }
    },
    {"id": "2v1", "components": {"Frozen": {}}}
  ],
  "relations": {
    "ChildOf": [
      {"source": "2v1", "target": "1v1"}
    ]
  },
  "resources": {
    "Leader": "1v1"
  },
  "absent": ["Score"],
  "free": ["0v2"]
}
"#;
    let scene = SAVED.to_json(&world)?;
    assert_eq!(
        scene.split_once(",\n  \"types\": {").unwrap().0.to_owned() + "\n}\n",
        expected
    );
    assert!(
        scene.contains("\n    \"Leader\": {\"type\": {\"option\": \"Entity\"}}"),
        "{scene}"
    );
    Ok(())
}

#[test]
fn a_file_loads_the_same_however_an_editor_saves_it() -> Outcome {
    let expected = SAVED.parse_json(VERSION_1)?;
    // This sorts the keys, and takes out all spaces.
    let sorted = serde_json::from_str::<serde_json::Value>(VERSION_1)?.to_string();
    for json in [
        format!("\u{feff}{VERSION_1}"),
        VERSION_1.replace('\n', "\r\n"),
        VERSION_1.replace('\n', "\r").replace("  ", "\t"),
        format!("\n\n{}\n", VERSION_1.replace(':', " :\n")),
        VERSION_1
            .replace('ö', "\\u00f6")
            .replace("Health", "\\u0048ealth"),
        sorted,
    ] {
        assert_eq!(SAVED.parse_json(&json)?, expected, "{json}");
    }
    Ok(())
}

#[test]
fn entities_in_any_order_share_their_archetypes() -> Outcome {
    let entity = |n| format!(r#"{{"components": {{"Team": {}, "Health": {n}}}}}"#, n % 2);
    let json = scene(&Vec::from_iter((0..6).map(entity)).join(","));
    let mut world = World::boxed(
        Config::new()
            .chunks(2)
            .entities(6)
            .edges(1)
            .shared_values(2),
    )?;
    SAVED.load_json(&mut world, json)?;
    assert_eq!(handles(world.entities()), "[0v1, 2v1, 4v1, 1v1, 3v1, 5v1]");
    Ok(())
}

#[test]
fn the_slot_of_a_deleted_entity_is_free_and_no_stale_handle_comes_alive() -> Outcome {
    let mut world = loaded(&scene(
        r#"{"id": "2v1", "components": {"Order": {"Follow": "gone 1v7"}}}, {"id": "new"}"#,
    ));
    assert_eq!(handles(world.entities()), "[2v1, 0v3]");
    assert_eq!(handles([world.spawn(())?, world.spawn(())?]), "[1v9, 3v1]");
    let world = loaded(&scene(
        r#"{"components": {"Order": {"Follow": "gone 0v1"}}}"#,
    ));
    assert_eq!(handles(world.entities()), "[0v3]");
    Ok(())
}

#[test]
fn a_merge_gives_new_handles() -> Outcome {
    let mut world = loaded(VERSION_1);
    world.insert_resource(7_u32);
    let ids = SAVED.merge_json(&mut world, VERSION_1)?;
    world.check()?;
    let [ship, turret, rock, radar] =
        ["ship", "turret", "4v3", "radar"].map(|id| ids.get(id).unwrap());
    assert_eq!((world.len(), world.resource::<u32>()), (12, Ok(&7)));
    assert_ne!(rock.to_string(), "4v3");
    assert_eq!(world.get::<Order>(turret)?, &Order::Attack { whom: rock });
    assert_eq!(
        world.get::<Order>(radar)?,
        &Order::Follow(Entity::PLACEHOLDER)
    );
    assert!(world.links::<ChildOf>(ship)?.sources().eq([radar, turret]));
    Ok(())
}

#[test]
fn a_scene_that_is_too_large_leaves_the_world_as_it_was() {
    let mut world = loaded(VERSION_1);
    let before = saved(&world);
    for json in [
        scene(&["{}"; 65].join(",")),
        r#"{"version": 1, "slots": 2000000000}"#.into(),
    ] {
        let Err(Error::Load(error)) = SAVED.load_json(&mut world, json) else {
            panic!("it fits");
        };
        assert!(matches!(error.cause, snapshot::Error::TooLarge(_)));
        assert_eq!(saved(&world), before);
    }
}

#[test]
fn an_older_scene_is_migrated_as_a_snapshot_is() -> Outcome {
    #[derive(Serialize, Deserialize, Reflect)]
    struct Alive(bool);
    impl From<Alive> for Health {
        fn from(old: Alive) -> Self {
            Self(old.0.into())
        }
    }
    #[derive(Serialize, Deserialize, Reflect)]
    struct Wired;
    impl From<Wired> for Feeds {
        fn from(_: Wired) -> Self {
            Self(9)
        }
    }
    schema! { Later: Health, Feeds }
    static LATER: Catalog<Later> = Catalog::new(&[
        Item::old_component::<Alive, Health>("Health"),
        Item::old_component::<Alive, Health>("Alive"),
        Item::component::<Health>(),
        Item::relation::<Feeds>(),
        Item::old_relation::<Wired, Feeds>("Feeds"),
        Item::discard("Mood"),
    ]);
    let mut world = World::boxed(Config::new().chunks(3).entities(3).edges(1))?;
    let json = r#"{"version": 1, "relations": {"Feeds": [{"source": "a", "target": "a"}]}, "entities": [
        {"id": "a", "components": {"Health": 5, "Mood": [1]}, "disabled": ["Mood"]},
        {"components": {"Health": true}}, {"components": {"Alive": false}}]}"#;
    let first = LATER.load_json(&mut world, json)?.entities()[0];
    assert!(
        world
            .view::<&Health>()
            .into_iter()
            .map(|it| it.0)
            .eq([5, 1, 0])
    );
    assert!(
        world
            .links::<Feeds>(first)?
            .outgoing()
            .eq([(first, &Feeds(9))])
    );

    for (entity, words) in [
        (
            r#"{"components": {"Health": 1, "Alive": true}}"#,
            "given already",
        ),
        (r#"{"components": {"Health": "much"}}"#, "expected a number"),
        (r#"{"prefab": true}"#, "no `Prefabs`"),
    ] {
        let error = LATER.parse_json(scene(entity)).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    Ok(())
}

/// Its edges come in an order that would make a load walk up the chain for every other one.
#[test]
fn a_long_chain_loads_without_recursion() -> Outcome {
    const LEN: usize = scaled(10_000, 20);
    let entities = Vec::from_iter((0..LEN).map(|n| format!(r#"{{"id": "e{n}"}}"#))).join(",");
    let sources = (2..LEN).step_by(2).chain((1..LEN).step_by(2));
    let edges = sources.map(|n| format!(r#"{{"source": "e{n}", "target": "e{}"}}"#, n - 1));
    let edges = Vec::from_iter(edges).join(",");
    let json = format!(
        r#"{{"version": 1, "entities": [{entities}], "relations": {{"ChildOf": [{edges}]}}}}"#
    );
    let mut world = World::boxed(
        Config::new()
            .chunks(256)
            .entities(LEN)
            .edges(LEN)
            .shared_values(1),
    )?;
    let ids = SAVED.load_json(&mut world, json)?;
    assert_eq!(
        world
            .links::<ChildOf>(ids.entities()[LEN - 1])?
            .ancestors()
            .count(),
        LEN - 1
    );
    Ok(())
}
