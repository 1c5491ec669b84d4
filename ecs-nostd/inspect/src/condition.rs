//! Conditions such as `Volt.0 > 4200`, and the order of values.

use std::cmp::Ordering;
use std::str::FromStr;

use ecs_nostd::inspect::protocol::Comparison;
use ecs_nostd::snapshot::json::Json;

use crate::Error;
use crate::error::unable;

/// A path, a sign of comparison and a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub(crate) path: String,
    pub(crate) comparison: Comparison,
    /// As it is typed.
    pub(crate) value: String,
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_sign = |character| "<=>!".contains(character);
        // A name such as `Level<u8>` has signs of its own, so one after a space comes first.
        let spaced = text
            .match_indices(is_sign)
            .find(|&(at, _)| text[..at].ends_with(' '));
        let at = spaced.map(|(at, _)| at).or(text.find(is_sign));
        let (path, rest) = text.split_at(at.unwrap_or(text.len()));
        let sign = ["<=", ">=", "==", "!=", "<", ">", "="]
            .into_iter()
            .find(|sign| rest.starts_with(sign));
        let (path, value) = (path.trim(), rest[sign.map_or(0, str::len)..].trim());
        let Some(sign) = sign.filter(|_| !path.is_empty() && !value.is_empty()) else {
            unable!("`{text}` is no condition: write a path, one of < <= = != >= >, and a value");
        };
        Ok(Self {
            path: path.into(),
            comparison: Comparison {
                less: sign.starts_with(['<', '!']),
                equal: sign.ends_with('=') && sign != "!=",
                greater: sign.starts_with(['>', '!']),
            },
            value: value.into(),
        })
    }
}

/// A value as a number. Those that JSON lacks are text.
pub(crate) fn number(value: &Json) -> Option<f64> {
    match value {
        Json::Number(digits) => digits.parse().ok(),
        Json::Text(text) if text == "inf" || text == "-inf" => text.parse().ok(),
        Json::Bool(is_set) => Some(u8::from(*is_set).into()),
        _ => None,
    }
}

/// Whole numbers are exact, also where a float would round them.
fn compare_numbers(a: &str, b: &str) -> Option<Ordering> {
    match (a.parse::<i128>(), b.parse::<i128>()) {
        (Ok(a), Ok(b)) => Some(a.cmp(&b)),
        _ => a.parse::<f64>().ok()?.partial_cmp(&b.parse::<f64>().ok()?),
    }
}

/// What a value is sorted by: numbers come first, then other values by their text, then none.
pub(crate) fn order(a: Option<&Json>, b: Option<&Json>, is_falling: bool) -> Ordering {
    let key = |value: Option<&Json>| {
        let exact = match value {
            Some(Json::Number(digits)) => digits.parse::<i128>().ok(),
            _ => None,
        };
        let number = value.and_then(number);
        let text = value.filter(|_| number.is_none()).map(Json::to_string);
        (
            (value.is_none(), number.is_none()),
            number.unwrap_or(0.0),
            (exact, text),
        )
    };
    let (a, b) = (key(a), key(b));
    let rising = a.1.total_cmp(&b.1).then(a.2.cmp(&b.2));
    a.0.cmp(&b.0)
        .then(if is_falling { rising.reverse() } else { rising })
}

impl Condition {
    /// Whether the value at its path meets it.
    pub(crate) fn holds(&self, found: &Json) -> Result<bool, Error> {
        let unquoted = serde_json::from_str::<String>(&self.value);
        let wanted = unquoted.as_deref().unwrap_or(&self.value);
        let is_numeric = wanted.parse::<f64>().is_ok();
        Ok(self.comparison.holds(match found {
            Json::Number(_) if !is_numeric && wanted != "null" => {
                unable!("`{}` is a number, and `{wanted}` is not", self.path)
            }
            Json::Number(digits) => compare_numbers(digits, wanted),
            Json::Text(text) if is_numeric && text.trim_start_matches('-').starts_with("NaN") => {
                (text == wanted).then_some(Ordering::Equal)
            }
            Json::Text(text) if is_numeric && number(found).is_some() => {
                compare_numbers(text, wanted)
            }
            Json::Text(text) => Some(text.as_str().cmp(wanted)),
            // A variant with fields is known by its name.
            Json::Object(fields) if matches!(&fields[..], [(name, _)] if name == wanted) => {
                Some(Ordering::Equal)
            }
            Json::Bool(_) => Some(found.to_string().as_str().cmp(wanted)),
            _ => (found.to_string() == self.value).then_some(Ordering::Equal),
        }))
    }
}
