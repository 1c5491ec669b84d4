//! A line that the user types.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::model::Owner;

/// What it is for.
#[derive(Clone, Debug)]
pub(super) enum Purpose {
    Set { owner: Owner, path: String },
    Filter,
    Columns,
    Break,
    Goto,
    Trace,
    Save,
}

#[derive(Clone, Debug)]
pub(super) struct Prompt {
    pub purpose: Purpose,
    /// The text on each side of the cursor.
    pub before: String,
    pub after: String,
    /// Whether the text is still the suggestion, which typing replaces.
    pub is_suggestion: bool,
    /// Whether it waits for the outcome of its action. It stays if that fails.
    pub is_sent: bool,
}

impl Prompt {
    pub fn new(purpose: Purpose, suggestion: String) -> Self {
        Self {
            purpose,
            before: suggestion,
            after: String::new(),
            is_suggestion: true,
            is_sent: false,
        }
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.before, self.after)
    }

    pub fn label(&self) -> String {
        match &self.purpose {
            Purpose::Set { path, .. } => format!("{path} = "),
            Purpose::Filter => "Filter: ".into(),
            Purpose::Columns => "Columns: ".into(),
            Purpose::Break => "Break at: ".into(),
            Purpose::Goto => "Go to entity: ".into(),
            Purpose::Trace => "Trace: ".into(),
            Purpose::Save => "Save as: ".into(),
        }
    }

    pub fn hint(&self) -> &'static str {
        match self.purpose {
            Purpose::Set { .. } => "JSON; a string or a variant needs no quotes",
            Purpose::Filter => "components, as in: Position, !Frozen",
            Purpose::Columns => {
                "paths, conditions, and + or - to sort, as in: RadioId, Volt.0 > 4200, -Volt.0"
            }
            Purpose::Break => "an entity and a condition, as in: 7 Volt.0 > 4200; or: failure",
            Purpose::Goto => "a slot, such as 7",
            Purpose::Trace => "an entity, slots such as 4..8, or off",
            Purpose::Save if std::path::Path::new(&self.text()).exists() => "THIS REPLACES A FILE",
            Purpose::Save => "a name that ends in .json gives JSON",
        }
    }

    /// Has the next key replace its text, as that has been refused.
    pub fn refuse(&mut self) {
        *self = Self::new(self.purpose.clone(), self.text());
    }

    pub fn edit(&mut self, key: KeyEvent) {
        let is_suggestion = std::mem::take(&mut self.is_suggestion);
        let mut take_next = || (!self.after.is_empty()).then(|| self.after.remove(0));
        // AltGr comes as Control and Alt on Windows.
        let is_control = key.modifiers - KeyModifiers::SHIFT == KeyModifiers::CONTROL;
        match key.code {
            KeyCode::Char('u') if is_control => self.before.clear(),
            KeyCode::Char(_) if is_control => {}
            KeyCode::Char(character) if is_suggestion => self.before = character.into(),
            KeyCode::Char(character) => self.before.push(character),
            KeyCode::Backspace => _ = self.before.pop(),
            KeyCode::Delete => _ = take_next(),
            KeyCode::Right => self.before.extend(take_next()),
            KeyCode::Left => self
                .before
                .pop()
                .into_iter()
                .for_each(|last| self.after.insert(0, last)),
            KeyCode::Home => self.after.insert_str(0, &std::mem::take(&mut self.before)),
            KeyCode::End => self.before += &std::mem::take(&mut self.after),
            _ => {}
        }
    }
}
