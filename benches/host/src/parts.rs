//! The components of the peers.

use bevy_ecs::component::Component;
use glam::{Mat4, Quat, Vec3};

use crate::cases::DT;

macro_rules! components {
    ($($name:ident($type:ty)),*) => {$(
        #[derive(Component, Clone, Copy)]
        #[allow(dead_code, reason = "some only take room")]
        pub struct $name(pub $type);
    )*};
}

components!(
    Matrix(Mat4),
    Position(Vec3),
    Rotation(Vec3),
    Velocity(Vec3),
    Data(f32),
    Extra(f32),
    Attitude(Quat),
    Speed(f32)
);

/// What makes the archetypes of `frag_iter` differ.
#[derive(Component, Clone, Copy)]
#[allow(dead_code, reason = "it only takes room")]
pub struct Kind<const NUMBER: u8>(pub f32);

/// Marks what is switched off.
#[derive(Component, Clone, Copy)]
pub struct Off;

pub const BODY: (Matrix, Position, Rotation, Velocity) = (
    Matrix(Mat4::IDENTITY),
    Position(Vec3::X),
    Rotation(Vec3::X),
    Velocity(Vec3::X),
);
pub const MOVER: (Position, Velocity) = (BODY.1, BODY.3);
pub const SPINNER: (Attitude, Speed) = (Attitude(Quat::from_xyzw(0.0, 0.0, 0.0, 2.0)), Speed(1.0));

impl Attitude {
    #[inline]
    pub fn spin(&mut self, speed: &Speed) {
        self.0 = self.0.normalize() * Quat::from_rotation_y(speed.0 * DT);
    }
}

/// Calls a macro with the numbers of the 26 kinds.
macro_rules! with_kinds {
    ($each:ident) => {
        $each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25);
    };
}

pub(crate) use with_kinds;
