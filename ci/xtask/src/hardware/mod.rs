//! The real boards, and all that can be checked of their images without one at hand.

mod chip;
mod emulator;
mod layout;
mod probe;
mod run;
mod size;
mod stack;
mod trials;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::board::Board;
use crate::firmware::{Firmware, Goal};
use crate::images;
use crate::process::root;
pub use probe::flash;
pub use run::Flags;
pub use size::print_sizes;

/// A board that probe-rs flashes. Its folder holds its target, runner and memory map.
pub struct Hardware {
    /// The name of its folder under `boards/`.
    pub name: &'static str,
    /// The Rust target that its `.cargo/config.toml` must name.
    pub target: &'static str,
    boot: Boot,
    /// Each image, and instructions that its kernels must have.
    kernels: &'static [(&'static str, &'static [&'static str])],
}

/// What a chip's ROM needs at the start of flash.
#[derive(Clone, Copy, PartialEq)]
enum Boot {
    /// Only the vector table.
    Vectors,
    /// The RP2040's second-stage loader.
    Loader,
    /// The RP2350's image block, after the vector table.
    ImageBlock,
}

const DSP: (&str, &[&str]) = ("selftest", &["smlsd", "qadd16"]);
const FPU: (&str, &[&str]) = ("swarm", &["vldmia"]);

/// Every real board.
pub const BOARDS: [Hardware; 5] = [
    Hardware {
        name: "microbit",
        target: "thumbv6m-none-eabi",
        boot: Boot::Vectors,
        kernels: &[],
    },
    Hardware {
        name: "microbit-v2",
        target: "thumbv7em-none-eabihf",
        boot: Boot::Vectors,
        kernels: &[DSP, FPU],
    },
    Hardware {
        name: "pico",
        target: "thumbv6m-none-eabi",
        boot: Boot::Loader,
        kernels: &[],
    },
    Hardware {
        name: "pico2",
        target: "thumbv8m.main-none-eabihf",
        boot: Boot::ImageBlock,
        kernels: &[DSP, FPU],
    },
    Hardware {
        name: "stm32f405",
        target: "thumbv7em-none-eabihf",
        boot: Boot::Vectors,
        kernels: &[DSP, ("sensors", &["qsub16"])],
    },
];

/// What a board's `.cargo/config.toml` says.
struct Settings {
    target: String,
    /// The runner's program and arguments.
    runner: Vec<String>,
}

impl Settings {
    fn chip(&self) -> Result<&str> {
        let mut words = self.runner.iter().skip_while(|word| *word != "--chip");
        Ok(words.nth(1).context("the runner names no `--chip`")?)
    }
}

impl Hardware {
    /// The real board with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        BOARDS.iter().find(|board| board.name == name)
    }

    /// Its folder.
    pub fn dir(&self) -> PathBuf {
        root().join("boards").join(self.name)
    }

    fn settings(&self) -> Result<Settings> {
        let path = self.dir().join(".cargo/config.toml");
        let config: toml::Table = fs::read_to_string(&path)?.parse()?;
        let find = || {
            let mut targets = config.get("target")?.as_table()?.values();
            let runner = targets.find_map(|target| target.get("runner")?.as_str())?;
            Some(Settings {
                target: config.get("build")?.get("target")?.as_str()?.into(),
                runner: runner.split_whitespace().map(String::from).collect(),
            })
        };
        find().with_context(|| format!("{} lacks a target or a runner", path.display()))
    }

    /// Its crate.
    pub fn firmware(&self) -> Firmware {
        Firmware::standalone(self.dir(), self.target)
    }

    /// The names of its images, in order.
    pub fn demos(&self) -> Result<Vec<String>> {
        self.firmware().bins()
    }

    /// Fails, with the choices, unless it has this image.
    pub fn expect_demo(&self, demo: &str) -> Result<()> {
        let demos = self.demos()?;
        ensure!(
            demos.iter().any(|name| name == demo),
            "{} has no demo `{demo}`: try {}",
            self.name,
            demos.join(", ")
        );
        Ok(())
    }

    /// Builds every image, and checks it against the chip and its budget.
    pub fn check(&self) -> Result<()> {
        let required = self.kernels.iter().map(|&(demo, _)| demo);
        required
            .chain(["selftest", "bench"])
            .try_for_each(|demo| self.expect_demo(demo))?;
        let settings = self.settings()?;
        let target = &settings.target;
        ensure!(target == self.target, "its folder builds for {target}");
        let chip = chip::Chip::named(settings.chip()?)?;
        for demo in self.demos()? {
            let image = self.firmware().build(&demo, Goal::Speed)?;
            self.check_image(&chip, &demo, &image)
                .with_context(|| format!("in `{demo}`"))?;
        }
        Ok(())
    }

    /// Runs an image on the board's emulator, and checks what it does, and its sizes against their budgets.
    pub fn check_run(&self, demo: &str) -> Result<()> {
        let image = self.firmware().build(demo, Goal::Speed)?;
        size::Sizes::of(self, demo, &image)?.check(self.name, demo)
    }

    /// Whether the board has a display, and buttons beside it.
    fn has_display(&self) -> bool {
        self.boot != Boot::Vectors
    }

    /// Whether a demo's frames are compared with the desktop's.
    pub fn has_frames(&self, demo: &str) -> bool {
        self.has_display() && matches!(demo, "shooter" | "swarm")
    }

    fn check_image(&self, chip: &chip::Chip, demo: &str, image: &Path) -> Result<()> {
        match demo {
            "faults" => images::has_no_allocator(image)?,
            _ => images::is_static(image)?,
        }
        layout::check(&layout::Image::read(image)?, chip, self.boot)?;
        for (_, mnemonics) in self.kernels.iter().filter(|(name, _)| *name == demo) {
            images::kernels_use(image, mnemonics)?;
        }
        if matches!(demo, "shooter" | "game") {
            images::has_no_soft_float(image)?;
        }
        // An image for one of the other emulated chips has a check of its own for that.
        Board::named(self.name).map_or(Ok(()), |_| self.check_run(demo))
    }
}
