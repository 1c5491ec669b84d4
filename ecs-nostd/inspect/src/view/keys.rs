//! What each key does.

use ecs_nostd::inspect::protocol::Refusal;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::App;
use super::prompt::{Prompt, Purpose};
use super::session::{Action, Content, Tab, position};
use crate::Error;
use crate::commands::NO_EDITS;
use crate::model::{Details, Id, Owner};
use crate::output::Field;

/// Each key or keys, and what they do.
pub(super) const HELP: [(&str, &str); 18] = [
    ("1-9, Tab", "another tab"),
    ("Up, Down", "move; also j, k, PgUp, PgDn, Home"),
    (
        "Right, Left",
        "into an entity's fields, and back; scroll a table",
    ),
    ("Enter", "edit a field"),
    ("e", "edit its whole component, such as for another variant"),
    (
        "Space",
        "enable or disable the entity, or the field's component",
    ),
    ("f", "follow an edge, or the handle in a field"),
    ("/", "filter the entities"),
    ("c", "choose the columns of the table and the tree"),
    ("v", "plot the field's value over time"),
    ("b", "run to a breakpoint"),
    ("g", "go to an entity"),
    ("t", "trace changes to the device's log"),
    ("p", "pause or resume"),
    ("n", "run the next tick, and pause"),
    ("s", "save a snapshot"),
    ("w", "the next world"),
    ("q, Ctrl-C", "quit"),
];

impl App {
    /// Takes a key.
    pub fn key(&mut self, key: KeyEvent) {
        if key.kind == KeyEventKind::Release {
            return;
        }
        if key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL {
            self.has_quit = true;
            return;
        }
        self.message = None;
        match (self.prompt.take(), key.code) {
            (Some(_), KeyCode::Esc) => {}
            (Some(prompt), _) if prompt.is_sent => self.prompt = Some(prompt),
            (Some(mut prompt), KeyCode::Enter) => match self.submit(&prompt) {
                Ok(None) => {}
                Ok(Some(action)) => {
                    prompt.is_sent = self.act(action);
                    self.prompt = Some(prompt);
                }
                Err(error) => {
                    (self.message, self.prompt) = (Some(Err(error.to_string())), Some(prompt))
                }
            },
            (Some(prompt), _) => self.prompt.insert(prompt).edit(key),
            (None, _) if std::mem::take(&mut self.shows_help) => {}
            (None, _)
                if key
                    .modifiers
                    .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => {}
            (None, code) => self.command(code),
        }
    }

    fn command(&mut self, code: KeyCode) {
        let (tab, tabs, page) = (
            self.look.tab as usize,
            Tab::ALL.len(),
            self.look.rows as isize,
        );
        let is_in_list = self.look.tab == Tab::Entities && !self.is_in_fields;
        let is_text = matches!(self.content, Some(Ok(Content::Lines(_))));
        match code {
            KeyCode::Char('q') => self.has_quit = true,
            KeyCode::Char('?') => self.shows_help = true,
            KeyCode::Char(digit @ '1'..='9') => self.open(digit as usize - '1' as usize),
            KeyCode::Tab => self.open((tab + 1) % tabs),
            KeyCode::BackTab => self.open((tab + tabs - 1) % tabs),
            KeyCode::Up | KeyCode::Char('k') => self.go(-1),
            KeyCode::Down | KeyCode::Char('j') => self.go(1),
            KeyCode::PageUp => self.go(-page),
            KeyCode::PageDown => self.go(page),
            KeyCode::Home if is_in_list => self.list_from(0),
            KeyCode::Home => (self.line, self.column) = (0, 0),
            KeyCode::Right if is_text => self.column = self.column.saturating_add(8),
            KeyCode::Left if is_text => self.column = self.column.saturating_sub(8),
            KeyCode::Right | KeyCode::Enter if is_in_list => {
                let shown = self.details().map(|details| details.marked.entity);
                self.is_in_fields =
                    shown.is_some() && shown == self.marked().map(|marked| marked.entity);
                self.line = 0;
            }
            KeyCode::Left | KeyCode::Esc => self.is_in_fields = false,
            KeyCode::Enter => self.edit(false),
            KeyCode::Char('e') => self.edit(true),
            KeyCode::Char(' ') => self.switch(),
            KeyCode::Char('f') => self.follow(),
            KeyCode::Char('/') => self.ask(Purpose::Filter, self.filter()),
            KeyCode::Char('c') => self.ask(Purpose::Columns, self.columns.clone()),
            KeyCode::Char('v') => self.plot(),
            KeyCode::Char('b') => {
                let suggestion = self.field().map(|(owner, field)| match owner {
                    Owner::Entity(id) => format!("{id} {} > ", field.path),
                    Owner::World => format!("resource {} > ", field.path),
                });
                let mut prompt = Prompt::new(
                    Purpose::Break,
                    suggestion.clone().unwrap_or("failure".into()),
                );
                prompt.is_suggestion = suggestion.is_none();
                self.prompt = Some(prompt);
            }
            KeyCode::Char('g') => self.ask(Purpose::Goto, String::new()),
            KeyCode::Char('t') => {
                let entity = self.marked().map(|marked| marked.entity.to_string());
                self.ask(Purpose::Trace, entity.unwrap_or_default());
            }
            KeyCode::Char('p') => _ = self.act(Action::TogglePause),
            KeyCode::Char('n') => _ = self.act(Action::Step),
            KeyCode::Char('s') => self.ask(Purpose::Save, "world.ecs".into()),
            KeyCode::Char('w') => {
                (self.look.query.with, self.look.query.without) = Default::default();
                self.list_from(0);
                self.act(Action::NextWorld);
            }
            _ => {}
        }
    }

