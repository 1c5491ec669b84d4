//! Checks the mailbox on two real cores: before the second is started, while it polls, and while it
//! serves.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use core::hint::{black_box, spin_loop};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};

use cortex_m::asm::wfe;
use defmt::{assert, assert_eq, println, unwrap};
use ecs_nostd::{Dispatch, Mailbox, OneCore, Worker, job, par_range, par_slice};
use ecs_qemu_m33_dual::{launch, this_core};

static MAILBOX: Mailbox = Mailbox::new();
/// Tells the second core to stop polling and serve, and is cleared when it has stopped.
static SERVE: AtomicBool = AtomicBool::new(false);

fn second_core(mut worker: Worker) -> ! {
    while !SERVE.load(Relaxed) {
        worker.poll();
    }
    SERVE.store(false, Relaxed);
    worker.serve()
}

/// Loops, reductions and jobs give what they give on one core.
fn results_agree(cores: &mut dyn Dispatch, jobs: u32) {
    let mut squares = [0; 101];
    par_slice(&mut squares).for_each(cores, |_, index, square| *square += index * index);
    assert!(squares.iter().enumerate().all(|(n, &sq)| sq == n * n));

    // Floats, for which the second core needs its own FPU.
    let harmonic = |cores: &mut dyn Dispatch| {
        let fold = |part: core::ops::Range<usize>| part.map(|n| 1.0 / n as f32).sum::<f32>();
        unwrap!(par_range(1..black_box(1000)).reduce(cores, fold, |a, b| a + b))
    };
    assert_eq!(harmonic(cores), harmonic(&mut OneCore(0)));

    let mut count = 0;
    for round in 0..jobs {
        // Halves of many lengths, so that picking up and taking back cross at many points.
        let meanwhile = || (0..round % 64).for_each(|n| _ = black_box(n));
        let chain = job(&mut count, |n| *n += 1).then(|n| *n);
        assert_eq!(chain.run_while(cores, meanwhile).0, round + 1);
    }
}

/// For each of two elements, the core index that it was given and the core that it was on.
fn places(cores: &mut dyn Dispatch) -> [(usize, usize); 2] {
    let mut places = [(9, 9); 2];
    par_slice(&mut places).for_each(cores, |core, _, place| *place = (core, this_core()));
    places
}

/// The halves take turns, so neither can end unless the other is running too.
fn halves_overlap(cores: &mut dyn Dispatch) {
    let ball = AtomicU32::new(0);
    let play = |side: u32| {
        for turn in (side..20).step_by(2) {
            let mut patience = 0..200_000_000;
            while ball.load(Relaxed) != turn {
                assert!(patience.next().is_some(), "the other half is not running");
            }
            ball.store(turn + 1, Relaxed);
        }
        this_core()
    };
    let sides = job(&mut (), |()| play(1)).run_while(cores, || play(0));
    assert_eq!(sides, (1, 0));
}

/// Neither core loses an update that it makes within a critical section, nested or not.
fn critical_sections_exclude(cores: &mut dyn Dispatch) {
    const ROUNDS: u32 = 20_000;
    let (count, arrived) = (AtomicU32::new(0), AtomicU32::new(0));
    par_range(0..2).for_each(cores, |_, _| {
        arrived.fetch_add(1, Relaxed);
        while arrived.load(Relaxed) < 2 {
            spin_loop();
        }
        for _ in 0..ROUNDS {
            critical_section::with(|_| {
                let before = count.load(Relaxed);
                critical_section::with(|_| ());
                count.store(before + 1, Relaxed);
            });
        }
    });
    assert_eq!(count.into_inner(), 2 * ROUNDS);
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut cores, worker) = unwrap!(MAILBOX.split());
    let cores = &mut cores;
    assert_eq!(cores.cores(), 0..1);
    assert_eq!(places(cores), [(0, 0), (0, 0)]);
    results_agree(cores, 64);
    println!("one core does it all");

    launch(second_core, worker);
    while cores.cores() != (0..2) {
        wfe();
    }
    halves_overlap(cores);
    results_agree(cores, 2000);
    println!("the second core polls");

    SERVE.store(true, Relaxed);
    while SERVE.load(Relaxed) {
        spin_loop();
    }
    // Only a worker that has begun to serve can pick this up.
    halves_overlap(cores);
    assert_eq!(places(cores), [(0, 0), (1, 1)]);
    // Few, since on a busy host each may have to wait for a time slice.
    results_agree(cores, 64);
    critical_sections_exclude(cores);
    println!("both cores run at once");
    ecs_emulated::exit()
}
