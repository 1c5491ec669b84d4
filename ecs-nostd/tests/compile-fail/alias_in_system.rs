use ecs_nostd::*;

#[derive(Component)]
struct Position;
#[derive(Component)]
#[component(enableable)]
struct Player;

schema! { Game: Position, Player, Resource<u8>, CommandQueue[64] }
storage! { static STORE: Game, chunks = 2, entities = 8 }

fn both(_: Query<&mut Position, With<Player>>, _: Query<&Position, Without<Player>>) {}

fn main() {
    let mut world = STORE.take().unwrap();
    let mut schedule = ScheduleBuffer::<Game, 256>::new();
    let _ = schedule.add("both", both);
    let _ = world.run(|_: Res<u8>, _: (Time, ResMut<u8>)| ());
    let _ = world.run(|_: Commands<Game>, _: Commands<Game>| ());
    let _ = world.run(|_: Cores, _: Cores| ());
}
