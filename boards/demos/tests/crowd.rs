//! Long runs of the warehouse, in both numbers.

use std::collections::{HashMap, HashSet};

use ecs_demos::crowd::{
    self, Census, Dock, Fleet, HALF_AISLE, Job, Link, PITCH, Plan, Robot, SCHEDULE_BYTES, SPRITES,
    Sprites,
};
use ecs_nostd::snapshot::{Catalog, Item};
use ecs_nostd::{Entity, Related, Resource, ScheduleBuffer, World};
use ecs_sim::avoidance::Body;
use ecs_sim::detail::{Due, Level, Lod, Viewer};
use ecs_sim::lanes::Traveller;
use ecs_sim::math::{Number, Px, Real};
use ecs_sim::movement::{Heading, Position};
use ecs_sim::objects::{Claim, Slot};
use ecs_sim::representation::Representation;
use ecs_sim::spawn::SpawnedBy;
use ecs_sim::tree::Mind;
use ecs_sim::{Error, saved};

struct Hall<S: Fleet> {
    world: World<S>,
    schedule: Box<ScheduleBuffer<S, SCHEDULE_BYTES, Error>>,
}

impl<S: Fleet> Hall<S> {
    fn tick(&mut self) {
        self.schedule.run(&mut self.world, 0).unwrap();
    }
}

trait Tested: Fleet {
    const SAVED: Catalog<Self>;

    /// With robots if there is a seed.
    fn hall(chunk_bytes: usize, seed: Option<u64>) -> Hall<Self>;
}

macro_rules! tested {
    ($module:ident: $number:ty, $columns:literal x $rows:literal, $robots:literal, $ticks:literal) => {
        mod $module {
            use super::*;

            const PLAN: Plan = Plan {
                columns: $columns,
                rows: $rows,
            };

            ecs_demos::crowd! { Board, Crowd: $number, plan = PLAN, robots = $robots }

            impl Tested for Board {
                const SAVED: Catalog<Self> = Catalog::joined(&[
                    &saved::clock(),
                    &saved::cues(),
                    &saved::movement::<_, $number>(),
                    &saved::traffic::<_, { PLAN.lanes() }>(),
                    &saved::replication(),
                    &[
                        Item::component::<Heading<$number>>(),
                        Item::component::<Body<$number>>(),
                        Item::component::<Lod<$number>>(),
                        Item::component::<Traveller>(),
                        Item::component::<Mind>(),
                        Item::component::<Due>(),
                        Item::component::<Viewer>(),
                        Item::component::<Representation>(),
                        Item::component::<SpawnedBy>(),
                        Item::component::<Slot>(),
                        Item::component::<Robot>(),
                        Item::component::<Dock>(),
                        Item::relation::<Claim>(),
                        // Installing the crowd makes these again.
                        Item::skip::<Resource<crowd::Floor>>(),
                        Item::skip::<Resource<crowd::Sprites>>(),
                        Item::skip::<
                            Resource<ecs_sim::representation::Instances<crowd::Dot, $robots>>,
                        >(),
                        Item::skip::<Resource<ecs_sim::avoidance::Neighbours<$number, $robots>>>(),
                        Item::skip::<
                            Resource<ecs_sim::avoidance::WallGrid<$number, { PLAN.walls() }>>,
                        >(),
                        Item::skip::<Resource<ecs_sim::lanes::Search<{ crowd::nodes(PLAN) }>>>(),
                    ],
                ]);

                fn hall(chunk_bytes: usize, seed: Option<u64>) -> Hall<Self> {
                    let world = World::boxed(crowd::config::<Self>(chunk_bytes)).unwrap();
                    let mut hall = Hall {
                        world,
                        schedule: Box::default(),
                    };
                    Crowd::install(
                        &mut hall.world,
                        &mut hall.schedule,
                        ecs_demos::warehouse!(PLAN),
                    )
                    .unwrap();
                    seed.into_iter()
                        .for_each(|seed| Crowd::populate(&mut hall.world, seed).unwrap());
                    hall
                }
            }

            #[test]
            fn a_long_run_breaks_no_rule() {
                long_run::<Board>($ticks);
            }

            #[test]
            fn it_continues_identically_from_a_snapshot() {
                continues::<Board>();
            }
        }
    };
}

tested!(floats: f32, 4 x 4, 200, 4000);
tested!(fixed_point: Px, 3 x 2, 48, 12_000);

/// Two minutes without a visit to a shelf or a charger is a deadlock.
const PATIENCE: u32 = 2400;

fn place<N: Number>(position: &Position<N>) -> [f32; 2] {
    [position.x, position.y].map(|value| value.real().to_fix().into())
}

fn is_in_an_aisle<S: Fleet>(place: [f32; 2]) -> bool {
    let is_in_hall = place
        .iter()
        .zip(S::PLAN.extent())
        .all(|(&at, extent)| at > 0.0 && at < extent as f32);
    is_in_hall
        && place
            .iter()
            .any(|at| at % (PITCH as f32) < 2.0 * HALF_AISLE as f32)
}

