//! One field of a value that postcard has written.

use core::ops::Range;

use crate::snapshot::{Form, MAX_DEPTH, Part, Type};

/// Takes a number of seven bits to a byte. Of one with more than 64 bits, it gives the lowest.
fn number(bytes: &mut &[u8]) -> Option<u64> {
    let digits = bytes.split_off(..=bytes.iter().position(|&byte| byte < 0x80)?)?;
    let push = |high: u64, digit: &u8| high << 7 | u64::from(digit & 0x7f);
    Some(digits.iter().rev().fold(0, push))
}

fn count(bytes: &mut &[u8]) -> Option<usize> {
    number(bytes)?.try_into().ok()
}

/// The values that lie side by side in another: each of some parts, so many times.
#[derive(Clone, Copy)]
struct Inside {
    parts: &'static [Part],
    times: usize,
}

/// Takes what a value has before the values inside it, which for a number or a text is all of it.
fn open(ty: &'static Type, bytes: &mut &[u8]) -> Option<Inside> {
    let (mut parts, mut times, mut own) = (ty.parts, 1, 0);
    match ty.form {
        Form::Bool => own = 1,
        Form::Unsigned | Form::Signed if ty.size == 8 => own = 1,
        Form::Unsigned | Form::Signed => _ = number(bytes)?,
        Form::Float => own = ty.size as usize / 8,
        Form::Char | Form::Text => own = count(bytes)?,
        Form::Entity => _ = (number(bytes)?, number(bytes)?),
        Form::Option | Form::List => times = count(bytes)?,
        Form::Array => times = ty.size as usize,
        Form::Enum => parts = core::slice::from_ref(parts.get(count(bytes)?)?),
        Form::Fixed | Form::Tuple | Form::Struct => {}
    }
    bytes.split_off(..own)?;
    Some(Inside { parts, times })
}

/// Takes whole values. They were written from a value in memory, which bounds the steps.
#[inline(never)]
fn skip(values: Inside, bytes: &mut &[u8]) -> Option<()> {
    // What is left of each level: the parts of this time, and the later times.
    let mut levels = heapless::Vec::<(&[Part], Inside), { MAX_DEPTH + 1 }>::new();
    levels.push((&[], values)).ok()?;
    while let Some((left, later)) = levels.last_mut() {
        if let Some(part) = left.split_off_first() {
            levels.push((&[], open(part.ty, bytes)?)).ok()?;
        } else if let Some(times) = later.times.checked_sub(1) {
            (*left, later.times) = (later.parts, times);
        } else {
            levels.pop();
        }
    }
    Some(())
}

/// The type and the bytes of the field at the end of a [path](super::protocol::Field::path), if the value
/// has that now.
pub(super) fn find(
    mut ty: &'static Type,
    value: &[u8],
    mut path: &[u8],
) -> Option<(&'static Type, Range<usize>)> {
    let rest = &mut &*value;
    while !path.is_empty() {
        let step = count(&mut path)?;
        let Inside { parts, times } = open(ty, rest)?;
        let (part, before) = match ty.form {
            Form::Tuple | Form::Struct => (parts.get(step)?, (parts.get(..step)?, 1)),
            Form::Enum => {
                let variant = ty.parts.get(step)?;
                core::ptr::eq(variant, parts.first()?).then_some((variant, (parts, 0)))?
            }
            _ => (parts.first().filter(|_| step < times)?, (parts, step)),
        };
        let (parts, times) = before;
        skip(Inside { parts, times }, rest)?;
        ty = part.ty;
    }
    let start = value.len() - rest.len();
    skip(open(ty, rest)?, rest)?;
    Some((ty, start..value.len() - rest.len()))
}

/// A key with the order of a number, a `bool` or an enum's variants. Other types, and NaN, have none.
pub(super) fn rank(mut ty: &'static Type, mut bytes: &[u8]) -> Option<u64> {
    const SIGN: u64 = 1 << 63;
    while let (Form::Fixed | Form::Tuple, [only]) = (ty.form, ty.parts) {
        ty = only.ty;
    }
    let signed = |value: i64| value.cast_unsigned() ^ SIGN;
    Some(match (ty.form, ty.size) {
        (Form::Bool, _) | (Form::Unsigned, 8) => (*bytes.first()?).into(),
        (Form::Signed, 8) => signed(bytes.first()?.cast_signed().into()),
        (Form::Unsigned, ..=64) | (Form::Enum, _) => number(&mut bytes)?,
        (Form::Signed, ..=64) => {
            let zigzag = number(&mut bytes)?;
            (zigzag >> 1 ^ (zigzag & 1).wrapping_neg()) ^ SIGN
        }
        (Form::Float, size) => {
            // With its sign in the highest bit.
            let push = |low: u64, &byte: &u8| low >> 8 | u64::from(byte) << 56;
            let bits = bytes.iter().fold(0, push);
            let infinity: u64 = if size == 32 { 0xff << 55 } else { 0x7ff << 52 };
            let magnitude = Some(bits & !SIGN).filter(|&it| it <= infinity)?;
            let magnitude = magnitude.cast_signed();
            signed(if bits < SIGN { magnitude } else { -magnitude })
        }
        _ => return None,
    })
}
