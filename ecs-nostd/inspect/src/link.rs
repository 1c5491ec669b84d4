//! The ways to a device.

use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::path::Path;
use std::time::Duration;

use serial2::SerialPort;

use crate::Error;

/// The longest that a read or a write blocks.
const SLICE: Duration = Duration::from_millis(20);

/// Bytes to and from a device. Neither direction blocks for long: it fails with
/// [`WouldBlock`](io::ErrorKind::WouldBlock) or [`TimedOut`](io::ErrorKind::TimedOut) instead.
/// A read of no bytes is the end of the link.
pub trait Link: Read + Write + Send {}

impl<L: Read + Write + Send> Link for L {}

/// Opens a serial port with 8 data bits, no parity, one stop bit and no flow control, and sets DTR.
///
/// # Errors
///
/// [`Error::Io`].
pub fn serial(path: &Path, baud: u32) -> Result<Box<dyn Link>, Error> {
    let open = || {
        // Windows takes a port for a file.
        if cfg!(unix) && path.is_file() {
            return Err(io::Error::other("it is a file: give that with --file"));
        }
        let mut port = SerialPort::open(path, baud)?;
        // Some bridges over USB send nothing until then. A port without the line, such as a pseudo-terminal, refuses.
        let _ = port.set_dtr(true);
        port.set_read_timeout(SLICE)?;
        port.set_write_timeout(SLICE)?;
        Ok(port)
    };
    let action = format!("open the serial port {}", path.display());
    Ok(Box::new(open().map_err(Error::io(action))?))
}

/// Connects to `HOST:PORT` by TCP.
///
/// # Errors
///
/// [`Error::Io`].
pub fn socket(address: &str, timeout: Duration) -> Result<Box<dyn Link>, Error> {
    let open = || {
        let mut outcome = Err(io::Error::other("the name has no address"));
        for each in address.to_socket_addrs()? {
            outcome = outcome.or_else(|_| TcpStream::connect_timeout(&each, timeout));
        }
        let stream = outcome?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(SLICE))?;
        stream.set_write_timeout(Some(SLICE))?;
        Ok(stream)
    };
    Ok(Box::new(
        open().map_err(Error::io(format!("connect to {address}")))?,
    ))
}
