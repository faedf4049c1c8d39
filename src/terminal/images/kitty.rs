//! The commands of the kitty graphics protocol, and their answers.

use std::collections::HashMap;

use super::pixels::{self, MALFORMED, MAX_PIXELS, TOO_LARGE};
use super::placements::Placement;
use super::store::Stored;
use super::{Pixels, cells_for, scaled};
use crate::terminal::CELL_PIXELS;
use crate::terminal::cells::Operation;
use crate::terminal::emulator::Emulator;

/// The protocol's name for it, and its cause.
type Refusal = (&'static str, &'static str);

fn invalid(cause: &'static str) -> Refusal {
    (
        if cause == TOO_LARGE {
            "EFBIG"
        } else {
            "EINVAL"
        },
        cause,
    )
}

/// A command's values by their letters. A value that is a letter is its code.
struct Keys(HashMap<u8, i64>);

impl Keys {
    fn read(control: &[u8]) -> Self {
        let pair = |pair: &[u8]| match *pair {
            [key, b'=', letter] if letter.is_ascii_alphabetic() => Some((key, letter.into())),
            [key, b'=', ref digits @ ..] => Some((key, str::from_utf8(digits).ok()?.parse().ok()?)),
            _ => None,
        };
        Self(
            control
                .split(|byte| *byte == b',')
                .filter_map(pair)
                .collect(),
        )
    }

    fn number(&self, key: u8) -> u32 {
        let value = self
            .0
            .get(&key)
            .and_then(|value| u32::try_from(*value).ok());
        value.unwrap_or(0)
    }

    fn letter(&self, key: u8, usual: u8) -> u8 {
        self.0.get(&key).map_or(usual, |value| *value as u8)
    }

    fn depth(&self) -> i64 {
        self.0.get(&b'z').copied().unwrap_or(0)
    }
}

/// A command whose data may come in several chunks.
pub struct Transfer {
    keys: Keys,
    data: Result<Vec<u8>, &'static str>,
}

fn decode(keys: &Keys, data: Result<Vec<u8>, &'static str>) -> Result<Pixels, Refusal> {
    if keys.letter(b't', b'd') != b'd' {
        return Err(("ENOTSUP", "it came by a file or by shared memory"));
    }
    let (width, height) = (keys.number(b's'), keys.number(b'v'));
    let pixel_bytes = match keys.number(b'f') {
        0 | 32 => Some(4),
        24 => Some(3),
        100 => None,
        _ => return Err(invalid("its format is unknown")),
    };
    if pixel_bytes.is_some() {
        pixels::check_size(width.into(), height.into()).map_err(invalid)?;
    }
    let length = pixel_bytes.map(|each| each * width as usize * height as usize);
    let mut data = data.map_err(invalid)?;
    if keys.letter(b'o', 0) == b'z' {
        let limit = length.unwrap_or(4 * MAX_PIXELS as usize);
        data = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&data, limit)
            .map_err(|_| invalid(MALFORMED))?;
    }
    let Some(length) = length else {
        return Pixels::from_file(&data).map_err(invalid);
    };
    if data.len() < length {
        return Err(("ENODATA", "it has less data than its size needs"));
    }
    data.truncate(length);
    match pixel_bytes {
        Some(3) => Pixels::from_rgb(width, height, data),
        _ => Pixels::from_rgba(width, height, data),
    }
    .map_err(invalid)
}

impl Emulator {
    pub(in crate::terminal) fn follow_kitty_command(&mut self, command: &[u8]) {
        let mut parts = command.splitn(2, |byte| *byte == b';');
        let keys = Keys::read(parts.next().unwrap_or_default());

        self.has_done_slow_work = true;
        let open = self.images.kitty_transfer.take();
        if keys.letter(b'a', b't') == b'd' {
            return self.delete_images(&keys);
        }
        let (has_more, quietness) = (keys.number(b'm') == 1, keys.0.get(&b'q').copied());
        let mut transfer = open.unwrap_or(Transfer {
            keys,
            data: Ok(Vec::new()),
        });
        transfer.keys.0.extend(quietness.map(|value| (b'q', value)));
        if let Ok(data) = &mut transfer.data
            && let Err(cause) = pixels::append_base64(parts.next().unwrap_or_default(), data)
        {
            transfer.data = Err(cause);
        }
        if has_more {
            self.images.kitty_transfer = Some(transfer);
        } else {
            self.finish(transfer);
        }
    }

