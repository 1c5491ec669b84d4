//! Columns that line up.

use ratatui::text::Span;

use crate::text::printable;

/// A longer cell pushes only its own line to the right.
const MAX_WIDTH: usize = 48;

/// A line for each row. Each character of `sides` is `<` or `>`: the side that its column keeps to.
pub(super) fn table(sides: &str, rows: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let measured = |cell: &String| {
        let cell = printable(cell);
        (Span::raw(&cell).width(), cell)
    };
    let rows: Vec<Vec<_>> = rows
        .into_iter()
        .map(|row| row.iter().map(measured).collect())
        .collect();
    let widths: Vec<_> = (0..sides.len())
        .map(|column| {
            rows.iter()
                .filter_map(|row| Some(row.get(column)?.0))
                .max()
                .unwrap_or(0)
                .min(MAX_WIDTH)
        })
        .collect();
    let line = |row: &Vec<(usize, String)>| {
        let cells =
            row.iter()
                .zip(&widths)
                .zip(sides.chars())
                .map(|(((own, cell), width), side)| {
                    let gap = " ".repeat(width.saturating_sub(*own));
                    if side == '>' {
                        gap + cell
                    } else {
                        format!("{cell}{gap}")
                    }
                });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
