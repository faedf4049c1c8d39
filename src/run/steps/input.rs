//! The steps that send something to the target. Each waits for its reader first, and is encoded only then, when the
//! target has set its modes.

use std::time::Duration;

use super::Attempt;
use crate::run::waits::Next;
use crate::run::{RunError, Session};
use crate::screen;
use crate::spec::{Doubt, Mouse, Place, index_of};
use crate::terminal::{Frame, Key, Modes, MouseError, Size, encode_paste};

const REDRAW_TIME: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
enum AimError {
    #[error("the text to point at was not on the screen")]
    NoMatch,
    #[error("the text to point at had more than one match; narrow it with a region")]
    SeveralMatches,
    #[error(transparent)]
    Protocol(#[from] MouseError),
}

impl Attempt<'_> {
    fn send(&mut self, encode: impl FnOnce(Modes) -> Vec<u8>) -> Result<(), RunError> {
        self.session.pace(self.deadline)?;
        let input = encode(self.session.modes());
        self.session.send(&input, self.deadline)
    }

    pub(super) fn type_text(&mut self, text: &str) -> Result<(), RunError> {
        self.send(|_| text.into())
    }

    pub(super) fn press(&mut self, key: Key) -> Result<(), RunError> {
        self.send(|modes| key.encode(modes))?;
        self.doubt = key.sent_as(self.session.modes()).map(|plain| Doubt::ChordSentAs { chord: key, plain });
        Ok(())
    }

    pub(super) fn paste(&mut self, text: &str) -> Result<(), RunError> {
        self.send(|modes| encode_paste(text, modes))
    }

    pub(super) fn signal(&mut self, name: &str) -> Result<(), RunError> {
        self.session.pace(self.deadline)?;
        self.session.signal(name)
    }

    pub(super) fn resize(&mut self, size: Size) -> Result<(), RunError> {
        self.session.pace(self.deadline)?;
        self.session.resize(size)
    }

    pub(super) fn wait_for_redraw(&mut self) -> Result<(), RunError> {
        let resize = self.session.display().last_input().clone();
        let waited = self.session.wait_until(self.deadline, |session| session.output_bytes() > resize.output_bytes)?;
        self.require(waited, "no output followed the resize")?;
        let redrawn_at = resize.at + REDRAW_TIME;
        self.session.wait(|_, now| if now >= redrawn_at { Next::Done(()) } else { Next::WakeAt(redrawn_at) })
    }

    /// Waits until the mouse is on and each place is in exactly one spot.
    pub(super) fn use_mouse(&mut self, mouse: &Mouse) -> Result<(), RunError> {
        loop {
            // Also after a wait: what has only just been drawn may not be listening yet.
            self.session.pace(self.deadline)?;
            let mut obstacle = match aim(mouse, self.session) {
                Ok(event) => return self.session.send(&event, self.deadline),
                Err(obstacle) => obstacle,
            };
            let waited = self.session.wait_until(self.deadline, |session| match aim(mouse, session) {
                Ok(_) => true,
                Err(latest) => {
                    obstacle = latest;
                    false
                }
            })?;
            self.require(waited, obstacle)?;
        }
    }
}

fn aim(mouse: &Mouse, session: &Session) -> Result<Vec<u8>, AimError> {
    let at = locate(&mouse.at, session.frame())?;
    let to = match &mouse.to {
        Some(to) => locate(to, session.frame())?,
        None => at,
    };
    Ok(session.modes().mouse.encode(mouse.action, at, to)?)
}

/// Row and column on the screen, from 0. Text is hit in its middle.
fn locate(place: &Place, frame: &Frame) -> Result<(usize, usize), AimError> {
    match place {
        Place::Cell { row, col } => {
            Ok((index_of(*row, frame.size.height.into()) as usize, index_of(*col, frame.size.width.into()) as usize))
        }
        Place::Text(search) => match screen::find(frame, search, 2).as_slice() {
            [cells] if !cells.is_empty() => {
                let (row, col) = cells[(cells.len() - 1) / 2];
                Ok((row - frame.history_len(), col))
            }
            [_, _] => Err(AimError::SeveralMatches),
            _ => Err(AimError::NoMatch),
        },
    }
}
