use ecs_nostd::{Component, Entity, Has, Resource, World};
use ecs_sim::Clock;
use ecs_sim::detail::Level::{High, Low, Medium, Off};
use ecs_sim::detail::{Due, Level, LevelOfDetail, Lod, Rates, Viewer};
use ecs_sim::math::{fix, point};
use ecs_sim::movement::Position;

use crate::rig::{Dice, Rig, at, distance, float, schemas, whole};

#[derive(Component)]
pub struct Moved;

schemas! {
    Viewed<N>: Position<N>, Lod<N>, Viewer, Due, Moved, Resource<Clock>;
    Has<Position<Self>> + Has<Lod<Self>> + Has<Viewer> + Has<Due> + Has<Moved> + Has<Resource<Clock>>
}

fn levels<N>() -> LevelOfDetail<N> {
    LevelOfDetail::new([10, 20, 40].map(whole))
}

fn spawn<N: Viewed>(rig: &mut Rig<N::Schema>, position: Position<N>) -> Entity {
    rig.world
        .spawn((position, Lod::<N>::default(), Due::default()))
        .unwrap()
}

fn level<N: Viewed>(world: &World<N::Schema>, entity: Entity) -> Level {
    world.get::<Lod<N>>(entity).unwrap().level
}

fn what_is_seen_has_other_distances<N: Viewed>() {
    let mut rig = Rig::new().with(levels::<N>().visible([30, 60, 90].map(whole)));
    let places = [
        (25.0, 0.0),
        (-25.0, 0.0),
        (0.0, 25.0),
        (80.0, 10.0),
        (-295.0, 0.0),
        (-300.0, 50.0),
        (-350.0, 0.0),
    ];
    let entities = places.map(|(x, y)| spawn::<N>(&mut rig, at(x, y)));
    rig.run(1);
    assert_eq!(
        entities.map(|entity| level::<N>(&rig.world, entity)),
        [Off; 7]
    );
    rig.world
        .spawn((
            at::<N>(0.0, 0.0),
            Viewer::Cone {
                direction: point(1.0, 0.0),
                cosine: fix(0.7),
            },
        ))
        .unwrap();
    rig.world
        .spawn((
            at::<N>(-300.0, 0.0),
            Viewer::Window {
                half_size: point(10.0, 55.0),
            },
        ))
        .unwrap();
    rig.run(1);
    assert_eq!(
        entities.map(|entity| level::<N>(&rig.world, entity)),
        [High, Low, Low, Low, High, Medium, Off]
    );
}

fn a_level_is_kept_within_the_hysteresis<N: Viewed>() {
    let mut rig = Rig::new().with(levels::<N>().hysteresis(fix(0.2)));
    rig.world
        .spawn((at::<N>(0.0, 0.0), Viewer::Everything))
        .unwrap();
    let entity = spawn::<N>(&mut rig, at(0.0, 0.0));
    let found = [11.0, 9.0, 11.5, 12.5, 10.5, 23.0, 47.0, 49.0, 41.0].map(|x| {
        rig.world.insert(entity, at::<N>(x, 0.0)).unwrap();
        rig.run(1);
        level::<N>(&rig.world, entity)
    });
    assert_eq!(
        found,
        [Medium, High, High, Medium, Medium, Medium, Low, Off, Off]
    );
}

fn a_full_level_demotes_the_farthest<N: Viewed>() {
    for seed in 0..30 {
        let dice = &mut Dice::new(seed);
        let limits = [(); 3].map(|()| dice.below(40));
        let mut rig = Rig::new().with(levels::<N>().max_counts(limits));
        let eyes = [at::<N>(-9.0, 0.0), at(9.0, 3.0), at(0.0, 20.0)];
        rig.world
            .spawn_batch(eyes.map(|eye| (eye, Viewer::Everything)))
            .unwrap();
        for _ in 0..200 {
            // Some are equally far, and some hidden.
            let place = if dice.percent(20) {
                point(3.0, 3.0)
            } else {
                dice.point(50.0)
            };
            let entity = spawn::<N>(&mut rig, Position::new(place.cast()));
            rig.world
                .set_entity_enabled(entity, dice.percent(90))
                .unwrap();
        }
        rig.run(1);

        let mut found = Vec::new();
        for (position, lod) in rig.world.view::<(&Position<N>, &Lod<N>)>() {
            let nearest = eyes
                .map(|eye| distance(eye.vector(), position.vector()))
                .into_iter()
                .fold(f64::MAX, f64::min);
            assert!((float(lod.distance.real()) - nearest).abs() < 0.04);
            found.push((float(lod.distance.real()), lod.level));
        }
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut room = limits;
        for (gap, level) in found {
            let expected = (0..3)
                .find(|&at| gap < [10.0, 20.0, 40.0][at] && room[at] > 0)
                .inspect(|&at| room[at] -= 1);
            assert_eq!(level, Level::ALL[expected.unwrap_or(3)], "seed {seed}");
        }
    }
}

fn turns_are_spread_and_lose_no_time<N: Viewed>() {
    let mut rig = Rig::new()
        .with(levels::<N>())
        .with(Rates::<N>::new([1, 2, 8, 0]))
        .with(Clock::new(1000, 10));
    let entities: Vec<_> = (0..64)
        .map(|_| spawn::<N>(&mut rig, at(30.0, 0.0)))
        .collect();
    rig.world
        .spawn((at::<N>(0.0, 0.0), Viewer::Everything))
        .unwrap();
    let (dice, mut now, mut last_turn) = (&mut Dice::new(5), 0, [0; 64]);
    for frame in 0..200 {
        rig.schedule.run(&mut rig.world, now).unwrap();
        for (entity, due) in rig.world.view::<(Entity, &Due)>() {
            assert_ne!(level::<N>(&rig.world, entity), Off);
            assert_eq!(
                due.elapsed(),
                now - std::mem::replace(&mut last_turn[entity.index() as usize], now)
            );
        }
        if frame < 40 {
            assert_eq!(rig.world.view::<&Due>().count(), 8);
        } else {
            // Rows change chunks, and levels.
            let entity = entities[dice.below(64)];
            if rig.world.remove::<Moved>(entity).is_err() {
                rig.world.insert(entity, Moved).unwrap();
            }
            rig.world
                .insert(entities[dice.below(64)], at::<N>(dice.within(50.0), 0.0))
                .unwrap();
        }
        now += dice.below(40) as u32;
    }
    assert!(last_turn.iter().all(|&turn| turn > 0));
}

in_each_number!(
    what_is_seen_has_other_distances,
    a_level_is_kept_within_the_hysteresis,
    a_full_level_demotes_the_farthest,
    turns_are_spread_and_lose_no_time
);
