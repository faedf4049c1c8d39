//! Which control sequence does what. Anything not named here is ignored, and noted as such.

use vte::{Params, Perform};

use super::cells::{Extent, Margins, Operation};
use super::emulator::{Emulator, Switch, Update};
use super::ignored::{Sequence, signs};
use super::mouse::{SGR_PIXELS, TRACKING_MODES};
use super::stream::HIDDEN_SEMICOLON;
use super::strings::decoded_text;
use super::{CursorShape, KittyFlags, Style, TerminalKind, sgr};

const MAX_TITLE_CHARS: usize = 256;
const MAX_SAVED_TITLES: usize = 10;

/// The parameter at `index`, where a missing one is 0.
pub fn parameter(params: &Params, index: usize) -> u16 {
    params.iter().nth(index).map_or(0, |values| values[0])
}

fn extent(parameter: u16) -> Option<Extent> {
    [Extent::ToEnd, Extent::FromStart, Extent::Whole]
        .get(usize::from(parameter))
        .copied()
}

/// With no target, or with `s`, today's terminals take the clipboard.
fn names_clipboard(targets: &[u8]) -> bool {
    targets.is_empty() || targets.contains(&b'c') || targets.contains(&b's')
}

impl Perform for Emulator {
    #[inline]
    fn print(&mut self, character: char) {
        self.unanswered = None;
        if character != '\x7f' {
            self.print_character(character);
        }
    }

    #[inline]
    fn terminated(&self) -> bool {
        self.has_just_ended_sequence
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\x07' => self.bells += 1,
            b'\x08' => self.move_back(1),
            b'\r' => self.apply(Operation::CarriageReturn),
            b'\t' => self.tab_forward(1),
            b'\n' | b'\x0b' | b'\x0c' if self.modes.newline => self.next_line(),
            b'\n' | b'\x0b' | b'\x0c' => self.apply(Operation::LineFeed),
            b'\x0e' => self.charsets.active = 1,
            b'\x0f' => self.charsets.active = 0,
            _ => {}
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _ignore: bool, byte: u8) {
        match (intermediates, byte) {
            (b"", b'7') => self.saved = self.cursor_state(),
            (b"", b'8') => self.restore_cursor(self.saved),
            (b"", b'=' | b'>') => self.modes.application_keypad = byte == b'=',
            (b"", b'D') => self.apply(Operation::LineFeed),
            (b"", b'E') => self.next_line(),
            (b"", b'H') => *self.tab_stop_at_cursor() = true,
            (b"", b'M') => self.apply(Operation::ReverseLineFeed),
            (b"", b'c') => self.full_reset(),
            (b"#", b'8') => self.alignment_pattern(),
            (b"(", _) => self.charsets.line_drawing[0] = byte == b'0',
            (b")", _) => self.charsets.line_drawing[1] = byte == b'0',
            _ => self
                .ignored
                .note(Sequence::Escape(signs(intermediates), byte.into())),
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], ignore: bool, action: char) {
        self.has_just_ended_sequence = true;
        if ignore {
            return;
        }
        let first = parameter(params, 0);
        let count = first.max(1);
        match (intermediates, action) {
            (b"", 'm') => self.set_pen(sgr::apply(self.pen, params, self.profile.kind)),
            (b"", 'H' | 'f') => self.move_to(first, parameter(params, 1)),
            (b"", '@') => self.apply(Operation::InsertCells(count)),
            (b"", 'A') => self.move_vertically(-i32::from(count)),
            (b"", 'B' | 'e') => self.move_vertically(count.into()),
            (b"", 'C' | 'a') => self.apply(Operation::Forward(count)),
            (b"", 'D') => self.move_back(count),
            (b"", 'E' | 'F') => {
                self.move_vertically(if action == 'E' {
                    count.into()
                } else {
                    -i32::from(count)
                });
                self.apply(Operation::CarriageReturn);
            }
            (b"", 'G' | '`') => self.apply(Operation::MoveToColumn(self.screen_col(count))),
            (b"", 'I') => self.tab_forward(count),
            (b"" | b"?", 'J') if first == 3 => self.apply(Operation::EraseHistory),
            (b"" | b"?", 'J') if first == 2 => {
                self.erase_placements();
                self.apply(Operation::EraseScreen(Extent::Whole));
            }
            (b"" | b"?", 'J' | 'K') => match extent(first) {
                Some(extent) if action == 'J' => self.apply(Operation::EraseScreen(extent)),
                Some(extent) => self.apply(Operation::EraseLine(extent)),
                None => {}
            },
            (b"", 'L') => self.apply(Operation::InsertLines(count)),
            (b"", 'M') => self.apply(Operation::DeleteLines(count)),
            (b"", 'P') => self.apply(Operation::DeleteCells(count)),
            (b"", 'S') => self.apply(Operation::ScrollUp(count)),
            (b"", 'T') => self.apply(Operation::ScrollDown(count)),
            (b"", 'X') => self.apply(Operation::EraseCells(count)),
            (b"", 'Z') => self.tab_backward(count),
            (b"", 'b') => self.repeat(count),
            (b"", 'd') => self.apply(Operation::MoveToRow(self.screen_row(count))),
            (b"", 'g') if first == 0 => *self.tab_stop_at_cursor() = false,
            (b"", 'g') if first == 3 => self.tab_stops.fill(false),
            (b"", 'h' | 'l') => params
                .iter()
                .for_each(|mode| self.set_mode(mode[0], action == 'h')),
            (b"?", 'h' | 'l') => params
                .iter()
                .for_each(|mode| self.set_private_mode(mode[0], action == 'h')),
            (b"", 'r') => self.set_scrolling_region(count, parameter(params, 1)),
            (b"", 's') if self.allows_sides => self.set_side_margins(count, parameter(params, 1)),
            (b"?", 's') if self.profile.is_modern() => {
                params.iter().for_each(|mode| self.save_mode(mode[0]))
            }
            (b"?", 'r') if self.profile.is_modern() => {
                params.iter().for_each(|mode| self.restore_mode(mode[0]))
            }
            (b"", 's') => self.saved = self.cursor_state(),
            (b"", 'u') => self.restore_cursor(self.saved),
            (b"", 't') if first == 22 && self.title_stack.len() < MAX_SAVED_TITLES => {
                self.title_stack.push(self.title.clone());
            }
            (b"", 't') if first == 23 => {
                if let Some(title) = self.title_stack.pop() {
                    self.title = title;
                }
            }
            (b" ", 'q') => self.set_cursor_shape(first),
            (b"!", 'p') => self.soft_reset(),
            (b">", 'm' | 'n') if self.profile.has_modify_other_keys && matches!(first, 0 | 4) => {
                let is_set = first == 4 && action == 'm';
                self.modes.modify_other_keys = if is_set {
                    parameter(params, 1).min(2) as u8
                } else {
                    0
                };
            }
            (b">" | b"<" | b"=", 'u') if self.profile.kind == TerminalKind::Modern => {
                self.set_kitty_flags(intermediates[0], params);
            }
            _ => self.answer_csi(params, intermediates, action),
        }
    }

