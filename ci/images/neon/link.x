/* QEMU's machine `virt` has 128 MB of RAM at 1 GB, zeroed, with a device tree in the first MB. */
ENTRY(_start)

SECTIONS
{
  /* The stack lies below the image, so that an overflow cannot overwrite it. */
  . = 0x41000000;
  _stack_start = .;
  .text : { *(.text .text.*) }
  .rodata : { *(.rodata .rodata.*) }
  .data : { *(.data .data.*) }
  .bss : { *(.bss .bss.*) }
}
