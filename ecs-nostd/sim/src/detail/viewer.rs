//! What levels of detail are measured from.

use ecs_nostd::Component;

use crate::math::{Fix, Point, Real, Vec2};

/// Makes an entity with a position a viewer, and says what it sees. Its distance counts for what it
/// does not see, too.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[non_exhaustive]
pub enum Viewer {
    /// All round.
    Everything,
    /// A box around it, such as a screen.
    Window {
        /// From its centre to a corner.
        half_size: Point,
    },
    /// A wedge.
    Cone {
        /// The unit vector along its middle.
        direction: Point,
        /// The cosine of the angle from the middle to an edge.
        cosine: Fix,
    },
}

impl Viewer {
    /// Whether it sees what is at `offset` from it.
    #[inline]
    pub fn sees<R: Real>(&self, offset: Vec2<R>) -> bool {
        match *self {
            Self::Everything => true,
            Self::Window { half_size } => {
                offset.x.abs() <= half_size.x.into() && offset.y.abs() <= half_size.y.into()
            }
            Self::Cone { direction, cosine } => {
                offset.dot(direction.cast()) >= offset.length() * cosine.into()
            }
        }
    }
}
