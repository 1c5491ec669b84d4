//! The derives leave no warning, whatever names are in scope.

#![deny(warnings)]
#![forbid(unused_imports, unreachable_patterns)]

use ecs_nostd::{Component, Entity, QueryData};

#[derive(Component, Clone)]
pub struct Target(#[entities] pub Entity);

#[derive(Component)]
#[component(write_group(Hidden))]
pub struct Override;
#[derive(Component)]
struct Hidden;

#[allow(non_upper_case_globals)]
pub const target: u8 = 0;

#[derive(QueryData)]
pub struct Aiming {
    pub target: &'static Target,
}

#[derive(QueryData)]
struct Unbuilt {
    entity: Entity,
}

fn main() {
    let _: Option<ecs_nostd::Query<Unbuilt>> = None;
    let _ = Hidden;
}
