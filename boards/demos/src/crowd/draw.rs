//! Drawing the hall, and each robot by its level of detail.

use ecs_nostd::{Entity, Ref, World};
use ecs_sim::Clock;
use ecs_sim::detail::Level;
use ecs_sim::math::{Fix, Number, Point, Real, Vec2};
use ecs_sim::movement::{Heading, Position};
use ecs_sim::objects::{self, Slot};
use ecs_sim::representation::Actor;
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{self as graphics, DrawTarget, Drawable, Pixel, Primitive, Size};
use embedded_graphics::primitives::{Circle, Line, PrimitiveStyle, Rectangle};

use super::link::BUBBLE;
use super::map::{HALF_AISLE, PITCH, SHELF, at};
use super::{Echo, FULL, Fleet, Job, Mirrored, RADIUS, Robot, Sprites, camera, lights};

const FLOOR: Rgb888 = Rgb888::new(0, 0, 0);
const SHELVES: Rgb888 = Rgb888::new(51, 51, 51);
const MARKS: Rgb888 = Rgb888::new(102, 102, 102);
const WHITE: Rgb888 = Rgb888::new(255, 255, 255);
const RED: Rgb888 = Rgb888::new(255, 51, 51);
const GREEN: Rgb888 = Rgb888::new(51, 204, 51);

const fn colour(job: Job) -> Rgb888 {
    match job {
        Job::Fetching => Rgb888::new(51, 153, 255),
        Job::Carrying => Rgb888::new(255, 204, 51),
        Job::Hungry => Rgb888::new(255, 102, 204),
        Job::Charging => Rgb888::new(102, 255, 153),
    }
}

/// A robot that is drawn in full, as a hardware sprite would be.
#[derive(Clone, Copy, Debug)]
pub struct Sprite {
    robot: Option<Echo>,
    /// Of its battery, out of 255.
    charge: u8,
}

pub(super) type Posed<N> = (&'static Position<N>, &'static Heading<N>, &'static Robot);

impl Sprite {
    pub(super) const HIDDEN: Self = Self {
        robot: None,
        charge: 0,
    };

    pub(super) fn pose<N: Number>(
        (position, heading, robot): (Ref<'_, Position<N>>, &Heading<N>, &Robot),
        sprite: &mut Self,
    ) {
        let [place, direction] =
            [position.vector(), heading.direction].map(|vector| vector.map(Real::to_fix));
        *sprite = Self {
            robot: Some(Echo {
                place,
                direction,
                job: robot.job,
            }),
            charge: (robot.charge / FULL.div_ceil(255)) as u8,
        };
    }
}

impl Actor for Sprite {
    fn release(&mut self) {
        self.robot = None;
    }
}

/// A robot that is drawn in a batch.
#[derive(Clone, Copy, Debug)]
pub struct Dot {
    /// In eighths of a unit.
    place: Vec2<i16>,
    job: Job,
    level: Level,
}

pub(super) type Dotted<N> = (&'static Position<N>, &'static Robot);

impl Dot {
    const SHIFT: u32 = Fix::FRACTION_BITS - 3;

    pub(super) fn new<N: Number>(
        (position, robot): (Ref<'_, Position<N>>, &Robot),
        level: Level,
    ) -> Self {
        Self {
            place: position
                .vector()
                .map(|value| (value.to_fix().to_bits() >> Self::SHIFT) as i16),
            job: robot.job,
            level,
        }
    }
}

/// What part of the hall a display shows.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// What is at the display's middle.
    centre: Point,
    /// The pixels of a unit.
    zoom: Fix,
}

struct Pen<'d, D> {
    view: View,
    display: &'d mut D,
}

impl<D: DrawTarget<Color: From<Rgb888>>> Pen<'_, D> {
    fn pixel(&self, point: Point) -> graphics::Point {
        let offset = (point - self.view.centre) * self.view.zoom;
        self.display.bounding_box().center()
            + graphics::Point::new(offset.x.floor(), offset.y.floor())
    }

    fn pixels(&self, units: i32) -> u32 {
        (Fix::from_int(units) * self.view.zoom)
            .floor()
            .max(1)
            .unsigned_abs()
    }

    fn block(&mut self, from: Point, to: Point, colour: Rgb888) -> Result<(), D::Error> {
        let area = Rectangle::with_corners(self.pixel(from), self.pixel(to));
        self.display.fill_solid(
            &area.intersection(&self.display.bounding_box()),
            colour.into(),
        )
    }

    fn line(&mut self, from: Point, to: Point, colour: Rgb888, width: u32) -> Result<(), D::Error> {
        Line::new(self.pixel(from), self.pixel(to))
            .into_styled(PrimitiveStyle::with_stroke(colour.into(), width))
            .draw(self.display)
    }

    fn circle(
        &mut self,
        centre: Point,
        diameter: i32,
        style: PrimitiveStyle<D::Color>,
    ) -> Result<(), D::Error> {
        Circle::with_center(self.pixel(centre), self.pixels(diameter))
            .into_styled(style)
            .draw(self.display)
    }

    fn robot(&mut self, robot: &Echo) -> Result<(), D::Error> {
        self.circle(
            robot.place,
            2 * RADIUS,
            PrimitiveStyle::with_fill(colour(robot.job).into()),
        )?;
        self.line(
            robot.place,
            robot.place + robot.direction * Fix::from_int(RADIUS + 1),
            WHITE,
            2,
        )
    }

    fn shelves<S: Fleet>(&mut self) -> Result<(), D::Error> {
        let [width, depth] = S::PLAN.extent();
        self.display.clear(SHELVES.into())?;
        self.block(at(0, 0), at(width, depth), FLOOR)?;
        for crossing in (0..S::PLAN.crossings()).filter(|&crossing| {
            (0..2).all(|direction| S::PLAN.neighbour(crossing, direction).is_some())
        }) {
            let corner = S::PLAN.point(crossing, 0, HALF_AISLE, HALF_AISLE);
            self.block(corner, corner + at(SHELF, SHELF), SHELVES)?;
        }
        Ok(())
    }
}

