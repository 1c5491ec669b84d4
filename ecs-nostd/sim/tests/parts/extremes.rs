//! The modules together, on random maps.

use ecs_nostd::{Has, Includes, Resource, Signals};
use ecs_sim::avoidance::{Avoidance, Body, Neighbours, Repulsion, Wall, WallGrid, Walls};
use ecs_sim::detail::{LevelOfDetail, Lod, Viewer};
use ecs_sim::lanes::{LaneGraph, Search, Travel, Traveller, Trip};
use ecs_sim::math::{Fix, Vec2, fix};
use ecs_sim::movement::{Heading, Motion, Movement, Position, Steering, Turning};
use ecs_sim::traffic::{Queues, Queuing, Traffic};
use ecs_sim::{Clock, Cue, TagFilter};

use crate::lanes::{random_graph, random_place};
use crate::rig::{Dice, Rig, distance, float, mover, schemas, whole};

const SEEDS: u64 = 40;

schemas! {
    Busy<N>: Position<N>, Motion<N>, Heading<N>, Body<N>, Lod<N>, Viewer, Traveller, Queuing,
        Resource<Search<128>>, Resource<Traffic<64>>, Resource<Neighbours<N, 8>>, Resource<WallGrid<N, 3>>,
        Signals<Cue>[16], Resource<Clock>;
    Has<Position<Self>> + Includes<Motion<Self>> + Has<Heading<Self>> + Has<Body<Self>> + Has<Lod<Self>>
        + Has<Viewer> + Has<Traveller> + Has<Queuing> + Has<Resource<Search<128>>> + Has<Resource<Traffic<64>>>
        + Has<Resource<Neighbours<Self, 8>>> + Has<Resource<WallGrid<Self, 3>>> + Has<Signals<Cue>>
        + Has<Resource<Clock>>
}

fn traveller<N: Busy>(dice: &mut Dice, graph: LaneGraph) -> (Position<N>, Traveller) {
    let (start, mut traveller) = (random_place(dice, graph), Traveller::new());
    traveller.side = fix(dice.within(1.0));
    traveller.set_place(Some(start));
    traveller.go_to(random_place(dice, graph), TagFilter::EVERYTHING);
    (Position::new(graph.pose(start).unwrap().point), traveller)
}

fn every_trip_ends_at_its_goal<N: Busy>() {
    let mut arrivals = 0;
    for seed in 0..SEEDS {
        let dice = &mut Dice::new(seed);
        let lanes = random_graph(dice).lanes().iter();
        let graph = crate::rig::graph(lanes.map(|lane| lane.with_width(whole(10))).collect());
        let mut rig = Rig::<N::Schema>::new()
            .with(Clock::fixed(1000, 50))
            .with(Movement::<N>::new())
            .with(Queues::<64>::new(graph, whole(4), whole(20)))
            .with(Travel::<N, 128, 2>::new(graph, whole(16), whole(2)));
        for _ in 0..8 {
            let (position, traveller) = traveller::<N>(dice, graph);
            let agent = mover(position, 60.0, Steering::Stand);
            rig.world.spawn((agent, traveller, Queuing::Free)).unwrap();
        }
        rig.run_until(3000, |world| {
            let mut all = world.view::<&Traveller>().into_iter();
            all.all(|one| matches!(one.trip(), Trip::Arrived | Trip::NoRoute))
        });
        rig.run(40);
        for (traveller, position) in rig.world.view::<(&Traveller, &Position<N>)>() {
            if traveller.trip() == Trip::Arrived {
                let goal = graph.pose(traveller.goal().unwrap()).unwrap().point;
                assert!(distance(goal, position.vector()) < 6.0, "seed {seed}");
                arrivals += 1;
            }
        }
    }
    assert!(arrivals > 2 * SEEDS, "{arrivals}");
}

fn odd(dice: &mut Dice) -> Fix {
    let values = [i32::MIN, -4096, -1, 0, 1, 4096, 40_960, 1 << 22, i32::MAX];
    Fix::from_bits(values[dice.below(values.len())])
}

fn no_setting_panics_or_loses_a_position<N: Busy>() {
    for seed in 0..SEEDS {
        let dice = &mut Dice::new(seed);
        let graph = random_graph(dice);
        let repulsion = Repulsion::new(odd(dice), odd(dice)).with_evasion(odd(dice), odd(dice));
        let mut corner = || Vec2::new(odd(dice), odd(dice));
        let walls = Box::leak(Box::new([(); 3].map(|()| Wall {
            from: corner(),
            to: corner(),
        })));
        let [rate, step] = [(); 2].map(|()| [0, 1, 50, 1000, u32::MAX][dice.below(5)]);
        let detail = LevelOfDetail::<N>::new([(); 3].map(|()| odd(dice)))
            .hysteresis(odd(dice))
            .max_counts([(); 3].map(|()| dice.below(3)));
        let mut rig = Rig::<N::Schema>::new()
            .with(Clock::fixed(rate, step))
            .with(Movement::<N>::new())
            .with(Turning::<N>::new(odd(dice), odd(dice)))
            .with(detail)
            .with(Avoidance::<N, 8>::new(odd(dice), repulsion))
            .with(Walls::<N, 3>::new(walls, odd(dice), repulsion))
            .with(Queues::<64>::new(graph, odd(dice), odd(dice)))
            .with(Travel::<N, 128, 2>::new(graph, odd(dice), odd(dice)));
        for lane in 0..64 {
            let traffic = rig.world.resource_mut::<Traffic<64>>().unwrap();
            traffic.gate_mut(lane).unwrap().is_open = dice.percent(50);
        }
        let size = |dice: &mut Dice| odd(dice).max(Fix::ZERO);
        for _ in 0..8 {
            let (mut position, mut traveller) = traveller::<N>(dice, graph);
            if dice.percent(50) {
                position = Position::new(Vec2::new(odd(dice), odd(dice)).cast());
                traveller.side = odd(dice);
            }
            let agent = mover(position, float(size(dice)), Steering::Stand);
            let looks = (
                Heading::<N>::default(),
                Lod::<N>::default(),
                Body::new(N::from_fix(size(dice))),
            );
            let agent = rig
                .world
                .spawn((agent, looks, traveller, Queuing::Free))
                .unwrap();
            if dice.percent(20) {
                rig.world.insert(agent, Viewer::Everything).unwrap();
            }
        }
        for _ in 0..20 {
            // The grid of neighbours refuses a position that is NaN.
            assert_eq!(rig.try_tick(), Ok(()), "seed {seed}");
        }
    }
}

in_each_number!(
    every_trip_ends_at_its_goal,
    no_setting_panics_or_loses_a_position
);
