//! Finding the lanes near a point.

use core::cmp::Reverse;

use super::lane::NONE;
use super::{Lane, LaneGraph, LaneId, Place};
use crate::TagFilter;
use crate::least::Least;
use crate::math::{Fix, Point, Real, Rect, Vec2};

/// A grid of the lanes of a graph, with which [`LaneGraph::nearest`] tests only the lanes around its
/// point. It can be a constant, and takes 4 bytes for each lane.
///
/// ```
/// use ecs_sim::TagFilter;
/// use ecs_sim::lanes::{Lane, LaneGraph, LaneGrid, polyline};
/// use ecs_sim::math::point;
///
/// const LANES: [Lane; 2] = [
///     Lane::new(&polyline([point(0.0, 0.0), point(10.0, 0.0)])),
///     Lane::new(&polyline([point(0.0, 8.0), point(10.0, 8.0)])),
/// ];
/// const MAP: LaneGraph = LaneGraph::with_grid(&LaneGrid::new(&LANES));
///
/// assert_eq!(MAP.nearest(point(4.0, 7.0), TagFilter::EVERYTHING).unwrap().0.lane, 1);
/// ```
#[derive(Clone, Copy)]
pub struct LaneGrid<const LANES: usize> {
    lanes: &'static [Lane; LANES],
    frame: Frame,
    links: [Link; LANES],
}

opaque_format!([const LANES: usize] LaneGrid<LANES>, "LaneGrid");

/// Where the cells are. A lane is in the cell of the middle of its box.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct Frame {
    origin: Point,
    /// A cell's side is 2 to this power of the steps of a `Fix`.
    shift: u32,
    columns: i32,
    rows: i32,
    /// The first of the lanes that are larger than a cell, which every search tests.
    large: LaneId,
}

/// The first lane of the cell with this index, and the next in the cell of the lane with this index.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct Link {
    first: LaneId,
    next: LaneId,
}

/// A [`LaneGrid`] of any size.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Index(&'static Frame, &'static [Link]);

/// The box around the lanes, in the bits of its coordinates, as its least corner and its size.
const fn extent(mut lanes: &[Lane]) -> [[i64; 2]; 2] {
    let (mut min, mut max) = ([i32::MAX; 2], [i32::MIN; 2]);
    while let [lane, others @ ..] = lanes {
        let mut vertices = lane.vertices;
        while let [vertex, rest @ ..] = vertices {
            let (at, mut axis) = ([vertex.point.x.to_bits(), vertex.point.y.to_bits()], 0);
            while axis < 2 {
                min[axis] = if at[axis] < min[axis] {
                    at[axis]
                } else {
                    min[axis]
                };
                max[axis] = if at[axis] > max[axis] {
                    at[axis]
                } else {
                    max[axis]
                };
                axis += 1;
            }
            vertices = rest;
        }
        lanes = others;
    }
    if min[0] > max[0] {
        return [[0; 2]; 2];
    }
    let [x, y] = [min[0] as i64, min[1] as i64];
    [[x, y], [max[0] as i64 - x, max[1] as i64 - y]]
}

impl<const LANES: usize> LaneGrid<LANES> {
    /// Sorts the lanes into the smallest cells that nine in ten of them fit, of which there are no
    /// more than lanes.
    pub const fn new(lanes: &'static [Lane; LANES]) -> Self {
        const { assert!(LANES <= NONE as usize, "a graph has at most 65,535 lanes") };
        // How many lanes need cells of each size.
        let (mut sizes, mut id) = ([0; 33], 0);
        while id < LANES {
            let [_, [width, height]] = extent(core::slice::from_ref(&lanes[id]));
            sizes[(u32::BITS - ((width | height) as u32).leading_zeros()) as usize] += 1;
            id += 1;
        }
        let [[left, top], [width, height]] = extent(lanes);
        let (mut shift, mut fitting) = (0, sizes[0]);
        while shift < 32
            && (fitting < LANES - LANES / 10
                || ((width >> shift) + 1).saturating_mul((height >> shift) + 1) > LANES as i64)
        {
            shift += 1;
            fitting += sizes[shift];
        }
        let mut frame = Frame {
            origin: Vec2::new(Fix::from_bits(left as i32), Fix::from_bits(top as i32)),
            shift: shift as u32,
            columns: (width >> shift) as i32 + 1,
            rows: (height >> shift) as i32 + 1,
            large: NONE,
        };
        let mut links = [Link {
            first: NONE,
            next: NONE,
        }; LANES];
        while id > 0 {
            id -= 1;
            let [[x, y], [width, height]] = extent(core::slice::from_ref(&lanes[id]));
            let [column, row] = [
                (x + width / 2 - left) >> shift,
                (y + height / 2 - top) >> shift,
            ];
            let cell = (row * frame.columns as i64 + column) as usize;
            let first = if (width | height) >> shift == 0 && cell < LANES {
                &mut links[cell].first
            } else {
                &mut frame.large
            };
            links[id].next = core::mem::replace(first, id as LaneId);
        }
        Self {
            lanes,
            frame,
            links,
        }
    }

