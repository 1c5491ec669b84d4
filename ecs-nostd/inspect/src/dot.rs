//! Checking a device's DOT. Only the statements of `Schedule::write_dot` pass, so a device can
//! neither break the graph nor have Graphviz read a file.

use std::str::Chars;

use crate::Error;
use crate::text::is_hazard;

const MALFORMED: Error = Error::Protocol("its DOT is the graph of a schedule");
/// The deepest that boxes may nest. The parser of Graphviz has a stack of limited size.
const MAX_DEPTH: usize = 256;
/// The most characters of a label that are kept. Graphviz refuses a token of 16 KiB.
const MAX_LABEL_CHARS: usize = 256;
/// The most digits of a node's number.
const MAX_DIGITS: usize = 10;

/// The same graph, with every label written anew.
///
/// # Errors
///
/// [`Error::Protocol`] if it is not as a schedule writes it.
pub fn checked(dot: &str) -> Result<String, Error> {
    let mut lines = dot.split_terminator('\n');
    let first = lines.next().filter(|&line| line == "digraph schedule {");
    let (mut graph, mut depth) = (format!("{}\n", first.ok_or(MALFORMED)?), 1);
    for line in lines {
        if !(1..=MAX_DEPTH).contains(&depth) {
            return Err(MALFORMED);
        }
        let (line, shape) = rewritten(line).ok_or(MALFORMED)?;
        match shape.as_str() {
            "subgraph cluster_phase0 { label=\"" | "subgraph cluster_n0 { label=\"" => depth += 1,
            "}" => depth -= 1,
            "n0 [label=\"]" | "n0 [shape=point]" => {}
            "n0 -> n0" | "n0 -> n0 [style=dotted]" | "n0 -> n0 [style=dashed]" => {}
            _ => return Err(MALFORMED),
        }
        graph += &line;
        graph.push('\n');
    }
    (depth == 0).then_some(graph).ok_or(MALFORMED)
}

/// A line with a safe label, and its shape: a quote for the label, and 0 for each number.
fn rewritten(line: &str) -> Option<(String, String)> {
    let (mut safe, mut shape, mut rest) = (String::new(), String::new(), line.chars());
    let mut digits = 0;
    while let Some(character) = rest.next() {
        safe.push(character);
        digits = if character.is_ascii_digit() {
            digits + 1
        } else {
            0
        };
        match digits {
            0 => shape.push(character),
            1 => shape.push('0'),
            2..=MAX_DIGITS => {}
            _ => return None,
        }
        if character == '"' {
            copy_label(&mut rest, &mut safe)?;
        }
    }
    Some((safe, shape))
}

/// Copies up to and with the closing quote.
fn copy_label(rest: &mut Chars<'_>, safe: &mut String) -> Option<()> {
    for count in 0.. {
        let character = match rest.next()? {
            '"' => break,
            '\\' => rest.next().filter(|next| matches!(next, '"' | '\\'))?,
            '&' => {
                *rest = rest
                    .as_str()
                    .strip_prefix("amp;")
                    .unwrap_or(rest.as_str())
                    .chars();
                '&'
            }
            character => character,
        };
        match character {
            _ if count > MAX_LABEL_CHARS => {}
            _ if count == MAX_LABEL_CHARS => safe.push('…'),
            '"' | '\\' => safe.extend(['\\', character]),
            // Graphviz would turn `&#27;` into the control code.
            '&' => safe.push_str("&amp;"),
            _ if is_hazard(character) => safe.push(char::REPLACEMENT_CHARACTER),
            _ => safe.push(character),
        }
    }
    safe.push('"');
    Some(())
}
