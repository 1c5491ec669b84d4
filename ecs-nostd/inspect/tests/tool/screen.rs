//! The live view on ratatui's test backend.

use ecs_inspect::view::{App, Reopen, Session};
use ecs_inspect::{Error, Source};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;

use crate::board::{Board, connect};
use crate::program::{assert_harmless, squeezed};

pub struct Screen {
    pub app: App,
    session: Session,
    terminal: Terminal<TestBackend>,
}

impl Screen {
    pub fn new(source: impl Source + 'static, reopen: Reopen) -> Self {
        let mut screen = Self {
            app: App::new(),
            session: Session::new(Box::new(source), reopen),
            terminal: Terminal::new(TestBackend::new(100, 24)).unwrap(),
        };
        screen.refresh();
        screen
    }

    /// For a source that is never lost.
    pub fn of(source: impl Source + 'static) -> Self {
        Self::new(
            source,
            Box::new(|_| Err(Error::Unable("it is gone".into()))),
        )
    }

    /// On the list of entities.
    pub fn on(board: &Board) -> Self {
        let mut screen = Self::of(connect(board.peer(), None).unwrap());
        screen.types("2");
        screen
    }

    pub fn resize(&mut self, width: u16, height: u16) {
        self.terminal.backend_mut().resize(width, height);
        self.refresh();
    }

    /// Has the source looked at once more.
    pub fn refresh(&mut self) {
        self.terminal.draw(|frame| self.app.draw(frame)).unwrap();
        let report = self.session.serve(self.app.job());
        self.app.take(report);
        self.terminal.draw(|frame| self.app.draw(frame)).unwrap();
        assert_harmless(&self.text());
    }

    pub fn press(&mut self, code: KeyCode) {
        self.app.key(code.into());
        self.refresh();
    }

    /// A line end stands for Enter.
    pub fn types(&mut self, keys: &str) {
        for key in keys.chars() {
            self.press(if key == '\n' {
                KeyCode::Enter
            } else {
                KeyCode::Char(key)
            });
        }
    }

    pub fn rows(&self) -> String {
        let buffer = self.terminal.backend().buffer();
        let rows = buffer.content.chunks(usize::from(buffer.area.width.max(1)));
        let lines = rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>());
        lines
            .map(|line| line.trim_end().to_owned() + "\n")
            .collect()
    }

    /// With single spaces between words.
    pub fn text(&self) -> String {
        squeezed(&self.rows()).join("\n")
    }

    #[track_caller]
    pub fn shows(&self, parts: &[&str]) {
        let text = self.text();
        for part in parts {
            assert!(text.contains(part), "no `{part}` in\n{text}");
        }
    }
}
