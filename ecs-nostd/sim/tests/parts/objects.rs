use ecs_nostd::{ChildOf, Config, Cursor, Entity, Observers, On, Signals, World, schema};
use ecs_sim::math::{Px, Vec2};
use ecs_sim::movement::Position;
use ecs_sim::objects::{
    Claim, Request, Slot, add_slot, claim, find, occupy, release, signal_user, slot_of, user_of,
};
use ecs_sim::{Cue, Error, TagFilter, Tags};

use crate::rig::{at, whole, world};

schema! { Park: Position<Px>, Slot, Claim, ChildOf, Signals<Cue>[8], Observers[1] }

/// A bench with a seat at each of 10, 20 and 30, of which the last has another tag, and two walkers.
fn park(mut world: World<Park>) -> (World<Park>, Entity, [Entity; 3], [Entity; 2]) {
    let bench = world.spawn(()).unwrap();
    let seats = [(10.0, 1), (20.0, 1), (30.0, 2)]
        .map(|(x, tags)| add_slot(&mut world, bench, Tags(tags), at::<Px>(x, 0.0)).unwrap());
    let walkers = [(); 2].map(|()| world.spawn(()).unwrap());
    (world, bench, seats, walkers)
}

fn nearest(world: &World<Park>, tags: u32, radius: i32, priority: u8) -> Option<Entity> {
    find::<_, Px>(
        world,
        Vec2::ZERO,
        &Request::new(TagFilter::all(Tags(tags)), whole(radius)).with_priority(priority),
    )
}

fn losers(world: &World<Park>) -> Vec<Entity> {
    world
        .signal_reader::<Cue>(&mut Cursor::new())
        .filter(|(_, cues)| cues.contains(Cue::SLOT_LOST))
        .map(|(entity, _)| entity)
        .collect()
}

#[test]
fn a_slot_is_found_by_area_tags_and_priority() {
    let (mut world, _, seats, [walker, _]) = park(world(16));
    assert_eq!(
        [
            nearest(&world, 1, 99, 0),
            nearest(&world, 2, 30, 0),
            nearest(&world, 2, 29, 0)
        ],
        [Some(seats[0]), Some(seats[2]), None]
    );
    claim(&mut world, walker, seats[0], 3).unwrap();
    assert_eq!(
        [3, 4].map(|priority| nearest(&world, 1, 99, priority)),
        [Some(seats[1]), Some(seats[0])]
    );
    occupy(&mut world, walker).unwrap();
    world.set_enabled::<Slot>(seats[1], false).unwrap();
    assert_eq!(nearest(&world, 1, 99, 255), None);
    assert_eq!(
        [(); 2].map(|()| release(&mut world, walker)),
        [Some(seats[0]), None]
    );
    assert_eq!(nearest(&world, 1, 99, 0), Some(seats[0]));
}

#[test]
fn a_higher_priority_takes_a_claimed_slot_but_no_occupied_one() {
    let (mut world, bench, [seat, other, _], [first, second]) = park(world(16));
    claim(&mut world, first, seat, 1).unwrap();
    claim(&mut world, second, other, 1).unwrap();
    assert_eq!(claim(&mut world, second, seat, 1), Err(Error::Taken(seat)));
    assert!(
        claim(&mut world, second, bench, 9).is_err()
            && claim(&mut world, Entity::PLACEHOLDER, seat, 9).is_err()
    );
    assert_eq!(
        (slot_of(&world, second).unwrap().0, losers(&world)),
        (other, vec![])
    );

    claim(&mut world, second, seat, 2).unwrap();
    assert_eq!(
        (user_of(&world, other), losers(&world)),
        (None, vec![first])
    );
    assert_eq!(occupy(&mut world, first), Err(Error::NoClaim(first)));
    occupy(&mut world, second).unwrap();
    claim(&mut world, second, seat, 0).unwrap();
    assert_eq!(claim(&mut world, first, seat, 255), Err(Error::Taken(seat)));
}

#[test]
fn despawning_either_side_frees_the_other() {
    let (mut world, bench, [seat, ..], [first, second]) = park(world(16));
    world.observe::<Slot>(On::Remove, signal_user).unwrap();
    claim(&mut world, first, seat, 9).unwrap();
    occupy(&mut world, first).unwrap();
    world.despawn(first).unwrap();
    claim(&mut world, second, seat, 0).unwrap();
    world.despawn(bench).unwrap();
    assert_eq!(
        (slot_of(&world, second), losers(&world), world.len()),
        (None, vec![second], 1)
    );
}

#[test]
fn a_copy_of_a_user_has_no_slot() {
    let (mut world, _, [seat, ..], [walker, _]) = park(world(16));
    claim(&mut world, walker, seat, 0).unwrap();
    let copy = world.instantiate(walker).unwrap();
    assert_eq!(
        (slot_of(&world, copy), release(&mut world, copy)),
        (None, None)
    );
    release(&mut world, walker);
    assert_eq!(user_of(&world, seat), None);
}

