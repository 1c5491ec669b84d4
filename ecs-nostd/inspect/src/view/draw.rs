//! The screen of the live view. All text from the source goes through [`printable`] here.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Axis, Block, Chart, Clear, Dataset, GraphType, Paragraph, Tabs, Wrap};

use super::App;
use super::keys::HELP;
use super::prompt::Prompt;
use super::session::{Content, Tab, position};
use crate::model::Page;
use crate::output::{ToPlain, listed, marks};
use crate::plot::{Plot, range};
use crate::text::printable;

/// No terminal is wider, and ratatui counts columns in 16 bits.
const MAX_LINE_BYTES: usize = 4096;

fn span(text: &str) -> Span<'static> {
    Span::raw(printable(&text[..text.floor_char_boundary(MAX_LINE_BYTES)]))
}

fn pane(title: &str, has_cursor: bool) -> Block<'static> {
    let style = if has_cursor {
        Style::new()
    } else {
        Style::new().dim()
    };
    Block::bordered()
        .border_style(style)
        .title(span(&format!(" {title} ")).not_dim().bold())
}

fn note(frame: &mut Frame<'_>, area: Rect, block: Block<'_>, text: &str) {
    frame.render_widget(
        Paragraph::new(span(text))
            .wrap(Wrap { trim: true })
            .block(block),
        area,
    );
}

impl App {
    /// Draws it, and learns how many entities fit.
    pub fn draw(&mut self, frame: &mut Frame<'_>) {
        let heights = [1, 1, 0, 2, 1].map(|lines| {
            if lines == 0 {
                Constraint::Fill(1)
            } else {
                Constraint::Length(lines)
            }
        });
        let [state, tabs, body, message, keys] = Layout::vertical(heights).areas(frame.area());
        self.look.rows = usize::from(body.height.saturating_sub(2).max(1));

        frame.render_widget(self.state(), state);
        let titles = (1..)
            .zip(Tab::ALL)
            .map(|(digit, (_, title))| format!("{digit} {title}"));
        frame.render_widget(
            Tabs::new(titles)
                .divider("")
                .padding(" ", "")
                .select(self.look.tab as usize),
            tabs,
        );
        self.draw_body(frame, body);
        match &self.prompt {
            Some(prompt) => self.draw_prompt(frame, message, prompt),
            None => frame.render_widget(
                Paragraph::new(self.message()).wrap(Wrap { trim: true }),
                message,
            ),
        }
        frame.render_widget(Line::raw(self.keys()).dim(), keys);
        if self.shows_help {
            draw_help(frame);
        }
    }

