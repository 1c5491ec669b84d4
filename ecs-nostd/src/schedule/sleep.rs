//! How long firmware can sleep.

#[cfg(feature = "async")]
use {
    super::RunError, crate::event::WakeSource, core::future::poll_fn, core::pin::pin,
    core::task::Poll,
};

use super::Schedule;
use super::node::{Note, State, lineage};
use crate::clock::LONGEST_SLEEP;
use crate::schema::Schema;
use crate::world::World;

impl<S: Schema, E> Schedule<S, E> {
    /// The ticks from `now` until a run has work: 0 if it has already, and at most 2³¹. With `None`,
    /// only something from outside can bring any.
    ///
    /// Work is a system with a [rate](crate::schedule::Entry::every), a delayed signal, commands that wait, and
    /// a system whose [`wake_if`](crate::schedule::Entry::wake_if) holds or for which events or signals have
    /// come since its last turn, or are left from a turn in which it took some. Other systems run whenever the schedule does.
    pub fn next_work(&self, world: &World<S>, now: u32) -> Option<u32> {
        let is_new = || !self.is_built || self.arena.nodes().iter().any(|node| !node.created);
        if !self.is_ready && is_new() || world.has_commands() {
            return Some(0);
        }
        let clock = &world.store.clock;
        // Before its first run, it has no nodes by here.
        let gone = u32::try_from(clock.elapsed().wrapping_sub(self.seen)).unwrap_or(u32::MAX);
        let gone = gone.saturating_add(self.uncounted);
        let mut next = world.store.next_timer().unwrap_or(i64::MAX);
        self.arena.read(|nodes, contents| {
            for (index, node) in nodes.iter().enumerate() {
                let Some(system) = &node.system else { continue };
                let (mut has_work, mut wait) = (system.has_news(contents, world), 0);
                for (_, node) in lineage(nodes, index) {
                    let wakes = |note| matches!(note, Note::WakeIf(holds) if holds(world));
                    has_work = has_work || node.period != 0 || contents.notes(node).any(wakes);
                    if node.state != State::Pending {
                        wait = node.wait.max(wait);
                    }
                }
                if has_work {
                    next = next.min(wait.saturating_sub(gone).into());
                }
            }
        });
        self.is_idle.set(next == i64::MAX);
        let ticks = next - i64::from(clock.ticks_until(now));
        (next != i64::MAX).then(|| ticks.clamp(0, LONGEST_SLEEP.into()) as u32)
    }
}

#[cfg(feature = "async")]
impl<S: Schema, E> Schedule<S, E> {
    /// Sleeps until the schedule [has work](Self::next_work) or one of `wakes` brings some, and then
    /// [runs](Self::run) it once. Call it in a loop, in a task of any executor.
    ///
    /// `now` reads the clock, and `sleep` makes a future that ends after so many ticks. Other tasks get a turn even if
    /// there is work at once. To drop the future loses nothing.
    ///
    /// ```
    /// # use ecs_nostd::prelude::*;
    /// # schema! { Modem: Events<u8>[16] }
    /// # fn millis() -> u32 { 0 }
    /// # async fn sleep_millis(_: u32) {}
    /// static RECEIVED: Inbox<u8, 16> = Inbox::new();
    ///
    /// async fn task(world: &mut World<Modem>, schedule: &mut Schedule<Modem>) -> Result<(), RunError> {
    ///     loop {
    ///         schedule.run_next(world, millis, sleep_millis, &[&RECEIVED]).await?;
    ///     }
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`run`](Self::run).
    pub async fn run_next<Sleep: Future>(
        &mut self,
        world: &mut World<S>,
        now: impl Fn() -> u32,
        sleep: impl FnOnce(u32) -> Sleep,
        wakes: &[&(dyn WakeSource + Sync)],
    ) -> Result<(), RunError<E>> {
        let mut has_yielded = false;
        poll_fn(|context| {
            if core::mem::replace(&mut has_yielded, true) {
                return Poll::Ready(());
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
        let ticks = self.next_work(world, now());
        let mut timer = pin!(ticks.filter(|&ticks| ticks != 0).map(sleep));
        poll_fn(|context| {
            let is_due = wakes.has_news(context)
                || ticks == Some(0)
                || timer
                    .as_mut()
                    .as_pin_mut()
                    .is_some_and(|timer| timer.poll(context).is_ready());
            if is_due {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
        self.run(world, now())
    }
}
