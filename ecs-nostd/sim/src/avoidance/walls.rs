//! Agents among walls.

use core::marker::PhantomData;

use ecs_nostd::{
    Entity, Fields, Has, IncludeDisabled, IncludePrefabs, Includes, Plugin, Query, Res, Resource,
    Schedule, ScheduleError, Schema, World,
};

use super::{Body, Clearing, Repulsion, Strengths, remember_positions};
use crate::math::{Fix, Number, Point, Real, Rect, Vec2, Vector, fix};
use crate::movement::{Force, Motion, Position, Purpose, Sight, Steering, Velocity};
use crate::phase;
use crate::spatial::Grid;

/// A line that no [`Body`] crosses, from either side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Wall {
    /// One end.
    pub from: Point,
    /// The other.
    pub to: Point,
}

/// A wall in the numbers of the agents.
#[derive(Clone, Copy, Debug)]
struct Segment<R>(Vec2<R>, Vec2<R>);

/// A wall as its box, which is all that most queries need, after whether it starts at the least corner.
type Boxed<R> = (bool, Rect<R>);

impl<R: Real> Segment<R> {
    #[inline]
    fn bounds(&self) -> Rect<R> {
        Rect::at(self.0).including(self.1)
    }

    fn boxed(&self) -> Boxed<R> {
        (
            (self.0.x < self.1.x) == (self.0.y < self.1.y),
            self.bounds(),
        )
    }

    #[inline]
    fn unboxed(&(is_from_least, Rect { min, max }): &Boxed<R>) -> Self {
        if is_from_least {
            Self(min, max)
        } else {
            Self(Vec2::new(min.x, max.y), Vec2::new(max.x, min.y))
        }
    }

    /// Positive to its right, and exact in fixed point.
    #[inline]
    fn side(&self, point: Vec2<R>) -> R::Product {
        (self.1 - self.0).right().product(point - self.0)
    }

    /// Whether `way` starts to one side of it, and touches it.
    #[inline]
    fn stops(&self, way: &Self) -> bool {
        let (zero, start, end) = (R::Product::default(), self.side(way.0), self.side(way.1));
        (start > zero && end <= zero || start < zero && end >= zero) && {
            let (first, second) = (way.side(self.0), way.side(self.1));
            first >= zero && second <= zero || first <= zero && second >= zero
        }
    }

    /// The unit vector from its nearest point towards `point`, and how far that is.
    #[inline]
    fn away(&self, point: Vec2<R>) -> Option<(Vec2<R>, R)> {
        let (way, offset) = (self.1 - self.0, point - self.0);
        let length = way.length();
        let gap = if length > R::ZERO {
            offset - way.scale(way.nearest_along(length, offset), length)
        } else {
            offset
        };
        let distance = gap.length();
        (distance > R::ZERO).then(|| (gap.scale(R::ONE, distance), distance))
    }
}

/// The resource in which [`Walls`] keeps its walls, at 30 bytes each.
#[derive(Clone)]
pub struct WallGrid<N: Number, const WALLS: usize> {
    grid: Grid<Boxed<N::Real>, WALLS>,
    /// How far round an agent a clearing is sought.
    lookout: N::Real,
    /// That of its clearings.
    shift: u32,
}

opaque_format!([N: Number, const WALLS: usize] WallGrid<N, WALLS>, "WallGrid");

impl<N: Number, const WALLS: usize> WallGrid<N, WALLS> {
    /// Whether a wall is in `way`.
    #[inline(never)]
    fn stops(&self, way: &Segment<N::Real>) -> bool {
        let mut is_stopped = false;
        self.grid.in_box(way.bounds(), |wall| {
            is_stopped |= Segment::unboxed(wall).stops(way)
        });
        is_stopped
    }

    /// A large box with no wall inside it, around an `area` that meets none.
    #[inline(never)]
    fn clearing(&self, area: Rect<N::Real>) -> Clearing {
        let mut rest = area.grown(self.lookout);
        self.grid.in_box(rest, |&(_, wall)| {
            if !rest.meets(&wall) {
                return;
            }
            let gap = area.gap(&wall);
            match () {
                () if gap.x > gap.y && wall.min.x > area.max.x => rest.max.x = wall.min.x,
                () if gap.x > gap.y => rest.min.x = wall.max.x,
                () if wall.min.y > area.max.y => rest.max.y = wall.min.y,
                () => rest.min.y = wall.max.y,
            }
        });
        Clearing::within(rest, self.shift)
    }
}

