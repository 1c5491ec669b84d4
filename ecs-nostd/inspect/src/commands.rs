//! What each command that prints does.

use std::thread;
use std::time::Duration;

use crate::cli::Printing;
use crate::model::{Breakpoint, Id, Traced};
use crate::output::{Output, ToPlain, csv, object};
use crate::plot::Plot;
use crate::save::save;
use crate::select::Who;
use crate::{Error, Source};

pub(crate) const NO_SCHEDULE: &str = "has no schedule";
pub(crate) const NO_EDITS: &str = "cannot be edited";
pub(crate) const NO_TICKS: &str = "does not run";
pub(crate) const NO_FIRMWARE: &str = "has no firmware to tell";

pub(crate) fn run(
    command: Printing,
    source: &mut dyn Source,
    out: &mut Output<'_>,
) -> Result<(), Error> {
    match command {
        Printing::Health => out.show(&source.health()?),
        Printing::Table { selection, csv } => match selection.table(source)? {
            table if csv => out.lines(csv::table(&table)),
            table => out.either(table.to_plain(), &table.to_json(false)),
        },
        Printing::Tree { selection, by } => {
            let tree = selection.tree(source, &by)?;
            out.either(tree.to_plain(), &tree.to_json(true))
        }
        Printing::Plot {
            owner,
            paths,
            interval,
            count,
            csv,
        } => {
            let mut plot = Plot::new(owner.find(source)?, paths);
            let mut head = Some(csv::head("seconds,tick", &plot.paths));
            for index in 0..count.map_or(usize::MAX, Into::into) {
                thread::sleep(if index == 0 { Duration::ZERO } else { interval });
                match plot.sample(source)? {
                    sample if csv => {
                        out.lines(head.take().into_iter().chain([csv::sample(sample)]))?
                    }
                    _ => out.show(&plot)?,
                }
            }
            Ok(())
        }
        Printing::Worlds => out.show(&source.worlds()?[..]),
        Printing::Memory => out.show(&source.memory()?),
        Printing::Archetypes => out.show(&source.archetypes()?[..]),
        Printing::Entities(query) => {
            let mut next = Some(0);
            out.entities(std::iter::from_fn(|| {
                let page = source.entities(&query, next.take()?);
                Some(
                    page.inspect(|page| next = page.next)
                        .map(|page| page.entities),
                )
            }))
        }
        Printing::Entity {
            id,
            watch,
            interval,
        } => {
            let id = id.find(source)?;
            entity(source, id, watch.then_some(interval), out)
        }
        Printing::Resources => out.show(&source.resources()?[..]),
        Printing::Systems => out.show(&source.device(NO_SCHEDULE)?.systems()?[..]),
        Printing::Dot => {
            let dot = source.device(NO_SCHEDULE)?.dot()?;
            out.either(dot.lines().map(String::from), &object! { "dot": dot })
        }
        Printing::Set { owner, path, value } => {
            let owner = owner.find(source)?;
            let set = [source.device(NO_EDITS)?.set(owner, &path, &value)?];
            out.either(set.to_plain(), &set[0].reading.clone().ok())
        }
        Printing::Spawn { components } => {
            let entity = source.device(NO_EDITS)?.insert(None, &components)?;
            out.either([format!("{entity} is spawned")], &object! { "id": entity })
        }
        Printing::Insert { id, components } => {
            let id = id.find(source)?;
            let entity = source.device(NO_EDITS)?.insert(Some(id), &components)?;
            out.either(
                [format!("{entity} has {}", components.join(", "))],
                &object! { "id": entity },
            )
        }
        Printing::Despawn { id } => remove(source, &id, None, out),
        Printing::Remove { id, component } => remove(source, &id, Some(&component), out),
        Printing::Enable { id, component } => set_enabled(source, &id, component, true, out),
        Printing::Disable { id, component } => set_enabled(source, &id, component, false, out),
        Printing::Status => out.show(&source.device(NO_TICKS)?.status()?),
        Printing::Pause(outlast) => out.show(&source.device(NO_TICKS)?.pause(outlast.time())?),
        Printing::Break { words, outlast } => {
            set_breakpoint(source, words.join(" ").parse()?)?;
            out.show(&source.device(NO_TICKS)?.await_breakpoint(outlast.time())?)
        }
        Printing::Resume => out.show(&source.device(NO_TICKS)?.resume()?),
        Printing::Step { count, outlast } => {
            // Without `--for`, a pause that there is keeps its time.
            if let Some(time) = outlast.given {
                source.device(NO_TICKS)?.pause(time)?;
            }
            out.show(&source.device(NO_TICKS)?.step(count, outlast.time())?)
        }
        Printing::Select { id } => {
            let id = id.map(|id| id.find(source)).transpose()?;
            let entity = source.device(NO_FIRMWARE)?.select(id)?;
            let name = entity.map_or("nothing".into(), |entity| entity.to_string());
            out.either(
                [format!("{name} is selected")],
                &object! { "selected": entity },
            )
        }
        Printing::Trace { traced } => {
            source.device(NO_FIRMWARE)?.trace(&traced)?;
            let (first, count) = match &traced {
                Traced::Entity(id) => (id.slot, 1),
                Traced::Slots(slots) => (slots.start, slots.len()),
            };
            out.either(
                [tracing(&traced)],
                &object! { "first": first, "count": count },
            )
        }
        Printing::Save { path } => out.show(&save(source, &path)?),
    }
}

