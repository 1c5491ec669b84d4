//! A few elements that go through a kernel together, and then one by one through its reference.

use core::array;

use crate::case::{Case, MAX_COLUMNS, MAX_UNIFORMS, Mode, Uniforms, no_columns};
use crate::format::Format;
use crate::inputs::{Rng, Style, bit};
use crate::reference::{Row, Value, length};
use crate::{Failure, ensure};

/// A prime, so that a column of repeated rows puts each of them in every lane.
pub const ROWS: usize = 37;
/// Room for the rows in whole structs, of 40 fields at most.
const CELLS: usize = 2 * ROWS;

type Numbers = [[u32; ROWS]; MAX_COLUMNS];

pub struct Batch<'a> {
    pub case: &'a Case,
    pub uniforms: Uniforms,
    pub before: Numbers,
    pub after: Numbers,
    /// Each row's bit in a test's output.
    pub bits_before: [u32; 2],
    pub bits_after: [u32; 2],
    /// For each column, the rows in which a NaN must have the bits that it has in `after`.
    pub exact_rows: [u64; MAX_COLUMNS],
    pub tally: Tally,
}

/// What the reference has said of all the rows so far.
#[derive(Default)]
pub struct Tally {
    rows: u32,
    unspecified_rows: u32,
    passed_rows: u32,
    /// The loosest bound on any result, and the worst error among the results that have it.
    pub bound_and_error: (f64, f64),
}

impl<'a> Batch<'a> {
    pub fn new(case: &'a Case) -> Self {
        Self {
            case,
            uniforms: [0; MAX_UNIFORMS],
            before: [[0; ROWS]; MAX_COLUMNS],
            after: [[0; ROWS]; MAX_COLUMNS],
            bits_before: [0; 2],
            bits_after: [0; 2],
            exact_rows: [0; MAX_COLUMNS],
            tally: Tally::default(),
        }
    }

    /// Draws new inputs.
    pub fn draw(&mut self, rng: &mut Rng) {
        let (columns, uniforms) = (self.case.columns(), self.case.uniforms());
        let shared = Style::random(rng);
        for (uniform, &format) in self.uniforms.iter_mut().zip(uniforms) {
            *uniform = shared.number(format, rng);
        }
        if self.case.is("spin") {
            make_unit(&mut self.uniforms[..3]);
        }
        for row in 0..ROWS {
            let style = [shared, Style::random(rng)][row % 2];
            for (column, &format) in columns.iter().enumerate() {
                self.before[column][row] = style.number(format, rng);
            }
        }
        if self.case.is("overlaps") && rng.below(4) > 0 {
            self.make_boxes();
        }
        // Random numbers would seldom be equal to a limit or to each other, or one step away.
        for row in (0..ROWS).step_by(5) {
            let (column, other) = (rng.below(columns.len()), rng.below(columns.len()));
            let (format, bits) = match rng.below(uniforms.len() + 1) {
                0 => (columns[other], self.before[other][row]),
                nth => (uniforms[nth - 1], self.uniforms[nth - 1]),
            };
            if format == columns[column] {
                let step = [0, 0, 1, u32::MAX][rng.below(4)];
                self.before[column][row] = format.truncate(bits.wrapping_add(step));
            }
        }
        self.bits_before = [rng.word(), rng.word()];
    }

    /// Makes sizes positive, and puts the uniform box round the origin. Few random boxes overlap.
    fn make_boxes(&mut self) {
        let (format, axes) = (self.case.columns()[0], self.case.columns().len() / 2);
        let magnitude = |bits| Value::new(format, bits, Mode::Strict).abs();
        for axis in 0..axes {
            self.uniforms[axis] = (-magnitude(self.uniforms[axis])).bits();
            let sizes = self.before[axes + axis].iter_mut();
            for bits in sizes.chain([&mut self.uniforms[axes + axis]]) {
                *bits = magnitude(*bits).bits();
            }
        }
    }

    /// Runs the kernel on the rows, without a mask.
    pub fn run(&mut self) -> Result<(), Failure> {
        let case = self.case;
        let len = ROWS.div_ceil(case.signature.fields);
        let mut memory = [[0_u32; CELLS]; MAX_COLUMNS];
        let mut columns = no_columns();
        for (column, (format, cells)) in case.columns().iter().zip(&mut memory).enumerate() {
            columns[column] = &mut bytemuck::cast_slice_mut(cells)[..case.bytes(column, len)];
            format.store(columns[column], &self.before[column], 0);
        }
        self.bits_after = self.bits_before;
        let result = case.call(columns, &self.uniforms, None, &mut self.bits_after);
        for ((format, cells), after) in case.columns().iter().zip(&memory).zip(&mut self.after) {
            let mut after = after.iter_mut();
            format.find_refused(bytemuck::cast_slice(cells), |bits| {
                after.next().map(|cell| *cell = bits).is_some()
            });
        }
        ensure(result.is_ok(), "a valid call was refused", len, 0)
    }

