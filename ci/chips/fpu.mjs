// The instructions of the FPU that the library lacks or gets wrong, or for which it allocates each time.

import { missing } from './dsp.mjs';

const sd = (first, second) => ((second >> 11) & 30) | ((first >> 6) & 1);
const sn = (first, second) => ((first << 1) & 30) | ((second >> 7) & 1);
const sm = (second) => ((second << 1) & 30) | ((second >> 5) & 1);

/** `vldr`, `vstr`, `vldm`, `vstm`, `vpush` and `vpop`, of single or double registers. */
function transfer({ r, sBits, bus }, first, second) {
  const [n, bytes, isUp] = [first & 15, 4 * (second & 0xff), (first & 0x80) !== 0];
  const base = n === 15 ? r[15] & ~3 : r[n];
  const moved = isUp ? base + bytes : base - bytes;
  const isOne = (first & 0x120) === 0x100;
  const count = isOne ? (second & 0x100 ? 2 : 1) : bytes / 4;
  const [start, register] = [first & 0x100 ? moved : base, sd(first, second)];
  for (let nth = 0; nth < count; nth++) {
    if (first & 0x10) sBits[register + nth] = bus.readUint32(start + 4 * nth);
    else bus.writeUint32(start + 4 * nth, sBits[register + nth]);
  }
  if (first & 0x20) r[n] = moved;
  return 1 + count;
}

function move({ r, sBits }, first, second) {
  if (first & 0x10) r[second >> 12] = sBits[sn(first, second)];
  else sBits[sn(first, second)] = r[second >> 12];
}

function moveConstant({ sBits }, first, second) {
  const byte = ((first & 15) << 4) | (second & 15);
  sBits[sd(first, second)] = ((byte & 0x80) << 24) | (byte & 0x40 ? 0x3e00_0000 : 0x4000_0000) | ((byte & 0x3f) << 19);
}

/** `vmla`, `vmls`, `vnmla` and `vnmls`, which round the product. */
function accumulate({ s }, first, second) {
  const [d, product] = [sd(first, second), Math.fround(s[sn(first, second)] * s[sm(second)])];
  s[d] = (first & 0x10 ? -s[d] : s[d]) + (second & 0x40 ? -product : product);
  return 3;
}

/** `vmaxnm` and `vminnm`, which prefer a number to a NaN. */
function extreme({ s }, first, second) {
  const [n, m] = [s[sn(first, second)], s[sm(second)]];
  const either = second & 0x40 ? Math.min(n, m) : Math.max(n, m);
  s[sd(first, second)] = Number.isNaN(n) ? m : Number.isNaN(m) ? n : either;
}

function fromInteger({ s, sBits }, first, second) {
  s[sd(first, second)] = second & 0x80 ? sBits[sm(second)] | 0 : sBits[sm(second)];
}

function toInteger({ s, sBits }, first, second) {
  const low = first & 1 ? -(2 ** 31) : 0;
  sBits[sd(first, second)] = Math.min(Math.max(s[sm(second)], low), low + 2 ** 32 - 1);
}

/** In the form of the table in `core.mjs`. */
export const FPU = [
  [0xffe0_0e00, 0xec40_0a00, missing], // vmov of two registers
  [0xfe00_0e00, 0xec00_0a00, transfer],
  [0xffe0_0f7f, 0xee00_0a10, move],
  [0xffb0_0ff0, 0xeeb0_0a00, moveConstant],
  [0xffa0_0f10, 0xee00_0a00, accumulate],
  [0xffb0_0f10, 0xfe80_0a00, extreme],
  [0xffb0_0f00, 0xfeb0_0a00, missing], // vrinta, vcvta and their kin
  [0xffbf_0f50, 0xeeb8_0a40, fromInteger],
  [0xffbe_0fd0, 0xeebc_0ac0, toInteger],
];
