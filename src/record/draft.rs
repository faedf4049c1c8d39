//! A recording as a spec that is still being improved.

use std::time::Duration;

use serde_json::Value;

use super::first_part;
use super::guesses::choices::Choices;
use super::guesses::effects::{self, Circumstances, FileChecks};
use super::guesses::highlights;
use super::guesses::masks::{Baseline, Masking};
use super::guesses::steps::{self, Item};
use super::guesses::{Present, plain_text_of};
use super::{DraftError, Recording, Unsaved};
use crate::files::paths;
use crate::run::Effect;
use crate::spec::{
    Action, Area, Detail, Keys, NewSpec, OUTPUT, RUN_TIMEOUT, Snapshot, Step, TIMEOUT,
};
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
    /// The indexes of a finding's inputs that leave no trace on the mended program.
    pub unnoticed: Vec<usize>,
    /// Those of `--from`, which come before the items.
    first_steps: Vec<Value>,
    items: Vec<(Item, Duration)>,
    snapshot_names: Vec<String>,
}

fn with_margin_ms(time: Duration) -> u64 {
    TIME_MARGIN * time.as_millis() as u64
}

/// A finding may have the very check that the recorder would add.
fn items_of(recording: &Recording, unsaved: &Unsaved, present: &Present) -> Vec<(Item, Duration)> {
    let mut items = steps::items(recording, present);
    items.dedup_by(|later, earlier| match (&earlier.0, &later.0) {
        (Item::Given(index), Item::Expect(anchor)) => {
            unsaved.given_steps[*index] == Step::new(Action::Expect(anchor[0].clone())).to_json()
        }
        _ => false,
    });
    items
}

impl<'a> Draft<'a> {
    pub fn new(recording: &'a Recording, unsaved: &'a Unsaved) -> Self {
        let present = Present::now(recording.ending.has_git);
        let items = items_of(recording, unsaved, &present);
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
        let taken = recording
            .ending
            .arrival
            .as_ref()
            .map(|arrival| arrival.steps());
        let mut draft = Self {
            recording,
            unsaved,
            present,
            masking: Masking::default(),
            files: FileChecks::default(),
            styled: Vec::new(),
            with_other_secrets: recording.secrets().next().map(|_| Vec::new()),
            key_delay_ms: 0,
            settle_ms: None,
            schema: None,
            unnoticed: Vec::new(),
            first_steps: first_part::written_out(
                &taken.unwrap_or_default(),
                paths::parent(&unsaved.path),
            ),
            items,
            snapshot_names: (1..=count).map(name).collect(),
        };
        draft.check_more_than_text(&[]);
        draft
    }

    /// Each with the index of its item, and its name.
    fn snapshots(&self) -> impl Iterator<Item = ((usize, &Frame), &String)> {
        let frames = self
            .items
            .iter()
            .enumerate()
            .filter_map(|(index, (item, _))| match item {
                Item::Snapshot(frame) => Some((index, &**frame)),
                _ => None,
            });
        frames.zip(&self.snapshot_names)
    }

    /// For replays that show what varies.
    pub fn check_only_text(&mut self) {
        (self.masking, self.files, self.styled) = Default::default();
    }

    /// Adds the styles of words, and the files on which the recording and the replays agree.
    pub fn check_more_than_text(&mut self, replayed: &[Vec<Effect>]) {
        self.check_files(replayed);
        let events = self
            .recording
            .events
            .iter()
            .chain([&self.recording.ending.last]);
        let seen: Vec<_> = events.map(|event| &*event.seen).collect();
        let needs_styles = |frame: &Frame| {
            let before = seen
                .windows(2)
                .find(|pair| pair[1] == frame && pair[0] != frame);
            highlights::needs_styles(frame, before.map(|pair| pair[0]))
        };
        self.styled = self
            .snapshots()
            .filter(|((_, frame), _)| needs_styles(frame))
            .map(|(_, name)| name.clone())
            .collect();
    }

