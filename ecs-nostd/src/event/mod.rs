//! Telling systems what has happened.

#[cfg(feature = "snapshot")]
mod backlog;
mod inbox;
mod log;
mod members;
#[allow(unsafe_code)]
mod queue;
mod ring;
#[allow(unsafe_code)]
mod signal;

pub use inbox::Inbox;
#[cfg(feature = "snapshot")]
pub(crate) use log::Log;
pub use members::{Members, Membership};
pub use queue::{EventReader, EventWriter, Events};
pub use ring::Cursor;
use ring::Ring;
pub use signal::{Signal, SignalReader, SignalSet, SignalWriter, Signals};
