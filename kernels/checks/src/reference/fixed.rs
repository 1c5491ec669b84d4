//! Exact arithmetic on fixed-point numbers and integers.

use crate::format::Format;

/// `whole + products / scale` steps of a format. A plain number has a scale of 1, and no products.
#[derive(Clone, Copy)]
pub struct Fixed {
    pub format: Format,
    whole: i32,
    /// Their sum, which saturates after each term.
    products: i32,
    scale: u32,
    /// Whether this is `a - b * c` and no more, in which the product is rounded first.
    is_lone_difference: bool,
}

/// The nearest integer, and of two the greater.
fn nearest(numerator: i64, denominator: i64) -> i64 {
    let raised = numerator + denominator / 2;
    // A shift gives the same, much sooner on a core that cannot divide.
    if denominator & (denominator - 1) == 0 {
        raised >> denominator.trailing_zeros()
    } else {
        raised.div_euclid(denominator)
    }
}

fn saturate(format: Format, steps: i64) -> i32 {
    let [min, max] = format.range();
    steps.clamp(min.into(), max.into()) as i32
}

impl Fixed {
    pub fn saturating(format: Format, steps: i64) -> Self {
        Self {
            format,
            whole: saturate(format, steps),
            products: 0,
            scale: 1,
            is_lone_difference: false,
        }
    }

    pub fn wrapping(format: Format, steps: i64) -> Self {
        Self::saturating(format, format.steps(steps as u32).into())
    }

    pub fn rounded(self) -> Self {
        Self::saturating(self.format, self.steps())
    }

    /// The steps after rounding and saturation.
    pub fn steps(self) -> i64 {
        let [whole, products, scale] = [self.whole.into(), self.products.into(), self.scale.into()];
        let steps = match scale {
            1 => return whole,
            _ if self.is_lone_difference => {
                whole - i64::from(saturate(self.format, nearest(-products, scale)))
            }
            _ => whole + nearest(products, scale),
        };
        saturate(self.format, steps).into()
    }

    /// The exact value, times the scale.
    pub fn numerator(self) -> i64 {
        i64::from(self.whole) * i64::from(self.scale) + i64::from(self.products)
    }

    /// Two products compare exactly, and anything else after rounding.
    pub fn order(self, other: Self) -> core::cmp::Ordering {
        if self.scale == other.scale {
            self.numerator().cmp(&other.numerator())
        } else {
            self.steps().cmp(&other.steps())
        }
    }

    /// `self + sign * other`
    pub fn sum(self, other: Self, sign: i64) -> Self {
        assert!(self.format == other.format, "a sum has one format");
        let join = |a: i32, b: i32| i64::from(a) + sign * i64::from(b);
        let (whole, scale) = (join(self.whole, other.whole), self.scale.max(other.scale));
        if scale == 1 {
            return Self::saturating(self.format, whole);
        }
        Self {
            format: self.format,
            whole: whole as i32,
            products: saturate(Format::I32, join(self.products, other.products)),
            scale,
            is_lone_difference: sign < 0 && self.scale == 1,
        }
    }

    /// A product of levels or of 32 bits is rounded at once.
    pub fn times(self, other: Self) -> Self {
        let (format, product) = (self.format, self.steps() * other.steps());
        if format == Format::LEVEL || format.bytes == 4 {
            return Self::saturating(format, nearest(product, other.format.one.into()));
        }
        Self {
            products: product as i32,
            scale: other.format.one,
            ..Self::saturating(format, 0)
        }
    }

    pub fn lerp(self, target: Self, fraction: Self) -> Self {
        let travel = (target.steps() - self.steps()) * fraction.steps().max(0);
        let steps = self.steps() + nearest(travel, fraction.format.one.into());
        Self::saturating(self.format, steps)
    }

    /// What the numerator is for a value of 1.
    fn denominator(self) -> i64 {
        i64::from(self.format.one) * i64::from(self.scale)
    }

    /// The number of `format` that is nearest to the root, or zero if there is none.
    pub fn root_in(self, format: Format) -> Self {
        let square = self.numerator().max(0) * (i64::from(format.one).pow(2) / self.denominator());
        let below = square.isqrt();
        Self::saturating(format, below + i64::from(square > below * below + below))
    }

    pub fn converted(self, format: Format) -> Self {
        let steps = nearest(self.numerator() * i64::from(format.one), self.denominator());
        Self::saturating(format, steps)
    }
}
