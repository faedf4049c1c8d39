//! Small operations on text that every layer needs.

use std::fmt::Write;

/// Spells out characters that would steer a terminal or reorder a line, so that they stay text.
pub fn escape_line(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders || matches!(character, '\u{fffe}' | '\u{ffff}') {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// As [`escape_line`], but line feeds stay.
pub fn escape_block(text: &str) -> String {
    text.split('\n')
        .map(escape_line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// At most `max_bytes` of the start of `text`, cut between characters.
pub fn prefix(text: &str, max_bytes: usize) -> &str {
    let end = (0..=max_bytes.min(text.len()))
        .rev()
        .find(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

pub fn shorten(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        text.into()
    } else {
        format!("{}…", prefix(text, max_bytes))
    }
}

/// In double quotes, on one line, and short enough for a message.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", escape_line(&shorten(text, 200)))
}

/// As [`quote`], for expected text, of which any part may be the wrong one.
pub fn quote_whole(text: &str) -> String {
    format!("\"{}\"", escape_line(&shorten(text, 8_000)))
}

/// Two digits for each of at least one byte. Spaces do not count.
pub fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digits = text.chars().filter(|digit| *digit != ' ');
    let digits: Vec<_> = digits
        .map(|digit| digit.to_digit(16))
        .collect::<Option<_>>()?;
    let bytes = digits
        .chunks_exact(2)
        .map(|pair| (pair[0] * 16 + pair[1]) as u8);
    (!digits.is_empty() && digits.len() % 2 == 0).then(|| bytes.collect())
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// `1 step`, `2 steps`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `1,000,000`.
pub fn thousands(number: impl ToString) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    groups.join(",")
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = prefix(word, 64).to_lowercase();
    let score = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let abbreviates =
            word.len() > 1 && (candidate.starts_with(&word) || candidate.ends_with(&word));
        strsim::normalized_damerau_levenshtein(&word, &candidate)
            + if abbreviates { 0.3 } else { 0.0 }
    };
    let scored = candidates
        .into_iter()
        .map(|candidate| (score(candidate), candidate));
    scored
        .filter(|(score, _)| *score >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// A word that a shell reads back as `word`.
pub fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| quote(word), String::from)
}

/// For patterns that the product writes itself.
pub fn compiled(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("our own patterns are valid")
}

/// With a space after each colon and comma.
pub fn json_on_one_line(value: &serde_json::Value) -> String {
    use serde_json::Value;
    match value {
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(json_on_one_line).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| {
                format!(
                    "{}: {}",
                    Value::from(name.as_str()),
                    json_on_one_line(value)
                )
            };
            format!(
                "{{{}}}",
                fields.iter().map(field).collect::<Vec<_>>().join(", ")
            )
        }
        other => other.to_string(),
    }
}

/// The words of `old` that differ, and those of `new` that take their place.
pub fn differing_words<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    let words = |text: &'a str| {
        text.split_inclusive(|character: char| !character.is_alphanumeric())
            .collect::<Vec<_>>()
    };
    let (ours, theirs) = (words(old), words(new));
    // Something must be left of each, to find it by.
    let most = ours.len().min(theirs.len()).saturating_sub(1);
    let same_start = ours
        .iter()
        .zip(&theirs)
        .take(most)
        .take_while(|(one, other)| one == other)
        .count();
    let same_end = ours
        .iter()
        .rev()
        .zip(theirs.iter().rev())
        .take(most - same_start)
        .take_while(|(one, other)| one == other)
        .count();
    let (start, end) = (
        ours[..same_start].concat().len(),
        ours[ours.len() - same_end..].concat().len(),
    );
    let (old, new) = (&old[start..old.len() - end], &new[start..new.len() - end]);
    match old.chars().next_back().filter(|last| {
        !last.is_alphanumeric() && new.ends_with(*last) && old.len() > last.len_utf8()
    }) {
        Some(last) => (
            &old[..old.len() - last.len_utf8()],
            &new[..new.len() - last.len_utf8()],
        ),
        None => (old, new),
    }
}

#[test]
fn the_difference_is_whole_words() {
    assert_eq!(differing_words("Total: 4 €", "Sum: 4 €"), ("Total", "Sum"));
    assert_eq!(
        differing_words("Saved 3 files", "Saved all 3 files"),
        ("3", "all 3")
    );
    assert_eq!(
        differing_words("Hello, Ada!", "Hello, Ida!"),
        ("Ada", "Ida")
    );
}
