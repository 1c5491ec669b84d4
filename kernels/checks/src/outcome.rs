//! What the checks report.

use core::fmt;

/// The result of one check of one kernel.
#[derive(Debug)]
pub struct Outcome {
    /// The kind of check.
    pub check: &'static str,
    /// The kernel.
    pub kernel: &'static str,
    /// Its number format, and any other generic arguments.
    pub format: &'static str,
    /// The first failure, if any. Runs are deterministic, so it recurs.
    pub result: Result<(), Failure>,
}

/// What went wrong, and where.
#[derive(Default)]
pub struct Failure {
    /// What was not as it should be.
    pub what: &'static str,
    /// The length of the slices.
    pub len: usize,
    /// The element, word or column at fault.
    pub index: usize,
    /// For a wrong result, its column.
    pub column: usize,
    /// For a wrong result, the bits that it should have had, or been near.
    pub expected: u32,
    /// For a wrong result, its bits.
    pub found: u32,
    /// For a wrong result, what it came from.
    pub inputs: Inputs,
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} (length {}, index {})",
            self.what, self.len, self.index
        )?;
        if self.expected != self.found {
            write!(f, ": {:x} instead of {:x}", self.found, self.expected)?;
        }
        if self.inputs.len > 0 {
            let inputs = &self.inputs.bits[..self.inputs.len];
            write!(f, " in column {}, from {inputs:x?}", self.column)?;
        }
        Ok(())
    }
}

/// The bits of one element in each column and then of the uniforms, as far as there is room.
#[derive(Debug, Default)]
pub struct Inputs {
    bits: [u32; 15],
    len: usize,
}

impl FromIterator<u32> for Inputs {
    fn from_iter<I: IntoIterator<Item = u32>>(numbers: I) -> Self {
        let mut inputs = Self::default();
        for (slot, bits) in inputs.bits.iter_mut().zip(numbers) {
            *slot = bits;
            inputs.len += 1;
        }
        inputs
    }
}

/// The worst error that was found in an approximation.
#[derive(Clone, Copy, Debug)]
pub struct Accuracy {
    /// The kernel.
    pub kernel: &'static str,
    /// Its number format, and any other generic arguments.
    pub format: &'static str,
    /// The error, in the unit of the documented bound: steps, a share of a length, or absolute.
    pub error: f32,
    /// That bound.
    pub bound: f32,
}

impl fmt::Display for Accuracy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            kernel,
            format,
            error,
            bound,
        } = self;
        write!(
            f,
            "worst error of {kernel}<{format}>: {error:.2e} of {bound:.0e} allowed"
        )
    }
}

pub fn ensure(holds: bool, what: &'static str, len: usize, index: usize) -> Result<(), Failure> {
    if holds {
        Ok(())
    } else {
        Err(Failure {
            what,
            len,
            index,
            ..Failure::default()
        })
    }
}
