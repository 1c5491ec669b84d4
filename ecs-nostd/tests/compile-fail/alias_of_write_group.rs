use ecs_nostd::*;

#[derive(Component)]
struct Colour;
#[derive(Component)]
#[component(enableable, write_group(Colour))]
struct Blink;

schema! { Game: Colour, Blink }
storage! { static STORE: Game, chunks = 2, entities = 8 }

fn main() {
    let mut world = STORE.take().unwrap();
    let _: (Query<EnabledMut<Blink>>, Query<&mut Colour, RespectWriteGroups>) = world.query_pair();
}
