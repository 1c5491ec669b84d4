/* RP2350, with the Pico 2's flash */
MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 4096K - 16K
  SAVES : ORIGIN = 0x10000000 + 4096K - 16K, LENGTH = 16K
  RAM   : ORIGIN = 0x20000000, LENGTH = 512K
}

_saves_start = ORIGIN(SAVES);
_saves_end = ORIGIN(SAVES) + LENGTH(SAVES);

/* The second core's stack is lowest, so that an overflow leaves RAM and faults. The first core's gets all
   that the statics and their alignment leave, and `MSPLIM` guards it. The program `size`
   takes this section for text. */
SECTIONS
{
  .stack (NOLOAD) :
  {
    _second_stack_end = .;
    . += 16K;
    _second_stack_start = .;
    _stack_end = .;
    . += (LENGTH(RAM) - 16K - SIZEOF(.data) - SIZEOF(.bss) - SIZEOF(.uninit) - 128) & ~63;
    _stack_start = .;
  } > RAM
}

/* The boot ROM looks for this block in the first 4 KB. */
SECTIONS { .start_block : ALIGN(4) { KEEP(*(.start_block)) } > FLASH } INSERT AFTER .vector_table;
_stext = ALIGN(ADDR(.start_block) + SIZEOF(.start_block), 8);
