//! Each LED is an entity, and so is each comet. A tick is a frame.

use ecs_nostd::hal::{self, Health, Pixel, Strip};
use ecs_nostd::{
    Budget, BufferIndex, CommandQueue, Commands, Component, Config, Error, Events, Local, Phase,
    Query, Resource, Schedule, ScheduleError, ScratchSpace, World, schema, storage,
};
use track::{Arrived, Progress, Runners, Speed, Track};

use crate::bus::Bus;

pub const LEDS: usize = 500;
/// The progress from one LED to the next. No comet is faster, so none skips an LED.
const PITCH: u32 = 16;
/// The colours and speeds that the comets take in turn.
const KINDS: [([u8; 3], u32); 3] = [([255, 80, 0], 16), ([0, 255, 120], 11), ([60, 0, 255], 13)];
const LAUNCH_TICKS: u32 = 100;
/// The slowest takes 728 ticks.
const MOST_COMETS: usize = 8;
/// What a frame leaves of an LED's light, out of 255.
const AFTERGLOW: u8 = 230;

/// An APA102 LED. Stored by field, its column is a slice of arrays, which kernels take.
#[derive(Component, Clone, Copy, Default)]
#[component(by_field)]
pub struct Colour([u8; 3]);

impl Pixel for Colour {
    type Bytes = [u8; 4];
    const HEADER: &[u8] = &[0; 4];
    const TRAILING_ZEROS: usize = 4;
    const PIXELS_PER_ZERO: usize = 16;

    fn encode(&self) -> [u8; 4] {
        let [red, green, blue] = self.0;
        [0xff, blue, green, red]
    }
}

/// An LED's place on the strip.
#[derive(Component)]
pub struct Place(u16);

impl BufferIndex for Place {
    fn index(&self) -> usize {
        self.0.into()
    }
}

#[derive(Component)]
pub struct Comet([u8; 3]);

schema! {
    pub Show: Colour, Place, Comet,
    // What the strip asks for.
    Strip<Bus>, Health, ScratchSpace[hal::strip_bytes::<Colour>(LEDS)],
    // What the crate `track` asks for.
    Runners, Resource<Track>, Events<Arrived>[1], CommandQueue[64]
}

// Small chunks, since the comets and the strip each take one.
const NEED: Budget<Show> = Budget::new(Config::new().chunk_bytes(256))
    .with::<(Colour, Place)>(LEDS)
    .with::<(Comet, Progress, Speed)>(MOST_COMETS)
    .with::<(Strip<Bus>, Health)>(1);
storage! { pub static STORE: Show, config = NEED.config() }

pub fn set_up(world: &mut World<Show>, schedule: &mut Schedule<Show>) -> Result<(), ScheduleError> {
    world.spawn_batch((0..LEDS as u16).map(|place| (Colour::default(), Place(place))))?;

    schedule.install(
        world,
        Track {
            length: PITCH * LEDS as u32,
        },
    )?;
    schedule.add("launch", launch)?.every(LAUNCH_TICKS);
    schedule.add("fade", fade)?;
    schedule.add("draw", draw)?.in_phase(&Phase::POST_PHYSICS);
    schedule
        .add_local("send", hal::send_strips::<Bus, Place, Colour>)?
        .in_phase(&Phase::FRAME_END);
    schedule.build()
}

fn launch(mut launched: Local<usize>, mut commands: Commands<Show>) -> Result<(), Error> {
    let (colour, speed) = KINDS[*launched % KINDS.len()];
    commands.spawn((Comet(colour), Progress(0), Speed(speed)))?;
    *launched += 1;
    Ok(())
}

fn fade(mut leds: Query<&mut Colour>) -> Result<(), Error> {
    for mut chunk in leds.chunks() {
        let (mask, colours) = chunk.columns();
        ecs_kernels::fade(colours.0, AFTERGLOW, mask)?;
    }
    Ok(())
}

/// Each comet lights the LED that it is at. A table of the LEDs' handles would take 4 KB.
fn draw(comets: Query<(&Comet, &Progress)>, mut leds: Query<(&Place, &mut Colour)>) {
    for (comet, progress) in comets {
        let head = (progress.0 / PITCH) as usize;
        if let Some((_, mut colour)) = leds.iter_mut().find(|(place, _)| place.index() == head) {
            colour.0 = core::array::from_fn(|channel| colour.0[channel].max(comet.0[channel]));
        }
    }
}
