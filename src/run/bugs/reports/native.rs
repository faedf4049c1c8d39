//! The reports of Rust, Zig, the sanitizers and the C library.

use super::{Report, file_and_line, pattern, report};

pub fn rust(output: &str) -> Option<Report> {
    let found = pattern!(r"(?:thread '[^\n]*?' (?:\(\d+\) )?)?panicked at (?:'(?s:.*?)', )?(\S+\.rs):(\d+)|application panicked \(crashed\)(?s:.*?)(?:Location:|\nin) (\S+\.rs)(?::|, line )(\d+)").captures(output)?;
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

/// Its file has been added to the output, if it could be read.
pub fn human_panic(output: &str) -> Option<Report> {
    let found = pattern!(r"had a problem and crashed\. To help us(?:(?s:.*?)Panic occurred in file '([^']+)' at line (\d+))?").captures(output)?;
    let place = match found.get(1) {
        Some(file) => format!("panicked at {}", file_and_line(file.as_str(), &found[2])),
        None => "panicked".into(),
    };
    Some(Report {
        end: output.len(),
        ..report(output, &found, "had a problem", place)
    })
}

pub fn zig(output: &str) -> Option<Report> {
    let found = pattern!(r"thread \d+ panic: .*\n((?s:.*\.zig:\d+:\d+: 0x.*))").captures(output)?;
    let own = pattern!(r"(\S+\.zig):(\d+):\d+: 0x")
        .captures_iter(&found[1])
        .find(|frame| !frame[1].contains("/std/"))?;
    let place = format!("panic at {}", file_and_line(&own[1], &own[2]));
    Some(Report {
        needs_signal: true,
        ..report(output, &found, "panic: ", place)
    })
}

pub fn sanitizer(output: &str) -> Option<Report> {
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

pub fn assertion(output: &str) -> Option<Report> {
    let found = pattern!(r"([^\s:]+):(\d+): .*Assertion .* failed").captures(output)?;
    let place = format!("assertion at {}", file_and_line(&found[1], &found[2]));
    Some(Report {
        needs_signal: true,
        ..report(output, &found, "Assertion ", place)
    })
}

/// The last words of the C library, of C++, of Rust's and Java's runtimes, and of programs that catch their own fault.
pub fn last_words(output: &str) -> Option<Report> {
    let found = pattern!(
        r"(?x) \b(?:free|malloc|realloc|munmap_chunk)\(\):\ [a-z\ ]+ | double\ free\ or\ corruption | corrupted\ (?:size|double-linked)[a-z_.\ ]+
        | (?:stack\ smashing|buffer\ overflow)\ detected | terminate\ called\ [\w:'\ ]+ | has\ overflowed\ its\ stack
        | memory\ allocation\ of\ \d+\ bytes\ failed
        | A\ fatal\ error\ has\ been\ detected | FATAL\ PROGRAM\ ERROR | Caught\ deadly\ signal\ (?:SEGV|ABRT|BUS|ILL|FPE)"
    )
    .captures(output)?;
    // A size differs from run to run.
    let place = pattern!(r"\d+").replace(found[0].trim(), "N");
    Some(Report {
        end: output.len(),
        needs_signal: true,
        ..report(output, &found, "\0", place.into())
    })
}
