//! Observers, commands, and types whose code refuses, lies or panics.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ecs_nostd::snapshot::{Base, Catalog, Error, Item, Mapping, Reflect};
use ecs_nostd::{
    CommandQueue, Component, Entity, Observers, Observing, On, Resource, World, schema,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::fleet::{Dice, Fuel, roomy};
use crate::common::{scaled, thinned};

thread_local! {
    /// For each `Counted` that was made, whether it lives.
    static LIVES: RefCell<Vec<bool>> = const { RefCell::new(Vec::new()) };
    /// The calls of the user's code before one goes wrong.
    static FUSE: Cell<Option<u32>> = const { Cell::new(None) };
    static PANICS: Cell<bool> = const { Cell::new(false) };
}

fn goes_wrong() -> bool {
    let is_due = FUSE.replace(FUSE.get().and_then(|left| left.checked_sub(1))) == Some(0);
    if is_due && PANICS.get() {
        resume_unwind(Box::new(()));
    }
    is_due
}

#[derive(Reflect)]
#[reflect(as = u8)]
struct Counted(usize);

impl Counted {
    fn new() -> Self {
        LIVES.with_borrow_mut(|lives| {
            lives.push(true);
            Self(lives.len() - 1)
        })
    }

    fn living() -> usize {
        LIVES.with_borrow(|lives| lives.iter().filter(|&&lives| lives).count())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        let lived = LIVES.with_borrow_mut(|lives| std::mem::take(&mut lives[self.0]));
        assert!(lived, "a value is dropped twice");
        if PANICS.get() {
            goes_wrong();
        }
    }
}

impl Serialize for Counted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        assert!(
            LIVES.with_borrow(|lives| lives[self.0]),
            "a dropped value is saved"
        );
        if goes_wrong() {
            return Err(ser::Error::custom("refused"));
        }
        serializer.serialize_u8(0)
    }
}

impl<'de> Deserialize<'de> for Counted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u8::deserialize(deserializer)?;
        if goes_wrong() {
            return Err(de::Error::custom("refused"));
        }
        Ok(Self::new())
    }
}

#[derive(Component, Serialize, Deserialize, Reflect)]
struct First(Counted);
#[derive(Component, Serialize, Deserialize, Reflect)]
struct Second(Counted);

/// When it goes wrong without a panic, it lies.
#[derive(Component, Clone, Copy, Serialize, Deserialize, Reflect)]
#[component(shared)]
struct Zone(u8);

impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        (self.0 == other.0) != goes_wrong()
    }
}

type Log = Vec<(On, Entity, u32)>;

schema! {
    Stage: Fuel, First, Second, Zone, Resource<Counted>, Resource<Log>, Observers[3],
    CommandQueue[256]
}

static STAGE: Catalog<Stage> = Catalog::new(&[
    Item::component::<Fuel>(),
    Item::component::<First>(),
    Item::component::<Second>(),
    Item::component::<Zone>(),
    Item::resource::<Counted>("Counted"),
    Item::skip::<Resource<Log>>(),
]);

fn stage() -> World<Stage> {
    World::boxed(roomy(256).chunks(40)).unwrap()
}

fn save(world: &World<Stage>) -> Vec<u8> {
    let mut bytes = Vec::new();
    STAGE.save(world, &mut bytes).unwrap();
    bytes
}

/// A whole snapshot, and a delta that keeps, updates, replaces, adds and removes rows.
fn snapshots() -> [Vec<u8>; 2] {
    let (mut world, mut base, mut both) = (stage(), Base::NONE, [vec![], vec![]]);
    let pairs = (0..25).map(|_| (First(Counted::new()), Second(Counted::new())));
    let all: Vec<_> = world.spawn_batch(pairs).ok().unwrap().collect();
    let single = world.spawn((First(Counted::new()), Zone(0))).ok().unwrap();
    world.insert_resource(Counted::new());
    STAGE
        .save_changes(&mut world, &mut base, &mut both[0])
        .unwrap();
    world.get_mut::<First>(all[0]).unwrap();
    world.despawn(all[23]).unwrap();
    world.despawn(single).unwrap();
    let other = (Second(Counted::new()), Zone(1));
    world.spawn(other).ok().unwrap();
    STAGE
        .save_changes(&mut world, &mut base, &mut both[1])
        .unwrap();
    both
}

#[test]
fn code_that_refuses_lies_or_panics_at_any_call_leaves_a_sound_world() {
    let [whole, delta] = snapshots();
    for (panics, way) in [false, true]
        .into_iter()
        .flat_map(|panics| (0..4).map(move |way| (panics, way)))
    {
        for fuse in thinned(0.., 83) {
            LIVES.take();
            let (mut world, mut base) = (stage(), Base::NONE);
            if way != 0 {
                STAGE.apply(&mut world, &mut base, &whole).unwrap();
            }
            for on in [On::Add, On::Set, On::Remove] {
                world.observe::<First>(on, |_, _| _ = goes_wrong()).unwrap();
            }
            FUSE.set(Some(fuse));
            PANICS.set(panics);
            let outcome = catch_unwind(AssertUnwindSafe(|| match way {
                0 => STAGE.load_stream(&mut world, &whole[..]).err(),
                1 => STAGE.load(&mut world, &whole).err(),
                2 => STAGE
                    .merge(&mut world, &whole, &mut [Mapping::EMPTY; 26])
                    .err(),
                _ => STAGE.apply(&mut world, &mut base, &delta).err(),
            }));
            let has_gone_wrong = FUSE.take().is_none();
            assert_eq!(outcome.is_err(), panics && has_gone_wrong);
            if let Ok(Some(error)) = outcome {
                assert!(
                    matches!(error.cause, Error::BadValue(_) | Error::WrongBase),
                    "{error}"
                );
                assert_eq!(world.len(), if error.emptied { 0 } else { 26 });
            }

            world.check().unwrap();
            save(&world);
            STAGE.load(&mut world, &whole).unwrap();
            drop(world);
            assert!(panics || Counted::living() == 0, "way {way}, call {fuse}");
            if !has_gone_wrong {
                assert!(fuse > 20);
                break;
            }
        }
    }
}

