//! The lanes of a map.

use super::grid::Index;
use super::lane::NONE;
use super::route::Step;
use super::{Lane, LaneGrid, LaneId, MAX_LINKS, Pose};
use crate::Error;
use crate::math::{Fix, Point, Real};

/// A point of a lane's middle line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Place {
    /// Which lane.
    pub lane: LaneId,
    /// How far from its start.
    pub distance: Fix,
}

/// Up to 65,535 lanes whose links have been checked.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct LaneGraph(&'static [Lane], Option<Index>);

const fn is_same(a: Point, b: Point) -> bool {
    a.x.to_bits() == b.x.to_bits() && a.y.to_bits() == b.y.to_bits()
}

/// What is wrong with a lane of `lanes`.
const fn fault(lanes: &[Lane], lane: &Lane) -> Option<&'static str> {
    let [first, .., last] = lane.vertices else {
        return Some("it has fewer than two vertices");
    };
    if first.distance.to_bits() != 0 || last.distance.to_bits() == i32::MAX {
        return Some("it is a part of a line, or too long");
    }
    let mut rest = lane.vertices;
    while let [from, later @ ..] = rest
        && let [to, ..] = later
    {
        let length = from.point.distance_to(to.point).to_bits();
        if length == 0 || to.distance.to_bits() - from.distance.to_bits() != length {
            return Some("two of its vertices coincide, or are of different lines");
        }
        rest = later;
    }
    if lane.width().to_bits() < 0 {
        return Some("its width is negative");
    }
    if lane.link_count > MAX_LINKS {
        return Some("it has more than six links");
    }
    let mut step = 0;
    while step < lane.exits.len() {
        let (exit, is_link) = (lane.exits[step] as usize, step < lane.link_count);
        if exit >= lanes.len() {
            if is_link || exit != NONE as usize {
                return Some("it names a lane that the graph does not have");
            }
        } else if is_link
            && let [start, ..] = lanes[exit].vertices
            && !is_same(start.point, last.point)
        {
            return Some("it links to a lane that does not start at its end");
        }
        step += 1;
    }
    None
}

impl LaneGraph {
    /// For a constant.
    ///
    /// # Panics
    ///
    /// Where [`try_new`](Self::try_new) fails, which in a constant fails the build.
    pub const fn new(lanes: &'static [Lane]) -> Self {
        match Self::try_new(lanes) {
            Ok(graph) => graph,
            Err(Error::InvalidLane { fault, .. }) => panic!("{}", fault),
            Err(_) => panic!("a graph has at most 65,535 lanes"),
        }
    }

    /// Checks the lanes.
    ///
    /// # Errors
    ///
    /// [`Error::Full`], and [`Error::InvalidLane`] for the first that has no proper line, or a link
    /// that does not join.
    pub const fn try_new(lanes: &'static [Lane]) -> Result<Self, Error> {
        if lanes.len() > NONE as usize {
            return Err(Error::Full {
                what: "lanes",
                limit: NONE as usize,
            });
        }
        let mut at = 0;
        while at < lanes.len() {
            if let Some(fault) = fault(lanes, &lanes[at]) {
                return Err(Error::InvalidLane {
                    lane: at as LaneId,
                    fault,
                });
            }
            at += 1;
        }
        Ok(Self(lanes, None))
    }

    /// Like [`new`](Self::new), for the lanes of a grid, which [`nearest`](Self::nearest) then uses.
    ///
    /// # Panics
    ///
    /// Where [`try_new`](Self::try_new) fails, which in a constant fails the build.
    pub const fn with_grid<const LANES: usize>(grid: &'static LaneGrid<LANES>) -> Self {
        let (lanes, index) = grid.parts();
        Self(Self::new(lanes).0, Some(index))
    }

    /// Like [`try_new`](Self::try_new), for the lanes of a grid.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidLane`] for the first that has no proper line, or a link that does not join.
    pub fn try_with_grid<const LANES: usize>(
        grid: &'static LaneGrid<LANES>,
    ) -> Result<Self, Error> {
        let (lanes, index) = grid.parts();
        Ok(Self(Self::try_new(lanes)?.0, Some(index)))
    }

    pub(super) const fn index(self) -> Option<Index> {
        self.1
    }

    /// Its lanes, by id.
    pub const fn lanes(self) -> &'static [Lane] {
        self.0
    }

    /// Its lanes, with their ids.
    pub fn iter(self) -> impl Iterator<Item = (LaneId, &'static Lane)> + Clone {
        (0..NONE).zip(self.0)
    }

    /// One lane.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLane`].
    #[inline]
    pub fn lane(self, id: LaneId) -> Result<&'static Lane, Error> {
        self.0.get(usize::from(id)).ok_or(Error::NoSuchLane(id))
    }

    /// Where a place is.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLane`].
    pub fn pose<R: Real>(self, place: Place) -> Result<Pose<R>, Error> {
        Ok(self.lane(place.lane)?.pose(place.distance))
    }

    /// Moves `place` forwards. At the end of a lane, `choose` gives the index of the link to take.
    ///
    /// Returns what is left of `distance` if that is no link, or after as many lanes as the graph has.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLane`].
    pub fn advance(
        self,
        place: &mut Place,
        distance: Fix,
        mut choose: impl FnMut(&Lane) -> Option<usize>,
    ) -> Result<Fix, Error> {
        let mut left = distance.max(Fix::ZERO);
        for _ in 0..=self.0.len() {
            let lane = self.lane(place.lane)?;
            let from = lane.within(place.distance);
            place.distance = lane.within(from + left);
            left = left - (place.distance - from);
            if left == Fix::ZERO {
                break;
            }
            let Some(&next) = choose(lane).and_then(|link| lane.links().get(link)) else {
                break;
            };
            *place = Place {
                lane: next,
                distance: Fix::ZERO,
            };
        }
        Ok(left)
    }

    /// Where a step from `place` comes out: at the start of a link, or level with it on an adjacent
    /// lane.
    #[inline]
    pub(super) fn after(self, place: Place, step: Step) -> Option<Place> {
        let own = self.lane(place.lane).ok()?;
        let lane = own.exit(step)?;
        let distance = if step.is_link() || place.distance == Fix::ZERO {
            Fix::ZERO
        } else {
            place
                .distance
                .scale(self.lane(lane).ok()?.length(), own.length())
        };
        Some(Place { lane, distance })
    }
}

impl Lane {
    /// The nearest distance that is on it.
    #[inline]
    pub(crate) fn within(&self, distance: Fix) -> Fix {
        distance.min(self.length()).max(Fix::ZERO)
    }
}
