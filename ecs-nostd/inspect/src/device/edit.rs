//! Changing values and enabled bits on a device.

use ecs_nostd::Entity;
use ecs_nostd::inspect::protocol::{Field, Place, Refusal, Request};
use ecs_nostd::snapshot::Kind;

use super::{Device, is_component};
use crate::error::unable;
use crate::field::Located;
use crate::model::{Id, Owner, Value};
use crate::source::unknown;
use crate::{Error, field};

/// What a path leads to.
pub(super) struct Target<'p> {
    pub member: u8,
    pub place: Place,
    /// The path of the whole value.
    name: &'p str,
    pub steps: Vec<&'p str>,
}

fn absent(name: &str, place: Place) -> Error {
    let reason = match place {
        Place::Resource => "it is absent, so give its whole value",
        Place::Component(_) | Place::Edge(..) => "the entity does not have it",
    };
    Error::Unable(format!("cannot set `{name}`: {reason}"))
}

impl Device {
    /// Replaces what a path such as `Position.x`, `Position` or `Likes:7.amount` leads to, and returns
    /// the whole value. `text` is JSON, or a string without its quotes.
    pub fn set(&mut self, owner: Owner, path: &str, text: &str) -> Result<Value, Error> {
        self.attached(|device| {
            if !device.greeting.is_some_and(|status| status.allows_edits) {
                return Err(Refusal::ReadOnly.into());
            }
            let Target {
                member,
                place,
                name,
                steps,
            } = device.resolve(owner, path)?;
            let (members, client) = device.members()?;
            let mut write = || {
                let located =
                    Located::new(members.description(member).map_err(Error::Unable)?, &steps)?;
                let (path, bytes) = (&located.path, &field::parsed(located.ty, text)?);
                client.ask(match path[..] {
                    [] => Request::Set(member, place, bytes),
                    _ => Request::SetField(
                        Field {
                            member,
                            place,
                            path,
                        },
                        bytes,
                    ),
                })
            };
            match write() {
                Err(Error::Refused(Refusal::Missing)) => return Err(absent(name, place)),
                Err(
                    error @ (Error::Unable(_)
                    | Error::Refused(Refusal::NoSuchField | Refusal::Full)),
                ) => {
                    unable!("cannot set `{path}`: {error}")
                }
                outcome => outcome?,
            };
            Ok(Value {
                name: name.into(),
                is_enabled: true,
                reading: members.read(client, &[(member, place)])?.remove(0),
            })
        })
    }

    /// It also has the member's type described.
    pub(super) fn resolve<'p>(&mut self, owner: Owner, path: &'p str) -> Result<Target<'p>, Error> {
        let (what, is_kind): (_, fn(Kind) -> bool) = match owner {
            Owner::World => ("resource", |kind| kind == Kind::Resource),
            Owner::Entity(_) => ("component or relation", |kind| {
                is_component(kind) || matches!(kind, Kind::Relation { .. })
            }),
        };
        let (members, _) = self.members()?;
        // A name can have dots and colons of its own.
        let named = members.of(is_kind).filter_map(|(index, member)| {
            let rest = path.strip_prefix(&member.name)?;
            let is_relation = matches!(member.kind, Kind::Relation { .. });
            let has_end =
                rest.is_empty() || rest.starts_with('.') || is_relation && rest.starts_with(':');
            has_end.then_some((index, is_relation, rest))
        });
        let Some((member, is_relation, rest)) = named.min_by_key(|(.., rest)| rest.len()) else {
            let known = members.of(is_kind).filter(|(_, member)| member.is_listed);
            let name = path.split(['.', ':']).next().unwrap_or(path);
            return Err(unknown(
                what,
                name,
                known.map(|(_, member)| member.name.as_str()),
            ));
        };

        let (end, fields) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
        let name = &path[..path.len() - fields.len()];
        let place = match (owner, end.strip_prefix(':')) {
            (Owner::World, _) => Place::Resource,
            (Owner::Entity(id), Some(target)) => {
                Place::Edge(self.handle(id)?, self.handle(target.parse()?)?)
            }
            _ if is_relation => unable!("an edge is named with its target, as in `{name}:7`"),
            (Owner::Entity(id), None) => Place::Component(self.handle(id)?),
        };
        let (members, client) = self.members()?;
        members.describe(client, [member].into_iter())?;
        Ok(Target {
            member,
            place,
            name,
            steps: fields.split('.').skip(1).collect(),
        })
    }

    /// Sets the enabled bit of a component, or without one that of the entity, which it returns.
    pub fn set_enabled(
        &mut self,
        id: Id,
        component: Option<&str>,
        is_enabled: bool,
    ) -> Result<Entity, Error> {
        self.attached(|device| {
            let entity = device.handle(id)?;
            let member = component
                .map(|name| device.members()?.0.component(name))
                .transpose()?;
            match (
                device
                    .client
                    .ask(Request::SetEnabled(member, entity, is_enabled)),
                component,
            ) {
                (Err(Error::Refused(Refusal::Missing)), Some(name)) => {
                    unable!("{entity} has no `{name}`, or that is not `enableable`")
                }
                (outcome, _) => outcome.map(|_| entity),
            }
        })
    }
}
