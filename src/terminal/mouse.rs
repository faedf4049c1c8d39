//! Mouse modes, and events in the protocol that the target chose.

use super::{CELL_PIXELS, Key, KeyCode, Modes, Modifiers};

pub(super) const TRACKING_MODES: [u16; 4] = [9, 1000, 1002, 1003];
const UTF8: u16 = 1005;
const SGR: u16 = 1006;
const URXVT: u16 = 1015;
pub(super) const SGR_PIXELS: u16 = 1016;
const ENCODING_MODES: [u16; 4] = [UTF8, SGR, URXVT, SGR_PIXELS];
const RELEASE: u32 = 3;
const MOTION: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum MouseAction {
    Click,
    DoubleClick,
    RightClick,
    Drag,
    ScrollUp,
    ScrollDown,
    Move,
    MiddleClick,
    ScrollLeft,
    ScrollRight,
}

/// Cells are (row, column) from 0.
#[derive(Clone, Copy)]
pub struct MouseEvent {
    pub action: MouseAction,
    pub at: (usize, usize),
    /// Where a drag ends.
    pub to: (usize, usize),
    pub modifiers: Modifiers,
}

impl MouseEvent {
    /// The cells after the first, in a straight line.
    fn path(self) -> Vec<(usize, usize)> {
        let steps = self
            .at
            .0
            .abs_diff(self.to.0)
            .max(self.at.1.abs_diff(self.to.1));
        if steps == 0 {
            return vec![self.to];
        }
        let between = |from: usize, to: usize, step: usize| {
            (from * (steps - step) + to * step + steps / 2) / steps
        };
        (1..=steps)
            .map(|step| {
                (
                    between(self.at.0, self.to.0, step),
                    between(self.at.1, self.to.1, step),
                )
            })
            .collect()
    }

    pub fn encode(self, modes: Modes) -> Result<Vec<u8>, MouseError> {
        let scrolls_with_keys =
            modes.alternate_scroll && modes.alternate_screen && modes.mouse.tracking.is_none();
        match self.action {
            MouseAction::ScrollUp if scrolls_with_keys => {
                Ok(Key::plain(KeyCode::ArrowUp).encode(modes))
            }
            MouseAction::ScrollDown if scrolls_with_keys => {
                Ok(Key::plain(KeyCode::ArrowDown).encode(modes))
            }
            _ => modes.mouse.encode(self),
        }
    }

    fn modifier_bits(self) -> u32 {
        let bits = [
            (Modifiers::SHIFT, 4),
            (Modifiers::ALT, 8),
            (Modifiers::CTRL, 16),
        ];
        bits.into_iter()
            .filter(|(modifier, _)| self.modifiers.contains(*modifier))
            .map(|(_, bit)| bit)
            .sum()
    }
}

impl MouseAction {
    /// Whether the target would hear of it.
    pub fn is_reported_in(self, modes: Modes) -> bool {
        let event = MouseEvent {
            action: self,
            at: (0, 0),
            to: (0, 0),
            modifiers: Modifiers::empty(),
        };
        event.encode(modes).is_ok()
    }

    pub const NAMED: [(&str, Self); 10] = [
        ("click", Self::Click),
        ("double_click", Self::DoubleClick),
        ("right_click", Self::RightClick),
        ("drag", Self::Drag),
        ("scroll_up", Self::ScrollUp),
        ("scroll_down", Self::ScrollDown),
        ("move", Self::Move),
        ("middle_click", Self::MiddleClick),
        ("scroll_left", Self::ScrollLeft),
        ("scroll_right", Self::ScrollRight),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

#[derive(Debug, thiserror::Error)]
pub enum MouseError {
    #[error("the target has not turned mouse reporting on")]
    Off,
    #[error("the target's mouse mode reports only button presses")]
    PressesOnly,
    #[error("the target's mouse mode reports no movement without a button")]
    NoMovement,
    #[error("the target's mouse protocol cannot reach past column 223")]
    OutOfReach,
}

/// The private modes in force, by number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MouseMode {
    pub tracking: Option<u16>,
    /// Of several that are turned on, the last one counts.
    encoding: Option<u16>,
}

fn middle_pixel(cell: usize, cell_pixels: u16) -> u32 {
    cell as u32 * u32::from(cell_pixels) + u32::from(cell_pixels / 2)
}

impl MouseMode {
    pub fn turn_on(&mut self, mode: u16) {
        if TRACKING_MODES.contains(&mode) {
            self.tracking = Some(mode);
        } else if ENCODING_MODES.contains(&mode) {
            self.encoding = Some(mode);
        }
    }

