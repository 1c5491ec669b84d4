//! Safe programs that misuse the library. They may leak or get odd results, and never more.

#![forbid(unsafe_code)]

mod guards;
mod odd_types;
mod other_worlds;
mod panics;
mod safe_traits;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use ecs_nostd::{
    ChildOf, CommandQueue, Component, Config, Events, Observers, Resource, Schema, World, schema,
};

/// Counts its copies in the `Arc` that the test keeps.
#[derive(Component, Clone)]
#[component(enableable)]
struct Owner(#[expect(dead_code, reason = "it is counted")] Arc<()>);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(by_field)]
struct Point(u32, u32);

schema! { Yard: Owner, Point, ChildOf, Resource<u32>, Events<u32>[4], Observers[4], CommandQueue[512] }

fn world<S: Schema>() -> World<S> {
    let config = Config::new().chunks(32).entities(400).edges(16);
    World::boxed(config.chunk_bytes(256)).unwrap()
}

/// Drops a world that is sound, and checks that it held the last copies of `count`.
fn finish<S: Schema>(world: World<S>, count: &Arc<()>) {
    world.check().unwrap();
    drop(world);
    assert_eq!(Arc::strong_count(count), 1);
}

struct Explosion;

/// Panics without a message on the terminal.
fn explode() -> ! {
    resume_unwind(Box::new(Explosion))
}

fn expect_explosion<T>(action: impl FnOnce() -> T) {
    let payload = catch_unwind(AssertUnwindSafe(action)).err();
    assert!(payload.expect("it panics").is::<Explosion>());
}
