/* The machine has megabytes of each, here at their secure addresses. These are the sizes of a
   mid-range chip. */
MEMORY
{
  FLASH        : ORIGIN = 0x10000000, LENGTH = 512K
  RAM          : ORIGIN = 0x38000000, LENGTH = 128K
  SECOND_STACK : ORIGIN = 0x38020000, LENGTH = 16K
}

_second_stack_end = ORIGIN(SECOND_STACK);
_second_stack_start = ORIGIN(SECOND_STACK) + LENGTH(SECOND_STACK);
