//! The kernels with random bodies that the build script writes.

#![allow(
    unused_parens,
    unused_variables,
    clippy::all,
    reason = "a program has written them"
)]

use ecs_kernels::*;

use crate::case::{Table, cases};
use crate::reference::Row;

include!(concat!(env!("OUT_DIR"), "/bodies.rs"));
