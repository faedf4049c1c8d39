//! Images that are held by cells, each of which has one [`Tile`].

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use super::placeholders::{PLACEHOLDER, Placeholder};
use super::{Image, Picture};
use crate::terminal::cells::Operation;
use crate::terminal::emulator::Emulator;
use crate::terminal::{Row, Style};

/// Beyond this the oldest picture is forgotten, and its cells are blank.
const MAX_PREVIEW_BYTES: usize = 32 << 20;
const BYTES_PER_ENTRY: usize = 256;
/// A noncharacter, which no text has.
const MARK: char = '\u{fdef}';
const FIRST_DIGIT: u32 = 0xf_0000;

#[derive(Clone, Copy)]
pub struct Tile {
    number: u32,
    row: u16,
    pub col: u16,
}

impl Tile {
    /// The text of its cell.
    pub fn characters(self) -> [char; 5] {
        let digit = |value: u16| char::from_u32(FIRST_DIGIT + u32::from(value)).unwrap_or(MARK);
        let (high, low) = ((self.number >> 16) as u16, self.number as u16);
        [
            MARK,
            digit(high),
            digit(low),
            digit(self.row),
            digit(self.col),
        ]
    }

    fn read(text: &str) -> Option<Self> {
        let mut digits = text.strip_prefix(MARK)?.chars();
        let mut next = || u32::from(digits.next()?).checked_sub(FIRST_DIGIT);
        Some(Self {
            number: next()? << 16 | next()?,
            row: next()? as u16,
            col: next()? as u16,
        })
    }
}

/// Oldest first, numbered on from the forgotten ones, and each with its extent.
#[derive(Default)]
pub struct Tiled {
    pictures: VecDeque<(Rc<Picture>, (u16, u16))>,
    forgotten: u32,
    bytes: usize,
}

impl Tiled {
    fn add(&mut self, picture: Picture, extent: (u16, u16)) -> u32 {
        self.bytes += picture.preview.len() + BYTES_PER_ENTRY;
        while self.bytes > MAX_PREVIEW_BYTES
            && let Some((oldest, _)) = self.pictures.pop_front()
        {
            self.bytes -= oldest.preview.len() + BYTES_PER_ENTRY;
            self.forgotten += 1;
        }
        self.pictures.push_back((picture.into(), extent));
        self.forgotten + self.pictures.len() as u32 - 1
    }

    fn get(&self, number: u32) -> Option<(Rc<Picture>, (u16, u16))> {
        let index = number.checked_sub(self.forgotten)?;
        self.pictures.get(index as usize).cloned()
    }
}

impl Emulator {
    /// From the cursor on, which ends in its column on the last row. Without scrolling, the rest is cut off.
    pub(super) fn draw_tiles(&mut self, picture: Picture, extent: (u16, u16), may_scroll: bool) {
        let number = self.images.tiled.add(picture, extent);
        let (top, col) = self.position();
        self.apply(Operation::MoveTo(top, col));
        let room = self.size.height - top;
        for row in 0..if may_scroll {
            extent.0
        } else {
            extent.0.min(room)
        } {
            if row > 0 && may_scroll {
                self.apply(Operation::LineFeed);
            } else if row > 0 {
                self.apply(Operation::MoveToRow(top + row));
            }
            let first = Tile {
                number,
                row,
                col: 0,
            };
            self.apply(Operation::PutTiles(first, extent.1));
        }
    }

    /// Leaves blank cells in the place of tiles and of kitty's placeholders.
    pub(super) fn take_tiles(&self, rows: &mut [Row]) -> Vec<Image> {
        let history = rows.len() - usize::from(self.size.height);
        let (mut images, mut indexes) = (Vec::<Image>::new(), HashMap::new());
        for (index, row) in rows.iter_mut().enumerate() {
            if !row.text().contains([MARK, PLACEHOLDER]) {
                continue;
            }
            let mut left = None;
            let mut blanked = Row::with_capacity(row.len());
            blanked.wrapped = row.wrapped;
            for (col, (text, style)) in row.revealed().cells().enumerate() {
                left = Placeholder::read(text, style, left);
                let found = match (left, Tile::read(text)) {
                    (Some(cell), _) => self.picture_for(cell).zip(Some((cell.row, cell.col))),
                    (_, Some(tile)) => {
                        let picture = self.images.tiled.get(tile.number);
                        picture.zip(Some((tile.row, tile.col)))
                    }
                    _ => {
                        blanked.push(text, style);
                        continue;
                    }
                };
                let ground = Style {
                    bg: style.bg,
                    ..Style::default()
                };
                blanked.push(" ", ground);
                if let Some(((picture, extent), own)) = found
                    && own.0 < extent.0
                    && own.1 < extent.1
                    && let Some(row) = index.checked_sub(history)
                {
                    let corner = (row as i32 - i32::from(own.0), col as i32 - i32::from(own.1));
                    let key = (Rc::as_ptr(&picture), corner);
                    let at = *indexes.entry(key).or_insert(images.len());
                    if at == images.len() {
                        images.push(Image {
                            picture,
                            corner,
                            extent,
                            shown: Vec::new(),
                        });
                    }
                    images[at].show_at(row, col);
                }
            }
            *row = blanked;
        }
        images
    }
}
