//! The queues between the service and an async UART.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use ecs_nostd::inspect::protocol::{self, Direction, Packet, Reply, Request};
use ecs_nostd::inspect::{Inspector, Queues};

use super::rig::{encoded, frame};

/// It takes three bytes at a time.
struct Transmitter<'t>(&'t std::cell::RefCell<VecDeque<u8>>);

impl embedded_io_async::ErrorType for Transmitter<'_> {
    type Error = Infallible;
}

impl embedded_io_async::Write for Transmitter<'_> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        self.0.borrow_mut().extend(bytes.iter().take(3));
        Ok(bytes.len().min(3))
    }

    async fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn a_reply_that_is_longer_than_the_queue_wakes_the_sender_until_it_is_out() {
    let (link, sent, flag) = (
        Queues::<16>::new(),
        Default::default(),
        Arc::new(Flag(AtomicBool::new(true))),
    );
    let (mut inspector, mut transmitter, waker) = (
        Inspector::new(&link),
        Transmitter(&sent),
        Waker::from(flag.clone()),
    );
    let (mut sending, context) = (
        pin!(link.send_to(&mut transmitter)),
        &mut Context::from_waker(&waker),
    );
    for id in 1..4 {
        let hello = frame(&encoded(&Packet {
            id,
            world: 0,
            offset: 0,
            request: Request::Hello,
        }));
        assert_eq!(
            pin!(link.receive_from(&mut &hello[..])).poll(context),
            Poll::Ready(Ok(()))
        );
        for _ in 0..4 {
            let Ok(()) = inspector.poll(&mut []);
            if flag.0.swap(false, Ordering::Relaxed) {
                assert!(sending.as_mut().poll(context).is_pending());
            }
        }
        let mut bytes = Vec::from(sent.take());
        let end = bytes.len() - 1;
        assert!(end > 16 && !link.has_bytes_to_send());
        let contents = protocol::decode_frame(Direction::ToHost, &mut bytes[1..end]).unwrap();
        assert_eq!(postcard::from_bytes::<Reply>(contents).unwrap().id, id);
    }
}
