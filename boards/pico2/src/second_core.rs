//! Starting the second core, and what depends on it: the guards of the stacks, and the flash.

use ecs_nostd::{FirstCore, Mailbox};
use ecs_rp::{Flash, Rom};
use hal::multicore::{Multicore, StackAllocation};
use hal::pac::{Interrupt, PPB, PSM, interrupt};
use hal::rom_data;
use hal::sio::SioFifo;
use rp235x_hal as hal;

/// The boot RAM, where the ROM leaves the code that maps the flash.
const MAP_FLASH: *const [u32; 64] = 0x400e_0000 as _;

static MAILBOX: Mailbox = Mailbox::new();

/// Starts the second core as a worker. It works once.
pub fn start(psm: &mut PSM, ppb: &mut PPB, mut fifo: SioFifo) -> (FirstCore, Flash) {
    let (cores, worker) = defmt::unwrap!(MAILBOX.split());
    let stack = ecs_rp::second_stack();
    // SAFETY: `memory.x` sets this memory aside, and `split` lets only one call get here.
    let stack = unsafe { StackAllocation::from_raw_parts(stack.start, stack.end) };
    // The HAL guards this stack, turns on that core's FPU, and makes atomics work between the cores.
    let started = Multicore::new(psm, ppb, &mut fifo).cores()[1].spawn(stack, move || {
        // SAFETY: the handler is below, and the HAL has sent its last word from this core.
        unsafe { ecs_rp::listen(Interrupt::SIO_IRQ_FIFO) };
        worker.serve()
    });
    defmt::unwrap!(started.ok(), "the second core does not answer");
    // SAFETY: the handler is below, and `fifo` is dropped without another use.
    unsafe { ecs_rp::listen(Interrupt::SIO_IRQ_FIFO) };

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

#[interrupt]
fn SIO_IRQ_FIFO() {
    // SAFETY: this is the handler of the FIFO's interrupt.
    unsafe { ecs_rp::on_interrupt() }
}
