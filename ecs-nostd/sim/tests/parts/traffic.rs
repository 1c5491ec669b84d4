use ecs_nostd::{Entity, Resource, Signals, World, schema};
use ecs_sim::lanes::{Place, Search, Travel, Traveller, Trip, polyline};
use ecs_sim::math::{Px, point};
use ecs_sim::movement::{Motion, Movement, Position, Steering};
use ecs_sim::traffic::{Gate, Queues, Queuing, Traffic};
use ecs_sim::{Clock, Cue, Error, TagFilter, Tags};

use crate::rig::{Rig, assert_near, at, graph, lane, mover, whole};

schema! {
    Street: Position<Px>, Motion<Px>, Traveller, Queuing, Resource<Search<8>>, Resource<Traffic<3>>,
    Signals<Cue>[64], Resource<Clock>
}

/// A road to x = 300 with room for two abreast, a bridge of that length, and two more roads.
fn street(bridge: f64) -> Rig<Street> {
    let ends = [0.0, 300.0, 300.0 + bridge, 400.0, 500.0];
    let road = |at: usize| {
        lane(polyline([point(ends[at], 0.0), point(ends[at + 1], 0.0)])).with_width(whole(9))
    };
    let graph = graph(vec![
        road(0).with_links(&[1]),
        road(1).with_links(&[2]),
        road(2).with_links(&[3]),
        road(3),
    ]);
    Rig::new()
        .with(Clock::fixed(1000, 50))
        .with(Queues::<3>::new(graph, whole(4), whole(10)))
        .with(Movement::<Px>::new())
        .with(Travel::<Px, 8, 64>::new(graph, whole(6), whole(1)))
}

/// The first is nearest to the bridge.
fn send(rig: &mut Rig<Street>, count: usize) -> Vec<Entity> {
    let mut traveller = Traveller::new();
    traveller.go_to(
        Place {
            lane: 2,
            distance: whole(50),
        },
        TagFilter::EVERYTHING,
    );
    // They are spawned from the back, so that visiting order is not that of arrival.
    let agent = |at_back| {
        (
            mover::<Px>(
                at(280.0 - 5.0 * f64::from(at_back), 0.0),
                20.0,
                Steering::Stand,
            ),
            traveller,
            Queuing::Free,
        )
    };
    let mut agents: Vec<_> = (0..count as u32)
        .rev()
        .map(|at| rig.world.spawn(agent(at)).unwrap())
        .collect();
    agents.reverse();
    agents
}

fn gate(world: &World<Street>, lane: u16) -> Gate {
    *world.resource::<Traffic<3>>().unwrap().gate(lane).unwrap()
}

fn gate_mut(rig: &mut Rig<Street>, lane: u16) -> &mut Gate {
    rig.world
        .resource_mut::<Traffic<3>>()
        .unwrap()
        .gate_mut(lane)
        .unwrap()
}

fn have_arrived(world: &World<Street>) -> bool {
    world
        .view::<&Traveller>()
        .into_iter()
        .all(|traveller| traveller.trip() == Trip::Arrived)
}

#[test]
fn travellers_wait_in_rows_move_up_and_go_on() {
    let mut rig = street(20.0);
    gate_mut(&mut rig, 1).is_open = false;
    let agents = send(&mut rig, 5);
    rig.run(150);
    let position =
        |rig: &Rig<Street>, at: usize| rig.world.get::<Position<Px>>(agents[at]).unwrap().vector();
    for (at, slot) in [
        [298.0, -2.0],
        [298.0, 2.0],
        [294.0, -2.0],
        [294.0, 2.0],
        [290.0, -2.0],
    ]
    .into_iter()
    .enumerate()
    {
        assert_near(position(&rig, at), slot, 0.3);
    }
    assert_eq!(
        (
            gate(&rig.world, 0).count(),
            gate(&rig.world, 0).waiting(),
            gate(&rig.world, 1).count()
        ),
        (5, 5, 0)
    );

    rig.world.despawn(agents[0]).unwrap();
    rig.run(80);
    assert_near(position(&rig, 2), [298.0, -2.0], 0.3);
    assert_near(position(&rig, 4), [294.0, -2.0], 0.3);
    gate_mut(&mut rig, 1).is_open = true;
    rig.run_until(200, have_arrived);
    assert_eq!(
        [0, 1, 2].map(|lane| (
            gate(&rig.world, lane).count(),
            gate(&rig.world, lane).waiting()
        )),
        [(0, 0), (0, 0), (4, 0)]
    );
}

