//! What a schedule keeps of each system and group.

use super::Phase;
use super::arena::{KeptError, NoteLink, Stored};
use crate::schema::Schema;
use crate::version::Version;
use crate::world::World;

/// Something that only some nodes have.
pub(super) enum Note<S: Schema> {
    Before(&'static str),
    After(&'static str),
    InGroup(&'static str),
    RunIf(fn(&World<S>) -> bool),
    /// A condition that compares with the version of the node's `Since`, or with 0 if it has none.
    Requires(fn(&World<S>, Version) -> bool),
    /// When the node last ran without a failure.
    Since([u32; 2]),
    WakeIf(fn(&World<S>) -> bool),
    OnCreate(fn(&mut World<S>)),
    OnDestroy(fn(&mut World<S>)),
}

impl<S: Schema> Note<S> {
    pub fn is_condition(self) -> bool {
        matches!(self, Self::RunIf(_) | Self::Requires(_))
    }
}

impl<S: Schema> Clone for Note<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Schema> Copy for Note<S> {}

/// The index of no node. An arena is too small to have that many.
pub(super) const NONE: u16 = u16::MAX;

/// How a node's last turn has gone. On one core, it is kept only for a node that is [`Pace::Decided`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    /// Its rate has not let it run.
    Waiting,
    /// Its turn has come, but not its group's.
    Pending,
    /// A condition has kept it from running.
    Refused,
    Enabled,
    /// An enabled group, of which some members have run before commands were played.
    Interrupted,
    Failed,
}

/// What a run has to do for a node.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    /// It only calls its system.
    Always,
    /// It first counts down its rate, if it has one, and tells its readers that they have a turn.
    Own,
    /// It is a group or in one, or has a condition.
    Decided,
}

/// A system, or without one a group. Once solved, nodes lie in the order in which they run, each
/// group before its members.
pub(super) struct Node<'a, S: Schema, E: 'static> {
    pub name: &'static str,
    pub system: Option<Stored<'a, S, E>>,
    pub notes: NoteLink<'a>,
    /// Once solved, that of its group if it has one.
    pub phase: &'static Phase,
    /// Or 0, for every run.
    pub period: u32,
    /// The ticks from the last run until its next turn comes.
    pub wait: u32,
    pub failures: u32,
    pub last_error: KeptError<E>,
    pub last_ticks: u32,
    pub worst_ticks: u32,
    /// Its index in the order of adding, and that of its group in the present order.
    pub added: u16,
    pub parent: u16,
    /// While it is solved: its index to be, and how many it still waits for.
    pub rank: u16,
    pub waits: u16,
    /// The index at which its stage ends. Commands are played after each stage.
    pub stage_end: u16,
    /// Whether it must run on the main core. Once the waves are marked, that includes its groups' wish.
    pub pinned: bool,
    /// Whether it must wait for all nodes before it.
    pub starts_wave: bool,
    pub created: bool,
    /// Whether its entry has named a phase.
    pub has_phase: bool,
    pub pace: Pace,
    pub state: State,
}

impl<S: Schema, E> Node<'_, S, E> {
    /// Whether it is a system that runs in this wave.
    pub fn runs(&self) -> bool {
        matches!(self.state, State::Enabled | State::Failed) && self.system.is_some()
    }

    pub fn new(name: &'static str, added: u16) -> Self {
        Self {
            name,
            system: None,
            notes: NoteLink::default(),
            phase: &Phase::PRE_PHYSICS,
            period: 0,
            wait: 0,
            failures: 0,
            last_error: KeptError::NONE,
            last_ticks: 0,
            worst_ticks: 0,
            added,
            parent: NONE,
            rank: NONE,
            waits: 0,
            stage_end: 0,
            pinned: false,
            starts_wave: true,
            created: false,
            has_phase: false,
            pace: Pace::Decided,
            state: State::Waiting,
        }
    }
}

/// A node's index and those of its groups, innermost first. It ends even if those form a circle.
#[inline]
pub(super) fn lineage<'n, 'a, S: Schema, E>(
    nodes: &'n [Node<'a, S, E>],
    index: usize,
) -> impl Iterator<Item = (usize, &'n Node<'a, S, E>)> {
    let mut next = index;
    (0..nodes.len() + 1).map_while(move |_| {
        let node = nodes.get(next)?;
        Some((core::mem::replace(&mut next, node.parent.into()), node))
    })
}