#[test]
fn a_value_that_cannot_be_written_is_named() {
    let mut world = stage();
    world.spawn(Second(Counted::new())).ok().unwrap();
    for fuse in 0..2 {
        FUSE.set(Some(fuse));
        let error = STAGE.save(&world, Vec::new());
        assert!(matches!(error, Err(Error::BadValue(name)) if name == "Second"));
    }
}

#[test]
fn so_is_one_that_writes_more_each_time() {
    #[derive(Deserialize, Reflect)]
    #[reflect(as = u32)]
    struct Growing(Cell<u32>);
    impl Serialize for Growing {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_u32(self.0.replace(self.0.get() << 8))
        }
    }
    schema! { Garden: Resource<Growing> }
    static GARDEN: Catalog<Garden> = Catalog::new(&[Item::resource::<Growing>("Growing")]);
    let mut world = World::boxed(roomy(256)).unwrap();
    world.insert_resource(Growing(Cell::new(1)));
    let error = GARDEN.save(&world, Vec::new());
    assert!(matches!(error, Err(Error::BadValue(name)) if name == "Growing"));
}

fn note(on: On, world: &mut Observing<'_, Stage>, entity: Entity) {
    let fuel = world.get::<Fuel>(entity).unwrap().0;
    world
        .resource_mut::<Log>()
        .unwrap()
        .push((on, entity, fuel));
}

fn observed() -> World<Stage> {
    let mut world = stage();
    world.insert_resource(Log::new());
    world
        .observe::<Fuel>(On::Add, |world, entity| note(On::Add, world, entity))
        .unwrap();
    world
        .observe::<Fuel>(On::Set, |world, entity| note(On::Set, world, entity))
        .unwrap();
    world
        .observe::<Fuel>(On::Remove, |world, entity| note(On::Remove, world, entity))
        .unwrap();
    world
}

#[test]
fn observers_can_keep_an_index_through_loads_merges_and_deltas() {
    let (mut sender, mut world, mut dice) = (stage(), observed(), Dice::new(1));
    let (mut sent, mut received) = (Base::NONE, Base::NONE);
    let mut index = std::collections::HashMap::new();
    for round in scaled(0, 40)..scaled(300, 52) {
        let entity = sender.entities().into_iter().nth(dice.below(sender.len()));
        match (dice.below(5), entity) {
            (0, Some(entity)) => sender.despawn(entity).unwrap(),
            (1, Some(entity)) => sender.insert(entity, Fuel(round)).unwrap(),
            (2, Some(entity)) => _ = sender.remove::<Fuel>(entity),
            _ => _ = sender.spawn(Fuel(round)),
        }
        let mut bytes = Vec::new();
        if round % 50 == 49 {
            STAGE
                .merge(&mut world, &save(&sender), &mut [Mapping::EMPTY; 200])
                .unwrap();
            sent = Base::NONE;
        } else {
            STAGE
                .save_changes(&mut sender, &mut sent, &mut bytes)
                .unwrap();
            STAGE.apply(&mut world, &mut received, &bytes).unwrap();
        }

        for (on, entity, fuel) in world.resource_mut::<Log>().unwrap().drain(..) {
            match on {
                On::Add => assert_eq!(index.insert(entity, fuel), None),
                On::Remove => assert_eq!(index.remove(&entity), Some(fuel)),
                _ => assert!(index.insert(entity, fuel).is_some()),
            }
        }
        let all = world.view::<(Entity, &Fuel)>().into_iter();
        assert_eq!(index, all.map(|(entity, fuel)| (entity, fuel.0)).collect());
    }
}

#[test]
fn commands_that_wait_bar_a_save_and_never_reach_the_loaded_entities() {
    let mut world = stage();
    let entity = world.spawn(Fuel(1)).unwrap();
    let bytes = save(&world);
    world.commands().despawn(entity).unwrap();
    assert!(matches!(
        STAGE.save(&world, Vec::new()),
        Err(Error::Misuse(_))
    ));

    world.commands().spawn(Fuel(2)).unwrap();
    world
        .observe::<Fuel>(On::Remove, |world, entity| {
            _ = world.commands().despawn(entity)
        })
        .unwrap();
    STAGE.load(&mut world, &bytes).unwrap();
    world.flush().unwrap();
    assert!(
        world
            .view::<(Entity, &Fuel)>()
            .into_iter()
            .eq([(entity, &Fuel(1))])
    );
}
