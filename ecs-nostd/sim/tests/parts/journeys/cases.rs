//! Maps that each hold one difficulty.

use ecs_sim::Cue;
use ecs_sim::lanes::{LaneGraph, LaneId, Traveller, Trip};
use ecs_sim::movement::Steering;

use super::maps::line;
use super::{Scene, Walking, Xy, place};
use crate::rig::{arrive, at, graph};

/// A wall along the second axis, with a door 6 wide.
const DOOR: [[Xy; 2]; 2] = [[[0.0, -200.0], [0.0, -3.0]], [[0.0, 3.0], [0.0, 200.0]]];

/// A lane through the door, and one that goes on along the wall, so far behind it.
fn through_the_door(behind: f64) -> LaneGraph {
    graph(vec![
        line([[-80.0, 0.0], [behind, 0.0]]).with_links(&[1]),
        line([[behind, 0.0], [behind, 40.0]]),
    ])
}

/// The places of a block that is 14 wide, from `x` westwards.
fn block(count: usize, x: f64) -> impl Iterator<Item = Xy> {
    (0..count).map(move |index| {
        [
            x - 3.0 * (index / 14) as f64,
            3.0 * (index % 14) as f64 - 19.5,
        ]
    })
}

fn a_crowd_passes_a_door_and_arrives_behind_the_wall<N: Walking>() {
    for (count, behind, is_paced) in [(200, 5.0, false), (60, 1.5, false), (60, 5.0, true)] {
        let mut scene = Scene::<N>::new(through_the_door(behind), &DOOR, is_paced);
        block(count, -20.0).for_each(|start| _ = scene.send(start, None, place(1, 40.0)));
        scene.run_until_all_arrive(4000);
        assert!(scene.traces.values().all(|trace| trace.position[0] > 0.0));
    }
}

fn two_crowds_pass_a_door_against_each_other<N: Walking>() {
    let both_ways = graph(vec![
        line([[-60.0, 0.0], [60.0, 0.0]]),
        line([[60.0, 0.0], [-60.0, 0.0]]),
    ]);
    let mut scene = Scene::<N>::new(both_ways, &DOOR, false);
    for [x, y] in block(28, -10.0) {
        scene.send([x, y], Some(place(0, 40.0)), place(0, 120.0));
        scene.send([-x, y], Some(place(1, 40.0)), place(1, 120.0));
    }
    scene.run_until_all_arrive(4000);
}

fn one_that_starts_or_is_put_behind_a_wall_finds_the_door<N: Walking>() {
    let mut scene = Scene::<N>::new(through_the_door(2.0), &DOOR, false);
    // The nearest lane is the one beyond the wall, where the second goal is already behind it.
    let agents =
        [35.0, 10.0].map(|goal| scene.send([-2.0, goal / 5.0 + 25.0], None, place(1, goal)));
    scene.run_until_all_arrive(400);

    scene.rig.world.despawn(agents[0]).unwrap();
    scene.rig.world.despawn(agents[1]).unwrap();
    let agent = scene.send([2.0, 10.0], None, place(1, 40.0));
    (0..10).for_each(|_| scene.tick());
    scene.rig.world.insert(agent, at::<N>(-2.0, 36.0)).unwrap();
    scene.traces.get_mut(&agent).unwrap().position = [-2.0, 36.0];
    scene.run_until_all_arrive(400);
    assert_eq!(scene.traces[&agent].lanes, [1, 0, 1]);
}

fn a_hairpin_round_a_thin_wall_is_not_cut<N: Walking>() {
    let hairpin = graph(vec![line([
        [-40.0, -1.5],
        [1.5, -1.5],
        [1.5, 1.5],
        [-40.0, 1.5],
    ])]);
    let mut scene = Scene::<N>::new(hairpin, &[[[-100.0, 0.0], [0.0, 0.0]]], false);
    scene.send([-20.0, -1.5], None, place(0, 50.0));
    scene.run_until_all_arrive(300);
}

