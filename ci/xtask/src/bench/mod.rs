//! Benchmark suites: instruction counts under QEMU, and sizes.

pub mod budgets;
mod chart;
mod cycles;
mod gateway;
mod growth;
mod kernels;
mod peers;
mod targets;
mod verdicts;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use crate::board::{self, Board};
use crate::firmware::{self, Firmware, Goal};
use crate::process::print;
use crate::{elf, images, qemu};

pub use peers::cargo_on_host as peers_on_host;

/// A set of cases that run on one board.
#[derive(Clone, Copy, ValueEnum)]
pub enum Suite {
    /// A whole gateway on Embassy beside its twin by hand, on Cortex-M4F
    GatewayM4,
    /// Everyday loops and systems in a schema of an application's size on Cortex-M4F, beside hecs
    AppM4,
    /// Everyday calls with few and many entities, in small and large schemas, on Cortex-M4F
    SchemasM4,
    /// The store's operations, flash and RAM on Cortex-M4F, beside its peers
    StoreM4,
    /// The same on Cortex-M0
    StoreM0,
    /// The store beside its peers on this machine, in nanoseconds
    Host,
    /// How costs grow with archetypes, masks, changes, systems and queries on Cortex-M4F
    GrowthM4,
    /// The seconds to build firmware with 16 to 128 components on this machine
    Build,
    /// Bulk changes, shared values, relations and prefabs on Cortex-M4F
    StructureM4,
    /// Systems, commands, events and signals on Cortex-M4F
    SystemsM4,
    /// Keys and exact changes on Cortex-M4F
    KeysM4,
    /// Saving, loading and the inspector's polls, with their stack and flash, on Cortex-M4F
    SnapshotsM4,
    /// The kernels on Cortex-M4F
    KernelsM4,
    /// The kernels on Cortex-M55
    KernelsM55,
    /// The kernels on Cortex-M0
    KernelsM0,
    /// Work on two Cortex-M33 cores
    DualM33,
    /// A game of `shooter` on Cortex-M0
    ShooterM0,
    /// A minute of `crowd` on Cortex-M4F
    CrowdM4,
    /// A minute of `crowd` in fixed point on Cortex-M0
    CrowdM0,
    /// Each module of `ecs-sim` with 100 and with 1,000 entities on Cortex-M4F
    SimM4,
}

/// The most instructions that a tick of the shooter may take.
const SHOOTER_TICK: f64 = 300_000.0;
/// The same for one of the crowd on Cortex-M4F.
const CROWD_TICK: f64 = 500_000.0;

/// How a suite is built and measured.
#[derive(Clone, Copy)]
pub struct Method {
    /// What the compiler optimises for.
    pub goal: Goal,
    /// Whether counts are modelled cycles, and not instructions.
    pub cycles: bool,
}

impl From<Goal> for Method {
    fn from(goal: Goal) -> Self {
        Self {
            goal,
            cycles: false,
        }
    }
}

/// One measurement.
#[derive(Debug, PartialEq)]
pub struct Row {
    case: String,
    implementation: String,
    value: f64,
}

impl Row {
    fn new(case: &str, implementation: &str, value: f64) -> Self {
        Self {
            case: case.to_owned(),
            implementation: implementation.to_owned(),
            value,
        }
    }

    /// Reads a line of an image's log: `case impl total count`.
    fn parse(line: &str) -> Result<Self> {
        let [case, implementation, total, count] = line.split(' ').collect::<Vec<_>>()[..] else {
            bail!("expected four words");
        };
        let (total, count) = (total.parse::<u32>()?, count.parse::<u32>()?);
        ensure!(count != 0, "nothing was counted");
        Ok(Self::new(
            case,
            implementation,
            f64::from(total) / f64::from(count),
        ))
    }

    fn json(&self) -> String {
        let [case, name] = [&self.case, &self.implementation].map(|text| serde_json::json!(text));
        format!(
            r#"{{"case": {case}, "impl": {name}, "value": {}}}"#,
            (self.value * 1000.0).round() / 1000.0
        )
    }
}

