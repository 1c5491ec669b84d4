//! Runs the self-test, whose report is the same on every board.

use std::io::Write;

use clap::Parser;

/// Runs a fixed scenario over the store, the schedule and the kernels, and prints a checksum of the world.
#[derive(Parser)]
#[command(name = "selftest")]
struct Flags {}

fn main() -> anyhow::Result<()> {
    Flags::parse();
    Ok(writeln!(
        std::io::stdout(),
        "{}",
        ecs_demos::selftest::run(&mut ecs_nostd::OneCore(0))?
    )?)
}
