//! Numbers and vectors.
//!
//! | [`Number`], in components | [`Real`], in between | Range of positions | Step |
//! | --- | --- | --- | --- |
//! | `f32` | `f32` | ±524,288, which maps and settings have | |
//! | [`Px`] | [`Fix`] | ±1,024 | 1/32 |
//!
//! Results are the same bits on every target. Lengths are in any unit, and speeds in that unit per
//! second. "Right" is a quarter turn from +x towards +y, as on a screen.

mod fix;
mod number;
mod vector;

pub use ecs_kernels::Px;
pub use fix::{Fix, fix};
pub use number::{Number, Real};
pub use vector::{Point, Rect, Vec2, Vector, point};

pub(crate) use number::Data;
