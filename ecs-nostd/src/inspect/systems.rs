//! A schedule as the inspector shows it.

use core::any::Any;

use super::protocol::{Argument, SystemInfo};
use crate::entity::Entity;
use crate::error::{Error, Pool, error_text};
use crate::schedule::Schedule;
use crate::schema::Schema;
use crate::snapshot::output::Output;

impl<S: Schema, E> Schedule<S, E> {
    /// Writes the answer for one system, if there is that.
    pub(super) fn describe(&mut self, index: usize, out: &mut Output<'_>) -> Option<()> {
        // One that does not build is shown in the order added.
        let _ = self.build();
        let system = self.report(index)?;
        out.write(&SystemInfo {
            name: system.name,
            phase: system.phase,
            period: system.period,
            timing: system.timing,
            is_exclusive: system.is_exclusive,
            failures: system.failures,
        });
        let [writes, uses] = system.touches;
        for member in (0..=u8::MAX).filter(|&member| uses.contains(member)) {
            out.write(&(member, writes.contains(member)));
        }
        Some(())
    }

    /// The failures of the system at a position, or of all.
    pub(super) fn failures_at(&mut self, index: Option<u16>) -> Option<u32> {
        let _ = self.build();
        match index {
            Some(index) => Some(self.report(index.into())?.failures),
            None => Some(
                self.failures()
                    .fold(0, |sum, it| sum.wrapping_add(it.count)),
            ),
        }
    }

    /// Writes that system's last error, or nothing if it has kept none.
    pub(super) fn describe_error(&self, index: usize, out: &mut Output<'_>) -> Option<()> {
        macro_rules! say {
            ($out:ident, $text:literal $(, $argument:expr)*) => {
                write_text($out, $text, &[$($argument.argument()),*])
            };
        }
        let system = self.report(index)?;
        let Some(last) = system.last_error else {
            return Some(());
        };
        if let Some(error) = (last as &dyn Any).downcast_ref::<Error>() {
            error_text!(*error, out, say);
        } else if let Some(show) = system.show_error {
            out.write(&format_args!("{:?}", show(last)));
        }
        Some(())
    }
}

#[inline(never)]
fn write_text(out: &mut Output<'_>, text: &str, arguments: &[Argument<'_>]) {
    out.write(text);
    arguments.iter().for_each(|argument| out.write(argument));
}

/// What the text of an [`Error`] can have in it.
trait InText {
    fn argument(self) -> Argument<'static>;
}

macro_rules! in_text {
    ($($type:ty: |$value:ident| $argument:expr),* $(,)?) => {$(
        impl InText for $type {
            fn argument(self) -> Argument<'static> {
                let $value = self;
                $argument
            }
        }
    )*};
}

in_text! {
    &'static str: |text| Argument::Text(text),
    Pool: |pool| Argument::Text(pool.name()),
    u32: |number| Argument::Number(number.into()),
    usize: |number| Argument::Number(number as u64),
    Entity: |entity| Argument::Entity(entity),
}
