//! One number type for every format and mode, so that each reference is written once.

use core::cmp::Ordering;
use core::ops::{Add, Div, Mul, Neg, Sub};

use super::estimate::Estimate;
use super::fixed::Fixed;
use super::float::{Float, flushed};
use crate::case::Mode;
use crate::format::Format;

#[derive(Clone, Copy)]
pub enum Value {
    Fixed(Fixed),
    /// An `f32` with these very bits, in strict mode.
    Float(Float),
    /// A computed NaN, whose bits are unspecified.
    Nan,
    /// An `f32` with these very bits, on which arithmetic gives estimates.
    Loose(Float),
    Near(Estimate),
}

impl Value {
    pub const UNSPECIFIED: Self = Self::Near(Estimate::UNSPECIFIED);

    pub fn new(format: Format, bits: u32, mode: Mode) -> Self {
        match mode {
            _ if !format.is_float() => Self::wrapping(format, bits.into()),
            Mode::Strict => Self::of(f32::from_bits(bits)),
            _ => Self::Loose(Self::of(f32::from_bits(bits)).single()),
        }
    }

    /// A strict `f32`.
    pub fn of(value: f32) -> Self {
        Self::Float(Float {
            value,
            is_uniform: false,
        })
    }

    /// The same number, as one that does or does not follow from uniforms alone.
    pub fn uniform(mut self, is_uniform: bool) -> Self {
        if let Self::Float(float) | Self::Loose(float) = &mut self {
            float.is_uniform = is_uniform;
        }
        self
    }

    /// The number with the low bits of `steps`.
    pub fn wrapping(format: Format, steps: i64) -> Self {
        Self::Fixed(Fixed::wrapping(format, steps))
    }

    pub fn near(exact: f64, unit: f64, bound: f64) -> Self {
        Self::Near(Estimate { exact, unit, bound })
    }

    /// This result if it is promised, and otherwise any.
    pub fn only_if(self, is_promised: bool) -> Self {
        if is_promised { self } else { Self::UNSPECIFIED }
    }

    /// A constant in the format of `self`.
    pub fn literal(self, number: f32) -> Self {
        let constant = Self::of(number).uniform(true);
        match self {
            Self::Loose(_) | Self::Near(_) => Self::Loose(constant.single()),
            _ => constant.converted(self.format()),
        }
    }

    pub fn zero(self) -> Self {
        match self {
            Self::Fixed(fixed) => Self::wrapping(fixed.format, 0),
            _ => self.literal(0.0),
        }
    }

    fn computed(float: Float) -> Self {
        if float.value.is_nan() {
            Self::Nan
        } else {
            Self::Float(float)
        }
    }

    pub fn format(self) -> Format {
        match self {
            Self::Fixed(fixed) => fixed.format,
            _ => Format::F32,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Fixed(fixed) => fixed.format.truncate(fixed.steps() as u32),
            _ => self.float().to_bits(),
        }
    }

    pub fn steps(self) -> i64 {
        self.fixed().steps()
    }

    fn fixed(self) -> Fixed {
        match self {
            Self::Fixed(fixed) => fixed,
            _ => panic!("not fixed point"),
        }
    }

    fn single(self) -> Float {
        match self {
            Self::Float(float) | Self::Loose(float) => float,
            Self::Nan => Self::of(f32::NAN).single(),
            _ => panic!("not one float"),
        }
    }

    pub fn float(self) -> f32 {
        self.single().value
    }

    /// The exact value, which for fixed point is in steps.
    pub fn real(self) -> f64 {
        match self {
            Self::Fixed(fixed) => fixed.steps() as f64,
            Self::Near(estimate) => estimate.exact,
            _ => flushed(self.float()).into(),
        }
    }

    pub fn estimate(self) -> Estimate {
        match self {
            Self::Near(estimate) => estimate,
            _ => Estimate::sum(self.real(), self.real().abs()),
        }
    }

    /// Whether it is above zero, before any rounding.
    pub fn is_positive(self) -> bool {
        match self {
            Self::Fixed(fixed) => fixed.is_positive(),
            _ => self.real() > 0.0,
        }
    }

    /// The same number, for strict arithmetic.
    pub fn strict(self) -> Self {
        match self {
            Self::Loose(value) => Self::Float(value),
            _ => self,
        }
    }

    /// A product as a column would hold it.
    pub fn rounded(self) -> Self {
        match self {
            Self::Fixed(fixed) => Self::Fixed(fixed.rounded()),
            _ => self,
        }
    }

    pub fn abs(self) -> Self {
        match self {
            Self::Fixed(a) => Self::Fixed(a.abs()),
            _ => Self::computed(self.single().map(f32::abs)),
        }
    }

    pub fn wrapping_add(self, other: Self) -> Self {
        match self {
            Self::Fixed(a) => Self::wrapping(a.format, a.steps() + other.steps()),
            _ => self + other,
        }
    }

    pub fn wrapping_sub(self, other: Self) -> Self {
        match self {
            Self::Fixed(a) => Self::wrapping(a.format, a.steps() - other.steps()),
            _ => self - other,
        }
    }

