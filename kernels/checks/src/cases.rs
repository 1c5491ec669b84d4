//! Each kernel beside its reference, behind one signature.

use core::cmp::Ordering::{Equal, Greater, Less};

use ecs_kernels::{self as kernels, Comparison, Error, Mask, Q15, fast};

use crate::custom;
use crate::reference::{self, Reference};

pub const MAX_COLUMNS: usize = 8;

/// A kernel takes the first few, and ignores the rest.
pub type Columns<'a, T> = [&'a mut [T]; MAX_COLUMNS];
/// One element of each column.
pub type Row<T> = [T; MAX_COLUMNS];
pub type Uniforms<T> = [T; 12];

type Run<T> = fn(Columns<'_, T>, &Uniforms<T>, Mask<'_>, &mut [u32]) -> Result<(), Error>;

/// What became of one element that was on.
pub struct Observed<'a, T> {
    pub before: Row<T>,
    pub after: Row<T>,
    pub uniforms: &'a Uniforms<T>,
    /// Its bit in the output of a test.
    pub bit: bool,
}

pub struct Case<T> {
    pub name: &'static str,
    pub columns: usize,
    /// How many of the columns it writes. They come first.
    pub written: usize,
    pub is_test: bool,
    pub run: Run<T>,
    pub is_right: fn(&Observed<'_, T>) -> bool,
}

/// The cases that exist in both formats, and then `$extra`.
macro_rules! cases {
    ($($extra:expr),*) => {
        &[
            add(),
            integrate(),
            fast_integrate(),
            clamp(),
            compare!(Less, Some(Less)),
            compare!(LessOrEqual, Some(Less | Equal)),
            compare!(Greater, Some(Greater)),
            compare!(GreaterOrEqual, Some(Greater | Equal)),
            compare!(Equal, Some(Equal)),
            compare!(NotEqual, None | Some(Less | Greater)),
            count_down(),
            transform(),
            crowded(),
            $($extra),*
        ]
    };
}

macro_rules! compare {
    ($comparison:ident, $passing:pat) => {
        Case {
            name: concat!("compare ", stringify!($comparison)),
            columns: 1,
            written: 0,
            is_test: true,
            run: |[values, ..], u, mask, out| {
                kernels::compare(values, Comparison::$comparison, u[0], mask, out)
            },
            is_right: |o| o.bit == matches!(o.before[0].order(o.uniforms[0]), $passing),
        }
    };
}

pub static Q15_CASES: &[Case<Q15>] = cases!(MIX_EXCEEDS);
pub static F32_CASES: &[Case<f32>] = cases!(NORMALIZE_MULTIPLY, FAST_NORMALIZE_MULTIPLY);

const fn add<T: Reference>() -> Case<T> {
    Case {
        name: "add",
        columns: 2,
        written: 1,
        is_test: false,
        run: |[values, addends, ..], _, mask, _| kernels::add(values, addends, mask),
        is_right: |o| o.after[0].is(o.before[0].plus(o.before[1])),
    }
}

const fn integrate<T: Reference>() -> Case<T> {
    Case {
        name: "integrate",
        run: |[values, rates, ..], u, mask, _| kernels::integrate(values, rates, u[0], mask),
        is_right: |o| o.after[0].is(o.before[0].plus_product(o.before[1], o.uniforms[0])),
        ..add()
    }
}

const fn fast_integrate<T: Reference>() -> Case<T> {
    Case {
        name: "fast::integrate",
        run: |[values, rates, ..], u, mask, _| fast::integrate(values, rates, u[0], mask),
        is_right: |o| {
            let (found, [value, rate, ..], dt) = (o.after[0], o.before, o.uniforms[0]);
            let is_allowed = found.is(value.plus_product(rate, dt))
                || found.is(value.plus_fused_product(rate, dt));
            is_allowed && is_the_same_alone(fast_integrate().run, o)
        },
        ..add()
    }
}

const fn clamp<T: Reference>() -> Case<T> {
    Case {
        name: "clamp",
        columns: 1,
        written: 1,
        is_test: false,
        run: |[values, ..], u, mask, _| kernels::clamp(values, u[0], u[1], mask),
        is_right: |o| o.after[0].bits() == o.before[0].clamped(o.uniforms[0], o.uniforms[1]).bits(),
    }
}

const NORMALIZE_MULTIPLY: Case<f32> = Case {
    name: "normalize_multiply",
    columns: 8,
    written: 4,
    is_test: false,
    run: |[x, y, z, w, a, b, c, d], _, mask, _| {
        kernels::normalize_multiply([x, y, z, w], [a, b, c, d], mask)
    },
    is_right: |o| {
        let [q, r] = bytemuck::cast(o.before);
        let expected = reference::normalize_multiply(q, r);
        (0..4).all(|field| o.after[field].is(expected[field]))
    },
};

const RUN_FAST_NORMALIZE_MULTIPLY: Run<f32> = |[x, y, z, w, a, b, c, d], _, mask, _| {
    fast::normalize_multiply([x, y, z, w], [a, b, c, d], mask)
};

const FAST_NORMALIZE_MULTIPLY: Case<f32> = Case {
    name: "fast::normalize_multiply",
    run: RUN_FAST_NORMALIZE_MULTIPLY,
    is_right: |o| {
        let ([q, r], [found, _]) = (bytemuck::cast(o.before), bytemuck::cast(o.after));
        reference::is_near_normalize_multiply(found, q, r)
            && is_the_same_alone(RUN_FAST_NORMALIZE_MULTIPLY, o)
    },
    ..NORMALIZE_MULTIPLY
};

/// Fast mode leaves a choice of results, but not one that depends on an element's neighbours.
fn is_the_same_alone<T: Reference>(run: Run<T>, observed: &Observed<'_, T>) -> bool {
    let mut row = observed.before;
    let columns = row.each_mut().map(core::slice::from_mut);
    run(columns, observed.uniforms, None, &mut []).is_ok()
        && row
            .iter()
            .zip(observed.after)
            .all(|(alone, after)| alone.is(after))
}

const fn count_down<T: Reference>() -> Case<T> {
    Case {
        name: "custom::count_down",
        is_test: true,
        run: |[left, step, ..], u, mask, out| custom::count_down(left, step, u[0], mask, out),
        is_right: |o| {
            let (sum, floor) = (o.before[0].plus(o.before[1]), o.uniforms[0]);
            let left = if sum.order(floor) == Some(Less) {
                floor
            } else {
                sum
            };
            o.after[0].is(left) && o.bit == matches!(left.order(floor), Some(Less | Equal))
        },
        ..add()
    }
}

const fn transform<T: Reference>() -> Case<T> {
    Case {
        name: "custom::transform",
        columns: 3,
        written: 3,
        is_test: false,
        run: |[x, y, z, ..], &[a, b, c, d, e, f, g, h, i, j, k, l], mask, _| {
            custom::transform(x, y, z, a, b, c, d, e, f, g, h, i, j, k, l, mask)
        },
        is_right: |o| {
            o.uniforms.chunks(4).zip(o.after).all(|(row, after)| {
                after.is((0..3).fold(row[3], |sum, i| sum.plus_product(o.before[i], row[i])))
            })
        },
    }
}

const fn crowded<T: Reference>() -> Case<T> {
    Case {
        name: "custom::crowded",
        columns: 3,
        written: 2,
        is_test: false,
        run: |[a, b, c, ..], u, mask, _| custom::crowded(a, b, c, u[0], mask),
        is_right: |o| {
            let ([a, _, mut last, ..], k) = (o.before, o.uniforms[0]);
            let earlier: [T; 9] = core::array::from_fn(|_| {
                last = a.plus_product(last, k);
                last
            });
            last = a.plus_product(last, k);
            let sum = earlier.iter().rfold(last, |sum, &p| sum.plus_product(p, k));
            o.after[0].is(last) && o.after[1].is(sum)
        },
    }
}

const MIX_EXCEEDS: Case<Q15> = Case {
    name: "custom::mix_exceeds",
    columns: 6,
    written: 1,
    is_test: true,
    run: |[sum, a, b, c, d, limit, ..], u, mask, out| {
        custom::mix_exceeds(sum, a, b, c, d, limit, u[0], mask, out)
    },
    is_right: |o| {
        let sum = (1..5).fold(o.before[0], |sum, i| {
            sum.plus_product(o.before[i], o.uniforms[0])
        });
        o.after[0] == sum && o.bit == (sum > o.before[5])
    },
};