    fn finish(&mut self, Transfer { keys, data }: Transfer) {
        let (given_id, number) = (keys.number(b'i'), keys.number(b'I'));
        let action = keys.letter(b'a', b't');
        let outcome = match action {
            _ if given_id != 0 && number != 0 => Err(invalid("it has both an id and a number")),
            b'q' => decode(&keys, data).map(|_| given_id),
            b't' => decode(&keys, data).map(|pixels| self.store(&keys, pixels)),
            b'T' => decode(&keys, data).and_then(|pixels| {
                let id = self.store(&keys, pixels);
                self.place(&keys, id, 0)
            }),
            b'p' => self.place(&keys, given_id, number),
            _ => Err(("ENOTSUP", "it is part of an animation")),
        };
        if let Err((_, cause)) = outcome
            && action != b'q'
        {
            self.ignored.refused_image = Some(cause);
        }
        let (id, message) = match (outcome, keys.number(b'q')) {
            _ if given_id == 0 && number == 0 => return,
            (Ok(id), 0) => (id, "OK".into()),
            (Err((name, cause)), 0 | 1) => (given_id, format!("{name}:{cause}")),
            _ => return,
        };
        let names: Vec<_> = [('i', id), ('I', number), ('p', keys.number(b'p'))]
            .iter()
            .filter(|(_, value)| *value != 0)
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        self.reply(&format!("\x1b_G{};{message}\x1b\\", names.join(",")));
    }

    fn store(&mut self, keys: &Keys, pixels: Pixels) -> u32 {
        let id = match keys.number(b'i') {
            0 => self.images.store.new_id(),
            given => given,
        };
        for screen in &mut self.images.placements {
            screen.0.retain(|placement| placement.image != id);
        }
        self.images.store.add(Stored {
            id,
            number: keys.number(b'I'),
            picture: pixels.picture().into(),
            pixels,
        });
        id
    }

    fn place(&mut self, keys: &Keys, id: u32, number: u32) -> Result<u32, Refusal> {
        if keys.number(b'P') != 0 {
            return Err(("ENOTSUP", "it is placed relative to another"));
        }
        let stored = self.images.store.find(id, number);
        let stored = stored.ok_or(("ENOENT", "no image has its id"))?;
        let (image, mut picture) = (stored.id, stored.picture.clone());
        let given = |key| Some(keys.number(key)).filter(|value| *value != 0);
        let source = [
            keys.number(b'x'),
            keys.number(b'y'),
            given(b'w').unwrap_or(picture.width),
            given(b'h').unwrap_or(picture.height),
        ];
        if source != [0, 0, picture.width, picture.height] {
            picture = stored
                .pixels
                .part(source)
                .map_err(invalid)?
                .picture()
                .into();
        }
        let in_pixels = |key, each: u16| given(key).map(|cells| u64::from(cells) * u64::from(each));
        let (width, height) = (
            in_pixels(b'c', CELL_PIXELS.width),
            in_pixels(b'r', CELL_PIXELS.height),
        );
        let size = scaled(&picture, width, height);
        let extent = cells_for(
            width.unwrap_or(size.0.saturating_add(keys.number(b'X').into())),
            height.unwrap_or(size.1.saturating_add(keys.number(b'Y').into())),
        );
        let ((row, col), is_virtual) = (self.position(), keys.number(b'U') == 1);
        self.placements().add(Placement {
            image,
            id: keys.number(b'p'),
            picture,
            corner: (row.into(), col.into()),
            extent,
            rows: i32::from(row)..i32::from(row + extent.0),
            depth: keys.depth(),
            is_virtual,
        });
        if !is_virtual && keys.number(b'C') != 1 {
            let is_at_the_edge = col + extent.1 >= self.size.width;
            (1..extent.0 + u16::from(is_at_the_edge)).for_each(|_| self.apply(Operation::LineFeed));
            let next = if is_at_the_edge { 0 } else { col + extent.1 };
            self.apply(Operation::MoveToColumn(next));
        }
        Ok(image)
    }

    /// A capital letter also frees the images that are then shown nowhere.
    fn delete_images(&mut self, keys: &Keys) {
        let (letter, cursor) = (keys.letter(b'd', b'a'), self.position());
        let kind = letter.to_ascii_lowercase();
        let [x, y] = [b'x', b'y'].map(|key| keys.number(key));
        let (row, col) = match kind {
            b'c' => (cursor.0.into(), cursor.1.into()),
            _ => (y.wrapping_sub(1) as i32, x.wrapping_sub(1) as i32),
        };
        let named = self.images.store.find(keys.number(b'i'), keys.number(b'I'));
        let named = named.map(|image| image.id);
        let is_named = |id: u32| match kind {
            b'i' | b'n' => named == Some(id),
            b'r' => (x..=y).contains(&id),
            _ => false,
        };
        let is_meant = |each: &mut Placement| {
            let (in_row, in_col) = (each.rows.contains(&row), each.cols().contains(&col));
            match kind {
                b'i' | b'n' | b'r' => {
                    is_named(each.image) && [0, each.id].contains(&keys.number(b'p'))
                }
                _ if each.is_virtual => false,
                b'a' => true,
                b'c' | b'p' => in_row && in_col,
                b'q' => in_row && in_col && each.depth == keys.depth(),
                b'x' => in_col,
                b'y' => in_row,
                b'z' => each.depth == keys.depth(),
                _ => false,
            }
        };
        let removed = self.placements().0.extract_if(.., is_meant);
        let removed: Vec<_> = removed.map(|each| each.image).collect();
        if letter.is_ascii_uppercase() {
            let left = || self.images.placements.iter().flat_map(|screen| &screen.0);
            self.images.store.remove_if(|id| {
                (is_named(id) || removed.contains(&id)) && left().all(|each| each.image != id)
            });
        }
    }
}
