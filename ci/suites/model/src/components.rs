//! A component of every kind that the store treats differently. Each stands for one byte, which
//! it spreads over all of its own, so that a partial copy shows.

use ecs_nostd::{Bundle, Component, Has, SliceMut, Whole, group, schema};

use crate::Ledger;

/// The number of kinds.
pub const KINDS: usize = 12;

/// A set of kinds, by [`Value::KIND`].
pub type Set = u16;

/// What the model knows of a kind.
#[derive(Clone, Copy)]
pub struct Facts {
    pub name: &'static str,
    pub enableable: bool,
    pub row_bytes: usize,
    pub columns: usize,
    pub align: usize,
}

pub trait Value: Component {
    const KIND: usize;
    const FACTS: Facts = Facts {
        name: Self::NAME,
        enableable: Self::ENABLEABLE,
        row_bytes: size_of::<Self>(),
        columns: (size_of::<Self>() != 0) as usize,
        align: if size_of::<Self>() == 0 {
            1
        } else {
            align_of::<Self>()
        },
    };

    fn new(byte: u8, ledger: &'static Ledger) -> Self;
    /// The byte that it stands for: always 0 for a tag.
    fn byte(&self) -> u8;
}

/// A value whose chunk columns the queries can write.
pub trait InColumns: Value {
    /// Stores a value in `row`, and returns the byte of the one that was there.
    fn swap(self, columns: &mut SliceMut<'_, Self>, row: usize) -> u8;
    /// The addresses of the columns, or'ed together.
    fn addresses(columns: &SliceMut<'_, Self>) -> usize;
}

pub fn same_byte(bytes: impl IntoIterator<Item = u8>) -> u8 {
    let mut bytes = bytes.into_iter();
    let first = bytes.next().unwrap_or(0);
    assert!(bytes.all(|byte| byte == first), "a value is torn");
    first
}

macro_rules! plain {
    ($($kind:literal $(#[$attribute:meta])* $name:ident[$element:ty; $len:literal];)*) => {$(
        #[derive(Component)]
        $(#[$attribute])*
        pub struct $name([$element; $len]);

        impl Value for $name {
            const KIND: usize = $kind;

            fn new(byte: u8, _: &'static Ledger) -> Self {
                let element = <$element>::from_ne_bytes([byte; _]);
                Self([element; $len])
            }

            fn byte(&self) -> u8 {
                same_byte(self.0.iter().flat_map(|element| element.to_ne_bytes()))
            }
        }

        whole!($name);
    )*};
}

macro_rules! whole {
    ($name:ident) => {
        impl InColumns for $name {
            fn swap(self, column: &mut SliceMut<'_, Self>, row: usize) -> u8 {
                swap_whole(self, column, row)
            }

            fn addresses(column: &SliceMut<'_, Self>) -> usize {
                if size_of::<Self>() == 0 {
                    0
                } else {
                    column.as_ptr().addr()
                }
            }
        }
    };
}

fn swap_whole<T: Value<Layout = Whole>>(value: T, column: &mut [T], row: usize) -> u8 {
    core::mem::replace(&mut column[row], value).byte()
}

plain! {
    0 #[component(enableable)] Byte[u8; 1];
    1 Word[u32; 1];
    2 Long[u64; 1];
    3 #[component(enableable)] Triple[u32; 3];
    4 Quad[u16; 8];
    5 Tag[u64; 0];
    6 #[component(enableable)] Flag[u8; 0];
    7 #[repr(align(32))] Aligned[u8; 32];
    8 Large[u32; 30];
    9 Odd[u8; 99];
}

/// Stored by field, with fields of several widths and one of none.
#[derive(Component, Clone, Copy)]
#[component(by_field, enableable)]
pub struct Mixed {
    narrow: u8,
    nothing: (),
    wide: u32,
    middle: u16,
}

impl Value for Mixed {
    const KIND: usize = 10;
    const FACTS: Facts = Facts {
        name: "Mixed",
        enableable: true,
        row_bytes: 7,
        columns: 3,
        align: 4,
    };

    fn new(byte: u8, _: &'static Ledger) -> Self {
        Self {
            narrow: byte,
            nothing: (),
            wide: u32::from_ne_bytes([byte; 4]),
            middle: u16::from_ne_bytes([byte; 2]),
        }
    }

    fn byte(&self) -> u8 {
        let bytes = self.wide.to_ne_bytes().into_iter();
        same_byte(bytes.chain(self.middle.to_ne_bytes()).chain([self.narrow]))
    }
}

impl InColumns for Mixed {
    fn swap(mut self, columns: &mut SliceMut<'_, Self>, row: usize) -> u8 {
        core::mem::swap(&mut self.narrow, &mut columns.narrow[row]);
        core::mem::swap(&mut self.nothing, &mut columns.nothing[row]);
        core::mem::swap(&mut self.wide, &mut columns.wide[row]);
        core::mem::swap(&mut self.middle, &mut columns.middle[row]);
        self.byte()
    }

    fn addresses(columns: &SliceMut<'_, Self>) -> usize {
        columns.narrow.as_ptr().addr()
            | columns.wide.as_ptr().addr()
            | columns.middle.as_ptr().addr()
    }
}

/// Has a destructor, padding and a pointer, and is not `Send`.
#[derive(Component)]
pub struct Owner {
    byte: u8,
    ledger: &'static Ledger,
}

impl Value for Owner {
    const KIND: usize = 11;

    fn new(byte: u8, ledger: &'static Ledger) -> Self {
        ledger.book(1, byte);
        Self { byte, ledger }
    }

    fn byte(&self) -> u8 {
        self.byte
    }
}

whole!(Owner);

impl Drop for Owner {
    fn drop(&mut self) {
        self.ledger.book(-1, self.byte);
    }
}

/// Never used. It puts the other components in two words of a signature.
#[derive(Component)]
#[component(group = Fillers)]
pub struct Filler<const N: u8>;

macro_rules! fillers {
    ($($n:literal)*) => { group! { pub Fillers: $(Filler<$n>),* } };
}

fillers!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22);

schema! {
    /// The components of the model test.
    pub Zoo: Byte, Word, Long, Tag, Aligned, Owner, Fillers, Large, Odd, Triple, Quad, Flag, Mixed
}

/// Evaluates `$body` with `$T` as the type that `$index` picks, modulo their number.
macro_rules! pick {
    ($index:expr, $T:ident in [$($choice:ty),*] => $body:expr) => {{
        let mut left = $index % [$(stringify!($choice)),*].len() + 1;
        'picked: {
            $(
                left -= 1;
                if left == 0 {
                    type $T = $choice;
                    break 'picked ($body);
                }
            )*
            unreachable!()
        }
    }};
}
pub(crate) use pick;

/// [`pick!`] among all kinds, by [`Value::KIND`].
macro_rules! kind {
    ($index:expr, $T:ident => $body:expr) => {{
        use $crate::components::*;
        pick!($index, $T in [
            Byte, Word, Long, Triple, Quad, Tag, Flag, Aligned, Large, Odd, Mixed, Owner
        ] => $body)
    }};
}
pub(crate) use kind;

pub fn facts(kind: usize) -> Facts {
    kind!(kind, T => T::FACTS)
}

/// The kinds in `set`, ascending.
pub fn kinds(set: Set) -> impl Iterator<Item = usize> {
    (0..KINDS).filter(move |kind| set >> kind & 1 == 1)
}

/// A bundle of values.
pub trait Parcel: Bundle<Zoo> {
    const KINDS: Set;

    fn pack(byte: u8, ledger: &'static Ledger) -> Self;
    /// Calls `visit` with the kind and byte of each value, in order.
    fn unpack(&self, visit: &mut dyn FnMut(usize, u8));
    /// The first of its kinds that is not in `set`.
    fn first_outside(set: Set) -> Option<usize>;
}

macro_rules! parcel {
    ($($T:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "for `()`")]
        impl<$($T: Value),*> Parcel for ($($T,)*)
        where
            $(Zoo: Has<$T>),*
        {
            const KINDS: Set = 0 $(| 1 << $T::KIND)*;

            fn pack(byte: u8, ledger: &'static Ledger) -> Self {
                ($($T::new(byte, ledger),)*)
            }

            fn unpack(&self, visit: &mut dyn FnMut(usize, u8)) {
                $(visit($T::KIND, self.$index.byte());)*
            }

            fn first_outside(set: Set) -> Option<usize> {
                [$($T::KIND),*].into_iter().find(|kind: &usize| set >> kind & 1 == 0)
            }
        }
    };
}

parcel!();
parcel!(A 0);
parcel!(A 0 B 1);
parcel!(A 0 B 1 C 2);
