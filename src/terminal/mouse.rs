//! Mouse modes, and events in the protocol that the target chose.

const TRACKING_MODES: [u16; 4] = [9, 1000, 1002, 1003];
const UTF8: u16 = 1005;
const SGR: u16 = 1006;
const URXVT: u16 = 1015;
const ENCODING_MODES: [u16; 3] = [UTF8, SGR, URXVT];
const RELEASE: u32 = 3;
const MOTION: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum MouseAction {
    Click,
    DoubleClick,
    RightClick,
    Drag,
    ScrollUp,
    ScrollDown,
}

impl MouseAction {
    pub const NAMED: [(&str, Self); 6] = [
        ("click", Self::Click),
        ("double_click", Self::DoubleClick),
        ("right_click", Self::RightClick),
        ("drag", Self::Drag),
        ("scroll_up", Self::ScrollUp),
        ("scroll_down", Self::ScrollDown),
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

    /// Takes cells as (row, column) from 0; `to` is where a drag ends.
    pub fn encode(
        &self,
        action: MouseAction,
        at: (usize, usize),
        to: (usize, usize),
    ) -> Result<Vec<u8>, MouseError> {
        let tracking = self.tracking.ok_or(MouseError::Off)?;
        let click = |button| [(button, at, true), (button, at, false)];
        let events = match action {
            MouseAction::Click => click(0).to_vec(),
            MouseAction::DoubleClick => click(0).repeat(2),
            MouseAction::RightClick => click(2).to_vec(),
            MouseAction::Drag | MouseAction::ScrollUp | MouseAction::ScrollDown
                if tracking == 9 =>
            {
                return Err(MouseError::PressesOnly);
            }
            MouseAction::Drag if tracking == 1000 => vec![(0, at, true), (0, to, false)],
            MouseAction::Drag => vec![(0, at, true), (MOTION, to, true), (0, to, false)],
            MouseAction::ScrollUp => vec![(64, at, true)],
            MouseAction::ScrollDown => vec![(65, at, true)],
        };
        let mut bytes = Vec::new();
        for (button, (row, col), pressed) in
            events.into_iter().filter(|event| event.2 || tracking != 9)
        {
            let (x, y) = (col as u32 + 1, row as u32 + 1);
            let legacy_button = if pressed { button } else { RELEASE };
            if self.encoding == Some(SGR) {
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
