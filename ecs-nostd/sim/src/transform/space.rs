//! Transforms in space.

use core::array::from_fn;

use ecs_nostd::Component;

use super::Transform;
use crate::math::{Real, fix};

/// Scales, then turns, then shifts.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(clone)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[cfg_attr(feature = "snapshot", serde(bound = ""))]
pub struct Transform3<R: Real> {
    /// The shift.
    pub translation: [R; 3],
    /// A unit quaternion, as x, y, z and w.
    pub rotation: [R; 4],
    /// The factor.
    pub scale: R,
}

fn cross<R: Real>([ax, ay, az]: [R; 3], [bx, by, bz]: [R; 3]) -> [R; 3] {
    [
        R::product([ay, -az], [bz, by]),
        R::product([az, -ax], [bx, bz]),
        R::product([ax, -ay], [by, bx]),
    ]
    .map(R::from_product)
}

impl<R: Real> Transform3<R> {
    /// Only shifts.
    pub const fn at(translation: [R; 3]) -> Self {
        Self {
            translation,
            rotation: [R::ZERO, R::ZERO, R::ZERO, R::ONE],
            scale: R::ONE,
        }
    }

    /// The same with a rotation of so many turns about the unit vector `axis`. About z, a quarter
    /// turn takes x to y.
    pub fn with_rotation(self, axis: [R; 3], turns: R) -> Self {
        let [sine, cosine] = R::sin_cos(turns * const { fix(0.5) }.into());
        let [x, y, z] = axis.map(|field| field * sine);
        Self {
            rotation: [x, y, z, cosine],
            ..self
        }
    }

    /// Where `point` ends up.
    pub fn apply(&self, point: [R; 3]) -> [R; 3] {
        let [axis @ .., w] = self.rotation;
        let point = point.map(|field| field * self.scale);
        let twice = cross(axis, point).map(|field| field + field);
        let again = cross(axis, twice);
        from_fn(|at| point[at] + twice[at] * w + again[at] + self.translation[at])
    }
}

impl<R: Real> Transform for Transform3<R> {
    const SYSTEM: &'static str = "propagate 3D";

    fn then(&self, child: &Self) -> Self {
        let ([a @ .., a_w], [b @ .., b_w]) = (self.rotation, child.rotation);
        let across = cross(a, b);
        let [x, y, z] =
            from_fn(|at| R::from_product(R::product([a_w, b_w], [b[at], a[at]])) + across[at]);
        let w = a_w * b_w - a[0] * b[0] - a[1] * b[1] - a[2] * b[2];
        Self {
            translation: self.apply(child.translation),
            rotation: [x, y, z, w],
            scale: self.scale * child.scale,
        }
    }
}
