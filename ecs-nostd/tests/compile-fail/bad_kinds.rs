#![allow(dead_code)]

use ecs_nostd::*;

#[derive(Component, Clone, Copy, PartialEq)]
#[component(shared, by_field)]
struct Two(u8);

#[derive(Component, Clone, Copy, PartialEq)]
#[component(shared, enableable)]
struct NoBit(u8);

#[derive(Component)]
#[entities]
struct Misplaced(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(ordered)]
struct Unknown;

#[derive(Signal, Clone, Copy)]
struct Numbered(u8);

#[derive(Relation, Clone, Copy)]
struct Likes;

#[derive(Component)]
struct Colour;
#[derive(Component)]
#[component(write_group(Colour))]
struct Blink;

schema! { Lacking: Blink }
schema! { Game: Likes }

fn walk(world: &World<Game>, entity: Entity) {
    let _ = world.links::<Likes>(entity).unwrap().ancestors();
    let _ = world.is_prefab(entity);
    let _ = world.resource::<u8>();
}

fn main() {}
