//! Trades snapshots with the desktop, through files in QEMU's folder. It saves a colony of its own and
//! runs on, and then loads the desktop's and runs that. Last, it passes a part through a handover,
//! which on the Cortex-M0 has no compare-and-swap.

#![no_std]
#![no_main]

use defmt::{Display2Format, assert, assert_eq, println, unwrap};
use ecs_colony::{Ants, CONFIG, Life, SAVED, TICKS, found, lack};
use ecs_nostd::snapshot::{Error, Handover, Source};
use ecs_nostd::{Entity, IncludeDisabled, World, storage};
use embedded_io::{ErrorKind, ErrorType};
use semihosting::fs::File;
use semihosting::io::{Read, Seek, SeekFrom, Write};

storage! { static STORE: Ants, config = CONFIG }

struct HostFile(File);

impl ErrorType for HostFile {
    type Error = ErrorKind;
}

impl embedded_io::Write for HostFile {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        self.0.write(bytes).map_err(|_| ErrorKind::Other)
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}

impl Source for HostFile {
    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        let read = self
            .0
            .seek(SeekFrom::Start(offset))
            .and_then(|_| self.0.read_exact(buffer));
        read.map_err(|_| Error::Truncated)
    }
}

#[inline(never)]
fn save(world: &World<Ants>) {
    let mut file = HostFile(unwrap!(File::create(c"device.snapshot").ok()));
    let mut saver = SAVED.saver(world);
    while unwrap!(saver.step(&mut file, 64)).is_none() {}
}

/// Three times, so that a buffer comes back to the publisher. Each leaves one entity fewer.
#[inline(never)]
fn hand_over(world: &mut World<Ants>) {
    let [a, b] = &mut [[0; 640]; 2];
    let mut handover = Handover::new([a, b]);
    let (mut publisher, mut subscriber) = handover.split();
    for count in [3, 2, 1] {
        let all = world.view_filtered::<Entity, IncludeDisabled>();
        let part: [_; 3] = core::array::from_fn(|n| all.iter().take(count).nth(n));
        let is_kept = |entity| part.contains(&Some(entity));
        let saver = SAVED.part_saver(world, &is_kept).without_field_names();
        let published = unwrap!(unwrap!(publisher.publish(saver)));
        let loaded = unwrap!(SAVED.load(world, unwrap!(subscriber.receive())));
        assert_eq!((loaded.checksum, world.len()), (published.checksum, count));
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (world, mut life) = (&mut unwrap!(STORE.take()), unwrap!(Life::new()));
    unwrap!(found(world, 1));
    unwrap!(life.run(world, TICKS));
    assert!(lack(world).is_none(), "the world lacks {}", lack(world));
    assert!(world.archetypes().any(|archetype| archetype.chunks > 1));
    save(world);
    println!("own: {}", Display2Format(&unwrap!(life.run(world, TICKS))));

    let file = unwrap!(
        File::open(c"desktop.snapshot").ok(),
        "there is no desktop.snapshot"
    );
    unwrap!(SAVED.load(world, HostFile(file)));
    // The clock goes back, to where the desktop's stood.
    world.set_time(TICKS.into());
    life = unwrap!(Life::new());
    println!(
        "loaded: {}",
        Display2Format(&unwrap!(life.run(world, TICKS)))
    );
    hand_over(world);
    unwrap!(world.check());
    ecs_emulated::exit()
}
