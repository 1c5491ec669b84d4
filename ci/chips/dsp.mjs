// The integer instructions of the M33 that the library lacks or gets wrong. None sets the flag Q here.

const saturate = (value, low, high) => Math.min(Math.max(value, low), high);
const half = (word, nth) => (word << (16 - 16 * nth)) >> 16;

/** Gives `compute` the registers Rn and Rm and both halfwords, and writes its result to Rd. */
const toRd = (compute) => (core, first, second) => {
  core.r[(second >> 8) & 15] = compute(core.r[first & 15], core.r[second & 15], first, second, core);
};

/** The same for a result that is added to the 64 bits in RdLo and RdHi. */
const toPair = (compute) => (core, first, second) => {
  const [r, low, high] = [core.r, second >> 12, (second >> 8) & 15];
  const product = compute(r[first & 15], r[second & 15], second);
  const isUmaal = (second & 0xf0) === 0x60;
  const sum = product + BigInt(r[low]) + (BigInt(r[high]) << (isUmaal ? 0n : 32n));
  [r[low], r[high]] = [sum, sum >> 32n].map((part) => Number(part & 0xffff_ffffn));
  return 2;
};

/** The accumulator Ra, or 0 for the forms without one. */
const accumulator = (core, second) => (second >> 12 === 15 ? 0 : core.r[second >> 12]);

/** The sum or difference of the products of the halves, with those of Rm exchanged if bit 4 is set. */
function dual(n, m, second, sign) {
  const exchange = (second >> 4) & 1;
  return half(n, 0) * half(m, exchange) + sign * half(n, 1) * half(m, 1 - exchange);
}

/** `sadd8` to `uhsub16`: in lanes, and either plain with the flags GE, saturating or halving. */
function inLanes(n, m, first, second, { regs }) {
  const [bits, sign] = [first & 0x10 ? 16 : 8, first & 0x40 ? -1 : 1];
  const [isUnsigned, kind] = [(second & 0x40) !== 0, (second >> 4) & 3];
  const [size, low] = [2 ** bits, isUnsigned ? 0 : -(2 ** (bits - 1))];
  const lane = (word, at) => (((word >>> at) - low) & (size - 1)) + low;
  let [result, flags] = [0, 0];
  for (let at = 0; at < 32; at += bits) {
    const exact = lane(n, at) + sign * lane(m, at);
    if (exact >= (isUnsigned && sign > 0 ? size : 0)) flags |= (bits === 16 ? 3 : 1) << (at / 8);
    const value = [exact, saturate(exact, low, low + size - 1), exact >> 1][kind];
    result |= (value & (size - 1)) << at;
  }
  if (kind === 0) regs.GE = flags;
  return result;
}

function select(n, m, _first, _second, { regs }) {
  const mask = [0, 1, 2, 3].reduce((mask, nth) => mask | ((((regs.GE >> nth) & 1) * 0xff) << (8 * nth)), 0);
  return (n & mask) | (m & ~mask);
}

function pack(n, m, _first, second) {
  const shift = ((second >> 10) & 0x1c) | ((second >> 6) & 3);
  if (second & 0x20) return (n & 0xffff_0000) | ((m >> (shift === 0 ? 31 : shift)) & 0xffff);
  return (n & 0xffff) | ((m << shift) & 0xffff_0000);
}

/** `sxtb16`, `uxtb16`, and their forms that add. */
function extendBytes(n, m, first, second) {
  const rotation = 8 * ((second >> 4) & 3);
  const lanes = [0, 1].map((nth) => {
    const byte = (m >>> ((rotation + 16 * nth) % 32)) & 0xff;
    return (first & 0x10 ? byte : (byte << 24) >> 24) + ((first & 15) === 15 ? 0 : half(n, nth));
  });
  return (lanes[0] & 0xffff) | (lanes[1] << 16);
}

function saturateUnsigned(n, _m, first, second) {
  const shift = ((second >> 10) & 0x1c) | ((second >> 6) & 3);
  return saturate(first & 0x20 ? n >> shift : n << shift, 0, 2 ** (second & 31) - 1);
}

function sumOfDifferences(n, m, _first, second, core) {
  const distance = (at) => Math.abs(((n >>> at) & 0xff) - ((m >>> at) & 0xff));
  return accumulator(core, second) + distance(0) + distance(8) + distance(16) + distance(24);
}

const saturateWord = (value) => saturate(value, -(2 ** 31), 2 ** 31 - 1);
const dualToRd = (sign) => toRd((n, m, _, second, core) => accumulator(core, second) + dual(n, m, second, sign));

/** For an instruction that the library would take for another. */
export function missing(_core, first, second) {
  throw Error(`the emulator lacks the instruction ${first.toString(16)} ${second.toString(16)}`);
}

/** In the form of the table in `core.mjs`. */
export const DSP = [
  [0xffa0_f080, 0xfa80_f000, toRd(inLanes)],
  [0xfff0_f0f0, 0xfaa0_f080, toRd(select)],
  [0xfff0_f0f0, 0xfa80_f080, toRd((n, m) => saturateWord((m | 0) + (n | 0)))], // qadd
  [0xfff0_f0f0, 0xfa80_f0a0, toRd((n, m) => saturateWord((m | 0) - (n | 0)))], // qsub
  [0xfff0_8010, 0xeac0_0000, toRd(pack)],
  [0xffe0_f0c0, 0xfa20_f080, toRd(extendBytes)],
  [0xff70_f0c0, 0xf320_0000, missing], // ssat16, usat16
  [0xffd0_8020, 0xf380_0000, toRd(saturateUnsigned)],
  [0xfff0_00f0, 0xfb70_0000, toRd(sumOfDifferences)],
  [0xfff0_00e0, 0xfb20_0000, dualToRd(1)], // smlad, smuad
  [0xfff0_00e0, 0xfb40_0000, dualToRd(-1)], // smlsd, smusd
  [0xfff0_00f0, 0xfbc0_0000, toPair((n, m) => BigInt(n | 0) * BigInt(m | 0))], // smlal
  [0xfff0_00c0, 0xfbc0_0080, toPair((n, m, it) => BigInt(half(n, (it >> 5) & 1) * half(m, (it >> 4) & 1)))], // smlalbb
  [0xfff0_00e0, 0xfbc0_00c0, toPair((n, m, second) => BigInt(dual(n, m, second, 1)))], // smlald
  [0xfff0_00e0, 0xfbd0_00c0, missing], // smlsld
  [0xfff0_0090, 0xfbe0_0000, toPair((n, m) => BigInt(n) * BigInt(m))], // umlal, umaal
];
