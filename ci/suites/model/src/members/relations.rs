//! A relation of every kind that the store treats differently.

use ecs_nostd::{ChildOf, Relation};

use super::same_byte;

/// The number of relations.
pub(crate) const RELATIONS: usize = 5;

/// A relation.
pub trait Tie: Relation {
    /// Its number in the model, which follows the order of the schema.
    const NUMBER: u8;

    /// Makes an edge's data.
    fn new(byte: u8) -> Self;
    /// The byte that it stands for: always 0 without data.
    fn byte(&self) -> u8;
}

macro_rules! ties {
    ($($(#[$attribute:meta])* $number:literal $name:ident[$len:literal];)*) => {$(
        #[derive(Relation, Clone, Copy)]
        $(#[$attribute])*
        pub struct $name([u8; $len]);

        impl Tie for $name {
            const NUMBER: u8 = $number;

            fn new(byte: u8) -> Self {
                Self([byte; $len])
            }

            fn byte(&self) -> u8 {
                same_byte(self.0)
            }
        }
    )*};
}

ties! {
    /// Has one target, which takes it along, and can form cycles.
    #[relation(exclusive, despawn_sources)]
    0 HomesOn[1];
    /// Has many targets, and the largest data.
    #[repr(align(8))]
    2 Hears[8];
    /// Has many targets, each of which takes it along.
    #[relation(despawn_sources)]
    3 Needs[2];
    /// A hierarchy that is neither despawned nor instantiated as one.
    #[relation(hierarchy)]
    4 Under[3];
}

impl Tie for ChildOf {
    const NUMBER: u8 = 1;

    fn new(_: u8) -> Self {
        Self
    }

    fn byte(&self) -> u8 {
        0
    }
}

/// `pick!` among all relations, by [`Tie::NUMBER`].
macro_rules! tie {
    ($number:expr, $R:ident => $body:expr) => {{
        use $crate::members::*;
        $crate::pick!(usize::from($number), $R in [
            HomesOn, ecs_nostd::ChildOf, Hears, Needs, Under
        ] => $body)
    }};
}
pub(crate) use tie;
