//! `ecs-inspect`: shows and edits a world on a running device, or in a snapshot.

use std::io::{self, Write};
use std::process::ExitCode;

use ecs_inspect::Error;
use ecs_inspect::cli::Arguments;
use ecs_inspect::text::printable;

fn main() -> ExitCode {
    match Arguments::from_process().run(&mut io::stdout()) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has had enough, as `head` has.
        Err(Error::Output(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            // `eprintln!` would panic if that is closed too.
            let _ = writeln!(io::stderr(), "error: {}", printable(&error.to_string()));
            ExitCode::FAILURE
        }
    }
}
