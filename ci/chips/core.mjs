// A core of the library, with its wrong instructions corrected, and with faults, which it lacks.

import { DSP } from './dsp.mjs';
import { FPU } from './fpu.mjs';
import { advanceItState, conditionPassed } from './library.mjs';

export const HARD_FAULT = 3;
export const SP = 13;
const LR = 14;
export const PC = 15;

/** What a bus throws for an access that the chip refuses. */
export class BusFault extends Error {}

class Core {
  /** The lowest stack pointer in the image's code. */
  lowestStack = 2 ** 32;
  /** The cycles that it has slept, or that were skipped while it polled. */
  idleCycles = 0;
  /** Where it has faulted, if it has. */
  faultAddress = null;

  constructor(inner, registers, flags, bus) {
    Object.assign(this, { inner, r: registers, flags, bus });
    // One core's write may make the other take an interrupt at once. The frame is then that core's to push.
    const enter = inner.exceptionEntry.bind(inner);
    inner.exceptionEntry = (number) => {
      const current = bus.currentCore;
      bus.currentCore = inner.coreIndex;
      enter(number);
      bus.currentCore = current;
    };
  }

  idle(cycles) {
    this.inner.cycles += cycles;
    this.idleCycles += cycles;
  }

  step() {
    if (this.inner.interruptsUpdated && this.inner.checkForInterrupts()) return;
    const address = this.r[PC] & ~1;
    try {
      this.execute(address);
    } catch (error) {
      if (!(error instanceof BusFault)) throw error;
      this.fault(address);
    }
  }

  /** Has the library execute an instruction whose first halfword is `code`, and corrects the outcome. */
  delegate(address, code, isInBlock) {
    const { inner, r, flags } = this;
    const [link, carry] = [r[LR], flags.C];
    const isShortWithCarry = ((code & 0xffc0) === 0x4140 || (code & 0xffc0) === 0x4180) && !isInBlock;
    if (isShortWithCarry || (code & 0xffd0) === 0xeb50 || (code & 0xfbd0) === 0xf150) {
      const second = isShortWithCarry ? 0 : this.bus.readUint16(address + 2);
      // With its top bit set, the second halfword makes this a branch.
      if (second < 0x8000) return this.addWithCarry(isShortWithCarry ? [code & 7, code & 7] : [code & 15, second >> 8]);
    }
    const isShiftByRegister = (code & 0xfec0) === 0x40c0 || (code & 0xffc0) === 0x4100;
    const keepsCarry = isShiftByRegister && (r[(code >> 3) & 7] & 0xff) === 0;
    inner.executeInstruction();
    if (keepsCarry) flags.C = carry;
    // `blx lr` reads the register before it writes it.
    else if (code === 0x47f0) r[PC] = link & ~1;
    // `add Rd, pc` reads the address of the instruction plus 4.
    else if ((code & 0xff78) === 0x4478 && this instanceof M0) r[((code >> 4) & 8) | (code & 7)] += 2;
  }

  /** `adcs` and `sbcs`, of which the library gets the result right, and at the extremes C and V wrong. */
  addWithCarry([n, d]) {
    const { r, flags } = this;
    const [left, carry] = [r[n], Number(flags.C)];
    this.inner.executeInstruction();
    const right = (r[d & 15] - left - carry) >>> 0;
    flags.C = left + right + carry >= 2 ** 32;
    flags.V = (left | 0) + (right | 0) + carry !== (r[d & 15] | 0);
  }

  /** Enters the handler of hard faults. As on the chip, a frame that cannot be pushed is lost. */
  fault(address) {
    if (this.exception === HARD_FAULT) {
      throw Error(`a core has locked up, by a fault at 0x${address.toString(16)} in its handler`);
    }
    this.faultAddress = this.r[PC] = address;
    this.bus.dropsRefusedWrites = true;
    this.enterHardFault();
    this.bus.dropsRefusedWrites = false;
  }
}

/** The RP2040's Cortex-M0+. */
export class M0 extends Core {
  constructor(inner, bus) {
    super(inner, inner.registers, inner, bus);
    // The library lets any interrupt preempt a core that sleeps.
    const take = inner.checkForInterrupts.bind(inner);
    inner.checkForInterrupts = () => this.exception !== HARD_FAULT && take();
  }

  get exception() {
    return this.inner.IPSR;
  }

  enterHardFault() {
    this.inner.exceptionEntry(HARD_FAULT);
  }

