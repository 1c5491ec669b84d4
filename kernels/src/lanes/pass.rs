//! The loops that the back ends written in Rust share.

use super::{Kernel, each_set_bit};

/// A walk over elements that are all on, from the widest steps to the narrowest.
pub struct Pass<K> {
    /// Valid for `left` elements.
    kernel: K,
    left: usize,
    /// A test's old and new bits, and how many it has done. A test covers at most 32 elements.
    was: u32,
    found: u32,
    done: u32,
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
            done: 0,
        }
    }

    /// Takes one step of `count` elements, which are at most those that are left.
    #[inline(always)]
    pub fn step(&mut self, count: usize, step: impl Fn(K, u32) -> u32 + Copy) {
        self.found |= step(self.kernel, self.was.wrapping_shr(self.done)).wrapping_shl(self.done);
        self.kernel = self.kernel.skip(count);
        self.done = self.done.wrapping_add(count as u32);
        self.left = self.left.wrapping_sub(count);
    }

    /// Takes steps of `width` elements, while that many are left.
    #[inline(always)]
    pub fn repeat(&mut self, width: usize, step: impl Fn(K, u32) -> u32 + Copy) {
        let rest = self.left % width;
        for _ in 0..self.left / width {
            self.step(width, step);
        }
        self.left = rest;
    }

    /// As [`repeat`](Self::repeat), with several steps in each round if their `cost` is low, and
    /// otherwise not at all. They are written out, because the compiler does not unroll when it
    /// optimises for size.
    #[inline(always)]
    pub fn unrolled(&mut self, width: usize, cost: usize, step: impl Fn(K, u32) -> u32 + Copy) {
        let steps = match cost {
            ..=5 if width == 1 => 8,
            ..=12 => 4,
            ..=24 if width == 1 => 2,
            _ => return,
        };
        self.repeat(
            steps * width,
            #[inline(always)]
            move |kernel, was| {
                let mut found = 0;
                macro_rules! steps {
                    ($($nth:literal)*) => {$(
                        if $nth < steps {
                            let at = $nth * width;
                            found |= step(kernel.skip(at), was.wrapping_shr(at as u32)).wrapping_shl(at as u32);
                        }
                    )*};
                }
                steps!(0 1 2 3 4 5 6 7);
                found
            },
        );
    }

    /// Takes vectors, while a whole one is left.
    ///
    /// # Safety
    ///
    /// The columns meet the conditions of `access`.
    #[cfg(not(backend = "plain"))]
    #[inline(always)]
    pub unsafe fn vectors(&mut self, access: super::Access, unrolls: bool) {
        // SAFETY: a vector's elements are left, and a step of that size keeps the alignment.
        let step = inlined(
            #[inline(always)]
            |kernel: K, was| unsafe { kernel.vector(access, was) },
        );
        match unrolls {
            true => self.unrolled(K::LANES, K::VECTOR_COST, step),
            false => self.repeat(K::LANES, step),
        }
    }

    /// Takes the elements that are left one by one, and returns a test's bits.
    #[inline(always)]
    pub fn finish(mut self, unrolls: bool) -> u32 {
        // SAFETY: a step is taken only while an element is left.
        let step = inlined(
            #[inline(always)]
            |kernel: K, was| unsafe { kernel.scalar(was) },
        );
        if unrolls {
            self.unrolled(1, K::SCALAR_COST, step);
        }
        self.repeat(1, step);
        self.found
    }
}

/// A closure can have an attribute only where it is an argument.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}

/// Whether a mask's sparse words are a part of their own.
pub const LISTS_SPARSE_WORDS: bool = false;

/// Runs on the elements from `start` whose `bits` are set, one at a time, and returns a test's bits
/// for them.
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
    let mut found = 0;
    each_set_bit(
        bits,
        #[inline(always)]
        |index| {
            let (element, shift) = (kernel.skip(start + index), index as u32);
            // SAFETY: this element's bit is set.
            found |= unsafe { element.scalar(was.wrapping_shr(shift)) }.wrapping_shl(shift);
        },
    );
    found
}

/// Whether it is quicker to test all of a word's elements than to pick out those whose `bits` are
/// set, on a core that has no vector unit. Counting them would cost a sparse word more than it
/// could save, so this looks for a few in a row.
#[cfg(not(backend = "wide"))]
#[inline(always)]
pub fn prefers_dense<K: Kernel>(bits: u32) -> bool {
    /// Roughly the instructions that find a set bit and its elements.
    const PICKING_COST: usize = 7;
    // Each operation on a vector is an instruction for each of its two words.
    let is_cheap = K::LANES > 1 && 4 * K::VECTOR_COST < K::LANES * (K::SCALAR_COST + PICKING_COST);
    let pairs = bits & bits >> 1;
    is_cheap && pairs & pairs >> 1 != 0
}
