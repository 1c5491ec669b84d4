//! A schema with every kind of member, random changes to its worlds, and what can be seen of one
//! without a snapshot. The fuzz targets use it too.

use ecs_nostd::snapshot::{Catalog, Item, Reflect};
use ecs_nostd::{
    ChildOf, Component, Config, Cursor, EnabledMut, Entity, Observers, PerChunk, Prefabs, Relation,
    Resource, Signal, Signals, With, Without, World, schema,
};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Reflect)]
#[component(by_field)]
pub struct Place {
    pub x: i16,
    pub y: i32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Reflect)]
#[component(enableable)]
pub struct Fuel(pub u32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, Reflect)]
pub enum Task {
    Idle,
    Follow(Entity),
    Deliver {
        to: Option<Entity>,
        note: heapless::String<8>,
    },
}

/// It has a destructor.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, Reflect)]
pub struct Cargo(pub Vec<String>);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Reflect)]
#[component(enableable)]
pub struct Docked;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Reflect)]
#[component(shared)]
pub struct Team(pub u8);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(per_chunk)]
pub struct Bounds(pub u8);

/// It is not saved.
#[derive(Component, Clone, Copy)]
pub struct Pin;

#[derive(Relation, Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Reflect)]
pub struct Feeds(pub u16);

#[derive(Relation, Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Reflect)]
#[relation(exclusive)]
pub struct Chases;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Reflect)]
pub struct Score {
    pub points: u64,
    pub leader: Option<Entity>,
}

#[derive(Signal, Clone, Copy, Debug, PartialEq, Reflect)]
pub enum Alarm {
    Low,
    Hit,
}

schema! {
    pub Fleet: Place, Fuel, Task, Cargo, Docked, Team, Bounds, Pin, ChildOf, Feeds, Chases, Prefabs,
    Resource<Score>, Signals<Alarm>[64, 32], Observers[3]
}

pub static SAVED: Catalog<Fleet> = Catalog::new(&[
    Item::component::<Place>(),
    Item::component::<Fuel>(),
    Item::component::<Task>(),
    Item::component::<Cargo>(),
    Item::component::<Docked>(),
    Item::component::<Team>(),
    Item::per_chunk::<Bounds>(),
    Item::skip::<Pin>(),
    Item::relation::<ChildOf>(),
    Item::relation::<Feeds>(),
    Item::relation::<Chases>(),
    Item::resource::<Score>("Score"),
    Item::signals::<Alarm>("Alarm"),
]);

/// The most entities that [`change`] makes. No other pool of [`roomy`] runs out first.
const MOST: usize = 120;

pub const fn roomy(chunk_bytes: usize) -> Config {
    Config::new()
        .chunks(400)
        .chunk_bytes(chunk_bytes)
        .entities(400)
        .edges(1000)
        .shared_values(8)
}

pub fn world(chunk_bytes: usize) -> World<Fleet> {
    World::boxed(roomy(chunk_bytes)).unwrap()
}

pub fn save(world: &World<Fleet>) -> Vec<u8> {
    let mut bytes = Vec::new();
    SAVED.save(world, &mut bytes).unwrap();
    bytes
}

/// A seeded source of numbers, and the time that it has given its world.
#[derive(Clone)]
pub struct Dice {
    state: u64,
    now: u64,
    /// Whether entities get the component that is not saved.
    pub uses_pins: bool,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self {
            state: seed,
            now: 0,
            uses_pins: false,
        }
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(0x5851_f42d_4c95_7f2d)
            .wrapping_add(1);
        (((self.state >> 32) * end as u64) >> 32) as usize
    }

    pub fn flip(&mut self) -> bool {
        self.below(2) == 0
    }

    fn entity(&mut self, world: &World<Fleet>) -> Entity {
        let index = self.below(world.len());
        let entity = world.entities().into_iter().nth(index);
        entity.unwrap_or(Entity::PLACEHOLDER)
    }
}

/// A world that `steps` changes have made.
pub fn grown(seed: u64, steps: usize, chunk_bytes: usize) -> World<Fleet> {
    let (mut world, mut dice) = (world(chunk_bytes), Dice::new(seed));
    (0..steps).for_each(|_| change(&mut world, &mut dice));
    world
}

