//! Loads and stores of vectors, which widen and narrow where a column is narrower than a lane.

#![allow(missing_docs, clippy::missing_safety_doc)]

use bytemuck::{Pod, cast};
use wide::{i8x16, i16x8, i16x16, i32x8, u8x16, u16x8};

use super::vectors::{Bits8, Bits16, Bits32};

/// Which lanes a store changes. It writes the old bits back to the others. A column needs only the
/// alignment of its elements.
#[derive(Clone, Copy)]
pub struct Access(Option<u32>);

impl Access {
    pub(super) const ALL: Self = Self(None);

    #[inline(always)]
    pub(super) fn only(bits: u32) -> Self {
        Self(Some(bits))
    }
}

/// Declares a load and a store for each kind of column, by how a part of the vector is converted.
macro_rules! accesses {
    ($bits:ty, $part:ty, $lanes:ident; $($load:ident $(, $store:ident)?: $held:ty, $widen:expr $(, $narrow:expr)?;)*) => {
        $(
            #[inline(always)]
            pub unsafe fn $load<T>(_: Access, at: &mut *mut T, advances: bool) -> $bits {
                // SAFETY: the caller promises a vector's elements, and any bytes are valid here.
                let held = unsafe { pass::<_, [$held; parts::<$bits, $part>()]>(at, advances).read_unaligned() };
                cast::<[$part; parts::<$bits, $part>()], _>(each(held, $widen))
            }

            $(
                #[inline(always)]
                pub unsafe fn $store<T>(access: Access, at: &mut *mut T, advances: bool, mut lanes: $bits) {
                    // SAFETY: the caller promises a vector's elements, which nothing else accesses.
                    unsafe {
                        if let Some(bits) = access.0 {
                            // If the compiler sees a selection, it makes a masked store of it, which
                            // takes several times as long on some AMD processors.
                            let on = core::hint::black_box(super::super::vectors::$lanes::from_bitmask(bits));
                            lanes = crate::inlined::select(on, lanes, $load(access, at, false));
                        }
                        let parts: [$part; parts::<$bits, $part>()] = cast(lanes);
                        pass::<_, [$held; _]>(at, advances).write_unaligned(each(parts, $narrow));
                    }
                }
            )?
        )*
    };
}

const fn parts<Whole, Part>() -> usize {
    size_of::<Whole>() / size_of::<Part>()
}

/// The `V` at a pointer, which moves past it if it `advances`.
#[inline(always)]
fn pass<T, V>(at: &mut *mut T, advances: bool) -> *mut V {
    core::mem::replace(
        at,
        at.wrapping_byte_add(usize::from(advances) * size_of::<V>()),
    )
    .cast()
}

/// `array::map` of one part or two, which is inlined at every opt-level.
#[inline(always)]
pub(super) fn each<A: Copy, B: Copy, const N: usize>(
    parts: [A; N],
    convert: impl Fn(A) -> B,
) -> [B; N] {
    let mut converted = [convert(parts[0]); N];
    converted[N - 1] = convert(parts[N - 1]);
    converted
}

/// Eight bytes, in the low half of a vector.
#[inline(always)]
fn padded<T: Pod>(bytes: u64) -> T {
    cast([bytes, 0])
}

pub mod signed8 {
    use super::*;

    accesses! { Bits8, Bits8, signed8;
        load, store: Bits8, cast, cast;
    }
}

pub mod signed16 {
    use super::*;

    accesses! { Bits16, Bits16, signed16;
        load, store: Bits16, cast, cast;
    }
    accesses! { Bits16, i16x16, signed16;
        load_i8, store_8: i8x16, i16x16::from_i8x16, i8x16::from_i16x16_truncate;
        load_u8: u8x16, i16x16::from;
    }
}

pub mod signed32 {
    use super::*;

    accesses! { Bits32, Bits32, signed32;
        load, store: Bits32, cast, cast;
    }
    accesses! { Bits32, i32x8, signed32;
        load_i16, store_16: i16x8, i32x8::from_i16x8, i16x8::from_i32x8_truncate;
        load_u16: u16x8, i32x8::from_u16x8;
        load_i8, store_8: u64, |bytes| (from_bytes(bytes) << 24) >> 24, to_bytes;
        load_u8: u64, from_bytes;
    }

    #[inline(always)]
    fn from_bytes(bytes: u64) -> i32x8 {
        i32x8::from_i16x8(i16x8::from_u8x16_low(padded(bytes)))
    }

    #[inline(always)]
    fn to_bytes(lanes: i32x8) -> u64 {
        let halves = i16x8::from_i32x8_saturate(lanes & crate::inlined::splat::<i32x8>(0xff));
        cast::<_, [u64; 2]>(u8x16::narrow_i16x8(halves, halves))[0]
    }
}
