//! The little of `mps2-an386` that the examples use. A real chip has this from its PAC and HAL.

use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::NVIC;

pub use Interrupt as interrupt;
pub use cortex_m_rt::interrupt;

/// The clock of the core and of the timers.
pub const CLOCK_HZ: u32 = 25_000_000;
/// The bits of an interrupt's priority.
pub const NVIC_PRIO_BITS: u8 = 3;

/// The interrupts that can have a handler.
#[allow(non_camel_case_types, reason = "each is also its handler's name")]
#[derive(Clone, Copy)]
pub enum Interrupt {
    /// The UART is not used, so RTIC can run tasks in it.
    UART0_RX = 0,
    /// See [`start_timer`].
    TIMER0 = 8,
}

// SAFETY: each variant has a number of its own, which is the machine's.
unsafe impl InterruptNumber for Interrupt {
    fn number(self) -> u16 {
        self as u16
    }
}

unsafe extern "C" {
    fn UART0_RX();
    fn TIMER0();
}

#[unsafe(link_section = ".vector_table.interrupts")]
#[unsafe(no_mangle)]
static __INTERRUPTS: [Option<unsafe extern "C" fn()>; 9] = {
    let mut vectors = [None; 9];
    vectors[Interrupt::UART0_RX as usize] = Some(UART0_RX as _);
    vectors[Interrupt::TIMER0 as usize] = Some(TIMER0 as _);
    vectors
};

const CONTROL: *mut u32 = 0x4000_0000 as _;
const RELOAD: *mut u32 = 0x4000_0008 as _;
const INTERRUPT_CLEAR: *mut u32 = 0x4000_000c as _;
const ENABLE: u32 = 1 << 0;
const INTERRUPT_ENABLE: u32 = 1 << 3;

/// Raises [`Interrupt::TIMER0`] once in each period.
pub fn start_timer(period_us: u32) {
    // SAFETY: these are the timer's registers, and no critical section rests on its mask.
    unsafe {
        RELOAD.write_volatile(period_us * (CLOCK_HZ / 1_000_000));
        CONTROL.write_volatile(ENABLE | INTERRUPT_ENABLE);
        NVIC::unmask(Interrupt::TIMER0);
    }
}

/// Lowers the timer's interrupt, as its handler must.
pub fn acknowledge_timer() {
    // SAFETY: that is the timer's register.
    unsafe { INTERRUPT_CLEAR.write_volatile(1) }
}
