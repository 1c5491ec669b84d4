//! The values of which a world has one.

use std::mem::MaybeUninit;
use std::rc::Rc;

use ecs_nostd::{Error, Query, Resource, World, schema};

use crate::common::{Health, small};

#[repr(align(64))]
struct Frame([u8; 1000]);

schema! { Board: Resource<u8>, Health, Resource<Frame>, Resource<Rc<()>>, Resource<()>, Resource<Health> }

#[test]
fn any_type_can_be_one_and_each_starts_missing_even_in_dirty_memory() -> Result<(), Error> {
    let region = vec![MaybeUninit::new(0xa5); 4096].leak();
    let mut world = World::<Board>::in_region(small(1, 1), region)?;
    assert_eq!(
        world.resource::<u8>().unwrap_err().to_string(),
        "the world has no `u8`"
    );
    assert!(world.resource_mut::<Frame>().is_err() && world.remove_resource::<()>().is_err());
    assert!(world.resource_and_query::<Health, &Health, ()>().is_err());

    world.insert_resource(Frame([7; 1000]));
    world.insert_resource(Health(1));
    assert_eq!([1_u8, 2].map(|n| world.insert_resource(n)), [None, Some(1)]);
    let entity = world.spawn(Health(10))?;
    let (bonus, mut all): (&mut Health, Query<&mut Health>) = world.resource_and_query()?;
    all.for_each(|health| health.0 += std::mem::take(&mut bonus.0));
    assert_eq!(
        (world.get::<Health>(entity)?, world.resource::<Health>()?),
        (&Health(11), &Health(0))
    );

    world.clear();
    let frame = world.resource::<Frame>()?;
    assert!(frame.0 == [7; 1000] && std::ptr::from_ref(frame).is_aligned());
    assert_eq!(world.remove_resource::<u8>(), Ok(2));
    assert!(world.resource::<u8>().is_err());
    Ok(())
}

#[test]
fn a_resource_is_dropped_once_with_its_world() {
    let counter = Rc::new(());
    let mut world = World::<Board>::boxed(small(1, 1)).unwrap();
    world.insert_resource(counter.clone());
    world.insert_resource(counter.clone());
    assert_eq!(Rc::strong_count(&counter), 2);
    drop(world);
    assert_eq!(Rc::strong_count(&counter), 1);
}
