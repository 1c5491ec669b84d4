//! Running an image under QEMU with its UART on a socket of this machine.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Context, Result};
use defmt_decoder::Table;

use crate::board::Board;
use crate::elf;
use crate::process::print;
use crate::qemu::{self, HEADLESS, TIME_LIMIT};
use crate::tools::QEMU;

/// QEMU gets the socket as its standard input. It sends byte by byte, so it must not wait for more.
const UART: [&str; 4] = [
    "-chardev",
    "socket,id=uart,fd=0,server=on,wait=off,nodelay=on",
    "-serial",
    "chardev:uart",
];

/// Whether an image has a UART.
pub fn is_used_by(image: &Path) -> Result<bool> {
    let symbols = elf::symbols(image)?;
    Ok(symbols
        .iter()
        .any(|symbol| symbol.name.ends_with("::start_uart")))
}

/// A socket on loopback, at a port that the system has found free.
pub fn listen() -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on loopback")
}

/// Runs `image` to its end, shows its log, and returns its exit status.
pub fn serve(board: &Board, image: &Path) -> Result<u8> {
    let socket = listen()?;
    let mut device = Device::start(board, image, &qemu::folder()?, &socket)?;
    let address = socket.local_addr()?;
    print(&format!(
        "The UART is at {address}. Ctrl-C ends the run. In another terminal:"
    ));
    print(&format!("cargo run -p ecs-inspect -- --socket {address}"));
    device.lines.iter().for_each(|line| print(&line));
    qemu::wait(&mut device.qemu, image)
}

/// An image that runs by the host's clock. It is stopped on drop, as by a power cut.
pub struct Device {
    qemu: Child,
    lines: Receiver<String>,
}

impl Device {
    /// Starts it, with its files in `folder`.
    pub fn start(board: &Board, image: &Path, folder: &Path, socket: &TcpListener) -> Result<Self> {
        let table = Table::parse(&fs::read(image)?)?.context("the image has no defmt log")?;
        let [headless @ .., _, _] = HEADLESS;
        let mut qemu = QEMU.command()?;
        qemu.current_dir(folder)
            .args(["-M", board.machine])
            .args(headless)
            .args(UART);
        qemu.arg("-kernel")
            .arg(image)
            .stdin(as_input(socket)?)
            .stdout(Stdio::piped());
        let (send, lines) = mpsc::channel();
        let mut device = Self {
            qemu: qemu.spawn()?,
            lines,
        };
        let log = device.qemu.stdout.take().context("QEMU has no output")?;
        thread::spawn(move || {
            let show = |line: &str| drop(send.send(line.to_owned()));
            if let Err(error) = qemu::decode(&table, log, show) {
                show(&format!("{error:#}"));
            }
        });
        Ok(device)
    }

    /// Reads the log up to the next line that contains `text`, and returns that.
    pub fn logs(&self, text: &str) -> Result<String> {
        let (end, mut others) = (Instant::now() + TIME_LIMIT, String::new());
        loop {
            let line = self
                .lines
                .recv_timeout(end.saturating_duration_since(Instant::now()));
            let line = line.with_context(|| format!("the log has no `{text}`:\n{others}"))?;
            if line.contains(text) {
                return Ok(line);
            }
            others += &format!("{line}\n");
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.qemu.kill();
        let _ = self.qemu.wait();
    }
}

#[cfg(unix)]
fn as_input(socket: &TcpListener) -> Result<Stdio> {
    Ok(std::os::fd::OwnedFd::from(socket.try_clone()?).into())
}

#[cfg(not(unix))]
fn as_input(_: &TcpListener) -> Result<Stdio> {
    anyhow::bail!("only on Unix can QEMU be handed a socket")
}
