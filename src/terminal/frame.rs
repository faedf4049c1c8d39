//! A picture of the screen at one moment.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use super::{Attributes, Image, LineId, LinkId, Size, Style};
use crate::text::escape_line;
use serde::{Deserialize, Serialize};

/// One cell per column. The right half of a wide character has no text; cells past the end are blank.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "SentRow", from = "SentRow")]
pub struct Row {
    text: String,
    /// Where each cell's text ends, and its style.
    cells: Vec<(u32, Style)>,
    /// The text of concealed cells, by column. Everything but [`Frame::revealed`] sees those cells as blank.
    concealed: Vec<(usize, Box<str>)>,
    /// The line goes on in the next row.
    pub wrapped: bool,
}

/// A row on its way between processes, with each style given once for all the cells that follow.
#[derive(Serialize, Deserialize)]
struct SentRow {
    cells_by_style: Vec<(Style, Vec<String>)>,
    wrapped: bool,
}

impl From<Row> for SentRow {
    fn from(row: Row) -> Self {
        let mut cells_by_style: Vec<(Style, Vec<String>)> = Vec::new();
        for (text, style) in row.revealed().cells() {
            match cells_by_style.last_mut() {
                Some((last, cells)) if *last == style => cells.push(text.into()),
                _ => cells_by_style.push((style, vec![text.into()])),
            }
        }
        Self {
            cells_by_style,
            wrapped: row.wrapped,
        }
    }
}

impl From<SentRow> for Row {
    fn from(sent: SentRow) -> Self {
        let mut row = Self {
            wrapped: sent.wrapped,
            ..Self::default()
        };
        for (style, cells) in sent.cells_by_style {
            for text in cells {
                row.push(&text, style);
            }
        }
        row
    }
}

impl Row {
    pub fn with_capacity(cells: usize) -> Self {
        Self {
            text: String::with_capacity(cells),
            cells: Vec::with_capacity(cells),
            ..Self::default()
        }
    }

    pub fn push(&mut self, text: &str, style: Style) {
        if style.attributes.contains(Attributes::CONCEAL) {
            self.concealed.push((self.len(), text.into()));
            self.push_visible(" ", style);
        } else {
            self.push_visible(text, style);
        }
    }

    pub(super) fn revealed(&self) -> Self {
        let mut row = Self {
            wrapped: self.wrapped,
            ..Self::default()
        };
        let mut concealed = self.concealed.iter().peekable();
        for (col, (text, style)) in self.cells().enumerate() {
            row.push_visible(
                concealed
                    .next_if(|(at, _)| *at == col)
                    .map_or(text, |(_, hidden)| hidden),
                style,
            );
        }
        row
    }

