// The two Picos: the library's chips, with the parts that it lacks and with a bus that can fault.

import { BusFault, HARD_FAULT, M0, M33, PC } from './core.mjs';
import { attachDisplay } from './display.mjs';
import { BasePeripheral, RP2040, RP2350 } from './library.mjs';
import { SerialFlash } from './serial-flash.mjs';

const CRYSTAL_HZ = 12e6;
const [BELOW_RAM, RAM] = [0x1f00_0000, 0x2000_0000];
const DMA_CONTROL = 0x5000_000c;
/** A core that reads the timer or the DMA's state again within this many cycles is polling. */
const POLL_CYCLES = 32;
/** It then skips this many, which saves most of a run's time. */
const SKIPPED_CYCLES = 512;
/**
 * The HALs' handshake needs the second core's ROM to have greeted before it begins. On a chip, the first
 * core's code then comes from cold flash, whose waits are not modelled. This stands in for them.
 */
const HEAD_START_CYCLES = 400;

/** Registers that keep what is written, unless `reads` and `writes` have a function for their offset. */
class Registers extends BasePeripheral {
  constructor(chip, { first = {}, reads = {}, writes = {} } = {}) {
    super(chip, 'stand-in');
    Object.assign(this, { kept: { ...first }, reads, writes });
  }

  readUint32(alias) {
    const offset = alias & 0xfff;
    return (this.reads[offset]?.(this.kept) ?? this.kept[offset] ?? 0) >>> 0;
  }

  writeUint32(offset, value) {
    this.kept[offset] = value;
    this.writes[offset]?.(value);
  }
}

/** A chip whose bus refuses what the real one does. */
const guarded = (Chip) =>
  class extends Chip {
    isFlashMapped = true;
    /** For each core, the ranges that its MPU forbids. */
    forbidden = [[], []];
    reservations = new Map();
    dropsRefusedWrites = false;
    lastPoll = 0;

    /** Even a core that sleeps must not be in a flash that is not mapped, since any event wakes it. */
    mapFlash(isMapped) {
      this.isFlashMapped = isMapped;
      const core = this.cores.findIndex((core) => core.r[PC] >>> 24 === 0x10);
      if (!isMapped && core >= 0) throw Error(`core ${core} is in the flash while that is written`);
    }

    isRefused(address) {
      if (address >>> 24 === 0x10) {
        if (this.isFlashMapped === false) throw Error(`core ${this.currentCore} reads the flash while it is written`);
        return false;
      }
      if (address < RAM) return address >= BELOW_RAM;
      for (const range of this.forbidden[this.currentCore]) {
        // The MPU is off in the handler of hard faults.
        if (address >= range[0] && address < range[1]) return this.cores[this.currentCore].exception !== HARD_FAULT;
      }
      return false;
    }

    // The library lets the sum of two registers exceed 32 bits.
    readable(address) {
      if (this.isRefused(address >>> 0)) throw new BusFault();
      return address >>> 0;
    }

    isWritable(address) {
      if (this.reservations.size > 0) {
        for (const [core, word] of this.reservations) if (word === address >>> 2) this.reservations.delete(core);
      }
      const isRefused = this.isRefused(address >>> 0);
      if (isRefused && !this.dropsRefusedWrites) throw new BusFault();
      return !isRefused;
    }

    readUint32(address) {
      if (address === this.timerAddress || address === DMA_CONTROL) {
        const core = this.cores[this.currentCore];
        if (core.inner.cycles - this.lastPoll < POLL_CYCLES) core.idle(SKIPPED_CYCLES);
        this.lastPoll = core.inner.cycles;
      }
      return super.readUint32(this.readable(address));
    }

    readUint16(address) {
      return super.readUint16(this.readable(address));
    }

    readUint8(address) {
      return super.readUint8(this.readable(address));
    }

    writeUint32(address, value) {
      if (this.isWritable(address)) super.writeUint32(address >>> 0, value);
    }

    writeUint16(address, value) {
      if (this.isWritable(address)) super.writeUint16(address >>> 0, value);
    }

    writeUint8(address, value) {
      if (this.isWritable(address)) super.writeUint8(address >>> 0, value);
    }
  };

