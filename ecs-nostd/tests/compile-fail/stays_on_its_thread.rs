//! A named query is no more `Send` than its terms, and a schedule's systems need not be `Sync`.

use std::cell::Cell;
use std::rc::Rc;

use ecs_nostd::*;

#[derive(Component)]
struct Counter(Cell<u8>);
#[derive(Component, Clone, Copy, PartialEq)]
#[component(shared)]
struct Tally(&'static Cell<u16>);
#[derive(Relation, Clone, Copy)]
struct Counts(&'static Cell<u32>);

#[derive(QueryData)]
struct Named {
    counter: &'static Counter,
}

schema! { Game: Counter, Events<*const u8>[1] }

fn send<T: Send>() {}
fn sync<T: Sync>() {}

fn main() {
    send::<Named>();
    send::<Sharing<Tally>>();
    send::<Related<Counts>>();
    send::<WriteOnly<Rc<u8>>>();
    send::<World<Game>>();
    sync::<ScheduleBuffer<Game, 64>>();
}
