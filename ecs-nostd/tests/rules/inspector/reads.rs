//! What the host is told.

use ecs_nostd::inspect::View;
use ecs_nostd::inspect::protocol::{
    ArchetypeInfo, EntityInfo, Entry, MemberInfo, PAGE, Place, Refusal, Request, SLOTS_PER_PAGE,
    SystemInfo, WorldInfo,
};
use ecs_nostd::snapshot::{Form, Kind};
use ecs_nostd::{ChildOf, Entity, Error, ScheduleBuffer};
use postcard::{from_bytes, take_from_bytes};

use super::rig::*;
use crate::common::small;

#[test]
fn each_world_has_its_own_name_memory_members_and_values() {
    let mut rig = Rig::new();
    let answer = rig.ask(Request::World).unwrap();
    let game: WorldInfo<'_> = from_bytes(&answer).unwrap();
    let bytes = small(64, 700).edges(40).shared_values(2).bytes::<Game>();
    assert_eq!(
        (game.name, game.bytes, game.chunk_bytes),
        ("game", bytes as u64, 256)
    );
    assert_eq!((game.entities, game.chunks), ([2, 2, 700], [2, 2, 64]));
    assert_eq!(
        (game.edges, game.shared_values),
        (Some([1, 1, 40]), Some([1, 1, 2]))
    );

    rig.world = 1;
    let answer = rig.ask(Request::World).unwrap();
    let menu: WorldInfo<'_> = from_bytes(&answer).unwrap();
    assert_eq!(
        (menu.name, menu.bytes),
        ("menu", small(1, 4).bytes::<Menu>() as u64)
    );
    assert_eq!(menu.edges, None);
    let answer = rig.ask(Request::Member(0)).unwrap();
    assert_eq!(
        from_bytes::<MemberInfo<'_>>(&answer).unwrap().name,
        "Volume"
    );
    let (first, ..) = rig.get::<(EntityInfo, u8, bool)>(Request::Entity(0));
    assert_eq!(
        rig.get::<u32>(Request::Value(0, Place::Component(first.entity))),
        70
    );

    rig.world = 2;
    assert_eq!(rig.ask(Request::World), Err(Refusal::NoSuchWorld));
}

