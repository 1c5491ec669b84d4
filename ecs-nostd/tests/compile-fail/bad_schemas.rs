#![allow(dead_code)]

use ecs_nostd::*;

#[derive(Component)]
struct Position(f32);
#[derive(Component)]
#[component(group = Physics)]
struct Mass(f32);

group! { Physics: Mass }
schema! { Twice: Position, Position }
schema! { Generic<T>: Position }
group! { Thief: Position }

fn main() {}
