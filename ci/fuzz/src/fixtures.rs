//! The schemas and mocks of the library's own tests.

#![allow(dead_code, reason = "those tests use the rest")]

#[path = "../../../ecs-nostd/tests/rules/snapshots/chip.rs"]
pub mod chip;
#[path = "../../../ecs-nostd/tests/rules/common/mod.rs"]
pub mod common;
#[path = "../../../ecs-nostd/tests/rules/snapshots/fleet.rs"]
pub mod fleet;
#[path = "../../../ecs-nostd/tests/rules/snapshots/forged.rs"]
pub mod forged;
#[path = "../../../ecs-nostd/tests/rules/inspector/rig.rs"]
pub mod rig;
#[path = "../../../ecs-nostd/tests/rules/json/fleet.rs"]
pub mod scenes;
