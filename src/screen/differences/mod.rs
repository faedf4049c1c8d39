//! How one screen differs from another, in pieces so small that each has one cause.

mod edits;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::looks::visible_style;
use super::words::{self, Class, Line, letters_of};
use crate::terminal::{Frame, Style};

/// A row, and some of its columns.
pub type Cells = (usize, Range<usize>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Words that were replaced, added or removed.
    Text(Class),
    /// Only one side has the line.
    Line,
    /// The same words stand this many rows and columns further on.
    Spacing(isize, isize),
    Style(Restyling),
    Cursor,
    Title,
    Image,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Restyling {
    pub old: Style,
    pub new: Style,
    pub is_on_blanks: bool,
    /// All of the old style has become the new one, which is used for nothing else. So the same things stand out.
    pub is_throughout: bool,
}

/// One side of a difference.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// Empty where this side has nothing.
    pub text: String,
    pub cells: Cells,
    /// What both sides have just before and after it.
    pub lead: String,
    pub trail: String,
    pub line: String,
    pub line_key: String,
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub kind: Kind,
    pub old: Part,
    pub new: Part,
    /// The nearest words that its line has on both sides, before and after it.
    pub labels: [String; 2],
    /// The letters of the nearest line above that both sides have.
    pub anchor: String,
}

impl Part {
    fn of(line: &Line, cells: Range<usize>) -> Self {
        let (row, col) = (
            line.row + cells.start / line.width,
            cells.start % line.width,
        );
        Self {
            cells: (row, col..(col + cells.len()).min(line.width)),
            text: line.text_in(cells),
            line: line.text(),
            line_key: line.key.clone(),
            ..Self::default()
        }
    }

    /// From its first word to its last, without a frame or a pointer.
    fn of_whole(line: &Line) -> Self {
        let words = line.words();
        let mut telling = words
            .iter()
            .filter(|word| word.class != Class::Sign)
            .map(|word| word.cells.clone());
        let first = telling.next().unwrap_or_default();
        Self::of(line, first.start..telling.next_back().unwrap_or(first).end)
    }

    fn in_words(text: String, cells: Cells) -> Self {
        Self {
            line: text.clone(),
            text,
            cells,
            ..Self::default()
        }
    }
}

impl Difference {
    fn new(kind: Kind, old: Part, new: Part, anchor: &str) -> Self {
        Self {
            kind,
            old,
            new,
            labels: Default::default(),
            anchor: anchor.into(),
        }
    }

    pub fn is_of_text(&self) -> bool {
        matches!(self.kind, Kind::Text(_) | Kind::Line | Kind::Spacing(..))
    }
}

/// Indexes of lines, in order. A line that only one side has stands alone.
fn pair_lines(old: &[Line], new: &[Line]) -> Vec<(Option<usize>, Option<usize>)> {
    let [old_keys, new_keys] = [old, new].map(|lines| {
        lines
            .iter()
            .map(|line| line.key.as_str())
            .collect::<Vec<_>>()
    });
    let in_place = old_keys
        .iter()
        .zip(&new_keys)
        .filter(|(ours, theirs)| ours != theirs)
        .count();
    let changes = if in_place <= 1 && old.len() == new.len() {
        Vec::new()
    } else {
        crate::screen::lines::changes(&old_keys, &new_keys)
    };
    let (mut pairs, mut next) = (Vec::new(), (0, 0));
    let both = |(ours, theirs)| (Some(ours), Some(theirs));
    for (gone, come) in changes {
        let shared = gone.len().min(come.len());
        pairs.extend((next.0..gone.start + shared).zip(next.1..).map(both));
        pairs.extend(gone.clone().skip(shared).map(|line| (Some(line), None)));
        pairs.extend(come.clone().skip(shared).map(|line| (None, Some(line))));
        next = (gone.end, come.end);
    }
    pairs.extend((next.0..old.len()).zip(next.1..new.len()).map(both));
    let is_blank = |lines: &[Line], index: Option<usize>| {
        index.is_none_or(|index| lines[index].key.is_empty())
    };
    let unpair = |(ours, theirs)| match (is_blank(old, ours), is_blank(new, theirs)) {
        (true, false) => (None, theirs),
        (false, true) => (ours, None),
        _ => (ours, theirs),
    };
    pairs.into_iter().map(unpair).collect()
}

