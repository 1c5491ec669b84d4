//! What the firmware's callback is told.

use ecs_nostd::Entity;
use ecs_nostd::inspect::Notice::{self, *};
use ecs_nostd::inspect::protocol::{Refusal, Request};

use super::rig::*;

fn news(rig: &mut Rig) -> Vec<Notice> {
    rig.poll().unwrap();
    std::mem::take(&mut rig.notices)
}

fn trace(rig: &mut Rig, first: u32, count: u32) -> Result<(), Refusal> {
    rig.ask(Request::Trace { first, count }).map(drop)
}

#[test]
fn selecting_calls_the_callback_also_on_a_read_only_device() {
    let mut rig = Rig::with(read_only());
    rig.ask(Request::Hello).unwrap();
    rig.ask(Request::Select(Some(rig.rock))).unwrap();
    assert_eq!(
        rig.ask(Request::Select(Some(Entity::PLACEHOLDER))),
        Err(Refusal::NoSuchEntity)
    );
    rig.ask(Request::Select(None)).unwrap();
    assert_eq!(news(&mut rig), [Selected(Some(rig.rock)), Selected(None)]);

    rig.world = 1;
    assert_eq!(rig.ask(Request::Select(None)), Err(Refusal::NoCallback));
    assert_eq!(trace(&mut rig, 0, 1), Err(Refusal::NoCallback));
}

#[test]
fn a_trace_has_each_change_of_its_entity_and_no_other() -> Result<(), ecs_nostd::Error> {
    let mut rig = Rig::new();
    let (ship, rock) = (rig.ship, rig.rock);
    trace(&mut rig, ship.index(), 1).unwrap();
    rig.game.insert(rock, Health(1))?;
    rig.game.insert(ship, Health(9))?;
    assert_eq!(news(&mut rig), []);

    rig.schedule.run(&mut rig.game, 0).unwrap();
    assert_eq!(news(&mut rig), [Changed(ship, "Position")]);
    rig.game.set_enabled::<Pin>(ship, false)?;
    assert_eq!(news(&mut rig), [Changed(ship, "Pin")]);
    rig.game.relate(ship, Likes(6), rock)?;
    assert_eq!(news(&mut rig), [Changed(ship, "Likes")]);
    rig.game.set_entity_enabled(ship, false)?;
    assert_eq!(news(&mut rig), [Marked(ship)]);
    rig.game.remove::<Health>(ship)?;
    rig.game.relate(ship, ecs_nostd::ChildOf, rock)?;
    assert_eq!(
        news(&mut rig),
        [Removed(ship, "Health"), Added(ship, "ChildOf")]
    );
    rig.game.despawn(ship)?;
    let heir = rig.game.spawn(Health(1))?;
    assert_eq!(
        news(&mut rig),
        [Despawned(ship), Spawned(heir), Added(heir, "Health")]
    );

    trace(&mut rig, 0, 0).unwrap();
    rig.game.despawn(heir)?;
    assert_eq!(news(&mut rig), []);
    Ok(())
}

#[test]
fn a_trace_of_a_range_says_once_that_it_has_outgrown_its_table() -> Result<(), ecs_nostd::Error> {
    let mut rig = Rig::new();
    trace(&mut rig, 2, 3).unwrap();
    let many: Vec<_> = rig.game.spawn_batch((0..4).map(Health))?.collect();
    let spawns = many[..3]
        .iter()
        .flat_map(|&each| [Spawned(each), Added(each, "Health")]);
    assert_eq!(news(&mut rig), spawns.collect::<Vec<_>>());

    many.iter()
        .try_for_each(|&each| rig.game.insert(each, Pin))?;
    assert_eq!(
        news(&mut rig),
        [Added(many[0], "Pin"), Added(many[1], "Pin"), Overflowed]
    );
    rig.game.insert(many[2], Health(50))?;
    assert_eq!(news(&mut rig), [Changed(many[2], "Health")]);
    Ok(())
}

#[test]
fn a_trace_without_room_is_refused_and_nothing_is_traced() {
    let mut rig = Rig::new();
    rig.game.spawn(Health(0)).unwrap();
    for (first, count) in [(0, 3), (100, 9), (1, u32::MAX)] {
        assert_eq!(trace(&mut rig, first, count), Err(Refusal::Full));
        rig.schedule.run(&mut rig.game, 0).unwrap();
        assert_eq!(news(&mut rig), []);
    }
    assert_eq!(trace(&mut rig, u32::MAX, 8), Ok(()));
}
