//! Snapshots: those of release 0.1, those of other firmware, and merges.

use std::collections::HashSet;

use ecs_nostd::snapshot::{Catalog, Item, Mapping};
use ecs_nostd::{ChildOf, Entity, Resource, Signals, schema};
use ecs_sim::avoidance::{Avoidance, Body, Neighbours, Repulsion};
use ecs_sim::detail::{Due, LevelOfDetail, Lod, Rates, Viewer};
use ecs_sim::lanes::{Lane, LaneGraph, Place, Search, Travel, Traveller, polyline};
use ecs_sim::math::{fix, point};
use ecs_sim::movement::{Heading, Motion, Movement, Position, Steering};
use ecs_sim::objects::{Claim, Slot};
use ecs_sim::replication::{NetIds, Networked};
use ecs_sim::representation::Representation;
use ecs_sim::spawn::SpawnedBy;
use ecs_sim::traffic::{Queues, Queuing, Traffic};
use ecs_sim::transform::{Globals, Propagation, Transform2};
use ecs_sim::tree::tasks::{FollowPath, Wait};
use ecs_sim::tree::{Mind, Minds, State, Status, Tree};
use ecs_sim::{Clock, Cue, TagFilter, saved};

use crate::rig::{Rig, at, mover};

type N = f32;
type Pose = Transform2<N>;

schema! {
    Town: Position<N>, Motion<N>, Heading<N>, Body<N>, Traveller, Queuing, Mind, Lod<N>, Due, Viewer,
    Representation, Networked, SpawnedBy, Slot, Claim, Pose, Globals<Pose>, ChildOf, Signals<Cue>[16],
    Resource<Clock>, Resource<NetIds>, Resource<Traffic<2>>, Resource<Search<8>>, Resource<Neighbours<N, 8>>
}

/// The catalog with which release 0.1 wrote the files in `tests/saves`.
static SAVED: Catalog<Town> = Catalog::joined(&[
    &saved::clock(),
    &saved::cues(),
    &saved::movement::<_, N>(),
    &saved::traffic::<_, 2>(),
    &saved::replication(),
    &saved::transforms::<_, Pose>(["Pose", "Global", "Lineage"]),
    &[
        Item::component::<Heading<N>>(),
        Item::component::<Body<N>>(),
        Item::component::<Traveller>(),
        Item::component::<Mind>(),
        Item::component::<Lod<N>>(),
        Item::component::<Due>(),
        Item::component::<Viewer>(),
        Item::component::<Representation>(),
        Item::component::<SpawnedBy>(),
        Item::component::<Slot>(),
        Item::relation::<Claim>(),
        Item::relation::<ChildOf>(),
        Item::skip::<Resource<Search<8>>>(),
        Item::skip::<Resource<Neighbours<N, 8>>>(),
    ],
]);

const ROAD: LaneGraph = LaneGraph::new(&[
    Lane::new(&polyline([point(0.0, 0.0), point(60.0, 0.0)])).with_links(&[1]),
    Lane::new(&polyline([point(60.0, 0.0), point(60.0, 40.0)])),
]);
const GOAL: Place = Place {
    lane: 1,
    distance: fix(40.0),
};

static TREES: [Tree<Town>; 3] = [
    Tree::new(&State::new("walk").tasks(&[&FollowPath::<_, N>::new(
        |_, _| Some(GOAL),
        TagFilter::EVERYTHING,
    )])),
    Tree::new(&State::new("two seconds at 1,000 Hz").tasks(&[&Wait(2000)])),
    Tree::new(&State::new("two seconds at 32,768 Hz").tasks(&[&Wait(65_536)])),
];

fn town(clock: Clock, trees: &'static [Tree<Town>]) -> Rig<Town> {
    Rig::new()
        .with(clock)
        .with(Movement::<N>::new())
        .with(Avoidance::<N, 8>::new(
            fix(8.0),
            Repulsion::new(fix(1.0), fix(40.0)),
        ))
        .with(Travel::<N, 8, 2>::new(ROAD, fix(4.0), fix(6.0)))
        .with(Queues::<2>::new(ROAD, fix(3.0), fix(8.0)))
        .with(Minds::<_, 4>::new(trees))
        .with(LevelOfDetail::<N>::new([fix(20.0), fix(40.0), fix(80.0)]))
        .with(Rates::<N>::new([1, 2, 4, 8]))
        .with(NetIds::new())
        .with(Propagation::<Pose>::new())
}

fn usual() -> Rig<Town> {
    town(Clock::fixed(1000, 50), &TREES)
}

fn save(rig: &Rig<Town>) -> Vec<u8> {
    let mut bytes = Vec::new();
    SAVED.save(&rig.world, &mut bytes).unwrap();
    bytes
}

fn ids(rig: &Rig<Town>) -> Vec<u32> {
    let all = rig.world.view::<&Networked>().into_iter();
    all.map(|own| own.id().unwrap().get()).collect()
}

