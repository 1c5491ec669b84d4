//! Frames and noise for both ends of replication. After them, the mirror must still converge.
//!
//! The input is a list of pieces, each after a byte for what it is and one for its length.

use ecs_nostd::{Component, Config, Entity, World, frame, schema};
use ecs_sim::Error;
use ecs_sim::replication::{
    BitReader, BitWriter, Client, Ids, Interest, Mirror, NetId, Replicated, Server,
};

const SLOTS: usize = 6;
const FRAME: usize = 64;
/// The kinds of the server's frames and the client's.
const KINDS: [u8; 2] = [0x61, 0x62];

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Digit {
    value: u32,
    next: Option<NetId>,
}

impl Replicated for Digit {
    fn pack(&self, out: &mut BitWriter<'_>) {
        out.put(self.value, 4);
        self.next.pack(out);
    }

    fn unpack(input: &mut BitReader<'_>) -> Option<Self> {
        Some(Self {
            value: input.take(4).filter(|&value| value < 10)?,
            next: Replicated::unpack(input)?,
        })
    }
}

#[derive(Component, Debug, PartialEq)]
struct Next(Option<Entity>);

schema! { Display: Digit, Next }

struct Digits;

impl Mirror<Display> for Digits {
    type State = Digit;

    fn spawn(
        &mut self,
        world: &mut World<Display>,
        _: NetId,
        digit: &Digit,
    ) -> Result<Entity, Error> {
        Ok(world.spawn((*digit, Next(None)))?)
    }

    fn update(
        &mut self,
        world: &mut World<Display>,
        entity: Entity,
        digit: &Digit,
        ids: &mut Ids<'_>,
    ) -> Result<(), Error> {
        Ok(world.insert(
            entity,
            (*digit, Next(digit.next.and_then(|id| ids.entity(id)))),
        )?)
    }
}

fn truth() -> impl Iterator<Item = (NetId, Interest, Digit)> {
    (1..5).map(|value| {
        (
            NetId::new(value).unwrap(),
            Interest::ALWAYS,
            Digit {
                value,
                next: NetId::new(value + 1),
            },
        )
    })
}

struct Ends {
    server: Server<Digit, SLOTS, FRAME>,
    client: Client<Digit, SLOTS, FRAME>,
    world: World<Display>,
}

impl Ends {
    fn new() -> Self {
        let world = World::boxed(Config::new().entities(SLOTS).chunks(1).chunk_bytes(256));
        Self {
            server: Server::new(1, 0),
            client: Client::new(1),
            world: world.unwrap(),
        }
    }

    /// Whatever the client has been sent, its world has just that.
    fn apply(&mut self) {
        self.client.apply(&mut self.world, &mut Digits).unwrap();
        assert_eq!(self.world.len(), self.client.states().count());
        for (id, digit) in self.client.states() {
            let mirrors = self.world.view::<(&Digit, &Next)>();
            let next = Next(digit.next.and_then(|id| self.client.entity(id)));
            assert_eq!(
                mirrors.get(self.client.entity(id).unwrap()),
                Ok((digit, &next))
            );
        }
    }

    /// A tick over a sound link, and its two frames.
    fn tick(&mut self) -> [Vec<u8>; 2] {
        let mut frame = [0; FRAME];
        self.server.update(truth());
        let len = self.server.write(&mut frame).unwrap();
        // The frame's first zero may end one of another protocol.
        _ = self.client.receive(&frame[..len]);
        self.apply();
        let answer = self.client.acknowledgement(&mut [0; _]).to_vec();
        self.server.receive(&answer);
        [frame[..len].to_vec(), answer]
    }
}

/// Returns whether no frame was refused.
pub fn run(mut bytes: &[u8]) -> bool {
    let mut ends = Ends::new();
    while let [what, len, rest @ ..] = bytes {
        let (piece, mut sealed) = (
            &rest[..rest.len().min((*len).into())],
            [0; frame::frame_bytes(255)],
        );
        bytes = &rest[piece.len()..];
        let end = usize::from(what % 2);
        let len = frame::encode(KINDS[end], &[piece], &mut sealed).unwrap();
        let sent = if what & 2 == 0 { &sealed[..len] } else { piece };
        match end {
            0 => _ = ends.client.receive(sent),
            _ => ends.server.receive(sent),
        }
        if what & 4 != 0 {
            ends.apply();
        }
        if what & 8 != 0 {
            ends.tick();
        }
    }
    let is_taken = ends.client.refused_frames() == 0 && ends.server.report().refused_frames == 0;

    (0..48 + 4 * SLOTS).for_each(|_| _ = ends.tick());
    let mut states: Vec<_> = ends
        .client
        .states()
        .map(|(id, digit)| (id, *digit))
        .collect();
    states.sort_by_key(|(id, _)| *id);
    assert_eq!(
        states,
        Vec::from_iter(truth().map(|(id, _, digit)| (id, digit)))
    );
    is_taken
}

/// The first frames of both ends, to be sealed and as they are.
pub fn seeds() -> Vec<Vec<u8>> {
    let (mut ends, mut seeds) = (Ends::new(), vec![Vec::new(); 2]);
    for (end, mut frame) in (0..3).flat_map(|_| (0..).zip(ends.tick())) {
        seeds[0].extend([end | 6, frame.len() as u8].iter().chain(&frame));
        let inner = 1..frame.len() - 1;
        let contents = frame::decode(KINDS[usize::from(end)], &mut frame[inner]).unwrap();
        seeds[1].extend([end | 8, contents.len() as u8].iter().chain(contents));
    }
    seeds
}