    fn push_visible(&mut self, text: &str, style: Style) {
        self.text.push_str(text);
        self.cells.push((self.text.len() as u32, style));
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn cell(&self, col: usize) -> (&str, Style) {
        let Some(&(end, style)) = self.cells.get(col) else {
            return (" ", Style::default());
        };
        let start = col
            .checked_sub(1)
            .map_or(0, |previous| self.cells[previous].0);
        (&self.text[start as usize..end as usize], style)
    }

    pub fn cells(&self) -> impl Iterator<Item = (&str, Style)> {
        (0..self.len()).map(|col| self.cell(col))
    }

    /// The text without trailing spaces.
    pub fn text(&self) -> &str {
        self.text.trim_end_matches(' ')
    }

    pub fn text_in(&self, cols: Range<usize>) -> String {
        cols.map(|col| self.cell(col).0).collect()
    }

    /// Stretches of one style. Spaces inside a stretch do not break it unless they look different.
    pub fn runs(&self) -> Vec<(Range<usize>, Style)> {
        let mut runs: Vec<(Range<usize>, Style)> = Vec::new();
        for (col, (text, style)) in self.cells().enumerate() {
            if let [.., (before, outer), (gap, inner)] = runs.as_mut_slice()
                && *outer == style
                && *inner == style.on_space()
                && gap.clone().all(|col| self.cell(col).0 == " ")
            {
                before.end = col + 1;
                runs.pop();
                continue;
            }
            match runs.last_mut() {
                Some((cols, last)) if *last == style || text.is_empty() => cols.end = col + 1,
                _ => runs.push((col..col + 1, style)),
            }
        }
        runs
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CursorShape {
    #[default]
    Block,
    Underline,
    Bar,
}

impl CursorShape {
    pub const NAMED: [(&str, Self); 3] = [
        ("block", Self::Block),
        ("underline", Self::Underline),
        ("bar", Self::Bar),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

/// Counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub row: usize,
    pub col: usize,
    pub visible: bool,
    pub shape: CursorShape,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub size: Size,
    /// The history, oldest first, then the screen.
    pub rows: Vec<Row>,
    pub cursor: Cursor,
    pub title: String,
    /// The latest text that the target copied.
    pub clipboard: Rc<str>,
    /// The latest desktop notification.
    pub notification: Rc<str>,
    pub links: BTreeMap<LinkId, Rc<str>>,
    /// One for each row, if the terminal follows lines.
    pub line_ids: Vec<LineId>,
    /// Those on the screen, from the top.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

impl Frame {
    pub fn history_len(&self) -> usize {
        self.rows.len() - usize::from(self.size.height)
    }

    pub fn screen(&self) -> &[Row] {
        &self.rows[self.history_len()..]
    }

    pub fn without_history(&self) -> Self {
        let (title, clipboard, links) = (
            self.title.clone(),
            self.clipboard.clone(),
            self.links.clone(),
        );
        Self {
            rows: self.screen().into(),
            line_ids: Vec::new(),
            images: self.images.clone(),
            notification: self.notification.clone(),
            title,
            clipboard,
            links,
            ..*self
        }
    }

    /// With the text of its concealed cells.
    pub fn revealed(&self) -> Cow<'_, Self> {
        if self.rows.iter().all(|row| row.concealed.is_empty()) {
            return Cow::Borrowed(self);
        }
        Cow::Owned(Self {
            rows: self.rows.iter().map(Row::revealed).collect(),
            ..self.clone()
        })
    }

    pub fn address(&self, style: Style) -> Option<&str> {
        Some(self.links.get(&style.link?)?)
    }

    /// `fg=red bold link=https://example.com`. `show_address` may hide parts of a link's address.
    pub fn describe(&self, style: Style, show_address: impl Fn(&str) -> String) -> String {
        let Some(address) = self.address(style) else {
            return style.to_string();
        };
        let link = format!("link={}", escape_line(&show_address(address)));
        if (Style {
            link: None,
            ..style
        }) == Style::default()
        {
            link
        } else {
            format!("{style} {link}")
        }
    }

    fn paint_row(&self, index: usize, out: &mut String) {
        let row = &self.screen()[index];
        let _ = write!(out, "\x1b[{};1H\x1b[0m\x1b[2K", index + 1);
        for (cols, style) in row.runs() {
            style.write_sgr(out);
            let text = row.text_in(cols);
            match self.address(style) {
                Some(address) => {
                    _ = write!(
                        out,
                        "\x1b]8;;{}\x1b\\{text}\x1b]8;;\x1b\\",
                        escape_line(address)
                    )
                }
                None => out.push_str(&text),
            }
        }
    }

    /// Whether the visible rows have the same characters, wraps and images, whatever their styles.
    pub fn has_same_text(&self, other: &Self) -> bool {
        let is_same = |(ours, theirs): (&Row, &Row)| {
            ours.text() == theirs.text() && ours.wrapped == theirs.wrapped
        };
        self.size == other.size
            && self.images == other.images
            && self.screen().iter().zip(other.screen()).all(is_same)
    }

    pub fn is_blank(&self) -> bool {
        self.images.is_empty() && self.screen().iter().all(|row| row.text().is_empty())
    }

    /// The sequences that turn a terminal showing `shown` (anything, if `None`) into this frame.
    pub fn paint(&self, shown: Option<&Self>) -> String {
        let shown = shown.filter(|shown| shown.size == self.size);
        let mut out = String::from("\x1b[?25l");
        for (index, row) in self.screen().iter().enumerate() {
            if shown.is_none_or(|shown| shown.screen()[index] != *row) {
                self.paint_row(index, &mut out);
            }
        }
        if shown.is_none_or(|shown| shown.cursor.shape != self.cursor.shape) {
            out.push_str(match self.cursor.shape {
                CursorShape::Block => "\x1b[0 q",
                CursorShape::Underline => "\x1b[4 q",
                CursorShape::Bar => "\x1b[6 q",
            });
        }
        let show_cursor = if self.cursor.visible { "\x1b[?25h" } else { "" };
        let _ = write!(
            out,
            "\x1b[0m\x1b[{};{}H{show_cursor}",
            self.cursor.row + 1,
            self.cursor.col + 1
        );
        out
    }
}