fn one_whose_lane_is_walled_up_says_so<N: Walking>() {
    let mut scene = Scene::<N>::new(
        through_the_door(5.0),
        &[[[0.0, -200.0], [0.0, 200.0]]],
        false,
    );
    let agent = scene.send([-20.0, 0.0], None, place(1, 1.0));
    (0..400).for_each(|_| scene.tick());
    assert!(scene.traveller(agent).is_blocked() && scene.traces[&agent].cues == [Cue::BLOCKED]);
}

fn bodies_in_a_crush_overlap_by_a_tenth_at_most<N: Walking>() {
    let corner = [[[0.0, -60.0], [0.0, 60.0]], [[-90.0, 25.0], [9.0, 25.0]]];
    // They press on a point in the open, and into a corner. Each frame checks the overlaps.
    for [x, y] in [[-40.0, -10.0], [30.0, 50.0]] {
        let mut scene = Scene::<N>::new(through_the_door(5.0), &corner, false);
        for start in block(200, -5.0) {
            let agent = scene.send(start, None, place(0, 0.0));
            scene.rig.world.get_mut::<Traveller>(agent).unwrap().stop();
            scene
                .rig
                .world
                .insert::<Steering<N>>(agent, arrive(x, y))
                .unwrap();
        }
        (0..200).for_each(|_| scene.tick());
        let all: Vec<_> = scene.traces.values().map(|trace| trace.position).collect();
        let is_pressed = |&own: &Xy| {
            all.iter()
                .any(|&other| other != own && super::apart(own, other) < 2.1)
        };
        assert!(all.iter().filter(|own| is_pressed(own)).count() > 20);
    }
}

/// A road that forks into a short way by the lanes 1 and 2, and a long one by the lane 3.
fn fork() -> LaneGraph {
    graph(vec![
        line([[-150.0, 0.0], [0.0, 0.0]]).with_links(&[1, 3]),
        line([[0.0, 0.0], [20.0, 0.0]]).with_links(&[2]),
        line([[20.0, 0.0], [60.0, 0.0]]).with_links(&[4]),
        line([[0.0, 0.0], [30.0, 25.0], [60.0, 0.0]]).with_links(&[4]),
        line([[60.0, 0.0], [160.0, 0.0]]),
    ])
}

fn a_closed_lane_is_passed_by_a_detour<N: Walking>() {
    for (closed, by_limit, lanes) in [
        (1, false, &[0, 3, 4][..]),
        (2, false, &[0, 3, 4]),
        (2, true, &[0, 3, 4]),
        (3, false, &[0, 1, 2, 4]),
    ] {
        let mut scene = Scene::<N>::new(fork(), &[], false);
        let agent = scene.send([-40.0, 0.0], None, place(4, 20.0));
        // It closes when the route has been planned.
        (0..20).for_each(|_| scene.tick());
        let gate = scene.gate(closed);
        (gate.is_open, gate.limit) = (by_limit, if by_limit { 0 } else { gate.limit });
        scene.run_until_all_arrive(400);
        assert_eq!(scene.traces[&agent].lanes, lanes);
    }
}

fn one_with_every_way_closed_says_so_and_takes_the_first_that_opens<N: Walking>() {
    let mut scene = Scene::<N>::new(fork(), &[], false);
    [1, 3]
        .into_iter()
        .for_each(|lane| scene.gate(lane).is_open = false);
    let agent = scene.send([-20.0, 0.0], None, place(4, 20.0));
    (0..400).for_each(|_| scene.tick());
    let traveller = scene.traveller(agent);
    assert!(traveller.is_blocked() && traveller.trip() == Trip::Moving);
    scene.gate(3).is_open = true;
    scene.run_until_all_arrive(400);
    assert!(!scene.traveller(agent).is_blocked());
    assert_eq!(scene.traces[&agent].cues, [Cue::BLOCKED, Cue::ARRIVED]);
}

