//! What the host can change, if it may.

use ecs_nostd::inspect::protocol::{Place, Refusal, Request};
use ecs_nostd::{Entity, On};

use super::rig::*;

#[test]
fn a_device_allows_only_what_its_firmware_opts_into() {
    for (service, pause, edit) in [
        (read_only(), Err(Refusal::NoPause), Err(Refusal::ReadOnly)),
        (
            read_only().allow_pause(),
            Ok(vec![]),
            Err(Refusal::ReadOnly),
        ),
        (read_only().allow_edits(), Err(Refusal::NoPause), Ok(vec![])),
    ] {
        let mut rig = Rig::with(service);
        rig.ask(Request::Hello).unwrap();
        let (before, ship) = (rig.snapshot(), rig.ship);
        for request in [Request::Resume, Request::Step(1), Request::Pause] {
            assert_eq!(rig.ask(request), pause);
        }
        assert_eq!(rig.service.should_tick(), pause.is_err());
        assert_eq!(
            rig.ask(Request::Set(HEALTH, Place::Component(ship), &[1])),
            edit
        );
        assert_eq!(rig.ask(Request::SetEnabled(None, ship, false)), edit);
        assert_eq!(rig.snapshot() == before, edit.is_err());
    }
}

#[test]
fn steps_add_up_and_end_in_a_pause() {
    let mut rig = Rig::new();
    let runs = |rig: &mut Rig| (0..10).filter(|_| rig.service.should_tick()).count();
    assert_eq!(runs(&mut rig), 10);
    rig.ask(Request::Step(2)).unwrap();
    rig.ask(Request::Step(1)).unwrap();
    assert_eq!(runs(&mut rig), 3);
    assert_eq!((rig.status().steps, rig.status().ticks), (Some(0), 13));

    rig.ask(Request::Step(u32::MAX)).unwrap();
    rig.ask(Request::Step(2)).unwrap();
    assert_eq!(rig.status().steps, Some(u32::MAX));
    rig.ask(Request::Pause).unwrap();
    assert_eq!(runs(&mut rig), 0);
    rig.ask(Request::Resume).unwrap();
    assert_eq!(runs(&mut rig), 10);
}

#[test]
fn each_kind_of_value_can_be_set() {
    let mut rig = Rig::new();
    let (ship, rock, own) = (rig.ship, rig.rock, Place::Component(rig.ship));
    rig.game.set_enabled::<Health>(ship, false).unwrap();
    rig.game.remove_resource::<String>().unwrap();
    for (member, place, value) in [
        (POSITION, own, encoded(&Position { x: -300, y: 7 })),
        (HEALTH, own, encoded(&Health(1000))),
        (TEAM, own, encoded(&Team(2))),
        (LIKES, Place::Edge(ship, rock), encoded(&Likes(6))),
        (MOTTO, Place::Resource, encoded(&"new")),
        (MOTTO, Place::Resource, encoded(&"newer")),
    ] {
        assert_eq!(rig.ask(Request::Set(member, place, &value)), Ok(vec![]));
        assert_eq!(rig.ask(Request::Value(member, place)), Ok(value));
        rig.game.check().unwrap();
    }
    assert_eq!(
        *rig.game.get::<Position>(ship).unwrap(),
        Position { x: -300, y: 7 }
    );
    assert_eq!(*rig.game.get::<Team>(ship).unwrap(), Team(2));
    assert_eq!(rig.game.is_enabled::<Health>(ship), Ok(false));
}

