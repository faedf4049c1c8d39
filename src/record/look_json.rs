//! A look of `try --json`.

use serde::Serialize;

use super::{Activity, Look};
use crate::run::BugKind;
use crate::screen::Masks;
use crate::spec::Area;
use crate::terminal::{Row, Style};

/// What a program showed at one moment. Rows and columns count from 1. Later releases may add fields.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LookJson {
    /// When it was taken, such as "after <Enter>".
    moment: String,
    width: u16,
    height: u16,
    /// The text of each row of the screen, without trailing spaces.
    rows: Vec<String>,
    /// Each stretch of cells that is not plain.
    styles: Vec<Stretch>,
    cursor: Cursor,
    /// The window's title.
    title: String,
    state: State,
    /// False if the screen kept changing.
    settled: bool,
    /// Once the program is gone. 128+N means signal N.
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<u32>,
    /// Where it has crashed, if it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    crash: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Stretch {
    row: usize,
    /// The first and the last.
    cols: [usize; 2],
    text: String,
    /// As a matcher's "style" takes it.
    style: serde_json::Map<String, serde_json::Value>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Cursor {
    row: usize,
    col: usize,
    visible: bool,
    /// "block", "underline" or "bar".
    shape: &'static str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum State {
    Waiting,
    Busy,
    Suspended,
    Gone,
}

impl LookJson {
    pub fn of(look: &Look) -> Self {
        let (frame, masks) = (
            &*look.frame,
            Masks::new(Vec::new(), look.secrets.values().map(String::as_str)),
        );
        let mut rows = masks.view(frame, &Area::SCREEN).into_owned();
        rows.resize(frame.size.height.into(), Row::default());
        let mut styles = Vec::new();
        for (number, row) in (1..).zip(&rows) {
            for (cols, style) in row
                .runs()
                .into_iter()
                .filter(|(_, style)| *style != Style::default())
            {
                let link = frame.address(style).map(|address| masks.redact(address));
                let matcher = crate::spec::StyleMatcher {
                    link,
                    ..style.into()
                }
                .to_json();
                let style = matcher.as_object().cloned().unwrap_or_default();
                styles.push(Stretch {
                    row: number,
                    cols: [cols.start + 1, cols.end],
                    text: row.text_in(cols),
                    style,
                });
            }
        }
        let (state, exit_code, bug) = match &look.activity {
            Activity::WaitsForInput => (State::Waiting, None, None),
            Activity::Busy => (State::Busy, None, None),
            Activity::Suspended => (State::Suspended, None, None),
            Activity::Gone(status, bug) => (State::Gone, Some(status.code()), bug.as_ref()),
        };
        let cursor = frame.cursor;
        Self {
            moment: masks.redact(&look.title),
            width: frame.size.width,
            height: frame.size.height,
            rows: rows.iter().map(|row| row.text().into()).collect(),
            styles,
            cursor: Cursor {
                row: cursor.row + 1,
                col: cursor.col + 1,
                visible: cursor.visible,
                shape: cursor.shape.name(),
            },
            title: masks.redact(&frame.title),
            state,
            settled: look.has_settled,
            exit_code,
            crash: bug
                .filter(|bug| bug.kind == BugKind::Crash)
                .map(|bug| masks.redact(&bug.place)),
        }
    }

    /// GitHub's runner would take `##[` for a command.
    pub fn to_line(&self) -> String {
        serde_json::to_string(self)
            .unwrap_or_default()
            .replace("##[", r"#\u0023[")
            + "\n"
    }
}
