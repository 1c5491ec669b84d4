//! Makes a case's inputs, runs its implementations under each mask, and checks and logs them.

use core::ops::Range;
use core::{array, mem};

use bytemuck::Pod;
use ecs_emulated::{InstructionCounter, fail};
use ecs_kernels::{BACKEND, Backend, Mask};
use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::formats::Format;

const ELEMENTS: usize = 512;
const WORDS: usize = ELEMENTS / 32;
/// Each mask's suffix, and the chance in percent that an element is on.
const MASKS: [(&str, Option<u32>); 4] = [
    ("", None),
    ("_100", Some(100)),
    ("_50", Some(50)),
    ("_5", Some(5)),
];

/// Whether the compiler turns plain loops into vector instructions on this core.
pub const VECTORISES: bool = matches!(BACKEND, Backend::Helium);
/// Whether fast floats have other code than strict ones.
pub const FUSES: bool = matches!(BACKEND, Backend::Helium);
/// Whether coarse roots have other code than fast ones.
pub const ESTIMATES: bool = matches!(BACKEND, Backend::Helium);

/// Every value of an 8-bit or 16-bit fraction.
pub const FULL: Range<f32> = -1.0..1.0;
/// The time step of 60 frames a second.
pub const DT: f32 = 1.0 / 60.0;

/// One kernel in one format.
pub struct Case<'a> {
    pub kernel: &'static str,
    pub format: &'static str,
    pub columns: &'a [Column],
    /// Each mode to run, and how far its `f32` results may be from the plain loop's.
    /// The first has no suffix.
    pub modes: &'a [Option<(Mode, f32)>],
    /// How far fixed-point results may be from the plain loop's.
    pub steps: u32,
    /// Whether it is element-wise, in 8 or 16 bits.
    pub has_scalar: bool,
}

/// A column of evenly distributed random numbers.
pub struct Column {
    pub format: &'static Format,
    pub element_bytes: usize,
    /// Fixed point has the part of this that it can hold.
    pub range: Range<f32>,
}

/// How a kernel treats floats.
#[derive(Clone, Copy)]
pub enum Mode {
    Strict,
    Fast,
    Coarse,
}

impl Mode {
    fn suffix(self) -> &'static str {
        match self {
            Self::Strict => "_strict",
            Self::Fast => "_fast",
            Self::Coarse => "_coarse",
        }
    }
}

#[derive(Clone, Copy)]
pub enum Implementation {
    Ours(Mode),
    Plain,
    Scalar,
}

/// The arguments of one call to measure.
pub struct Call<'a> {
    pub implementation: Implementation,
    pub columns: Columns<'a>,
    pub mask: Mask<'a>,
    pub out: &'a mut [u32],
    pub counter: &'a mut InstructionCounter,
}

/// Hands out a case's columns, in their order.
pub struct Columns<'a> {
    rest: &'a mut [u8],
    elements: Range<usize>,
}

impl<'a> Columns<'a> {
    #[inline(never)]
    pub fn take<T: Pod>(&mut self) -> &'a mut [T] {
        let column;
        (column, self.rest) = mem::take(&mut self.rest).split_at_mut(ELEMENTS * size_of::<T>());
        &mut bytemuck::cast_slice_mut(column)[self.elements.clone()]
    }
}

