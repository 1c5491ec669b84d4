//! A lamp that a button lights for a while, beside a sensor that is read at a rate. Ticks are
//! milliseconds.

use ecs_nostd::{
    Component, Entity, Error, Inbox, Query, ResMut, Resource, Schedule, ScheduleError, Signal,
    SignalReader, SignalWriter, Signals, Time, World, schema, storage,
};

/// A timer stands in for the button. Every second press comes while the sensor is being read.
pub const PRESS_PERIOD_US: u32 = 150_300;
const PRESSES: usize = 4;
const LIT_MS: u32 = 20;
const SENSOR_PERIOD_MS: u32 = 100;

/// What comes from the interrupt.
#[derive(Signal, Clone, Copy)]
pub struct Pressed;

/// What comes [`LIT_MS`] later.
#[derive(Signal, Clone, Copy)]
struct TimedOut;

#[derive(Component)]
struct Lamp {
    lit_at: u64,
}

#[derive(Default, PartialEq, defmt::Format)]
struct Report {
    runs: u32,
    readings: u32,
    presses_in_a_run: u32,
    /// When the lamp went on, and for how long.
    flashes: [(u64, u64); PRESSES],
    flash_count: usize,
}

schema! { pub Hall: Lamp, Resource<Report>, Signals<Pressed>[4], Signals<TimedOut>[4, 2] }
storage! { pub static STORE: Hall, chunks = 1, entities = 4 }

/// The way from the button's interrupt to the world.
pub static BUTTON: Inbox<(Entity, Pressed), 4> = Inbox::new();

/// Fills the world and the schedule, and returns the lamp.
pub fn set_up(
    world: &mut World<Hall>,
    schedule: &mut Schedule<Hall>,
) -> Result<Entity, ScheduleError> {
    world.insert_resource(Report::default());
    schedule.add("button", button)?;
    schedule.add("light", light)?;
    schedule.add("darken", darken)?;
    schedule.add("sensor", sensor)?.every(SENSOR_PERIOD_MS);
    schedule.add("check", check)?;
    Ok(world.spawn(Lamp { lit_at: 0 })?)
}

fn button(mut presses: SignalWriter<Pressed>) {
    BUTTON.forward_signals(&mut presses);
}

fn light(
    presses: SignalReader<Pressed>,
    mut timeouts: SignalWriter<TimedOut>,
    mut lamps: Query<&mut Lamp>,
    time: Time,
) -> Result<(), Error> {
    for (lamp, _) in presses {
        lamps.get_mut(lamp)?.lit_at = time.now;
        timeouts.send_after(lamp, TimedOut, LIT_MS)?;
    }
    Ok(())
}

fn darken(
    timeouts: SignalReader<TimedOut>,
    lamps: Query<&Lamp>,
    mut report: ResMut<Report>,
    time: Time,
) -> Result<(), Error> {
    for (lamp, _) in timeouts {
        let (lit_at, index) = (lamps.get(lamp)?.lit_at, report.flash_count);
        report.flashes[index] = (lit_at, time.now - lit_at);
        report.flash_count += 1;
    }
    Ok(())
}

/// It is slow, so that a press can come after `button` has run and before the task sleeps.
fn sensor(mut report: ResMut<Report>) {
    cortex_m::asm::delay(9_000);
    report.readings += 1;
    report.presses_in_a_run += u32::from(!BUTTON.is_empty());
}

/// Ends the example. A lost wake-up would make a flash late, and a needless one would add a run.
fn check(mut report: ResMut<Report>) {
    const EXPECTED: Report = Report {
        runs: 7 + 2 * PRESSES as u32,
        readings: 7,
        presses_in_a_run: 2,
        flashes: [(150, 20), (302, 20), (450, 20), (602, 20)],
        flash_count: PRESSES,
    };
    report.runs += 1;
    if report.flash_count == PRESSES || report.runs == EXPECTED.runs {
        defmt::assert_eq!(*report, EXPECTED);
        defmt::println!("{} flashes on time, in {} runs", PRESSES, report.runs);
        ecs_emulated::exit();
    }
}
