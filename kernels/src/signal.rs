//! Kernels that take one step of a filter or a controller on many channels. An element is a
//! channel, and its state is in slices of the caller's, which start as zeros.

use crate::{Error, Mask, Reading, kernel, lerp};

/// Corrects each sample by its channel's offset and gain: `(sample - offset) * gain`.
///
/// ```
/// use ecs_kernels::{Q12, Q15, calibrate};
///
/// let mut samples = [Q15::lit("0.375")];
/// calibrate(&mut samples, &[Q15::lit("0.125")], &[Q12::lit("3")], None)?;
/// assert_eq!(samples, [Q15::lit("0.75")]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel]
pub fn calibrate<T: Reading>(samples: &mut T, offsets: &T, gains: &T::Gain) {
    // Times 1.0, an integer is exact too, and its difference does not saturate.
    *samples = (*samples * 1.0 - *offsets) * *gains;
}

/// One step of a first-order low-pass filter: [`lerp`] from each output to its sample.
///
/// An output moves by at least one step, so within `0.5 / alpha` steps of its input it moves too fast.
/// [`running_mean`] is the same filter with a finer state, which does not.
///
/// # Errors
///
/// If the slices differ in length, or the mask is short.
///
/// ```
/// let mut outputs = [0.0];
/// ecs_kernels::low_pass(&mut outputs, &[8.0], 0.25, None)?;
/// assert_eq!(outputs, [2.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn low_pass<T: Reading>(
    outputs: &mut [T],
    samples: &[T],
    alpha: T::Ratio,
    mask: Mask<'_>,
) -> Result<(), Error> {
    lerp(outputs, samples, alpha, mask)
}

/// One step of a biquad filter in direct form I, which replaces each sample with its output:
/// `x*b0 + x1*b1 + x2*b2 - y1*a1 - y2*a2`.
///
/// `history` is `[x1, x2, y1, y2]`: the last two inputs and outputs, the latest first. It has more bits than
/// a sample, because the filter would amplify the rounding of its outputs.
/// `b` is `[b0, b1, b2]` and `a` is `[a1, a2]`, divided by `a0`, as SciPy and MATLAB give them.
///
/// ```
/// let [mut x1, mut x2, mut y1, mut y2] = [[0.0]; 4];
/// let mut outputs = [1.0, 0.0, 0.0].map(|sample| [sample]);
/// for samples in &mut outputs {
///     let history = [&mut x1[..], &mut x2, &mut y1, &mut y2];
///     ecs_kernels::biquad(samples, history, [0.5, 0.5, 0.0], [-0.5, 0.0], None)?;
/// }
/// assert_eq!(outputs, [[0.5], [0.75], [0.375]]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(strict, fast)]
pub fn biquad<T: Reading>(
    samples: &mut T,
    history: [&mut T::Fine; 4],
    b: [T::Coefficient; 3],
    a: [T::Coefficient; 2],
) {
    let x = T::Fine::from(*samples);
    let [x1, x2, y1, y2] = history;
    let y: T::Fine = x * b[0] + x1 * b[1] + x2 * b[2] - y1 * a[0] - y2 * a[1];
    *samples = T::from(y);
    history = [x, x1, y, y1];
}

/// One step of a PID controller on each channel's error, which is its goal less its measurement:
///
/// ```text
/// integral = integral + error*ki
/// output   = clamp(integral + error*kp + (error - last_error)*kd, min, max)
/// ```
///
/// `state` is `[integrals, last_errors]`, and `gains` is `[kp, ki, kd]` for one step. The integral
/// does not wind up: it grows only until the output is at a limit, and is never farther from zero
/// than the limits are. An error that is NaN or infinite leaves the output and the state as they were.
///
/// ```
/// let [mut outputs, mut integrals, mut last_errors] = [[0.0]; 3];
/// let state = [&mut integrals[..], &mut last_errors];
/// ecs_kernels::pid(&mut outputs, state, &[0.25], [2.0, 0.5, 0.0], -1.0, 1.0, None)?;
/// assert_eq!((outputs, integrals, last_errors), ([0.625], [0.125], [0.25]));
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(strict, fast)]
pub fn pid<T: Reading>(
    outputs: &mut T,
    state: [&mut T::Fine; 2],
    errors: &T,
    gains: [T::Gain; 3],
    min: T,
    max: T,
) {
    if !errors.is_finite() {
        return;
    }
    let fine = |number| T::Fine::from(number);
    let ([old, last_error], [kp, ki, kd]) = (state, gains);
    let direct = fine(*errors * kp + (*errors * 1.0 - T::from(last_error)) * kd);
    let mut integral = old
        .saturating_add(fine(*errors * ki))
        .clamp(fine(min.at_most(0)), fine(max.at_least(0)));
    let sum = integral.saturating_add(direct);
    let limited = sum.clamp(fine(min), fine(max));
    if limited != sum {
        let room = limited.saturating_sub(direct);
        integral = integral.clamp(old.at_most(room), old.at_least(room));
    }
    *outputs = T::from(limited);
    state = [integral, fine(*errors)];
}

/// Keeps each channel's lowest and highest sample, as [`min`](crate::min) and [`max`](crate::max)
/// do. Start both as copies of the first samples.
///
/// ```
/// let (mut lowest, mut highest) = ([2.0, 2.0], [2.0, 2.0]);
/// ecs_kernels::running_bounds(&mut lowest, &mut highest, &[1.0, 3.0], None)?;
/// assert_eq!((lowest, highest), ([1.0, 2.0], [2.0, 3.0]));
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel]
pub fn running_bounds<T: Reading>(lowest: &mut T, highest: &mut T, samples: &T) {
    *lowest = lowest.at_most(*samples);
    *highest = highest.at_least(*samples);
}

/// Takes each sample into its channel's mean: `state += (sample - state) * weight`.
///
/// A constant weight gives a moving average, and `1 / n` for the `n`th sample the mean of them all.
/// `means` receives the state as a sample.
///
/// ```
/// let (mut means, mut states) = ([0.0], [0.0]);
/// for (n, sample) in [(1.0, 2.0), (2.0, 6.0)] {
///     ecs_kernels::running_mean(&mut means, &mut states, &[sample], 1.0 / n, None)?;
/// }
/// assert_eq!(means, [4.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(strict, fast)]
pub fn running_mean<T: Reading>(
    means: &mut T,
    states: &mut T::Fine,
    samples: &T,
    weight: T::Ratio,
) {
    *states += T::Fine::from(*samples)
        .saturating_sub(*states)
        .saturating_mul(weight);
    *means = T::from(*states);
}

/// Takes each sample's square into its channel's state, as [`running_mean`] does with a sample, and
/// writes the root of that to `levels`. A negative state counts as zero for the root.
///
/// ```
/// let (mut levels, mut states) = ([0.0], [0.0]);
/// for (n, sample) in [(1.0, 1.0), (2.0, -7.0)] {
///     ecs_kernels::running_rms(&mut levels, &mut states, &[sample], 1.0 / n, None)?;
/// }
/// assert_eq!(levels, [5.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(strict, fast, coarse)]
pub fn running_rms<T: Sample>(levels: &mut T, states: &mut T::Square, samples: &T, weight: T) {
    let gap = T::Fine::from(*samples * *samples).saturating_sub(T::Fine::from(*states));
    *states += T::Square::from(gap * weight);
    *levels = T::from(T::Fine::from(*states).at_least(0).sqrt());
}