/** Adds what both chips lack. `at` has the upper 20 bits of each block's address. */
function complete(chip, { hz, at, secondCoreBit, Core, flashBytes }, host) {
  const cores = (chip.cores = chip.core.map((inner) => new Core(inner, chip)));
  const add = (block, parts) => (chip.peripherals[block] = new Registers(chip, parts));
  chip.clkSys = chip.clkPeri = hz;
  chip.timerAddress = (at.timer << 12) + 0x28;
  chip.logger = host.logger;

  add(at.crystal, { reads: { 4: () => 0x8000_1000 } });
  const locks = { first: { 0: 1, 4: 0x2d, 12: 0x7_7000 }, reads: { 0: (kept) => kept[0] | (1 << 31) } };
  const pll = add(at.systemPll, locks).kept;
  add(at.usbPll, locks);
  const checkRate = (control) => {
    const rate = (CRYSTAL_HZ * pll[8]) / (pll[0] & 63) / ((pll[12] >> 16) & 7) / ((pll[12] >> 12) & 7);
    if ((control & 0xe1) === 1 && rate !== hz) throw Error(`the system's clock is set to ${rate} Hz, not ${hz}`);
  };
  // Each clock has a control, a divisor and its selected source. Only these two can select another.
  const selected = Object.fromEntries(Array.from({ length: 10 }, (_, nth) => [12 * nth + 8, () => 1]));
  selected[0x38] = (kept) => 1 << (kept[0x30] & 3);
  selected[0x44] = (kept) => 1 << (kept[0x3c] & 1);
  selected[at.frequencyCounter] = () => 0x11;
  add(at.clocks, { reads: selected, writes: { 0x3c: checkRate } });

  let isHeld = false;
  const power = (off) => {
    const [second, wasHeld] = [cores[1], isHeld];
    isHeld = (off & secondCoreBit) !== 0;
    if (isHeld) second.inner.waiting = true;
    if (isHeld || !wasHeld) return;
    second.restart();
    second.inner.cycles = second.idleCycles = cores[0].inner.cycles - HEAD_START_CYCLES;
  };
  add(at.power, { reads: { 12: (kept) => ~kept[4] }, writes: { 4: power } });

  attachDisplay(chip, host.presses, host.show);
  const flash = chip.flash.subarray(0, flashBytes);
  return { hz, bus: chip, cores, flash, ram: chip.sram, add, serial: new SerialFlash(flash, host) };
}

/** The MPU of each M0+, as far as it forbids all access to a region. */
function addMpu(chip) {
  const [CONTROL, BASE, ATTRIBUTES] = [0xd94, 0xd9c, 0xda0];
  const units = chip.core.map(() => ({ [CONTROL]: 0, regions: [] }));
  const { ppb } = chip;
  const [read, write] = [ppb.readUint32ViaCore.bind(ppb), ppb.writeUint32ViaCore.bind(ppb)];
  ppb.readUint32ViaCore = (offset, core) => (offset === CONTROL ? units[core][CONTROL] : read(offset, core));
  ppb.writeUint32ViaCore = (offset, value, core) => {
    if (![CONTROL, BASE, ATTRIBUTES].includes(offset)) return write(offset, value, core);
    const unit = Object.assign(units[core], { [offset]: value });
    if (offset === ATTRIBUTES) {
      const eighth = 2 ** (((value >> 1) & 31) - 2);
      const start = unit[BASE] - (unit[BASE] % (8 * eighth));
      const isClosed = (nth) => (value & 0x0700_0001) === 1 && !(value & (0x100 << nth));
      const parts = [0, 1, 2, 3, 4, 5, 6, 7].filter(isClosed);
      unit.regions[unit[BASE] & 7] = parts.map((nth) => [start + nth * eighth, start + (nth + 1) * eighth]);
    }
    const ranges = unit[CONTROL] & 1 ? unit.regions.flat() : [];
    chip.forbidden[core] = ranges.reduce((merged, [start, end]) => {
      if (merged.at(-1)?.[1] === start) merged.at(-1)[1] = end;
      else merged.push([start, end]);
      return merged;
    }, []);
  };
}

