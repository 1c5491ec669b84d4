//! A world in an RTIC task, which sleeps until its schedule has work or an interrupt brings some.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

#[rtic::app(device = ecs_rtos::device, peripherals = false, dispatchers = [UART0_RX])]
mod app {
    use ecs_nostd::{Entity, ScheduleBuffer};
    use ecs_rtos::device;
    use ecs_rtos::lamp::{self, BUTTON, Pressed, STORE};
    use rtic_monotonics::systick::prelude::*;
    use rtic_sync::signal::{Signal, SignalReader, SignalWriter};

    systick_monotonic!(Mono, 1_000);

    #[shared]
    struct Shared {
        lamp: Option<Entity>,
    }

    #[local]
    struct Local {
        wake: SignalWriter<'static, ()>,
    }

    #[init(local = [signal: Signal<()> = Signal::new()])]
    fn init(cx: init::Context) -> (Shared, Local) {
        Mono::start(cx.core.SYST, device::CLOCK_HZ);
        device::start_timer(lamp::PRESS_PERIOD_US);
        let (wake, woken) = cx.local.signal.split();
        assert!(ecs::spawn(woken).is_ok());
        (Shared { lamp: None }, Local { wake })
    }

    #[task(binds = TIMER0, priority = 2, shared = [lamp], local = [wake])]
    fn button(mut cx: button::Context) {
        device::acknowledge_timer();
        if let Some(lamp) = cx.shared.lamp.lock(|lamp| *lamp) {
            defmt::unwrap!(BUTTON.send((lamp, Pressed)));
            cx.local.wake.write(());
        }
    }

    #[idle]
    fn idle(_: idle::Context) -> ! {
        loop {
            cortex_m::asm::wfi();
        }
    }

    #[task(priority = 1, shared = [lamp])]
    async fn ecs(mut cx: ecs::Context, mut woken: SignalReader<'static, ()>) {
        let mut world = defmt::unwrap!(STORE.take());
        let mut schedule = ScheduleBuffer::<_, 768>::new();
        let lamp = defmt::unwrap!(lamp::set_up(&mut world, &mut schedule));
        cx.shared.lamp.lock(|shared| *shared = Some(lamp));
        loop {
            let now = Mono::now();
            defmt::unwrap!(schedule.run(&mut world, now.ticks()));
            // `woken` remembers a write, so an interrupt at any point since the run ends the wait.
            match schedule.next_work(&world, now.ticks()) {
                Some(ms) => _ = Mono::timeout_at(now + ms.millis(), woken.wait()).await,
                None => woken.wait().await,
            }
        }
    }
}
