//! What holds the firmware's ticks: a pause, steps and a breakpoint, for as long as the host is there.

use super::protocol::{Comparison, Field, MAX_PATH_BYTES, Place, Refusal, Trigger};
use super::{Inspect, field};
use crate::snapshot::Type;
use crate::snapshot::output::Output;

/// The lease of a host that has named none.
const FIRST_LEASE: u32 = 1024;

pub(super) struct Ticks {
    /// While it is paused, the steps that are left.
    pub steps: Option<u32>,
    /// The ticks that have been due, and those of them that have run. Both wrap.
    pub due: u32,
    pub run: u32,
    /// How many may be due without a word from the host, and how many have been.
    pub lease: u32,
    pub unheard: u32,
    pub breakpoint: Option<Breakpoint>,
    /// Whether the pause is that of the last breakpoint.
    pub is_hit: bool,
}

impl Ticks {
    pub const RUNNING: Self = Self {
        steps: None,
        due: 0,
        run: 0,
        lease: FIRST_LEASE,
        unheard: 0,
        breakpoint: None,
        is_hit: false,
    };

    pub fn should_tick(&mut self) -> bool {
        if self.unheard >= self.lease {
            self.resume();
        }
        self.unheard = self.unheard.saturating_add(1);
        let runs = self.steps != Some(0);
        self.steps = self.steps.map(|steps| steps.saturating_sub(1));
        self.due = self.due.wrapping_add(1);
        self.run = self.run.wrapping_add(runs.into());
        runs
    }

    pub fn resume(&mut self) {
        (self.steps, self.breakpoint, self.is_hit) = (None, None, false);
    }

    /// Pauses if the breakpoint is reached, which ends it.
    #[inline(never)]
    pub fn watch<const FRAME: usize>(&mut self, worlds: &mut [&mut dyn Inspect]) {
        if let Some(breakpoint) = &self.breakpoint
            && let Some(world) = worlds.get_mut(usize::from(breakpoint.world))
            && breakpoint.is_reached::<FRAME>(*world)
        {
            (self.steps, self.breakpoint, self.is_hit) = (Some(0), None, true);
        }
    }
}

pub(super) struct Breakpoint {
    world: u8,
    on: On,
}

enum On {
    /// Another count of failures than this.
    Failure(Option<u16>, u32),
    Value {
        member: u8,
        place: Place,
        path: heapless::Vec<u8, MAX_PATH_BYTES, u8>,
        comparison: Comparison,
        rank: u64,
    },
}

impl Breakpoint {
    pub fn new<const FRAME: usize>(
        index: u8,
        world: &mut dyn Inspect,
        trigger: Trigger<'_>,
    ) -> Result<Self, Refusal> {
        let on = match trigger {
            Trigger::Failure(system) => On::Failure(system, world.failures(system)?),
            Trigger::Value(field, comparison, bytes) => On::Value {
                member: field.member,
                place: field.place,
                path: field.path.try_into().map_err(|_| Refusal::Full)?,
                comparison,
                rank: with_field::<FRAME, _>(world, field, |_, ty, _| field::rank(ty, bytes))?
                    .ok_or(Refusal::BadValue)?,
            },
        };
        Ok(Self { world: index, on })
    }

    fn is_reached<const FRAME: usize>(&self, world: &mut dyn Inspect) -> bool {
        match self.on {
            On::Failure(system, before) => world.failures(system).is_ok_and(|now| now != before),
            On::Value {
                member,
                place,
                ref path,
                comparison,
                rank,
            } => {
                let field = Field {
                    member,
                    place,
                    path,
                };
                let now =
                    with_field::<FRAME, _>(world, field, |_, ty, [_, own, _]| field::rank(ty, own));
                now.is_ok_and(|now| comparison.holds(now.map(|now| now.cmp(&rank))))
            }
        }
    }
}

/// Lends the type of a field, and the bytes of its value before, of and after it.
#[inline(never)]
pub(super) fn with_field<const FRAME: usize, R>(
    world: &mut dyn Inspect,
    field: Field<'_>,
    work: impl FnOnce(&mut dyn Inspect, &'static Type, [&[u8]; 3]) -> R,
) -> Result<R, Refusal> {
    let mut value = heapless::Vec::<u8, FRAME>::new();
    let mut sink = |more: &[u8]| _ = value.extend_from_slice(more);
    let (ty, len) = Output::through(&mut sink, |out| world.value(field.member, field.place, out));
    let ty = ty?;
    if len > FRAME {
        return Err(Refusal::Full);
    }
    let parts = field::find(ty, &value, field.path).and_then(|(ty, own)| {
        let (before, after) = (value.get(..own.start)?, value.get(own.end..)?);
        Some((ty, [before, value.get(own)?, after]))
    });
    let (ty, parts) = parts.ok_or(Refusal::NoSuchField)?;
    Ok(work(world, ty, parts))
}
