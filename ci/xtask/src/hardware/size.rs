//! `cargo xtask size`: each image's flash, RAM and stack, against its budget.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{BOARDS, Hardware, stack, trials};
use crate::board::Board;
use crate::firmware::Goal;
use crate::process::{print, root};
use crate::{elf, microbit_game, rtt};

const BUDGETS: &str = "ci/budgets/images.toml";
const KINDS: [&str; 3] = ["flash", "ram", "stack"];

/// The bytes of an image.
pub struct Sizes {
    /// For each of [`KINDS`].
    used: [u64; 3],
    /// For each core, the stack that it has used in a run, and the estimate for every path.
    stacks: Vec<(u64, stack::Stack)>,
}

impl Sizes {
    /// This runs the image on the board's emulator, to measure its stacks.
    pub fn of(board: &Hardware, demo: &str, image: &Path) -> Result<Self> {
        let measured = match Board::named(board.name) {
            None => trials::run(board, demo, image)?,
            Some(board) => rtt::with_machine(board, image, |machine| {
                match demo {
                    "game" => microbit_game::play(machine)?,
                    _ => drop(machine.finish(|_| ())?.success()?),
                }
                Ok([machine.stack_bytes, 0])
            })?,
        };
        let estimate = stack::estimate(image)?;
        let mut estimates = vec![estimate.first_core];
        estimates.extend(estimate.second_core);
        let stacks = measured.into_iter().zip(estimates).collect();
        let ram = elf::statics(image)?
            .iter()
            .map(|place| place.end - place.start)
            .sum();
        let used = [elf::flash_bytes(image)?, ram, measured[0]];
        Ok(Self { used, stacks })
    }

    pub fn check(&self, board: &str, demo: &str) -> Result<()> {
        for &(used, stack::Stack { need, room }) in &self.stacks {
            ensure!(
                (1..=need).contains(&used),
                "{used} bytes of stack were used, and {need} estimated"
            );
            // The micro:bit has too little RAM for so generous an estimate.
            let need = Board::named(board).map_or(need, |_| used);
            ensure!(need <= room, "a stack of {room} bytes may need {need}");
        }
        within(self.used, budget(board, demo)?)
    }
}

fn within(used: [u64; 3], budget: [u64; 3]) -> Result<()> {
    for (kind, (used, budget)) in KINDS.into_iter().zip(used.into_iter().zip(budget)) {
        ensure!(
            used <= budget,
            "its {kind} takes {used} bytes, and {BUDGETS} allows {budget}"
        );
    }
    Ok(())
}

fn budget(board: &str, demo: &str) -> Result<[u64; 3]> {
    let text = fs::read_to_string(root().join(BUDGETS)).context(BUDGETS)?;
    let budgets: toml::Table = text.parse().context(BUDGETS)?;
    let [flash, ram, stack] = KINDS.map(|kind| {
        let find = || u64::try_from(budgets.get(board)?.get(demo)?.get(kind)?.as_integer()?).ok();
        find()
            .with_context(|| format!("{BUDGETS} gives no `{kind}` for `{demo}` under `[{board}]`"))
    });
    Ok([flash?, ram?, stack?])
}

/// Prints a line for each image of one board, or of all, and fails if any is over its budget.
pub fn print_sizes(only: Option<&str>) -> Result<()> {
    print(
        "Bytes, and their budgets. RAM is without the stacks, which are measured in an emulated run.",
    );
    let [flash, ram, stack] = KINDS;
    print(&format!("\n{:<22}{flash:>20}{ram:>20}{stack:>20}", "image"));
    let mut failures = 0;
    for board in BOARDS
        .iter()
        .filter(|board| only.is_none_or(|name| name == board.name))
    {
        for demo in board.demos()? {
            let sizes = Sizes::of(board, &demo, &board.firmware().build(&demo, Goal::Speed)?)?;
            let mut line = format!("{:<22}", format!("{} {demo}", board.name));
            for (used, budget) in sizes
                .used
                .into_iter()
                .zip(budget(board.name, &demo).unwrap_or_default())
            {
                line += &format!("{:>20}", format!("{used} / {budget:>6}"));
            }
            if let Some((used, stack)) = sizes.stacks.get(1) {
                line += &format!("   second core {used} / {}", stack.room);
            }
            if let Err(error) = sizes.check(board.name, &demo) {
                line += &format!("\n    {error:#}");
                failures += 1;
            }
            print(&line);
        }
    }
    ensure!(failures == 0, "images over their budget: {failures}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_byte_too_many_fails() {
        within([1, 2, 3], [1, 2, 3]).unwrap();
        for (nth, kind) in KINDS.into_iter().enumerate() {
            let mut used = [1, 2, 3];
            used[nth] += 1;
            assert!(
                within(used, [1, 2, 3])
                    .unwrap_err()
                    .to_string()
                    .contains(kind)
            );
        }
    }

    #[test]
    fn the_budgets_are_for_just_the_images_that_there_are() {
        let budgets: toml::Table = fs::read_to_string(root().join(BUDGETS))
            .unwrap()
            .parse()
            .unwrap();
        assert!(budgets.keys().eq(BOARDS.map(|board| board.name)));
        for board in BOARDS {
            let demos = budgets[board.name].as_table().unwrap().keys();
            assert!(demos.eq(&board.demos().unwrap()), "{}", board.name);
        }
    }
}
