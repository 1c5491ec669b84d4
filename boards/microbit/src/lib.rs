//! The BBC micro:bit v1: its LED matrix, its buttons, a cycle counter and its log.

#![no_std]

use ecs_demos::matrix::{Leds, Wiring};
use nrf51_hal::gpio::{self, Level, PullUp, PushPull, p0};
use nrf51_hal::pac;
use {defmt_rtt as _, panic_probe as _};

/// A wire of the matrix.
pub type LedPin = gpio::Pin<gpio::Output<PushPull>>;
/// A button, to ground.
pub type ButtonPin = gpio::Pin<gpio::Input<PullUp>>;

/// The 25 LEDs are wired as 3 rows of 9.
const WIRING: Wiring = [
    [(0, 0), (1, 3), (0, 1), (1, 4), (0, 2)],
    [(2, 3), (2, 4), (2, 5), (2, 6), (2, 7)],
    [(1, 1), (0, 8), (1, 2), (2, 8), (1, 0)],
    [(0, 7), (0, 6), (0, 5), (0, 4), (0, 3)],
    [(2, 2), (1, 6), (2, 0), (1, 5), (2, 1)],
];

/// The matrix, and the buttons A and B.
pub fn pins(gpio: pac::GPIO) -> (Leds<LedPin, 3, 9>, [ButtonPin; 2]) {
    let p = p0::Parts::new(gpio);
    let rows = [p.p0_13.degrade(), p.p0_14.degrade(), p.p0_15.degrade()];
    let columns = [
        p.p0_04.degrade(),
        p.p0_05.degrade(),
        p.p0_06.degrade(),
        p.p0_07.degrade(),
        p.p0_08.degrade(),
        p.p0_09.degrade(),
        p.p0_10.degrade(),
        p.p0_11.degrade(),
        p.p0_12.degrade(),
    ];
    let leds = Leds {
        rows: rows.map(|pin| pin.into_push_pull_output(Level::Low)),
        columns: columns.map(|pin| pin.into_push_pull_output(Level::High)),
        wiring: WIRING,
    };
    (
        leds,
        [p.p0_17.degrade(), p.p0_26.degrade()].map(gpio::Pin::into_pullup_input),
    )
}

/// A count of the core's cycles. The chip has no SysTick, but its timer has the core's 16 MHz.
pub fn cycle_counter(timer: pac::TIMER0) -> impl FnMut() -> u32 {
    timer.bitmode.write(|w| w.bitmode()._32bit());
    // SAFETY: 0 is a valid prescaler, and 1 starts a task.
    unsafe {
        timer.prescaler.write(|w| w.prescaler().bits(0));
        timer.tasks_start.write(|w| w.bits(1));
    }
    move || {
        // SAFETY: as above.
        timer.tasks_capture[0].write(|w| unsafe { w.bits(1) });
        timer.cc[0].read().bits()
    }
}

/// Logs the outcome of a demo, and ends `probe-rs run` with the status that goes with it.
pub fn finish(outcome: Result<impl defmt::Format, impl defmt::Format>) -> ! {
    match &outcome {
        Ok(report) => defmt::println!("{}", report),
        Err(error) => defmt::error!("{}", error),
    }
    defmt::flush();
    loop {
        cortex_m_semihosting::debug::exit(outcome.as_ref().map(drop).map_err(drop));
    }
}