    fn check_files(&mut self, replayed: &[Vec<Effect>]) {
        let (ending, unsaved) = (&self.recording.ending, self.unsaved);
        let runs: Vec<_> = [&ending.effects]
            .into_iter()
            .chain(replayed)
            .map(Vec::as_slice)
            .collect();
        let name_for = |path: &str| {
            let readable = path.replace(|character: char| !character.is_alphanumeric(), "-");
            let readable = crate::text::prefix(readable.trim_matches('-'), 100);
            unsaved.free_baseline_name(&format!("file-{readable}"))
        };
        // A recording may also undo what the steps before it did to the files.
        let had_files = ending.had_files
            || ending
                .arrival
                .as_ref()
                .is_some_and(|arrival| arrival.has_changed_files);
        // What a program has made for its own time, such as a lock file, must be gone at its end.
        let has_exited = ending.exit_status.is_some();
        // That nothing has changed cannot be said straight after an input.
        let checks_first_files = had_files && (has_exited || self.recording.ends_on_a_screen());
        let [in_copy, in_home] = ending
            .has_touched
            .map(|has_touched| has_touched && has_exited);
        let taken = ending.arrival.as_ref().map(|arrival| arrival.steps());
        let circumstances = Circumstances {
            with_other_secrets: self.with_other_secrets.as_deref(),
            checks_absence: [in_copy || checks_first_files, in_home],
            choices: Choices::in_events(&self.recording.events, &self.present)
                .with_steps(&taken.unwrap_or_default()),
        };
        self.files = effects::checks(
            &runs,
            &circumstances,
            &mut self.masking,
            &self.present,
            name_for,
        );
    }

    /// Gives up the styles or the file that `step` (from 0) checks. False if it checks neither.
    pub fn check_less(&mut self, step: usize) -> bool {
        let Some(step) = step.checked_sub(self.first_steps.len()) else {
            return false;
        };
        if let Some(index) = step
            .checked_sub(self.items.len())
            .filter(|index| *index < self.files.steps.len())
        {
            self.files.give_up(index);
            return true;
        }
        let styled = self
            .snapshots()
            .find(|((index, _), name)| *index == step && self.styled.contains(name));
        let Some(name) = styled.map(|(_, name)| name.clone()) else {
            return false;
        };
        self.styled.retain(|styled| *styled != name);
        self.masking.cautions.push(format!(
            "The styles of {name} differ from run to run, so only its text is checked."
        ));
        true
    }

    /// Back to the steps as they were recorded, with no masks.
    pub fn start_over(&mut self) {
        self.masking = Masking::default();
        (self.key_delay_ms, self.settle_ms) = (0, None);
        self.items = items_of(self.recording, self.unsaved, &self.present);
        self.check_more_than_text(&[]);
    }

