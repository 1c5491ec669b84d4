//! What each image of a real board must do on its emulated chip.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::Hardware;
use super::emulator::{self, Core, Ending, FRAME_BYTES, Output, Report, SIDE, Script};
use crate::desktop;
use crate::expect::{has_line, is_expected};
use crate::process::root;

/// The buttons of a Pico.
const LEFT: u8 = 1;
const RIGHT: u8 = 2;
const FIRE: u8 = 4;

/// The emulated seconds after which an image that should have ended is stopped.
const PATIENCE: f64 = 10.0;
/// What two cores must gain on a system that only computes.
const LEAST_GAIN: f64 = 1.8;
/// What the STM32F405's `sensors` of release 0.1 has saved after 230 ticks, and where.
const OLD_SAVE: (&str, usize) = ("ci/fixtures/stm32f405-0.1.flash", 768 * 1024);

/// Runs `image`, fails unless it does what `demo` must, and returns the most stack that each core has used.
pub fn run(board: &Hardware, demo: &str, image: &Path) -> Result<[u64; 2]> {
    let chip = &Chip {
        board,
        image,
        folder: tempfile::tempdir()?,
        stacks: Cell::new([0; 2]),
    };
    match (board.name, demo) {
        (_, "selftest") => selftest(chip),
        (_, "bench") => bench(chip),
        (_, "cores") => cores(chip),
        (_, "faults") => faults(chip),
        (_, "shooter") => shooter(chip),
        ("pico2", "swarm") => swarm_on_display(chip),
        ("microbit-v2", "swarm") => swarm_on_leds(chip),
        ("stm32f405", "sensors") => sensors(chip),
        _ => bail!(
            "nothing says what `{demo}` must do: add that to {}",
            file!()
        ),
    }?;
    Ok(chip.stacks.get())
}

/// A new chip with an image. Its flash lasts from one run to the next.
struct Chip<'a> {
    board: &'a Hardware,
    image: &'a Path,
    folder: TempDir,
    /// The most that each core has used in a run without an overflow.
    stacks: Cell<[u64; 2]>,
}

/// What one run has shown.
struct Run {
    log: String,
    frames: Vec<u8>,
    report: Report,
}

impl Chip<'_> {
    fn flash(&self) -> PathBuf {
        self.folder.path().join("flash")
    }

    /// Runs it from its reset, and fails unless it has this `ending`.
    fn run(
        &self,
        presses: &[u8],
        frames: Option<usize>,
        seconds: f64,
        ending: Ending,
    ) -> Result<Run> {
        let script = Script {
            flash: &self.flash(),
            presses,
            frames,
            seconds: Some(seconds),
        };
        let (mut log, mut frames) = (String::new(), Vec::new());
        let report = emulator::run(
            self.board,
            self.image,
            &script,
            &mut |output| match output {
                Output::Line(line) => log += &format!("{line}\n"),
                Output::Frame(frame) => frames.extend(frame),
            },
        );
        let report = report.with_context(|| format!("after this log:\n{log}"))?;
        ensure!(
            report.ending == ending,
            "it has ended as {report:?}:\n{log}"
        );
        let mut stacks = self.stacks.get();
        let overflows = ending == Ending::Fault && presses[0] & FIRE != 0;
        for (most, core) in stacks.iter_mut().zip(&report.cores).filter(|_| !overflows) {
            *most = core.stack_bytes.max(*most);
        }
        self.stacks.set(stacks);
        Ok(Run {
            log,
            frames,
            report,
        })
    }

    fn run_to_end(&self) -> Result<Run> {
        self.run(&[], None, PATIENCE, Ending::Success)
    }

    /// Runs it for a frame with each of `presses`. The frames must be those of `frames <words>` on the desktop.
    fn show(&self, presses: &[u8], words: &str) -> Result<Run> {
        let seconds = PATIENCE + presses.len() as f64 / 30.0;
        let run = self.run(presses, Some(presses.len()), seconds, Ending::Stopped)?;
        let mut desktop = Command::new(desktop::build("frames")?);
        let expected = desktop.args(words.split(' ')).output()?;
        ensure!(
            expected.status.success(),
            "the desktop has no frames: {}",
            String::from_utf8_lossy(&expected.stderr)
        );
        same_frames(&run.frames, &expected.stdout)?;
        Ok(run)
    }
}

