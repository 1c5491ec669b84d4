//! The first crowd, and what levels of detail do to it.

use ecs_nostd::{Entity, Resource, World};
use ecs_sim::avoidance::{Avoidance, Repulsion};
use ecs_sim::detail::{Due, Level, Lod, Rates};
use ecs_sim::lanes::Travel;
use ecs_sim::math::{Number, Vec2};
use ecs_sim::movement::{Gaze, Heading, Movement, Steering, Turning, Velocity};
use ecs_sim::prelude::*;
use ecs_sim::tree::{Context, Mind, Minds, State, Status, Tree};

use crate::rig::{Rig, assert_near, at, distance, float, mover, whole};

const ROAD: LaneGraph = LaneGraph::new(&[
    Lane::new(&polyline([point(0.0, 0.0), point(200.0, 0.0)])).with_links(&[1]),
    Lane::new(&polyline([point(200.0, 0.0), point(200.0, 40.0)])),
]);
const CLOCK: Clock = Clock::fixed(1000, 50);

ecs_sim::schema! { Plain: Walkers<I16F16, 20> }
ecs_sim::schema! {
    /// With a search of its own size, and further entries.
    Detailed: Walkers<f32, 8, 4>, Lod<f32>, Due, Heading<f32>, Mind, Resource<Vec<u32>>
}

#[test]
fn walkers_of_any_size_and_speed_arrive_and_keep_apart() {
    for (radius, speed) in [(1.0, 10.0), (0.25, 1.4), (3.0, 34.0), (1.0, 0.9)] {
        let walkers = Walkers::<I16F16, 20>::new(ROAD, CLOCK)
            .with_radius(fix(radius))
            .with_speed(fix(speed));
        let mut rig = Rig::<Plain>::new().with(walkers);
        for index in 0..20 {
            let from = point(
                190.0 - 3.0 * radius * f64::from(index),
                20.0 * f64::from(index % 2) - 20.0,
            );
            walkers
                .spawn(&mut rig.world, from, point(201.0, 30.0))
                .unwrap();
        }
        rig.run_until(20_000, |world| {
            let all = Vec::from_iter(
                world
                    .view::<&Position<I16F16>>()
                    .iter()
                    .map(|it| it.vector()),
            );
            assert!((1..20).all(|a| (0..a).all(|b| distance(all[a], all[b]) >= 1.9 * radius)));
            world
                .view::<&Traveller>()
                .iter()
                .all(|one| one.trip() == Trip::Arrived)
        });
    }
    let nowhere = Walkers::<I16F16, 20>::new(LaneGraph::new(&[]), CLOCK);
    let refused = nowhere.spawn(&mut Rig::<Plain>::new().world, Vec2::ZERO, Vec2::ZERO);
    assert_eq!(refused, Err(Error::NoRoute));
}

#[test]
fn a_slow_walker_far_from_its_lane_is_neither_jammed_nor_blocked() {
    let walkers = Walkers::<I16F16, 20>::new(ROAD, CLOCK).with_speed(fix(0.5));
    let mut rig = Rig::<Plain>::new().with(walkers);
    let walker = walkers
        .spawn(&mut rig.world, point(0.0, 20.0), point(30.0, 0.0))
        .unwrap();
    // The way is less than 50 long.
    rig.run_until(2000, |world| {
        let traveller = world.get::<Traveller>(walker).unwrap();
        assert!(!traveller.is_blocked());
        traveller.trip() == Trip::Arrived
    });
}

fn paced() -> Rig<Detailed> {
    Rig::new().with(CLOCK).with(Rates::<f32>::new([1, 2, 8, 0]))
}

fn rate(level: Level) -> (Lod<f32>, Due) {
    (
        Lod {
            level,
            ..Lod::default()
        },
        Due::default(),
    )
}

