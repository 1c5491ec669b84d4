use std::rc::Rc;

use ecs_nostd::{Component, Entity, Resource, schema};
use ecs_sim::detail::{Level, Lod};
use ecs_sim::representation::{
    Actor, Actors, Casting, Form, Instances, Instancing, Representation, Translator,
};

use crate::rig::{Dice, Rig};

/// It is not `Send`, as a driver may not be.
#[derive(Default)]
struct Lamp<const POOL: u8>(Option<Rc<Entity>>);

impl<const POOL: u8> Actor for Lamp<POOL> {
    fn take(&mut self, entity: Entity) {
        assert_eq!(self.0.replace(Rc::new(entity)), None);
    }

    fn release(&mut self) {
        assert!(self.0.take().is_some());
    }
}

type Batch = Instances<Entity, 6>;

schema! { Stage: Lod<f32>, Representation, Resource<Actors<Lamp<0>, 3>>, Resource<Actors<Lamp<1>, 2>>, Resource<Batch> }

const FORMS: [Form; 4] = [
    Form::Actor(0),
    Form::Actor(1),
    Form::Instance,
    Form::Nothing,
];

fn stage() -> Rig<Stage> {
    Rig::new()
        .with(Casting::<f32, Lamp<0>, 3>::new(
            "near",
            0,
            Default::default(),
        ))
        .with(Casting::<f32, Lamp<1>, 2>::new(
            "far",
            1,
            Default::default(),
        ))
        .with(Instancing::<f32, Entity, _, 6>::new(
            "batch",
            |entity, _| entity,
        ))
}

fn lod(level: Level) -> Lod<f32> {
    Lod {
        level,
        ..Lod::default()
    }
}

/// The owners of a pool, which is as full as it can be, and agrees with its entities.
fn owners<const POOL: u8, const COUNT: usize>(rig: &Rig<Stage>) -> Vec<Entity>
where
    Stage: ecs_nostd::Has<Resource<Actors<Lamp<POOL>, COUNT>>>,
{
    let pool = rig.world.resource::<Actors<Lamp<POOL>, COUNT>>().unwrap();
    let all = rig.world.view::<(Entity, &Lod<f32>, &Representation)>();
    let wanting = (&all)
        .into_iter()
        .filter(|(_, lod, _)| lod.level as u8 == POOL)
        .count();
    assert_eq!(pool.taken(), wanting.min(COUNT));
    for (index, (owner, lamp)) in pool.iter().enumerate() {
        assert_eq!(owner.as_ref(), lamp.0.as_deref());
        let holders = (&all)
            .into_iter()
            .filter(|(_, _, own)| own.index_in(POOL) == Some(index));
        assert!(
            holders
                .map(|(entity, lod, _)| (entity, lod.level as u8))
                .eq(owner.map(|owner| (owner, POOL)))
        );
    }
    pool.iter().filter_map(|(owner, _)| owner).collect()
}

#[test]
fn no_actor_is_leaked_or_shared() {
    let (mut rig, dice, mut left_out) = (stage(), &mut Dice::new(2), 0);
    for _ in 0..3000 {
        for _ in 0..3 {
            let all: Vec<_> = rig.world.entities().into_iter().collect();
            let (world, level) = (&mut rig.world, Level::ALL[dice.below(4)]);
            match (all.get(dice.below(24)), dice.below(8)) {
                (None, _) => {
                    _ = world
                        .spawn((lod(level), Representation::new(FORMS)))
                        .unwrap()
                }
                (Some(&entity), 0 | 1) => world.despawn(entity).unwrap(),
                (Some(&entity), 2) => _ = world.instantiate(entity).unwrap(),
                (Some(&entity), 3) => world.set_entity_enabled(entity, dice.percent(70)).unwrap(),
                (Some(&entity), 4) => world.insert(entity, Representation::new(FORMS)).unwrap(),
                (Some(&entity), _) => world.insert(entity, lod(level)).unwrap(),
            }
        }
        rig.run(1);
        let cast = [owners::<0, 3>(&rig), owners::<1, 2>(&rig)].concat();
        let shown = rig
            .world
            .view::<(Entity, &Lod<f32>)>()
            .into_iter()
            .filter(|(entity, lod)| lod.level != Level::Off && !cast.contains(entity));
        let (rest, batch): (Vec<_>, _) = (
            shown.map(|(entity, _)| entity).collect(),
            rig.world.resource::<Batch>().unwrap(),
        );
        assert_eq!(
            (batch.as_slice(), batch.left_out()),
            (&rest[..rest.len().min(6)], rest.len().saturating_sub(6))
        );
        left_out += usize::from(batch.left_out() > 0);
    }
    assert!((100..2900).contains(&left_out), "{left_out}");
}

#[derive(Component, Debug, PartialEq)]
struct Volume(u8);

struct Knob {
    turned: u8,
    lit: u8,
}

type Knobs = [(Entity, Knob); 2];

schema! { Desk: Volume, Resource<Knobs> }

#[test]
fn translators_copy_in_before_the_systems_and_out_after_them() {
    let mut rig = Rig::<Desk>::new()
        .with(Translator::<Knobs, &Volume>::outward(
            "light",
            |volume, knob| knob.lit = volume.0,
        ))
        .with(Translator::<Knobs, &mut Volume>::inward(
            "read",
            |volume, knob| volume.0 = knob.turned,
        ));
    rig.schedule
        .add("double", |mut all: ecs_nostd::Query<&mut Volume>| {
            all.for_each(|volume| volume.0 *= 2)
        })
        .unwrap();
    let entities = [
        rig.world.spawn(Volume(0)).unwrap(),
        rig.world.spawn(()).unwrap(),
    ];
    rig.world
        .insert_resource(entities.map(|entity| (entity, Knob { turned: 4, lit: 1 })));
    rig.run(1);
    assert_eq!(
        rig.world
            .resource::<Knobs>()
            .unwrap()
            .each_ref()
            .map(|(_, knob)| knob.lit),
        [8, 1]
    );
}
