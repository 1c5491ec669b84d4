//! A* over lanes.

use heapless::Vec;

use super::route::{Route, Step};
use super::{Lane, LaneGraph, LaneId, MAX_LINKS, Place};
use crate::chains::{Chains, END};
use crate::least::settle_last;
use crate::math::{Fix, Point, Real};
use crate::{Error, TagFilter};

/// A lane, as entered at one place.
#[derive(Clone, Copy, Debug)]
struct Node {
    entry: Place,
    /// From the start to the entry.
    cost: Fix,
    /// No more than the way from the entry to the goal.
    rest: Fix,
    /// Where it was reached from, or in a path that is found, where that goes on.
    other: u16,
    /// The step that reaches it.
    step: Step,
    /// Whether it is reached by no link, and so level with the start.
    is_level: bool,
}

/// The memory for finding shortest paths that reach up to `NODES` lanes, at 28 bytes each.
///
/// A search for a near goal reaches few. One that reaches every lane needs a node for each, and
/// another for the first lane and each that is beside it.
#[derive(Clone)]
pub struct Search<const NODES: usize> {
    nodes: Vec<Node, NODES>,
    by_lane: Chains<NODES>,
    /// The nodes to expand, the most promising last.
    open: Vec<u16, NODES>,
}

opaque_format!([const NODES: usize] Search<NODES>, "Search");

/// The shortest way from one place to another.
#[derive(Clone, Copy)]
pub struct Path<'s> {
    nodes: &'s [Node],
    length: Fix,
}

