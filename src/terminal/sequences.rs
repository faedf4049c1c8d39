//! Which control sequence does what. Anything not named here never reaches `vt100`.

use vte::{Params, Perform};

use super::emulator::Emulator;

const MAX_TITLE_CHARS: usize = 256;
const MAX_SAVED_TITLES: usize = 10;

/// The parameter at `index`, where a missing one is 0.
pub fn parameter(params: &Params, index: usize) -> u16 {
    params.iter().nth(index).map_or(0, |values| values[0])
}

impl Perform for Emulator {
    #[inline]
    fn print(&mut self, character: char) {
        self.dispatched = true;
        self.unanswered = None;
        if character != '\x7f' {
            self.print_character(character);
        }
    }

    fn execute(&mut self, byte: u8) {
        self.dispatched = true;
        match byte {
            b'\x08' | b'\r' => self.grid.queue.push(byte.into()),
            b'\t' => self.tab_forward(1),
            b'\n' | b'\x0b' | b'\x0c' => self.grid.queue.push_str(if self.modes.newline { "\r\n" } else { "\n" }),
            b'\x0e' => self.charsets.active = 1,
            b'\x0f' => self.charsets.active = 0,
            _ => {}
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _ignore: bool, byte: u8) {
        self.dispatched = true;
        match (intermediates, byte) {
            (b"", b'7') => self.saved = self.cursor_state(),
            (b"", b'8') => self.restore_cursor(self.saved),
            (b"", b'D') => self.grid.queue.push('\n'),
            (b"", b'E') => self.grid.queue.push_str("\r\n"),
            (b"", b'H') => self.set_tab_stop(true),
            (b"", b'M') => self.reverse_index(),
            (b"", b'c') => self.full_reset(),
            (b"#", b'8') => self.alignment_pattern(),
            (b"(", _) => self.charsets.line_drawing[0] = byte == b'0',
            (b")", _) => self.charsets.line_drawing[1] = byte == b'0',
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], ignore: bool, action: char) {
        self.dispatched = true;
        if ignore {
            return;
        }
        let first = parameter(params, 0);
        let count = first.max(1);
        match (intermediates, action) {
            (b"", 'm') => self.select_style(params),
            (b"", '@' | 'C' | 'D' | 'G' | 'L' | 'M' | 'P' | 'S' | 'T' | 'X') => self.grid.csi(count, action),
            (b"" | b"?", 'J' | 'K') => self.grid.csi(first, action),
            (b"", 'A') => self.move_vertically(-i32::from(count)),
            (b"", 'B' | 'e') => self.move_vertically(count.into()),
            (b"", 'E' | 'F') => {
                self.move_vertically(if action == 'E' { count.into() } else { -i32::from(count) });
                self.grid.queue.push('\r');
            }
            (b"", 'H' | 'f') => self.grid.move_to(self.screen_row(count), parameter(params, 1).max(1) - 1),
            (b"", 'I') => self.tab_forward(count),
            (b"", 'Z') => self.tab_backward(count),
            (b"", '`') => self.grid.csi(count, 'G'),
            (b"", 'a') => self.grid.csi(count, 'C'),
            (b"", 'b') => self.repeat(count),
            (b"", 'd') => self.grid.csi(self.screen_row(count) + 1, 'd'),
            (b"", 'g') if first == 0 => self.set_tab_stop(false),
            (b"", 'g') if first == 3 => self.tab_stops.fill(false),
            (b"", 'h' | 'l') => params.iter().for_each(|mode| self.set_mode(mode[0], action == 'h')),
            (b"?", 'h' | 'l') => params.iter().for_each(|mode| self.set_private_mode(mode[0], action == 'h')),
            (b"", 'r') => {
                let height = self.grid.size.height;
                let bottom = Some(parameter(params, 1)).filter(|&row| row > 0).map_or(height, |row| row.min(height));
                if count < bottom {
                    self.set_margins(count - 1, bottom - 1);
                    self.home();
                }
            }
            (b"", 's') => self.saved = self.cursor_state(),
            (b"", 'u') => self.restore_cursor(self.saved),
            (b"", 't') if first == 22 && self.title_stack.len() < MAX_SAVED_TITLES => {
                self.title_stack.push(self.grid.title.clone());
            }
            (b"", 't') if first == 23 => {
                if let Some(title) = self.title_stack.pop() {
                    self.grid.set_title(title);
                }
            }
            (b"!", 'p') => self.soft_reset(),
            _ => self.answer_csi(params, intermediates, action),
        }
    }

    fn osc_dispatch(&mut self, params: &[&[u8]], bell_terminated: bool) {
        self.dispatched = true;
        match params {
            [b"0" | b"2", title @ ..] => {
                let title = String::from_utf8_lossy(&title.join(&b';')).chars().take(MAX_TITLE_CHARS).collect();
                self.grid.set_title(title);
            }
            _ => self.answer_osc(params, bell_terminated),
        }
    }

    fn hook(&mut self, _params: &Params, intermediates: &[u8], _ignore: bool, action: char) {
        self.answer_dcs(intermediates, action);
    }

    fn put(&mut self, _byte: u8) {
        self.dispatched = true;
    }
}

impl Emulator {
    fn set_mode(&mut self, mode: u16, on: bool) {
        match mode {
            4 => self.insert = on,
            20 => self.modes.newline = on,
            _ => {}
        }
    }

