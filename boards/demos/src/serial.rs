//! A UART behind two queues, so that no byte is lost between the inspector's polls.

use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Write, WriteReady};
use heapless::spsc::{Consumer, Producer, Queue};

/// Each way, there is room for a frame of the inspector and most of the next.
const QUEUE_BYTES: usize = 512;

/// The bytes on their way in and out.
#[derive(Default)]
pub struct Queues {
    incoming: Queue<u8, QUEUE_BYTES>,
    outgoing: Queue<u8, QUEUE_BYTES>,
}

impl Queues {
    /// Empty ones.
    pub const fn new() -> Self {
        Self {
            incoming: Queue::new(),
            outgoing: Queue::new(),
        }
    }

    /// Their two ends. `wake` must make the UART's handler run, which then has something to send.
    pub fn split(&mut self, wake: fn()) -> (Port<'_>, Wire<'_>) {
        let ((to_port, from_wire), (to_wire, from_port)) =
            (self.incoming.split(), self.outgoing.split());
        (
            Port {
                from_wire,
                to_wire,
                wake,
            },
            Wire { to_port, from_port },
        )
    }
}

/// The end for the UART's interrupt handler.
pub struct Wire<'q> {
    to_port: Producer<'q, u8>,
    from_port: Consumer<'q, u8>,
}

impl Wire<'_> {
    /// Passes on a byte that has come in. A full queue drops it: its frame then fails its checksum,
    /// and the host sends that again.
    pub fn receive(&mut self, byte: u8) {
        let _ = self.to_port.enqueue(byte);
    }

    /// The next byte to send.
    pub fn take(&mut self) -> Option<u8> {
        self.from_port.dequeue()
    }

    /// Whether there is one.
    pub fn has_more(&self) -> bool {
        self.from_port.ready()
    }
}

/// The end for the inspector. It never waits: unless it is ready, a call fails as
/// [`Interrupted`](ErrorKind::Interrupted).
pub struct Port<'q> {
    from_wire: Consumer<'q, u8>,
    to_wire: Producer<'q, u8>,
    wake: fn(),
}

fn moved(count: usize, wanted: usize) -> Result<usize, ErrorKind> {
    if count == 0 && wanted != 0 {
        Err(ErrorKind::Interrupted)
    } else {
        Ok(count)
    }
}

impl ErrorType for Port<'_> {
    type Error = ErrorKind;
}

impl ReadReady for Port<'_> {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        Ok(self.from_wire.ready())
    }
}

impl Read for Port<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        let fill = |place: &mut u8| self.from_wire.dequeue().map(|byte| *place = byte);
        moved(buffer.iter_mut().map_while(fill).count(), buffer.len())
    }
}

impl WriteReady for Port<'_> {
    fn write_ready(&mut self) -> Result<bool, ErrorKind> {
        Ok(self.to_wire.ready())
    }
}

impl Write for Port<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        let send = |&byte: &u8| self.to_wire.enqueue(byte).ok();
        let count = bytes.iter().map_while(send).count();
        (self.wake)();
        moved(count, bytes.len())
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        let is_sent = self.to_wire.is_empty();
        is_sent.then_some(()).ok_or(ErrorKind::Interrupted)
    }
}