    fn osc_dispatch(&mut self, params: &[&[u8]], bell_terminated: bool) {
        let parts: Vec<_> = params
            .iter()
            .flat_map(|part| part.split(|byte| *byte == HIDDEN_SEMICOLON))
            .collect();
        let params = parts.as_slice();
        let text = |parts: &[&[u8]]| String::from_utf8_lossy(&parts.join(&b';')).into_owned();
        let end = if bell_terminated { "\x07" } else { "\x1b\\" };
        let is_modern = self.profile.is_modern();
        match params {
            [b"0" | b"2", title @ ..] => {
                self.title = text(title).chars().take(MAX_TITLE_CHARS).collect()
            }
            [b"8", _, address @ ..] => {
                let link = self.links.id_for(&text(address));
                self.set_pen(Style { link, ..self.pen });
            }
            // The primary selection and the cut buffers are not the clipboard.
            [b"52", targets, encoded] if *encoded != b"?" && !names_clipboard(targets) => {}
            // Anything that is not base64 clears the clipboard.
            [b"52", _, encoded] if *encoded != b"?" => {
                self.clipboard = decoded_text(encoded).into()
            }
            [b"52", targets, _] if is_modern => {
                self.report_clipboard(targets, names_clipboard(targets), end)
            }
            [b"9", b"4", state, ..] if is_modern => {
                self.shows_progress = !matches!(*state, b"" | b"0")
            }
            [b"66", _, sized @ ..] if is_modern => text(sized)
                .chars()
                .for_each(|character| self.print(character)),
            [b"99", metadata, payload @ ..] if is_modern => {
                self.follow_notification(&text(&[metadata]), &text(payload))
            }
            [b"1337", command @ ..]
                if is_modern && self.follow_iterm2_command(&command.join(&b';')) =>
            {
                self.has_just_ended_sequence = self.has_done_slow_work;
            }
            // ConEmu's commands, such as 9;4 for progress, start with a number.
            [b"9", [b'0'..=b'9'] | [b'1', b'0'..=b'2'], ..] => {}
            [b"9", body @ ..] => self.notification = text(body).into(),
            [b"777", b"notify", title, body @ ..] => {
                self.notification = format!("{}: {}", text(&[title]), text(body)).into()
            }
            _ => {
                if !self.follow_colors(params, end) {
                    self.answer_osc(params, end);
                }
            }
        }
    }

    fn hook(&mut self, params: &Params, intermediates: &[u8], _ignore: bool, action: char) {
        self.open_dcs(params, intermediates, action);
    }

    #[inline]
    fn put(&mut self, byte: u8) {
        if let Some(dcs) = &mut self.dcs {
            dcs.push(byte);
        }
    }

    fn unhook(&mut self) {
        self.close_dcs();
        self.has_just_ended_sequence = self.has_done_slow_work;
    }
}