#[test]
fn what_release_0_1_has_stored_opens_whole_and_goes_on() {
    let scene = include_str!("../saves/0.1.json");
    let named: &[u8] = include_bytes!("../saves/0.1.bin");
    let nameless: &[u8] = include_bytes!("../saves/0.1-without-field-names.bin");
    let contents = |json: &str| {
        let [from, to] = ["\"entities\"", "\"signals\""].map(|key| json.find(key).unwrap());
        json[from..to].to_owned()
    };
    for snapshot in [Some(named), Some(nameless), None] {
        let mut rig = usual();
        match snapshot {
            Some(bytes) => _ = SAVED.load(&mut rig.world, bytes).unwrap(),
            None => _ = SAVED.load_json(&mut rig.world, scene).unwrap(),
        }
        assert_eq!(
            contents(&SAVED.to_json(&rig.world).unwrap()),
            contents(scene)
        );

        rig.run(20);
        let traffic = rig.world.resource_mut::<Traffic<2>>().unwrap();
        traffic.gate_mut(1).unwrap().is_open = true;
        rig.run_until(300, |world| {
            world
                .view::<&Mind>()
                .iter()
                .all(|mind| mind.status() == Status::Succeeded)
        });
        assert_eq!(ids(&rig), [1, 2, 3, 4]);
    }
}

#[test]
fn a_loaded_world_keeps_the_clock_of_its_firmware() {
    // Each firmware has the ticks of a second, and a tree that waits for two seconds.
    let firmware = [(1000, &TREES[1..]), (32_768, &TREES[2..])];
    for [(old_rate, old_trees), (rate, trees)] in [firmware, [firmware[1], firmware[0]]] {
        let mut old = town(Clock::fixed(old_rate, old_rate / 20), old_trees);
        let seek = Steering::Seek(point(900.0, 0.0).cast());
        let agent = (mover::<N>(at(0.0, 0.0), 10.0, seek), Mind::new(0));
        let agent = old.world.spawn(agent).unwrap();
        old.run(21);

        let mut new = town(Clock::new(rate, rate / 4), trees);
        new.schedule.run(&mut new.world, 0).unwrap();
        SAVED.load(&mut new.world, &save(&old)[..]).unwrap();
        let x = |rig: &Rig<Town>| rig.world.get::<Position<N>>(agent).unwrap().x;
        let start = x(&new);
        let waited = (1..=40).find(|eighth| {
            new.schedule.run(&mut new.world, eighth * rate / 8).unwrap();
            new.world.get::<Mind>(agent).unwrap().status() == Status::Succeeded
        });
        // One of the two seconds was left. A step of 1,638 ticks is a little short of 50 ms.
        assert!(matches!(waited, Some(8 | 9)), "{waited:?}");
        let speed = (x(&new) - start) * 8.0 / waited.unwrap() as f32;
        assert!((speed - 10.0).abs() < 0.01, "{speed}");
    }
}

#[test]
fn a_clock_that_the_firmware_inserts_stays_through_a_load() {
    let mut rig = usual();
    let bytes = save(&rig);
    rig.world.insert_resource(Clock::fixed(1000, 20));
    rig.run(1);
    SAVED.load(&mut rig.world, &bytes[..]).unwrap();
    rig.run(1);
    assert_eq!(rig.world.resource::<Clock>().unwrap().step(), 20);
}

/// A world with so many plain entities, and then so many that have their ids.
fn level(plain: usize, networked: usize) -> Rig<Town> {
    let mut rig = usual();
    (0..plain).for_each(|_| _ = rig.world.spawn(()).unwrap());
    (0..networked).for_each(|_| _ = rig.world.spawn(Networked::new()).unwrap());
    rig.run(1);
    rig
}

#[test]
fn merged_entities_get_ids_of_their_own() {
    let merge = |rig: &mut Rig<Town>, bytes: &[u8]| {
        SAVED
            .merge(&mut rig.world, bytes, &mut [Mapping::EMPTY; 8])
            .unwrap();
    };
    let count_ids = |rig: &mut Rig<Town>| {
        rig.world.spawn(Networked::new()).unwrap();
        rig.run(1);
        HashSet::<u32>::from_iter(ids(rig)).len()
    };
    let mut new = usual();
    merge(&mut new, &save(&level(0, 3)));
    assert_eq!(count_ids(&mut new), 4);

    // The entity of this level lands in the slot that it was saved in, with an id that is taken.
    let mut sparse = level(2, 1);
    let plain: Vec<Entity> = sparse
        .world
        .entities()
        .iter()
        .filter(|one| one.index() < 2)
        .collect();
    plain
        .into_iter()
        .for_each(|one| sparse.world.despawn(one).unwrap());
    for is_just_loaded in [false, true] {
        let mut rig = level(0, 2);
        if is_just_loaded {
            let bytes = save(&rig);
            SAVED.load(&mut rig.world, &bytes[..]).unwrap();
        }
        merge(&mut rig, &save(&sparse));
        assert_eq!((count_ids(&mut rig), &ids(&rig)[..2]), (4, &[1, 2][..]));
    }
}

#[test]
fn loaded_entities_keep_ids_that_are_far_apart() {
    let mut old = level(0, 0);
    for _ in 0..12 {
        let all: Vec<_> = (0..300)
            .map(|_| old.world.spawn(Networked::new()).unwrap())
            .collect();
        old.run(1);
        all[1..]
            .iter()
            .for_each(|&one| old.world.despawn(one).unwrap());
    }
    let mut new = usual();
    SAVED.load(&mut new.world, &save(&old)[..]).unwrap();
    new.run(2);
    assert_eq!(
        ids(&new),
        Vec::from_iter((0..12).map(|round| 300 * round + 1))
    );
}
