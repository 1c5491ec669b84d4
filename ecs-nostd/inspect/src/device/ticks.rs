//! Pausing and stepping a device, and breakpoints.
//!
//! A device has no clock for this. It counts the ticks that are due while the host is silent, and the host
//! tells it how many of those a pause is to last.

use std::thread;
use std::time::{Duration, Instant};

use ecs_nostd::inspect::protocol::{Field, Refusal, Request, Status, Trigger};
use ecs_nostd::snapshot::Form;

use super::{ATTEMPTS, Device};
use crate::Error;
use crate::client::{encoded, take};
use crate::error::unable;
use crate::field::{self, Located};
use crate::model::Breakpoint;
use crate::source::unknown;

/// The time between two looks at a device that is waited for.
const POLL: Duration = Duration::from_millis(10);
/// How long a pause or a breakpoint outlasts a host that stays to watch it.
pub(crate) const WATCHED: Duration = Duration::from_secs(10);
/// So many ticks tell their rate well enough.
const SAMPLE_TICKS: u32 = 8;
/// A device that polls once a tick hears the host within so many.
const MIN_LEASE: u32 = 16;

impl Device {
    /// Whether it runs, and what it allows.
    pub fn status(&mut self) -> Result<Status, Error> {
        self.attached(Self::ask_status)
    }

    fn ask_status(&mut self) -> Result<Status, Error> {
        take(&mut &self.client.ask(Request::Status)?[..])
    }

    /// Counts the ticks that are due for at most `patience`, and has pauses `outlast` the host by their rate.
    /// It errs towards a longer time.
    fn lease(&mut self, outlast: Duration, patience: Duration) -> Result<Status, Error> {
        let (first, start) = (self.ask_status()?, Instant::now());
        loop {
            let status = self.ask_status()?;
            let (due, elapsed) = (status.due.wrapping_sub(first.due), start.elapsed());
            if due >= SAMPLE_TICKS || elapsed >= patience {
                let ticks = (f64::from(due) + 1.0) * outlast.div_duration_f64(elapsed);
                self.client
                    .ask(Request::Lease((ticks as u32).max(MIN_LEASE)))?;
                return Ok(status);
            }
            thread::sleep(POLL);
        }
    }

    fn settle_lease(&mut self, outlast: Duration) -> Result<Status, Error> {
        self.lease(outlast, (outlast / 60).min(Duration::from_secs(1)))
    }

    /// A firmware's loop may turn faster without its ticks, so the rate is measured again in the pause.
    fn hold(&mut self, outlast: Duration) -> Result<Status, Error> {
        self.lease(outlast.max(WATCHED), Duration::ZERO)?;
        for _ in 0..ATTEMPTS {
            self.client.ask(Request::Pause)?;
            let status = self.settle_lease(outlast)?;
            if status.steps.is_some() {
                return Ok(status);
            }
        }
        unable!("the device does not stay paused")
    }

    /// Holds the ticks of all its worlds, until it has not heard from a host for about `outlast`.
    pub fn pause(&mut self, outlast: Duration) -> Result<Status, Error> {
        self.attached(|device| device.hold(outlast))
    }

    /// Lets the ticks run, and ends a breakpoint.
    pub fn resume(&mut self) -> Result<Status, Error> {
        self.attached(|device| {
            device
                .client
                .ask(Request::Resume)
                .and_then(|_| device.ask_status())
        })
    }

    /// Returns when so many ticks have run and it is paused. One that is running is [paused](Self::pause) first.
    pub fn step(&mut self, count: u32, outlast: Duration) -> Result<Status, Error> {
        self.attached(|device| {
            if device.ask_status()?.steps.is_none() {
                device.hold(outlast)?;
            }
            device.client.ask(Request::Step(count))
        })?;
        self.await_steps()
    }

    fn await_steps(&mut self) -> Result<Status, Error> {
        let (mut fewest, mut since) = (None, Instant::now());
        loop {
            let status = self.ask_status()?;
            match status.steps {
                Some(0) => return Ok(status),
                None => unable!("the device has been resumed before its steps had run"),
                Some(left) if fewest.is_none_or(|fewest| left < fewest) => {
                    (fewest, since) = (Some(left), Instant::now());
                }
                Some(left) if since.elapsed() >= self.client.patience().timeout => {
                    unable!(
                        "the device answers but runs no tick, with {left} to go: does its firmware call `should_tick`?"
                    )
                }
                Some(_) => {}
            }
            thread::sleep(POLL);
        }
    }