    fn ask(&mut self, purpose: Purpose, suggestion: String) {
        self.prompt = Some(Prompt::new(purpose, suggestion));
    }

    /// Does what needs no source, and returns what does.
    fn submit(&mut self, prompt: &Prompt) -> Result<Option<Action>, Error> {
        let text = prompt.text();
        match prompt.purpose.clone() {
            Purpose::Set { owner, path } => return Ok(Some(Action::Set { owner, path, text })),
            Purpose::Trace => return Ok(Some(Action::Trace(text.trim().parse()?))),
            Purpose::Break => return Ok(Some(Action::Break(text.parse()?))),
            Purpose::Save if text.is_empty() => {
                return Err(Error::Unable("give the file a name".into()));
            }
            Purpose::Save => return Ok(Some(Action::Save(text.into()))),
            Purpose::Columns => {
                (self.look.selection, self.columns) = (text.parse()?, text);
                if self.look.tab != Tab::Tree {
                    self.open(Tab::Table as usize);
                }
            }
            Purpose::Goto => self.show(text.trim().parse()?),
            Purpose::Filter => {
                let terms = || {
                    text.split(',')
                        .map(str::trim)
                        .filter(|term| !term.is_empty())
                };
                let query = &mut self.look.query;
                query.with = terms()
                    .filter(|term| !term.starts_with('!'))
                    .map(String::from)
                    .collect();
                query.without = terms()
                    .filter_map(|term| Some(term.strip_prefix('!')?.trim().into()))
                    .collect();
                self.open(Tab::Entities as usize);
                self.list_from(0);
            }
        }
        Ok(None)
    }

    fn plot(&mut self) {
        if let Some((owner, field)) = self.field()
            && self.act(Action::Plot(owner, field.path.clone()))
        {
            self.open(Tab::Plot as usize);
        }
    }

    fn open(&mut self, tab: usize) {
        let (tab, _) = Tab::ALL[tab];
        if std::mem::replace(&mut self.look.tab, tab) != tab {
            (self.content, self.is_in_fields, self.line, self.column) = (None, false, 0, 0);
            self.fields.clear();
            self.ask_again();
        }
    }

    /// Starts the list at a slot, with the cursor there.
    fn list_from(&mut self, slot: u32) {
        self.earlier.clear();
        self.turn_to(slot, slot);
    }

    fn turn_to(&mut self, from: u32, cursor: u32) {
        (self.look.from, self.cursor) = (from, cursor);
        (self.is_current, self.is_in_fields) = (false, false);
        self.ask_again();
    }