    pub fn turn_off(&mut self, mode: u16) {
        if TRACKING_MODES.contains(&mode) {
            self.tracking = None;
        } else if self.encoding == Some(mode) {
            self.encoding = None;
        }
    }

    /// `None` if it is no mouse mode.
    pub fn is_set(&self, mode: u16) -> Option<bool> {
        let is_known = TRACKING_MODES.contains(&mode) || ENCODING_MODES.contains(&mode);
        is_known.then_some([self.tracking, self.encoding].contains(&Some(mode)))
    }

    fn encode(&self, event: MouseEvent) -> Result<Vec<u8>, MouseError> {
        let MouseEvent { action, at, to, .. } = event;
        let tracking = self.tracking.ok_or(MouseError::Off)?;
        if tracking == 9 && !event.modifiers.is_empty() {
            return Err(MouseError::PressesOnly);
        }
        let click = |button| [(button, at, true), (button, at, false)];
        let events = match action {
            MouseAction::Click => click(0).to_vec(),
            MouseAction::DoubleClick => click(0).repeat(2),
            MouseAction::MiddleClick => click(1).to_vec(),
            MouseAction::RightClick => click(2).to_vec(),
            MouseAction::Move if tracking == 1003 => vec![(MOTION + RELEASE, at, true)],
            MouseAction::Move => return Err(MouseError::NoMovement),
            _ if tracking == 9 => {
                return Err(MouseError::PressesOnly);
            }
            MouseAction::Drag if tracking == 1000 => vec![(0, at, true), (0, to, false)],
            MouseAction::Drag => {
                let moves = event.path().into_iter().map(|cell| (MOTION, cell, true));
                [(0, at, true)]
                    .into_iter()
                    .chain(moves)
                    .chain([(0, to, false)])
                    .collect()
            }
            MouseAction::ScrollUp => vec![(64, at, true)],
            MouseAction::ScrollDown => vec![(65, at, true)],
            MouseAction::ScrollLeft => vec![(66, at, true)],
            MouseAction::ScrollRight => vec![(67, at, true)],
        };
        let mut bytes = Vec::new();
        for (button, (row, col), pressed) in
            events.into_iter().filter(|event| event.2 || tracking != 9)
        {
            let (x, y) = match self.encoding {
                Some(SGR_PIXELS) => (
                    middle_pixel(col, CELL_PIXELS.width),
                    middle_pixel(row, CELL_PIXELS.height),
                ),
                _ => (col as u32 + 1, row as u32 + 1),
            };
            let legacy_button = if pressed { button } else { RELEASE } + event.modifier_bits();
            let button = button + event.modifier_bits();
            if matches!(self.encoding, Some(SGR | SGR_PIXELS)) {
                bytes.extend(
                    format!("\x1b[<{button};{x};{y}{}", if pressed { 'M' } else { 'm' }).bytes(),
                );
            } else if self.encoding == Some(URXVT) {
                bytes.extend(format!("\x1b[{};{x};{y}M", legacy_button + 32).bytes());
            } else {
                bytes.extend(b"\x1b[M");
                for value in [legacy_button + 32, x + 32, y + 32] {
                    match char::from_u32(value) {
                        Some(character) if self.encoding == Some(UTF8) => {
                            bytes.extend(character.to_string().bytes())
                        }
                        _ => bytes.push(value.try_into().map_err(|_| MouseError::OutOfReach)?),
                    }
                }
            }
        }
        Ok(bytes)
    }
}