    /// Does `work` while the device stands still, if it can be paused, and leaves it paused or running, as it was.
    pub(super) fn holding<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if !self.greeting.is_some_and(|status| status.allows_pause) {
            return work(self);
        }
        match self.ask_status()?.steps {
            None => {}
            Some(0) => return work(self),
            Some(_) => return self.await_steps().and_then(|_| work(self)),
        }
        // Even a pause without a reply may have been carried out.
        let held = self.hold(WATCHED);
        // A breakpoint that has been reached meanwhile keeps its pause.
        if held.as_ref().is_ok_and(|status| status.is_hit) {
            return work(self);
        }
        let outcome = held.and_then(|_| work(self));
        self.released(outcome, Request::Continue)
    }

    /// Lets the ticks run, also after Ctrl-C.
    fn released<T>(&mut self, outcome: Result<T, Error>, request: Request<'_>) -> Result<T, Error> {
        let interrupt = std::mem::take(&mut self.client.patience().interrupt);
        let resumed = self.client.ask(request);
        self.client.patience().interrupt = interrupt;
        match resumed {
            Ok(_) | Err(Error::Refused(Refusal::Restarted)) => outcome,
            Err(error) => unable!(
                "{}; it may stay paused for some seconds",
                outcome.err().unwrap_or(error)
            ),
        }
    }

    /// Lets the ticks run until the breakpoint is reached, or the host has gone.
    pub fn set_breakpoint(&mut self, breakpoint: &Breakpoint) -> Result<(), Error> {
        self.attached(|device| {
            let (owner, condition) = match breakpoint {
                Breakpoint::Value(owner, condition) => (*owner, condition),
                Breakpoint::Failure(name) => {
                    let system = name
                        .as_deref()
                        .map(|name| device.system_named(name))
                        .transpose()?;
                    return device.run_to(Trigger::Failure(system));
                }
            };
            let target = device.resolve(owner, &condition.path)?;
            let (members, _) = device.members()?;
            let ty = members.description(target.member).map_err(Error::Unable)?;
            let mut located = Located::new(ty, &target.steps)?;
            located.unwrap_all();
            let variant = located
                .ty
                .parts()
                .iter()
                .position(|(name, _)| *name == condition.value);
            let bytes = match variant.filter(|_| located.ty.form() == Form::Enum) {
                Some(index) => encoded(&index),
                None => field::parsed(located.ty, &condition.value)?,
            };
            let (member, place, path) = (target.member, target.place, &located.path);
            let trigger = Trigger::Value(
                Field {
                    member,
                    place,
                    path,
                },
                condition.comparison,
                &bytes,
            );
            match device.run_to(trigger) {
                Err(Error::Refused(Refusal::BadValue)) => {
                    unable!("a breakpoint takes a number of up to 64 bits, a `bool` or a variant")
                }
                outcome => outcome,
            }
        })
    }

    /// A device that runs is paused for a moment, so that the lease is one for a pause. One that refuses stays as
    /// it was.
    fn run_to(&mut self, trigger: Trigger<'_>) -> Result<(), Error> {
        let is_running = self.ask_status()?.steps.is_none();
        let held = if is_running {
            self.hold(WATCHED).map(drop)
        } else {
            Ok(())
        };
        match held.and_then(|()| self.client.ask(Request::Break(trigger))) {
            Err(error) if is_running => self.released(Err(error), Request::Continue),
            outcome => outcome.map(drop),
        }
    }

    fn system_named(&mut self, name: &str) -> Result<u16, Error> {
        let systems = self.systems()?;
        let names = || systems.iter().map(|system| system.name.as_str());
        let index = names().position(|own| own == name);
        index
            .map(|index| index as u16)
            .ok_or_else(|| unknown("system", name, names()))
    }

    /// Returns when the breakpoint has been reached. Its pause lasts as that of [`pause`](Self::pause).
    pub fn await_breakpoint(&mut self, outlast: Duration) -> Result<Status, Error> {
        loop {
            match self.ask_status() {
                Ok(status) if status.is_hit => return self.settle_lease(outlast),
                Ok(status) if status.has_breakpoint => thread::sleep(POLL),
                Ok(_) => unable!(
                    "the device has ended the breakpoint, as it has not heard from this program"
                ),
                Err(error @ Error::Interrupted) => {
                    return self.released(Err(error), Request::Resume);
                }
                Err(error) => return Err(error),
            }
        }
    }
}
