//! What a screen invites its user to do: the items of its lists, its hints, its buttons, and what to try in its field.

use fastrand::Rng;

use super::keys::{CHANGING, DELETING, JUMPING, UNDOING, one_of};
use super::texts;
use crate::explore::hash;
use crate::explore::moves::{Kind, Move, View, paste_of_screens, press};
use crate::explore::screens::Segment;
use crate::explore::screens::hints;
use crate::input::Input;
use crate::terminal::{MouseAction, Size};

const MAX_ITEMS_EACH_WAY: usize = 12;
const MAX_SEGMENTS: usize = 80;
/// The items of one list start in nearly the same column.
const MARKER_WIDTH: usize = 4;
const REPEATS_OF_A_ROUND: usize = 5;
const USUAL_ANSWERS: [(&str, f64); 12] = [
    ("1", 1.0),
    ("0", 1.0),
    ("abc", 0.9),
    ("-1", 0.9),
    ("", 0.7),
    ("é日", 0.7),
    ("999999999", 0.7),
    ("2", 0.6),
    ("help", 0.6),
    ("a b c", 0.4),
    ("7", 0.4),
    ("%(*[{\\'", 0.5),
];

pub struct Offer {
    pub kind: Kind,
    pub inputs: Move,
    /// Stands for what it means, wherever the selection is and whatever else the screen shows.
    pub meaning: u64,
    /// Offers of one family wear out together, since there is no end of them.
    pub family: Option<u64>,
    /// How likely it is to be worth a try, from 0 to 1.
    pub value: f64,
}

struct Offers<'a> {
    view: &'a View<'a>,
    /// How likely it is that the screen takes text.
    field: f64,
    all: Vec<Offer>,
}

/// Those that follow `start` in the same list, one row after the other.
fn items_from<'s>(start: &Segment, segments: &'s [Segment], direction: isize) -> Vec<&'s Segment> {
    let in_row = |row| {
        segments.iter().find(|item| {
            item.row == row
                && item.phrase.is_some()
                && item.cols.start.abs_diff(start.cols.start) <= MARKER_WIDTH
        })
    };
    let rows = (1..=MAX_ITEMS_EACH_WAY as isize)
        .map_while(|distance| start.row.checked_add_signed(distance * direction));
    // One blank row may lie between a form's fields and its buttons.
    let mut gaps = 0;
    rows.map(in_row)
        .take_while(|item| {
            gaps += usize::from(item.is_none());
            gaps < 2
        })
        .flatten()
        .collect()
}

