//! The checks that build firmware.

use std::io;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::{Checks, Folder, emulated, examples, inspector, snapshots};
use crate::bench::{Suite, budgets};
use crate::board::{self, Board, MICROBIT, QEMU_M4};
use crate::expect::{has_line, is_expected};
use crate::firmware::{self, Firmware, Goal};
use crate::{hardware, images, microbit_game, qemu, rtt};

pub fn add(checks: &mut Checks) -> Result<()> {
    let [m0, m4] = [&MICROBIT, &QEMU_M4].map(|board| Folder::of(board.target));
    for board in board::EMULATED {
        emulated::add(checks, board);
    }
    checks.add(m4, "qemu-m4 sensors", || {
        let image = Firmware::demos(&QEMU_M4).build("sensors", Goal::Speed)?;
        images::is_static(&image)?;
        images::kernels_use(&image, &["qsub16"])?;
        is_expected("sensors", &qemu::log(&QEMU_M4, &image)?)
    });
    checks.add(m4, "qemu-m4 crowd", || {
        let image = Firmware::demos(&QEMU_M4).build("crowd", Goal::Speed)?;
        images::is_static(&image)?;
        has_line(&qemu::log(&QEMU_M4, &image)?, "200 robots: ")
    });
    checks.add(m0, "microbit game", || {
        let image = Firmware::demos(&MICROBIT).build("game", Goal::Speed)?;
        rtt::with_machine(&MICROBIT, &image, microbit_game::play)
    });
    for board in &hardware::BOARDS {
        let (name, folder) = (board.name, Folder::of(board.target));
        checks.add(folder, format!("{name} images"), || board.check());
        // One that QEMU has has been linted and run above.
        if Board::named(name).is_none() {
            checks.add(folder, format!("{name} clippy"), || {
                board.firmware().lint("")
            });
            for demo in board.demos()? {
                let has_frames = board.has_frames(&demo);
                let title = format!("{name} {demo}, emulated");
                let check = checks.add(folder, title, move || board.check_run(&demo));
                if has_frames {
                    // The desktop computes them too.
                    check.also_in(Folder::Release);
                }
            }
        }
    }
    checks.add(m0, "picos clippy, shared crate", || {
        let boards = [&MICROBIT, &board::QEMU_M33_DUAL];
        let lint = |board| Firmware::new(board, "boards/rp").lint("");
        boards.into_iter().try_for_each(lint)
    });
    checks.add(m0, "qemu-m55 start-up", || {
        let board = &board::QEMU_M55;
        let image = Firmware::demos(board).build("selftest", Goal::Speed)?;
        // QEMU does not keep the bit LOB of CCR, but shows that it is written.
        let mut qemu = qemu::command(&qemu::folder()?, board, &image, &[])?;
        qemu.args(["-d", "trace:nvic_sysreg_write"])
            .stdout(Stdio::null());
        let mut qemu = qemu.stderr(Stdio::piped()).spawn()?;
        qemu::wait(&mut qemu, &image)?;
        let trace = io::read_to_string(qemu.stderr.context("QEMU has no output")?)?;
        ensure!(
            trace.contains("addr 0xd14 data 0x80"),
            "it does not turn on the cache of loops:\n{trace}"
        );
        Ok(())
    });
    examples::add(checks);

    for &suite in Suite::value_variants() {
        if let Some(board) = suite.counted_on() {
            let value = suite.to_possible_value().expect("every suite has a name");
            let name = format!("bench {}", value.get_name());
            checks.add(Folder::of(board.target), name, move || {
                budgets::check(value.get_name(), &suite.measure(Goal::Speed.into())?)
            });
        }
    }
    checks.add(m4, "peers clippy, qemu-m4", || {
        let peers = Firmware::new(&QEMU_M4, firmware::PEERS);
        // The last of the features takes the place of other code.
        for features in ["--features=arrays,bevy_ecs,brood,hecs", "--all-features"] {
            peers.clippy(features)?;
        }
        Ok(())
    });
    snapshots::add(checks);
    checks
        .add(m4, "qemu-m4 inspector", inspector::check)
        .also_in(Folder::Debug);
    Ok(())
}
