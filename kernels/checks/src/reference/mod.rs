//! What the documentation promises, worked out without the library's code.

mod estimate;
mod fixed;
mod float;
mod value;

pub use estimate::{ROOT_RANGE, SUM_BOUND, length};
pub use float::FLUSHES;
pub use value::{Value, dot};

use crate::case::{MAX_COLUMNS, MAX_UNIFORMS, Mode};

/// One element of each column. A reference changes it as the kernel should have.
pub struct Row {
    /// The columns, in the order of the arguments.
    pub c: [Value; MAX_COLUMNS],
    /// The uniforms, likewise.
    pub u: [Value; MAX_UNIFORMS],
    /// How many columns there are, which tells a kernel's dimensions.
    pub columns: usize,
    /// What the kernel left in the columns, for a result that builds on an approximate one.
    pub found: [Value; MAX_COLUMNS],
    /// The element's bit in a test's output before the call.
    pub was: bool,
    /// That bit after the call, or `None` if either is right.
    pub bit: Option<bool>,
    pub mode: Mode,
}

impl Row {
    pub fn passes_if(&mut self, condition: bool) {
        self.bit = Some(condition);
    }

    /// Whether the kernel may fuse and approximate.
    pub fn is_loose(&self) -> bool {
        self.mode != Mode::Strict && self.c[0].format().is_float()
    }

    /// The relative error that a root may have, outside strict mode.
    pub fn root_bound(&self) -> f64 {
        if self.mode == Mode::Coarse {
            0.002
        } else {
            1e-6
        }
    }

    /// The root of a number, or of a sum without cancellation.
    pub fn root(&self, square: Value) -> Value {
        if !self.is_loose() {
            return square.sqrt();
        }
        let root = libm::sqrt(square.real());
        let is_promised = root == 0.0 || ROOT_RANGE.contains(&root);
        Value::near(root, root, self.root_bound()).only_if(is_promised)
    }
}
