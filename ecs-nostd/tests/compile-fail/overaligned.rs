#![allow(dead_code)]

use ecs_nostd::*;

#[derive(Component)]
#[repr(align(128))]
struct Page(u8);

schema! { Game: Page }

fn main() {}
