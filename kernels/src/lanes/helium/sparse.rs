//! Lists the elements of a mask's sparse words. Gathered into full vectors, they take a fraction of
//! the instructions of one predicated vector each.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::super::bits::{as_written, each_set_bit, has_run, low_bits};
use super::super::call::fields;
use super::super::masks::{self, Words};
use super::super::{Kernel, WORD};
use super::rotated_back;
use crate::Homogeneous;

type Room = MaybeUninit<[u32; 64]>;

/// Whether an element takes more instructions than listing it does.
#[inline(always)]
fn is_long<K: Kernel>() -> bool {
    K::VECTOR_COST >= 7 * K::LANES
}

/// Whether a word is worth listing. For a long kernel, one that is half full is. [`List::of`] has the
/// same test in assembly.
#[inline(always)]
fn is_sparse<K: Kernel>(bits: u32) -> bool {
    if is_long::<K>() {
        !has_run::<8>(bits)
    } else {
        !has_run::<3>(bits)
    }
}

/// Whether a loop over mixed words goes on with this one. It leaves only for one that is clearly
/// sparse, so that a mask near the limit does not change loops at every word.
#[inline(always)]
pub fn stays_mixed<K: Kernel, V: Homogeneous>(bits: u32) -> bool {
    let is_dense = if is_long::<K>() {
        has_run::<7>(bits)
    } else {
        has_run::<2>(bits)
    };
    bits != u32::MAX && (is_dense || !List::<K, V>::CAN_LIST)
}

/// The index of the first element of some items that have the fields of `V`, each as wide as a lane.
/// Those of one word come from the highest down, since Arm counts zeros from the top.
struct List<'a, K, V> {
    start: *mut u8,
    end: *mut u8,
    room: PhantomData<(&'a mut Room, K, V)>,
}

impl<'a, K: Kernel, V: Homogeneous> List<'a, K, V> {
    const INDEX_BYTES: usize = if K::LANES > 1 { 16 / K::LANES } else { 4 };
    /// The words whose indices fit in a lane.
    const MAX_WORDS: usize =
        (usize::MAX >> (32 - 8 * Self::INDEX_BYTES)).div_ceil(WORD) / fields::<V>();
    const CAN_LIST: bool = K::LANES > 1 && Self::MAX_WORDS > 0;

    /// Lists words until one is not sparse or might not fit, and clears their bits in `out`, if that
    /// is given. Returns the list, and how many words it has.
    ///
    /// # Safety
    ///
    /// `CAN_LIST` holds. There is at least one word, and `out` has as many.
    #[inline(always)]
    unsafe fn of(room: &'a mut Room, words: &[u32], out: Option<&mut [u32]>) -> (Self, usize) {
        let start: *mut u8 = room.as_mut_ptr().cast();
        let (count, mut end) = (words.len().min(Self::MAX_WORDS), start);
        let left: usize;
        macro_rules! list {
            ($store:literal, [$($run:literal),*], [$($clear:literal),*] $($operands:tt)*) => {
                core::arch::asm!(
                    "2:",
                    "ldr r4, [{words}], #4",
                    "cbz r4, 4f",
                    "and {t}, r4, r4, lsr #1",
                    $($run,)*
                    "bne 5f",
                    // All the indices of a byte fit.
                    ".if {WIDTH} > 1",
                    "cmp {end}, {last_start}",
                    "bhi 5f",
                    ".endif",
                    $($clear,)*
                    "mov {index}, {last}",
                    "3:",
                    "clz {t}, r4",
                    "mls {index}, {t}, {fields}, {index}",
                    "lsl r4, r4, {t}",
                    "bics r4, r4, #0x80000000",
                    concat!($store, " {index}, [{end}], #{WIDTH}"),
                    "bne 3b",
                    "4:",
                    "add {last}, {last}, {fields}, lsl #5",
                    "le lr, 2b",
                    "mov lr, #0",
                    "5:",
                    words = inout(reg) words.as_ptr() => _,
                    end = inout(reg) end,
                    last_start = in(reg) start.add(size_of::<Room>() - WORD * Self::INDEX_BYTES),
                    last = inout(reg) (WORD - 1) * const { fields::<V>() } => _,
                    fields = in(reg) const { fields::<V>() },
                    index = out(reg) _,
                    t = out(reg) _,
                    WIDTH = const Self::INDEX_BYTES,
                    $($operands)*
                    // The bits of a word. `cbz` takes only a low register.
                    out("r4") _,
                    inout("lr") count => left,
                    options(nostack),
                )
            };
        }
        macro_rules! by_width {
            ($($rest:tt)*) => {
                match Self::INDEX_BYTES {
                    1 => list!("strb", $($rest)*),
                    2 => list!("strh", $($rest)*),
                    _ => list!("str", $($rest)*),
                }
            };
        }
        macro_rules! by_length {
            ($($rest:tt)*) => {
                match is_long::<K>() {
                    true => by_width!(["and {t}, {t}, {t}, lsr #2", "tst {t}, {t}, lsr #4"], $($rest)*),
                    false => by_width!(["tst {t}, {t}, lsr #1"], $($rest)*),
                }
            };
        }
        // SAFETY: it reads `count` words and as many of `out`, and lists a word only if 32 more fit.
        unsafe {
            match out {
                None => by_length!([]),
                Some(out) => by_length!(
                    ["ldr {t}, [{words}, {to_out}]", "bic {t}, {t}, r4", "str {t}, [{words}, {to_out}]"]
                    to_out = in(reg) out.as_mut_ptr().expose_provenance().wrapping_sub(words.as_ptr().addr() + 4),
                ),
            }
        }
        (
            Self {
                start,
                end,
                room: PhantomData,
            },
            count - left,
        )
    }

