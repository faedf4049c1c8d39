//! Input that the explorer never sends: what the user has ruled out, and what would make a finding its own doing.

use std::cell::Cell;
use std::time::Duration;

use crate::explore::screens::hints;
use crate::process::LineDiscipline;
use crate::run::Live;
use crate::screen::{self, looks};
use crate::spec::{Action, Header, Mouse, Place, Rule, Search};
use crate::terminal::{Frame, Key, KeyCode, Modes, MouseEvent, Size};

/// Ctrl+C, Ctrl+Z and Ctrl+\.
const SIGNAL_KEYS: [u8; 3] = [0x03, 0x1a, 0x1c];
const CTRL_S: u8 = 0x13;
const CHOOSING: [char; 3] = [' ', '\r', '\n'];
/// The selection that a key has moved may be drawn this much later.
const LATE_DRAWING: Duration = Duration::from_millis(40);
/// The key of an item stands within this many cells before it.
const KEY_WIDTH: usize = 5;

pub struct Avoid {
    keys: Vec<Key>,
    texts: Vec<Search>,
    /// Typed, they would break the rule by their own echo.
    forbidden_by_rules: Vec<Search>,
    usual_size: Size,
    /// From then on, doubt means not choosing.
    has_seen_a_text: Cell<bool>,
}

/// `Delete` may be a key or a button, but `F9` and `Ctrl+X` are only keys.
fn may_be_text(name: &str) -> bool {
    name.chars().count() > 1
        && (Key::parse(name).is_none() || name.chars().all(char::is_alphabetic))
}

/// Whether the text that starts in this cell is marked as a selection is.
fn is_selected(frame: &Frame, (row, col): screen::Position) -> bool {
    let style = frame.rows[row].cell(col).1;
    let is_highlighted =
        looks::stands_out(style) && !looks::is_bar(frame, row - frame.history_len(), style);
    is_highlighted
        || frame.rows[row]
            .text_in(0..col)
            .trim_end()
            .ends_with(looks::SELECTION_MARKERS)
}

impl Avoid {
    pub fn new(header: &Header) -> Self {
        let avoid = &header.steering.avoid;
        let never = header.steering.rules.iter().filter_map(|rule| {
            if let Rule::Never(search) = rule {
                Some(search.clone())
            } else {
                None
            }
        });
        Self {
            keys: avoid.iter().filter_map(|name| Key::parse(name)).collect(),
            texts: avoid
                .iter()
                .filter(|name| may_be_text(name))
                .map(|text| Search::text(text))
                .collect(),
            forbidden_by_rules: never.collect(),
            usual_size: header.size,
            has_seen_a_text: Cell::new(false),
        }
    }

    pub fn after_a_search(header: &Header) -> Self {
        let avoid = Self::new(header);
        avoid.has_seen_a_text.set(!avoid.texts.is_empty());
        avoid
    }

    pub fn has_anything(&self) -> bool {
        !self.keys.is_empty() || !self.texts.is_empty()
    }

    pub fn allows(&self, action: &Action, live: &mut Live) -> bool {
        let modes = live.modes();
        self.has_seen_a_text
            .set(self.has_seen_a_text.get() || !self.matches_on(live.frame()).is_empty());
        match action {
            Action::Keys(keys) => keys
                .keys
                .iter()
                .all(|key| self.allows_key(*key, keys.times, live)),
            Action::Text(text) | Action::Paste(text) => self.allows_text(text, live),
            Action::Bytes(bytes) => self.allows_text(&String::from_utf8_lossy(bytes), live),
            Action::Mouse(mouse) => self.allows_mouse(mouse, live.frame(), modes),
            Action::Focus(_) => modes.focus_reporting && crate::process::HAS_TERMINAL_DEVICES,
            _ => true,
        }
    }

    fn allows_key(&self, key: Key, times: usize, live: &mut Live) -> bool {
        let modes = live.modes();
        let bytes = key.encode(modes);
        let loosely = as_loosely_read(&bytes);
        let is_choosing =
            matches!(key.code, KeyCode::Enter | KeyCode::Character(' ')) || loosely == b"\r";
        let is_sent = |avoided: Vec<u8>| avoided == bytes || avoided == loosely;
        let is_avoided = self
            .keys_on(live.frame())
            .iter()
            .map(|key| key.encode(modes))
            .any(is_sent)
            || (is_choosing && self.may_choose_a_text(times > 1, live));
        key.sent_as(modes).is_none() && !is_taken_by_terminal(&bytes, live) && !is_avoided
    }

