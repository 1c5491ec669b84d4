//! The warehouse: two-way aisles between square shelves, with a crossing where they meet.

use ecs_sim::avoidance::Wall;
use ecs_sim::lanes::{Lane, LaneGraph, LaneId, Place, Vertex, curve, polyline};
use ecs_sim::math::{Fix, Point, Vec2};

/// From one crossing to the next.
pub const PITCH: i32 = 128;
/// From the middle of an aisle to a shelf.
pub const HALF_AISLE: i32 = 24;
/// The length of a shelf, and of the lanes beside it.
pub const SHELF: i32 = PITCH - 2 * HALF_AISLE;
/// From the middle of an aisle to that of a lane. Robots keep right.
const LANE_OFFSET: i32 = 8;
const LANE_WIDTH: i32 = 14;
/// From the middle of a lane to where a robot stands at the shelf.
const SHELF_OFFSET: i32 = 12;

/// A crossing has an aisle's lane leaving it in each direction, and four turns from each.
const LANES_PER_CROSSING: usize = 20;
/// East, south, west and north, so that the next is to the right.
const DIRECTIONS: [(i32, i32); 4] = [(1, 0), (0, 1), (-1, 0), (0, -1)];
/// The vertices of a turn. A straight lane uses the first two.
pub type Shape = [Vertex; 5];

/// The crossings of a warehouse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// From west to east: at least 2.
    pub columns: usize,
    /// From north to south: at least 2.
    pub rows: usize,
}

/// A point at whole coordinates.
pub(super) const fn at(x: i32, y: i32) -> Point {
    Vec2::new(Fix::from_int(x), Fix::from_int(y))
}

impl Plan {
    /// How many crossings it has.
    pub const fn crossings(self) -> usize {
        self.columns * self.rows
    }

    /// How many lanes it has. Those that would leave the hall are there, and nothing leads to them.
    pub const fn lanes(self) -> usize {
        self.crossings() * LANES_PER_CROSSING
    }

    /// How many walls it has: four for each shelf, and the hall's, in a piece for each crossing.
    pub const fn walls(self) -> usize {
        4 * (self.columns - 1) * (self.rows - 1) + 2 * (self.columns + self.rows)
    }

    /// How many chargers it has: two beside each lane that goes east or west.
    pub const fn chargers(self) -> usize {
        4 * (self.columns - 1) * self.rows
    }

    /// The hall's width and depth.
    pub const fn extent(self) -> [i32; 2] {
        [
            self.columns as i32 * PITCH - SHELF,
            self.rows as i32 * PITCH - SHELF,
        ]
    }

    /// The column and the row of a crossing.
    pub(super) const fn cell(self, crossing: usize) -> (i32, i32) {
        match crossing.checked_div(self.columns) {
            Some(row) => ((crossing - row * self.columns) as i32, row as i32),
            None => (0, 0),
        }
    }

    /// The next crossing in a direction.
    pub(super) const fn neighbour(self, crossing: usize, direction: usize) -> Option<usize> {
        let ((column, row), (x, y)) = (self.cell(crossing), DIRECTIONS[direction % 4]);
        let (column, row) = ((column + x) as usize, (row + y) as usize);
        if column < self.columns && row < self.rows {
            Some(row * self.columns + column)
        } else {
            None
        }
    }

    /// The lane that leaves a crossing in a direction.
    pub(super) const fn aisle(crossing: usize, direction: usize) -> LaneId {
        (crossing * LANES_PER_CROSSING + direction % 4) as LaneId
    }

    /// The lane on which one that arrives in a direction makes so many quarter turns to the right.
    pub(super) const fn turn(crossing: usize, direction: usize, quarters: usize) -> LaneId {
        (crossing * LANES_PER_CROSSING + 4 * (1 + direction % 4) + quarters % 4) as LaneId
    }

    /// The crossing that a lane starts in.
    pub(super) const fn crossing_of(lane: LaneId) -> usize {
        lane as usize / LANES_PER_CROSSING
    }

    /// Seen from the middle of a crossing in a direction: so far ahead, and so far to the right.
    pub(super) const fn point(
        self,
        crossing: usize,
        direction: usize,
        ahead: i32,
        right: i32,
    ) -> Point {
        let ((column, row), (x, y)) = (self.cell(crossing), DIRECTIONS[direction % 4]);
        at(
            HALF_AISLE + column * PITCH + x * ahead - y * right,
            HALF_AISLE + row * PITCH + y * ahead + x * right,
        )
    }

