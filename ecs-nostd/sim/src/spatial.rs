//! A broad phase: which of many points or boxes are near a place, or near each other.
//!
//! ```
//! use ecs_sim::math::Vec2;
//! use ecs_sim::spatial::Grid;
//!
//! let mut lamps = Grid::<(char, Vec2<f32>), 8>::new(10.0);
//! lamps.insert(('a', Vec2::new(1.0, 1.0)))?;
//! lamps.insert(('b', Vec2::new(4.0, 5.0)))?;
//! lamps.insert(('c', Vec2::new(1e9, 0.0)))?;
//!
//! let nearest = lamps.nearest::<2>(Vec2::new(4.0, 4.0), f32::MAX, |_| true);
//! assert!(nearest.iter().map(|(lamp, _)| lamp.0).eq(['b', 'a']));
//! # Ok::<(), ecs_sim::Error>(())
//! ```

use core::ops::Deref;

use heapless::Vec;

use crate::Error;
use crate::chains::Chains;
use crate::least::Least;
use crate::math::{Fix, Real, Rect, Vec2};

/// What a [`Grid`] can hold: a key with a point or a box, or a type of your own.
pub trait Bounded: Copy {
    /// The numbers of its box.
    type Real: Real;

    /// The box that it lies in.
    fn bounds(&self) -> Rect<Self::Real>;

    /// The square of the distance between the two boxes.
    #[inline]
    fn squared_gap(&self, other: &Self) -> <Self::Real as Real>::Product {
        self.bounds().gap(&other.bounds()).squared()
    }

    /// The square of the distance from its box to `point`.
    #[inline]
    fn squared_distance(&self, point: Vec2<Self::Real>) -> <Self::Real as Real>::Product {
        self.bounds().gap(&Rect::at(point)).squared()
    }
}

impl<K: Copy, R: Real> Bounded for (K, Vec2<R>) {
    type Real = R;

    #[inline]
    fn bounds(&self) -> Rect<R> {
        Rect::at(self.1)
    }

    #[inline]
    fn squared_gap(&self, other: &Self) -> R::Product {
        self.squared_distance(other.1)
    }

    #[inline]
    fn squared_distance(&self, point: Vec2<R>) -> R::Product {
        (self.1 - point).squared()
    }
}

impl<K: Copy, R: Real> Bounded for (K, Rect<R>) {
    type Real = R;

    #[inline]
    fn bounds(&self) -> Rect<R> {
        self.1
    }
}

/// The most cells that a box may reach beyond its first. A larger one is tested by every query.
const MAX_REACH: u32 = 2;
/// The cell of those.
const LARGE: u32 = u32::MAX;
/// From one cell to more than there are along an axis.
const DOUBLINGS: u32 = 17;

/// Up to `N` items in square cells, which are hashed, so that the plane has no edge and an empty
/// cell takes no room. For things that move, clear it and fill it again in each frame.
///
/// Results never depend on the size of the cells, and no query but `nearest` does more work than to
/// test each item once. Queries are quickest where a cell is about twice their radius, and no smaller
/// than most boxes. Beside itself, an item takes 10 bytes.
#[derive(Clone)]
pub struct Grid<T: Bounded, const N: usize> {
    /// Each with the cell of its least corner.
    items: Vec<(T, u32), N>,
    chains: Chains<N>,
    cells_per_unit: T::Real,
    /// How far any item reaches beyond its cell.
    reach: u32,
    has_large: bool,
}

opaque_format!([T: Bounded, const N: usize] Grid<T, N>, "Grid");

/// What [`Grid::nearest`] has found: a slice of up to `K` items with their distances, the nearest
/// first.
#[derive(Clone)]
pub struct Nearest<'g, T: Bounded, const K: usize>(Vec<(&'g T, T::Real), K>);