fn in_fixed_point(bin: &str, method: Method) -> Result<Vec<Row>> {
    let board = &board::MICROBIT;
    let image = Firmware::new(board, firmware::BENCHES).build(bin, method.goal)?;
    images::has_no_soft_float(&image)?;
    rows(board, &image, method)
}

fn ticks_within(limit: f64, method: Method, rows: Vec<Row>) -> Result<Vec<Row>> {
    let worst = value(&rows, "tick_worst", "ours").context("no worst tick")?;
    ensure!(
        worst <= limit || method.cycles,
        "a tick takes {worst} instructions, and may take {limit}"
    );
    Ok(rows)
}

impl Suite {
    /// Runs what the suite has without other libraries. Every case checks its own result, and a wrong one is an error.
    pub fn measure(self, method: Method) -> Result<Vec<Row>> {
        let has_model = self.counted_on().is_some() && !matches!(self, Self::GatewayM4);
        ensure!(
            has_model || !method.cycles,
            "this suite has no model of cycles"
        );
        match self {
            Self::GatewayM4 => gateway::rows(),
            Self::SchemasM4 => counts(&board::QEMU_M4, "schemas", method),
            Self::AppM4 => counts(&board::QEMU_M4, "app", method),
            Self::StoreM4 => store(&board::QEMU_M4, method),
            Self::StoreM0 => store(&board::MICROBIT, method),
            Self::Host => Ok(Vec::new()),
            Self::GrowthM4 => growth::on_m4(method),
            Self::Build => growth::build_times(method),
            Self::StructureM4 => counts(&board::QEMU_M4, "structure", method),
            Self::SystemsM4 => counts(&board::QEMU_M4, "systems", method),
            Self::KeysM4 => counts(&board::QEMU_M4, "keys", method),
            Self::SnapshotsM4 => {
                let mut rows = counts(&board::QEMU_M4, "snapshots", method)?;
                rows.push(flash(
                    &board::QEMU_M4,
                    ["snapshots-flash", "snapshots-none"],
                    method,
                )?);
                Ok(rows)
            }
            Self::KernelsM4 => kernels(&board::QEMU_M4, method),
            Self::KernelsM55 => kernels(&board::QEMU_M55, method),
            Self::KernelsM0 => kernels(&board::MICROBIT, method),
            Self::ShooterM0 => ticks_within(
                SHOOTER_TICK,
                method,
                in_fixed_point("shooter-ticks", method)?,
            ),
            Self::CrowdM4 => ticks_within(
                CROWD_TICK,
                method,
                counts(&board::QEMU_M4, "crowd-ticks", method)?,
            ),
            Self::SimM4 => growth::of_simulation(method),
            Self::CrowdM0 => in_fixed_point("crowd-ticks", method),
            Self::DualM33 => {
                // The image needs the board's own start-up code and critical section.
                let board = &board::QEMU_M33_DUAL;
                rows(
                    board,
                    &Firmware::demos(board).build("bench", method.goal)?,
                    method,
                )
            }
        }
    }

    /// Runs the rest. On the desktop, only the cases that contain `filter` run.
    pub fn measure_peers(self, method: Method, filter: &str) -> Result<Vec<Row>> {
        match self {
            Self::AppM4 => {
                let image = Firmware::new(&board::QEMU_M4, firmware::PEERS)
                    .build("hecs-app", method.goal)?;
                rows(&board::QEMU_M4, &image, method)
            }
            Self::StoreM4 => peers::on_board(&board::QEMU_M4, method),
            Self::StoreM0 => peers::on_board(&board::MICROBIT, method),
            Self::Host => peers::on_host(filter),
            _ => Ok(Vec::new()),
        }
    }

