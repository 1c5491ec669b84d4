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
    pub(crate) fn exit(&self, step: Step) -> Option<LaneId> {
        Some(self.exits[step.index()]).filter(|&lane| lane != NONE)
    }

    /// The two vertices between which `distance` lies.
    #[inline]
    fn piece(&self, distance: Fix) -> &'static [Vertex] {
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
        rest
    }

    /// The distance at which the straight piece with `distance` ends.
    #[inline]
    pub(super) fn piece_end(&self, distance: Fix) -> Fix {
        self.piece(distance)
            .last()
            .map_or(distance, |end| end.distance)
    }

    /// The start of the piece with `distance`, the way to its end, its length, and how far along it that is.
    #[inline(always)]
    fn locate<R: Real>(&self, distance: Fix) -> (Vec2<R>, Vec2<R>, R, R) {
        let [from, to] = self.piece(distance) else {
            return (Vec2::ZERO, Vec2::X, R::ONE, R::ZERO);
        };
        let (start, length) = (from.point.cast(), to.distance - from.distance);
        let along = (distance - from.distance).max(Fix::ZERO).min(length);
        (start, to.point.cast() - start, length.into(), along.into())
    }

    /// Where it is at `distance` from its start, or at the nearer end if that is beyond it.
    #[inline]
    pub fn pose<R: Real>(&self, distance: Fix) -> Pose<R> {
        let (start, way, length, along) = self.locate(distance);
        Pose {
            point: start + way.scale(along, length),
            direction: way.scale(R::ONE, length),
        }
    }

    /// The point that is `offset` to the right of it at `distance`, with half the divisions of a pose.
    #[inline]
    pub(super) fn aside<R: Real>(&self, distance: Fix, offset: Fix) -> Vec2<R> {
        let (start, way, length, along) = self.locate::<R>(distance);
        let turn = Vec2::new(along, offset.into());
        let products = Vec2::new(Vec2::new(way.x, -way.y), Vec2::new(way.y, way.x))
            .map(|row| row.product(turn));
        start + products.map(|product| R::product_over(product, length))
    }

    /// Just the point of [`pose`](Self::pose), which at the start needs no division.
    pub(super) fn point(&self, distance: Fix) -> Point {
        match self.vertices.first() {
            Some(first) if distance == Fix::ZERO => first.point,
            _ => self.pose(distance).point,
        }
    }
}
