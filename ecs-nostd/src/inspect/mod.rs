//! The device's end of `ecs-inspect`, which shows a running world on the desktop.
//!
//! ```
//! use ecs_nostd::inspect::{Inspector, Link, View};
//! use ecs_nostd::snapshot::Catalog;
//! use ecs_nostd::{Schedule, Schema, World};
//!
//! fn run<S: Schema>(
//!     uart: impl Link,
//!     world: &mut World<S>,
//!     schedule: &mut Schedule<S>,
//!     catalog: &Catalog<S>,
//!     next_tick: fn() -> Option<u32>,
//! ) {
//!     let mut inspector = Inspector::new(uart).allow_pause();
//!     loop {
//!         let mut view = View::new("game", world, catalog).with_schedule(schedule);
//!         // A fault of the link loses a frame, which the host sends again.
//!         let _ = inspector.poll(&mut [&mut view]);
//!         if let Some(now) = next_tick()
//!             && inspector.should_tick()
//!         {
//!             let _ = schedule.run(world, now);
//!         }
//!     }
//! }
//! ```

mod edit;
mod field;
mod offers;
#[doc(hidden)]
pub mod protocol;
mod queues;
mod read;
mod save;
mod service;
mod systems;
mod ticks;
mod trace;
mod view;

pub use offers::{AnyInbox, Insertable};
pub use queues::Queues;
pub use service::{Inspector, Link};
pub use trace::Notice;
pub use view::{Inspect, View};
