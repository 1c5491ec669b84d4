//! What a saved type looks like: the source of its fingerprint, and of the names that tools show.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::output::Output;
use crate::checksum::{Digest, crc_of};
use crate::entity::Entity;
use crate::schema::probe;

/// The deepest that types can be nested.
pub const MAX_DEPTH: usize = 32;

/// A type that tells what its `Serialize` writes. Implement it with
/// [`derive(Reflect)`](macro@super::Reflect).
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not describe its fields",
    note = "put `#[derive(Reflect)]` on it, or `#[reflect(as = Type)]` on the field that holds it",
    note = "numbers of the crate `fixed` need the feature `fixed`"
)]
pub trait Reflect {
    /// Its description.
    const TYPE: &'static Type;

    /// Where it is declared, which tells two types of one name apart.
    #[doc(hidden)]
    const ORIGIN: &'static str = "";

    /// Calls `visit` with each handle in it, so that a merge can point those at the new entities.
    fn visit_entities(&mut self, visit: &mut dyn FnMut(&mut Entity));

    /// Takes those of its own fields that serde skips from the value that it is to replace.
    #[doc(hidden)]
    fn take_skipped(&mut self, _old: &mut Self)
    where
        Self: Sized,
    {
    }
}

/// What a snapshot can hold: any type with `#[derive(Serialize, Deserialize, Reflect)]`.
pub trait Value: Serialize + DeserializeOwned + Reflect + 'static {}

impl<T: Serialize + DeserializeOwned + Reflect + 'static> Value for T {}

/// What kind of type a [`Type`] is. The order of the variants is part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Form {
    /// `bool`.
    Bool,
    /// An integer without a sign. Its size is its bits.
    Unsigned,
    /// An integer with a sign. Its size is its bits.
    Signed,
    /// `f32` or `f64`. Its size is its bits.
    Float,
    /// A fixed-point number. Its size is its fractional bits, and its one part the integer.
    Fixed,
    /// `char`.
    Char,
    /// A string.
    Text,
    /// An [`Entity`].
    Entity,
    /// An `Option` of its one part.
    Option,
    /// An array of its one part. Its size is its length.
    Array,
    /// Any number of its one part.
    List,
    /// Parts without names.
    Tuple,
    /// Parts with names.
    Struct,
    /// One of its parts, which is a tuple or a struct.
    Enum,
}

/// The description of a type.
#[derive(Debug)]
pub struct Type {
    pub(crate) form: Form,
    /// What its form says, or for a tuple, a struct or an enum the hash of its name, if it has one.
    pub(crate) size: u32,
    pub(crate) parts: &'static [Part],
    /// The types in its tree, itself included.
    pub(crate) nodes: usize,
    /// Whether one of those has data that serde skips, and that a value loses when it is decoded anew.
    pub(crate) has_skipped: bool,
    /// Whether [`Reflect::take_skipped`] reaches all that data.
    pub(crate) takes_skipped: bool,
}

/// A field or a variant of a [`Type`].
#[derive(Debug)]
pub struct Part {
    pub(crate) name: &'static str,
    pub(crate) ty: &'static Type,
    pub(crate) leeway: Option<&'static Leeway>,
}

/// How serde's attributes let an earlier form of a field or a variant differ from today's.
#[doc(hidden)]
#[derive(Debug)]
pub struct Leeway {
    pub aliases: &'static [&'static str],
    pub default: Option<Defaulted>,
}

/// A field with a default: the full name of the type that has it, and its variant and position there.
type Defaulted = (fn() -> &'static str, [u32; 2]);

impl Part {
    /// The name is empty in a tuple.
    pub const fn new(name: &'static str, ty: &'static Type) -> Self {
        Self {
            name,
            ty,
            leeway: None,
        }
    }

    #[doc(hidden)]
    pub const fn with(self, leeway: &'static Leeway) -> Self {
        Self {
            leeway: Some(leeway),
            ..self
        }
    }

    /// Its name, and those that it has had.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> + Clone {
        let aliases = self.leeway.map_or(&[][..], |leeway| leeway.aliases);
        core::iter::once(self.name).chain(aliases.iter().copied())
    }

    /// For a field with a default, the [`field_key`] by which a decoder knows to leave it out.
    pub(crate) fn key(&self, item: u8) -> Option<u32> {
        let (owner, [variant, position]) = self.leeway?.default?;
        Some(field_key(owner(), [item.into(), variant, position]))
    }
}

