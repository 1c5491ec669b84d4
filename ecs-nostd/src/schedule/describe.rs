//! A schedule as the inspector shows it.

use super::Schedule;
use crate::Schema;
use crate::inspect::protocol::SystemInfo;
use crate::snapshot::output::Output;

impl<S: Schema, E> Schedule<S, E> {
    /// Writes the answer for one system, if there is that.
    pub(crate) fn describe(&mut self, index: usize, out: &mut Output<'_>) -> Option<()> {
        // One that does not build is shown in the order added.
        let _ = self.build();
        let nodes = self.arena.parts().0.iter();
        let (node, system) = nodes
            .filter_map(|node| Some((node, node.system.as_ref()?)))
            .nth(index)?;
        out.write(&SystemInfo {
            name: node.name,
            phase: node.phase.name,
            period: node.period,
            timing: self.clock.map(|_| (node.last_ticks, node.worst_ticks)),
            is_exclusive: system.footprint().alone,
        });
        let [writes, uses] = system.touches();
        for member in (0..=u8::MAX).filter(|&member| uses.contains(member)) {
            out.write(&(member, writes.contains(member)));
        }
        Some(())
    }
}
