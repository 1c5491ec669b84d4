//! Snapshots as JSON.

mod values;