    fn set_private_mode(&mut self, mode: u16, on: bool) {
        match mode {
            1 => self.modes.application_cursor = on,
            3 => {
                self.grid.csi(2, 'J');
                self.home();
            }
            6 => {
                self.origin = on;
                self.home();
            }
            7 => self.autowrap = on,
            25 => {
                self.modes.cursor_hidden = !on;
                self.grid.queue.push_str(if on { "\x1b[?25h" } else { "\x1b[?25l" });
            }
            47 | 1047 | 1049 => self.switch_screen(on, mode == 1049),
            1048 if on => self.saved = self.cursor_state(),
            1048 => self.restore_cursor(self.saved),
            2004 => self.modes.bracketed_paste = on,
            2026 if on => self.grid.begin_update(),
            2026 => self.grid.end_update(),
            _ => self.modes.mouse.set(mode, on),
        }
    }

    /// Rewrites SGR in the one spelling that `vt100` reads. It would take an underline colour's values for attributes.
    fn select_style(&mut self, params: &Params) {
        let queue = &mut self.grid.queue;
        let start = queue.len();
        queue.push_str("\x1b[");
        let mut emit = |values: &[u16]| {
            for &value in values.iter().filter(|_| values.iter().all(|&value| value < 256)) {
                let digits = [value / 100, value / 10 % 10, value % 10].map(|digit| char::from(b'0' + digit as u8));
                queue.extend(&digits[usize::from(value < 100) + usize::from(value < 10)..]);
                queue.push(';');
            }
        };
        let mut rest = params.iter();
        while let Some(values) = rest.next() {
            let mut next = || rest.next().map_or(0, |values| values[0]);
            let mut color = |values: &[u16]| {
                if values[0] != 58 {
                    emit(values);
                }
            };
            match *values {
                [layer @ (38 | 48 | 58)] => match next() {
                    5 => color(&[layer, 5, next()]),
                    2 => color(&[layer, 2, next(), next(), next()]),
                    _ => {}
                },
                [layer @ (38 | 48), 5, index] => color(&[layer, 5, index]),
                [layer @ (38 | 48), 2, .., red, green, blue] => color(&[layer, 2, red, green, blue]),
                [4, 0] => emit(&[24]),
                [4, _] | [21] => emit(&[4]),
                [_] => emit(values),
                _ => {}
            }
        }
        if queue.pop() == Some(';') {
            queue.push('m');
        } else {
            queue.truncate(start);
        }
    }
}
