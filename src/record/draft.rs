//! A recording as a spec that is still being improved.

use std::rc::Rc;
use std::time::Duration;

use super::first_part::{self, GivenStep};
use super::guesses::effects::{self, FileChecks};
use super::guesses::highlights;
use super::guesses::masks::{Baseline, Masking};
use super::guesses::steps::{self, Item};
use super::guesses::{Present, plain_text_of};
use super::{DraftError, Recording, Unsaved};
use crate::run::Effect;
use crate::screen::Masks;
use crate::spec::Detail;
use crate::spec::{Action, Area, Keys, NewSpec, OUTPUT, RUN_TIMEOUT, Snapshot, Step, TIMEOUT};
use crate::suite::Selected;
use crate::terminal::Frame;

/// A step may take this many times longer than it did while recording.
const TIME_MARGIN: u64 = 3;
/// Pacing or a settle window.
const MAX_STEP_OVERHEAD_MS: u64 = 300;

pub struct Draft<'a> {
    pub recording: &'a Recording,
    pub unsaved: &'a Unsaved,
    pub present: Present,
    pub masking: Masking,
    pub files: FileChecks,
    /// The names of the snapshots that keep their styles.
    styled: Vec<String>,
    /// If the program was given secrets: its effects with others in their place, as far as they are known.
    pub with_other_secrets: Option<Vec<Effect>>,
    pub key_delay_ms: u64,
    /// Written out, if the program needs its windows in full.
    pub settle_ms: Option<u64>,
    pub schema: Option<String>,
    /// Steps of `--from` that did not hold in a replay.
    pub left_out: Vec<String>,
    /// Those of `--from`, which come before the items.
    given: Vec<GivenStep>,
    items: Vec<(Item, Duration)>,
    snapshot_names: Vec<String>,
}

fn with_margin_ms(time: Duration) -> u64 {
    TIME_MARGIN * time.as_millis() as u64
}

impl<'a> Draft<'a> {
    pub fn new(recording: &'a Recording, unsaved: &'a Unsaved) -> Self {
        let present = Present {
            time: chrono::Utc::now(),
            machine: crate::host::machine_name(),
            has_git: recording.ending.has_git,
        };
        let items = steps::items(recording, &present);
        let count = items
            .iter()
            .filter(|(item, _)| matches!(item, Item::Snapshot(_)))
            .count();
        let name = |number: usize| {
            let label = if number == count {
                "end".into()
            } else {
                number.to_string()
            };
            unsaved.free_baseline_name(&label)
        };
        let snapshot_names = (1..=count).map(name).collect();
        let arrival = recording.ending.arrival.as_ref();
        let given = arrival.map(|arrival| first_part::steps(arrival, unsaved));
        let (masking, files) = Default::default();
        let mut draft = Self {
            recording,
            unsaved,
            present,
            masking,
            files,
            styled: Vec::new(),
            with_other_secrets: recording.secrets().next().map(|_| Vec::new()),
            key_delay_ms: 0,
            settle_ms: None,
            left_out: Vec::new(),
            schema: None,
            given: given.unwrap_or_default(),
            items,
            snapshot_names,
        };
        draft.check_more_than_text(&[]);
        draft
    }

    /// For replays that show what varies.
    pub fn check_only_text(&mut self) {
        (self.masking, self.files, self.styled) = Default::default();
    }

