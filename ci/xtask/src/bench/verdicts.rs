//! Which of a suite's targets are met.

use super::{Row, Suite, targets, value};
use crate::firmware::Goal;

/// On the M0, iteration is level with a peer's up to this ratio.
const LEVEL: f64 = 1.02;

/// Ours over the least of the other libraries.
fn ratio(rows: &[Row], case: &str) -> Option<f64> {
    let is_peer =
        |row: &&Row| row.case == case && !["ours", "arrays"].contains(&row.implementation.as_str());
    let best = rows
        .iter()
        .filter(is_peer)
        .map(|row| row.value)
        .min_by(f64::total_cmp)?;
    Some(value(rows, case, "ours")? / best)
}

/// A line for each target that `rows` have measured, after a heading.
pub fn of(suite: Suite, goal: Goal, rows: &[Row]) -> String {
    let over_peers = "Targets, as ours over the best peer";
    let at_most = |limits: &[(&'static str, f64)], factor: f64| {
        let line = |&(case, limit): &(_, f64)| {
            (
                case,
                value(rows, case, "ours"),
                (limit * factor * 100.0).round() / 100.0,
            )
        };
        ("Targets", limits.iter().map(line).collect())
    };
    let (heading, lines): (_, Vec<_>) = match suite {
        Suite::GatewayM4 => at_most(targets::GATEWAY_M4, 1.0),
        Suite::AppM4 => at_most(
            targets::APP_M4,
            if goal == Goal::Speed { 1.0 } else { 4.0 / 3.0 },
        ),
        Suite::StoreM4 => at_most(targets::STORE_M4, 1.0),
        Suite::CrowdM4 => at_most(targets::CROWD_M4, 1.0),
        Suite::StoreM0 => {
            let limit = |case| if case == "iterate" { LEVEL } else { 1.0 };
            (
                over_peers,
                targets::STORE_M4
                    .iter()
                    .map(|&(case, _)| (case, ratio(rows, case), limit(case)))
                    .collect(),
            )
        }
        Suite::Host => (
            over_peers,
            targets::HOST
                .iter()
                .map(|&(case, limit)| (case, ratio(rows, case), limit))
                .collect(),
        ),
        _ => return String::new(),
    };
    let lines = lines.into_iter().filter_map(|(case, found, limit)| {
        let verdict = if found? <= limit { "met" } else { "missed" };
        Some(format!(
            "\n  {case:<24}{:>11.2}, target {limit}: {verdict}",
            found?
        ))
    });
    match lines.collect::<String>() {
        lines if lines.is_empty() => lines,
        lines => format!("{heading}:{lines}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ours_is_held_against_the_best_peer_and_not_against_arrays() {
        let rows = [
            "get ours 6 1",
            "get hecs 8 1",
            "get sky_ecs 5 1",
            "get arrays 1 1",
            "toggle ours 1 1",
            "toggle hecs 20 1",
            "spawn ours 1 1",
        ];
        let text = of(
            Suite::Host,
            Goal::Speed,
            &rows.map(|line| Row::parse(line).unwrap()),
        );
        let words: Vec<_> = text
            .lines()
            .skip(1)
            .flat_map(str::split_whitespace)
            .collect();
        assert_eq!(
            words.join(" "),
            "get 1.20, target 1: missed toggle 0.05, target 0.08: met"
        );
    }
}