    /// Puts the cursor on an entity, whatever the filter has been.
    fn show(&mut self, id: Id) {
        (self.look.query.with, self.look.query.without) = Default::default();
        self.open(Tab::Entities as usize);
        self.list_from(id.slot);
    }

    fn go(&mut self, lines: isize) {
        if self.look.tab != Tab::Entities || self.is_in_fields {
            self.line = self.line.saturating_add_signed(lines).min(self.last_line());
            return;
        }
        let Some(page) = self.page().filter(|_| self.is_current) else {
            return;
        };
        let (entities, from) = (&page.entities, self.look.from);
        let wanted = position(entities, self.cursor).checked_add_signed(lines);
        match (wanted, page.next) {
            (Some(wanted), Some(next)) if wanted >= entities.len() => {
                self.earlier.push(from);
                self.turn_to(next, next);
            }
            (None, _) if from != 0 => {
                let earlier = self
                    .earlier
                    .pop()
                    .unwrap_or(from.saturating_sub(self.look.rows as u32));
                self.turn_to(earlier, from - 1);
            }
            _ => {
                let entity = entities.get(wanted.unwrap_or(0)).or(entities.last());
                self.cursor = entity.map_or(self.cursor, |(marked, _)| marked.entity.index());
            }
        }
    }

    /// The field under the cursor, and whose it is.
    pub(super) fn field(&self) -> Option<(Owner, &Field)> {
        let owner = match self.look.tab {
            Tab::Resources => Owner::World,
            _ => Owner::Entity(
                self.details()
                    .filter(|_| self.is_in_fields)?
                    .marked
                    .entity
                    .into(),
            ),
        };
        Some((owner, self.fields.get(self.line)?))
    }

    fn edit(&mut self, is_whole: bool) {
        let Some((owner, field)) = self.field() else {
            return;
        };
        let (path, text) = match self.whole_text(field).filter(|_| is_whole) {
            Some(text) => (field.whole.clone(), text),
            None => (field.path.clone(), field.text.clone().unwrap_or_default()),
        };
        match self.status {
            None => self.message = Some(Err(format!("a snapshot file {NO_EDITS}"))),
            Some(status) if !status.allows_edits => {
                self.message = Some(Err(Refusal::ReadOnly.to_string()))
            }
            Some(_) => self.ask(Purpose::Set { owner, path }, text),
        }
    }

    /// The JSON of the value that a field is part of.
    fn whole_text(&self, field: &Field) -> Option<String> {
        let reading = match (self.content.as_ref()?.as_ref().ok()?, field.target) {
            (Content::Entities(_, Some(details)), Some(_)) => {
                &details
                    .edges
                    .iter()
                    .find(|edge| edge.path() == field.whole)?
                    .reading
            }
            (
                Content::Entities(
                    _,
                    Some(Details {
                        components: values, ..
                    }),
                )
                | Content::Resources(values),
                _,
            ) => {
                &values
                    .iter()
                    .find(|value| value.name == field.whole)?
                    .reading
            }
            _ => return None,
        };
        reading.as_ref().ok().map(ToString::to_string)
    }

    fn switch(&mut self) {
        let (entity, component, was_enabled) = match (self.details(), self.field(), self.marked()) {
            (Some(details), Some((_, field)), _) if field.target.is_none() => (
                details.marked.entity,
                Some(field.whole.clone()),
                field.is_enabled,
            ),
            (_, None, Some(marked)) => (marked.entity, None, marked.is_enabled),
            _ => return,
        };
        self.act(Action::Switch {
            entity,
            component,
            is_enabled: !was_enabled,
        });
    }

    fn follow(&mut self) {
        let handle = |field: &Field| {
            let quoted = field
                .text
                .as_ref()
                .ok()?
                .strip_prefix('"')?
                .strip_suffix('"')?;
            quoted
                .parse()
                .ok()
                .filter(|id: &Id| id.generation.is_some())
        };
        match self
            .field()
            .and_then(|(_, field)| handle(field).or(field.target.map(Id::from)))
        {
            Some(id) => self.show(id),
            None => self.message = Some(Err("the cursor is on no edge and no handle".into())),
        }
    }
}
