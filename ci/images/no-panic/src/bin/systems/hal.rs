//! The bridge to `embedded-hal`, with parts that may do anything but panic.

use core::hint::black_box;

use ecs_no_panic::keep;
use ecs_nostd::hal::{
    self, Duty, Edge, Health, I2cSensor, Input, Level, Output, Pacer, Pixel, Pwm, Reading,
    SpiSensor, Strip,
};
use ecs_nostd::{BufferIndex, Component, Error, Resource, ScratchSpace, Signals, World, schema};
use embedded_hal::{delay, digital, i2c, pwm, spi};

struct Part;

/// Implements a trait of `embedded-hal` with methods whose results the compiler cannot know.
macro_rules! unknown {
    ($module:ident::$trait:ident $(with $errors:ident)? { $($name:ident($($argument:ty),*) -> $output:ty;)* } $($more:item)*) => {
        $(impl $module::$errors for Part {
            type Error = $module::ErrorKind;
        })?

        impl $module::$trait for Part {
            $(fn $name(&mut self, $(_: $argument),*) -> Result<$output, Self::Error> {
                black_box(Ok(Default::default()))
            })*
            $($more)*
        }
    };
}

unknown!(digital::InputPin with ErrorType { is_high() -> bool; is_low() -> bool; });
unknown!(digital::OutputPin { set_high() -> (); set_low() -> (); });
unknown!(pwm::SetDutyCycle with ErrorType { set_duty_cycle(u16) -> (); }
    fn max_duty_cycle(&self) -> u16 { black_box(0) }
);
unknown!(i2c::I2c with ErrorType { transaction(u8, &mut [i2c::Operation<'_>]) -> (); });
unknown!(spi::SpiDevice with ErrorType { transaction(&mut [spi::Operation<'_, u8>]) -> (); });
unknown!(spi::SpiBus {
    read(&mut [u8]) -> ();
    write(&[u8]) -> ();
    transfer(&mut [u8], &[u8]) -> ();
    transfer_in_place(&mut [u8]) -> ();
    flush() -> ();
});

impl delay::DelayNs for Part {
    fn delay_ns(&mut self, ns: u32) {
        black_box(ns);
    }
}

#[derive(Component, Default)]
struct Value(u8);

impl Reading for Value {
    type Bytes = [u8; 1];
    const SET_UP: &[&[u8]] = &[&[1, 2]];
    const SETTLE_TICKS: u32 = 5;
    const REQUEST: &[u8] = &[3];

    fn decode(bytes: [u8; 1]) -> Option<Self> {
        black_box(Some(Self(bytes[0])))
    }
}

impl Pixel for Value {
    type Bytes = [u8; 3];
    const PIXELS_PER_ZERO: usize = 3;
    const HEADER: &[u8] = &[0; 4];

    fn encode(&self) -> [u8; 3] {
        [self.0; 3]
    }
}

impl BufferIndex for Value {
    fn index(&self) -> usize {
        black_box(self.0.into())
    }
}

schema! {
    Rig: Level, Duty, Health, Input<Part>, Output<Part>, Pwm<Part>, Signals<Edge>[4], Value,
    I2cSensor<Part>, Resource<Part>, SpiSensor<Part>, Strip<Part>, ScratchSpace[64]
}

fn drive(world: &mut World<Rig>) -> Result<(), Error> {
    world.run(hal::read_inputs::<Part>)?;
    world.run(hal::write_outputs::<Part>)?;
    world.run(hal::write_pwm::<Part>)?;
    world.run(hal::poll_i2c::<Part, Value>)?;
    world.run(hal::poll_spi::<Part, Value>)?;
    world.run(hal::send_strips::<Part, Value, Value>)?
}

fn pace(pacer: &mut Pacer, now: u32) -> u32 {
    pacer.wait(now, &mut Part)
}

/// Keeps them all in the image.
pub fn keep_all() {
    keep![
        drive,
        pace,
        Pacer::new,
        hal::strip_bytes::<Value>,
        Strip::<Part>::bus,
        Strip::<Part>::bus_mut,
        Strip::<Part>::release
    ];
}
