//! Where things are, in hundredths of a tile.

use ecs_nostd::Component;

pub const TOWERS: [Position; 4] = [tile(4, 2), tile(7, 3), tile(3, 5), tile(6, 6)];
/// The corners of the path. Each leg runs along one axis.
const PATH: [Position; 6] = [
    tile(0, 1),
    tile(8, 1),
    tile(8, 4),
    tile(2, 4),
    tile(2, 7),
    tile(10, 7),
];
pub const PATH_LENGTH: u32 = 2800;

#[derive(Component, Clone, Copy, PartialEq)]
pub struct Position {
    x: i32,
    y: i32,
}

impl Position {
    pub fn is_within(self, range: i32, other: Self) -> bool {
        (other.x - self.x).pow(2) + (other.y - self.y).pow(2) <= range.pow(2)
    }

    /// Moves by at most `step` on each axis.
    pub fn approach(&mut self, goal: Self, step: i32) {
        self.x += (goal.x - self.x).clamp(-step, step);
        self.y += (goal.y - self.y).clamp(-step, step);
    }
}

/// The place that lies `distance` along the path.
pub fn on_path(distance: u32) -> Position {
    let (mut position, mut left) = (PATH[0], distance as i32);
    for corner in PATH {
        let leg = (corner.x - position.x).abs() + (corner.y - position.y).abs();
        position.approach(corner, left);
        left = (left - leg).max(0);
    }
    position
}

const fn tile(column: i32, row: i32) -> Position {
    Position {
        x: 100 * column,
        y: 100 * row,
    }
}
