//! Sixel images, and where they leave the cursor.

use icy_sixel::{DcsSettings, SixelImage};

use super::pixels::{self, MALFORMED, MAX_PIXELS, TOO_LARGE};
use super::{Pixels, cells_for};
use crate::terminal::cells::Operation;
use crate::terminal::emulator::Emulator;

const BAND_HEIGHT: u64 = 6;
/// A few bytes can paint the same pixels over and over.
const MAX_PAINTED_PIXELS: u64 = 8 * MAX_PIXELS;

#[derive(Clone, Copy, Default)]
pub struct Modes {
    /// Mode 80: an image starts in the top left corner, and nothing scrolls or moves.
    pub is_fixed: bool,
    /// Mode 8452.
    pub leaves_cursor_beside: bool,
}

#[derive(Clone, Copy)]
pub struct Sixel {
    /// With 1, pixels that are not set are transparent.
    pub background: u16,
}

/// The width and height, known before any memory is taken. The decoder rounds the height up to whole bands.
fn measure(data: &[u8]) -> Result<(u64, u64), &'static str> {
    let (mut width, mut height, mut painted) = (0, 0, 0u64);
    let (mut x, mut y, mut repeat) = (0u64, 0, 1);
    let (mut command, mut values) = (0, Vec::<u64>::new());
    for &byte in data.iter().filter(|byte| **byte >= b' ').chain(b"$") {
        match (byte, values.last_mut()) {
            (b'0'..=b'9', Some(value)) => {
                *value = (*value * 10 + u64::from(byte - b'0')).min(u32::MAX.into());
                continue;
            }
            (b';', Some(_)) if command == b'"' => {
                values.extend((values.len() < 5).then_some(0));
                continue;
            }
            _ => {}
        }
        let value = |index: usize| values.get(index).copied().unwrap_or(0);
        match std::mem::replace(&mut command, byte) {
            b'!' => repeat = value(0).max(1),
            b'"' => (width, height) = (width.max(value(2)), height.max(value(3))),
            _ => {}
        }
        values.clear();
        match byte {
            b'!' | b'"' => values.push(0),
            b'$' => x = 0,
            b'-' => (x, y) = (0, y + BAND_HEIGHT),
            b'?'..=b'~' => {
                let (bits, count) = (byte - b'?', std::mem::replace(&mut repeat, 1));
                x += count;
                painted += count * u64::from(bits.count_ones());
                width = width.max(x);
                height = height.max(y + u64::from(u8::BITS - bits.leading_zeros()));
            }
            _ => {}
        }
    }
    pixels::check_size(width, height)?;
    if painted > MAX_PAINTED_PIXELS {
        return Err(TOO_LARGE);
    }
    Ok((width, height))
}

fn decode(sixel: Sixel, data: &[u8]) -> Result<Pixels, &'static str> {
    let (width, height) = measure(data)?;
    let settings = DcsSettings::new(None, Some(sixel.background), None);
    let image = SixelImage::decode_from_dcs(data, settings).map_err(|_| MALFORMED)?;
    Pixels::from_rgba(image.width as u32, image.height as u32, image.pixels)?.part([
        0,
        0,
        width as u32,
        height as u32,
    ])
}

impl Emulator {
    pub(in crate::terminal) fn draw_sixel(&mut self, sixel: Sixel, data: &[u8]) {
        self.has_done_slow_work = true;
        let picture = match decode(sixel, data) {
            Ok(pixels) => pixels.picture(),
            Err(cause) => return self.ignored.refused_image = Some(cause),
        };
        let extent = cells_for(picture.width.into(), picture.height.into());
        let (modes, (row, col)) = (self.images.sixel_modes, self.position());
        if modes.is_fixed {
            self.apply(Operation::MoveTo(0, 0));
            self.draw_tiles(picture, extent, false);
            return self.apply(Operation::MoveTo(row, col));
        }
        self.draw_tiles(picture, extent, true);
        if modes.leaves_cursor_beside {
            self.apply(Operation::Forward(extent.1));
        }
    }
}
