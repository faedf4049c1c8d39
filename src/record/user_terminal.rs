//! The terminal of a person who records. It shows the emulated screen, and its input goes to the worker.

use std::io::{self, Write};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::{cursor, event, execute, terminal};

use super::job::{Request, Wishes};
use super::keyboard::Keyboard;
use super::{Input, RecordingJob};
use crate::terminal::{Frame, Key, Modes, Size};
use crate::worker::Requester;

const NOTICE_TIME: Duration = Duration::from_millis(1_200);
const PUSH_KITTY_FLAGS: &str = "\x1b[>1u";
const POP_KITTY_FLAGS: &str = "\x1b[<u";
const DEFAULT_CURSOR_SHAPE: &str = "\x1b[0 q";
/// A key ends the wait at once. This is only how soon the keyboard is let go when the recording is over.
const RELEASE_TIME: Duration = Duration::from_millis(40);

pub fn terminal_size() -> Size {
    let size = terminal::size()
        .ok()
        .filter(|&(width, height)| width > 0 && height > 0);
    size.map_or(Size::DEFAULT, |(width, height)| {
        Size::clamped(width, height)
    })
}

/// It is put back when this is dropped.
pub struct UserTerminal {
    shown: Option<Rc<Frame>>,
    wishes: Wishes,
    /// With the time at which it ends. It goes with the first drawing after that.
    notice: Option<(String, Instant)>,
    is_open: Arc<AtomicBool>,
}

fn pass_input_on(
    worker: &Requester<RecordingJob>,
    hotkey: Key,
    is_open: &AtomicBool,
) -> io::Result<()> {
    let is_hotkey = |key: Key| key.encode(Modes::default()) == hotkey.encode(Modes::default());
    let mut keyboard = Keyboard::default();
    while is_open.load(Ordering::Relaxed) {
        if event::poll(RELEASE_TIME)? {
            match keyboard.translate(event::read()?) {
                Some(Input::Key(key, _)) if is_hotkey(key) => {
                    worker.send(Request::Send(Input::Snapshot))
                }
                Some(input) => worker.send(Request::Send(input)),
                None => {}
            }
        }
    }
    Ok(())
}

impl UserTerminal {
    pub fn open(worker: Requester<RecordingJob>, hotkey: Key) -> io::Result<Self> {
        let mut opened = Self {
            shown: None,
            wishes: Wishes::default(),
            notice: None,
            is_open: Arc::new(true.into()),
        };
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), terminal::EnterAlternateScreen)?;
        let is_open = opened.is_open.clone();
        // On a thread of its own, because reading a terminal that has hung up may never return.
        std::thread::Builder::new().spawn(move || {
            if let Err(error) = pass_input_on(&worker, hotkey, &is_open) {
                worker.send(Request::GiveUp(error.to_string()));
            }
        })?;
        opened.announce(&format!("recording: {hotkey} takes a snapshot"));
        Ok(opened)
    }

    /// From the next drawing on.
    pub fn announce(&mut self, text: &str) {
        self.notice = Some((format!(" {text} "), Instant::now() + NOTICE_TIME));
        self.shown = None;
    }

    fn grant(&mut self, wishes: Wishes) -> io::Result<()> {
        let mut out = io::stdout();
        match (self.wishes.mouse, wishes.mouse) {
            (false, true) => execute!(out, EnableMouseCapture)?,
            (true, false) => execute!(out, DisableMouseCapture)?,
            _ => {}
        }
        match (self.wishes.bracketed_paste, wishes.bracketed_paste) {
            (false, true) => execute!(out, EnableBracketedPaste)?,
            (true, false) => execute!(out, DisableBracketedPaste)?,
            _ => {}
        }
        match (self.wishes.all_keys, wishes.all_keys) {
            (false, true) => out.write_all(PUSH_KITTY_FLAGS.as_bytes())?,
            (true, false) => out.write_all(POP_KITTY_FLAGS.as_bytes())?,
            _ => {}
        }
        self.wishes = wishes;
        Ok(())
    }

    pub fn show(&mut self, frame: Rc<Frame>, wishes: Wishes) -> io::Result<()> {
        self.grant(wishes)?;
        if self
            .notice
            .take_if(|(_, until)| *until <= Instant::now())
            .is_some()
        {
            self.shown = None;
        }
        let mut paint = frame.paint(self.shown.replace(frame.clone()).as_deref());
        // A notice takes the corner only while the target leaves it free.
        let width = usize::from(frame.size.width);
        let free_cols = frame
            .screen()
            .last()
            .map_or(0, |row| width.saturating_sub(row.len()));
        if let Some((text, _)) = &self.notice
            && text.len() < free_cols
        {
            paint += &format!(
                "\x1b7\x1b[{};{}H\x1b[7m{text}\x1b[0m\x1b8",
                frame.size.height,
                width - text.len()
            );
        }
        let mut out = io::stdout();
        out.write_all(paint.as_bytes())?;
        out.flush()
    }
}

impl Drop for UserTerminal {
    fn drop(&mut self) {
        self.is_open.store(false, Ordering::Relaxed);
        let _ = write!(io::stdout(), "{POP_KITTY_FLAGS}{DEFAULT_CURSOR_SHAPE}");
        let _ = execute!(io::stdout(), DisableMouseCapture);
        let _ = execute!(
            io::stdout(),
            DisableBracketedPaste,
            cursor::Show,
            terminal::LeaveAlternateScreen
        );
        let _ = terminal::disable_raw_mode();
    }
}
