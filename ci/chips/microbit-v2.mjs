// Stand-ins for the parts of a micro:bit v2 that its images use: the nRF52833's clocks, its settings in
// flash, the timer RTC1, the pins of the LEDs, and the bus with the accelerometer.

import { Chip } from './m4.mjs';

const [CLOCK, BUS, TIMER, FLASH_READY, PORT] = [0x4000_0000, 0x4000_3000, 0x4001_1000, 0x4001_e400, 0x5000_0500];
const RESET_CONTROL = 0xe000_ed0c;

function addTimer(chip) {
  const [EVENTS, ENABLE, DISABLE, COUNTER, COMPARE] = [0x140, 0x304, 0x308, 0x504, 0x540].map((it) => TIMER + it);
  const [CHANNELS, INTERRUPT] = [[0, 1, 2, 3], 17];
  let enabled = 0;
  const update = () =>
    chip.line(
      INTERRUPT,
      CHANNELS.some((nth) => chip.get(EVENTS + 4 * nth) && (enabled >> (16 + nth)) & 1),
    );
  const enable = (bits) => {
    enabled = bits;
    update();
  };
  chip.writes.set(ENABLE, (bits) => enable(enabled | bits));
  chip.writes.set(DISABLE, (bits) => enable(enabled & ~bits));
  for (const nth of CHANNELS) chip.writes.set(EVENTS + 4 * nth, update);
  chip.every(1e9 / 32_768, () => {
    if (!chip.get(TIMER)) return;
    const count = (chip.get(COUNTER) + 1) & 0xff_ffff;
    chip.kept.set(COUNTER, count);
    for (const nth of CHANNELS) if (chip.get(COMPARE + 4 * nth) === count) chip.writeUint32(EVENTS + 4 * nth, 1);
  });
}

/** An LSM303AGR that lies flat. */
function addAccelerometer(chip, host) {
  const [SEND, STOPPED, SHORTCUTS, ERRORS, ADDRESS] = [8, 0x104, 0x200, 0x4c4, 0x588].map((it) => BUS + it);
  const [RECEIVED, SENT, THEN_RECEIVE, RATE] = [BUS + 0x534, BUS + 0x544, 1 << 7, 0x20];
  const registers = Buffer.alloc(128);
  registers.writeInt16LE(16_384, 0x2c);
  /** The part of RAM that a pointer and a length name, which is then reported as transferred. */
  const transfer = (pointer) => {
    const [start, length] = [chip.get(pointer) - 0x2000_0000, chip.get(pointer + 4)];
    if (start < 0) throw Error("the bus's DMA reaches only RAM");
    chip.kept.set(pointer + 8, length);
    return chip.ram.subarray(start, start + length);
  };
  chip.reads.set(ERRORS, () => 0);
  chip.writes.set(SEND, () => {
    if (chip.get(ADDRESS) !== 0x19) throw Error('nothing has this address on the bus');
    const [register, ...values] = transfer(SENT);
    registers.set(values, register & 0x7f);
    if (chip.get(SHORTCUTS) & THEN_RECEIVE) {
      registers.copy(transfer(RECEIVED), 0, register & 0x7f);
      if (registers[RATE] >> 4 !== 0) host.count('readings');
    }
    chip.kept.set(STOPPED, 1);
  });
}

/** Counts each time that a row is turned on while a column of port 0 is low. */
function addLeds(chip, host) {
  const [ROWS, COLUMNS] = [
    [21, 22, 15, 24, 19],
    [28, 11, 31, 30],
  ];
  let levels = 0;
  chip.writes.set(PORT + 12, (bits) => (levels &= ~bits));
  chip.writes.set(PORT + 8, (bits) => {
    const isHigh = (pin) => (levels >>> pin) & 1;
    const before = ROWS.filter(isHigh).length;
    levels |= bits;
    const rows = ROWS.filter(isHigh).length;
    if (rows > 1) throw Error('two rows of LEDs are on at once');
    if (rows > before && !COLUMNS.every(isHigh)) host.count('lit rows');
  });
}

export function microbitV2(host) {
  const chip = new Chip(64e6, 0, host);
  chip.flash = chip.memory(0, 512 << 10, () => {
    throw Error('the flash is not set up for this write');
  });
  chip.ram = chip.memory(0x2000_0000, 128 << 10);
  // The factory's and the user's settings. On a new chip, the HAL writes some and then resets it.
  chip.memory(0x1000_0000, 0x2000);
  chip.writes.set(RESET_CONTROL, () => chip.reset());
  chip.reads.set(FLASH_READY, () => 1);
  for (const task of [0, 8]) chip.writes.set(CLOCK + task, () => chip.kept.set(CLOCK + 0x100 + task / 2, 1));
  addTimer(chip);
  addAccelerometer(chip, host);
  addLeds(chip, host);
  return chip;
}
