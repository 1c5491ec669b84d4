//! Ticking entities at the rate of their level.

use core::marker::PhantomData;

use ecs_nostd::{
    Component, EnabledMut, Entity, Error, Has, IgnoreEnabled, Plugin, Query, Res, Resource,
    Schedule, ScheduleError, Schema, World,
};

use super::Lod;
use crate::math::Number;
use crate::{Clock, phase};

/// Enabled in the frames in which it is an entity's turn. A system that asks for `&Due` visits just
/// those entities, and advances each by its [`elapsed`](Self::elapsed).
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(enableable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Due {
    ticks: u32,
    /// Since its last turn.
    frames: u16,
}

impl Due {
    /// The ticks of the [`Clock`] since the entity's last turn.
    #[inline]
    pub const fn elapsed(&self) -> u32 {
        self.ticks
    }
}

/// The plugin that enables [`Due`]. Its system is `rates`.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Rates<N>([u16; 4], PhantomData<N>);

impl<N> Rates<N> {
    /// For each level, an entity has its turn once in so many frames, or never for 0. The turns of
    /// a level are spread over those frames.
    pub const fn new(periods: [u16; 4]) -> Self {
        Self(periods, PhantomData)
    }
}

type Rated<'a, N> = (Entity, &'a Lod<N>, &'a mut Due, EnabledMut<Due>);

impl<N: Number> Rates<N> {
    fn take_turns(&self, mut entities: Query<Rated<N>, IgnoreEnabled>, clock: &Clock) {
        if let Some(convert) = clock.conversion() {
            entities.for_each(|(_, _, due, _)| due.ticks = convert(due.ticks));
        }
        entities.for_each(|(entity, lod, due, mut is_due)| {
            let waited = if due.frames == 0 { 0 } else { due.ticks };
            *due = Due {
                ticks: waited.saturating_add(clock.passed()),
                frames: due.frames.saturating_add(1),
            };
            let period = self.0[lod.level as usize];
            // The second test keeps one that hops between levels from missing every turn.
            let phase = clock
                .frame()
                .wrapping_add(entity.index())
                .checked_rem(period.into());
            let is_turn = phase.is_some_and(|phase| phase == 0 || due.frames > period);
            if is_turn {
                due.frames = 0;
            }
            is_due.set(is_turn);
        });
    }
}

impl<N: Number, S, E: From<Error> + 'static> Plugin<S, E> for Rates<N>
where
    S: Schema + Has<Lod<N>> + Has<Due> + Has<Resource<Clock>>,
{
    fn install(self, _: &mut World<S>, schedule: &mut Schedule<S, E>) -> Result<(), ScheduleError> {
        let take_turns = move |entities: Query<Rated<N>, IgnoreEnabled>, clock: Res<Clock>| {
            self.take_turns(entities, &clock)
        };
        schedule.add("rates", take_turns)?.in_phase(&phase::PACE);
        Ok(())
    }
}