    fn state(&self) -> Line<'static> {
        let state = match self.status {
            _ if self.outage.is_some() => Span::raw("OUT OF REACH, trying again").red().bold(),
            Some(status) if status.steps.is_some() => {
                span(&status.to_plain().concat()).yellow().bold()
            }
            Some(status) => span(&status.to_plain().concat()).green(),
            None if self.world.is_empty() => Span::raw(""),
            None => Span::raw("a snapshot file"),
        };
        let worlds = match self.status.map(|status| status.worlds) {
            Some(count @ 2..) => format!("  ({count} worlds: w for the next)"),
            _ => String::new(),
        };
        Line::from(vec![
            " ".into(),
            span(&self.world).bold(),
            "  ".into(),
            state,
            worlds.dim(),
        ])
    }

    fn message(&self) -> Span<'static> {
        match (&self.message, &self.outage) {
            (Some(Err(error)), _) => span(error).red(),
            (_, Some(outage)) => span(&outage.to_string()).red(),
            _ if self.is_acting => Span::raw("working..."),
            (Some(Ok(message)), _) => span(message),
            // Its pane may have cut it.
            (None, None) => self.field().map_or(Span::raw(""), |(_, field)| {
                span(&format!("{}: {}", field.path, field.shown())).dim()
            }),
        }
    }

    fn keys(&self) -> String {
        let is_device = self.status.is_some();
        let own = match self.look.tab {
            _ if self.prompt.is_some() => return " Enter accept  Esc cancel".into(),
            Tab::Entities if self.is_in_fields && is_device => "Enter edit  Space on/off  v plot",
            Tab::Entities if self.is_in_fields => "f follow  Esc back",
            Tab::Entities => "Enter fields  / filter  g go to",
            Tab::Resources if is_device => "Enter edit  v plot",
            Tab::Table | Tab::Tree => "c columns  arrows scroll",
            _ => "arrows scroll",
        };
        let run = match self.status {
            Some(status) if status.steps.is_some() => "p resume  n step  ",
            Some(status) if status.allows_pause => "p pause  n step  b break  ",
            _ => "",
        };
        format!(" {own}  {run}s save  ? help  q quit")
    }

    fn draw_body(&self, frame: &mut Frame<'_>, area: Rect) {
        let (_, title) = Tab::ALL[self.look.tab as usize];
        match &self.content {
            None => note(frame, area, pane(title, true), "waiting for the source..."),
            Some(Err(error)) => note(frame, area, pane(title, true), error),
            Some(Ok(Content::Resources(_))) => self.draw_fields(frame, area, title, true),
            Some(Ok(Content::Plot(plot))) => draw_plot(frame, area, plot),
            Some(Ok(Content::Lines(lines))) => {
                let shown = lines.iter().skip(self.line).take(self.look.rows);
                let text: Vec<_> = shown
                    .map(|line| match line.starts_with("! ") {
                        true => Line::from(span(line).red().bold()),
                        false => Line::from(span(line)),
                    })
                    .collect();
                let column = self.column.min(MAX_LINE_BYTES as u16);
                frame.render_widget(
                    Paragraph::new(text)
                        .scroll((0, column))
                        .block(pane(title, true)),
                    area,
                );
            }
            Some(Ok(Content::Entities(page, details))) => {
                let [list, fields] =
                    Layout::horizontal([Constraint::Fill(2), Constraint::Fill(3)]).areas(area);
                self.draw_list(frame, list, page);
                let title = details
                    .as_ref()
                    .map(|details| format!("{}{}", details.marked.entity, marks(details.marked)));
                self.draw_fields(
                    frame,
                    fields,
                    title.as_deref().unwrap_or("no entity"),
                    self.is_in_fields,
                );
            }
        }
    }

    fn draw_list(&self, frame: &mut Frame<'_>, area: Rect, page: &Page) {
        let title = match self.filter().as_str() {
            "" => "Entities".into(),
            filter => format!("Entities: {filter}"),
        };
        let more = [
            (self.look.from != 0, " ↑ more "),
            (page.next.is_some(), " ↓ more "),
        ];
        let more: String = more
            .into_iter()
            .filter_map(|(has, text)| has.then_some(text))
            .collect();
        let block = pane(&title, !self.is_in_fields).title_bottom(more);
        if page.entities.is_empty() {
            return note(frame, area, block, "none");
        }
        let cursor = position(&page.entities, self.cursor);
        let lines = page
            .entities
            .iter()
            .enumerate()
            .map(|(index, (marked, components))| {
                let line = Line::from(span(&listed(*marked, components)));
                let line = if marks(*marked).is_empty() {
                    line
                } else {
                    line.dim().italic()
                };
                match (index == cursor, self.is_in_fields) {
                    (true, false) => line.reversed(),
                    (true, true) => line.bold().underlined(),
                    (false, _) => line,
                }
            });
        frame.render_widget(Paragraph::new(lines.collect::<Vec<_>>()).block(block), area);
    }

    fn draw_fields(&self, frame: &mut Frame<'_>, area: Rect, title: &str, has_cursor: bool) {
        let first = if has_cursor {
            self.line.saturating_sub(self.look.rows - 1)
        } else {
            0
        };
        let shown = || {
            self.fields
                .iter()
                .enumerate()
                .skip(first)
                .take(self.look.rows)
        };
        let widest = shown()
            .map(|(_, field)| span(&field.path).width())
            .max()
            .unwrap_or(0);
        let width = widest.min(usize::from(area.width) * 2 / 3);
        let lines = shown().map(|(index, field)| {
            let path = span(&field.path).cyan();
            let gap = " ".repeat(width.saturating_sub(path.width()) + 2);
            let line = Line::from(vec![path, Span::raw(gap).cyan(), span(&field.shown())]);
            let line = if field.is_enabled && field.text.is_ok() {
                line
            } else {
                line.dim()
            };
            if has_cursor && index == self.line {
                line.reversed()
            } else {
                line
            }
        });
        let more = if self.fields.len() > first + self.look.rows {
            " ↓ more "
        } else {
            ""
        };
        let block = pane(title, has_cursor).title_bottom(more);
        frame.render_widget(Paragraph::new(lines.collect::<Vec<_>>()).block(block), area);
    }

    fn draw_prompt(&self, frame: &mut Frame<'_>, area: Rect, prompt: &Prompt) {
        let [hint, input] = Layout::vertical([Constraint::Length(1); 2]).areas(area);
        match &self.message {
            Some(Err(error)) => frame.render_widget(span(error).red(), hint),
            _ if prompt.is_sent => frame.render_widget(Span::raw("working..."), hint),
            _ => frame.render_widget(Span::raw(prompt.hint()).dim(), hint),
        }
        let tail = prompt.before.len().saturating_sub(MAX_LINE_BYTES);
        let before = span(&prompt.before[prompt.before.ceil_char_boundary(tail)..]);
        let before = if prompt.is_suggestion {
            before.reversed()
        } else {
            before
        };
        let label = span(&prompt.label()).bold();
        let cursor = u16::try_from(label.width() + before.width()).unwrap_or(u16::MAX);
        let hidden = cursor.saturating_sub(input.width.saturating_sub(1));
        let line = Line::from(vec![label, before, span(&prompt.after)]);
        frame.render_widget(Paragraph::new(line).scroll((0, hidden)), input);
        frame.set_cursor_position((input.x + (cursor - hidden), input.y));
    }
}

