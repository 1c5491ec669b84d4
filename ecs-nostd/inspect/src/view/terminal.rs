//! The live view on the process's terminal.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use ratatui::crossterm::event::{self, Event};

use super::{App, Job, Report, Session};
use crate::Error;

/// The rest between two looks at the same thing.
const REFRESH: Duration = Duration::from_millis(200);
/// The longest that a report or a signal waits to be noticed.
const KEY_WAIT: Duration = Duration::from_millis(20);

/// Shows the view until the user quits or `interrupt` is set. That must be the interrupt of the
/// session's devices, which this sets to end their waiting.
///
/// # Errors
///
/// Those of the terminal, and that of a source which was out of reach at the end.
pub fn run(mut session: Session, interrupt: &AtomicBool) -> Result<(), Error> {
    let ((jobs, inbox), (outbox, reports)) = (mpsc::channel(), mpsc::channel());
    let worker = thread::spawn(move || {
        inbox
            .into_iter()
            .try_for_each(|job| outbox.send(session.serve(job)).ok())
    });

    let mut app = App::new();
    let shown = show(&mut app, jobs, &reports, interrupt);
    let restored = ratatui::try_restore();
    interrupt.store(true, Ordering::Relaxed);
    // A save that is under way resumes its device first.
    worker
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    shown.and(restored).map_err(Error::io("use the terminal"))?;
    match reports.try_recv().ok().and_then(|report| report.outcome) {
        Some(Err(error)) => Err(error),
        _ => app.finish(),
    }
}

fn show(
    app: &mut App,
    jobs: Sender<Job>,
    reports: &Receiver<Report>,
    interrupt: &AtomicBool,
) -> io::Result<()> {
    // It also has a panic restore the terminal.
    let mut terminal = ratatui::try_init()?;
    // There is no time while a job is under way.
    let (mut due, mut is_stale) = (Some(Instant::now()), true);
    while !app.has_quit() && !interrupt.load(Ordering::Relaxed) {
        if std::mem::take(&mut is_stale) {
            terminal.draw(|frame| app.draw(frame))?;
        }
        if due.is_some_and(|due| app.has_news() || due <= Instant::now()) {
            (due, is_stale) = (None, true);
            // A worker that has gone shows below.
            let _ = jobs.send(app.job());
        }
        if event::poll(KEY_WAIT)? {
            if let Event::Key(key) = event::read()? {
                app.key(key);
            }
            is_stale = true;
        }
        match reports.try_recv() {
            Ok(report) => {
                app.take(report);
                (due, is_stale) = (Some(Instant::now() + REFRESH), true);
            }
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => break,
        }
    }
    Ok(())
}
