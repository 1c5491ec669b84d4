//! Saying when a system or a group runs.

use core::mem::replace;

use super::arena::Room;
use super::node::{Node, Note};
use super::{Phase, Schedule, ScheduleError};
use crate::error::Error;
use crate::query::{InSchema, QueryFilter};
use crate::schema::Schema;
use crate::world::World;

/// A system or a group that has just been added to a [`Schedule`]. What is set for a group holds
/// for all its members.
///
/// Each name, condition and hook takes a few bytes of the schedule. If those run out,
/// [`Schedule::build`] fails from then on, as it does if one is given two phases, rates or groups.
pub struct Entry<'s, S: Schema, E: 'static = Error>(pub(super) &'s mut Schedule<S, E>);

impl<S: Schema, E> Entry<'_, S, E> {
    /// Changes its node. If `change` returns `false`, that has overwritten another `setting`.
    fn set(self, setting: &'static str, change: impl FnOnce(&mut Node<'_, S, E>) -> bool) -> Self {
        let conflict = self.0.arena.edit(|nodes, _| {
            let node = nodes.last_mut()?;
            (!change(node)).then_some(node.name)
        });
        if let Some(system) = conflict {
            self.0
                .mistake
                .get_or_insert(ScheduleError::Conflict { system, setting });
        }
        self
    }

    fn note(self, note: Note<S>) -> Self {
        match self.0.arena.require(Room::NOTE, 0) {
            Ok(()) => _ = self.0.arena.push_note(note),
            Err(full) => self.0.mistake = Some(full.into()),
        }
        self
    }

    /// Notes what only the solver can put in order.
    fn relate(self, note: Note<S>) -> Self {
        self.0.settings.sort = Some(super::solve::solve);
        self.note(note)
    }

    /// Notes a condition.
    fn demand(self, note: Note<S>) -> Self {
        self.0.settings.run_each = Some(super::turn::run_each);
        self.note(note)
    }

    /// Runs it in this phase, not in [`Phase::PRE_PHYSICS`]. A group's members have its phase, and
    /// cannot name another.
    pub fn in_phase(self, phase: &'static Phase) -> Self {
        self.0
            .settings
            .sort
            .get_or_insert(super::solve::sort_by_phase);
        self.set("phases", |node| {
            let before = replace(&mut node.phase, phase);
            !replace(&mut node.has_phase, true) || before.order == phase.order
        })
    }

    /// Makes it a member of a group, whose members run with nothing else between them.
    pub fn in_group(self, name: &'static str) -> Self {
        self.relate(Note::InGroup(name))
    }

    /// Runs it before the system or group of that name. Between members of different groups, this
    /// orders their groups.
    pub fn before(self, name: &'static str) -> Self {
        self.relate(Note::Before(name))
    }

    /// Runs it after the system or group of that name.
    pub fn after(self, name: &'static str) -> Self {
        self.relate(Note::After(name))
    }

    /// Runs it on the first run, and then once every so many ticks, without drift. Turns that have
    /// been missed are not made up for.
    pub fn every(self, ticks: u32) -> Self {
        self.set("rates", |node| {
            [0, ticks].contains(&replace(&mut node.period, ticks))
        })
    }

    /// Skips it unless `condition` holds when its turn comes. Of several, all must. Its next
    /// [`Time::delta`](crate::Time::delta) includes the runs that were skipped, and `step` does not.
    ///
    /// For a condition with parameters, see [`IntoSystem::run_if`](crate::IntoSystem::run_if).
    pub fn run_if(self, condition: fn(&World<S>) -> bool) -> Self {
        self.demand(Note::RunIf(condition))
    }

    /// Skips it unless some entity passes the filter `F`. A [`Changed`](crate::Changed) in that passes
    /// what others have written since it last ran without a failure, and at first everything.
    pub fn requires<F: QueryFilter + InSchema<S>>(self) -> Self {
        let passes =
            |world: &World<S>, since| !world.view_filtered::<(), F>().since(since).is_empty();
        if !(F::FILTERS_CHANGES || F::BRANCHES_ON_CHANGES) {
            return self.demand(Note::Requires(passes));
        }
        self.0.settings.note_runs = Some(super::turn::note_runs);
        self.note(Note::Since([0; 2]))
            .demand(Note::Requires(passes))
    }

    /// Makes [`Schedule::next_work`] count it as having work while `condition` holds, such as that an
    /// [`Inbox`](crate::Inbox) is not empty.
    pub fn wake_if(self, condition: fn(&World<S>) -> bool) -> Self {
        self.note(Note::WakeIf(condition))
    }

    /// Calls `hook` at the start of the first run that it is part of, before any system.
    pub fn on_create(self, hook: fn(&mut World<S>)) -> Self {
        self.note(Note::OnCreate(hook))
    }

    /// Calls `hook` in [`Schedule::destroy`].
    pub fn on_destroy(self, hook: fn(&mut World<S>)) -> Self {
        self.note(Note::OnDestroy(hook))
    }

    /// Keeps it on the core that runs the schedule.
    pub fn on_main_core(self) -> Self {
        self.set("cores", |node| {
            node.pinned = true;
            true
        })
    }
}

crate::util::opaque_format!([S: Schema, E] Entry<'_, S, E>, "Entry");