impl Run {
    fn count(&self, what: &str) -> u64 {
        self.report.counts.get(what).copied().unwrap_or(0)
    }

    /// The rest of the last line with this start.
    fn after(&self, start: &str) -> Result<&str> {
        let rest = self
            .log
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix(start));
        rest.with_context(|| format!("no line starts with `{start}`:\n{}", self.log))
    }

    /// A second core, if there is one, has had at least this percentage of the first core's work.
    fn is_shared(&self, percent: u64) -> Result<()> {
        if let [first, second] = &self.report.cores[..] {
            let (first, second) = (first.busy_cycles, second.busy_cycles);
            ensure!(
                100 * second >= percent * first,
                "the first core has worked for {first} cycles, and the second for only {second}"
            );
        }
        Ok(())
    }
}

fn same_frames(shown: &[u8], expected: &[u8]) -> Result<()> {
    if let Some(at) = shown.iter().zip(expected).position(|(a, b)| a != b) {
        let (frame, pixel) = (at / FRAME_BYTES + 1, at % FRAME_BYTES / 2);
        let (x, y) = (pixel % SIDE, pixel / SIDE);
        bail!("frame {frame} differs from the desktop's, first at x {x} and y {y}");
    }
    let [shown, expected] = [shown, expected].map(|bytes| bytes.len() / FRAME_BYTES);
    ensure!(
        shown == expected && shown > 0,
        "the display has got {shown} frames, and the desktop has {expected}"
    );
    Ok(())
}

fn selftest(chip: &Chip<'_>) -> Result<()> {
    let run = chip.run_to_end()?;
    is_expected("selftest", &run.log)?;
    // Most of its time goes to the checksum, on the first core.
    run.is_shared(5)
}

fn bench(chip: &Chip<'_>) -> Result<()> {
    let run = chip.run_to_end()?;
    for case in ["spawn: ", "spawn_batch: ", "add_q15: ", "integrate_f32: "] {
        ensure!(
            !run.after(case)?.starts_with("0."),
            "its clock stands still:\n{}",
            run.log
        );
    }
    has_line(&run.log, "done")
}

fn cores(chip: &Chip<'_>) -> Result<()> {
    let run = chip.run_to_end()?;
    let gain = run.after("computing only: ")?.rsplit(' ').next();
    let gain: f64 = gain.unwrap_or_default().parse()?;
    ensure!(
        gain >= LEAST_GAIN,
        "two cores gain less than {LEAST_GAIN} times:\n{}",
        run.log
    );
    Ok(())
}

/// Each fault is logged, and stops the other core, which is in an endless job.
fn faults(chip: &Chip<'_>) -> Result<()> {
    let cases: [(u8, &[&str]); 4] = [
        (
            0,
            &[
                "this is on purpose",
                "ERROR the second core has faulted at 0x1000",
            ],
        ),
        (FIRE, &["ERROR the second core's stack has overflowed"]),
        (LEFT, &["this is on purpose"]),
        // A probe reports this one, as it stops the first core at any hard fault.
        (LEFT | FIRE, &[]),
    ];
    for (press, lines) in cases {
        let Run { log, report, .. } = chip.run(&[press], None, 1.0, Ending::Fault)?;
        lines.iter().try_for_each(|line| has_line(&log, line))?;
        ensure!(
            report.cores.iter().all(|core| core.is_asleep)
                && report.cores[1].fault.is_some() == (press & LEFT == 0),
            "with the buttons {press}, the cores have not both stopped as they should: {report:?}"
        );
        // The frames that overflow have 1 KB each.
        let is_guarded = |core: &Core| core.stack_bytes < core.stack_room + 2048;
        ensure!(
            report.cores.iter().all(is_guarded),
            "an overflow has gone on beyond its stack: {report:?}"
        );
    }
    Ok(())
}