fn check_chargers<S: Fleet>(world: &World<S>) {
    let mut users = HashSet::new();
    for (_, position, claims) in world.view::<(&Slot, &Position<S::Number>, Related<Claim>)>() {
        assert!(claims.sources().count() <= 1, "a charger has two users");
        for (user, claim) in claims.incoming() {
            let (own, charger) = (
                place(&world.get::<Position<S::Number>>(user).unwrap()),
                place(&position),
            );
            assert_eq!(
                claim.is_occupied(),
                world.get::<Robot>(user).unwrap().job == Job::Charging
            );
            assert!(!claim.is_occupied() || (own[0] - charger[0]).hypot(own[1] - charger[1]) < 8.0);
            users.insert(user);
        }
    }
    for (entity, robot) in world.view::<(Entity, &Robot)>() {
        // One that has just lost its charger has yet to hear of it.
        assert!(
            robot.job == Job::Hungry || users.contains(&entity) == (robot.job == Job::Charging)
        );
    }
}

fn check_sprites<S: Fleet>(world: &World<S>) {
    let owners: Vec<_> = world
        .resource::<Sprites>()
        .unwrap()
        .iter()
        .filter_map(|(owner, _)| owner)
        .collect();
    let near = world
        .view::<(Entity, &Lod<S::Number>)>()
        .into_iter()
        .filter(|(_, lod)| lod.level == Level::High);
    let near: HashSet<_> = near.map(|(entity, _)| entity).collect();
    assert!(
        near.len() == owners.len() && near == HashSet::from_iter(owners) && near.len() <= SPRITES
    );
    assert_eq!(
        near.len() + S::dots(world).len(),
        world.view::<&Robot>().count()
    );
}

fn long_run<S: Tested>(ticks: u32) {
    let mut hall = S::hall(2048, Some(7));
    let mut link = Link::<96>::new(World::boxed(Link::<96>::CONFIG).unwrap(), 30, 7);
    let (mut progress, mut waits, mut crushes) = (HashMap::new(), 0, 0);
    for tick in 0..ticks {
        hall.tick();
        let world = &mut hall.world;
        link.tick(world).unwrap();
        check_chargers(world);
        check_sprites(world);
        waits += Census::of(world).waiting;

        let mut places = Vec::new();
        for (entity, robot, position) in world.view::<(Entity, &Robot, &Position<S::Number>)>() {
            assert!(
                is_in_an_aisle::<S>(place(&position)),
                "tick {tick}: {position:?}",
                position = *position
            );
            let (done, since) = progress.entry(entity).or_insert((0, 0));
            if std::mem::replace(done, robot.picks + robot.charges) != *done {
                *since = tick;
            }
            assert!(tick - *since < PATIENCE, "{entity} is stuck");
            places.push(place(&position));
        }
        if tick % 50 == 0 {
            let pairs = places.iter().enumerate().flat_map(|(at, a)| {
                places[..at]
                    .iter()
                    .map(move |b| (a[0] - b[0]).hypot(a[1] - b[1]))
            });
            crushes += pairs
                .filter(|&gap| gap < 1.9 * crowd::RADIUS as f32)
                .count();
        }
        if tick % 1000 == 999 {
            assert!(link.catches_up(world).unwrap());
            let plugged = world
                .view::<(Entity, &Robot)>()
                .into_iter()
                .find(|(_, robot)| robot.job == Job::Charging);
            plugged
                .map(|(entity, _)| entity)
                .into_iter()
                .for_each(|entity| world.despawn(entity).unwrap());
        }
    }
    hall.world.check().unwrap();
    let (census, minutes) = (Census::of(&hall.world), ticks / 1200);

    assert!(
        census.robots < S::ROBOTS && waits > ticks as usize,
        "{census}"
    );
    assert!(
        census.picks > 2 * minutes * S::ROBOTS as u32
            && census.charges > minutes * S::ROBOTS as u32 / 4,
        "{census}"
    );
    assert_eq!(crushes, 0, "robots have overlapped by a tenth of a radius");
}

fn bytes<S: Tested>(world: &World<S>) -> Vec<u8> {
    let mut bytes = Vec::new();
    S::SAVED.save(world, &mut bytes).unwrap();
    bytes
}

fn continues<S: Tested>() {
    let mut first = S::hall(2048, Some(3));
    for ticks in [1, 250] {
        (0..ticks).for_each(|_| first.tick());
        let (snapshot, mut second) = (bytes(&first.world), S::hall(16_384, None));
        S::SAVED.load(&mut second.world, &snapshot[..]).unwrap();
        for _ in 0..150 {
            first.tick();
            second.tick();
            assert_eq!(Census::of(&first.world), Census::of(&second.world));
        }
        assert!(bytes(&first.world) == bytes(&second.world) && bytes(&first.world) != snapshot);
    }
}
