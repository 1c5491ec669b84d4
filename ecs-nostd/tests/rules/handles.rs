//! Handles within values: in copies, in commands, and while a family is despawned.

#![forbid(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use ecs_nostd::snapshot::Reflect;
use ecs_nostd::{
    ChildOf, CommandQueue, Commands, Component, Config, Entity, Error, MapEntities, Observers, On,
    Pool, Relation, Resource, With, World, group, schema,
};

#[derive(MapEntities, Clone, Copy, Debug, PartialEq)]
struct Link(Entity);

type Links = heapless::Deque<Link, 2>;

/// Its generic arguments are constants, or have no handles that could be found.
#[derive(Component, Clone)]
struct Plain(heapless::String<LENGTH>, heapless::Vec<Unit, 2>);

#[derive(Clone)]
struct Unit;

const LENGTH: usize = 4;

#[derive(Component, Clone)]
struct Route(Links, Box<[Entity]>);

#[derive(Component, Clone)]
struct Either(Result<Entity, Entity>);

#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
enum Order {
    Follow(Entity),
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Pet {
    owner: Entity,
    links: [Option<(u8, Link)>; 1],
    orders: heapless::Vec<Order, 2>,
    #[entities(keep)]
    model: Entity,
}

fn pet(owner: Entity, model: Entity) -> Pet {
    let (links, orders) = ([Some((1, Link(owner)))], [Order::Follow(owner)].into());
    Pet {
        owner,
        links,
        orders,
        model,
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[repr(C, packed)]
struct Packed(u8, Entity);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(shared)]
struct Team(Entity);

#[derive(Component, Clone)]
struct Friends(BTreeSet<Entity>);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
struct Guards(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(despawn_sources)]
struct Needs;

#[derive(Component)]
struct Named(char);

schema! { Zoo: Plain, Route, Either, Pet, Packed, Team, Friends, Named, ChildOf, Guards, Needs, CommandQueue[1024], Observers[2], Resource<String> }

fn world(shared_values: usize) -> World<Zoo> {
    World::boxed(
        Config::new()
            .chunks(12)
            .chunk_bytes(512)
            .entities(32)
            .edges(32)
            .shared_values(shared_values),
    )
    .unwrap()
}

/// Checks a family of a root and two children, whose `Pet` keeps `model`.
fn check(world: &World<Zoo>, root: Entity, model: Entity) {
    let children: Vec<_> = world.links::<ChildOf>(root).unwrap().sources().collect();
    assert_eq!(children.len(), 2);
    for child in children {
        assert_eq!(world.get::<Pet>(child), Ok(&pet(root, model)));
        assert_eq!(world.get::<Packed>(child), Ok(&Packed(7, child)));
        assert_eq!(world.get::<Team>(child), Ok(&Team(root)));
        assert_eq!(
            world.links::<Guards>(child).unwrap().to(root),
            Some(&Guards(child))
        );
    }
    world.check().unwrap();
}

fn family(mut commands: Commands<Zoo>) -> Result<(), Error> {
    let root = commands.spawn(Named('r'))?;
    commands.remove::<Named>(root)?;
    for _ in 0..2 {
        let child = commands.spawn((pet(root, root), Team(root)))?;
        commands.insert(child, Packed(7, child))?;
        commands.relate(child, ChildOf, root)?;
        commands.relate(child, Guards(child), root)?;
    }
    Ok(())
}

#[test]
fn handles_follow_commands_and_copies_unless_they_are_kept() {
    let world = &mut world(3);
    world.run(family).unwrap().unwrap();
    let root = world.view::<&Team>().iter().next().unwrap().0;
    for copy in [
        root,
        world.instantiate(root).unwrap(),
        world.instantiate(root).unwrap(),
    ] {
        check(world, copy, root);
    }
    assert_eq!(
        world.instantiate(root),
        Err(Error::Full {
            pool: Pool::SharedValues,
            limit: 3,
            needed: 4
        })
    );
    assert_eq!(world.len(), 9);

    // The child's team is outside this copy, which therefore shares it.
    let child = world
        .links::<ChildOf>(root)
        .unwrap()
        .sources()
        .next()
        .unwrap();
    let copy = world.instantiate(child).unwrap();
    assert_eq!(world.get::<Team>(copy), Ok(&Team(root)));
}

#[test]
fn handles_are_found_in_any_collection_that_lends_its_items() {
    let world = &mut world(1);
    let start = world
        .spawn(Plain(heapless::String::new(), [Unit].into()))
        .unwrap();
    world
        .insert(
            start,
            Route([Link(start)].try_into().unwrap(), [start].into()),
        )
        .unwrap();
    let copy = world.instantiate(start).unwrap();
    let Route(links, stops) = world.get::<Route>(copy).unwrap();
    assert_eq!((links.front(), &**stops), (Some(&Link(copy)), &[copy][..]));
}

#[test]
fn handles_that_cannot_be_reached_are_not_copied_in_silence() {
    let world = &mut world(1);
    let hermit = world.spawn(Friends(BTreeSet::new())).unwrap();
    assert_eq!(
        world.instantiate(hermit),
        Err(Error::NotMappable("Friends"))
    );
    let torn = world.spawn(Either(Err(hermit))).unwrap();
    assert_eq!(world.instantiate(torn), Err(Error::NotMappable("Either")));
}

#[test]
#[expect(dead_code, reason = "only the types of the fields matter")]
fn handles_within_other_types_are_mapped_or_refused() {
    #[derive(Clone)]
    struct Inner(Option<Entity>);
    #[derive(Component, Clone)]
    struct Aim(Inner);
    #[derive(Component, Clone)]
    struct Aims([(u8, Option<Inner>); 1]);
    #[derive(Component, Clone)]
    struct Memory(#[entities(keep)] Inner);
    /// None of these has a handle to follow.
    #[derive(Component, Clone)]
    struct Others(Rc<RefCell<u8>>, Cell<u8>, fn(Entity), Option<Error>);
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Bare<T>(T, Entity);
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Bounded<T: MapEntities>(T);
    #[derive(Component, Clone)]
    #[component(clone, group = Grouped)]
    struct Member<T>(Option<T>);

    type Alias = Bare<Inner>;
    group! { Grouped: Member<Entity>, Member<u8> }
    schema! { Range: Aim, Aims, Memory, Others, Bare<Entity>, Alias, Bare<u8>, Bounded<Entity>, Grouped }

    let world = &mut World::<Range>::boxed(Config::new().chunks(16).entities(16)).unwrap();
    let (inner, nobody) = (|| Inner(None), Entity::PLACEHOLDER);
    for (original, name) in [
        (world.spawn(Aim(inner())).unwrap(), "Aim"),
        (world.spawn(Aims([(0, None)])).unwrap(), "Aims"),
        (world.spawn(Bare(nobody, nobody)).unwrap(), "Bare"),
        (world.spawn(Bare(inner(), nobody)).unwrap(), "Bare"),
        (world.spawn(Member(Some(nobody))).unwrap(), "Member"),
    ] {
        assert_eq!(world.instantiate(original), Err(Error::NotMappable(name)));
    }

    let others = Others(Rc::default(), Cell::new(0), |_| (), None);
    let original = world.spawn((Memory(inner()), others)).unwrap();
    let own = (Bare(0_u8, original), Bounded(original), Member(Some(0_u8)));
    world.insert(original, own).unwrap();
    let copy = world.instantiate(original).unwrap();
    assert_eq!(world.get::<Bare<u8>>(copy).unwrap().1, copy);
    assert_eq!(world.get::<Bounded<Entity>>(copy).unwrap().0, copy);
}

#[test]
#[expect(dead_code, reason = "only the types of the fields matter")]
fn what_might_hide_a_handle_is_refused() {
    trait Brain {}
    impl Brain for Entity {}
    impl Clone for Box<dyn Brain> {
        fn clone(&self) -> Self {
            Box::new(Entity::PLACEHOLDER)
        }
    }
    #[derive(Component, Clone)]
    struct Mind(Box<dyn Brain>);
    #[derive(Clone)]
    struct Counted(Cell<u8>, Entity);
    #[derive(Component, Clone)]
    struct Follower(Counted);
    #[derive(Clone)]
    struct Owned<T>(T, Entity);
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Wrapped<T>(Owned<T>);
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Paired<T>((T, Entity));
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(clone, multi_key)]
    struct Keyed<T>(T);
    #[derive(Component, Clone)]
    #[component(clone, group = Generic<T>)]
    struct Member<T: 'static + Clone>(T);
    /// A copy shares these with its original.
    #[derive(Component, Clone)]
    struct Sharing(Option<Rc<dyn Brain>>, Option<&'static dyn Brain>);

    group! { Generic<T: Clone>: Member<T> }
    schema! { Range: Mind, Follower, Wrapped<u8>, Paired<Entity>, Paired<u8>, Keyed<Entity>[4], Keyed<u8>[4], Generic<Entity>, Generic<u8>, Sharing }

    let world = &mut World::<Range>::boxed(Config::new().chunks(16).entities(16)).unwrap();
    let one = world.spawn(Keyed(1_u8)).unwrap();
    for (original, name) in [
        (world.spawn(Mind(Box::new(one))).unwrap(), "Mind"),
        (
            world.spawn(Follower(Counted(Cell::new(0), one))).unwrap(),
            "Follower",
        ),
        (world.spawn(Wrapped(Owned(0_u8, one))).unwrap(), "Wrapped"),
        (world.spawn(Paired((one, one))).unwrap(), "Paired"),
        (world.spawn(Keyed(one)).unwrap(), "Keyed"),
        (world.spawn(Member(one)).unwrap(), "Member"),
    ] {
        assert_eq!(world.instantiate(original), Err(Error::NotMappable(name)));
    }

    let plain = (Paired((0_u8, one)), Member(0_u8), Sharing(None, None));
    world.insert(one, plain).unwrap();
    let copy = world.instantiate(one).unwrap();
    assert_eq!(world.get::<Paired<u8>>(copy).unwrap().0.1, copy);
}

#[test]
fn observers_of_a_despawn_see_the_whole_family_and_each_member_once() {
    type Despawn = fn(&mut World<Zoo>, Entity);
    let ways: [(Despawn, _); 2] = [
        (|world, root| world.despawn(root).unwrap(), "r- ar br ca "),
        (
            |world, _| _ = world.bulk::<With<Named>>().despawn(),
            "ca br ar r- ",
        ),
    ];
    for (despawn, expected) in ways {
        let world = &mut world(1);
        world.insert_resource(String::new());
        let [root, a, b, c] = ['r', 'a', 'b', 'c'].map(|name| world.spawn(Named(name)).unwrap());
        for (child, parent) in [(a, root), (b, root), (c, a)] {
            world.relate(child, ChildOf, parent).unwrap();
        }
        for (source, target) in [(root, c), (c, b)] {
            world.relate(source, Needs, target).unwrap();
        }
        world
            .observe::<Named>(On::Remove, |world, entity| {
                world.check().unwrap();
                let name = |entity| world.get::<Named>(entity).unwrap().0;
                let note = [
                    name(entity),
                    world
                        .links::<ChildOf>(entity)
                        .unwrap()
                        .target()
                        .map_or('-', name),
                    ' ',
                ];
                world.resource_mut::<String>().unwrap().extend(note);
            })
            .unwrap();
        despawn(world, root);
        assert_eq!(world.resource::<String>().unwrap(), expected);
        assert_eq!(world.len(), 0);
        world.check().unwrap();
    }
}
