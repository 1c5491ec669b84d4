//! Keeping count, and the demo on a board that has only a log.

use ecs_nostd::{Schedule, World};
use ecs_sim::traffic::Queuing;

use super::{Fleet, Job, Link, Robot, Sprites, View};
use crate::error::expect;
use crate::{Error, TextScreen};

/// What the robots are about, and have done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// How many there are.
    pub robots: usize,
    /// Those that wait at a light.
    pub waiting: usize,
    /// Those that are plugged in.
    pub charging: usize,
    /// Those that have a sprite.
    pub sprites: usize,
    /// The visits to a shelf so far.
    pub picks: u32,
    /// Those to a charger.
    pub charges: u32,
}

message!(Census, |census, f, say| say!(
    f,
    "{} robots: {} waiting, {} charging, {} as sprites, after {} picks and {} charges",
    census.robots,
    census.waiting,
    census.charging,
    census.sprites,
    census.picks,
    census.charges
));

impl Census {
    /// Counts.
    pub fn of<S: Fleet>(world: &World<S>) -> Self {
        let mut census = Self {
            sprites: world.resource::<Sprites>().map_or(0, Sprites::taken),
            ..Self::default()
        };
        world
            .view::<(&Robot, &Queuing)>()
            .for_each(|(robot, queuing)| {
                census.robots += 1;
                census.waiting += usize::from(matches!(queuing, Queuing::Waiting { .. }));
                census.charging += usize::from(robot.job == Job::Charging);
                census.picks += u32::from(robot.picks);
                census.charges += u32::from(robot.charges);
            });
        census
    }

    /// Runs a minute of the demo, checks both worlds, and calls `print` with each line of a picture of
    /// where the robots are.
    pub fn after_a_minute<S: Fleet, const SLOTS: usize>(
        world: &mut World<S>,
        schedule: &mut Schedule<S, ecs_sim::Error>,
        link: &mut Link<SLOTS>,
        print: fn(&str),
    ) -> Result<Self, Error> {
        for tick in 0..60_000 / super::TICK_MS {
            schedule.run(world, tick).map_err(ecs_sim::Error::from)?;
            link.tick(world)?;
        }
        expect(link.catches_up(world)?, "the mirror catches up")?;
        world.check()?;
        let mut screen = TextScreen::default();
        let Ok(()) = View::draw_places(world, &mut screen);
        screen.print(print);
        Ok(Self::of(world))
    }
}
