//! What a device tells of its world and its schedule.

use std::collections::HashSet;

use ecs_nostd::Entity;
use ecs_nostd::inspect::protocol::{
    ArchetypeInfo, Argument, Entry, PAGE, Place, PoolInfo, QueueInfo, Refusal, Request,
    SLOTS_PER_PAGE, SystemInfo, WorldInfo,
};
use ecs_nostd::snapshot::Kind;

use super::{Device, is_component, marked};
use crate::client::{Answer, Client, take, take_all};
use crate::model::{
    Archetype, Chunks, Details, Edge, Id, Memory, Page, Pool, Query, Queue, Reading, System, Value,
    World,
};
use crate::source::unknown;
use crate::{Error, Source, dot};

/// The most archetypes or systems that are taken from a device.
const MAX_LISTED: u32 = 1 << 14;
/// The most edges from one entity that are.
const MAX_EDGES: usize = 1 << 16;
/// The most slots that are listed.
const MAX_SLOTS: u32 = 1 << 24;

/// Puts together the answer to [`Request::LastError`].
fn error_text(mut answer: &[u8]) -> Result<Option<String>, Error> {
    if answer.is_empty() {
        return Ok(None);
    }
    let text: &str = take(&mut answer)?;
    let arguments = take_all::<Argument<'_>>(answer)?;
    let mut arguments = arguments.iter().map(ToString::to_string);
    Ok(Some(
        text.split("{}")
            .map(|part| part.to_owned() + &arguments.next().unwrap_or_default())
            .collect(),
    ))
}

impl Device {
    /// The systems of the world's schedule, in their order.
    pub fn systems(&mut self) -> Result<Vec<System>, Error> {
        self.attached(|device| {
            let (members, client) = device.members()?;
            let system = |answer: &Vec<u8>| {
                let mut rest = &answer[..];
                let info: SystemInfo<'_> = take(&mut rest)?;
                let access = take_all::<(u8, bool)>(rest)?;
                let names = |writes| {
                    let chosen = access.iter().filter(|(_, own)| *own == writes);
                    members.names(&chosen.map(|&(member, _)| member).collect::<Vec<_>>())
                };
                Ok(System {
                    name: info.name.into(),
                    phase: info.phase.into(),
                    period: info.period,
                    timing: info.timing,
                    is_exclusive: info.is_exclusive,
                    reads: names(false)?,
                    writes: names(true)?,
                    failures: info.failures,
                    last_error: None,
                })
            };
            let answers = list(client, |index| Request::System(index as u16))?;
            let mut systems = answers
                .iter()
                .map(system)
                .collect::<Result<Vec<_>, Error>>()?;
            for (index, system) in systems
                .iter_mut()
                .enumerate()
                .filter(|(_, it)| it.failures != 0)
            {
                system.last_error = error_text(&client.ask(Request::LastError(index as u16))?)?;
            }
            Ok(systems)
        })
    }

    /// The world's members that have a capacity, each followed by its timers, and then its inboxes.
    pub fn queues(&mut self) -> Result<Vec<Queue>, Error> {
        let answers =
            self.attached(|device| list(&mut device.client, |index| Request::Queue(index as u16)))?;
        let mut queues = Vec::new();
        for answer in answers {
            let info: QueueInfo<'_> = take(&mut &answer[..])?;
            let queue = |name, [used, peak, limit]: PoolInfo| Queue {
                name,
                used,
                peak,
                limit,
                refused: info.refused,
            };
            queues.push(queue(info.name.into(), info.usage));
            queues.extend(
                info.timers
                    .map(|timers| queue(format!("timers of {}", info.name), timers)),
            );
        }
        Ok(queues)
    }

    /// That schedule as Graphviz DOT, [checked](dot::checked).
    pub fn dot(&mut self) -> Result<String, Error> {
        let answer = self.attached(|device| device.client.ask(Request::Dot))?;
        dot::checked(&String::from_utf8_lossy(&answer))
    }

