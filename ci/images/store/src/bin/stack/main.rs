//! No operation takes more stack in a large world or a deep hierarchy than in a small one.

#![no_std]
#![no_main]

mod cases;

use core::hint::black_box;

use defmt::{assert, println, unwrap};
use ecs_emulated::high_water;
use ecs_nostd::{World, storage};

use cases::{CASES, Case, LARGE, SMALL, SNAPSHOTS, Yard};

const SIZES: [usize; 3] = [SMALL, LARGE / 2, LARGE];
/// A snapshot's deepest call depends on where in a value its buffer ends, so a longer one may take
/// this much more. A recursion would take more than that.
const SLACK: usize = 256;

storage! {
    static STORE: Yard, entities = 2 * LARGE, edges = 2 * LARGE, chunks = LARGE / 16 + 3,
    archetypes = 4, chunk_bytes = 256
}

/// What the test must catch.
#[inline(never)]
fn recurse(depth: usize) {
    if depth != 0 {
        recurse(black_box(depth - 1));
        black_box(depth);
    }
}

/// Prints and returns the bytes of a case at each size.
fn measure(world: &mut World<Yard>, (name, case): (&str, Case)) -> [usize; 3] {
    let bytes = SIZES.map(|count| {
        world.clear();
        let bytes = unwrap!(case(world, count), "in {=str}", name);
        unwrap!(world.check());
        bytes
    });
    println!("{=str}: {}", name, bytes);
    bytes
}

/// A larger world may take a branch with a few more words, such as that for a new chunk.
const RARE_PATH: usize = 32;

#[cortex_m_rt::entry]
fn main() -> ! {
    let [small, large] = [SMALL, LARGE].map(|depth| high_water(&mut || recurse(depth)));
    assert!(large > small + SLACK, "a recursion has gone unseen");

    let world = &mut unwrap!(STORE.take());
    println!("bytes of stack for {} entities:", SIZES);
    let mut grows = false;
    for (cases, slack) in [(&CASES[..], RARE_PATH), (&SNAPSHOTS, SLACK)] {
        for &case in cases {
            let [small, medium, large] = measure(world, case);
            grows |= medium.max(large) > small + slack;
        }
    }
    assert!(!grows, "an operation's stack grows with the world");
    println!("no operation's stack grows");
    ecs_emulated::exit()
}
