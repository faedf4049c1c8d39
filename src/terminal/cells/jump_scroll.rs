//! Leaving out lines that would scroll away before anyone could look at them.
//! The input is the grid's queue, where every sequence is whole and in one spelling.

/// True if `queue` can only draw on the cursor's row, set the style and move down.
pub fn is_lines(queue: &str) -> bool {
    queue.split('\x1b').skip(1).all(|sequence| {
        let action = sequence.bytes().skip(1).find(u8::is_ascii_alphabetic);
        sequence.starts_with('[') && matches!(action, Some(b'm' | b'K' | b'G'))
    })
}

/// Cuts `lines` before its last `kept` line ends: the style sequence in force at the cut, and the rest.
pub fn cut(lines: &str, kept: usize) -> (&str, &str) {
    let mut line_ends = lines
        .rmatch_indices('\n')
        .filter_map(|(at, _)| lines[..at].strip_suffix('\r'));
    let (skipped, rest) = lines.split_at(line_ends.nth(kept).map_or(0, str::len));
    let sequence_at = |(at, _)| {
        skipped[at..]
            .split_inclusive(|character: char| character.is_ascii_alphabetic())
            .next()
    };
    // Each style sequence sets the whole style.
    let style = skipped
        .rmatch_indices('\x1b')
        .filter_map(sequence_at)
        .find(|sequence| sequence.ends_with('m'));
    (style.unwrap_or_default(), rest)
}