/// Stands for a field of the type `owner`, by the number of an item, a variant and a position. It is not 0.
pub(super) fn field_key(owner: &str, numbers: [u32; 3]) -> u32 {
    let mut digest = Digest::NEW;
    digest.update(owner.as_bytes());
    digest.update(numbers.map(u32::to_le_bytes).as_flattened());
    digest.finalize().max(1)
}

impl Form {
    /// Whether a type of this form can have a name.
    pub(crate) const fn is_declared(self) -> bool {
        matches!(self, Self::Tuple | Self::Struct | Self::Enum)
    }
}

/// A type without its parts. A description is stored as its nodes, each before those of its parts.
pub(crate) struct Node<'n> {
    pub name: &'n str,
    pub form: Form,
    pub size: u32,
    pub parts: u32,
}

impl Node<'_> {
    /// Adds it to a fingerprint, with the name of its type if it `is_named`.
    pub const fn add_to(&self, digest: &mut Digest, is_named: bool) {
        let size = if is_named || !self.form.is_declared() {
            self.size
        } else {
            0
        };
        digest.update(self.name.as_bytes());
        digest.update(&[0, self.form as u8]);
        digest.update(&size.to_le_bytes());
        digest.update(&self.parts.to_le_bytes());
    }

    pub fn write(&self, out: &mut Output<'_>) {
        out.number(self.name.len() as u32);
        out.put(self.name.as_bytes());
        out.numbers(&[self.form as u32, self.size, self.parts]);
    }
}

/// Where a node lies in its tree.
pub(super) struct Located {
    pub name: &'static str,
    pub ty: &'static Type,
    /// Its part and the later ones of the same type. The root has none.
    pub parts: &'static [Part],
    pub depth: usize,
    pub is_variant: bool,
    /// The nearest name on the way to it.
    pub field: &'static str,
}

impl Located {
    pub const fn node(&self) -> Node<'static> {
        let Type {
            form, size, parts, ..
        } = *self.ty;
        Node {
            name: self.name,
            form,
            size,
            parts: parts.len() as u32,
        }
    }
}

impl Type {
    pub(crate) const fn has_entities(&'static self) -> bool {
        self.has(Form::Entity)
    }

    pub(super) const fn new(form: Form, size: u32, parts: &'static [Part]) -> Self {
        let (mut nodes, mut has_skipped, mut index) = (1, false, 0);
        while index < parts.len() {
            nodes += parts[index].ty.nodes;
            has_skipped |= parts[index].ty.has_skipped;
            index += 1;
        }
        Self {
            form,
            size,
            parts,
            nodes,
            has_skipped,
            takes_skipped: !has_skipped,
        }
    }

    #[doc(hidden)]
    #[must_use]
    pub const fn skipping<T>(mut self, is_taken: bool) -> Self {
        self.takes_skipped &= is_taken;
        self.has_skipped |= size_of::<T>() != 0;
        self
    }

    /// A tuple, or a struct or variant without named fields.
    pub const fn tuple(fields: &'static [Part]) -> Self {
        Self::new(Form::Tuple, 0, fields)
    }

    /// A struct or variant with named fields.
    pub const fn structure(fields: &'static [Part]) -> Self {
        Self::new(Form::Struct, 0, fields)
    }

    /// An enum.
    pub const fn enumeration(variants: &'static [Part]) -> Self {
        Self::new(Form::Enum, 0, variants)
    }