    fn page(&mut self, query: &Query, from: u32) -> Result<Page, Error> {
        const DISORDER: Error = Error::Protocol("pages of entities lead through the world's slots");
        let slots = self.slots;
        let (members, client) = self.members()?;
        let find = |names: &[String]| {
            names
                .iter()
                .map(|name| members.component(name))
                .collect::<Result<Vec<_>, _>>()
        };
        let (with, without, hidden) = (&find(&query.with)?, &find(&query.without)?, query.all);
        let answer = client.ask(Request::Entities {
            from,
            with,
            without,
            hidden,
        })?;

        let (mut rest, mut page, mut components) = (&answer[..], Page::default(), Vec::new());
        let mut unseen = from..from.saturating_add(SLOTS_PER_PAGE);
        while !rest.is_empty() {
            match take(&mut rest)? {
                Entry::Components(count) => {
                    components =
                        members.names(rest.split_off(..usize::from(count)).ok_or(DISORDER)?)?;
                }
                Entry::Entity(info) if unseen.contains(&info.entity.index()) => {
                    unseen.start = info.entity.index() + 1;
                    page.entities.push((marked(info), components.clone()));
                }
                Entry::Next(next)
                    if next < slots
                        && next >= unseen.start
                        && (next == unseen.end || !page.entities.is_empty()) =>
                {
                    page.next = Some(next);
                    break;
                }
                _ => return Err(DISORDER),
            }
        }
        if page.next.is_some_and(|next| next > MAX_SLOTS) {
            return Err(Error::Unable(format!(
                "only the first {MAX_SLOTS} slots are listed"
            )));
        }
        Ok(page)
    }

    fn details(&mut self, id: Id) -> Result<Details, Error> {
        let (marked, bits) = self.find(id)?;
        let (members, client) = self.members()?;
        let relations = members.of(|kind| matches!(kind, Kind::Relation { .. }));
        let ends = targets(
            client,
            marked.entity,
            relations.map(|(member, _)| member).collect(),
        )?;

        let own = bits
            .iter()
            .map(|&(member, _)| (member, Place::Component(marked.entity)));
        let data = ends
            .iter()
            .map(|&(member, target)| (member, Place::Edge(marked.entity, target)));
        let mut readings = members
            .read(client, &own.chain(data).collect::<Vec<_>>())?
            .into_iter();
        let mut details = Details {
            marked,
            components: Vec::new(),
            edges: Vec::new(),
        };
        for ((member, is_enabled), reading) in bits.into_iter().zip(&mut readings) {
            let name = members.get(member)?.name.clone();
            details.components.push(Value {
                name,
                is_enabled,
                reading,
            });
        }
        for ((member, target), reading) in ends.into_iter().zip(readings) {
            let relation = members.get(member)?.name.clone();
            details.edges.push(Edge {
                relation,
                target,
                reading,
            });
        }
        Ok(details)
    }
}

fn list(client: &mut Client, request: fn(u32) -> Request<'static>) -> Result<Vec<Vec<u8>>, Error> {
    let answers = client.list(MAX_LISTED + 1, request)?;
    let has_end = answers.len() <= MAX_LISTED as usize;
    has_end
        .then_some(answers)
        .ok_or(Error::Protocol("a list has at most 16,384 parts"))
}

/// The relation and the target of each edge from an entity.
fn targets(
    client: &mut Client,
    source: Entity,
    relations: Vec<u8>,
) -> Result<Vec<(u8, Entity)>, Error> {
    let mut open: Vec<_> = relations.into_iter().map(|member| (member, None)).collect();
    let (mut ends, mut seen) = (Vec::new(), HashSet::new());
    while !open.is_empty() {
        let requests: Vec<_> = open
            .iter()
            .map(|&(member, after)| Request::Targets {
                source,
                member,
                after,
            })
            .collect();
        for ((member, _), answer) in std::mem::take(&mut open)
            .into_iter()
            .zip(client.ask_all(&requests)?)
        {
            let page = match answer {
                Err(Error::Refused(Refusal::NoSuchEntity)) => {
                    return Err(Id::from(source).missing());
                }
                answer => take_all::<Entity>(&answer?)?,
            };
            // In a running world, an edge can move behind one that has been listed.
            let before = ends.len();
            ends.extend(
                page.iter()
                    .map(|&target| (member, target))
                    .filter(|&end| seen.insert(end)),
            );
            if ends.len() > MAX_EDGES {
                return Err(Error::Protocol("an entity has at most 65,536 edges"));
            }
            if page.len() >= PAGE && ends.len() > before {
                open.push((member, page.last().copied()));
            }
        }
    }
    ends.sort_by_key(|&(member, _)| member);
    Ok(ends)
}

impl Source for Device {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    fn worlds(&mut self) -> Result<Vec<World>, Error> {
        self.attached(|device| {
            let count = device.greeting.map_or(0, |status| status.worlds);
            (0..count)
                .map(|index| Ok(device.world_at(index)?.0))
                .collect()
        })
    }

