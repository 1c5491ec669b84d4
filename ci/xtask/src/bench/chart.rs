//! A suite's rows as an SVG: a panel for each case, with a bar for each implementation.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Row, distinct};

const COLUMNS: usize = 3;
/// In pixels: the width of a panel, of its names and of its longest bar, and the height of a line.
const PANEL: i32 = 290;
const NAMES: i32 = 84;
const BAR: f64 = 140.0;
const LINE: i32 = 17;

const OURS: RGBColor = RGBColor(0x09, 0x69, 0xda);
const OTHERS: RGBColor = RGBColor(0xaf, 0xb8, 0xc1);

/// Each panel has its own scale, from zero.
pub fn draw(rows: &[Row], caption: &str) -> Result<String> {
    let cases = distinct(rows, |row| &row.case);
    let height = (distinct(rows, |row| &row.implementation).len() as i32 + 2) * LINE;
    let size = (
        COLUMNS as i32 * PANEL,
        cases.len().div_ceil(COLUMNS) as i32 * height + 2 * LINE,
    );
    let text = |side| TextStyle::from(("sans-serif", 15)).pos(Pos::new(side, VPos::Center));

    let mut svg = String::new();
    {
        let page =
            SVGBackend::with_string(&mut svg, (size.0 as u32, size.1 as u32)).into_drawing_area();
        page.fill(&WHITE)?;
        page.draw_text(caption, &text(HPos::Left), (LINE, size.1 - LINE))?;
        for (index, case) in cases.into_iter().enumerate() {
            let left = (index % COLUMNS) as i32 * PANEL + NAMES;
            let top = (index / COLUMNS) as i32 * height + LINE;
            let bold = TextStyle::from(("sans-serif", 16, FontStyle::Bold));
            page.draw_text(
                case,
                &bold.pos(Pos::new(HPos::Left, VPos::Center)),
                (left, top),
            )?;

            let bars = rows.iter().filter(|row| row.case == case);
            let longest = bars
                .clone()
                .map(|row| row.value)
                .fold(f64::MIN_POSITIVE, f64::max);
            for (line, row) in (1..).zip(bars) {
                let (y, end) = (
                    top + line * LINE,
                    left + (row.value / longest * BAR).round() as i32,
                );
                let colour = if row.implementation == "ours" {
                    OURS
                } else {
                    OTHERS
                };
                page.draw(&Rectangle::new(
                    [(left, y - 6), (end.max(left + 1), y + 6)],
                    colour.filled(),
                ))?;
                page.draw_text(&row.implementation, &text(HPos::Right), (left - 6, y))?;
                page.draw_text(&three_digits(row.value), &text(HPos::Left), (end + 6, y))?;
            }
        }
        page.present()?;
    }
    Ok(svg)
}

fn three_digits(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0]
        .iter()
        .filter(|&&limit| value < limit)
        .count();
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_in_proportion_within_their_case() {
        let rows = ["get ours 1 4", "get hecs 1 1", "ram ours 37352 1"]
            .map(|line| Row::parse(line).unwrap());
        let svg = draw(&rows, "a < b").unwrap();
        let widths = svg
            .split("<rect")
            .skip(2)
            .map(|bar| bar.split('"').nth(5).unwrap());
        assert_eq!(widths.collect::<Vec<_>>(), ["35", "140", "140"]);
        for label in ["0.250", "1.00", "37352", "hecs", "a &lt; b"] {
            assert!(svg.lines().any(|line| line == label), "{label}");
        }
    }
}
