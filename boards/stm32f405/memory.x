/* STM32F405RG. Sectors 1 and 2 of its flash, and the last 256K, are for snapshots: see `src/flash.rs`. */
MEMORY
{
  FLASH : ORIGIN = 0x08000000, LENGTH = 768K
  CCM   : ORIGIN = 0x10000000, LENGTH = 64K
  RAM   : ORIGIN = 0x20000000, LENGTH = 128K
}

/* The vector table has sector 0 to itself, and the code starts at sector 3. */
_saves_start = ORIGIN(FLASH) + 16K;
_saves_end = ORIGIN(FLASH) + 48K;
_stext = _saves_end;

/* The stack gets all that the statics and their alignment leave. It lies below them, so that an
   overflow leaves RAM and faults. The program `size` takes this section for text. */
SECTIONS
{
  .stack (NOLOAD) :
  {
    _stack_end = .;
    . += (LENGTH(RAM) - SIZEOF(.data) - SIZEOF(.bss) - SIZEOF(.uninit) - 128) & ~63;
    _stack_start = .;
  } > RAM
}

/* Only the core reaches CCM, so no buffer of a DMA may lie there. */
SECTIONS { .ccm (NOLOAD) : ALIGN(64) { *(.uninit.ccm) } > CCM }
