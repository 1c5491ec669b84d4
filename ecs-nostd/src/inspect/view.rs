//! A world as it is offered to the service, and the interface without its schema.

use super::protocol::{Place, Refusal, Request};
use super::save::Saving;
use super::{AnyInbox, Insertable, Notice};
use crate::entity::Entity;
use crate::error::Error;
use crate::schedule::Schedule;
use crate::schema::Schema;
use crate::snapshot::item::Role;
use crate::snapshot::output::Output;
use crate::snapshot::save::Scope;
use crate::snapshot::{Catalog, Item, Type};
use crate::world::World;

type OnNotice<'v, S> = &'v mut dyn FnMut(&World<S>, Notice);

/// A world that is offered to an [`Inspector`](super::Inspector) for one poll. The host can read the
/// values that the catalog lists, and sees of the others only who has them.
pub struct View<'v, S: Schema, E: 'static = Error> {
    pub(super) name: &'v str,
    pub(super) world: &'v mut World<S>,
    pub(super) catalog: &'v Catalog<S>,
    pub(super) schedule: Option<&'v mut Schedule<S, E>>,
    pub(super) inboxes: &'v [(&'v str, &'v dyn AnyInbox)],
    pub(super) insertable: &'v [Insertable<S>],
    on_notice: Option<OnNotice<'v, S>>,
}

crate::util::opaque_format!([S: Schema, E] View<'_, S, E>, "View");

impl<'v, S: Schema> View<'v, S> {
    /// The host picks among several by their names.
    pub fn new(name: &'v str, world: &'v mut World<S>, catalog: &'v Catalog<S>) -> Self {
        Self {
            name,
            world,
            catalog,
            schedule: None,
            inboxes: &[],
            insertable: &[],
            on_notice: None,
        }
    }

    /// Shows its systems too.
    #[must_use]
    pub fn with_schedule<E>(self, schedule: &'v mut Schedule<S, E>) -> View<'v, S, E> {
        View {
            name: self.name,
            world: self.world,
            catalog: self.catalog,
            schedule: Some(schedule),
            inboxes: self.inboxes,
            insertable: self.insertable,
            on_notice: self.on_notice,
        }
    }
}

impl<'v, S: Schema, E> View<'v, S, E> {
    /// Has `callback` told of the entity that the host selects, and of the changes that it has asked to
    /// trace. It can log those, or light up the thing that the entity stands for.
    #[must_use]
    pub fn on_notice(mut self, callback: &'v mut impl FnMut(&World<S>, Notice)) -> Self {
        self.on_notice = Some(callback);
        self
    }

    /// Shows how full these inboxes have been, and what they have refused, each under its name.
    #[must_use]
    pub fn with_inboxes(mut self, inboxes: &'v [(&'v str, &'v dyn AnyInbox)]) -> Self {
        self.inboxes = inboxes;
        self
    }

    /// Lets a host that [may edit](super::Inspector::allow_edits) spawn, insert and remove these
    /// components. Each links the code for its type, which is why they are listed.
    #[must_use]
    pub fn with_insertable(mut self, components: &'v [Insertable<S>]) -> Self {
        self.insertable = components;
        self
    }

    /// The item that saves a member.
    pub(super) fn item(&self, member: u8) -> Option<&'static Item<S>> {
        let mut items = self.catalog.items().map(|(_, item)| item);
        items.find(|item| item.role == Role::Current && item.id == member && item.ty.is_some())
    }

    pub(super) fn member_name(&self, member: u8) -> Option<&'static str> {
        let listed = self.item(member).map(|item| item.name);
        listed.or(S::NAMES.get(usize::from(member)).copied())
    }
}

/// A [`View`] of any schema.
#[expect(private_bounds, reason = "it is sealed")]
pub trait Inspect: Subject {}

impl<S: Schema, E> Inspect for View<'_, S, E> {}