    /// Gives up the matcher at `step` (from 0), and its alternatives that are not on `screen`. False for other steps.
    pub fn refute(&mut self, step: usize, screen: &str) -> bool {
        let item = step
            .checked_sub(self.first_steps.len())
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

    /// Call last. A screen that comes again is compared with the baseline that it has already.
    pub fn share_equal_baselines(&mut self) {
        let baselines = self.baselines().unwrap_or_default();
        let screens = &baselines[..self.snapshot_names.len().min(baselines.len())];
        let is_whole = |baseline: &Baseline| !self.masking.regions.contains_key(&baseline.name);
        for (name, own) in self
            .snapshot_names
            .iter_mut()
            .zip(screens)
            .filter(|(_, own)| is_whole(own))
        {
            let first = screens
                .iter()
                .find(|other| other.text == own.text && is_whole(other));
            name.clone_from(&first.unwrap_or(own).name);
        }
    }

    fn snapshot_named(&self, name: &String) -> Snapshot {
        Snapshot {
            area: self
                .masking
                .regions
                .get(name)
                .cloned()
                .unwrap_or(Area::SCREEN),
            detail: if self.styled.contains(name) {
                Detail::TextAndWordStyles
            } else {
                Detail::Text
            },
            ..Snapshot::named(name.clone())
        }
    }

    fn steps(&self) -> Vec<Value> {
        let mut snapshots = self
            .snapshot_names
            .iter()
            .map(|name| self.snapshot_named(name));
        let arrival = self.recording.ending.arrival.as_ref();
        let step_for = |(item, time): &(Item, Duration)| {
            let mut step = Step::new(match item {
                Item::Given(index) => return Some(self.unsaved.given_steps[*index].clone()),
                Item::Expect(anchor) => Action::Expect(anchor[0].clone()),
                Item::Move { key, times, until } => match until.first() {
                    Some(goal) => Action::KeysUntil(
                        Keys::repeated(*key, Keys::USUAL_TIMES_UNTIL),
                        goal.clone(),
                    ),
                    None => Action::Keys(Keys::repeated(*key, *times)),
                },
                Item::Action(action) => (**action).clone(),
                Item::Snapshot(_) => Action::Snapshot(snapshots.next()?),
            });
            step.on = arrival.and_then(|arrival| arrival.terminal.clone());
            let needed_ms = with_margin_ms(*time);
            if needed_ms > TIMEOUT.default {
                step.timeout = Some(Duration::from_millis(
                    needed_ms.next_multiple_of(1_000).min(TIMEOUT.max),
                ));
            }
            Some(step.to_saved_json())
        };
        let of_files = self
            .files
            .steps
            .iter()
            .map(|state| Step::new(Action::State(state.clone())).to_json());
        let mut steps: Vec<_> = self
            .items
            .iter()
            .filter_map(step_for)
            .chain(of_files)
            .collect();
        for index in &self.unnoticed {
            steps[*index]["audit"] = false.into();
        }
        steps.dedup_by(|later, earlier| later == earlier && !later["snapshot"].is_null());
        steps
    }

    pub fn spec(&self) -> NewSpec {
        let steps = self.steps();
        let inputs: usize = steps
            .iter()
            .map(|step| step["text"].as_str().map_or(1, str::len))
            .sum();
        let waits_ms = self
            .items
            .iter()
            .map(|(_, time)| with_margin_ms(*time) + MAX_STEP_OVERHEAD_MS);
        let arrival = self.recording.ending.arrival.as_ref();
        let given_ms = arrival.map_or(0, |arrival| with_margin_ms(arrival.time));
        let total_ms = given_ms + waits_ms.sum::<u64>() + self.key_delay_ms * inputs as u64;
        NewSpec {
            first_steps: self.first_steps.clone(),
            schema: self.schema.clone(),
            settle_ms: self.settle_ms,
            key_delay_ms: (self.key_delay_ms > 0).then_some(self.key_delay_ms),
            run_timeout_ms: RUN_TIMEOUT.raised_for(total_ms),
            max_output_bytes: OUTPUT.raised_for(TIME_MARGIN * self.recording.ending.output_bytes),
            masks: self.masking.masks.clone(),
            last_steps: steps,
            ..self.unsaved.header.clone()
        }
    }

    pub fn select(&self) -> Selected {
        Selected::from_text(&self.unsaved.path, self.spec().to_text())
    }

    /// The recorded screens and then the files, under the current masks and those of any base.
    pub fn baselines(&self) -> Result<Vec<Baseline>, DraftError> {
        let masks = self.recording.masks_with(self.select().spec?.header.masks);
        let mut all: Vec<Baseline> = Vec::new();
        for ((_, frame), name) in self.snapshots() {
            if all.iter().all(|earlier| earlier.name != *name) {
                all.push(Baseline {
                    name: name.clone(),
                    text: masks.snapshot_of(frame, &self.snapshot_named(name)),
                    height: frame.size.height.into(),
                });
            }
        }
        all.extend(self.files.baselines.iter().map(|file| Baseline {
            name: file.name.clone(),
            text: masks.apply_to_text(&file.text),
            height: 0,
        }));
        Ok(all)
    }
}
