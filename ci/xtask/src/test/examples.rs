//! The projects in `examples/`, each built with its own flags and memory map.

use std::fs::{self, File};

use anyhow::{Result, ensure};

use super::{Checks, Folder, gateway};
use crate::board::{self, Board};
use crate::firmware::{COMETS, Firmware, Goal, TOWER_DEFENCE, TRACK};
use crate::process::{Run, on_host, root};
use crate::{images, qemu, sysroot, tools};

/// The waves have 6, 10 and 14 creeps, each of which is killed or leaks. Only the towers are left.
const GAME_LOG: [&str; 4] = [
    "Score { waves: 1, killed: 6, leaked: 0, shots: 18, hits: 18 }",
    "Score { waves: 2, killed: 16, leaked: 0, shots: 60, hits: 58 }",
    "Score { waves: 3, killed: 27, leaked: 3, shots: 125, hits: 122 }",
    "over after 1361 ticks, with 4 entities left",
];

pub fn add(checks: &mut Checks) {
    let [m0, m4] = [&board::MICROBIT, &board::QEMU_M4];
    checks.add(Folder::of(m4.target), "examples track", || {
        Firmware::new(m4, TRACK).lint("--features defmt")
    });
    checks.add(Folder::of(m4.target), "examples tower-defence", || {
        lint_and_run(m4, TOWER_DEFENCE, &GAME_LOG)
    });
    // The machine has the chip's 16 KB, and the stack is at their bottom: an overflow fails the run.
    checks.add(Folder::of(m0.target), "examples comets", || {
        lint_and_run(m0, COMETS, &[&comets_report()])
    });
    checks.add(Folder::of(m4.target), "examples gateway", gateway::firmware);
    checks.add(Folder::Debug, "examples gateway, desktop", gateway::desktop);
    checks.add(Folder::Fit, "examples c-firmware", c_firmware);
}

/// Each level is seven eighths of its sample, after three steps that go half of the way.
const METER_LOG: &str = "channel 10: 1050\nchannel 20: 350\nchannel 30: -350\n";

fn c_firmware() -> Result<()> {
    let (source, build) = (
        root().join("examples/c-firmware"),
        root().join("target/c-firmware"),
    );
    let target = board::QEMU_M4.target;
    let flags = sysroot::provide(target)?.map(|sysroot| format!("--sysroot={}", sysroot.display()));
    let flags = ("CARGO_ENCODED_RUSTFLAGS", flags.unwrap_or_default());
    tools::ARM_GCC.command()?;
    tools::CMAKE
        .command()?
        .arg("-S")
        .arg(&source)
        .arg("-B")
        .arg(&build)
        .run()?;
    tools::CMAKE
        .command()?
        .arg("--build")
        .arg(&build)
        .envs([flags.clone()])
        .run()?;
    let clippy = format!(
        "clippy --release --target {target} --target-dir ../../../target/c-firmware/cargo -- -Dwarnings"
    );
    on_host(&clippy)
        .current_dir(source.join("world"))
        .envs([flags])
        .run()?;

    let (image, log) = (build.join("meter"), build.join("log"));
    let mut machine = tools::QEMU.command()?;
    machine
        .args(["-M", board::QEMU_M4.machine])
        .args(qemu::HEADLESS)
        .arg("-kernel")
        .arg(&image);
    let status = qemu::wait(&mut machine.stderr(File::create(&log)?).spawn()?, &image)?;
    let log = fs::read_to_string(log)?;
    ensure!(
        status == 0 && log == METER_LOG,
        "the firmware exits with {status}, and logs:\n{log}"
    );
    Ok(())
}

fn lint_and_run(board: &Board, dir: &str, expected: &[&str]) -> Result<()> {
    let firmware = Firmware::standalone(root().join(dir), board.target);
    firmware.lint("")?;
    let image = firmware.build(dir.trim_start_matches("examples/"), Goal::Speed)?;
    images::is_static(&image)?;
    let log = qemu::run(board, &image, |_| ())?.success()?;
    ensure!(
        log == expected,
        "{dir} should log:\n{}\nbut logs:\n{}",
        expected.join("\n"),
        log.join("\n")
    );
    Ok(())
}

/// What `comets` must send to its strip, worked out with neither a world nor a kernel.
fn comets_report() -> String {
    const FRAMES: usize = 1000;
    const KINDS: [([u32; 3], usize); 3] =
        [([255, 80, 0], 16), ([0, 255, 120], 11), ([60, 0, 255], 13)];

    let mut leds = [[0_u32; 3]; 500];
    let mut sent = Vec::new();
    for frame in 0..FRAMES {
        for level in leds.as_flattened_mut() {
            *level = *level * (230 + 1) / 256;
        }
        for (launch, (colour, speed)) in (0..=frame).step_by(100).zip(KINDS.iter().cycle()) {
            // A comet moves in the frame of its launch, but the first frame takes no time.
            let ticks = frame - launch + usize::from(launch > 0);
            if let Some(led) = leds.get_mut(ticks * speed / 16) {
                *led = std::array::from_fn(|channel| led[channel].max(colour[channel]));
            }
        }
        sent.extend([0; 4]);
        sent.extend(
            leds.iter()
                .flat_map(|&[red, green, blue]| [255, blue, green, red]),
        );
        sent.extend([0; 36]);
    }
    let checksum = sent
        .iter()
        .fold(0_u32, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte));
    format!(
        "{FRAMES} frames, {} bytes, checksum {checksum:#010x}",
        sent.len()
    )
}
