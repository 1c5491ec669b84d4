//! The loops that the back ends written in Rust share.

use super::bits::{IS_REVERSED, opaque};
use super::{Kernel, WORD, as_written, each_set_bit, inlined};

/// A walk over elements that are all on, from the widest steps to the narrowest.
pub struct Pass<K> {
    /// Valid for `left` elements.
    kernel: K,
    left: usize,
    /// A test covers 32 elements. Their old bits leave `was` at the bottom, and their new ones enter
    /// `found` at the top.
    was: u32,
    found: u32,
}

impl<K: Kernel> Pass<K> {
    /// # Safety
    ///
    /// `kernel` is valid for `count` elements, for as long as the pass lives.
    #[inline(always)]
    pub unsafe fn new(kernel: K, count: usize, was: u32) -> Self {
        Self {
            kernel,
            left: count,
            was,
            found: 0,
        }
    }

    /// Takes rounds of steps while enough elements are left. Each step does one vector or one element,
    /// and moves the kernel past it. The steps are written out, because the compiler does not unroll
    /// when it optimises for size. Their number is a constant, so that the compiler never sees the
    /// others: it would inline the kernel into all 32 before it removed any.
    #[inline(always)]
    fn rounds<const VECTORS: bool, const UNROLLS: bool>(
        &mut self,
        step: impl Fn(&mut K, u32) -> u32,
    ) {
        let width = const { Self::width(VECTORS) };
        let round = const { Self::steps(VECTORS, UNROLLS) } * width;
        for _ in 0..self.left / round {
            self.found = self.found.unbounded_shr(round as u32);
            macro_rules! steps {
                ($($nth:literal)*) => {$(
                    if const { $nth < Self::steps(VECTORS, UNROLLS) } {
                        as_written();
                        let found = step(&mut self.kernel, self.was.wrapping_shr(($nth * width) as u32));
                        self.found |= found.wrapping_shl(WORD.wrapping_sub(round - $nth * width) as u32);
                        if const { K::IS_TEST && Self::width(VECTORS) == 1 } {
                            // The compiler would keep each step's bit in a register of its own.
                            self.found = opaque(self.found as usize) as u32;
                        }
                    }
                )*};
            }
            steps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
            self.was = self.was.wrapping_shr(round as u32);
            self.kernel = self.kernel.concealed();
        }
        self.left %= round;
    }

    /// The elements of a step.
    const fn width(vectors: bool) -> usize {
        if vectors { K::LANES } else { 1 }
    }

    /// How many steps make a good round, which is at most 32.
    pub const fn steps(vectors: bool, unrolls: bool) -> usize {
        let cost = if vectors {
            K::VECTOR_COST
        } else {
            K::SCALAR_COST
        };
        let width = Self::width(vectors);
        let steps = match (cost, width) {
            _ if !unrolls => 1,
            (4, 1) if cfg!(no_clz) => 32,
            (0..=8, 1) => 16,
            (0..=4, 2) => 8,
            (0..=16, _) | (17..=24, 1) => 4,
            (17..=32, _) => 2,
            _ => 1,
        };
        if K::IS_TEST && steps > WORD / width {
            WORD / width
        } else {
            steps
        }
    }

    /// Takes vectors, while a whole one is left, or a whole round if it `UNROLLS`.
    ///
    /// # Safety
    ///
    /// The columns meet the conditions of `access`.
    #[cfg(not(any(backend = "plain", backend = "helium")))]
    #[inline(always)]
    pub unsafe fn vectors<const UNROLLS: bool>(&mut self, access: super::Access) {
        self.rounds::<true, UNROLLS>(
            #[inline(always)]
            // SAFETY: a vector's elements are left, and a step of that size keeps the alignment.
            |kernel, was| unsafe { kernel.vector(access, was) },
        );
    }

    /// Takes all the rounds of the FPU's loop.
    #[cfg(vfp)]
    #[inline(always)]
    pub fn fpu_loop(&mut self) {
        if let count @ 1.. = self.left & K::FPU_LANES.wrapping_neg() {
            // SAFETY: `count` is a positive multiple of the lanes, and at most what is left.
            self.found = unsafe { self.kernel.fpu_loop(count, self.was) };
            (self.kernel, self.left) = (self.kernel.skip(count), self.left - count);
        }
    }

    /// Takes the elements that are left one by one, and returns a test's bits.
    #[inline(always)]
    pub fn finish<const UNROLLS: bool>(mut self) -> u32 {
        let step = inlined(
            #[inline(always)]
            |kernel: &mut K, was| {
                // SAFETY: a step is taken only while an element is left.
                let found = unsafe { kernel.scalar(was) };
                *kernel = kernel.skip(1);
                found
            },
        );
        if const { Self::steps(false, UNROLLS) > 1 }
            && self.left >= const { Self::steps(false, UNROLLS) }
        {
            self.rounds::<false, UNROLLS>(step);
            // The compiler would write out a loop that it knows to be short.
            self.left = opaque(self.left);
        }
        self.rounds::<false, false>(step);
        self.found
    }
}

/// Whether a loop over mixed words goes on with this one.
#[cfg(not(backend = "helium"))]
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters)]
pub fn stays_mixed<K, V>(bits: u32) -> bool {
    bits != u32::MAX
}

/// Runs on the elements from `start` whose `bits` are set, one at a time, and returns `was` with a
/// test's bits for them. For a test, `start` is a multiple of 32.
///
/// # Safety
///
/// `kernel` is valid for those elements, of which there is at least one.
#[inline(always)]
pub unsafe fn picked<K: Kernel>(
    kernel: K,
    start: usize,
    _count: usize,
    bits: u32,
    was: u32,
) -> u32 {
    // In a longer kernel, one more register makes no difference.
    let is_crowded = (25..=60).contains(&K::SCALAR_COST)
        || (12..25).contains(&K::SCALAR_COST) && size_of::<K>() > 6 * size_of::<u32>();
    // Starting from the bits that stay frees the registers of `bits` and `was` for the loop.
    let mut found = was & !bits;
    if IS_REVERSED {
        found = found.reverse_bits();
    }
    // SAFETY: the caller's promise, and each element's bit is set.
    unsafe {
        each_set_bit(
            start,
            bits,
            is_crowded,
            #[inline(always)]
            |index| {
                // A rotation needs no subtraction of `start`, which is a multiple of 32.
                let turn = index as u32;
                if kernel.skip(index).scalar(was.rotate_right(turn)) != 0 {
                    found |= if IS_REVERSED {
                        (1_u32 << 31).rotate_right(turn)
                    } else {
                        1_u32.rotate_left(turn)
                    };
                }
            },
        );
    }
    if IS_REVERSED {
        found.reverse_bits()
    } else {
        found
    }
}

/// Whether it is quicker to test all of a word's elements than to pick out those whose `bits` are
/// set, on a core that has no vector unit. Counting them would cost a sparse word more than it
/// could save, so this looks for a few in a row.
#[cfg(not(any(backend = "wide", backend = "helium")))]
#[inline(always)]
pub fn prefers_dense<K: Kernel>(bits: u32) -> bool {
    /// Roughly the instructions that find a set bit and its elements.
    const PICKING_COST: usize = 7;
    // Each operation on a vector is an instruction for each of its two words.
    let is_cheap = K::LANES > 1 && 5 * K::VECTOR_COST < K::LANES * (K::SCALAR_COST + PICKING_COST);
    is_cheap && super::bits::has_run::<3>(bits)
}
