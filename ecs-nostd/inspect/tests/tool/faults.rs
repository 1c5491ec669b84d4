//! Devices and links that fail.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use ecs_inspect::client::{Client, Patience};
use ecs_inspect::model::Owner;
use ecs_inspect::{Device, Error, Source};
use ecs_nostd::inspect::protocol::{Direction, Packet, Request, decode_frame};

use crate::board::{Board, FOREVER, client, connect, listen};
use crate::firmware::{Firmware, Label};
use crate::program::Program;

#[test]
fn a_silent_babbling_or_echoing_device_gives_a_message() {
    let impatient = |address: String| Program::new(&["--socket", &address, "--timeout", "0.5"]);
    let silent = impatient(listen(|_: &[u8]| Some(Vec::new())));
    silent.fails("memory", "has not answered in 500ms: is it running");
    let babbling = impatient(listen(|_: &[u8]| Some(b"\x1b[2J boot\r\n\0".repeat(1000))));
    babbling.fails("memory", "has not answered in 500ms");
    let echoing = impatient(listen(|bytes: &[u8]| Some(bytes.to_vec())));
    echoing.fails("memory", "has not answered in 500ms");
}

#[test]
fn a_device_that_is_unplugged_or_absent_gives_a_message() {
    Program::on(|_: &[u8]| None).fails("memory", "the link to the device is lost");
    let port = crate::program::folder("absent").join("tty");
    Program::new(&["--serial", port.to_str().unwrap()])
        .fails("memory", "cannot open the serial port");
    Program::new(&["--socket", "no-port"]).fails("memory", "cannot connect to no-port");
}

/// It always has bytes, and takes none.
struct Flood;

impl Read for Flood {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        io::repeat(b'U').read(bytes)
    }
}

