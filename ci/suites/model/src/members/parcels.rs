//! Bundles of components.

use ecs_nostd::{Error, PerChunk, Rejected};

use super::{Cache, Part, Set, Stock, stored};

/// Puts a [`Cache`] in a bundle.
pub type Cached = PerChunk<Cache>;

/// A bundle of values.
pub trait Parcel {
    /// Its kinds, in its own order.
    const ORDER: &[usize];
    const SET: Set;

    fn pack(stock: Stock) -> Self;
    /// Calls `visit` with the kind and byte of each value that it has.
    fn unpack(&self, visit: &mut dyn FnMut(usize, u8));
}

macro_rules! parcel {
    ($($T:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "for `()`")]
        impl<$($T: Part),*> Parcel for ($($T,)*) {
            const ORDER: &[usize] = &[$($T::KIND),*];
            const SET: Set = 0 $(| $T::BIT)*;

            fn pack(stock: Stock) -> Self {
                ($($T::new(stock),)*)
            }

            fn unpack(&self, visit: &mut dyn FnMut(usize, u8)) {
                $(if $T::KIND != Cache::KIND {
                    visit($T::KIND, self.$index.byte());
                })*
            }
        }
    };
}

parcel!();
parcel!(A 0);
parcel!(A 0 B 1);
parcel!(A 0 B 1 C 2);
parcel!(A 0 B 1 C 2 D 3 E 4);

/// The error, once the bundle that came back with it is seen to be whole.
pub fn intact<B: Parcel>(rejected: Rejected<B>, stock: Stock) -> Error {
    let check = &mut |kind, byte| assert_eq!(byte, stored(kind, stock.byte));
    rejected.value.unpack(check);
    rejected.error
}
