// The ST7789 and the three buttons of the Picos' demos.

const [DATA_OR_COMMAND, SELECT, RESET, BACKLIGHT] = [8, 9, 12, 13];
/** Left, right and fire, from the lowest bit of a press. */
const BUTTONS = [16, 20, 15];
const FRAME_BYTES = 2 * 240 * 240;
const [WAKE, TURN_ON, COLUMNS, ROWS, WRITE_MEMORY, PIXEL_FORMAT] = [0x11, 0x29, 0x2a, 0x2b, 0x2c, 0x3a];
const MAX_BUS_HZ = 62.5e6;

/** Gives `show` each whole frame. `presses` has the buttons of each frame, and its last is held for good. */
export function attachDisplay(chip, presses, show) {
  const [spi, pixels] = [chip.spi[1], Buffer.alloc(FRAME_BYTES)];
  const isHigh = (pin) => chip.gpio[pin].outputValue;
  /** The arguments of the latest command of each kind. */
  const settings = new Map();
  let [command, filled, frames, byte, wasData] = [0, 0, 0, 0, false];

  function press(frame) {
    const down = presses[Math.min(frame, presses.length - 1)] ?? 0;
    BUTTONS.forEach((pin, bit) => chip.gpio[pin].setInputValue(((down >> bit) & 1) === 0));
  }

  function checkSettings() {
    const span = (kind) => settings.get(kind)?.readUInt16BE(2) - settings.get(kind)?.readUInt16BE(0) + 1;
    const is16Bits = (settings.get(PIXEL_FORMAT)?.[0] & 7) === 5;
    const isOn = settings.has(WAKE) && settings.has(TURN_ON) && isHigh(BACKLIGHT);
    if (!isOn || !is16Bits || span(COLUMNS) !== 240 || span(ROWS) !== 240 || spi.clockFrequency > MAX_BUS_HZ) {
      throw Error('the display is off, is not set to 240 × 240 pixels of 16 bits, or has too fast a bus');
    }
  }

  function takePixels() {
    if (filled === FRAME_BYTES) throw Error('the display has got more pixels than it has');
    pixels[filled++] = byte;
    // By now the firmware has read the buttons for this frame, and not yet for the next.
    if (filled === FRAME_BYTES / 2) press(frames + 1);
    if (filled < FRAME_BYTES) return;
    checkSettings();
    frames += 1;
    show(pixels);
  }

  const sent = chip.clock.createAlarm(() => {
    if (isHigh(DATA_OR_COMMAND) !== wasData || isHigh(SELECT) || !isHigh(RESET)) {
      throw Error('a pin of the display was wrong while a byte was on the bus');
    }
    if (!wasData) {
      [command, filled] = [byte, 0];
      settings.set(command, Buffer.alloc(0));
    } else if (command === WRITE_MEMORY) takePixels();
    else settings.set(command, Buffer.from([...settings.get(command), byte]));
    spi.completeTransmit(0);
  });
  spi.onTransmit = (value) => {
    byte = value;
    wasData = isHigh(DATA_OR_COMMAND);
    sent.schedule(8e9 / spi.clockFrequency);
  };
  press(0);
}
