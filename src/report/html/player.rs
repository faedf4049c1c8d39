//! The screen of each step, from a trace. A [`Player`] has a [`Stop`] for each, and for what followed the last.

use std::collections::HashMap;
use std::time::Instant;

use maud::{Markup, PreEscaped, html};

use super::{Budget, grid};
use crate::picture::Palette;
use crate::report::{Beside, Case};
use crate::results::Status;
use crate::run::observers::trace::{self, MAX_TRACE_BYTES, Replay};
use crate::run::observers::{self, Cells};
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
    /// Its stops are the inputs of a finding, and not steps.
    pub is_a_walk: bool,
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

impl Player {
    fn empty(palette: Palette) -> Self {
        Self {
            stops: Vec::new(),
            is_a_walk: false,
            frames: HashMap::new(),
            palette,
            bytes: 0,
        }
    }

    fn of_walk(walk: &[crate::report::Stop], budget: &mut Budget) -> Result<Self, NoPlayer> {
        let mut player = Self {
            is_a_walk: true,
            ..Self::empty(Palette::new(Default::default()))
        };
        for stop in walk {
            let Some(Beside {
                screen,
                names,
                marks,
            }) = &stop.beside
            else {
                player.add(None, &stop.caption, &stop.screen, &[])?;
                continue;
            };
            let pair = html! {
                div.pair { @for (side, frame) in [screen, &stop.screen].into_iter().enumerate() {
                    div { p { (escape_line(&names[side])) } (grid::of_frame(frame, player.palette, &marks[side])) }
                } }
            };
            player.add_markup(
                None,
                &format!("{} · {}", stop.caption, stop.screen.size),
                pair,
            )?;
        }
        player.stops[walk.len() - 1].is_first_shown = true;
        budget.bytes = budget
            .bytes
            .checked_sub(player.bytes)
            .ok_or(NoPlayer::TooLarge)?;
        Ok(player)
    }

    pub fn new(case: Case, budget: &mut Budget) -> Result<Self, NoPlayer> {
        if let Some(story) = case
            .details
            .story
            .as_ref()
            .filter(|story| !story.walk.is_empty())
        {
            return Self::of_walk(&story.walk, budget);
        }
        let Replay {
            profile,
            notes,
            at_markers,
            at_end,
            last_alternate,
        } = replay(case, budget)?;
        let mut player = Self::empty(Palette::new(profile.background));
        let steps = case
            .result
            .all_steps()
            .enumerate()
            .skip(case.result.setup.len());
        let with_lateness: Vec<_> = (1..)
            .zip(&at_markers)
            .map(|(number, frame)| (frame, notes.late.contains(&number)))
            .collect();
        for (((index, (number, step)), frame), is_doubtful) in steps
            .zip(&at_markers)
            .zip(observers::doubtful(&with_lateness))
        {
            let terminal = case
                .details
                .steps
                .get(index)
                .and_then(|step| step.terminal.as_ref());
            let place = terminal.map_or(String::new(), |name| format!("on {name}, "));
            let label = place + &shorten(&case.step_label(index, step), MAX_CAPTION_BYTES);
            let doubt = if is_doubtful {
                format!(" ({})", observers::DOUBT)
            } else {
                String::new()
            };
            let changed = notes
                .differing
                .get(&step.number)
                .map_or(&[][..], Vec::as_slice);
            player.add(
                Some(number),
                &format!("After {number}: {label}{doubt}"),
                frame,
                changed,
            )?;
        }
        let failed = case.result.failed_step().map(|(number, _)| number);
        let at_failure = player.stops.iter().position(|stop| stop.step == failed);
        if at_markers
            .last()
            .is_none_or(|last| !last.has_same_text(&at_end))
        {
            player.add(None, "At the end", &at_end, &[])?;
        }
        let mut shown = at_failure.unwrap_or(player.stops.len() - 1);
        let last_alternate = last_alternate.filter(|alternate| !alternate.is_blank());
        let has_alternate = last_alternate.is_some();
        if let Some(alternate) = last_alternate {
            player.add(None, "Before it left the alternate screen", &alternate, &[])?;
            if at_markers.get(shown).unwrap_or(&at_end).is_blank() {
                shown = player.stops.len() - 1;
            }
        }
        if at_failure.is_none() && at_end.is_blank() && !has_alternate {
            shown = at_markers
                .iter()
                .rposition(|frame| !frame.is_blank())
                .unwrap_or(shown);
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
        changed: &[Cells],
    ) -> Result<(), NoPlayer> {
        self.add_markup(
            step,
            &format!("{caption} · {}", frame.size),
            grid::of_frame(frame, self.palette, changed),
        )
    }

    fn add_markup(
        &mut self,
        step: Option<StepNumber>,
        caption: &str,
        markup: Markup,
    ) -> Result<(), NoPlayer> {
        let (markup, next) = (markup.0, self.frames.len());
        let length = markup.len();
        let index = *self.frames.entry(markup).or_insert(next);
        self.bytes += if index == next { length } else { 0 };
        let caption = escape_line(caption);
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
