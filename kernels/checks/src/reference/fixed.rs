//! Exact arithmetic on fixed-point numbers and integers.

use core::cmp::Ordering;

use crate::format::Format;

/// `numerator / 2^extra` steps of a format.
#[derive(Clone, Copy)]
pub struct Fixed {
    pub format: Format,
    numerator: i128,
    extra: u32,
}

/// The nearest integer, and of two the greater.
fn nearest(numerator: i128, denominator: i128) -> i128 {
    let (numerator, denominator) = (numerator * denominator.signum(), denominator.abs());
    let raised = numerator + denominator / 2;
    // A shift gives the same, much sooner on a core that cannot divide.
    if denominator & (denominator - 1) == 0 {
        raised >> denominator.trailing_zeros()
    } else {
        raised.div_euclid(denominator)
    }
}

impl Fixed {
    fn exact(format: Format, numerator: i128, extra: u32) -> Self {
        Self {
            format,
            numerator,
            extra,
        }
    }

    pub fn saturating(format: Format, steps: i128) -> Self {
        let [min, max] = format.range();
        Self::exact(format, steps.clamp(min.into(), max.into()), 0)
    }

    pub fn wrapping(format: Format, steps: i64) -> Self {
        Self::exact(format, format.steps(steps as u32).into(), 0)
    }

    /// `numerator / 2^bits`, as a number of `format`.
    pub fn dyadic(format: Format, numerator: i64, bits: u32) -> Self {
        let own = format.one.ilog2();
        Self::exact(
            format,
            i128::from(numerator) << own.saturating_sub(bits),
            bits.saturating_sub(own),
        )
    }

    pub fn rounded(self) -> Self {
        Self::saturating(
            self.format,
            (self.numerator + (1 << self.extra >> 1)) >> self.extra,
        )
    }

    /// The steps after rounding and saturation.
    pub fn steps(self) -> i64 {
        self.rounded().numerator as i64
    }

    pub fn is_positive(self) -> bool {
        self.numerator > 0
    }

    /// The result of an operation. Integers and levels saturate at once.
    fn result(self, numerator: i128, extra: u32) -> Self {
        match self.format.one {
            1 | 255 if extra == 0 => Self::saturating(self.format, numerator),
            _ => Self::exact(self.format, numerator, extra),
        }
    }

    /// Both numerators over one denominator, and the bits of that.
    fn aligned(self, other: Self) -> (i128, i128, u32) {
        assert!(self.format == other.format, "both have one format");
        let extra = self.extra.max(other.extra);
        (
            self.numerator << (extra - self.extra),
            other.numerator << (extra - other.extra),
            extra,
        )
    }

    pub fn order(self, other: Self) -> Ordering {
        let (a, b, _) = self.aligned(other);
        a.cmp(&b)
    }

    pub fn sum(self, other: Self, subtracts: bool) -> Self {
        let (a, b, extra) = self.aligned(other);
        self.result(if subtracts { a - b } else { a + b }, extra)
    }

    pub fn negated(self) -> Self {
        self.result(-self.numerator, self.extra)
    }

    pub fn abs(self) -> Self {
        self.result(self.numerator.abs(), self.extra)
    }

    /// The bits after the point of its numerator.
    fn bits(self) -> u32 {
        self.format.one.ilog2() + self.extra
    }

    /// Without the zeros at the end of its numerator, which would make a product overflow.
    fn reduced(self) -> (i128, u32) {
        let zeros = self.numerator.trailing_zeros().min(self.bits());
        (self.numerator >> zeros, self.bits() - zeros)
    }

    pub fn times(self, other: Self) -> Self {
        if self.format == Format::LEVEL {
            return self.result(nearest(self.numerator * other.numerator, 255), 0);
        }
        let (factor, bits) = other.reduced();
        // A product with fixed point stays exact, even if it is whole.
        let spare = u32::from(self.extra + bits == 0 && other.format.one > 1);
        self.result(
            (self.numerator * factor) << spare,
            self.extra + bits + spare,
        )
    }

    /// The nearest step, which is not saturated. By zero, it is the end of the format.
    pub fn over(self, other: Self) -> Self {
        match other.reduced() {
            (0, _) => Self::saturating(self.format, self.numerator.signum() << 40),
            (divisor, bits) => {
                self.result(nearest(self.numerator << bits, divisor << self.extra), 0)
            }
        }
    }

    pub fn floor(self) -> Self {
        self.result(self.numerator >> self.bits() << self.format.one.ilog2(), 0)
    }

    /// It moves by at least a step.
    pub fn lerp(self, target: Self, fraction: Self) -> Self {
        let (way, share) = (
            i128::from(target.steps() - self.steps()),
            i128::from(fraction.steps().max(0)),
        );
        let travel = match nearest(way * share, fraction.format.one.into()) {
            0 => way.signum() * share.signum(),
            travel => travel,
        };
        Self::saturating(self.format, i128::from(self.steps()) + travel)
    }

    /// The step of `format` that is nearest to the root, or zero if there is none.
    pub fn root_in(self, format: Format) -> Self {
        // Twice the root, rounded down, tells which half of a step it is in.
        let (square, bits) = (self.numerator.max(0), 2 * format.one.ilog2() + 2);
        let square = if bits >= self.bits() {
            square << (bits - self.bits())
        } else {
            square >> (self.bits() - bits)
        };
        Self::exact(format, (square.isqrt() + 1) / 2, 0)
    }

    /// Beside an integer, a level is one too.
    pub fn converted(self, format: Format) -> Self {
        let steps = match (self.format.one, format.one) {
            (255, 1) | (1, 255) => self.numerator,
            (255, one) => nearest(self.numerator * i128::from(one), 255),
            (_, 255) => nearest(self.numerator * 255, 1 << self.bits()),
            (_, one) if one.ilog2() >= self.bits() => self.numerator << (one.ilog2() - self.bits()),
            (_, one) => nearest(self.numerator, 1 << (self.bits() - one.ilog2())),
        };
        Self::saturating(format, steps)
    }

    pub fn float(self) -> f32 {
        match self.format {
            Format::LEVEL => self.numerator as f32 * (1.0 / 255.0),
            _ => libm::ldexpf(self.numerator as f32, -self.bits().cast_signed()),
        }
    }
}
