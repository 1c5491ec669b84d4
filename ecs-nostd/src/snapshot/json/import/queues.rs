//! The pending signals and the timers of a scene.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::items::Section;
use super::{Import, elements, members};
use crate::Schema;
use crate::snapshot::Form;
use crate::snapshot::format::Record;
use crate::snapshot::json::Description;
use crate::snapshot::json::encode::append;
use crate::snapshot::json::syntax::{Parsed, Span};

impl<S: Schema> Import<'_, S> {
    pub(super) fn queues<'t>(&mut self, signals: Option<Span<'t>>) -> Parsed<'t, ()> {
        let mut written = BTreeMap::new();
        for member in members(signals)? {
            if let Some(forms) = self
                .items
                .find(Section::Signals, &member.name, member.key)?
            {
                written.insert(forms.first().number, (&forms.first().ty, member.value));
            }
        }
        for (item, _) in self.items.current(Section::Signals) {
            self.used.insert(item);
            match written.get(&item) {
                Some(&(ty, queue)) => self.queue(item, ty, queue)?,
                None => append(&mut self.records, &Record::Queue { item, now: None }),
            }
        }
        Ok(())
    }

    fn queue<'t>(&mut self, item: u8, ty: &Description, queue: Span<'t>) -> Parsed<'t, ()> {
        let [now, pending, timers] = queue.keys(["now", "pending", "timers"])?;
        let now = now.map(Span::unsigned).transpose()?;
        append(&mut self.records, &Record::Queue { item, now });
        for signal in elements(pending)? {
            let [entity, names] = signal.keys(["entity", "names"])?;
            let entity = self.slots.entity(signal.needs("entity", entity)?)?;
            append(
                &mut self.records,
                &Record::Signal {
                    entity,
                    names: mask(ty, signal, names)?,
                },
            );
        }
        let mut sorted = Vec::new();
        for timer in elements(timers)? {
            let [entity, names, due] = timer.keys(["entity", "names", "due"])?;
            let entity = self.slots.entity(timer.needs("entity", entity)?)?;
            sorted.push((
                timer.needs("due", due)?.unsigned()?,
                entity,
                mask(ty, timer, names)?,
            ));
        }
        // A snapshot has the timer that is due last first.
        sorted.sort_by_key(|&(due, ..)| due);
        for (due, entity, names) in sorted.into_iter().rev() {
            append(&mut self.records, &Record::Timer { entity, names, due });
        }
        Ok(())
    }
}

/// The bits of the `names` of a signal, as `derive(Signal)` numbers them.
fn mask<'t>(ty: &Description, signal: Span<'t>, names: Option<Span<'t>>) -> Parsed<'t, u32> {
    if names.is_none() && ty.is_unit() {
        return Ok(1);
    }
    let names = signal.needs("names", names)?;
    if names.as_number().is_some() || ty.form != Form::Enum {
        return names.unsigned();
    }
    names.elements()?.into_iter().try_fold(0, |mask, name| {
        let bit = 1_u32.checked_shl(ty.variant(&name.string()?, name)? as u32);
        Ok(mask | bit.ok_or_else(|| name.expected("one of the first 32 variants"))?)
    })
}
