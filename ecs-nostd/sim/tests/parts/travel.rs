use ecs_nostd::{Cursor, Entity, Has, Includes, Resource, Signals, World};
use ecs_sim::lanes::{LaneGraph, LaneId, Place, Search, Travel, Traveller, Trip, polyline};
use ecs_sim::math::{Real, fix, point};
use ecs_sim::movement::{Motion, Movement, Position, Steering};
use ecs_sim::{Clock, Cue, Error, TagFilter, Tags};

use crate::rig::{Rig, assert_near, at, float, graph, lane, mover, schemas, whole};

schemas! {
    Travelling<N>: Position<N>, Motion<N>, Traveller, Resource<Search<40>>, Signals<Cue>[16], Resource<Clock>;
    Has<Position<Self>> + Includes<Motion<Self>> + Has<Traveller> + Has<Resource<Search<40>>> + Has<Signals<Cue>> + Has<Resource<Clock>>
}

fn rig<N: Travelling>(graph: LaneGraph) -> Rig<N::Schema> {
    Rig::new()
        .with(Clock::fixed(1000, 50))
        .with(Movement::<N>::new())
        .with(Travel::<N, 40, 2>::new(graph, whole(6), whole(1)))
}

fn send<N: Travelling>(rig: &mut Rig<N::Schema>, lane: LaneId, distance: i32, side: f64) -> Entity {
    let mut traveller = Traveller::new();
    traveller.side = fix(side);
    traveller.go_to(
        Place {
            lane,
            distance: whole(distance),
        },
        TagFilter::EVERYTHING.without(Tags(1)),
    );
    rig.world
        .spawn((mover::<N>(at(0.0, 0.0), 20.0, Steering::Free), traveller))
        .unwrap()
}

fn trip<S: ecs_nostd::Schema + Has<Traveller>>(world: &World<S>, agent: Entity) -> Trip {
    world.get::<Traveller>(agent).unwrap().trip()
}

fn was_sent<S: ecs_nostd::Schema + Has<Signals<Cue>>>(
    world: &World<S>,
    agent: Entity,
    cue: Cue,
) -> bool {
    world
        .signal_reader::<Cue>(&mut Cursor::new())
        .any(|(entity, cues)| entity == agent && cues.contains(cue))
}

/// Lanes of these lengths, one after the other, in a zigzag of that height.
fn zigzag(count: LaneId, width: f64, height: f64) -> LaneGraph {
    let corner = |at: LaneId| point(f64::from(at) * width, f64::from(at % 2) * height);
    let links = |at| if at + 1 < count { vec![at + 1] } else { vec![] };
    graph(
        (0..count)
            .map(|at| lane(polyline([corner(at), corner(at + 1)])).with_links(&links(at)))
            .collect(),
    )
}

fn a_long_route_is_followed_round_any_corner<N: Travelling>() {
    // Straight on, hairpins, and lanes that are shorter than a frame's way.
    for (width, height) in [(12.0, 0.0), (12.0, 12.0), (1.0, 20.0), (0.25, 0.0)] {
        let graph = zigzag(30, width, height);
        let mut rig = rig::<N>(graph);
        let (agent, mut lanes) = (send::<N>(&mut rig, 29, 999, 0.0), vec![]);
        rig.run_until(1500, |world| {
            lanes.push(world.get::<Traveller>(agent).unwrap().place().unwrap().lane);
            let position = world
                .get::<Position<N>>(agent)
                .unwrap()
                .vector()
                .map(Real::to_fix);
            assert!(graph.nearest(position, TagFilter::EVERYTHING).unwrap().1 < whole(4));
            trip(world, agent) == Trip::Arrived
        });
        lanes.dedup();
        assert!(
            lanes.ends_with(&Vec::from_iter(1..30)) && was_sent(&rig.world, agent, Cue::ARRIVED)
        );
        rig.run(60);
        assert_near(
            rig.world.get::<Position<N>>(agent).unwrap().vector(),
            [30.0 * width, 0.0],
            0.3,
        );
    }
}

