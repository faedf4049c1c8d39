//! The inline images of iTerm2, which come in OSC 1337.

use super::{Graphics, Picture, Pixels, cells_for, pixels, scaled};
use crate::terminal::cells::Operation;
use crate::terminal::emulator::Emulator;
use crate::terminal::{CELL_PIXELS, Size};

/// A file that may come in several parts.
pub struct Transfer {
    arguments: String,
    data: Result<Vec<u8>, &'static str>,
}

fn split_at(text: &[u8], separator: u8) -> (&[u8], &[u8]) {
    let mut parts = text.splitn(2, |byte| *byte == separator);
    let mut next = || parts.next().unwrap_or_default();
    (next(), next())
}

impl Transfer {
    fn new(arguments: &[u8]) -> Self {
        Self {
            arguments: String::from_utf8_lossy(arguments).into(),
            data: Ok(Vec::new()),
        }
    }

    fn append(&mut self, encoded: &[u8]) {
        if let Ok(data) = &mut self.data
            && let Err(cause) = pixels::append_base64(encoded, data)
        {
            self.data = Err(cause);
        }
    }

    fn argument(&self, name: &str) -> Option<&str> {
        let mut all = self.arguments.split(';');
        all.find_map(|argument| argument.strip_prefix(name)?.strip_prefix('='))
    }

    /// In pixels, from cells, pixels or a share of the window.
    fn length(&self, name: &str, cell: u16, window: u16) -> Option<u64> {
        let given = self.argument(name)?;
        let (digits, unit) = given.split_at(given.trim_end_matches(['p', 'x', '%']).len());
        let number = u64::from(digits.parse::<u32>().ok()?);
        Some(match unit {
            "px" => number,
            "%" => number * u64::from(window) / 100,
            _ => number * u64::from(cell),
        })
    }

    fn extent(&self, picture: &Picture, window: Size) -> (u16, u16) {
        let mut width = self.length("width", CELL_PIXELS.width, window.width);
        let mut height = self.length("height", CELL_PIXELS.height, window.height);
        if self.argument("preserveAspectRatio") == Some("0") {
            width = width.or(Some(picture.width.into()));
            height = height.or(Some(picture.height.into()));
        } else if width.or(height).is_none() {
            width = Some(picture.width.min(window.width.into()).into());
        }
        let (width, height) = scaled(picture, width, height);
        cells_for(width, height)
    }
}

impl Emulator {
    /// Whether it is one of the commands for images.
    pub(in crate::terminal) fn follow_iterm2_command(&mut self, command: &[u8]) -> bool {
        let (name, rest) = split_at(command, b'=');
        let is_of_images = matches!(
            name,
            b"File"
                | b"MultipartFile"
                | b"FilePart"
                | b"FileEnd"
                | b"Capabilities"
                | b"ReportCellSize"
        );
        if !is_of_images || !self.accepts(Graphics::Iterm2) {
            return is_of_images;
        }
        let open = &mut self.images.iterm2_transfer;
        match name {
            b"File" => {
                let (arguments, encoded) = split_at(rest, b':');
                let mut transfer = Transfer::new(arguments);
                transfer.append(encoded);
                self.draw_file(transfer);
            }
            b"MultipartFile" => *open = Some(Transfer::new(rest)),
            b"FilePart" => open.iter_mut().for_each(|transfer| transfer.append(rest)),
            b"FileEnd" => open.take().into_iter().for_each(|all| self.draw_file(all)),
            b"Capabilities" => self.reply("\x1b]1337;Capabilities=F\x1b\\"),
            _ => self.reply(&format!(
                "\x1b]1337;ReportCellSize={}.0;{}.0;1.0\x1b\\",
                CELL_PIXELS.height, CELL_PIXELS.width
            )),
        }
        true
    }

    fn draw_file(&mut self, transfer: Transfer) {
        self.has_done_slow_work = true;
        let decoded = match (&transfer.data, transfer.argument("inline")) {
            (Ok(data), Some("1")) => Pixels::from_file(data),
            (Ok(_), _) => Err("it is a download, since it lacks inline=1"),
            (Err(cause), _) => Err(*cause),
        };
        let picture = match decoded {
            Ok(pixels) => pixels.picture(),
            Err(cause) => return self.ignored.refused_image = Some(cause),
        };
        let extent = transfer.extent(&picture, self.size.in_pixels());
        let (row, col) = self.position();
        let keeps_cursor = transfer.argument("doNotMoveCursor") == Some("1");
        self.draw_tiles(picture, extent, !keeps_cursor);
        self.apply(if keeps_cursor {
            Operation::MoveTo(row, col)
        } else {
            Operation::Forward(extent.1)
        });
    }
}
