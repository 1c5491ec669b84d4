//! Integers and bits. These references are in Rust's own integers.

use ecs_kernels::{Px, Q7, Q15, Q30, kernel};

use crate::case::{Mode, Table, cases};
use crate::reference::{Row, Value};

/// Defines and adds the kernel of bitwise operations for each integer.
macro_rules! bitwise {
    ($table:ident: $($int:ident)+) => {$({
        #[kernel]
        fn bitwise(out: [&mut $int; 6], a: &$int, b: &$int, k: $int) {
            out[0] = *a & *b | out[0] & k;
            out[1] = *a ^ *b ^ 0x1234;
            out[2] = *a << 3 ^ *b << 15;
            out[3] = *a >> 1 ^ *b >> 15 ^ k >> 7;
            out[4] = a.wrapping_mul(*b);
            out[5] = a.wrapping_mul(k).wrapping_add(b.wrapping_mul(251));
        }

        $table.format = stringify!($int);
        cases! { $table:
            [bitwise] (writes($int; 6), read($int), read($int), uniform($int)) => |r| {
                let [old, a, b, k] = [r.c[0], r.c[6], r.c[7], r.u[0]].map(|n| n.bits() as $int);
                let results = [
                    (a & b) | (old & k),
                    a ^ b ^ 0x1234,
                    (a << 3) ^ (b << 15),
                    (a >> 1) ^ (b >> 15) ^ (k >> 7),
                    a.wrapping_mul(b),
                    a.wrapping_mul(k).wrapping_add(b.wrapping_mul(251)),
                ];
                set_bits(r, results.map(|result| result as u32));
            };
        }
    })+};
}

pub fn add(table: &mut Table<'_>) {
    bitwise!(table: i16 u16 i32);
    table.format = "mixed";
    cases! { table:
        [casts] (write(i16), write(u16), write(i32), write(i32), write(u8)) => casts_reference;
        [narrow_casts] (write(i16), write(u16), write(u8)) => narrow_casts_reference;
        [toggle] (write(i32)) => |r| set_bits(r, [r.c[0].bits() ^ 77]);
        [float_casts] (write(f32), write(i32)) => float_casts_reference;
        [widened] (write(i32), read(i16), read(i16), uniform(i16)) => widened_reference;
        [rebadge] (write(Q15), write(Px), write(i16), write(Q30), write(i32)) => rebadge_reference;
        [float_bits] (write(f32), write(i32), read(Q7)) => float_bits_reference;
    }
}

fn set_bits<const N: usize>(r: &mut Row, bits: [u32; N]) {
    for (column, bits) in r.c.iter_mut().zip(bits) {
        *column = Value::new(column.format(), bits, Mode::Strict);
    }
}

#[kernel]
fn casts(short: &mut i16, unsigned: &mut u16, a: &mut i32, b: &mut i32, byte: &mut u8) {
    let old_short = *short;
    let old_unsigned = *unsigned;
    *short = *a as i16;
    *unsigned = *b as u16;
    let old_byte = *byte as i32;
    *byte = (*a >> 8) as u8;
    *a = old_short as i32 ^ old_byte;
    *b = old_unsigned as i32;
}

fn casts_reference(r: &mut Row) {
    let [short, unsigned, a, b, byte] = [0, 1, 2, 3, 4].map(|column| r.c[column].steps() as u32);
    set_bits(r, [a, b, short ^ byte, unsigned, a >> 8]);
}

#[kernel]
fn narrow_casts(short: &mut i16, unsigned: &mut u16, byte: &mut u8) {
    let old = *short;
    *short = (*unsigned as i16 >> 2) + *byte as i16;
    *byte = old as u8;
    *unsigned = old as u16 >> 2;
}

fn narrow_casts_reference(r: &mut Row) {
    let [short, unsigned, byte] = [0, 1, 2].map(|column| r.c[column].bits());
    let sum = (unsigned as i16 >> 2) + byte as i16;
    set_bits(r, [sum as u32, short >> 2, short]);
}

#[kernel]
fn float_casts(float: &mut f32, integer: &mut i32) {
    let old = *float;
    *float = *integer as f32;
    *integer = old as i32;
}

fn float_casts_reference(r: &mut Row) {
    let (float, integer) = (r.c[0].float(), r.c[1].steps() as i32);
    set_bits(r, [(integer as f32).to_bits(), float as i32 as u32]);
}

#[kernel]
fn widened(sum: &mut i32, a: &i16, b: &i16, k: i16) {
    *sum = *sum + *a as i32 * *b as i32 + *a as i32 * k as i32;
}

fn widened_reference(r: &mut Row) {
    let [sum, a, b, k] = [r.c[0], r.c[1], r.c[2], r.u[0]].map(|value| value.steps() as i32);
    set_bits(r, [sum.saturating_add(a * b).saturating_add(a * k) as u32]);
}

#[kernel]
fn rebadge(sample: &mut Q15, place: &mut Px, short: &mut i16, fine: &mut Q30, long: &mut i32) {
    let old = sample.to_bits();
    *sample = Q15::from_bits(place.to_bits());
    *place = Px::from_bits(*short);
    *short = old;
    let old = fine.to_bits();
    *fine = Q30::from_bits(*long);
    *long = old;
}

fn rebadge_reference(r: &mut Row) {
    set_bits(r, [1, 2, 0, 4, 3].map(|column| r.c[column].bits()));
}

#[kernel]
fn float_bits(float: &mut f32, bits: &mut i32, noise: &Q7) {
    let old = float.to_bits() as i32;
    *float = f32::from_bits(*bits);
    *bits = old ^ noise.to_bits() as i32;
}

fn float_bits_reference(r: &mut Row) {
    set_bits(r, [r.c[1].bits(), r.c[0].bits() ^ r.c[2].steps() as u32]);
}

/// No kernel may call this in place of the slice's own, or the checks of words fail.
#[allow(dead_code)]
trait Rival {
    fn as_mut_ptr(&mut self) -> *mut u32 {
        core::ptr::dangling_mut()
    }
}

impl<T> Rival for [T; 4] {}

#[kernel]
fn toggle(word: &mut i32) {
    *word ^= 77;
}
