//! Where an entity is in its tree.

use ecs_nostd::Component;

use super::branch::Branch;
use super::{MAX_DEPTH, Status};
use crate::template::Trait;

/// Makes an entity run a tree. Insert a new one to start again.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Mind {
    pub(super) tree: u8,
    pub(super) status: Status,
    pub(super) active: Branch,
    /// When each active state was entered.
    pub(super) entered: [u32; MAX_DEPTH],
    /// Those that it has been sent since its last run.
    pub(super) cues: u32,
    /// The depth and the status of a completion for which the last run had no transition left.
    pub(super) unhandled: Option<(u8, Status)>,
    /// When it is to run next.
    pub(super) due: Alarm,
}

stored_as! {
    Option<u32> = "Option<u32>";
    /// A time of the clock or none, which needs no alignment.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Alarm(Option<[u8; 4]>);
}

impl Alarm {
    #[inline]
    pub fn time(self) -> Option<u32> {
        self.0.map(u32::from_ne_bytes)
    }
}

impl From<Option<u32>> for Alarm {
    #[inline]
    fn from(time: Option<u32>) -> Self {
        Self(time.map(u32::to_ne_bytes))
    }
}

impl From<Alarm> for Option<u32> {
    fn from(alarm: Alarm) -> Self {
        alarm.time()
    }
}

impl Mind {
    /// For the tree with this index among those of [`Minds`](super::Minds). It starts in the next
    /// frame.
    pub const fn new(tree: u8) -> Self {
        Self {
            tree,
            status: Status::Running,
            active: Branch::EMPTY,
            entered: [0; MAX_DEPTH],
            cues: 0,
            unhandled: None,
            due: Alarm(None),
        }
    }

    /// The index of its tree.
    pub const fn tree(&self) -> u8 {
        self.tree
    }

    /// Whether the tree has ended, and how. One with no state that can be entered has failed.
    pub const fn status(&self) -> Status {
        self.status
    }

    /// Converts how long before or after `now` each of its times is to another rate of the clock.
    pub(super) fn convert_times(&mut self, now: u32, convert: impl Fn(u32) -> u32) {
        for entered in &mut self.entered {
            *entered = now.wrapping_sub(convert(now.wrapping_sub(*entered)));
        }
        if let Some(due) = self.due.time()
            && let Ok(left) = u32::try_from(due.wrapping_sub(now).cast_signed())
        {
            self.due = Some(now.wrapping_add(convert(left))).into();
        }
    }
}

/// The trait of what runs the tree with this index.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Thinks(pub u8);

impl Trait for Thinks {
    type Components = (Mind,);
    type Shared = ();
    type Requires = ();

    fn build(&self) -> (Self::Components, ()) {
        ((Mind::new(self.0),), ())
    }
}
