//! What the desktop demos share: pictures in a terminal or a GIF, and how they end.

pub mod fleets;
mod picture;
mod recording;
mod terminal;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};

pub use picture::{Colour, Picture};
pub use recording::Recording;
pub use terminal::{Key, Terminal};

/// Prints a demo's summary, or its error.
pub fn finish(outcome: Result<String>) -> ExitCode {
    let outcome = outcome.and_then(|summary| match writeln!(io::stdout(), "{summary}") {
        // A reader that has seen enough, such as `head`, is no failure.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot print the summary"),
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // Only the ends of the chain: some errors between them repeat their source.
            match error.chain().skip(1).last() {
                Some(cause) => eprintln!("error: {error}: {cause}"),
                None => eprintln!("error: {error}"),
            }
            ExitCode::FAILURE
        }
    }
}
