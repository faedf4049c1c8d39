//! What a step looks for: a [`Matcher`], most often a [`Search`] for a [`Pattern`] in an [`Area`]. A [`Mask`] hides
//! a pattern or an area.

use std::rc::Rc;

use super::Expression;
use crate::terminal::{Attributes, Color, CursorShape, Style, UNDERLINES};

#[derive(Clone, Debug, PartialEq)]
pub enum Matcher {
    Content(Search),
    /// One search for each of some consecutive rows of the area. Their own areas play no part.
    Lines(Vec<Search>, Area, Fit),
    Cursor(CursorMatcher),
    Title(String),
    Clipboard(String),
    /// In the bytes written since the latest input, and exactly this often if a count is given.
    Output(String, Option<usize>),
    /// Exactly this often since the latest input.
    Bell(usize),
    Notification(String),
    Image(ImageMatcher),
    /// On one and the same frame. None of them is an `All`.
    All(Vec<Matcher>),
}

/// Ranges are inclusive and count as in [`CursorMatcher`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImageMatcher {
    pub rows: Option<(i32, i32)>,
    pub cols: Option<(i32, i32)>,
    /// Of its pixels, as a baseline has it.
    pub hash: Option<String>,
    pub count: Option<usize>,
    /// A picture that had the same cells at the latest input does not count.
    pub only_new: bool,
}

/// How a row must fit its line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fit {
    Contains,
    /// Apart from blanks at its ends. A region then holds no other text.
    Exact,
}

/// The styles by which a box is told from others.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BoxLook {
    pub border: StyleMatcher,
    pub title: StyleMatcher,
}

impl Matcher {
    /// Whether both look for the same thing, wherever and in whatever style.
    pub fn has_same_subject(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Content(ours), Self::Content(theirs)) => ours.pattern == theirs.pattern,
            (Self::Lines(ours, ..), Self::Lines(theirs, ..)) => ours
                .iter()
                .map(|line| &line.pattern)
                .eq(theirs.iter().map(|line| &line.pattern)),
            (Self::Lines(lines, ..), Self::Content(search)) => {
                lines.iter().any(|line| line.pattern == search.pattern)
            }
            (Self::All(_), _) | (_, Self::All(_)) => self.parts().iter().any(|ours| {
                other
                    .parts()
                    .iter()
                    .any(|theirs| ours.has_same_subject(theirs))
            }),
            (Self::Notification(ours), Self::Notification(theirs)) => ours == theirs,
            (Self::Cursor(ours), Self::Cursor(theirs)) => ours == theirs,
            (Self::Image(_), Self::Image(_)) => true,
            (Self::Title(ours), Self::Title(theirs))
            | (Self::Clipboard(ours), Self::Clipboard(theirs)) => ours == theirs,
            _ => false,
        }
    }

    /// Those of an `all`, or else itself.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::All(parts) => parts,
            single => std::slice::from_ref(single),
        }
    }

    pub fn area(&self) -> Option<&Area> {
        match self {
            Self::Content(Search { area, .. }) | Self::Lines(_, area, _) => Some(area),
            Self::Cursor(_)
            | Self::Title(_)
            | Self::Clipboard(_)
            | Self::Output(..)
            | Self::Bell(_)
            | Self::Notification(_)
            | Self::Image(_)
            | Self::All(_) => None,
        }
    }

    /// The bytes that an `output` matcher looks for.
    pub fn output(&self) -> Option<&str> {
        if let Self::Output(text, _) = self {
            Some(text)
        } else {
            None
        }
    }

    /// The exact number that it wants of something.
    pub fn count(&self) -> Option<usize> {
        match self {
            Self::Content(Search { count, .. }) | Self::Output(_, count) => *count,
            Self::Bell(count) => Some(*count),
            Self::Image(image) => image.count,
            Self::Lines(..)
            | Self::Cursor(_)
            | Self::Title(_)
            | Self::Clipboard(_)
            | Self::Notification(_)
            | Self::All(_) => None,
        }
    }

    /// A count is judged only once the screen has settled.
    pub fn has_count(&self) -> bool {
        self.parts().iter().any(|part| part.count().is_some())
    }

    /// It says that a row holds nothing more, which is true of one that is half drawn too.
    pub fn has_exact_lines(&self) -> bool {
        self.parts()
            .iter()
            .any(|part| matches!(part, Self::Lines(.., Fit::Exact)))
    }

    /// It says only that something is not there.
    pub fn is_absence(&self) -> bool {
        self.parts().iter().all(|part| part.count() == Some(0))
    }

    /// Whether it could be met by nothing more than `typed` showing up.
    pub fn could_be_met_by(&self, typed: &str) -> bool {
        let overlaps = |search: &Search| match &search.pattern {
            // One character is more often a command than text.
            Pattern::Text(text) => {
                typed.contains(text.trim()) || (typed.len() > 1 && text.contains(typed))
            }
            Pattern::Regex(regex) => search.only_new || regex.compiled().is_match(typed),
        };
        match self {
            Self::Content(search) => overlaps(search),
            Self::Lines(lines, ..) => lines
                .iter()
                .any(|line| !line.is_blank_row() && overlaps(line)),
            Self::Output(text, _) => typed.contains(text),
            Self::All(parts) => parts.iter().any(|part| part.could_be_met_by(typed)),
            Self::Cursor(_)
            | Self::Title(_)
            | Self::Clipboard(_)
            | Self::Bell(_)
            | Self::Image(_)
            | Self::Notification(_) => false,
        }
    }

    /// Whether it, or a part of it, is only about what has happened since the latest input.
    pub fn looks_since_input(&self) -> bool {
        let does = |part: &Self| {
            matches!(
                part,
                Self::Content(Search { only_new: true, .. })
                    | Self::Image(ImageMatcher { only_new: true, .. })
                    | Self::Output(..)
                    | Self::Bell(_)
            )
        };
        self.parts().iter().any(does)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    pub pattern: Pattern,
    pub area: Area,
    pub style: StyleMatcher,
    pub count: Option<usize>,
    /// Matches that were in their place at the latest input do not count.
    pub only_new: bool,
}

