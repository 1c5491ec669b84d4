//! System programs that the tasks need. They are installed where apt can do that unattended;
//! anywhere else the error says what to install.

use std::fs;
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};

use crate::process::{Run, exists, root};

/// A program, and the packages that provide it.
pub struct Tool {
    program: &'static str,
    apt: &'static str,
    brew: &'static str,
}

/// The emulator for every Cortex-M board. Versions 7.2 and later work.
pub const QEMU: Tool = Tool {
    program: "qemu-system-arm",
    apt: "qemu-system-arm",
    brew: "qemu",
};

/// The emulator for NEON.
pub const QEMU_AARCH64: Tool = Tool {
    program: "qemu-system-aarch64",
    ..QEMU
};

/// The disassembler.
pub const OBJDUMP: Tool = Tool {
    program: "arm-none-eabi-objdump",
    apt: "binutils-arm-none-eabi",
    brew: "arm-none-eabi-binutils",
};

/// The C compiler and the build system of the example in C.
pub const ARM_GCC: Tool = Tool {
    program: "arm-none-eabi-gcc",
    apt: "gcc-arm-none-eabi",
    brew: "arm-none-eabi-gcc",
};
pub const CMAKE: Tool = Tool {
    program: "cmake",
    apt: "cmake",
    brew: "cmake",
};

/// What runs the emulated chips of `ci/chips`, and what installs their library.
pub const NODE: Tool = Tool {
    program: "node",
    apt: "nodejs",
    brew: "node",
};
pub const NPM: Tool = Tool {
    program: if cfg!(windows) { "npm.cmd" } else { "npm" },
    apt: "npm",
    ..NODE
};

impl Tool {
    /// A command that runs the program, which is installed first if it is missing.
    pub fn command(&self) -> Result<Command> {
        // Checks run side by side, and apt refuses to.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().expect("no installation panics");
        if !exists(self.program) {
            self.install().with_context(|| {
                format!(
                    "`{}` is missing: install it with `sudo apt-get install {}` or `brew install {}`",
                    self.program, self.apt, self.brew
                )
            })?;
        }
        Ok(Command::new(self.program))
    }

    fn install(&self) -> Result<()> {
        ensure!(exists("apt-get"), "this machine has no apt");
        let user = Command::new("id").arg("-u").read()?;
        ensure!(user.trim() == "0", "only root can install it");

        eprintln!("installing {}", self.apt);
        // One unreachable source fails the update, and the others may still have the package.
        if let Err(error) = apt().arg("update").run_aside() {
            eprintln!("{error}");
        }
        // Without `--no-remove`, apt would uninstall a newer, backported part of the same suite.
        let install = ["install", "-y", "--no-remove", "--no-install-recommends"];
        if apt().args(install).arg(self.apt).run_aside().is_ok() {
            return Ok(());
        }

        let backports = backports()?;
        apt().args(&backports[..2]).arg("update").run_aside()?;
        apt()
            .args(backports)
            .args(install)
            .arg(self.apt)
            .run_aside()
    }
}

fn apt() -> Command {
    let mut command = Command::new("apt-get");
    command.env("DEBIAN_FRONTEND", "noninteractive").arg("-qq");
    command
}

/// Options that add the backports of the machine's own Debian mirror for one call of apt, then
/// options that prefer them.
fn backports() -> Result<[String; 4]> {
    let sources = Command::new("apt-get")
        .args(["indextargets", "--format", "$(REPO_URI) $(CODENAME)"])
        .arg("Label: Debian")
        .read()?;
    let mut sources = sources.lines().filter_map(|line| line.split_once(' '));
    let Some((mirror, release)) = sources.find(|(_, suite)| !suite.contains('-')) else {
        bail!("apt refused the package, and has no Debian mirror to take a backport from");
    };

    let mut list = fs::read_to_string("/etc/apt/sources.list").unwrap_or_default();
    list.push_str(&format!("\ndeb {mirror} {release}-backports main\n"));
    let path = root().join("target/backports.list");
    fs::create_dir_all(root().join("target"))?;
    fs::write(&path, list)?;
    Ok([
        "-o".into(),
        format!("Dir::Etc::sourcelist={}", path.display()),
        "-t".into(),
        format!("{release}-backports"),
    ])
}