fn a_crowd_spreads_over_both_ways<N: Walking>() {
    for limit in [2, u16::MAX] {
        let mut scene = Scene::<N>::new(fork(), &[], false);
        scene.gate(2).limit = limit;
        // Those that stand on the short way crowd it.
        for index in (0..14).filter(|_| limit == u16::MAX) {
            let along = 5.0 + 2.5 * f64::from(index);
            scene.send([20.0 + along, -3.0], Some(place(2, along)), place(2, along));
        }
        let agents: Vec<_> = block(28, -30.0)
            .map(|start| scene.send(start, None, place(4, 90.0)))
            .collect();
        scene.run_until_all_arrive(2000);
        let by = |lane: LaneId| {
            agents
                .iter()
                .filter(|agent| scene.traces[agent].lanes.contains(&lane))
                .count()
        };
        assert!(
            by(3) >= 10 && by(2) + by(3) == 28,
            "{} and {}",
            by(2),
            by(3)
        );
    }
}

fn a_detour_longer_than_a_route_holds_is_kept_to<N: Walking>() {
    // A two-way street of 30 blocks, whose ends both lead to the last lane. The near end is closed.
    let corner = |index: usize| [10.0 * index as f64, 0.0];
    let mut lanes = Vec::new();
    for index in 0..30 {
        let (east, west) = (2 * index as LaneId, 2 * index as LaneId + 1);
        let ahead = if index == 29 { 61 } else { east + 2 };
        let back = if index == 0 { 60 } else { west - 2 };
        lanes.push(line([corner(index), corner(index + 1)]).with_links(&[ahead, west]));
        lanes.push(line([corner(index + 1), corner(index)]).with_links(&[back, east]));
    }
    lanes.extend([0, 30].map(|end| line([corner(end), [0.0, 40.0]]).with_links(&[62])));
    lanes.push(line([[0.0, 40.0], [0.0, 80.0]]));
    let mut scene = Scene::<N>::new(graph(lanes), &[], false);
    scene.gate(60).is_open = false;
    let agent = scene.send([15.0, 0.0], Some(place(3, 5.0)), place(62, 30.0));
    scene.run_until_all_arrive(3000);
    assert!(scene.traces[&agent].lanes.ends_with(&[58, 61, 62]));
}

fn a_ring_of_full_lanes_keeps_moving<N: Walking>() {
    let corners = [[0.0, 0.0], [30.0, 0.0], [30.0, 30.0], [0.0, 30.0]];
    let side = |index: usize| {
        line([corners[index], corners[(index + 1) % 4]]).with_links(&[(index as LaneId + 1) % 4])
    };
    for limit in [1, 3] {
        let mut scene = Scene::<N>::new(graph((0..4).map(side).collect()), &[], false);
        let mut agents = Vec::new();
        for lane in 0..4 {
            scene.gate(lane as LaneId).limit = limit;
            for start in (0..limit).map(|index| place(lane, 5.0 + 5.0 * f64::from(index))) {
                agents.push(scene.send(
                    scene.locate(start),
                    Some(start),
                    place((lane + 3) % 4, 15.0),
                ));
            }
        }
        // Each goes round for ever, so the ring stays full.
        for _ in 0..1200 {
            scene.tick();
            let mut counts = [0; 4];
            for &agent in &agents {
                let traveller = scene.rig.world.get_mut::<Traveller>(agent).unwrap();
                let lane = usize::from(traveller.place().unwrap().lane);
                counts[lane] += 1;
                if traveller.trip() == Trip::Arrived {
                    traveller.go_to(place((lane + 3) % 4, 15.0), ecs_sim::TagFilter::EVERYTHING);
                }
            }
            assert!(counts.iter().all(|&count| count <= limit + 1), "{counts:?}");
        }
        assert!(scene.traces.values().all(|trace| trace.lanes.len() > 8));
    }
}

in_each_number!(
    a_crowd_passes_a_door_and_arrives_behind_the_wall,
    two_crowds_pass_a_door_against_each_other,
    one_that_starts_or_is_put_behind_a_wall_finds_the_door,
    a_hairpin_round_a_thin_wall_is_not_cut,
    one_whose_lane_is_walled_up_says_so,
    bodies_in_a_crush_overlap_by_a_tenth_at_most,
    a_closed_lane_is_passed_by_a_detour,
    one_with_every_way_closed_says_so_and_takes_the_first_that_opens,
    a_crowd_spreads_over_both_ways,
    a_detour_longer_than_a_route_holds_is_kept_to,
    a_ring_of_full_lanes_keeps_moving,
);