impl Emulator {
    fn next_line(&mut self) {
        self.apply(Operation::CarriageReturn);
        self.apply(Operation::LineFeed);
    }

    /// Takes rows from 1, where a bottom of 0 is the last.
    fn set_scrolling_region(&mut self, top: u16, bottom: u16) {
        let bottom = if bottom == 0 {
            self.size.height
        } else {
            bottom.min(self.size.height)
        };
        if top < bottom {
            self.set_margins(Margins {
                top: top - 1,
                bottom: bottom - 1,
            });
            self.home();
        }
    }

    /// Takes columns from 1, where a right one of 0 is the last.
    fn set_side_margins(&mut self, left: u16, right: u16) {
        let right = if right == 0 {
            self.size.width
        } else {
            right.min(self.size.width)
        };
        if left < right {
            self.set_sides(Some((left - 1, right - 1)));
            self.home();
        }
    }

    fn save_mode(&mut self, mode: u16) {
        if let Some(is_set) = self.private_mode(mode) {
            self.saved_modes
                .insert(mode, (is_set, self.modes.mouse.tracking));
        }
    }

    fn restore_mode(&mut self, mode: u16) {
        match self.saved_modes.get(&mode).copied() {
            Some((_, tracking)) if TRACKING_MODES.contains(&mode) => {
                self.modes.mouse.tracking = tracking
            }
            Some((is_set, _)) => self.set_private_mode(mode, is_set),
            None => {}
        }
    }

    fn set_cursor_shape(&mut self, style: u16) {
        match style {
            0..=2 => self.cursor_shape = CursorShape::Block,
            3 | 4 => self.cursor_shape = CursorShape::Underline,
            5 | 6 => self.cursor_shape = CursorShape::Bar,
            _ => {}
        }
    }

    fn set_kitty_flags(&mut self, prefix: u8, params: &Params) {
        let first = parameter(params, 0);
        let flags = KittyFlags::from_bits_truncate(first as u8);
        self.change_kitty_flags(|stack| match (prefix, parameter(params, 1)) {
            (b'>', _) => stack.push(flags),
            (b'<', _) => stack.pop(first.max(1)),
            (_, 0 | 1) => stack.current = flags,
            (_, 2) => stack.current |= flags,
            (_, 3) => stack.current -= flags,
            _ => {}
        });
    }

    fn set_mode(&mut self, mode: u16, is_set: bool) {
        match mode {
            4 => self.printing.insert = is_set,
            20 => self.modes.newline = is_set,
            _ if is_set => self.ignored.note(Sequence::Csi(signs(b""), mode, 'h')),
            _ => {}
        }
    }

    fn set_private_mode(&mut self, mode: u16, is_set: bool) {
        match (mode, is_set) {
            (1, _) => self.modes.application_cursor = is_set,
            (3, _) if self.allows_column_mode => {
                self.apply(Operation::EraseScreen(Extent::Whole));
                self.home();
            }
            (6, _) => {
                self.origin = is_set;
                self.home();
            }
            (5, _) => self.modes.reverse_video = is_set,
            (7, _) => self.printing.autowrap = is_set,
            (66, _) => self.modes.application_keypad = is_set,
            (1007, _) => self.modes.alternate_scroll = is_set,
            (2031, _) => self.modes.reports_background = is_set,
            (2048, _) => {
                self.modes.reports_size = is_set;
                self.reply(&self.size_notice());
            }
            (25, _) => self.modes.cursor_hidden = !is_set,
            (40, _) => self.allows_column_mode = is_set,
            (45, _) if self.profile.is_modern() => self.wraps_backwards = is_set,
            (69, _) if self.profile.is_modern() => {
                self.allows_sides = is_set;
                self.set_sides(self.sides.filter(|_| is_set));
            }
            (80, _) => self.images.sixel_modes.is_fixed = is_set,
            (8452, _) => self.images.sixel_modes.leaves_cursor_beside = is_set,
            (47 | 1047, true) => self.enter_alternate_screen(Switch::KeepingCursor),
            (47, false) => self.leave_alternate_screen(Switch::KeepingCursor),
            (1047, false) => self.leave_alternate_screen(Switch::Clearing),
            (1004, _) => self.modes.focus_reporting = is_set,
            (1048, true) => self.saved = self.cursor_state(),
            (1048, false) => self.restore_cursor(self.saved),
            (1049, true) => self.enter_alternate_screen(Switch::SavingCursor),
            (1049, false) => self.leave_alternate_screen(Switch::SavingCursor),
            (2004, _) => self.modes.bracketed_paste = is_set,
            (2026, true) => self.begin_update(),
            (2026, false) => self.update = Update::Closed,
            (SGR_PIXELS, _) if !self.profile.is_modern() => {}
            (_, true) if self.private_mode(mode).is_none() => {
                self.ignored.note(Sequence::Csi(signs(b"?"), mode, 'h'))
            }
            (_, true) => self.modes.mouse.turn_on(mode),
            (_, false) => self.modes.mouse.turn_off(mode),
        }
    }
}