impl View {
    /// Up to four crossings each way round the middle of the hall, on a square of so many pixels.
    pub fn hall<S: Fleet>(side: u32) -> Self {
        let [width, depth] = S::PLAN.extent();
        Self {
            centre: at(width / 2, depth / 2),
            zoom: Fix::ratio(side, width.max(depth).min(4 * PITCH - SHELF) as u32 + 8),
        }
    }

    /// Draws the first world: near robots as sprites, and the others as discs or dots.
    pub fn draw<S: Fleet, D: DrawTarget<Color: From<Rgb888>>>(
        self,
        world: &World<S>,
        display: &mut D,
    ) -> Result<(), D::Error> {
        let (mut pen, plan) = (
            Pen {
                view: self,
                display,
            },
            S::PLAN,
        );
        pen.shelves::<S>()?;
        let frame = world.resource::<Clock>().map_or(0, Clock::frame);
        for crossing in (0..plan.crossings()).filter(|&crossing| lights::has_lights(plan, crossing))
        {
            for direction in
                (0..4).filter(|direction| plan.neighbour(crossing, direction + 2).is_some())
            {
                let [from, to] =
                    [1, 15].map(|right| plan.point(crossing, direction, 1 - HALF_AISLE, right));
                pen.line(
                    from,
                    to,
                    if lights::is_green(plan, crossing, direction, frame) {
                        GREEN
                    } else {
                        RED
                    },
                    2,
                )?;
            }
        }
        for (charger, _, position) in world.view::<(Entity, &Slot, &Position<S::Number>)>() {
            let place = position.vector().map(Real::to_fix);
            let job = objects::user_of(world, charger).map(|(_, claim)| {
                if claim.is_occupied() {
                    Job::Charging
                } else {
                    Job::Hungry
                }
            });
            let area = Rectangle::with_center(
                pen.pixel(place),
                Size::new_equal(pen.pixels(2 * RADIUS + 3)),
            );
            area.into_styled(PrimitiveStyle::with_stroke(
                job.map_or(MARKS, colour).into(),
                1,
            ))
            .draw(pen.display)?;
        }
        pen.circle(
            camera(world).map(Real::to_fix),
            2 * BUBBLE,
            PrimitiveStyle::with_stroke(MARKS.into(), 1),
        )?;

        for dot in S::dots(world) {
            let place = dot
                .place
                .map(|eighths| Fix::from_bits(i32::from(eighths) << Dot::SHIFT));
            let diameter = if dot.level == Level::Low {
                RADIUS + 1
            } else {
                2 * RADIUS
            };
            pen.circle(
                place,
                diameter,
                PrimitiveStyle::with_fill(colour(dot.job).into()),
            )?;
        }
        for (_, sprite) in world
            .resource::<Sprites>()
            .into_iter()
            .flat_map(Sprites::iter)
        {
            let Some(robot) = &sprite.robot else { continue };
            pen.robot(robot)?;
            let start = robot.place - at(RADIUS, RADIUS + 2);
            let length = Fix::from_int(2 * RADIUS) * Fix::ratio(sprite.charge.into(), 255);
            pen.line(
                start,
                start + Vec2::X * length,
                if sprite.charge < 64 { RED } else { GREEN },
                1,
            )?;
        }
        Ok(())
    }

    /// Draws the second world. Of the first, it knows only the plan.
    pub fn draw_mirror<S: Fleet, D: DrawTarget<Color: From<Rgb888>>>(
        self,
        mirror: &World<Mirrored>,
        display: &mut D,
    ) -> Result<(), D::Error> {
        let mut pen = Pen {
            view: self,
            display,
        };
        pen.shelves::<S>()?;
        mirror
            .view::<&Echo>()
            .into_iter()
            .try_for_each(|echo| pen.robot(echo))
    }

    /// Draws each robot as one pixel, with the hall stretched over all of `display`.
    pub fn draw_places<S: Fleet, D: DrawTarget<Color: From<Rgb888>>>(
        world: &World<S>,
        display: &mut D,
    ) -> Result<(), D::Error> {
        let ([width, depth], size) = (const { S::PLAN.extent() }, display.bounding_box().size);
        display.draw_iter(
            world
                .view::<(&Position<S::Number>, &Robot)>()
                .into_iter()
                .map(|(position, robot)| {
                    let place = position.vector().map(Real::floor);
                    let pixel = graphics::Point::new(
                        place.x * size.width as i32 / width,
                        place.y * size.height as i32 / depth,
                    );
                    Pixel(pixel, colour(robot.job).into())
                }),
        )
    }
}