/// Makes one call, and returns its count of instructions.
type Measure = fn(Call<'_>) -> u32;

/// All that a kernel can read or write.
#[repr(C, align(8))]
struct Memory {
    /// One column after another. Each is word-aligned, as those of a chunk are.
    columns: [u32; 8 * ELEMENTS],
    out: [u32; WORDS],
}

pub struct Bench {
    counter: InstructionCounter,
    masks: [Option<[u32; WORDS]>; MASKS.len()],
    start: Memory,
}

impl Bench {
    pub fn new(counter: InstructionCounter) -> Self {
        let mut rng = Xoshiro128PlusPlus::seed_from_u64(1);
        let masks = MASKS.map(|(_, percent)| {
            let percent = percent?;
            let mut bit = |bit: u32| u32::from(rng.next_u32() % 100 < percent) << bit;
            Some(array::from_fn(|_| (0..32).map(&mut bit).sum()))
        });
        Self {
            counter,
            masks,
            start: Memory::new(),
        }
    }

    /// Measures each implementation from the same start under each mask. Fails the run unless they
    /// agree with each other and have changed something.
    #[inline(never)]
    pub fn run(&mut self, case: &Case<'_>, measure: Measure) {
        self.start.randomise(case.columns);
        let (expected, found) = (&mut Memory::new(), &mut Memory::new());
        for ((mask_suffix, _), words) in MASKS.into_iter().zip(self.masks) {
            let mask = words.as_ref().map(|words| &words[..]);
            let mut count = |implementation, calls, memory: &mut Memory| {
                self.count(measure, implementation, mask, calls, memory)
            };
            let plain = count(Implementation::Plain, 1, expected);
            for (index, &(mode, bound)) in case.modes.iter().flatten().enumerate() {
                let mode_suffix = if index == 0 { "" } else { mode.suffix() };
                let name = Name([case.kernel, case.format, mode_suffix, mask_suffix]);
                let in_halves = count(Implementation::Ours(mode), 2, found);
                let ours = count(Implementation::Ours(mode), 1, found);
                name.ensure(
                    found.agrees(expected, case, bound, mask),
                    "the kernel and the plain loop disagree",
                );
                name.log("ours", ours, ELEMENTS);
                name.log("overhead", in_halves.saturating_sub(ours), 1);
                name.log("plain", plain, ELEMENTS);
                if case.has_scalar && mask.is_none() {
                    let mut scalar = plain;
                    if VECTORISES {
                        scalar = count(Implementation::Scalar, 1, found);
                        name.ensure(found.equals(expected), "the two plain loops disagree");
                    }
                    name.log("scalar", scalar, ELEMENTS);
                }
            }
            let name = Name([case.kernel, case.format, "", mask_suffix]);
            name.ensure(!expected.equals(&self.start), "nothing has changed");
        }
    }

    /// Resets `memory`, and counts the instructions of `calls` calls that share its elements.
    #[inline(never)]
    fn count(
        &mut self,
        measure: Measure,
        implementation: Implementation,
        mask: Mask<'_>,
        calls: usize,
        memory: &mut Memory,
    ) -> u32 {
        memory.columns = self.start.columns;
        memory.out = self.start.out;
        let counts = (0..calls).map(|call| {
            let words = WORDS * call / calls..WORDS * (call + 1) / calls;
            measure(Call {
                implementation,
                columns: Columns {
                    rest: bytemuck::cast_slice_mut(&mut memory.columns),
                    elements: words.start * 32..words.end * 32,
                },
                mask: mask.map(|mask| &mask[words.clone()]),
                out: &mut memory.out[words],
                counter: &mut self.counter,
            })
        });
        counts.sum()
    }
}

impl Memory {
    fn new() -> Self {
        Self {
            columns: [0; _],
            out: [0x5555_5555; _],
        }
    }

    /// Every case starts from one seed, so that its inputs do not depend on the other cases.
    fn randomise(&mut self, columns: &[Column]) {
        let mut rng = Xoshiro128PlusPlus::seed_from_u64(2);
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(&mut self.columns);
        for column in columns {
            let (format, Range { start, end }) = (column.format, column.range.clone());
            let (low, high) = (format.encode(start), format.encode(end));
            let bytes;
            (bytes, rest) = rest.split_at_mut(ELEMENTS * column.element_bytes);
            for number in bytes.chunks_mut(format.bytes()) {
                let random = rng.next_u32();
                let bits = if format.is_float() {
                    format.encode(start + (end - start) * (random as f32 / u32::MAX as f32))
                } else {
                    let choices = u64::from(high.abs_diff(low)) + 1;
                    low.wrapping_add(((u64::from(random) * choices) >> 32) as i32)
                };
                number.copy_from_slice(&bits.to_le_bytes()[..number.len()]);
            }
        }
    }

    /// By words, since `==` on arrays goes byte by byte, and would take most of the run's time.
    fn equals(&self, other: &Self) -> bool {
        self.out == other.out && self.columns.iter().eq(&other.columns)
    }

    /// Whether the elements that are on are within their bounds, and all else is the same.
    fn agrees(&self, other: &Self, case: &Case<'_>, bound: f32, mask: Mask<'_>) -> bool {
        if self.equals(other) {
            return true;
        }
        let [left, right]: [&[u8]; 2] = [self, other].map(|m| bytemuck::cast_slice(&m.columns));
        let mut offset = 0;
        for column in case.columns {
            let format = column.format;
            for element in 0..ELEMENTS {
                let is_on = mask.is_none_or(|words| words[element / 32] >> (element % 32) & 1 == 1);
                let end = offset + column.element_bytes;
                while offset < end {
                    let (a, b) = (format.read(&left[offset..]), format.read(&right[offset..]));
                    let float = |bits: i32| f32::from_bits(bits.cast_unsigned());
                    let is_near = || match format.is_float() {
                        true => (float(a) - float(b)).abs() <= bound,
                        false => a.abs_diff(b) <= case.steps,
                    };
                    if a != b && !(is_on && is_near()) {
                        defmt::error!("element {} has the bits {:#x}, not {:#x}", element, a, b);
                        return false;
                    }
                    offset += format.bytes();
                }
            }
        }
        self.out == other.out
            && self.columns[offset / 4..]
                .iter()
                .eq(&other.columns[offset / 4..])
    }
}

/// A kernel, a format, and the suffixes of a mode and a mask.
struct Name([&'static str; 4]);

impl Name {
    fn log(&self, implementation: &str, total: u32, count: usize) {
        defmt::println!(
            "{} {=str} {=u32} {=usize}",
            self,
            implementation,
            total,
            count
        );
    }

    fn ensure(&self, holds: bool, otherwise: &str) {
        if !holds {
            defmt::error!("{}", self);
            fail(otherwise);
        }
    }
}

impl defmt::Format for Name {
    fn format(&self, f: defmt::Formatter<'_>) {
        let [kernel, format, mode, mask] = self.0;
        defmt::write!(f, "{=str}_{=str}{=str}{=str}", kernel, format, mode, mask);
    }
}
