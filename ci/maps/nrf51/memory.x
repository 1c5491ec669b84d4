/* More than any nRF51 has. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 2M
  RAM   : ORIGIN = 0x20000000, LENGTH = 512K
}

/* `cargo xtask` has QEMU give its chip these sizes. */
_nrf51_flash_size = LENGTH(FLASH);
_nrf51_sram_size = LENGTH(RAM);
