//! Finding the way in a tree, with no recursion.

use ecs_nostd::Schema;

use super::State;

/// The most states that can be active at once, the root included.
pub const MAX_DEPTH: usize = 6;

/// The states from the root down to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub(super) struct Branch {
    /// Which child each is of the one before. The root, and each place beyond the last, has 0.
    turns: [u8; MAX_DEPTH],
    length: u8,
}

impl Branch {
    pub const EMPTY: Self = Self {
        turns: [0; MAX_DEPTH],
        length: 0,
    };
    pub const ROOT: Self = Self {
        length: 1,
        ..Self::EMPTY
    };

    pub const fn len(&self) -> usize {
        if self.length as usize > MAX_DEPTH {
            MAX_DEPTH
        } else {
            self.length as usize
        }
    }

    /// Its state at `depth`, where that of the root is 0.
    pub const fn state<'t, S: Schema>(
        &self,
        root: &'t State<S>,
        depth: usize,
    ) -> Option<&'t State<S>> {
        if depth >= self.len() {
            return None;
        }
        let (mut state, mut at) = (root, 1);
        while at <= depth && at < MAX_DEPTH {
            let turn = self.turns[at] as usize;
            if turn >= state.children.len() {
                return None;
            }
            (state, at) = (&state.children[turn], at + 1);
        }
        Some(state)
    }

    pub const fn last<'t, S: Schema>(&self, root: &'t State<S>) -> Option<&'t State<S>> {
        self.state(root, self.len().wrapping_sub(1))
    }

    /// On to the first child, whether or not there is one.
    pub const fn deeper(mut self) -> Option<Self> {
        let length = self.len();
        if length >= MAX_DEPTH {
            return None;
        }
        (self.turns[length], self.length) = (0, length as u8 + 1);
        Some(self)
    }

    /// The next in depth-first order that is not below this one, and still has its first `kept` states.
    pub const fn beside<S: Schema>(mut self, root: &State<S>, kept: usize) -> Option<Self> {
        while self.len() > kept && self.len() > 1 {
            let last = self.len() - 1;
            self.turns[last] = self.turns[last].wrapping_add(1);
            if self.turns[last] != 0 && self.last(root).is_some() {
                return Some(self);
            }
            (self.turns[last], self.length) = (0, last as u8);
        }
        None
    }

    /// The next of the whole tree, in depth-first order.
    pub const fn next<S: Schema>(self, root: &State<S>) -> Option<Self> {
        match self.deeper() {
            Some(child) if child.last(root).is_some() => Some(child),
            _ => self.beside(root, 1),
        }
    }

    /// The one to the first state with this name.
    pub const fn named<S: Schema>(root: &State<S>, name: &str) -> Option<Self> {
        let mut at = Some(Self::ROOT);
        while let Some(branch) = at {
            if let Some(state) = branch.last(root)
                && is_same(state.name.as_bytes(), name.as_bytes())
            {
                break;
            }
            at = branch.next(root);
        }
        at
    }

    /// How many states it shares with `other`.
    pub const fn shared(&self, other: &Self) -> usize {
        let mut count = 0;
        while count < self.len() && count < other.len() && self.turns[count] == other.turns[count] {
            count += 1;
        }
        count
    }
}

const fn is_same(mut a: &[u8], mut b: &[u8]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b)
        && *x == *y
    {
        (a, b) = (a_rest, b_rest);
    }
    a.is_empty()
}
