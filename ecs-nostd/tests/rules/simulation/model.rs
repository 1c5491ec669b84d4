//! What the firmware should do, in lists, and with a time that is too wide to wrap.

use ecs_nostd::{Entity, Error, Signal};

use super::firmware::{
    Condition, EVENTS, Missed, Name, Plan, SIGNALS, Script, TIMERS, Turn, WORKERS,
};

/// Every timer's period is a multiple of this.
pub const BEAT: u32 = 16;

#[derive(Clone)]
struct Timer {
    entity: Entity,
    name: Name,
    left: i64,
    period: u32,
}

#[derive(Clone)]
struct Sent {
    entity: Entity,
    name: Name,
    is_unread: [bool; 2 * WORKERS],
}

/// The turns of a system or a group, by its schedule's sum of steps.
#[derive(Clone, Default)]
struct Rate(Option<u64>);

impl Rate {
    fn wait(&self, period: u64, elapsed: u64) -> u64 {
        let next = self
            .0
            .filter(|_| period != 0)
            .map_or(0, |last| (last / period + 1) * period);
        next.saturating_sub(elapsed)
    }
}

#[derive(Clone, Default)]
struct Worker {
    rate: Rate,
    last_run: Option<u64>,
    has_seen_level: bool,
    failures: Option<(u32, Option<Error>)>,
    events_read: usize,
    /// Whether something has been sent since its last turn.
    has_news: bool,
    /// Its runs in a row that have left signals.
    stops: usize,
    missed: u64,
    has_loaded: bool,
}

#[derive(Clone, Default)]
struct Timeline {
    /// The world's elapsed ticks at its last run.
    seen: Option<u64>,
    /// Counts from its first run.
    elapsed: u64,
    group: Rate,
}

#[derive(Clone, Default)]
pub struct Model {
    pub alive: Vec<Entity>,
    /// The latest reading, the world's time, and the ticks that have passed.
    wall: Option<u64>,
    now: u64,
    elapsed: u64,
    /// In the order of arming.
    timers: Vec<Timer>,
    signals: Vec<Sent>,
    events: Vec<u32>,
    workers: [Worker; 2 * WORKERS],
    schedules: [Timeline; 2],
}

impl Model {
    pub fn new(alive: &[Entity]) -> Self {
        Self {
            alive: alive.to_vec(),
            ..Self::default()
        }
    }

    /// A clock that reads later than a snapshot's has gone on meanwhile. Any other has started again.
    pub fn boot(&mut self, wall: u64) {
        match (wall as u32)
            .checked_sub(self.now as u32)
            .filter(|_| self.wall.is_some())
        {
            Some(gone) => self.wall = Some(wall - u64::from(gone)),
            None => (self.wall, self.now) = (Some(wall), (wall as u32).into()),
        }
    }

    pub fn load(&mut self, saved: &Self, is_reset: bool) {
        if is_reset {
            *self = Self {
                wall: saved.wall,
                now: saved.now,
                ..Self::default()
            };
        }
        (self.alive, self.timers, self.signals) = (
            saved.alive.clone(),
            saved.timers.clone(),
            saved.signals.clone(),
        );
        self.signals
            .retain(|sent| self.alive.contains(&sent.entity));
        for (worker, saved) in self.workers.iter_mut().zip(&saved.workers) {
            (worker.missed, worker.stops) = (saved.missed, saved.stops);
            (worker.has_loaded, worker.has_seen_level) = (true, false);
        }
    }

    pub fn send(&mut self, entity: Entity, name: Name) {
        self.signals.push(Sent {
            entity,
            name,
            is_unread: [true; _],
        });
        let lost = (self.signals.len() > SIGNALS).then(|| self.signals.remove(0));
        for (index, worker) in self.workers.iter_mut().enumerate() {
            worker.missed += u64::from(lost.as_ref().is_some_and(|lost| lost.is_unread[index]));
            worker.has_news = true;
        }
    }

