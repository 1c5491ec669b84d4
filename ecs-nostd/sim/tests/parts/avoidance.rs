use ecs_nostd::{Entity, Has, Includes, Resource, World};
use ecs_sim::avoidance::{Avoidance, Body, Neighbours, Repulsion, Wall, WallGrid, Walls};
use ecs_sim::math::{Fix, Number, Point, fix, point};
use ecs_sim::movement::{Force, Motion, Movement, Position, Steering, Velocity};
use ecs_sim::{Clock, Error};

use crate::rig::{Dice, Rig, arrive, assert_near, at, distance, float, mover, schemas, whole};

schemas! {
    Solid<N>: Position<N>, Motion<N>, Body<N>, Resource<Neighbours<N, 40>>, Resource<WallGrid<N, 12>>, Resource<Clock>;
    Has<Position<Self>> + Includes<Motion<Self>> + Has<Body<Self>> + Has<Resource<Neighbours<Self, 40>>>
        + Has<Resource<WallGrid<Self, 12>>> + Has<Resource<Clock>>
}

const FIRM: Repulsion = Repulsion::new(fix(2.0), fix(100.0)).with_evasion(fix(1.0), fix(120.0));
const LIMP: Repulsion = Repulsion::new(Fix::ZERO, Fix::ZERO);

fn rig<N: Solid>() -> Rig<N::Schema> {
    Rig::new()
        .with(Clock::fixed(1000, 50))
        .with(Movement::<N>::new())
}

fn spawn<N: Solid>(
    rig: &mut Rig<N::Schema>,
    [x, y]: [f64; 2],
    speed: f64,
    steering: Steering<N>,
) -> Entity {
    rig.world
        .spawn((
            mover::<N>(at(x, y), speed, steering),
            Body::new(N::from_fix(whole(2))),
        ))
        .unwrap()
}

fn least_gap<N: Solid>(world: &World<N::Schema>) -> f64 {
    let all: Vec<_> = world
        .view::<&Position<N>>()
        .into_iter()
        .map(|position| position.vector())
        .collect();
    (1..all.len())
        .flat_map(|a| (0..a).map(move |b| (a, b)))
        .map(|(a, b)| distance(all[a], all[b]))
        .fold(f64::MAX, f64::min)
}

/// Has agents on a circle swap places, and returns how near any two came.
fn swap<N: Solid>(count: u32, repulsion: Repulsion) -> f64 {
    let mut rig = rig::<N>().with(Avoidance::<N, 40>::new(whole(30), repulsion));
    let starts = (0..count)
        .map(|at| (f64::from(at) / f64::from(count) * std::f64::consts::TAU).sin_cos())
        .map(|(y, x)| [60.0 * x, 60.0 * y]);
    let agents: Vec<_> = starts
        .map(|[x, y]| (spawn(&mut rig, [x, y], 20.0, arrive::<N>(-x, -y)), [-x, -y]))
        .collect();
    let mut least = f64::MAX;
    for _ in 0..300 {
        rig.run(1);
        least = least.min(least_gap::<N>(&rig.world));
    }
    for (agent, goal) in agents {
        assert_near(
            rig.world.get::<Position<N>>(agent).unwrap().vector(),
            goal,
            0.5,
        );
    }
    least
}

fn agents_that_meet_head_on_pass_without_touching<N: Solid>() {
    // Without any force, they touch and slide round each other.
    assert!((3.8..4.1).contains(&swap::<N>(2, LIMP)));
    for (count, gap) in [(2, 4.0), (3, 4.0), (8, 3.8)] {
        let least = swap::<N>(count, FIRM);
        assert!(least > gap, "{count} come within {least}");
    }
}

fn agents_on_one_spot_spread_out<N: Solid>() {
    let mut rig = rig::<N>().with(Avoidance::<N, 40>::new(whole(8), FIRM));
    (0..5).for_each(|_| _ = spawn(&mut rig, [7.0, 7.0], 20.0, Steering::<N>::Stand));
    let post = rig
        .world
        .spawn((at::<N>(7.0, 7.0), Body::new(N::from_fix(whole(2)))))
        .unwrap();
    rig.run(100);
    assert!(least_gap::<N>(&rig.world) > 5.0);
    assert_eq!(*rig.world.get::<Position<N>>(post).unwrap(), at(7.0, 7.0));
}

fn side(wall: Wall, at: [f64; 2]) -> f64 {
    let [from, to] = [wall.from, wall.to].map(|end| [float(end.x), float(end.y)]);
    (to[0] - from[0]) * (at[1] - from[1]) - (to[1] - from[1]) * (at[0] - from[0])
}

