//! Holding a suite's counts against `ci/budgets/counts.toml`.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};

use super::{Row, value};
use crate::process::root;

const PATH: &str = "ci/budgets/counts.toml";

/// Fails if a case of ours is over its budget, or has a budget and was not measured.
pub fn check(suite: &str, rows: &[Row]) -> Result<()> {
    let text =
        fs::read_to_string(root().join(PATH)).with_context(|| format!("cannot read {PATH}"))?;
    let suites: BTreeMap<String, BTreeMap<String, f64>> = toml::from_str(&text)?;
    suites
        .get(suite)
        .map_or(Ok(()), |budgets| within(budgets, rows))
}

fn within(budgets: &BTreeMap<String, f64>, rows: &[Row]) -> Result<()> {
    for (case, &budget) in budgets {
        let found =
            value(rows, case, "ours").with_context(|| format!("there is no case `{case}`"))?;
        ensure!(
            found <= budget,
            "`{case}` takes {found:.3}, and {PATH} allows {budget}"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::super::Suite;
    use super::*;

    #[test]
    fn a_case_that_is_over_or_missing_fails() {
        let rows = [
            Row::new("get", "ours", 44.0),
            Row::new("spawn", "hecs", 1.0),
        ];
        let passes =
            |case: &str, budget| within(&[(case.to_owned(), budget)].into(), &rows).is_ok();
        assert_eq!(
            [
                passes("get", 44.0),
                passes("get", 43.9),
                passes("spawn", 9.0)
            ],
            [true, false, false]
        );
    }

    #[test]
    fn each_table_is_of_a_suite() {
        let tables: toml::Table = fs::read_to_string(root().join(PATH))
            .unwrap()
            .parse()
            .unwrap();
        assert!(
            tables
                .keys()
                .all(|name| Suite::from_str(name, false).is_ok())
        );
    }
}