    pub fn send_event(&mut self, event: u32) {
        self.events.push(event);
        self.workers
            .iter_mut()
            .for_each(|worker| worker.has_news = true);
    }

    pub fn write_level(&mut self) {
        self.workers
            .iter_mut()
            .for_each(|worker| worker.has_seen_level = false);
    }

    pub fn despawn(&mut self, entity: Entity) {
        self.alive.retain(|&other| other != entity);
        self.timers.retain(|timer| timer.entity != entity);
    }

    /// Whether such a timer could be due with another while one of them repeats. Their order is open.
    pub fn could_tie(&self, delay: u32, repeats: bool) -> bool {
        let mut rivals = self
            .timers
            .iter()
            .filter(|timer| repeats || timer.period != 0);
        rivals.any(|timer| (timer.left - i64::from(delay)) % i64::from(BEAT) == 0)
    }

    /// Returns whether there was room, which a dead entity's timer does not need.
    pub fn arm(&mut self, entity: Entity, name: Name, delay: u32, period: u32) -> bool {
        let (is_alive, fits) = (self.alive.contains(&entity), self.timers.len() < TIMERS);
        if is_alive && fits {
            self.timers.push(Timer {
                entity,
                name,
                left: delay.into(),
                period,
            });
        }
        fits || !is_alive
    }

    pub fn cancel(&mut self, entity: Entity, name: Name) -> bool {
        self.timers
            .extract_if(.., |timer| (timer.entity, timer.name) == (entity, name))
            .count()
            != 0
    }

    pub fn time_left(&self, entity: Entity, name: Name) -> Option<u32> {
        let own = self
            .timers
            .iter()
            .filter(|timer| (timer.entity, timer.name) == (entity, name));
        own.map(|timer| timer.left.max(0) as u32).min()
    }

    /// After more stops than that, a reader may get an entity's names in two parts.
    pub fn must_finish(&self, worker: usize) -> bool {
        self.workers[worker].stops >= 2
    }

    pub fn failures(&self, worker: usize) -> Option<(u32, Option<Error>)> {
        self.workers[worker].failures
    }

    fn pass(&mut self, ticks: u64) {
        (self.now, self.elapsed) = (self.now + ticks, self.elapsed + ticks);
        self.timers
            .iter_mut()
            .for_each(|timer| timer.left -= ticks as i64);
        for _ in 0..SIGNALS {
            let due = (0..self.timers.len()).filter(|&index| self.timers[index].left <= 0);
            let Some(first) = due.min_by_key(|&index| self.timers[index].left) else {
                return;
            };
            let timer = self.timers.remove(first);
            self.send(timer.entity, timer.name);
            if let Some(late) = (-timer.left).checked_rem(timer.period.into()) {
                self.timers.push(Timer {
                    left: i64::from(timer.period) - late,
                    ..timer
                });
            }
        }
    }

    /// Takes entities in the order of their last signal, with all their names.
    fn read(&mut self, worker: usize, most: usize) -> Vec<(Entity, u32)> {
        let mut taken = Vec::new();
        while taken.len() < most {
            let unread = self.signals.iter().filter(|sent| sent.is_unread[worker]);
            let unread: Vec<_> = unread.map(|sent| sent.entity).collect();
            let Some(last) = (0..unread.len()).find(|&at| !unread[at + 1..].contains(&unread[at]))
            else {
                break;
            };
            let own = self
                .signals
                .iter_mut()
                .filter(|sent| sent.entity == unread[last]);
            let names = own.map(|sent| {
                u32::from(std::mem::take(&mut sent.is_unread[worker])) * sent.name.mask()
            });
            let names = names.fold(0, |all, name| all | name);
            taken.extend(
                self.alive
                    .contains(&unread[last])
                    .then_some((unread[last], names)),
            );
        }
        taken
    }

