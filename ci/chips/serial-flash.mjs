// A Pico's flash chip, as the boot ROM and the second-stage loader talk to it. It is never busy.

const [PROGRAM, READ, ALLOW_WRITE, ERASE_SECTOR, READ_STATUS_2] = [0x02, 0x03, 0x06, 0x20, 0x35];
const QUAD_ENABLED = 2;

export class SerialFlash {
  /** The bytes since the chip was selected. */
  #received = [];
  #mayWrite = false;

  constructor(memory, host) {
    Object.assign(this, { memory, host });
  }

  get #address() {
    return (this.#received[1] << 16) | (this.#received[2] << 8) | this.#received[3];
  }

  /** Takes a byte, and returns the one that the chip sends meanwhile. */
  exchange(byte) {
    const count = this.#received.push(byte);
    if (this.#received[0] === READ && count > 4) return this.memory[this.#address + count - 5];
    return this.#received[0] === READ_STATUS_2 ? QUAD_ENABLED : 0;
  }

  /** Carries out the command. */
  deselect() {
    const [command, address] = [this.#received[0], this.#address];
    if (command === ERASE_SECTOR && this.#mayWrite) {
      this.memory.fill(0xff, address & ~0xfff, (address | 0xfff) + 1);
      this.host.count('erasures');
    } else if (command === PROGRAM && this.#mayWrite) {
      const place = (nth) => (address & ~0xff) | ((address + nth) & 0xff);
      this.#received.slice(4).forEach((byte, nth) => (this.memory[place(nth)] &= byte));
    }
    if (command === ERASE_SECTOR || command === PROGRAM) this.host.flashHasChanged();
    if (command !== undefined) this.#mayWrite = command === ALLOW_WRITE;
    this.#received = [];
  }
}
