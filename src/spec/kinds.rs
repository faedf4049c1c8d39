//! The names of steps and matchers. The test of silent passes includes this file, and has a place for each.

use serde::{Deserialize, Serialize};

/// The name of a step's field in a spec, and of its action in a report.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ActionKind {
    Text,
    Key,
    Expect,
    ExpectNot,
    Resize,
    WaitForRedraw,
    Snapshot,
    Exit,
    Paste,
    Signal,
    Mouse,
    State,
    Run,
    Write,
    Service,
    Launch,
    Open,
    Bytes,
    Focus,
    Background,
    Hangup,
    Suspend,
    Resume,
    Survives,
    // Reports of version 1 may have it.
    Invalid,
    // What a report of a later playtestr has.
    #[serde(other)]
    Unknown,
}

/// The field of which a matcher has exactly one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum MatcherKind {
    Text,
    Regex,
    Lines,
    Cursor,
    Title,
    Clipboard,
    Output,
    Bell,
    Notification,
    Image,
    All,
}
