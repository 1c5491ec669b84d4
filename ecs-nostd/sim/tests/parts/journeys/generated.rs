//! Every trip on generated maps ends as the map says that it must.
//!
//! `ECS_SIM_MAPS=500` runs so many maps for each number, and `ECS_SIM_SEED=7` starts at that seed.

use ecs_nostd::Entity;
use ecs_sim::Cue;
use ecs_sim::lanes::Trip;

use super::maps::{Map, Rule, generate};
use super::{Scene, Walking, apart, place};
use crate::rig::{Dice, float};

const CROWD: usize = 30;
/// Ten minutes.
const MAX_FRAMES: usize = 12_000;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("it is a number"))
}

/// Sends agents between random places, and returns each with whether it can reach its goal.
fn populate<N: Walking>(scene: &mut Scene<N>, map: &Map, dice: &mut Dice) -> Vec<(Entity, bool)> {
    let mut agents = Vec::new();
    let mut room: Vec<_> = map
        .passages
        .iter()
        .map(|passage| match passage.rule {
            Rule::Limit(limit) => limit,
            Rule::Closed => 0,
            _ => u16::MAX,
        })
        .collect();
    while agents.len() < CROWD {
        let [(from, start), (to, goal)] = [(); 2].map(|()| {
            let lane = dice.below(map.passages.len());
            let length = float(map.graph.lanes()[lane].length());
            (lane, place(lane, length * (0.5 + dice.within(0.5))))
        });
        let position = scene.locate(start);
        let is_vacant = scene
            .traces
            .values()
            .all(|other| apart(other.position, position) > 2.2);
        if is_vacant && room[from] > 0 && from != to {
            room[from] -= 1;
            agents.push((scene.send(position, Some(start), goal), map.leads(from, to)));
        }
    }
    agents
}

/// Returns how many have arrived, how many had no route, and how many were blocked for good.
fn run<N: Walking>(seed: u64) -> [usize; 3] {
    let dice = &mut Dice::new(seed);
    let map = generate(dice);
    let mut scene = Scene::<N>::new(map.graph, &map.walls, seed % 2 == 1);
    let (mut agents, mut ends) = (populate(&mut scene, &map, dice), [0; 3]);
    while !agents.is_empty() {
        assert!(
            scene.frame < MAX_FRAMES,
            "these are still on their way: {:#?}",
            scene.stragglers()
        );
        for (lane, passage) in (0..).zip(&map.passages) {
            match passage.rule {
                Rule::Open => {}
                Rule::Closed => scene.gate(lane).is_open = false,
                Rule::Alternates(frames) => {
                    scene.gate(lane).is_open = scene.frame / frames % 2 == 1
                }
                Rule::Limit(limit) => scene.gate(lane).limit = limit,
            }
        }
        scene.tick();
        agents.retain(|&(agent, is_reachable)| {
            let traveller = scene.traveller(agent);
            let (end, cue) = match traveller.trip() {
                Trip::Arrived => (0, Cue::ARRIVED),
                Trip::NoRoute => (1, Cue::NO_ROUTE),
                _ if traveller.is_blocked() && !is_reachable => (2, Cue::BLOCKED),
                _ => return true,
            };
            let (trace, frame) = (&scene.traces[&agent], scene.frame);
            let rule = |lane: u16| map.passages[usize::from(lane)].rule;
            assert!(
                is_reachable == (end == 0) && scene.was_sent(agent, cue),
                "frame {frame}: {agent} at {:?} ends as {traveller:?}, after the lanes {:?}",
                trace.position,
                trace.lanes
            );
            assert!(
                trace.lanes.iter().all(|&lane| rule(lane) != Rule::Closed),
                "{agent} has passed a closed gate"
            );
            ends[end] += 1;
            // The others stay where they are, in the way. These would keep their room on a lane for good.
            let is_limited = traveller
                .place()
                .is_some_and(|it| matches!(rule(it.lane), Rule::Limit(_)));
            if end == 2 || is_limited {
                scene.rig.world.despawn(agent).unwrap();
            }
            false
        });
    }
    ends
}

fn each_agent_arrives_or_says_that_it_cannot<N: Walking>() {
    let (first, maps) = (setting("ECS_SIM_SEED", 0), setting("ECS_SIM_MAPS", 6));
    let (mut totals, mut failed) = ([0; 3], Vec::new());
    for seed in first..first + maps {
        match std::panic::catch_unwind(|| run::<N>(seed)) {
            Ok(ends) => (0..3).for_each(|kind| totals[kind] += ends[kind]),
            Err(_) => failed.push(seed),
        }
    }
    assert!(
        failed.is_empty(),
        "repeat with ECS_SIM_MAPS=1 and ECS_SIM_SEED of {failed:?}"
    );
    println!("arrived, without a route, blocked: {totals:?}");
    assert!(
        maps < 6 || totals.iter().all(|&count| count > 0),
        "{totals:?}"
    );
}

in_each_number!(each_agent_arrives_or_says_that_it_cannot);