#[test]
fn an_edit_that_is_refused_changes_nothing() {
    let mut rig = Rig::new();
    let (ship, rock, own) = (rig.ship, rig.rock, Place::Component(rig.ship));
    rig.game
        .spawn_batch_sharing(Team(2), (0..2).map(Health))
        .unwrap();
    rig.game.spawn((Health(0), Team(1))).unwrap();
    let (before, since) = (rig.snapshot(), rig.game.checkpoint());
    for (request, refusal) in [
        (Request::Set(POSITION, own, &[1]), Refusal::BadValue),
        (Request::Set(POSITION, own, &[1, 2, 3]), Refusal::BadValue),
        (Request::Set(TEAM, own, &[]), Refusal::BadValue),
        (
            Request::Set(MOTTO, Place::Resource, &[1, 0xff]),
            Refusal::BadValue,
        ),
        (Request::Set(TEAM, own, &[3]), Refusal::Full),
        (Request::Set(PIN, own, &[]), Refusal::NotListed),
        (
            Request::Set(HEALTH, Place::Component(rock), &[1]),
            Refusal::Missing,
        ),
        (
            Request::Set(LIKES, Place::Edge(rock, ship), &[1]),
            Refusal::Missing,
        ),
        (
            Request::Set(HEALTH, Place::Component(Entity::PLACEHOLDER), &[1]),
            Refusal::NoSuchEntity,
        ),
        (
            Request::SetEnabled(Some(POSITION), ship, false),
            Refusal::Missing,
        ),
        (
            Request::SetEnabled(Some(HEALTH), rock, false),
            Refusal::Missing,
        ),
        (
            Request::SetEnabled(Some(255), ship, false),
            Refusal::Missing,
        ),
        (
            Request::SetEnabled(None, Entity::PLACEHOLDER, false),
            Refusal::NoSuchEntity,
        ),
    ] {
        assert_eq!(rig.ask(request), Err(refusal), "{request:?}");
        assert_eq!(rig.snapshot(), before);
        assert!(
            rig.game.version_of::<Position>(ship).unwrap() <= since,
            "{request:?}"
        );
        rig.game.check().unwrap();
    }
}

#[test]
fn enabled_bits_can_be_set_also_of_what_the_catalog_lacks() {
    let mut rig = Rig::new();
    let ship = rig.ship;
    for enabled in [false, true] {
        for member in [None, Some(HEALTH), Some(PIN)] {
            rig.ask(Request::SetEnabled(member, ship, enabled)).unwrap();
        }
        assert_eq!(rig.game.is_entity_enabled(ship), Ok(enabled));
        assert_eq!(rig.game.is_enabled::<Health>(ship), Ok(enabled));
        assert_eq!(rig.game.is_enabled::<Pin>(ship), Ok(enabled));
        rig.game.check().unwrap();
    }
}

#[test]
fn an_edit_counts_as_a_change_of_just_that_component() {
    let mut rig = Rig::new();
    let ship = rig.ship;
    for request in [
        Request::Set(HEALTH, Place::Component(ship), &[1]),
        Request::SetEnabled(Some(HEALTH), ship, false),
    ] {
        let since = rig.game.checkpoint();
        rig.ask(Request::Value(HEALTH, Place::Component(ship)))
            .unwrap();
        assert!(rig.game.version_of::<Health>(ship).unwrap() <= since);
        rig.ask(request).unwrap();
        assert!(rig.game.version_of::<Health>(ship).unwrap() > since);
        assert!(rig.game.version_of::<Position>(ship).unwrap() <= since);
    }
}

#[test]
fn an_edit_calls_the_observers_of_that_component() {
    let mut rig = Rig::new();
    let ship = rig.ship;
    rig.game.insert_resource(Vec::<Entity>::new());
    rig.game
        .observe::<Health>(On::Set, |world, entity| {
            world.resource_mut::<Vec<Entity>>().unwrap().push(entity)
        })
        .unwrap();
    rig.game
        .observe::<Team>(On::Set, |world, entity| {
            world.resource_mut::<Vec<Entity>>().unwrap().push(entity)
        })
        .unwrap();
    for (member, value, calls) in [
        (POSITION, &[1, 1][..], 0),
        (HEALTH, &[], 0),
        (HEALTH, &[1], 1),
        (TEAM, &[2], 2),
    ] {
        let _ = rig.ask(Request::Set(member, Place::Component(ship), value));
        assert_eq!(rig.game.resource::<Vec<Entity>>(), Ok(&vec![ship; calls]));
    }
}