/// Does one random operation, which may well be refused. Which one depends on the visiting order.
pub fn change(world: &mut World<Fleet>, dice: &mut Dice) {
    let (a, b, c) = (dice.entity(world), dice.entity(world), dice.entity(world));
    let (number, flag) = (dice.below(1 << 20) as u32, dice.flip());
    let place = Place {
        x: number as i16,
        y: -(number as i32),
    };
    let has_room = world.len() + 20 < MOST;
    match dice.below(48) {
        0 if has_room => _ = world.spawn(()),
        1..3 if has_room => _ = world.spawn((place, Fuel(number))),
        3 if has_room => _ = world.spawn((Team(number as u8 % 3), Task::Follow(b))),
        4 if has_room => _ = world.spawn_batch((0..number % 20).map(|n| (place, Fuel(n)))),
        5 if has_room => _ = world.spawn(PerChunk::<Bounds>::new()),
        6 if has_room && below(world, a) < 20 => _ = world.instantiate(a),
        7..12 => _ = world.despawn(a),
        12 => _ = world.insert(a, Fuel(number)),
        13 => _ = world.insert(a, Docked),
        14 => _ = world.insert(a, Team(number as u8 % 3)),
        15 => _ = world.insert(a, Cargo(vec!["ore é".into(); number as usize % 3])),
        16 => {
            let (to, note) = (flag.then_some(b), "fragile".try_into().unwrap());
            _ = world.insert(a, Task::Deliver { to, note });
        }
        17 => _ = world.remove::<Fuel>(a),
        18 => _ = world.remove::<Team>(a),
        19 => _ = world.remove::<Cargo>(a),
        20 => _ = world.get_mut::<Place>(a).map(|mut own| *own = place),
        21 => _ = world.get_mut::<Task>(a).map(|task| *task = Task::Idle),
        22 => _ = world.set_enabled::<Fuel>(a, flag),
        23 => _ = world.set_enabled::<Docked>(a, flag),
        24 => _ = world.set_entity_enabled(a, flag),
        25 => _ = world.set_prefab(a, flag),
        26..28 => _ = world.relate(a, ChildOf, b),
        28..31 if world.usage().edges.unwrap().used < 100 => {
            _ = world.relate(a, Feeds(number as u16), b);
            _ = world.relate(c, Feeds(1), b);
            _ = world.relate_before(c, Feeds(2), b, a);
        }
        31 => _ = world.relate(a, Chases, b),
        32 => {
            let target = world.links::<Feeds>(a).ok().and_then(|all| all.target());
            _ = world.unrelate::<Feeds>(a, target.unwrap_or(b));
        }
        33 => {
            let (points, leader) = (u64::from(number) << 30, Some(a));
            world.insert_resource(Score { points, leader });
        }
        34 if number % 4 == 0 => _ = world.remove_resource::<Score>(),
        35 => _ = world.signal_writer().send(a, Alarm::Hit),
        36..38 => _ = world.signal_writer().send_after(a, Alarm::Low, number % 9),
        38 => {
            dice.now += u64::from(number % 3);
            world.set_time(dice.now);
        }
        39 => world.query::<&mut Fuel>().for_each(|fuel| fuel.0 /= 2),
        40 => {
            let mut bits = world.query::<(&Place, EnabledMut<Fuel>)>();
            bits.for_each(|(place, mut bit)| bit.set(place.x % 3 != 0));
        }
        41 => _ = world.bulk::<With<Team>>().insert(Docked),
        42 => _ = world.bulk::<With<Task>>().remove::<Docked>(),
        43 if number % 4 == 0 => _ = world.bulk::<(With<Docked>, Without<Team>)>().despawn(),
        44 if number % 4 == 0 => _ = world.bulk::<With<Cargo>>().set_entity_enabled(false),
        45 if number % 32 == 0 => world.clear(),
        46 if dice.uses_pins => _ = world.insert(a, Pin),
        47 if dice.uses_pins => _ = world.bulk::<With<Fuel>>().remove::<Pin>(),
        _ => {}
    }
}

fn below(world: &World<Fleet>, root: Entity) -> usize {
    let links = world.links::<ChildOf>(root);
    links.map_or(0, |links| links.descendants().count())
}

/// All that is saved of an entity.
#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub entity: Entity,
    pub place: Option<Place>,
    pub fuel: Option<Fuel>,
    pub task: Option<Task>,
    pub cargo: Option<Cargo>,
    pub team: Option<Team>,
    pub has_bounds: bool,
    /// Those of `Fuel`, `Docked` and the entity, and its prefab mark.
    pub bits: [Option<bool>; 4],
    /// For each relation, its targets and its sources.
    pub edges: [[Vec<Entity>; 2]; 3],
    pub feeds: Vec<Feeds>,
}

fn ends<R: Relation>(world: &World<Fleet>, entity: Entity) -> [Vec<Entity>; 2]
where
    Fleet: ecs_nostd::Has<R>,
{
    let links = || world.links::<R>(entity).unwrap();
    [links().targets().collect(), links().sources().collect()]
}

/// The entities in visiting order. It also checks the world.
pub fn entities(world: &World<Fleet>) -> Vec<Seen> {
    world.check().unwrap();
    let see = |entity| Seen {
        entity,
        place: world.get::<Place>(entity).ok().map(|place| *place),
        fuel: world.get::<Fuel>(entity).ok().copied(),
        task: world.get::<Task>(entity).ok().cloned(),
        cargo: world.get::<Cargo>(entity).ok().cloned(),
        team: world.get::<Team>(entity).ok().copied(),
        has_bounds: world.has::<Bounds>(entity),
        bits: [
            world.is_enabled::<Fuel>(entity),
            world.is_enabled::<Docked>(entity),
            world.is_entity_enabled(entity),
            world.is_prefab(entity),
        ]
        .map(Result::ok),
        edges: [ends::<ChildOf>, ends::<Feeds>, ends::<Chases>].map(|ends| ends(world, entity)),
        feeds: (world.links::<Feeds>(entity).unwrap().outgoing())
            .map(|(_, feeds)| *feeds)
            .collect(),
    };
    world.entities().into_iter().map(see).collect()
}

/// The entities and the resource.
pub fn state(world: &World<Fleet>) -> (Vec<Seen>, Option<Score>) {
    (entities(world), world.resource::<Score>().ok().copied())
}

/// Takes the signals that wait for `cursor`.
pub fn signals(world: &World<Fleet>, cursor: &mut Cursor) -> Vec<(Entity, u32)> {
    let reader = world.signal_reader::<Alarm>(cursor);
    reader
        .map(|(entity, names)| (entity, names.bits()))
        .collect()
}