impl Write for Flood {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(io::ErrorKind::WouldBlock.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_flood_without_end_is_taken_for_a_wrong_baud_rate() {
    let mut client = Client::new(Box::new(Flood), Patience::new(Duration::from_millis(50)));
    let message = client.greet().unwrap_err().to_string();
    assert!(
        message.ends_with("Are the port and its baud rate right?"),
        "{message}"
    );
}

#[test]
fn a_link_that_loses_garbles_and_repeats_has_each_step_run_once() {
    let board = Board::new();
    connect(board.peer(), None).unwrap().pause(FOREVER).unwrap();
    let (before, mut peer, mut count) = (board.with(|firmware| firmware.ticks), board.peer(), 0);
    let lossy = move |bytes: &[u8]| {
        count += 1;
        match count % 5 {
            0 => peer(&bytes[..bytes.len() / 2]),
            1 => peer(bytes).map(|_| Vec::new()),
            2 => peer(bytes).map(|reply| [b"a line of log\r\n", &reply[..], &reply[..]].concat()),
            3 => peer(&bytes.repeat(2)),
            _ => peer(bytes),
        }
    };
    let mut device = connect(lossy, None).unwrap();
    for steps in 1..=4 {
        assert_eq!(device.step(1, FOREVER).unwrap().ticks, before + steps);
    }
}

/// A UART that holds 32 bytes, and drops the rest until the firmware's next tick polls it.
struct Fifo {
    board: Board,
    held: Vec<u8>,
    replies: VecDeque<u8>,
}

impl Write for Fifo {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.held.extend(bytes.iter().take(32 - self.held.len()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Fifo {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.replies
            .extend(self.board.exchange(&std::mem::take(&mut self.held)));
        if self.replies.is_empty() {
            std::thread::sleep(Duration::from_millis(1));
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.replies.read(bytes)
    }
}

#[test]
fn a_fifo_of_32_bytes_takes_batches_and_long_values() {
    let (board, first) = (Board::new(), "0".parse().unwrap());
    let fifo = Fifo {
        board: board.clone(),
        held: Vec::new(),
        replies: VecDeque::new(),
    };
    let client = Client::new(Box::new(fifo), Patience::new(FOREVER)).with_first_id(u32::MAX - 999);
    let mut device = Device::connect(client, None).unwrap();
    device
        .set(Owner::Entity(first), "Label.inscription", &"x".repeat(200))
        .unwrap();
    let mut wide = connect(board.peer(), None).unwrap();
    assert_eq!(device.entity(first).unwrap(), wide.entity(first).unwrap());
    let label = board.with(|it| it.game.get::<Label>(it.ship).unwrap().clone());
    assert_eq!(label.inscription.len(), 200);
}

#[test]
fn a_pause_and_a_breakpoint_end_when_their_host_has_gone() {
    let is_paused = |board: &Board| board.with(|firmware| !firmware.service.should_tick());
    let ends = |board: &Board| board.with(|it| (0..100_000_000).any(|_| it.service.should_tick()));
    let board = Board::new();
    let program = Program::on(board.peer());
    for command in ["pause", "step 2", "break 1 Position.x >= 0"] {
        assert_eq!(program.json(command)["paused"], true);
        assert!(
            (0..10).all(|_| is_paused(&board)) && ends(&board),
            "{command}"
        );
        assert_eq!(program.json("status")["paused"], false);
    }
    let mut device = connect(board.peer(), None).unwrap();
    device.set_breakpoint(&"failure".parse().unwrap()).unwrap();
    assert!(device.status().unwrap().has_breakpoint);
    board.with(|it| (0..10_000_000).for_each(|_| _ = it.service.should_tick()));
    assert!(!device.status().unwrap().has_breakpoint);
}

#[test]
fn only_a_command_that_names_a_time_changes_that_of_a_pause() {
    let (board, leases) = (Board::new(), Arc::new(AtomicUsize::new(0)));
    let (mut peer, count) = (board.peer(), leases.clone());
    let program = Program::on(move |bytes: &[u8]| {
        for frame in bytes.to_vec().split_mut(|&byte| byte == 0) {
            let packet =
                decode_frame(Direction::ToDevice, frame).map(postcard::from_bytes::<Packet<'_>>);
            let is_lease = matches!(
                packet,
                Some(Ok(Packet {
                    request: Request::Lease(_),
                    ..
                }))
            );
            count.fetch_add(is_lease.into(), Ordering::Relaxed);
        }
        peer(bytes)
    });
    program.text("pause --for 3600");
    let before = leases.load(Ordering::Relaxed);
    program.text("step");
    program.fails("break 0 Typo > 1", "no component");
    program.fails(
        "break 0 Label.inscription = a",
        "a breakpoint takes a number",
    );
    assert_eq!(program.json("status")["paused"], true);
    assert_eq!(leases.load(Ordering::Relaxed), before);
    program.text("step --for 5");
    assert!(leases.load(Ordering::Relaxed) > before);
}

#[test]
fn a_restart_is_noticed_and_the_world_is_found_again() {
    let board = Board::new();
    let mut device = connect(board.peer(), Some("menu")).unwrap();
    let first = "0".parse().unwrap();
    let before = device.entity(first).unwrap();
    board.with(Firmware::reset_as_read_only);
    assert_eq!(device.entity(first).unwrap(), before);
    assert!(!device.status().unwrap().allows_edits);
}

#[test]
fn a_step_that_the_firmware_never_runs_gives_a_message() {
    let patience = Patience::new(Duration::from_millis(100));
    let mut device = Device::connect(client(Board::still().peer(), patience), None).unwrap();
    let message = device
        .step(2, Duration::from_secs(1))
        .unwrap_err()
        .to_string();
    assert!(message.contains("runs no tick, with 2 to go"), "{message}");
}

#[test]
fn a_save_that_is_interrupted_resumes_its_device() {
    let (board, patience) = (Board::new(), Patience::new(FOREVER));
    let (mut peer, interrupt, mut received) = (board.peer(), patience.interrupt.clone(), 0);
    let interrupting = move |bytes: &[u8]| {
        let reply = peer(bytes)?;
        received += reply.len();
        interrupt.store(received > 700, Ordering::Relaxed);
        Some(reply)
    };
    let mut device = Device::connect(client(interrupting, patience), None).unwrap();
    assert!(matches!(device.snapshot(), Err(Error::Interrupted)));
    assert_eq!(
        connect(board.peer(), None).unwrap().status().unwrap().steps,
        None
    );
}

#[test]
fn a_long_value_that_keeps_changing_is_never_shown_torn() {
    let board = Board::new();
    let changing = move |bytes: &[u8]| {
        board.with(|firmware| {
            let inscription = format!("{:04}", firmware.ticks).repeat(200);
            firmware
                .game
                .insert(firmware.ship, Label { inscription })
                .unwrap();
        });
        Some(board.exchange(bytes))
    };
    let ship = Program::on(changing).json("entity 0");
    assert_eq!(ship["unreadable"]["Label"], Error::Unsteady.to_string());
    assert_eq!(ship["components"]["Health"], 9);
}

#[test]
fn a_save_or_a_list_without_end_is_given_up() {
    let never_ended = Board::new().forging(|answer| {
        if *answer == [1] {
            *answer = vec![0];
        }
    });
    let outcome = connect(never_ended, None).unwrap().snapshot();
    assert!(matches!(outcome, Err(Error::Protocol(rule)) if rule.starts_with("a snapshot ends")));

    let mut client = client(Board::still().peer(), Patience::new(FOREVER));
    client.greet().unwrap();
    assert_eq!(client.list(100, |_| Request::Member(0)).unwrap().len(), 100);
}

#[test]
fn another_version_of_the_protocol_is_named() {
    let program = Program::on(Board::new().forging(|answer| *answer = vec![2]));
    program.fails(
        "memory",
        "speaks version 2 of the protocol, and this program version 3",
    );
}
