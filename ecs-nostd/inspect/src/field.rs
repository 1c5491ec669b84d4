//! Paths such as `Position.x`, and replacing what one leads to.

use ecs_nostd::snapshot::json::{self, Description, Json};
use serde::de::IgnoredAny;

use crate::Error;
use crate::error::unable;
use crate::source::unknown;

/// The smallest parts of a value that are worth a line, each with the path that leads to it.
pub(crate) fn leaves<'v>(path: &str, value: &'v Json) -> Vec<(String, &'v Json)> {
    let is_nested = |value: &Json| matches!(value, Json::Array(_) | Json::Object(_));
    match value {
        Json::Object(fields) if !fields.is_empty() => fields
            .iter()
            .flat_map(|(name, field)| leaves(&format!("{path}.{name}"), field))
            .collect(),
        Json::Array(elements) if elements.iter().any(is_nested) => {
            let elements = elements.iter().enumerate();
            elements
                .flat_map(|(index, element)| leaves(&format!("{path}.{index}"), element))
                .collect()
        }
        _ => vec![(path.into(), value)],
    }
}

fn part<'v>(value: &'v mut Json, step: &str) -> Result<&'v mut Json, Error> {
    match value {
        Json::Object(fields) => match fields.iter().position(|(name, _)| name == step) {
            Some(index) => Ok(&mut fields[index].1),
            None => Err(unknown(
                "field",
                step,
                fields.iter().map(|(name, _)| name.as_str()),
            )),
        },
        Json::Array(elements) => match step.parse::<usize>() {
            Ok(index) if index < elements.len() => Ok(&mut elements[index]),
            _ => unable!("there is no element `{step}` among {}", elements.len()),
        },
        // A tuple struct of one field is shown as that field.
        _ if step == "0" => Ok(value),
        _ => unable!("there is no field `{step}` in {value}"),
    }
}

/// The bytes of `whole` with `text` at the end of `steps`. That is JSON, or a string without its quotes.
pub(crate) fn replaced(
    ty: &Description,
    whole: &Json,
    steps: &[&str],
    text: &str,
) -> Result<Vec<u8>, Error> {
    let with = |new: Json| {
        let mut whole = whole.clone();
        *steps
            .iter()
            .try_fold(&mut whole, |value, step| part(value, step))? = new;
        ty.encode(&whole.to_string()).map_err(|error| match error {
            // Its place is one in a text that the user has not seen.
            json::Error::Mistake(mistake) => Error::Unable(mistake.message),
            _ => Error::Unable(error.to_string()),
        })
    };
    let as_string = || with(Json::Text(text.into()));
    match serde_json::from_str::<IgnoredAny>(text) {
        // A number is written as it is, so it can stand for any one value.
        Ok(_) => with(Json::Number(text.into())).or_else(|error| as_string().or(Err(error))),
        Err(error) if text.starts_with(['{', '[', '"']) => {
            as_string().or_else(|_| unable!("the value is not JSON: {error}"))
        }
        Err(_) => as_string(),
    }
}
