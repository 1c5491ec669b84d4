//! Square roots.

use super::Body;
use super::exact::{Exact, Part};
use super::term::{Literal, Term};
use super::values::{Result, format_of};
use crate::format::{F32, I32, Kind, Q15, Q30, Q31, Q62, U8};
use crate::program::{Op, Value};
use crate::signature::Mode;
use crate::target::Target;

/// More than any back end takes for a root.
const ROOT_OPERATIONS: usize = 80;

impl Body<'_> {
    /// Back ends take roots in different ways, and the limit on operations is the same for all.
    pub(super) fn root(
        &mut self,
        a: &Term,
        take: fn(&mut Self, &Term) -> Result<Term>,
    ) -> Result<Term> {
        let before = self.program.nodes.len();
        let root = take(self, a)?;
        self.padding += ROOT_OPERATIONS.saturating_sub(self.program.nodes.len() - before);
        Ok(root)
    }

    fn approximates_roots(&self) -> bool {
        self.mode != Mode::Strict && self.target == Target::Helium
    }

    pub(super) fn inverse_sqrt(&mut self, a: &Term) -> Result<Term> {
        self.value_in(a, F32)?;
        if self.approximates_roots() {
            return self.call_prelude("_approximate_inverse_sqrt", std::slice::from_ref(a));
        }
        let root = self.one(Op::Sqrt, a)?;
        self.both(Op::Div, &Term::Literal(Literal::Real(1.0, 1.0)), &root)
    }

    pub(super) fn sqrt(&mut self, a: &Term) -> Result<Term> {
        let own = format_of(a, a)?;
        let format = match own {
            F32 if self.approximates_roots() => {
                let inverse = self.inverse_sqrt(a)?;
                return self.product(a, &inverse);
            }
            F32 => return self.one(Op::Sqrt, a),
            U8 => {
                let inputs = [self.value_in(a, U8)?, self.program.constant(Kind::I32, 255)];
                let square = self.program.fit(Op::Mul, inputs);
                let root = self.integer_sqrt(square)?;
                return Ok(Term::number(U8, self.program.narrow(root, Kind::U8)));
            }
            Q30 => Q15,
            Q62 => Q31,
            _ => own,
        };
        let (square, bits) = (self.exact_in(a, own)?, format.fraction_bits().unwrap_or(0));
        // Where the root is stored, the square may saturate first.
        let (limit, stored) = match format.kind {
            Kind::I8 | Kind::I16 => (Kind::I32, Kind::I16),
            _ => (Kind::I64, Kind::I32),
        };
        let [whole, clamped] =
            [Kind::I128, limit].map(|limit| self.with_bits(&square, 2 * bits, limit));
        let quick = self.program.narrow(clamped, limit);
        let quick = self.integer_sqrt(quick)?;
        let whole = match limit.holds(&self.program[whole].range) {
            true => quick,
            false => self.integer_sqrt(whole)?,
        };
        Ok(Term::Exact(
            format,
            Exact::Root(Part::plain(whole, bits), quick, stored),
        ))
    }

    /// An integer with so many `bits` after the point that has the same nearest root.
    fn with_bits(&mut self, square: &Exact, bits: u32, limit: Kind) -> Value {
        let program = &mut self.program;
        if square.bits() <= bits {
            return program.whole_or_clamped(square, bits, limit);
        }
        // A root rounds up to `k` from `k * k - k + 1 / 4` on.
        let shift = (square.bits() - bits).max(2);
        let inputs = [
            program.whole(square, bits + shift),
            program.fitting_constant(Kind::I32, 3 << (shift - 2)),
        ];
        let raised = program.fit(Op::Add, inputs);
        program.shr(Op::Shr, raised, shift)
    }

    /// The nearest integer to the root, or zero if there is none.
    fn integer_sqrt(&mut self, square: Value) -> Result<Value> {
        let square = self.program.apply_constant(Op::Max, square, 0);
        let [square] = self.program.unified([square], &(0..=0));
        if self.program[square].kind != Kind::I32 {
            return Ok(self.program.apply(Op::Sqrt, &[square]));
        }
        let root = self.call_prelude("_integer_sqrt", &[Term::number(I32, square)])?;
        let root = self.value_in(&root, I32)?;
        Ok(self
            .program
            .assume(root, &(0..=i128::from(i32::MAX.isqrt()) + 1)))
    }
}