opaque_format!([T: Bounded, const K: usize] Nearest<'_, T, K>, "Nearest");

impl<'g, T: Bounded, const K: usize> Deref for Nearest<'g, T, K> {
    type Target = [(&'g T, T::Real)];

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'n, 'g, T: Bounded, const K: usize> IntoIterator for &'n Nearest<'g, T, K> {
    type Item = &'n (&'g T, T::Real);
    type IntoIter = core::slice::Iter<'n, (&'g T, T::Real)>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// A cell as one number.
#[inline(always)]
const fn key(cell: Vec2<u32>) -> u32 {
    cell.y << 16 | cell.x
}

/// A box that has every point whose computed distance from `centre` is within `radius`.
#[inline]
fn around<R: Real>(centre: Rect<R>, radius: R) -> Rect<R> {
    centre.grown(radius + radius * Fix::from_bits(1).into() + Fix::from_bits(1).into())
}

impl<R: Real, T: Bounded<Real = R>, const N: usize> Grid<T, N> {
    const FULL: Error = Error::Full {
        what: "places in the grid",
        limit: N,
    };

    /// An empty one, whose cells have this side, within 1/4,096 and 4,096.
    pub fn new(cell: R) -> Self {
        Self {
            items: Vec::new(),
            chains: Chains::new(),
            cells_per_unit: Self::cells_per_unit(cell),
            reach: 0,
            has_large: false,
        }
    }

    fn cells_per_unit(cell: R) -> R {
        R::ONE
            / cell
                .to_fix()
                .clamp(Fix::from_bits(1), Fix::from_int(4096))
                .into()
    }

    /// Removes every item.
    pub fn clear(&mut self) {
        self.items.clear();
        self.chains.clear();
        (self.reach, self.has_large) = (0, false);
    }

    /// How many items it has.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The items, in the order of insertion.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.items.iter().map(|(item, _)| item)
    }

    /// It never falls as a coordinate rises, which is all that the results rely on. What lies far
    /// out shares the last cells.
    #[inline(always)]
    fn cell(&self, point: Vec2<R>) -> Vec2<u32> {
        Self::floor(Self::scaled(point, self.cells_per_unit))
    }

    #[inline(always)]
    fn scaled(point: Vec2<R>, cells_per_unit: R) -> Vec2<R> {
        point.map(|at| at * cells_per_unit + const { Fix::from_int(0x4000) }.into())
    }

    #[inline(always)]
    fn floor(cells: Vec2<R>) -> Vec2<u32> {
        cells.map(|at| at.floor_within(0x7fff))
    }

    /// Adds an item.
    ///
    /// # Errors
    ///
    /// [`Error::Full`] and [`Error::InvalidBounds`].
    #[inline]
    pub fn insert(&mut self, item: T) -> Result<(), Error> {
        let bounds = item.bounds();
        if !bounds.meets(&bounds) {
            return Err(Error::InvalidBounds);
        }
        let (first, last) = (self.cell(bounds.min), self.cell(bounds.max));
        let reach = (last.x - first.x).max(last.y - first.y);
        let cell = if reach > MAX_REACH { LARGE } else { key(first) };
        self.items.push((item, cell)).map_err(|_| Self::FULL)?;
        self.chains.insert(cell, self.items.len() - 1);
        if cell == LARGE {
            self.has_large = true;
        } else {
            self.reach = self.reach.max(reach);
        }
        Ok(())
    }

    /// Adds items whose boxes are points, and leaves out those that `insert` would refuse. No query
    /// finds them until `index_points` has run.
    #[inline(always)]
    pub(crate) fn gather_points(&mut self, items: impl Iterator<Item = T>) -> Result<(), Error> {
        let (mut is_invalid, mut is_full) = (false, false);
        for item in items {
            let point = item.bounds().min;
            if point.x.partial_cmp(&point.y).is_none() {
                is_invalid = true;
            } else if self.items.push((item, 0)).is_err() {
                is_full = true;
            }
        }
        match (is_full, is_invalid) {
            (true, _) => Err(Self::FULL),
            (_, true) => Err(Error::InvalidBounds),
            _ => Ok(()),
        }
    }

    /// Sorts the points that were gathered since `clear` into cells with this side.
    pub(crate) fn index_points(&mut self, cell: R) {
        self.cells_per_unit = Self::cells_per_unit(cell);
        let scale = self.cells_per_unit;
        for (place, (item, cell)) in self.items.iter_mut().enumerate() {
            *cell = key(Self::floor(Self::scaled(item.bounds().min, scale)));
            self.chains.insert(*cell, place);
        }
    }

    /// In a grid of points, visits those within `radius` of `centre`, starting in the cell of that.
    ///
    /// `visit` gets the square of an item's distance, and returns the greatest square that is still
    /// wanted, or `None` to stop.
    #[inline(always)]
    pub(crate) fn near<'g>(
        &'g self,
        centre: Vec2<R>,
        radius: R,
        mut visit: impl FnMut(&'g T, R::Product, R::Product) -> Option<R::Product>,
    ) {
        let (middle, cells) = (
            Self::scaled(centre, self.cells_per_unit),
            radius * self.cells_per_unit,
        );
        let (area, mut limit) = (Rect::at(middle).grown(cells), radius.squared());
        let [own, first, last] = [middle, area.min, area.max].map(|at| key(Self::floor(at)));
        let is_wide = last.wrapping_sub(first) & !0x1_0001 != 0;
        // Of up to two cells by two, these bits lead from one to the others.
        let (flips, mut flip) = (if is_wide { 0 } else { first ^ last }, 0);
        loop {
            let cell = own ^ flip;
            for place in self.chains.candidates(cell) {
                let Some((item, home)) = self.items.get(place) else {
                    break;
                };
                let gap = (item.bounds().min - centre).map(R::abs);
                if R::HAS_SLOW_PRODUCTS && (gap.x > radius || gap.y > radius) {
                    continue;
                }
                let square = item.squared_distance(centre);
                if square <= limit && *home == cell {
                    let Some(less) = visit(item, square, limit) else {
                        return;
                    };
                    limit = less;
                }
            }
            flip = match flip {
                _ if flip == flips => break,
                _ if flip & 0xffff != flips & 0xffff => flip | flips & 0xffff,
                _ => flips & 0xffff_0000,
            };
        }
        if is_wide {
            self.near_beyond(centre, own, limit, visit);
        }
    }

    /// [`near`](Self::near) for a radius of several cells, in all but the cell `own`.
    #[inline(always)]
    fn near_beyond<'g>(
        &'g self,
        centre: Vec2<R>,
        own: u32,
        limit: R::Product,
        mut visit: impl FnMut(&'g T, R::Product, R::Product) -> Option<R::Product>,
    ) {
        let (area, mut limit) = (around(Rect::at(centre), R::root(limit)), Some(limit));
        self.candidates(&area, 0, |place, item| {
            let Some(most) = limit else { return false };
            let square = item.squared_distance(centre);
            if square <= most && self.items.get(place).is_some_and(|(_, home)| *home != own) {
                limit = visit(item, square, most);
            }
            true
        });
    }

    /// Visits once each item from the place `from` on that may meet `area`, for as long as `visit`
    /// returns true. Returns whether those were all the items.
    #[inline(always)]
    fn candidates<'g>(
        &'g self,
        area: &Rect<R>,
        from: usize,
        mut visit: impl FnMut(usize, &'g T) -> bool,
    ) -> bool {
        let first = self
            .cell(area.min)
            .map(|cell| cell.saturating_sub(self.reach));
        let last = self.cell(area.max);
        let cells = (last.x + 1).saturating_sub(first.x) * (last.y + 1).saturating_sub(first.y);
        if cells as usize > self.items.len() {
            return self
                .iter()
                .enumerate()
                .skip(from)
                .all(|(place, item)| visit(place, item));
        }
        // One loop has all the cells, so that `visit` is inlined once.
        let (mut cell, mut row_end) = (key(first), first.y << 16 | last.x);
        let mut left = cells + u32::from(self.has_large);
        while left > 0 {
            left -= 1;
            if self.has_large && left == 0 {
                cell = LARGE;
            }
            for place in self
                .chains
                .candidates(cell)
                .take_while(|&place| place >= from)
            {
                if let Some((item, _)) = self.items.get(place).filter(|(_, own)| *own == cell)
                    && !visit(place, item)
                {
                    return false;
                }
            }
            if cell == row_end {
                row_end = row_end.wrapping_add(1 << 16);
                cell = row_end & 0xffff_0000 | first.x;
            } else {
                cell = cell.wrapping_add(1);
            }
        }
        false
    }

    /// Visits the items that meet `area`.
    #[inline]
    pub fn in_box<'g>(&'g self, area: Rect<R>, mut visit: impl FnMut(&'g T)) {
        self.candidates(&area, 0, |_, item| {
            if item.bounds().meets(&area) {
                visit(item);
            }
            true
        });
    }

    /// Visits the items that are no farther than `radius` from `centre`.
    #[inline]
    pub fn in_radius<'g>(&'g self, centre: Vec2<R>, radius: R, mut visit: impl FnMut(&'g T)) {
        if radius >= R::ZERO {
            self.candidates(&around(Rect::at(centre), radius), 0, |_, item| {
                if item.squared_distance(centre) <= radius.squared() {
                    visit(item);
                }
                true
            });
        }
    }

    /// The up to `K` wanted items within `radius` that are nearest to `centre`, in order, with their
    /// distances. Of equally near ones, the older comes first.
    ///
    /// It doubles its range until it has enough, so `is_wanted` may see an item several times.
    pub fn nearest<const K: usize>(
        &self,
        centre: Vec2<R>,
        radius: R,
        mut is_wanted: impl FnMut(&T) -> bool,
    ) -> Nearest<'_, T, K> {
        let mut range = R::ONE / self.cells_per_unit;
        for round in 0..=DOUBLINGS + 1 {
            let mut least = Least::<_, _, K>::new();
            let was_all = self.candidates(&around(Rect::at(centre), range), 0, |place, item| {
                let square = item.squared_distance(centre);
                if radius >= R::ZERO && square <= radius.squared() && is_wanted(item) {
                    least.offer((square, place), item);
                }
                true
            });
            let found = least.as_slice();
            let is_enough = found.len() == K
                && found
                    .iter()
                    .all(|((square, _), _)| *square <= range.squared());
            if was_all || is_enough || range >= radius {
                let mut nearest = Vec::new();
                for &((square, _), item) in found {
                    // Both hold `K`.
                    _ = nearest.push((item, R::root(square)));
                }
                return Nearest(nearest);
            }
            // Only a centre far beyond the last cells gets to the last round.
            range = if round < DOUBLINGS {
                range + range
            } else {
                radius
            };
        }
        Nearest(Vec::new())
    }

    /// Visits each pair of items that are no more than `distance` apart once, the older first. With
    /// zero, those are the boxes that touch.
    #[inline]
    pub fn pairs<'g>(&'g self, distance: R, mut visit: impl FnMut(&'g T, &'g T)) {
        for (own, first) in self.iter().enumerate().filter(|_| distance >= R::ZERO) {
            self.candidates(&around(first.bounds(), distance), own + 1, |_, second| {
                if first.squared_gap(second) <= distance.squared() {
                    visit(first, second);
                }
                true
            });
        }
    }
}