    /// Calls `pass` with the index of its first word, of `count`, and returns how many it has done. A
    /// list of bytes covers so few that it goes on with the next.
    #[inline(always)]
    fn repeat(count: usize, mut pass: impl FnMut(usize) -> usize) -> usize {
        let mut first = 0;
        loop {
            as_written();
            let done = pass(first);
            first += done;
            if Self::INDEX_BYTES > 1 || done < Self::MAX_WORDS || first == count {
                return first;
            }
        }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        (self.end.addr() - self.start.addr()) / Self::INDEX_BYTES
    }

    /// The word of `out` that has the bit of the `nth` element, and that bit's position.
    ///
    /// # Safety
    ///
    /// `nth` is below the length, and `out` has a bit for every listed element.
    #[inline(always)]
    unsafe fn place<'o>(&self, nth: usize, out: &'o mut [u32]) -> (&'o mut u32, usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let index = match Self::INDEX_BYTES {
                1 => self.start.add(nth).read().into(),
                2 => self.start.cast::<u16>().add(nth).read().into(),
                _ => self.start.cast::<u32>().add(nth).read() as usize,
            };
            (out.get_unchecked_mut(index / WORD), index % WORD)
        }
    }
}

/// Runs a kernel on at least one of `words`, and returns how many.
///
/// # Safety
///
/// `kernel` is valid for their items, which have the fields of `V`, and is no test.
#[inline(always)]
pub unsafe fn update_words<K: Kernel, V: Homogeneous>(kernel: K, words: Words<'_>) -> usize {
    // SAFETY: the caller's promise.
    unsafe {
        match List::<K, V>::CAN_LIST && is_sparse::<K>(*words.words.get_unchecked(0)) {
            true => update_listed::<K, V>(kernel, words.words),
            false => masks::update_words::<K, V>(kernel, words),
        }
    }
}

/// # Safety
///
/// As for [`update_words`], and the words can be listed.
#[inline(never)]
unsafe fn update_listed<K: Kernel, V: Homogeneous>(mut kernel: K, words: &[u32]) -> usize {
    let mut room = Room::uninit();
    // SAFETY: the caller's promise, and no element is listed twice.
    unsafe {
        List::<K, V>::repeat(
            words.len(),
            #[inline(always)]
            |first| {
                let (list, done) = List::<K, V>::of(&mut room, words.get_unchecked(first..), None);
                for field in 0..const { fields::<V>() } {
                    as_written();
                    kernel.skip(field).listed(list.start, list.len(), 0);
                }
                kernel = kernel.skip(done * WORD * const { fields::<V>() });
                done
            },
        )
    }
}

/// As [`update_words`], for a test.
///
/// # Safety
///
/// `kernel` is a test that is valid for the words' elements, and `out` has a bit for each.
#[inline(always)]
pub unsafe fn test_words<K: Kernel>(kernel: K, words: Words<'_>, out: &mut [u32]) -> usize {
    // SAFETY: the caller's promise.
    unsafe {
        match List::<K, u8>::CAN_LIST && is_sparse::<K>(*words.words.get_unchecked(0)) {
            true => test_listed(kernel, words.words, out),
            false => masks::test_words(kernel, words, out),
        }
    }
}

/// Only the bits that change are put in their places. Unless the test reads them, all are cleared first.
///
/// # Safety
///
/// As for [`test_words`].
#[inline(never)]
unsafe fn test_listed<K: Kernel>(kernel: K, words: &[u32], out: &mut [u32]) -> usize {
    // SAFETY: the caller's promise, and `first` is below the length.
    List::<K, u8>::repeat(
        words.len(),
        #[inline(always)]
        |first| unsafe {
            test_list(
                kernel.skip(first * WORD),
                words.get_unchecked(first..),
                out.get_unchecked_mut(first..),
            )
        },
    )
}

/// # Safety
///
/// As for [`test_words`].
#[inline(always)]
unsafe fn test_list<K: Kernel>(kernel: K, words: &[u32], out: &mut [u32]) -> usize {
    const { assert!(List::<K, u8>::CAN_LIST || K::LANES == 1) };
    let mut room = Room::uninit();
    // SAFETY: the caller's promise. No element is listed twice, and each `nth` is below the length.
    unsafe {
        let (list, done) =
            List::<K, u8>::of(&mut room, words, (!K::READS_OUTPUT).then_some(&mut *out));
        let mut first = 0;
        while first < list.len() {
            let (count, mut was) = ((list.len() - first).min(WORD), 0);
            for nth in (first..first + count).rev().filter(|_| K::READS_OUTPUT) {
                as_written();
                let (word, position) = list.place(nth, out);
                was = was << 1 | *word >> position & 1;
            }
            let found = kernel.listed(
                list.start.add(first * List::<K, u8>::INDEX_BYTES),
                count,
                was,
            );
            let changed = (rotated_back::<K>(found, count as u32) ^ was) & low_bits(count);
            if changed != 0 {
                each_set_bit(
                    first,
                    changed,
                    false,
                    #[inline(always)]
                    |nth| {
                        let (word, position) = list.place(nth, out);
                        *word ^= 1 << position;
                    },
                );
            }
            first += WORD;
        }
        done
    }
}