/// What a word such as `<PROJECT>` stands for may be of any length.
fn has_a_mask(line: &Line) -> bool {
    let text = line.text();
    text.split('<')
        .skip(1)
        .filter_map(|rest| rest.split_once('>'))
        .any(|(label, _)| !label.is_empty() && !label.contains(char::is_lowercase))
}

#[derive(Default)]
struct Differ {
    found: Vec<Difference>,
    /// Each style of the old side with one that it has on the new, and whether on blanks.
    styles: Vec<(Style, Style, bool)>,
    anchor: String,
}

impl Differ {
    fn compare_styles(
        &mut self,
        old: &Line,
        new: &Line,
        cells: Range<usize>,
        new_start: usize,
        has_blanks: bool,
    ) {
        let counterpart = |index: usize| index - cells.start + new_start;
        let looks: Vec<_> = cells
            .clone()
            .map(|index| {
                (
                    visible_style(old.cell(index)),
                    visible_style(new.cell(counterpart(index))),
                    old.cell(index).0 == " ",
                )
            })
            .collect();
        let mut start = cells.start;
        for run in looks.chunk_by(|left, right| left == right) {
            let (look @ (ours, theirs, is_on_blanks), end) = (run[0], start + run.len());
            if (has_blanks || !is_on_blanks) && !self.styles.contains(&look) {
                self.styles.push(look);
            }
            if (has_blanks || !is_on_blanks) && ours != theirs {
                let kind = Kind::Style(Restyling {
                    old: ours,
                    new: theirs,
                    is_on_blanks,
                    is_throughout: false,
                });
                // Words of one look are one difference, whatever the blank between them is like.
                let goes_on = |last: &mut Difference| {
                    last.kind == kind
                        && last.old.cells
                            == (old.row, last.old.cells.1.start..start.saturating_sub(1))
                        && old.cell(start - 1).0 == " "
                };
                let earlier = self
                    .found
                    .pop_if(goes_on)
                    .map_or(0, |last| last.old.cells.1.len() + 1);
                let parts = (
                    Part::of(old, start - earlier..end),
                    Part::of(
                        new,
                        counterpart(start).saturating_sub(earlier)..counterpart(end),
                    ),
                );
                self.found
                    .push(Difference::new(kind, parts.0, parts.1, &self.anchor));
            }
            start = end;
        }
    }

    fn compare_lines(&mut self, old: &Line, new: &Line) {
        let is_masked = || has_a_mask(old);
        let length = old.cells.len().max(new.cells.len());
        if (0..length).all(|index| old.cell(index).0 == new.cell(index).0) {
            return self.compare_styles(
                old,
                new,
                0..length,
                0,
                old.cells == new.cells || !is_masked(),
            );
        }
        let (edits, same) = edits::between(old, new, &self.anchor);
        let moved = same
            .iter()
            .find(|(ours, theirs)| ours != theirs)
            .filter(|_| edits.is_empty() && !is_masked());
        if let Some((ours, theirs)) = moved {
            let kind = Kind::Spacing(0, theirs.end as isize - ours.end as isize);
            self.found.push(Difference::new(
                kind,
                Part::of(old, ours.clone()),
                Part::of(new, theirs.clone()),
                &self.anchor,
            ));
        }
        self.found.extend(edits);
        for (ours, theirs) in same {
            self.compare_styles(
                old,
                new,
                ours.start..ours.start + ours.len().min(theirs.len()),
                theirs.start,
                false,
            );
        }
    }

    fn compare_all(
        &mut self,
        old: &[Line],
        new: &[Line],
        pairs: &[(Option<usize>, Option<usize>)],
    ) {
        let mut lowered = None;
        let lone = |line: &Line| {
            (
                Part::of_whole(line),
                Part {
                    cells: (line.row, 0..0),
                    ..Part::default()
                },
            )
        };
        for pair in pairs {
            match (
                pair.0.map(|index| &old[index]),
                pair.1.map(|index| &new[index]),
            ) {
                (Some(ours), Some(theirs)) => {
                    self.compare_lines(ours, theirs);
                    if ours.row != theirs.row && ours.key.len() > 1 && pair.0 != pair.1 {
                        let kind = Kind::Spacing(theirs.row as isize - ours.row as isize, 0);
                        lowered.get_or_insert_with(|| {
                            Difference::new(
                                kind,
                                Part::of_whole(ours),
                                Part::of_whole(theirs),
                                &self.anchor,
                            )
                        });
                    }
                    if ours.key == theirs.key && ours.key.contains(char::is_alphabetic) {
                        self.anchor = letters_of(&ours.key);
                    }
                }
                (Some(line), None) | (None, Some(line)) if !line.key.is_empty() => {
                    let (own, other) = lone(line);
                    let (ours, theirs) = if pair.0.is_some() {
                        (own, other)
                    } else {
                        (other, own)
                    };
                    self.found
                        .push(Difference::new(Kind::Line, ours, theirs, &self.anchor));
                }
                _ => {}
            }
        }
        if !self
            .found
            .iter()
            .any(|difference| difference.kind == Kind::Line)
            && lowered.is_some()
            && !old.iter().any(has_a_mask)
        {
            self.found.extend(lowered);
        }
        for difference in &mut self.found {
            if let Kind::Style(Restyling {
                old,
                new,
                is_on_blanks,
                is_throughout,
            }) = &mut difference.kind
            {
                *is_throughout = self.styles.iter().all(|other| {
                    other.2 != *is_on_blanks
                        || ((other.0 == *old) == (other.1 == *new)
                            && other.0 != *new
                            && other.1 != *old)
                });
            }
        }
    }
}

