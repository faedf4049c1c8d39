//! Telling the files that playtestr has made from everybody else's, by how they begin.

use std::io::{self, Read};
use std::path::Path;

use super::open_without_blocking;
use crate::text::compiled;

const START_BYTES: u64 = 8 << 10;

/// What is to be written. It replaces only an earlier file of its own kind, or an empty one.
#[derive(Clone, Copy)]
pub enum Kind {
    Report,
    Picture,
    Details,
    Review,
    Finding,
    Trace,
    Output,
}

impl Kind {
    /// These hold for every release.
    fn beginnings(self) -> &'static str {
        match self {
            Self::Report => {
                r#"^(\{\s*"report_version"\s*:|<\?xml[^>]*>\s*<testsuites name="playtestr"|<!DOCTYPE html>.*<title>playtestr: |## \S+ playtestr: )"#
            }
            Self::Picture => {
                r#"^(<svg .*</title><style>\.reel\{|\{"version":2,"width":\d+,"height":\d+,"title":".*"\}\n)"#
            }
            Self::Trace => {
                r#"^\{"version":2,"width":\d+,"height":\d+,.*"env":\{"TERM":"xterm-256color"\}"#
            }
            Self::Output => "^==> ",
            Self::Details => r#"^\{"(result_digest|search)":"#,
            Self::Review => r#"^\{"files":\[\{"path":"#,
            Self::Finding => r#"^\{\s*"version": \d+,\s*"name": "[a-z]+-[0-9a-f]{6}","#,
        }
    }
}

/// Anything that is no regular file is left for the write itself to refuse.
pub fn require_replaceable(path: &Path, kind: Kind) -> io::Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    open_without_blocking(path)?
        .take(START_BYTES)
        .read_to_end(&mut start)?;
    let start = String::from_utf8_lossy(&start);
    if start.trim().is_empty() || compiled(kind.beginnings()).is_match(&start) {
        return Ok(());
    }
    Err(io::Error::other(
        "it holds something that playtestr has not written there; choose another name, or move the file away",
    ))
}
