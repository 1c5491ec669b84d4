use ecs_nostd::*;

#[derive(Component)]
struct Position;

schema! { Game: Position }
storage! { static STORE: Game, chunks = 2, entities = 8 }

fn main() {
    let mut world = STORE.take().unwrap();
    let mut stored = StoredQuery::<(&Position, &mut Position)>::new();
    stored.run(&mut world).for_each(drop);
}
