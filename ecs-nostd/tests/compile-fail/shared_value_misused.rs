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
    let world = STORE.take().unwrap();
    let _ = world.view_filtered::<&Team, With<Ship>>().sharing(&Team(1));
}

fn outlived(world: &World<Game>, team: Team) -> Query<'_, Entity, Sharing<Team>> {
    world.view_filtered().sharing(&team)
}
