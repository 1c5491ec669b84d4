//! What a poll of the inspector costs, with the default capacities and the costliest requests.

use core::cell::RefCell;
use core::convert::Infallible;

use defmt::{assert, assert_eq, unwrap};
use ecs_emulated::{InstructionCounter, high_water};
use ecs_nostd::inspect::protocol::{self, Direction, PAGE, Packet, Place, Reply, Request};
use ecs_nostd::inspect::{Inspector, Notice, View};
use ecs_nostd::{Entity, World};
use ecs_target_benches::report;
use ecs_target_benches::saved::{Bodies, Position, SAVED};
use embedded_io::{ErrorType, Read, ReadReady, Write, WriteReady};
use heapless::{Deque, Vec};

use crate::stack;

const FRAME: usize = 256;
/// The places of `Position` and `Velocity` in the schema.
const MEMBERS: [u8; 2] = [0, 1];
/// With both components, these take 30 of the 32 places for tracing.
const TRACED: u32 = 10;

/// The bytes on their way to the device, and from it.
#[derive(Default)]
struct Cable {
    request: Deque<u8, FRAME>,
    reply: Vec<u8, FRAME>,
}

struct Uart<'c>(&'c RefCell<Cable>);

impl ErrorType for Uart<'_> {
    type Error = Infallible;
}

impl Read for Uart<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        buffer[0] = unwrap!(self.0.borrow_mut().request.pop_front());
        Ok(1)
    }
}

impl ReadReady for Uart<'_> {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(!self.0.borrow().request.is_empty())
    }
}

impl Write for Uart<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        assert!(self.0.borrow_mut().reply.extend_from_slice(bytes).is_ok());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

impl WriteReady for Uart<'_> {
    fn write_ready(&mut self) -> Result<bool, Infallible> {
        Ok(true)
    }
}

struct Session<'s> {
    counter: &'s mut InstructionCounter,
    world: &'s mut World<Bodies>,
    cable: &'s RefCell<Cable>,
    inspector: Inspector<Uart<'s>>,
    id: u32,
    notices: u32,
    /// The most stack of any poll.
    depth: usize,
}

impl Session<'_> {
    /// Returns its instructions.
    fn poll(&mut self) -> u32 {
        let mut log = |_: &World<Bodies>, _: Notice| self.notices += 1;
        let mut poll = || {
            let mut view = View::new("bodies", self.world, &SAVED).on_notice(&mut log);
            let Ok(()) = self.inspector.poll(&mut [&mut view]);
        };
        let mut count = 0;
        let depth = high_water(&mut || count = self.counter.count(&mut poll));
        self.depth = self.depth.max(depth);
        count
    }

    /// Returns the instructions of the one poll that answers, and the answer.
    fn ask(&mut self, request: Request<'_>) -> (u32, Vec<u8, FRAME>) {
        self.id += 1;
        let packet = Packet {
            id: self.id,
            world: 0,
            offset: 0,
            request,
        };
        let [contents, frame] = &mut [[0; FRAME]; 2];
        let contents = unwrap!(postcard::to_slice(&packet, contents).ok());
        let len = protocol::encode_frame(Direction::ToDevice, &[contents], frame);
        for &byte in &frame[..unwrap!(len)] {
            unwrap!(self.cable.borrow_mut().request.push_back(byte));
        }

        let count = self.poll();
        let mut frame = self.cable.take().reply;
        let [0, frame @ .., 0] = &mut frame[..] else {
            defmt::panic!("{} gets no frame", request);
        };
        let contents = unwrap!(protocol::decode_frame(Direction::ToHost, frame));
        let (reply, answer) = unwrap!(postcard::take_from_bytes::<Reply>(contents).ok());
        let outcome = Ok((answer.len() as u32, protocol::checksum(answer)));
        assert_eq!((reply.id, reply.outcome), (self.id, outcome));
        (count, unwrap!(Vec::from_slice(answer).ok()))
    }

    fn read(&mut self, entity: Entity) {
        // No entity passes, so it looks at all the slots of a page.
        let query = Request::Entities {
            from: 0,
            with: &MEMBERS,
            without: &MEMBERS[1..],
            hidden: false,
        };
        report("poll_query", self.ask(query).0, 1);

        let value = Request::Value(MEMBERS[0], Place::Component(entity));
        let (mut batch, one) = (Vec::<u8, FRAME>::new(), &mut [0; 16]);
        let one = unwrap!(postcard::to_slice(&value, one).ok());
        (0..PAGE).for_each(|_| assert!(batch.extend_from_slice(one).is_ok()));
        let (count, answer) = self.ask(Request::Batch(&batch));
        assert!(answer.len() > PAGE * size_of::<Position>());
        report("poll_values", count, 1);
    }

    fn edit(&mut self, entity: Entity) {
        let (position, bytes) = (Position([7.0, 8.0, 9.0]), &mut [0; 12]);
        let bytes = unwrap!(postcard::to_slice(&position, bytes).ok());
        let (count, _) = self.ask(Request::Set(MEMBERS[0], Place::Component(entity), bytes));
        assert!(*unwrap!(self.world.get::<Position>(entity)) == position);
        report("poll_set", count, 1);
    }

    fn save(&mut self) {
        self.ask(Request::StartSave);
        let mut worst = 0;
        loop {
            let (count, answer) = self.ask(Request::ContinueSave);
            worst = worst.max(count);
            // The first byte says whether it has ended, with both of its passes in agreement.
            if answer[0] != 0 {
                return report("poll_save", worst, 1);
            }
        }
    }

    fn trace(&mut self) {
        self.ask(Request::Trace {
            first: 0,
            count: TRACED,
        });
        let mut positions = self.world.query::<&mut Position>();
        positions.for_each(|Position(p)| p[2] += 1.0);
        report("poll_trace", self.poll(), 1);
        assert_eq!(self.notices, TRACED);
    }
}

/// Reports each case. It leaves other positions in the world.
#[inline(never)]
pub fn measure(counter: &mut InstructionCounter, world: &mut World<Bodies>) {
    let (entity, cable) = (
        unwrap!(world.view::<Entity>().iter().next()),
        &RefCell::default(),
    );
    let mut session = Session {
        counter,
        world,
        cable,
        inspector: Inspector::new(Uart(cable)).allow_edits(),
        id: 0,
        notices: 0,
        depth: 0,
    };
    report("poll_idle", session.poll(), 1);
    session.ask(Request::Hello);
    session.read(entity);
    session.edit(entity);
    session.save();
    session.trace();
    stack::report("poll_stack", session.depth);

    let [bytes, untraced] = [
        size_of::<Inspector<Uart<'_>>>(),
        size_of::<Inspector<Uart<'_>, FRAME, 0>>(),
    ];
    report("inspector_bytes", bytes as u32, 1);
    report("traced_bytes", (bytes - untraced) as u32, 32);
}
