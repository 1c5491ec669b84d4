//! `ecs-inspect` against a real service, which the tests run behind links of their own.

mod board;
mod commands;
mod decoders;
mod edits;
mod faults;
mod fields;
mod files;
mod findings;
mod firmware;
mod gateway;
mod hostile;
mod images;
mod program;
mod screen;
#[cfg(unix)]
mod terminals;
mod view;
