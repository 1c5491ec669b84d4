//! The box around a body in which there is no wall.

use crate::math::{Fix, Real, Rect, Vec2};

/// A box in 8 bytes. Its unit is 2 to the power of `shift` steps of a [`Fix`], which suits the map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Clearing(Rect<i16>);

impl Clearing {
    /// An empty one.
    pub const NONE: Self = Self::empty(0);
    /// The empty one of a body that a wall has pushed aside in this frame.
    pub const SHIFTED: Self = Self::empty(i16::MIN);

    const fn empty(at: i16) -> Self {
        Self(Rect {
            min: Vec2::new(at, at),
            max: Vec2::new(at, at),
        })
    }

    /// The `shift` for walls with coordinates up to `extent`. The boxes then reach four times as far.
    pub fn shift_for(extent: Fix) -> u32 {
        (u32::BITS - extent.to_bits().unsigned_abs().leading_zeros())
            .saturating_sub(13)
            .min(16)
    }

    /// The largest one that is sure to be inside `area`.
    pub fn within<R: Real>(area: Rect<R>, shift: u32) -> Self {
        let units = |at: R, inwards: i32| {
            let units = (at.to_fix().to_bits() >> (shift % 32)).saturating_add(inwards);
            units.clamp(-i32::from(i16::MAX), i16::MAX.into()) as i16
        };
        Self(Rect {
            min: area.min.map(|at| units(at, 2)),
            max: area.max.map(|at| units(at, -1)),
        })
    }

    /// Whether `area` is inside it.
    #[inline(always)]
    pub fn contains<R: Real>(&self, area: &Rect<R>, shift: u32) -> bool {
        let at = |units: i16| R::from(Fix::from_bits(i32::from(units) << (shift % 32)));
        let Rect { min, max } = self.0;
        area.min.x > at(min.x)
            && area.min.y > at(min.y)
            && area.max.x < at(max.x)
            && area.max.y < at(max.y)
    }
}
