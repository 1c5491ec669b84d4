//! Snapshots that cross from a device to the desktop and back, and from one core to another.

use std::process::Command;

use anyhow::{Result, ensure};

use super::{Checks, Folder, host};
use crate::board::{self, Board};
use crate::expect::has_line;
use crate::firmware::{self, Firmware, Goal};
use crate::process::Run;
use crate::{images, qemu};

pub fn add(checks: &mut Checks) {
    for board in [&board::QEMU_M4, &board::MICROBIT] {
        let name = format!("{} snapshots, with the desktop", board.name);
        checks
            .add(Folder::of(board.target), name, || trade(board))
            .also_in(Folder::Debug);
    }
    let board = &board::QEMU_M33_DUAL;
    let name = format!("{} snapshots, between the cores", board.name);
    checks.add(Folder::of(board.target), name, || {
        let image = Firmware::new(board, firmware::TWO_CORES).build("handover", Goal::Speed)?;
        has_line(&qemu::log(board, &image)?, "60 snapshots were read whole")
    });
}

/// Each side saves a colony and runs on. The other loads that, and must come to the same checksum.
fn trade(board: &'static Board) -> Result<()> {
    let image = Firmware::new(board, firmware::TESTS).build("colony", Goal::Speed)?;
    images::is_static(&image)?;
    let (program, folder) = (host::program("colony")?, tempfile::tempdir()?);
    let desktop = |words| {
        Command::new(&program)
            .current_dir(&folder)
            .args(words)
            .read()
    };

    let own = desktop(["save", "desktop.snapshot"])?;
    let device = qemu::run_in(folder.path(), board, &image, |_| ())?.success()?;
    let loaded = desktop(["load", "device.snapshot"])?;
    let [own, loaded] = [own.trim_end(), loaded.trim_end()];
    has_line(own, "tick 600, checksum")?;
    ensure!(own != loaded, "two colonies have the same checksum: {own}");
    ensure!(
        device == [format!("own: {loaded}"), format!("loaded: {own}")],
        "the device has {device:?}, and the desktop `own: {own}` and `loaded: {loaded}`"
    );
    Ok(())
}
