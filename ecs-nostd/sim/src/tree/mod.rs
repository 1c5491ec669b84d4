//! State trees: what an agent does, as a constant.
//!
//! | Plugin | The schema lists |
//! | --- | --- |
//! | [`Minds`] | [`Mind`], `Resource<Clock>`, `Signals<Cue>` |
//!
//! A leaf is active with all the states above it. An entity's tree runs only at its start, on a
//! [`Cue`](crate::Cue), and when a delay or a task's wake-up is due. A run has these steps:
//!
//! 1. The evaluators run.
//! 2. The tasks of the active states tick, from the root down. The first that is done completes its
//!    state.
//! 3. Transitions are tried from the leaf to the root. Those on completion count from the completed
//!    state upwards. One is taken if its target can be entered: its own condition holds, and so does
//!    that of a leaf below it, of which the first is chosen.
//! 4. States that are left exit, from the leaf up, and the new ones enter. The target always does
//!    both. Then step 3 comes again, [`MAX_TRANSITIONS`] times at most.
//!
//! A completion holds until a transition on it is taken or its state is left, and ends the tree if
//! there is none to take. A root with only leaves is a flat state machine.
//!
//! ```
//! use ecs_nostd::{Resource, ScheduleBuffer, Signals, schema, storage};
//! use ecs_sim::tree::{Mind, Minds, State, Transition, Tree, Trigger, tasks::Wait};
//! use ecs_sim::{Clock, Cue, Error};
//!
//! schema! { Hall: Mind, Resource<Clock>, Signals<Cue>[8] }
//! storage! { static STORE: Hall, chunks = 1, chunk_bytes = 512, entities = 8 }
//!
//! const KNOCK: Cue = Cue::custom::<0>();
//! static DOOR: [Tree<Hall>; 1] = [Tree::new(&State::new("door").children(&[
//!     State::new("shut").transitions(&[Transition::to("open", Trigger::Cue(KNOCK))]),
//!     State::new("open")
//!         .tasks(&[&Wait(100)])
//!         .transitions(&[Transition::to("shut", Trigger::Succeeded)]),
//! ]))];
//!
//! let (mut world, mut schedule) = (STORE.take()?, ScheduleBuffer::<Hall, 512, Error>::new());
//! schedule.install(&mut world, Clock::fixed(1000, 50))?;
//! schedule.install(&mut world, Minds::<_, 4>::new(&DOOR))?;
//! let door = world.spawn(Mind::new(0))?;
//! world.signal_writer().send(door, KNOCK)?;
//!
//! for state in ["open", "open", "shut"] {
//!     schedule.run(&mut world, 0)?;
//!     assert!(DOOR[0].active(world.get::<Mind>(door)?).eq(["door", state]));
//! }
//! # Ok::<(), Error>(())
//! ```

mod branch;
mod mind;
mod minds;
mod run;
mod state;
mod task;
pub mod tasks;
mod whole;

pub use branch::MAX_DEPTH;
pub use mind::{Mind, Thinks};
pub use minds::Minds;
pub use run::MAX_TRANSITIONS;
pub use state::{Condition, State, Transition, Trigger};
pub use task::{Context, Status, Task};
pub use whole::{Evaluator, Tree};
