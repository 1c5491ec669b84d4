//! Kernels that move things. Those that know a box work on one axis of it.

use crate::kernel;

/// Advances each value by its rate: `value += rate * dt`. Fixed point saturates only the sum.
///
/// ```
/// let mut positions = [0.0, 10.0, 20.0];
/// ecs_kernels::integrate(&mut positions, &[2.0, 4.0, 6.0], 0.5, Some(&[0b011]))?;
/// assert_eq!(positions, [1.0, 12.0, 20.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields, strict, fast)]
pub fn integrate<T: Element>(values: &mut T, rates: &T, dt: T::Ratio) {
    *values += *rates * dt;
}

/// Integrates each velocity, and then each position by the new velocity, in one pass.
///
/// ```
/// let (mut heights, mut speeds) = ([10.0], [0.0]);
/// ecs_kernels::accelerate(&mut heights, &mut speeds, &[-8.0], 0.5, None)?;
/// assert_eq!((heights, speeds), ([8.0], [-4.0]));
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields, strict, fast)]
pub fn accelerate<T: Coordinate>(
    positions: &mut T,
    velocities: &mut T,
    accelerations: &T,
    dt: T::Ratio,
) {
    *velocities += *accelerations * dt;
    *positions += *velocities * dt;
}

/// Multiplies each velocity by `keep`, and makes it zero if its magnitude is then at most `rest`.
///
/// A fixed-point velocity loses at least one step, and a subnormal float is at rest, so each comes to a stop.
///
/// ```
/// let mut speeds = [8.0, -0.25];
/// ecs_kernels::damp(&mut speeds, 0.5, 0.2, None)?;
/// assert_eq!(speeds, [4.0, 0.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn damp<T: Coordinate>(velocities: &mut T, keep: T::Ratio, rest: T) {
    let (mut slowed, mut rest) = (T::from(*velocities * keep), rest);
    if T::IS_FLOAT {
        rest = rest.at_least(f32::MIN_POSITIVE);
    } else {
        let most = velocities
            .saturating_abs()
            .wrapping_sub(T::DELTA)
            .at_least(0);
        slowed = slowed.clamp(most.wrapping_neg(), most);
    }
    *velocities = if slowed.saturating_abs() <= rest {
        0
    } else {
        slowed
    };
}

/// Shortens each 2D or 3D velocity that is longer than `max`, as [`normalize`](crate::normalize)
/// does. The others keep their bits. A negative `max` counts as zero.
///
/// ```
/// let (mut x, mut y) = ([0.0, 1.0], [8.0, 1.0]);
/// ecs_kernels::limit_speed([&mut x, &mut y], 2.0, None)?;
/// assert_eq!((x, y), ([0.0, 1.0], [2.0, 1.0]));
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(N = [2, 3], strict, fast, coarse)]
pub fn limit_speed<T: Coordinate, const N: usize>(velocities: [&mut T; N], max: T) {
    let max = max.at_least(0);
    if is_longer(velocities, max) {
        velocities = with_length(velocities, max);
    }
}

/// Brings each position that is below `min`, or not below `max`, back in from the other side.
///
/// It adds or subtracts `max - min` once, so it is for things that move less than that in a tick.
/// Fixed point is exact if `min <= max`, and otherwise wraps round its own range. A float that
/// would be rounded out of the box becomes `min`.
///
/// ```
/// let mut x = [-1.0, 100.0, 240.0];
/// ecs_kernels::wrap(&mut x, 0.0, 240.0, None)?;
/// assert_eq!(x, [239.0, 100.0, 0.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn wrap<T: Coordinate>(positions: &mut T, min: T, max: T) {
    let size = max.wrapping_sub(min);
    if *positions < min {
        let moved = positions.wrapping_add(size);
        *positions = if T::IS_FLOAT && moved >= max {
            min
        } else {
            moved
        };
    } else if *positions >= max {
        let moved = positions.wrapping_sub(size);
        *positions = if T::IS_FLOAT {
            moved.at_least(min)
        } else {
            moved
        };
    }
}

/// Puts each position that is below `min`, or else above `max`, on that wall. Its velocity then
/// points away from the wall, with the magnitude `abs(velocity) * restitution`.
///
/// ```
/// let (mut x, mut speeds) = ([-1.0, 5.0, 12.0], [-4.0, 4.0, 4.0]);
/// ecs_kernels::bounce(&mut x, &mut speeds, 0.0, 10.0, 0.5, None)?;
/// assert_eq!((x, speeds), ([0.0, 5.0, 10.0], [2.0, 4.0, -2.0]));
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn bounce<T: Coordinate>(
    positions: &mut T,
    velocities: &mut T,
    min: T,
    max: T,
    restitution: T::Ratio,
) {
    if *positions < min {
        *positions = min;
        *velocities = velocities.saturating_abs() * restitution;
    } else if *positions > max {
        *positions = max;
        *velocities = -T::from(velocities.saturating_abs() * restitution);
    }
}
