//! What a program has left on that would break the shell after it.

use super::cells::Margins;
use super::emulator::{Emulator, Update};
use super::{Color, CursorShape};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RestoreCheck {
    /// The cursor, the screen, the mouse and pasting.
    Basic,
    /// All that the next program would inherit.
    Everything,
}

impl Emulator {
    /// ConPTY turns focus reporting on by itself, and some of its versions never turn it off.
    pub fn left_on(&self, check: RestoreCheck, is_behind_conpty: bool) -> Vec<&'static str> {
        let Self { modes, pen, .. } = self;
        let mut checks = vec![
            (modes.cursor_hidden, "the cursor is hidden"),
            (
                modes.alternate_screen,
                "the alternate screen is still shown",
            ),
            (modes.mouse.tracking.is_some(), "mouse reporting is on"),
            (modes.bracketed_paste, "bracketed paste is on"),
        ];
        if check == RestoreCheck::Everything {
            checks.extend([
                (
                    self.colors.are_changed(self.profile.background),
                    "the palette or a default colour is changed",
                ),
                (modes.reverse_video, "reverse video is on"),
                (modes.newline, "newline mode is on"),
                (modes.application_keypad, "the application keypad is on"),
                (
                    modes.reports_background,
                    "notices of the colour scheme (mode 2031) are on",
                ),
                (modes.reports_size, "notices of the size (mode 2048) are on"),
                (!modes.kitty.is_empty(), "the kitty keyboard protocol is on"),
                (modes.modify_other_keys > 0, "modifyOtherKeys is on"),
                (
                    modes.focus_reporting && !is_behind_conpty,
                    "focus reporting is on",
                ),
                (modes.application_cursor, "application cursor keys are on"),
                (
                    [pen.fg, pen.bg, pen.underline_color] != [Color::Default; 3],
                    "a colour is left on",
                ),
                (!pen.attributes.is_empty(), "an attribute is left on"),
                (pen.link.is_some(), "a link is left open"),
                (!self.printing.autowrap, "autowrap is off"),
                (
                    self.margins != Margins::of(self.size),
                    "a scrolling region is set",
                ),
                (self.allows_sides, "side margins (mode 69) are on"),
                (self.shows_progress, "a progress bar (OSC 9;4) is shown"),
                (self.origin, "origin mode is on"),
                (self.printing.insert, "insert mode is on"),
                (
                    self.charsets.draws_lines(),
                    "the line-drawing set is selected",
                ),
                (self.cursor_shape == CursorShape::Bar, "the cursor is a bar"),
                (
                    self.cursor_shape == CursorShape::Underline,
                    "the cursor is an underline",
                ),
                (
                    !matches!(self.update, Update::Closed),
                    "a synchronized update is open",
                ),
            ]);
        }
        checks
            .into_iter()
            .filter(|(is_left, _)| *is_left)
            .map(|(_, problem)| problem)
            .collect()
    }
}

#[test]
fn focus_reporting_is_not_the_targets_doing_behind_conpty() {
    use super::{History, Size, Terminal, TerminalKind};
    let mut terminal = Terminal::new(TerminalKind::Modern.into(), Size::DEFAULT, History::Dropped);
    terminal.feed(b"\x1b[?1004h\x1b[?9001h");
    assert_eq!(
        terminal.left_on(RestoreCheck::Everything, false),
        ["focus reporting is on"]
    );
    assert!(terminal.left_on(RestoreCheck::Everything, true).is_empty());
}
