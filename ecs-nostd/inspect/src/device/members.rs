//! The names and types of a device's schema.

use ecs_nostd::inspect::protocol::{MemberInfo, Place, Refusal, Request};
use ecs_nostd::snapshot::Kind;
use ecs_nostd::snapshot::json::Description;

use crate::Error;
use crate::client::{Client, take};
use crate::model::Reading;
use crate::source::{ABSENT, PER_CHUNK, unknown};

/// Lists repeat names, so this bounds their memory. Those of a catalog have at most 40 bytes.
const MAX_NAME_BYTES: usize = 128;
/// The most bytes of the values of one call. Decoded, they take many times as much.
const MAX_VALUE_BYTES: usize = 1 << 20;

pub(super) struct Member {
    /// No other has it: one that repeats gets its position, as in `Pin#4`.
    pub name: String,
    pub kind: Kind,
    pub is_listed: bool,
    is_built_in: bool,
    /// Once it has been asked for, its type or what is wrong with that.
    description: Option<Result<Description, String>>,
}

pub(super) struct Members(Vec<Member>);

/// Whether an entity has it or not.
pub(crate) fn is_component(kind: Kind) -> bool {
    matches!(kind, Kind::Component { .. } | Kind::Shared | Kind::PerChunk)
}

/// Checks that a list has each member at most once.
pub(super) fn rising<T>(list: Vec<T>, member: fn(&T) -> u8) -> Result<Vec<T>, Error> {
    let rises = list.is_sorted_by(|a, b| member(a) < member(b));
    rises
        .then_some(list)
        .ok_or(Error::Protocol("members come in their order"))
}

impl Members {
    pub fn ask(client: &mut Client) -> Result<Self, Error> {
        let mut members = Vec::<Member>::new();
        for answer in client.list(256, |index| Request::Member(index as u8))? {
            let MemberInfo {
                name,
                kind,
                is_listed,
                is_built_in,
            } = take(&mut &answer[..])?;
            let name = name[..name.floor_char_boundary(MAX_NAME_BYTES)].into();
            members.push(Member {
                name,
                kind,
                is_listed,
                is_built_in,
                description: None,
            });
        }
        for index in 0..members.len() {
            // The catalog's name stays as a snapshot has it.
            let rank = |index: usize| (!members[index].is_listed, index);
            let is_ahead = |other: usize| {
                members[other].name == members[index].name && rank(other) < rank(index)
            };
            if (0..members.len()).any(is_ahead) {
                members[index].name += &format!("#{index}");
            }
        }
        Ok(Self(members))
    }

    pub fn get(&self, member: u8) -> Result<&Member, Error> {
        self.0
            .get(usize::from(member))
            .ok_or(Error::Protocol("it names only members that it has"))
    }

    pub fn names(&self, members: &[u8]) -> Result<Vec<String>, Error> {
        let members = rising(members.to_vec(), |&member| member)?;
        members
            .into_iter()
            .map(|member| Ok(self.get(member)?.name.clone()))
            .collect()
    }

    pub fn of(&self, is_kind: fn(Kind) -> bool) -> impl Iterator<Item = (u8, &Member)> {
        (0..=u8::MAX)
            .zip(&self.0)
            .filter(move |(_, member)| is_kind(member.kind) && !member.is_built_in)
    }

    pub fn component(&self, name: &str) -> Result<u8, Error> {
        let found = self
            .of(is_component)
            .find(|(_, member)| member.name == name);
        let known = self
            .of(is_component)
            .map(|(_, member)| member.name.as_str());
        found
            .map(|(index, _)| index)
            .ok_or_else(|| unknown("component", name, known))
    }

    /// The type of a member that has been [read](Self::read) or [described](Self::describe), or why
    /// it shows no value.
    pub fn description(&self, member: u8) -> Result<&Description, String> {
        let member = self.get(member).map_err(|error| error.to_string())?;
        match &member.description {
            Some(description) => description.as_ref().map_err(String::clone),
            None if member.kind == Kind::PerChunk => Err(PER_CHUNK.into()),
            None => Err("not in the firmware's catalog".into()),
        }
    }

    /// Asks for those types that are not yet known.
    pub fn describe(
        &mut self,
        client: &mut Client,
        members: impl Iterator<Item = u8>,
    ) -> Result<(), Error> {
        let mut lacking = Vec::new();
        for index in members {
            let member = self.get(index)?;
            let has_values = member.is_listed && member.kind != Kind::PerChunk;
            if has_values && member.description.is_none() && !lacking.contains(&index) {
                lacking.push(index);
            }
        }
        let requests: Vec<_> = lacking.iter().copied().map(Request::Description).collect();
        for (index, answer) in lacking.into_iter().zip(client.ask_all(&requests)?) {
            let description = Description::parse(&answer?)
                .map_err(|error| format!("its type is unreadable: {error}"));
            self.0[usize::from(index)].description = Some(description);
        }
        Ok(())
    }

    /// A reading for each of these values.
    pub fn read(
        &mut self,
        client: &mut Client,
        values: &[(u8, Place)],
    ) -> Result<Vec<Reading>, Error> {
        self.describe(client, values.iter().map(|&(member, _)| member))?;
        // A type without data has only one value, so that need not be asked for. Only an answer
        // tells whether a resource is there.
        let known = |&(member, place): &(u8, Place)| match self.description(member) {
            Ok(ty) => ty
                .decode(&[])
                .ok()
                .filter(|_| place != Place::Resource)
                .map(Ok),
            Err(reason) => Some(Err(reason)),
        };
        let asked = values.iter().filter(|value| known(value).is_none());
        let requests: Vec<_> = asked
            .map(|&(member, place)| Request::Value(member, place))
            .collect();
        let (mut answers, mut room) = (client.ask_all(&requests)?.into_iter(), MAX_VALUE_BYTES);

        let mut decode = |member| match answers.next().expect("each request has an answer") {
            Ok(bytes) => {
                room = room.checked_sub(bytes.len()).ok_or("too much to show")?;
                self.description(member)?
                    .decode(&bytes)
                    .map_err(|_| "not as its type says".into())
            }
            Err(Error::Refused(Refusal::Missing | Refusal::NoSuchEntity)) => Err(ABSENT.into()),
            Err(error) => Err(error.to_string()),
        };
        Ok(values
            .iter()
            .map(|value| known(value).unwrap_or_else(|| decode(value.0)))
            .collect())
    }
}
