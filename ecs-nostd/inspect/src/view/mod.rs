//! The live view.
//!
//! An [`App`] takes keys and draws, and never waits. What it wants of the source is a [`Job`], which a
//! [`Session`] on another thread turns into a [`Report`].

mod app;
mod draw;
mod keys;
mod prompt;
mod session;
mod terminal;

pub use app::App;
pub use session::{Job, Reopen, Report, Session};
pub use terminal::run;
