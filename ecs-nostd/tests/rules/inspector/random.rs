//! Frames that no sane host sends.

use ecs_nostd::Entity;
use ecs_nostd::inspect::protocol::{Comparison, Field, Place, Request, Trigger};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::rig::*;

/// One of each request.
fn requests(ship: Entity, rock: Entity, member: u8, bytes: &[u8]) -> Vec<Request<'_>> {
    let (number, first) = (u32::from(member), u32::from(member % 2));
    let places = [
        Place::Component(ship),
        Place::Edge(ship, rock),
        Place::Resource,
    ];
    let mut requests = vec![
        Request::Hello,
        Request::Status,
        Request::Batch(bytes),
        Request::World,
        Request::Member(member),
        Request::Description(member),
        Request::Archetype(number),
        Request::Entities {
            from: first,
            with: &[POSITION],
            without: bytes,
            hidden: true,
        },
        Request::Entity(first),
        Request::Targets {
            source: ship,
            member,
            after: Some(rock),
        },
        Request::SetEnabled(Some(member), ship, false),
        Request::SetEnabled(None, rock, false),
        Request::System(member.into()),
        Request::Dot,
        Request::Pause,
        Request::Resume,
        Request::Step(number),
        Request::Select(Some(rock)),
        Request::Trace {
            first,
            count: number,
        },
        Request::StartSave,
        Request::ContinueSave,
        Request::Lease(number),
        Request::Continue,
        Request::Break(Trigger::Failure(None)),
        Request::Queue(member.into()),
        Request::Insert(member, None, bytes),
        Request::Remove(member, ship),
        Request::Despawn(rock),
    ];
    let fields = places.map(|place| Field {
        member,
        place,
        path: bytes.get(1..).unwrap_or_default(),
    });
    let any = Comparison {
        less: true,
        equal: false,
        greater: true,
    };
    requests.extend(fields.map(|field| Request::SetField(field, bytes)));
    requests.extend(fields.map(|field| Request::Break(Trigger::Value(field, any, bytes))));
    requests.extend(places.map(|place| Request::Value(member, place)));
    requests.extend(places.map(|place| Request::Set(member, place, bytes)));
    requests
}

/// Small ones are likely to mean something.
fn byte() -> impl Strategy<Value = u8> {
    prop_oneof![4 => 0..=MEMBERS, 1 => any::<u8>()]
}

proptest! {
    #![proptest_config(crate::common::seeded(256))]

    #[test]
    fn no_frame_breaks_a_device_or_changes_one_that_is_read_only(
        is_read_only: bool,
        steps in vec((any::<Index>(), byte(), vec(byte(), 0..4), vec((any::<Index>(), byte()), 0..3), vec(any::<u8>(), 0..80), 0..8), 1..40),
    ) {
        let mut rig = if is_read_only { Rig::with(read_only()) } else { Rig::new() };
        rig.ask(Request::Hello).unwrap();
        let before = rig.snapshot();
        for (which, member, bytes, mutations, noise, way) in steps {
            let request = *which.get(&requests(rig.ship, rig.rock, member, &bytes));
            let mut packet = rig.packet(0, request);
            // The id stays, and so is new.
            for (place, byte) in mutations {
                *place.get_mut(&mut packet[5..]) = byte;
            }
            match way {
                0 => _ = rig.send(&noise),
                1 => _ = rig.send(&frame(&noise)),
                2 => packet.extend(noise.iter().take(20)),
                3 if !is_read_only => rig.schedule.run(&mut rig.game, 0).unwrap(),
                _ => {}
            }
            prop_assert_eq!(rig.send(&frame(&packet)).len(), 1);
            prop_assert_eq!(rig.game.check(), Ok(()));
            prop_assert_eq!(rig.menu.check(), Ok(()));
        }
        if is_read_only {
            prop_assert_eq!(rig.snapshot(), before);
            prop_assert!(rig.service.should_tick());
        }
    }
}
