//! Stands in for rustdoc in the check `api`. It lets a stable rustdoc write JSON for the crates in
//! `ECS_API_CRATES`, and passes over the others.
//!
//! With `RUSTC_BOOTSTRAP` set for cargo itself, `proc-macro2` and all that depends on it would be
//! built again, and once more for the next command.

use std::process::{Command, ExitCode};
use std::{env, io};

fn main() -> io::Result<ExitCode> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let wanted = env::var("ECS_API_CRATES").unwrap_or_default();
    let name = arguments.windows(2).find(|pair| pair[0] == "--crate-name");
    if name.is_some_and(|pair| wanted.split(',').all(|wanted| pair[1] != wanted)) {
        return Ok(ExitCode::SUCCESS);
    }
    let status = Command::new("rustdoc")
        .args(arguments)
        .env("RUSTC_BOOTSTRAP", "1")
        .status()?;
    Ok(ExitCode::from(u8::from(!status.success())))
}
