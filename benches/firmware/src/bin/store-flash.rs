//! Uses each operation of the store once. What it has more than `empty` is their flash.

#![no_std]
#![no_main]

use core::hint::black_box;

use ecs_nostd::storage;
use ecs_target_benches::bare;
use ecs_target_benches::store::{self, Bodies};

storage! { static STORE: Bodies, chunks = 4, entities = 1000 }

fn use_each() -> Option<()> {
    let world = &mut STORE.take().ok()?;
    let entity = store::spawn(world, black_box(5))?;
    store::spawn_batch(world, black_box(999)).then_some(())?;
    store::iterate(world, black_box(0.5));
    store::set_enabled::<false>(world, entity).then_some(())?;
    store::set_enabled::<true>(world, entity).then_some(())?;
    store::insert(world, entity, black_box(7)).then_some(())?;
    (store::remove(world, entity)? == 7).then_some(())?;
    (store::get(world, entity)?.0[0] == 6.0).then_some(())?;
    store::despawn(world, entity).then_some(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    bare::exit(use_each().is_some())
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    bare::exit(false)
}