fn a_traveller_changes_lanes_and_keeps_to_its_side<N: Travelling>() {
    let east = |y| lane(polyline([point(0.0, y), point(100.0, y)])).with_width(whole(8));
    let mut rig = rig::<N>(graph(vec![
        east(0.0).with_adjacent(None, Some(1)),
        east(8.0).with_adjacent(Some(0), None),
    ]));
    let agent = send::<N>(&mut rig, 1, 80, 0.5);
    rig.run(50);
    assert!((float(rig.world.get::<Position<N>>(agent).unwrap().y.real()) - 10.0).abs() < 0.3);
    rig.run(100);
    assert_near(
        rig.world.get::<Position<N>>(agent).unwrap().vector(),
        [80.0, 10.0],
        0.3,
    );
    assert_eq!(trip(&rig.world, agent), Trip::Arrived);
}

in_each_number!(
    a_long_route_is_followed_round_any_corner,
    a_traveller_changes_lanes_and_keeps_to_its_side
);

#[test]
fn searches_are_taken_in_turn() {
    let mut rig = rig::<f32>(zigzag(3, 50.0, 0.0));
    let agents = [(); 7].map(|()| send::<f32>(&mut rig, 2, 0, 0.0));
    for _ in 0..4 {
        // These two would use every search, if the others' waiting did not count.
        for &agent in &agents[..2] {
            rig.world
                .get_mut::<Traveller>(agent)
                .unwrap()
                .go_to(Place::default(), TagFilter::EVERYTHING);
        }
        let planning = |rig: &Rig<_>| {
            agents
                .iter()
                .filter(|&&agent| trip(&rig.world, agent) == Trip::Planning)
                .count()
        };
        let before = planning(&rig);
        rig.run(1);
        assert_eq!(planning(&rig), before - 2);
    }
    assert!(
        agents[2..]
            .iter()
            .all(|&agent| trip(&rig.world, agent) == Trip::Moving)
    );
}

#[test]
fn a_trip_that_cannot_be_made_ends_with_a_cue() {
    let mut lanes = zigzag(50, 5.0, 0.0).lanes().to_vec();
    lanes.push(lanes[49].with_tags(Tags(1)));
    lanes[0] = lanes[0].with_adjacent(Some(50), None);
    let full = Error::Full {
        what: "nodes of the search",
        limit: 40,
    };
    for (lanes, goal, result) in [
        (lanes.clone(), 49, Err(full)),
        (lanes, 51, Err(Error::NoSuchLane(51))),
        (vec![], 0, Ok(())),
    ] {
        let mut rig = rig::<f32>(graph(lanes));
        let agent = send::<f32>(&mut rig, goal, 0, 0.0);
        assert_eq!(
            (rig.try_tick(), trip(&rig.world, agent)),
            (result, Trip::NoRoute)
        );
        assert!(was_sent(&rig.world, agent, Cue::NO_ROUTE));
        assert_eq!(
            (rig.try_tick(), rig.world.get::<Steering<f32>>(agent)),
            (Ok(()), Ok(&Steering::<f32>::Stand))
        );
    }
}

fn a_traveller_that_is_far_beside_its_goal_has_not_arrived<N: Travelling>() {
    let mut rig = rig::<N>(zigzag(1, 100.0, 0.0));
    let agent = send::<N>(&mut rig, 0, 50, 0.0);
    rig.world.insert(agent, at::<N>(50.0, 80.0)).unwrap();
    rig.run_until(200, |world| trip(world, agent) == Trip::Arrived);
    let position = rig.world.get::<Position<N>>(agent).unwrap().vector();
    assert_near(position, [50.0, 0.0], 7.0);
}

in_each_number!(a_traveller_that_is_far_beside_its_goal_has_not_arrived);

fn a_goal_across_a_lane_change_is_reached_before_arrival<N: Travelling>() {
    let east = |y| lane(polyline([point(0.0, y), point(100.0, y)]));
    let mut rig = rig::<N>(graph(vec![
        east(0.0).with_adjacent(None, Some(1)),
        east(30.0),
    ]));
    let agent = send::<N>(&mut rig, 1, 1, 0.0);
    rig.run_until(200, |world| trip(world, agent) == Trip::Arrived);
    let position = rig.world.get::<Position<N>>(agent).unwrap().vector();
    assert_near(position, [1.0, 30.0], 7.0);
}

in_each_number!(a_goal_across_a_lane_change_is_reached_before_arrival);
