//! The middle lines of lanes.

use crate::math::{Fix, Point, Vec2};

/// A corner of a lane's middle line. [`polyline`] and [`curve`] make them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Vertex {
    pub(super) point: Point,
    /// From the first, along the line.
    pub(super) distance: Fix,
}

impl Vertex {
    /// What to fill an array with, before its real vertices are known.
    pub const ORIGIN: Self = Self {
        point: Vec2::ZERO,
        distance: Fix::ZERO,
    };

    /// Where it is.
    pub const fn point(&self) -> Point {
        self.point
    }
}

/// The line through these points.
pub const fn polyline<const N: usize>(points: [Point; N]) -> [Vertex; N] {
    let mut vertices = [Vertex::ORIGIN; N];
    let (mut at, mut bits) = (0, 0_i32);
    while at < N {
        if at > 0 {
            bits = bits.saturating_add(points[at].distance_to(points[at - 1]).to_bits());
        }
        vertices[at] = Vertex {
            point: points[at],
            distance: Fix::from_bits(bits),
        };
        at += 1;
    }
    vertices
}

/// The cubic Bézier curve with these control points, as a line of `N` vertices, from 2 to 256.
pub const fn curve<const N: usize>(controls: [Point; 4]) -> [Vertex; N] {
    const { assert!(N >= 2 && N <= 256, "a curve has from 2 to 256 vertices") };
    let pieces = N as i64 - 1;
    let mut points = [Vec2::ZERO; N];
    let mut at = 0;
    while at < N {
        let (done, left) = (at as i64, pieces - at as i64);
        let weights = [
            left * left * left,
            3 * left * left * done,
            3 * left * done * done,
            done * done * done,
        ];
        let (mut x, mut y, mut control) = (0, 0, 0);
        while control < 4 {
            x += weights[control] * controls[control].x.to_bits() as i64;
            y += weights[control] * controls[control].y.to_bits() as i64;
            control += 1;
        }
        let whole = pieces * pieces * pieces;
        points[at] = Vec2::new(Fix::quotient(x, whole), Fix::quotient(y, whole));
        at += 1;
    }
    polyline(points)
}
