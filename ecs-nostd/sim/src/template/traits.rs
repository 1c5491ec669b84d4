//! Traits for components of any type.

use core::marker::PhantomData;

use super::{Components, Trait};

/// Gives each entity clones of a tuple of components.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Adds<C>(pub C);

impl<C: Components + Clone + Sync> Trait for Adds<C> {
    type Components = C;
    type Shared = ();
    type Requires = ();

    fn build(&self) -> (C, ()) {
        (self.0.clone(), ())
    }
}

/// Gives the entities a tuple of shared components.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Shares<C>(pub C);

impl<C: Components + Copy + Sync> Trait for Shares<C> {
    type Components = ();
    type Shared = C;
    type Requires = ();

    fn build(&self) -> ((), C) {
        ((), self.0)
    }
}

/// Requires a tuple of components of the rest of the template.
#[derive(Clone, Copy, Default)]
pub struct Needs<C>(PhantomData<fn() -> C>);

opaque_format!([C] Needs<C>, "Needs");

impl<C> Needs<C> {
    /// It has no value.
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

impl<C: Components> Trait for Needs<C> {
    type Components = ();
    type Shared = ();
    type Requires = C;

    fn build(&self) -> ((), ()) {
        ((), ())
    }
}
