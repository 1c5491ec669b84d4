//! Embassy's time, from SysTick. A real chip has a driver in its HAL.

use core::cell::RefCell;
use core::task::Waker;

use cortex_m::interrupt::{self, Mutex};
use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::exception;
use ecs_rtos::device::CLOCK_HZ;
use embassy_time_driver::{Driver, TICK_HZ, time_driver_impl};
use embassy_time_queue_utils::Queue;

struct State {
    now: u64,
    sleepers: Queue,
}

struct Clock(Mutex<RefCell<State>>);

time_driver_impl!(static CLOCK: Clock = Clock(Mutex::new(RefCell::new(State {
    now: 0,
    sleepers: Queue::new(),
}))));

impl Clock {
    fn with<R>(&self, act: impl FnOnce(&mut State) -> R) -> R {
        interrupt::free(|section| act(&mut self.0.borrow(section).borrow_mut()))
    }
}

impl Driver for Clock {
    fn now(&self) -> u64 {
        self.with(|state| state.now)
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        self.with(|state| {
            state.sleepers.schedule_wake(at, waker);
            state.sleepers.next_expiration(state.now);
        });
    }
}

/// Starts the count.
pub fn start(mut systick: SYST) {
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(CLOCK_HZ / TICK_HZ as u32 - 1);
    systick.clear_current();
    systick.enable_interrupt();
    systick.enable_counter();
}

#[exception]
fn SysTick() {
    CLOCK.with(|state| {
        state.now += 1;
        state.sleepers.next_expiration(state.now);
    });
}
