//! The half of the live view that waits for the source.

use std::path::PathBuf;

use ecs_nostd::Entity;
use ecs_nostd::inspect::protocol::Status;

use crate::commands::{self, NO_EDITS, NO_FIRMWARE, NO_SCHEDULE, NO_TICKS};
use crate::device::WATCHED;
use crate::model::{Breakpoint, Details, Marked, Owner, Page, Query, Traced, Value, World};
use crate::output::ToPlain;
use crate::plot::Plot;
use crate::save::save;
use crate::select::{Selection, Who};
use crate::{Error, Source};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Tab {
    #[default]
    Health,
    Entities,
    Resources,
    Table,
    Tree,
    Plot,
    Archetypes,
    Systems,
    Dot,
}

impl Tab {
    pub const ALL: [(Self, &str); 9] = [
        (Self::Health, "Health"),
        (Self::Entities, "Entities"),
        (Self::Resources, "Resources"),
        (Self::Table, "Table"),
        (Self::Tree, "Tree"),
        (Self::Plot, "Plot"),
        (Self::Archetypes, "Chunks"),
        (Self::Systems, "Systems"),
        (Self::Dot, "DOT"),
    ];
}

/// What is on the screen, apart from the cursor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Look {
    pub tab: Tab,
    pub query: Query,
    /// That of the table and the tree.
    pub selection: Selection,
    /// The first slot of the list of entities, and the lines that it has.
    pub from: u32,
    pub rows: usize,
}

/// The position of the entity that a cursor on this slot stands on: the last that is not after it.
pub(super) fn position(entities: &[(Marked, Vec<String>)], cursor: u32) -> usize {
    entities
        .partition_point(|(marked, _)| marked.entity.index() <= cursor)
        .saturating_sub(1)
}

#[derive(Clone, Debug)]
pub(super) enum Action {
    Set {
        owner: Owner,
        path: String,
        text: String,
    },
    Switch {
        entity: Entity,
        component: Option<String>,
        is_enabled: bool,
    },
    TogglePause,
    Step,
    Break(Breakpoint<Who>),
    Plot(Owner, String),
    Trace(Traced),
    Save(PathBuf),
    NextWorld,
}

/// What an [`App`](super::App) wants to have done, and to see.
#[derive(Debug)]
pub struct Job {
    pub(super) action: Option<Action>,
    pub(super) look: Look,
    pub(super) cursor: u32,
}

#[derive(Debug)]
pub(super) enum Content {
    Entities(Page, Option<Details>),
    Resources(Vec<Value>),
    Plot(Plot),
    Lines(Vec<String>),
}

/// What has come of a [`Job`].
#[derive(Debug)]
pub struct Report {
    pub(super) look: Look,
    pub(super) world: String,
    /// That of a device which answers.
    pub(super) status: Option<Status>,
    /// For an action.
    pub(super) outcome: Option<Result<String, Error>>,
    pub(super) content: Result<Content, Error>,
    /// Whether the content is missing because the source is out of reach.
    pub(super) is_outage: bool,
}

/// Opens the same source again, with the world of this name.
pub type Reopen = Box<dyn FnMut(&str) -> Result<Box<dyn Source>, Error> + Send>;

/// A source that is opened again whenever its link has been lost.
pub struct Session {
    source: Option<Box<dyn Source>>,
    reopen: Reopen,
    world: String,
    /// What the firmware has been told, and the ticks at the last look, which a restart sets back.
    selected: Option<Entity>,
    ticks: u32,
    plot: Option<Plot>,
}

impl Session {
    /// It begins with `source`.
    pub fn new(source: Box<dyn Source>, reopen: Reopen) -> Self {
        let world = source.name().into();
        Self {
            source: Some(source),
            reopen,
            world,
            selected: None,
            ticks: 0,
            plot: None,
        }
    }

    /// Does a job, however long the source takes.
    pub fn serve(
        &mut self,
        Job {
            action,
            look,
            cursor,
        }: Job,
    ) -> Report {
        let mut report = Report {
            look,
            world: self.world.clone(),
            status: None,
            outcome: None,
            content: Ok(Content::Lines(Vec::new())),
            is_outage: true,
        };
        let mut source = match self
            .source
            .take()
            .map_or_else(|| (self.reopen)(&self.world), Ok)
        {
            Ok(source) => source,
            Err(error) => {
                report.outcome = action
                    .map(|_| Err(Error::Unable("not done: the device is out of reach".into())));
                return Report {
                    content: Err(error),
                    ..report
                };
            }
        };
        report.outcome = action.map(|action| act(&mut *source, action, &mut self.plot));
        if self.world != source.name() {
            (self.world, self.selected, self.plot) = (source.name().into(), None, None);
            report.world.clone_from(&self.world);
        }
        report.content = source
            .as_device()
            .map(|device| device.status())
            .transpose()
            .and_then(|status| {
                report.status = status;
                let ticks = status.map_or(0, |status| status.ticks);
                if std::mem::replace(&mut self.ticks, ticks) > ticks {
                    self.selected = None;
                }
                self.content(&mut *source, &report.look, cursor)
            });
        report.is_outage = report.content.as_ref().is_err_and(Error::is_outage);
        match report.content {
            Err(Error::Lost(_)) => self.selected = None,
            _ => self.source = Some(source),
        }
        report
    }

