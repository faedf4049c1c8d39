//! The user at the keyboard. They see the emulated screen, and their input takes the path that a replay's takes.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use crossterm::{cursor, event, execute, terminal};

use super::keyboard::Keyboard;
use super::{Event, Input, Recording};
use crate::process::{Launch, LineDiscipline};
use crate::results::Category;
use crate::run::waits::Next;
use crate::run::{Moment, RunError, Session};
use crate::spec::Spec;
use crate::terminal::{Frame, Key, KeyCode, Modes, Modifiers, Size, TerminalKind, encode_paste};
use crate::workspace::Workspace;

const KEYBOARD_LOOK: Duration = Duration::from_millis(5);
/// A key is held back until the screen has rested this long, so that the frame before it is a whole one.
const REST: Duration = Duration::from_millis(40);
const MAX_HOLD: Duration = Duration::from_millis(300);
const INPUT_TIMEOUT: Duration = Duration::from_secs(10);
const NOTICE_TIME: Duration = Duration::from_millis(1_200);
const MAX_EVENTS: usize = 20_000;
const MAX_RECORDING_TIME: Duration = Duration::from_secs(24 * 3_600);
const PASSWORD_PROMPT: LineDiscipline = LineDiscipline { echo: false, line_mode: true };
const ERASE_LINE: Key = Key { code: KeyCode::Character('u'), modifiers: Modifiers::CTRL };

pub fn terminal_size() -> Size {
    let size = terminal::size().ok().filter(|&(width, height)| width > 0 && height > 0);
    size.map_or(Size::DEFAULT, |(width, height)| Size::clamped(width, height, TerminalKind::Modern))
}

