//! What a device sends to `ecs-inspect`. A first byte picks what the user does, and each record is
//! what the link gives next.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ecs_inspect::client::{Client, Patience};
use ecs_inspect::model::{Id, Owner, Query, Traced};
use ecs_inspect::{Device, Error, Source};
use ecs_nostd::inspect::protocol::{self, Direction, Packet, Reply};

use crate::browse::browse;
use crate::fixtures::rig::{Rig, encoded};
use crate::records;

/// A whole answer to the last packet, in a right reply.
const ANSWER: u8 = 0;
/// A reply to it without its id, in a right frame.
const REPLY: u8 = 1;

const SHIP: Id = Id {
    slot: 0,
    generation: None,
};

type Errand = fn(&mut Device) -> Result<(), Error>;

const ERRANDS: [Errand; 12] = [
    |device| browse(device),
    |device| device.entity(SHIP).map(drop),
    |device| {
        let with = vec!["Health".into()];
        device
            .entities(
                &Query {
                    with,
                    ..Query::default()
                },
                0,
            )
            .map(drop)
    },
    |device| device.systems().map(drop),
    |device| {
        let dot = device.dot()?;
        assert!(!dot.contains(|it: char| it.is_control() && it != '\n'));
        assert_eq!(ecs_inspect::dot::checked(&dot)?, dot);
        Ok(())
    },
    |device| device.snapshot().map(drop),
    |device| device.set(Owner::Entity(SHIP), "Position.x", "7").map(drop),
    |device| device.set(Owner::Entity(SHIP), "Likes:1", "7").map(drop),
    |device| device.set(Owner::World, "Motto", "back").map(drop),
    |device| {
        device.set_enabled(SHIP, Some("Health"), false)?;
        device.select(Some(SHIP))?;
        device.trace(&Traced::Entity(SHIP))?;
        device.pause(Duration::from_secs(1)).map(drop)
    },
    |device| device.health().map(drop),
    |device| device.set_breakpoint(&"0 Position.x > 9".parse()?),
];

/// A link that gives the records, and is then closed.
struct Script {
    records: VecDeque<(u8, Vec<u8>)>,
    unread: VecDeque<u8>,
    is_closed: bool,
    /// The contents of the last packet before that.
    asked: Arc<Mutex<Vec<u8>>>,
}

impl Write for Script {
    fn write(&mut self, frame: &[u8]) -> io::Result<usize> {
        if self.is_closed {
            return Ok(0);
        }
        let mut inner = frame[1..frame.len() - 1].to_vec();
        let contents = protocol::decode_frame(Direction::ToDevice, &mut inner);
        *self.asked.lock().unwrap() = contents.unwrap().to_vec();
        Ok(frame.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Script {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty()
            && let Some((kind, bytes)) = self.records.pop_front()
        {
            let Packet { id, .. } = postcard::from_bytes(&self.asked.lock().unwrap()).unwrap();
            let outcome = Ok((bytes.len() as u32, protocol::checksum(&bytes)));
            self.unread = match kind % 3 {
                ANSWER => frame(&encoded(&Reply { id, outcome }), &bytes),
                REPLY => frame(&encoded(&id), &bytes),
                _ => bytes,
            }
            .into();
        }
        self.is_closed |= self.unread.is_empty();
        self.unread.read(buffer)
    }
}

fn frame(head: &[u8], rest: &[u8]) -> Vec<u8> {
    let mut frame = vec![0; protocol::frame_bytes(head.len() + rest.len())];
    let len = protocol::encode_frame(Direction::ToHost, &[head, rest], &mut frame);
    frame.truncate(len.unwrap());
    frame
}

/// Returns the outcome, and the last packet that the link took.
fn talk(errand: u8, bytes: &[u8]) -> (Result<(), Error>, Vec<u8>) {
    let asked = Arc::default();
    let script = Script {
        records: records::split(bytes)
            .map(|(kind, bytes)| (kind, bytes.to_vec()))
            .collect(),
        unread: VecDeque::new(),
        is_closed: false,
        asked: Arc::clone(&asked),
    };
    let client = Client::new(Box::new(script), Patience::new(Duration::from_secs(60)));
    let outcome = Device::connect(client.with_first_id(0), None)
        .and_then(|mut device| ERRANDS[usize::from(errand) % ERRANDS.len()](&mut device));
    (outcome, asked.lock().unwrap().clone())
}

/// The errand ends, with an answer or a message.
pub fn run(bytes: &[u8]) -> bool {
    let [errand, ref bytes @ ..] = *bytes else {
        return false;
    };
    let (outcome, _) = talk(errand, bytes);
    outcome
        .inspect_err(|error| assert_ne!(error.to_string(), ""))
        .is_ok()
}

/// What a real service answers in each errand.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |errand| {
        let (mut rig, mut seed) = (Rig::new(), vec![errand]);
        while let (Err(error), asked) = talk(errand, &seed[1..]) {
            assert!(error.to_string().contains("closed"), "{error}");
            let Packet { world, request, .. } = postcard::from_bytes(&asked).unwrap();
            rig.world = world;
            // With so many ticks between two answers, the host measures their rate without waiting.
            (0..8).for_each(|_| _ = rig.service.should_tick());
            match rig.ask(request) {
                Ok(answer) => records::push(&mut seed, ANSWER, &answer),
                Err(refusal) => records::push(&mut seed, REPLY, &encoded(&Err::<(), _>(refusal))),
            }
        }
        seed
    };
    (0..ERRANDS.len() as u8).map(seed).collect()
}