    fn content(
        &mut self,
        source: &mut dyn Source,
        look: &Look,
        cursor: u32,
    ) -> Result<Content, Error> {
        Ok(match look.tab {
            Tab::Entities => {
                let page = screenful(source, look)?;
                let shown = page.entities.get(position(&page.entities, cursor));
                let details = shown
                    .map(|(marked, _)| self.details(source, marked.entity))
                    .transpose()?;
                Content::Entities(page, details.flatten())
            }
            Tab::Resources => Content::Resources(source.resources()?),
            Tab::Archetypes => Content::Lines(source.archetypes()?.to_plain()),
            Tab::Health => Content::Lines(source.health()?.to_plain()),
            Tab::Table if look.selection == Selection::default() => {
                Content::Lines(vec!["Press c to choose its columns.".into()])
            }
            Tab::Table => Content::Lines(look.selection.table(source)?.to_plain()),
            Tab::Tree => Content::Lines(look.selection.tree(source, "ChildOf")?.to_plain()),
            Tab::Plot => match &mut self.plot {
                Some(plot) => plot
                    .sample(source)
                    .map(drop)
                    .map(|()| Content::Plot(plot.clone()))?,
                None => Content::Lines(vec![
                    "Press v on a field of an entity or a resource.".into(),
                ]),
            },
            Tab::Systems => Content::Lines(source.device(NO_SCHEDULE)?.systems()?.to_plain()),
            Tab::Dot => Content::Lines(
                source
                    .device(NO_SCHEDULE)?
                    .dot()?
                    .lines()
                    .map(String::from)
                    .collect(),
            ),
        })
    }

    /// There are none if it has gone since it was listed.
    fn details(
        &mut self,
        source: &mut dyn Source,
        entity: Entity,
    ) -> Result<Option<Details>, Error> {
        if let Some(device) = source.as_device().filter(|_| self.selected != Some(entity)) {
            device.look_at(entity)?;
            self.selected = Some(entity);
        }
        match source.entity(entity.into()) {
            Err(Error::Unable(_)) => Ok(None),
            details => details.map(Some),
        }
    }
}

/// As many entities as the list has lines. It has a next page only if that has an entity.
fn screenful(source: &mut dyn Source, look: &Look) -> Result<Page, Error> {
    let (mut entities, mut next) = (Vec::new(), Some(look.from));
    while let Some(from) = next.filter(|_| entities.len() <= look.rows) {
        let page = source.entities(&look.query, from)?;
        entities.extend(page.entities);
        next = page.next;
    }
    let next = entities
        .get(look.rows)
        .map(|(marked, _)| marked.entity.index());
    entities.truncate(look.rows);
    Ok(Page { entities, next })
}

/// Returns a line that says what is done.
fn act(source: &mut dyn Source, action: Action, plot: &mut Option<Plot>) -> Result<String, Error> {
    Ok(match action {
        Action::Set { owner, path, text } => {
            source.device(NO_EDITS)?.set(owner, &path, &text)?;
            format!("{path} is set")
        }
        Action::Switch {
            entity,
            component,
            is_enabled,
        } => commands::switch(source, entity.into(), component.as_deref(), is_enabled)?.1,
        Action::TogglePause => {
            let device = source.device(NO_TICKS)?;
            let status = device.status()?;
            if status.steps.is_some() || status.has_breakpoint {
                device.resume().map(|_| "resumed".into())?
            } else {
                device.pause(WATCHED)?;
                "paused until you press p again, or some seconds after you quit".into()
            }
        }
        Action::Step => format!(
            "stepped to tick {}",
            source.device(NO_TICKS)?.step(1, WATCHED)?.ticks
        ),
        Action::Break(breakpoint) => {
            commands::set_breakpoint(source, breakpoint)?;
            "the breakpoint is set: p ends it".into()
        }
        Action::Plot(owner, path) => {
            *plot = Some(Plot::new(owner, vec![path]));
            String::new()
        }
        Action::Trace(traced) => {
            source.device(NO_FIRMWARE)?.trace(&traced)?;
            commands::tracing(&traced)
        }
        Action::Save(path) => save(source, &path)?.to_plain().concat(),
        Action::NextWorld => {
            let worlds = source.worlds()?;
            let later = worlds
                .iter()
                .skip_while(|world| world.name != source.name());
            match later
                .chain(&worlds)
                .find(|world| world.name != source.name())
            {
                Some(World { name, .. }) => {
                    source.device("has one world")?.switch_to(name)?;
                    format!("this is the world {name}")
                }
                None => "there is only this world".into(),
            }
        }
    })
}
