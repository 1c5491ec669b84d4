//! One run of one entity's tree.

use ecs_nostd::{Entity, Schema, Signal, World};

use super::branch::Branch;
use super::{Condition, Context, Mind, State, Status, Task, Transition, Tree, Trigger};
use crate::Error;

/// The most transitions in one run. A tree that has more to take goes on in the next frame.
/// While a state loops so, the transitions above it are reached only by a completion above it.
pub const MAX_TRANSITIONS: usize = 8;

/// The longest time in a state that is told apart.
const AGES: u32 = i32::MAX as u32;

/// A state that a task has completed.
#[derive(Clone, Copy)]
struct Completion {
    depth: usize,
    status: Status,
}

/// The states that are to be active, and how many of the present ones stay.
struct Move {
    to: Branch,
    kept: usize,
    /// Whether it is what a completion leads to.
    is_by_completion: bool,
}

struct Run<'w, S: Schema> {
    root: &'static State<S>,
    context: Context<'w, S>,
    mind: &'w mut Mind,
    now: u32,
    result: Result<(), Error>,
}

type Call<S> = fn(&dyn Task<S>, &mut Context<'_, S>) -> Result<Status, Error>;

/// Runs `tree` for `entity`, whose mind has been copied out. Returns the first error of a task.
pub(super) fn run<S: Schema>(
    tree: &Tree<S>,
    world: &mut World<S>,
    entity: Entity,
    mind: &mut Mind,
    now: u32,
) -> Result<(), Error> {
    let context = Context {
        world,
        entity,
        cues: core::mem::take(&mut mind.cues),
        elapsed: 0,
        wake: None,
    };
    let mut run = Run {
        root: tree.root,
        context,
        mind,
        now,
        result: Ok(()),
    };
    for evaluate in tree.evaluators {
        run.context.elapsed = run.age(0);
        if run.is_alive() {
            run.result = run.result.and(evaluate(&mut run.context));
        }
    }
    run.settle();
    run.schedule();
    run.result
}

impl<S: Schema> Run<'_, S> {
    fn is_alive(&self) -> bool {
        self.context.world.contains(self.context.entity)
    }

    fn holds(&self, condition: Option<Condition<S>>) -> bool {
        condition.is_none_or(|holds| holds(self.context.world, self.context.entity))
    }

    fn age(&self, depth: usize) -> u32 {
        let entered = self
            .mind
            .entered
            .get(depth)
            .filter(|_| depth < self.mind.active.len());
        entered.map_or(0, |entered| self.now.wrapping_sub(*entered))
    }

    fn call(&mut self, task: &dyn Task<S>, depth: usize, call: Call<S>) -> Status {
        if !self.is_alive() {
            return Status::Running;
        }
        self.context.elapsed = self.age(depth);
        call(task, &mut self.context).unwrap_or_else(|error| {
            self.result = self.result.and(Err(error));
            Status::Failed
        })
    }

    /// Calls every task from `first` down, so that each can ask for its wake-up.
    fn call_down(&mut self, first: usize, call: Call<S>) -> Option<Completion> {
        let mut completion = None;
        for depth in first..self.mind.active.len() {
            for &task in self.mind.active.state(self.root, depth)?.tasks {
                let status = self.call(task, depth, call);
                completion = completion
                    .or((status != Status::Running).then_some(Completion { depth, status }));
            }
        }
        completion
    }

    /// The way to the first leaf from `target` down that can be entered.
    fn select(&self, target: Branch) -> Option<Move> {
        let above = target.len().saturating_sub(1);
        let kept = target.shared(&self.mind.active).min(above);
        if !(kept..above).all(|depth| {
            target
                .state(self.root, depth)
                .is_some_and(|state| self.holds(state.condition))
        }) {
            return None;
        }
        let mut at = target;
        // Each round moves on in depth-first order.
        loop {
            let state = at.last(self.root)?;
            at = match (self.holds(state.condition), state.children) {
                (true, []) => {
                    return Some(Move {
                        to: at,
                        kept,
                        is_by_completion: false,
                    });
                }
                (true, _) => at.deeper()?,
                (false, _) => at.beside(self.root, target.len())?,
            };
        }
    }

    fn is_triggered(
        &self,
        transition: &Transition<S>,
        depth: usize,
        completion: Option<Completion>,
    ) -> bool {
        let status = completion
            .filter(|done| depth <= done.depth)
            .map(|done| done.status);
        let is_due = match transition.trigger {
            Trigger::Succeeded => status == Some(Status::Succeeded),
            Trigger::Failed => status == Some(Status::Failed),
            Trigger::Completed => status.is_some(),
            Trigger::Cue(cue) => self.context.has(cue),
            Trigger::After(delay) => self.age(depth) >= delay,
            Trigger::Always => true,
        };
        is_due && self.holds(transition.condition)
    }

    fn choose(&mut self, completion: Option<Completion>) -> Option<Move> {
        let end = Move {
            to: Branch::EMPTY,
            kept: 0,
            is_by_completion: false,
        };
        for depth in (0..self.mind.active.len()).rev() {
            for transition in self.mind.active.state(self.root, depth)?.transitions {
                if !self.is_triggered(transition, depth, completion) {
                    continue;
                }
                let Some(name) = transition.target else {
                    return Some(end);
                };
                // These triggers outlast a move within their state, and would repeat it without end.
                let is_lasting = matches!(transition.trigger, Trigger::After(_) | Trigger::Always);
                let is_there = |target: &Branch| {
                    target.len() > depth + 1 && target.shared(&self.mind.active) == target.len()
                };
                if let Some(mut next) = Branch::named(self.root, name)
                    .filter(|target| !(is_lasting && is_there(target)))
                    .and_then(|target| self.select(target))
                {
                    match transition.trigger {
                        Trigger::Cue(cue) => self.context.cues &= !cue.mask(),
                        _ => next.is_by_completion = !is_lasting,
                    }
                    return Some(next);
                }
            }
        }
        completion.map(|_| end)
    }

    fn take(&mut self, Move { to, kept, .. }: Move) -> Option<Completion> {
        for depth in (kept..self.mind.active.len()).rev() {
            for &task in self.mind.active.state(self.root, depth)?.tasks.iter().rev() {
                self.call(task, depth, |task, context| {
                    task.exit(context).map(|()| Status::Running)
                });
            }
        }
        self.mind.active = to;
        self.mind
            .entered
            .iter_mut()
            .skip(kept)
            .for_each(|entered| *entered = self.now);
        self.call_down(kept, |task, context| task.enter(context))
    }

    fn settle(&mut self) {
        // A mind from a snapshot may name a leaf that the tree no longer has.
        let is_under_way = self
            .mind
            .active
            .last(self.root)
            .is_some_and(|state| state.children.is_empty());
        let mut completion = if is_under_way {
            let unhandled = self
                .mind
                .unhandled
                .take()
                .map(|(depth, status)| Completion {
                    depth: depth.into(),
                    status,
                });
            let ticked = self.call_down(0, |task, context| task.tick(context));
            unhandled
                .filter(|old| ticked.is_none_or(|new| old.depth <= new.depth))
                .or(ticked)
        } else {
            self.mind.active = Branch::EMPTY;
            let Some(start) = self.is_alive().then(|| self.select(Branch::ROOT)).flatten() else {
                self.mind.status = Status::Failed;
                return;
            };
            self.take(start)
        };
        for taken in 0..=MAX_TRANSITIONS {
            let cues = self.context.cues;
            let Some(next) = self.is_alive().then(|| self.choose(completion)).flatten() else {
                return;
            };
            if next.to == Branch::EMPTY {
                self.mind.status = completion.map_or(Status::Succeeded, |done| done.status);
                self.take(next);
                return;
            }
            if taken == MAX_TRANSITIONS {
                // The next run finds the same transition.
                (self.mind.cues, self.mind.unhandled) =
                    (cues, completion.map(|done| (done.depth as u8, done.status)));
                return self.context.wake_after(0);
            }
            // A state that stays is still complete, and its task will not ask for another run.
            let left = completion.filter(|done| !next.is_by_completion && done.depth < next.kept);
            completion = left.or(self.take(next));
        }
    }

    /// Sets the time of the next run.
    fn schedule(&mut self) {
        for depth in 0..self.mind.active.len() {
            let age = self.age(depth);
            for transition in self
                .mind
                .active
                .state(self.root, depth)
                .into_iter()
                .flat_map(|state| state.transitions)
            {
                if let Trigger::After(delay) = transition.trigger
                    && delay > age
                {
                    self.context.wake_after(delay - age);
                }
            }
            if let Some(entered) = self.mind.entered.get_mut(depth) {
                *entered = self.now.wrapping_sub(age.min(AGES));
            }
        }
        self.mind.due = self
            .context
            .wake
            .map(|ticks| self.now.wrapping_add(ticks))
            .into();
    }
}