    fn allows_text(&self, text: &str, live: &mut Live) -> bool {
        let as_sent = text.replace('\n', "\r");
        let has_key =
            |key: &Key| as_sent.contains(&*String::from_utf8_lossy(&key.encode(Modes::default())));
        let is_avoided = self.keys_on(live.frame()).iter().any(has_key)
            || self
                .texts
                .iter()
                .chain(&self.forbidden_by_rules)
                .any(|search| search.pattern.is_in(text))
            || (text.contains(CHOOSING) && self.may_choose_a_text(text.len() > 1, live));
        !is_taken_by_terminal(text.as_bytes(), live) && !is_avoided
    }

    /// The first cell of each.
    fn matches_on(&self, frame: &Frame) -> Vec<screen::Position> {
        let matches = self
            .texts
            .iter()
            .flat_map(|text| screen::find(frame, text, usize::MAX));
        matches.filter_map(|cells| cells.first().copied()).collect()
    }

    /// Those that are always avoided, and those that the screen gives an avoided text, as in `2) Delete account`.
    fn keys_on(&self, frame: &Frame) -> Vec<Key> {
        let before = |(row, col): screen::Position| {
            frame.rows[row].text_in(col.saturating_sub(KEY_WIDTH)..col)
        };
        let hinted = self
            .matches_on(frame)
            .into_iter()
            .flat_map(|start| hints::keys_in(&before(start)));
        self.keys.iter().copied().chain(hinted).collect()
    }

    fn is_cut(&self, frame: &Frame) -> bool {
        self.has_seen_a_text.get()
            && (frame.size.width < self.usual_size.width
                || frame.size.height < self.usual_size.height)
    }

    /// `is_unwatched` if other keys come first, which may move the selection, or open the list.
    fn may_choose_a_text(&self, is_unwatched: bool, live: &mut Live) -> bool {
        if !self.has_seen_a_text.get() || live.is_line_mode() {
            return false;
        } else if is_unwatched
            || self.is_cut(live.frame())
            || !live.settle(LATE_DRAWING, LATE_DRAWING * 5).unwrap_or(false)
        {
            return true;
        }
        let frame = live.frame();
        let is_in_list = |(row, col): &screen::Position| {
            !looks::is_bar(
                frame,
                row - frame.history_len(),
                frame.rows[*row].cell(*col).1,
            )
        };
        let has_selection = |row: usize| {
            (0..frame.rows[row].len())
                .any(|col| frame.rows[row].cell(col).0 != " " && is_selected(frame, (row, col)))
        };
        let is_selection_seen = || (frame.history_len()..frame.rows.len()).any(has_selection);
        self.matches_on(frame)
            .into_iter()
            .filter(is_in_list)
            .any(|start| is_selected(frame, start) || !is_selection_seen())
    }

    fn allows_mouse(&self, mouse: &Mouse, frame: &Frame, modes: Modes) -> bool {
        let avoided = self.matches_on(frame);
        let is_free = |place: &Place| {
            let row = match place {
                Place::Cell { row, .. } => Some(frame.history_len() + *row as usize - 1),
                Place::Text(search) => screen::find(frame, search, 1)
                    .into_iter()
                    .flatten()
                    .next()
                    .map(|(row, _)| row),
            };
            // A click anywhere in an item's row may choose it.
            !avoided
                .iter()
                .any(|(avoided_row, _)| Some(*avoided_row) == row)
        };
        let event = MouseEvent {
            action: mouse.action,
            at: (0, 0),
            to: (0, 0),
            modifiers: mouse.modifiers,
        };
        event.encode(modes).is_ok()
            && !self.is_cut(frame)
            && is_free(&mouse.at)
            && mouse.to.iter().all(is_free)
    }
}

/// Many programs read the Escape that stands for Alt apart from its key, and take Ctrl+J for Enter.
fn as_loosely_read(key: &[u8]) -> &[u8] {
    match key {
        b"\n" | b"\x1b\n" => b"\r",
        [0x1b, rest @ ..] => rest,
        _ => key,
    }
}

/// Whether the kernel would raise a signal, or stop the output.
fn is_taken_by_terminal(bytes: &[u8], live: &Live) -> bool {
    let discipline = live.line_discipline().unwrap_or(LineDiscipline::all());
    (discipline.contains(LineDiscipline::SIGNAL_KEYS)
        && bytes.iter().any(|byte| SIGNAL_KEYS.contains(byte)))
        || (discipline.contains(LineDiscipline::FLOW_CONTROL) && bytes.contains(&CTRL_S))
}