#[test]
fn a_paced_traveller_takes_few_turns_and_is_as_quick() {
    let trip = |level: Option<Level>| {
        let travel = Travel::<f32, 4, 1>::new(ROAD, whole(4), whole(1)).paced();
        let mut rig = paced().with(Movement::<f32>::new()).with(travel);
        let walker = Walkers::<f32, 8, 4>::new(ROAD, CLOCK)
            .spawn(&mut rig.world, Vec2::ZERO, point(200.0, 40.0))
            .unwrap();
        level
            .into_iter()
            .for_each(|level| rig.world.insert(walker, rate(level)).unwrap());
        let mut waypoints = Vec::new();
        let frames = rig.run_until(600, |world| {
            waypoints.push(*world.get::<Steering<f32>>(walker).unwrap());
            world.get::<Traveller>(walker).unwrap().trip() == Trip::Arrived
        });
        waypoints.dedup();
        (frames, waypoints.len())
    };
    let (frames, turns) = trip(None);
    assert_eq!(trip(Some(Level::High)), (frames, turns));
    for level in [Level::Low, Level::Off] {
        let (slow_frames, few) = trip(Some(level));
        assert!(
            slow_frames.abs_diff(frames) < 10 && few * 5 < turns,
            "{slow_frames}, {few}"
        );
    }
}

#[test]
fn paced_avoidance_pushes_for_all_the_time_since_its_last_turn() {
    let mut rig = paced()
        .with(Avoidance::<f32, 8>::new(whole(8), Repulsion::new(whole(2), whole(4))).paced());
    let body = ecs_sim::avoidance::Body::new(1.0_f32);
    let agent = (
        mover::<f32>(at(3.0, 0.0), 10.0, Steering::Free),
        body,
        rate(Level::Low),
    );
    let agent = rig.world.spawn(agent).unwrap();
    rig.world.spawn((at::<f32>(0.0, 0.0), body)).unwrap();
    // Nothing moves it, so a force of 2 adds up for two turns: in its velocity, and for the last frame of each in its force.
    rig.run(16);
    assert_near(
        rig.world.get::<Velocity<f32>>(agent).unwrap().vector(),
        [2.0 * 14.0 * 0.05, 0.0],
        0.001,
    );
    assert_eq!(
        rig.world
            .get::<ecs_sim::movement::Force<f32>>(agent)
            .unwrap()
            .x,
        4.0
    );
}

#[test]
fn a_paced_heading_turns_as_far() {
    let mut rig = paced().with(Turning::<f32>::new(fix(0.5), Fix::ZERO).paced());
    let heading = Heading::<f32> {
        gaze: Gaze::Point(point(-9.0, 1.0)),
        ..Heading::default()
    };
    let agent = rig
        .world
        .spawn((at::<f32>(0.0, 0.0), heading, rate(Level::Low)))
        .unwrap();
    let direction = |rig: &Rig<Detailed>| rig.world.get::<Heading<f32>>(agent).unwrap().direction;
    rig.run(7);
    assert_eq!(direction(&rig), Vec2::X);
    rig.run(33);
    assert_near(direction(&rig), [1_f64.cos(), 1_f64.sin()], 0.02);
}

#[test]
fn a_paced_tree_runs_at_its_rate_with_the_time_that_has_passed() {
    fn note(context: &mut Context<'_, Detailed>) -> Result<Status, Error> {
        let elapsed = context.elapsed();
        context.world.resource_mut::<Vec<u32>>()?.push(elapsed);
        context.wake_after(0);
        Ok(Status::Running)
    }
    static TREES: [Tree<Detailed>; 1] = [Tree::new(&State::new("busy").tasks(&[&note]))];
    let mut rig = paced().with(Minds::<_, 4>::new(&TREES).paced());
    rig.world.insert_resource(Vec::<u32>::new());
    rig.world.spawn((Mind::new(0), rate(Level::Low))).unwrap();
    rig.run(24);
    assert_eq!(rig.world.resource::<Vec<u32>>().unwrap(), &[0, 400, 800]);
}

#[test]
fn a_heap_in_one_spot_spreads_until_no_two_overlap() {
    let walkers = Walkers::<I16F16, 20>::new(ROAD, CLOCK);
    let mut rig = Rig::<Plain>::new().with(walkers);
    let body = ecs_sim::avoidance::Body::new(I16F16::from_fix(Fix::ONE));
    let all: Vec<Entity> = (0..20)
        .map(|_| {
            rig.world
                .spawn((mover::<I16F16>(at(5.0, 5.0), 10.0, Steering::Stand), body))
                .unwrap()
        })
        .collect();
    rig.run_until(200, |world: &World<Plain>| {
        let place = |index: usize| world.get::<Position<I16F16>>(all[index]).unwrap().vector();
        (1..20).all(|a| (0..a).all(|b| float((place(a) - place(b)).length()) >= 2.0))
    });
}
