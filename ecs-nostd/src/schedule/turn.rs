//! Whose turn it is: rates, groups and conditions.

use core::ops::Range;

use super::arena::Contents;
use super::error::Tally;
use super::node::{Node, Note, Pace, State, lineage};
use super::wave::{Caller, Frame};
use crate::schema::Schema;
use crate::target::keep_rolled;
use crate::version::Version;
use crate::world::World;

/// Runs those of some nodes whose turn it is.
pub(super) type RunNodes<S, E> = for<'a> fn(
    &Frame<'_, 'a, S, E>,
    &mut [Node<'a, S, E>],
    Range<usize>,
    &mut World<S>,
    &mut Caller<'_>,
    &mut Tally<E>,
);

/// [`note_runs`].
pub(super) type NoteRuns<S, E> =
    for<'a> fn(&mut [Node<'a, S, E>], Contents<'a, S, E>, Range<usize>, Version, &mut World<S>);

impl<'a, S: Schema, E> Node<'a, S, E> {
    /// Lets `step` ticks pass, and returns whether its rate gives it a turn.
    #[inline(always)]
    pub fn count_down(&mut self, step: u32) -> bool {
        let Some(late) = step.checked_sub(self.wait) else {
            self.wait -= step;
            return false;
        };
        self.wait = 0;
        if self.period != 0 {
            // Without this, a system without a rate would step through the division too.
            keep_rolled();
            self.wait = self.period - late % self.period;
        }
        true
    }

    /// Tells the readers of its system that they have a turn.
    #[inline(always)]
    pub fn offer(&mut self, contents: Contents<'a, S, E>, world: &World<S>) {
        if let Some(system) = &mut self.system {
            system.offer(contents, world, self.name);
        }
    }
}

/// Settles whether a node runs now. A turn that a condition refuses is used up all the same.
pub(super) fn decide<'a, S: Schema, E>(
    frame: &Frame<'_, 'a, S, E>,
    nodes: &mut [Node<'a, S, E>],
    index: usize,
    world: &World<S>,
) {
    let Some((before, [node, ..])) = nodes.split_at_mut_checked(index) else {
        return;
    };
    let group = before
        .get(usize::from(node.parent))
        .map_or(State::Enabled, |group| group.state);
    if !node.count_down(frame.step) && node.state != State::Pending {
        node.state = State::Waiting;
        return;
    }
    if let State::Waiting | State::Pending = group {
        node.state = State::Pending;
        return;
    }
    let mut since = [0; 2];
    let is_enabled = group != State::Refused
        && frame.contents.notes(node).all(|note| match note {
            Note::RunIf(holds) => holds(world),
            Note::Requires(passes) => passes(world, Version::from_words(since)),
            Note::Since(version) => {
                since = version;
                true
            }
            _ => true,
        });
    node.state = if is_enabled {
        State::Enabled
    } else {
        State::Refused
    };
    node.offer(frame.contents, world);
}

/// The [`RunNodes`] for nodes of any kind, on one core.
pub(super) fn run_each<'a, S: Schema, E>(
    frame: &Frame<'_, 'a, S, E>,
    nodes: &mut [Node<'a, S, E>],
    range: Range<usize>,
    world: &mut World<S>,
    caller: &mut Caller<'_>,
    tally: &mut Tally<E>,
) {
    for index in range {
        decide(frame, nodes, index, world);
        let version = world.store.version;
        if let Some(node) = nodes.get_mut(index).filter(|node| node.runs()) {
            node.run_alone::<true>(frame, world, caller, tally);
        }
        if let Some(note_runs) = frame.settings.note_runs {
            note_runs(nodes, frame.contents, index..index + 1, version, world);
        }
    }
}

/// Notes for each system of a wave that has run, and for its groups, the version of its last write. The first
/// has had `next`. After a failure, everything counts as changed for them.
pub(super) fn note_runs<'a, S: Schema, E>(
    nodes: &mut [Node<'a, S, E>],
    contents: Contents<'a, S, E>,
    wave: Range<usize>,
    mut next: Version,
    world: &mut World<S>,
) {
    for index in wave.clone() {
        let Some(node) = nodes.get_mut(index).filter(|node| node.runs()) else {
            continue;
        };
        let version = next;
        next = version.next();
        if let Some(system) = &node.system
            && let Some(has_caught_up) = system.has_caught_up(contents, version)
        {
            // One that has the whole world stamps its writes with the world's version.
            let version = if system.footprint().alone && node.pace == Pace::Decided {
                world.checkpoint()
            } else {
                version
            };
            // A query that has refused a buffer has set its system back, which counts as a failure.
            if !has_caught_up {
                node.state = State::Failed;
            }
            for (first, node) in lineage(nodes, index) {
                let so_far = nodes.get(first..=index).unwrap_or_default();
                let has_failed = so_far.iter().any(|node| node.state == State::Failed);
                if has_failed || node.state != State::Interrupted {
                    contents.set_since(node, if has_failed { Version::ZERO } else { version });
                }
            }
        }
    }
    let ends_stage = |node: &Node<'a, S, E>| usize::from(node.stage_end) == wave.end;
    if world.has_commands() && nodes.get(wave.start).is_some_and(ends_stage) {
        interrupt_groups(nodes, wave.end);
    }
}

/// Marks the groups in the middle of which commands are played, before the node at `next`. Their versions stay
/// where they are for this run, since the members that have run have not seen what the commands write.
fn interrupt_groups<S: Schema, E>(nodes: &mut [Node<'_, S, E>], next: usize) {
    let mut index = next;
    while let Some(member) = nodes.get(index) {
        index = member.parent.into();
        if let Some([group, members @ ..]) = nodes.get_mut(index..next)
            && members.iter().any(Node::runs)
        {
            group.state = State::Interrupted;
        }
    }
}
