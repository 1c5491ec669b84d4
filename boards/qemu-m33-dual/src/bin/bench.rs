//! The suite `dual-m33`. Every case checks its own result.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use core::hint::black_box;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use cortex_m::asm::{sev, wfe};
use defmt::{assert_eq, unwrap};
use ecs_emulated::InstructionCounter;
use ecs_nostd::{Component, Dispatch, PerCore, schema, storage};
use ecs_qemu_m33_dual::this_core;

/// Logs a row for `cargo xtask bench`, which divides `total` by `count`.
fn report(case: &str, total: u32, count: u32) {
    defmt::println!("{=str} ours {=u32} {=u32}", case, total, count);
}

/// Gives the other core a turn: while counting, QEMU runs one at a time, and changes at a `wfe`.
fn give_way() {
    sev();
    wfe();
}

/// The instructions of one `join` on the calling core.
///
/// Both cores advance the one clock. So the caller's half waits until the other core is done, and
/// that time is set aside. What is left is the way from the call to that half, and from its end to
/// the return. Any waiting or any turn of the other core outside it could only add to the count.
fn dispatch(counter: &mut InstructionCounter, cores: &mut dyn Dispatch) {
    const ROUNDS: u32 = 100;
    const NOWHERE: usize = usize::MAX;
    let mut total = 0;
    for round in 0..ROUNDS {
        let ran_on = AtomicUsize::new(NOWHERE);
        let wait = || {
            while ran_on.load(Relaxed) == NOWHERE {
                give_way();
            }
            // A longer wait in each round, which must not show in the count.
            (0..=round).for_each(|_| give_way());
        };
        total += counter.count_without(|aside| {
            let mut there = |_: &mut dyn Dispatch| ran_on.store(this_core(), Relaxed);
            black_box(&mut *cores).join(&mut there, &mut |_| aside.run(wait));
        });
        assert_eq!(ran_on.into_inner(), 1);
    }
    report("dispatch", total, ROUNDS);
}

const ENTITIES: u16 = 1000;

#[derive(Component)]
struct Position([f32; 3]);
#[derive(Component)]
#[component(enableable)]
struct Velocity([f32; 3]);

schema! { Bodies: Position, Velocity }
storage! { static STORE: Bodies, chunks = 2, entities = ENTITIES as usize }

/// The larger of the two cores' shares of a parallel `p += v * dt`, with the default batches.
fn busier_core(cores: &mut dyn Dispatch) {
    let mut world = unwrap!(STORE.take());
    let body = |n| (Position([0.0; 3]), Velocity([f32::from(n); 3]));
    unwrap!(world.spawn_batch((0..ENTITIES).map(body)));
    let mut shares = [0; 2];
    let mut bodies = world.query::<(&mut Position, &Velocity)>();
    unwrap!(
        bodies
            .parallel(cores)
            .with(PerCore(&mut shares))
            .for_each_batch(|mut batch, share| {
                assert_eq!(batch.core(), this_core());
                batch.for_each(|(Position(p), Velocity(v))| {
                    p.iter_mut().zip(v).for_each(|(p, v)| *p += v * 0.5);
                    *share += 1;
                });
            })
    );
    let moved = bodies
        .iter_mut()
        .filter(|(p, v)| p.0 == v.0.map(|v| v * 0.5))
        .count();
    assert_eq!(
        (moved, shares[0] + shares[1]),
        (ENTITIES.into(), ENTITIES.into())
    );
    report("busier_core", shares[0].max(shares[1]), ENTITIES.into());
}

#[cortex_m_rt::entry]
fn main() -> ! {
    // It calibrates itself, for which it must have the clock to itself.
    let mut counter = InstructionCounter::new(unwrap!(cortex_m::Peripherals::take()).SYST);
    let mut cores = ecs_qemu_m33_dual::start();
    dispatch(&mut counter, &mut cores);
    busier_core(&mut cores);
    ecs_emulated::exit()
}
