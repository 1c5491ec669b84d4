//! Macros of this crate.

/// Implements `Debug` and `defmt::Format` for a type that is large or has nothing to show. They
/// print its name, and ask nothing of its parameters.
macro_rules! opaque_format {
    ([$($generics:tt)*] $type:ty, $name:literal) => {
        impl<$($generics)*> core::fmt::Debug for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct($name).finish_non_exhaustive()
            }
        }

        #[cfg(feature = "defmt")]
        impl<$($generics)*> defmt::Format for $type {
            fn format(&self, f: defmt::Formatter<'_>) {
                defmt::write!(f, "{=str} {{ .. }}", $name);
            }
        }
    };
}

/// Declares a struct that snapshots store as another type, as where it is packed to save memory. The
/// two convert into each other by `From`.
macro_rules! stored_as {
    ($stored:ty = $name:literal; $(#[$meta:meta])* $visibility:vis struct $($rest:tt)*) => {
        $(#[$meta])*
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[cfg_attr(
            feature = "snapshot",
            derive(Serialize, Deserialize, crate::Reflect),
            reflect(as = $stored),
            serde(from = $name, into = $name)
        )]
        $visibility struct $($rest)*
    };
}