/// By the parity of the walls to its east.
fn is_inside(walls: &[Wall], at: [f64; 2]) -> bool {
    let crosses = |wall: &&Wall| {
        (float(wall.from.y) > at[1]) != (float(wall.to.y) > at[1])
            && (side(**wall, at) > 0.0) == (wall.to.y > wall.from.y)
    };
    walls.iter().filter(crosses).count() % 2 == 1
}

fn nothing_gets_out_of_a_star_of_walls<N: Solid>() {
    for (seed, repulsion) in (0..6).zip([LIMP, FIRM].into_iter().cycle()) {
        let dice = &mut Dice::new(seed);
        let corners: [Point; 12] = std::array::from_fn(|at| {
            let (angle, radius) = (
                at as f64 * std::f64::consts::FRAC_PI_6,
                [60.0, 12.0][at % 2] + dice.within(6.0),
            );
            point(radius * angle.cos(), radius * angle.sin())
        });
        let walls = Box::leak(Box::new(std::array::from_fn(|at| Wall {
            from: corners[at],
            to: corners[(at + 1) % 12],
        })));
        let mut rig = rig::<N>()
            .with(Walls::<N, 12>::new(walls, whole(4 << seed), repulsion))
            .with(Avoidance::<N, 40>::new(whole(8), FIRM));
        // The fastest cover three diameters in a frame.
        let agents: Vec<_> = (0..20)
            .map(|at| {
                spawn(
                    &mut rig,
                    [0.0, 0.0],
                    [20.0, 250.0][at % 2],
                    Steering::<N>::Stand,
                )
            })
            .collect();
        let mut farthest = 0.0_f64;
        for tick in 0..400 {
            for &agent in agents.iter().filter(|_| tick % 80 == 0) {
                rig.world
                    .insert(agent, Steering::Seek(dice.point(300.0).map(N::from_fix)))
                    .unwrap();
            }
            rig.run(1);
            for position in rig.world.view::<&Position<N>>() {
                let at = [position.x, position.y].map(|value| float(value.real()));
                assert!(is_inside(walls, at), "seed {seed}, tick {tick}: {at:?}");
                farthest = farthest.max(at[0].hypot(at[1]));
            }
        }
        assert!(farthest > 35.0, "{farthest}");
    }
}

fn an_agent_slides_along_a_wall_at_its_radius<N: Solid>() {
    static WALLS: [Wall; 12] = [Wall {
        from: point(-100.0, 10.0),
        to: point(100.0, 10.0),
    }; 12];
    let mut rig = rig::<N>().with(Walls::<N, 12>::new(&WALLS, whole(16), LIMP));
    let agent = spawn(&mut rig, [0.0, 0.0], 20.0, arrive::<N>(50.0, 14.0));
    rig.run(300);
    assert_near(
        rig.world.get::<Position<N>>(agent).unwrap().vector(),
        [50.0, 8.0],
        2.1,
    );
    assert!((5.9..8.1).contains(&float(
        rig.world.get::<Position<N>>(agent).unwrap().y.real()
    )));
}

in_each_number!(
    agents_that_meet_head_on_pass_without_touching,
    agents_on_one_spot_spread_out,
    nothing_gets_out_of_a_star_of_walls,
    an_agent_slides_along_a_wall_at_its_radius
);

#[test]
fn more_bodies_than_the_grid_holds_are_reported_and_still_move() {
    let mut rig = rig::<f32>().with(Avoidance::<f32, 40>::new(whole(8), FIRM));
    let agents: Vec<_> = (0..41)
        .map(|at| {
            spawn(
                &mut rig,
                [f64::from(at) * 10.0, 0.0],
                20.0,
                arrive::<f32>(0.0, 500.0),
            )
        })
        .collect();
    assert_eq!(
        rig.try_tick(),
        Err(Error::Full {
            what: "places in the grid",
            limit: 40
        })
    );
    assert!(rig.world.get::<Position<f32>>(agents[40]).unwrap().y.real() > 0.0);
}

#[test]
fn without_a_horizon_agents_that_pass_at_a_right_angle_are_only_separated() {
    let dice = &mut Dice::new(3);
    let mut rig =
        Rig::<<f32 as Solid>::Schema>::new().with(Avoidance::<f32, 40>::new(whole(8), LIMP));
    let [agent, _] = [(); 2].map(|()| spawn(&mut rig, [0.0, 0.0], 20.0, Steering::<f32>::Free));
    for _ in 0..500 {
        // Whether they are closing is then down to rounding.
        let (offset, pace) = (dice.point(2.0).cast::<f32>(), dice.within(5.0) as f32);
        let motion = (
            Position::<f32>::new(offset),
            Velocity::<f32>::new(offset.right() * pace),
        );
        rig.world.insert(agent, motion).unwrap();
        rig.run(1);
        assert_eq!(*rig.world.get::<Force<f32>>(agent).unwrap(), Force::ZERO);
    }
}
