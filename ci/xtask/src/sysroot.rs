//! The core library for another target: from rustup, or built from source where rustup cannot
//! download. Only that build uses unstable flags. The project itself sees plain stable Rust, and
//! the user's toolchain is left as it is.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::process::{Run, cargo, exists, wait_or_kill};

/// Without a network, rustup may hang rather than fail.
const RUSTUP_LIMIT: Duration = Duration::from_secs(60);
const LIBRARY_SOURCE: &str = "lib/rustlib/src/rust/library";

/// Several checks may ask at once, and every build from source is in one folder.
static TURN: Mutex<()> = Mutex::new(());

/// Makes `target` usable, and returns the sysroot to pass to rustc if the default will not do.
pub fn provide(target: &str) -> Result<Option<PathBuf>> {
    let _turn = TURN.lock().expect("no set-up panics");
    let rustc = Rustc::find()?;
    if libraries(&rustc.sysroot, target).is_dir() {
        return Ok(None);
    }
    let cache = cache_dir()?.join(rustc.cache_name());
    let sysroot = cache.join("sysroot");
    if !libraries(&sysroot, target).is_dir() {
        if rustup_adds("target", target)? {
            return Ok(None);
        }
        eprintln!("rustup cannot add {target}: building its core library from source, once");
        build(&rustc, target, &cache, &sysroot).with_context(|| {
            format!("the target {target} is missing: install it with `rustup target add {target}`")
        })?;
    }
    Ok(Some(sysroot))
}

/// The source of the standard library, for `-Zbuild-std`.
pub fn source() -> Result<PathBuf> {
    let _turn = TURN.lock().expect("no set-up panics");
    let rustc = Rustc::find()?;
    let cache = cache_dir()?.join(rustc.cache_name());
    // With micromamba, the toolchain can stay as it is.
    if !rustc.sysroot.join(LIBRARY_SOURCE).is_dir() && !exists("micromamba") {
        rustup_adds("component", "rust-src")?;
    }
    library_source(&rustc, &cache)
        .context("the library's source is missing: install it with `rustup component add rust-src`")
}

struct Rustc {
    sysroot: PathBuf,
    release: String,
    commit: String,
    host: String,
}

impl Rustc {
    fn find() -> Result<Self> {
        let sysroot = Command::new("rustc").arg("--print=sysroot").read()?;
        let version = Command::new("rustc").arg("-vV").read()?;
        let field = |name: &str| {
            let value = version.lines().find_map(|line| line.strip_prefix(name));
            let value = value.with_context(|| format!("`rustc -vV` prints no `{name}`"))?;
            anyhow::Ok(value.trim().to_owned())
        };
        Ok(Self {
            sysroot: sysroot.trim().into(),
            release: field("release:")?,
            commit: field("commit-hash:")?.chars().take(9).collect(),
            host: field("host:")?,
        })
    }

    fn cache_name(&self) -> String {
        format!("rust-{}-{}", self.release, self.commit)
    }
}

fn libraries(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target).join("lib")
}

fn cache_dir() -> Result<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let base = base.or_else(|| Some(env::home_dir()?.join(".cache")));
    let base = base.context("set XDG_CACHE_HOME or HOME to a folder for built targets")?;
    Ok(base.join("ecs-nostd"))
}

fn rustup_adds(kind: &str, name: &str) -> Result<bool> {
    static FAILED: AtomicBool = AtomicBool::new(false);
    if FAILED.load(Ordering::Relaxed) || !exists("rustup") {
        return Ok(false);
    }
    let mut rustup = Command::new("rustup")
        .args([kind, "add", name])
        .stdout(std::io::stderr())
        .spawn()?;
    let added = wait_or_kill(&mut rustup, RUSTUP_LIMIT)?.is_some_and(|status| status.success());
    FAILED.store(!added, Ordering::Relaxed);
    Ok(added)
}

fn library_source(rustc: &Rustc, cache: &Path) -> Result<PathBuf> {
    let fetched = cache.join("rust-src");
    let candidates = [&rustc.sysroot, &fetched].map(|prefix| prefix.join(LIBRARY_SOURCE));
    if let Some(source) = candidates.into_iter().find(|source| source.is_dir()) {
        return Ok(source);
    }
    ensure!(
        exists("micromamba"),
        "building it takes the `rust-src` component, or micromamba to fetch that source"
    );
    Command::new("micromamba")
        .args(["create", "-y", "-q", "-c", "conda-forge", "--no-deps", "-p"])
        .arg(&fetched)
        .arg(format!("rust-src={}", rustc.release))
        .run_aside()?;
    Ok(fetched.join(LIBRARY_SOURCE))
}

fn build(rustc: &Rustc, target: &str, cache: &Path, sysroot: &Path) -> Result<()> {
    let source = library_source(rustc, cache)?;
    let stub = cache.join("stub");
    fs::create_dir_all(stub.join("src"))?;
    fs::write(stub.join("src/lib.rs"), "#![no_std]\n")?;
    let manifest = "[package]\nname = \"stub\"\nedition = \"2024\"\n[workspace]\n";
    fs::write(stub.join("Cargo.toml"), manifest)?;
    cargo()
        .current_dir(&stub)
        .args(["build", "--quiet", "--release", "--target-dir=target"])
        .args(["--target", target, "-Zbuild-std=core,alloc"])
        .arg("-Zbuild-std-features=compiler-builtins-mem")
        .env("RUSTC_BOOTSTRAP", "1")
        .env("__CARGO_TESTS_ONLY_SRC_ROOT", source)
        .env(
            "RUSTFLAGS",
            "-Zforce-unstable-if-unmarked -Cembed-bitcode=yes",
        )
        .run_aside()?;

    // Staged, then renamed, so that an interrupted build never looks finished.
    let staged = stub.join("target/staged");
    fs::create_dir_all(&staged)?;
    for entry in fs::read_dir(stub.join("target").join(target).join("release/deps"))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with("lib") && !name.starts_with("libstub") {
            fs::copy(entry.path(), staged.join(name))?;
        }
    }
    let rustlib = sysroot.join("lib/rustlib");
    fs::create_dir_all(rustlib.join(target))?;
    // rustc looks for its linker, `rust-lld`, under the host's name in the same sysroot.
    let host = rustlib.join(&rustc.host);
    if !host.exists() {
        link_dir(rustc.sysroot.join("lib/rustlib").join(&rustc.host), &host)?;
    }
    fs::rename(staged, libraries(sysroot, target))?;
    Ok(fs::remove_dir_all(stub)?)
}

#[cfg(unix)]
use std::os::unix::fs::symlink as link_dir;
#[cfg(windows)]
use std::os::windows::fs::symlink_dir as link_dir;
