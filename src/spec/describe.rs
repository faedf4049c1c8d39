//! Steps in words, for people. These show expected text, so they stay out of reports, and never show typed text.

use std::fmt::{self, Display, Formatter};

use super::{
    Action, Area, Check, Command, Exit, Fit, Keys, Matcher, Pattern, Place, Rows, Search, Step,
    StepNumber, StyleMatcher,
};
use crate::terminal::{Key, KeyCode, Modifiers};
use crate::text::{counted, quote_whole as quote, shell_word, shorten};

impl Step {
    /// With no value of a variable that only a run knows.
    pub fn action_in_words(&self) -> String {
        self.as_written
            .clone()
            .unwrap_or_else(|| self.action.to_string())
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(f, "{}: ", shorten(name, 200))?;
        }
        if let Some(terminal) = &self.on {
            write!(f, "on {terminal}, ")?;
        }
        f.write_str(&self.action_in_words())
    }
}

impl Display for StepNumber {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setup(number) => write!(f, "setup step {number}"),
            Self::Step(number) => write!(f, "step {number}"),
            Self::Teardown(number) => write!(f, "teardown step {number}"),
        }
    }
}

impl Display for Action {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "text ({})", counted(text.chars().count(), "character")),
            Self::Secret(name) => write!(f, "text from ${name}"),
            Self::Paste(text) => {
                write!(f, "paste ({})", counted(text.chars().count(), "character"))
            }
            Self::Keys(Keys { keys, times: 1, .. }) => write!(f, "key {}", key_names(keys)),
            Self::Keys(Keys {
                keys,
                times,
                is_held: true,
            }) => write!(f, "key {}, held for {times} presses", key_names(keys)),
            Self::Open(open) => write!(f, "open {} with {}", open.name, open.target.command),
            Self::Bytes(bytes) => write!(f, "bytes ({})", counted(bytes.len(), "byte")),
            Self::Focus(has_focus) => write!(f, "focus {has_focus}"),
            Self::Background(background) => write!(f, "background {}", background.name()),
            Self::Hangup => f.write_str("hangup"),
            Self::Suspend { restored: false } => f.write_str("suspend"),
            Self::Suspend { restored: true } => f.write_str("suspend with the terminal restored"),
            Self::Resume => f.write_str("resume"),
            Self::Survives => f.write_str("survives"),
            Self::Withstands(probe) => write!(f, "survives {}", probe.name()),
            Self::Keys(Keys { keys, times, .. }) => {
                write!(f, "key {}, {times} times", key_names(keys))
            }
            Self::KeysUntil(Keys { keys, .. }, goal) => {
                write!(f, "key {} until {goal}", key_names(keys))
            }
            Self::ExpectStill(matcher) => write!(f, "expect still {matcher}"),
            Self::Run(run) => write!(f, "run {}", run.command),
            Self::Service(service) => write!(f, "service {}", service.command),
            Self::Launch(target) => write!(f, "launch {}", target.command),
            Self::Write(write) => write!(f, "write {}", quote(&write.path.shown)),
            Self::Signal(name) => write!(f, "signal {name}"),
            Self::Mouse(mouse) => {
                write!(f, "mouse {} at {}", mouse.action.name(), mouse.at)?;
                mouse.to.iter().try_for_each(|to| write!(f, " to {to}"))
            }
            Self::Expect(matcher) => write!(f, "expect {matcher}"),
            Self::ExpectNot(matcher) => write!(f, "expect_not {matcher}"),
            Self::Resize(size) => write!(f, "resize to {size}"),
            Self::WaitForRedraw => f.write_str("wait_for_redraw"),
            Self::Snapshot(snapshot) => {
                write!(f, "snapshot {}{}", quote(&snapshot.name), snapshot.area)
            }
            Self::State(state) => write!(f, "state {} {}", quote(&state.path.shown), state.check),
            Self::Exit(Exit {
                code,
                restored: false,
            }) => write!(f, "exit {code}"),
            Self::Exit(Exit {
                code,
                restored: true,
            }) => write!(f, "exit {code} with the terminal restored"),
        }
    }
}

/// A printable key is typed text, and so is not named.
fn key_names(keys: &[Key]) -> String {
    let name = |key: &Key| match key.code {
        KeyCode::Character('!'..) if !key.holds(Modifiers::CTRL | Modifiers::ALT) => {
            "(1 character)".into()
        }
        _ => key.to_string(),
    };
    shorten(&keys.iter().map(name).collect::<Vec<_>>().join(" "), 200)
}

impl Display for Command {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&shorten(
            &self
                .words
                .iter()
                .map(|word| shell_word(word))
                .collect::<Vec<_>>()
                .join(" "),
            200,
        ))
    }
}

