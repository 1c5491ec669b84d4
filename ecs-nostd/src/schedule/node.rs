//! What a schedule keeps of each system and group.

use super::Phase;
use super::arena::{NoteLink, Stored};
use crate::{Schema, World};

/// Something that only some nodes have.
pub(super) enum Note<S: Schema> {
    Before(&'static str),
    After(&'static str),
    InGroup(&'static str),
    RunIf(fn(&World<S>) -> bool),
    WakeIf(fn(&World<S>) -> bool),
    OnCreate(fn(&mut World<S>)),
    OnDestroy(fn(&mut World<S>)),
}

impl<S: Schema> Clone for Note<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Schema> Copy for Note<S> {}

/// The index of no node. An arena is too small to have that many.
pub(super) const NONE: u16 = u16::MAX;

/// A system, or without one a group. Once solved, nodes lie in the order in which they run, each
/// group before its members.
pub(super) struct Node<S: Schema, E: 'static> {
    pub name: &'static str,
    pub system: Option<Stored<S, E>>,
    pub notes: NoteLink,
    /// Once solved, that of its group if it has one.
    pub phase: &'static Phase,
    /// Or 0, for every run.
    pub period: u32,
    pub due: u64,
    /// When it last ran, if it has.
    pub last_time: u64,
    pub last_ticks: u32,
    pub worst_ticks: u32,
    /// Its index in the order of adding, and that of its group in the present order.
    pub added: u16,
    pub parent: u16,
    /// While it is solved: its index to be, and how many it still waits for.
    pub rank: u16,
    pub waits: u16,
    pub pinned: bool,
    /// Whether it must wait for all nodes before it.
    pub starts_wave: bool,
    pub created: bool,
    pub has_run: bool,
    /// In this run: whether its rate and its groups' let it run, and whether their conditions do.
    pub is_due: bool,
    pub is_enabled: bool,
    /// Whether it or one of its groups is pinned. It holds for a node that is due.
    pub is_pinned: bool,
}

impl<S: Schema, E> Node<S, E> {
    pub fn new(name: &'static str, added: u16) -> Self {
        Self {
            name,
            system: None,
            notes: NoteLink::default(),
            phase: &Phase::PRE_PHYSICS,
            period: 0,
            due: 0,
            last_time: 0,
            last_ticks: 0,
            worst_ticks: 0,
            added,
            parent: NONE,
            rank: NONE,
            waits: 0,
            pinned: false,
            starts_wave: true,
            created: false,
            has_run: false,
            is_due: false,
            is_enabled: false,
            is_pinned: false,
        }
    }
}

/// A node's index and those of its groups, innermost first. It ends even if those form a circle.
#[inline]
pub(super) fn lineage<S: Schema, E>(
    nodes: &[Node<S, E>],
    index: usize,
) -> impl Iterator<Item = (usize, &Node<S, E>)> {
    let at = |index: usize| Some((index, nodes.get(index)?));
    core::iter::successors(at(index), move |(_, node)| at(node.parent.into())).take(nodes.len() + 1)
}
