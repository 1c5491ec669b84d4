//! Replaces truth values with selections that each make one comparison.
//!
//! Helium and the DSP instructions keep a comparison's result in flags, of which there is one set.

use std::collections::HashMap;

use crate::format::Kind;
use crate::program::{Op, Program, Relation, Value};

/// A condition of more comparisons is computed once, and not again in each selection.
const MAX_REPEATED: usize = 6;

pub fn flatten(program: &Program, bits: u32) -> Program {
    let mut flattener = Flattener {
        lane: Kind::signed(bits),
        sizes: HashMap::new(),
        masks: HashMap::new(),
    };
    program.rewrite(|new, value, inputs| match (program[value].op, inputs) {
        (Op::Select, &[condition, yes, no]) if program[value].kind != Kind::Bool => {
            let selected = flattener.expand(new, condition, yes, no);
            new.assume(selected, &program[value].range)
        }
        (Op::Test, &[condition]) => {
            let (set, clear) = (
                new.push(Op::LaneBits, flattener.lane, &[]),
                new.constant(flattener.lane, 0),
            );
            let lanes = flattener.expand(new, condition, set, clear);
            new.apply(Op::Gather, &[lanes])
        }
        _ => new.copy(&program[value], inputs),
    })
}

struct Flattener {
    lane: Kind,
    sizes: HashMap<Value, usize>,
    masks: HashMap<Value, Value>,
}

impl Flattener {
    fn size(&mut self, new: &Program, condition: Value) -> usize {
        if new[condition].kind != Kind::Bool {
            return 0;
        }
        if let Some(&size) = self.sizes.get(&condition) {
            return size;
        }
        let parts = new[condition]
            .inputs
            .iter()
            .map(|&part| self.size(new, part));
        let size = parts.sum::<usize>().clamp(1, MAX_REPEATED + 1);
        *self.sizes.entry(condition).or_insert(size)
    }

    fn select(&mut self, new: &mut Program, condition: Value, yes: Value, no: Value) -> Value {
        if self.size(new, condition) <= MAX_REPEATED {
            return self.expand(new, condition, yes, no);
        }
        let mask = self.masks.get(&condition).copied().unwrap_or_else(|| {
            let (one, zero) = (new.constant(self.lane, 1), new.constant(self.lane, 0));
            self.expand(new, condition, one, zero)
        });
        self.masks.insert(condition, mask);
        self.unless_zero(new, mask, yes, no)
    }

    fn unless_zero(&self, new: &mut Program, mask: Value, yes: Value, no: Value) -> Value {
        let zero = new.constant(self.lane, 0);
        new.apply(Op::SelectIf(Relation::Equal), &[yes, no, mask, zero])
    }

    fn expand(&mut self, new: &mut Program, condition: Value, yes: Value, no: Value) -> Value {
        match (new[condition].op, &new[condition].inputs.clone()[..]) {
            (Op::Constant(0), _) => no,
            (Op::Constant(_), _) => yes,
            (Op::Compare(relation), &[a, b]) => new.apply(Op::SelectIf(relation), &[no, yes, a, b]),
            (Op::Was, _) => {
                let mask = new.push(Op::Was, self.lane, &[]);
                self.unless_zero(new, mask, yes, no)
            }
            (Op::Not, &[p]) => self.select(new, p, no, yes),
            // The left side first, so that a chain is done in the order of its comparisons.
            (Op::And, &[p, q]) => {
                let if_p = self.select(new, p, yes, no);
                self.select(new, q, if_p, no)
            }
            (Op::Or, &[p, q]) => {
                let if_p = self.select(new, p, yes, no);
                self.select(new, q, yes, if_p)
            }
            (Op::Select, &[p, q, r]) => {
                let arms = [self.select(new, q, yes, no), self.select(new, r, yes, no)];
                self.select(new, p, arms[0], arms[1])
            }
            (op, _) => unreachable!("{op:?} is no truth value"),
        }
    }
}

/// Lets a test's last comparison set the bits itself.
pub fn merge_gather(program: &Program, bits: u32) -> Program {
    program.rewrite(|new, value, inputs| {
        if let (Op::Gather, &[lanes]) = (program[value].op, inputs)
            && let (Op::SelectIf(relation), &[no, yes, a, b]) =
                (new[lanes].op, &new[lanes].inputs[..])
        {
            // Helium has no "lower" for unsigned lanes, and bytes have their bits in no vector.
            let (kept, holds) = match (new[no].op, new[yes].op) {
                (Op::Constant(0), _) => (Some(yes), true),
                (_, Op::Constant(0)) if !new[a].kind.is_unsigned() => (Some(no), false),
                _ => (None, false),
            };
            if let Some(kept) = kept.filter(|&kept| bits > 8 || new[kept].op == Op::LaneBits) {
                return new.apply(Op::GatherIf(relation, holds), &[kept, a, b]);
            }
        }
        new.copy(&program[value], inputs)
    })
}