impl Display for Check {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "is {}", quote(text)),
            Self::Contains(text) => write!(f, "contains {}", quote(text)),
            Self::Regex(regex) => write!(f, "matches {}", quote(regex.as_str())),
            Self::Absent => f.write_str("is absent"),
            Self::Exists => f.write_str("exists"),
            Self::Changes(changes) => {
                let [created, modified, removed] =
                    [&changes.created, &changes.modified, &changes.removed].map(Vec::len);
                write!(
                    f,
                    "has {created} created, {modified} modified and {removed} removed"
                )
            }
            Self::Snapshot(name) => write!(f, "equals snapshot {}", quote(name)),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(search) => search.fmt(f),
            Self::Cell { row, col, area } => write!(f, "row {row}, column {col}{area}"),
        }
    }
}

impl Display for Matcher {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Content(search) => search.fmt(f),
            Self::Lines(lines, area, fit) => {
                f.write_str(if *fit == Fit::Exact {
                    "exactly the "
                } else {
                    ""
                })?;
                write!(
                    f,
                    "lines {}{area}",
                    lines
                        .iter()
                        .map(ToString::to_string)
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            Self::Clipboard(text) => write!(f, "clipboard {}", quote(text)),
            Self::Output(text, None) => write!(f, "output {}", quote(text)),
            Self::Output(text, Some(count)) => {
                write!(f, "output {}, {}", quote(text), counted(*count, "time"))
            }
            Self::Bell(count) => write!(f, "the bell, {}", counted(*count, "time")),
            Self::Notification(text) => write!(f, "notification {}", quote(text)),
            Self::Image(image) => {
                f.write_str(if image.only_new {
                    "a new image"
                } else {
                    "an image"
                })?;
                for (name, span) in [("rows", image.rows), ("columns", image.cols)] {
                    span.iter()
                        .try_for_each(|(first, last)| write!(f, " in {name} {first} to {last}"))?;
                }
                if let Some(hash) = &image.hash {
                    write!(f, " with the hash {hash}")?;
                }
                image
                    .count
                    .iter()
                    .try_for_each(|count| write!(f, ", {}", counted(*count, "time")))
            }
            Self::All(parts) => f.write_str(
                &parts
                    .iter()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join(" and "),
            ),
            Self::Title(title) => write!(f, "title {}", quote(title)),
            Self::Cursor(cursor) => {
                f.write_str("cursor")?;
                cursor
                    .row
                    .iter()
                    .try_for_each(|row| write!(f, " row={row}"))?;
                cursor
                    .col
                    .iter()
                    .try_for_each(|col| write!(f, " col={col}"))?;
                cursor
                    .shape
                    .iter()
                    .try_for_each(|shape| write!(f, " shape={}", shape.name()))?;
                cursor
                    .visible
                    .iter()
                    .try_for_each(|visible| write!(f, " visible={visible}"))
            }
        }
    }
}

impl Display for Search {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(if self.only_new { "new " } else { "" })?;
        match &self.pattern {
            Pattern::Text(text) => f.write_str(&quote(text))?,
            Pattern::Regex(regex) => write!(f, "regex {}", quote(regex.as_str()))?,
        }
        write!(f, "{}{}", self.style, self.area)?;
        self.count
            .iter()
            .try_for_each(|count| write!(f, ", {}", counted(*count, "time")))
    }
}

impl Display for StyleMatcher {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.fg
            .iter()
            .try_for_each(|color| write!(f, " fg={color}"))?;
        self.bg
            .iter()
            .try_for_each(|color| write!(f, " bg={color}"))?;
        self.link
            .iter()
            .try_for_each(|address| write!(f, " link={}", quote(address)))?;
        self.underline_color
            .iter()
            .try_for_each(|color| write!(f, " underline_color={color}"))?;
        self.with
            .named()
            .try_for_each(|(_, name)| write!(f, " {name}"))?;
        self.underline()
            .iter()
            .try_for_each(|name| write!(f, " {name}"))?;
        self.without
            .named()
            .try_for_each(|(_, name)| write!(f, " not {name}"))
    }
}

impl Display for Area {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.box_title
            .iter()
            .try_for_each(|title| write!(f, " in the box {}", quote(title)))?;
        if let Some(look) = &self.box_look {
            for (part, style) in [("border", &look.border), ("title", &look.title)] {
                if *style != StyleMatcher::default() {
                    write!(f, " whose {part} is{style}")?;
                }
            }
        }
        match self.rows {
            Rows::All => {}
            Rows::Cursor => f.write_str(" in the cursor's row")?,
            Rows::Between(first, last) => write!(f, " in rows {first} to {last}")?,
        }
        self.cols
            .iter()
            .try_for_each(|(first, last)| write!(f, " in columns {first} to {last}"))?;
        f.write_str(if self.scrollback {
            " with scrollback"
        } else {
            ""
        })
    }
}
