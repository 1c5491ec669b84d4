//! Kernels over the levels of colours.

use ecs_kernels::{Channel, blend, fade, pack_rgb565};

use crate::case::{Table, cases, instances};
use crate::format::Format;
use crate::reference::{Row, Value};

pub fn add(table: &mut Table<'_>) {
    instances!(table, channels: [f32] [u8]);
}

fn channels<T: Channel>(table: &mut Table<'_>) {
    cases! { table:
        [fade] (write(T), uniform(T)) => faded;
        [blend] (write(T), read(T), uniform(T)) => blended;
        [pack_rgb565] (write(u16), reads(T; 3)) => packed;
    }
}

pub fn faded(r: &mut Row) {
    let (level, brightness) = (r.c[0], r.u[0]);
    r.c[0] = match level * brightness {
        Value::Fixed(_) => Value::wrapping(
            Format::LEVEL,
            level.steps() * (brightness.steps() + 1) / 256,
        ),
        dimmed if dimmed.abs() < dimmed.literal(f32::MIN_POSITIVE) => dimmed.zero(),
        dimmed => dimmed,
    };
}

pub fn blended(r: &mut Row) {
    r.c[0] = (r.c[0] + r.c[1] * r.u[0]).at_most(r.c[0].literal(1.0));
}

fn packed(r: &mut Row) {
    let [red, green, blue] = [1, 2, 3].map(|i| r.c[i].converted(Format::LEVEL).steps());
    r.c[0] = Value::wrapping(Format::U16, red / 8 * 2048 + green / 4 * 32 + blue / 8);
}
