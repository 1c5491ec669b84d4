//! Frames, whatever the link does to them.

use ecs_nostd::inspect::protocol::{Place, Refusal, Request, VERSION};
use embedded_io::ErrorKind;

use super::rig::*;

#[test]
fn a_device_that_has_started_takes_nothing_before_a_hello() {
    let mut rig = Rig::with(read_only().allow_pause());
    for request in [Request::Status, Request::World, Request::Pause] {
        assert_eq!(rig.ask(request), Err(Refusal::Restarted));
    }
    assert_eq!(rig.ask(Request::Hello).unwrap()[0], VERSION);
    let status = rig.status();
    assert_eq!(
        (status.frame_bytes, status.worlds, status.steps),
        (64, 2, None)
    );
    assert!(status.allows_pause && !status.allows_edits);
}

#[test]
fn a_repeat_gets_the_same_reply_and_is_not_carried_out_twice() {
    let mut rig = Rig::new();
    let step = frame(&rig.packet(0, Request::Step(2)));
    let replies = rig.send(&step.repeat(3));
    assert_eq!(replies, vec![replies[0].clone(); 3]);
    assert_eq!(rig.status().steps, Some(2));
}

#[test]
fn a_poll_answers_one_request_and_reads_at_most_a_frame() {
    let mut rig = Rig::new();
    for _ in 0..2 {
        let status = frame(&rig.packet(0, Request::Status));
        rig.port().incoming.extend(status);
    }
    rig.port().incoming.extend([7; 1000]);
    for (replies, left) in [(1, None), (1, Some(1000)), (0, Some(1000 - FRAME))] {
        rig.poll().unwrap();
        assert_eq!(rig.replies().len(), replies);
        assert!(left.is_none_or(|left| left == rig.port().incoming.len()));
    }
}

#[test]
fn noise_and_broken_or_overrun_frames_get_no_reply_and_do_not_harm_the_next() {
    let mut rig = Rig::new();
    let step = frame(&rig.packet(0, Request::Step(1)));
    for index in 1..step.len() - 1 {
        let mut broken = step.clone();
        broken[index] ^= 0x10;
        assert_eq!(rig.send(&broken), []);
        assert_eq!(rig.send(&[&step[..index], &[0]].concat()), []);
    }
    // An overrun frame is dropped whole, also if it ends as a good one does.
    assert_eq!(rig.send(&[&[1; FRAME], &step[1..]].concat()), []);
    let long = rig.packet(0, Request::Set(MOTTO, Place::Resource, &[1; FRAME]));
    assert_eq!(rig.send(&frame(&long)), []);
    assert_eq!(rig.send(&frame(&[])), []);
    assert_eq!(rig.send(b"a line of some log\r\n"), []);
    assert_eq!(rig.status().steps, None);
}

#[test]
fn the_longest_frame_is_taken() {
    let mut rig = Rig::new();
    let motto = "x".repeat(46);
    let set = frame(&rig.packet(0, Request::Set(MOTTO, Place::Resource, &encoded(&motto))));
    assert_eq!(set.len(), FRAME + 2);
    assert_eq!(rig.send(&set).len(), 1);
    assert_eq!(rig.game.resource::<String>(), Ok(&motto));
}

#[test]
fn a_device_does_not_answer_its_own_echo() {
    let mut rig = Rig::new();
    let status = frame(&rig.packet(0, Request::Status));
    rig.port().incoming.extend(status);
    rig.poll().unwrap();
    let echo = std::mem::take(&mut rig.port().outgoing);
    assert!(!echo.is_empty());
    assert_eq!(rig.send(&echo), []);
}

#[test]
fn a_request_of_a_later_version_is_unknown() {
    let mut rig = Rig::new();
    let mut packet = rig.packet(0, Request::Status);
    *packet.last_mut().unwrap() = 100;
    assert_eq!(
        rig.send(&frame(&packet))[0].0.outcome,
        Err(Refusal::Unknown)
    );
}

#[test]
fn a_link_may_take_a_byte_at_a_time_and_fail_at_each() {
    let mut rig = Rig::new();
    let expected = rig.ask(Request::World).unwrap();
    rig.port().room = Some(0);
    for byte in frame(&rig.packet(0, Request::World)) {
        rig.port().incoming.push_back(byte);
        rig.port().read_fails = true;
        assert_eq!(rig.poll(), Err(ErrorKind::InvalidData));
        rig.poll().unwrap();
    }
    assert_eq!(rig.port().outgoing, b"");

    while !matches!(rig.port().outgoing[..], [0, .., 0]) {
        rig.port().room = Some(1);
        rig.port().write_fails = true;
        assert_eq!(rig.poll(), Err(ErrorKind::BrokenPipe));
        rig.poll().unwrap();
        assert_eq!(rig.port().room, Some(0));
    }
    assert_eq!(rig.replies()[0].1, expected);
}

#[test]
fn a_long_answer_comes_in_pieces_whose_digest_shows_a_change() {
    let mut rig = Rig::new();
    let (motto, read) = ("long ".repeat(100), Request::Value(MOTTO, Place::Resource));
    rig.game.insert_resource(motto.clone());
    assert_eq!(rig.get::<String>(read), motto);

    let (before, past_the_end) = rig.piece(u32::MAX, read).unwrap();
    assert_eq!(past_the_end, b"");
    rig.game.insert_resource(motto.to_uppercase());
    let (after, _) = rig.piece(40, read).unwrap();
    assert!(before.0 == after.0 && before.1 != after.1);
}
