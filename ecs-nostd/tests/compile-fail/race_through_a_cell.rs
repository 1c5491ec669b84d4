use std::cell::Cell;

use ecs_nostd::*;

fn as_data(mut level: &Cell<u8>) {
    let _ = job(&mut level, |level| level.set(1));
}

fn in_a_later_step(level: &Cell<u8>) {
    let _ = job(&mut (), |_| ()).then(|_| level.set(1));
}

fn in_a_loop(cores: &mut dyn Dispatch, level: &Cell<u8>) {
    par_range(0..9).for_each(cores, |_, _| level.set(1));
}

fn as_elements(level: &Cell<u8>) {
    let _ = par_slice(&mut [level, level]);
}

fn main() {}
