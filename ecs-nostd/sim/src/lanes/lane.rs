//! One lane.

use super::Vertex;
use super::route::Step;
use crate::Tags;
use crate::math::{Fix, Point, Real, Vec2};

/// The index of a lane in its graph.
pub type LaneId = u16;

/// The most lanes that one can lead to.
pub const MAX_LINKS: usize = 6;

/// No lane.
pub(super) const NONE: LaneId = LaneId::MAX;

/// A way in one direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Lane {
    pub(super) vertices: &'static [Vertex],
    width: Fix,
    tags: Tags,
    /// Where each [`Step`] leads.
    pub(super) exits: [LaneId; MAX_LINKS + 2],
    /// As given, so that the graph can refuse too many.
    pub(super) link_count: usize,
}

/// A point of a lane, and which way that goes there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pose<R = Fix> {
    /// On the middle line.
    pub point: Vec2<R>,
    /// A unit vector.
    pub direction: Vec2<R>,
}

impl<R: Real> Pose<R> {
    /// The point so far to its right.
    #[inline]
    pub fn aside(&self, offset: R) -> Vec2<R> {
        self.point + self.direction.right() * offset
    }
}

impl Lane {
    /// Along a [`polyline`](super::polyline) or a [`curve`](super::curve), with no width, tags or
    /// links.
    pub const fn new(vertices: &'static [Vertex]) -> Self {
        Self {
            vertices,
            width: Fix::ZERO,
            tags: Tags::NONE,
            exits: [NONE; MAX_LINKS + 2],
            link_count: 0,
        }
    }

    /// The same, so wide from edge to edge.
    pub const fn with_width(mut self, width: Fix) -> Self {
        self.width = width;
        self
    }

    /// The same with these tags.
    pub const fn with_tags(mut self, tags: Tags) -> Self {
        self.tags = tags;
        self
    }

    /// The same, leading to these lanes too. Each must start where this one ends.
    pub const fn with_links(mut self, mut links: &[LaneId]) -> Self {
        while let [link, rest @ ..] = links {
            if self.link_count < MAX_LINKS {
                self.exits[self.link_count] = *link;
            }
            (self.link_count, links) = (self.link_count.saturating_add(1), rest);
        }
        self
    }

    /// The same with lanes beside it that go the same way, and that a route may change to.
    pub const fn with_adjacent(mut self, left: Option<LaneId>, right: Option<LaneId>) -> Self {
        if let Some(left) = left {
            self.exits[Step::LEFT.index()] = left;
        }
        if let Some(right) = right {
            self.exits[Step::RIGHT.index()] = right;
        }
        self
    }

    /// Its middle line.
    pub const fn vertices(&self) -> &'static [Vertex] {
        self.vertices
    }

    /// The length of that.
    #[inline]
    pub const fn length(&self) -> Fix {
        match self.vertices.last() {
            Some(last) => last.distance,
            None => Fix::ZERO,
        }
    }

    /// From edge to edge.
    #[inline]
    pub const fn width(&self) -> Fix {
        self.width
    }

    /// Its tags.
    #[inline]
    pub const fn tags(&self) -> Tags {
        self.tags
    }

    /// The lanes that it leads to.
    pub fn links(&self) -> &[LaneId] {
        &self.exits[..self.link_count.min(MAX_LINKS)]
    }

    /// The adjacent lane to its left.
    pub fn left(&self) -> Option<LaneId> {
        self.exit(Step::LEFT)
    }

    /// The one to its right.
    pub fn right(&self) -> Option<LaneId> {
        self.exit(Step::RIGHT)
    }

    #[inline]
    pub(super) fn exit(&self, step: Step) -> Option<LaneId> {
        Some(self.exits[step.index()]).filter(|&lane| lane != NONE)
    }

    /// Where it is at `distance` from its start, or at the nearer end if that is beyond it.
    #[inline]
    pub fn pose<R: Real>(&self, distance: Fix) -> Pose<R> {
        let mut rest = self.vertices;
        while rest.len() > 2 {
            let middle = rest.len() / 2;
            let is_beyond = rest
                .get(middle)
                .is_some_and(|vertex| vertex.distance <= distance);
            rest = if is_beyond {
                rest.get(middle..)
            } else {
                rest.get(..=middle)
            }
            .unwrap_or_default();
        }
        let [from, to] = rest else {
            return Pose {
                point: Vec2::ZERO,
                direction: Vec2::X,
            };
        };
        let (way, length) = (
            to.point.cast::<R>() - from.point.cast(),
            R::from(to.distance - from.distance),
        );
        let along = R::from(distance - from.distance)
            .at_least(R::ZERO)
            .at_most(length);
        Pose {
            point: from.point.cast() + way.scale(along, length),
            direction: way.scale(R::ONE, length),
        }
    }

    /// Just the point of [`pose`](Self::pose), which at the start needs no division.
    pub(super) fn point(&self, distance: Fix) -> Point {
        match self.vertices.first() {
            Some(first) if distance == Fix::ZERO => first.point,
            _ => self.pose(distance).point,
        }
    }

    /// The distance along it that is nearest to `point`, and the square of the gap there.
    pub(super) fn nearest(&self, point: Point) -> Option<(Fix, i64)> {
        let on_pieces = self.vertices.array_windows().map(|[from, to]| {
            let (way, length) = (to.point - from.point, to.distance - from.distance);
            let along = way.nearest_along(length, point - from.point);
            (
                from.distance + along,
                (from.point + way.scale(along, length) - point).squared(),
            )
        });
        on_pieces.min_by_key(|&(_, square)| square)
    }
}
