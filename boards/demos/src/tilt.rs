//! The [swarm](crate::swarm) on an LED matrix, blown about by an LSM303AGR accelerometer.

use core::convert::Infallible;
use core::marker::PhantomData;

use ecs_nostd::hal::{self, Fault, Health, I2cSensor, Reading};
use ecs_nostd::{
    Component, Has, IgnoreEnabled, Plugin, Query, ResMut, Resource, Schedule, ScheduleError, With,
    World,
};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{DrawTarget, OriginDimensions, Pixel, Size};
use embedded_hal::i2c::I2c;

use crate::Error;
use crate::matrix::Matrix;
use crate::swarm::{Flock, Number, Swarm, SwarmSchema};

/// The accelerometer's address on its bus.
pub const ADDRESS: u8 = 0x19;

/// What the accelerometer feels, with 16,384 for 1 g.
#[derive(Component, Clone, Copy, Default)]
pub struct Acceleration(pub [i16; 3]);

impl Reading for Acceleration {
    type Bytes = [u8; 6];
    /// All axes at 100 Hz, and no update between the two bytes of a value.
    const SET_UP: &[&[u8]] = &[&[0x20, 0x57], &[0x23, 0x80]];
    /// Milliseconds.
    const SETTLE_TICKS: u32 = 20;
    /// From the first output register, counting up.
    const REQUEST: &[u8] = &[0x28 | 0x80];

    fn decode([a, b, c, d, e, f]: [u8; 6]) -> Option<Self> {
        Some(Self([[a, b], [c, d], [e, f]].map(i16::from_le_bytes)))
    }
}

/// A plugin for the schedule that has the swarm, whose numbers are `N`. Its clock counts milliseconds.
pub struct Tilt<B, N> {
    bus: B,
    number: PhantomData<N>,
}

impl<B, N> Tilt<B, N> {
    /// With the accelerometer's bus.
    pub fn new(bus: B) -> Self {
        let number = PhantomData;
        Self { bus, number }
    }
}

impl<B: I2c + 'static, N: Number, S> Plugin<S, Error> for Tilt<B, N>
where
    S: SwarmSchema<N>
        + Has<Resource<Matrix>>
        + Has<Resource<B>>
        + Has<I2cSensor<B>>
        + Has<Acceleration>
        + Has<Health>,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, Error>,
    ) -> Result<(), ScheduleError> {
        world.insert_resource(self.bus);
        let sensor = world.spawn(hal::i2c_sensor::<B, Acceleration>(ADDRESS, 0));
        sensor.map_err(ecs_nostd::Error::from)?;
        schedule
            .add_local("poll", hal::poll_i2c::<B, Acceleration>)?
            .before("blow");
        schedule.add("blow", blow)?.before("steer");
        schedule.add_local("draw", draw::<N, S>)?;
        Ok(())
    }
}

/// Why the accelerometer does not work, if it does not.
pub fn fault<S: Has<Acceleration> + Has<Health>>(world: &World<S>) -> Option<Fault> {
    let sensors = world.view_filtered::<&Health, (With<Acceleration>, IgnoreEnabled)>();
    sensors.into_iter().find_map(Health::fault)
}

/// Without a working sensor, there is no wind.
fn blow(sensors: Query<&Acceleration, With<Health>>, mut flock: ResMut<Flock>) {
    let Acceleration([x, y, _]) = sensors.iter().next().copied().unwrap_or_default();
    // As the chip is mounted, it reads these when the right or the top of the LEDs is low.
    flock.wind = [x, y.saturating_neg()];
}

/// Lights the LEDs that have half as many particles again as their share.
fn draw<N: Number, S: SwarmSchema<N> + Has<Resource<Matrix>>>(
    world: &mut World<S>,
) -> Result<(), Error> {
    let mut counts = Counts::default();
    let Ok(()) = Swarm::<N>::draw(world, &mut counts);
    let total: u32 = counts.0.as_flattened().iter().sum();
    world.resource_mut::<Matrix>()?.picture =
        counts.0.map(|row| row.map(|count| 50 * count > 3 * total));
    Ok(())
}

#[derive(Default)]
struct Counts([[u32; 5]; 5]);

impl OriginDimensions for Counts {
    fn size(&self) -> Size {
        Size::new_equal(5)
    }
}

impl DrawTarget for Counts {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        pixels.into_iter().for_each(|Pixel(point, _)| {
            let row = self.0.get_mut(point.y as usize);
            row.and_then(|row| row.get_mut(point.x as usize))
                .into_iter()
                .for_each(|count| *count += 1);
        });
        Ok(())
    }
}
