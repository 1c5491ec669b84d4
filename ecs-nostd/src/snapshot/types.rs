//! [`Reflect`] for the types of `core`, `alloc`, `heapless` and `fixed`, and serde for this crate's.

use core::hash::{BuildHasher, Hash};
use core::marker::PhantomData;
use core::num::{NonZero, Wrapping};

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Form, Part, Reflect, Type};
use crate::entity::Entity;
use crate::schema::ChildOf;

type Visit<'v> = &'v mut dyn FnMut(&mut Entity);

/// Types that hold no handle.
macro_rules! plain {
    ($([$($generics:tt)*] $type:ty => $described:expr;)*) => {$(
        impl<$($generics)*> Reflect for $type {
            const TYPE: &'static Type = $described;

            #[inline]
            fn visit_entities(&mut self, _: Visit<'_>) {}
        }
    )*};
}

macro_rules! integers {
    ($form:ident: $($type:ty = $bits:literal),*) => {$(
        plain! {
            [] $type => &Type::new(Form::$form, $bits, &[]);
            [] NonZero<$type> => <$type>::TYPE;
            [] Wrapping<$type> => <$type>::TYPE;
        }
    )*};
}

// Postcard writes a `usize` as a `u64`, so it loads at any pointer width that holds it.
integers!(Unsigned: u8 = 8, u16 = 16, u32 = 32, u64 = 64, u128 = 128, usize = 64);
integers!(Signed: i8 = 8, i16 = 16, i32 = 32, i64 = 64, i128 = 128, isize = 64);

const TEXT: &Type = &Type::new(Form::Text, 0, &[]);

plain! {
    [] bool => &Type::new(Form::Bool, 0, &[]);
    [] f32 => &Type::new(Form::Float, 32, &[]);
    [] f64 => &Type::new(Form::Float, 64, &[]);
    [] char => &Type::new(Form::Char, 0, &[]);
    [] ChildOf => <()>::TYPE;
    [T: ?Sized] PhantomData<T> => <()>::TYPE;
    [const N: usize, L: heapless::LenType] heapless::String<N, L> => TEXT;
    [] core::time::Duration =>
        &Type::structure(&[Part::new("secs", u64::TYPE), Part::new("nanos", u32::TYPE)]);
}

#[cfg(feature = "alloc")]
plain! { [] alloc::string::String => TEXT; }

#[cfg(feature = "fixed")]
macro_rules! fixed_point {
    ($($type:ident: $bits:ty),*) => {$(
        plain! {
            [Fraction: fixed::types::extra::Unsigned] fixed::$type<Fraction> =>
                &Type::new(Form::Fixed, Fraction::U32, &[Part::new("", <$bits>::TYPE)]);
        }
    )*};
}

#[cfg(feature = "fixed")]
fixed_point!(
    FixedI8: i8, FixedI16: i16, FixedI32: i32, FixedI64: i64,
    FixedU8: u8, FixedU16: u16, FixedU32: u32, FixedU64: u64
);

/// Types whose elements `iter_mut` gives.
macro_rules! containers {
    ($([$($generics:tt)*] $type:ty => $form:ident($size:expr);)*) => {$(
        impl<T: Reflect, $($generics)*> Reflect for $type {
            const TYPE: &'static Type = &Type::new(Form::$form, $size, &[Part::new("", T::TYPE)]);

            #[inline]
            fn visit_entities(&mut self, visit: Visit<'_>) {
                self.iter_mut().for_each(|each| each.visit_entities(visit));
            }
        }
    )*};
}

containers! {
    [] Option<T> => Option(0);
    [const N: usize] [T; N] => Array(N as u32);
    [const N: usize, L: heapless::LenType] heapless::Vec<T, N, L> => List(0);
    [const N: usize] heapless::Deque<T, N> => List(0);
}

impl<T: Reflect + Clone, const N: usize> Reflect for heapless::HistoryBuf<T, N> {
    const TYPE: &'static Type = <heapless::Vec<T, N>>::TYPE;

    /// It lends nothing mutably, so it is written anew.
    fn visit_entities(&mut self, visit: Visit<'_>) {
        if const { T::TYPE.has_entities() } {
            for mut each in core::mem::take(self).oldest_ordered().cloned() {
                each.visit_entities(visit);
                self.write(each);
            }
        }
    }
}

/// Maps, as lists of their entries. A handle may be part of a key, so they are filled anew, in the same order.
macro_rules! maps {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<V: Reflect + Clone, const N: usize, $($generics)*> Reflect for $type {
            const TYPE: &'static Type = <heapless::Vec<(K, V), N>>::TYPE;

            fn visit_entities(&mut self, visit: Visit<'_>) {
                if const { Self::TYPE.has_entities() } {
                    for (key, value) in &core::mem::take(self) {
                        let mut entry = (key.clone(), value.clone());
                        entry.visit_entities(visit);
                        // It has just held as many.
                        let _ = self.insert(entry.0, entry.1);
                    }
                }
            }
        }
    )*};
}

maps! {
    [K: Reflect + Clone + Eq] heapless::LinearMap<K, V, N>;
    [K: Reflect + Clone + Eq + Hash, H: BuildHasher + Default] heapless::IndexMap<K, V, H, N>;
}

#[cfg(feature = "alloc")]
containers! { [] alloc::vec::Vec<T> => List(0); }

#[cfg(feature = "alloc")]
impl<T: Reflect> Reflect for alloc::boxed::Box<T> {
    const TYPE: &'static Type = T::TYPE;

    #[inline]
    fn visit_entities(&mut self, visit: Visit<'_>) {
        T::visit_entities(self, visit);
    }

    fn take_skipped(&mut self, old: &mut Self) {
        T::take_skipped(self, old);
    }
}

impl<T: Reflect> Reflect for core::ops::Range<T> {
    const TYPE: &'static Type =
        &Type::structure(&[Part::new("start", T::TYPE), Part::new("end", T::TYPE)]);

    #[inline]
    fn visit_entities(&mut self, visit: Visit<'_>) {
        self.start.visit_entities(visit);
        self.end.visit_entities(visit);
    }
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        impl<$($name: Reflect),*> Reflect for ($($name,)*) {
            const TYPE: &'static Type = &Type::tuple(&[$(Part::new("", $name::TYPE)),*]);

            #[inline]
            fn visit_entities(&mut self, _visit: Visit<'_>) {
                $(self.$index.visit_entities(_visit);)*
            }
        }
    };
}

crate::util::for_tuples!(tuple);

impl Reflect for Entity {
    const TYPE: &'static Type = &Type::new(Form::Entity, 0, &[]);

    #[inline]
    fn visit_entities(&mut self, visit: Visit<'_>) {
        visit(self);
    }
}

/// As its index and its generation.
impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.index(), self.generation()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (index, generation) = <(u32, u32)>::deserialize(deserializer)?;
        Self::from_bits(u64::from(generation) << 32 | u64::from(index))
            .ok_or_else(|| D::Error::custom("the generation of an entity is odd"))
    }
}