impl Search {
    pub fn new(pattern: Pattern) -> Self {
        Self {
            pattern,
            area: Area::default(),
            style: StyleMatcher::default(),
            count: None,
            only_new: false,
        }
    }

    pub fn text(text: &str) -> Self {
        Self::new(Pattern::Text(text.into()))
    }

    /// Only an entry of `lines` can be.
    pub fn is_blank_row(&self) -> bool {
        matches!(&self.pattern, Pattern::Text(text) if text.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    Text(String),
    Regex(Expression),
}

impl Pattern {
    pub fn is_in(&self, text: &str) -> bool {
        match self {
            Self::Text(wanted) => text.contains(wanted),
            Self::Regex(regex) => regex.compiled().is_match(text),
        }
    }

    /// True of text with a tab, a carriage return or an escape sequence: a screen shows only their effects.
    pub fn can_never_show(&self) -> bool {
        matches!(self, Self::Text(text) if text.contains(|character: char| character.is_control() && character != '\n'))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct StyleMatcher {
    pub fg: Option<Color>,
    pub bg: Option<Color>,
    #[serde(default)]
    pub underline_color: Option<Color>,
    pub with: Attributes,
    pub without: Attributes,
    pub link: Option<String>,
}

impl StyleMatcher {
    /// The name of the underline that it asks for, if any underline will not do.
    pub fn underline(&self) -> Option<&'static str> {
        let is_straight = self.without.intersects(Attributes::SHAPES)
            && !self.without.contains(Attributes::UNDERLINE);
        let shape = self.with.shape().map(|(_, name)| name);
        shape.or(is_straight.then_some(UNDERLINES[0].0))
    }
}

impl From<Style> for StyleMatcher {
    /// For all that is not plain about it, apart from a link.
    fn from(style: Style) -> Self {
        let if_set = |color: Color| (color != Color::Default).then_some(color);
        Self {
            fg: if_set(style.fg),
            bg: if_set(style.bg),
            underline_color: if_set(style.underline_color),
            with: style.attributes,
            ..Self::default()
        }
    }
}

/// Rows and columns count from 1, or from the end when negative.
#[derive(Clone, Debug, PartialEq)]
pub struct CursorMatcher {
    pub row: Option<i32>,
    pub col: Option<i32>,
    pub visible: Option<bool>,
    pub shape: Option<CursorShape>,
}

/// The part of a frame that a step looks at. Ranges are inclusive and count as in [`CursorMatcher`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Area {
    /// Rows and columns count inside the box that has this text in its top border.
    pub box_title: Option<Rc<str>>,
    pub box_look: Option<Rc<BoxLook>>,
    pub rows: Rows,
    pub cols: Option<(i32, i32)>,
    pub scrollback: bool,
}

impl Area {
    pub const SCREEN: Self = Self {
        box_title: None,
        box_look: None,
        rows: Rows::All,
        cols: None,
        scrollback: false,
    };
    pub const WITH_HISTORY: Self = Self {
        box_title: None,
        box_look: None,
        rows: Rows::All,
        cols: None,
        scrollback: true,
    };

    /// All of the screen, with the history if this area has it.
    pub fn widened(&self) -> Self {
        if self.scrollback {
            Self::WITH_HISTORY
        } else {
            Self::SCREEN
        }
    }

    pub fn is_whole(&self) -> bool {
        *self == self.widened()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rows {
    #[default]
    All,
    Cursor,
    Between(i32, i32),
}

impl Rows {
    pub fn span(self) -> Option<(i32, i32)> {
        match self {
            Self::Between(first, last) => Some((first, last)),
            Self::All | Self::Cursor => None,
        }
    }
}

/// A row or column as a spec counts it, as an index from 0. It may lie outside `0..length`.
pub fn index_of(position: i32, length: usize) -> i64 {
    if position < 0 {
        length as i64 + i64::from(position)
    } else {
        i64::from(position) - 1
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mask {
    /// Without one, the whole area is hidden.
    pub pattern: Option<Pattern>,
    pub area: Area,
    pub replacement: Option<String>,
}

impl Mask {
    /// One for no particular rows also covers the history, where a snapshot includes that.
    pub fn new(pattern: Option<Pattern>, area: Area, replacement: Option<String>) -> Self {
        let scrollback = area.rows == Rows::All && area.box_title.is_none();
        Self {
            pattern,
            area: Area { scrollback, ..area },
            replacement,
        }
    }
}
