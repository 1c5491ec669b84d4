//! The kernel, which builds as it is for the desktop and for Cortex-M.

use ecs_kernels::{Error, Sample, kernel};

/// One step of a spring that pulls towards `anchor`, between walls at -0.5 and 0.5.
#[kernel]
fn spring<T: Sample>(positions: &mut T, velocities: &mut T, anchor: T, pull: T, dt: T) {
    // An exact difference would have 17 bits. One that saturates keeps the kernel in lanes of 16.
    *velocities += anchor.saturating_sub(*positions) * pull;
    *positions = (*positions + *velocities * dt).at_least(-0.5).at_most(0.5);
}

/// Lets things swing from rest at zero, all but every eighth. Returns the first two positions.
pub fn swing<T: Sample>(anchor: T, pull: T, dt: T, steps: u32) -> Result<[T; 2], Error> {
    let [mut positions, mut velocities] = [[T::default(); 100]; 2];
    let awake = core::hint::black_box([0xfefe_fefe; 4]);
    for _ in 0..steps {
        spring(
            &mut positions,
            &mut velocities,
            anchor,
            pull,
            dt,
            Some(&awake),
        )?;
    }
    Ok([positions[0], positions[1]])
}
