// Runs a real board's image on an emulated chip, and stands in for the debug probe. The one argument is
// a request in JSON, which the xtask makes. Each message on the standard output is a letter
// for its kind, a length of 32 bits, and that many bytes: of the log, of a frame, of the final report,
// or of an error.

import { readFileSync, writeFileSync, writeSync } from 'node:fs';

import { PC, SP } from './core.mjs';
import { microbitV2 } from './microbit-v2.mjs';
import { pico, pico2 } from './pico.mjs';
import { stm32f405 } from './stm32f405.mjs';

const BOARDS = { pico, pico2, stm32f405, 'microbit-v2': microbitV2 };
/** The cycles between two looks at the log. */
const PROBE_CYCLES = 2000;
/** The cycles that the chip runs on after a fault of the first core, to see both cores stop. */
const CYCLES_AFTER_FAULT = 1e6;
/** The cycles without a change of the flash after which its file is written. */
const QUIET_CYCLES = 1e5;

const request = JSON.parse(process.argv[2]);
const counts = {};
let [ending, limit, flashDue] = [null, Infinity, Infinity];

function send(kind, bytes) {
  const message = Buffer.concat([Buffer.from(kind), Buffer.alloc(4), bytes]);
  message.writeUInt32LE(bytes.length, 1);
  for (let sent = 0; sent < message.length;) sent += writeSync(1, message, sent);
}

function end(why, cyclesLeft = 0) {
  ending ??= why;
  limit = Math.min(limit, first.inner.cycles + cyclesLeft);
}

function fail(part, message) {
  throw Error(`${part}: ${message}`);
}

const host = {
  presses: request.presses,
  count: (what, amount = 1) => (counts[what] = (counts[what] ?? 0) + amount),
  flashHasChanged: () => (flashDue = first.inner.cycles + QUIET_CYCLES),
  show(pixels) {
    send('F', pixels);
    if (host.count('frames') === request.frames) end('stopped');
  },
  logger: {
    debug() {},
    info() {},
    // The library also warns of each register that it lacks, of which the boot ROMs touch many.
    warn: (part, message) => /Instruction at|address/.test(message) && fail(part, message),
    error: fail,
  },
};

const { hz, bus, cores, flash, ram } = BOARDS[request.board](host);
const [first, second] = cores;

/** Takes what is new in RTT's first channel. */
function readLog() {
  bus.currentCore = 0;
  const [buffer, size, written, read, flags] = [28, 32, 36, 40, 44].map((offset) => request.log + offset);
  // The image then waits for its log to be read before it exits.
  bus.writeUint32(flags, 2);
  const bytes = [];
  for (let at = bus.readUint32(read); at !== bus.readUint32(written); at = (at + 1) % bus.readUint32(size)) {
    bytes.push(bus.readUint8(bus.readUint32(buffer) + at));
  }
  bus.writeUint32(read, bus.readUint32(written));
  if (bytes.length > 0) send('L', Buffer.from(bytes));
}

/** Takes semihosting's exit. Any other breakpoint, and an undefined instruction, is a fault. */
function breakAt(core, code) {
  const [EXIT, SUCCESS] = [0x18, 0x2_0026];
  if (code === 0xab && core.r[0] === EXIT) end(core.r[1] === SUCCESS ? 'success' : 'failure');
  else core.fault(core.r[PC] - 2);
}

/** The boot ROM has stacks of its own, so only the image's code counts. */
function step(core) {
  const isInImage = core.r[PC] >= request.vectors && core.r[PC] < request.vectors + flash.length;
  core.step();
  if (isInImage && core.r[SP] < core.lowestStack) core.lowestStack = core.r[SP];
}

function run() {
  const nanoseconds = 1e9 / hz;
  let [isInMain, nextLook] = [false, 0];
  while (first.inner.cycles < limit) {
    const before = first.inner.cycles;
    bus.currentCore = 0;
    if (!first.inner.waiting) step(first);
    else first.idle(second?.inner.waiting === false ? 1 : 64);
    const now = first.inner.cycles;
    bus.currentCore = 1;
    while (second && second.inner.cycles < now) {
      if (second.inner.waiting) second.idle(now - second.inner.cycles);
      else step(second);
    }
    bus.clock.tick((now - before) * nanoseconds);

    isInMain ||= first.r[PC] === request.main;
    if (now < nextLook) continue;
    nextLook = now + PROBE_CYCLES;
    if (isInMain) readLog();
    if (first.faultAddress !== null) end('fault', CYCLES_AFTER_FAULT);
    if (now > flashDue) keepFlash();
  }
  if (isInMain) readLog();
}

function keepFlash() {
  writeFileSync(request.flash, flash);
  flashDue = Infinity;
}

flash.set(readFileSync(request.flash));
// No chip starts with its RAM cleared.
ram.forEach((_, at) => (ram[at] = Math.imul(at, 0x9e37_79b1) >>> 24));
for (const core of cores) {
  core.inner.onBreak = (code) => breakAt(core, code);
  core.inner.reset();
}
limit = (request.seconds ?? Infinity) * hz;
try {
  run();
} catch (error) {
  const places = cores.map((core) => `0x${core.r[PC].toString(16)}`).join(' and ');
  send('E', Buffer.from(`the emulated chip has stopped at ${places}: ${error.message}`));
  process.exit(1);
}
keepFlash();
const report = {
  ending: ending ?? 'stopped',
  seconds: first.inner.cycles / hz,
  counts,
  cores: cores.map((core) => ({
    busy_cycles: core.inner.cycles - core.idleCycles,
    lowest_stack: core.lowestStack,
    address: core.r[PC],
    fault: core.faultAddress,
    is_asleep: core.inner.waiting,
  })),
};
send('R', Buffer.from(JSON.stringify(report)));
