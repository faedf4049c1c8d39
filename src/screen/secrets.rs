//! Finding the parts of a secret in text that may have wrapped, cut or scrolled it.

use std::collections::HashSet;
use std::ops::Range;

/// A shorter piece is hidden only as part of the whole secret.
pub const MIN_PIECE: usize = 6;
/// An encoded one has fewer kinds of character, so more pieces match by chance.
pub const MIN_ENCODED_PIECE: usize = 12;
/// A piece that stands alone as a word of at most this many letters is the program's own, as in `password:`.
const MAX_ORDINARY_WORD: usize = 8;

/// Programs put these between the pieces of a value that they wrap by themselves.
fn is_filler(character: char) -> bool {
    character.is_whitespace() || super::looks::is_border(character)
}

/// The ranges of `text` that show a piece of `secret`, in order.
pub fn pieces(text: &[char], secret: &str, shortest: usize) -> Vec<Range<usize>> {
    let secret: Vec<char> = secret
        .chars()
        .filter(|&character| !is_filler(character))
        .collect();
    let known: HashSet<&[char]> = secret.windows(shortest).collect();
    let (indexes, letters): (Vec<usize>, Vec<char>) = text
        .iter()
        .copied()
        .enumerate()
        .filter(|&(_, c)| !is_filler(c))
        .unzip();
    let mut found: Vec<Range<usize>> = Vec::new();
    for (at, _) in letters
        .windows(shortest)
        .enumerate()
        .filter(|(_, window)| known.contains(window))
    {
        let piece = indexes[at]..indexes[at + shortest - 1] + 1;
        match found.last_mut() {
            Some(last) if piece.start < last.end => last.end = piece.end,
            _ => found.push(piece),
        }
    }
    let is_letter = |at: usize| {
        text.get(at)
            .is_some_and(|character| character.is_alphabetic())
    };
    // At the very start, the rest of the word may have scrolled away.
    let is_ordinary_word = |piece: &Range<usize>| {
        (piece.start > 0
            && !is_letter(piece.start - 1)
            && !is_letter(piece.end)
            && piece.len() <= MAX_ORDINARY_WORD)
            && is_letter(piece.start)
            && text[piece.start + 1..piece.end]
                .iter()
                .all(|character| character.is_lowercase())
    };
    found.retain(|piece| !is_ordinary_word(piece));
    found
}
