//! The real binary with pseudo-terminals: as its serial port, and as its screen.

use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread;

use rustix::termios::{
    InputModes, LocalModes, OptionalActions, Winsize, tcgetattr, tcsetattr, tcsetwinsize,
};
use serial2::SerialPort;

use crate::board::{Board, FOREVER, Peer, relay};
use crate::program::{Program, ended_with, folder};

/// The test's end, and the program's. That is set as a port is before anyone has opened it.
fn pair() -> (SerialPort, OwnedFd) {
    let (mut ours, theirs) = SerialPort::pair().unwrap();
    ours.set_read_timeout(FOREVER).unwrap();
    let theirs = OwnedFd::from(theirs);
    rustix::io::ioctl_fionbio(&theirs, false).unwrap();
    let mut modes = tcgetattr(&theirs).unwrap();
    modes.local_modes |= LocalModes::ICANON | LocalModes::ECHO;
    modes.input_modes |= InputModes::ICRNL | InputModes::IXON;
    tcsetattr(&theirs, OptionalActions::Now, &modes).unwrap();
    (ours, theirs)
}

/// The program on a serial port with `peer` behind it. It finds that as its standard input.
fn on_serial(mut peer: impl Peer, words: &str) -> Command {
    let (ours, theirs) = pair();
    thread::spawn(move || relay(ours, &mut peer));
    let mut command = Program::new(&["--serial", "/dev/stdin"]).command(words);
    command.stdin(theirs);
    command
}

#[test]
fn a_serial_port_carries_every_byte() {
    let (board, path) = (Board::still(), folder("serial").join("world.ecs"));
    let run = |words, last: &str| {
        let mut command = on_serial(board.peer(), words);
        ended_with(
            0,
            command.args([last, "--timeout", "120"]).output().unwrap(),
        )
        .0
    };
    // A line discipline would act on these.
    let text = "\r\n\x03\x04\x11\x13\x7f";
    run("--baud 9600 set 0 Label.inscription", text);
    let ship: serde_json::Value = serde_json::from_str(&run("--json entity", "0")).unwrap();
    assert_eq!(ship["components"]["Label"]["inscription"], text);
    run("save", path.to_str().unwrap());
    assert_eq!(
        std::fs::read(path).unwrap(),
        board.with(|firmware| firmware.snapshot())
    );
}

#[test]
fn a_serial_port_that_is_silent_or_unplugged_gives_a_message() {
    let message = |mut command: Command| ended_with(1, command.output().unwrap()).1;
    let silent = message(on_serial(
        |_: &[u8]| Some(Vec::new()),
        "--timeout 0.2 memory",
    ));
    assert!(silent.contains("has not answered in 200ms"), "{silent}");
    let unplugged = message(on_serial(|_: &[u8]| None, "--timeout 120 memory"));
    assert!(
        unplugged.contains("the link to the device is lost"),
        "{unplugged}"
    );
}

#[test]
fn a_file_is_not_taken_for_a_port() {
    let path = folder("no-port").join("world.ecs");
    std::fs::write(&path, "").unwrap();
    Program::new(&["--serial", path.to_str().unwrap()]).fails("memory", "give that with --file");
}

/// Else the view would take its size from the terminal of whoever runs the tests.
#[expect(unsafe_code, reason = "std has no stable `setsid`")]
fn leave_session(command: &mut Command) {
    // SAFETY: `setsid` takes no memory, and may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(|| match libc::setsid() {
            -1 => Err(std::io::Error::last_os_error()),
            _ => Ok(()),
        });
    }
}

fn await_text(screen: &mut SerialPort, text: &str) {
    let mut seen = Vec::new();
    while !seen.ends_with(text.as_bytes()) {
        let mut byte = [0];
        screen.read_exact(&mut byte).unwrap();
        seen.extend(byte);
    }
}

#[test]
fn the_view_restores_its_terminal_after_a_key_or_a_signal() {
    let ends: [fn(&mut SerialPort, &Child); 2] = [
        |keyboard, _| keyboard.write_all(b"q").unwrap(),
        |_, view| {
            let mut kill = Command::new("sh");
            assert!(
                kill.args(["-c", &format!("kill {}", view.id())])
                    .status()
                    .unwrap()
                    .success()
            );
        },
    ];
    for end in ends {
        let (mut ours, theirs) = pair();
        let size = Winsize {
            ws_row: 24,
            ws_col: 80,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        tcsetwinsize(&theirs, size).unwrap();
        let is_raw = || {
            !tcgetattr(&theirs)
                .unwrap()
                .local_modes
                .contains(LocalModes::ICANON)
        };
        let mut command = Program::on(Board::new().peer()).command("");
        command
            .stdin(theirs.try_clone().unwrap())
            .stdout(theirs.try_clone().unwrap());
        leave_session(&mut command);
        let view = command.stderr(Stdio::piped()).spawn().unwrap();
        await_text(&mut ours, "drift");
        assert!(is_raw());
        end(&mut ours, &view);
        await_text(&mut ours, "\x1b[?1049l");
        assert_eq!(ended_with(0, view.wait_with_output().unwrap()).1, "");
        assert!(!is_raw());
    }
}
