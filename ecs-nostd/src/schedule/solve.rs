//! Putting a schedule's nodes in order, and marking where they must wait for each other.

use super::ScheduleError;
use super::arena::Contents;
use super::node::{NONE, Node, Note, Pace, lineage};
use crate::schema::Schema;
use crate::system::Footprint;

/// Moves each item to the index that it names. Those must be all the indices.
pub(super) fn sort_by_index<T>(items: &mut [T], index: impl Fn(&T) -> u16) {
    for at in 0..items.len() {
        while let Some(home) = items.get(at).map(|item| usize::from(index(item)))
            && let Ok([item, other]) = items.get_disjoint_mut([at, home])
        {
            core::mem::swap(item, other);
        }
    }
}

struct Solver<'n, 'a, S: Schema, E: 'static> {
    nodes: &'n mut [Node<'a, S, E>],
    contents: Contents<'a, S, E>,
}

/// Puts nodes in the order in which they run.
pub(super) type Sort<S, E> =
    for<'a> fn(&mut [Node<'a, S, E>], Contents<'a, S, E>) -> Result<(), ScheduleError>;

/// Checks the names, sorts the nodes if they need it, and marks their stages.
#[inline(never)]
pub(super) fn build<'a, S: Schema, E>(
    nodes: &mut [Node<'a, S, E>],
    contents: Contents<'a, S, E>,
    sort: Option<Sort<S, E>>,
) -> Result<(), ScheduleError> {
    let mut rest = &*nodes;
    while let [node, later @ ..] = rest {
        if later.iter().any(|other| other.name == node.name) {
            return Err(ScheduleError::RepeatedName(node.name));
        }
        rest = later;
    }
    sort.map_or(Ok(()), |sort| sort(nodes, contents))?;
    // A stage ends with its phase, and before and after a system that plays commands itself.
    let (mut end, mut next_phase) = (0, None);
    for (index, node) in nodes.iter_mut().enumerate().rev() {
        let flushes = node
            .system
            .as_ref()
            .is_some_and(|system| system.footprint().flushes);
        if flushes || next_phase != Some(node.phase.order) {
            end = index as u16 + 1;
        }
        (node.stage_end, next_phase) = (end, Some(node.phase.order).filter(|_| !flushes));
        node.pace = match &node.system {
            _ if node.parent != NONE || contents.notes(node).any(Note::is_condition) => {
                Pace::Decided
            }
            Some(system) if node.period == 0 && !system.has_reader() => Pace::Always,
            Some(_) => Pace::Own,
            None => Pace::Decided,
        };
    }
    Ok(())
}

