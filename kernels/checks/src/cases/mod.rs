//! The library's kernels, each beside its reference.

pub mod arithmetic;
mod colour;
pub mod geometry;
mod motion;
mod predicates;
pub mod quaternion;
mod signal;
pub mod structs;

use crate::case::Table;

/// Adds every kernel in every format, dimension and mode, over columns of single numbers.
pub fn add_all(table: &mut Table<'_>) {
    arithmetic::add(table);
    colour::add(table);
    geometry::add(table);
    motion::add(table);
    predicates::add(table);
    quaternion::add(table);
    signal::add(table);
}
