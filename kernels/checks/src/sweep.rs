//! Runs a kernel over lengths, offsets and masks, and checks every element and its surroundings.
//!
//! The columns repeat the rows of a batch that has passed the reference. Each row must give the
//! same result again wherever it is, which also holds approximations to one answer.

use core::array;
use core::ops::Range;

use crate::batch::{Batch, ROWS};
use crate::case::{Case, MAX_COLUMNS, no_columns};
use crate::inputs::{Pattern, Rng, bit};
use crate::{Effort, Failure, ensure};

const MAX_SHORT_LEN: usize = 130;
const MAX_LEN: usize = 1055;
/// They shrink to what the pool holds.
const LONG_LENS: [usize; 3] = [256, 521, MAX_LEN];
/// The longest mask, and a word that must be ignored.
const WORDS: usize = MAX_LEN.div_ceil(32) + 1;

/// The least bytes on each side of a column that must not change.
const GUARD: usize = 16;
/// A column starts fewer bytes than this after its guard.
const OFFSETS: usize = 16;
/// The most bytes that a column takes beyond its elements.
const MARGIN: usize = 2 * GUARD + OFFSETS + 4;

#[derive(Clone, Copy)]
enum Offsets {
    /// Every column is word-aligned.
    Zero,
    /// Each is one number past that.
    One,
    Random,
}

const SCENARIOS: [(Pattern, Offsets); 11] = [
    (Pattern::None, Offsets::Zero),
    (Pattern::Random, Offsets::Random),
    (Pattern::Full, Offsets::Random),
    (Pattern::None, Offsets::One),
    (Pattern::Sparse, Offsets::Random),
    (Pattern::Exact, Offsets::Zero),
    (Pattern::Runs, Offsets::Random),
    (Pattern::None, Offsets::Random),
    (Pattern::Random, Offsets::Zero),
    (Pattern::Empty, Offsets::Random),
    (Pattern::Runs, Offsets::One),
];

pub fn run(case: &Case, effort: Effort, pool: &mut [u32]) -> Result<(), Failure> {
    let columns = case.columns().len();
    let element_bytes: usize = (0..columns).map(|column| case.bytes(column, 1)).sum();
    let room = (size_of_val(pool) - columns * MARGIN) / element_bytes;
    ensure(room >= MAX_SHORT_LEN, "the pool is too small", room, 0)?;

    let mut rng = Rng::new(0);
    let mut batch = Batch::new(case);
    let mut scenarios = SCENARIOS.iter().cycle();
    // A large struct makes each call long.
    let calls = effort
        .calls_per_len
        .div_ceil(case.signature.fields.div_ceil(8));
    for len in (0..=MAX_SHORT_LEN).chain(LONG_LENS.map(|len| len.min(room))) {
        if len % effort.lens_per_batch == 0 {
            batch.draw(&mut rng);
            batch.check()?;
        }
        for &scenario in scenarios.by_ref().take(calls) {
            call(&batch, len, scenario, pool, &mut rng)?;
        }
    }
    batch.was_telling()
}

/// What the pool holds at `index` outside the columns.
fn guard_byte(index: usize) -> u8 {
    (index as u8).wrapping_mul(167) ^ 0x3c
}

fn guards(column: &Range<usize>) -> impl Iterator<Item = usize> {
    (column.start - GUARD..column.start).chain(column.end..column.end + GUARD)
}

/// Where in the pool each column lies.
fn lay_out(
    case: &Case,
    len: usize,
    offsets: Offsets,
    rng: &mut Rng,
) -> [Range<usize>; MAX_COLUMNS] {
    let mut free = 0_usize;
    array::from_fn(|column| {
        let Some(format) = case.columns().get(column) else {
            return 0..0;
        };
        let offset = match offsets {
            Offsets::Zero => 0,
            Offsets::One => format.size(),
            Offsets::Random => rng.below(OFFSETS) & !(format.size() - 1),
        };
        let start = free.next_multiple_of(4) + GUARD + offset;
        let end = start + case.bytes(column, len);
        free = end + GUARD;
        start..end
    })
}

