//! `cargo xtask`: builds, runs, tests and measures everything in this repository.

mod bench;
mod board;
mod desktop;
mod disassembly;
mod elf;
mod expect;
mod firmware;
mod hardware;
mod images;
mod microbit_game;
mod miri;
mod neon;
mod process;
mod qemu;
mod rtt;
mod sanitizer;
mod serial;
mod soak;
mod stand_in;
mod sysroot;
mod test;
mod tools;
mod trace;
mod x86;

use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser};

use board::Board;
use firmware::{Firmware, Goal};
use hardware::Hardware;
use process::{Run, exit_code, print};

/// Builds, runs, tests and measures everything in this repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build a demo, and print the path of its executable last
    Build(Image),
    /// Build and run a demo, decode its log, and exit with its status
    Run {
        #[command(flatten)]
        image: Image,
        /// Flags for a desktop demo, or for the emulated chip of a real board: `-- --help` lists them
        #[arg(last = true)]
        flags: Vec<String>,
    },
    /// Build a demo for a real board, flash it with probe-rs, and show its log
    Flash {
        #[arg(value_parser = hardware_names())]
        board: String,
        /// `selftest`, `bench`, or one of the board's own
        demo: String,
        #[command(flatten)]
        optimise: Optimise,
        /// Flags for `probe-rs run`, such as `--probe`
        #[arg(last = true)]
        flags: Vec<String>,
    },
    /// Print the flash, RAM and stack of the real boards' images, and fail if one is over its budget
    Size {
        /// Only this board
        #[arg(value_parser = hardware_names())]
        board: Option<String>,
    },
    /// Measure instruction counts and sizes on an emulated board, or times on this machine
    Bench {
        suite: bench::Suite,
        /// Print only the cases whose names contain this
        #[arg(default_value = "", hide_default_value = true)]
        filter: String,
        /// Print one JSON object per line, not a table
        #[arg(long)]
        json: bool,
        /// Leave out the other libraries, which take long to build
        #[arg(long)]
        alone: bool,
        /// Give cycles as modelled from a trace, for a Cortex-M4 or M0+ at zero wait states
        #[arg(long)]
        cycles: bool,
        /// Also draw the figures in this SVG file
        #[arg(long, value_name = "FILE")]
        chart: Option<PathBuf>,
        #[command(flatten)]
        optimise: Optimise,
    },
    /// Print the machine code of a firmware image's functions
    Asm {
        #[command(flatten)]
        image: Image,
        /// Print only the functions whose names contain this
        #[arg(default_value = "")]
        name: String,
    },
    /// Run every test of ecs-nostd under Miri, scaled down, with the desktop's paths and with Cortex-M's
    Miri(miri::Miri),
    /// Compare each kernel with its reference on AArch64 with NEON, under QEMU
    Neon,
    /// Compare random operations with the model for minutes, with pools and counters at their limits
    Soak(soak::Soak),
    /// Set up what is missing, then run the quick lints and tests, or with `--full` every check
    Test(test::Test),
}

#[derive(Args)]
struct Image {
    /// Where it runs
    #[arg(value_parser = board_names())]
    board: String,
    /// One of the board's demos, such as `selftest`; on an emulated board also a test or benchmark
    /// image; on `qemu-m4` also `rtic` or `embassy`
    demo: String,
    #[command(flatten)]
    optimise: Optimise,
}

#[derive(Args)]
struct Optimise {
    /// Optimise firmware for size (opt-level "s"), not for speed
    #[arg(long)]
    small: bool,
    /// Optimise it for the least size (opt-level "z")
    #[arg(long, conflicts_with = "small")]
    smallest: bool,
}

impl Optimise {
    fn goal(&self) -> Goal {
        match (self.small, self.smallest) {
            (true, _) => Goal::Size,
            (_, true) => Goal::LeastSize,
            _ => Goal::Speed,
        }
    }
}

fn board_names() -> PossibleValuesParser {
    let emulated = board::EMULATED.map(|board| board.name);
    let real = hardware::BOARDS
        .map(|board| board.name)
        .into_iter()
        .filter(|name| !emulated.contains(name));
    PossibleValuesParser::new([desktop::NAME].into_iter().chain(emulated).chain(real))
}

