use ecs_nostd::*;

#[derive(Component)]
struct Position;

schema! { Game: Position }
storage! { static STORE: Game, chunks = 2, entities = 8 }

#[derive(QueryData)]
struct Mover {
    from: &'static Position,
    to: WriteOnly<Position>,
}

fn main() {
    STORE.take().unwrap().query::<Mover>().for_each(drop);
}
