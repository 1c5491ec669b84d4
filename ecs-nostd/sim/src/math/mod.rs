//! Numbers and vectors.
//!
//! | [`Number`], in components | [`Real`], in between | Range of positions | Step |
//! | --- | --- | --- | --- |
//! | `f32` | `f32` | ±524,288, which maps and settings have | |
//! | [`I16F16`] | [`Fix`] | ±32,768 | 1/65,536, and 1/4,096 in what is computed |
//! | [`Px`] | [`Fix`] | ±1,024 | 1/32 |
//!
//! Results are the same bits on every target. Lengths are in any unit, and speeds in that unit per
//! second. "Right" is a quarter turn from +x towards +y, as on a screen.

mod fix;
mod number;
mod vector;
mod wide;

pub use ecs_kernels::{I16F16, Px};
pub use fix::{Fix, fix};
pub use number::{Number, Real};
pub use vector::{Point, Rect, Vec2, Vector, point};

pub(crate) use number::Data;
