//! What `try` shows of a program at one moment.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::process::ExitStatus;
use crate::run::{Bug, Live, RunError};
use crate::terminal::Frame;

/// A program that waits for input may still wake for a timer, so it is asked more than once.
const PULSES: usize = 5;
const PULSE_PAUSE: Duration = Duration::from_millis(2);

#[derive(Clone, Serialize, Deserialize)]
pub struct Look {
    pub title: String,
    pub frame: Rc<Frame>,
    /// What must not show, by the names of their variables.
    pub secrets: BTreeMap<String, String>,
    pub has_settled: bool,
    pub activity: Activity,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Activity {
    WaitsForInput,
    Busy,
    Suspended,
    /// With what `explore` would find in that ending.
    Gone(ExitStatus, Option<Bug>),
}

impl Activity {
    fn of(live: &mut Live) -> Result<Self, RunError> {
        for _ in 0..PULSES {
            if let Some(status) = live.exit_status() {
                return match live.require_sound_ending() {
                    Ok(()) => Ok(Self::Gone(status, None)),
                    Err(RunError { bug: Some(bug), .. }) => Ok(Self::Gone(status, Some(*bug))),
                    Err(error) => Err(error),
                };
            } else if live.is_suspended() {
                return Ok(Self::Suspended);
            } else if live.pulse().may_listen {
                return Ok(Self::WaitsForInput);
            }
            live.pause(PULSE_PAUSE)?;
        }
        Ok(Self::Busy)
    }
}

impl Look {
    pub(super) fn at(live: &mut Live, title: String, has_settled: bool) -> Result<Self, RunError> {
        let activity = Activity::of(live)?;
        Ok(Self {
            title,
            frame: live.frame().clone(),
            secrets: live.secrets().clone(),
            has_settled,
            activity,
        })
    }

    pub fn is_gone(&self) -> bool {
        matches!(self.activity, Activity::Gone(..))
    }
}
