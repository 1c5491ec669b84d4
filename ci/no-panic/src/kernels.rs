//! Every kernel, in every format.

use ecs_kernels::{Q15, add, clamp, compare, fast, integrate, normalize_multiply};

use crate::keep;

/// Keeps them all in the image.
pub fn keep_all() {
    keep![
        add::<f32>,
        add::<Q15>,
        integrate::<f32>,
        integrate::<Q15>,
        fast::integrate::<f32>,
        fast::integrate::<Q15>,
        clamp::<f32>,
        clamp::<Q15>,
        compare::<f32>,
        compare::<Q15>,
        normalize_multiply,
        fast::normalize_multiply,
    ];
}
