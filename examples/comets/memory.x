/* nRF51822-QFAA */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM   : ORIGIN = 0x20000000, LENGTH = 16K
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

ASSERT(_stack_start - _stack_end >= 3K, "the statics leave less than 3 KB for the stack");
