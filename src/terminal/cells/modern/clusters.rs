//! Joining the characters of a grapheme cluster in one cell.

use alacritty_terminal::term::cell::{Cell, Flags};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// More than the longest emoji has. Further characters of a cluster are dropped.
const MAX_CLUSTER_CHARACTERS: usize = 16;

pub enum Joined {
    No,
    Yes,
    AndNeedsSecondCell,
}

pub fn width_of(character: char) -> Option<u16> {
    if character == '\u{ad}' {
        Some(1)
    } else {
        character.width().map(|width| width.min(2) as u16)
    }
}

pub fn push_text(cell: &Cell, text: &mut String) {
    text.push(cell.c);
    text.extend(cell.zerowidth().unwrap_or_default());
}

/// Latin, Greek and Cyrillic letters, punctuation, frames, kana and Han: they join nothing but a joiner.
fn usually_stands_alone(character: char) -> bool {
    matches!(character, '\0'..='\u{52f}' | '\u{2010}'..='\u{2bff}' | '\u{3041}'..='\u{9fff}')
}

/// Adds `character`, which alone would take `width` cells, to `cell` if the two are one cluster.
pub fn join(cell: &mut Cell, character: char, width: u16) -> Joined {
    let joined_so_far = cell.zerowidth().map_or(0, <[char]>::len);
    if width > 0 && joined_so_far == 0 && usually_stands_alone(character) {
        return Joined::No;
    }
    let mut cluster = String::new();
    push_text(cell, &mut cluster);
    cluster.push(character);
    if width > 0 && (cell.c == ' ' || cluster.graphemes(true).nth(1).is_some()) {
        return Joined::No;
    }
    if joined_so_far + 1 == MAX_CLUSTER_CHARACTERS {
        return Joined::Yes;
    }
    cell.push_zerowidth(character);
    if cluster.width() >= 2 && !cell.flags.contains(Flags::WIDE_CHAR) {
        Joined::AndNeedsSecondCell
    } else {
        Joined::Yes
    }
}
