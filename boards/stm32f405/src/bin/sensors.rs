//! 512 channels, of which the first eight are the ADC's, with the world in CCM. PC1 is high while a
//! channel is in alarm. Each buffer of the ADC is a tick, and the core sleeps between them.
//!
//! The world is kept in flash, and `ecs-inspect` reaches it on PA2 and PA3.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use ecs_demos::sensors::{self, CHANNELS, Channels, Crossing, Plant};
use ecs_nostd::hal::{Health, Level, Output};
use ecs_nostd::snapshot::Catalog;
use ecs_nostd::{Resource, Signals, schema, storage};
use stm32f4xx_hal::gpio;

type AlarmPin = gpio::PC1<gpio::Output>;

schema! {
    Board: Channels, Resource<Plant>, Signals<Crossing>[CHANNELS], Output<AlarmPin>, Level, Health
}

storage! { static STORE: Board, config = sensors::CONFIG, section = ".uninit.ccm" }

static SAVED: Catalog<Board> = Catalog::new(&sensors::items::<Board, AlarmPin>());

#[rtic::app(device = stm32f4xx_hal::pac, dispatchers = [EXTI0])]
mod app {
    use cortex_m::peripheral::DWT;
    use ecs_demos::sensors::{Equipment, Generator, SAVE_TICKS, Station};
    use ecs_demos::serial::{Port, Queues};
    use ecs_stm32f405::adc::{INPUTS, Scanner};
    use ecs_stm32f405::flash::{self, Internal};
    use ecs_stm32f405::uart::Uart;
    use rtic_sync::signal::{Signal, SignalReader, SignalWriter};
    use stm32f4xx_hal::prelude::*;

    use super::{AlarmPin, SAVED, STORE};

    type Readings = [u16; INPUTS];

    #[shared]
    struct Shared {
        scanner: Scanner,
    }

    #[local]
    struct Local {
        uart: Uart,
        to_world: SignalWriter<'static, Readings>,
    }

    #[init(local = [signal: Signal<Readings> = Signal::new(), queues: Queues = Queues::new()])]
    fn init(mut cx: init::Context) -> (Shared, Local) {
        let chip = cx.device;
        let rcc = &mut ecs_stm32f405::start(chip.RCC);
        // Keeps the probe connected while the core sleeps.
        chip.DBGMCU.cr().modify(|_, w| w.dbg_sleep().set_bit());
        cx.core.DCB.enable_trace();
        cx.core.DWT.enable_cycle_counter();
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
        let (uart, link) = Uart::start(chip.USART2, (a.pa2, a.pa3), cx.local.queues, rcc);
        let alarm = c.pc1.into_push_pull_output();
        defmt::assert!(ecs::spawn(alarm, from_adc, link, Internal(chip.FLASH)).is_ok());
        let scanner = Scanner::start(chip.ADC1, chip.DMA2, &pins, rcc);
        (Shared { scanner }, Local { uart, to_world })
    }

    /// Above the ADC's task, since the UART holds only one byte.
    #[task(binds = USART2, priority = 3, local = [uart])]
    fn uart_ready(cx: uart_ready::Context) {
        cx.local.uart.serve();
    }

    #[task(binds = DMA2_STREAM0, priority = 2, shared = [scanner], local = [to_world])]
    fn buffer_full(mut cx: buffer_full::Context) {
        if let Some(readings) = cx.shared.scanner.lock(Scanner::take_readings) {
            cx.local.to_world.write(readings);
        }
    }

    #[task(priority = 1, shared = [scanner])]
    async fn ecs(
        mut cx: ecs::Context,
        alarm: AlarmPin,
        mut from_adc: SignalReader<'static, Readings>,
        link: Port<'static>,
        chip: Internal,
    ) {
        let mut world = defmt::unwrap!(STORE.take());
        // The DMA goes round its two buffers all through an erasure, here and below.
        let flash = cx.shared.scanner.lock(|scanner| {
            let flash = flash::open(chip, &SAVED, &mut world);
            scanner.skip();
            flash
        });
        let equipment = Equipment {
            catalog: &SAVED,
            link,
            flash: defmt::unwrap!(flash),
            save_ticks: SAVE_TICKS,
            clock: DWT::cycle_count,
            log: |event| defmt::println!("{}", event),
        };
        let generator = Generator::new(INPUTS, 1);
        let mut station = defmt::unwrap!(Station::start(world, alarm, generator, equipment));
        loop {
            let readings = from_adc.wait().await;
            if let Some(report) = station.tick(&readings)
                && report.ticks.is_multiple_of(50)
            {
                defmt::println!("{}; inputs {}", report, readings);
            }
            station.poll();
            station.keep(|erase| {
                cx.shared.scanner.lock(|scanner| {
                    erase();
                    scanner.skip();
                })
            });
        }
    }

    #[idle]
    fn idle(_: idle::Context) -> ! {
        loop {
            cortex_m::asm::wfi();
        }
    }
}