    pub fn run(
        &mut self,
        plan: &Plan,
        schedule: usize,
        wall: u64,
        fixed: Option<u64>,
        script: &Script,
    ) -> Vec<Turn> {
        let before = self.wall.unwrap();
        self.wall = Some(before.max(wall));
        self.pass(wall.saturating_sub(before));
        let line = &mut self.schedules[schedule];
        let gone = line
            .seen
            .replace(self.elapsed)
            .map(|seen| self.elapsed - seen);
        let step = fixed.or(gone).unwrap_or(0);
        line.elapsed += gone.map_or(0, |_| step);
        let elapsed = line.elapsed;
        let is_group_due = line.group.wait(plan.group_periods[schedule], elapsed) == 0;
        if is_group_due {
            line.group = Rate(Some(elapsed));
        }

        let mut turns = Vec::new();
        for index in schedule * WORKERS..(schedule + 1) * WORKERS {
            let (worker, (period, condition), act) = (
                &mut self.workers[index],
                plan.workers[index],
                script.0[index],
            );
            let is_grouped = index % WORKERS < plan.grouped[schedule];
            if is_grouped && !is_group_due || worker.rate.wait(period, elapsed) != 0 {
                continue;
            }
            (worker.rate, worker.has_news) = (Rate(Some(elapsed)), false);
            let sees_change = !worker.has_seen_level;
            if condition == Condition::Script && !act.is_allowed
                || condition == Condition::Changed && !sees_change
            {
                continue;
            }
            let delta = worker
                .last_run
                .replace(elapsed)
                .map_or(fixed.unwrap_or(0), |last| elapsed - last);
            let oldest = self
                .events
                .len()
                .saturating_sub(EVENTS)
                .max(worker.events_read);
            let events: Vec<_> = self.events[oldest..]
                .iter()
                .copied()
                .take(act.events)
                .collect();
            turns.push(Turn {
                worker: index,
                time: [self.now, delta.min(u32::MAX.into()), step],
                missed_events: (oldest
                    - std::mem::replace(&mut worker.events_read, oldest + events.len()))
                    as u64,
                events,
                missed_signals: Missed(
                    std::mem::take(&mut worker.missed),
                    !std::mem::take(&mut worker.has_loaded),
                ),
                sees_change,
                signals: self.read(index, act.signals),
            });
            if act.writes && sees_change {
                self.write_level();
            }
            let worker = &mut self.workers[index];
            worker.stops = if act.signals == usize::MAX {
                0
            } else {
                worker.stops + 1
            };
            worker.has_seen_level = !(act.fails && sees_change);
            if act.fails {
                worker.failures = Some((
                    worker.failures.map_or(1, |(count, _)| count + 1),
                    Some(act.error),
                ));
            }
        }
        turns
    }

    /// The least and the most ticks that the first schedule may sleep. It must wake for what is new,
    /// and may for what a reader has left.
    pub fn next_work(&self, plan: &Plan) -> [u64; 2] {
        let line = &self.schedules[0];
        let elapsed = line.elapsed + self.elapsed - line.seen.unwrap();
        [false, true].map(|only_news| {
            let systems =
                self.workers[..WORKERS]
                    .iter()
                    .enumerate()
                    .filter_map(|(index, worker)| {
                        let group = if index < plan.grouped[0] {
                            plan.group_periods[0]
                        } else {
                            0
                        };
                        let period = plan.workers[index].0;
                        let has_unread = worker.events_read < self.events.len()
                            || self.signals.iter().any(|sent| sent.is_unread[index]);
                        let has_work = if only_news {
                            has_unread && worker.has_news
                        } else {
                            has_unread || worker.has_loaded || worker.missed != 0
                        };
                        let wait = worker
                            .rate
                            .wait(period, elapsed)
                            .max(line.group.wait(group, elapsed));
                        (has_work || period + group != 0).then_some(wait)
                    });
            let timers = self.timers.iter().map(|timer| timer.left.max(0) as u64);
            systems.chain(timers).min().unwrap_or(u64::MAX)
        })
    }
}
