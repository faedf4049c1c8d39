//! The screen of each step, from a trace. A [`Player`] has a [`Stop`] for each, and for what followed the last.

use std::collections::HashMap;
use std::time::Instant;

use maud::{Markup, PreEscaped, html};

use super::{Budget, diff, grid};
use crate::picture::Palette;
use crate::report::{Attachment, Case};
use crate::results::Status;
use crate::run::observers::trace::{self, MAX_TRACE_BYTES, Replay};
use crate::spec::StepNumber;
use crate::terminal::Frame;
use crate::text::{escape_line, shorten};

const MAX_BYTES_PER_TRACE: usize = 4 << 20;
const MAX_CAPTION_BYTES: usize = 70;

#[derive(Debug, thiserror::Error)]
pub enum NoPlayer {
    #[error("There are no screens, because the target was never launched.")]
    NotLaunched,
    #[error("The screens of its steps are not kept, because the spec has a secret.")]
    Secrets,
    #[error("To see the screen of each step, run with {0}.")]
    NotTraced(&'static str),
    #[error("The screens of its steps are missing, because its trace cannot be read.")]
    Unreadable,
    #[error(
        "The screens of its steps are left out to keep this page small. Its .cast file has them."
    )]
    TooLarge,
}

pub struct Stop {
    pub step: Option<StepNumber>,
    pub caption: String,
    /// An index into the player's frames.
    pub frame: usize,
    pub is_first_shown: bool,
}

pub struct Player {
    pub stops: Vec<Stop>,
    /// Each distinct one, with its index.
    frames: HashMap<String, usize>,
    palette: Palette,
    bytes: usize,
}

fn replay(case: Case, budget: &Budget) -> Result<Replay, NoPlayer> {
    let not_traced = NoPlayer::NotTraced(if case.result.status == Status::Passed {
        "--trace=all"
    } else {
        "--trace"
    });
    let has_taken_steps = case
        .result
        .steps
        .first()
        .is_some_and(|step| step.status != crate::results::StepStatus::NotRun);
    let file = match &case.details.trace {
        _ if !has_taken_steps => return Err(NoPlayer::NotLaunched),
        _ if case.details.has_secrets => return Err(NoPlayer::Secrets),
        None => return Err(not_traced),
        Some(_) if budget.bytes <= MAX_BYTES_PER_TRACE || Instant::now() >= budget.replay_until => {
            return Err(NoPlayer::TooLarge);
        }
        Some(file) => file,
    };
    match file.read(MAX_TRACE_BYTES) {
        Ok(cast) => trace::replay(&cast, budget.replay_until, case.result.steps.len())
            .ok_or(NoPlayer::Unreadable),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Err(not_traced),
        Err(_) => Err(NoPlayer::Unreadable),
    }
}

fn diff_at<'a>(case: Case<'a>, number: StepNumber) -> Option<&'a str> {
    match &case.details.diff {
        Attachment::Text(text)
            if case
                .result
                .failed_step()
                .is_some_and(|(failed, _)| failed == number) =>
        {
            Some(text)
        }
        _ => case
            .details
            .later_diffs
            .iter()
            .find(|later| later.step == number.to_string())
            .map(|later| later.text.as_str()),
    }
}

impl Player {
    pub fn new(case: Case, budget: &mut Budget) -> Result<Self, NoPlayer> {
        let Replay {
            profile,
            at_markers,
            at_end,
            last_alternate,
        } = replay(case, budget)?;
        let mut player = Self {
            stops: Vec::new(),
            frames: HashMap::new(),
            palette: Palette::new(profile.background),
            bytes: 0,
        };
        let steps = case
            .result
            .all_steps()
            .enumerate()
            .skip(case.result.setup.len());
        for ((index, (number, step)), frame) in steps.zip(&at_markers) {
            let label = shorten(&case.step_label(index, step), MAX_CAPTION_BYTES);
            player.add(
                Some(number),
                &format!("After {number}: {label}"),
                frame,
                diff_at(case, number),
            )?;
        }
        let failed = case.result.failed_step().map(|(number, _)| number);
        let at_failure = player.stops.iter().position(|stop| stop.step == failed);
        if at_markers
            .last()
            .is_none_or(|last| !last.has_same_text(&at_end))
        {
            player.add(None, "At the end", &at_end, None)?;
        }
        let mut shown = at_failure.unwrap_or(player.stops.len() - 1);
        if let Some(alternate) = last_alternate.filter(|alternate| !alternate.is_blank()) {
            player.add(
                None,
                "Before it left the alternate screen",
                &alternate,
                None,
            )?;
            if at_markers.get(shown).unwrap_or(&at_end).is_blank() {
                shown = player.stops.len() - 1;
            }
        }
        player.stops[shown].is_first_shown = true;
        budget.bytes -= player.bytes;
        Ok(player)
    }

    fn add(
        &mut self,
        step: Option<StepNumber>,
        caption: &str,
        frame: &Frame,
        diff: Option<&str>,
    ) -> Result<(), NoPlayer> {
        let changed = diff
            .map(|diff| diff::changed_cells(diff, frame))
            .unwrap_or_default();
        let (markup, next) = (
            grid::of_frame(frame, self.palette, &changed).0,
            self.frames.len(),
        );
        let length = markup.len();
        let index = *self.frames.entry(markup).or_insert(next);
        self.bytes += if index == next { length } else { 0 };
        let caption = escape_line(&format!("{caption} · {}", frame.size));
        self.stops.push(Stop {
            step,
            caption,
            frame: index,
            is_first_shown: false,
        });
        // Half a run would end on a screen that is not the failing one.
        if self.bytes > MAX_BYTES_PER_TRACE {
            Err(NoPlayer::TooLarge)
        } else {
            Ok(())
        }
    }

    pub fn render(&self) -> Markup {
        let mut frames: Vec<_> = self.frames.iter().collect();
        frames.sort_by_key(|(_, index)| **index);
        html! {
            @for shown in self.stops.iter().filter(|stop| stop.is_first_shown) {
                figure.player {
                    figcaption { span.caption aria-live="polite" { (shown.caption) } }
                    div.terminal tabindex="0" style={ "--screen:" (self.palette.paper) ";--ink:" (self.palette.ink) } {
                        @for (markup, index) in &frames { div.frame hidden[**index != shown.frame] { (PreEscaped(markup)) } }
                    }
                }
            }
        }
    }
}
