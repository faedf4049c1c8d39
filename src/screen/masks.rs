//! Hiding volatile and secret text.

use std::borrow::Cow;
use std::collections::HashMap;

use unicode_width::UnicodeWidthChar;

use super::images::IMAGE_HEADING;
use super::placeholders::{MaskedText, ranges_of};
use super::render::snapshot_text;
use super::search::{Stream, find_pattern};
use super::{Position, Window, composed, secrets};
use crate::spec::{Area, Detail, Mask, Pattern, Rows, Snapshot};
use crate::terminal::{Frame, Image, Picture, Row, Style};

const FILL: &str = "░";
const REDACTED: &str = "<SECRET>";

/// What hides a cell. The cells of one match share a number.
#[derive(Clone, Copy, PartialEq)]
enum Cover<'a> {
    Fill,
    Replace(usize, &'a str),
}

#[derive(Clone, Default)]
pub struct Masks {
    /// For values that playtestr itself made up, such as the workspace's path.
    automatic: Vec<Mask>,
    own: Vec<Mask>,
    /// Longest first, with their encodings. A secret with tabs or several lines is drawn in pieces, so each piece is one.
    secrets: Vec<String>,
    /// The texts of which pieces are hidden too, each with the shortest such piece.
    wholes: Vec<(String, usize)>,
}

