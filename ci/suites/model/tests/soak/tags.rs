//! The counter that tells the pending handles of one filling of a command buffer from another's.

use ecs_nostd::{CommandBuffer, Component, Config, Error, World, schema};

/// The fillings that are checked on each side of the wrap.
const MARGIN: u32 = 1000;

#[derive(Component)]
struct Mark;

schema! { Yard: Mark }

/// Fills a buffer 2³¹ times. Around the wrap, a handle must stand for its own entity, and one from
/// the filling before for none.
pub fn wrap() {
    let mut world = World::<Yard>::boxed(Config::new().entities(1).chunks(2)).unwrap();
    let mut buffer = CommandBuffer::<Yard, 128>::new();
    let mut stale = loop {
        let pending = buffer.commands().spawn(()).unwrap();
        buffer.clear();
        if pending.generation() >= u32::MAX - 2 * MARGIN {
            break pending;
        }
    };
    for _ in 0..2 * MARGIN {
        let mut commands = buffer.commands();
        let pending = commands.spawn(()).unwrap();
        commands.insert(pending, Mark).unwrap();
        commands.despawn(stale).unwrap();
        let failures = buffer.play(&mut world).unwrap_err();
        assert_eq!(
            (failures.count, failures.first),
            (1, Error::NotSpawned(stale))
        );
        assert_eq!(world.view::<&Mark>().count(), 1);
        world.clear();
        stale = pending;
    }
    assert!(
        stale.generation() <= 2 * MARGIN,
        "the tags have not wrapped"
    );
}
