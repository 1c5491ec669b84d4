//! The machine's first UART, driven by its interrupts.

use core::cell::RefCell;

use cortex_m::interrupt::{self, InterruptNumber, Mutex};
use cortex_m::peripheral::NVIC;
use ecs_demos::serial::{Port, Queues, Wire};

const UART: *mut u32 = 0x4000_4000 as _;
/// 115,200 baud, which QEMU does not hold to.
const DIVIDER: u32 = 25_000_000 / 115_200;
/// Bits of the state, of the interrupts, and of the control register, which enables the interrupts
/// two places higher.
const TX: u32 = 1;
const RX: u32 = 2;

static WIRE: Mutex<RefCell<Option<Wire<'static>>>> = Mutex::new(RefCell::new(None));

#[derive(Clone, Copy)]
enum Register {
    Data,
    /// Which buffers are full.
    State,
    Control,
    ClearInterrupts,
    Divider,
}

impl Register {
    fn read(self) -> u32 {
        // SAFETY: the register is there, and affects no memory.
        unsafe { UART.add(self as usize).read_volatile() }
    }

    fn write(self, value: u32) {
        // SAFETY: as above.
        unsafe { UART.add(self as usize).write_volatile(value) }
    }
}

#[derive(Clone, Copy)]
enum Interrupt {
    Received,
    Sent,
}

// SAFETY: these are the machine's first two interrupts.
unsafe impl InterruptNumber for Interrupt {
    fn number(self) -> u16 {
        self as u16
    }
}

/// Starts the UART, and returns the other end of its queues. It works once.
///
/// `cargo xtask run` knows by this function's name that an image needs a serial port.
#[inline(never)]
pub fn start_uart() -> Port<'static> {
    let queues = defmt::unwrap!(cortex_m::singleton!(: Queues = Queues::new()));
    let (port, wire) = queues.split(|| NVIC::pend(Interrupt::Sent));
    interrupt::free(|section| WIRE.borrow(section).replace(Some(wire)));
    Register::Divider.write(DIVIDER);
    Register::Control.write(TX | RX | (TX | RX) << 2);
    // QEMU takes the first byte from the host only after a read.
    Register::Data.read();
    for interrupt in [Interrupt::Received, Interrupt::Sent] {
        // SAFETY: no critical section here relies on the NVIC's masks.
        unsafe { NVIC::unmask(interrupt) };
    }
    port
}

/// No other interrupt is unmasked.
#[cortex_m_rt::exception]
unsafe fn DefaultHandler(_: i16) {
    interrupt::free(|section| {
        let mut wire = WIRE.borrow(section).borrow_mut();
        let wire = defmt::unwrap!(wire.as_mut(), "an exception has no handler");
        Register::ClearInterrupts.write(TX | RX);
        let full = Register::State.read();
        if full & RX != 0 {
            wire.receive(Register::Data.read() as u8);
        }
        if full & TX == 0
            && let Some(byte) = wire.take()
        {
            Register::Data.write(byte.into());
        }
    });
}
