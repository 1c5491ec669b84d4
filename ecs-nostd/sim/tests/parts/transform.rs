use ecs_nostd::{ChildOf, Entity, Has, Includes, World, schema};
use ecs_sim::math::{Number, Vec2, fix};
use ecs_sim::movement::{Heading, Position};
use ecs_sim::transform::{
    Following, Global, Globals, Propagation, Transform, Transform2, Transform3,
};

use crate::rig::{Dice, Rig, assert_near, at, float, schemas, vector};

type Flat<N> = Transform2<<N as Number>::Real>;
type Solid<N> = Transform3<<N as Number>::Real>;

schemas! {
    Jointed<N>: Flat<N>, Globals<Flat<N>>, Solid<N>, Globals<Solid<N>>, ChildOf, Position<N>, Heading<N>;
    Has<Flat<Self>> + Includes<Globals<Flat<Self>>> + Has<Solid<Self>> + Includes<Globals<Solid<Self>>>
        + Has<ChildOf> + Has<Position<Self>> + Has<Heading<Self>>
}

fn children_move_with_an_agent<N: Jointed>() {
    let mut rig = Rig::<N::Schema>::new()
        .with(Propagation::<Flat<N>>::new())
        .with(Following::<N>::new());
    let heading = Heading::<N> {
        direction: vector::<N>(0.0, 1.0),
        ..Heading::default()
    };
    let doubled = Flat::<N> {
        scale: fix(2.0).into(),
        ..Transform2::at(Vec2::ZERO)
    };
    let agent = rig
        .world
        .spawn((at::<N>(5.0, 5.0), heading, doubled.bundle()))
        .unwrap();
    let lamp = rig
        .world
        .spawn(Flat::<N>::at(vector::<N>(3.0, 1.0)).bundle())
        .unwrap();
    rig.world.relate(lamp, ChildOf, agent).unwrap();
    rig.run(1);
    let global = rig.world.get::<Global<Flat<N>>>(lamp).unwrap().0;
    assert_near(global.translation, [3.0, 11.0], 0.001);
    assert_near(global.apply(Vec2::X), [3.0, 13.0], 0.001);
}

fn rotations_in_space_compose<N: Jointed>() {
    let mut rig = Rig::<N::Schema>::new().with(Propagation::<Solid<N>>::new());
    let (triple, quarter) = (
        |values: [f64; 3]| values.map(|value| <N::Real>::from(fix(value))),
        fix(0.25).into(),
    );
    let joints = [
        ([0.0, 0.0, 10.0], [0.0, 0.0, 1.0]),
        ([4.0, 0.0, 0.0], [1.0, 0.0, 0.0]),
        ([0.0, 2.0, 0.0], [0.0, 1.0, 0.0]),
    ];
    let [base, arm, hand] = joints.map(|(shift, axis)| {
        rig.world
            .spawn(
                Solid::<N>::at(triple(shift))
                    .with_rotation(triple(axis), quarter)
                    .bundle(),
            )
            .unwrap()
    });
    rig.world.relate(hand, ChildOf, arm).unwrap();
    rig.world.relate(arm, ChildOf, base).unwrap();
    rig.run(1);
    let tip = rig
        .world
        .get::<Global<Solid<N>>>(hand)
        .unwrap()
        .0
        .apply(triple([0.0, 0.0, 1.0]));
    assert!(
        tip.map(float)
            .iter()
            .zip([0.0, 5.0, 12.0])
            .all(|(found, exact)| (found - exact).abs() < 0.01),
        "{tip:?}"
    );
}

in_each_number!(children_move_with_an_agent, rotations_in_space_compose);

type Pose = Transform2<f32>;

schema! { Forest: Pose, Globals<Pose>, ChildOf }

fn expected(world: &World<Forest>, entity: Entity) -> Option<Pose> {
    let own = *world.get::<Pose>(entity).ok()?;
    let parent = world
        .links::<ChildOf>(entity)
        .unwrap()
        .target()
        .and_then(|parent| expected(world, parent));
    Some(parent.map_or(own, |parent| parent.then(&own)))
}

#[test]
fn propagation_keeps_up_with_any_change() {
    let (mut rig, dice) = (
        Rig::<Forest>::new().with(Propagation::<Pose>::new()),
        &mut Dice::new(3),
    );
    let pose = |dice: &mut Dice| Pose {
        rotation: Vec2::from_turns(dice.within(1.0) as f32),
        ..Pose::at(dice.point(9.0).cast())
    };
    let mut checked = 0;
    for _ in 0..1500 {
        let all: Vec<_> = rig.world.entities().into_iter().collect();
        let [a, b] = [(); 2].map(|()| {
            all.get(dice.below(all.len()))
                .copied()
                .unwrap_or(Entity::PLACEHOLDER)
        });
        let world = &mut rig.world;
        // Those that are refused, such as a cycle, change nothing.
        match dice.below(16) {
            0..4 if all.len() < 120 => _ = world.spawn(pose(dice).bundle()).unwrap(),
            0..9 => _ = world.relate(a, ChildOf, b),
            9 => {
                _ = world
                    .links::<ChildOf>(a)
                    .ok()
                    .and_then(|links| links.target())
                    .map(|parent| world.unrelate::<ChildOf>(a, parent))
            }
            10 => _ = world.despawn(a),
            11 => _ = world.remove::<Pose>(a),
            12 => _ = world.set_entity_enabled(a, dice.percent(50)),
            _ => _ = world.insert(a, pose(dice)),
        }
        rig.run(1);
        for entity in rig.world.entities() {
            if let Some(expected) = expected(&rig.world, entity) {
                assert_eq!(rig.world.get::<Global<Pose>>(entity).unwrap().0, expected);
                checked += 1;
            }
        }
    }
    assert!(checked > 20_000, "{checked}");
}

#[test]
fn what_has_not_changed_is_not_written() {
    let mut rig = Rig::<Forest>::new().with(Propagation::<Pose>::new());
    let still = rig.world.spawn(Pose::at(Vec2::X).bundle()).unwrap();
    rig.run(1);
    let before = rig.world.checkpoint();
    rig.run(1);
    assert!(rig.world.version_of::<Global<Pose>>(still).unwrap() <= before);
}

#[test]
fn a_global_that_comes_back_or_is_overwritten_is_computed() {
    let mut rig = Rig::<Forest>::new().with(Propagation::<Pose>::new());
    let [root, arm, hand] = [(); 3].map(|()| rig.world.spawn(Pose::at(Vec2::X).bundle()).unwrap());
    rig.world.relate(arm, ChildOf, root).unwrap();
    rig.world.relate(hand, ChildOf, arm).unwrap();
    let wrong = Global(Pose::at(Vec2::new(-7.0, -7.0)));
    for (entity, is_removed) in [root, arm, hand]
        .into_iter()
        .flat_map(|it| [(it, true), (it, false)])
    {
        rig.run(2);
        if is_removed {
            rig.world.remove::<Global<Pose>>(entity).unwrap();
            rig.run(2);
        }
        rig.world.insert(entity, wrong).unwrap();
        rig.run(1);
        let x = |entity| {
            rig.world
                .get::<Global<Pose>>(entity)
                .unwrap()
                .0
                .translation
                .x
        };
        assert_eq!([root, arm, hand].map(x), [1.0, 2.0, 3.0]);
    }
}
