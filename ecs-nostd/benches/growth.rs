//! The time of the store's operations for each entity, from a hundred to a million entities.

use std::hint::black_box;
use std::time::Instant;

use ecs_nostd::{Budget, Component, Config, Entity, World, schema};

#[derive(Component)]
struct Position([f32; 3]);
#[derive(Component)]
#[component(enableable)]
struct Velocity([f32; 3]);
#[derive(Component)]
struct Health(u32);

schema! { Bodies: Position, Velocity, Health }

const CASES: [&str; 6] = ["spawn", "iterate", "get", "toggle", "add_remove", "despawn"];
/// Each size has about this many operations of each case, and at least `LEAST_ROUNDS`.
const WORK: usize = 2_000_000;
const LEAST_ROUNDS: usize = 7;

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// Fills an empty world and empties it again. Handles are used in the order of their spawns.
fn round(world: &mut World<Bodies>, all: &mut [Entity]) -> [f64; CASES.len()] {
    let body = || (Position([0.0; 3]), Velocity([2.0; 3]));
    let spawn = seconds(|| all.fill_with(|| black_box(&mut *world).spawn(body()).unwrap()));
    let iterate = seconds(|| {
        black_box(&mut *world)
            .query::<(&mut Position, &Velocity)>()
            .for_each(|(p, v)| {
                p.0 = std::array::from_fn(|axis| p.0[axis] + v.0[axis] * 0.5);
            });
    });
    let mut each = |holds: &dyn Fn(&mut World<Bodies>, Entity) -> bool| {
        seconds(|| assert!(all.iter().all(|&entity| black_box(holds)(world, entity))))
    };
    let get = each(&|world, entity| world.get::<Position>(entity).is_ok_and(|p| p.0[0] == 1.0));
    let toggle = each(&|world, entity| world.set_enabled::<Velocity>(entity, false).is_ok())
        + each(&|world, entity| world.set_enabled::<Velocity>(entity, true).is_ok());
    let add_remove = each(&|world, entity| world.insert(entity, Health(7)).is_ok())
        + each(&|world, entity| {
            world
                .remove::<Health>(entity)
                .is_ok_and(|health| health.0 == 7)
        });
    let despawn = each(&|world, entity| world.despawn(entity).is_ok());
    assert!(world.is_empty());
    [spawn, iterate, get, toggle, add_remove, despawn]
}

fn main() {
    println!("Nanoseconds per entity: the median of the rounds.\n");
    println!(
        "{:>9}{}",
        "entities",
        CASES.map(|case| format!("{case:>12}")).concat()
    );
    for count in [100, 1_000, 10_000, 100_000, 1_000_000] {
        let config = Config::new().entities(count);
        let need = Budget::<Bodies>::new(config).with::<(Position, Velocity, Health)>(count);
        let mut world = World::boxed(config.chunks(need.with_moves().chunks() + 1)).unwrap();
        let mut all = vec![Entity::PLACEHOLDER; count];
        let mut rounds: Vec<_> = (0..LEAST_ROUNDS.max(WORK / count))
            .map(|_| round(&mut world, &mut all))
            .collect();
        let medians = (0..CASES.len()).map(|case| {
            rounds.sort_by(|a, b| a[case].total_cmp(&b[case]));
            format!(
                "{:>12.2}",
                rounds[rounds.len() / 2][case] * 1e9 / count as f64
            )
        });
        println!("{count:>9}{}", medians.collect::<String>());
    }
}
