//! Keeping text from a device or a file from controlling the terminal.

use std::fmt::Write;

/// Control codes, and what breaks a line or changes its direction.
pub(crate) fn is_hazard(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        )
}

/// Writes control codes, line breaks and marks of direction as JSON escapes them, such as `\u001b`.
/// A line of JSON keeps its meaning, since it can have those only in strings.
///
/// ```
/// assert_eq!(ecs_inspect::text::printable("\x1b[2Jé\n"), r"\u001b[2Jé\u000a");
/// ```
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hazard(character) {
            // Writing to a string cannot fail.
            let _ = write!(shown, "\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}
