//! The only way to stdout and stderr. Whatever passes through here stays text, in a terminal and in a CI log.
//!
//! [`Lines`] collects styled text and escapes it, and [`Stdout`] prints that. [`error`], [`warning`] and [`note`] go
//! to stderr.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::text::{escape_block, escape_line};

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
    if line.trim_start().starts_with("::") { line.replacen("::", ":\\:", 1) } else { line }
}

/// Lines of styled parts, each escaped as it is added.
#[derive(Default)]
pub struct Lines(String);

impl Lines {
    pub fn add(&mut self, parts: &[(Style, &str)]) {
        for (style, text) in parts {
            self.0 += &format!("{style}{}{style:#}", escape_line(text));
        }
        self.0.push('\n');
    }
}

#[derive(Default)]
pub struct Stdout {
    failure: Option<io::ErrorKind>,
}

impl Stdout {
    /// For text that the caller has made safe. After a failed write, later ones are dropped.
    pub fn raw(&mut self, text: &str) {
        if self.failure.is_none() {
            let mut stdout = anstream::stdout().lock();
            // Stripping colour writes piece by piece, so that is done first.
            let stripped = (stdout.current_choice() == anstream::ColorChoice::Never)
                .then(|| anstream::adapter::strip_str(text).to_string());
            if let Err(failure) =
                stdout.write_all(stripped.as_deref().unwrap_or(text).as_bytes()).and_then(|()| stdout.flush())
            {
                self.failure = Some(failure.kind());
                warning(&format!("cannot write to stdout: {failure}"));
            }
        }
    }

    pub fn print(&mut self, lines: &Lines) {
        if in_github_actions() {
            // Colour must not hide a command from the check, since it may be stripped on the way out.
            let defused = |line: &str| {
                let plain = anstream::adapter::strip_str(line).to_string();
                Some(defuse(&plain)).filter(|defused| *defused != plain).unwrap_or_else(|| line.into()) + "\n"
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
        self.raw(&format!("::stop-commands::{token}\n{}::{token}::\n", lines.0));
    }

    /// A reader that has left, as `head` does, is no failure.
    pub fn has_failed(&self) -> bool {
        self.failure.is_some_and(|kind| kind != io::ErrorKind::BrokenPipe)
    }
}

fn to_stderr(style: Style, label: &str, message: &str) {
    let message = escape_block(message).replace('\n', "\n  ");
    let message =
        if in_github_actions() { message.lines().map(defuse).collect::<Vec<_>>().join("\n") } else { message };
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {message}");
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