    /// Runs the kernel, and compares each row with the reference.
    pub fn check(&mut self) -> Result<(), Failure> {
        self.run()?;
        let (case, columns) = (self.case, self.case.columns());
        let value = |formats: &[Format], index: usize, bits| match formats.get(index) {
            Some(&format) => Value::new(format, bits, case.mode),
            None => Value::Nan,
        };
        let mut row = Row {
            c: [Value::Nan; MAX_COLUMNS],
            u: array::from_fn(|index| {
                value(case.uniforms(), index, self.uniforms[index]).uniform(true)
            }),
            columns: columns.len(),
            found: [Value::Nan; MAX_COLUMNS],
            was: false,
            bit: None,
            mode: case.mode,
        };
        self.exact_rows = [0; MAX_COLUMNS];
        for index in 0..ROWS {
            for column in 0..columns.len() {
                row.c[column] = value(columns, column, self.before[column][index]);
                row.found[column] = value(columns, column, self.after[column][index]);
            }
            row.was = bit(&self.bits_before, index);
            row.bit = Some(row.was);
            (case.reference)(&mut row);
            self.judge(&row, index)?;
        }
        Ok(())
    }

    fn judge(&mut self, row: &Row, index: usize) -> Result<(), Failure> {
        let mut is_specified = row.bit.is_some();
        for (column, &format) in self.case.columns().iter().enumerate() {
            let found = self.after[column][index];
            let is_right = match row.c[column] {
                Value::Nan => format.is_nan(found),
                Value::Near(estimate) => match estimate.error(row.found[column].real()) {
                    Some(error) => {
                        if (estimate.bound, error) > self.tally.bound_and_error {
                            self.tally.bound_and_error = (estimate.bound, error);
                        }
                        error <= estimate.bound
                    }
                    None => {
                        is_specified = false;
                        true
                    }
                },
                exact => {
                    self.exact_rows[column] |= 1 << index;
                    exact.format() == format && exact.bits() == found
                }
            };
            if !is_right {
                let expected = match row.c[column] {
                    Value::Near(near) if format.is_float() => (near.exact as f32).to_bits(),
                    Value::Near(near) => format.truncate(libm::round(near.exact) as i32 as u32),
                    exact => exact.bits(),
                };
                return Err(self.failure("a wrong result", index, column, [expected, found]));
            }
        }
        let passed = bit(&self.bits_after, index);
        if row.bit == Some(!passed) {
            let bits = [!passed, passed].map(u32::from);
            return Err(self.failure("a wrong bit", index, 0, bits));
        }
        self.tally.rows += 1;
        self.tally.unspecified_rows += u32::from(!is_specified);
        self.tally.passed_rows += u32::from(passed);
        Ok(())
    }

    /// Fails if the inputs so far have left the reference little to say.
    pub fn was_telling(&self) -> Result<(), Failure> {
        let Tally { rows, .. } = self.tally;
        let is_specified = self.tally.unspecified_rows < rows / 2;
        ensure(is_specified, "most results were unspecified", 0, 0)?;
        let has_both = (1..rows).contains(&self.tally.passed_rows);
        ensure(has_both, "every element got the same bit", 0, 0)
    }

    pub fn failure(
        &self,
        what: &'static str,
        row: usize,
        column: usize,
        [expected, found]: [u32; 2],
    ) -> Failure {
        let columns = self.before[..self.case.columns().len()].iter();
        let uniforms = &self.uniforms[..self.case.uniforms().len()];
        let inputs = columns
            .map(|rows| rows[row])
            .chain(uniforms.iter().copied());
        Failure {
            what,
            len: ROWS,
            index: row,
            column,
            expected,
            found,
            inputs: inputs.collect(),
        }
    }
}

/// Gives an `f32` axis a length of 1.
fn make_unit(axis: &mut [u32]) {
    let fields: [Value; 3] = array::from_fn(|i| Value::of(f32::from_bits(axis[i])));
    let length = length(&fields);
    for (index, field) in fields.into_iter().enumerate() {
        let fallback = [0.6, 0.0, -0.8][index];
        let unit = length.is_normal().then(|| (field.real() / length) as f32);
        axis[index] = unit.unwrap_or(fallback).to_bits();
    }
}
