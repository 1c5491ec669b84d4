//! Destructors, clones, comparisons and iterators that panic or lie. They may leak, and never more.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use ecs_nostd::{ChildOf, Component, Config, EnabledMut, Entity, Resource, Sharing, World, schema};

use crate::common::thinned;

/// The numbers of the values that were dropped, in order.
#[derive(Clone, Default)]
struct Log(Rc<RefCell<Vec<u32>>>);

impl Log {
    fn value(&self, number: u32) -> Logged {
        Logged(number, self.clone())
    }

    fn sorted(&self) -> Vec<u32> {
        let mut numbers = self.0.borrow().clone();
        numbers.sort_unstable();
        numbers
    }
}

/// The value with this number panics when dropped.
const BOMB: u32 = 666;

struct Logged(u32, Log);

impl Drop for Logged {
    fn drop(&mut self) {
        self.1.0.borrow_mut().push(self.0);
        if self.0 == BOMB {
            explode();
        }
    }
}

thread_local!(static CLONES_LEFT: Cell<u32> = const { Cell::new(0) });

/// A clone is numbered by how many more will succeed, from 1000.
impl Clone for Logged {
    fn clone(&self) -> Self {
        let left = CLONES_LEFT
            .get()
            .checked_sub(1)
            .unwrap_or_else(|| explode());
        CLONES_LEFT.set(left);
        self.1.value(1000 + left)
    }
}