    fn memory(&mut self) -> Result<Memory, Error> {
        let answer = self.attached(|device| device.client.ask(Request::World))?;
        let info: WorldInfo<'_> = take(&mut &answer[..])?;
        let pools = [
            ("entities", Some(info.entities)),
            ("chunks", Some(info.chunks)),
            ("archetypes", Some(info.archetypes)),
            ("edges", info.edges),
            ("shared_values", info.shared_values),
        ];
        let pools = pools.into_iter().filter_map(|(name, pool)| {
            pool.map(|[used, peak, limit]| Pool {
                name,
                used,
                peak: Some(peak),
                limit: Some(limit),
            })
        });
        Ok(Memory {
            bytes: info.bytes,
            chunk_bytes: Some(info.chunk_bytes),
            pools: pools.collect(),
        })
    }

    fn archetypes(&mut self) -> Result<Vec<Archetype>, Error> {
        self.attached(|device| {
            let (members, client) = device.members()?;
            let archetype = |answer: &Vec<u8>| {
                let mut rest = &answer[..];
                let info: ArchetypeInfo = take(&mut rest)?;
                Ok(Archetype {
                    components: members.names(rest)?,
                    entities: info.entities,
                    chunks: Some(Chunks {
                        count: info.chunks,
                        rows: info.rows_per_chunk,
                        wasted_bytes: info.wasted_bytes,
                    }),
                })
            };
            list(client, Request::Archetype)?
                .iter()
                .map(archetype)
                .collect()
        })
    }

    fn entities(&mut self, query: &Query, from: u32) -> Result<Page, Error> {
        self.attached(|device| device.page(query, from))
    }

    fn entity(&mut self, id: Id) -> Result<Details, Error> {
        self.attached(|device| device.details(id))
    }

    fn component_names(&mut self) -> Result<Vec<String>, Error> {
        self.attached(|device| {
            let components = device.members()?.0.of(is_component);
            Ok(components.map(|(_, member)| member.name.clone()).collect())
        })
    }

    fn values(&mut self, component: &str, entities: &[Entity]) -> Result<Vec<Reading>, Error> {
        self.attached(|device| {
            let (members, client) = device.members()?;
            let (member, mut readings) = (members.component(component)?, Vec::new());
            for some in entities.chunks(SLOTS_PER_PAGE as usize) {
                let places: Vec<_> = some
                    .iter()
                    .map(|&entity| (member, Place::Component(entity)))
                    .collect();
                readings.extend(members.read(client, &places)?);
            }
            Ok(readings)
        })
    }

    fn first_targets(
        &mut self,
        relation: &str,
        entities: &[Entity],
    ) -> Result<Vec<Option<Entity>>, Error> {
        self.attached(|device| {
            let (members, client) = device.members()?;
            let relations = || members.of(|kind| matches!(kind, Kind::Relation { .. }));
            let Some((member, _)) = relations().find(|(_, member)| member.name == relation) else {
                return Err(unknown(
                    "relation",
                    relation,
                    relations().map(|(_, member)| member.name.as_str()),
                ));
            };
            let ask = |&source| Request::Targets {
                source,
                member,
                after: None,
            };
            let answers = client.ask_all(&entities.iter().map(ask).collect::<Vec<_>>())?;
            let first = |answer: Answer| match answer {
                Err(Error::Refused(Refusal::NoSuchEntity)) => Ok(None),
                answer => Ok(take_all::<Entity>(&answer?)?.first().copied()),
            };
            answers.into_iter().map(first).collect()
        })
    }

    fn resources(&mut self) -> Result<Vec<Value>, Error> {
        self.attached(|device| {
            let (members, client) = device.members()?;
            let resources = members.of(|kind| kind == Kind::Resource);
            let (places, names): (Vec<_>, Vec<_>) = resources
                .map(|(index, member)| ((index, Place::Resource), member.name.clone()))
                .unzip();
            let readings = names.into_iter().zip(members.read(client, &places)?);
            Ok(readings
                .map(|(name, reading)| Value {
                    name,
                    is_enabled: true,
                    reading,
                })
                .collect())
        })
    }

    fn snapshot(&mut self) -> Result<Vec<u8>, Error> {
        self.transfer()
    }

    fn as_device(&mut self) -> Option<&mut Device> {
        Some(self)
    }
}
