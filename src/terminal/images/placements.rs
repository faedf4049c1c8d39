//! Where kitty's images are shown. They lie over the cells, so they scroll with text and are not erased by it.

use std::ops::Range;
use std::rc::Rc;

use super::placeholders::Placeholder;
use super::{Image, Picture};
use crate::terminal::cells::Margins;
use crate::terminal::emulator::Emulator;

/// Beyond these the oldest is dropped.
const MAX_PLACEMENTS: usize = 1_024;
const MAX_PREVIEW_BYTES: usize = 32 << 20;

pub struct Placement {
    pub image: u32,
    pub id: u32,
    pub picture: Rc<Picture>,
    pub corner: (i32, i32),
    pub extent: (u16, u16),
    /// Those of the screen, less any that scrolling has cut off.
    pub rows: Range<i32>,
    pub depth: i64,
    /// It shows only where placeholders name it.
    pub is_virtual: bool,
}

impl Placement {
    pub fn cols(&self) -> Range<i32> {
        self.corner.1..self.corner.1 + i32::from(self.extent.1)
    }

    /// With a region, only an image that lies inside it moves.
    fn scroll_up(&mut self, count: i32, margins: Margins, is_whole_screen: bool) {
        let region = i32::from(margins.top)..i32::from(margins.bottom) + 1;
        if is_whole_screen || (self.rows.start >= region.start && self.rows.end <= region.end) {
            self.corner.0 -= count;
            self.rows = (self.rows.start - count).max(region.start)..self.rows.end - count;
            if count < 0 {
                self.rows.end = self.rows.end.min(region.end);
            }
        }
    }
}

#[derive(Default)]
pub struct Placements(pub Vec<Placement>);

impl Placements {
    pub fn add(&mut self, new: Placement) {
        self.0
            .retain(|old| new.id == 0 || (old.image, old.id) != (new.image, new.id));
        self.0.push(new);
        let bytes = self.0.iter().map(|each| each.picture.preview.len());
        if self.0.len() > MAX_PLACEMENTS || bytes.sum::<usize>() > MAX_PREVIEW_BYTES {
            self.0.remove(0);
        }
    }
}

impl Emulator {
    /// Those of the screen that is shown, moved by all scrolling so far.
    pub(super) fn placements(&mut self) -> &mut Placements {
        let moves = self.cells().take_scrolling().moves();
        let (margins, whole) = (self.margins, Margins::of(self.size));
        let placements = &mut self.images.placements[usize::from(self.modes.alternate_screen)];
        for count in moves {
            placements.0.retain_mut(|each| {
                if !each.is_virtual {
                    each.scroll_up(count, margins, margins == whole);
                }
                !each.rows.is_empty()
            });
        }
        placements
    }

    /// Called before the margins or the screen change, on which the effect of scrolling depends.
    pub(in crate::terminal) fn follow_scrolling(&mut self) {
        self.placements();
    }

    pub(in crate::terminal) fn erase_placements(&mut self) {
        self.placements().0.retain(|each| each.is_virtual);
    }

    pub(super) fn placed_images(&mut self) -> Vec<Image> {
        let (height, width) = (i32::from(self.size.height), i32::from(self.size.width));
        let image_of = |placement: &Placement| {
            let cols = placement.corner.1 as usize..placement.cols().end.min(width) as usize;
            let rows = placement.rows.start..placement.rows.end.min(height);
            (!placement.is_virtual && !rows.is_empty() && !cols.is_empty()).then(|| Image {
                picture: placement.picture.clone(),
                corner: placement.corner,
                extent: placement.extent,
                shown: rows.map(|row| (row as usize, cols.clone())).collect(),
            })
        };
        let mut all: Vec<_> = self.placements().0.iter().collect();
        all.sort_by_key(|placement| placement.depth);
        all.into_iter().filter_map(image_of).collect()
    }

    pub(super) fn picture_for(&self, cell: Placeholder) -> Option<(Rc<Picture>, (u16, u16))> {
        let mut all = self.images.placements.iter().flat_map(|screen| &screen.0);
        let placement = all.rfind(|each| {
            each.is_virtual && each.image == cell.image && [0, each.id].contains(&cell.placement)
        })?;
        Some((placement.picture.clone(), placement.extent))
    }
}
