// Stand-ins for the parts of an STM32F405 that its images use: the clocks, the flash, the ADC with its
// DMA stream, and the alarm's pin. The UART is silent.

import { Chip } from './m4.mjs';

const [RCC, FLASH, ADC, DMA] = [0x4002_3800, 0x4002_3c00, 0x4001_2000, 0x4002_6400];
const [POWER_STATUS, UART_STATUS, PORT_C_SET_RESET] = [0x4000_7004, 0x4000_4400, 0x4002_0818];
const SECTOR_KILOBYTES = [16, 16, 16, 16, 64, 128, 128, 128, 128, 128, 128, 128];
/** The data sheet's typical milliseconds of an erasure, by its size, at a width of 8, 16 and 32 bits. */
const ERASE_MS = { 16: [400, 300, 250], 64: [1200, 700, 550], 128: [2000, 1300, 1000] };

/** A chip whose registers also have a word for each bit. */
class BitBanded extends Chip {
  write(address, value, bytes) {
    if (address >>> 25 !== 0x21) return super.write(address, value, bytes);
    const [word, bit] = [0x4000_0000 + 4 * ((address & 0x1ff_ffff) >> 7), (address >> 2) & 31];
    super.write(word, (this.read(word, 4) & ~(1 << bit)) | ((value & 1) << bit), 4);
  }
}

function addFlash(chip, host) {
  const [KEY, STATUS, CONTROL] = [FLASH + 4, FLASH + 12, FLASH + 16];
  const [PROGRAM, ERASE, START, LOCK] = [1, 2, 1 << 16, 1 << 31];
  let isLocked = true;
  const width = () => (chip.get(CONTROL) >> 8) & 3;
  const flash = chip.memory(0x0800_0000, 1 << 20, (offset, value, bytes) => {
    if (isLocked || (chip.get(CONTROL) & (PROGRAM | ERASE)) !== PROGRAM || bytes !== 1 << width() || offset % bytes) {
      throw Error('the flash is not set up for this write');
    }
    flash.writeUIntLE((flash.readUIntLE(offset, bytes) & value) >>> 0, offset, bytes);
    host.flashHasChanged();
  });
  chip.reads.set(STATUS, () => 0);
  chip.reads.set(CONTROL, (value) => (value & ~(LOCK | START)) | (isLocked ? LOCK : 0));
  chip.writes.set(KEY, (key, last) => (isLocked = !(last === 0x4567_0123 && key === 0xcdef_89ab)));
  chip.writes.set(CONTROL, (value) => {
    if (isLocked) throw Error('the flash is locked');
    isLocked = (value & LOCK) !== 0;
    if (!(value & START && value & ERASE)) return;
    const sector = (value >> 3) & 15;
    const [start, size] = [SECTOR_KILOBYTES.slice(0, sector).reduce((a, b) => a + b, 0), SECTOR_KILOBYTES[sector]];
    flash.fill(0xff, 1024 * start, 1024 * (start + size));
    const milliseconds = ERASE_MS[size][width()];
    chip.cores[0].idle((milliseconds * chip.hz) / 1000);
    host.count('erasures');
    host.count('milliseconds of erasure', milliseconds);
    host.flashHasChanged();
  });
  return flash;
}

/** Each 12 ms, fills the buffer whose turn it is. Input n reads 400 times n. */
function addAdc(chip) {
  const [FLAGS, CLEAR_FLAGS, CONTROL, COUNT, BUFFERS] = [0, 8, 0x10, 0x14, 0x1c].map((offset) => DMA + offset);
  const [ENABLED, INTERRUPTS, FULL, SECOND_BUFFER, INTERRUPT] = [1, 1 << 4, 1 << 5, 1 << 19, 56];
  const isStarted = () => (chip.get(ADC + 8) & 0x4000_0101) === 0x4000_0101;
  const setFlags = (flags) => {
    chip.kept.set(FLAGS, flags);
    chip.line(INTERRUPT, flags & FULL && chip.get(CONTROL) & INTERRUPTS);
  };
  // A single conversion, by which the HAL measures the reference voltage, ends at once.
  chip.reads.set(ADC, () => 0b1_0010);
  chip.reads.set(ADC + 0x4c, () => 1500);
  chip.writes.set(CLEAR_FLAGS, (bits) => setFlags(chip.get(FLAGS) & ~bits));
  chip.every(12e6, () => {
    const control = chip.get(CONTROL);
    if (!isStarted() || !(control & ENABLED)) return;
    const buffer = chip.get(BUFFERS + (control & SECOND_BUFFER ? 4 : 0));
    if (buffer >>> 24 !== 0x20) throw Error('the DMA reaches only SRAM');
    const inputs = ((chip.get(ADC + 0x2c) >> 20) & 15) + 1;
    for (let nth = 0; nth < chip.get(COUNT); nth++) chip.writeUint16(buffer + 2 * nth, 400 * (nth % inputs));
    chip.kept.set(CONTROL, control ^ SECOND_BUFFER);
    setFlags(FULL);
  });
}

export function stm32f405(host) {
  const chip = new BitBanded(168e6, 0x0800_0000, host);
  chip.flash = addFlash(chip, host);
  chip.ram = chip.memory(0x2000_0000, 128 << 10);
  chip.memory(0x1000_0000, 64 << 10);
  // The factory's constants, of which the HAL reads the kilobytes of flash.
  chip.memory(0x1fff_7a00, 0x40).writeUInt16LE(1024, 0x22);
  addAdc(chip);
  // Each oscillator is ready once it is on, and the chosen clock is in use at once.
  chip.reads.set(RCC, (value) => value | 3 | ((value & 0x0501_0000) << 1));
  chip.reads.set(RCC + 8, (value) => (value & ~12) | ((value & 3) << 2));
  chip.reads.set(POWER_STATUS, () => 1 << 14);
  chip.reads.set(UART_STATUS, () => 0xc0);
  chip.writes.set(PORT_C_SET_RESET, (bits) => bits & 2 && host.count('alarms'));
  return chip;
}
