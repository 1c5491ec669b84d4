//! Queries that a trial can run and the model can read.
//!
//! Each query type is also a value, a [`Term`], which the model reads one entity at a time. So a
//! trial can take any [`Repertoire`] of queries, and compiles little code for each.

pub(crate) mod fetch;
pub(crate) mod judge;
pub(crate) mod probes;
pub(crate) mod terms;

pub use fetch::Named;
pub use probes::{Picker, Probe, Repertoire};
pub use terms::{Described, Term};
