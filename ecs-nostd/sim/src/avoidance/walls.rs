//! Agents among walls.

use core::marker::PhantomData;

use ecs_nostd::{
    Has, IncludeDisabled, IncludePrefabs, Includes, Plugin, Query, Res, Resource, Schedule,
    ScheduleError, Schema, World,
};

use super::{Body, Repulsion, Strengths};
use crate::math::{Fix, Number, Point, Real, Rect, Vec2, Vector, fix};
use crate::movement::{Force, Motion, Position, Velocity};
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
}

opaque_format!([N: Number, const WALLS: usize] WallGrid<N, WALLS>, "WallGrid");

impl<N: Number, const WALLS: usize> WallGrid<N, WALLS> {
    /// A large box around `area` with no wall inside it, unless one may be in `area`.
    fn clearing(&self, area: Rect<N::Real>) -> Option<Rect<N::Real>> {
        let sought = area.grown(self.lookout);
        let mut clearing = Some(sought);
        self.grid.in_box(sought, |&(_, wall)| {
            let Some(rest) = clearing.as_mut().filter(|rest| rest.meets(&wall)) else {
                return;
            };
            let gap = area.gap(&wall);
            match () {
                () if gap == Vec2::ZERO => clearing = None,
                () if gap.x > gap.y && wall.min.x > area.max.x => rest.max.x = wall.min.x,
                () if gap.x > gap.y => rest.min.x = wall.max.x,
                () if wall.min.y > area.max.y => rest.max.y = wall.min.y,
                () => rest.min.y = wall.max.y,
            }
        });
        clearing
    }
}

#[inline]
fn is_inside<R: Real>(inner: &Rect<R>, outer: &Rect<R>) -> bool {
    inner.min.x > outer.min.x
        && inner.min.y > outer.min.y
        && inner.max.x < outer.max.x
        && inner.max.y < outer.max.y
}

/// The plugin that steers agents with a [`Body`] clear of walls, and stops those that get there. Its
/// systems are `before walls` and `walls`.
///
/// At any speed, no step of movement takes a centre across a wall. To put an agent elsewhere, set
/// its position before `STEER` or after `COLLIDE`.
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

fn remember<N: Number>(mut agents: Query<(&mut Body<N>, &Position<N>)>) {
    agents.for_each(|(body, position)| body.before = Vec2::new(position.x, position.y));
}

type Walled<'a, N> = (
    &'a mut Body<N>,
    &'a mut Position<N>,
    &'a mut Velocity<N>,
    &'a mut Force<N>,
);

/// What is left of `velocity` without its part against `normal`.
#[inline]
fn slide<R: Real>(velocity: Vec2<R>, normal: Vec2<R>) -> Vec2<R> {
    velocity - normal * velocity.dot(normal).at_most(R::ZERO)
}

fn collide<N: Number, const WALLS: usize>(
    repulsion: &Repulsion,
    mut agents: Query<Walled<N>>,
    walls: &WallGrid<N, WALLS>,
) {
    let strengths = Strengths::<N::Real>::new(repulsion);
    agents.for_each(|(body, mut position, mut velocity, mut force)| {
        let (step, radius) = (
            Segment(body.before.map(N::real), position.vector()),
            body.radius.real(),
        );
        let area = step
            .bounds()
            .including(step.1 + velocity.vector() * strengths.horizon)
            .grown(radius + strengths.margin);
        if is_inside(&area, &body.clearing) {
            return;
        }
        if let Some(clearing) = walls.clearing(area) {
            body.clearing = clearing;
            return;
        }

        let (mut motion, mut push, mut shift) =
            (velocity.vector(), force.vector(), Vector::<N>::ZERO);
        let mut is_stopped = false;
        walls.grid.in_box(area, |wall| {
            let wall = Segment::unboxed(wall);
            let stops = wall.stops(&step);
            is_stopped |= stops;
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
        (*velocity, *force) = (Velocity::new(motion), Force::new(push));
        if is_stopped {
            *position = Position::new(step.0);
        } else if shift != Vec2::ZERO {
            // Out of one wall must not be into another.
            let clear = Position::<N>::new(step.1 + shift.at_most(radius));
            let way = Segment(step.0, clear.vector());
            walls.grid.in_box(way.bounds(), |wall| {
                is_stopped |= Segment::unboxed(wall).stops(&way)
            });
            if !is_stopped {
                *position = clear;
            }
        }
    });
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
        let stop = move |agents: Query<Walled<N>>, walls: Res<WallGrid<N, WALLS>>| {
            collide(&repulsion, agents, &walls)
        };
        schedule
            .add("before walls", remember::<N>)?
            .in_phase(&phase::STEER);
        schedule.add("walls", stop)?.in_phase(&phase::COLLIDE);
        let mut grid = Grid::new(self.cell.into());
        for wall in self.walls {
            // It has room for all, and a `Fix` is never NaN.
            _ = grid.insert(Segment(wall.from.cast(), wall.to.cast()).boxed());
        }
        world.insert_resource(WallGrid::<N, WALLS> {
            grid,
            lookout: (self.cell.max(Fix::ZERO) * const { fix(0.25) }).into(),
        });
        let mut bodies = world.query_filtered::<&mut Body<N>, (IncludeDisabled, IncludePrefabs)>();
        bodies.for_each(|body| body.clearing = Body::<N>::NO_CLEARING);
        Ok(())
    }
}
