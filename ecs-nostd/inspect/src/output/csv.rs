//! Tables and samples as CSV.

use ecs_nostd::snapshot::json::Json;

use crate::plot::Sample;
use crate::select::Table;

/// Text is always quoted, and gets an apostrophe before what a spreadsheet would take for a formula.
fn text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

fn line(first: String, values: &[Option<Json>]) -> String {
    let cells = values.iter().map(|value| match value {
        None | Some(Json::Null) => String::new(),
        Some(Json::Text(own)) => text(own),
        Some(plain @ (Json::Number(_) | Json::Bool(_))) => plain.to_string(),
        Some(nested) => text(&nested.to_string()),
    });
    cells.fold(first, |line, cell| line + "," + &cell)
}

pub(crate) fn head(first: &str, paths: &[String]) -> String {
    paths
        .iter()
        .fold(first.into(), |line, path| line + "," + &text(path))
}

pub(crate) fn sample(sample: &Sample) -> String {
    line(
        format!("{},{}", sample.seconds, sample.tick),
        &sample.values,
    )
}

pub(crate) fn table(table: &Table) -> impl Iterator<Item = String> {
    let rows = table
        .rows
        .iter()
        .map(|row| line(row.marked.entity.to_string(), &row.cells));
    std::iter::once(head("id", &table.columns)).chain(rows)
}
