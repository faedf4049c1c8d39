//! Kitty's Unicode placeholders: cells whose colour names an image, and whose marks name a row and a column of it.

use crate::terminal::{Color, Style};

pub const PLACEHOLDER: char = '\u{10eeee}';

/// The protocol's marks for the numbers from 0, as the first of each run and its length.
#[rustfmt::skip]
const MARKS: [(u32, u32); 86] = [
    (0x305, 1), (0x30d, 2), (0x310, 1), (0x312, 1), (0x33d, 3), (0x346, 1), (0x34a, 3), (0x350, 3), (0x357, 1),
    (0x35b, 1), (0x363, 13), (0x483, 5), (0x592, 4), (0x597, 3), (0x59c, 6), (0x5a8, 2), (0x5ab, 2), (0x5af, 1),
    (0x5c4, 1), (0x610, 8), (0x657, 5), (0x65d, 2), (0x6d6, 7), (0x6df, 4), (0x6e4, 1), (0x6e7, 2), (0x6eb, 2),
    (0x730, 1), (0x732, 2), (0x735, 2), (0x73a, 1), (0x73d, 1), (0x73f, 3), (0x743, 1), (0x745, 1), (0x747, 1),
    (0x749, 2), (0x7eb, 7), (0x7f3, 1), (0x816, 4), (0x81b, 9), (0x825, 3), (0x829, 5), (0x951, 1), (0x953, 2),
    (0xf82, 2), (0xf86, 2), (0x135d, 3), (0x17dd, 1), (0x193a, 1), (0x1a17, 1), (0x1a75, 8), (0x1b6b, 1),
    (0x1b6d, 7), (0x1cd0, 3), (0x1cda, 2), (0x1ce0, 1), (0x1dc0, 2), (0x1dc3, 7), (0x1dcb, 2), (0x1dd1, 22),
    (0x1dfe, 1), (0x20d0, 2), (0x20d4, 4), (0x20db, 2), (0x20e1, 1), (0x20e7, 1), (0x20e9, 1), (0x20f0, 1),
    (0x2cef, 3), (0x2de0, 32), (0xa66f, 1), (0xa67c, 2), (0xa6f0, 2),
    (0xa8e0, 18), (0xaab0, 1), (0xaab2, 2), (0xaab7, 2), (0xaabe, 2), (0xaac1, 1), (0xfe20, 7), (0x10a0f, 1),
    (0x10a38, 1), (0x1d185, 5), (0x1d1aa, 4), (0x1d242, 3),
];

fn number_of(mark: char) -> Option<u16> {
    let mut before = 0;
    for (first, length) in MARKS {
        if (first..first + length).contains(&mark.into()) {
            return Some((before + u32::from(mark) - first) as u16);
        }
        before += length;
    }
    None
}

fn id_in(color: Color) -> u32 {
    match color {
        Color::Default => 0,
        Color::Indexed(index) => index.into(),
        Color::Rgb(red, green, blue) => u32::from_be_bytes([0, red, green, blue]),
    }
}

#[derive(Clone, Copy)]
pub struct Placeholder {
    pub image: u32,
    pub placement: u32,
    pub row: u16,
    pub col: u16,
}

impl Placeholder {
    /// What its marks leave out follows from the cell to its `left`.
    pub fn read(text: &str, style: Style, left: Option<Self>) -> Option<Self> {
        let mut numbers = text.strip_prefix(PLACEHOLDER)?.chars().map(number_of);
        let [row, col, top_byte] = [(); 3].map(|()| numbers.next().flatten());
        let (low_bytes, placement) = (id_in(style.fg), id_in(style.underline_color));
        let left = left.filter(|left| {
            (left.image & 0xff_ffff, left.placement) == (low_bytes, placement)
                && row.is_none_or(|row| row == left.row)
                && col.is_none_or(|col| col == left.col + 1)
        });
        let top_byte = top_byte
            .map(u32::from)
            .or(left.map(|left| left.image >> 24));
        Some(Self {
            image: top_byte.unwrap_or(0) << 24 | low_bytes,
            placement,
            row: row.or(left.map(|left| left.row)).unwrap_or(0),
            col: col.or(left.map(|left| left.col + 1)).unwrap_or(0),
        })
    }
}

#[test]
fn the_protocol_has_297_marks() {
    let numbers = ['\u{305}', '\u{30e}', '\u{483}', '\u{1d244}', '\u{301}'].map(number_of);
    assert_eq!(numbers, [Some(0), Some(2), Some(30), Some(296), None]);
}