pub(crate) fn set_breakpoint(
    source: &mut dyn Source,
    breakpoint: Breakpoint<Who>,
) -> Result<(), Error> {
    let breakpoint = match breakpoint {
        Breakpoint::Failure(system) => Breakpoint::Failure(system),
        Breakpoint::Value(owner, condition) => Breakpoint::Value(owner.find(source)?, condition),
    };
    source.device(NO_TICKS)?.set_breakpoint(&breakpoint)
}

fn remove(
    source: &mut dyn Source,
    who: &Who,
    component: Option<&str>,
    out: &mut Output<'_>,
) -> Result<(), Error> {
    let id = who.find(source)?;
    let entity = source.device(NO_EDITS)?.remove(id, component)?;
    let line = match component {
        Some(name) => format!("{name} of {entity} is removed"),
        None => format!("{entity} is despawned"),
    };
    out.either([line], &object! { "id": entity })
}

pub(crate) fn tracing(traced: &Traced) -> String {
    match traced {
        Traced::Slots(slots) if slots.is_empty() => "nothing is traced".into(),
        Traced::Slots(slots) => format!("slots {slots:?} are traced: see the device's log"),
        Traced::Entity(id) => format!("slot {} is traced: see the device's log", id.slot),
    }
}

/// Does it, and returns a line that says so.
pub(crate) fn switch(
    source: &mut dyn Source,
    id: Id,
    component: Option<&str>,
    is_enabled: bool,
) -> Result<(ecs_nostd::Entity, String), Error> {
    let entity = source
        .device(NO_EDITS)?
        .set_enabled(id, component, is_enabled)?;
    let of = component.map_or(String::new(), |name| format!("{name} of "));
    let state = if is_enabled { "enabled" } else { "disabled" };
    Ok((entity, format!("{of}{entity} is {state}")))
}

fn set_enabled(
    source: &mut dyn Source,
    who: &Who,
    component: Option<String>,
    is_enabled: bool,
    out: &mut Output<'_>,
) -> Result<(), Error> {
    let id = who.find(source)?;
    let (entity, line) = switch(source, id, component.as_deref(), is_enabled)?;
    out.either(
        [line],
        &object! { "id": entity, "component": component, "enabled": is_enabled },
    )
}

/// With an `interval`, it goes on until the entity, the device or the output is gone.
fn entity(
    source: &mut dyn Source,
    id: Id,
    interval: Option<Duration>,
    out: &mut Output<'_>,
) -> Result<(), Error> {
    if interval.is_some() {
        source.device("does not change")?;
    }
    let mut shown = source.entity(id)?;
    let entity = shown.marked.entity;
    source
        .as_device()
        .map_or(Ok(()), |device| device.look_at(entity))?;
    out.show(&shown)?;
    let Some(interval) = interval else {
        return Ok(());
    };
    loop {
        thread::sleep(interval);
        let now = source.entity(entity.into())?;
        if now != shown {
            out.show(&now)?;
            shown = now;
        }
    }
}