    pub fn at_least(self, floor: Self) -> Self {
        self.replaced_if(floor > self, floor)
    }

    pub fn at_most(self, ceiling: Self) -> Self {
        self.replaced_if(ceiling < self, ceiling)
    }

    fn replaced_if(self, condition: bool, other: Self) -> Self {
        let chosen = if condition { other } else { self };
        match (self, other) {
            // The kernel's own estimate may lie on the other side of the limit.
            (_, Self::Near(limit)) => Self::Near(Estimate::sum(
                chosen.real(),
                limit.unit.max(self.estimate().unit),
            )),
            (Self::Near(own), _) if condition => {
                let limit = other.real();
                Self::Near(Estimate::sum(limit, own.unit.max(limit.abs())))
            }
            (Self::Float(a), Self::Float(b)) => chosen.uniform(a.is_uniform && b.is_uniform),
            _ => chosen,
        }
    }

    pub fn lerp(self, target: Self, fraction: Self) -> Self {
        match self {
            Self::Fixed(a) => Self::Fixed(a.lerp(target.fixed(), fraction.fixed())),
            Self::Float(_) | Self::Nan => {
                let moved = self + (target - self) * fraction;
                let is_positive = fraction > fraction.zero();
                let [share, least] = [f32::EPSILON, f32::MIN_POSITIVE]
                    .map(|it| self.literal(if is_positive { it } else { 0.0 }));
                let step = self.abs() * share + least;
                if moved == self {
                    target.at_least(self - step).at_most(self + step)
                } else {
                    moved
                }
            }
            _ => (self + (target - self) * fraction).only_if(!fraction.float().is_subnormal()),
        }
    }

    /// `numerator / 2^bits` in the format of `self`, however large or fine that is.
    pub fn dyadic(self, numerator: i64, bits: u32) -> Self {
        Self::Fixed(Fixed::dyadic(self.format(), numerator, bits))
    }

    pub fn floor(self) -> Self {
        Self::Fixed(self.fixed().floor())
    }

    pub fn sqrt(self) -> Self {
        self.root_in(self.format())
    }

    pub fn root_in(self, format: Format) -> Self {
        match self {
            Self::Fixed(a) => Self::Fixed(a.root_in(format)),
            _ => Self::computed(self.single().map(libm::sqrtf)),
        }
    }

    pub fn inverse_sqrt(self) -> Self {
        Self::of(1.0).uniform(true) / self.sqrt()
    }

    pub fn converted(self, format: Format) -> Self {
        match (self, format.is_float()) {
            (Self::Fixed(a), false) => Self::Fixed(a.converted(format)),
            (Self::Fixed(a), true) => Self::of(a.float()),
            (_, true) => self,
            (_, false) => {
                let steps = libm::rintf(self.float() * format.one as f32);
                Self::Fixed(Fixed::saturating(format, steps as i128))
            }
        }
    }
}

impl Add for Value {
    type Output = Self;

    #[inline(never)]
    fn add(self, other: Self) -> Self {
        match self {
            Self::Fixed(a) => Self::Fixed(a.sum(other.fixed(), false)),
            Self::Loose(_) | Self::Near(_) => Self::Near(self.estimate().plus(other.estimate())),
            _ => Self::computed(self.single().plus(other.single())),
        }
    }
}

impl Sub for Value {
    type Output = Self;

    #[inline(never)]
    fn sub(self, other: Self) -> Self {
        match self {
            Self::Fixed(a) => Self::Fixed(a.sum(other.fixed(), true)),
            _ => self.add(-other),
        }
    }
}

impl Mul for Value {
    type Output = Self;

    #[inline(never)]
    fn mul(self, other: Self) -> Self {
        match self {
            Self::Fixed(a) => Self::Fixed(a.times(other.fixed())),
            Self::Loose(_) | Self::Near(_) => Self::Near(self.estimate().times(other.estimate())),
            _ => Self::computed(self.single().times(other.single())),
        }
    }
}

impl Div for Value {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        match self {
            Self::Fixed(a) => Self::Fixed(a.over(other.fixed())),
            _ => Self::computed(self.single().over(other.single())),
        }
    }
}

impl Neg for Value {
    type Output = Self;

    fn neg(self) -> Self {
        match self {
            Self::Fixed(a) => Self::Fixed(a.negated()),
            Self::Loose(a) => Self::Loose(a.map(f32::neg)),
            Self::Near(a) => Self::near(-a.exact, a.unit, a.bound),
            _ => Self::computed(self.single().map(f32::neg)),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Value {
    #[inline(never)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (*self, *other) {
            (Self::Fixed(a), b) => Some(a.order(b.fixed())),
            (Self::Float(a) | Self::Loose(a), Self::Float(b) | Self::Loose(b)) => a.order(b),
            (a, b) => a.real().partial_cmp(&b.real()),
        }
    }
}

/// The products of `a[i]` and `b[i]`, summed from the left.
pub fn dot(a: &[Value], b: &[Value]) -> Value {
    (1..a.len()).fold(a[0] * b[0], |sum, i| sum + a[i] * b[i])
}
