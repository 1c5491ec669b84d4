//! Why the inspector could not do something.

use std::io;
use std::time::Duration;

use ecs_nostd::inspect::protocol::{Refusal, VERSION};

/// Why the inspector could not do something. Its message may quote a device or a file, so show it
/// through [`text::printable`](crate::text::printable).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A port, an address, a file or the terminal has failed.
    #[error("cannot {action}: {cause}")]
    Io {
        /// What was tried.
        action: String,
        /// Why it failed.
        cause: io::Error,
    },
    /// The output could not be written.
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    /// The link has been closed, or has failed.
    #[error("the link to the device is lost: {0}")]
    Lost(io::Error),
    /// No reply has come.
    #[error("the device has not answered in {waited:?}: {}", silence_hint(*stray_bytes))]
    Silent {
        /// The timeout.
        waited: Duration,
        /// The bytes that have come instead.
        stray_bytes: usize,
    },
    /// The device has refused a request.
    #[error("{0}")]
    Refused(Refusal),
    /// The device speaks this other version of the protocol.
    #[error("the device speaks version {0} of the protocol, and this program version {VERSION}")]
    Version(u8),
    /// The device breaks the rule given here.
    #[error("the device breaks the protocol: {0}")]
    Protocol(&'static str),
    /// The pieces of a long answer never belonged together.
    #[error("it changes faster than it can be read: pause the device")]
    Unsteady,
    /// What was asked for cannot be done, for the reason given here.
    #[error("{0}")]
    Unable(String),
    /// The user has asked to stop.
    #[error("interrupted")]
    Interrupted,
}

fn silence_hint(stray_bytes: usize) -> String {
    match stray_bytes {
        0 => "is it running, and does its firmware poll an `Inspector` on this link?".into(),
        _ => {
            format!("it has sent {stray_bytes} other bytes. Are the port and its baud rate right?")
        }
    }
}

impl Error {
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        let action = action.into();
        move |cause| Self::Io { action, cause }
    }

    /// Whether the device is out of reach, and not just unable to do one thing.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Lost(_) | Self::Silent { .. })
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// Returns an [`Error::Unable`] with a formatted message.
macro_rules! unable {
    ($($message:tt)*) => {
        return Err($crate::Error::Unable(format!($($message)*)))
    };
}
pub(crate) use unable;
