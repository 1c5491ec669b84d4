//! The state of the live view.

use std::collections::VecDeque;

use ecs_nostd::inspect::protocol::Status;

use super::prompt::Prompt;
use super::session::{Action, Content, Job, Look, Report, Tab, position};
use crate::Error;
use crate::model::{Details, Marked, Page, Query};
use crate::output::{Field, fields_of, resource_fields};

/// A key that is held down does not leave more than this many actions to be done afterwards.
const MAX_WAITING: usize = 4;

/// What the live view shows, and what the user has asked for.
#[derive(Debug, Default)]
pub struct App {
    pub(super) look: Look,
    /// The slot that the list's cursor is on.
    pub(super) cursor: u32,
    /// Where the pages before this one start.
    pub(super) earlier: Vec<u32>,
    /// Whether the cursor is among an entity's fields.
    pub(super) is_in_fields: bool,
    /// The field that the cursor is on, or the first line of a text.
    pub(super) line: usize,
    /// The first column of a text.
    pub(super) column: u16,
    pub(super) prompt: Option<Prompt>,
    /// The columns of the table, as the user has typed them.
    pub(super) columns: String,
    pub(super) shows_help: bool,
    pub(super) has_quit: bool,

    pub(super) world: String,
    pub(super) status: Option<Status>,
    /// What the source has last said for this tab, or why it has nothing.
    pub(super) content: Option<Result<Content, String>>,
    /// Whether that is for this page of the list.
    pub(super) is_current: bool,
    pub(super) fields: Vec<Field>,
    /// What has come of the last action.
    pub(super) message: Option<Result<String, String>>,
    /// Why the source is out of reach.
    pub(super) outage: Option<Error>,

    waiting: VecDeque<Action>,
    pub(super) is_acting: bool,
    /// What the last job was for.
    asked: Option<(Look, u32)>,
}

impl App {
    /// On the health of a device, or on the entities of a file.
    pub fn new() -> Self {
        // An entity that is disabled here must not vanish.
        let query = Query {
            all: true,
            ..Query::default()
        };
        let look = Look {
            query,
            rows: 1,
            ..Look::default()
        };
        Self {
            look,
            ..Self::default()
        }
    }

    /// Whether the user has asked to leave.
    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    /// Whether the next job would be more than the last one again.
    pub fn has_news(&self) -> bool {
        let is_asked = self
            .asked
            .as_ref()
            .is_some_and(|(look, cursor)| *look == self.look && *cursor == self.cursor);
        !is_asked || !self.waiting.is_empty()
    }

    /// The next job. Its report comes before another is asked for.
    pub fn job(&mut self) -> Job {
        self.asked = Some((self.look.clone(), self.cursor));
        let action = self.waiting.pop_front();
        self.is_acting = action.is_some();
        Job {
            action,
            look: self.look.clone(),
            cursor: self.cursor,
        }
    }

    /// Takes in what has come of it.
    pub fn take(&mut self, report: Report) {
        self.is_acting = false;
        // No action can be asked for while a prompt is open, so its own is the last.
        let has_ended = report.is_outage || report.outcome.is_some() && self.waiting.is_empty();
        let is_done = self.waiting.is_empty() && matches!(report.outcome, Some(Ok(_)));
        match self
            .prompt
            .as_mut()
            .filter(|prompt| prompt.is_sent && has_ended)
        {
            Some(_) if is_done => self.prompt = None,
            Some(prompt) => prompt.refuse(),
            None => {}
        }
        if let Some(outcome) = report.outcome {
            self.message = Some(outcome.map_err(|error| error.to_string()));
        }
        if report.is_outage {
            // They would be carried out at some time that nobody expects.
            self.waiting.clear();
            self.outage = report.content.err();
            return;
        }
        if self.world.is_empty() && report.status.is_none() && self.look.tab == Tab::Health {
            self.look.tab = Tab::Entities;
        }
        (self.world, self.status, self.outage) = (report.world, report.status, None);
        if report.look != self.look {
            return;
        }
        let before = self.details().map(|details| details.marked.entity);
        self.content = Some(report.content.map_err(|error| error.to_string()));
        self.is_current = true;
        let now = self.details().map(|details| details.marked.entity);
        // A key must not reach the field of another entity than the one that was entered.
        self.is_in_fields &= before == now;
        self.fields = match &self.content {
            Some(Ok(Content::Entities(_, Some(details)))) => fields_of(details),
            Some(Ok(Content::Resources(values))) => resource_fields(values),
            _ => Vec::new(),
        };
        self.line = self.line.min(self.last_line());
    }

    /// How the view has ended: with an error if the source was out of reach.
    ///
    /// # Errors
    ///
    /// That of the source.
    pub fn finish(self) -> Result<(), Error> {
        self.outage.map_or(Ok(()), Err)
    }

    /// Has the next job come at once, even if it is for the same.
    pub(super) fn ask_again(&mut self) {
        self.asked = None;
    }

    /// Returns whether it will be tried.
    pub(super) fn act(&mut self, action: Action) -> bool {
        if self.outage.is_some() {
            self.message = Some(Err("not done: the device is out of reach".into()));
        } else if self.waiting.len() < MAX_WAITING {
            self.waiting.push_back(action);
            return true;
        }
        false
    }

    /// The query, as the user types it.
    pub(super) fn filter(&self) -> String {
        let Query { with, without, .. } = &self.look.query;
        let without = without.iter().map(|name| format!("!{name}"));
        with.iter()
            .cloned()
            .chain(without)
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub(super) fn last_line(&self) -> usize {
        match &self.content {
            Some(Ok(Content::Lines(lines))) => lines.len().saturating_sub(self.look.rows),
            _ => self.fields.len().saturating_sub(1),
        }
    }

    pub(super) fn page(&self) -> Option<&Page> {
        match &self.content {
            Some(Ok(Content::Entities(page, _))) => Some(page),
            _ => None,
        }
    }

    pub(super) fn details(&self) -> Option<&Details> {
        match &self.content {
            Some(Ok(Content::Entities(_, details))) => details.as_ref(),
            _ => None,
        }
    }

    /// The entity under the list's cursor.
    pub(super) fn marked(&self) -> Option<Marked> {
        let entities = &self.page().filter(|_| self.is_current)?.entities;
        entities
            .get(position(entities, self.cursor))
            .map(|&(marked, _)| marked)
    }
}
