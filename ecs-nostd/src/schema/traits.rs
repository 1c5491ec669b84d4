//! The traits by which a type describes itself to a store.
//!
//! They are `unsafe` because the store trusts their constants. The macros implement them, and their
//! hidden items are no part of the stable interface.

use super::{ComponentInfo, ComponentSet, Copier, KeyCalls, Layout, Placement, Shape, Signature};
use crate::entity::Entity;

/// What a schema gives an id: a [`Component`], a [`Relation`], a [`Resource`](crate::Resource), or a feature such
/// as [`Prefabs`](crate::Prefabs) or a queue.
///
/// # Safety
///
/// `Group::COMPONENTS[INDEX]` must be `INFO`, which describes this very type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a relation",
    note = "put `#[derive(Component)]` or `#[derive(Relation)]` on it"
)]
pub unsafe trait Member: Sized + 'static {
    /// What a schema lists to get it: the type itself, unless it belongs to a
    /// [`group!`](crate::group!).
    type Group: Group;
    /// The type's name, without its path or parameters.
    const NAME: &'static str;
    #[doc(hidden)]
    const INDEX: usize;
    #[doc(hidden)]
    const INFO: ComponentInfo;

    /// Maps its handles. In a field that is marked to be kept, those are only the pending ones.
    #[doc(hidden)]
    #[inline(always)]
    fn map_handles(_value: &mut Self, _map: &mut dyn FnMut(Entity) -> Entity) {}
}

/// A type that entities can have. Implement it with [`derive(Component)`](macro@crate::Component).
///
/// # Safety
///
/// Its `INFO` must be that of a component. One that is not stored by rows has no enabled bit,
/// and is no key.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "put `#[derive(Component)]` on it"
)]
pub unsafe trait Component: Member {
    /// How its values lie in a chunk: [`Whole`](crate::component::Whole), [`Split`](crate::component::Split),
    /// [`Shared`](crate::component::Shared) or [`OncePerChunk`](crate::component::OncePerChunk).
    type Layout: Layout<Self>;
    /// Whether each entity has an enabled bit for it.
    const ENABLEABLE: bool;

    #[doc(hidden)]
    const KEY: Option<KeyCalls<Self>> = None;
}

/// A kind of edge from one entity, its source, to another, its target. The value is the edge's
/// data. Implement it with [`derive(Relation)`](macro@crate::Relation).
///
/// # Safety
///
/// Its `INFO` must be that of a relation. One that is acyclic must be exclusive.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    note = "put `#[derive(Relation, Clone, Copy)]` on it"
)]
pub unsafe trait Relation: Member + Copy {
    /// Whether a source has at most one target.
    const EXCLUSIVE: bool;
    /// Whether an edge that would close a cycle is refused.
    const ACYCLIC: bool;
    /// Whether despawning a target despawns its sources.
    const DESPAWNS_SOURCES: bool;
}

/// A relation that forms trees: `#[relation(hierarchy)]`.
///
/// # Safety
///
/// [`Relation::ACYCLIC`] must be true.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a hierarchy",
    note = "put `#[relation(hierarchy)]` on it"
)]
pub unsafe trait Hierarchy: Relation {}

/// For each member of a schema's entry, the components whose write groups it is in.
#[diagnostic::on_unimplemented(
    message = "the schema `{S}` cannot list `{Self}`",
    note = "it must also list each component that `write_group` names"
)]
pub trait WriteGroups<S> {
    /// By the ids of `S`.
    const SETS: &'static [ComponentSet];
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

/// An entry of a [`schema!`](crate::schema!): a [`group!`](crate::group!), or a [`Member`] that
/// belongs to none.
///
/// # Safety
///
/// The type must be `Send` or `Sync` only if all its components are.
#[diagnostic::on_unimplemented(
    message = "a schema cannot list `{Self}`",
    note = "a schema lists components, relations, groups, and `Resource<T>` for any other type",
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
/// The tables and `Signature` must be those that this crate's functions derive from `GROUPS`.
/// The type must be `Send` or `Sync` only if all its components are.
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
    /// Each entry as it is written, for the messages that fail a build.
    #[doc(hidden)]
    const ENTRIES: &'static [&'static str];
    #[doc(hidden)]
    const COMPONENTS: &'static [ComponentInfo];
    #[doc(hidden)]
    const SHAPES: &'static [Shape];
    #[doc(hidden)]
    const NAMES: &'static [&'static str];
    #[doc(hidden)]
    const COPIERS: &'static [Copier];
    #[doc(hidden)]
    const PLACEMENTS: &'static [Placement];
    /// [`WriteGroups::SETS`] of each entry.
    #[doc(hidden)]
    const WRITE_GROUPS: &'static [&'static [ComponentSet]];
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

/// A schema that has the [`Member`] `T`, on its own or through a group.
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
    message = "the schema `{Self}` has no `{T}`",
    label = "`{T}` is outside the schema",
    note = "add `{T}`, or its group if it has one, to the `schema!` that declares `{Self}`",
    note = "for a type parameter, add the bound `{Self}: Has<{T}>`"
)]
pub unsafe trait Has<T: Member>: Schema {
    #[doc(hidden)]
    const ID: u8;
}

// SAFETY: the group stands at `BASE` in the schema, `T` at `INDEX` in the group, and a schema has
// at most 256 components.
#[diagnostic::do_not_recommend]
unsafe impl<T: Member, S: Schema + Includes<T::Group>> Has<T> for S {
    const ID: u8 = (S::BASE + T::INDEX) as u8;
}
