//! The emulated boards.

use std::path::PathBuf;

use crate::firmware::Goal;
use crate::process::root;

/// A board that runs under QEMU. Its folder holds its flags and memory map.
#[derive(Debug)]
pub struct Board {
    /// The name of its folder under `boards/`.
    pub name: &'static str,
    /// Its Rust target.
    pub target: &'static str,
    /// Its QEMU machine.
    pub machine: &'static str,
    /// The properties to set on that machine's devices.
    pub globals: &'static [&'static str],
    /// The folder under `ci/fixtures/maps/` with the memory map of images that outgrow a real chip.
    pub large_map: &'static str,
    /// The same for test images, where the map in its own folder does not suit them.
    pub test_map: Option<&'static str>,
    /// Whether its folder has a crate with the demos.
    pub has_demos: bool,
    /// Whether the test command runs its `selftest` without `--full`.
    pub is_quick: bool,
    /// How many cores it has.
    pub cores: u32,
    /// The back end that the kernels must choose for it.
    pub backend: &'static str,
    /// Instructions that show that back end at work on q15, as in `selftest`.
    pub q15_mnemonics: &'static [&'static str],
    /// The same for the number type of its `swarm`.
    pub swarm_mnemonics: &'static [&'static str],
    /// The same for the kernel of the example `spring`, in both of its formats.
    pub spring_mnemonics: &'static [&'static str],
    /// How many particles its `swarm` holds.
    pub swarm_entities: u32,
    /// How the model test of the plain schema is built.
    pub model_goal: Goal,
    /// Whether it runs the model test of the full schema, which takes long to build.
    pub runs_full_model: bool,
    /// Whether the RTIC and Embassy examples are written for its devices.
    pub runs_rtos: bool,
    /// Whether it has the tests of interrupts and of the stack, and the link test of systems, which
    /// no back end affects.
    pub tests_systems: bool,
    /// The sets of features with which the libraries are linted for it.
    pub linted_features: &'static [&'static str],
}

/// Cortex-M0 with 16 KB of RAM.
pub const MICROBIT: Board = Board {
    name: "microbit",
    target: "thumbv6m-none-eabi",
    machine: "microbit",
    globals: &[],
    large_map: "nrf51",
    test_map: Some("nrf51-16k"),
    has_demos: true,
    is_quick: true,
    cores: 1,
    backend: "M0",
    q15_mnemonics: &[],
    swarm_mnemonics: &[],
    spring_mnemonics: &[],
    swarm_entities: 200,
    model_goal: Goal::Size,
    runs_full_model: true,
    runs_rtos: false,
    tests_systems: true,
    linted_features: &["defmt", "defmt,snapshot", "defmt,fixed,inspect"],
};

/// Cortex-M4F.
pub const QEMU_M4: Board = Board {
    name: "qemu-m4",
    target: "thumbv7em-none-eabihf",
    machine: "mps2-an386",
    globals: &[],
    large_map: "mps2",
    test_map: None,
    has_demos: true,
    is_quick: true,
    cores: 1,
    backend: "Dsp",
    q15_mnemonics: &["smlsd", "qadd16", "ssub16", "sel"],
    swarm_mnemonics: &["vldmia"],
    spring_mnemonics: &["qsub16", "smlsd", "ssub16", "sel", "vldmia"],
    swarm_entities: 2000,
    model_goal: Goal::Speed,
    runs_full_model: true,
    runs_rtos: true,
    tests_systems: true,
    linted_features: &[
        "defmt",
        "defmt,alloc,bitvec,embedded-hal,fixed,inspect,plain",
    ],
};

/// Cortex-M7, for the kernels only.
pub const QEMU_M7: Board = Board {
    name: "qemu-m7",
    machine: "mps2-an500",
    test_map: Some("mps2"),
    has_demos: false,
    is_quick: false,
    runs_full_model: false,
    runs_rtos: false,
    tests_systems: false,
    ..QEMU_M4
};

/// Cortex-M55 with Helium.
pub const QEMU_M55: Board = Board {
    name: "qemu-m55",
    target: "thumbv8m.main-none-eabihf",
    machine: "mps3-an547",
    globals: &[],
    large_map: "mps3",
    test_map: None,
    has_demos: true,
    is_quick: false,
    cores: 1,
    backend: "Helium",
    q15_mnemonics: &["vqrdmlah.s16", "vqadd.s16", "vpst", "letp"],
    swarm_mnemonics: &["vldrw.u32", "vpst", "letp"],
    spring_mnemonics: &[
        "vqsub.s16",
        "vqrdmlah.s16",
        "vmax.s16",
        "vpsel",
        "vpst",
        "letp",
    ],
    swarm_entities: 2000,
    model_goal: Goal::Speed,
    runs_full_model: false,
    runs_rtos: false,
    tests_systems: false,
    linted_features: &["defmt"],
};

/// Two Cortex-M33 cores.
pub const QEMU_M33_DUAL: Board = Board {
    name: "qemu-m33-dual",
    target: "thumbv8m.main-none-eabihf",
    machine: "mps2-an521",
    // By default only the second core has these.
    globals: &["sse-200.CPU0_FPU=on", "sse-200.CPU0_DSP=on"],
    large_map: "mps2-secure",
    is_quick: false,
    cores: 2,
    runs_full_model: false,
    runs_rtos: false,
    tests_systems: false,
    ..QEMU_M4
};

/// Every emulated board.
pub const EMULATED: [&Board; 5] = [&MICROBIT, &QEMU_M55, &QEMU_M33_DUAL, &QEMU_M4, &QEMU_M7];

impl Board {
    /// The emulated board with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        EMULATED.into_iter().find(|board| board.name == name)
    }

    /// Its folder.
    pub fn dir(&self) -> PathBuf {
        root().join("boards").join(self.name)
    }
}
