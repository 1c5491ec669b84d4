//! What the particles do, in both number types.

use std::collections::HashMap;

use ecs_demos::swarm::{
    DEATH_BYTES, Flock, Life, Number, Particles, Position, SCHEDULE_BYTES, Swarm, Velocity, WALL,
};
use ecs_demos::{Error, TextScreen};
use ecs_kernels::Q15;
use ecs_nostd::{
    CommandQueue, Config, Enabled, Entity, Includes, Resource, ScheduleBuffer, World, schema,
};

schema! { Both: Particles<f32>, Particles<Q15>, Resource<Flock>, CommandQueue[16 * DEATH_BYTES] }

const POPULATION: usize = 500;

fn start<N: Number>(swarm: Swarm<N>) -> (World<Both>, ScheduleBuffer<Both, SCHEDULE_BYTES, Error>)
where
    Both: Includes<Particles<N>>,
{
    let mut world = World::boxed(Config::new().chunks(2).entities(POPULATION)).unwrap();
    let mut schedule = ScheduleBuffer::new();
    schedule.install(&mut world, swarm).unwrap();
    (world, schedule)
}

fn lives_as_described<N: Number>()
where
    Both: Includes<Particles<N>>,
{
    let (world, schedule) = &mut start(Swarm::<N>::new(POPULATION, 16, 7));
    let mut last: HashMap<Entity, ([i16; 2], bool)> = HashMap::new();
    let (mut moved, mut fell_asleep, mut woke) = (0, 0, 0);
    for _ in 0..400 {
        schedule.run(world, 0).unwrap();
        assert_eq!(world.len(), POPULATION);
        let mut particles = world.view::<(Entity, &Position<N>, Enabled<Velocity<N>>)>();
        particles.for_each(|(entity, position, awake)| {
            let place = [position.x.steps(), position.y.steps()];
            assert!(place.iter().all(|steps| steps.abs() <= WALL));
            if let Some((last_place, was_awake)) = last.insert(entity, (place, awake)) {
                assert!(
                    was_awake || place == last_place,
                    "a sleeping particle stays put"
                );
                moved += u32::from(place != last_place);
                fell_asleep += u32::from(was_awake && !awake);
                woke += u32::from(awake && !was_awake);
            }
        });
    }
    assert!(
        moved > 150_000 && fell_asleep > 300 && woke > 300,
        "{moved} {fell_asleep} {woke}"
    );
    let census = Swarm::<N>::census(world).unwrap();
    assert_eq!(census.born - census.died, POPULATION as u64);
    assert!(
        census.died > POPULATION as u64 && census.bounces > 100 && census.asleep > 0,
        "{census}"
    );
}

#[test]
fn particles_move_bounce_sleep_wake_and_die_in_floats() {
    lives_as_described::<f32>();
}

#[test]
fn particles_move_bounce_sleep_wake_and_die_in_fixed_point() {
    lives_as_described::<Q15>();
}

#[test]
fn a_particle_at_a_wall_turns_back() {
    let (world, schedule) = &mut start(Swarm::<f32>::new(1, 0, 1));
    let particle = world.view::<Entity>().into_iter().next().unwrap();
    let wall = f32::from_steps(WALL);
    world
        .insert(
            particle,
            (
                Position { x: wall, y: -wall },
                Velocity {
                    x: 0.5_f32,
                    y: -0.5,
                },
            ),
        )
        .unwrap();
    schedule.run(world, 0).unwrap();
    let position = world.get::<Position<f32>>(particle).unwrap();
    assert!(position.x < wall && position.y > -wall);
    assert_eq!(Swarm::<f32>::census(world).unwrap().bounces, 2);
}

#[test]
fn deaths_beyond_the_most_for_a_tick_wait() {
    let (world, schedule) = &mut start(Swarm::<f32>::new(5, 2, 1));
    world
        .query::<&mut Life<f32>>()
        .for_each(|life| life.left = 0.0);
    let died = [(); 4].map(|()| {
        schedule.run(world, 0).unwrap();
        Swarm::<f32>::census(world).unwrap().died
    });
    assert_eq!(died, [2, 4, 5, 5]);
}

#[test]
fn the_walls_are_drawn_at_the_edges_of_the_display() {
    let (world, _) = &mut start(Swarm::<Q15>::new(3, 0, 1));
    for (mut position, steps) in world
        .query::<&mut Position<Q15>>()
        .into_iter()
        .zip([-WALL, WALL, WALL])
    {
        (position.x, position.y) = (Q15::from_bits(steps), Q15::from_bits(steps));
    }
    let (mut screen, mut lines) = (TextScreen::default(), Vec::new());
    let Ok(()) = Swarm::<Q15>::draw(world, &mut screen);
    screen.print(|line| lines.push(line.to_owned()));
    assert_eq!(lines[0], format!("|{:<48}|", "."));
    assert_eq!(lines[15], format!("|{:>48}|", ":"));
}
