use ecs_nostd::*;

#[derive(Component, Clone, Copy, PartialEq)]
#[component(shared)]
struct Team(u8);
#[derive(Component, Clone, Copy, Default)]
#[component(per_chunk)]
struct Bounds(u8);
#[derive(Component)]
struct Ship;

schema! { Game: Team, Bounds, Ship }
storage! { static STORE: Game, chunks = 2, entities = 8 }

fn main() {
    let mut world = STORE.take().unwrap();
    let _ = world.spawn(Bounds(1));
    let _ = world.spawn_batch([Team(1)]);
    let _ = world.spawn_batch_sharing(Ship, [()]);
}