/// It plays itself, follows each button, and saves its score. After a reset it has that score.
fn shooter(chip: &Chip<'_>) -> Result<()> {
    let moves = [(0, 8), (LEFT, 8), (RIGHT | FIRE, 12), (0, 4), (FIRE, 148)];
    let presses = moves.map(|(down, frames)| vec![down; frames]).concat();
    let words = |presses: &[u8]| {
        presses
            .iter()
            .fold("shooter".into(), |words: String, down| {
                format!("{words} {down}")
            })
    };
    let run = chip.show(&presses, &words(&presses))?;
    run.is_shared(50)?;
    has_line(&run.log, "the high score is 0")?;
    ensure!(
        run.after("score ")?.ends_with("; 0 frames were late"),
        "it has not kept its pace:\n{}",
        run.log
    );
    let score = run.after("saved the high score ")?;

    let next = chip.show(&[0], &words(&[0]))?;
    ensure!(
        next.after("the high score is ")? == score,
        "{score} was saved:\n{}",
        next.log
    );
    Ok(())
}

fn swarm_on_display(chip: &Chip<'_>) -> Result<()> {
    // The first particles die in tick 20.
    const FRAMES: usize = 30;
    chip.show(&[0; FRAMES], &format!("swarm {FRAMES}"))?
        .is_shared(50)
}

/// A tick takes 32 ms, and reads the accelerometer.
fn swarm_on_leds(chip: &Chip<'_>) -> Result<()> {
    let run = chip.run(&[], None, 1.0, Ending::Stopped)?;
    ensure!(
        run.log.is_empty()
            && (29..=32).contains(&run.count("readings"))
            && run.count("lit rows") > 100,
        "it has not run for a second: {:?}\n{}",
        run.report,
        run.log
    );
    Ok(())
}

/// A new chip reads its inputs and raises its alarm. One that release 0.1 has saved on goes on from there.
fn sensors(chip: &Chip<'_>) -> Result<()> {
    let new = chip.run(&[], None, 2.5, Ending::Stopped)?;
    has_line(&new.log, "starting anew: the flash has no snapshot")?;
    let inputs = "inputs [0, 400, 800, 1200, 1600, 2000, 2400, 2800]";
    ensure!(
        new.after("tick 200: 1 of 512")?.ends_with(inputs)
            && new.count("alarms") > 0
            && new.count("erasures") == 0,
        "its inputs, its alarm or its erasures are wrong: {:?}\n{}",
        new.report,
        new.log
    );

    // The code of release 0.1 is still in the sectors that saves now go to.
    let (path, offset) = OLD_SAVE;
    let code = (0..offset).map(|at| (at * at / 7) as u8);
    fs::write(
        chip.flash(),
        Vec::from_iter(code.chain(fs::read(root().join(path))?)),
    )?;
    let mut restored = Vec::new();
    for stall in [250, 0] {
        let run = chip.run(&[], None, 0.7, Ending::Stopped)?;
        restored.push(run.after("restored ")?.to_owned());
        // As release 0.1 has logged it, without a reset.
        has_line(
            &run.log,
            "tick 250: 0 of 512 channels in alarm; 1 raised, the last on channel 383; 1 cleared",
        )?;
        let stalled = run.count("milliseconds of erasure");
        ensure!(
            stalled == stall,
            "it has stood still for {stalled} ms, not {stall}"
        );
    }
    ensure!(
        restored[0] == restored[1],
        "the save has changed: {restored:?}"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_pixel_and_a_missing_frame_are_found() {
        let expected = vec![7; 2 * FRAME_BYTES];
        let error = |shown: &[u8]| same_frames(shown, &expected).unwrap_err().to_string();
        same_frames(&expected, &expected).unwrap();
        assert!(error(&expected[..FRAME_BYTES]).contains("got 1 frames"));
        let mut shown = expected.clone();
        shown[FRAME_BYTES + 2 * (3 * SIDE + 5)] = 0;
        assert_eq!(
            error(&shown),
            "frame 2 differs from the desktop's, first at x 5 and y 3"
        );
    }
}
