//! `sensors`: 512 channels that are calibrated, filtered and watched by q15 kernels.
//!
//! A channel's alarm is an enabled bit. Each change of one is a signal, and a pin is on while any is.

mod generator;
#[cfg(feature = "inspect")]
mod station;
mod systems;

use ecs_kernels::{Q12, Q15};
use ecs_nostd::hal::{self, Health, Level, Output, Polarity};
#[cfg(feature = "inspect")]
use ecs_nostd::snapshot::Reflect;
use ecs_nostd::{
    BufferIndex, Component, Config, Entity, Has, IncludeDisabled, Includes, Phase, Resource,
    ScheduleBuffer, Schema, Signal, Signals, With, World, group,
};
use embedded_hal::digital::OutputPin;
#[cfg(feature = "inspect")]
use serde::{Deserialize, Serialize};

use crate::Error;
pub use generator::Generator;
#[cfg(feature = "inspect")]
pub use station::{Equipment, Event, SAVE_TICKS, Station, items};

/// How many channels there are, which is also the most signals of a tick.
pub const CHANNELS: usize = 512;
/// The share of its way to a sample that a channel's level goes in a tick.
pub const SMOOTHING: Q15 = Q15::lit("0.125");
/// An alarm comes on at the second of these levels, and goes off at the first.
pub const THRESHOLDS: [Q15; 2] = [Q15::lit("0.6"), Q15::lit("0.7")];
/// The capacities of its world. One chunk is spare, for the siren to get its pin.
pub const CONFIG: Config = Config::new()
    .entities(CHANNELS + 1)
    .chunk_bytes(4096)
    .chunks(4);

/// A channel's place among the inputs.
#[derive(Component)]
#[component(group = Channels)]
#[cfg_attr(feature = "inspect", derive(Serialize, Deserialize, Reflect))]
pub struct Source(pub u16);

impl BufferIndex for Source {
    fn index(&self) -> usize {
        self.0.into()
    }
}

/// A channel's latest input, as a share of the converter's range.
#[derive(Component, Clone, Copy)]
#[component(by_field, group = Channels)]
#[cfg_attr(feature = "inspect", derive(Serialize, Deserialize, Reflect))]
pub struct Sample {
    value: Q15,
}

/// What corrects a channel's samples.
#[derive(Component, Clone, Copy)]
#[component(by_field, group = Channels)]
#[cfg_attr(feature = "inspect", derive(Serialize, Deserialize, Reflect))]
pub struct Calibration {
    /// This is subtracted first.
    pub offset: Q15,
    /// The rest is multiplied by this.
    pub gain: Q12,
}

/// A channel's filtered value.
#[derive(Component, Clone, Copy)]
#[component(by_field, group = Channels)]
#[cfg_attr(feature = "inspect", derive(Serialize, Deserialize, Reflect))]
pub struct Filtered {
    /// It starts at zero.
    pub level: Q15,
}

/// It is enabled while a channel is too high.
#[derive(Component)]
#[component(enableable, group = Channels)]
#[cfg_attr(feature = "inspect", derive(Serialize, Deserialize, Reflect))]
pub struct Alarm;

/// Marks the output that follows the alarms.
#[derive(Component)]
#[component(group = Channels)]
#[cfg_attr(feature = "inspect", derive(Serialize, Deserialize, Reflect))]
pub struct Siren;

group! {
    /// The components of the demo.
    pub Channels: Source, Sample, Calibration, Filtered, Alarm, Siren
}

/// What a channel is sent when its alarm changes.
#[derive(Signal, Clone, Copy)]
#[cfg_attr(feature = "inspect", derive(Reflect))]
pub enum Crossing {
    /// It has come on.
    Raised,
    /// It has gone off.
    Cleared,
}

/// The state of the demo outside its channels.
#[cfg_attr(feature = "inspect", derive(Serialize, Deserialize, Reflect))]
pub struct Plant {
    /// Readings of 12 bits.
    #[cfg_attr(feature = "inspect", serde(skip, default = "no_inputs"))]
    inputs: [u16; CHANNELS],
    report: Report,
    /// Setting this makes a `Station` save now.
    pub save: bool,
}

fn no_inputs() -> [u16; CHANNELS] {
    [0; _]
}

