//! The number formats.

use crate::lanes::{Lanes, backend};

/// A 16-bit fixed-point number from -1 to just under 1, in steps of 2⁻¹⁵.
///
/// ```
/// use ecs_kernels::Q15;
///
/// assert_eq!(Q15::lit("0.25").to_bits(), 0x2000);
/// ```
pub type Q15 = fixed::types::I1F15;

/// A 16-bit fixed-point number of pixels, from -1024 to just under 1024, in steps of 1/32.
pub type Px = fixed::types::I11F5;

/// A number that the kernels work on: `f32` or [`Q15`]. No other type can implement this.
///
/// ```
/// use ecs_kernels::{Element, Error, Q15, integrate};
///
/// fn advance<T: Element>(x: &mut [T], v: &mut [T], a: &[T], dt: T) -> Result<(), Error> {
///     integrate(v, a, dt, None)?;
///     integrate(x, v, dt, None)
/// }
///
/// let (mut x, half) = ([Q15::ZERO], Q15::lit("0.5"));
/// advance(&mut x, &mut [Q15::ZERO], &[half], half)?;
/// assert_eq!(x, [Q15::lit("0.125")]);
/// # Ok::<(), Error>(())
/// ```
pub trait Element:
    Copy + Default + PartialOrd + core::fmt::Debug + Send + Sync + 'static + Sealed
{
}

impl Element for f32 {}
impl Element for Q15 {}

/// What the back ends know of an element. It declares no methods, since those would compete with
/// a user's own wherever `T: Element`.
pub trait Sealed: bytemuck::Pod {
    /// One element, as lanes.
    type ScalarLanes: Lanes<Element = Self>;
    /// The widest lanes that this back end has in Rust.
    type VectorLanes: backend::VectorLanes<Element = Self>;
    /// Whether this is `f32`.
    const IS_F32: bool;
}

impl Sealed for f32 {
    type ScalarLanes = Self;
    type VectorLanes = backend::F32Lanes;
    const IS_F32: bool = true;
}

impl Sealed for Q15 {
    type ScalarLanes = Self;
    type VectorLanes = backend::Q15Lanes;
    const IS_F32: bool = false;
}
