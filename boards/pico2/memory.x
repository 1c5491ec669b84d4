/* RP2350, with the Pico 2's flash */
MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 4096K
  RAM   : ORIGIN = 0x20000000, LENGTH = 512K
}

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

/* The boot ROM looks for this block in the first 4 KB. */
SECTIONS { .start_block : ALIGN(4) { KEEP(*(.start_block)) } > FLASH } INSERT AFTER .vector_table;
_stext = ALIGN(ADDR(.start_block) + SIZEOF(.start_block), 8);