impl Masks {
    pub fn new<'a>(own: Vec<Mask>, secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let values: Vec<_> = secrets.into_iter().collect();
        let pieces = values
            .iter()
            .flat_map(|secret| secret.split(char::is_control))
            .map(str::trim);
        let mut secrets: Vec<String> = pieces
            .filter(|piece| !piece.is_empty())
            .map(String::from)
            .collect();
        let mut wholes: Vec<_> = secrets
            .iter()
            .map(|secret| (secret.clone(), secrets::MIN_PIECE))
            .collect();
        let encoded: Vec<_> = values
            .into_iter()
            .flat_map(crate::secrets::encodings)
            .collect();
        if !encoded.is_empty() {
            wholes.push((encoded.join("\0"), secrets::MIN_ENCODED_PIECE));
        }
        secrets.extend(encoded);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self {
            automatic: Vec::new(),
            own,
            secrets,
            wholes,
        }
    }

    pub fn with_automatic(self, automatic: Vec<Mask>) -> Self {
        Self { automatic, ..self }
    }

    pub fn has_secrets(&self) -> bool {
        !self.secrets.is_empty()
    }

    /// For evidence of what was really on the screen.
    pub fn secrets_only(&self) -> Self {
        Self {
            secrets: self.secrets.clone(),
            wholes: self.wholes.clone(),
            ..Self::default()
        }
    }

    /// Whether `text` has a word such as `<SECRET>`, which stands for something only in baselines and evidence.
    pub fn has_label_in(&self, text: &str) -> bool {
        let replacements = self.all().filter_map(|mask| mask.replacement.as_deref());
        replacements
            .filter(|label| label.starts_with('<') && label.ends_with('>'))
            .chain(self.secrets.first().map(|_| REDACTED))
            .any(|label| text.contains(label))
    }

    fn all(&self) -> impl Iterator<Item = &Mask> {
        self.automatic.iter().chain(&self.own)
    }

    /// Also hides a secret as it stands in a regular expression, where a variable has put it.
    pub fn redact(&self, text: &str) -> String {
        let mut text = text.to_string();
        for secret in &self.secrets {
            let escaped = regex::escape(secret);
            if escaped != *secret {
                text = text.replace(&escaped, secret);
            }
        }
        self.without_secrets(&text).text
    }

    fn without_secrets(&self, text: &str) -> MaskedText {
        let mut masked = MaskedText::new(text, REDACTED);
        for secret in &self.secrets {
            masked.replace(ranges_of(&masked.text, secret), |_| REDACTED.into());
        }
        for (secret, shortest) in &self.wholes {
            let (mut offsets, characters): (Vec<usize>, Vec<char>) =
                masked.text.char_indices().unzip();
            offsets.push(masked.text.len());
            let pieces = secrets::pieces(&characters, secret, *shortest);
            masked.replace(
                pieces
                    .iter()
                    .map(|piece| offsets[piece.start]..offsets[piece.end])
                    .collect(),
                |_| REDACTED.into(),
            );
        }
        masked
    }

    /// Applies the masks that name no region to text that is not on a screen.
    pub fn apply_to_text(&self, text: &str) -> String {
        let mut masked = self.without_secrets(text);
        for mask in self.all().filter(|mask| mask.area.is_whole()) {
            let matches = match &mask.pattern {
                Some(Pattern::Text(hidden)) => ranges_of(&masked.text, hidden),
                Some(Pattern::Regex(regex)) => regex
                    .compiled()
                    .find_iter(&masked.text)
                    .map(|found| found.range())
                    .collect(),
                None => continue,
            };
            masked.replace(matches, |hidden| {
                mask.replacement
                    .clone()
                    .unwrap_or_else(|| FILL.repeat(hidden.chars().count()))
            });
        }
        masked.text
    }

    /// Whether the spec's own masks leave none, or almost none, of the text that `render` gives.
    pub fn leave_too_little(&self, render: impl Fn(&Self) -> String) -> bool {
        if self.own.is_empty() {
            return false;
        }
        let filling = self.own.iter().map(|mask| Mask {
            replacement: None,
            ..mask.clone()
        });
        let left = render(&Self {
            own: filling.collect(),
            ..self.clone()
        });
        let count_letters = |text: &str| {
            text.chars()
                .filter(|character| character.is_alphanumeric())
                .count()
        };
        let all_letters = count_letters(&render(&Self {
            own: Vec::new(),
            ..self.clone()
        }));
        let letters_left = count_letters(&left);
        let mut words =
            left.split(|character: char| !character.is_alphanumeric() && !FILL.contains(character));
        let has_whole_word = words.any(|word| !word.contains(FILL) && word.chars().count() > 1);
        let are_scraps = letters_left < 4 && !has_whole_word;
        let is_a_sliver = letters_left < 8 && letters_left * 20 < all_letters;
        letters_left < all_letters && (are_scraps || is_a_sliver)
    }

    /// `area` as a baseline holds it.
    pub fn text_of(&self, frame: &Frame, area: &Area, detail: Detail) -> String {
        let describe = |style| frame.describe(style, |address| self.apply_to_text(address));
        snapshot_text(&self.view(frame, area), detail, describe)
    }

    /// What the snapshot's baseline holds. Where a hidden cursor stands is left out, since nobody sees it.
    pub fn snapshot_of(&self, frame: &Frame, snapshot: &Snapshot) -> String {
        let mut text = self.text_of(frame, &snapshot.area, snapshot.detail);
        let window = Window::new(frame, &snapshot.area);
        let row_shift = frame.history_len() as isize - window.rows.start as isize;
        for image in self.images_of(frame, &snapshot.area) {
            let line = image.describe(row_shift, -(window.cols.start as isize));
            text += &format!("{IMAGE_HEADING}{line}\n");
        }
        let cursor = frame.cursor;
        if snapshot.shows_cursor && cursor.visible {
            text += &format!(
                "--- cursor: row {}, col {}, {}\n",
                cursor.row + 1,
                cursor.col + 1,
                cursor.shape.name()
            );
        } else if snapshot.shows_cursor {
            text += "--- cursor: hidden\n";
        }
        text
    }

    /// What no masked region hides of the images in `area`. With secrets none has a preview, which could show one.
    pub fn images_of(&self, frame: &Frame, area: &Area) -> Vec<Image> {
        if frame.images.is_empty() {
            return Vec::new();
        }
        let regions = self.all().filter(|mask| mask.pattern.is_none());
        let hidden: Vec<_> = regions.map(|mask| Window::new(frame, &mask.area)).collect();
        let window = Window::new(frame, area);
        let is_seen = |row: usize, col: usize| {
            let has = |window: &Window| {
                window.rows.contains(&(row + frame.history_len())) && window.cols.contains(&col)
            };
            has(&window) && !hidden.iter().any(has)
        };
        let mut images: Vec<_> = frame
            .images
            .iter()
            .filter_map(|image| image.only_where(is_seen))
            .collect();
        for image in images.iter_mut().filter(|_| self.has_secrets()) {
            let picture = Picture::clone(&image.picture);
            image.picture = Picture {
                preview: String::new(),
                ..picture
            }
            .into();
        }
        images
    }

    /// The rows of `area` with everything hidden that should be. Regions refer to the screen as it was drawn.
    pub fn view<'a>(&self, frame: &'a Frame, area: &Area) -> Cow<'a, [Row]> {
        let window = Window::new(frame, area);
        let covers = self.covers(frame);
        if covers.is_empty() && window.full_width {
            return frame.rows[window.rows].into();
        }
        let mut rows = Vec::new();
        let mut line = Line::default();
        // A replacement that is limited to some rows pulls nothing up from below them.
        let limited = self
            .all()
            .filter(|mask| mask.replacement.is_some() && mask.area.rows != Rows::All);
        let line_ends: Vec<_> = limited
            .map(|mask| Window::new(frame, &mask.area).rows.end)
            .collect();
        for index in window.rows.clone() {
            let used = window.used_cols(frame, index).end;
            let end = window
                .cols
                .clone()
                .rfind(|&col| covers.contains_key(&(index, col)))
                .map_or(0, |col| col + 1);
            for col in window.cols.start..used.max(end) {
                line.push(
                    frame.rows[index].cell(col),
                    covers.get(&(index, col)).copied(),
                );
            }
            line.rows += 1;
            if !window.continues(frame, index) || line_ends.contains(&(index + 1)) {
                std::mem::take(&mut line)
                    .wrap_into(&mut rows, window.full_width.then_some(window.cols.len()));
            }
        }
        rows.into()
    }

    fn covers(&self, frame: &Frame) -> HashMap<Position, Cover<'_>> {
        let mut covers = HashMap::new();
        let mut matches_seen = 0;
        let mut claim = |cells: Vec<Position>, replacement| {
            matches_seen += 1;
            let cover = Option::map_or(replacement, Cover::Fill, |text| {
                Cover::Replace(matches_seen, text)
            });
            cells
                .into_iter()
                .for_each(|cell| _ = covers.entry(cell).or_insert(cover));
        };
        // A whole region hides everything in it, even a replacement.
        for mask in self.all().filter(|mask| mask.pattern.is_none()) {
            let Window { rows, cols, .. } = Window::new(frame, &mask.area);
            claim(
                rows.flat_map(|row| cols.clone().map(move |col| (row, col)))
                    .collect(),
                None,
            );
        }
        self.find_secrets(frame)
            .into_iter()
            .for_each(|cells| claim(cells, Some(REDACTED)));
        let mut searched: Option<(Window, Stream)> = None;
        for (mask, pattern) in self
            .all()
            .filter_map(|mask| Some((mask, mask.pattern.as_ref()?)))
        {
            // Most masks share the whole screen, which is then read only once.
            let window = Window::new(frame, &mask.area);
            searched.take_if(|(known, _)| *known != window);
            let (_, stream) =
                searched.get_or_insert_with(|| (window.clone(), Stream::new(frame, &window)));
            let matches = find_pattern(stream, pattern);
            matches
                .into_iter()
                .for_each(|cells| claim(cells, mask.replacement.as_deref()));
        }
        covers
    }

    /// Whole secrets first, then pieces of them.
    fn find_secrets(&self, frame: &Frame) -> Vec<Vec<Position>> {
        if self.secrets.is_empty() {
            return Vec::new();
        }
        let window = Window::new(frame, &Area::WITH_HISTORY);
        let stream = Stream::new(frame, &window);
        let (text, cells) = stream.characters();
        let whole = self
            .secrets
            .iter()
            .flat_map(|secret| find_pattern(&stream, &Pattern::Text(secret.clone())));
        let pieces = self
            .wholes
            .iter()
            .flat_map(|(secret, shortest)| secrets::pieces(&text, &composed(secret), *shortest));
        let drawn = |piece: std::ops::Range<usize>| {
            piece
                .filter(|&at| text[at] != '\n')
                .map(|at| cells[at])
                .collect()
        };
        whole.chain(pieces.map(drawn)).collect()
    }
}

