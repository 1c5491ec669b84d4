//! Components and schemas: what is known about a world's contents at compile time.
//!
//! The traits here are `unsafe` because the store trusts their constants. The macros implement
//! them, and their hidden items are no part of the stable interface.

mod info;
mod set;

use crate::store::Layout;
pub use info::{ComponentInfo, Shape, base, concat, count, member, shapes};
pub use set::{ComponentSet, MAX_COMPONENTS, Signature};

/// A type that entities can have. Implement it with [`derive(Component)`](macro@crate::Component).
///
/// # Safety
///
/// `Group::COMPONENTS[INDEX]` must be the `ComponentInfo` of this very type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "put `#[derive(Component)]` on it"
)]
pub unsafe trait Component: Sized + 'static {
    /// How its values lie in a chunk: [`Whole`](crate::Whole) or [`Split`](crate::Split).
    type Layout: Layout<Self>;
    /// What a schema lists to get it: the type itself, unless it belongs to a
    /// [`group!`](crate::group!).
    type Group: Group;
    /// The type's name, without its path or parameters.
    const NAME: &'static str;
    /// Whether each entity has an enabled bit for it.
    const ENABLEABLE: bool;
    #[doc(hidden)]
    const INDEX: usize;
}

/// A component with an enabled bit: `#[component(enableable)]`.
///
/// # Safety
///
/// [`Component::ENABLEABLE`] must be true.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no enabled bit",
    note = "put `#[component(enableable)]` on it"
)]
pub unsafe trait Enableable: Component {}

/// An entry of a [`schema!`](crate::schema!): a [`group!`](crate::group!), or a component that
/// belongs to none.
///
/// # Safety
///
/// The type must be `Send` or `Sync` only if all its components are.
#[diagnostic::on_unimplemented(
    message = "a schema cannot list `{Self}`",
    note = "a schema lists types with `#[derive(Component)]`, and groups",
    note = "for a component that belongs to a group, list the group"
)]
pub unsafe trait Group: 'static {
    #[doc(hidden)]
    const COMPONENTS: &'static [ComponentInfo];
}

/// The list of all components that a world can hold. Declare one with
/// [`schema!`](crate::schema!).
///
/// # Safety
///
/// `SHAPES` must be the shapes of `COMPONENTS`, at most 256, and `Signature` must have a bit for
/// each. The type must be `Send` or `Sync` only if all its components are.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a schema",
    note = "declare one with `schema!`"
)]
pub unsafe trait Schema: 'static {
    #[doc(hidden)]
    type Signature: Signature;
    /// The components of each entry, from which the macro derives the rest.
    #[doc(hidden)]
    const GROUPS: &'static [&'static [ComponentInfo]];
    #[doc(hidden)]
    const COMPONENTS: &'static [ComponentInfo];
    /// Apart from `COMPONENTS`, so that firmware carries no names unless it prints them.
    #[doc(hidden)]
    const SHAPES: &'static [Shape];
}

/// A schema that lists the group `G`, or a group that lists the component `G`.
///
/// A library asks for all its components with the one bound `S: Schema + Includes<MyGroup>`.
///
/// # Safety
///
/// The components of `G` must stand in this list from `BASE` on, and those of no other entry.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not list `{G}`",
    label = "`{G}` is outside the schema",
    note = "add `{G}` to the declaration of `{Self}`"
)]
pub unsafe trait Includes<G> {
    #[doc(hidden)]
    const BASE: usize;
}

/// A schema that has the component `T`, on its own or through a group.
///
/// ```
/// # use ecs_nostd::{Component, Entity, Error, Has, World};
/// #[derive(Component)]
/// pub struct Health(pub u8);
///
/// pub fn heal<S: Has<Health>>(world: &mut World<S>, entity: Entity) -> Result<(), Error> {
///     world.get_mut::<Health>(entity)?.0 = 100;
///     Ok(())
/// }
/// ```
///
/// # Safety
///
/// `ID` must be the position of `T` in the schema.
#[diagnostic::on_unimplemented(
    message = "the schema `{Self}` has no component `{T}`",
    label = "`{T}` is outside the schema",
    note = "add `{T}`, or its group, to the `schema!` that declares `{Self}`"
)]
pub unsafe trait Has<T: Component>: Schema {
    #[doc(hidden)]
    const ID: u8;
}

// SAFETY: the group stands at `BASE` in the schema, `T` at `INDEX` in the group, and a schema has
// at most 256 components.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component, S: Schema + Includes<T::Group>> Has<T> for S {
    const ID: u8 = (S::BASE + T::INDEX) as u8;
}
