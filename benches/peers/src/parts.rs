//! The components of the peers.

use ecs_target_benches::store;

macro_rules! components {
    ($($(#[$doc:meta])* $name:ident($type:ty))*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[cfg_attr(feature = "bevy_ecs", derive(bevy_ecs::component::Component))]
        pub struct $name(pub $type);
    )*};
}

components! {
    /// Where an entity is.
    Position([f32; 3])
    /// How fast it moves.
    Velocity([f32; 3])
    /// The component that comes and goes.
    Health(u32)
    /// Whether it is switched on.
    Flag(bool)
}

/// The components of entity number `n`.
#[inline]
pub fn body(n: u16) -> (Position, Velocity) {
    let (position, velocity) = store::body(n);
    (Position(position.0), Velocity(velocity.0))
}

/// `p += v * dt`.
#[inline(always)]
pub fn step(Position(p): &mut Position, Velocity(v): &Velocity, dt: f32) {
    p[0] += v[0] * dt;
    p[1] += v[1] * dt;
    p[2] += v[2] * dt;
}
