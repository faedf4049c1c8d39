//! A run as an asciicast v2 recording, and the screens that a recording shows at its markers.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Instant;

use serde_json::json;

use super::Cells;
use super::{Event, Observer};
use crate::screen::Masks;
use crate::terminal::{Frame, History, Image, Profile, Size, Terminal, decode_stream};

/// Past this, output is no longer recorded and each marker gets a repaint of the screen instead.
const MAX_OUTPUT_BYTES: usize = 4 << 20;
/// Past this, only the last screen is repainted.
const MAX_REPAINT_BYTES: usize = 6 << 20;
/// The two above, one repaint of the largest screen, and the markers.
pub const MAX_TRACE_BYTES: u64 = 16 << 20;
/// An event of our own, which players ignore. It has the images of the repaint before it, up to this size.
const IMAGES: &str = "g";
const MAX_IMAGE_BYTES: usize = 1 << 20;
/// Cancels a sequence that the cut left open, and resets the terminal.
const RESET: &str = "\x18\x1bc";

/// What the page needs to know of steps, by their numbers. It stands in the header, where players ignore it.
#[derive(Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct StepNotes {
    pub late: Vec<usize>,
    pub differing: BTreeMap<usize, Vec<Cells>>,
}

pub struct Trace {
    header: serde_json::Value,
    notes: StepNotes,
    cast: String,
    profile: Profile,
    started: Instant,
    partial_character: Vec<u8>,
    is_cut: bool,
    last_marker: Option<String>,
    is_finished: bool,
}

impl Trace {
    pub fn new(profile: Profile, size: Size) -> Self {
        let mut header = json!({"version": 2, "width": size.width, "height": size.height, "env": {"TERM": "xterm-256color"}});
        if profile != Profile::default() {
            header["playtestr"] = json!(profile);
        }
        Self {
            header,
            notes: StepNotes::default(),
            cast: String::new(),
            profile,
            started: Instant::now(),
            partial_character: Vec::new(),
            is_cut: false,
            last_marker: None,
            is_finished: false,
        }
    }

    fn event(&mut self, code: &str, data: &str) {
        self.cast += &format!(
            "[{:.6}, \"{code}\", {}]\n",
            self.started.elapsed().as_secs_f64(),
            json!(data)
        );
    }

    fn output(&mut self, bytes: &[u8]) {
        self.is_cut |= self.cast.len() > MAX_OUTPUT_BYTES;
        if !self.is_cut {
            let text = decode_stream(&mut self.partial_character, bytes, self.profile);
            self.event("o", &text);
        }
    }

    fn reset(&mut self) {
        self.partial_character.clear();
        self.output(RESET.as_bytes());
    }

    fn resize(&mut self, size: Size) {
        self.event("r", &size.to_string());
    }

    /// Another terminal's output would need that terminal's modes, so from here on screens are repainted.
    fn turn_to(&mut self, frame: &Frame) {
        self.is_cut = true;
        self.resize(frame.size);
    }

    /// Marks the end of a step, when the screen was `frame`.
    fn mark(&mut self, label: &str, frame: &Frame) {
        let label = crate::text::escape_line(label);
        if self.is_cut && self.cast.len() > MAX_REPAINT_BYTES {
            self.last_marker
                .replace(label)
                .into_iter()
                .for_each(|earlier| self.event("m", &earlier));
            return;
        }
        self.repaint_if_cut(frame);
        self.event("m", &label);
    }

    fn repaint_if_cut(&mut self, frame: &Frame) {
        if self.is_cut {
            self.event("o", &format!("{RESET}{}", frame.paint(None)));
            let images = json!(frame.images).to_string();
            if !frame.images.is_empty() && images.len() <= MAX_IMAGE_BYTES {
                self.event(IMAGES, &images);
            }
        }
    }

    fn finish(&mut self, frame: &Frame) {
        self.repaint_if_cut(frame);
        if let Some(label) = self.last_marker.take() {
            self.event("m", &label);
        }
        self.is_finished = true;
    }

