//! Crowds among walls and gates, watched in each frame.

mod cases;
mod generated;
mod maps;

use std::collections::HashMap;

use ecs_nostd::{Cursor, Entity, Has, Includes, Resource, Signals};
use ecs_sim::avoidance::{Avoidance, Body, Neighbours, Repulsion, Wall, WallGrid, Walls};
use ecs_sim::detail::{Due, Level, Lod, Rates};
use ecs_sim::lanes::{LaneGraph, LaneId, Place, Search, Travel, Traveller, Trip};
use ecs_sim::math::{Number, fix, point};
use ecs_sim::movement::{Motion, Movement, Position, Steering};
use ecs_sim::traffic::{Gate, Queues, Queuing, Traffic};
use ecs_sim::{Clock, Cue, TagFilter};

use crate::rig::{Rig, at, float, mover, schemas, whole};

const AGENTS: usize = 200;
const LANES: usize = 64;
const WALLS: usize = 96;

schemas! {
    Walking<N>: Position<N>, Motion<N>, Body<N>, Traveller, Queuing, Lod<N>, Due, Signals<Cue>[256], Resource<Clock>,
        Resource<Search<80>>, Resource<Traffic<LANES>>, Resource<Neighbours<N, AGENTS>>, Resource<WallGrid<N, WALLS>>;
    Has<Position<Self>> + Includes<Motion<Self>> + Has<Body<Self>> + Has<Traveller> + Has<Queuing> + Has<Lod<Self>>
        + Has<Due> + Has<Signals<Cue>> + Has<Resource<Clock>> + Has<Resource<Search<80>>> + Has<Resource<Traffic<LANES>>>
        + Has<Resource<Neighbours<Self, AGENTS>>> + Has<Resource<WallGrid<Self, WALLS>>>
}

type Xy = [f64; 2];

const LOOKAHEAD: f64 = 4.0;
const TOLERANCE: f64 = 6.0;
/// Bodies have a radius of 1, and may overlap by a tenth of that.
const LEAST_APART: f64 = 1.9;

fn apart(a: Xy, b: Xy) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// Whether the two lines cross.
fn cross(first: [Xy; 2], second: [Xy; 2]) -> bool {
    let splits = |[from, to]: [Xy; 2], [a, b]: [Xy; 2]| {
        let side =
            |at: Xy| (to[0] - from[0]) * (at[1] - from[1]) - (to[1] - from[1]) * (at[0] - from[0]);
        side(a) * side(b) < 0.0
    };
    splits(first, second) && splits(second, first)
}

/// What has been seen of an agent.
struct Trace {
    position: Xy,
    /// Where it was a frame earlier.
    earlier: Xy,
    /// The lanes that it has been on, in order.
    lanes: Vec<LaneId>,
    cues: Vec<Cue>,
}

/// A world with the numbers of the manual's first crowd, and a witness.
struct Scene<N: Walking> {
    rig: Rig<N::Schema>,
    graph: LaneGraph,
    walls: Vec<[Xy; 2]>,
    traces: HashMap<Entity, Trace>,
    cursor: Cursor,
    frame: usize,
}

impl<N: Walking> Scene<N> {
    /// If it is paced, its agents have their turns in every frame to every eighth.
    fn new(graph: LaneGraph, walls: &[[Xy; 2]], is_paced: bool) -> Self {
        assert!(walls.len() <= WALLS && graph.lanes().len() <= LANES);
        let all = Box::leak(Box::new(std::array::from_fn(|index| {
            let far = [[-900.0, 9.0 * index as f64]; 2];
            let [from, to] = walls.get(index).unwrap_or(&far).map(|[x, y]| point(x, y));
            Wall { from, to }
        })));
        let elbows = Repulsion::new(fix(1.0), fix(40.0)).with_evasion(fix(0.5), fix(20.0));
        let avoidance = Avoidance::<N, AGENTS>::new(whole(8), elbows);
        let travel = Travel::<N, 80, 4>::new(graph, fix(LOOKAHEAD), fix(TOLERANCE));
        let rig = Rig::new()
            .with(Clock::fixed(1000, 50))
            .with(Movement::<N>::new())
            .with(Walls::<N, WALLS>::new(all, whole(32), elbows))
            .with(Queues::<LANES>::new(graph, whole(3), whole(8)));
        let rig = match is_paced {
            true => rig
                .with(Rates::<N>::new([1, 2, 4, 8]))
                .with(avoidance.paced())
                .with(travel.paced()),
            false => rig.with(avoidance).with(travel),
        };
        Self {
            rig,
            graph,
            walls: walls.to_vec(),
            traces: HashMap::new(),
            cursor: Cursor::new(),
            frame: 0,
        }
    }