    /// The board that counts its figures. Any other suite measures times, which vary with the machine
    /// and so are never gated.
    pub fn counted_on(self) -> Option<&'static Board> {
        match self {
            Self::Host | Self::Build => None,
            Self::StoreM0 | Self::KernelsM0 | Self::ShooterM0 | Self::CrowdM0 => {
                Some(&board::MICROBIT)
            }
            Self::KernelsM55 => Some(&board::QEMU_M55),
            Self::DualM33 => Some(&board::QEMU_M33_DUAL),
            Self::GatewayM4
            | Self::AppM4
            | Self::SchemasM4
            | Self::StoreM4
            | Self::GrowthM4
            | Self::StructureM4
            | Self::SystemsM4
            | Self::KeysM4
            | Self::SnapshotsM4
            | Self::KernelsM4
            | Self::SimM4
            | Self::CrowdM4 => Some(&board::QEMU_M4),
        }
    }

    /// What its figures are.
    fn note(self, method: Method) -> String {
        let unit = match self {
            Self::StoreM4 | Self::StoreM0 => "per entity, or bytes for `ram` and `flash`",
            Self::StructureM4 | Self::SchemasM4 => "per entity",
            Self::AppM4 => "per entity or system, or per query for `query_4x5` and `query_single`",
            Self::GatewayM4 => {
                "for the whole input, or bytes for `flash` and `ram`, at opt-level \"s\""
            }
            Self::GrowthM4 => "per call, entity, chunk or system, or bytes for `flash`",
            Self::SnapshotsM4 => {
                "per entity, step or poll, or bytes for `bytes`, `stack` and `flash`"
            }
            Self::ShooterM0 => "per tick or frame",
            Self::CrowdM4 | Self::CrowdM0 => "per tick, or bytes for `ram`",
            Self::SimM4 => "per entity and frame, or per query or lane",
            Self::DualM33 => "on the calling core; `busier_core` is a share of the entities",
            Self::SystemsM4 => "per system, entity, event or command",
            Self::KeysM4 => "per entity, or per run for `changes_none` and `changes_one`",
            _ => "per element",
        };
        match self {
            Self::Host => "Nanoseconds per entity: the lowest median of ten rounds.".into(),
            Self::Build => "Seconds to compile and link the program alone, with fat LTO.".into(),
            _ if method.cycles => {
                format!("Cycles as modelled at zero wait states, not measured, {unit}.")
            }
            _ => format!("Instructions executed under QEMU, not cycles, {unit}."),
        }
    }

    /// Prints the cases whose names contain `filter`, as a table or as one JSON object per line, and
    /// draws them in the file `chart`.
    pub fn print(
        self,
        mut rows: Vec<Row>,
        method: Method,
        filter: &str,
        json: bool,
        chart: Option<&Path>,
    ) -> Result<()> {
        rows.retain(|row| row.case.contains(filter));
        ensure!(!rows.is_empty(), "no case has `{filter}` in its name");
        let note = self.note(method);
        if !json {
            let report = match targets::of(self) {
                // The targets are for instructions.
                _ if method.cycles => table(&rows),
                Some(targets) => kernels::report(&rows, targets, filter),
                None => [table(&rows), verdicts::of(self, method.goal, &rows)]
                    .join("\n\n")
                    .trim_end()
                    .into(),
            };
            print(&format!("{note}\n\n{report}"));
        }
        // Only the report above has a use for these.
        rows.retain(|row| row.implementation != kernels::OVERHEAD);
        if json {
            eprintln!("{note}");
            rows.iter().for_each(|row| print(&row.json()));
        }
        chart.map_or(Ok(()), |path| {
            fs::write(path, chart::draw(&rows, &note)?)
                .with_context(|| format!("cannot write {}", path.display()))
        })
    }
}

fn kernels(board: &'static Board, method: Method) -> Result<Vec<Row>> {
    let mut rows = counts(board, "kernels", method)?;
    for row in counts(board, "reductions", method)? {
        let is_new = value(&rows, &row.case, &row.implementation).is_none();
        ensure!(is_new, "two cases are named `{}`", row.case);
        rows.push(row);
    }
    // The kernels are tuned against the loops of opt-level 3.
    if method.goal == Goal::Speed && !method.cycles {
        kernels::none_is_slower(&rows)?;
    }
    Ok(rows)
}