#[test]
fn a_limited_lane_takes_them_in_the_order_of_arrival() {
    let mut rig = street(20.0);
    gate_mut(&mut rig, 1).limit = 0;
    // More than there are slots.
    let (agents, mut cleared) = (send(&mut rig, 55), Vec::new());
    // In a queue that moves, some slots are always being moved up to.
    rig.run(300);
    let mut most_waiting = gate(&rig.world, 0).waiting();
    gate_mut(&mut rig, 1).limit = 2;
    rig.run_until(4000, |world| {
        let all = world.view::<(Entity, &Traveller, &Queuing)>();
        assert!(
            (&all)
                .into_iter()
                .filter(|(_, traveller, _)| traveller.place().unwrap().lane == 1)
                .count()
                <= 2
        );
        for (agent, _, queuing) in all {
            if *queuing == Queuing::Cleared(1) && !cleared.contains(&agent) {
                cleared.push(agent);
            }
        }
        most_waiting = most_waiting.max(gate(world, 0).waiting());
        have_arrived(world)
    });
    assert_eq!((cleared, most_waiting), (agents, 32));
}

#[test]
fn a_closed_lane_beyond_a_short_one_is_not_overrun() {
    let mut rig = street(0.5);
    gate_mut(&mut rig, 2).is_open = false;
    let agents = send(&mut rig, 2);
    rig.world.remove::<Queuing>(agents[1]).unwrap();
    rig.run(200);
    assert_eq!(
        [0, 1, 2].map(|lane| gate(&rig.world, lane).count()),
        [0, 1, 1]
    );
    assert_near(
        rig.world.get::<Position<Px>>(agents[0]).unwrap().vector(),
        [300.0, -2.0],
        0.3,
    );
}

#[test]
fn a_lane_without_a_gate_is_reported() {
    let mut rig = street(20.0);
    let agent = send(&mut rig, 1)[0];
    rig.world.insert(agent, at::<Px>(450.0, 0.0)).unwrap();
    assert_eq!(rig.try_tick(), Err(Error::NoSuchLane(3)));
}

#[test]
fn an_approach_of_the_lookahead_lets_nobody_past_a_gate() {
    let road = |from, to| lane(polyline([point(from, 0.0), point(to, 0.0)])).with_width(whole(9));
    let graph = graph(vec![
        road(0.0, 300.0).with_links(&[1]),
        road(300.0, 320.0).with_links(&[2]),
        road(320.0, 400.0),
    ]);
    for (is_open, limit) in [(false, Gate::UNLIMITED), (true, 1)] {
        let mut rig = Rig::<Street>::new()
            .with(Clock::fixed(1000, 50))
            .with(Queues::<3>::new(graph, whole(1), whole(6)))
            .with(Movement::<Px>::new())
            .with(Travel::<Px, 8, 64>::new(graph, whole(6), whole(1)));
        let bridge = gate_mut(&mut rig, 1);
        (bridge.is_open, bridge.limit) = (is_open, limit);
        (0..2).for_each(|_| _ = send(&mut rig, 4));
        for _ in 0..300 {
            rig.run(1);
            let places = rig.world.view::<&Traveller>();
            let on_bridge = (&places)
                .into_iter()
                .filter(|one| one.place().unwrap().lane == 1);
            assert!(on_bridge.count() <= usize::from(is_open));
        }
        assert_eq!(have_arrived(&rig.world), is_open);
    }
}

#[test]
fn a_traveller_waits_at_lights_and_goes_round_any_other_gate() {
    let graph = graph(vec![
        lane(polyline([point(0.0, 0.0), point(300.0, 0.0)])).with_links(&[1, 2]),
        lane(polyline([point(300.0, 0.0), point(0.0, 0.0)]))
            .with_tags(Tags(1))
            .with_links(&[0]),
        lane(polyline([
            point(300.0, 0.0),
            point(310.0, 30.0),
            point(0.0, 0.0),
        ]))
        .with_links(&[0]),
    ]);
    for (lights, lane) in [(Tags(1), 0), (Tags(2), 2)] {
        let mut rig = Rig::<Street>::new()
            .with(Clock::fixed(1000, 50))
            .with(Queues::<3>::new(graph, whole(4), whole(10)).with_lights(TagFilter::all(lights)))
            .with(Movement::<Px>::new())
            .with(Travel::<Px, 8, 64>::new(graph, whole(6), whole(1)));
        gate_mut(&mut rig, 1).is_open = false;
        let agent = send(&mut rig, 1)[0];
        let goal = Place {
            lane: 0,
            distance: whole(50),
        };
        rig.world
            .get_mut::<Traveller>(agent)
            .unwrap()
            .go_to(goal, TagFilter::EVERYTHING);
        rig.run(50);
        assert_eq!(
            rig.world
                .get::<Traveller>(agent)
                .unwrap()
                .place()
                .unwrap()
                .lane,
            lane
        );
    }
}
