//! Counts whole calls of `send` and `receive`, which bounds how long they mask interrupts.

use core::hint::black_box;

use ecs_emulated::InstructionCounter;
use ecs_nostd::{Entity, Inbox};

use crate::names::Name;

/// What the branches for the ring's end and for a full ring may add.
const SPREAD: u32 = 6;

type Value = (Entity, Name);

#[inline(never)]
fn send<const N: usize>(inbox: &Inbox<Value, N>, value: Value) -> bool {
    inbox.send(value).is_ok()
}

#[inline(never)]
fn receive<const N: usize>(inbox: &Inbox<Value, N>) -> Option<Value> {
    inbox.receive()
}

/// The fewest and the most instructions.
#[derive(Clone, Copy, PartialEq, defmt::Format)]
struct Span(u32, u32);

impl Span {
    fn add(&mut self, count: u32) {
        *self = Self(self.0.min(count), self.1.max(count));
    }
}

/// Sends and receives at each level, from each place in the ring.
fn measure<const N: usize>(counter: &mut InstructionCounter, value: Value) -> [Span; 2] {
    let inbox = &Inbox::<Value, N>::new();
    let [mut sends, mut receives] = [Span(u32::MAX, 0); 2];
    for _ in 0..N {
        let mut count_send = || counter.count(|| _ = black_box(send(inbox, black_box(value))));
        (0..N).for_each(|_| sends.add(count_send()));
        defmt::assert!(count_send() <= sends.1, "refusing takes longer");

        let mut count_receive = || counter.count(|| _ = black_box(receive(inbox)));
        (0..N).for_each(|_| receives.add(count_receive()));
        defmt::assert!(count_receive() <= receives.1, "finding none takes longer");

        defmt::assert!(send(inbox, value) && receive(inbox).is_some() && inbox.is_empty());
    }
    [sends, receives]
}

/// Neither how full an inbox is nor its capacity may matter.
pub fn check(counter: &mut InstructionCounter, entity: Entity) {
    let value = (entity, Name(0));
    let small = measure::<8>(counter, value);
    let large = measure::<64>(counter, value);
    for (call, small, large) in [
        ("send", small[0], large[0]),
        ("receive", small[1], large[1]),
    ] {
        defmt::println!(
            "{=str}: {} to {} instructions of 8, {} to {} of 64",
            call,
            small.0,
            small.1,
            large.0,
            large.1
        );
        defmt::assert!(small.1.max(large.1) - small.0.min(large.0) <= SPREAD);
    }
    defmt::println!("an inbox takes as long at any level");
}