  restart() {
    Object.assign(this.inner, { VTOR: 0, waiting: false }).reset();
  }

  execute(address) {
    this.delegate(address, this.bus.readUint16(address), false);
  }
}

/** `lda`, `stl` and the exclusive loads and stores, of each width. `bus.reservations` is the monitor. */
function exclusive(core, first, second) {
  const { r, bus } = core;
  const isPlainWord = (first & 0x80) === 0;
  const address = r[first & 15] + (isPlainWord ? 4 * (second & 0xff) : 0);
  const bits = isPlainWord ? 32 : 8 << ((second >> 4) & 3);
  const isExclusive = isPlainWord || (second & 0x40) !== 0;
  if (first & 0x10) {
    r[second >> 12] = bus[`readUint${bits}`](address);
    if (isExclusive) bus.reservations.set(core, address >>> 2);
    return 2;
  }
  const succeeds = !isExclusive || bus.reservations.get(core) === address >>> 2;
  if (succeeds) {
    bus[`writeUint${bits}`](address, r[second >> 12]);
    for (const [other, word] of bus.reservations) if (word === address >>> 2) bus.reservations.delete(other);
  }
  if (isExclusive) r[isPlainWord ? (second >> 8) & 15 : second & 15] = succeeds ? 0 : 1;
  return 2;
}

/**
 * The 32-bit instructions that are executed here: a mask and a value for both halfwords together, and
 * a function of the core and the halfwords that returns the cycles, if they are not 1. The first that
 * matches counts, and one without a function is left to the library.
 */
const OWN = [
  [0xfff0_f000, 0xe840_f000, null], // tt
  [0xfff0_f0e0, 0xe8d0_f000, null], // tbb, tbh
  [0xff60_0000, 0xe840_0000, exclusive],
  ...DSP,
  ...FPU,
];
/** The entries that may match, by the upper 12 bits of the first halfword. */
const CANDIDATES = Array.from({ length: 4096 }, (_, top) =>
  OWN.filter(([mask, value]) => (((top << 20) ^ value) & mask & 0xfff0_0000) === 0),
);

const STACK_LIMIT_FLAG = 1 << 20;
const FPU_ACCESS = 3 << 20;

/** The RP2350's Cortex-M33, which also stands in for a Cortex-M4. */
export class M33 extends Core {
  constructor(inner, bus) {
    super(inner, inner.regs.r, inner.regs, bus);
    this.regs = inner.regs;
    this.s = inner.regs.s;
    /** The bits of the FPU's registers. */
    this.sBits = new Uint32Array(this.s.buffer);
    inner.deliverFault = () => this.fault(inner.currentInstrAddr);
  }

  get exception() {
    return this.regs.ipsr;
  }

  enterHardFault() {
    const { inner, regs, r } = this;
    const limit = regs.msplim;
    [inner.currentInstrAddr, regs.msplim] = [r[PC], 0];
    inner.exceptionEntry(HARD_FAULT);
    [r[SP], regs.msplim] = [Math.max(r[SP], limit), limit];
  }

  restart() {
    this.inner.ppb().vtor = 0;
    this.inner.reset();
  }

  execute(address) {
    const { inner, regs, r } = this;
    const [stack, block, first] = [r[SP], regs.itState, this.bus.readUint16(address)];
    if (block !== 0 && !conditionPassed(regs, block >> 4)) inner.executeInstruction();
    else if (!this.executeOwn(address, first)) this.delegate(address, first, block !== 0);
    else if (block !== 0) advanceItState(inner);
    if (r[SP] < regs.msplim && r[SP] < stack) {
      r[SP] = stack;
      inner.ppb().cfsr |= STACK_LIMIT_FLAG;
      this.fault(address);
    }
  }

  executeOwn(address, first) {
    const candidates = CANDIDATES[first >> 4];
    if (candidates.length === 0) return false;
    const second = this.bus.readUint16(address + 2);
    const code = (first << 16) | second;
    const operation = candidates.find((entry) => ((code ^ entry[1]) & entry[0]) === 0)?.[2];
    const lacksFpu = (first & 0x0c00) === 0x0c00 && (this.inner.ppb().cpacr & FPU_ACCESS) !== FPU_ACCESS;
    if (!operation || lacksFpu) return false;
    this.r[PC] = address + 4;
    this.inner.cycles += operation(this, first, second) ?? 1;
    return true;
  }
}
