#![allow(dead_code)]

use ecs_nostd::*;

#[derive(Component)]
struct Fuel;

schema! { Game: }
group! { Library: Events<u8>[4] }

fn takes_a_byte(_: u8) {}

fn set_up(schedule: &mut Schedule<Game>) {
    let _ = schedule.add("no parameter", takes_a_byte);
    let _ = schedule.add("no component", |_: Query<&Fuel>| ());
    let _ = schedule.add("no queue", |_: Commands<Game>| ());
    let _ = schedule.add("no outcome", || 7);
}

fn main() {}