    /// Adds the styles of selections, and the files on which the recording and the replays agree.
    pub fn check_more_than_text(&mut self, replayed: &[Vec<Effect>]) {
        let runs: Vec<_> = [&self.recording.ending.effects]
            .into_iter()
            .chain(replayed)
            .map(Vec::as_slice)
            .collect();
        let unsaved = self.unsaved;
        let name_for = |path: &str| {
            let readable = path.replace(|character: char| !character.is_alphanumeric(), "-");
            let readable = crate::text::prefix(readable.trim_matches('-'), 100);
            unsaved.free_baseline_name(&format!("file-{readable}"))
        };
        let ending = &self.recording.ending;
        // A recording may also undo what the steps before it did to the files.
        let had_files = ending.had_files
            || ending
                .arrival
                .as_ref()
                .is_some_and(|arrival| arrival.has_changed_files);
        // That nothing has changed cannot be said straight after an input.
        let ends_in_a_check = ending.exit_status.is_some() || self.recording.ends_on_a_screen();
        self.files = effects::checks(
            &runs,
            self.with_other_secrets.as_deref(),
            had_files && ends_in_a_check,
            &mut self.masking,
            &self.present,
            name_for,
        );

        let seen: Vec<_> = self
            .recording
            .events
            .iter()
            .chain([&self.recording.ending.last])
            .map(|event| &event.seen)
            .collect();
        let moving: Vec<_> = seen
            .windows(2)
            .flat_map(|pair| highlights::moved(pair[0], pair[1]))
            .collect();
        let frames = self.items.iter().filter_map(|(item, _)| {
            if let Item::Snapshot(frame) = item {
                Some(frame)
            } else {
                None
            }
        });
        let has_lost_a_style = |frame: &Rc<Frame>| {
            seen.windows(2)
                .any(|pair| pair[1] == frame && !highlights::moved(pair[0], frame).is_empty())
        };
        let with_selection = frames.zip(&self.snapshot_names).filter(|(frame, _)| {
            highlights::has_selection(frame, &moving) || has_lost_a_style(frame)
        });
        self.styled = with_selection.map(|(_, name)| name.clone()).collect();
    }

    /// Gives up the styles or the file that `step` (from 0) checks. False if it checks neither.
    pub fn check_less(&mut self, step: usize) -> bool {
        let Some(step) = step.checked_sub(self.given.len()) else {
            return self.leave_comparison_to_its_spec(step);
        };
        if let Some(index) = step
            .checked_sub(self.items.len())
            .filter(|index| *index < self.files.steps.len())
        {
            self.files.give_up(index);
            return true;
        }
        let Some(Step {
            action:
                Action::Snapshot(Snapshot {
                    name,
                    detail: Detail::TextAndStyles,
                    ..
                }),
            ..
        }) = self.steps().into_iter().nth(step)
        else {
            return false;
        };
        self.styled.retain(|styled| *styled != name);
        self.masking.cautions.push(format!(
            "The styles of {name} differ from run to run, so only its text is checked."
        ));
        true
    }

    /// For a copied baseline that the new masks do not fit.
    fn leave_comparison_to_its_spec(&mut self, step: usize) -> bool {
        if !self.given[step].only_compares {
            return false;
        }
        let written = crate::text::json_on_one_line(&self.given.remove(step).json);
        self.left_out.push(written);
        true
    }

    /// Back to the steps as they were recorded, with no masks.
    pub fn start_over(&mut self) {
        self.masking = Masking::default();
        (self.key_delay_ms, self.settle_ms) = (0, None);
        self.items = steps::items(self.recording, &self.present);
        self.check_more_than_text(&[]);
    }

    /// Gives up the matcher at `step` (from 0), and its alternatives that are not on `screen`. False for other steps.
    pub fn refute(&mut self, step: usize, screen: &str) -> bool {
        let item = step
            .checked_sub(self.given.len())
            .and_then(|index| self.items.get_mut(index));
        let Some((Item::Expect(anchor) | Item::Move { until: anchor, .. }, _)) = item else {
            return false;
        };
        if anchor.is_empty() {
            return false;
        }
        anchor.remove(0);
        anchor.retain(|matcher| plain_text_of(matcher).is_none_or(|text| screen.contains(text)));
        self.items
            .retain(|(item, _)| !matches!(item, Item::Expect(anchor) if anchor.is_empty()));
        true
    }

