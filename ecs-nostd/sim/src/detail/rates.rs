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
    ticks: Ticks,
    /// Since its last turn.
    frames: u16,
}

stored_as! {
    u32 = "u32";
    /// A count of ticks that needs no alignment.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    struct Ticks([u8; 4]);
}

impl From<u32> for Ticks {
    #[inline]
    fn from(ticks: u32) -> Self {
        Self(ticks.to_ne_bytes())
    }
}

impl From<Ticks> for u32 {
    fn from(ticks: Ticks) -> Self {
        Self::from_ne_bytes(ticks.0)
    }
}

impl Due {
    /// The ticks of the [`Clock`] since the entity's last turn.
    #[inline]
    pub const fn elapsed(&self) -> u32 {
        u32::from_ne_bytes(self.ticks.0)
    }

    /// Counts a frame that has this number for the entity, and returns whether it is its turn.
    #[inline(always)]
    fn advance(&mut self, passed: u32, frame: u32, period: u16) -> bool {
        let waited = if self.frames == 0 { 0 } else { self.elapsed() };
        let frames = self.frames.saturating_add(1);
        // The second test keeps one that hops between levels from missing every turn.
        let is_turn = frame
            .checked_rem(period.into())
            .is_some_and(|phase| phase == 0 || frames > period);
        (self.ticks, self.frames) = (
            waited.saturating_add(passed).into(),
            if is_turn { 0 } else { frames },
        );
        is_turn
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
            entities.for_each(|(_, _, due, _)| due.ticks = convert(due.elapsed()).into());
        }
        let (periods, frame, passed) = (self.0, clock.frame(), clock.passed());
        for mut chunk in entities.chunks() {
            let (mask, (entities, lods, dues, mut bits)) = chunk.columns();
            let rows = entities.iter().zip(lods.level).zip(dues).enumerate();
            bits.update(|words| {
                for (row, ((entity, &level), due)) in rows {
                    let (index, bit) = (row / u32::BITS as usize, 1 << (row % u32::BITS as usize));
                    let is_match =
                        mask.is_none_or(|mask| mask.get(index).is_some_and(|word| word & bit != 0));
                    if is_match && let Some(word) = words.get_mut(index) {
                        let is_turn = due.advance(
                            passed,
                            frame.wrapping_add(entity.index()),
                            periods[level as usize],
                        );
                        *word = if is_turn { *word | bit } else { *word & !bit };
                    }
                }
            });
        }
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
