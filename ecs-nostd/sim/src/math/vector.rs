//! Vectors and boxes in the plane.

use core::ops::{Add, Mul, Neg, Sub};

use super::{Fix, Number, Real, fix};

/// A vector or a point in the plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Vec2<T> {
    /// Along the first axis.
    pub x: T,
    /// Along the second.
    pub y: T,
}

/// A point of a map or a setting.
pub type Point = Vec2<Fix>;

/// What vectors of the number `N` are computed in.
pub type Vector<N> = Vec2<<N as Number>::Real>;

/// The nearest [`Point`]. In a constant, this needs no floating point at run time.
pub const fn point(x: f64, y: f64) -> Point {
    Vec2::new(fix(x), fix(y))
}

impl<T> Vec2<T> {
    /// From its fields.
    #[inline]
    pub const fn new(x: T, y: T) -> Self {
        Self { x, y }
    }

    /// With `change` applied to each field.
    #[inline]
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Vec2<U> {
        Vec2::new(change(self.x), change(self.y))
    }
}

impl Point {
    /// In the numbers that it is to be computed with.
    #[inline]
    pub fn cast<R: Real>(self) -> Vec2<R> {
        self.map(R::from)
    }

    /// The distance between two points, rounded up.
    pub(crate) const fn distance_to(self, other: Self) -> Fix {
        let x = self.x.to_bits().saturating_sub(other.x.to_bits()) as i64;
        let y = self.y.to_bits().saturating_sub(other.y.to_bits()) as i64;
        Fix::root((x * x).saturating_add(y * y))
    }
}

impl<R: Real> Vec2<R> {
    /// No length.
    pub const ZERO: Self = Self::new(R::ZERO, R::ZERO);
    /// A length of 1 along the first axis.
    pub const X: Self = Self::new(R::ONE, R::ZERO);

    /// A length of 1, so many turns to the right of [`X`](Self::X).
    pub fn from_turns(turns: R) -> Self {
        let [sine, cosine] = R::sin_cos(turns);
        Self::new(cosine, sine)
    }

    /// The dot product, exact in fixed point.
    #[inline]
    pub fn product(self, other: Self) -> R::Product {
        R::product([self.x, self.y], [other.x, other.y])
    }

    /// The dot product.
    #[inline]
    pub fn dot(self, other: Self) -> R {
        R::from_product(self.product(other))
    }

    /// The square of its length, for comparing.
    #[inline]
    pub fn squared(self) -> R::Product {
        self.product(self)
    }

    /// Its length.
    #[inline]
    pub fn length(self) -> R {
        R::root(self.squared())
    }

    /// A quarter turn to the right.
    #[inline]
    pub fn right(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// `self * times / over`, with no loss in between.
    #[inline]
    pub fn scale(self, times: R, over: R) -> Self {
        self.map(|field| field.scale(times, over))
    }

    /// In the same direction with another length, or `None` if it has no direction.
    #[inline]
    pub fn with_length(self, length: R) -> Option<Self> {
        let own = self.length();
        (own > R::ZERO).then(|| self.scale(length, own))
    }

    /// Shortened to `length` if it is longer.
    #[inline]
    pub fn at_most(self, length: R) -> Self {
        let square = self.squared();
        if square > length.squared() {
            self.scale(length, R::root(square))
        } else {
            self
        }
    }

    /// Turned as far as the unit vector `rotation` is from [`X`](Self::X).
    #[inline]
    pub fn rotated(self, rotation: Self) -> Self {
        Self::new(
            self.dot(Self::new(rotation.x, -rotation.y)),
            self.dot(Self::new(rotation.y, rotation.x)),
        )
    }

    /// How far along the line from zero to `self`, which is `length` long, `point` is nearest.
    #[inline]
    pub(crate) fn nearest_along(self, length: R, point: Self) -> R {
        // In fixed point a dot product of long vectors saturates, and a unit vector is too coarse.
        let along = point.x.scale(self.x, length) + point.y.scale(self.y, length);
        along.at_least(R::ZERO).at_most(length)
    }
}

impl<R: Real> Add for Vec2<R> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl<R: Real> Sub for Vec2<R> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl<R: Real> Mul<R> for Vec2<R> {
    type Output = Self;

    #[inline]
    fn mul(self, factor: R) -> Self {
        self.map(|field| field * factor)
    }
}

impl<R: Real> Neg for Vec2<R> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self.map(R::neg)
    }
}

/// A box along the axes. Its edges belong to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Rect<T> {
    /// The corner with the least coordinates.
    pub min: Vec2<T>,
    /// The one with the greatest.
    pub max: Vec2<T>,
}

impl<R: Real> Rect<R> {
    /// Just one point.
    #[inline]
    pub fn at(point: Vec2<R>) -> Self {
        Self {
            min: point,
            max: point,
        }
    }

    /// The least box that also has `point`.
    #[inline]
    pub fn including(self, point: Vec2<R>) -> Self {
        Self {
            min: Vec2::new(self.min.x.at_most(point.x), self.min.y.at_most(point.y)),
            max: Vec2::new(self.max.x.at_least(point.x), self.max.y.at_least(point.y)),
        }
    }

    /// Larger by `margin` on each side.
    #[inline]
    pub fn grown(self, margin: R) -> Self {
        let margin = Vec2::new(margin, margin);
        Self {
            min: self.min - margin,
            max: self.max + margin,
        }
    }

    /// Whether the two have a point in common.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.min.x <= other.max.x
            && other.min.x <= self.max.x
            && self.min.y <= other.max.y
            && other.min.y <= self.max.y
    }

    /// How far apart the two are along each axis: zero where they overlap.
    #[inline]
    pub fn gap(&self, other: &Self) -> Vec2<R> {
        let (ahead, behind) = (other.min - self.max, self.min - other.max);
        Vec2::new(ahead.x.at_least(behind.x), ahead.y.at_least(behind.y))
            .map(|gap| gap.at_least(R::ZERO))
    }
}