fn cursor_in_words(frame: &Frame) -> Part {
    let cursor = frame.cursor;
    if !cursor.visible {
        return Part::in_words("cursor hidden".into(), (cursor.row, 0..0));
    }
    let text = format!(
        "cursor at row {}, col {}, {}",
        cursor.row + 1,
        cursor.col + 1,
        cursor.shape.name()
    );
    Part::in_words(text, (cursor.row, cursor.col..cursor.col + 1))
}

/// The images that only one side has, paired from the top.
fn of_images(old: &Frame, new: &Frame) -> Vec<Difference> {
    let only_on = |frame: &Frame, other: &Frame| -> Vec<Part> {
        let own = frame
            .images
            .iter()
            .filter(|image| !other.images.contains(image));
        own.map(|image| {
            Part::in_words(
                format!("an image in {}", image.describe(0, 0)),
                image.shown[0].clone(),
            )
        })
        .collect()
    };
    let (gone, come) = (only_on(old, new), only_on(new, old));
    let part = |parts: &[Part], index: usize| {
        parts
            .get(index)
            .cloned()
            .unwrap_or_else(|| Part::in_words("no image".into(), (0, 0..0)))
    };
    (0..gone.len().max(come.len()))
        .map(|index| Difference::new(Kind::Image, part(&gone, index), part(&come, index), ""))
        .collect()
}

pub fn between(old: &Frame, new: &Frame) -> Vec<Difference> {
    let (old_lines, new_lines) = (words::lines_of(old), words::lines_of(new));
    let (pairs, mut differ) = (pair_lines(&old_lines, &new_lines), Differ::default());
    differ.compare_all(&old_lines, &new_lines, &pairs);
    let mut found = differ.found;
    found.extend(of_images(old, new));

    let line_of = |lines: &[Line], frame: &Frame| {
        lines.iter().position(|line| line.has_row(frame.cursor.row))
    };
    let lines = (line_of(&old_lines, old), line_of(&new_lines, new));
    // A cursor follows its text, so it has moved only where that has not.
    let has_moved = if pairs.contains(&lines) {
        let text = |lines: &[Line], index: Option<usize>| index.map(|index| lines[index].text());
        text(&old_lines, lines.0) == text(&new_lines, lines.1) && old.cursor.col != new.cursor.col
    } else {
        (old.cursor.row, old.cursor.col) != (new.cursor.row, new.cursor.col)
            && pairs.iter().all(|pair| pair.0 == pair.1)
    };
    if old.cursor.visible != new.cursor.visible
        || (old.cursor.visible && (has_moved || old.cursor.shape != new.cursor.shape))
    {
        found.push(Difference::new(
            Kind::Cursor,
            cursor_in_words(old),
            cursor_in_words(new),
            "",
        ));
    }
    for mut edit in between_texts(&old.title, &new.title) {
        for (part, frame) in [(&mut edit.old, old), (&mut edit.new, new)] {
            (part.line, part.cells) = (
                format!("title {}", crate::text::quote(&frame.title)),
                (0, 0..0),
            );
        }
        found.push(Difference {
            kind: Kind::Title,
            ..edit
        });
    }
    found
}

pub fn between_texts(old: &str, new: &str) -> Vec<Difference> {
    let (old, new, mut differ) = (
        words::lines_in(old),
        words::lines_in(new),
        Differ::default(),
    );
    differ.compare_all(&old, &new, &pair_lines(&old, &new));
    differ.found
}
