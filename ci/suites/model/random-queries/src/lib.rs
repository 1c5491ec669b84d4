//! Random query types, which the build script makes from `ECS_QUERY_SEED`.
//!
//! They have a crate of their own so that no board builds them, and the host does without
//! optimising them.

#![no_std]
#![allow(unused_imports, reason = "a seed may leave a term out")]

use ecs_model::members::*;
use ecs_model::queries::{Named, Repertoire};
use ecs_model::{Town, picker, probe};
use ecs_nostd::*;

/// The seed that they were made from.
pub const SEED: &str = env!("ECS_QUERY_SEED");

/// The queries, and the filters of bulk changes.
pub static REPERTOIRE: Repertoire<Town> = include!(concat!(env!("OUT_DIR"), "/repertoire.rs"));