pub(crate) trait Subject {
    /// A frame has `room` bytes for the answer.
    fn answer(
        &mut self,
        request: Request<'_>,
        room: usize,
        out: &mut Output<'_>,
    ) -> Result<(), Refusal>;
    /// Writes a value, and returns its type.
    fn value(
        &self,
        member: u8,
        place: Place,
        out: &mut Output<'_>,
    ) -> Result<&'static Type, Refusal>;
    /// Those of the system at a position, or of all. It wraps.
    fn failures(&mut self, system: Option<u16>) -> Result<u32, Refusal>;
    fn start_save(&self) -> Result<Saving, Refusal>;
    /// Writes at most `room` bytes.
    fn continue_save(
        &self,
        saving: &mut Saving,
        room: usize,
        out: &mut Output<'_>,
    ) -> Result<(), Refusal>;

    fn takes_notices(&self) -> bool;
    fn notify(&mut self, notice: Notice);
    fn entity_in(&self, slot: u32) -> Option<Entity>;
    fn members(&self) -> usize;
    fn name_of(&self, member: u8) -> &'static str;
    /// Stands for the state of an entity's member, or without one of its own bits, if it has that.
    fn digest(&self, entity: Entity, member: Option<u8>) -> Option<u32>;
}

impl<S: Schema, E> Subject for View<'_, S, E> {
    fn answer(
        &mut self,
        request: Request<'_>,
        room: usize,
        out: &mut Output<'_>,
    ) -> Result<(), Refusal> {
        match request {
            Request::Set(member, place, value) => self.set(member, place, value),
            Request::SetEnabled(member, entity, enabled) => {
                self.set_enabled(member, entity, enabled)
            }
            Request::Insert(member, entity, value) => {
                out.write(&(self.insertable(member)?.insert)(
                    self.world, entity, value,
                )?);
                Ok(())
            }
            Request::Remove(member, entity) => {
                (self.insertable(member)?.remove)(self.world, entity)
            }
            Request::Despawn(entity) => Ok(self.world.despawn(entity)?),
            Request::Select(_) if !self.takes_notices() => Err(Refusal::NoCallback),
            Request::Select(entity) => {
                entity.map(|entity| self.row_of(entity)).transpose()?;
                self.notify(Notice::Selected(entity));
                Ok(())
            }
            _ => self.read(request, room, out),
        }
    }

    fn value(
        &self,
        member: u8,
        place: Place,
        out: &mut Output<'_>,
    ) -> Result<&'static Type, Refusal> {
        let (item, ends) = self.locate(member, place)?;
        self.encode(item, ends, out)
            .and(item.ty)
            .ok_or(Refusal::Missing)
    }

    fn failures(&mut self, system: Option<u16>) -> Result<u32, Refusal> {
        let schedule = self.schedule.as_mut().ok_or(Refusal::NoSchedule)?;
        schedule.failures_at(system).ok_or(Refusal::Missing)
    }

    fn start_save(&self) -> Result<Saving, Refusal> {
        let is_still = !self.world.has_commands();
        is_still
            .then(|| Saving::new(self.world.store.version))
            .ok_or(Refusal::Moving)
    }

    fn continue_save(
        &self,
        saving: &mut Saving,
        room: usize,
        out: &mut Output<'_>,
    ) -> Result<(), Refusal> {
        saving.advance(Scope::whole(self.catalog, &self.world.store), room, out)
    }

    fn takes_notices(&self) -> bool {
        self.on_notice.is_some()
    }

    fn notify(&mut self, notice: Notice) {
        if let Some(callback) = &mut self.on_notice {
            callback(self.world, notice);
        }
    }

    fn entity_in(&self, slot: u32) -> Option<Entity> {
        self.world.store.row_ref(slot).map(|row| row.entity())
    }

    fn members(&self) -> usize {
        S::SHAPES.len()
    }

    fn name_of(&self, member: u8) -> &'static str {
        self.member_name(member).unwrap_or_default()
    }

    fn digest(&self, entity: Entity, member: Option<u8>) -> Option<u32> {
        self.state_digest(entity, member)
    }
}
