//! The user at the keyboard. They see the emulated screen, and their input takes the path that a replay's takes.

use std::io::{self, Write};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::{cursor, event, execute, terminal};

use super::Input;
use super::keyboard::Keyboard;
use super::transcript::{self, MAX_EVENTS, Transcript};
use crate::results::Category;
use crate::run::{RunError, Session};
use crate::terminal::{Frame, Key, Modes, Size, TerminalKind};

const KEYBOARD_LOOK: Duration = Duration::from_millis(5);
/// A key is held back until the screen has rested this long, so that the frame before it is a whole one.
const REST: Duration = Duration::from_millis(40);
const MAX_HOLD: Duration = Duration::from_millis(300);
const NOTICE_TIME: Duration = Duration::from_millis(1_200);
const PUSH_KITTY_FLAGS: &str = "\x1b[>1u";
const POP_KITTY_FLAGS: &str = "\x1b[<u";
const DEFAULT_CURSOR_SHAPE: &str = "\x1b[0 q";

pub fn terminal_size() -> Size {
    let size = terminal::size()
        .ok()
        .filter(|&(width, height)| width > 0 && height > 0);
    size.map_or(Size::DEFAULT, |(width, height)| {
        Size::clamped(width, height, TerminalKind::Modern)
    })
}

pub fn leave_screen() {
    let _ = write!(io::stdout(), "{POP_KITTY_FLAGS}{DEFAULT_CURSOR_SHAPE}");
    let _ = execute!(io::stdout(), DisableMouseCapture);
    let _ = execute!(
        io::stdout(),
        DisableBracketedPaste,
        cursor::Show,
        terminal::LeaveAlternateScreen
    );
}

/// The user's terminal, which is put back when this is dropped.
struct Display {
    shown: Option<Rc<Frame>>,
    modes: Modes,
    notice: Option<(String, Instant)>,
    events: mpsc::Receiver<event::Event>,
    is_open: Arc<AtomicBool>,
}

impl Display {
    fn open() -> io::Result<Self> {
        let (sender, events) = mpsc::sync_channel(MAX_EVENTS);
        let display = Self {
            shown: None,
            modes: Modes::default(),
            notice: None,
            events,
            is_open: Arc::new(true.into()),
        };
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), terminal::EnterAlternateScreen)?;
        let is_open = display.is_open.clone();
        // On a thread of its own, because reading a terminal that has hung up may never return.
        std::thread::Builder::new().spawn(move || -> Option<()> {
            while is_open.load(Ordering::Relaxed) {
                if event::poll(REST).ok()? {
                    sender.send(event::read().ok()?).ok()?;
                }
            }
            None
        })?;
        Ok(display)
    }

    fn announce(&mut self, text: String) {
        self.notice = Some((format!(" {text} "), Instant::now() + NOTICE_TIME));
        self.shown = None;
    }

    fn show(&mut self, session: &Session) -> io::Result<()> {
        let mut out = io::stdout();
        let modes = session.modes();
        match (
            self.modes.mouse.tracking.is_some(),
            modes.mouse.tracking.is_some(),
        ) {
            (false, true) => execute!(out, EnableMouseCapture)?,
            (true, false) => execute!(out, DisableMouseCapture)?,
            _ => {}
        }
        match (self.modes.bracketed_paste, modes.bracketed_paste) {
            (false, true) => execute!(out, EnableBracketedPaste)?,
            (true, false) => execute!(out, DisableBracketedPaste)?,
            _ => {}
        }
        // Only then can the user's own terminal tell Shift+Enter from Enter.
        let wants_all_keys = |modes: Modes| !modes.kitty.is_empty() || modes.modify_other_keys > 0;
        match (wants_all_keys(self.modes), wants_all_keys(modes)) {
            (false, true) => out.write_all(PUSH_KITTY_FLAGS.as_bytes())?,
            (true, false) => out.write_all(POP_KITTY_FLAGS.as_bytes())?,
            _ => {}
        }
        self.modes = modes;
        if self
            .notice
            .take_if(|(_, until)| *until <= Instant::now())
            .is_some()
        {
            self.shown = None;
        }
        let frame = session.frame();
        if self
            .shown
            .as_ref()
            .is_some_and(|shown| Rc::ptr_eq(shown, frame))
        {
            return Ok(());
        }
        let mut paint = frame.paint(self.shown.replace(frame.clone()).as_deref());
        // A notice takes the corner only while the target leaves it free.
        let free_cols = frame.screen().last().map_or(0, |row| {
            usize::from(frame.size.width).saturating_sub(row.len())
        });
        if let Some((text, _)) = self
            .notice
            .as_ref()
            .filter(|(text, _)| text.len() < free_cols)
        {
            let col = usize::from(frame.size.width) - text.len();
            paint += &format!(
                "\x1b7\x1b[{};{col}H\x1b[7m{text}\x1b[0m\x1b8",
                frame.size.height
            );
        }
        out.write_all(paint.as_bytes()).and_then(|()| out.flush())
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.is_open.store(false, Ordering::Relaxed);
        leave_screen();
        let _ = terminal::disable_raw_mode();
    }
}

fn terminal_error(cause: impl std::fmt::Display) -> RunError {
    RunError::new(
        Category::InternalError,
        format!("cannot use your terminal: {cause}"),
    )
}

/// Returns when the target has ended.
pub fn interact(
    session: &mut Session,
    transcript: &mut Transcript,
    hotkey: Key,
) -> Result<(), RunError> {
    let mut display = Display::open().map_err(terminal_error)?;
    display.announce(format!("recording: {hotkey} takes a snapshot"));
    let mut keyboard = Keyboard::default();
    let mut previous = None;
    loop {
        display.show(session).map_err(terminal_error)?;
        if session.has_ended() {
            return Ok(());
        }
        let input = match display
            .events
            .try_recv()
            .map(|event| keyboard.translate(event))
        {
            Ok(Some(Input::Key(key)))
                if key.encode(Modes::default()) == hotkey.encode(Modes::default()) =>
            {
                Input::Snapshot
            }
            Ok(Some(input)) => input,
            Ok(None) => continue,
            Err(mpsc::TryRecvError::Empty) => {
                let shown = session.frame().clone();
                session.wait_until(session.deadline_in(KEYBOARD_LOOK), |session| {
                    !Rc::ptr_eq(session.frame(), &shown)
                })?;
                continue;
            }
            Err(mpsc::TryRecvError::Disconnected) => return Err(terminal_error("it has closed")),
        };
        let rest = match (&input, previous.replace(input.clone())) {
            (Input::Snapshot, _) => session.limits().settle_window,
            (Input::Text(_), Some(Input::Text(_))) => Duration::ZERO,
            (_, previous) if previous.as_ref() == Some(&input) => Duration::ZERO,
            _ => REST,
        };
        transcript::wait_for_rest(session, rest, MAX_HOLD + rest)?;
        transcript.deliver(&input, session)?;
        if input == Input::Snapshot {
            display.announce("snapshot taken".into());
        }
    }
}
