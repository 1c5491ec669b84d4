//! The report of a suite of kernels: its table, and where it falls short.

use anyhow::{Result, ensure};

use super::targets::Targets;
use super::{Row, distinct, value};

/// The row with the instructions that a call of ours takes whatever its length.
pub const OVERHEAD: &str = "overhead";
/// The length of every call.
const ELEMENTS: f64 = 512.0;
/// The suffix of each mask's cases, and its heading.
const MASKS: [(&str, &str); 4] = [
    ("", "no mask"),
    ("_100", "100% on"),
    ("_50", "50% on"),
    ("_5", "5% on"),
];
const SLOWER: &str = "Slower than plain by more than the overhead of a call";

/// The starts of the cases that may take more, and how many times their plain loop.
const EXCEPTIONS: [(&str, f64); 3] = [
    ("hsv_to_rgb", 1.2),
    ("custom_envelope_i16_5", 1.03),
    ("pid_f32_strict", 1.01),
];

/// Fails if a case takes more than its plain loop and the overhead of a call.
pub fn none_is_slower(rows: &[Row]) -> Result<()> {
    let slower = slower(rows, &EXCEPTIONS);
    ensure!(slower.is_empty(), section(SLOWER, &slower));
    Ok(())
}

/// `rows` are those whose cases contain `filter`.
pub fn report(rows: &[Row], targets: &Targets, filter: &str) -> String {
    let mut parts = vec![table(rows), section(SLOWER, &slower(rows, &[]))];
    if let Some(gain) = targets.gain {
        parts.push(section(
            &format!("Element-wise in 8 or 16 bits, and under {gain} times as fast as scalar"),
            &short_of_gain(rows, gain),
        ));
    }
    parts.push(section("Targets", &verdicts(rows, targets, filter)));
    parts.join("\n\n")
}

fn section(heading: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        format!("{heading}: none")
    } else {
        format!("{heading}:\n  {}", lines.join("\n  "))
    }
}

/// A case's name without its mask, and that mask's place in [`MASKS`].
fn split(case: &str) -> (&str, usize) {
    let mut masks = MASKS.iter().enumerate().skip(1);
    let found = masks.find_map(|(place, (suffix, _))| Some((case.strip_suffix(suffix)?, place)));
    found.unwrap_or((case, 0))
}

/// A line per kernel, with a pair of columns for each mask.
fn table(rows: &[Row]) -> String {
    let line = |first: &str, pairs: [String; 4], [call, scalar, gain]: [&str; 3]| {
        let line = format!(
            "{first:<33}{}{call:>10}{scalar:>8}{gain:>6}",
            pairs.concat()
        );
        line.trim_end().to_owned()
    };
    let pair = |ours: &str, plain: &str| format!("{ours:>9}{plain:>8}");
    let cell = |value: Option<f64>, decimals: usize| {
        value.map_or(String::new(), |value| format!("{value:.decimals$}"))
    };
    let mut lines = vec![
        line(
            "",
            MASKS.map(|(_, heading)| format!("{heading:>17}")),
            [OVERHEAD, "", ""],
        ),
        line(
            "case",
            MASKS.map(|_| pair("ours", "plain")),
            ["per call", "scalar", "gain"],
        ),
    ];
    for kernel in distinct(rows, |row| split(&row.case).0) {
        let pairs = MASKS.map(|(suffix, _)| {
            let cell = |name| cell(value(rows, &format!("{kernel}{suffix}"), name), 2);
            pair(&cell("ours"), &cell("plain"))
        });
        let [ours, call, scalar] =
            ["ours", OVERHEAD, "scalar"].map(|name| value(rows, kernel, name));
        let gain = scalar.zip(ours).map(|(scalar, ours)| scalar / ours);
        let last = [&cell(call, 0)[..], &cell(scalar, 2), &cell(gain, 2)];
        lines.push(line(kernel, pairs, last));
    }
    lines.join("\n")
}

/// Each case, our figure, and that of `other`, where it has both.
fn beside<'r>(rows: &'r [Row], other: &'r str) -> impl Iterator<Item = (&'r str, f64, f64)> {
    let ours = rows.iter().filter(|row| row.implementation == "ours");
    ours.filter_map(move |row| Some((&row.case[..], row.value, value(rows, &row.case, other)?)))
}

