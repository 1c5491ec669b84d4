/* RP2040, with the Pico's flash */
MEMORY
{
  BOOT2 : ORIGIN = 0x10000000, LENGTH = 256
  FLASH : ORIGIN = 0x10000100, LENGTH = 2048K - 256 - 16K
  SAVES : ORIGIN = 0x10000000 + 2048K - 16K, LENGTH = 16K
  RAM   : ORIGIN = 0x20000000, LENGTH = 256K
}

_saves_start = ORIGIN(SAVES);
_saves_end = ORIGIN(SAVES) + LENGTH(SAVES);

/* The second core's stack is lowest, so that an overflow leaves RAM and faults. The first core's gets all
   that the statics and their alignment leave, and its MPU forbids it the second's. The program `size`
   takes this section for text. */
SECTIONS
{
  .stack (NOLOAD) :
  {
    _second_stack_end = .;
    . += 16K; /* A power of two, as a region of the MPU is. */
    _second_stack_start = .;
    _stack_end = .;
    . += (LENGTH(RAM) - 16K - SIZEOF(.data) - SIZEOF(.bss) - SIZEOF(.uninit) - 128) & ~63;
    _stack_start = .;
  } > RAM
}

SECTIONS { .boot2 ORIGIN(BOOT2) : { KEEP(*(.boot2)) } > BOOT2 } INSERT BEFORE .text;
