//! The parts of a tree.

use ecs_nostd::{Entity, Schema, World};

use super::Task;
use crate::Cue;

/// A test of an entity.
pub type Condition<S> = fn(&World<S>, Entity) -> bool;

/// When a transition is tried.
///
/// `After` and `Always` do not lead to a state below their own while that is active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Trigger {
    /// A task of its state, or of one below, has succeeded.
    Succeeded,
    /// One has failed.
    Failed,
    /// Either.
    Completed,
    /// The entity was sent this cue. A transition that is taken uses it up.
    Cue(Cue),
    /// Its state has been active for so many ticks of the `Clock`, fewer than 2³¹.
    After(u32),
    /// In every run, which is for one with [a condition](Transition::when).
    Always,
}

/// A way out of a state.
pub struct Transition<S: Schema> {
    pub(super) target: Option<&'static str>,
    pub(super) trigger: Trigger,
    pub(super) condition: Option<Condition<S>>,
    /// Whether a setting has been given twice, which makes its tree invalid.
    pub(super) has_repeat: bool,
}

opaque_format!([S: Schema] Transition<S>, "Transition");

impl<S: Schema> Transition<S> {
    /// To the state of this name.
    pub const fn to(target: &'static str, trigger: Trigger) -> Self {
        Self {
            target: Some(target),
            trigger,
            condition: None,
            has_repeat: false,
        }
    }

    /// Out of the tree, which then ends as succeeded, unless a task has just failed.
    pub const fn end(trigger: Trigger) -> Self {
        Self {
            target: None,
            trigger,
            condition: None,
            has_repeat: false,
        }
    }

    /// The same, but only if `condition` holds. A change that it looks for must come with a cue.
    pub const fn when(mut self, condition: Condition<S>) -> Self {
        self.has_repeat |= self.condition.is_some();
        self.condition = Some(condition);
        self
    }
}

/// A state, with those below it.
pub struct State<S: Schema> {
    pub(super) name: &'static str,
    pub(super) condition: Option<Condition<S>>,
    /// Whether a setting has been given twice, which makes its tree invalid.
    pub(super) has_repeat: bool,
    pub(super) tasks: &'static [&'static dyn Task<S>],
    pub(super) transitions: &'static [Transition<S>],
    pub(super) children: &'static [Self],
}

opaque_format!([S: Schema] State<S>, "State");

impl<S: Schema> State<S> {
    /// A leaf that does nothing. No other state of its tree may have its name.
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            condition: None,
            has_repeat: false,
            tasks: &[],
            transitions: &[],
            children: &[],
        }
    }

    /// The same, but it can be entered only if `condition` holds.
    pub const fn enter_if(mut self, condition: Condition<S>) -> Self {
        self.has_repeat |= self.condition.is_some();
        self.condition = Some(condition);
        self
    }

    /// The same with these tasks, which run side by side.
    pub const fn tasks(mut self, tasks: &'static [&'static dyn Task<S>]) -> Self {
        self.has_repeat |= !self.tasks.is_empty();
        self.tasks = tasks;
        self
    }

    /// The same with these transitions, which are tried in order.
    pub const fn transitions(mut self, transitions: &'static [Transition<S>]) -> Self {
        self.has_repeat |= !self.transitions.is_empty();
        self.transitions = transitions;
        self
    }

    /// The same with up to 255 states below it, of which the first that can be entered is.
    pub const fn children(mut self, children: &'static [Self]) -> Self {
        self.has_repeat |= !self.children.is_empty();
        self.children = children;
        self
    }
}
