//! Element-wise kernels.

use ecs_kernels::{
    Element, I16F16, Px, Q7, Q15, Q31, abs, clamp, convert, exp, fast, fill, integrate, lerp, max,
    min, multiply, multiply_add, offset, scale, subtract,
};

use crate::case::{Table, cases, instances};
use crate::reference::{Row, Value};

pub fn add(table: &mut Table<'_>) {
    instances!(table, element_wise: [f32] [Q15] [Px] [Q7] [u8] [Q31] [u32]);
    instances!(table, conversion:
        [f32, f32] [f32, Q15] [f32, Px] [f32, Q7] [f32, u8]
        [Q15, f32] [Q15, Q15] [Q15, Px] [Q15, Q7] [Q15, u8]
        [Px, f32] [Px, Q15] [Px, Px] [Px, Q7] [Px, u8]
        [Q7, f32] [Q7, Q15] [Q7, Px] [Q7, Q7] [Q7, u8]
        [u8, f32] [u8, Q15] [u8, Px] [u8, Q7] [u8, u8]
        [f32, I16F16] [I16F16, f32] [f32, u32] [u32, f32] [Q31, Q15] [Px, I16F16] [I16F16, u8] [u8, Q31]
        [Q31, I16F16] [i32, u32] [u32, I16F16] [I16F16, i32]
    );
    // The others have the same operations, and an emulator would take long.
    #[cfg(not(target_os = "none"))]
    {
        instances!(table, element_wise: [I16F16] [i32]);
        instances!(table, others: [I16F16] [Q31] [i32] [u32]);
    }
    table.format = "f32";
    cases! { table:
        [exp, fast::exp] (write(f32)) => exponential;
    }
}

#[cfg(not(target_os = "none"))]
fn others<T: Element>(table: &mut Table<'_>) {
    macro_rules! with {
        ($($other:ty),*) => { $(conversion::<T, $other>(table); conversion::<$other, T>(table);)* };
    }
    with!(f32, Q15, Px, Q7, u8, I16F16, Q31, i32, u32);
}

fn exponential(r: &mut Row) {
    let (power, bound) = if r.is_loose() {
        (r.c[0].real().clamp(-87.0, 87.0), 2e-5)
    } else {
        (r.c[0].real(), 2e-7)
    };
    let exact = libm::exp(power);
    r.c[0] = Value::near(exact, exact, bound).only_if(r.is_loose() || power.abs() <= 87.0);
}

fn element_wise<T: Element>(table: &mut Table<'_>) {
    use ecs_kernels::add;
    cases! { table:
        [add] (write(T), read(T)) => |r| r.c[0] = r.c[0] + r.c[1];
        [subtract] (write(T), read(T)) => |r| r.c[0] = r.c[0] - r.c[1];
        [offset] (write(T), uniform(T)) => |r| r.c[0] = r.c[0] + r.u[0];
        [multiply] (write(T), read(T::Ratio)) => |r| r.c[0] = r.c[0] * r.c[1];
        [scale] (write(T), uniform(T::Ratio)) => scaled;
        [multiply_add, fast::multiply_add]
            (write(T), read(T), read(T::Ratio)) => multiplied_and_added;
        [integrate, fast::integrate] (write(T), read(T), uniform(T::Ratio)) => integrated;
        [lerp, fast::lerp] (write(T), read(T), uniform(T::Ratio)) => lerped;
        [min] (write(T), read(T)) => |r| r.c[0] = r.c[0].at_most(r.c[1]);
        [max] (write(T), read(T)) => |r| r.c[0] = r.c[0].at_least(r.c[1]);
        [clamp] (write(T), uniform(T), uniform(T)) => clamped;
        [abs] (write(T)) => |r| r.c[0] = r.c[0].abs();
        [fill] (write(T), uniform(T)) => filled;
    }
}

fn conversion<To: Element, From: Element>(table: &mut Table<'_>) {
    cases! { table:
        [convert] (write(To), read(From)) => converted;
    }
}

pub fn scaled(r: &mut Row) {
    r.c[0] = r.c[0] * r.u[0];
}

pub fn multiplied_and_added(r: &mut Row) {
    r.c[0] = r.c[0] + r.c[1] * r.c[2];
}

pub fn integrated(r: &mut Row) {
    r.c[0] = r.c[0] + r.c[1] * r.u[0];
}

pub fn lerped(r: &mut Row) {
    r.c[0] = r.c[0].lerp(r.c[1], r.u[0]);
}

pub fn clamped(r: &mut Row) {
    r.c[0] = r.c[0].at_least(r.u[0]).at_most(r.u[1]);
}

pub fn filled(r: &mut Row) {
    r.c[0] = r.u[0];
}

pub fn converted(r: &mut Row) {
    r.c[0] = r.c[1].converted(r.c[0].format());
}
