//! How counts, flash and the time of a build grow with a program.

use std::time::{Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};

use super::{Method, Row, counts, flash, value};
use crate::board::QEMU_M4;
use crate::firmware::{self, Firmware};
use crate::process::Run;
use crate::qemu;

/// The queries that `program-16` has more than `program-16-idle`.
const ADDED_QUERIES: f64 = 15.0;

/// The most that an entity may cost among ten times as many, as a multiple of its usual cost.
const MAX_GROWTH: f64 = 1.5;

/// The counts of an image, with each case's sizes next to each other.
fn by_case(image: &str, method: Method) -> Result<Vec<Row>> {
    let mut rows = counts(&QEMU_M4, image, method)?;
    rows.sort_by_key(|row| row.case.rsplit_once('_').map(|(case, _)| case.to_owned()));
    Ok(rows)
}

/// The counts of each module of `ecs-sim`, none of which may grow much faster than its entities.
pub fn of_simulation(method: Method) -> Result<Vec<Row>> {
    let rows = by_case("sim-growth", method)?;
    for usual in rows.iter().filter(|row| row.case.ends_with("_100")) {
        let case = format!("{}0", usual.case);
        let tenfold =
            value(&rows, &case, "ours").with_context(|| format!("there is no case `{case}`"))?;
        ensure!(
            tenfold <= usual.value * MAX_GROWTH,
            "`{case}` takes {tenfold:.0} for each entity, and `{}` only {:.0}",
            usual.case,
            usual.value
        );
    }
    Ok(rows)
}

/// The counts, and the flash of a query.
pub fn on_m4(method: Method) -> Result<Vec<Row>> {
    let mut rows = by_case("growth", method)?;
    let added = flash(&QEMU_M4, ["program-16", "program-16-idle"], method)?.value;
    rows.push(Row::new("query_flash", "ours", added / ADDED_QUERIES));
    Ok(rows)
}

/// The seconds that each program takes to compile and link, once the libraries are built.
pub fn build_times(method: Method) -> Result<Vec<Row>> {
    let programs = Firmware::new(&QEMU_M4, firmware::BENCHES);
    let mut rows = Vec::new();
    for components in [16, 32, 64, 128] {
        let bin = format!("program-{components}");
        qemu::run(&QEMU_M4, &programs.build(&bin, method.goal)?, |_| ())?.success()?;
        // A flag that cargo has not seen makes it build the program again, and nothing else.
        let novelty = SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos();
        let mut build = programs.build_command(&bin, method.goal)?;
        let start = Instant::now();
        build.arg(format!("-Cmetadata={novelty}")).read()?;
        rows.push(Row::new(
            &format!("components_{components}"),
            "ours",
            start.elapsed().as_secs_f64(),
        ));
    }
    Ok(rows)
}
