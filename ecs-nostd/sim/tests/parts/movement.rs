use ecs_nostd::{Has, Includes, Resource};
use ecs_sim::Clock;
use ecs_sim::math::{fix, point};
use ecs_sim::movement::{
    Force, Gaze, Heading, Motion, Movement, Position, Steering, Turning, Velocity,
};

use crate::rig::{Rig, arrive, assert_near, at, float, mover, schemas, vector};

schemas! {
    Moving<N>: Position<N>, Motion<N>, Heading<N>, Resource<Clock>;
    Has<Position<Self>> + Includes<Motion<Self>> + Has<Heading<Self>> + Has<Resource<Clock>>
}

fn rig<N: Moving>() -> Rig<N::Schema> {
    Rig::new()
        .with(Movement::<N>::new())
        .with(Clock::fixed(1000, 50))
}

fn an_agent_arrives_within_its_limits_and_stays<N: Moving>() {
    let mut rig = rig::<N>();
    let agent = rig
        .world
        .spawn(mover::<N>(at(0.0, 0.0), 20.0, arrive(60.0, -80.0)))
        .unwrap();
    let (mut before, mut fastest) = (vector::<N>(0.0, 0.0), 0.0_f64);
    for _ in 0..200 {
        rig.run(1);
        let velocity = rig.world.get::<Velocity<N>>(agent).unwrap().vector();
        assert!(float((velocity - before).length()) < 4.1);
        assert!(
            float(
                rig.world
                    .get::<Position<N>>(agent)
                    .unwrap()
                    .vector()
                    .length()
            ) < 100.3,
            "it overshoots"
        );
        (before, fastest) = (velocity, fastest.max(float(velocity.length())));
    }
    assert!((19.8..20.1).contains(&fastest), "{fastest}");
    assert_near(
        rig.world.get::<Position<N>>(agent).unwrap().vector(),
        [60.0, -80.0],
        0.25,
    );
}

fn seeking_coasting_and_standing_differ<N: Moving>() {
    let mut rig = rig::<N>();
    let seek = Steering::Seek(vector::<N>(30.0, 0.0).map(N::from_real));
    let agents = [(); 4].map(|()| {
        rig.world
            .spawn(mover::<N>(at(0.0, 0.0), 20.0, seek))
            .unwrap()
    });
    rig.run(20);
    rig.world.insert(agents[1], Steering::<N>::Free).unwrap();
    rig.world.insert(agents[2], Steering::<N>::Stand).unwrap();
    rig.world
        .set_enabled::<Velocity<N>>(agents[3], false)
        .unwrap();
    rig.run(13);
    let [seeks, coasts, stands, frozen] =
        agents.map(|agent| float(rig.world.get::<Position<N>>(agent).unwrap().x.real()));
    assert!(
        (17.0..18.5).contains(&frozen) && (coasts - frozen - 13.0).abs() < 0.2,
        "{frozen} {coasts}"
    );
    assert!(
        seeks > 30.0 && (frozen + 1.0..frozen + 4.0).contains(&stands),
        "{seeks} {stands}"
    );
    assert_near(
        rig.world.get::<Velocity<N>>(agents[2]).unwrap().vector(),
        [0.0, 0.0],
        0.2,
    );
}

fn a_stall_is_one_longest_step<N: Moving>() {
    let mut rig = Rig::<N::Schema>::new()
        .with(Clock::new(1000, 125))
        .with(Movement::<N>::new());
    let agent = rig
        .world
        .spawn(mover::<N>(at(0.0, 0.0), 20.0, Steering::Free))
        .unwrap();
    rig.schedule.run(&mut rig.world, 7).unwrap();
    rig.world
        .insert(agent, Force::<N>::new(vector::<N>(0.0, 640.0)))
        .unwrap();
    rig.schedule.run(&mut rig.world, 60_007).unwrap();
    assert_near(
        rig.world.get::<Position<N>>(agent).unwrap().vector(),
        [0.0, 1.25],
        0.04,
    );
    assert_eq!(*rig.world.get::<Force<N>>(agent).unwrap(), Force::ZERO);
    let clock = rig.world.resource::<Clock>().unwrap();
    assert_eq!((clock.now(), clock.step(), clock.frame()), (60_000, 125, 2));
}

fn a_heading_turns_at_its_rate<N: Moving>() {
    let mut rig = rig::<N>().with(Turning::<N>::new(fix(2.0), fix(1.0)));
    let walker = rig
        .world
        .spawn((
            mover::<N>(at(0.0, 0.0), 20.0, arrive(-40.0, 0.0)),
            Heading::<N>::default(),
        ))
        .unwrap();
    let watcher = |gaze| {
        (
            at::<N>(0.0, 30.0),
            Heading::<N> {
                gaze,
                ..Heading::default()
            },
        )
    };
    let watchers = [Gaze::Point(point(0.0, 0.0)), Gaze::Entity(walker)]
        .map(|gaze| rig.world.spawn(watcher(gaze)).unwrap());
    let direction =
        |rig: &Rig<N::Schema>, agent| rig.world.get::<Heading<N>>(agent).unwrap().direction;
    rig.run(10);
    assert_near(
        direction(&rig, watchers[0]),
        [1_f64.cos(), -1_f64.sin()],
        0.01,
    );
    rig.run(150);
    assert_near(direction(&rig, walker), [-1.0, 0.0], 0.01);
    rig.world.despawn(walker).unwrap();
    rig.run(5);
    assert_near(direction(&rig, watchers[0]), [0.0, -1.0], 0.01);
    assert_near(direction(&rig, watchers[1]), [-0.8, -0.6], 0.01);
}

fn slow_agents_keep_their_speed_at_high_frame_rates<N: Moving>() {
    for rate in [20, 60, 240] {
        let mut rig = Rig::<N::Schema>::new()
            .with(Clock::fixed(rate, 1))
            .with(Movement::<N>::new());
        let mut agents = Vec::new();
        for speed in [0.9, 1.4, 2.5] {
            for (y, x) in (0..16).map(|turn| (f64::from(turn) * 0.39).sin_cos()) {
                let seek = Steering::Seek(vector::<N>(900.0 * x, 900.0 * y).map(N::from_real));
                let agent = rig.world.spawn(mover::<N>(at(0.0, 0.0), speed, seek));
                agents.push((agent.unwrap(), speed, [x, y]));
            }
        }
        let position =
            |rig: &Rig<N::Schema>, agent| rig.world.get::<Position<N>>(agent).unwrap().vector();
        rig.run(2 * rate as usize);
        let starts: Vec<_> = agents.iter().map(|one| position(&rig, one.0)).collect();
        rig.run(10 * rate as usize);
        for ((agent, speed, direction), start) in agents.into_iter().zip(starts) {
            let (way, gone) = (10.0 * speed, position(&rig, agent) - start);
            let error = float(gone.length()) / way - 1.0;
            assert!(error.abs() < 0.02, "{speed} at {rate} Hz: {error}");
            assert_near(gone, direction.map(|part| part * way), way * 0.04);
        }
    }
}

in_each_number!(
    slow_agents_keep_their_speed_at_high_frame_rates,
    an_agent_arrives_within_its_limits_and_stays,
    seeking_coasting_and_standing_differ,
    a_stall_is_one_longest_step,
    a_heading_turns_at_its_rate
);
