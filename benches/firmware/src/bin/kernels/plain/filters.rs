//! Filter steps of one channel.

use super::arithmetic::{Arithmetic, round, saturate};
use super::geometry::Geometry;

/// The kernels' filters on a raw sample. `Fine` is their state, and `Square` that of a mean of squares.
pub trait Filters<Fine, Square>: Geometry {
    fn calibrated(self, offset: Self, gain: Self) -> Self;
    /// Takes `self` into `state`, and returns the mean.
    fn running_mean(self, state: &mut Fine, weight: Self) -> Self;
    /// Takes the square of `self` into `state`, and returns the root.
    fn running_rms(self, state: &mut Square, weight: Self) -> Self;
    /// The output for the input `self` after `[x1, x2, y1, y2]`, which it moves on.
    fn biquad(self, history: [&mut Fine; 4], b: [Self; 3], a: [Self; 2]) -> Self;
    /// One step for the error `self` after `[integral, last_error]`.
    fn pid(self, output: &mut Self, state: [&mut Fine; 2], gains: [Self; 3], min: Self, max: Self);
}

impl Filters<f32, f32> for f32 {
    #[inline(always)]
    fn calibrated(self, offset: Self, gain: Self) -> Self {
        (self - offset) * gain
    }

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
    fn biquad(self, [x1, x2, y1, y2]: [&mut Self; 4], b: [Self; 3], a: [Self; 2]) -> Self {
        let output = self * b[0] + *x1 * b[1] + *x2 * b[2] - *y1 * a[0] - *y2 * a[1];
        [*x1, *x2, *y1, *y2] = [self, *x1, output, *y1];
        output
    }

    #[inline(always)]
    fn pid(
        self,
        output: &mut Self,
        [integral, last]: [&mut Self; 2],
        [kp, ki, kd]: [Self; 3],
        min: Self,
        max: Self,
    ) {
        if self.is_finite() {
            let direct = self * kp + (self - *last) * kd;
            let next = (*integral + self * ki)
                .at_most(integral.at_least(max - direct))
                .at_least(integral.at_most(min - direct));
            *integral = next.at_least(min.at_most(0.0)).at_most(max.at_least(0.0));
            (*output, *last) = ((*integral + direct).at_least(min).at_most(max), self);
        }
    }
}

impl Filters<i32, i64> for i16 {
    #[inline(always)]
    fn calibrated(self, offset: Self, gain: Self) -> Self {
        saturate(round(
            (i32::from(self) - i32::from(offset)) * i32::from(gain),
            12,
        ))
    }

    #[inline(always)]
    fn running_mean(self, state: &mut i32, weight: Self) -> Self {
        average(state, i32::from(self) << 15, weight);
        saturate(round(*state, 15))
    }

    #[inline(always)]
    fn running_rms(self, state: &mut i64, weight: Self) -> Self {
        let upper = |state: i64| ((state + (1 << 31)) >> 32) as i32;
        *state += (i64::from(product(self, self) - upper(*state)) * i64::from(weight)) << 17;
        Self::root(upper(*state).max(0).cast_unsigned())
    }

    #[inline(always)]
    fn biquad(self, [x1, x2, y1, y2]: [&mut i32; 4], b: [Self; 3], a: [Self; 2]) -> Self {
        let (x, term) = (i32::from(self) << 15, |value: i32, factor: Self| {
            i64::from(value) * i64::from(factor)
        });
        let sum = (1 << 13) + term(x, b[0]) + term(*x1, b[1]) + term(*x2, b[2])
            - term(*y1, a[0])
            - term(*y2, a[1]);
        let y = (sum >> 14).clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        [*x1, *x2, *y1, *y2] = [x, *x1, y, *y1];
        saturate(y.saturating_add(1 << 14) >> 15)
    }

    #[inline(always)]
    fn pid(
        self,
        output: &mut Self,
        [integral, last]: [&mut i32; 2],
        [kp, ki, kd]: [Self; 3],
        min: Self,
        max: Self,
    ) {
        let [low, high, error] = [min, max, self].map(|it| i32::from(it) << 15);
        let change = (i32::from(self) - i32::from(saturate(round(*last, 15)))) * i32::from(kd);
        let fine = |sum: i32| (0..3).fold(sum, |sum, _| sum.saturating_add(sum));
        let direct = fine(product(self, kp).saturating_add(change));
        let next = integral.saturating_add(fine(product(self, ki)));
        let next = next
            .min((*integral).max(high.saturating_sub(direct)))
            .max((*integral).min(low.saturating_sub(direct)));
        *integral = next.max(low.min(0)).min(high.max(0));
        (*output, *last) = (
            round(integral.saturating_add(direct).max(low).min(high), 15) as Self,
            error,
        );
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
