//! Snapshots as JSON.

mod documents;
mod fleet;
mod mistakes;
mod random;
mod scenes;
mod values;
