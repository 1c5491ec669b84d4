//! What a state does.

use ecs_nostd::{Entity, Schema, Signal, World};

use crate::{Cue, Error};

/// How a task or a tree stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub enum Status {
    /// It goes on.
    Running,
    /// It is done.
    Succeeded,
    /// It has given up.
    Failed,
}

/// What a task or an evaluator works with.
pub struct Context<'w, S: Schema> {
    /// The world. A task may despawn its entity, which ends the run with no exits. If it changes
    /// the entity's own `Mind`, that takes the place of what the run would have left there.
    pub world: &'w mut World<S>,
    pub(super) entity: Entity,
    pub(super) cues: u32,
    pub(super) elapsed: u32,
    /// The ticks until the next run.
    pub(super) wake: Option<u32>,
}

opaque_format!([S: Schema] Context<'_, S>, "Context");

impl<S: Schema> Context<'_, S> {
    /// Whose tree this is.
    pub const fn entity(&self) -> Entity {
        self.entity
    }

    /// Whether it has been sent `cue` since its last run.
    pub fn has(&self, cue: Cue) -> bool {
        self.cues & cue.mask() != 0
    }

    /// The ticks of the `Clock` since the task's state was entered, or for an evaluator the root.
    pub const fn elapsed(&self) -> u32 {
        self.elapsed
    }

    /// Runs the tree again within so many ticks, in a later frame. Each run forgets the wishes of
    /// the one before, so ask again in `tick`.
    pub fn wake_after(&mut self, ticks: u32) {
        self.wake = Some(self.wake.unwrap_or(i32::MAX as u32).min(ticks));
    }
}

/// Something that a state does. It is a constant, so it keeps what it needs in the entity's
/// components.
///
/// An error counts as a failure, and the system reports it. Each `enter` is followed by one `exit`,
/// unless the entity is despawned or its `Mind` replaced.
pub trait Task<S: Schema>: Sync {
    /// Its state is entered.
    ///
    /// # Errors
    ///
    /// Any.
    fn enter(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        self.tick(context)
    }

    /// The tree runs, and its state has been active since an earlier run.
    ///
    /// # Errors
    ///
    /// Any.
    fn tick(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        _ = context;
        Ok(Status::Running)
    }

    /// Its state is left.
    ///
    /// # Errors
    ///
    /// Any.
    fn exit(&self, context: &mut Context<'_, S>) -> Result<(), Error> {
        _ = context;
        Ok(())
    }
}

/// A function is a task that is called on entering, and on each tick.
impl<S: Schema, F: Fn(&mut Context<'_, S>) -> Result<Status, Error> + Sync> Task<S> for F {
    fn tick(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        self(context)
    }
}