    fn send(&mut self, position: Xy, start: Option<Place>, goal: Place) -> Entity {
        let mut traveller = Traveller::new();
        traveller.set_place(start);
        traveller.go_to(goal, TagFilter::EVERYTHING);
        let level = Level::ALL[self.traces.len() % 4];
        let agent = (
            mover::<N>(at(position[0], position[1]), 10.0, Steering::Stand),
            (Body::new(N::from_fix(whole(1))), traveller, Queuing::Free),
            (
                Lod::<N> {
                    level,
                    ..Lod::default()
                },
                Due::default(),
            ),
        );
        let agent = self.rig.world.spawn(agent).unwrap();
        self.traces.insert(
            agent,
            Trace {
                position,
                earlier: position,
                lanes: Vec::new(),
                cues: Vec::new(),
            },
        );
        agent
    }

    fn gate(&mut self, lane: LaneId) -> &mut Gate {
        let traffic = self.rig.world.resource_mut::<Traffic<LANES>>().unwrap();
        traffic.gate_mut(lane).unwrap()
    }

    fn traveller(&self, agent: Entity) -> Traveller {
        *self.rig.world.get::<Traveller>(agent).unwrap()
    }

    fn was_sent(&self, agent: Entity, cue: Cue) -> bool {
        self.traces[&agent].cues.contains(&cue)
    }

    fn is_free(&self, way: [Xy; 2]) -> bool {
        !self.walls.iter().any(|&wall| cross(wall, way))
    }

    /// A line that grazes the end of a wall may fall to either side of it, as the goal is rounded.
    fn sees(&self, from: Xy, [x, y]: Xy) -> bool {
        let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];
        corners
            .iter()
            .any(|[dx, dy]| self.is_free([from, [x + dx / 32.0, y + dy / 32.0]]))
    }

    fn locate(&self, place: Place) -> Xy {
        let point = self.graph.pose::<N::Real>(place).unwrap().point;
        [float(point.x), float(point.y)]
    }

    /// Runs a frame. No agent may cross a wall or overlap another, and one that arrives must be near
    /// its goal, and have had no wall in between before its last step.
    fn tick(&mut self) {
        self.rig.run(1);
        self.frame += 1;
        let (world, frame, mut all) = (&self.rig.world, self.frame, Vec::new());
        for (agent, position, traveller) in world.view::<(Entity, &Position<N>, &Traveller)>() {
            let now = [position.x, position.y].map(|value| float(Number::real(value)));
            let trace = self.traces.get_mut(&agent).unwrap();
            let before = std::mem::replace(&mut trace.position, now);
            let earlier = std::mem::replace(&mut trace.earlier, before);
            trace
                .lanes
                .extend(traveller.place().map(|place| place.lane));
            trace.lanes.dedup();
            if traveller.trip() == Trip::Arrived && !trace.cues.contains(&Cue::ARRIVED) {
                let goal = self.locate(traveller.goal().unwrap());
                assert!(
                    apart(before, goal) <= LOOKAHEAD + TOLERANCE + 0.1 && self.sees(earlier, goal),
                    "frame {frame}: {agent} has arrived at {before:?}, and not at {goal:?}"
                );
            }
            assert!(
                before == now || self.is_free([before, now]),
                "frame {frame}: {agent} has crossed a wall"
            );
            all.push(now);
        }
        all.sort_by(|a, b| a[0].total_cmp(&b[0]));
        for (index, &first) in all.iter().enumerate() {
            for &second in all[index + 1..]
                .iter()
                .take_while(|it| it[0] < first[0] + LEAST_APART)
            {
                assert!(
                    apart(first, second) >= LEAST_APART,
                    "frame {frame}: {first:?} overlaps {second:?}"
                );
            }
        }
        for (agent, cues) in world.signal_reader::<Cue>(&mut self.cursor) {
            let sent = [Cue::ARRIVED, Cue::NO_ROUTE, Cue::BLOCKED].into_iter();
            let trace = self.traces.get_mut(&agent).unwrap();
            trace.cues.extend(sent.filter(|&cue| cues.contains(cue)));
        }
    }

    /// Those that are still on their way, for the message of a failure.
    fn stragglers(&self) -> Vec<String> {
        let all = self.rig.world.view::<(Entity, &Traveller, &Queuing)>();
        let left = all
            .iter()
            .filter(|(_, traveller, _)| traveller.trip() != Trip::Arrived);
        left.map(|(agent, traveller, queuing)| {
            let (position, trip, place) = (
                self.traces[&agent].position,
                traveller.trip(),
                traveller.place(),
            );
            format!(
                "{agent} at {position:.1?}: {trip:?} {queuing:?} {place:?} to {:?}",
                traveller.goal()
            )
        })
        .collect()
    }

    #[track_caller]
    fn run_until_all_arrive(&mut self, frames: usize) {
        for _ in 0..frames {
            self.tick();
            if self
                .rig
                .world
                .view::<&Traveller>()
                .iter()
                .all(|one| one.trip() == Trip::Arrived)
            {
                return;
            }
        }
        panic!("these have not arrived: {:#?}", self.stragglers());
    }
}

fn place(lane: usize, distance: f64) -> Place {
    Place {
        lane: lane as LaneId,
        distance: fix(distance),
    }
}