    /// The middle line of each lane.
    pub const fn shapes<const LANES: usize>(self) -> [Shape; LANES] {
        let (mut shapes, mut id) = ([[Vertex::ORIGIN; 5]; LANES], 0);
        while id < LANES {
            let (crossing, index) = (id / LANES_PER_CROSSING, id % LANES_PER_CROSSING);
            if index < 4 {
                let from = self.point(crossing, index, HALF_AISLE, LANE_OFFSET);
                [shapes[id][0], shapes[id][1]] = polyline([
                    from,
                    self.point(crossing, index, PITCH - HALF_AISLE, LANE_OFFSET),
                ]);
            } else {
                let (inward, quarters) = (index / 4 - 1, index % 4);
                let inner = HALF_AISLE - [16, 9, 14, 18][quarters];
                shapes[id] = curve([
                    self.point(crossing, inward, -HALF_AISLE, LANE_OFFSET),
                    self.point(crossing, inward, -inner, LANE_OFFSET),
                    self.point(crossing, inward + quarters, inner, LANE_OFFSET),
                    self.point(crossing, inward + quarters, HALF_AISLE, LANE_OFFSET),
                ]);
            }
            id += 1;
        }
        shapes
    }

    /// The lanes along those lines.
    pub const fn link<const LANES: usize>(self, shapes: &'static [Shape; LANES]) -> [Lane; LANES] {
        let (mut lanes, mut id) = ([Lane::new(&[]); LANES], 0);
        while id < LANES {
            let (crossing, index) = (id / LANES_PER_CROSSING, id % LANES_PER_CROSSING);
            let mut lane = Lane::new(shapes[id].split_at(if index < 4 { 2 } else { 5 }).0);
            if index >= 4 {
                lane = lane.with_links(&[Self::aisle(crossing, index / 4 - 1 + index % 4)]);
            } else if let Some(next) = self.neighbour(crossing, index) {
                let mut quarters = 0;
                while quarters < 4 {
                    if self.neighbour(next, index + quarters).is_some() {
                        lane = lane.with_links(&[Self::turn(next, index, quarters)]);
                    }
                    quarters += 1;
                }
                lane = lane.with_tags(super::AISLE);
            }
            lanes[id] = lane.with_width(Fix::from_int(LANE_WIDTH));
            id += 1;
        }
        lanes
    }

    /// The sides of the shelves and of the hall.
    pub const fn outline<const WALLS: usize>(self) -> [Wall; WALLS] {
        let (mut walls, mut count, mut side) = (
            [Wall {
                from: Vec2::ZERO,
                to: Vec2::ZERO,
            }; WALLS],
            0,
            0,
        );
        while side < 4 * self.crossings() {
            let (crossing, direction) = (side / 4, side % 4);
            let has_lane = self.neighbour(crossing, direction).is_some();
            // The wall to the right of the way out of a crossing is a shelf, or the hall's.
            let is_shelf = self.neighbour(crossing, direction + 1).is_some();
            if has_lane || !is_shelf {
                let (start, end) = (
                    if is_shelf { HALF_AISLE } else { -HALF_AISLE },
                    if has_lane {
                        PITCH - HALF_AISLE
                    } else {
                        HALF_AISLE
                    },
                );
                walls[count] = Wall {
                    from: self.point(crossing, direction, start, HALF_AISLE),
                    to: self.point(crossing, direction, end, HALF_AISLE),
                };
                count += 1;
            }
            side += 1;
        }
        walls
    }
}

/// A warehouse with `LANES` lanes and `WALLS` walls.
#[derive(Clone, Copy, Debug)]
pub struct Warehouse<const LANES: usize, const WALLS: usize> {
    /// Its crossings.
    pub plan: Plan,
    /// From [`Plan::link`].
    pub graph: LaneGraph,
    /// From [`Plan::outline`].
    pub walls: &'static [Wall; WALLS],
}

/// The [`Warehouse`] of a constant [`Plan`], worked out by the compiler.
#[macro_export]
macro_rules! warehouse {
    ($plan:expr) => {{
        static SHAPES: [$crate::crowd::Shape; $plan.lanes()] = $plan.shapes();
        $crate::crowd::Warehouse::<{ $plan.lanes() }, { $plan.walls() }> {
            plan: $plan,
            graph: const {
                $crate::crowd::LaneGraph::with_grid(
                    &const { $crate::crowd::LaneGrid::new(&const { $plan.link(&SHAPES) }) },
                )
            },
            walls: &const { $plan.outline() },
        }
    }};
}

/// Where a robot stands at the shelf beside a place, or with `beyond`, so much farther in.
pub(super) fn at_shelf(graph: LaneGraph, place: Place, beyond: i32) -> Option<Point> {
    Some(
        graph
            .pose::<Fix>(place)
            .ok()?
            .aside(Fix::from_int(SHELF_OFFSET + beyond)),
    )
}
