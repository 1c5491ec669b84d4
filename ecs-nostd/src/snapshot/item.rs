//! An entry of a catalog: how one type is written and read.

use super::format::Identity;
use super::input::Input;
use super::output::{Output, Refused};
use super::{Error, Kind, MAX_DEPTH, Name, Reflect, Type, Value};
use crate::checksum::{Digest, crc_of};
use crate::entity::Entity;
use crate::error::fail_build;
use crate::raw::{Loader, OpenRows, Row, Store};
use crate::schema::Kind as Storage;
use crate::schema::{
    Component, Has, Layout, Member, OncePerChunk, Relation, Resource, Schema, Signal, Signals,
};

/// Which values of an item are meant.
pub(crate) enum Get<'s, S: Schema> {
    /// Those of so many rows of an archetype.
    Rows(Row<'s, S>, u32),
    /// That of the edge from a source to a target.
    Edge(&'s Store<S>, [Entity; 2]),
    Resource(&'s Store<S>),
}

crate::raw::handle!(['s, S: Schema] Get<'s, S>);

/// Where values go once they are decoded.
pub(crate) enum Put<'p, 's, S: Schema> {
    Nowhere,
    Rows(&'p mut OpenRows<'s, S>),
    /// To the loader's group, or to the resource.
    Store(&'p mut Loader<'s, S>),
    /// To an edge, and whether that is a new one.
    Edge(&'p mut Loader<'s, S>, [Entity; 2], bool),
    /// In the place of a resource with fields that serde skips, and with those of the old value.
    #[cfg(feature = "inspect")]
    Over(&'p mut Loader<'s, S>),
}

/// What a catalog does with an item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Saves and loads it.
    Current,
    /// Loads it, from an earlier form.
    Old,
    /// Leaves a member of the schema out of what is saved.
    Skipped,
    /// Leaves an item of a snapshot out of what is loaded.
    Discarded,
    /// Gives a component to the entities that have the component `owner`, if a snapshot knows nothing of it.
    Default { owner: u8, is_enabled: bool },
}

/// An entry of a [`Catalog`](super::Catalog) for the schema `S`.
///
/// A snapshot knows an item by its name, its [version](Self::version), and a fingerprint of the names and
/// types of its fields.
pub struct Item<S: Schema> {
    pub(crate) role: Role,
    /// Its id in the schema.
    pub(crate) id: u8,
    /// About how many bytes a value takes, and whether its type says that each takes just so many.
    pub(crate) bytes: (u16, bool),
    pub(crate) has_handles: bool,
    pub(crate) identity: Identity,
    /// Its fingerprint in the snapshots before version 3, which have no names of types.
    pub(crate) unnamed_fingerprint: u32,
    /// A hash of [`Reflect::ORIGIN`].
    pub(crate) origin: u32,
    pub(crate) name: &'static str,
    pub(crate) ty: Option<&'static Type>,
    pub(crate) encode: fn(Get<'_, S>, &mut Output<'_>) -> Result<(), Refused>,
    /// Decodes the values that are left of the input's column.
    pub(crate) decode: fn(&mut Input<'_>, Put<'_, '_, S>) -> Result<(), Refused>,
    pub(crate) resource: Option<&'static Presence<S>>,
}

/// Whether a world has a resource, and how to take it away.
pub(crate) struct Presence<S: Schema> {
    pub is_present: fn(&Store<S>) -> bool,
    pub remove: fn(&mut Loader<'_, S>),
}

crate::util::opaque_format!([S: Schema] Item<S>, "Item");

/// Decodes a column of `Old`, and puts what `convert` makes of each value. A shared one is found by its
/// `hash`, if it has one.
#[inline(always)]
fn put_components<S: Has<New>, Old: Value, New: Component>(
    input: &mut Input<'_>,
    put: Put<'_, '_, S>,
    convert: impl Fn(Old) -> New,
    hash: impl Fn(&New) -> Option<u32>,
) -> Result<(), Refused> {
    let mut column = core::mem::take(&mut input.column);
    let (mut values, mut loader) = match (put, New::Layout::KIND) {
        (Put::Rows(rows), Storage::Row) => (Some(rows.values()), None),
        (Put::Store(loader), Storage::Shared) => (None, Some(loader)),
        _ => (None, None),
    };
    while let Some(end) = column.next_value(input) {
        let value = convert(input.decode(end)?);
        if let Some(loader) = &mut loader {
            loader.share(&value, hash(&value));
        } else if let Some(values) = &mut values {
            values.put(value);
        }
    }
    Ok(())
}

/// The CRC-32 of what `write` writes.
pub(super) fn digest_of(
    write: &mut dyn FnMut(&mut Output<'_>) -> Result<(), Refused>,
) -> Option<u32> {
    let mut digest = Digest::NEW;
    Output::through(&mut |bytes| digest.update(bytes), write)
        .0
        .ok()?;
    Some(digest.finalize())
}

impl<S: Schema> Item<S> {
    #[track_caller]
    const fn new<T: Reflect>(name: &'static str, role: Role, kind: Kind, id: u8) -> Self {
        assert!(
            !T::TYPE.has_void_list(),
            "a snapshot cannot hold a list of values that have no data"
        );
        if T::TYPE.depth() > MAX_DEPTH {
            fail_build(&["the fields of `", name, "` are nested more than 32 deep"]);
        }
        let (bytes, is_exact) = T::TYPE.bytes();
        let is_capped = bytes > u16::MAX as u32;
        Self {
            role,
            id,
            bytes: if is_capped {
                (u16::MAX, false)
            } else {
                (bytes as u16, is_exact)
            },
            has_handles: T::TYPE.has_entities(),
            identity: Identity {
                kind,
                fingerprint: T::TYPE.fingerprint(true),
                version: 0,
                type_name: 0,
            },
            unnamed_fingerprint: T::TYPE.fingerprint(false),
            origin: crc_of(T::ORIGIN.as_bytes()),
            name,
            ty: Some(T::TYPE),
            encode: |_, _| Ok(()),
            decode: |_, _| Ok(()),
            resource: None,
        }
    }

    /// A component, under the name of its type.
    #[track_caller]
    pub const fn component<T: Component + Value>() -> Self
    where
        S: Has<T>,
    {
        Self {
            role: Role::Current,
            encode: |get, out| {
                let Get::Rows(first, count) = get else {
                    return Err(Refused);
                };
                first
                    .try_each::<T, _>(count, |value| out.try_write(value))
                    .ok_or(Refused)?
            },
            decode: |input, put| {
                put_components(
                    input,
                    put,
                    |value: T| value,
                    |value| digest_of(&mut |out| out.try_write(value)),
                )
            },
            ..Self::old_component::<T, T>(T::NAME)
        }
    }

    /// A component whose values are not saved. The entities that had it get it back with its default, and
    /// with their enabled bits.
    #[track_caller]
    pub const fn reset<T: Component + Default>() -> Self
    where
        S: Has<T>,
    {
        Self {
            decode: |input, put| put_components(input, put, |()| T::default(), |_| None),
            ..Self::new::<()>(T::NAME, Role::Current, Self::kind_of::<T>(T::NAME), S::ID)
        }
    }

    /// Gives the default of `T` to each loaded entity that has an `Owner`, if the snapshot knows nothing of
    /// `T`: because that is [skipped](Self::skip), or is newer than the snapshot. The entities are
    /// loaded with it, so this takes no chunk beyond those that they end in.
    #[track_caller]
    pub const fn default_for<T: Component + Default, Owner: Component>() -> Self
    where
        S: Has<T> + Has<Owner>,
    {
        let role = Role::Default {
            owner: <S as Has<Owner>>::ID,
            is_enabled: true,
        };
        match T::Layout::KIND {
            Storage::PerChunk => Self::new::<()>(T::NAME, role, Kind::PerChunk, <S as Has<T>>::ID),
            _ => Self {
                role,
                ..Self::reset::<T>()
            },
        }
    }

    /// Has [`default_for`](Self::default_for) give an enableable component switched off.
    #[must_use]
    #[track_caller]
    pub const fn disabled(self) -> Self {
        match (self.role, self.identity.kind) {
            (Role::Default { owner, .. }, Kind::Component { enableable: true }) => Self {
                role: Role::Default {
                    owner,
                    is_enabled: false,
                },
                ..self
            },
            _ => panic!("`disabled` is for `default_for` of an enableable component"),
        }
    }

    /// A chunk component. Its entities keep it, and its values start as the default.
    pub const fn per_chunk<T: Component<Layout = OncePerChunk>>() -> Self
    where
        S: Has<T>,
    {
        Self::new::<()>(T::NAME, Role::Current, Kind::PerChunk, S::ID)
    }

    /// A relation, under the name of its type.
    #[track_caller]
    pub const fn relation<R: Relation + Value>() -> Self
    where
        S: Has<R>,
    {
        Self {
            role: Role::Current,
            encode: |get, out| {
                let Get::Edge(store, [source, target]) = get else {
                    return Err(Refused);
                };
                let links = store.links::<R>(source).map_err(|_| Refused)?;
                out.try_write(links.to(target).ok_or(Refused)?)
            },
            ..Self::old_relation::<R, R>(R::NAME)
        }
    }

    /// A resource. If the world has none, a load takes it away too.
    #[track_caller]
    pub const fn resource<T: Value>(name: &'static str) -> Self
    where
        S: Has<Resource<T>>,
    {
        let mut item = Self {
            role: Role::Current,
            encode: |get, out| {
                let Get::Resource(store) = get else {
                    return Err(Refused);
                };
                out.try_write(store.resource::<T>().as_ref().ok_or(Refused)?)
            },
            ..Self::old_resource::<T, T>(name)
        };
        #[cfg(feature = "inspect")]
        if T::TYPE.has_skipped {
            item.decode = |input, put| {
                let end = input.next_value().ok_or(Refused)?;
                let (mut value, keeps) = (input.decode::<T>(end)?, matches!(put, Put::Over(_)));
                if let Put::Store(loader) | Put::Over(loader) = put {
                    let place = loader.header().resource::<T>();
                    if let Some(old) = place.as_mut().filter(|_| keeps) {
                        value.take_skipped(old);
                    }
                    *place = Some(value);
                }
                Ok(())
            };
        }
        // Its name does not change with its type, as that of a component does.
        if T::TYPE.form.is_declared() {
            item.identity.type_name = T::TYPE.size;
        }
        item
    }

    /// The timers of a queue, the signals that some reader has yet to get, and how far each has come.
    #[track_caller]
    pub const fn signals<N: Signal + Reflect>(name: &'static str) -> Self
    where
        S: Has<Signals<N>>,
    {
        Self::new::<N>(name, Role::Current, Kind::Signals, S::ID)
    }

    /// The same item under another name, which it then keeps when its type is renamed or generic.
    #[must_use]
    pub const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// The same item with a version other than 0. It loads only what was saved with that version. Raise it
    /// when the values come to mean something else, and list the old form with the old version.
    #[must_use]
    pub const fn version(mut self, version: u32) -> Self {
        self.identity.version = version;
        self
    }

    /// Leaves the names and types of its fields out of the firmware and its snapshots. It then loads only
    /// from exactly the same fields, and neither the inspector nor a scene can show its values.
    #[must_use]
    pub const fn without_field_names(self) -> Self {
        Self { ty: None, ..self }
    }

    /// Leaves a component, a relation, a queue of signals or a `Resource<T>` out of snapshots, as suits a pin.
    pub const fn skip<T: Member>() -> Self
    where
        S: Has<T>,
    {
        Self::new::<()>(T::NAME, Role::Skipped, Kind::Resource, S::ID).without_field_names()
    }

    /// Loads a snapshot without what it has under `name`, unless another item takes that as it is.
    pub const fn discard(name: &'static str) -> Self {
        Self::new::<()>(name, Role::Discarded, Kind::Resource, 0).without_field_names()
    }

    #[track_caller]
    const fn kind_of<T: Component>(name: &'static str) -> Kind {
        match T::Layout::KIND {
            Storage::Shared => Kind::Shared,
            Storage::PerChunk => fail_build(&["list `", name, "` with `Item::per_chunk`"]),
            _ => Kind::Component {
                enableable: T::ENABLEABLE,
            },
        }
    }

    /// Loads the component `New` from snapshots that have an `Old` under `name`.
    #[track_caller]
    pub const fn old_component<Old: Value, New: Component + From<Old>>(name: &'static str) -> Self
    where
        S: Has<New>,
    {
        Self {
            decode: |input, put| put_components::<S, Old, New>(input, put, New::from, |_| None),
            ..Self::new::<Old>(name, Role::Old, Self::kind_of::<New>(name), S::ID)
        }
    }

    /// Loads the relation `New` from snapshots that have an `Old` under `name`.
    #[track_caller]
    pub const fn old_relation<Old: Value, New: Relation + From<Old>>(name: &'static str) -> Self
    where
        S: Has<New>,
    {
        let kind = Kind::Relation {
            exclusive: New::EXCLUSIVE,
            acyclic: New::ACYCLIC,
        };
        Self {
            decode: |input, put| {
                let end = input.next_value().ok_or(Refused)?;
                let data = New::from(input.decode::<Old>(end)?);
                let Put::Edge(loader, ends, is_new) = put else {
                    return Ok(());
                };
                input.check(loader.relate::<_, Error>(ends, data, is_new))
            },
            ..Self::new::<Old>(name, Role::Old, kind, S::ID)
        }
    }

    /// Loads the resource `New` from snapshots that have an `Old` under `name`.
    #[track_caller]
    pub const fn old_resource<Old: Value, New: From<Old> + 'static>(name: &'static str) -> Self
    where
        S: Has<Resource<New>>,
    {
        Self {
            decode: |input, put| {
                let end = input.next_value().ok_or(Refused)?;
                let value = New::from(input.decode::<Old>(end)?);
                if let Put::Store(loader) = put {
                    *loader.header().resource() = Some(value);
                }
                Ok(())
            },
            resource: Some(&Presence {
                is_present: |store| store.resource::<New>().is_some(),
                remove: |loader| *loader.header().resource::<New>() = None,
            }),
            ..Self::new::<Old>(name, Role::Old, Kind::Resource, S::ID)
        }
    }

    pub(crate) fn kind(&self) -> Kind {
        self.identity.kind
    }

    pub(crate) fn refusal(&self) -> Error {
        Error::BadValue(Name::new(self.name))
    }

    /// Whether it is a relation that has become stricter, and `other` is the same as its old form, or the reverse.
    pub(super) const fn is_like(&self, other: &Self) -> bool {
        let is_same_type =
            self.origin == other.origin && self.identity.fingerprint == other.identity.fingerprint;
        matches!(self.identity.kind, Kind::Relation { .. }) && self.id == other.id && is_same_type
    }

    /// Whether it could load what a snapshot has under its name, if the fields agree.
    pub(super) fn suits(&self, stored: &Identity) -> bool {
        let own = &self.identity;
        let is_stricter = match (own.kind, stored.kind) {
            (
                Kind::Relation { exclusive, acyclic },
                Kind::Relation {
                    exclusive: a,
                    acyclic: b,
                },
            ) => exclusive && !a || acyclic && !b,
            _ => false,
        };
        let is_alike = own.kind.class() == stored.kind.class() && own.version == stored.version;
        match self.role {
            Role::Current => {
                is_alike && !is_stricter && [0, own.type_name].contains(&stored.type_name)
            }
            Role::Old => is_alike,
            _ => false,
        }
    }
}
