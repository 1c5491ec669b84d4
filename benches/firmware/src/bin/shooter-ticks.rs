//! Counts the instructions of each tick while the shooter plays itself, until a second game starts.

#![no_std]
#![no_main]

use defmt::{assert, assert_eq, unwrap};
use ecs_demos::screen::{STRIP_BYTES, Screen, Strip};
use ecs_demos::shooter::{self, Controls, Game, SPRITES, Shooter, Status};
use ecs_emulated::InstructionCounter;
use ecs_nostd::{OneCore, storage};
use ecs_target_benches::report;

/// One frame in so many is drawn.
const DRAWN: usize = 64;

storage! { static STORE: Shooter, config = shooter::CONFIG }

/// A display that takes no time.
struct Sink(Strip);

impl Screen for Sink {
    fn spare(&mut self) -> &mut Strip {
        &mut self.0
    }

    fn send_spare(&mut self, _: bool) {
        core::hint::black_box(&mut self.0);
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut counter = InstructionCounter::new(unwrap!(cortex_m::Peripherals::take()).SYST);
    let mut game = unwrap!(Game::new(unwrap!(STORE.take()), 1));
    let (mut screen, mut controls) = (Sink([0; STRIP_BYTES]), Controls::default());
    let (mut status, mut last) = (Status::default(), Status::default());
    let (mut ticks, mut total, mut worst, mut piloting, mut drawing) = (0_usize, 0, 0, 0, 0);
    while status.score >= last.score {
        last = status;
        piloting += counter.count(|| controls = game.autopilot());
        let count = counter.count(|| status = unwrap!(game.tick(controls, &mut OneCore(0))));
        assert_eq!(game.world().len(), SPRITES);
        if ticks.is_multiple_of(DRAWN) {
            drawing += counter.count(|| game.show(&mut screen, &mut OneCore(0)));
        }
        (ticks, total, worst) = (ticks + 1, total + count, worst.max(count));
    }
    assert!(last.lives == 0 && last.wave > 5);
    report("tick", total, ticks);
    report("tick_worst", worst, 1);
    report("autopilot", piloting, ticks);
    report("frame", drawing, ticks.div_ceil(DRAWN));
    ecs_emulated::exit()
}