fn counts(board: &'static Board, bin: &str, method: Method) -> Result<Vec<Row>> {
    let image = Firmware::new(board, firmware::BENCHES).build(bin, method.goal)?;
    rows(board, &image, method)
}

fn rows(board: &Board, image: &Path, method: Method) -> Result<Vec<Row>> {
    let lines = if method.cycles {
        cycles::log(board, image)?
    } else {
        qemu::run(board, image, |_| ())?.success()?
    };
    ensure!(!lines.is_empty(), "{} measured nothing", image.display());
    let rows = lines.iter();
    rows.map(|line| Row::parse(line).with_context(|| format!("cannot read the row `{line}`")))
        .collect()
}

/// The flash that one image of the Cortex-M4F takes more than another.
fn flash(board: &'static Board, [with, without]: [&str; 2], method: Method) -> Result<Row> {
    let size = |bin| flash_bytes(board, firmware::BENCHES, bin, method);
    Ok(Row::new("flash", "ours", size(with)? - size(without)?))
}

/// The size of an image, which must also run.
fn flash_bytes(board: &'static Board, dir: &str, bin: &str, method: Method) -> Result<f64> {
    let image = Firmware::new(board, dir).build(bin, method.goal)?;
    qemu::run(board, &image, |_| ())?.success()?;
    Ok(elf::flash_bytes(&image)? as f64)
}

fn store(board: &'static Board, method: Method) -> Result<Vec<Row>> {
    let mut rows = counts(board, "store", method)?;
    rows.extend(counts(board, "store-ram", method.goal.into())?);
    rows.push(flash(board, ["store-flash", "empty"], Goal::Size.into())?);
    Ok(rows)
}

/// Each key once, in the order of its first row.
fn distinct(rows: &[Row], key: fn(&Row) -> &str) -> Vec<&str> {
    let mut keys = Vec::new();
    for key in rows.iter().map(key) {
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys
}

fn value(rows: &[Row], case: &str, implementation: &str) -> Option<f64> {
    let is_it = |row: &&Row| row.case == case && row.implementation == implementation;
    rows.iter().find(is_it).map(|row| row.value)
}

/// A line per case and a column per implementation, each in the order of its first row.
fn table(rows: &[Row]) -> String {
    let cases = distinct(rows, |row| &row.case);
    let names = distinct(rows, |row| &row.implementation);
    let line = |first: &str, cell: &dyn Fn(&str) -> String| {
        let cells: String = names
            .iter()
            .map(|name| format!("{:>12}", cell(name)))
            .collect();
        format!("{first:<26}{cells}").trim_end().to_owned()
    };
    let mut lines = vec![line("case", &str::to_owned)];
    for case in cases {
        lines.push(line(case, &|name| {
            value(rows, case, name).map_or(String::new(), |value| {
                format!("{value:.*}", if value < 1.0 { 3 } else { 2 })
            })
        }));
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_line_becomes_json() {
        let row = Row::parse("spawn ours 79200 1000").unwrap();
        assert_eq!(
            row.json(),
            r#"{"case": "spawn", "impl": "ours", "value": 79.2}"#
        );
    }

    #[test]
    fn other_lines_are_refused() {
        for line in [
            "ERROR hard fault at 0x00000000",
            "get ours 1",
            "get ours 1 0",
            "get ours x 1",
        ] {
            assert!(Row::parse(line).is_err(), "{line}");
        }
    }

    #[test]
    fn a_table_has_a_column_per_implementation() {
        let rows = ["add ours 3 2", "add plain 9 2", "dot ours 1 1"];
        let table = table(&rows.map(|line| Row::parse(line).unwrap()));
        let cells: Vec<Vec<_>> = table
            .lines()
            .map(|line| line.split_whitespace().collect())
            .collect();
        let expected = [
            &["case", "ours", "plain"][..],
            &["add", "1.50", "4.50"],
            &["dot", "1.00"],
        ];
        assert_eq!(cells, expected);
    }
}
