//! The crash reports of runtimes, and the place that each of them names.

mod managed;
mod native;
mod python;

use regex::Captures;

/// More than this after a report, from a program that then ends well, makes it an example in a longer text.
const MAX_LINES_AFTER: usize = 4;
/// Programs print Python's report of an exception that they have handled, and go on. Where a wrapper's command may
/// have failed unseen, one more line may be the wrapper's.
const MAX_LINES_AFTER_PYTHON: usize = 1;
const PYTHON: &str = "Traceback (most";

pub struct Report {
    pub place: String,
    /// The words by which it was known.
    pub marker: &'static str,
    /// Offsets in the output.
    pub start: usize,
    end: usize,
    /// It could be a quotation: it is indented, or names a file in a way that the runtime does not.
    is_doubtful: bool,
    /// Whatever prints it also raises a signal. Without that, the words are somebody else's.
    pub needs_signal: bool,
}

macro_rules! pattern {
    ($text:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| crate::text::compiled($text));
        &*PATTERN
    }};
}
use pattern;

/// With one directory, since the rest differs from machine to machine and from workspace to workspace.
fn file_and_line(file: &str, line: &str) -> String {
    let parts: Vec<_> = file.split(['/', '\\']).collect();
    let kept = match parts.iter().rposition(|part| *part == "src") {
        Some(source) if parts.len() - source <= 4 => source,
        _ => parts.len().saturating_sub(2),
    };
    format!("{}:{line}", parts[kept..].join("/"))
}

fn report(output: &str, found: &Captures, marker: &'static str, place: String) -> Report {
    let whole = found.get(0).expect("a match has a whole");
    let before = output[..whole.start()]
        .rsplit(['\n', '\r'])
        .next()
        .unwrap_or_default();
    let is_indented = !before.is_empty() && before.trim().is_empty();
    Report {
        place,
        marker,
        start: whole.start(),
        end: whole.end(),
        is_doubtful: is_indented,
        needs_signal: false,
    }
}

/// A program that catches its own fault says so under one of its `names`. A game or a monitor says it of other things.
pub fn own_words(output: &str, names: &[String]) -> Option<Report> {
    let is_own = |found: &Captures| {
        let subject = found[1].to_lowercase();
        matches!(subject.as_str(), "app" | "application" | "program") || names.contains(&subject)
    };
    let found = pattern!(r"(?i)(?:^|[\n.!:] *|\bthe )([a-z][\w.-]*) (?:has |just )?crashed\b")
        .captures_iter(output)
        .filter(is_own)
        .last()?;
    let place = &output[found.get(1)?.start()..found.get(0)?.end()];
    Some(report(output, &found, "crashed", place.into()))
}

pub fn find(output: &str) -> Option<Report> {
    let readers = [
        native::rust,
        native::human_panic,
        native::zig,
        managed::go,
        python::rich,
        python::python,
        python::syntax_error,
        managed::jvm,
        managed::dotnet,
        managed::javascript,
        managed::javascript_value,
        managed::ruby,
        managed::ocaml,
        native::sanitizer,
        native::assertion,
        native::last_words,
    ];
    readers.iter().find_map(|read| read(output))
}

/// human-panic prints only the path of a file, which has the place.
pub fn file_named_in(output: &str) -> Option<&str> {
    let found =
        pattern!(r#"a report file at "([^"\n]*report-[0-9a-f-]{36}\.toml)""#).captures(output)?;
    Some(found.get(1)?.as_str())
}

impl Report {
    /// Whether the program went no further after it: no prompt follows, and no long text.
    pub fn ends_output(&self, output: &str, has_ended_well: bool, may_be_wrapped: bool) -> bool {
        let rest = output[self.end..]
            .lines()
            .skip(1)
            .map(|line| line.trim_start_matches('\r'));
        // Frames and the fields of an error are indented.
        let later: Vec<_> = rest
            .filter(|line| line.starts_with(|first: char| !first.is_whitespace()))
            .collect();
        let has_prompt = later
            .iter()
            .any(|line| pattern!(r"^(>>>|In \[\d+\]:|\S{0,20}[>$#❯] )").is_match(line));
        let most_lines = if self.marker == PYTHON {
            MAX_LINES_AFTER_PYTHON * usize::from(may_be_wrapped)
        } else {
            MAX_LINES_AFTER
        };
        !has_prompt && (!has_ended_well || (!self.is_doubtful && later.len() <= most_lines))
    }
}