    /// `None` if nothing was launched.
    pub fn take_cast(&mut self) -> Option<String> {
        if self.notes != StepNotes::default() {
            self.header["playtestr_steps"] = json!(self.notes);
        }
        self.is_finished
            .then(|| format!("{}\n{}", self.header, std::mem::take(&mut self.cast)))
    }
}

impl Observer for Trace {
    fn observe(&mut self, event: Event, secrets: &Masks) {
        // A secret can be split over any number of events, so such a run has only repaints.
        self.is_cut |= secrets.has_secrets();
        let shown = |frame: &Frame| {
            secrets
                .has_secrets()
                .then(|| super::film::picture_of(frame, secrets))
        };
        match event {
            Event::Output(bytes) => self.output(bytes),
            Event::Cleared => self.reset(),
            Event::Resized(size) => self.resize(size),
            Event::Chosen(frame) => self.turn_to(frame),
            Event::StepScreen {
                number,
                label,
                frame,
                is_late,
            } => {
                self.notes.late.extend(is_late.then_some(number));
                self.mark(label, shown(frame).as_ref().unwrap_or(frame));
            }
            Event::Differs(number, cells) => _ = self.notes.differing.insert(number, cells.into()),
            Event::Ended(frame) => self.finish(shown(frame).as_ref().unwrap_or(frame)),
            Event::Drawn(_) | Event::StepBegins(_) => {}
        }
    }
}

/// The screens of a recording.
pub struct Replay {
    pub profile: Profile,
    pub notes: StepNotes,
    pub at_markers: Vec<Rc<Frame>>,
    pub at_end: Rc<Frame>,
    /// What a full-screen program showed last, if it has left that screen.
    pub last_alternate: Option<Rc<Frame>>,
}

/// `None` if time runs out, or `cast` is malformed or has too many markers.
pub fn replay(cast: &str, deadline: Instant, max_markers: usize) -> Option<Replay> {
    #[derive(serde::Deserialize)]
    struct Header {
        width: u16,
        height: u16,
        #[serde(default)]
        playtestr: Profile,
        #[serde(default)]
        playtestr_steps: StepNotes,
    }
    let mut lines = cast.lines();
    let header: Header = serde_json::from_str(lines.next()?).ok()?;
    let has_resize = cast.contains(", \"r\", ");
    let history = if has_resize {
        History::Kept
    } else {
        History::Dropped
    };
    let profile = header.playtestr;
    let mut terminal = Terminal::new(profile, Size::clamped(header.width, header.height), history);
    let (mut at_markers, mut painted) = (Vec::new(), Vec::<Image>::new());
    let screen_of = |terminal: &mut Terminal, painted: &[Image]| {
        let mut frame = terminal.frame().without_history();
        frame.images.extend_from_slice(painted);
        Rc::new(frame)
    };
    for line in lines {
        let (_, code, data): (f64, String, String) = serde_json::from_str(line).ok()?;
        match code.as_str() {
            IMAGES => painted = serde_json::from_str(&data).ok()?,
            "o" => {
                painted.clear();
                for chunk in data.as_bytes().chunks(4_096) {
                    (Instant::now() < deadline).then(|| terminal.feed(chunk))?;
                    terminal.take_replies();
                }
            }
            "r" => {
                let (width, height) = data.split_once('x')?;
                terminal.resize(Size::clamped(width.parse().ok()?, height.parse().ok()?));
            }
            "m" if at_markers.len() == max_markers => return None,
            "m" => at_markers.push(screen_of(&mut terminal, &painted)),
            _ => {}
        }
    }
    let last_alternate = terminal
        .last_alternate_frame()
        .filter(|_| !terminal.modes().alternate_screen);
    Some(Replay {
        notes: header.playtestr_steps,
        profile,
        at_markers,
        at_end: screen_of(&mut terminal, &painted),
        last_alternate,
    })
}
