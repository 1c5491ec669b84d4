//! Filter steps of one channel.

use super::arithmetic::{Arithmetic, round, saturate};
use super::geometry::Geometry;

/// The kernels' filters on a raw sample. `Fine` is the state of a running average.
pub trait Filters<Fine>: Geometry {
    /// Takes `self` into `state`, and returns the mean.
    fn running_mean(self, state: &mut Fine, weight: Self) -> Self;
    /// Takes the square of `self` into `state`, and returns the root.
    fn running_rms(self, state: &mut Fine, weight: Self) -> Self;
    /// The output for the input `self` after `[x1, x2, y1, y2]`.
    fn biquad(self, history: [Self; 4], b: [Self; 3], a: [Self; 2]) -> Self;
    /// The new integral and the output, for the error `self` after `[integral, last_error]`.
    fn pid(self, state: [Self; 2], gains: [Self; 3], min: Self, max: Self) -> [Self; 2];
}

impl Filters<f32> for f32 {
    #[inline(always)]
    fn running_mean(self, state: &mut Self, weight: Self) -> Self {
        *state += (self - *state) * weight;
        *state
    }

    #[inline(always)]
    fn running_rms(self, state: &mut Self, weight: Self) -> Self {
        Self::root((self * self).running_mean(state, weight).at_least(0.0))
    }

    #[inline(always)]
    fn biquad(self, [x1, x2, y1, y2]: [Self; 4], b: [Self; 3], a: [Self; 2]) -> Self {
        self * b[0] + x1 * b[1] + x2 * b[2] - y1 * a[0] - y2 * a[1]
    }

    #[inline(always)]
    fn pid(self, state: [Self; 2], [kp, ki, kd]: [Self; 3], min: Self, max: Self) -> [Self; 2] {
        let [integral, last_error] = state;
        let integral = (integral + self * ki).at_least(min).at_most(max);
        let output = integral + self * kp + (self - last_error) * kd;
        [integral, output.at_least(min).at_most(max)]
    }
}

impl Filters<i32> for i16 {
    #[inline(always)]
    fn running_mean(self, state: &mut i32, weight: Self) -> Self {
        average(state, i32::from(self) << 15, weight);
        saturate(round(*state, 15))
    }

    #[inline(always)]
    fn running_rms(self, state: &mut i32, weight: Self) -> Self {
        average(state, product(self, self), weight);
        Self::root((*state).max(0).cast_unsigned())
    }

    #[inline(always)]
    fn biquad(self, [x1, x2, y1, y2]: [Self; 4], b: [Self; 3], a: [Self; 2]) -> Self {
        let sum = (product(self, b[0]) + (1 << 13))
            .saturating_add(product(x1, b[1]))
            .saturating_add(product(x2, b[2]))
            .saturating_sub(product(y1, a[0]))
            .saturating_sub(product(y2, a[1]));
        saturate(sum >> 14)
    }

    #[inline(always)]
    fn pid(self, state: [Self; 2], [kp, ki, kd]: [Self; 3], min: Self, max: Self) -> [Self; 2] {
        let [integral, last_error] = state;
        let limit = |value: i32| value.max(min.into()).min(max.into());
        let integral = limit(i32::from(integral) + round(product(self, ki), 12));
        let change = product(self.saturating_sub(last_error), kd);
        let terms = (product(self, kp) + (1 << 11)).saturating_add(change);
        [integral as Self, limit(integral + (terms >> 12)) as Self]
    }
}

#[inline(always)]
fn product(a: i16, b: i16) -> i32 {
    i32::from(a) * i32::from(b)
}

/// An average stays among its inputs, so nothing here has to saturate.
#[inline(always)]
fn average(state: &mut i32, input: i32, weight: i16) {
    *state += ((i64::from(input - *state) * i64::from(weight) + (1 << 14)) >> 15) as i32;
}
