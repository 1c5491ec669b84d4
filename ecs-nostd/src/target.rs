//! All that differs between targets: a few constants, hints for the optimiser, and waiting.
//!
//! No result depends on any of it. With `ECS_NOSTD_PATHS=thumb-1` or `thumb-2` in the environment, a
//! desktop build has the constants of that kind of Cortex-M, and so runs the same code.

use core::mem::MaybeUninit;
use core::ptr::NonNull;

/// Whether this is a Cortex-M3 or later, which has the whole of Thumb-2.
pub(crate) const THUMB_2: bool = cfg!(paths = "thumb-2");
const CORTEX_M: bool = THUMB_2 || cfg!(paths = "thumb-1");
/// Whether the target has memory to spare, and a processor that runs ahead of its loads.
const DESKTOP: bool = !CORTEX_M && cfg!(target_pointer_width = "64");

/// Whether a row can name its slot in four bytes. No microcontroller has a use for more than 65,536
/// entities, and telling the widths apart would cost every spawn and move.
pub(crate) const WIDE_INDICES: bool = !CORTEX_M;

/// How many times as wide as a chip's pointers this target's are.
pub(crate) const POINTER_SCALE: usize = size_of::<usize>().div_ceil(4);

/// The room for one byte of a 32-bit chip, where that may be part of a pointer. Commands and schedules count in
/// these, so that they fill up at the same point on the desktop.
pub(crate) type ChipByte = MaybeUninit<[u8; POINTER_SCALE]>;
/// Holds the index of any slot, and of any edge.
#[cfg(any(paths = "thumb-1", paths = "thumb-2"))]
pub(crate) type SmallIndex = u16;
#[cfg(not(any(paths = "thumb-1", paths = "thumb-2")))]
pub(crate) type SmallIndex = u32;
pub(crate) const MAX_EDGES: usize = if CORTEX_M { 65_535 } else { 1 << 28 };
pub(crate) const MAX_CHUNKS: usize = if CORTEX_M { 1 << 15 } else { 65_535 };

/// Whether chunks of a multiple of 1 KiB lie 64 bytes apart. Otherwise the same rows of all chunks
/// would compete for a few sets of a cache, which the benchmark `frag_iter` shows.
pub(crate) const STAGGERS_CHUNKS: bool = !CORTEX_M;
/// How many members have their offset copied into each chunk's head, which saves a lookup one
/// dependent load of four in `get`. With them a head takes 128 bytes.
pub(crate) const NEAR_OFFSETS: usize = if DESKTOP { 40 } else { 0 };
/// Whether the archetype of the last spawn or move is tried first. A processor that predicts branches
/// then goes on without waiting for the hash, in `spawn` and `add_remove`.
pub(crate) const REMEMBERS_ARCHETYPE: bool = DESKTOP;
/// Whether each bundle has its own copy of the code that moves a row, which `add_remove` needs.
pub(crate) const INLINES_MOVES: bool = DESKTOP && !cfg!(any(small, debug_assertions));
/// Whether a query reads the link to the next archetype before it visits one, which `frag_iter` needs.
/// Cortex-M lacks the register.
pub(crate) const READS_AHEAD: bool = DESKTOP;
/// The most members of a schema whose loops over an archetype's components are unrolled.
pub(crate) const UNROLLED_MEMBERS: usize = if CORTEX_M { 8 } else { 12 };
/// Whether the build optimises for size.
pub(crate) const SMALL: bool = cfg!(small);
/// Whether `for_each` goes in blocks of rows. A build for size would not unroll them.
pub(crate) const VISITS_BLOCKS: bool = THUMB_2 && !SMALL;
/// Whether an iterator goes through a mask by runs of rows, and not row by row. That takes an instruction to count
/// zeros, and a processor that predicts branches would guess the end of each run wrongly.
pub(crate) const FINDS_RUNS: bool = THUMB_2;

