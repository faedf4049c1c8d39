//! Input that the explorer never sends: what the user has ruled out, and what would make a finding its own doing.

use crate::process::LineDiscipline;
use crate::run::Live;
use crate::screen;
use crate::spec::{Action, Header, Mouse, Place, Rule, Search};
use crate::terminal::{Attributes, Color, Frame, Key, KeyCode, Modes, MouseEvent};

/// Ctrl+C, Ctrl+Z and Ctrl+\.
const SIGNAL_KEYS: [u8; 3] = [0x03, 0x1a, 0x1c];
const CTRL_S: u8 = 0x13;

pub struct Manners {
    keys: Vec<Key>,
    texts: Vec<Search>,
    /// Typed, they would break the rule by their own echo.
    forbidden_by_rules: Vec<Search>,
}

impl Manners {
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
                .filter(|name| name.chars().count() > 1)
                .map(|text| Search::text(text))
                .collect(),
            forbidden_by_rules: never.collect(),
        }
    }

    pub fn have_anything_to_avoid(&self) -> bool {
        !self.keys.is_empty() || !self.texts.is_empty()
    }

    pub fn allow(&self, action: &Action, live: &Live) -> bool {
        let modes = live.modes();
        match action {
            Action::Keys(keys) => keys.keys.iter().all(|key| self.allow_key(*key, live)),
            Action::Text(text) | Action::Paste(text) => self.allow_text(text, live),
            Action::Bytes(bytes) => self.allow_text(&String::from_utf8_lossy(bytes), live),
            Action::Mouse(mouse) => self.allow_mouse(mouse, live.frame(), modes),
            Action::Focus(_) => modes.focus_reporting && crate::process::HAS_TERMINAL_DEVICES,
            _ => true,
        }
    }

    fn allow_key(&self, key: Key, live: &Live) -> bool {
        let modes = live.modes();
        let bytes = key.encode(modes);
        let loosely = as_loosely_read(&bytes);
        let is_choosing =
            matches!(key.code, KeyCode::Enter | KeyCode::Character(' ')) || loosely == b"\r";
        let is_sent = |avoided: Vec<u8>| avoided == bytes || avoided == loosely;
        let is_avoided = self.keys.iter().map(|key| key.encode(modes)).any(is_sent)
            || (is_choosing && self.is_avoided_text_selected(live.frame()));
        key.sent_as(modes).is_none() && !is_taken_by_terminal(&bytes, live) && !is_avoided
    }

    fn allow_text(&self, text: &str, live: &Live) -> bool {
        let as_sent = text.replace('\n', "\r");
        let has_key =
            |key: &Key| as_sent.contains(&*String::from_utf8_lossy(&key.encode(Modes::default())));
        let is_choosing = text.contains([' ', '\r', '\n']);
        let is_avoided = self.keys.iter().any(has_key)
            || self
                .texts
                .iter()
                .chain(&self.forbidden_by_rules)
                .any(|search| search.pattern.is_in(text))
            || (is_choosing && self.is_avoided_text_selected(live.frame()));
        !is_taken_by_terminal(text.as_bytes(), live) && !is_avoided
    }

    fn avoided_cells(&self, frame: &Frame) -> Vec<screen::Position> {
        self.texts
            .iter()
            .flat_map(|text| screen::find(frame, text, usize::MAX))
            .flatten()
            .collect()
    }

    fn is_avoided_text_selected(&self, frame: &Frame) -> bool {
        self.avoided_cells(frame).into_iter().any(|(row, col)| {
            let style = frame.rows[row].cell(col).1;
            let is_marked = frame.rows[row]
                .text_in(0..col)
                .trim_end()
                .ends_with(super::reading::SELECTION_MARKERS);
            is_marked
                || style.attributes.contains(Attributes::INVERSE)
                || style.bg != Color::Default
        })
    }

    fn allow_mouse(&self, mouse: &Mouse, frame: &Frame, modes: Modes) -> bool {
        let avoided = self.avoided_cells(frame);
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
        event.encode(modes).is_ok() && is_free(&mouse.at) && mouse.to.iter().all(is_free)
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
