//! How long firmware can sleep.

use super::Schedule;
use super::node::{Note, lineage};
use crate::{Schema, World};

/// Half the range of the clock, so that the next run is well before it has come round.
const LONGEST_SLEEP: u32 = 1 << 31;

impl<S: Schema, E> Schedule<S, E> {
    /// The ticks from `now` until a run has work: 0 if it has already, and at most 2³¹. With `None`,
    /// only something from outside can bring any.
    ///
    /// Work is a system with a [rate](crate::Entry::every), a delayed signal, commands that wait, and
    /// a system whose [`wake_if`](crate::Entry::wake_if) holds or for which events or signals have
    /// come since its last turn. Other systems run whenever the schedule does.
    pub fn next_work(&self, world: &World<S>, now: u32) -> Option<u32> {
        let (nodes, back) = self.arena.parts();
        if !self.is_built || world.has_commands() || nodes.iter().any(|node| !node.created) {
            return Some(0);
        }
        let systems = nodes.iter().enumerate().filter_map(|(index, node)| {
            let has_news = node.system.as_ref()?.has_news(back, world);
            let all = || lineage(nodes, index).map(|(_, node)| node);
            let wakes = |note| matches!(note, Note::WakeIf(holds) if holds(world));
            let has_work =
                has_news || all().any(|node| node.period != 0 || back.notes(node).any(wakes));
            all().map(|node| node.due).max().filter(|_| has_work)
        });
        let next = systems.chain(world.next_timer()).min()?;
        Some(
            next.saturating_sub(self.extend(now))
                .min(LONGEST_SLEEP.into()) as u32,
        )
    }
}
