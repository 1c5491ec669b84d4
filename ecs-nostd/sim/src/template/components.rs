//! Lists of components, as traits name them.

use core::any::{Any, TypeId};

use ecs_nostd::Component;

use super::names::Names;

pub trait Sealed {}

/// A flat tuple of up to 12 components. It is sealed.
pub trait Components: Sealed + 'static {
    #[doc(hidden)]
    const NAMES: Names;

    #[doc(hidden)]
    fn has(id: TypeId) -> bool;
    #[doc(hidden)]
    fn find(&mut self, id: TypeId) -> Option<&mut dyn Any>;
    /// The name of one that is not given.
    #[doc(hidden)]
    fn missing(gives: &dyn Fn(TypeId) -> bool) -> Option<&'static str>;
}

macro_rules! for_tuples {
    ($each:ident) => {
        $each!();
        $each!(A 0);
        $each!(A 0 B 1);
        $each!(A 0 B 1 C 2);
        $each!(A 0 B 1 C 2 D 3);
        $each!(A 0 B 1 C 2 D 3 E 4);
        $each!(A 0 B 1 C 2 D 3 E 4 F 5);
        $each!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
        $each!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
        $each!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8);
        $each!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9);
        $each!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10);
        $each!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
}

pub(super) use for_tuples;

macro_rules! tuple {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Component),*> Sealed for ($($part,)*) {}

        #[allow(unused_variables, reason = "for `()`")]
        impl<$($part: Component),*> Components for ($($part,)*) {
            const NAMES: Names = Names { own: &[$($part::NAME),*], parts: &[] };

            fn has(id: TypeId) -> bool {
                false $(|| id == TypeId::of::<$part>())*
            }

            #[inline]
            fn find(&mut self, id: TypeId) -> Option<&mut dyn Any> {
                $(if id == TypeId::of::<$part>() {
                    return Some(&mut self.$index);
                })*
                None
            }

            fn missing(gives: &dyn Fn(TypeId) -> bool) -> Option<&'static str> {
                None$(.or((!gives(TypeId::of::<$part>())).then_some($part::NAME)))*
            }
        }
    };
}

for_tuples!(tuple);
