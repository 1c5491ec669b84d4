//! An ST7789 display and three buttons, wired as on Waveshare's Pico-LCD-1.3.

use ecs_demos::Error;
use ecs_demos::screen::{STRIP_BYTES, Screen, Strip};
use ecs_demos::shooter::{Cabinet, Controls, Status};
use ecs_demos::st7789::Link;
use embedded_hal::digital::{InputPin, PinState};
use embedded_hal::spi::MODE_3;
use hal::dma::single_buffer::{Config, Transfer};
use hal::dma::{CH0, Channel, DMAExt};
use hal::fugit::HertzU32;
use hal::gpio::bank0::{Gpio8, Gpio10, Gpio11};
use hal::gpio::{
    DynPinId, FunctionSioInput, FunctionSioOutput, FunctionSpi, Pin, Pins, PullDown, PullUp,
};
use hal::pac;
use rp235x_hal as hal;

use crate::Timer;

/// The most that the display takes. The bus runs at the next rate below that the clock divides to.
const BUS_HZ: HertzU32 = HertzU32::kHz(62_500);

type BusPin<I> = Pin<I, FunctionSpi, PullDown>;
type Bus = hal::Spi<hal::spi::Enabled, pac::SPI1, (BusPin<Gpio11>, BusPin<Gpio10>)>;

/// What the display and its buttons need.
pub struct LcdParts {
    pub(crate) pins: Pins,
    pub(crate) spi: pac::SPI1,
    pub(crate) dma: pac::DMA,
    pub(crate) resets: pac::RESETS,
    pub(crate) clock: HertzU32,
}

/// The display. One strip is always with the DMA.
pub struct Lcd {
    sending: Option<Transfer<Channel<CH0>, &'static mut Strip, Bus>>,
    spare: &'static mut Strip,
    data_or_command: Pin<Gpio8, FunctionSioOutput, PullDown>,
}

/// Left, right and fire, each to ground.
pub struct Buttons([Pin<DynPinId, FunctionSioInput, PullUp>; 3], Timer);

impl LcdParts {
    /// Starts the display. Nothing is read from it, so this also works without one.
    pub fn start(mut self, mut timer: Timer) -> Result<(Lcd, Buttons), Error> {
        let pins = self.pins;
        let mut data_or_command = pins.gpio8.into_push_pull_output();
        let _select = pins.gpio9.into_push_pull_output_in_state(PinState::Low);
        let mut reset = pins.gpio12.into_push_pull_output();
        let bus = hal::Spi::new(
            self.spi,
            (pins.gpio11.into_function(), pins.gpio10.into_function()),
        );
        let mut bus = bus.init(&mut self.resets, self.clock, BUS_HZ, MODE_3);
        Link(&mut bus, &mut data_or_command).start(&mut reset, &mut timer)?;
        let _backlight = pins.gpio13.into_push_pull_output_in_state(PinState::High);

        let [first, spare] = [
            defmt::unwrap!(cortex_m::singleton!(: Strip = [0; STRIP_BYTES])),
            defmt::unwrap!(cortex_m::singleton!(: Strip = [0; STRIP_BYTES])),
        ];
        let channel = self.dma.split(&mut self.resets).ch0;
        let sending = Some(Config::new(channel, first, bus).start());
        let buttons = [
            pins.gpio16.into_pull_up_input().into_dyn_pin(),
            pins.gpio20.into_pull_up_input().into_dyn_pin(),
            pins.gpio15.into_pull_up_input().into_dyn_pin(),
        ];
        Ok((
            Lcd {
                sending,
                spare,
                data_or_command,
            },
            Buttons(buttons, timer),
        ))
    }
}

impl Screen for Lcd {
    fn spare(&mut self) -> &mut Strip {
        self.spare
    }

    fn send_spare(&mut self, is_first: bool) {
        self.sending = self.sending.take().map(|transfer| {
            let (channel, sent, mut bus) = transfer.wait();
            if is_first {
                Link(&mut bus, &mut self.data_or_command).start_frame();
            }
            let drawn = core::mem::replace(&mut self.spare, sent);
            Config::new(channel, drawn, bus).start()
        });
    }
}

impl Cabinet for Buttons {
    fn controls(&mut self) -> Controls {
        let [left, right, fire] = self.0.each_mut().map(|pin| pin.is_low() == Ok(true));
        Controls { left, right, fire }
    }

    fn now_us(&mut self) -> u32 {
        self.1.get_counter_low()
    }

    fn report(&mut self, status: Status, overruns: u32) {
        defmt::println!("{}; {} frames were late", status, overruns);
    }
}
