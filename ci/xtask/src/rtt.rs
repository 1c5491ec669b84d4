//! Running a real board's image under QEMU. QEMU's test protocol stands in for the probe, which reads
//! the log from memory, and for the pins.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};
use defmt_decoder::{StreamDecoder, Table};
use wait_timeout::ChildExt;

use crate::board::Board;
use crate::elf;
use crate::qemu::{self, HEADLESS, Outcome, TIME_LIMIT};
use crate::tools::QEMU;

/// The symbol of RTT's control block.
pub const CONTROL_BLOCK: &str = "_SEGGER_RTT";
/// Where its first channel has its buffer, size, write index, read index and flags.
const CHANNEL: u64 = 28;
/// The flags by which a probe says that it is there.
const ATTACHED: u32 = 2;
/// The register that has the number of the active exception, and that of a hard fault.
const ICSR: u64 = 0xe000_ed04;
const HARD_FAULT: u32 = 3;

/// A running image. It is stopped on drop.
pub struct Machine<'t> {
    qemu: Child,
    commands: ChildStdin,
    answers: BufReader<ChildStdout>,
    decoder: Box<dyn StreamDecoder + 't>,
    channel: u64,
    stack: [u64; 2],
    /// The most stack that was seen in use, whenever the image has logged something.
    pub stack_bytes: u64,
}

/// Starts `image`, and lends it to `work`.
pub fn with_machine<T>(
    board: &Board,
    image: &Path,
    work: impl FnOnce(&mut Machine<'_>) -> Result<T>,
) -> Result<T> {
    let symbols = elf::symbols(image)?;
    let value = |name| elf::value_of(&symbols, name);
    let channel = value(CONTROL_BLOCK)? + CHANNEL;
    // The image then waits for its log to be read before it exits. Set later, this might be too late.
    // The folder outlives QEMU, since Windows cannot delete a file that is in use.
    let folder = tempfile::tempdir()?;
    let attached = folder.path().join("attached");
    fs::write(&attached, elf::with_word(image, channel + 16, ATTACHED)?)?;
    let table = Table::parse(&fs::read(image)?)?.context("the image has no defmt log")?;
    let mut qemu = QEMU
        .command()?
        .args([
            "-M",
            board.machine,
            "-accel",
            "tcg",
            "-qtest",
            "stdio",
            "-qtest-log",
            "none",
        ])
        .args(HEADLESS)
        .arg("-kernel")
        .arg(&attached)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut machine = Machine {
        commands: qemu.stdin.take().context("QEMU has no input")?,
        answers: BufReader::new(qemu.stdout.take().context("QEMU has no output")?),
        qemu,
        decoder: table.new_stream_decoder(),
        channel,
        stack: [value("_stack_end")?, value("_stack_start")?],
        stack_bytes: 0,
    };
    // QEMU has loaded the file once it answers.
    machine.word(ICSR)?;
    work(&mut machine)
}

impl Machine<'_> {
    fn ask(&mut self, command: &str) -> Result<String> {
        self.commands.write_all(format!("{command}\n").as_bytes())?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        let value = answer
            .strip_prefix("OK")
            .with_context(|| format!("QEMU answers `{command}` with {answer:?}"))?;
        Ok(value.trim().trim_start_matches("0x").into())
    }

    /// A word of memory, or a register.
    pub fn word(&mut self, address: u64) -> Result<u32> {
        Ok(u32::from_str_radix(
            &self.ask(&format!("readl {address:#x}"))?,
            16,
        )?)
    }

    fn bytes(&mut self, address: u64, count: u64) -> Result<Vec<u8>> {
        let digits = self.ask(&format!("read {address:#x} {count}"))?;
        let bytes = digits.as_bytes().chunks(2);
        bytes
            .map(|pair| Ok(u8::from_str_radix(str::from_utf8(pair)?, 16)?))
            .collect()
    }

    /// Drives a pin of the micro:bit from outside.
    pub fn set_pin(&mut self, pin: u8, is_high: bool) -> Result<()> {
        let level = u8::from(is_high);
        self.ask(&format!(
            "set_irq_in /machine/nrf51 unnamed-gpio-in {pin} {level}"
        ))
        .map(drop)
    }

    /// The lines that the image has logged since the last call.
    pub fn new_lines(&mut self) -> Result<Vec<String>> {
        self.receive()?;
        qemu::decoded_lines(&mut *self.decoder)
    }

    /// Moves what is new in the log to the decoder.
    fn receive(&mut self) -> Result<()> {
        let [buffer, size, written, read] =
            [0, 4, 8, 12].map(|field| self.word(self.channel + field).map(u64::from));
        let (buffer, size, written, read) = (buffer?, size?, written?, read?);
        if written != read && buffer != 0 && size != 0 {
            let end = if written < read { size } else { written };
            let bytes = self.bytes(buffer + read, end - read)?;
            self.decoder.received(&bytes);
            // RAM starts as zeros.
            let [bottom, top] = self.stack;
            let unused = self
                .bytes(bottom, top - bottom)?
                .iter()
                .take_while(|&&byte| byte == 0)
                .count();
            self.stack_bytes = top - bottom - unused as u64;
            // An image that waits for this may exit before QEMU answers.
            let _ = self.ask(&format!("writel {:#x} {}", self.channel + 12, end % size));
        }
        Ok(())
    }

    /// Runs the image to its end, and hands each line of its log to `show`.
    pub fn finish(&mut self, show: fn(&str)) -> Result<Outcome> {
        let (start, mut lines) = (Instant::now(), Vec::new());
        // A panic ends in a hard fault, from which only a probe would go on.
        let mut has_faulted = false;
        loop {
            let is_in_fault = match self.poll() {
                Ok(is_in_fault) => is_in_fault,
                // QEMU answers no more once the image has exited.
                Err(_) if self.qemu.wait_timeout(Duration::from_secs(10))?.is_some() => break,
                Err(error) => return Err(error),
            };
            let new = qemu::decoded_lines(&mut *self.decoder)?;
            new.iter().for_each(|line| show(line));
            if has_faulted && new.is_empty() {
                bail!(
                    "the firmware has ended in a hard fault:\n{}",
                    lines.join("\n")
                );
            }
            has_faulted = is_in_fault;
            lines.extend(new);
            ensure!(
                start.elapsed() < TIME_LIMIT,
                "the firmware did not end within {TIME_LIMIT:?}"
            );
            thread::sleep(Duration::from_millis(2));
        }
        let status = qemu::wait(&mut self.qemu, Path::new("the firmware"))?;
        Ok(Outcome { status, lines })
    }

    /// Receives the log, and says whether the core was in a hard fault before that.
    fn poll(&mut self) -> Result<bool> {
        let is_in_fault = self.word(ICSR)? & 0x1ff == HARD_FAULT;
        self.receive().map(|()| is_in_fault)
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.qemu.kill();
        let _ = self.qemu.wait();
    }
}