/// The plugin that steers agents with a [`Body`] clear of walls, and stops those that get there. Its
/// systems are `look`, `before step` and `walls`.
///
/// At any speed, no step of movement takes a centre across a wall. A wall also hides the waypoints
/// behind it from a [traveller](crate::lanes::Travel).
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Walls<N, const WALLS: usize> {
    walls: &'static [Wall; WALLS],
    cell: Fix,
    repulsion: Repulsion,
    number: PhantomData<N>,
}

impl<N, const WALLS: usize> Walls<N, WALLS> {
    /// The walls are indexed in cells of this size, which is best about as long as most are.
    pub const fn new(walls: &'static [Wall; WALLS], cell: Fix, repulsion: Repulsion) -> Self {
        Self {
            walls,
            cell,
            repulsion,
            number: PhantomData,
        }
    }
}

type Looking<'a, N> = (&'a mut Steering<N>, Fields<&'a Position<N>>, &'a Body<N>);

/// Notes in each new waypoint whether a wall is in the way. A goal is looked at in every frame, so that
/// no traveller arrives by what it saw some frames ago.
fn look<N: Number, const WALLS: usize>(
    mut agents: Query<Looking<N>>,
    walls: Res<WallGrid<N, WALLS>>,
) {
    for (steering, position, body) in &mut agents {
        if let Steering::Follow(waypoint) = steering
            && (waypoint.sight == Sight::Unchecked || waypoint.purpose == Purpose::Finish)
        {
            let way = Segment(
                Vec2::new(*position.x, *position.y).map(N::real),
                waypoint.point.map(N::real),
            );
            let is_free = [way.0, way.1]
                .iter()
                .all(|&end| body.clearing.contains(&Rect::at(end), walls.shift))
                || !walls.stops(&way);
            waypoint.sight = if is_free { Sight::Free } else { Sight::Hidden };
        }
    }
}

type Walled<'a, N> = (
    Entity,
    &'a mut Body<N>,
    Fields<&'a mut Position<N>>,
    Fields<&'a mut Velocity<N>>,
);
type Forces<'w, 'a, N> = Query<'w, &'a mut Force<N>>;

/// How many of the latest clearings are kept, since the next agents are often in the same.
const RECENT: usize = 8;

/// What is left of `velocity` without its part against `normal`.
#[inline]
fn slide<R: Real>(velocity: Vec2<R>, normal: Vec2<R>) -> Vec2<R> {
    velocity - normal * velocity.dot(normal).at_most(R::ZERO)
}

/// The outcome of a step near walls.
struct Bump<N: Number> {
    position: Position<N>,
    velocity: Vector<N>,
    push: Vector<N>,
    /// Whether a wall has pushed it off the line of its step.
    is_shifted: bool,
}

/// What the walls in `area` do to a step, or `None` if there are none.
#[inline(never)]
fn bump<N: Number, const WALLS: usize>(
    walls: &WallGrid<N, WALLS>,
    strengths: &Strengths<N::Real>,
    area: Rect<N::Real>,
    step: Segment<N::Real>,
    (mut motion, radius): (Vector<N>, N::Real),
) -> Option<Bump<N>> {
    let (mut push, mut shift) = (Vector::<N>::ZERO, Vector::<N>::ZERO);
    let (mut is_near, mut is_stopped) = (false, false);
    walls.grid.in_box(area, |wall| {
        let wall = Segment::unboxed(wall);
        let stops = wall.stops(&step);
        (is_near, is_stopped) = (true, is_stopped | stops);
        let Some((normal, distance)) = wall.away(if stops { step.0 } else { step.1 }) else {
            return;
        };
        let (gap, closing) = (distance - radius, -motion.dot(normal));
        push = push + normal * strengths.push(gap);
        if stops || gap < Real::ZERO {
            motion = slide(motion, normal);
            shift = shift - normal * gap.at_most(Real::ZERO);
        } else if gap < closing * strengths.horizon {
            push = push + normal * strengths.urgency(gap / closing);
        }
    });
    // Out of one wall must not be into another.
    let clear = Position::<N>::new(step.1 + shift.at_most(radius));
    let is_shifted =
        !is_stopped && shift != Vec2::ZERO && !walls.stops(&Segment(step.0, clear.vector()));
    let position = match () {
        () if is_shifted => clear,
        () => Position::new(if is_stopped { step.0 } else { step.1 }),
    };
    is_near.then_some(Bump {
        position,
        velocity: motion,
        push,
        is_shifted,
    })
}

