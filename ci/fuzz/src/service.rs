//! What comes in on the link of a device's inspector. A first byte says whether that is read-only,
//! and each record is a packet, noise, or something that the firmware does meanwhile.

use ecs_nostd::inspect::protocol::{self, Place, Request};

use crate::fixtures::rig::*;
use crate::records;

/// A packet without its id. It gets a new one, and a right frame.
const PACKET: u8 = 0;
const NOISE: u8 = 1;
/// The contents of a right frame.
const FRAMED: u8 = 2;
const TICK: u8 = 3;
const DESPAWN: u8 = 4;

/// Each packet that fits a frame gets one reply, the worlds stay sound, and a device that is
/// read-only stays as it is. Returns whether no packet was refused.
pub fn run(bytes: &[u8]) -> bool {
    let [flags, ref bytes @ ..] = *bytes else {
        return false;
    };
    let is_read_only = flags % 2 == 1;
    let mut rig = if is_read_only {
        Rig::with(read_only())
    } else {
        Rig::new()
    };
    rig.ask(Request::Hello).unwrap();
    let (mut expected, mut is_taken) = (rig.snapshot(), true);
    for ((kind, bytes), id) in records::split(bytes).zip(1_u32..) {
        match kind % 5 {
            PACKET => {
                let frame = frame(&[&encoded(&id), bytes].concat());
                // The zero ends any noise.
                rig.send(&[0]);
                let replies = rig.send(&frame);
                assert_eq!(replies.len(), usize::from(frame.len() - 2 <= FRAME));
                assert!(replies.iter().all(|(reply, _)| reply.id == id));
                is_taken &= replies.iter().any(|(reply, _)| reply.outcome.is_ok());
            }
            NOISE => _ = rig.send(bytes),
            FRAMED => _ = rig.send(&frame(bytes)),
            own => {
                assert!(!is_read_only || rig.snapshot() == expected);
                match own {
                    TICK if rig.service.should_tick() => {
                        rig.schedule.run(&mut rig.game, id).unwrap()
                    }
                    TICK => assert!(!is_read_only),
                    _ => _ = rig.game.despawn([rig.ship, rig.rock][bytes.len() % 2]),
                }
                expected = rig.snapshot();
            }
        }
    }
    rig.game.check().unwrap();
    rig.menu.check().unwrap();
    assert!(!is_read_only || rig.snapshot() == expected);
    is_taken
}

/// Short conversations that have every request among them.
pub fn seeds() -> Vec<Vec<u8>> {
    use Request::*;
    let Rig { ship, rock, .. } = Rig::new();
    let (own, edge) = (Place::Component(ship), Place::Edge(ship, rock));
    let batch = [encoded(&Member(1)), encoded(&Value(HEALTH, own))].concat();
    let field = protocol::Field {
        member: POSITION,
        place: own,
        path: &[1],
    };
    let greater = protocol::Comparison {
        less: false,
        equal: false,
        greater: true,
    };
    let talks: [(bool, &[Request<'_>]); 7] = [
        (
            false,
            &[
                Lease(99),
                Break(protocol::Trigger::Value(field, greater, &[2])),
                SetField(field, &[4]),
                Queue(0),
                Continue,
                Despawn(rock),
            ],
        ),
        (
            true,
            &[
                Hello,
                Status,
                World,
                Batch(&batch),
                Description(0),
                Archetype(0),
            ],
        ),
        (
            true,
            &[
                System(0),
                Dot,
                Entity(0),
                Value(LIKES, edge),
                Value(MOTTO, Place::Resource),
            ],
        ),
        (
            true,
            &[
                Entities {
                    from: 0,
                    with: &[POSITION],
                    without: &[TEAM],
                    hidden: true,
                },
                Targets {
                    source: ship,
                    member: LIKES,
                    after: None,
                },
            ],
        ),
        (
            false,
            &[
                Pause,
                StartSave,
                ContinueSave,
                ContinueSave,
                Step(2),
                Resume,
            ],
        ),
        (
            false,
            &[
                Set(TEAM, own, &[2]),
                Set(LIKES, edge, &[1]),
                Set(MOTTO, Place::Resource, b"\x02on"),
            ],
        ),
        (
            false,
            &[
                Select(Some(ship)),
                Trace { first: 0, count: 1 },
                Set(POSITION, own, &[1, 2]),
                SetEnabled(Some(HEALTH), ship, false),
                SetEnabled(None, ship, false),
            ],
        ),
    ];
    let seed = |(is_read_only, requests): (bool, &[Request<'_>])| {
        let mut seed = vec![u8::from(is_read_only)];
        for request in requests {
            // The first world, and the start of the answer.
            records::push(&mut seed, PACKET, &encoded(&(0_u8, 0_u32, request)));
        }
        for kind in [TICK, DESPAWN, NOISE] {
            records::push(&mut seed, kind, &[1]);
        }
        seed
    };
    talks.map(seed).into()
}
