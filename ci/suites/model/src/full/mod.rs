//! The trial of a schema with every kind of member: shared and chunk components, write groups,
//! resources, relations and prefabs.
//!
//! Each query type is also a value, a [`Term`], which the model reads one entity at a time. So the
//! trial can take any [`Repertoire`] of queries, and compiles little code for each.
//!
//! The trial is generic over the number of entities that its model holds. That fits it to a board's
//! RAM, and keeps it out of the builds of images that do not use it.

mod buffers;
mod bulk;
mod changes;
mod compare;
mod coverage;
mod crowded;
mod fetch;
mod graph;
mod judge;
mod limits;
pub mod members;
mod model;
mod parcels;
mod probes;
mod relations;
mod resources;
mod selection;
mod terms;
mod trial;
mod visits;

pub use coverage::Coverage;
pub use crowded::CrowdedTown;
pub use fetch::Named;
pub use limits::{Limits, MAX_CHUNKS, MAX_EDGES};
pub use probes::{Picker, Probe, Repertoire};
pub use terms::{Described, Term};
pub use trial::run;
