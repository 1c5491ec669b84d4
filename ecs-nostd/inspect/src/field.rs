//! Paths such as `Position.x`, in a value and in a type.

use ecs_nostd::snapshot::Form;
use ecs_nostd::snapshot::json::{self, Description, Json};
use serde::de::IgnoredAny;

use crate::Error;
use crate::client::encoded;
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

/// The position of the name that a path starts with, and the steps after it. A name can have dots of its own.
pub(crate) fn split<'p>(
    what: &str,
    path: &'p str,
    names: &[String],
) -> Result<(usize, Vec<&'p str>), Error> {
    let rests = names.iter().enumerate().filter_map(|(index, name)| {
        let rest = path.strip_prefix(name)?;
        (rest.is_empty() || rest.starts_with('.')).then_some((index, rest))
    });
    match rests.min_by_key(|(_, rest)| rest.len()) {
        Some((index, rest)) => Ok((index, rest.split('.').skip(1).collect())),
        None => {
            let name = path.split('.').next().unwrap_or(path);
            Err(unknown(what, name, names.iter().map(String::as_str)))
        }
    }
}

fn index(step: &str, len: usize) -> Result<usize, Error> {
    match step.parse() {
        Ok(index) if index < len => Ok(index),
        _ => unable!("there is no element `{step}` among {len}"),
    }
}

fn named<'f, T>(what: &str, step: &str, parts: &'f [(String, T)]) -> Result<(usize, &'f T), Error> {
    match parts.iter().position(|(name, _)| name == step) {
        Some(index) => Ok((index, &parts[index].1)),
        None => Err(unknown(what, step, parts.iter().map(|(name, _)| &**name))),
    }
}

/// What some steps lead to in a value.
pub(crate) fn part<'v>(value: &'v Json, steps: &[&str]) -> Result<&'v Json, Error> {
    steps.iter().try_fold(value, |value, &step| match value {
        Json::Array(elements) => Ok(&elements[index(step, elements.len())?]),
        // A tuple struct of one field is shown as that field.
        _ if step == "0" => Ok(value),
        Json::Object(fields) => Ok(named("field", step, fields)?.1),
        _ => unable!("there is no field `{step}` in {value}"),
    })
}

/// Where some steps lead in a type, as a device is told that.
pub(crate) struct Located<'t> {
    pub path: Vec<u8>,
    pub ty: &'t Description,
}

/// What JSON shows in the place of an option or of a tuple of one.
fn wrapped(ty: &Description) -> Option<&Description> {
    match (ty.form(), ty.parts()) {
        (Form::Option | Form::Tuple, [(_, inner)]) => Some(inner),
        _ => None,
    }
}

impl<'t> Located<'t> {
    pub fn new(ty: &'t Description, steps: &[&str]) -> Result<Self, Error> {
        let mut this = Self {
            path: Vec::new(),
            ty,
        };
        steps.iter().try_for_each(|step| this.step(step))?;
        Ok(this)
    }

    fn enter(&mut self, (index, ty): (usize, &'t Description)) {
        self.path.extend(encoded(&index));
        self.ty = ty;
    }

    /// Goes on through all that JSON does not show.
    pub fn unwrap_all(&mut self) {
        while let Some(inner) = wrapped(self.ty) {
            self.enter((0, inner));
        }
    }

    fn step(&mut self, step: &str) -> Result<(), Error> {
        while let Some(inner) = wrapped(self.ty) {
            let is_option = self.ty.form() == Form::Option;
            self.enter((0, inner));
            let shown = std::iter::successors(Some(inner), |ty| wrapped(ty)).last();
            let has_elements =
                shown.is_some_and(|ty| matches!(ty.form(), Form::Tuple | Form::Array | Form::List));
            if is_option && step == "Some" || !is_option && step == "0" && !has_elements {
                return Ok(());
            }
        }
        let (ty, parts) = (self.ty, self.ty.parts());
        self.enter(match ty.form() {
            Form::Struct => named("field", step, parts)?,
            Form::Enum => named("variant", step, parts)?,
            Form::Tuple => index(step, parts.len()).map(|index| (index, &parts[index].1))?,
            Form::Array => (index(step, ty.size() as usize)?, &parts[0].1),
            Form::List => match step.parse::<u32>() {
                Ok(index) => (index as usize, &parts[0].1),
                Err(_) => unable!("there is no field `{step}` in a list"),
            },
            _ => unable!("there is no field `{step}` in a value of the type {ty}"),
        });
        Ok(())
    }
}

/// The bytes of a value, which is typed as JSON, or as a string without its quotes.
pub(crate) fn parsed(ty: &Description, text: &str) -> Result<Vec<u8>, Error> {
    let encode = |json: &str| {
        ty.encode(json).map_err(|error| match error {
            // Its place is one in a text that the user has not seen.
            json::Error::Mistake(mistake) => Error::Unable(mistake.message),
            _ => Error::Unable(error.to_string()),
        })
    };
    let as_string = || encode(&Json::Text(text.into()).to_string());
    match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => encode(text).or_else(|error| as_string().or(Err(error))),
        Err(error) if text.starts_with(['{', '[', '"']) => {
            as_string().or_else(|_| unable!("the value is not JSON: {error}"))
        }
        Err(_) => as_string(),
    }
}
