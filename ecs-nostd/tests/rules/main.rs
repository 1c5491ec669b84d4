//! Each rule of the library, by example. As one binary, the tests share their generic code.

mod archetypes;
mod budgets;
mod buffers;
mod bulk;
mod chunk_wide;
mod commands;
mod common;
mod dispatch;
mod entities;
mod events;
mod hal;
mod inspector;
mod json;
mod layout;
mod parallel;
mod prefabs;
mod queries;
mod relations;
mod resources;
mod schedule;
mod schemas;
mod snapshots;
mod systems;
mod user_code;
mod values;
mod write_groups;