impl Offers<'_> {
    fn add(&mut self, kind: Kind, inputs: Move, meaning: impl std::hash::Hash, value: f64) {
        let family = match kind {
            Kind::Word => Some(hash((kind, self.view.prompt))),
            Kind::LongText => Some(hash(kind)),
            Kind::Add => Some(hash((&inputs[0], self.view.shape))),
            Kind::Again => Some(hash((kind, self.view.shape))),
            _ => None,
        };
        self.all.push(Offer {
            kind,
            inputs,
            meaning: hash((kind, meaning)),
            family,
            value,
        });
    }

    fn add_choice(&mut self, item: &Segment, towards: &str, distance: usize, value: f64) {
        let is_checkbox = item.text.contains("[ ]") || item.text.contains(['◯', '☐', '◻']);
        for (key, share) in [
            ("Enter", 1.0),
            ("Space", if is_checkbox { 1.0 } else { 0.15 }),
        ] {
            let inputs = (distance > 0)
                .then(|| press(towards, distance))
                .into_iter()
                .chain([press(key, 1)])
                .collect();
            self.add(
                Kind::Select,
                inputs,
                (item.phrase, key, towards == "Tab"),
                value * share,
            );
        }
    }

    fn add_lists(&mut self, segments: &[Segment]) {
        // A title bar is marked too, but is seldom between other items.
        let marked: Vec<_> = segments
            .iter()
            .filter(|segment| segment.is_marked && segment.phrase.is_some())
            .collect();
        let share = 1.0 / (marked.len() as f64).sqrt();
        for selected in marked.iter().take(MAX_ITEMS_EACH_WAY) {
            self.add_choice(selected, "", 0, share);
            for (towards, direction) in [("ArrowDown", 1), ("ArrowUp", -1)] {
                for (distance, item) in (1..).zip(items_from(selected, segments, direction)) {
                    self.add_choice(item, towards, distance, share);
                }
            }
            let beside = segments
                .iter()
                .filter(|item| item.row == selected.row && item.cols.start > selected.cols.start);
            for (distance, item) in (1..=MAX_ITEMS_EACH_WAY).zip(beside) {
                self.add_choice(item, "ArrowRight", distance, share / 2.0);
                self.add_choice(item, "Tab", distance, share / 2.0);
            }
        }
        let value = if marked.is_empty() { 0.6 } else { 0.15 };
        self.add(Kind::Confirm, vec![press("Enter", 1)], "Enter", value);
        for distance in 1..6 {
            for (towards, share) in [("ArrowDown", 0.6), ("Tab", 0.3), ("ArrowRight", 0.2)] {
                self.add(
                    Kind::Select,
                    vec![press(towards, distance), press("Enter", 1)],
                    (towards, distance),
                    value * share,
                );
            }
        }
        for key in ["?", "F1"] {
            let is_help_unknown = self.view.repertoire.bindings.is_empty();
            self.add(
                Kind::Navigate,
                vec![press(key, 1)],
                key,
                if is_help_unknown { 0.8 } else { 0.3 },
            );
        }
        for key in ["Tab", "ArrowDown", "ArrowRight", "Space", ":", "/"] {
            self.add(Kind::Navigate, vec![press(key, 1)], key, 0.3);
        }
        self.add(Kind::Confirm, vec![press("Escape", 1)], "Escape", 0.2);
    }

    fn add_bindings(&mut self, random: &mut Rng) {
        let (repertoire, segments) = (self.view.repertoire, self.view.sources.segments);
        // A help page goes on below, and its keys belong to other screens.
        if crate::explore::screens::bindings::on(segments).len() * 3
            > self.view.frame.screen().len()
        {
            for key in JUMPING.split(' ') {
                self.add(
                    Kind::Navigate,
                    vec![press(key, 1)],
                    (key, segments[segments.len() / 2].phrase),
                    1.0,
                );
            }
            return;
        }
        // What does nothing to an empty list may do something to a full one.
        let (stock, value) = (self.view.items.min(3), 1.0 - self.field / 2.0);
        for made in &repertoire.bindings {
            self.add(
                Kind::Binding,
                made.clone(),
                (made, stock),
                value * (0.5 + stock as f64 / 6.0),
            );
        }
        for opener in &repertoire.openers {
            let making = if self.view.items < 3 {
                random.u64(..)
            } else {
                0
            };
            self.add(
                Kind::Add,
                super::adding(opener, random),
                (opener, making),
                value * 0.6,
            );
        }
    }

    /// A key whose meaning has changed need not be named anywhere.
    fn add_every_key(&mut self) {
        for letter in 'a'..='z' {
            let capital = letter.to_ascii_uppercase();
            for (kind, name, value) in [
                (Kind::Control, format!("Ctrl+{capital}"), 0.9),
                (Kind::Chord, format!("Alt+{letter}"), 0.8),
                (Kind::Character, letter.into(), 0.9 - self.field / 2.0),
                (Kind::Character, capital.into(), 0.8 - self.field / 2.0),
            ] {
                self.add(kind, vec![press(&name, 1)], &name, value);
            }
        }
        for name in "ArrowUp ArrowDown ArrowLeft ArrowRight Home End PageUp PageDown Tab".split(' ')
        {
            for (modifier, value) in [("", 1.0), ("Shift+", 0.8), ("Ctrl+", 0.6)] {
                let name = format!("{modifier}{name}");
                self.add(Kind::Navigate, vec![press(&name, 1); 2], (&name, 2), value);
            }
        }
    }

    /// Each operator with each motion, on words of its own.
    fn add_vi_commands(&mut self) {
        for operator in ["d", "c", "y"] {
            for motion in ["w", "e", "$", "l", "fr", "tr"] {
                let inputs = vec![
                    Input::Text("one two three".into()),
                    press("Escape", 1),
                    Input::Text(format!("0{operator}{motion}")),
                ];
                self.add(Kind::ViCommand, inputs, (operator, motion), 0.9);
            }
        }
    }

    fn add_hints(&mut self, segment: &Segment) {
        for key in hints::keys_in(&segment.text) {
            let input = Input::Key(key, 1);
            let needs_enter =
                input.typed().is_some() && (self.view.is_line_mode || self.field > 0.7);
            let value = if input.is_escape() { 0.2 } else { 0.9 }
                * if segment.is_stale { 0.3 } else { 1.0 };
            self.add(
                Kind::Hint,
                [input]
                    .into_iter()
                    .chain(needs_enter.then(|| press("Enter", 1)))
                    .collect(),
                (segment.phrase, key),
                value,
            );
        }
    }

    fn add_clicks(&mut self, segment: &Segment, random: &mut Rng) {
        for part in segment.buttons() {
            let is_button = part.starts_with(['[', '<', '(']);
            let value = if is_button {
                1.0
            } else if part.split(' ').count() <= 3 {
                0.4
            } else {
                0.1
            };
            let spot = self.view.spot_of(part, segment, random);
            let words: String = part
                .chars()
                .filter(|character| !character.is_numeric())
                .collect();
            self.add(
                Kind::Click,
                vec![Input::Mouse(MouseAction::Click, spot, None)],
                words,
                value,
            );
        }
    }

    fn add_answer(&mut self, text: &str, value: f64, random: &mut Rng) {
        let view = self.view;
        let to_clear = if view.is_line_mode {
            view.unsubmitted
        } else {
            view.unsubmitted + if random.u8(..3) > 0 { 4 } else { 0 }
        };
        let clearing = (to_clear > 0).then(|| press("Backspace", to_clear.min(300)));
        let typing = (!text.is_empty()).then(|| {
            if text.len() > 100 {
                Input::Burst(text.into())
            } else {
                Input::Text(text.into())
            }
        });
        let inputs = clearing
            .into_iter()
            .chain(typing)
            .chain([press("Enter", 1)])
            .collect();
        self.add(Kind::Word, inputs, (view.prompt, text), value * self.field);
    }

    fn add_answers(&mut self, random: &mut Rng) {
        for (text, value) in USUAL_ANSWERS {
            self.add_answer(text, value, random);
        }
        let wider_than_the_screen = "a".repeat(usize::from(self.view.header.size.width) * 3 / 2);
        self.add_answer(&wider_than_the_screen, 0.7, random);
        // A field that has scrolled has to find its way back.
        for key in DELETING.split(' ').filter(|_| !self.view.is_line_mode) {
            let inputs = vec![
                Input::Burst(wider_than_the_screen.clone()),
                press(key, 1),
                press("Enter", 1),
            ];
            self.add(
                Kind::LongText,
                inputs,
                (
                    self.view.prompt,
                    self.view.frame.cursor.row + 1 == self.view.frame.screen().len(),
                    key,
                ),
                0.7 * self.field,
            );
        }
        let typed = self.view.typed_words();
        for (text, value) in self.view.sources.answers(&typed, random) {
            self.add_answer(&text, value, random);
        }
        self.add_answer(&texts::odd(random), 0.15, random);
    }

    /// A field that takes several lines has to scroll far at once.
    fn add_tall_text(&mut self) {
        if self.view.modes.bracketed_paste && !self.view.is_line_mode {
            let (inputs, value) = (
                vec![paste_of_screens(4, self.view.header.size)],
                self.field.powi(2),
            );
            self.add(Kind::Paste, inputs, self.view.prompt, value);
        }
    }

    /// Each way to change a text, and then to take that back.
    fn add_undoing(&mut self, random: &mut Rng) {
        let changes = CHANGING
            .split_whitespace()
            .map(|name| press(name, 1))
            .chain([paste_of_screens(2, self.view.header.size)]);
        for change in changes.filter(|_| !self.view.is_line_mode) {
            self.add(
                Kind::Edit,
                vec![change.clone(), press(one_of(UNDOING, random), 1)],
                change,
                0.5 * self.field.powi(2),
            );
        }
    }

    fn add_sizes(&mut self, random: &mut Rng) {
        let header = self.view.header;
        let least = header.steering.min_size.unwrap_or(Size {
            width: 1,
            height: 1,
        });
        let Size { width, height } = header.size;
        let (narrow, low) = (
            random.u16(width / 4..=width / 2),
            random.u16(height / 4..=height / 2),
        );
        let sizes = [
            ("one row", width, 1),
            ("two columns", 2, height),
            ("tiny", width / 6, height / 6),
            ("narrow", narrow, height),
            ("low", width, low),
        ];
        for (name, width, height) in sizes {
            let small = Size::clamped(width.max(least.width), height.max(least.height));
            // The size tells no screen from another, so each has its own meaning.
            self.add(
                Kind::Resize,
                self.view.visit_to(small, random),
                (name, self.view.shape),
                if self.view.is_line_mode { 0.05 } else { 0.4 },
            );
        }
    }
}

