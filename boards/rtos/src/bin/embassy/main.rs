//! A world in an Embassy task, which sleeps until its schedule has work or an interrupt brings some.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

mod clock;

use ecs_nostd::{Entity, ScheduleBuffer};
use ecs_rtos::device::{self, interrupt};
use ecs_rtos::lamp::{self, BUTTON, Pressed, STORE};
use embassy_executor::Spawner;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::once_lock::OnceLock;
use embassy_sync::signal::Signal;
use embassy_time::{Duration, Instant, with_deadline};

static LAMP: OnceLock<Entity> = OnceLock::new();
static WAKE: Signal<CriticalSectionRawMutex, ()> = Signal::new();

#[interrupt]
fn TIMER0() {
    device::acknowledge_timer();
    if let Some(&lamp) = LAMP.try_get() {
        defmt::unwrap!(BUTTON.send((lamp, Pressed)));
        WAKE.signal(());
    }
}

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    clock::start(defmt::unwrap!(cortex_m::Peripherals::take()).SYST);
    device::start_timer(lamp::PRESS_PERIOD_US);

    let mut world = defmt::unwrap!(STORE.take());
    let mut schedule = ScheduleBuffer::<_, 768>::new();
    let lamp = defmt::unwrap!(lamp::set_up(&mut world, &mut schedule));
    defmt::unwrap!(LAMP.init(lamp));
    loop {
        let now = Instant::now();
        // The schedule's clock has 32 bits, and may wrap.
        let ticks = now.as_ticks() as u32;
        defmt::unwrap!(schedule.run(&mut world, ticks));
        // `WAKE` stays set, so an interrupt at any point since the run ends the wait.
        match schedule.next_work(&world, ticks) {
            Some(idle) => {
                let deadline = now + Duration::from_ticks(idle.into());
                _ = with_deadline(deadline, WAKE.wait()).await;
            }
            None => WAKE.wait().await,
        }
    }
}
