//! Level of detail: how much an entity matters, by its distance to the nearest viewer.
//!
//! | Plugin | The schema lists |
//! | --- | --- |
//! | [`LevelOfDetail`] | `Position`, [`Lod`], [`Viewer`] |
//! | [`Rates`] | [`Lod`], [`Due`], `Resource<Clock>` |
//!
//! A system of yours follows an entity's rate if it asks for `&Due`. So do the plugins
//! [`Avoidance`](crate::avoidance::Avoidance::paced), [`Travel`](crate::lanes::Travel::paced),
//! [`Turning`](crate::movement::Turning::paced) and [`Minds`](crate::tree::Minds::paced) after `.paced()`.

mod limit;
mod pace;
mod rates;
mod viewer;

use core::marker::PhantomData;

use ecs_nostd::component::View;
use ecs_nostd::{Component, Error, Has, Plugin, Query, Schedule, ScheduleError, Schema, World};

use crate::math::{Fix, Number, Real, Vector};
use crate::movement::Position;
use crate::phase;
use crate::template::Trait;
pub use pace::{ByLevel, EveryFrame, Pace};
pub use rates::{Due, Rates};
pub use viewer::Viewer;

/// A level of detail. Arrays with one value for each are in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub enum Level {
    /// The nearest.
    High,
    /// The next.
    Medium,
    /// The last that is within range.
    Low,
    /// The rest.
    #[default]
    Off,
}

impl Level {
    /// From high to off.
    pub const ALL: [Self; 4] = [Self::High, Self::Medium, Self::Low, Self::Off];
}

/// An entity's level of detail, as of this frame.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(by_field, clone)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[cfg_attr(feature = "snapshot", serde(bound = ""))]
pub struct Lod<N: Number> {
    /// To the nearest viewer, or the greatest number if there is none.
    pub distance: N,
    /// Its level.
    pub level: Level,
    /// Its level in the frame before.
    pub previous: Level,
    /// Whether any viewer sees it.
    pub is_visible: bool,
}

opaque_format!([V: View, N: Number] LodFields<V, N>, "LodFields");

impl<N: Number> Default for Lod<N> {
    fn default() -> Self {
        Self {
            distance: N::MAX,
            level: Level::Off,
            previous: Level::Off,
            is_visible: false,
        }
    }
}

/// The trait of what has a [`Lod`], and is [`Due`] at the rate of its level.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Detailed<N>(PhantomData<N>);

impl<N> Detailed<N> {
    /// It starts off.
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

impl<N: Number> Trait for Detailed<N> {
    type Components = (Lod<N>, Due);
    type Shared = ();
    type Requires = (Position<N>,);

    fn build(&self) -> (Self::Components, ()) {
        ((Lod::default(), Due::default()), ())
    }
}

/// The plugin that gives each [`Lod`] its level. Its system is `detail`.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct LevelOfDetail<N> {
    hidden: [Fix; 3],
    visible: [Fix; 3],
    hysteresis: Fix,
    max_counts: [usize; 3],
    number: PhantomData<N>,
}

impl<N> LevelOfDetail<N> {
    /// An entity is high if it is nearer than the first distance, medium if nearer than the second,
    /// and low if nearer than the third.
    pub const fn new(distances: [Fix; 3]) -> Self {
        Self {
            hidden: distances,
            visible: distances,
            hysteresis: Fix::ZERO,
            max_counts: [usize::MAX; 3],
            number: PhantomData,
        }
    }

    /// Other distances for those that a viewer sees.
    pub const fn visible(mut self, distances: [Fix; 3]) -> Self {
        self.visible = distances;
        self
    }

    /// An entity keeps its level until it is farther than the level's distance by this part of it,
    /// such as 0.1. In a level that is full, another must be nearer by as much to take its place.
    pub const fn hysteresis(mut self, part: Fix) -> Self {
        self.hysteresis = part;
        self
    }

    /// The most that may be high, medium and low. The farthest beyond that go to the next level.
    pub const fn max_counts(mut self, counts: [usize; 3]) -> Self {
        self.max_counts = counts;
        self
    }
}

const FEW_VIEWERS: usize = 4;

type Viewers<'w, 'a, N> = Query<'w, (&'a Position<N>, &'a Viewer)>;
type Viewed<'a, N> = (&'a Position<N>, &'a mut Lod<N>);

impl<N: Number> LevelOfDetail<N> {
    fn assign(&self, mut entities: Query<Viewed<N>>, viewers: &Viewers<N>) {
        let slack = Fix::ONE + self.hysteresis.max(Fix::ZERO);
        let limits = [self.hidden, self.visible]
            .map(|each| each.map(|limit| [limit, limit * slack].map(N::from_fix)));
        let mut counts = [0; 4];
        // The first few viewers are copied out, since a query for each entity would cost more than it does.
        let eyes = || viewers.iter().map(|(eye, viewer)| (eye.vector(), *viewer));
        let mut first = heapless::Vec::<_, FEW_VIEWERS>::new();
        let has_more = eyes().any(|eye| first.push(eye).is_err());
        for (position, mut lod) in &mut entities {
            let (mut least, mut is_visible) = (None, false);
            let mut look = |&(eye, viewer): &(Vector<N>, Viewer)| {
                let offset = position.vector() - eye;
                least = least
                    .filter(|&least| least <= offset.squared())
                    .or(Some(offset.squared()));
                is_visible |= viewer.sees(offset);
            };
            first.iter().for_each(&mut look);
            if has_more {
                eyes().skip(FEW_VIEWERS).for_each(|eye| look(&eye));
            }
            let distance = least.map_or(N::MAX, |square| N::from_real(Real::root(square)));
            let ([high, medium, low], previous) = (&limits[usize::from(is_visible)], lod.level);
            let is_within =
                |limit: &[N; 2], level| distance < limit[usize::from(previous <= level)];
            let level = match () {
                () if is_within(high, Level::High) => Level::High,
                () if is_within(medium, Level::Medium) => Level::Medium,
                () if is_within(low, Level::Low) => Level::Low,
                () => Level::Off,
            };
            counts[level as usize] += 1;
            *lod = Lod {
                distance,
                level,
                previous,
                is_visible,
            };
        }
        let mut demoted = 0;
        for ((levels, count), max) in Level::ALL.array_windows().zip(counts).zip(self.max_counts) {
            demoted = usize::saturating_sub(count + demoted, max);
            if demoted > 0 {
                limit::keep_nearest(&mut entities, *levels, max, slack);
            }
        }
    }
}

impl<N: Number, S, E: From<Error> + 'static> Plugin<S, E> for LevelOfDetail<N>
where
    S: Schema + Has<Position<N>> + Has<Lod<N>> + Has<Viewer>,
{
    fn install(self, _: &mut World<S>, schedule: &mut Schedule<S, E>) -> Result<(), ScheduleError> {
        let assign =
            move |entities: Query<Viewed<N>>, viewers: Viewers<N>| self.assign(entities, &viewers);
        schedule.add("detail", assign)?.in_phase(&phase::SENSE);
        Ok(())
    }
}
