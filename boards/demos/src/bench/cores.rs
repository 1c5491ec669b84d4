//! `cores`: what a second core gains. Each case runs on one core and on both, and must give the same result.

use crc::{CRC_32_ISO_HDLC, Crc};
use ecs_nostd::{
    Component, Config, Cores, Dispatch, OneCore, Query, ScheduleBuffer, Storage, World, schema,
    storage,
};

use crate::Error;
use crate::error::expect;
use crate::screen::{STRIP_BYTES, Screen, Strip};
use crate::shooter::{self, Game, Shooter};
use crate::swarm::{MAX_DEATHS, Number, SCHEDULE_BYTES, Swarm, SwarmSchema};

/// How many ticks are measured, after one that warms the cache.
const TICKS: u32 = 10;
const CELLS: usize = 1000;
/// The steps of a generator of random numbers that each cell takes in a tick.
const STEPS: usize = 32;

/// The cycles of one tick or frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gain {
    /// Its name in the manual's table.
    pub case: &'static str,
    /// On one core, and on both.
    pub cycles: [u32; 2],
}

message!(Gain, |gain, f, say| {
    let [one, both] = gain.cycles;
    let hundredths = (u64::from(one) * 100 / u64::from(both.max(1))) as u32;
    say!(
        f,
        "{}: {} cycles on one core, {} on both, a gain of {}.{:02}",
        gain.case,
        one,
        both,
        hundredths / 100,
        hundredths % 100
    )
});

#[derive(Component)]
struct Cell(u32);

schema! { Cells: Cell }
storage! { static CELL_STORE: Cells, config = Config::new().entities(CELLS).chunk_bytes(4096), chunks = 3 }
storage! { static ONE_GAME: Shooter, config = shooter::CONFIG }
storage! { static OTHER_GAME: Shooter, config = shooter::CONFIG }

/// A system that only computes.
fn churn(mut cells: Query<&mut Cell>, mut cores: Cores) {
    cells.parallel(&mut cores).for_each(|Cell(state)| {
        for _ in 0..STEPS {
            *state ^= *state << 13;
            *state ^= *state >> 17;
            *state ^= *state << 5;
        }
    });
}

/// A screen that takes no time, or that keeps a checksum of what it is sent.
struct Sink(Strip, Option<u32>);

impl Screen for Sink {
    fn spare(&mut self) -> &mut Strip {
        &mut self.0
    }

    fn send_spare(&mut self, _is_first: bool) {
        static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);
        if let Some(checksum) = &mut self.1 {
            *checksum = checksum.rotate_left(1) ^ CRC.checksum(&self.0);
        }
    }
}

/// Runs the cases on the same cores. Each gives its cycles, and a checksum of its result.
struct Trial<'a> {
    clock: &'a mut dyn FnMut() -> u32,
    cores: &'a mut dyn Dispatch,
}

type Outcome = (u32, u32);

impl Trial<'_> {
    /// The mean cycles of a tick.
    fn ticks(
        &mut self,
        tick: &mut dyn FnMut(u32, &mut dyn Dispatch) -> Result<(), Error>,
    ) -> Result<u32, Error> {
        tick(0, self.cores)?;
        let start = (self.clock)();
        (1..=TICKS).try_for_each(|now| tick(now, self.cores))?;
        Ok((self.clock)().wrapping_sub(start) / TICKS)
    }

    fn frame(&mut self, show: &dyn Fn(&mut Sink, &mut dyn Dispatch)) -> Outcome {
        let mut sink = Sink([0; STRIP_BYTES], Some(0));
        show(&mut sink, self.cores);
        let (checksum, start) = (sink.1.take(), (self.clock)());
        show(&mut sink, self.cores);
        ((self.clock)().wrapping_sub(start), checksum.unwrap_or(0))
    }

    #[inline(never)]
    fn shooter(&mut self, storage: &Storage<Shooter>) -> Result<[Outcome; 2], Error> {
        let mut game = Game::new(storage.take()?, 1)?;
        let tick = self.ticks(&mut |_, cores| game.tick(game.autopilot(), cores).map(drop))?;
        let frame = self.frame(&|sink, cores| game.show(sink, cores));
        Ok([(tick, frame.1), frame])
    }

    #[inline(never)]
    fn swarm<N: Number, S: SwarmSchema<N>>(
        &mut self,
        world: &mut World<S>,
        swarm: Swarm<N>,
    ) -> Result<[Outcome; 2], Error>
    where
        World<S>: Sync,
    {
        world.clear();
        let mut schedule = ScheduleBuffer::<S, SCHEDULE_BYTES, Error>::new();
        schedule.install(world, swarm)?;
        let tick =
            self.ticks(&mut |now, cores| Ok(schedule.run_on(world, now, cores).map(drop)?))?;
        let frame = self.frame(&|sink, cores| Swarm::<N>::show(world, sink, cores));
        Ok([(tick, frame.1), frame])
    }

    #[inline(never)]
    fn cells(&mut self, world: &mut World<Cells>) -> Result<Outcome, Error> {
        world.clear();
        world.spawn_batch((0..CELLS as u32).map(|nth| Cell(nth + 1)))?;
        let mut schedule = ScheduleBuffer::<_, 256, Error>::new();
        schedule.add("churn", churn)?;
        let tick =
            self.ticks(&mut |now, cores| Ok(schedule.run_on(world, now, cores).map(drop)?))?;
        let cells = world.view::<&Cell>().into_iter();
        Ok((tick, cells.fold(0, |sum, cell| sum.rotate_left(1) ^ cell.0)))
    }
}

/// Measures `shooter`, a `swarm` of `particles` in `storage`, and a system that is bound by the processor.
/// `clock` counts cycles, and `cores` are two. It works once.
pub fn run<N: Number, S: SwarmSchema<N>>(
    storage: &Storage<S>,
    particles: usize,
    cores: &mut dyn Dispatch,
    clock: &mut dyn FnMut() -> u32,
    report: &mut dyn FnMut(Gain),
) -> Result<(), Error>
where
    World<S>: Sync,
{
    const CASES: [&str; 5] = [
        "shooter, a tick",
        "shooter, a frame",
        "swarm, a tick",
        "swarm, a frame",
        "computing only",
    ];
    let (swarm, cells) = (&mut storage.take()?, &mut CELL_STORE.take()?);
    let mut measure = |cores: &mut dyn Dispatch, game| {
        let mut trial = Trial { clock, cores };
        let [a, b] = trial.shooter(game)?;
        let [c, d] = trial.swarm(swarm, Swarm::<N>::new(particles, MAX_DEATHS, 1))?;
        Ok::<_, Error>([a, b, c, d, trial.cells(cells)?])
    };
    let one = measure(&mut OneCore(0), &ONE_GAME)?;
    // The second core has had time to start by now.
    expect(cores.cores() == (0..2), "there are two cores")?;
    let both = measure(cores, &OTHER_GAME)?;
    for ((case, one), both) in CASES.into_iter().zip(one).zip(both) {
        expect(one.1 == both.1, "two cores give the result of one")?;
        let cycles = [one.0, both.0];
        report(Gain { case, cycles });
    }
    Ok(())
}
