use ecs_nostd::*;

#[derive(Component)]
#[component(enableable)]
struct Position;
#[derive(Component)]
#[component(enableable)]
struct Velocity;

schema! { Game: Position, Velocity }
storage! { static STORE: Game, chunks = 2, entities = 8 }

type Either = Or<(With<Position>, Without<Velocity>)>;

fn main() {
    let mut world = STORE.take().unwrap();
    let _: (Query<&Position>, Query<&mut Position>) = world.query_pair();
    let _: (Query<EnabledMut<Velocity>>, Query<Entity, Either>) = world.query_pair();
    let _: (Query<&mut Velocity>, Query<Entity, Changed<Velocity>>) = world.query_pair();
}
