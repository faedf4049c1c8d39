//! GitHub-flavoured Markdown, for a job summary or a comment.

use super::{Attachment, Case, Suite};
use crate::results::{SpecResult, Status};
use crate::text::{counted, escape_block, escape_line, shorten};

/// GitHub drops a step's summary that passes 1 MiB.
pub const MAX_BYTES: usize = 1_000_000;
const MAX_BLOCK_BYTES: usize = 32 << 10;
const CLOSING_NOTE_BYTES: usize = 200;

/// Inside `<code>`, GitHub makes no links, mentions or emoji; the escapes stop Markdown and HTML.
fn inline(text: &str) -> String {
    let escape = |character: char| match character {
        '<' | '>' | '&' | '`' | '*' | '_' | '[' | ']' | '\\' | '|' | '~' | '$' | '!' | '#'
        | '@' => {
            format!("&#{};", u32::from(character))
        }
        _ => character.to_string(),
    };
    // An underscore between letters is no emphasis, and categories read better with theirs.
    let characters: Vec<char> = escape_line(text).chars().collect();
    let in_word = |at: usize| {
        at > 0
            && characters[at - 1].is_alphanumeric()
            && characters
                .get(at + 1)
                .is_some_and(|next| next.is_alphanumeric())
    };
    let escaped = characters.iter().enumerate().map(|(at, &c)| {
        if c == '_' && in_word(at) {
            c.to_string()
        } else {
            escape(c)
        }
    });
    format!(
        "<code>{}</code>",
        escaped
            .collect::<String>()
            .replace("://", "&#58;//")
            .replace("www.", "www&#46;")
    )
}

fn block(language: &str, text: &str) -> String {
    let text = escape_block(&shorten(text.trim_end_matches('\n'), MAX_BLOCK_BYTES));
    let longest_run = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    format!("{fence}{language}\n{text}\n{fence}\n\n")
}

fn change(case: Case) -> String {
    let sign = if case.result.is_red() { "❌" } else { "🔀" };
    let story = case.details.story.as_ref();
    let way = story.map_or(String::new(), |story| {
        format!("{} · ", inline(&super::when_on(&story.way)))
    });
    let lines = story.map_or(String::new(), |story| {
        block("diff", &story.lines.join("\n"))
    });
    format!(
        "### {sign} {}\n\n{way}{}\n\n{lines}",
        inline(case.title()),
        inline(&case.result.spec_path)
    )
}

fn failure(case: Case) -> String {
    if case.result.is_a_change() {
        return change(case);
    }
    let mut text = format!(
        "### ❌ {}\n\n- {}\n",
        inline(case.title()),
        inline(&case.location())
    );
    if let Some(story) = &case.details.story {
        text += &format!("- {}\n", inline(&super::when_on(&story.way)));
    }
    for line in case
        .failed_step()
        .iter()
        .chain(&case.definitions())
        .chain(&case.failures())
        .chain(&case.details.hints)
    {
        text += &format!("- {}\n", inline(line));
    }
    text.push('\n');
    for (attachment, language, noun) in [
        (&case.details.diff, "diff", "diff"),
        (&case.details.screen, "text", "screen"),
    ] {
        match attachment {
            Attachment::Text(shown) => {
                text += &block(language, shown);
                break;
            }
            Attachment::Missing(reason) => {
                text += &format!("The {noun} is missing: {}\n\n", inline(reason))
            }
            Attachment::None => {}
        }
    }
    for log in case.logs_that_may_explain() {
        text += &format!(
            "Output of {}\n\n{}",
            inline(&log.title),
            block("text", &log.text)
        );
    }
    text
}

pub fn render(suite: &Suite, max_bytes: usize) -> String {
    let summary = suite.report.summary;
    let has_changes = suite.report.results.iter().any(SpecResult::is_a_change);
    let sign = match (summary.is_green(), has_changes) {
        (false, _) => "❌",
        (true, true) => "⚠️",
        (true, false) => "✅",
    };
    let counts = [
        summary.total,
        summary.passed,
        summary.failed,
        summary.cancelled,
        summary.not_run,
    ];
    let columns = [
        "Total",
        "Passed",
        "Failed",
        "Cancelled",
        "Not run",
        "Skipped",
    ];
    let counts: Vec<_> = counts
        .into_iter()
        .chain(summary.skipped)
        .map(|count| count.to_string())
        .collect();
    let mut text = format!(
        "## {sign} playtestr: {}\n\n| {} |\n|{}\n| {} |\n\n",
        suite.headline(),
        columns[..counts.len()].join(" | "),
        " ---: |".repeat(counts.len()),
        counts.join(" | "),
    );
    let warnings = suite.cases().flat_map(|case| &case.details.warnings);
    let warnings = warnings.map(|warning| format!("⚠️ {}\n\n", inline(&warning.to_string())));
    let skipped = suite
        .cases()
        .filter(|case| case.result.status == Status::Skipped);
    let skipped = skipped.map(|case| {
        if case.result.is_a_change() {
            change(case)
        } else {
            format!("⏭️ {} was skipped.\n\n", inline(&case.result.spec_path))
        }
    });
    let gaps = suite
        .exploration
        .gaps
        .iter()
        .map(|gap| format!("{}\n\n", inline(gap)));
    let mut left_out = 0;
    for section in suite
        .failures()
        .map(failure)
        .chain(warnings)
        .chain(skipped)
        .chain(gaps)
    {
        if text.len() + section.len() + CLOSING_NOTE_BYTES <= max_bytes {
            text += &section;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        text += &format!(
            "{} did not fit here; the log and the report have all.\n",
            counted(left_out, "more result")
        );
    }
    text
}
