//! Trades snapshots with the desktop, through files in QEMU's folder. It saves a colony of its own and
//! runs on, and then loads the desktop's and runs that.

#![no_std]
#![no_main]

use defmt::{Display2Format, assert, println, unwrap};
use ecs_colony::{Ants, CONFIG, Life, SAVED, TICKS, found, lack};
use ecs_nostd::snapshot::{Error, Source};
use ecs_nostd::{World, storage};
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
    unwrap!(world.check());
    ecs_emulated::exit()
}