fn hardware_names() -> PossibleValuesParser {
    PossibleValuesParser::new(hardware::BOARDS.map(|board| board.name))
}

impl Image {
    fn build(&self) -> Result<PathBuf> {
        let Some(board) = Board::named(&self.board) else {
            if let Some(board) = Hardware::named(&self.board) {
                board.expect_demo(&self.demo)?;
                return board.firmware().build(&self.demo, self.optimise.goal());
            }
            anyhow::ensure!(
                self.optimise.goal() == Goal::Speed,
                "`--small` and `--smallest` are for firmware only"
            );
            return desktop::build(&self.demo);
        };
        let crates = [
            Firmware::demos(board),
            Firmware::new(board, firmware::TESTS),
            Firmware::new(board, firmware::KERNEL_TESTS),
            Firmware::new(board, firmware::BENCHES),
        ];
        let rtos = board
            .runs_rtos
            .then(|| Firmware::new(board, firmware::RTOS));
        let two_cores = (board.cores > 1).then(|| Firmware::new(board, firmware::TWO_CORES));
        let owner = crates
            .iter()
            .chain(&rtos)
            .chain(&two_cores)
            .find(|firmware| firmware.has(&self.demo));
        let owner = owner.with_context(|| {
            let demos = crates[0].bins();
            let hint = demos.map_or_else(|_| "kernel-checks".into(), |demos| demos.join(", "));
            format!("{} has no demo `{}`: try {hint}", self.board, self.demo)
        })?;
        owner.build(&self.demo, self.optimise.goal())
    }

    fn run(&self, flags: &[String]) -> Result<u8> {
        let Some(board) = Board::named(&self.board) else {
            if let Some(board) = Hardware::named(&self.board) {
                return hardware::Flags::parse_from(flags).run(board, &self.build()?);
            }
            let status = Command::new(self.build()?).args(flags).status()?;
            return exit_code(status).with_context(|| format!("the demo ended with {status}"));
        };
        anyhow::ensure!(flags.is_empty(), "a demo under QEMU takes no flags");
        let image = self.build()?;
        if serial::is_used_by(&image)? {
            return serial::serve(board, &image);
        }
        Ok(qemu::run(board, &image, print)?.status)
    }
}

fn run(task: Task) -> Result<u8> {
    match task {
        Task::Build(image) => print(&image.build()?.to_string_lossy()),
        Task::Run { image, flags } => return image.run(&flags),
        Task::Bench {
            suite,
            filter,
            json,
            alone,
            cycles,
            chart,
            optimise,
        } => {
            let method = bench::Method {
                goal: optimise.goal(),
                cycles,
            };
            let mut rows = suite.measure(method)?;
            if !alone {
                rows.extend(suite.measure_peers(method, &filter)?);
            }
            suite.print(rows, method, &filter, json, chart.as_deref())?;
        }
        Task::Asm { image, name } => {
            anyhow::ensure!(image.board != desktop::NAME, "`asm` is for firmware only");
            let functions = disassembly::functions(&image.build()?)?;
            for function in functions
                .iter()
                .filter(|function| function.name.contains(&name))
            {
                print(&format!(
                    "{}:\n\t{}",
                    function.name,
                    function.instructions.join("\n\t")
                ));
            }
        }
        Task::Flash {
            board,
            demo,
            optimise,
            flags,
        } => {
            let board = Hardware::named(&board).context("there is no such board")?;
            return hardware::flash(board, &demo, optimise.goal(), &flags);
        }
        Task::Size { board } => hardware::print_sizes(board.as_deref())?,
        Task::Neon => return neon::run(Stdio::inherit()),
        Task::Miri(miri) => miri.run()?,
        Task::Soak(soak) => soak.run(Run::show)?,
        Task::Test(test) => return test.run(),
    }
    Ok(0)
}

fn main() -> ExitCode {
    match stand_in::act().unwrap_or_else(|| run(Task::parse())) {
        Ok(status) => ExitCode::from(status),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
