//! The first core runs a colony and publishes it. The second loads each snapshot into a world of its
//! own, while the first goes on, and finds the checksum that the first had after that tick.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use core::hint::spin_loop;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};

use defmt::{assert, assert_eq, println, unwrap};
use ecs_colony::{Ants, CONFIG, Life, SAVED, checksum, found, progress};
use ecs_nostd::snapshot::{Handover, Publisher, Subscriber};
use ecs_nostd::{job, storage};
use ecs_qemu_m33_dual::this_core;

const SNAPSHOTS: u32 = 60;
const SNAPSHOT_BYTES: usize = 4096;
/// The reader keeps every fourth snapshot until the first core is this many ticks further.
const LEAD_TICKS: u32 = 3;

storage! { static STORE: Ants, config = CONFIG }
storage! { static COPY: Ants, config = CONFIG.chunk_bytes(1024) }

/// The first core's ticks, and the snapshots that it has published.
static TICKS: AtomicU32 = AtomicU32::new(0);
static PUBLISHED: AtomicU32 = AtomicU32::new(0);
static IS_DONE: AtomicBool = AtomicBool::new(false);

/// It never waits for the reader. Returns the ticks for which that had no buffer to spare.
fn publish(mut publisher: Publisher<'_, '_>) -> u32 {
    let (world, mut life) = (&mut unwrap!(STORE.take()), unwrap!(Life::new()));
    unwrap!(found(world, 1));
    let mut skipped = 0;
    while !IS_DONE.load(Relaxed) {
        let ticks = unwrap!(life.run(world, 1)).ticks;
        match unwrap!(publisher.publish(SAVED.saver(world))) {
            Some(_) => _ = PUBLISHED.fetch_add(1, Relaxed),
            None => skipped += 1,
        }
        TICKS.store(ticks, Relaxed);
    }
    skipped
}

fn read(subscriber: &mut Subscriber<'_, '_>) {
    assert_eq!(this_core(), 1);
    let copy = &mut unwrap!(COPY.take());
    let mut load = |snapshot: &[u8]| {
        unwrap!(SAVED.load(copy, snapshot));
        unwrap!(copy.check());
        let progress = unwrap!(progress(copy));
        assert_eq!(checksum(copy), progress.latest);
        progress.ticks
    };
    let mut last = 0;
    for count in 1..=SNAPSHOTS {
        while subscriber.receive().is_none() {
            spin_loop();
        }
        let snapshot = unwrap!(subscriber.current());
        let ticks = load(snapshot);
        assert!(ticks > core::mem::replace(&mut last, ticks));
        if count.is_multiple_of(4) {
            // By then the other buffer has been filled too, and this one must be as it was.
            while PUBLISHED.load(Relaxed) <= count || TICKS.load(Relaxed) < ticks + LEAD_TICKS {
                spin_loop();
            }
            assert_eq!(load(snapshot), ticks);
        }
    }
    IS_DONE.store(true, Relaxed);
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let cores = &mut ecs_qemu_m33_dual::start();
    let [a, b] = &mut [[0; SNAPSHOT_BYTES]; 2];
    let mut handover = Handover::new([a, b]);
    let (publisher, mut subscriber) = handover.split();
    let ((), skipped) = job(&mut subscriber, read).run_while(cores, || publish(publisher));
    assert!(skipped > 0);
    println!(
        "{} snapshots were read whole, in {} ticks",
        SNAPSHOTS,
        TICKS.load(Relaxed)
    );
    ecs_emulated::exit()
}