/// `round` are the moves since this screen was last shown, if something about it has changed meanwhile.
pub fn on(view: &View, field: f64, round: &[Move], random: &mut Rng) -> Vec<Offer> {
    let mut offers = Offers {
        view,
        field,
        all: Vec::new(),
    };
    let segments = view.sources.segments;
    if !view.is_line_mode {
        offers.add_lists(segments);
        offers.add_bindings(random);
    }
    if view.is_comparing && !view.is_line_mode {
        offers.add_every_key();
        if Kind::ViCommand.weight(view) > 0.0 {
            offers.add_vi_commands();
        }
    }
    let skipped = segments.len().saturating_sub(MAX_SEGMENTS);
    let first = if random.bool() { skipped } else { 0 };
    for segment in segments.iter().skip(first).take(MAX_SEGMENTS) {
        offers.add_hints(segment);
        if view.modes.mouse.tracking.is_some() && segment.phrase.is_some() {
            offers.add_clicks(segment, random);
        }
    }
    offers.add_answers(random);
    offers.add_tall_text();
    offers.add_undoing(random);
    offers.add_sizes(random);
    let once = round.concat();
    if (1..=crate::explore::moves::MAX_KEYS_TO_REPEAT)
        .contains(&once.iter().map(crate::explore::way::cost).sum::<usize>())
    {
        offers.add(
            Kind::Again,
            std::iter::repeat_n(&once, random.usize(1..=REPEATS_OF_A_ROUND))
                .flatten()
                .cloned()
                .collect(),
            &once,
            0.7,
        );
    }
    offers.all
}
