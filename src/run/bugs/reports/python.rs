//! The tracebacks of Python, and of Rich.

use super::{PYTHON, Report, file_and_line, pattern};

fn is_in_standard_library(file: &str) -> bool {
    let is_below_it = pattern!(r"^<frozen |/lib(64)?/python\d[\d.]*t?/|\\Lib\\").is_match(file);
    is_below_it && !file.contains("-packages")
}

/// Of a chain of exceptions, the last one has ended the program.
pub fn python(output: &str) -> Option<Report> {
    let start = output.rfind("Traceback (most recent call last):")?;
    // The report of a group of exceptions has a bar before each line.
    let end = if output[..start].ends_with("Exception Group ") {
        pattern!(r"\n\r*\s*\| ([A-Za-z_][\w.<>]*)(?::|\r*\n|\r*\z)")
    } else {
        pattern!(r"\n\r*([A-Za-z_][\w.<>]*)(?::|\r*\n|\r*\z)")
    };
    let end = end.captures(&output[start..])?;
    let frames = &output[start..start + end.get(0)?.start()];
    let frames: Vec<_> = pattern!(r#"File "([^"]+)", line (\d+)"#)
        .captures_iter(frames)
        .collect();
    let own = frames
        .iter()
        .rfind(|frame| !is_in_standard_library(&frame[1]));
    let frame = own.or(frames.last())?;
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
        needs_signal: false,
    })
}

/// A script that does not compile has no traceback.
pub fn syntax_error(output: &str) -> Option<Report> {
    let found = pattern!(r#"(?m)^\r*  File "([^"]+)", line (\d+)\r*\n(?:\r* .*\n){0,3}\r*((?:Syntax|Indentation|Tab)Error):"#).captures(output)?;
    let place = format!("{} at {}", &found[3], file_and_line(&found[1], &found[2]));
    Some(Report {
        is_doubtful: true,
        ..super::report(output, &found, "  File \"", place)
    })
}

/// Rich draws a box as wide as the terminal, and wraps paths inside it.
pub fn rich(output: &str) -> Option<Report> {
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
    let frames: Vec<_> = pattern!(r"((?:/[\w.-]+){2,}\.py):(\d+)in")
        .captures_iter(&frames)
        .collect();
    let own = frames
        .iter()
        .rfind(|frame| !is_in_standard_library(&frame[1]));
    let frame = own.or(frames.last())?;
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
        needs_signal: false,
    })
}