pub fn leave_screen() {
    let _ = execute!(io::stdout(), DisableMouseCapture);
    let _ = execute!(io::stdout(), DisableBracketedPaste, cursor::Show, terminal::LeaveAlternateScreen);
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
        let display =
            Self { shown: None, modes: Modes::default(), notice: None, events, is_open: Arc::new(true.into()) };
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
        match (self.modes.mouse.tracking.is_some(), modes.mouse.tracking.is_some()) {
            (false, true) => execute!(out, EnableMouseCapture)?,
            (true, false) => execute!(out, DisableMouseCapture)?,
            _ => {}
        }
        match (self.modes.bracketed_paste, modes.bracketed_paste) {
            (false, true) => execute!(out, EnableBracketedPaste)?,
            (true, false) => execute!(out, DisableBracketedPaste)?,
            _ => {}
        }
        self.modes = modes;
        if self.notice.take_if(|(_, until)| *until <= Instant::now()).is_some() {
            self.shown = None;
        }
        let frame = session.frame();
        if self.shown.as_ref().is_some_and(|shown| Rc::ptr_eq(shown, frame)) {
            return Ok(());
        }
        let mut paint = frame.paint(self.shown.replace(frame.clone()).as_deref());
        // A notice takes the corner only while the target leaves it free.
        let free_cols = frame.screen().last().map_or(0, |row| usize::from(frame.size.width).saturating_sub(row.len()));
        if let Some((text, _)) = self.notice.as_ref().filter(|(text, _)| text.len() < free_cols) {
            let col = usize::from(frame.size.width) - text.len();
            paint += &format!("\x1b7\x1b[{};{col}H\x1b[7m{text}\x1b[0m\x1b8", frame.size.height);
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

pub struct Transcript {
    events: Vec<Event>,
    secrets: BTreeMap<String, String>,
    /// The password being typed, and the moment before its first character.
    password: Option<(String, Event)>,
    acted_at: Moment,
    exit_code: u32,
    output_bytes: u64,
}

impl Transcript {
    fn event(&self, input: Input, session: &Session) -> Event {
        // The exit step waits for the end, not for the last drawing.
        let drawn_at = if session.has_ended() { session.now() } else { session.display().changed_at() };
        Event { input, seen: session.frame().clone(), drawing_time: drawn_at.since(self.acted_at) }
    }

    fn note(&mut self, input: &Input, session: &Session) {
        let event = self.event(input.clone(), session);
        let is_password = session.line_discipline() == Some(PASSWORD_PROMPT);
        match (input, &mut self.password) {
            (Input::Text(text) | Input::Paste(text), password) if is_password => {
                password.get_or_insert((String::new(), event)).0 += text
            }
            (Input::Key(key), Some((password, _))) if is_password && *key == Key::plain(KeyCode::Backspace) => {
                _ = password.pop()
            }
            (Input::Key(key), Some((password, _))) if is_password && *key == ERASE_LINE => password.clear(),
            _ => {
                self.finish_password();
                self.events.push(event);
            }
        }
    }

    fn finish_password(&mut self) {
        let Some((password, event)) = self.password.take().filter(|(password, _)| !password.is_empty()) else { return };
        let known = self.secrets.iter().find(|(_, value)| **value == password).map(|(name, _)| name.clone());
        let name = known.unwrap_or_else(|| match self.secrets.len() {
            0 => "PLAYTESTR_PASSWORD".into(),
            earlier => format!("PLAYTESTR_PASSWORD_{}", earlier + 1),
        });
        self.secrets.insert(name.clone(), password);
        self.events.push(Event { input: Input::Secret(name), ..event });
    }

    pub fn into_recording(mut self, size: Size, workspace: Workspace) -> Recording {
        let last = self.events.remove(self.events.len() - 1);
        let Self { events, secrets, exit_code, output_bytes, .. } = self;
        Recording { size, events, last, exit_code, output_bytes, secrets, ended_at: Instant::now(), workspace }
    }
}

/// Also says whether every process of the target is gone.
pub fn run(launch: &Launch, spec: &Spec, hotkey: Key) -> (Result<Transcript, RunError>, bool) {
    match Session::start(launch, spec, Instant::now() + MAX_RECORDING_TIME, None) {
        Ok(mut session) => (interact(&mut session, spec.settle, hotkey), session.stop().confirmed_exited),
        Err(error) => (Err(error), true),
    }
}

fn terminal_error(cause: impl std::fmt::Display) -> RunError {
    RunError::new(Category::InternalError, format!("cannot use your terminal: {cause}"))
}

/// The transcript's last event is the final screen.
fn interact(session: &mut Session, settle: Duration, hotkey: Key) -> Result<Transcript, RunError> {
    let mut display = Display::open().map_err(terminal_error)?;
    display.announce(format!("recording: {hotkey} takes a snapshot"));
    let mut keyboard = Keyboard::default();
    let mut transcript = Transcript {
        events: vec![],
        secrets: BTreeMap::new(),
        password: None,
        acted_at: session.now(),
        exit_code: 0,
        output_bytes: 0,
    };
    let mut previous = None;
    loop {
        display.show(session).map_err(terminal_error)?;
        if session.has_ended() {
            transcript.exit_code = session.exit_code().unwrap_or_default();
            transcript.output_bytes = session.output_bytes();
            transcript.note(&Input::Snapshot, session);
            return Ok(transcript);
        } else if transcript.events.len() >= MAX_EVENTS {
            return Err(RunError::new(
                Category::InvalidSpec,
                "the recording is too long for one spec; record it in parts",
            ));
        }
        let input = match display.events.try_recv().map(|event| keyboard.translate(event)) {
            Ok(Some(Input::Key(key))) if key.encode(Modes::default()) == hotkey.encode(Modes::default()) => {
                Input::Snapshot
            }
            Ok(Some(input)) => input,
            Ok(None) => continue,
            Err(mpsc::TryRecvError::Empty) => {
                let shown = session.frame().clone();
                session
                    .wait_until(session.deadline_in(KEYBOARD_LOOK), |session| !Rc::ptr_eq(session.frame(), &shown))?;
                continue;
            }
            Err(mpsc::TryRecvError::Disconnected) => return Err(terminal_error("it has closed")),
        };
        let rest = match (&input, previous.replace(input.clone())) {
            (Input::Snapshot, _) => settle,
            (Input::Text(_), Some(Input::Text(_))) => Duration::ZERO,
            (_, previous) if previous.as_ref() == Some(&input) => Duration::ZERO,
            _ => REST,
        };
        match deliver(&input, rest, session, &mut transcript) {
            Err(error) if error.failure.category != Category::UnexpectedExit => return Err(error),
            _ if input == Input::Snapshot => display.announce("snapshot taken".into()),
            _ => {}
        }
    }
}

fn deliver(input: &Input, rest: Duration, session: &mut Session, transcript: &mut Transcript) -> Result<(), RunError> {
    session.pace(session.deadline_in(MAX_HOLD))?;
    let held_until = session.now() + MAX_HOLD + rest;
    session.wait(|session, now| {
        let rested_at = held_until.min(session.display().active_at() + rest);
        if now >= rested_at { Next::Done(()) } else { Next::WakeAt(rested_at) }
    })?;
    let (modes, size) = (session.modes(), session.frame().size);
    let is_on_screen = |&(row, col): &(usize, usize)| row < usize::from(size.height) && col < usize::from(size.width);
    let bytes = match input {
        _ if session.exit_code().is_some() => None,
        Input::Text(text) => Some(text.clone().into_bytes()),
        Input::Key(key) => Some(key.encode(modes)),
        Input::Paste(text) => Some(encode_paste(text, modes)),
        Input::Mouse { at, to, .. } if !is_on_screen(at) || !is_on_screen(to) => None,
        Input::Mouse { action, at, to } => modes.mouse.encode(*action, *at, *to).ok(),
        Input::Resize(new) if *new == size => None,
        Input::Resize(_) | Input::Snapshot | Input::Secret(_) => Some(Vec::new()),
    };
    let Some(bytes) = bytes else { return Ok(()) };
    transcript.note(input, session);
    transcript.acted_at = session.now();
    match input {
        Input::Snapshot => Ok(()),
        Input::Resize(size) => session.resize(*size),
        _ => session.send(&bytes, session.deadline_in(INPUT_TIMEOUT)),
    }
}
