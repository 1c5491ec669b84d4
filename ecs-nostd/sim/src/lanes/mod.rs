//! A graph of directed lanes, routes through it, and agents that follow them.
//!
//! | Plugin | The schema lists |
//! | --- | --- |
//! | [`Travel`] | `Position`, `Motion`, [`Traveller`], `Resource<Search<NODES>>`, `Resource<Clock>`, `Signals<Cue>` |
//!
//! [`LaneGraph`] and [`Search`] need no world.
//!
//! ```
//! use ecs_sim::TagFilter;
//! use ecs_sim::lanes::{Lane, LaneGraph, Place, Search, curve, polyline};
//! use ecs_sim::math::{fix, point};
//!
//! const BEND: [ecs_sim::math::Point; 4] =
//!     [point(10.0, 0.0), point(13.0, 0.0), point(15.0, 2.0), point(15.0, 5.0)];
//! const MAP: LaneGraph = LaneGraph::new(&[
//!     Lane::new(&polyline([point(0.0, 0.0), point(10.0, 0.0)])).with_links(&[1]),
//!     Lane::new(&curve::<5>(BEND)).with_links(&[2]),
//!     Lane::new(&polyline([point(15.0, 5.0), point(15.0, 25.0)])),
//! ]);
//!
//! let (start, _) = MAP.nearest(point(4.0, 1.0), TagFilter::EVERYTHING).unwrap();
//! let goal = Place { lane: 2, distance: fix(3.0) };
//! let mut search = Search::<8>::new();
//! let path = search.find(MAP, start, goal, TagFilter::EVERYTHING)?;
//! assert!(path.lanes().eq([0, 1, 2]));
//! # Ok::<(), ecs_sim::Error>(())
//! ```

mod follow;
mod graph;
mod grid;
mod lane;
mod notes;
mod plan;
mod route;
mod search;
mod shape;
mod stalls;
mod travel;
mod traveller;

pub use graph::{LaneGraph, Place};
pub use grid::LaneGrid;
pub use lane::{Lane, LaneId, MAX_LINKS, Pose};
pub use search::{Path, Search};
pub use shape::{Vertex, curve, polyline};
pub use stalls::PATIENCE_SECONDS;
pub use travel::Travel;
pub use traveller::{Traveller, Travels, Trip};

pub(crate) use notes::Notes;
pub(crate) use route::Step;
pub(crate) use traveller::Halt;