opaque_format!([] Path<'_>, "Path");

/// A little less than the distance, and quicker to find.
fn at_most_distance(a: Point, b: Point) -> Fix {
    let gap = (a - b).map(Real::abs);
    let (most, least) = (gap.x.max(gap.y).to_bits(), gap.x.min(gap.y).to_bits());
    // The gap's shadows on an axis, on a diagonal and on the line halfway between those.
    let diagonal = ((most >> 8) + (least >> 8)).saturating_mul(181);
    let between = ((most >> 8) * 236).saturating_add((least >> 8) * 98);
    // The margin is for the rounding of places within a lane.
    Fix::from_bits((most.max(diagonal).max(between) - 4).max(0))
}

impl<const NODES: usize> Search<NODES> {
    const FULL: Error = Error::Full {
        what: "nodes of the search",
        limit: NODES,
    };

    /// An empty one.
    pub const fn new() -> Self {
        Self {
            nodes: Vec::new(),
            by_lane: Chains::new(),
            open: Vec::new(),
        }
    }

    /// Finds the shortest path that enters only lanes that pass `filter`.
    ///
    /// It changes to an adjacent lane only where it has just entered one, or at the start, and that
    /// costs the distance between the two. A distance beyond a lane counts as its end.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLane`], [`Error::NoRoute`], and [`Error::Full`] if it needs more nodes.
    pub fn find(
        &mut self,
        graph: LaneGraph,
        start: Place,
        goal: Place,
        filter: TagFilter,
    ) -> Result<Path<'_>, Error> {
        let toll = |_, _, lane: &Lane| filter.passes(lane.tags()).then_some(Fix::ZERO);
        self.find_with_tolls(graph, start, goal, &toll)
    }

    /// Like [`find`](Self::find), but `toll` says how much longer a lane counts, or `None` if the path
    /// must not enter it. It gets the lane that the path comes from, and the one that it would enter.
    /// The path's length includes its tolls.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLane`], [`Error::NoRoute`], and [`Error::Full`] if it needs more nodes.
    pub fn find_with_tolls(
        &mut self,
        graph: LaneGraph,
        start: Place,
        goal: Place,
        toll: &dyn Fn(LaneId, LaneId, &Lane) -> Option<Fix>,
    ) -> Result<Path<'_>, Error> {
        let (first, last) = (graph.lane(start.lane)?, graph.lane(goal.lane)?);
        let goal_distance = last.within(goal.distance);
        let target = last.point(goal_distance);
        self.nodes.clear();
        self.by_lane.clear();
        self.open.clear();
        let entry = Place {
            distance: first.within(start.distance),
            ..start
        };
        self.reach(Node {
            entry,
            cost: Fix::ZERO,
            rest: Fix::ZERO,
            other: END,
            step: Step(0),
            is_level: true,
        })?;

        let mut best: Option<(u16, Fix)> = None;
        // Only rounding makes a node come up again.
        for _ in 0..=2 * NODES {
            let next = self
                .open
                .pop()
                .and_then(|at| Some((at, *self.nodes.get(usize::from(at))?)));
            let Some((at, node)) = next
                .filter(|(_, node)| best.is_none_or(|(_, length)| node.cost + node.rest < length))
            else {
                return best
                    .map(|(end, length)| self.trace(end, length))
                    .ok_or(Error::NoRoute);
            };
            let lane = graph.lane(node.entry.lane)?;
            if node.entry.lane == goal.lane && node.entry.distance <= goal_distance {
                let length = node.cost + (goal_distance - node.entry.distance);
                best = best
                    .filter(|&(_, shorter)| shorter <= length)
                    .or(Some((at, length)));
                // Any way round and back to this lane is longer.
                continue;
            }
            for step in (0..lane.links().len() as u8)
                .chain(MAX_LINKS as u8..=Step::RIGHT.0)
                .map(Step)
            {
                let Some(entry) = graph.after(node.entry, step) else {
                    continue;
                };
                let next = graph.lane(entry.lane)?;
                if let Some(toll) = toll(node.entry.lane, entry.lane, next) {
                    let point = next.point(entry.distance);
                    let way = if step.is_link() {
                        lane.length() - node.entry.distance
                    } else {
                        point.distance_to(lane.point(node.entry.distance))
                    };
                    let (cost, rest) = (
                        node.cost + way + toll.max(Fix::ZERO),
                        at_most_distance(point, target),
                    );
                    self.reach(Node {
                        entry,
                        cost,
                        rest,
                        other: at,
                        step,
                        is_level: node.is_level && !step.is_link(),
                    })?;
                }
            }
        }
        Err(Self::FULL)
    }

    /// Opens a node, unless it has been reached as cheaply.
    fn reach(&mut self, node: Node) -> Result<(), Error> {
        let key = u32::from(node.entry.lane);
        let is_same =
            |known: &Node| known.entry.lane == node.entry.lane && known.is_level == node.is_level;
        let known = self
            .by_lane
            .candidates(key)
            .find(|&at| self.nodes.get(at).is_some_and(is_same));
        let at = known.unwrap_or(self.nodes.len());
        if let Some(old) = self.nodes.get_mut(at) {
            if old.cost <= node.cost {
                return Ok(());
            }
            *old = node;
            self.open.retain(|&open| usize::from(open) != at);
        } else {
            self.nodes.push(node).map_err(|_| Self::FULL)?;
            self.by_lane.insert(key, at);
        }
        self.open.push(at as u16).map_err(|_| Self::FULL)?;
        let is_better = |at: u16| {
            self.nodes
                .get(usize::from(at))
                .is_some_and(|other| other.cost + other.rest < node.cost + node.rest)
        };
        settle_last(&mut self.open, |&earlier| is_better(earlier));
        Ok(())
    }

    /// Turns the chain from `end` round, so that it leads from the first node.
    fn trace(&mut self, end: u16, length: Fix) -> Path<'_> {
        let (mut at, mut later) = (end, END);
        for _ in 0..NODES {
            let Some(node) = self.nodes.get_mut(usize::from(at)) else {
                break;
            };
            (at, later) = (core::mem::replace(&mut node.other, later), at);
        }
        Path {
            nodes: &self.nodes,
            length,
        }
    }
}

impl<const NODES: usize> Default for Search<NODES> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'s> Path<'s> {
    /// How long it is.
    pub const fn length(&self) -> Fix {
        self.length
    }

    fn nodes(self) -> impl Iterator<Item = &'s Node> {
        core::iter::successors(self.nodes.first(), move |node| {
            self.nodes.get(usize::from(node.other))
        })
        .take(self.nodes.len())
    }

    /// Its lanes, from that of the start to that of the goal.
    pub fn lanes(self) -> impl Iterator<Item = LaneId> + use<'s> {
        self.nodes().map(|node| node.entry.lane)
    }

    /// Its first steps, and whether there are more.
    pub(crate) fn route(self) -> (Route, bool) {
        let (mut steps, mut first) = (
            self.nodes().skip(1),
            Vec::<Step, { Route::MAX_STEPS }>::new(),
        );
        let is_partial = steps.any(|node| first.push(node.step).is_err());
        (
            first
                .iter()
                .rfold(Route::EMPTY, |rest, &step| rest.preceded_by(step)),
            is_partial,
        )
    }
}
