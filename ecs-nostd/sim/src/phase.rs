//! When this crate's systems run, so that plugins can be installed in any order.
//!
//! In order: [`CLOCK`], [`READ`], [`SENSE`], [`PACE`], the default phase `PRE_PHYSICS`, [`THINK`],
//! [`PLAN`], [`QUEUE`], [`FOLLOW`], [`LOOK`], [`STEER`], `PHYSICS` in which agents move, [`CONTACT`],
//! [`COLLIDE`], [`RECHECK`], `POST_PHYSICS`, [`SETTLE`], [`ATTACH`], [`PROPAGATE`], [`WRITE`] and `FRAME_END`.

use ecs_nostd::Phase;

/// The clock advances.
pub const CLOCK: Phase = Phase::new("clock", 10);
/// Entities take the state of outside objects.
pub const READ: Phase = Phase::new("read", 30);
/// Neighbours and levels of detail are found.
pub const SENSE: Phase = Phase::new("sense", 50);
/// It is decided whose turn it is.
pub const PACE: Phase = Phase::new("pace", 60);
/// State trees run.
pub const THINK: Phase = Phase::new("think", 120);
/// Routes are searched.
pub const PLAN: Phase = Phase::new("plan", 130);
/// Travellers queue for closed and full lanes.
pub const QUEUE: Phase = Phase::new("queue", 140);
/// Travellers follow their routes.
pub const FOLLOW: Phase = Phase::new("follow", 150);
/// Walls hide the waypoints behind them.
pub const LOOK: Phase = Phase::new("look", 169);
/// Steering and avoidance add their forces.
pub const STEER: Phase = Phase::new("steer", 170);
/// Bodies stop agents.
pub const CONTACT: Phase = Phase::new("contact", 249);
/// Walls stop agents.
pub const COLLIDE: Phase = Phase::new("collide", 250);
/// Bodies stop the agents that walls have pushed aside.
pub const RECHECK: Phase = Phase::new("recheck", 251);
/// Agents turn, and actors are returned and taken.
pub const SETTLE: Phase = Phase::new("settle", 340);
/// Transforms follow their agents.
pub const ATTACH: Phase = Phase::new("attach", 350);
/// Transforms are propagated.
pub const PROPAGATE: Phase = Phase::new("propagate", 360);
/// Outside objects take the state of entities.
pub const WRITE: Phase = Phase::new("write", 370);
