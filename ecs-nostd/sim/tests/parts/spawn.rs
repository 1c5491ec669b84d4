use ecs_nostd::{Component, Entity, Pool, World, schema};
use ecs_sim::lanes::{Traveller, polyline};
use ecs_sim::math::{Px, Rect, fix, point};
use ecs_sim::movement::{Faces, Heading, Mobile, Mobility, Motion, Placed, Position};
use ecs_sim::spawn::{Share, SpawnedBy, Spawner, Spot, places};
use ecs_sim::template::{Adds, Child, Needs, Shares, Template};
use ecs_sim::{Error, TagFilter, Tags};

use crate::rig::{graph, lane, world};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Kind(u8);
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(shared)]
struct Team(u8);

schema! { Field: Position<f32>, Motion<f32>, Heading<f32>, Traveller, Kind, Team, SpawnedBy }

type Plain = (Placed<f32>, Adds<(Kind,)>);

const fn kind(kind: u8) -> Plain {
    (Placed::new(), Adds((Kind(kind),)))
}

const MIXED: Spawner<Field> = Spawner::new(
    SpawnedBy(1),
    &[
        Share::new(5, &kind(0)),
        Share::new(0, &kind(1)),
        Share::new(3, &kind(2)),
        Share::new(2, &kind(3)),
    ],
);
const OTHER: Spawner<Field> = Spawner::new(
    SpawnedBy(2),
    &[
        Share::new(1, &kind(0)),
        Share::new(1, &(kind(1), Shares((Team(4),)))),
    ],
);

fn rows() -> impl Iterator<Item = Spot> + Clone {
    places::grid(point(1.0, 2.0), point(10.0, -5.0), 3)
}

fn positions(world: &World<Field>) -> Vec<[f32; 2]> {
    world
        .view::<&Position<f32>>()
        .into_iter()
        .map(|at| [at.x, at.y])
        .collect()
}

#[test]
fn each_share_is_within_one_of_its_part() {
    let mut world = world::<Field>(64);
    for count in 0..=64 {
        MIXED
            .spawn(&mut world, count, rows(), Spot::place::<f32>)
            .unwrap();
        for (kind, weight) in (0..).zip([0.5, 0.0, 0.3, 0.2]) {
            let made = world
                .view::<&Kind>()
                .into_iter()
                .filter(|own| own.0 == kind)
                .count();
            assert!(
                (made as f64 - weight * count as f64).abs() < 1.0,
                "{made} of {count}"
            );
        }
        assert_eq!(MIXED.despawn(&mut world), count);
    }
}

#[test]
fn a_spawner_touches_only_what_it_makes() {
    let mut world = world::<Field>(64);
    MIXED
        .spawn(&mut world, 4, rows(), Spot::place::<f32>)
        .unwrap();
    OTHER
        .spawn(&mut world, 2, [7, 8].into_iter(), |number, draft| {
            draft.get_mut::<Kind>().unwrap().0 = number
        })
        .unwrap();
    assert!(
        world
            .view::<&Kind>()
            .into_iter()
            .map(|kind| kind.0)
            .eq([0, 0, 2, 3, 7, 8])
    );
    assert_eq!(
        world.view::<(&Kind, &Team)>().single(),
        Ok((&Kind(8), &Team(4)))
    );

    let hidden = world.view::<(Entity, &Team)>().single().unwrap().0;
    world.set_entity_enabled(hidden, false).unwrap();
    assert_eq!((OTHER.despawn(&mut world), world.len()), (2, 4));
    assert_eq!(
        positions(&world),
        [[1.0, 2.0], [11.0, 2.0], [21.0, 2.0], [1.0, -3.0]]
    );
}

#[test]
fn a_refusal_comes_before_anything_is_made() {
    const NEEDY: Spawner<Field> = Spawner::new(
        SpawnedBy(0),
        &[
            Share::new(1, &kind(0)),
            // The build cannot tell this from the position that it has.
            Share::new(1, &(kind(0), Needs::<(Position<Px>,)>::new())),
        ],
    );
    let mut world = world::<Field>(8);
    let mut refusal = |spawner: &Spawner<Field>, count, places| {
        spawner
            .spawn(&mut world, count, rows().take(places), Spot::place::<f32>)
            .unwrap_err()
            .error
    };
    assert_eq!(refusal(&NEEDY, 2, 2), Error::Lacks("Position"));
    assert_eq!(
        refusal(&Spawner::new(SpawnedBy(0), &[]), 2, 2),
        Error::NoShares
    );
    assert_eq!(
        refusal(&MIXED, 5, 4),
        Error::TooFewPlaces {
            needed: 5,
            found: 4
        }
    );
    assert_eq!(
        refusal(&MIXED, usize::MAX, usize::MAX),
        ecs_nostd::Error::Full {
            pool: Pool::Entities,
            limit: 8,
            needed: u32::MAX
        }
        .into()
    );
    assert!(world.is_empty());
}