#[test]
fn members_have_names_and_kinds_and_those_listed_a_description() {
    let mut rig = Rig::new();
    let (exclusive, acyclic) = (true, true);
    for (member, name, kind, is_listed) in [
        (HEALTH, "Health", Kind::Component { enableable: true }, true),
        (TEAM, "Team", Kind::Shared, true),
        (PIN, "Pin", Kind::Component { enableable: true }, false),
        (
            CHILD_OF,
            "ChildOf",
            Kind::Relation { exclusive, acyclic },
            true,
        ),
        (MOTTO, "Motto", Kind::Resource, true),
    ] {
        let answer = rig.ask(Request::Member(member)).unwrap();
        assert_eq!(
            all::<MemberInfo<'_>>(&answer),
            [MemberInfo {
                name,
                kind,
                is_listed,
                is_built_in: false,
            }]
        );
    }
    let prefabs = rig.ask(Request::Member(MEMBERS - 1)).unwrap();
    assert!(from_bytes::<MemberInfo<'_>>(&prefabs).unwrap().is_built_in);
    assert_eq!(rig.ask(Request::Member(MEMBERS)), Err(Refusal::Missing));

    let nodes = [
        (
            "",
            Form::Struct,
            crate::snapshots::forged::CRC.checksum(b"Position") | 1,
            2,
        ),
        ("x", Form::Signed, 16, 0),
        ("y", Form::Signed, 16, 0),
    ];
    let answer = rig.ask(Request::Description(POSITION)).unwrap();
    assert_eq!(all::<(&str, Form, u32, u32)>(&answer), nodes);
    assert_eq!(rig.ask(Request::Description(PIN)), Err(Refusal::NotListed));
}

#[test]
fn archetypes_are_those_of_the_world() {
    let mut rig = Rig::new();
    rig.game.spawn_batch((0..100).map(Health)).unwrap();
    let usages: Vec<_> = rig.game.archetypes().collect();
    let mut seen = Vec::new();
    for (index, usage) in (0..).zip(usages) {
        let answer = rig.ask(Request::Archetype(index)).unwrap();
        let (info, members) = take_from_bytes::<ArchetypeInfo>(&answer).unwrap();
        assert_eq!((info.entities, info.chunks), (usage.entities, usage.chunks));
        assert_eq!(
            (info.rows_per_chunk, info.wasted_bytes),
            (usage.rows_per_chunk, usage.wasted_bytes)
        );
        seen.push(members.to_vec());
    }
    seen.sort();
    assert_eq!(
        seen,
        [&[POSITION][..], &[POSITION, HEALTH, TEAM, PIN], &[HEALTH]]
    );
    assert_eq!(rig.ask(Request::Archetype(3)), Err(Refusal::Missing));
}

/// The entities of all pages, with their members. Each page must fit a frame.
fn query(rig: &mut Rig, with: &[u8], without: &[u8], hidden: bool) -> Vec<(Entity, Vec<u8>)> {
    let (mut found, mut next) = (Vec::new(), Some(0));
    while let Some(from) = next.take() {
        let request = Request::Entities {
            from,
            with,
            without,
            hidden,
        };
        let ((len, _), page) = rig.piece(0, request).unwrap();
        assert_eq!(len as usize, page.len());
        let (mut rest, mut members) = (&page[..], None);
        while let Ok((entry, later)) = take_from_bytes(rest) {
            rest = later;
            match entry {
                Entry::Components(count) => members = rest.split_off(..usize::from(count)),
                Entry::Entity(info) => found.push((info.entity, members.unwrap().to_vec())),
                Entry::Next(slot) => next = Some(slot),
            }
        }
        assert!(next.is_none_or(|next| from < next && next <= from + SLOTS_PER_PAGE));
    }
    found
}

#[test]
fn entities_come_in_pages_by_their_slots() {
    let mut rig = Rig::new();
    let many: Vec<_> = rig
        .game
        .spawn_batch((0..600).map(Health))
        .unwrap()
        .collect();
    rig.game.insert(many[599], Pin).unwrap();
    rig.game.despawn(many[0]).unwrap();

    let mut expected = vec![
        (rig.ship, vec![POSITION, HEALTH, TEAM, PIN]),
        (rig.rock, vec![POSITION]),
    ];
    expected.extend(many[1..599].iter().map(|&entity| (entity, vec![HEALTH])));
    expected.push((many[599], vec![HEALTH, PIN]));
    assert_eq!(query(&mut rig, &[], &[], false), expected);
    assert_eq!(query(&mut rig, &[PIN], &[TEAM], false), expected[600..]);
}

#[test]
fn a_query_takes_what_is_disabled_for_missing_and_hides_what_queries_hide() {
    let mut rig = Rig::new();
    let (ship, rock) = (rig.ship, rig.rock);
    let found = |rig: &mut Rig, with: &[u8], without: &[u8], hidden| -> Vec<_> {
        query(rig, with, without, hidden)
            .into_iter()
            .map(|(entity, _)| entity)
            .collect()
    };
    assert_eq!(found(&mut rig, &[HEALTH, TEAM], &[], false), [ship]);
    assert_eq!(found(&mut rig, &[], &[HEALTH, 255], false), [rock]);
    assert_eq!(found(&mut rig, &[255], &[], false), []);
    rig.game.set_enabled::<Health>(ship, false).unwrap();
    assert_eq!(found(&mut rig, &[], &[HEALTH], false), [ship, rock]);

    rig.game.set_entity_enabled(ship, false).unwrap();
    rig.game.set_prefab(rock, true).unwrap();
    assert_eq!(found(&mut rig, &[], &[], false), []);
    assert_eq!(found(&mut rig, &[], &[], true), [ship, rock]);
}

#[test]
fn an_entity_has_its_bits_and_values() {
    let mut rig = Rig::new();
    let (entity, rock) = (rig.ship, rig.rock);
    rig.game.set_enabled::<Health>(entity, false).unwrap();
    let info = EntityInfo {
        entity,
        is_enabled: true,
        is_prefab: false,
    };
    let members = [(POSITION, true), (HEALTH, false), (TEAM, true), (PIN, true)];
    assert_eq!(rig.ask(Request::Entity(0)), Ok(encoded(&(info, members))));

    let own = Place::Component(entity);
    assert_eq!(
        rig.get::<Position>(Request::Value(POSITION, own)),
        Position { x: 3, y: -4 }
    );
    assert_eq!(rig.get::<Health>(Request::Value(HEALTH, own)), Health(9));
    assert_eq!(rig.get::<Team>(Request::Value(TEAM, own)), Team(1));
    assert_eq!(
        rig.get::<Likes>(Request::Value(LIKES, Place::Edge(entity, rock))),
        Likes(5)
    );

    rig.game.remove_resource::<String>().unwrap();
    for (member, place, refusal) in [
        (PIN, own, Refusal::NotListed),
        (255, own, Refusal::NotListed),
        (HEALTH, Place::Component(rock), Refusal::Missing),
        (HEALTH, Place::Resource, Refusal::Missing),
        (LIKES, Place::Edge(rock, entity), Refusal::Missing),
        (MOTTO, Place::Resource, Refusal::Missing),
    ] {
        assert_eq!(rig.ask(Request::Value(member, place)), Err(refusal));
    }

    rig.game.despawn(entity).unwrap();
    assert_eq!(rig.ask(Request::Entity(0)), Err(Refusal::NoSuchEntity));
    assert_eq!(rig.game.spawn(Health(1)).unwrap().index(), entity.index());
    assert_eq!(
        rig.ask(Request::Value(HEALTH, own)),
        Err(Refusal::NoSuchEntity)
    );
}

#[test]
fn targets_come_in_pages_in_their_order() {
    let mut rig = Rig::new();
    let source = rig.rock;
    let mut liked: Vec<_> = rig.game.spawn_batch((0..20).map(Health)).unwrap().collect();
    liked.reverse();
    for &target in &liked {
        rig.game.relate(source, Likes(0), target).unwrap();
    }
    rig.game.relate(source, ChildOf, rig.ship).unwrap();
    let ship = rig.ship;
    let mut targets = |source, member, after| {
        rig.ask(Request::Targets {
            source,
            member,
            after,
        })
        .map(|answer| all::<Entity>(&answer))
    };
    assert_eq!(targets(source, LIKES, None).unwrap(), liked[..PAGE]);
    assert_eq!(
        targets(source, LIKES, Some(liked[PAGE - 1])).unwrap(),
        liked[PAGE..]
    );
    assert_eq!(targets(source, CHILD_OF, None).unwrap(), [ship]);
    assert_eq!(targets(source, HEALTH, None).unwrap(), []);
    assert_eq!(
        targets(Entity::PLACEHOLDER, LIKES, None),
        Err(Refusal::NoSuchEntity)
    );
}

#[test]
fn systems_have_their_access_and_with_a_clock_their_timings() {
    let mut rig = Rig::new();
    let answer = rig.ask(Request::System(0)).unwrap();
    let (drift, access) = take_from_bytes::<SystemInfo<'_>>(&answer).unwrap();
    assert_eq!(
        (drift.name, drift.period, drift.timing, drift.is_exclusive),
        ("drift", 0, None, false)
    );
    assert_eq!(
        all::<(u8, bool)>(access),
        [(POSITION, true), (HEALTH, false)]
    );

    thread_local!(static NOW: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
    rig.schedule.set_clock(|| NOW.replace(NOW.get() + 7));
    rig.schedule.run(&mut rig.game, 0).unwrap();
    let answer = rig.ask(Request::System(1)).unwrap();
    let tidy: SystemInfo<'_> = from_bytes(&answer).unwrap();
    assert_eq!(
        (tidy.name, tidy.period, tidy.timing, tidy.is_exclusive),
        ("tidy", 5, Some((7, 7)), true)
    );
    assert_eq!(rig.ask(Request::System(2)), Err(Refusal::Missing));
}

#[test]
fn a_kept_error_of_the_users_type_has_a_text() {
    #[derive(Clone, Debug)]
    struct Jammed(#[expect(dead_code)] Option<u8>);
    impl From<Error> for Jammed {
        fn from(_: Error) -> Self {
            Self(None)
        }
    }
    let (mut rig, mut schedule) = (Rig::new(), ScheduleBuffer::<Game, 256, Jammed>::new());
    schedule.keep_errors();
    schedule.add("feed", || Err(Jammed(Some(3)))).unwrap();
    schedule.run(&mut rig.game, 0).unwrap_err();

    let frame = frame(&rig.packet(0, Request::LastError(0)));
    rig.port().incoming.extend(frame);
    let mut view = View::new("game", &mut rig.game, &SAVED).with_schedule(&mut schedule);
    rig.service.poll(&mut [&mut view]).unwrap();
    assert_eq!(from_bytes(&rig.replies()[0].1), Ok("Jammed(Some(3))"));
}

#[test]
fn the_graph_is_that_of_a_schedule_that_builds() {
    let (mut rig, mut dot) = (Rig::new(), String::new());
    rig.schedule.write_dot(&mut dot).unwrap();
    assert_eq!(rig.ask(Request::Dot), Ok(dot.into_bytes()));

    rig.schedule.add("lost", || ()).unwrap().after("nothing");
    assert_eq!(rig.ask(Request::Dot), Err(Refusal::NoSchedule));
    assert!(rig.ask(Request::System(2)).is_ok());
    rig.world = 1;
    assert_eq!(rig.ask(Request::Dot), Err(Refusal::NoSchedule));
    assert_eq!(rig.ask(Request::System(0)), Err(Refusal::NoSchedule));
}

fn batch(
    rig: &mut Rig,
    requests: &[Request<'_>],
) -> Result<Vec<Result<Vec<u8>, Refusal>>, Refusal> {
    let bytes: Vec<_> = requests.iter().flat_map(encoded).collect();
    let ((len, _), answer) = rig.piece(0, Request::Batch(&bytes))?;
    assert_eq!(len as usize, answer.len());
    Ok(all(&answer))
}

#[test]
fn a_batch_is_answered_as_far_as_a_frame_has_room() {
    let mut rig = Rig::new();
    let motto = Request::Value(MOTTO, Place::Resource);
    let requests = [Request::Member(TEAM), Request::Entity(9), motto];
    let singly = requests.map(|request| rig.ask(request));
    assert_eq!(batch(&mut rig, &requests).unwrap(), singly);
    assert_eq!(
        batch(&mut rig, &[Request::Entity(9); 20]).unwrap().len(),
        PAGE
    );
    assert_eq!(batch(&mut rig, &[motto; 10]).unwrap().len(), 4);

    rig.game.insert_resource("long ".repeat(100));
    assert_eq!(batch(&mut rig, &requests).unwrap(), singly[..2]);
    assert_eq!(batch(&mut rig, &[motto, Request::World]).unwrap(), []);
}

#[test]
fn a_batch_is_no_way_around_a_read_only_device() {
    let mut rig = Rig::with(read_only());
    rig.ask(Request::Hello).unwrap();
    let (before, ship) = (rig.snapshot(), rig.ship);
    for request in [
        Request::Set(HEALTH, Place::Component(ship), &[1]),
        Request::SetEnabled(None, ship, false),
        Request::Pause,
        Request::Dot,
        Request::Batch(&[]),
    ] {
        assert_eq!(batch(&mut rig, &[request]), Err(Refusal::Unknown));
    }
    assert_eq!(rig.snapshot(), before);
}