fn collide<N: Number, const WALLS: usize>(
    repulsion: &Repulsion,
    mut agents: Query<Walled<N>>,
    mut forces: Forces<N>,
    walls: &WallGrid<N, WALLS>,
) {
    let (strengths, shift) = (Strengths::<N::Real>::new(repulsion), walls.shift);
    let (mut recent, mut found) = ([Clearing::NONE; RECENT], 0);
    // The search for clearings is spread over some frames when all need one at once, as after a load.
    let mut missed = 0;
    for (entity, body, position, velocity) in &mut agents {
        let step = Segment(
            body.before.map(N::real),
            Vec2::new(*position.x, *position.y).map(N::real),
        );
        let (motion, radius) = (
            Vec2::new(*velocity.x, *velocity.y).map(N::real),
            body.radius.real(),
        );
        // The box has the step, the way that the agent foresees, and room for its body and its margin.
        let (back, ahead) = (step.0 - step.1, motion * strengths.horizon);
        let middle = step.1 + (back + ahead) * const { fix(0.5) }.into();
        let room = radius + strengths.margin;
        let half = ((back.map(Real::abs) + ahead.map(Real::abs)) * const { fix(0.5) }.into())
            .map(|half| half + room);
        let area = Rect {
            min: middle - half,
            max: middle + half,
        };
        if body.clearing.contains(&area, shift) {
            continue;
        }
        if let Some(clearing) = recent
            .iter()
            .take(found)
            .rev()
            .find(|clearing| clearing.contains(&area, shift))
        {
            body.clearing = *clearing;
        } else if let Some(bump) = bump(walls, &strengths, area, step, (motion, radius)) {
            Position {
                x: *position.x,
                y: *position.y,
            } = bump.position;
            Velocity {
                x: *velocity.x,
                y: *velocity.y,
            } = Velocity::new(bump.velocity);
            if let Ok(mut force) = forces.get_mut(entity) {
                *force = Force::new(force.vector() + bump.push);
            }
            body.clearing = if bump.is_shifted {
                Clearing::SHIFTED
            } else {
                Clearing::NONE
            };
        } else if found < RECENT + missed / RECENT {
            body.clearing = walls.clearing(area);
            (recent[found % RECENT], found) = (body.clearing, found + 1);
        } else {
            (body.clearing, missed) = (Clearing::NONE, missed + 1);
        }
    }
}

impl<N: Number, S, E: From<ecs_nostd::Error> + 'static, const WALLS: usize> Plugin<S, E>
    for Walls<N, WALLS>
where
    S: Schema
        + Has<Position<N>>
        + Includes<Motion<N>>
        + Has<Body<N>>
        + Has<Resource<WallGrid<N, WALLS>>>,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        let repulsion = self.repulsion;
        let stop =
            move |agents: Query<Walled<N>>, forces: Forces<N>, walls: Res<WallGrid<N, WALLS>>| {
                collide(&repulsion, agents, forces, &walls)
            };
        schedule
            .add("look", look::<N, WALLS>)?
            .in_phase(&phase::LOOK);
        remember_positions::<N, S, E>(schedule)?;
        schedule.add("walls", stop)?.in_phase(&phase::COLLIDE);
        let mut grid = Grid::new(self.cell.into());
        for wall in self.walls {
            // It has room for all, and a `Fix` is never NaN.
            _ = grid.insert(Segment(wall.from.cast(), wall.to.cast()).boxed());
        }
        let coordinates = self
            .walls
            .iter()
            .flat_map(|Wall { from, to }| [from.x, from.y, to.x, to.y]);
        world.insert_resource(WallGrid::<N, WALLS> {
            grid,
            lookout: self.cell.max(Fix::ZERO).into(),
            shift: Clearing::shift_for(coordinates.map(Real::abs).fold(self.cell, Fix::max)),
        });
        let mut bodies = world.query_filtered::<&mut Body<N>, (IncludeDisabled, IncludePrefabs)>();
        bodies.for_each(|body| body.clearing = Clearing::NONE);
        Ok(())
    }
}