fn draw_plot(frame: &mut Frame<'_>, area: Rect, plot: &Plot) {
    let newest = plot
        .samples
        .back()
        .and_then(|sample| sample.values[0].as_ref());
    let title = format!(
        "{} = {}",
        plot.paths[0],
        newest.map_or("-".into(), ToString::to_string)
    );
    let points = plot.points(0);
    let (Some([least, most]), Some(&(start, _)), Some(&(end, _))) =
        (range(&points), points.first(), points.last())
    else {
        return note(frame, area, pane(&title, true), "it is no number");
    };
    let axis = |bounds: [f64; 2], unit: &str| {
        Axis::default()
            .bounds(bounds)
            .labels(bounds.map(|at| format!("{at}{unit}")))
    };
    let line = Dataset::default()
        .marker(Marker::Braille)
        .graph_type(GraphType::Line)
        .cyan()
        .data(&points);
    // A constant is drawn in the middle.
    let values = if least < most {
        [least, most]
    } else {
        [least - 1.0, most + 1.0]
    };
    let chart = Chart::new(vec![line])
        .x_axis(axis([start, end.max(start + 1.0)], " s"))
        .y_axis(axis(values, ""));
    frame.render_widget(chart.block(pane(&title, true)), area);
}

fn draw_help(frame: &mut Frame<'_>) {
    let area = frame.area().centered(
        Constraint::Length(72),
        Constraint::Length(HELP.len() as u16 + 2),
    );
    let lines =
        HELP.map(|(keys, does)| Line::from(vec![format!(" {keys:<13}").cyan(), does.into()]));
    frame.render_widget(Clear, area);
    frame.render_widget(
        Paragraph::new(lines.to_vec()).block(pane("Keys", true)),
        area,
    );
}
