//! A checked tree.

use ecs_nostd::Schema;

use super::branch::Branch;
use super::{Context, MAX_DEPTH, Mind, State, Trigger};
use crate::Error;

/// Runs first in each run of a tree, to bring up to date what conditions and tasks read.
pub type Evaluator<S> = fn(&mut Context<'_, S>) -> Result<(), Error>;

/// States whose names and transitions have been checked, and their evaluators.
pub struct Tree<S: Schema> {
    pub(super) root: &'static State<S>,
    pub(super) evaluators: &'static [Evaluator<S>],
}

opaque_format!([S: Schema] Tree<S>, "Tree");

/// What is wrong with the last state of a branch.
const fn fault<S: Schema>(
    root: &State<S>,
    branch: Branch,
    state: &State<S>,
) -> Option<&'static str> {
    if state.has_repeat {
        return Some("it is given its condition, tasks, transitions or children twice");
    }
    if state.children.len() > u8::MAX as usize {
        return Some("it has more than 255 children");
    }
    if branch.len() == MAX_DEPTH && !state.children.is_empty() {
        return Some("its children are more than six deep");
    }
    if let Some(first) = Branch::named(root, state.name)
        && first.shared(&branch) < branch.len()
    {
        return Some("another state has its name");
    }
    let mut rest = state.transitions;
    while let [transition, later @ ..] = rest {
        if transition.has_repeat {
            return Some("it has a transition with two conditions");
        }
        if let Some(target) = transition.target
            && Branch::named(root, target).is_none()
        {
            return Some("it has a transition to a state that the tree does not have");
        }
        if let Trigger::After(delay) = transition.trigger
            && delay > i32::MAX as u32
        {
            return Some("it has a delay of 2^31 ticks or more");
        }
        rest = later;
    }
    None
}

impl<S: Schema> Tree<S> {
    /// For a constant.
    ///
    /// # Panics
    ///
    /// Where [`try_new`](Self::try_new) fails, which in a constant fails the build.
    pub const fn new(root: &'static State<S>) -> Self {
        match Self::try_new(root) {
            Ok(tree) => tree,
            Err(Error::InvalidState { fault, .. }) => panic!("{}", fault),
            Err(_) => panic!("the tree is not valid"),
        }
    }

    /// Checks the states.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidState`] for the first that is too deep or too wide, repeats a name, or has a
    /// transition to no state.
    pub const fn try_new(root: &'static State<S>) -> Result<Self, Error> {
        let mut at = Some(Branch::ROOT);
        while let Some(branch) = at
            && let Some(state) = branch.last(root)
        {
            if let Some(fault) = fault(root, branch, state) {
                return Err(Error::InvalidState {
                    state: state.name,
                    fault,
                });
            }
            at = branch.next(root);
        }
        Ok(Self {
            root,
            evaluators: &[],
        })
    }

    /// The same with these evaluators, for a constant.
    ///
    /// # Panics
    ///
    /// If it has some already, which in a constant fails the build.
    pub const fn evaluators(mut self, evaluators: &'static [Evaluator<S>]) -> Self {
        assert!(
            self.evaluators.is_empty(),
            "a tree is given evaluators twice"
        );
        self.evaluators = evaluators;
        self
    }

    /// The names of the states that `mind` is in, from the root down.
    pub fn active(&self, mind: &Mind) -> impl Iterator<Item = &'static str> + use<S> {
        let (root, branch) = (self.root, mind.active);
        (0..MAX_DEPTH).map_while(move |depth| Some(branch.state(root, depth)?.name))
    }
}
