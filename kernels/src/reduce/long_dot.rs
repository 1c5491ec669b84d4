//! The loop of a dot product of `i32`s, on a core with the DSP instructions or Helium.

use core::arch::asm;

/// The elements of one round.
const GROUP: usize = cfg_select! { backend = "helium" => 32, _ => 8 };

/// For as many elements as it returns: the wrapped sum of their products, and roughly that sum over 2³².
#[inline(always)]
pub fn groups(a: &[i32], b: &[i32]) -> ([i64; 2], usize) {
    let count = a.len().min(b.len()) / GROUP;
    let [mut low, mut high, mut rough_low, mut rough_high] = [0_u32; 4];
    #[cfg(backend = "helium")]
    macro_rules! four {
        () => {
            "vldrw.u32 q0, [{a}], #16
            vldrw.u32 q1, [{b}], #16
            vmlaldava.s32 r0, r1, q0, q1
            vrmlaldavha.s32 r2, r3, q0, q1"
        };
    }
    #[cfg(not(backend = "helium"))]
    macro_rules! two {
        () => {
            "ldrd {a0}, {a1}, [{a}], #8
            ldrd {b0}, {b1}, [{b}], #8
            smlal r0, r1, {a0}, {b0}
            smlaltt r2, r3, {a0}, {b0}
            smlal r0, r1, {a1}, {b1}
            smlaltt r2, r3, {a1}, {b1}"
        };
    }
    macro_rules! run {
        ([$($line:expr),+], $($operand:tt)*) => {
            // SAFETY: both slices have `count` groups of aligned words, and that is not zero. The block writes only
            // its operands and flags.
            unsafe {
                asm!(
                    $($line,)+
                    a = inout(reg) a.as_ptr() => _,
                    b = inout(reg) b.as_ptr() => _,
                    $($operand)*
                    inout("r0") low, inout("r1") high, inout("r2") rough_low, inout("r3") rough_high,
                    options(readonly, nostack),
                )
            }
        };
    }
    if count != 0 {
        #[cfg(backend = "helium")]
        run!(
            ["2:", four!(), four!(), four!(), four!(), four!(), four!(), four!(), four!(), "le lr, 2b"],
            inout("lr") count => _, out("d0") _, out("d1") _, out("d2") _, out("d3") _,
        );
        #[cfg(not(backend = "helium"))]
        run!(
            ["2:", two!(), two!(), two!(), two!(), "subs {count}, #1", "bne 2b"],
            count = inout(reg) count => _, a0 = out(reg) _, a1 = out(reg) _, b0 = out(reg) _, b1 = out(reg) _,
        );
    }
    let long = |low: u32, high: u32| (u64::from(high) << 32 | u64::from(low)).cast_signed();
    // Helium's second sum lacks only the lowest 8 bits.
    let rough = long(rough_low, rough_high) >> if cfg!(backend = "helium") { 24 } else { 0 };
    ([long(low, high), rough], count * GROUP)
}
