//! Every reduction, in every format.

use ecs_kernels::reduce::{Reducible, bounds, count, dot, fast, max, min, sum};
use ecs_kernels::{Px, Q15, Q31};

use crate::keep;

/// Keeps them all in the image.
pub fn keep_all() {
    keep_format::<f32>();
    keep_format::<Q15>();
    keep_format::<Q31>();
    keep_format::<u32>();
    keep_format::<Px>();
    keep![count];
}

fn keep_format<T: Reducible>() {
    keep![sum::<T>, dot::<T>, fast::sum::<T>, fast::dot::<T>];
    keep![min::<T>, max::<T>, bounds::<T>];
}
