/* The machine has megabytes of each. These are the sizes of an STM32F405RG. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 1024K
  RAM   : ORIGIN = 0x20000000, LENGTH = 128K
  CCM   : ORIGIN = 0x21000000, LENGTH = 64K
}

SECTIONS { .ccm (NOLOAD) : ALIGN(64) { *(.uninit.ccm) } > CCM }
