//! The [`Modes`] that a target can set: those that decide how input is encoded, and those that it should reset.

use super::{KittyFlags, MouseMode};

/// The protocol asks for a bound, and says to drop the oldest entry at it.
const MAX_KITTY_STACK: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modes {
    pub application_cursor: bool,
    pub alternate_screen: bool,
    pub cursor_hidden: bool,
    pub bracketed_paste: bool,
    pub newline: bool,
    pub focus_reporting: bool,
    pub application_keypad: bool,
    pub reverse_video: bool,
    /// Mode 1007: on the alternate screen, the wheel sends arrow keys.
    pub alternate_scroll: bool,
    /// Mode 2031.
    pub reports_background: bool,
    /// Mode 2048.
    pub reports_size: bool,
    pub mouse: MouseMode,
    /// xterm's level, from 0 to 2.
    pub modify_other_keys: u8,
    /// Those of the screen that is shown.
    pub kitty: KittyFlags,
    /// With the kitty flag for all keys, Shift and the like have presses and releases of their own.
    pub reports_modifier_keys: bool,
}

/// One screen's flags of the kitty keyboard protocol.
#[derive(Default)]
pub struct KittyStack {
    pub current: KittyFlags,
    saved: Vec<KittyFlags>,
}

impl KittyStack {
    pub fn push(&mut self, flags: KittyFlags) {
        if self.saved.len() == MAX_KITTY_STACK {
            self.saved.remove(0);
        }
        self.saved.push(std::mem::replace(&mut self.current, flags));
    }

    pub fn pop(&mut self, count: u16) {
        for _ in 0..usize::from(count).min(MAX_KITTY_STACK + 1) {
            self.current = self.saved.pop().unwrap_or_default();
        }
    }
}
