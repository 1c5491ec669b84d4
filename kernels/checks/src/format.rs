//! The number formats, as run-time values. A number of any of them travels as its bits in a `u32`.

use core::any::TypeId;

use ecs_kernels::{I16F16, Px, Q7, Q12, Q14, Q15, Q24, Q30, Q31};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Format {
    pub bytes: u8,
    pub is_signed: bool,
    /// The bits that stand for 1, or zero for `f32`.
    pub one: u32,
}

impl Format {
    pub const F32: Self = Self::signed(4, 0);
    pub const Q15: Self = Self::signed(2, 1 << 15);
    pub const LEVEL: Self = Self::signed(1, 255).unsigned();
    pub const I16: Self = Self::signed(2, 1);
    pub const U16: Self = Self::I16.unsigned();
    pub const I32: Self = Self::signed(4, 1);

    const fn signed(bytes: u8, one: u32) -> Self {
        Self {
            bytes,
            is_signed: true,
            one,
        }
    }

    const fn unsigned(self) -> Self {
        Self {
            is_signed: false,
            ..self
        }
    }

    pub fn of(id: TypeId) -> Self {
        const FORMATS: &[(TypeId, Format)] = &[
            (TypeId::of::<f32>(), Format::F32),
            (TypeId::of::<Q15>(), Format::Q15),
            (TypeId::of::<Px>(), Format::signed(2, 1 << 5)),
            (TypeId::of::<Q7>(), Format::signed(1, 1 << 7)),
            (TypeId::of::<u8>(), Format::LEVEL),
            (TypeId::of::<Q12>(), Format::signed(2, 1 << 12)),
            (TypeId::of::<Q14>(), Format::signed(2, 1 << 14)),
            (TypeId::of::<Q30>(), Format::signed(4, 1 << 30)),
            (TypeId::of::<i16>(), Format::I16),
            (TypeId::of::<u16>(), Format::U16),
            (TypeId::of::<i32>(), Format::I32),
            (TypeId::of::<u32>(), Format::I32.unsigned()),
            (TypeId::of::<I16F16>(), Format::signed(4, 1 << 16)),
            (TypeId::of::<Q24>(), Format::signed(4, 1 << 24)),
            (TypeId::of::<Q31>(), Format::signed(4, 1 << 31)),
        ];
        let entry = FORMATS.iter().find(|entry| entry.0 == id);
        entry.expect("a format of the library").1
    }

    pub fn is_float(self) -> bool {
        self.one == 0
    }

    pub fn is_nan(self, bits: u32) -> bool {
        self.is_float() && bits << 1 > 0xff00_0000
    }

    pub fn size(self) -> usize {
        self.bytes.into()
    }

    fn unused_bits(self) -> u32 {
        32 - 8 * u32::from(self.bytes)
    }

    /// As many of the low bits as the format has.
    pub fn truncate(self, bits: u32) -> u32 {
        bits & u32::MAX >> self.unused_bits()
    }

    /// The integer that the low bits spell.
    pub fn steps(self, bits: u32) -> i64 {
        if self.is_signed {
            ((bits << self.unused_bits()).cast_signed() >> self.unused_bits()).into()
        } else {
            self.truncate(bits).into()
        }
    }

    /// The least and the greatest number of steps.
    pub fn range(self) -> [i64; 2] {
        if self.is_signed {
            [i32::MIN, i32::MAX].map(|end| (end >> self.unused_bits()).into())
        } else {
            [0, self.steps(u32::MAX)]
        }
    }

    /// Fills a column with `numbers`, from `first` on, and round again as often as it takes.
    pub fn store(self, column: &mut [u8], numbers: &[u32], first: usize) {
        fn store<T>(cells: &mut [T], numbers: &[u32], mut next: usize, cut: impl Fn(u32) -> T) {
            for cell in cells {
                *cell = cut(numbers[next]);
                next = if next + 1 < numbers.len() {
                    next + 1
                } else {
                    0
                };
            }
        }
        match self.bytes {
            1 => store(column, numbers, first, |n| n as u8),
            2 => store(bytemuck::cast_slice_mut(column), numbers, first, |n| {
                n as u16
            }),
            _ => store(bytemuck::cast_slice_mut(column), numbers, first, |n| n),
        }
    }

    /// The index of the first number in a column that `accept` refuses.
    pub fn find_refused(self, column: &[u8], mut accept: impl FnMut(u32) -> bool) -> Option<usize> {
        fn find<T: Copy + Into<u32>>(cells: &[T], mut f: impl FnMut(u32) -> bool) -> Option<usize> {
            cells.iter().position(|&cell| !f(cell.into()))
        }
        match self.bytes {
            1 => find(column, &mut accept),
            2 => find::<u16>(bytemuck::cast_slice(column), &mut accept),
            _ => find::<u32>(bytemuck::cast_slice(column), &mut accept),
        }
    }
}
