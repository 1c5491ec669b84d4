//! A new project outside the workspace builds and runs its first program.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use super::outside::Outside;
use super::published::{CRATES, LIBRARIES, read};
use super::{packages, repository};
use crate::board::QEMU_M4;
use crate::firmware::{JSON_MESSAGES, executable};
use crate::process::{Run, root};
use crate::{qemu, stand_in, sysroot};

/// The first firmware: a whole project, but for its dependencies on the libraries.
const FIRMWARE: &str = "ci/fixtures/first-firmware";

const HOST_MANIFEST: &str = r#"[package]
name = "first-program"
edition = "2024"

[workspace]

[dependencies]
"#;

/// Where a project takes the libraries from.
#[derive(Clone, Copy)]
pub enum Source {
    /// What `cargo package` has made, in the place of the registry.
    Packages,
    /// A git URL.
    Git,
}

/// Runs the README's example.
pub fn on_host(source: Source) -> Result<()> {
    let readme = read(&root().join("README.md"))?;
    let lines = readme.lines().skip_while(|line| *line != "```rust").skip(1);
    let example: Vec<_> = lines.take_while(|line| *line != "```").collect();

    let project = Project::new(source, HOST_MANIFEST, "Cargo.lock")?;
    project.write("src/main.rs", &example.join("\n"))?;
    let outcome = project.cargo("run").run();
    outcome.context("the README's first block of Rust must be a program that succeeds")
}

/// Runs the first firmware under QEMU, and lints it.
pub fn on_cortex_m(source: Source) -> Result<()> {
    let template = root().join(FIRMWARE);
    let manifest = read(&template.join("Cargo.toml"))?;
    let project = Project::new(source, &manifest, "boards/emulated/Cargo.lock")?;
    for name in [".cargo/config.toml", "memory.x", "src/main.rs"] {
        project.write(name, &read(&template.join(name))?)?;
    }
    let sysroot = sysroot::provide(QEMU_M4.target)?;
    let build = || {
        let mut build = project.cargo("build");
        // Flags from the environment would replace the project's, and with them its linker script.
        build
            .env_remove("RUSTFLAGS")
            .env_remove("CARGO_ENCODED_RUSTFLAGS");
        if let Some(sysroot) = &sysroot {
            let flag = serde_json::to_string(&format!("--sysroot={}", sysroot.display()))?;
            let target = QEMU_M4.target;
            build.arg(format!("--config=target.{target}.rustflags=[{flag}]"));
        }
        anyhow::Ok(build)
    };
    let image = executable(&build()?.arg(JSON_MESSAGES).read()?)?;
    qemu::log(&QEMU_M4, &image)?;
    stand_in::lint(&mut build()?).run()
}

struct Project {
    dir: Outside,
    options: Vec<String>,
}

impl Project {
    /// Adds the libraries to the end of `manifest`. Other crates have the versions in `lock_file`.
    fn new(source: Source, manifest: &str, lock_file: &str) -> Result<Self> {
        let (origin, options) = match source {
            Source::Packages => {
                let names = CRATES.map(|(name, _)| name).into_iter();
                let names: Vec<_> = names.filter(|name| *name != "ecs-inspect").collect();
                let version = format!("\"{}\"", env!("CARGO_PKG_VERSION"));
                (version, packages::patches(&names)?)
            }
            Source::Git => {
                let url = repository::snapshot()?;
                (format!("{{ git = \"{url}\" }}"), Vec::new())
            }
        };
        let dir = Outside::new()?;
        let project = Self { dir, options };
        let libraries = LIBRARIES.map(|name| format!("{name} = {origin}\n"));
        project.write("Cargo.toml", &format!("{manifest}{}", libraries.concat()))?;
        project.write("Cargo.lock", &read(&root().join(lock_file))?)?;
        Ok(project)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.dir.path().join(name);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        Ok(fs::write(path, text)?)
    }

    fn cargo(&self, subcommand: &str) -> Command {
        let mut command = self.dir.cargo(subcommand);
        command.args(&self.options);
        command
    }
}