/// What has happened so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "inspect", derive(Serialize, Deserialize, Reflect))]
pub struct Report {
    /// Ticks run.
    pub ticks: u32,
    /// The alarms that are on.
    pub alarms: usize,
    /// The signals that an alarm has come on.
    pub raised: u32,
    /// Those that one has gone off.
    pub cleared: u32,
    /// The channel of the last that came on.
    pub last_raised: u16,
}

message!(Report, |report, f, say| say!(
    f,
    "tick {}: {} of {} channels in alarm; {} raised, the last on channel {}; {} cleared",
    report.ticks,
    report.alarms,
    CHANNELS,
    report.raised,
    report.last_raised,
    report.cleared
));

/// A schema that lists [`Channels`], `Resource<Plant>`, `Signals<Crossing>[CHANNELS]`, and the
/// components of an output with the pin `P`.
pub trait SensorSchema<P: 'static>:
    Schema
    + Includes<Channels>
    + Has<Resource<Plant>>
    + Has<Signals<Crossing>>
    + Has<Output<P>>
    + Has<Level>
    + Has<Health>
{
}

impl<P: 'static, S> SensorSchema<P> for S where
    S: Schema
        + Includes<Channels>
        + Has<Resource<Plant>>
        + Has<Signals<Crossing>>
        + Has<Output<P>>
        + Has<Level>
        + Has<Health>
{
}

fn populate<S>(world: &mut World<S>, generator: &Generator) -> Result<(), Error>
where
    S: Schema + Includes<Channels> + Has<Resource<Plant>>,
{
    world.insert_resource(Plant {
        inputs: no_inputs(),
        report: Report::default(),
        save: false,
    });
    world.spawn_batch((0..CHANNELS as u16).map(|channel| {
        let (value, level) = (Q15::ZERO, Q15::ZERO);
        let calibration = generator.calibration(channel.into());
        (
            Source(channel),
            Sample { value },
            calibration,
            Filtered { level },
            Alarm,
        )
    }))?;
    world.bulk::<()>().set_enabled::<Alarm>(false);
    world.spawn(Siren)?;
    Ok(())
}

/// The demo.
pub struct Sensors<S: Schema> {
    world: World<S>,
    schedule: ScheduleBuffer<S, { 6 * (80 + 10 * size_of::<usize>()) }, Error>,
    generator: Generator,
}

impl<S: Schema + Has<Resource<Plant>>> Sensors<S> {
    /// In a world of [`CONFIG`] that is empty, or has been loaded. The channels that `generator` leaves
    /// out are the board's own.
    pub fn new<P: OutputPin + 'static>(
        mut world: World<S>,
        alarm_pin: P,
        generator: Generator,
    ) -> Result<Self, Error>
    where
        S: SensorSchema<P>,
    {
        if world.is_empty() {
            populate(&mut world, &generator)?;
        }
        // No snapshot holds a pin, so the siren gets it here.
        let sirens = world.view_filtered::<Entity, (With<Siren>, IncludeDisabled)>();
        let siren = sirens.single()?;
        world.insert(siren, hal::output(alarm_pin, Polarity::ActiveHigh))?;

        let mut schedule = ScheduleBuffer::new();
        schedule.add("acquire", systems::acquire)?;
        schedule.add("condition", systems::condition)?;
        schedule.add("watch", systems::watch)?;
        schedule.add("count", systems::count)?;
        schedule.add("sound", systems::sound)?;
        schedule
            .add_local("write", hal::write_outputs::<P>)?
            .in_phase(&Phase::FRAME_END);
        schedule.build()?;
        Ok(Self {
            world,
            schedule,
            generator,
        })
    }

    /// Takes in a 12-bit reading for each of the board's own channels, and generated ones for the rest.
    pub fn tick(&mut self, readings: &[u16]) -> Result<Report, Error> {
        let Plant { inputs, report, .. } = self.world.resource_mut::<Plant>()?;
        inputs
            .iter_mut()
            .zip(readings)
            .for_each(|(input, reading)| *input = *reading);
        self.generator.fill(inputs);
        report.ticks = report.ticks.wrapping_add(1);
        let now = report.ticks;
        self.schedule.run(&mut self.world, now)?;
        Ok(self.world.resource::<Plant>()?.report)
    }

    /// Its channels.
    pub fn world(&self) -> &World<S> {
        &self.world
    }
}
