/* RP2040, with the Pico's flash */
MEMORY
{
  BOOT2 : ORIGIN = 0x10000000, LENGTH = 256
  FLASH : ORIGIN = 0x10000100, LENGTH = 2048K - 256
  RAM   : ORIGIN = 0x20000000, LENGTH = 256K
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

SECTIONS { .boot2 ORIGIN(BOOT2) : { KEEP(*(.boot2)) } > BOOT2 } INSERT BEFORE .text;
