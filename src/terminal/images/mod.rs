//! Images by the kitty, sixel and iTerm2 protocols.
//!
//! Each protocol decodes [`Pixels`], of which only a small [`Picture`] reaches a frame. Those of sixel and iTerm2 are
//! `tiles` in the cells, so that they scroll and are erased as text is. Those of kitty are `placements` over the cells.

mod iterm2;
mod kitty;
mod pixels;
mod placeholders;
mod placements;
mod sixel;
mod store;
#[cfg(test)]
mod tests;
mod tiles;

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::emulator::Emulator;
use super::{CELL_PIXELS, Row};
pub use pixels::MAX_ENCODED_BYTES;
use pixels::Pixels;
pub use placeholders::PLACEHOLDER;
pub use sixel::Sixel;
pub use tiles::Tile;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Graphics {
    Kitty,
    Sixel,
    Iterm2,
}

impl Graphics {
    pub const NAMED: [(&str, Self); 3] = [
        ("kitty", Self::Kitty),
        ("sixel", Self::Sixel),
        ("iterm2", Self::Iterm2),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    /// Of the size and the pixels, however they were encoded.
    pub hash: String,
    /// A small copy, as the part of a data URL after the colon.
    pub preview: String,
}

/// A picture on the screen. Rows and columns count from 0, and leave the history out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub picture: Rc<Picture>,
    /// The row and the column of its top left corner, which may have left the screen.
    pub corner: (i32, i32),
    /// In rows and columns.
    pub extent: (u16, u16),
    /// The stretches of rows in which it can be seen, in order. Never empty.
    pub shown: Vec<(usize, Range<usize>)>,
}

impl Image {
    pub fn rows(&self) -> Range<usize> {
        let rows = || self.shown.iter().map(|(row, _)| *row);
        rows().min().unwrap_or(0)..rows().max().map_or(0, |last| last + 1)
    }

    pub fn cols(&self) -> Range<usize> {
        let stretches = || self.shown.iter().map(|(_, cols)| cols);
        let start = stretches().map(|cols| cols.start).min();
        start.unwrap_or(0)..stretches().map(|cols| cols.end).max().unwrap_or(0)
    }

    fn show_at(&mut self, row: usize, col: usize) {
        match self.shown.last_mut() {
            Some((last, cols)) if (*last, cols.end) == (row, col) => cols.end += 1,
            _ => self.shown.push((row, col..col + 1)),
        }
    }

    /// `None` if `keeps` takes none of its cells.
    pub fn only_where(&self, keeps: impl Fn(usize, usize) -> bool) -> Option<Self> {
        let mut part = Self {
            shown: Vec::new(),
            picture: self.picture.clone(),
            ..*self
        };
        for (row, cols) in &self.shown {
            for col in cols.clone().filter(|col| keeps(*row, *col)) {
                part.show_at(*row, col);
            }
        }
        (!part.shown.is_empty()).then_some(part)
    }

    /// Its line in a baseline whose rows and columns are shifted by these against the screen's.
    pub fn describe(&self, row_shift: isize, col_shift: isize) -> String {
        let span = |range: Range<usize>, shift: isize| {
            let (first, last) = (range.start as isize + 1, range.end as isize);
            format!("{}-{}", first + shift, last + shift)
        };
        let Picture {
            width,
            height,
            hash,
            ..
        } = &*self.picture;
        let (rows, cols) = (span(self.rows(), row_shift), span(self.cols(), col_shift));
        let mut line = format!("rows {rows}, cols {cols}, {width}x{height} pixels, {hash}");
        let seen: usize = self.shown.iter().map(|(_, cols)| cols.len()).sum();
        let all = usize::from(self.extent.0) * usize::from(self.extent.1);
        if seen < all {
            let (row, cols) = &self.shown[0];
            line += &format!(
                ", {seen} of its {all} cells from its row {}, col {}",
                *row as i32 - self.corner.0 + 1,
                cols.start as i32 - self.corner.1 + 1
            );
        }
        line
    }
}

/// The rows and columns that this many pixels reach into.
fn cells_for(width: u64, height: u64) -> (u16, u16) {
    let cells = |pixels: u64, each: u16| pixels.div_ceil(each.into()).clamp(1, MAX_EXTENT) as u16;
    (
        cells(height, CELL_PIXELS.height),
        cells(width, CELL_PIXELS.width),
    )
}

/// In rows or columns.
const MAX_EXTENT: u64 = 1_000;

/// In pixels. A side that is not given follows from the other.
fn scaled(picture: &Picture, width: Option<u64>, height: Option<u64>) -> (u64, u64) {
    let (own_width, own_height) = (u64::from(picture.width), u64::from(picture.height));
    match (width, height) {
        (Some(width), Some(height)) => (width, height),
        (Some(width), None) => (width, width.saturating_mul(own_height) / own_width),
        (None, Some(height)) => (height.saturating_mul(own_width) / own_height, height),
        (None, None) => (own_width, own_height),
    }
}

#[derive(Default)]
pub struct Images {
    tiled: tiles::Tiled,
    store: store::Store,
    /// For the main and the alternate screen.
    placements: [placements::Placements; 2],
    kitty_transfer: Option<kitty::Transfer>,
    iterm2_transfer: Option<iterm2::Transfer>,
    pub sixel_modes: sixel::Modes,
}

impl Emulator {
    /// Whether the terminal speaks it. If not, that is noted.
    pub(super) fn accepts(&mut self, graphics: Graphics) -> bool {
        let is_claimed = self.profile.graphics == Some(graphics);
        if !is_claimed {
            self.ignored.graphics = Some(graphics);
        }
        is_claimed
    }

    pub(super) fn refuse_long_image(&mut self) {
        self.images.kitty_transfer = None;
        self.ignored.refused_image = Some(pixels::TOO_LARGE);
    }

    /// Takes the images out of `rows`, which end with those of the screen.
    pub(super) fn images_in(&mut self, rows: &mut [Row]) -> Vec<Image> {
        if self.profile.graphics.is_none() {
            return Vec::new();
        }
        let mut images = self.placed_images();
        images.extend(self.take_tiles(rows));
        images.sort_by_key(|image| (image.shown[0].0, image.shown[0].1.start));
        images
    }
}