export function pico(host) {
  const chip = new (guarded(RP2040))();
  const at = {
    clocks: 0x40008,
    power: 0x40010,
    crystal: 0x40024,
    systemPll: 0x40028,
    usbPll: 0x4002c,
    timer: 0x40054,
    frequencyCounter: 0x98,
  };
  const board = complete(chip, { hz: 125e6, at, secondCoreBit: 1 << 16, Core: M0, flashBytes: 2 << 20 }, host);
  const { add, serial } = board;
  addMpu(chip);
  // The flash's cache, the cause of the reset, and the button BOOTSEL, which is not pressed.
  add(0x14000);
  add(0x40064);
  chip.qspi[1].padValue = 0x5a;
  chip.qspi[1].setInputValue(true);

  // The SSI selects the flash by itself while it has bytes to send, unless the pin is forced.
  let [answers, isForced] = [[], false];
  const force = (control) => {
    isForced = (control & 0x200) !== 0;
    serial.deselect();
  };
  add(0x40018, { writes: { 0x0c: force } });
  const receive = () => {
    if (answers.length === 1 && !isForced) serial.deselect();
    return answers.shift() ?? 0;
  };
  const enable = (isOn) => {
    const readsMemory = ((ssi.kept[0] >> 8) & 3) === 3;
    chip.mapFlash(isOn === 1 && readsMemory);
    answers = [];
    serial.deselect();
  };
  const ssi = add(0x18000, {
    reads: { 0x24: () => answers.length, 0x28: () => (answers.length > 0 ? 14 : 6), 0x60: receive },
    writes: { 8: enable, 0x60: (byte) => answers.push(serial.exchange(byte & 0xff)) },
  });
  return board;
}

export function pico2(host) {
  const chip = new (guarded(RP2350))({ coreArch: 'arm' });
  const at = {
    clocks: 0x40010,
    power: 0x40018,
    crystal: 0x40048,
    systemPll: 0x40050,
    usbPll: 0x40058,
    timer: 0x400b0,
    frequencyCounter: 0xa4,
  };
  const board = complete(chip, { hz: 150e6, at, secondCoreBit: 1 << 24, Core: M33, flashBytes: 4 << 20 }, host);
  const { add, serial } = board;
  const CYCLE_COUNT = 0x1004;
  const read = chip.ppb.readUint32ViaCore.bind(chip.ppb);
  chip.ppb.readUint32ViaCore = (offset, core) =>
    offset === CYCLE_COUNT ? chip.core[core].cycles >>> 0 : read(offset, core);

  // The flash's pins, and the QMI's direct mode, whose queue waits while it is off.
  add(0x40030);
  const [ENABLED, SELECTED, NOTHING_TO_SEND, NOTHING_RECEIVED] = [1, 4, 1 << 11, 1 << 16];
  const [TWO_BYTES, DISCARD] = [1 << 18, 1 << 20];
  const [queue, answers] = [[], []];
  const send = () => {
    for (const value of chip.isFlashMapped ? [] : queue.splice(0)) {
      const answer =
        serial.exchange(value & 0xff) | (value & TWO_BYTES ? serial.exchange((value >> 8) & 0xff) << 8 : 0);
      if (!(value & DISCARD)) answers.push(answer);
    }
  };
  const control = (value) => {
    chip.mapFlash(!(value & ENABLED));
    send();
    if (!(value & SELECTED)) serial.deselect();
  };
  const status = (kept) => (kept[0] & 0xffc0_00cd) | NOTHING_TO_SEND | (answers.length > 0 ? 0 : NOTHING_RECEIVED);
  const take = (value) => {
    queue.push(value);
    send();
  };
  add(0x400d0, { reads: { 0: status, 8: () => answers.shift() ?? 0 }, writes: { 0: control, 4: take } });
  return board;
}
