//! Steps in words, for people. These show expected text, so they stay out of reports, and never show typed text.

use std::fmt::{self, Display, Formatter};

use super::{Action, Area, Exit, Matcher, Pattern, Place, Rows, Search, StateCheck, Step, StyleMatcher};
use crate::terminal::{Key, KeyCode, Modifiers};
use crate::text::{counted, quote, shorten};

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{}: {}", shorten(name, 200), self.action),
            None => self.action.fmt(f),
        }
    }
}

impl Display for Action {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "text ({})", counted(text.chars().count(), "character")),
            Self::Secret(name) => write!(f, "text from ${name}"),
            Self::Paste(text) => write!(f, "paste ({})", counted(text.chars().count(), "character")),
            Self::Key(Key { code: KeyCode::Character('!'..), modifiers })
                if (*modifiers - Modifiers::SHIFT).is_empty() =>
            {
                f.write_str("key (1 character)")
            }
            Self::Key(key) => write!(f, "key {key}"),
            Self::Signal(name) => write!(f, "signal {name}"),
            Self::Mouse(mouse) => {
                write!(f, "mouse {} at {}", mouse.action.name(), mouse.at)?;
                mouse.to.iter().try_for_each(|to| write!(f, " to {to}"))
            }
            Self::Expect(matcher) => write!(f, "expect {matcher}"),
            Self::ExpectNot(matcher) => write!(f, "expect_not {matcher}"),
            Self::Resize(size) => write!(f, "resize to {size}"),
            Self::WaitForRedraw => f.write_str("wait_for_redraw"),
            Self::Snapshot(snapshot) => write!(f, "snapshot {}{}", quote(&snapshot.name), snapshot.area),
            Self::State(state) => {
                write!(f, "state {} ", quote(state.shown_path()))?;
                match &state.check {
                    StateCheck::Text(text) => write!(f, "is {}", quote(text)),
                    StateCheck::Contains(text) => write!(f, "contains {}", quote(text)),
                    StateCheck::Regex(regex) => write!(f, "matches {}", quote(regex.as_str())),
                    StateCheck::Absent => f.write_str("is absent"),
                    StateCheck::Snapshot(name) => write!(f, "equals snapshot {}", quote(name)),
                }
            }
            Self::Exit(Exit { code, restored: false }) => write!(f, "exit {code}"),
            Self::Exit(Exit { code, restored: true }) => write!(f, "exit {code} with the terminal restored"),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(search) => search.fmt(f),
            Self::Cell { row, col } => write!(f, "row {row}, column {col}"),
        }
    }
}

impl Display for Matcher {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Content(search) => search.fmt(f),
            Self::Title(title) => write!(f, "title {}", quote(title)),
            Self::Cursor(cursor) => {
                f.write_str("cursor")?;
                cursor.row.iter().try_for_each(|row| write!(f, " row={row}"))?;
                cursor.col.iter().try_for_each(|col| write!(f, " col={col}"))?;
                cursor.visible.iter().try_for_each(|visible| write!(f, " visible={visible}"))
            }
        }
    }
}

impl Display for Search {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.pattern {
            Pattern::Text(text) => f.write_str(&quote(text))?,
            Pattern::Regex(regex) => write!(f, "regex {}", quote(regex.as_str()))?,
        }
        write!(f, "{}{}", self.style, self.area)?;
        self.count.iter().try_for_each(|count| write!(f, ", {}", counted(*count, "time")))
    }
}

impl Display for StyleMatcher {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.fg.iter().try_for_each(|color| write!(f, " fg={color}"))?;
        self.bg.iter().try_for_each(|color| write!(f, " bg={color}"))?;
        self.with.names().try_for_each(|name| write!(f, " {name}"))?;
        self.without.names().try_for_each(|name| write!(f, " not {name}"))
    }
}

impl Display for Area {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.rows {
            Rows::All => {}
            Rows::Cursor => f.write_str(" in the cursor's row")?,
            Rows::Between(first, last) => write!(f, " in rows {first} to {last}")?,
        }
        self.cols.iter().try_for_each(|(first, last)| write!(f, " in columns {first} to {last}"))?;
        f.write_str(if self.scrollback { " with scrollback" } else { "" })
    }
}