/// Keeps the loop that calls it from being unrolled. At opt-level 3, LLVM unrolls every small
/// loop four times on Cortex-M, which costs flash, and time too if it runs only a few rounds.
#[inline(always)]
pub(crate) fn keep_rolled() {
    #[cfg(target_arch = "arm")]
    // SAFETY: the block has no instruction.
    unsafe {
        core::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// Marks a branch that is hardly ever taken. LLVM would otherwise make a short one conditional instructions,
/// which Cortex-M steps through each time.
#[inline(always)]
pub(crate) fn rarely() {
    core::hint::cold_path();
    keep_rolled();
}

/// Has two neighbouring words loaded by here, which then takes one instruction. LLVM would put off
/// the second load until after a branch on the first.
#[inline(always)]
pub(crate) fn load_together(_first: usize, _second: usize) {
    #[cfg(all(target_arch = "arm", target_has_atomic = "ptr"))]
    // SAFETY: the block has no instruction.
    unsafe {
        core::arch::asm!("/* {} {} */", in(reg) _first, in(reg) _second, options(nomem, nostack, preserves_flags));
    }
}

/// The same pointer, of which LLVM on Thumb-2 forgets how it was computed. It then reaches
/// neighbouring words from this one register.
#[inline(always)]
pub(crate) fn concealed<T>(pointer: NonNull<T>) -> NonNull<T> {
    if THUMB_2 {
        of_unknown_origin(pointer)
    } else {
        pointer
    }
}

/// The same pointer, which on a desktop LLVM takes for one into another object. Between columns of
/// one object, it guards a vector loop by testing that no two accesses have overlapping ranges. The
/// fields of a struct always do, so that loop would never run.
#[inline(always)]
pub(crate) fn unrelated<T>(pointer: NonNull<T>) -> NonNull<T> {
    if cfg!(target_arch = "arm") {
        pointer
    } else {
        of_unknown_origin(pointer)
    }
}

#[inline(always)]
#[allow(unused_mut, reason = "not every target has the block")]
fn of_unknown_origin<T>(mut pointer: NonNull<T>) -> NonNull<T> {
    #[cfg(all(
        any(target_arch = "arm", target_arch = "x86_64", target_arch = "aarch64"),
        not(miri)
    ))]
    #[expect(clippy::pointers_in_nomem_asm_block, reason = "it is not followed")]
    // SAFETY: the block has no instruction, so the pointer stays what it was.
    unsafe {
        let mut raw = pointer.as_ptr();
        core::arch::asm!("/* {} */", inout(reg) raw, options(pure, nomem, nostack, preserves_flags));
        pointer = NonNull::new_unchecked(raw);
    }
    pointer
}

/// The same number, of which LLVM knows nothing. It then neither writes out a loop of that many
/// rounds, nor keeps its multiples in registers.
#[inline(always)]
#[allow(unused_mut, reason = "only Cortex-M has the block")]
pub(crate) fn opaque(mut number: usize) -> usize {
    #[cfg(target_arch = "arm")]
    // SAFETY: the block has no instruction.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) number, options(pure, nomem, nostack, preserves_flags));
    }
    number
}

/// Reads a local variable from the stack on Thumb-2, so that a loop before this has its register.
#[inline(always)]
pub(crate) fn reloaded<T: Copy>(local: &T) -> T {
    if THUMB_2 {
        // SAFETY: a reference can be read.
        unsafe { core::ptr::read_volatile(local) }
    } else {
        *local
    }
}

/// The set bits of a word. Cortex-M has no instruction for that, so a build for size has the code once.
#[inline(always)]
pub(crate) fn count_ones(word: u32) -> usize {
    if SMALL {
        count_ones_apart(word)
    } else {
        word.count_ones() as usize
    }
}

/// [`count_ones`] by a call, for a rare branch. Its four constants would take registers from the loop around that.
#[inline(never)]
pub(crate) fn count_ones_apart(word: u32) -> usize {
    word.count_ones() as usize
}

/// Reads a value at any address. For more than two words LLVM calls `memcpy`, which on Thumb-2 takes longer to
/// start than a loop takes for a few.
///
/// # Safety
///
/// As for [`NonNull::read_unaligned`].
#[inline(always)]
pub(crate) unsafe fn read_unaligned<T>(from: NonNull<T>) -> T {
    type Word = MaybeUninit<usize>;
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: the words make up a whole `T`, and are copied untyped.
    unsafe {
        if !THUMB_2
            || !matches!(size_of::<T>(), 9..=64)
            || !size_of::<T>().is_multiple_of(size_of::<Word>())
        {
            return from.read_unaligned();
        }
        for word in 0..size_of::<T>() / size_of::<Word>() {
            keep_rolled();
            let to = value.as_mut_ptr().cast::<Word>().add(word);
            to.write_unaligned(from.cast::<Word>().add(word).read_unaligned());
        }
        value.assume_init()
    }
}

/// Pauses until another core may have called [`wake`]. It may return at any time.
#[inline]
pub(crate) fn wait() {
    core::cfg_select! {
        all(target_arch = "arm", target_os = "none") => {
            // SAFETY: `wfe` changes no register and no memory.
            unsafe { core::arch::asm!("wfe", options(nostack, preserves_flags)) }
        }
        feature = "std" => std::thread::yield_now(),
        _ => core::hint::spin_loop(),
    }
}

/// Ends the [`wait`] of every other core, once this core's writes can be seen.
#[inline]
pub(crate) fn wake() {
    #[cfg(all(target_arch = "arm", target_os = "none"))]
    // SAFETY: a barrier and an event change no register and no memory.
    unsafe {
        core::arch::asm!("dsb sy", "sev", options(nostack, preserves_flags));
    }
}