    /// The type of a value that is stored as a `T`. Fails the build if that has handles, which a
    /// merge could not reach.
    #[track_caller]
    pub const fn stand_in<T: Reflect>() -> &'static Self {
        assert!(
            !T::TYPE.has_entities(),
            "`#[reflect(as = ..)]` cannot name a type that holds an `Entity`"
        );
        T::TYPE
    }

    /// The same tuple, struct or enum, which a snapshot tells from any of another name.
    #[must_use]
    pub const fn named(self, name: &str) -> Self {
        Self {
            size: crc_of(name.as_bytes()) | 1,
            ..self
        }
    }

    /// The node with this place in the stored order.
    pub(super) const fn locate(&'static self, mut index: usize) -> Located {
        let mut at = Located {
            name: "",
            ty: self,
            parts: &[],
            depth: 0,
            is_variant: false,
            field: "",
        };
        let mut parts = self.parts;
        while index > 0
            && let [part, later @ ..] = parts
        {
            if index > part.ty.nodes {
                (index, parts) = (index - part.ty.nodes, later);
                continue;
            }
            at = Located {
                name: part.name,
                ty: part.ty,
                parts,
                depth: at.depth + 1,
                is_variant: matches!(at.ty.form, Form::Enum),
                field: if part.name.is_empty() {
                    at.field
                } else {
                    part.name
                },
            };
            (index, parts) = (index - 1, part.ty.parts);
        }
        at
    }

    /// Writes its description.
    #[inline(never)]
    pub(crate) fn describe(&'static self, out: &mut Output<'_>) {
        (0..self.nodes).for_each(|index| self.locate(index).node().write(out));
    }

    /// With `has_names`, it covers those of the types within it.
    pub(super) const fn fingerprint(&'static self, has_names: bool) -> u32 {
        let (mut digest, mut index) = (Digest::NEW, 0);
        while index < self.nodes {
            self.locate(index)
                .node()
                .add_to(&mut digest, has_names && index != 0);
            index += 1;
        }
        digest.finalize()
    }

    /// Whether a type in its tree has this form.
    pub(super) const fn has(&'static self, form: Form) -> bool {
        let mut index = 0;
        while index < self.nodes && self.locate(index).ty.form as u8 != form as u8 {
            index += 1;
        }
        index < self.nodes
    }

    /// Whether a part in its tree has an alias or a default.
    pub(super) const fn has_leeway(&'static self) -> bool {
        let mut index = 1;
        while let [Part { leeway: None, .. }, ..] = self.locate(index).parts
            && index < self.nodes
        {
            index += 1;
        }
        index < self.nodes
    }

    /// About how many bytes a value takes, and whether each takes just so many. It recurses, so it is
    /// for constants.
    pub(super) const fn bytes(&self) -> (u32, bool) {
        let (mut sum, mut is_exact, mut parts) = (0_u32, true, self.parts);
        while let [part, later @ ..] = parts {
            let (bytes, exactly) = part.ty.bytes();
            (sum, is_exact, parts) = (sum.saturating_add(bytes), is_exact && exactly, later);
        }
        match self.form {
            Form::Bool => (1, true),
            Form::Float => (self.size / 8, true),
            Form::Unsigned | Form::Signed => (self.size / 8, self.size == 8),
            Form::Fixed | Form::Tuple | Form::Struct => (sum, is_exact),
            Form::Array => (sum.saturating_mul(self.size), is_exact),
            Form::List | Form::Text => (sum.saturating_mul(16).saturating_add(64), false),
            Form::Char | Form::Entity | Form::Option | Form::Enum => (sum.saturating_add(4), false),
        }
    }

    /// Whether it has a list of values without data. A few bytes of that could stand for any amount
    /// of work. It recurses, so it is for constants.
    pub(super) const fn has_void_list(&self) -> bool {
        let mut parts = self.parts;
        while let [part, later @ ..] = parts {
            if matches!(self.form, Form::List) && part.ty.is_void() || part.ty.has_void_list() {
                return true;
            }
            parts = later;
        }
        false
    }

    /// The levels of its tree. It recurses, so it is for constants.
    pub(super) const fn depth(&self) -> usize {
        let (mut deepest, mut parts) = (0, self.parts);
        while let [part, later @ ..] = parts {
            let depth = part.ty.depth();
            (deepest, parts) = (if depth > deepest { depth } else { deepest }, later);
        }
        1 + deepest
    }

    /// Whether its values take no bytes. It recurses, so it is for constants.
    pub(super) const fn is_void(&self) -> bool {
        let mut parts = self.parts;
        while let [part, later @ ..] = parts
            && part.ty.is_void()
        {
            parts = later;
        }
        match self.form {
            Form::Array => parts.is_empty() || self.size == 0,
            Form::Tuple | Form::Struct => parts.is_empty(),
            _ => false,
        }
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Type {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Type {{ form: {}, .. }}", self.form);
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Part {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{=str}: {}", self.name, self.ty);
    }
}

/// A derive finds the handles in a field by its description, if it has one.
impl<T: Reflect> probe::ByReflect<T> {
    #[doc(hidden)]
    pub const FOUND: Option<probe::Mapper<T>> = match T::TYPE.has_entities() {
        true => Some(|value, map| value.visit_entities(&mut |entity| *entity = map(*entity))),
        false => None,
    };
}