#[derive(Component, Clone)]
struct First(#[entities(keep)] Logged);
#[derive(Component, Clone)]
struct Second(#[entities(keep)] Logged);
#[derive(Component, Clone)]
#[component(enableable)]
struct Number(u32);

thread_local!(static TAG_DROPS: RefCell<u32> = const { RefCell::new(0) });

#[derive(Component)]
struct CountedTag;

impl Drop for CountedTag {
    fn drop(&mut self) {
        TAG_DROPS.with_borrow_mut(|drops| *drops += 1);
    }
}

thread_local!(static ANSWERS: Cell<u32> = const { Cell::new(0) });

/// Its `==` gives the bits of `ANSWERS` in turn.
#[derive(Component, Clone, Copy)]
#[component(shared)]
struct Fickle;

impl PartialEq for Fickle {
    fn eq(&self, _: &Self) -> bool {
        ANSWERS.replace(ANSWERS.get().rotate_right(1)) & 1 != 0
    }
}

schema! { Owners: First, Second, Number, CountedTag, Fickle, ChildOf, Resource<Logged> }

fn setup() -> (World<Owners>, Log) {
    let config = Config::new()
        .chunks(8)
        .entities(200)
        .chunk_bytes(256)
        .edges(8);
    (World::boxed(config).unwrap(), Log::default())
}

/// Panics without a message on the terminal.
fn explode() -> ! {
    resume_unwind(Box::new(BOMB))
}

fn expect_explosion<T>(action: impl FnOnce() -> T) {
    let payload = catch_unwind(AssertUnwindSafe(action))
        .err()
        .expect("it panics");
    assert_eq!(payload.downcast_ref(), Some(&BOMB));
}

#[test]
fn each_value_is_dropped_once_on_every_path() {
    let (mut world, log) = setup();
    let [a, b, c, _] = [1, 2, 3, 4].map(|n| world.spawn(First(log.value(n))).unwrap());
    world.insert(a, Second(log.value(5))).unwrap();
    assert!(log.sorted().is_empty());
    world.insert(a, First(log.value(6))).unwrap();
    assert_eq!(log.sorted(), [1]);
    let removed = world.remove::<First>(b).unwrap();
    world.despawn(c).unwrap();
    assert_eq!((removed.0.0, log.sorted()), (2, vec![1, 3]));
    drop(removed);
    world.clear();
    assert_eq!(log.sorted(), [1, 2, 3, 4, 5, 6]);
    world.spawn(Second(log.value(7))).unwrap();
    drop(world);
    assert_eq!(log.sorted(), [1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn a_tag_with_a_destructor_is_dropped_once() {
    let (mut world, _) = setup();
    let [a, b, _] = [(); 3].map(|()| world.spawn(CountedTag).unwrap());
    world.insert(a, Number(1)).unwrap();
    assert_eq!(TAG_DROPS.take(), 0);
    world.insert(a, CountedTag).unwrap();
    world.despawn(b).unwrap();
    assert_eq!(TAG_DROPS.take(), 2);
    drop(world);
    assert_eq!(TAG_DROPS.take(), 2);
}

#[test]
fn a_panic_in_despawn_still_removes_the_entity() {
    let (mut world, log) = setup();
    let bomb = world
        .spawn((First(log.value(BOMB)), Second(log.value(1))))
        .unwrap();
    let other = world
        .spawn((First(log.value(2)), Second(log.value(3))))
        .unwrap();
    expect_explosion(|| world.despawn(bomb));
    world.check().unwrap();
    assert!(!world.contains(bomb));
    assert_eq!(world.get::<Second>(other).unwrap().0.0, 3);
    drop(world);
    assert_eq!(log.sorted(), [2, 3, BOMB]);
}

#[test]
fn a_panic_in_a_replaced_value_leaves_the_whole_new_bundle() {
    let (mut world, log) = setup();
    let entity = world.spawn(First(log.value(BOMB))).unwrap();
    expect_explosion(|| world.insert(entity, (First(log.value(1)), Second(log.value(2)))));
    world.check().unwrap();
    assert_eq!(world.get::<First>(entity).unwrap().0.0, 1);
    assert_eq!(world.get::<Second>(entity).unwrap().0.0, 2);
    drop(world);
    assert_eq!(log.sorted(), [1, 2, BOMB]);
}

#[test]
fn a_panic_in_clear_or_drop_drops_nothing_twice() {
    for drop_world in [false, true] {
        let (mut world, log) = setup();
        let numbers = (0..40).map(|n| if n == 20 { BOMB } else { n });
        world
            .spawn_batch(numbers.clone().map(|n| First(log.value(n))))
            .unwrap();
        if drop_world {
            expect_explosion(|| drop(world));
            let dropped = log.sorted();
            assert!(dropped.ends_with(&[39, BOMB]) && dropped.is_sorted_by(|a, b| a < b));
        } else {
            expect_explosion(|| world.clear());
            world.check().unwrap();
            assert_eq!(world.len() + log.sorted().len(), 40);
            world.clear();
            assert!(
                log.sorted()
                    .into_iter()
                    .eq(numbers.filter(|&n| n != BOMB).chain([BOMB]))
            );
        }
    }
}

#[test]
fn a_panic_in_a_batch_keeps_the_entities_before_it() {
    // Every count up to a few chunks, so that one panic falls on a chunk's first row.
    for count in 0..40 {
        let (mut world, log) = setup();
        let values = (0..50).map(|n| {
            if n == count {
                explode()
            } else {
                First(log.value(n))
            }
        });
        expect_explosion(|| world.spawn_batch(values).is_ok());
        world.check().unwrap();
        assert_eq!(world.len(), count as usize);
        drop(world);
        assert!(log.sorted().into_iter().eq(0..count));
    }
}

/// Claims a length, and has another.
struct Liar {
    claimed: usize,
    numbers: std::ops::Range<u32>,
}

impl Iterator for Liar {
    type Item = Number;

    fn next(&mut self) -> Option<Number> {
        self.numbers.next().map(Number)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.claimed, Some(self.claimed))
    }
}

impl ExactSizeIterator for Liar {}

#[test]
fn a_batch_that_lies_about_its_length_spawns_the_lesser_number() {
    for (claimed, actual) in thinned(0..80, 37).flat_map(|n| [(n, 1000), (100, n)]) {
        let (mut world, _) = setup();
        let liar = Liar {
            claimed,
            numbers: 0..actual as u32,
        };
        let spawned = world.spawn_batch(liar).unwrap();
        assert_eq!(spawned.len(), claimed.min(actual));
        let entities: Vec<_> = spawned.collect();
        assert_eq!(
            entities,
            world.view::<Entity>().into_iter().collect::<Vec<_>>()
        );
        assert_eq!(entities.len(), claimed.min(actual));
        world.check().unwrap();
    }
}

#[test]
fn a_panic_while_writing_bits_leaves_new_rows_enabled() {
    let (mut world, _) = setup();
    let old = world.spawn(Number(1)).unwrap();
    expect_explosion(|| {
        let mut query = world.query::<EnabledMut<Number>>();
        query.chunks().next().unwrap().columns().1.update(|words| {
            words.fill(0);
            explode()
        })
    });
    world.check().unwrap();
    world.spawn(Number(2)).unwrap();
    assert_eq!(world.is_enabled::<Number>(old), Ok(false));
    assert!(
        world
            .view::<&Number>()
            .into_iter()
            .map(|number| number.0)
            .eq([2])
    );
}

/// Drops a world that is sound, and returns the values dropped so far, of which none was twice.
fn finish(world: World<Owners>, log: &Log) -> Vec<u32> {
    world.check().unwrap();
    drop(world);
    let dropped = log.sorted();
    assert!(dropped.is_sorted_by(|a, b| a < b), "{dropped:?}");
    dropped
}

#[test]
fn a_panic_in_a_cascade_spares_the_rest_for_good() {
    let (mut world, log) = setup();
    let [root, bomb, spared] = [1, BOMB, 2].map(|n| world.spawn(First(log.value(n))).unwrap());
    for child in [bomb, spared] {
        world.relate(child, ChildOf, root).unwrap();
    }
    expect_explosion(|| world.despawn(root));
    let other = world.spawn(()).unwrap();
    world.despawn(other).unwrap();
    assert!(world.entities().iter().eq([spared]));
    assert_eq!(finish(world, &log), [1, 2, BOMB]);
}

#[test]
fn a_panic_in_a_bulk_change_drops_nothing_twice() {
    // The disabled entity divides the rows into a tail, and those that leave holes.
    for (bomb, operation) in
        thinned(0..30, 14).flat_map(|bomb| [0, 1, 2].map(|operation| (bomb, operation)))
    {
        let (mut world, log) = setup();
        let numbers = (0..30).map(|n| if n == bomb { BOMB } else { n });
        let all: Vec<_> = world
            .spawn_batch(numbers.map(|n| First(log.value(n))))
            .unwrap()
            .collect();
        world
            .set_entity_enabled(all[if bomb == 8 { 9 } else { 8 }], false)
            .unwrap();
        CLONES_LEFT.set(30);
        expect_explosion(|| match operation {
            0 => world.bulk::<()>().despawn(),
            1 => world.bulk::<()>().remove::<First>().unwrap(),
            _ => world.bulk::<()>().insert(First(log.value(99))).unwrap(),
        });
        assert!(finish(world, &log).contains(&BOMB));
    }
}

#[test]
fn a_panic_in_a_clone_leaves_each_entity_whole() {
    for (clones, instantiate) in
        thinned(0..30, 14).flat_map(|clones| [(clones, false), (clones, true)])
    {
        let (mut world, log) = setup();
        let root = world
            .spawn((First(log.value(0)), Second(log.value(1))))
            .unwrap();
        let child = world.spawn(First(log.value(2))).unwrap();
        world.relate(child, ChildOf, root).unwrap();
        CLONES_LEFT.set(clones);
        if instantiate {
            for _ in 0..clones / 3 {
                let copy = world.instantiate(root).unwrap();
                world.despawn(copy).unwrap();
            }
            expect_explosion(|| world.instantiate(root));
            assert_eq!(world.len(), 2 + usize::from(clones % 3 == 2));
        } else {
            world.spawn_batch((0..30).map(Number)).unwrap();
            expect_explosion(|| world.bulk::<()>().insert(Second(log.value(3))).is_ok());
            assert!(world.view::<&Second>().count() <= 1 + clones as usize);
        }
        assert!(finish(world, &log).starts_with(&[0, 1, 2]));
    }
}

#[test]
fn a_comparison_that_changes_its_mind_only_picks_other_entities() {
    for answers in thinned(0..200_u32, 70).map(|n| n.wrapping_mul(0x9e37_79b1)) {
        let (mut world, log) = setup();
        ANSWERS.set(0);
        for n in 0..7 {
            world.spawn((Fickle, First(log.value(n)))).unwrap();
        }
        ANSWERS.set(answers);
        let _ = world
            .bulk::<Sharing<Fickle>>()
            .sharing(&Fickle)
            .insert(Number(0));
        let _ = world
            .bulk::<Sharing<Fickle>>()
            .sharing(&Fickle)
            .insert(Fickle);
        let _ = world
            .bulk::<Sharing<Fickle>>()
            .sharing(&Fickle)
            .remove::<First>();
        world.bulk::<Sharing<Fickle>>().sharing(&Fickle).despawn();
        assert!(finish(world, &log).into_iter().eq(0..7));
    }
}

#[test]
fn a_resource_that_panics_is_dropped_once_and_after_the_components() {
    let (mut world, log) = setup();
    world.insert_resource(log.value(BOMB));
    world.spawn(First(log.value(1))).unwrap();
    expect_explosion(|| drop(world));
    assert_eq!(*log.0.borrow(), [1, BOMB]);
}
