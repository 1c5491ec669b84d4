//! Every kernel, in every format, dimension and mode.

use ecs_kernels::*;

type Write<T> = &'static mut [T];
type Read<T> = &'static [T];

/// Keeps rows of `kernels: (arguments);`. The columns are enough to choose an instance.
macro_rules! keep_kernels {
    ($($($kernel:path),+: $arguments:tt;)+) => {$($(
        crate::keep(keep_kernels!(@pointer $kernel, $arguments) as *const ());
    )+)+};
    (@pointer $kernel:path, ($($argument:ty),+)) => {
        $kernel as fn($($argument),+) -> _
    };
}

/// Keeps them all in the image.
pub fn keep_all() {
    elements::<f32>();
    elements::<Q15>();
    elements::<Px>();
    elements::<Q7>();
    elements::<u8>();
    elements::<I16F16>();
    elements::<u32>();
    coordinates::<I16F16>();
    samples::<Q31>();
    readings::<i32>();
    readings::<u32>();
    coordinates::<f32>();
    coordinates::<Q15>();
    coordinates::<Px>();
    samples::<f32>();
    samples::<Q15>();
    channels::<f32>();
    channels::<u8>();
    quaternions();
    others();
    crate::keep![sqrt];
}

fn elements<T: Element>() {
    keep_kernels! {
        add, subtract, min, max: (Write<T>, Read<T>, _);
        offset, scale, fill: (Write<T>, _, _);
        multiply: (Write<T>, Read<T::Ratio>, _);
        multiply_add, fast::multiply_add: (Write<T>, Read<T>, Read<T::Ratio>, _);
        lerp, fast::lerp, integrate, fast::integrate: (Write<T>, Read<T>, _, _);
        clamp: (Write<T>, _, _, _);
        abs: (Write<T>, _);
        convert: (Write<T>, Read<f32>, _);
        convert: (Write<T>, Read<Q15>, _);
        convert: (Write<T>, Read<Px>, _);
        convert: (Write<T>, Read<Q7>, _);
        convert: (Write<T>, Read<u8>, _);
        convert: (Write<T>, Read<Q31>, _);
        compare, in_range, threshold: (Read<T>, _, _, _, _);
        countdown: (Write<T>, _, _, _);
        // Whole structs, whose masks are spread over their fields.
        integrate: (Write<[T; 2]>, Read<[T; 2]>, _, _);
        integrate: (Write<[T; 3]>, Read<[T; 3]>, _, _);
        fill: (Write<[[T; 8]; 5]>, _, _);
    }
}

fn coordinates<T: Coordinate>() {
    keep_kernels! {
        accelerate, fast::accelerate: (Write<T>, Write<T>, Read<T>, _, _);
        damp, wrap: (Write<T>, _, _, _);
        bounce: (Write<T>, Write<T>, _, _, _, _);
    }
    vectors::<T, 2>();
    vectors::<T, 3>();
}

fn vectors<T: Coordinate, const N: usize>() {
    keep_kernels! {
        dot, fast::dot: (Write<T>, [Read<T>; N], _, _);
        length, fast::length, coarse::length: (Write<T>, [Read<T>; N], _);
        distance, fast::distance, coarse::distance: (Write<T>, [Read<T>; N], _, _);
        normalize, fast::normalize, coarse::normalize: ([Write<T>; N], _, _);
        limit_speed, fast::limit_speed, coarse::limit_speed: ([Write<T>; N], _, _);
        transform, fast::transform: ([Write<T>; N], _, _, _);
        in_radius, fast::in_radius: ([Read<T>; N], _, _, _, _);
        overlaps: ([Read<T>; N], _, _, _, _, _);
    }
}

fn samples<T: Sample + reduce::Reducible>() {
    keep_kernels! {
        sin_cos, fast::sin_cos, coarse::sin_cos: (Write<T>, _, _, _);
        running_rms, fast::running_rms, coarse::running_rms: (Write<T>, _, _, _, _);
    }
    readings::<T>();
}

fn readings<T: Reading + reduce::Reducible>() {
    keep_kernels! {
        fir: (Write<T>, Write<[T; 5]>, _, _);
        moving_average: (Write<T>, Write<[T; 5]>, _);
        calibrate, low_pass, running_bounds: (Write<T>, _, _, _);
        biquad, fast::biquad: (Write<T>, _, _, _, _);
        pid, fast::pid: (Write<T>, _, _, _, _, _, _);
        running_mean, fast::running_mean: (Write<T>, _, _, _, _);
    }
}

fn channels<T: Channel>() {
    keep_kernels! {
        fade: (Write<T>, _, _);
        blend: (Write<T>, Read<T>, _, _);
        pack_rgb565: (_, [Read<T>; 3], _);
    }
}

fn quaternions() {
    keep_kernels! {
        normalize_quaternions, fast::normalize_quaternions, coarse::normalize_quaternions: (_, _);
        multiply_quaternions, fast::multiply_quaternions: (_, _, _);
        normalize_multiply, fast::normalize_multiply, coarse::normalize_multiply: (_, _, _);
        spin, fast::spin, coarse::spin: (_, _, _, _, _);
    }
}

fn others() {
    keep_kernels! {
        exp, fast::exp: (Write<f32>, _);
        atan2, fast::atan2, palette: (_, _, _, _);
        hsv_to_rgb: (_, _, _);
        gamma: (Write<[u8; 3]>, _);
        noise: (_, [Read<I16F16>; 3], _, _);
    }
}