/// Mask by mask, since one cause tends to slow all the kernels under a mask.
fn slower(rows: &[Row], exceptions: &[(&str, f64)]) -> Vec<String> {
    let mut cases: Vec<_> = beside(rows, "plain").collect();
    cases.sort_by_key(|(case, ..)| split(case).1);
    let lines = cases.into_iter().filter_map(|(case, ours, plain)| {
        let overhead = value(rows, case, OVERHEAD).unwrap_or(0.0) / ELEMENTS;
        let exception = exceptions.iter().find(|(start, _)| case.starts_with(start));
        (ours - plain * exception.map_or(1.0, |it| it.1) > overhead)
            .then(|| format!("{case:<37}{ours:>8.2}, plain {plain:>7.2}, overhead {overhead:.2}"))
    });
    lines.collect()
}

fn short_of_gain(rows: &[Row], least: f64) -> Vec<String> {
    let short = beside(rows, "scalar").filter(|(_, ours, scalar)| *scalar < ours * least);
    let lines = short.map(|(case, ours, scalar)| {
        let gain = scalar / ours;
        format!("{case:<37}{ours:>8.2}, scalar {scalar:>6.2}, gain {gain:.2}")
    });
    lines.collect()
}

fn verdicts(rows: &[Row], targets: &Targets, filter: &str) -> Vec<String> {
    let limits = targets.limits.iter();
    let limits = limits.filter(|(case, _)| case.contains(filter));
    let lines = limits.map(|&(case, limit)| match value(rows, case, "ours") {
        Some(ours) => {
            let verdict = if ours <= limit { "met" } else { "missed" };
            format!("{case:<37}{ours:>8.3}, target {limit:>6.2}: {verdict}")
        }
        None => format!("{case:<45}  target {limit:>6.2}: not measured"),
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(log: &str) -> Vec<Row> {
        let lines = log.split(", ");
        lines.map(|line| Row::parse(line).unwrap()).collect()
    }

    fn squeezed<'a>(
        lines: impl IntoIterator<Item = &'a (impl AsRef<str> + ?Sized + 'a)>,
    ) -> Vec<String> {
        let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        lines.into_iter().map(|line| words(line.as_ref())).collect()
    }

    #[test]
    fn a_kernel_has_one_line_for_all_masks() {
        let rows = rows(
            "add_q15 ours 2 1, add_q15 plain 4 1, add_q15 overhead 40 1, add_q15 scalar 5 1, \
             add_q15_5 ours 1 2, add_q15_5 plain 3 4, dot_q15_50 ours 1 1",
        );
        assert_eq!(
            squeezed(table(&rows).lines().skip(2)),
            ["add_q15 2.00 4.00 0.50 0.75 40 5.00 2.50", "dot_q15 1.00"]
        );
    }

    #[test]
    fn a_case_may_be_slower_by_exactly_its_overhead() {
        let rows = rows(
            "a ours 1064 512, a plain 1024 512, a overhead 40 1, \
             a_5 ours 1065 512, a_5 plain 1024 512, a_5 overhead 40 1",
        );
        assert_eq!(
            squeezed(&slower(&rows, &[])),
            ["a_5 2.08, plain 2.00, overhead 0.08"]
        );
        assert!(none_is_slower(&rows[..3]).is_ok());
        let error = none_is_slower(&rows).unwrap_err();
        assert!(error.to_string().contains("a_5"), "{error}");
    }

    #[test]
    fn only_a_case_with_a_scalar_row_must_gain() {
        let rows = rows("a ours 2 1, a scalar 3 1, b ours 4 1, b scalar 5 1, c ours 9 1");
        assert_eq!(
            squeezed(&short_of_gain(&rows, 1.5)),
            ["b 4.00, scalar 5.00, gain 1.25"]
        );
    }

    #[test]
    fn each_target_that_the_filter_keeps_has_a_verdict() {
        let targets = Targets {
            limits: &[("a_q7", 1.0), ("b_q7", 1.0), ("c_q7", 1.0), ("d_f32", 1.0)],
            gain: None,
        };
        let rows = rows("a_q7 ours 512 512, b_q7 ours 513 512");
        assert_eq!(
            squeezed(&verdicts(&rows, &targets, "q7")),
            [
                "a_q7 1.000, target 1.00: met",
                "b_q7 1.002, target 1.00: missed",
                "c_q7 target 1.00: not measured"
            ]
        );
    }
}
