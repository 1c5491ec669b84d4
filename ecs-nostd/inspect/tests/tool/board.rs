//! The firmware on a thread of its own, and the links to it.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use ecs_inspect::client::{Client, Patience};
use ecs_inspect::{Device, Error};
use ecs_nostd::inspect::protocol::{self, Direction, Reply};

use crate::firmware::Firmware;

/// No test waits so long unless it has failed.
pub const FOREVER: Duration = Duration::from_secs(120);

type Task = Box<dyn FnOnce(&mut Firmware) + Send>;

#[derive(Clone)]
pub struct Board(Sender<Task>);

impl Board {
    pub fn new() -> Self {
        let (tasks, inbox) = mpsc::channel::<Task>();
        thread::spawn(move || {
            let mut firmware = Firmware::new();
            inbox.into_iter().for_each(|task| task(&mut firmware));
        });
        Self(tasks)
    }

    /// One whose world changes only by edits.
    pub fn still() -> Self {
        let board = Self::new();
        board.with(|firmware| firmware.is_ticking = false);
        board
    }

    /// Runs `task` between two polls.
    pub fn with<T: Send + 'static>(
        &self,
        task: impl FnOnce(&mut Firmware) -> T + Send + 'static,
    ) -> T {
        let (outcome, inbox) = mpsc::channel();
        let task = move |firmware: &mut Firmware| outcome.send(task(firmware)).unwrap();
        self.0.send(Box::new(task)).unwrap();
        inbox.recv().unwrap()
    }

    pub fn exchange(&self, bytes: &[u8]) -> Vec<u8> {
        let bytes = bytes.to_vec();
        self.with(move |firmware| firmware.exchange(&bytes))
    }

    /// The board as the other end of a link.
    pub fn peer(&self) -> impl Peer + use<> {
        let board = self.clone();
        move |bytes: &[u8]| Some(board.exchange(bytes))
    }

    /// The same, with each answer of one frame changed by `forge` and given right checksums.
    pub fn forging<F: FnMut(&mut Vec<u8>) + Send + 'static>(
        &self,
        mut forge: F,
    ) -> impl Peer + use<F> {
        let board = self.clone();
        move |bytes: &[u8]| {
            let mut replies = board.exchange(bytes);
            let frames = replies
                .split_mut(|&byte| byte == 0)
                .filter(|frame| !frame.is_empty());
            Some(frames.flat_map(|frame| forged(frame, &mut forge)).collect())
        }
    }
}

fn forged(frame: &mut [u8], forge: &mut dyn FnMut(&mut Vec<u8>)) -> Vec<u8> {
    let contents = protocol::decode_frame(Direction::ToHost, frame).unwrap();
    let (mut reply, piece) = postcard::take_from_bytes::<Reply>(contents).unwrap();
    let mut piece = piece.to_vec();
    if reply
        .outcome
        .is_ok_and(|(len, _)| len as usize == piece.len())
    {
        forge(&mut piece);
        reply.outcome = Ok((piece.len() as u32, protocol::checksum(&piece)));
    }
    let reply = postcard::to_extend(&reply, Vec::new()).unwrap();
    let mut frame = vec![0; protocol::frame_bytes(reply.len() + piece.len())];
    let len = protocol::encode_frame(Direction::ToHost, &[&reply, &piece], &mut frame).unwrap();
    frame[..len].to_vec()
}

/// What the other end of a link sends for the bytes that it gets. With `None` it is unplugged.
pub trait Peer: FnMut(&[u8]) -> Option<Vec<u8>> + Send + 'static {}

impl<P: FnMut(&[u8]) -> Option<Vec<u8>> + Send + 'static> Peer for P {}

/// Has `peer` answer until either end leaves.
pub fn relay(mut stream: impl Read + Write, peer: &mut impl Peer) {
    let mut bytes = [0; 256];
    while let Ok(len @ 1..) = stream.read(&mut bytes)
        && let Some(reply) = peer(&bytes[..len])
        && stream.write_all(&reply).is_ok()
    {}
}

/// Serves a loopback socket, and returns its address.
pub fn listen(mut peer: impl Peer) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for stream in listener.incoming().map(Result::unwrap) {
            stream.set_nodelay(true).unwrap();
            relay(stream, &mut peer);
        }
    });
    address
}

/// A link in memory.
struct Direct<P> {
    peer: P,
    replies: VecDeque<u8>,
}

impl<P: Peer> Write for Direct<P> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.replies
            .extend((self.peer)(bytes).ok_or(ErrorKind::BrokenPipe)?);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<P> Read for Direct<P> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.replies.is_empty() {
            thread::sleep(Duration::from_millis(1));
            return Err(ErrorKind::WouldBlock.into());
        }
        self.replies.read(bytes)
    }
}

/// The library's client on such a link.
pub fn client(peer: impl Peer, patience: Patience) -> Client {
    let replies = VecDeque::new();
    Client::new(Box::new(Direct { peer, replies }), patience).with_first_id(1)
}

pub fn connect(peer: impl Peer, world: Option<&str>) -> Result<Device, Error> {
    Device::connect(client(peer, Patience::new(FOREVER)), world)
}
