//! The only way to stdout and stderr. Whatever passes through here stays text, in a terminal and in a CI log,
//! and holds no secret.
//!
//! [`Lines`] collects styled text and escapes it, and [`Stdout`] prints that. [`error`], [`warning`] and [`note`] go
//! to stderr.

use std::io::{self, IsTerminal, Write};

use anstream::AutoStream;
use anstream::stream::{AsLockedWrite, RawStream};
use anstyle::{AnsiColor, Style};

use crate::text::{escape_block, escape_line, prefix};
use crate::{process, secrets};

/// A pipe that reports room has at least this much.
const PIPE_ROOM_BYTES: usize = if cfg!(target_os = "linux") {
    4_096
} else {
    512
};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

pub fn in_github_actions() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// GitHub's runner takes `::` at the start of a line, and `##[` anywhere, for a command.
pub fn defuse(line: &str) -> String {
    let line = line.replace("##[", "##\\[");
    if line.trim_start().starts_with("::") {
        line.replacen("::", ":\\:", 1)
    } else {
        line
    }
}

/// Lines of styled parts, each escaped as it is added.
#[derive(Default)]
pub struct Lines(String);

impl Lines {
    pub fn add(&mut self, parts: &[(Style, &str)]) {
        for (style, text) in parts {
            self.0 += &format!("{style}{}{style:#}", escape_line(&secrets::hide(text)));
        }
        self.0.push('\n');
    }

    #[cfg(test)]
    pub fn plain_text(&self) -> String {
        anstream::adapter::strip_str(&self.0).to_string()
    }
}

#[derive(Default)]
pub struct Stdout {
    failure: Option<io::ErrorKind>,
}

impl Stdout {
    /// For text that the caller has made safe. After a failed write, later ones are dropped.
    pub fn raw(&mut self, text: &str) {
        if self.failure.is_some() {
            return;
        }
        if let Err(failure) = write_to(anstream::stdout(), io::stdout(), text) {
            self.failure = Some(failure.kind());
            if self.has_failed() {
                warning(&format!("cannot write to stdout: {failure}"));
            }
        }
    }

    pub fn print(&mut self, lines: &Lines) {
        if in_github_actions() {
            // Colour must not hide a command from the check, since it may be stripped on the way out.
            let defused = |line: &str| {
                let plain = anstream::adapter::strip_str(line).to_string();
                Some(defuse(&plain))
                    .filter(|defused| *defused != plain)
                    .unwrap_or_else(|| line.into())
                    + "\n"
            };
            self.raw(&lines.0.lines().map(defused).collect::<String>());
        } else {
            self.raw(&lines.0);
        }
    }

    pub fn line(&mut self, text: &str) {
        let mut lines = Lines::default();
        lines.add(&[(PLAIN, text)]);
        self.print(&lines);
    }

    /// Shows screens unchanged in GitHub's log, by turning its commands off around them.
    pub fn print_verbatim(&mut self, lines: &Lines) {
        let token = format!("{:032x}", fastrand::u128(..));
        self.raw(&format!(
            "::stop-commands::{token}\n{}::{token}::\n",
            lines.0
        ));
    }

    /// A reader that has left, as `head` does, is no failure.
    pub fn has_failed(&self) -> bool {
        self.failure
            .is_some_and(|kind| kind != io::ErrorKind::BrokenPipe)
    }
}

/// One line that is replaced as work goes on. It shows only in a terminal.
pub struct Progress {
    is_shown: bool,
}

impl Default for Progress {
    fn default() -> Self {
        #[cfg(windows)]
        let takes_sequences = crossterm::ansi_support::supports_ansi();
        #[cfg(not(windows))]
        let takes_sequences = true;
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        Self {
            is_shown: io::stdout().is_terminal() && takes_sequences && !is_dumb,
        }
    }
}

impl Progress {
    /// Wrapping is off meanwhile, so that it stays one line.
    pub fn show(&self, text: &str) {
        if self.is_shown {
            let mut stdout = io::stdout();
            let _ = write!(
                stdout,
                "\r\x1b[K\x1b[?7l{}\x1b[?7h\r",
                escape_line(&secrets::hide(text))
            )
            .and_then(|()| stdout.flush());
        }
    }
}

/// Once the run is cancelled, a pipe that nobody reads counts as closed, so that the reports still get written.
fn write_to<S: RawStream + AsLockedWrite>(
    mut stream: AutoStream<S>,
    raw: impl process::Writable,
    text: &str,
) -> io::Result<()> {
    // Stripping colour writes piece by piece, so that is done first.
    let text = match stream.current_choice() {
        anstream::ColorChoice::Never => anstream::adapter::strip_str(text).to_string(),
        _ => text.to_string(),
    };
    let text = secrets::hide(&text);
    let mut rest = &*text;
    while !rest.is_empty() {
        let piece = prefix(rest, PIPE_ROOM_BYTES);
        process::wait_for_room(&raw)?;
        stream.write_all(piece.as_bytes())?;
        stream.flush()?;
        rest = &rest[piece.len()..];
    }
    Ok(())
}

fn to_stderr(style: Style, label: &str, message: &str) {
    let message = escape_block(message).replace('\n', "\n  ");
    let message = if in_github_actions() {
        message.lines().map(defuse).collect::<Vec<_>>().join("\n")
    } else {
        message
    };
    let _ = write_to(
        anstream::stderr(),
        io::stderr(),
        &format!("{style}{label}:{style:#} {message}\n"),
    );
}

pub fn error(message: &str) {
    to_stderr(RED.bold(), "error", message);
}

pub fn warning(message: &str) {
    to_stderr(YELLOW.bold(), "warning", message);
}

pub fn note(message: &str) {
    to_stderr(CYAN.bold(), "note", message);
}