/// One unwrapped line on its way back into rows.
#[derive(Default)]
struct Line<'a> {
    cells: Vec<(Cow<'a, str>, Style)>,
    previous: Option<Cover<'a>>,
    /// How many rows it came from. It keeps that many unless a replacement has changed its length.
    rows: usize,
    is_replaced: bool,
}

impl<'a> Line<'a> {
    fn push(&mut self, (text, style): (&'a str, Style), cover: Option<Cover<'a>>) {
        // The right half of a wide character shares the fate of its left half.
        let cover = if text.is_empty() && cover.is_none() {
            self.previous
        } else {
            cover
        };
        match cover {
            None => self.cells.push((text.into(), style)),
            Some(Cover::Fill) => self.cells.push((FILL.into(), Style::default())),
            Some(Cover::Replace(..)) if cover == self.previous => {}
            Some(Cover::Replace(_, replacement)) => {
                self.is_replaced = true;
                for character in replacement.chars() {
                    self.cells
                        .push((character.to_string().into(), Style::default()));
                    self.cells.extend(
                        (character.width() == Some(2)).then_some(("".into(), Style::default())),
                    );
                }
            }
        }
        self.previous = cover;
    }

    fn wrap_into(mut self, rows: &mut Vec<Row>, width: Option<usize>) {
        while self
            .cells
            .pop_if(|(text, style)| text == " " && *style == Style::default())
            .is_some()
        {}
        let (mut row, old_end) = (Row::default(), rows.len() + self.rows);
        for (index, (text, style)) in self.cells.iter().enumerate() {
            let is_wide = self
                .cells
                .get(index + 1)
                .is_some_and(|(next, _)| next.is_empty());
            if !text.is_empty()
                && width.is_some_and(|width| row.len() + usize::from(is_wide) >= width)
            {
                row.wrapped = true;
                rows.push(std::mem::take(&mut row));
            }
            row.push(text, *style);
        }
        rows.push(row);
        if !self.is_replaced {
            rows.resize(old_end.max(rows.len()), Row::default());
        }
    }
}