    fn steps(&self) -> Vec<Step> {
        let mut names = self.snapshot_names.iter();
        let arrival = self.recording.ending.arrival.as_ref();
        let step_for = |(item, time): &(Item, Duration)| {
            let action = match item {
                Item::Expect(anchor) => Action::Expect(anchor[0].clone()),
                Item::Move { key, times, until } => match until.first() {
                    Some(goal) => Action::KeysUntil(
                        Keys::repeated(*key, Keys::USUAL_TIMES_UNTIL),
                        goal.clone(),
                    ),
                    None => Action::Keys(Keys::repeated(*key, *times)),
                },
                Item::Action(action) => (**action).clone(),
                Item::Snapshot(_) => {
                    let name = names.next().cloned().unwrap_or_default();
                    let area = self
                        .masking
                        .regions
                        .get(&name)
                        .cloned()
                        .unwrap_or(Area::SCREEN);
                    let detail = if self.styled.contains(&name) {
                        Detail::TextAndStyles
                    } else {
                        Detail::Text
                    };
                    Action::Snapshot(Snapshot {
                        area,
                        detail,
                        ..Snapshot::named(name)
                    })
                }
            };
            let mut step = Step::new(action);
            step.on = arrival.and_then(|arrival| arrival.terminal.clone());
            let needed_ms = with_margin_ms(*time);
            if needed_ms > TIMEOUT.default {
                step.timeout = Some(Duration::from_millis(
                    needed_ms.next_multiple_of(1_000).min(TIMEOUT.max),
                ));
            }
            step
        };
        let of_files = self
            .files
            .steps
            .iter()
            .map(|state| Step::new(Action::State(state.clone())));
        self.items.iter().map(step_for).chain(of_files).collect()
    }

    pub fn spec(&self) -> NewSpec {
        let steps = self.steps();
        let inputs_of = |step: &Step| {
            if let Action::Text(text) = &step.action {
                text.len()
            } else {
                1
            }
        };
        let inputs: usize = steps.iter().map(inputs_of).sum();
        let waits_ms = self
            .items
            .iter()
            .map(|(_, time)| with_margin_ms(*time) + MAX_STEP_OVERHEAD_MS);
        let arrival = self.recording.ending.arrival.as_ref();
        let given_ms = arrival.map_or(0, |arrival| with_margin_ms(arrival.time));
        let total_ms = given_ms + waits_ms.sum::<u64>() + self.key_delay_ms * inputs as u64;
        NewSpec {
            first_steps: self.given.iter().map(|step| step.json.clone()).collect(),
            schema: self.schema.clone(),
            settle_ms: self.settle_ms,
            key_delay_ms: (self.key_delay_ms > 0).then_some(self.key_delay_ms),
            run_timeout_ms: RUN_TIMEOUT.raised_for(total_ms),
            max_output_bytes: OUTPUT.raised_for(TIME_MARGIN * self.recording.ending.output_bytes),
            masks: self.masking.masks.clone(),
            steps,
            ..self.unsaved.header.clone()
        }
    }

    pub fn select(&self) -> Selected {
        Selected::from_text(&self.unsaved.path, self.spec().to_text())
    }

    /// All that the spec needs.
    pub fn baselines(&self) -> Result<Vec<Baseline>, DraftError> {
        let new_masks = Masks::new(self.masking.masks.clone(), []);
        let copies = self.given.iter().flat_map(|step| &step.baselines);
        let mut all = self.recorded_baselines()?;
        all.extend(copies.map(|copy| Baseline {
            name: copy.name.clone(),
            text: new_masks.apply_to_text(&copy.text),
            height: 0,
        }));
        Ok(all)
    }

    /// The recorded screens and files under the current masks, and those of any base.
    pub fn recorded_baselines(&self) -> Result<Vec<Baseline>, DraftError> {
        let spec = self.select().spec?;
        let masks = self.recording.masks_with(spec.header.masks.clone());
        let render = |((item, _), step): (&(Item, Duration), &Step)| match (item, &step.action) {
            (Item::Snapshot(frame), Action::Snapshot(snapshot)) => Some(Baseline {
                name: snapshot.name.clone(),
                text: masks.snapshot_of(frame, snapshot),
                height: frame.size.height.into(),
            }),
            _ => None,
        };
        let of_file = |file: &Baseline| Baseline {
            name: file.name.clone(),
            text: masks.apply_to_text(&file.text),
            height: 0,
        };
        Ok(self
            .items
            .iter()
            .zip(&spec.steps[self.given.len()..])
            .filter_map(render)
            .chain(self.files.baselines.iter().map(of_file))
            .collect())
    }
}
