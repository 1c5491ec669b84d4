//! Bodies that are also compiled as plain Rust, which is then their reference.

use ecs_kernels::kernel;

use crate::case::{Mode, Table, cases};
use crate::reference::{FLUSHES, Row, Value};

const GAIN: f32 = 1.5;
const SHIFT: u32 = 3;
const LIMITS: [i16; 2] = [-900, 1200];
const COUNT: usize = 3;
const TENTH: f64 = 0.1;
const CURVE: [u8; 5] = [0, 10, 40, 90, 255];

/// Defines each kernel, and adds it with the same function for its reference. Each column is `&mut`.
macro_rules! as_in_rust {
    ($(fn $name:ident($($column:ident: &mut $ty:ident),+) $body:block)+) => {
        $(#[kernel] fn $name($($column: &mut $ty),+) $body)+

        pub fn add(table: &mut Table<'_>) {
            table.format = "Rust";
            $({
                #[allow(clippy::all, reason = "they are written as a newcomer might")]
                fn plain($($column: &mut $ty),+) $body

                cases! { table: [$name] ($(write($ty)),+) => |row| {
                    let mut cells = row.c.into_iter();
                    $(let mut $column: $ty = number(cells.next());)+
                    plain($(&mut $column),+);
                    set(row, &[$(bytemuck::bytes_of(&$column)),+]);
                }; }
            })+
        }
    };
}

fn number<T: bytemuck::Pod>(cell: Option<Value>) -> T {
    let bytes = cell.map_or(0, Value::bits).to_le_bytes();
    bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()])
}

fn set(row: &mut Row, columns: &[&[u8]]) {
    let is_tiny = |value: &Value| {
        value.format().is_float() && value.bits() << 1 != 0 && value.float().abs() < 1e-15
    };
    let may_flush = FLUSHES && row.c[..columns.len()].iter().any(is_tiny);
    for (cell, bytes) in row.c.iter_mut().zip(columns) {
        let bits = bytes
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
        *cell = match cell.format() {
            _ if may_flush => Value::UNSPECIFIED,
            format if format.is_nan(bits) => Value::Nan,
            format => Value::new(format, bits, Mode::Strict),
        };
    }
}

/// The methods that `core` lacks.
#[allow(dead_code, reason = "a host has those of `std`")]
trait Maths: Sized {
    fn floor(self) -> f32;
    fn ceil(self) -> f32;
    fn round(self) -> f32;
    fn trunc(self) -> f32;
}

macro_rules! maths {
    ($($name:ident() = $function:ident),+) => {
        impl Maths for f32 {
            $(fn $name(self) -> f32 { libm::$function(self) })+
        }
    };
}

maths!(
    floor() = floorf,
    ceil() = ceilf,
    round() = roundf,
    trunc() = truncf
);

as_in_rust! {
    fn cell_index(index: &mut u16, row: &mut u8, column: &mut u8) {
        *index = *row as u16 * 16 + u16::from(*column);
        *row = row.saturating_mul(*column).wrapping_add(*column / 3 * 2);
        *column = !*column % 10;
    }

    fn folded(x: &mut f32, y: &mut f32) {
        *x = *x * (1.0 - 0.999) + -GAIN * 2.0 * core::f32::consts::PI;
        *y = y.clamp(-2.0, 3.0).max(*x).min(f32::MAX) * y.signum();
    }

    fn roundings(a: &mut f32, b: &mut f32, c: &mut f32, d: &mut f32) {
        (*a, *b, *c, *d) = (a.floor(), b.ceil(), c.round(), d.trunc());
    }

    fn truncations(x: &mut f32, byte: &mut u8, short: &mut i16, word: &mut u32) {
        let old = *x * 40.0;
        *x = *word as f32 + f32::from(*short);
        (*byte, *short, *word) = (old as u8, old as i16, (old * 1e7) as u32);
    }

    fn envelope(level: &mut i16, stage: &mut u8) {
        const ATTACK: i16 = 700;
        fn decay(level: i16, shift: u32) -> i16 {
            if level < 0 {
                return 0;
            }
            level - (level >> shift)
        }
        if *stage > 200 {
            *stage = 0;
            return;
        }
        *level = match (*stage % 8, *level > LIMITS[1]) {
            (0, _) => level.saturating_add(ATTACK),
            (1 | 2, true) => decay(*level, SHIFT),
            (step @ 3..=5, false) if *level > LIMITS[0] => *level / (step as i16 + 1),
            (6, _) => return,
            _ => level.saturating_neg(),
        };
        *stage += 1 + (*level & 1 == 0) as u8;
    }

    fn looked_up(level: &mut u8, other: &mut i16) {
        let steps = [3, -5, 7];
        for bit in 0..3 {
            if *level >> bit & 7 == 7 {
                return;
            }
            *other = other.wrapping_add(steps[*level as usize % 3]);
        }
        *level = CURVE[(*level as usize / 40).min(CURVE.len() - 1)];
    }

    fn words(a: &mut u32, b: &mut u32, c: &mut i32) {
        let mean = (*a as i64 + *b as i64) / 2;
        *c = if *b == 0 { *c } else { (*a / *b) as i32 ^ (c.rem_euclid(1000) << (*b & 15)) };
        *a = a.saturating_mul(*b & 0xff).saturating_sub(*b >> (*a % 32));
        *b = mean as u32;
    }

    fn bit_masks(flags: &mut u32, n: &mut u8, x: &mut f32) {
        let mut high = 0xF000_0000;
        for i in 0..7 {
            high <<= 1;
            if i + 1 < CURVE.len() {
                *n ^= CURVE[i + 1];
            }
        }
        *flags = (*flags & !0x0F & !(1 << (*n % 32)) | 3 << (*n & 7)) ^ high >> 8 ^ (TENTH * 4294967296.0) as u32;
        *n = match (*n as usize % COUNT, x.to_bits() >> 28) {
            (0, _) | (_, 0) => (*n as i8).rem_euclid(-128) as u8,
            (_, top) => top as u8,
        };
        *x = -*x;
    }

    fn unsigned_lanes(a: &mut u32, b: &mut u32) {
        (*a, *b) = (a.saturating_add(*b).max(7) >> 3, if *a > *b { *a - *b } else { a.wrapping_mul(*b).min(*b) });
    }
}
