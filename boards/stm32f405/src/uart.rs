//! USART2, driven by its interrupt.

use cortex_m::peripheral::NVIC;
use ecs_demos::serial::{Port, Queues, Wire};
use stm32f4xx_hal::gpio::{PA2, PA3};
use stm32f4xx_hal::hal_02::serial::{Read, Write};
use stm32f4xx_hal::pac::{Interrupt, USART2};
use stm32f4xx_hal::prelude::*;
use stm32f4xx_hal::rcc::Rcc;
use stm32f4xx_hal::serial::{Config, Rx, Tx};

const BAUD: u32 = 115_200;

/// The UART at work. It raises `USART2`.
pub struct Uart {
    tx: Tx<USART2>,
    rx: Rx<USART2>,
    wire: Wire<'static>,
}

impl Uart {
    /// Starts it, with 8 bits and no parity, and returns the other end of its queues too.
    pub fn start(
        usart: USART2,
        (tx, rx): (PA2, PA3),
        queues: &'static mut Queues,
        rcc: &mut Rcc,
    ) -> (Self, Port<'static>) {
        // Without a cable, the input would float and raise interrupts.
        let pins = (tx, rx.into_alternate::<7>().internal_pull_up(true));
        let config = Config::default().baudrate(BAUD.bps());
        let (tx, mut rx) = defmt::unwrap!(usart.serial(pins, config, rcc).ok()).split();
        rx.listen();
        let (port, wire) = queues.split(|| NVIC::pend(Interrupt::USART2));
        (Self { tx, rx, wire }, port)
    }

    /// Moves a byte each way. Call it from the interrupt.
    pub fn serve(&mut self) {
        // Reading also clears an error, such as the overrun after an erasure.
        if let Ok(byte) = Read::read(&mut self.rx) {
            self.wire.receive(byte);
        }
        if self.tx.is_tx_empty()
            && let Some(byte) = self.wire.take()
        {
            // It fails only if the register is full.
            let _ = Write::write(&mut self.tx, byte);
        }
        if self.wire.has_more() {
            self.tx.listen();
        } else {
            self.tx.unlisten();
        }
    }
}