#[test]
fn the_youngest_override_wins() {
    const fn speed(value: f64) -> Mobile<f32> {
        Mobile::new(fix(value), fix(1.0), fix(1.0))
    }
    let child = Child {
        parent: (kind(1), speed(1.0)),
        overrides: speed(2.0),
        adds: Shares((Team(1),)),
    };
    let grandchild = Child {
        parent: child,
        overrides: (speed(3.0), Shares((Team(2),))),
        adds: (),
    };
    let cousin = Child {
        parent: child,
        overrides: Adds((Kind(9),)),
        adds: (),
    };
    assert_eq!((grandchild.check(), cousin.check()), (Ok(()), Ok(())));

    let mut world = world::<Field>(8);
    let made = [
        world.spawn(child.bundle()).unwrap(),
        world.spawn(grandchild.bundle()).unwrap(),
        world.spawn(cousin.bundle()).unwrap(),
    ];
    let found = made.map(|entity| {
        let all = world.view::<(&Mobility<f32>, &Team, &Kind)>();
        all.get(entity)
            .map(|(mobility, team, kind)| (mobility.max_speed, team.0, kind.0))
            .unwrap()
    });
    assert_eq!(found, [(2.0, 1, 1), (3.0, 2, 1), (2.0, 1, 9)]);

    let orphan = Child {
        parent: kind(0),
        overrides: speed(1.0),
        adds: (),
    };
    assert!(
        matches!(orphan.check(), Err(Error::NothingToOverride(name)) if name.contains("Mobile"))
    );
    assert_eq!(speed(1.0).check(), Err(Error::Lacks("Position")));
}

#[test]
fn random_places_pass_their_filter_or_end() {
    let area = Rect {
        min: point(-5.0, 10.0),
        max: point(5.0, 20.0),
    };
    let spots = |seed| {
        places::random(area, seed, |at| at.x > fix(0.0))
            .take(200)
            .collect::<Vec<_>>()
    };
    assert!(
        spots(1)
            .iter()
            .all(|spot| spot.position.x > fix(0.0) && area.meets(&Rect::at(spot.position)))
    );
    assert!(spots(1).len() == 200 && spots(1) == spots(1) && spots(1) != spots(2));
    assert!(
        (80..120).contains(
            &spots(1)
                .iter()
                .filter(|spot| spot.position.y < fix(15.0))
                .count()
        )
    );
    assert_eq!(places::random(area, 1, |_| false).count(), 0);
}

#[test]
fn places_along_lanes_are_evenly_spread_over_the_tagged_ones() {
    const WALKERS: Spawner<Field> = Spawner::new(
        SpawnedBy(0),
        &[Share::new(
            1,
            &(
                Placed::<f32>::new(),
                Faces::<f32>::new(),
                Adds((Traveller::new(),)),
            ),
        )],
    );
    let down =
        |x, length, tags| lane(polyline([point(x, 0.0), point(x, length)])).with_tags(Tags(tags));
    let map = graph(vec![
        down(0.0, 30.0, 1),
        down(1.0, 50.0, 2),
        down(2.0, 10.0, 3),
    ]);
    let mut world = world::<Field>(8);
    WALKERS
        .spawn(
            &mut world,
            4,
            places::along_lanes(map, TagFilter::all(Tags(1)), 4),
            Spot::place::<f32>,
        )
        .unwrap();
    assert_eq!(
        positions(&world),
        [[0.0, 5.0], [0.0, 15.0], [0.0, 25.0], [2.0, 5.0]]
    );
    let facts = world
        .view::<(&Traveller, &Heading<f32>)>()
        .into_iter()
        .map(|(on, heading)| (on.place().unwrap().lane, heading.direction.y));
    assert!(facts.eq([(0, 1.0), (0, 1.0), (0, 1.0), (2, 1.0)]));
    assert_eq!(
        places::along_lanes(map, TagFilter::all(Tags(4)), 4).count(),
        0
    );
}