    pub(super) const fn parts(&'static self) -> (&'static [Lane], Index) {
        (self.lanes, Index(&self.frame, &self.links))
    }
}

/// The square of a gap, and where places are equally near, the end of a lane before the start of one
/// that it leads to.
type Rank = (i64, Reverse<Fix>, LaneId);

impl LaneGraph {
    /// The nearest place on a lane that passes `filter`, and how far that is.
    ///
    /// A graph [with a grid](Self::with_grid) tests the lanes around `point`, and any other tests all.
    pub fn nearest(self, point: Point, filter: TagFilter) -> Option<(Place, Fix)> {
        let &((square, ..), place) = self.nearest_few::<1>(point, filter).as_slice().first()?;
        Some((place, Fix::root(square)))
    }

    /// The nearest place on each of the `K` nearest straight pieces of the lanes that pass `filter`.
    pub(super) fn nearest_few<const K: usize>(
        self,
        point: Point,
        filter: TagFilter,
    ) -> Least<Rank, Place, K> {
        let mut nearest = Least::<Rank, Place, K>::new();
        let test = |nearest: &mut Least<Rank, Place, K>, id: LaneId| {
            let lane = self.lane(id).ok().filter(|lane| filter.passes(lane.tags()));
            for [from, to] in lane.map_or(&[][..], Lane::vertices).array_windows() {
                let bounds = Rect::at(from.point).including(to.point);
                if nearest
                    .bar()
                    .is_some_and(|(bar, ..)| bounds.gap(&Rect::at(point)).squared() > bar)
                {
                    continue;
                }
                let (way, length) = (to.point - from.point, to.distance - from.distance);
                let along = way.nearest_along(length, point - from.point);
                let square = (from.point + way.scale(along, length) - point).squared();
                let distance = from.distance + along;
                nearest.offer(
                    (square, Reverse(distance), id),
                    Place { lane: id, distance },
                );
            }
        };
        let Some(Index(frame, links)) = self.index() else {
            self.iter().for_each(|(id, _)| test(&mut nearest, id));
            return nearest;
        };
        let test_from = |nearest: &mut Least<Rank, Place, K>, mut id: LaneId| {
            while let Some(link) = links.get(usize::from(id)) {
                test(nearest, id);
                id = link.next;
            }
        };
        test_from(&mut nearest, frame.large);
        let cell = |at: Fix, origin: Fix, count: i32| {
            let cell =
                (i64::from(at.to_bits()) - i64::from(origin.to_bits())) >> frame.shift.min(32);
            cell.min(i64::from(count) - 1).max(0) as i32
        };
        let column = cell(point.x, frame.origin.x, frame.columns);
        let row = cell(point.y, frame.origin.y, frame.rows);
        for ring in 0..frame.columns.max(frame.rows) {
            // A lane reaches at most half a cell beyond its own, so none of this ring is nearer.
            let least =
                Fix::saturated(i64::from((2 * ring - 3).max(0)) << frame.shift.min(32) >> 1);
            if nearest.bar().is_some_and(|(bar, ..)| bar < least.squared()) {
                break;
            }
            for y in (row - ring).max(0)..(row + ring + 1).min(frame.rows) {
                let is_edge = (y - row).abs() == ring;
                let (mut x, step) = if is_edge {
                    ((column - ring).max(0), 1)
                } else {
                    (column - ring, 2 * ring)
                };
                while x <= column + ring && x < frame.columns {
                    if let Some(link) = links
                        .get((y * frame.columns + x) as usize)
                        .filter(|_| x >= 0)
                    {
                        test_from(&mut nearest, link.first);
                    }
                    x += step;
                }
            }
        }
        nearest
    }
}
