//! Writes kernels with random bodies, each beside the same maths in the reference's exact arithmetic.
//!
//! `ECS_BODIES` sets how many there are, and `ECS_BODIES_SEED` which.

use std::fmt::Write;
use std::{env, fs, path::Path};

use fastrand::Rng;

/// A name, with its width and the bits after its point.
type Format = (&'static str, u32, u32);

const FORMATS: [Format; 8] = [
    ("Q15", 16, 15),
    ("Px", 16, 5),
    ("I16F16", 32, 16),
    ("Q7", 8, 7),
    ("Q31", 32, 31),
    ("Q12", 16, 12),
    ("Q14", 16, 14),
    ("Q24", 32, 24),
];
/// No exact number is wider, so that a root of one fits the reference's 128 bits.
const MAX_WIDTH: u32 = 88;

/// An expression as the kernel and as the reference write it.
struct Formula {
    kernel: String,
    reference: String,
    /// At most how many bits it has before and after the point.
    bits: (u32, u32),
}

impl Formula {
    fn same(text: &str, bits: (u32, u32)) -> Self {
        Self {
            kernel: text.into(),
            reference: text.into(),
            bits,
        }
    }

    /// Each `#` of the templates stands for the next of `parts`.
    fn of([kernel, reference]: [&str; 2], parts: &[&Self], bits: (u32, u32)) -> Self {
        let fill = |template: &str, text: fn(&Self) -> &String| {
            parts.iter().fold(template.to_owned(), |all, part| {
                all.replacen('#', text(part), 1)
            })
        };
        Self {
            kernel: fill(kernel, |it| &it.kernel),
            reference: fill(reference, |it| &it.reference),
            bits,
        }
    }
}

struct Generator {
    rng: Rng,
    own: Format,
    other: Format,
}

impl Generator {
    fn variable(name: &str, (_, width, point): Format) -> Formula {
        Formula::same(name, (width - point, point))
    }

    /// A literal that is not zero, and that `bits` after the point hold. It is below 4.
    fn literal(&mut self, bits: u32) -> Formula {
        let bits = self.rng.u32(0..=bits);
        let numerator =
            self.rng.i64(1..(4 << bits).min(2000)) * if self.rng.bool() { 1 } else { -1 };
        Formula {
            kernel: format!("({:?})", numerator as f64 / f64::from(1 << bits)),
            reference: format!("a.dyadic({numerator}, {bits})"),
            bits: (3, 32),
        }
    }

    fn condition(&mut self, depth: u32) -> Formula {
        let relation = ["<", "<=", ">", ">=", "==", "!="][self.rng.usize(..6)];
        let left = self.number(depth);
        let right = match relation.len() == 1 && self.rng.bool() {
            true => self.literal(20),
            false => self.number(depth),
        };
        Formula::of(
            [&format!("# {relation} #"); 2].map(String::as_str),
            &[&left, &right],
            (0, 0),
        )
    }

    fn number(&mut self, depth: u32) -> Formula {
        loop {
            let formula = self.any_number(depth);
            if formula.bits.0 + formula.bits.1 <= MAX_WIDTH {
                return formula;
            }
        }
    }

    fn any_number(&mut self, depth: u32) -> Formula {
        let (name, width, point) = self.own;
        let Some(depth) = depth.checked_sub(1).filter(|_| self.rng.u8(..8) != 0) else {
            return Self::variable(["a", "b", "c", "k"][self.rng.usize(..4)], self.own);
        };
        let (a, b) = (self.number(depth), self.number(depth));
        let either = (a.bits.0.max(b.bits.0) + 1, a.bits.1.max(b.bits.1));
        let product = |b: &Formula| (a.bits.0 + b.bits.0, a.bits.1 + b.bits.1);
        match self.rng.u8(..20) {
            0..3 => Formula::of(["(# + #)"; 2], &[&a, &b], either),
            3..6 => Formula::of(["(# - #)"; 2], &[&a, &b], either),
            6..8 => Formula::of(["(# * #)"; 2], &[&a, &b], product(&b)),
            8..10 => {
                let factor = Self::variable(["g", "r"][self.rng.usize(..2)], self.other);
                Formula::of(["(# * #)"; 2], &[&a, &factor], product(&factor))
            }
            10 => {
                let factor = self.literal(11);
                Formula::of(["(# * #)"; 2], &[&a, &factor], product(&factor))
            }
            11 => Formula::of(
                ["(# + #)"; 2],
                &[&a, &self.literal(point.min(11))],
                (either.0 + 3, either.1),
            ),
            12 => Formula::of(["(-#)"; 2], &[&a], either),
            13 => Formula::of(["#.abs()"; 2], &[&a], either),
            14 => Formula::of(["#.min(#)", "#.at_most(#)"], &[&a, &b], either),
            15 => Formula::of(["#.max(#)", "#.at_least(#)"], &[&a, &b], either),
            16 => Formula::of(
                ["(if # { # } else { # })"; 2],
                &[&self.condition(depth.min(1)), &a, &b],
                either,
            ),
            17 => Formula::of(
                [&format!("{name}::from(#)"), "#.rounded()"],
                &[&a],
                (width - point, point),
            ),
            18 => Formula::of(["#.sqrt()"; 2], &[&a], (a.bits.0, point)),
            _ if self.rng.bool() => Formula::of(["#.floor()"; 2], &[&a], either),
            _ => {
                let divisor = Self::variable("g", self.other);
                Formula::of(["(# / #)"; 2], &[&a, &divisor], (a.bits.0 + 32, a.bits.1))
            }
        }
    }
}

fn main() {
    let setting = |name: &str, default: u64| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var(name).map_or(default, |text| text.parse().expect("it is a number"))
    };
    let (count, mut rng) = (
        setting("ECS_BODIES", 16),
        Rng::with_seed(setting("ECS_BODIES_SEED", 1)),
    );
    let (mut kernels, mut cases) = (String::new(), String::new());
    for (nth, own) in (0..count).zip(FORMATS.into_iter().cycle()) {
        let other = if rng.bool() {
            own
        } else {
            FORMATS[rng.usize(..FORMATS.len())]
        };
        let (t, u, generator) = (
            own.0,
            other.0,
            &mut Generator {
                rng: rng.fork(),
                own,
                other,
            },
        );
        let depth = 1 + nth as u32 % 3;
        let [first, second] = [depth, depth - 1].map(|depth| generator.number(depth));
        let (test, limit) = (generator.condition(depth - 1), generator.number(0));
        // The last column makes sure that each parameter has an effect.
        write!(
            kernels,
            "#[kernel]
            fn body_{nth}(x: &mut {t}, y: &mut {u}, z: &mut {t}, k: {t}, r: {u}, w: &{t}) {{
                let (a, b, c, g) = (*x, *z, *w, *y);
                *x = {};
                *y = {u}::from({});
                *z = if {} {{ {} }} else {{ c.wrapping_add(k).wrapping_sub({t}::from(r)) }};
            }}

            fn reference_{nth}(row: &mut Row) {{
                let ([a, g, b, c, ..], [k, r, ..]) = (row.c, row.u);
                row.c[0] = {};
                row.c[1] = {}.converted(g.format());
                row.c[2] = if {} {{ {} }} else {{ c.wrapping_add(k).wrapping_sub(r.converted(k.format())) }};
            }}
            ",
            first.kernel, second.kernel, test.kernel, limit.kernel, first.reference, second.reference, test.reference, limit.reference,
        )
        .unwrap();
        let arguments =
            format!("write({t}), write({u}), write({t}), uniform({t}), uniform({u}), read({t})");
        writeln!(cases, "[body_{nth}] ({arguments}) => reference_{nth};").unwrap();
    }
    let all = format!(
        "{kernels}\npub fn add(table: &mut Table<'_>) {{ table.format = \"random\"; cases! {{ table: {cases} }} }}\n"
    );
    fs::write(
        Path::new(&env::var("OUT_DIR").unwrap()).join("bodies.rs"),
        all,
    )
    .unwrap();
}
