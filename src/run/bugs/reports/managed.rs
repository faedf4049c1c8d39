//! The reports of JavaScript, Go, the JVM, .NET, Ruby and OCaml. The place is the last frame of the program's own code.

use super::{Report, file_and_line, pattern, report};

/// Programs print a plain `Error` with its stack when they refuse something. The runtime adds the source or a trailer.
fn is_uncaught(output: &str) -> bool {
    pattern!(r"(?m)^\r*(?:(?:Node\.js|Bun) v\d+\.\d| *\^+\r*$)").is_match(output)
}

/// A stack as Node.js and Bun print it. Only their trailer shows that one with an unusual name is an error's.
pub fn javascript(output: &str) -> Option<Report> {
    let found = match pattern!(r"\b(\w*(?:Error|Exception))(?: \[\w+\])?(?::.*)?\r*\n(?:.*\n){0,10}??((?:\r* {4,6}at .*(?:\n|\z))+)").captures(output) {
Some(found) if &found[1] == "Error" && !is_uncaught(output) => return None,
        Some(found) => found,
        None => pattern!(r"(?m)^\r*(\w+)(?: \[\w+\])?: .*\n(?:.*\n){0,10}??((?:\r* {4,6}at .*\n)+)(?s:.*)^\r*(?:Node\.js|Bun) v\d+\.\d").captures(output)?,
};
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

/// A value that is no error has no stack.
pub fn javascript_value(output: &str) -> Option<Report> {
    let found = pattern!(
        r"\n\r*\n\r*(?:Node\.js v\d+\.\d+\.\d+\r*(?:\n|\z)|Bun v\d+\.\d+\.\S+ \(\w+ .*\))"
    )
    .captures(output)?;
    let before = &output[..found.get(0)?.start()];
    let place = match pattern!(r"(\S+):(\d+)\r*\n.*\n\r* *\^").captures(before) {
        Some(thrown) => format!(
            "a value thrown at {}",
            file_and_line(&thrown[1], &thrown[2])
        ),
        None if pattern!(r"(?m)^\r*error: |--trace-uncaught").is_match(before) => {
            "a thrown value".into()
        }
        None => return None,
    };
    Some(report(output, &found, "Node.js v", place))
}

fn is_standard_go(function: &str) -> bool {
    pattern!(r"^(archive|bufio|bytes|compress|container|context|crypto|database|encoding|errors|flag|fmt|hash|html|image|internal|io|iter|log|maps|math|mime|net|os|path|reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall|text|time|unicode)[./]").is_match(function)
}

pub fn go(output: &str) -> Option<Report> {
    let found = pattern!(r"(?:panic:|fatal error:)(?s:.*?)goroutine \d+ .*\[.*\]:\r*\n((?:\r*\S.*\n\r*\s+\S+:\d+.*(?:\n|\z))+)").captures(output)?;
    // A deferred function that has caught the panic and raised it again stands above it.
    let frames = found[1].rsplit("\npanic(").next()?;
    let own = pattern!(r"(?m)^\r*(\S.*)\n\s+(\S+\.go):(\d+)")
        .captures_iter(frames)
        .find(|frame| !is_standard_go(&frame[1]) && !frame[2].contains("runtime/"))?;
    let place = format!("panic at {}", file_and_line(&own[2], &own[3]));
    Some(Report {
        end: output.rfind(".go:")?,
        ..report(output, &found, "goroutine ", place)
    })
}

pub fn jvm(output: &str) -> Option<Report> {
    let found = pattern!(
        r#"Exception in thread ".*?" ([\w.$]+).*\n(?:.*\n){0,200}??((?:\r*\s+at .*(?:\n|\z))+)"#
    )
    .captures(output)?;
    let mut frames = pattern!(r"at (\S+)\((\S+):(\d+)\)").captures_iter(&found[2]);
    let own = frames.find(|frame| !frame[1].starts_with("java.") && !frame[1].starts_with("jdk."));
    let place = own.map_or(found[1].into(), |frame| {
        format!("{} at {}:{}", &found[1], &frame[2], &frame[3])
    });
    Some(report(output, &found, "Exception in thread", place))
}

pub fn dotnet(output: &str) -> Option<Report> {
    let found = pattern!(r"Unhandled [eE]xception[.:] +([\w.`+]+).*\n(?:.*\n){0,200}??((?:\r* {3}(?:at |--- ).*(?:\n|\z))+)").captures(output)?;
    let own = pattern!(r"at ([^\s(]+)\(.*?\)(?: in (.+):line (\d+))?")
        .captures_iter(&found[2])
        .find(|frame| !frame[1].starts_with("System.") && !frame[1].starts_with("Microsoft."));
    let place = match own {
        None => found[1].into(),
        Some(frame) => match frame.get(2) {
            Some(file) => format!(
                "{} at {}",
                &found[1],
                file_and_line(file.as_str(), &frame[3])
            ),
            None => format!("{} in {}", &found[1], &frame[1]),
        },
    };
    Some(report(output, &found, "Unhandled ", place))
}

pub fn ruby(output: &str) -> Option<Report> {
    let found = pattern!(
        r"(\S+):(\d+):(?:in [`'][^\n]*?':| syntax error)[^\n]* \(([A-Z][\w:]*|fatal)\)\r*(?:\n|\z)"
    )
    .captures(output)?;
    if matches!(&found[3], "Interrupt" | "SignalException") {
        return None;
    }
    let is_standard = |file: &str| {
        file.starts_with("<internal:") || (file.contains("/lib/ruby/") && !file.contains("/gems/"))
    };
    let mut frames =
        pattern!(r"(\S+):(\d+):in [`']").captures_iter(&output[found.get(0)?.start()..]);
    let own = frames.find(|frame| !is_standard(&frame[1]));
    let frame = own.as_ref().unwrap_or(&found);
    let place = format!("{} at {}", &found[3], file_and_line(&frame[1], &frame[2]));
    Some(report(output, &found, ":in ", place))
}

pub fn ocaml(output: &str) -> Option<Report> {
    let found = pattern!(r"Fatal error: exception ([A-Z][\w.]*)").captures(output)?;
    let mut frames = pattern!(r#"(?:Raised at|Called from|Raised by primitive operation at) (\S+) in file "([^"]+)".*?, lines? (\d+)"#).captures_iter(output);
    let place = match frames.find(|frame| !frame[1].starts_with("Stdlib")) {
        Some(frame) => format!("{} at {}", &found[1], file_and_line(&frame[2], &frame[3])),
        None => found[1].into(),
    };
    Some(report(output, &found, "Fatal error", place))
}
