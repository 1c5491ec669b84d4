//! Element-wise kernels over columns of whole structs.

use ecs_kernels::{
    Channel, Coordinate, Element, Homogeneous, I16F16, Px, Q7, Q15, accelerate, blend, bounce,
    clamp, convert, damp, fade, fast, fill, integrate, lerp, multiply_add, wrap,
};

use super::arithmetic::{clamped, converted, filled, integrated, lerped, multiplied_and_added};
use super::colour::{blended, faded};
use super::motion::{accelerated, bounced, damped, wrapped};
use crate::case::{Table, cases, instances};

type Ratio<S> = <<S as Homogeneous>::Field as Element>::Ratio;

pub fn add(table: &mut Table<'_>) {
    instances!(table, sizes:
        [[u8; 2]] [[u8; 3]] [[Q7; 4]] [[u8; 5]] [[Q7; 9]] [[[u8; 8]; 5]]
        [[Q15; 2]] [[Px; 3]] [[Q15; 4]] [[Px; 5]] [[Q15; 9]] [[[Q15; 8]; 5]]
        [[I16F16; 2]] [[f32; 2]] [[f32; 3]] [[f32; 4]] [[f32; 5]] [[f32; 9]] [[[f32; 8]; 5]]
    );
    instances!(table, motion: [[Px; 2], [Q15; 2]] [[Q15; 3], [Q15; 3]] [[f32; 3], [f32; 3]]);
    instances!(table, colours: [[u8; 3]] [[u8; 4]] [[f32; 3]]);
    instances!(table, conversion:
        [[u8; 3], [f32; 3]] [[f32; 3], [u8; 3]] [[Px; 2], [f32; 2]] [[f32; 9], [Q15; 9]]
        [[Q7; 5], [Q15; 5]] [[Q15; 4], [[u8; 2]; 2]]
    );
}

fn sizes<S: Homogeneous>(table: &mut Table<'_>) {
    cases! { table:
        [integrate] (write_structs(S), read_structs(S), uniform(Ratio<S>)) => integrated;
        [fill] (write_structs(S), uniform(S::Field)) => filled;
    }
}

fn motion<S: Homogeneous<Field: Coordinate>, R: Homogeneous<Field = Ratio<S>>>(
    table: &mut Table<'_>,
) {
    cases! { table:
        [multiply_add] (write_structs(S), read_structs(S), read_structs(R)) => multiplied_and_added;
        [clamp] (write_structs(S), uniform(S::Field), uniform(S::Field)) => clamped;
        [accelerate, fast::accelerate]
            (write_structs(S), write_structs(S), read_structs(S), uniform(Ratio<S>)) => accelerated;
        [damp] (write_structs(S), uniform(Ratio<S>), uniform(S::Field)) => damped;
        [wrap] (write_structs(S), uniform(S::Field), uniform(S::Field)) => wrapped;
        [bounce] (
            write_structs(S), write_structs(S), uniform(S::Field), uniform(S::Field),
            uniform(Ratio<S>)
        ) => bounced;
    }
}

fn colours<S: Homogeneous<Field: Channel>>(table: &mut Table<'_>) {
    cases! { table:
        [fade] (write_structs(S), uniform(S::Field)) => faded;
        [blend] (write_structs(S), read_structs(S), uniform(S::Field)) => blended;
        [lerp] (write_structs(S), read_structs(S), uniform(S::Field)) => lerped;
    }
}

fn conversion<To: Homogeneous, From: Homogeneous>(table: &mut Table<'_>) {
    cases! { table:
        [convert] (write_structs(To), read_structs(From)) => converted;
    }
}
