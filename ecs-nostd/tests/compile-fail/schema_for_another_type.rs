//! Were the impls kept without their struct, this `Game` would make any world `Send`.

use ecs_nostd::*;

struct Game;

schema! { #[cfg(false)] Game: }
schema! { #[cfg_attr(true, cfg(false))] Game: }

fn tick(_: World<Game>) {}

fn main() {}
