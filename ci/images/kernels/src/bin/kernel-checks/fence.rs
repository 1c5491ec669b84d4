//! Memory that the MPU fences in on both sides.

use cortex_m::asm;

// The registers have these addresses in Armv7-M and Armv8-M alike.
const ID_MMFR0: *const u32 = 0xe000_ed50_usize as _;
const MPU_TYPE: *const u32 = 0xe000_ed90_usize as _;
const MPU_CTRL: *mut u32 = 0xe000_ed94_usize as _;
const MPU_RNR: *mut u32 = 0xe000_ed98_usize as _;
const MPU_RBAR: *mut u32 = 0xe000_ed9c_usize as _;
const MPU_RASR_OR_RLAR: *mut u32 = 0xe000_eda0_usize as _;

const ENABLE: u32 = 1;
/// Whatever no region covers stays accessible.
const DEFAULT_MAP: u32 = 1 << 2;
/// The size field of an Armv7-M region of 1 KB.
const SIZE_1K: u32 = 9 << 1;
/// What the limit of an Armv8-M region of 1 KB adds to its base.
const LIMIT_1K: u32 = 1024 - 32;
/// The memory model's number in `ID_MMFR0`.
const PMSA_V8: u32 = 4;

/// Each fence fills one of QEMU's pages, since a page that a region only partly covers is slow.
#[repr(C, align(1024))]
struct Fenced {
    below: [u32; 256],
    inside: [u32; 1024],
    above: [u32; 256],
}

/// Runs `work` on memory beside which any access is a hard fault, unless the core has no MPU.
#[inline(never)]
pub fn with_fenced_memory(work: impl FnOnce(&mut [u32])) -> Option<()> {
    // SAFETY: both registers are read-only. Armv6-M lacks the second, but no such board has an MPU.
    let is_v8 = unsafe {
        if (MPU_TYPE.read_volatile() >> 8) & 0xff < 4 {
            return None;
        }
        (ID_MMFR0.read_volatile() >> 4) & 0xf == PMSA_V8
    };
    let mut memory = Fenced {
        below: [0; 256],
        inside: [0; 1024],
        above: [0; 256],
    };
    // Each fence gets two regions. In Armv7-M they permit nothing. Armv8-M always lets privileged
    // code read, except where regions overlap.
    let fences = [&memory.below, &memory.above].map(|fence| fence.as_ptr() as u32);
    for region in 0..4 {
        let address = fences[region as usize / 2];
        // SAFETY: the MPU is off, and the regions cover only the fences, which nothing uses.
        unsafe {
            MPU_RNR.write_volatile(region);
            MPU_RBAR.write_volatile(address);
            MPU_RASR_OR_RLAR
                .write_volatile(ENABLE | if is_v8 { address + LIMIT_1K } else { SIZE_1K });
        }
    }
    control(ENABLE | DEFAULT_MAP);
    work(&mut memory.inside);
    control(0);
    core::hint::black_box(&memory);
    Some(())
}

fn control(bits: u32) {
    asm::dsb();
    // SAFETY: on or off, the MPU leaves everything but the fences accessible.
    unsafe { MPU_CTRL.write_volatile(bits) };
    asm::dsb();
    asm::isb();
}
