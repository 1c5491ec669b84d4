//! Kernels from outside the library, in a crate that forbids `unsafe`. Between them they use all
//! that `#[kernel]` documents. Each is followed by its reference.

mod as_rust;
mod control;
mod formats;
mod integers;
mod limits;
mod operations;
mod random;
mod vectors;

use crate::case::Table;

pub fn add_all(table: &mut Table<'_>) {
    as_rust::add(table);
    control::add(table);
    formats::add(table);
    integers::add(table);
    limits::add(table);
    operations::add(table);
    random::add(table);
    vectors::add(table);
}
