//! Things that run along a line and leave at its end, for any application.
//!
//! The application's schema lists [`Runners`], `Resource<Track>`, `Events<Arrived>[n]` and
//! `CommandQueue[bytes]`, and its schedule installs a [`Track`].

#![no_std]

use ecs_nostd::{
    CommandQueue, Commands, Component, Entity, Error, EventWriter, Events, Has, Includes, Phase,
    Plugin, Query, Res, Resource, Schedule, ScheduleError, Schema, Time, World, group,
};

/// The name of the system that moves the runners, for an application to order its own by.
pub const ADVANCE: &str = "track: advance";

/// How far a runner has come, in any unit.
#[derive(Component, Clone, Copy)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[component(group = Runners)]
pub struct Progress(pub u32);

/// Its progress in a tick.
#[derive(Component, Clone, Copy)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[component(group = Runners)]
pub struct Speed(pub u32);

group! {
    /// The components of a runner.
    pub Runners: Progress, Speed
}

/// The event that a runner has reached the end. It is despawned when `Phase::PHYSICS` ends.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Arrived(pub Entity);

/// The plugin, which stays in the world as a resource. Its systems run in `Phase::PHYSICS`.
pub struct Track {
    /// The progress at which a runner arrives.
    pub length: u32,
}

impl<S, E> Plugin<S, E> for Track
where
    S: Includes<Runners> + Has<Resource<Track>> + Has<Events<Arrived>> + Has<CommandQueue>,
    E: From<Error> + 'static,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        world.insert_resource(self);
        schedule.add(ADVANCE, advance)?.in_phase(&Phase::PHYSICS);
        schedule
            .add("track: arrive", arrive)?
            .in_phase(&Phase::PHYSICS);
        Ok(())
    }
}

fn advance(mut runners: Query<(&mut Progress, &Speed)>, time: Time) {
    runners.for_each(|(progress, speed)| {
        progress.0 = progress.0.saturating_add(speed.0.saturating_mul(time.step));
    });
}

fn arrive<S: Schema>(
    runners: Query<(Entity, &Progress)>,
    track: Res<Track>,
    mut arrivals: EventWriter<Arrived>,
    mut commands: Commands<S>,
) -> Result<(), Error> {
    for (runner, progress) in runners {
        if progress.0 >= track.length {
            commands.despawn(runner)?;
            arrivals.send(Arrived(runner));
        }
    }
    Ok(())
}
