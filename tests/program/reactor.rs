//! A program for the test of silent passes. It answers the first change of any kind rightly, and the second one as
//! its behaviour says.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nix::sys::termios::{self, LocalFlags, SetArg};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

const FRAME: Duration = Duration::from_millis(16);
/// Longer than the test's settle window.
const LATE: Duration = Duration::from_millis(120);

fn say(text: &str) -> io::Result<()> {
    rustix::io::write(io::stdout(), text.as_bytes())?;
    Ok(())
}

/// The whole screen after this many changes, from row `top` on.
fn screen(round: usize, top: usize) -> String {
    let (pending, highlight) = if round < 2 {
        ("pending", 0)
    } else {
        ("       ", 7)
    };
    let rows = [
        "Title bar".into(),
        "┌─Panel────────────────┐".into(),
        format!("│value {round}               │"),
        format!("│{pending}               │"),
        format!("│steady \x1b[{highlight}mmarked\x1b[m         │"),
        format!("│{:22}│", "tick ".repeat(round)),
        "└──────────────────────┘".into(),
        "Done\r\n".repeat(round),
    ];
    format!(
        "\x1b[2J\x1b[{top};1H{}\x1b[20;{}H",
        rows.join("\r\n"),
        round + 1
    )
}

fn answer(round: usize) -> io::Result<()> {
    std::fs::write("round.txt", format!("round {round}\n"))?;
    if round == 2 {
        std::fs::write("made.txt", "")?;
        std::fs::remove_file("gone.txt")?;
    } else {
        std::fs::write("gone.txt", "")?;
    }
    let copied = ["MA==", "MQ==", "Mg=="][round];
    let progress = if round > 0 { "50%\x07" } else { "" };
    say(&format!(
        "{progress}\x1b]9;note {round}\x07\x1b]2;title {round}\x07\x1b]52;c;{copied}\x07{}",
        screen(round, 1)
    ))
}

fn answer_second_change(behaviour: &str) -> io::Result<()> {
    match behaviour {
        "at_once" | "on_a_timer" => answer(2),
        "late" => {
            std::thread::sleep(LATE);
            answer(2)
        }
        "repaints" => say(&format!(
            "{}\x1b7\x1b[1;1HError: disk full\x1b8",
            screen(1, 3)
        )),
        "covers" => say(
            "\x1b7\x1b[3;1H┌─Menu─────────┐\x1b[4;1H│              │\x1b[5;1H└──────────────┘\x1b8",
        ),
        "quits" => {
            say("\x1b[?1049l")?;
            std::process::exit(0)
        }
        _ => Ok(()),
    }
}

fn set_echo(is_on: bool) -> io::Result<()> {
    let mut modes = termios::tcgetattr(io::stdin())?;
    modes.local_flags.remove(LocalFlags::ICANON);
    modes.local_flags.set(LocalFlags::ECHO, is_on);
    Ok(termios::tcsetattr(io::stdin(), SetArg::TCSANOW, &modes)?)
}

/// What has come within one frame. With a timer, it waits for the frame's end.
fn read_input(has_timer: bool) -> io::Result<Vec<u8>> {
    if has_timer {
        std::thread::sleep(FRAME);
    }
    let timeout = Timespec::try_from(if has_timer { Duration::ZERO } else { FRAME }).ok();
    let mut buffer = [0; 256];
    match poll(
        &mut [PollFd::new(&io::stdin(), PollFlags::IN)],
        timeout.as_ref(),
    ) {
        Ok(1) => {
            let count = rustix::io::read(io::stdin(), &mut buffer)?;
            Ok(buffer[..count].into())
        }
        _ => Ok(Vec::new()),
    }
}

/// Enter, F5, a paste, a click, a resize, a notice of focus or background, SIGUSR1, SIGCONT and a change of the file `poke` are changes. F10 quits, and the next
/// launch is a change too.
pub fn run(behaviour: &str) -> io::Result<()> {
    let signalled = Arc::new(AtomicBool::new(false));
    for signal in [libc::SIGWINCH, libc::SIGUSR1, libc::SIGCONT] {
        signal_hook::flag::register(signal, signalled.clone())?;
    }
    set_echo(false)?;
    say("\x1b[?1049h\x1b[?1000h\x1b[?1006h\x1b[?2004h\x1b[?1004h\x1b[?2031h")?;
    let mut round = 0;
    match std::fs::read_to_string("round.txt").as_deref() {
        Ok("round 0\n") => answer(1)?,
        Ok(_) => answer_second_change(behaviour)?,
        Err(_) => answer(0)?,
    }
    let has_timer = matches!(behaviour, "on_a_timer" | "draws_what_is_typed");
    let (mut poked, mut typed) = (String::new(), String::new());
    loop {
        let input = String::from_utf8_lossy(&read_input(has_timer)?).into_owned();
        if input == "\x1b[21~" {
            return Ok(());
        }
        if !input.is_empty() && !input.contains('\x1b') && behaviour != "terminal_echoes" {
            typed += input.trim_end();
            say(&format!("\x1b7\x1b[22;1H> {typed}\x1b8"))?;
        }
        let poke = std::fs::read_to_string("poke").unwrap_or_default();
        let is_poked = poke.ends_with('\n') && poke != poked;
        if is_poked {
            poked = poke;
        }
        let is_input = input.contains('\n')
            || (input.contains('\x1b') && input.ends_with(['~', 'm', 'I', 'O', 'n']));
        if is_input || is_poked || signalled.swap(false, Ordering::Relaxed) {
            round += 1;
            typed.clear();
            if round == 1 {
                set_echo(behaviour == "terminal_echoes")?;
                answer(1)?;
            } else {
                answer_second_change(behaviour)?;
            }
        }
    }
}
