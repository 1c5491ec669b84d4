//! Starting the second core, and what depends on it: the guards of the stacks, and the flash.

use cortex_m::peripheral::MPU;
use ecs_nostd::{FirstCore, Mailbox};
use ecs_rp::{Flash, Rom};
use hal::multicore::{Multicore, StackAllocation};
use hal::pac::{Interrupt, PPB, PSM, interrupt};
use hal::rom_data;
use hal::sio::SioFifo;
use rp2040_hal as hal;

/// The second-stage loader, which maps the flash.
const MAP_FLASH: *const [u32; 64] = 0x1000_0000 as _;

static MAILBOX: Mailbox = Mailbox::new();

/// Starts the second core as a worker. It works once.
pub fn start(psm: &mut PSM, ppb: &mut PPB, mut fifo: SioFifo) -> (FirstCore, Flash) {
    let (cores, worker) = defmt::unwrap!(MAILBOX.split());
    let stack = ecs_rp::second_stack();
    // SAFETY: `memory.x` sets this memory aside, and `split` lets only one call get here.
    let stack = unsafe { StackAllocation::from_raw_parts(stack.start, stack.end) };
    let started = Multicore::new(psm, ppb, &mut fifo).cores()[1].spawn(stack, move || {
        // SAFETY: the handler is below, and the HAL has sent its last word from this core.
        unsafe { ecs_rp::listen(Interrupt::SIO_IRQ_PROC1) };
        worker.serve()
    });
    defmt::unwrap!(started.ok(), "the second core does not answer");
    // SAFETY: the handler is below, and `fifo` is dropped without another use.
    unsafe { ecs_rp::listen(Interrupt::SIO_IRQ_PROC0) };
    guard_first_stack();

    let rom = Rom {
        connect: rom_data::connect_internal_flash::ptr(),
        unmap: rom_data::flash_exit_xip::ptr(),
        erase: rom_data::flash_range_erase::ptr(),
        program: rom_data::flash_range_program::ptr(),
        flush_cache: rom_data::flash_flush_cache::ptr(),
        map: MAP_FLASH,
    };
    // SAFETY: these are this chip's functions, this is the first core's one call, and the second listens.
    (cores, unsafe { Flash::new(rom) })
}

/// Forbids this core the second core's stack, which lies below its own.
fn guard_first_stack() {
    const REGION_0: u32 = 1 << 4;
    const ENABLED_WITHOUT_ACCESS: u32 = 1 << 28 | 1;
    const ENABLED_OVER_DEFAULT_MAP: u32 = 0b101;
    let stack = ecs_rp::second_stack();
    let size = (stack.end.addr() - stack.start.addr()).ilog2() - 1;
    // SAFETY: a region that allows nothing can only turn an access into a fault.
    unsafe {
        let mpu = &*MPU::PTR;
        mpu.rbar.write(stack.start.addr() as u32 | REGION_0);
        mpu.rasr.write(size << 1 | ENABLED_WITHOUT_ACCESS);
        mpu.ctrl.write(ENABLED_OVER_DEFAULT_MAP);
    }
}

#[interrupt]
fn SIO_IRQ_PROC0() {
    // SAFETY: this is the handler of the FIFO's interrupt.
    unsafe { ecs_rp::on_interrupt() }
}

#[interrupt]
fn SIO_IRQ_PROC1() {
    // SAFETY: this is the handler of the FIFO's interrupt.
    unsafe { ecs_rp::on_interrupt() }
}