#[test]
fn a_full_pool_of_edges_loses_nothing() {
    let (mut world, bench, [seat, other, _], [first, second]) =
        park(World::boxed(Config::new().entities(16).chunks(2).edges(4)).unwrap());
    claim(&mut world, first, seat, 0).unwrap();
    assert!(
        claim(&mut world, second, other, 0).is_err()
            && add_slot(&mut world, bench, Tags::NONE, at::<Px>(0.0, 0.0)).is_err()
    );
    assert_eq!(
        (world.len(), claim(&mut world, second, seat, 1)),
        (6, Ok(()))
    );
}

#[test]
fn a_copy_does_not_inherit_a_slot_that_either_has_given_up() {
    let (mut world, _, [seat, other, _], [walker, _]) = park(world(16));
    claim(&mut world, walker, seat, 0).unwrap();
    world.instantiate(walker).unwrap();
    claim(&mut world, walker, other, 0).unwrap();
    assert_eq!(user_of(&world, seat), None);

    let copy = world.instantiate(walker).unwrap();
    assert_eq!(release(&mut world, copy), None);
    world.despawn(walker).unwrap();
    assert_eq!(user_of(&world, other), None);
}

#[test]
fn a_user_keeps_its_slot_from_a_copy() {
    let (mut world, _, [seat, ..], [walker, _]) = park(world(16));
    claim(&mut world, walker, seat, 0).unwrap();
    world.instantiate(walker).unwrap();
    claim(&mut world, walker, seat, 1).unwrap();
    occupy(&mut world, walker).unwrap();
    let (user, claim) = user_of(&world, seat).unwrap();
    assert_eq!((user, claim.is_occupied()), (walker, true));
}

mod by_grid {
    use ecs_nostd::{Entity, Resource, Signals, schema};
    use ecs_sim::math::fix;
    use ecs_sim::movement::Position;
    use ecs_sim::objects::{self, Claim, Request, Slot, SlotGrid, Slots};
    use ecs_sim::tree::tasks::ClaimObject;
    use ecs_sim::tree::{Mind, Minds, State, Tree};
    use ecs_sim::{Clock, Cue, Error, TagFilter, Tags};

    use crate::rig::{Dice, Rig, at, whole};

    schema! { Hall: Position<f32>, Slot, Claim, Mind, Signals<Cue>[8], Resource<SlotGrid<f32, 60>>, Resource<Clock> }

    #[test]
    fn the_grid_finds_what_a_test_of_each_slot_does() {
        let (mut rig, dice) = (
            Rig::<Hall>::new().with(Slots::<f32, 60>::new(whole(20))),
            &mut Dice::new(5),
        );
        let (mut slots, mut found, mut overflows) = (Vec::<Entity>::new(), 0, 0);
        for _ in 0..1500 {
            let (world, position) = (
                &mut rig.world,
                Position::<f32>::new(dice.point(100.0).cast()),
            );
            let slot = slots
                .get(dice.below(slots.len()))
                .copied()
                .unwrap_or(Entity::PLACEHOLDER);
            // Those that are refused, such as a claim of a taken slot, change nothing.
            match dice.below(12) {
                0..2 => slots.push(
                    world
                        .spawn((
                            Slot {
                                tags: Tags(1 << dice.below(2)),
                            },
                            position,
                        ))
                        .unwrap(),
                ),
                2..4 => _ = world.despawn(slot),
                4 => _ = world.insert(slot, position),
                5 => _ = world.set_enabled::<Slot>(slot, dice.percent(70)),
                6 => _ = world.set_entity_enabled(slot, dice.percent(70)),
                7 => _ = objects::claim(world, slot, slot, dice.below(2) as u8),
                _ => {}
            }
            let full = Error::Full {
                what: "places in the grid",
                limit: 60,
            };
            overflows += usize::from(
                rig.try_tick()
                    .inspect_err(|&error| assert_eq!(error, full))
                    .is_err(),
            );
            let request = Request::new(TagFilter::all(Tags(1)), whole(dice.below(90) as i32))
                .with_priority(1);
            let (world, centre) = (&rig.world, dice.point(120.0).cast());
            let nearest = world
                .resource::<SlotGrid<f32, 60>>()
                .unwrap()
                .find(world, centre, &request);
            assert_eq!(nearest, objects::find::<_, f32>(world, centre, &request));
            found += usize::from(nearest.is_some());
        }
        assert!(found > 300 && overflows < 1000, "{found} {overflows}");
    }

    #[test]
    fn a_task_claims_by_the_grid() {
        const ANY: Request = Request::new(TagFilter::EVERYTHING, fix(50.0));
        static TREES: [Tree<Hall>; 1] = [Tree::new(
            &State::new("claim").tasks(&[&ClaimObject::<f32>::new(ANY).by_grid::<60>()]),
        )];
        let mut rig = Rig::<Hall>::new()
            .with(Clock::fixed(1000, 50))
            .with(Slots::<f32, 60>::new(whole(20)))
            .with(Minds::<_, 2>::new(&TREES));
        let slots = [9.0, 30.0].map(|x| {
            rig.world
                .spawn((Slot { tags: Tags::NONE }, at::<f32>(x, 0.0)))
                .unwrap()
        });
        let users = [(); 2].map(|()| {
            rig.world
                .spawn((Mind::new(0), at::<f32>(0.0, 0.0)))
                .unwrap()
        });
        rig.run(1);
        assert_eq!(
            users.map(|user| objects::slot_of(&rig.world, user).unwrap().0),
            slots
        );
    }
}
