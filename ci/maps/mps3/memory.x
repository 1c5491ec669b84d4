/* The core looks for its vector table at 0, where it has only 512 KB. So all else goes in the 2 MB
   of SRAM at 16 MB, and one region spans both, as cortex-m-rt requires. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 18M
  RAM   : ORIGIN = 0x20000000, LENGTH = 512K
}

_stext = 16M;
