//! A link for a UART that is served by an interrupt or by async tasks.

use core::convert::Infallible;

use embedded_io::{ErrorType, Read, ReadReady, Write, WriteReady};

use crate::event::Inbox;

/// Two queues of `N` bytes between an [`Inspector`](super::Inspector) and any UART. A reference to it is a
/// [`Link`](super::Link) that never waits, and that reads or writes nothing unless it is ready.
///
/// The UART's interrupt handler moves the bytes, or the firmware's loop does. The program must link an
/// implementation of `critical-section`.
///
/// ```
/// use ecs_nostd::inspect::{Inspector, Queues};
///
/// static LINK: Queues<256> = Queues::new();
///
/// # struct Uart;
/// # impl Uart {
/// #     fn read(&mut self) -> Option<u8> { None }
/// #     fn has_room(&self) -> bool { true }
/// #     fn write(&mut self, _: u8) {}
/// # }
/// fn serve(uart: &mut Uart) {
///     while let Some(byte) = uart.read() {
///         LINK.receive(byte);
///     }
///     while uart.has_room() && let Some(byte) = LINK.next_to_send() {
///         uart.write(byte);
///     }
/// }
///
/// let mut inspector = Inspector::new(&LINK);
/// let Ok(()) = inspector.poll(&mut []);
/// // With an interrupt, set it pending here if `LINK.has_bytes_to_send()`.
/// serve(&mut Uart);
/// ```
#[derive(Default)]
pub struct Queues<const N: usize> {
    incoming: Inbox<u8, N>,
    outgoing: Inbox<u8, N>,
}

crate::util::opaque_format!([const N: usize] Queues<N>, "Queues");

impl<const N: usize> Queues<N> {
    /// Empty ones. `N` is at least 1. With that of the inspector's frames, each poll can answer a request.
    pub const fn new() -> Self {
        Self {
            incoming: Inbox::new(),
            outgoing: Inbox::new(),
        }
    }

    /// Passes on a byte from the host. A full queue drops it, and the host sends its frame again.
    pub fn receive(&self, byte: u8) {
        let _ = self.incoming.send(byte);
    }

    /// Takes the next byte for the host.
    pub fn next_to_send(&self) -> Option<u8> {
        self.outgoing.receive()
    }

    /// Whether there is such a byte.
    pub fn has_bytes_to_send(&self) -> bool {
        !self.outgoing.is_empty()
    }
}

/// For the halves of a UART with the traits of `embedded-io-async`. Run both beside the firmware's loop.
#[cfg(feature = "inspect-async")]
impl<const N: usize> Queues<N> {
    /// Passes on what a receiver reads, until its bytes end.
    ///
    /// # Errors
    ///
    /// Those of the receiver, such as an overrun. It can be called again.
    pub async fn receive_from<R: embedded_io_async::Read>(
        &self,
        receiver: &mut R,
    ) -> Result<(), R::Error> {
        let mut bytes = [0; 32];
        while let len @ 1.. = receiver.read(&mut bytes).await? {
            bytes.iter().take(len).for_each(|&byte| self.receive(byte));
        }
        Ok(())
    }

    /// Writes the bytes for the host as they come, and sleeps while there are none.
    ///
    /// # Errors
    ///
    /// Those of the transmitter. It can be called again.
    pub async fn send_to<W: embedded_io_async::Write>(
        &self,
        transmitter: &mut W,
    ) -> Result<Infallible, W::Error> {
        use core::task::Poll;

        use crate::event::WakeSource;

        loop {
            let bytes: heapless::Vec<u8, 32> = (0..32).map_while(|_| self.next_to_send()).collect();
            if !bytes.is_empty() {
                transmitter.write_all(&bytes).await?;
                continue;
            }
            transmitter.flush().await?;
            core::future::poll_fn(|context| match self.outgoing.has_news(context) {
                true => Poll::Ready(()),
                false => Poll::Pending,
            })
            .await;
        }
    }
}

/// It has news when the host has sent bytes, so that [`run_next`](crate::Schedule::run_next) returns for a poll.
#[cfg(feature = "async")]
impl<const N: usize> crate::event::WakeSource for Queues<N> {
    fn has_news(&self, context: &mut core::task::Context<'_>) -> bool {
        self.incoming.has_news(context)
    }
}

impl<const N: usize> ErrorType for &Queues<N> {
    type Error = Infallible;
}

impl<const N: usize> ReadReady for &Queues<N> {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(!self.incoming.is_empty())
    }
}

impl<const N: usize> Read for &Queues<N> {
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, Infallible> {
        let fill = |place: &mut u8| self.incoming.receive().map(|byte| *place = byte);
        Ok(bytes.iter_mut().map_while(fill).count())
    }
}

impl<const N: usize> WriteReady for &Queues<N> {
    fn write_ready(&mut self) -> Result<bool, Infallible> {
        Ok((self.outgoing.usage().0.used as usize) < N)
    }
}

impl<const N: usize> Write for &Queues<N> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        let is_sent = |&&byte: &&u8| self.outgoing.send(byte).is_ok();
        Ok(bytes.iter().take_while(is_sent).count())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
