//! The crash reports of runtimes, and the place that each of them names.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::compiled;

/// More than this after a report, from a program that then ends well, makes it an example in a longer text.
const MAX_LINES_AFTER: usize = 4;
/// Programs print Python's report of an exception that they have handled, and go on.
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
}

macro_rules! pattern {
    ($text:literal) => {{
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| compiled($text));
        &*PATTERN
    }};
}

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
    }
}

fn rust(output: &str) -> Option<Report> {
    let found = pattern!(r"(?:thread '[^\n]*?' (?:\(\d+\) )?)?panicked at (?:'(?s:.*?)', )?(\S+\.rs):(\d+)|application panicked \(crashed\)(?s:.*?)Location: (\S+\.rs):(\d+)").captures(output)?;
    let (file, line) = (
        found.get(1).or(found.get(3))?,
        found.get(2).or(found.get(4))?,
    );
    Some(report(
        output,
        &found,
        "panicked",
        format!(
            "panicked at {}",
            file_and_line(file.as_str(), line.as_str())
        ),
    ))
}

/// Of a chain of exceptions, the last one has ended the program.
fn python(output: &str) -> Option<Report> {
    let start = output.rfind("Traceback (most recent call last):")?;
    let end = pattern!(r"\n\r*(?:\s*\| )?([A-Za-z_][\w.]*)(?::|\r*\n|\r*\z)")
        .captures(&output[start..])?;
    let frames = &output[start..start + end.get(0)?.start()];
    let frame = pattern!(r#"File "([^"]+)", line (\d+)"#)
        .captures_iter(frames)
        .last()?;
    let place = match &end[1] {
        // Where the stack runs out is chance.
        "RecursionError" => "RecursionError".into(),
        exception => format!("{exception} at {}", file_and_line(&frame[1], &frame[2])),
    };
    let is_as_python_writes_it = frame[1].starts_with(['/', '<']) || frame[1].contains(":\\");
    let is_indented = output[..start].ends_with("\n  ") || output[..start].ends_with("\n    ");
    Some(Report {
        place,
        marker: PYTHON,
        start,
        end: start + end.get(1)?.end(),
        is_doubtful: is_indented || !is_as_python_writes_it,
    })
}

/// Rich draws a box as wide as the terminal, and wraps paths inside it.
fn rich(output: &str) -> Option<Report> {
    let start = pattern!(r"╭─* ?Traceback")
        .find_iter(output)
        .last()?
        .start();
    let end = start + output[start..].rfind('╯')? + '╯'.len_utf8();
    let squeeze = |text: &str| {
        text.replace(
            |character: char| character.is_whitespace() || character == '│',
            "",
        )
    };
    let (frames, rest) = (squeeze(&output[start..end]), squeeze(&output[end..]));
    let frame = pattern!(r"/([\w.-]+/[\w.-]+\.py):(\d+)in")
        .captures_iter(&frames)
        .last()?;
    let exception = pattern!(r"^[A-Za-z_][\w.]*").find(&rest)?.as_str();
    let place = format!("{exception} at {}", file_and_line(&frame[1], &frame[2]));
    // The message is wrapped too, so its lines say nothing.
    Some(Report {
        place,
        marker: "─ Traceback",
        start,
        end: if rest.contains(">>>") {
            end
        } else {
            output.len()
        },
        is_doubtful: false,
    })
}

fn node(output: &str) -> Option<Report> {
    let found = pattern!(r"\b(\w*(?:Error|Exception))(?: \[\w+\])?(?::.*)?\r*\n(?:.*\n){0,10}??((?:\r* {4}at .*(?:\n|\z))+)").captures(output)?;
    let mut frames = pattern!(r"([^\s(]+):(\d+):\d+")
        .captures_iter(&found[2])
        .peekable();
    let first = frames
        .peek()
        .map(|frame| file_and_line(&frame[1], &frame[2]))?;
    let own = frames
        .find(|frame| !frame[1].starts_with("node:"))
        .map(|frame| file_and_line(&frame[1], &frame[2]));
    Some(report(
        output,
        &found,
        "    at ",
        format!("{} at {}", &found[1], own.unwrap_or(first)),
    ))
}

fn go(output: &str) -> Option<Report> {
    let found = pattern!(r"(?:panic:|fatal error:)(?s:.*?)goroutine \d+ .*\[.*\]:\r*\n((?:\r*\S.*\n\r*\s+\S+:\d+.*(?:\n|\z))+)").captures(output)?;
    // A deferred function that has caught the panic and raised it again stands above it.
    let frames = found[1].rsplit("\npanic(").next()?;
    let own = pattern!(r"(\S+\.go):(\d+)")
        .captures_iter(frames)
        .find(|frame| !frame[1].contains("runtime/"))?;
    let place = format!("panic at {}", file_and_line(&own[1], &own[2]));
    Some(Report {
        end: output.rfind(".go:")?,
        ..report(output, &found, "goroutine ", place)
    })
}

fn jvm(output: &str) -> Option<Report> {
    let found = pattern!(r#"Exception in thread ".*?" ([\w.$]+).*\n((?:\r*\s+at .*(?:\n|\z))+)"#)
        .captures(output)?;
    let mut frames = pattern!(r"at (\S+)\((\S+):(\d+)\)").captures_iter(&found[2]);
    let own = frames.find(|frame| !frame[1].starts_with("java.") && !frame[1].starts_with("jdk."));
    let place = own.map_or(found[1].into(), |frame| {
        format!("{} at {}:{}", &found[1], &frame[2], &frame[3])
    });
    Some(report(output, &found, "Exception in thread", place))
}

fn sanitizer(output: &str) -> Option<Report> {
    let found =
        pattern!(r"SUMMARY: (\w+Sanitizer: [a-zA-Z][\w-]*)(?: (\S+?):(\d+))?").captures(output)?;
    let place = found.get(2).map_or(found[1].into(), |file| {
        format!(
            "{} at {}",
            &found[1],
            file_and_line(file.as_str(), &found[3])
        )
    });
    Some(Report {
        end: output.len(),
        ..report(output, &found, "Sanitizer", place)
    })
}

fn assertion(output: &str) -> Option<Report> {
    let found = pattern!(r"([^\s:]+):(\d+): .*Assertion .* failed").captures(output)?;
    Some(report(
        output,
        &found,
        "Assertion ",
        format!("assertion at {}", file_and_line(&found[1], &found[2])),
    ))
}

/// The last words of the C library, of C++, of Rust's and Java's runtimes, and of programs that catch their own fault.
fn last_words(output: &str) -> Option<Report> {
    let found = pattern!(
        r"(?x) \b(?:free|malloc|realloc|munmap_chunk)\(\):\ [a-z\ ]+ | double\ free\ or\ corruption | corrupted\ (?:size|double-linked)[a-z_.\ ]+
        | (?:stack\ smashing|buffer\ overflow)\ detected | terminate\ called\ [\w:'\ ]+ | has\ overflowed\ its\ stack
        | A\ fatal\ error\ has\ been\ detected | FATAL\ PROGRAM\ ERROR | Caught\ deadly\ signal\ (?:SEGV|ABRT|BUS|ILL|FPE)"
    )
    .captures(output)?;
    Some(Report {
        end: output.len(),
        ..report(output, &found, "\0", found[0].trim().into())
    })
}

fn own_words(output: &str) -> Option<Report> {
    let found = pattern!(r"(?i)\b(?:(your|the|a|\d+) )?([a-z][\w.-]*) (?:has |just )?crashed\b")
        .captures_iter(output)
        .last()?;
    // A game or a monitor says it of other things.
    let is_of_another = found
        .get(1)
        .is_some_and(|before| !before.as_str().eq_ignore_ascii_case("the"))
        || pattern!(r"(?i)^(you|player|snake|\w*ship|car|not|never|if|it|has|have|none)$")
            .is_match(&found[2])
        || pattern!(r"(?i)game over").is_match(output);
    (!is_of_another).then(|| report(output, &found, "crashed", found[0].into()))
}

pub fn find(output: &str) -> Option<Report> {
    [
        rust, go, rich, python, jvm, node, sanitizer, assertion, last_words, own_words,
    ]
    .iter()
    .find_map(|read| read(output))
}

impl Report {
    /// Whether the program went no further after it: no prompt follows, and no long text.
    pub fn ends_output(&self, output: &str, has_ended_well: bool) -> bool {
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
            MAX_LINES_AFTER_PYTHON
        } else {
            MAX_LINES_AFTER
        };
        !has_prompt && (!has_ended_well || (!self.is_doubtful && later.len() <= most_lines))
    }
}
