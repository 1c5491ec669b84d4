// A chip with one Cortex-M4, for which the library's M33 stands in. Its registers keep what is
// written to them, unless the chip's own file gives them a function.

import { BusFault, M33 } from './core.mjs';
import { CortexM33Core, SimulationClock } from './library.mjs';

const [SET_ENABLE, CLEAR_ENABLE, SET_PENDING, CLEAR_PENDING] = [0x100, 0x180, 0x200, 0x280].map(
  (it) => 0xe000_e000 + it,
);
const [PRIORITIES, VECTOR_TABLE, COPROCESSORS, CYCLE_COUNT] = [0xe000_e400, 0xe000_ed08, 0xe000_ed88, 0xe000_1004];
const INTERRUPTS = 96;

const isRegister = (address) => address >>> 29 === 2 || address >>> 20 === 0xe00;

export class Chip {
  clock = new SimulationClock();
  reservations = new Map();
  dropsRefusedWrites = false;
  /** The values of the registers, and the functions that replace a read or follow a write, by address. */
  kept = new Map();
  reads = new Map();
  writes = new Map();
  #memories = [];
  #enabled = new Set();
  #pending = new Set();
  #raised = new Set();
  /** The interrupts that are being handled, from the outermost. */
  #active = [];

  constructor(hz, flashStart, host) {
    const state = { vtor: flashStart, cpacr: 0, cfsr: 0, fpccr: 0, nvicActive: [] };
    Object.assign(this, { hz, bus: this, logger: host.logger, ppb: { coreState: [state] } });
    const inner = new CortexM33Core(this, 'M4', 0);
    inner.otherCore = inner;
    inner.checkForInterrupts = () => this.#takeInterrupt();
    this.cores = [new M33(inner, this)];

    this.reads.set(CYCLE_COUNT, () => inner.cycles);
    this.writes.set(VECTOR_TABLE, (value) => (state.vtor = value));
    this.writes.set(COPROCESSORS, (value) => (state.cpacr = value));
    for (const [start, set, change] of [
      [SET_ENABLE, this.#enabled, 'add'],
      [CLEAR_ENABLE, this.#enabled, 'delete'],
      [SET_PENDING, this.#pending, 'add'],
      [CLEAR_PENDING, this.#pending, 'delete'],
    ]) {
      for (let first = 0; first < INTERRUPTS; first += 32) {
        this.writes.set(start + first / 8, (bits) => {
          for (let bit = 0; bit < 32; bit++) if ((bits >>> bit) & 1) set[change](first + bit);
          this.#wake();
        });
      }
    }
  }

  /** Adds memory. `program` takes the writes to one that is not RAM: their offset, value and bytes. */
  memory(start, size, program) {
    const bytes = Buffer.alloc(size, 0xff);
    this.#memories.push({ start, end: start + size, bytes, program });
    return bytes;
  }

  get(address) {
    return this.kept.get(address) ?? 0;
  }

  /** Sets the level of an interrupt's line. */
  line(number, isHigh) {
    this.#raised[isHigh ? 'add' : 'delete'](number);
    if (isHigh) this.#wake();
  }

  /** Calls `tick` at this interval. */
  every(nanoseconds, tick) {
    const alarm = this.clock.createAlarm(() => {
      tick();
      alarm.schedule(nanoseconds);
    });
    alarm.schedule(nanoseconds);
  }

  /** Resets the core and the registers. */
  reset() {
    const { inner } = this.cores[0];
    const { cycles } = inner;
    for (const set of [this.kept, this.#enabled, this.#pending, this.#raised]) set.clear();
    inner.reset();
    inner.cycles = cycles;
  }

  #wake() {
    Object.assign(this.cores[0].inner, { interruptsUpdated: true, waiting: false });
  }

  #takeInterrupt() {
    const { inner, regs, exception } = this.cores[0];
    inner.interruptsUpdated = false;
    while (this.#active.length > 0 && this.#active.at(-1) + 16 !== exception) this.#active.pop();
    for (const number of this.#raised) if (!this.#active.includes(number)) this.#pending.add(number);
    const priority = (number) => this.readUint8(PRIORITIES + number);
    const isMasked = regs.primask !== 0 || (exception > 0 && exception < 16);
    const ceiling = isMasked ? 0 : Math.min(regs.basepri || 256, ...this.#active.map(priority));
    const ready = [...this.#pending].filter((number) => this.#enabled.has(number) && priority(number) < ceiling);
    const [number] = ready.sort((a, b) => priority(a) - priority(b) || a - b);
    if (number === undefined) return false;
    this.#pending.delete(number);
    this.#active.push(number);
    this.reservations.clear();
    inner.exceptionEntry(16 + number);
    return true;
  }

  #find(address) {
    for (const memory of this.#memories) if (address >= memory.start && address < memory.end) return memory;
  }

  read(address, bytes) {
    const memory = this.#find(address);
    if (memory) return memory.bytes.readUIntLE(address - memory.start, bytes);
    if (!isRegister(address)) throw new BusFault();
    const word = address - (address & 3);
    const value = this.reads.get(word)?.(this.get(word)) ?? this.get(word);
    return (value >>> (8 * (address & 3))) % 256 ** bytes;
  }

  write(address, value, bytes) {
    const [memory, part] = [this.#find(address), (value >>> 0) % 256 ** bytes];
    if (memory?.program) memory.program(address - memory.start, part, bytes);
    else if (memory) memory.bytes.writeUIntLE(part, address - memory.start, bytes);
    else if (isRegister(address)) {
      const [word, shift] = [address - (address & 3), 8 * (address & 3)];
      const old = this.get(word);
      this.kept.set(word, ((old & ~((256 ** bytes - 1) << shift)) | (part << shift)) >>> 0);
      this.writes.get(word)?.(this.get(word), old);
    } else if (!this.dropsRefusedWrites) throw new BusFault();
  }
}

for (const bytes of [1, 2, 4]) {
  Chip.prototype[`readUint${8 * bytes}`] = function (address) {
    return this.read(address >>> 0, bytes);
  };
  Chip.prototype[`writeUint${8 * bytes}`] = function (address, value) {
    this.write(address >>> 0, value, bytes);
  };
}