fn next_row(row: usize) -> usize {
    if row + 1 < ROWS { row + 1 } else { 0 }
}

/// Makes and checks one call.
fn call(
    batch: &Batch<'_>,
    len: usize,
    (pattern, offsets): (Pattern, Offsets),
    pool: &mut [u32],
    rng: &mut Rng,
) -> Result<(), Failure> {
    let case = batch.case;
    let pool: &mut [u8] = bytemuck::cast_slice_mut(pool);
    let places = lay_out(case, len, offsets, rng);
    let places = &places[..case.columns().len()];
    let first_row = rng.below(ROWS);

    for index in places.iter().flat_map(guards) {
        pool[index] = guard_byte(index);
    }
    let (mut columns, mut rest, mut taken) = (no_columns(), &mut *pool, 0);
    for (column, place) in places.iter().enumerate() {
        (columns[column], rest) = rest[place.start - taken..].split_at_mut(place.len());
        taken = place.end;
        case.columns()[column].store(columns[column], &batch.before[column], first_row);
    }

    // Half of the calls get a mask and an output with a word to spare.
    let words = len.div_ceil(32) + rng.below(2);
    let (mut on, mut out) = ([0; WORDS], [0; WORDS]);
    pattern.fill(&mut on[..words], len, rng);
    out[..=len.div_ceil(32)].fill_with(|| rng.word());
    let mut expected_out = out;
    if case.signature.is_test {
        let mut row = first_row;
        for index in 0..len {
            let was = bit(&batch.bits_before, row);
            let is = if bit(&on, index) {
                bit(&batch.bits_after, row)
            } else {
                was
            };
            set_bit(&mut out, index, was);
            set_bit(&mut expected_out, index, is);
            row = next_row(row);
        }
    }

    let mask = (pattern != Pattern::None).then_some(&on[..words]);
    let result = case.call(columns, &batch.uniforms, mask, &mut out[..words]);
    ensure(result.is_ok(), "a valid call was refused", len, 0)?;

    for (column, place) in places.iter().enumerate() {
        let is_guarded = guards(place).all(|index| pool[index] == guard_byte(index));
        ensure(is_guarded, "a byte beside this column changed", len, column)?;
        check_column(batch, column, &pool[place.clone()], &on, first_row)
            .map_err(|failure| Failure { len, ..failure })?;
    }
    for word in 0..=len.div_ceil(32) {
        let wrong = out[word] ^ expected_out[word];
        let index = 32 * word + wrong.trailing_zeros() as usize;
        ensure(wrong == 0, "this output bit is wrong", len, index)?;
    }
    Ok(())
}

fn set_bit(words: &mut [u32], index: usize, value: bool) {
    words[index / 32] ^= u32::from(bit(words, index) != value) << (index % 32);
}

fn check_column(
    batch: &Batch<'_>,
    column: usize,
    bytes: &[u8],
    on: &[u32; WORDS],
    first_row: usize,
) -> Result<(), Failure> {
    let (format, fields) = (batch.case.columns()[column], batch.case.signature.fields);
    let sides = [&batch.before[column], &batch.after[column]];
    let (mut row, mut index, mut field, mut refused) = (first_row, 0, 0, 0);
    let position = format.find_refused(bytes, |found| {
        let is_on = bit(on, index);
        let expected = sides[usize::from(is_on)][row];
        if found != expected {
            let is_free = is_on && batch.exact_rows[column] >> row & 1 == 0;
            if !(is_free && format.is_nan(found) && format.is_nan(expected)) {
                refused = found;
                return false;
            }
        }
        row = next_row(row);
        field += 1;
        if field == fields {
            (index, field) = (index + 1, 0);
        }
        true
    });
    if position.is_none() {
        return Ok(());
    }
    let is_on = bit(on, index);
    let what = if is_on {
        "a result depends on its position, the length or the mask"
    } else {
        "an element that is off changed"
    };
    let failure = batch.failure(what, row, column, [sides[usize::from(is_on)][row], refused]);
    Err(Failure { index, ..failure })
}
