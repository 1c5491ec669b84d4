#![allow(dead_code)]

use std::cell::Cell;
use std::rc::Rc;

use ecs_nostd::*;

#[derive(Component)]
struct Counter(Cell<u8>);
#[derive(Component)]
struct Held(Rc<u8>);

schema! { Game: Counter, Held, Resource<Rc<u8>>, CommandQueue[64] }

fn set_up(schedule: &mut Schedule<Game>) {
    let _ = schedule.add("shares a cell", |_: Query<&Counter>| ());
    let _ = schedule.add("moves a count", |_: ResMut<Rc<u8>>| ());
}

fn defer(mut commands: Commands<Game>) {
    let _ = commands.spawn(Held(Rc::new(0)));
}

fn visit(mut counters: Query<&mut Counter>, mut cores: Cores) {
    let mut sum = 0;
    counters.parallel(&mut cores).for_each(|counter| sum += counter.0.get());
}

fn look_up(mut all: Query<Entity>, counters: Query<&Counter>, mut cores: Cores) {
    let counters = counters.lookup();
    all.parallel(&mut cores).for_each(|entity| counters.get(entity).unwrap().0.set(1));
}

fn main() {}