/// The [`Sort`] for nodes that have no order but that of their phases.
pub(super) fn sort_by_phase<S: Schema, E>(
    nodes: &mut [Node<'_, S, E>],
    _: Contents<'_, S, E>,
) -> Result<(), ScheduleError> {
    let key = |node: &Node<'_, S, E>| (node.phase.order, node.added);
    for index in 0..nodes.len() {
        let own = nodes.get(index).map(key);
        let rank = nodes.iter().filter(|node| Some(key(node)) < own).count();
        nodes
            .get_mut(index)
            .into_iter()
            .for_each(|node| node.rank = rank as u16);
    }
    sort_by_index(nodes, |node| node.rank);
    Ok(())
}

/// The [`Sort`] for any nodes.
pub(super) fn solve<'a, S: Schema, E>(
    nodes: &mut [Node<'a, S, E>],
    contents: Contents<'a, S, E>,
) -> Result<(), ScheduleError> {
    sort_by_index(nodes, |node| node.added);
    let mut solver = Solver { nodes, contents };
    solver.find_groups()?;
    solver.rank()?;
    solver.reorder();
    Ok(())
}

/// Marks where the waves of sorted nodes start. A wave is a run of systems of which no two conflict or are
/// ordered. A condition may read anything, so its node starts one.
pub(super) fn mark_waves<'a, S: Schema, E>(
    nodes: &mut [Node<'a, S, E>],
    contents: Contents<'a, S, E>,
) -> Result<(), ScheduleError> {
    // Each now waits for the nodes up to this index.
    Solver { nodes, contents }.each_edge(&mut |this, first, second| {
        this.update(second, |node| node.waits = node.waits.max(first as u16 + 1))
    })?;
    let (mut wave, mut start, mut place) = (Footprint::default(), 0, None);
    for index in 0..nodes.len() {
        let is_pinned = lineage(nodes, index).any(|(_, node)| node.pinned);
        let Some(node) = nodes.get_mut(index) else {
            break;
        };
        let footprint = node.system.as_ref().map(|system| system.footprint());
        let own_place = footprint.map(|_| (node.parent, node.phase.order));
        node.pinned = is_pinned;
        node.starts_wave = core::mem::replace(&mut place, own_place) != own_place
            || footprint.is_none_or(|footprint| footprint.conflicts(&wave))
            || usize::from(node.waits) > start
            || contents.notes(node).any(Note::is_condition);
        if node.starts_wave {
            (wave, start) = (Footprint::default(), index);
        }
        footprint
            .into_iter()
            .for_each(|footprint| wave.add(footprint));
    }
    Ok(())
}

/// The index of the node that `node` refers to by `name`.
pub(super) fn find<S: Schema, E>(
    nodes: &[Node<'_, S, E>],
    node: &Node<'_, S, E>,
    name: &'static str,
) -> Result<usize, ScheduleError> {
    let unknown = ScheduleError::UnknownName {
        system: node.name,
        name,
    };
    nodes
        .iter()
        .position(|other| other.name == name)
        .ok_or(unknown)
}

impl<S: Schema, E> Solver<'_, '_, S, E> {
    fn name(&self, index: usize) -> &'static str {
        self.nodes.get(index).map_or("", |node| node.name)
    }

    fn cycle(&self, a: usize, b: usize) -> ScheduleError {
        ScheduleError::Cycle(self.name(a), self.name(b))
    }

    fn update(&mut self, index: usize, change: impl FnOnce(&mut Node<'_, S, E>)) {
        self.nodes.get_mut(index).map(change);
    }

    fn find_groups(&mut self) -> Result<(), ScheduleError> {
        for index in 0..self.nodes.len() {
            let Some(node) = self.nodes.get(index) else {
                break;
            };
            let mut parent = NONE;
            for note in self.contents.notes(node) {
                if let Note::InGroup(name) = note {
                    let before =
                        core::mem::replace(&mut parent, find(self.nodes, node, name)? as u16);
                    if before != NONE && before != parent {
                        return Err(ScheduleError::Conflict {
                            system: node.name,
                            setting: "groups",
                        });
                    }
                    if self
                        .nodes
                        .get(usize::from(parent))
                        .is_some_and(|group| group.system.is_some())
                    {
                        return Err(ScheduleError::NotAGroup {
                            system: node.name,
                            name,
                        });
                    }
                }
            }
            self.update(index, |node| {
                (node.parent, node.rank, node.waits) = (parent, NONE, 0)
            });
        }
        for index in 0..self.nodes.len() {
            let Some((last, root)) = lineage(self.nodes, index).last() else {
                break;
            };
            if root.parent != NONE {
                return Err(self.cycle(last, root.parent.into()));
            }
            let phase = root.phase;
            if let Some(node) = self
                .nodes
                .get(index)
                .filter(|node| node.has_phase && node.phase.order != phase.order)
            {
                return Err(ScheduleError::Conflict {
                    system: node.name,
                    setting: "phases",
                });
            }
            self.update(index, |node| node.phase = phase);
        }
        Ok(())
    }

    /// For two nodes that must be in this order, those of their lineages that have the same group.
    fn lift(&self, first: usize, second: usize) -> Result<(usize, usize), ScheduleError> {
        let siblings = lineage(self.nodes, first).find_map(|(a, node)| {
            let (b, _) =
                lineage(self.nodes, second).find(|(_, other)| other.parent == node.parent)?;
            Some((a, b))
        });
        siblings
            .filter(|(a, b)| a != b)
            .ok_or(self.cycle(first, second))
    }

    /// Calls `visit` with each pair of siblings of which the first must run before the second.
    fn each_edge(
        &mut self,
        visit: &mut dyn FnMut(&mut Self, usize, usize),
    ) -> Result<(), ScheduleError> {
        for index in 0..self.nodes.len() {
            for note in self
                .nodes
                .get(index)
                .map(|node| self.contents.notes(node))
                .into_iter()
                .flatten()
            {
                let Some(node) = self.nodes.get(index) else {
                    break;
                };
                let (first, second) = match note {
                    Note::Before(name) => self.lift(index, find(self.nodes, node, name)?)?,
                    Note::After(name) => self.lift(find(self.nodes, node, name)?, index)?,
                    _ => continue,
                };
                visit(self, first, second);
            }
        }
        Ok(())
    }

    /// Takes, again and again, the first added of the nodes that wait for none, within the group
    /// that is open and the earliest phase.
    fn rank(&mut self) -> Result<(), ScheduleError> {
        self.each_edge(&mut |this, _, second| this.update(second, |node| node.waits += 1))?;
        let (mut group, mut rank) = (NONE, 0);
        loop {
            let left = self
                .nodes
                .iter()
                .filter(|node| node.parent == group && node.rank == NONE);
            let Some(next) = left.min_by_key(|node| (node.phase.order, node.waits != 0)) else {
                match self.nodes.get(usize::from(group)) {
                    Some(done) => group = done.parent,
                    None => return Ok(()),
                }
                continue;
            };
            let index = usize::from(next.added);
            if next.waits != 0 {
                return Err(self.find_cycle(index)?);
            }
            self.update(index, |node| node.rank = rank);
            self.each_edge(&mut |this, first, second| {
                this.update(second, |node| node.waits -= u16::from(first == index))
            })?;
            (group, rank) = (index as u16, rank + 1);
        }
    }

    /// Follows what a node waits for, to one in a later phase, or for long enough to be in a circle.
    fn find_cycle(&mut self, mut waiting: usize) -> Result<ScheduleError, ScheduleError> {
        let mut awaited = waiting;
        for _ in 0..=self.nodes.len() {
            waiting = awaited;
            self.each_edge(&mut |this, first, second| {
                if second == waiting && this.nodes.get(first).is_some_and(|node| node.rank == NONE)
                {
                    awaited = first;
                }
            })?;
            let [own, other] =
                [waiting, awaited].map(|index| self.nodes.get(index).map(|node| node.phase.order));
            if own != other {
                return Ok(ScheduleError::AgainstPhases(
                    self.name(awaited),
                    self.name(waiting),
                ));
            }
        }
        Ok(self.cycle(waiting.min(awaited), waiting.max(awaited)))
    }

    fn reorder(&mut self) {
        for index in 0..self.nodes.len() {
            let parent = lineage(self.nodes, index)
                .nth(1)
                .map_or(NONE, |(_, parent)| parent.rank);
            self.update(index, |node| node.parent = parent);
        }
        sort_by_index(self.nodes, |node| node.rank);
    }
}
