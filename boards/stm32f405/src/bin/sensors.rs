//! 512 channels, of which the first eight are the ADC's, with the world in CCM. PC1 is high while a
//! channel is in alarm. Each buffer of the ADC is a tick, and the core sleeps between them.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use ecs_demos::sensors::{self, CHANNELS, Channels, Crossing, Plant};
use ecs_nostd::hal::{Health, Level, Output};
use ecs_nostd::{Resource, Signals, schema, storage};
use stm32f4xx_hal::gpio;

type AlarmPin = gpio::PC1<gpio::Output>;

schema! {
    Board: Channels, Resource<Plant>, Signals<Crossing>[CHANNELS], Output<AlarmPin>, Level, Health
}

storage! { static STORE: Board, config = sensors::CONFIG, section = ".uninit.ccm" }

#[rtic::app(device = stm32f4xx_hal::pac, dispatchers = [EXTI0])]
mod app {
    use ecs_demos::sensors::{Generator, Sensors};
    use ecs_stm32f405::adc::{INPUTS, Scanner};
    use rtic_sync::signal::{Signal, SignalReader, SignalWriter};
    use stm32f4xx_hal::prelude::*;

    use super::{AlarmPin, STORE};

    type Readings = [u16; INPUTS];

    #[shared]
    struct Shared {}

    #[local]
    struct Local {
        scanner: Scanner,
        to_world: SignalWriter<'static, Readings>,
    }

    #[init(local = [signal: Signal<Readings> = Signal::new()])]
    fn init(cx: init::Context) -> (Shared, Local) {
        let chip = cx.device;
        let rcc = &mut ecs_stm32f405::start(chip.RCC);
        // Keeps the probe connected while the core sleeps.
        chip.DBGMCU.cr().modify(|_, w| w.dbg_sleep().set_bit());
        let (a, c) = (chip.GPIOA.split(rcc), chip.GPIOC.split(rcc));
        let pins = (
            a.pa4.into_analog(),
            a.pa5.into_analog(),
            a.pa6.into_analog(),
            a.pa7.into_analog(),
            c.pc4.into_analog(),
            c.pc5.into_analog(),
        );
        let (to_world, from_adc) = cx.local.signal.split();
        defmt::assert!(ecs::spawn(c.pc1.into_push_pull_output(), from_adc).is_ok());
        let scanner = Scanner::start(chip.ADC1, chip.DMA2, &pins, rcc);
        (Shared {}, Local { scanner, to_world })
    }

    #[task(binds = DMA2_STREAM0, priority = 2, local = [scanner, to_world])]
    fn buffer_full(cx: buffer_full::Context) {
        if let Some(readings) = cx.local.scanner.take_readings() {
            cx.local.to_world.write(readings);
        }
    }

    #[task(priority = 1)]
    async fn ecs(_: ecs::Context, alarm: AlarmPin, mut from_adc: SignalReader<'static, Readings>) {
        let world = defmt::unwrap!(STORE.take());
        let mut sensors = defmt::unwrap!(Sensors::new(world, alarm, Generator::new(INPUTS, 1)));
        loop {
            let readings = from_adc.wait().await;
            let report = defmt::unwrap!(sensors.tick(&readings));
            if report.ticks.is_multiple_of(50) {
                defmt::println!("{}; inputs {}", report, readings);
            }
        }
    }

    #[idle]
    fn idle(_: idle::Context) -> ! {
        loop {
            cortex_m::asm::wfi();
        }
    }
}
