//! The files of `ecs-nostd/tests/rules` in which threads share memory, for ThreadSanitizer.

#![allow(dead_code, reason = "the fixtures serve other tests too")]

#[path = "../../../../../ecs-nostd/tests/rules/common/mod.rs"]
mod common;
#[path = "../../../../../ecs-nostd/tests/rules/dispatch.rs"]
mod dispatch;
#[path = "../../../../../ecs-nostd/tests/rules/events.rs"]
mod events;
#[path = "../../../../../ecs-nostd/tests/rules/snapshots/fleet.rs"]
mod fleet;
#[path = "../../../../../ecs-nostd/tests/rules/snapshots/handover.rs"]
mod handover;
#[path = "../../../../../ecs-nostd/tests/rules/layout.rs"]
mod layout;
#[path = "../../../../../ecs-nostd/tests/rules/parallel/mod.rs"]
mod parallel;
#[path = "../../../../../ecs-nostd/tests/rules/schemas.rs"]
mod schemas;
#[path = "../../../../../ecs-nostd/tests/rules/soundness/mod.rs"]
mod soundness;
