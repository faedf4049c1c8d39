//! A worker's comparing. Each launch of its search is played again on the old build, and what is new on both.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::News;
use super::causes::Group;
use super::change::Change;
use super::clues::Moment;
use super::decide;
use super::knowledge::{Knowledge, Lesson, Reading};
use super::tape::{self, Tape};
use crate::explore::job::Update;
use crate::explore::search::driver::Driver;
use crate::explore::start::Root;
use crate::explore::trial::{Trials, one_by_one};
use crate::explore::way::{Inputs, Way};
use crate::input::Input;

/// A program is watched for late drawing for this many inputs, and in one launch of so many afterwards.
const FIRST_WINDOWS: usize = 40;
const LAUNCHES_PER_CHECK: u32 = 25;
/// The window is long enough for all but one of this many inputs.
const RARE: usize = 40;
const MAX_CHANGES: usize = 60;
const SHORT_WAYS: [usize; 2] = [3, 10];

#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    /// Of all screens that were compared, or that could not be.
    pub rows: usize,
    pub unsteady_rows: usize,
    /// For the name of each cause, the screens that show it.
    pub screens: BTreeMap<String, BTreeSet<u64>>,
}

#[derive(Default)]
pub struct Watch {
    /// Each change is proven at once, since the search is to end after some.
    confirms: bool,
    pub knowledge: Knowledge,
    pub tally: Tally,
    shortest: BTreeMap<String, usize>,
    launches: u32,
    /// How late the program has drawn after each input that was watched, the latest first.
    delays: Vec<Duration>,
}

pub fn moment<'a>(tapes: [&'a Tape; 2], inputs: &'a [Rc<Input>], root: &'a Root) -> Moment<'a> {
    Moment {
        tapes,
        inputs,
        own_paths: &root.plan.options.own_paths,
    }
}

/// The first moment with a cause that `is_wanted`, unless the builds have parted before it.
pub fn first_news<'a>(
    knowledge: &Knowledge,
    whole: Moment<'a>,
    root: &Root,
    is_wanted: impl Fn(&Group) -> bool,
) -> Option<(Moment<'a>, Vec<Group>)> {
    for moment in whole.all_up_to() {
        let Reading {
            mut news, is_last, ..
        } = knowledge.read(moment, root.header.size);
        news.retain(&is_wanted);
        if !news.is_empty() {
            return Some((moment, news));
        } else if is_last {
            break;
        }
    }
    None
}

pub fn play_both(trials: &mut Trials, inputs: &[Rc<Input>], window: Duration) -> Option<[Tape; 2]> {
    let root = trials.root;
    Some([
        tape::play_slowly(trials, root.old.as_deref()?, inputs, window)?,
        tape::play_slowly(trials, root, inputs, window)?,
    ])
}

fn used_rows(moment: Moment) -> usize {
    moment.shots()[1]
        .raw
        .rows
        .iter()
        .filter(|row| !row.text().is_empty())
        .count()
}

impl Watch {
    pub fn new(confirms: bool) -> Self {
        Self {
            confirms,
            ..Self::default()
        }
    }

    pub fn new_tape(&mut self) -> Tape {
        self.launches += 1;
        if self.delays.len() < FIRST_WINDOWS || self.launches.is_multiple_of(LAUNCHES_PER_CHECK) {
            return Tape::new(tape::CAREFUL);
        }
        Tape::new((self.delays[self.delays.len() / RARE] * 2).min(tape::CAREFUL))
    }

    fn share(&mut self, lesson: Lesson, trials: &Trials) {
        self.knowledge.learn(&lesson);
        trials.runner.tell(Update::Compared(News::Learnt(lesson)));
    }

    /// What only adds to a known cause needs no proof.
    fn read(&mut self, moment: Moment, trials: &Trials) -> Reading {
        let mut reading = self.knowledge.read(moment, trials.root.header.size);
        for group in std::mem::take(&mut reading.news) {
            match self.knowledge.kin_of(&group.cause) {
                Some(kin) => _ = reading.known.insert(kin.name.clone()),
                None if self.shortest.len() < MAX_CHANGES => reading.news.push(group),
                None => reading.is_last = true,
            }
        }
        reading
    }

    fn note(&mut self, reading: &Reading, moment: Moment, root: usize, trials: &Trials) {
        self.tally.rows += used_rows(moment);
        self.tally.unsteady_rows += reading.unsteady_rows;
        for name in &reading.known {
            self.tally
                .screens
                .entry(name.clone())
                .or_default()
                .extend(moment.shots()[1].screen);
            let shortest = self.shortest.entry(name.clone()).or_insert(usize::MAX);
            if moment.inputs.len() < *shortest {
                *shortest = moment.inputs.len();
                trials.runner.tell(Update::Compared(News::ShorterWay(
                    name.clone(),
                    Way::new(root, moment.inputs.into()),
                )));
            }
        }
    }

    /// Gives its tape, and the reading of each moment. It goes on after a difference that may not last.
    fn play_old(
        &self,
        inputs: &[Rc<Input>],
        new: &Tape,
        trials: &mut Trials,
    ) -> Option<(Tape, Vec<Reading>)> {
        let (root, knowledge) = (trials.root, &self.knowledge);
        let read = |driver: &Driver| {
            let old = driver.tape.as_ref()?;
            let now = moment([old, new], &inputs[..old.shots.len() - 1], root);
            Some(knowledge.read(now, root.header.size))
        };
        let has_news = |reading: &Reading| {
            let mut causes = reading.news.iter().map(|group| &group.cause);
            causes.any(|cause| knowledge.kin_of(cause).is_none())
        };
        let mut readings = Vec::new();
        let old = tape::play(trials, root.old.as_deref()?, inputs, new.window, |driver| {
            let mut reading = read(driver).unwrap_or_default();
            if reading.is_last || has_news(&reading) {
                driver.shoot_after(root.header.settle);
                reading = read(driver).unwrap_or_default();
            }
            let goes_on = if has_news(&reading) {
                !readings.last().is_some_and(has_news)
            } else {
                !reading.is_last
            };
            readings.push(reading);
            goes_on || (driver.history.len() == inputs.len() && driver.live.exit_status().is_some())
        })?;
        Some((old, readings))
    }

    /// The search does not wait for each screen to settle, and this is far quicker than verifying.
    fn was_shot_too_soon(&self, seen: Moment, trials: &mut Trials) -> bool {
        let (root, [old, new]) = (trials.root, seen.tapes);
        let again = tape::play(trials, root, seen.inputs, new.window, |driver| {
            if driver.history.len() == seen.inputs.len() {
                driver.shoot_after(root.header.settle);
            }
            true
        });
        again.is_some_and(|again| {
            let settled = moment([old, &again], seen.inputs, root);
            let reading = || self.knowledge.read(settled, root.header.size);
            settled.is_on_both_tapes() && reading().news.is_empty()
        })
    }

    /// `new` is the tape of a launch that went this way. Gives the number of inputs that were compared.
    pub fn compare(&mut self, way: &Way, new: &Tape, trials: &mut Trials) -> usize {
        self.delays.extend(&new.delays);
        self.delays.sort_by_key(|delay| std::cmp::Reverse(*delay));
        let Some(last) = new.shots.len().checked_sub(1) else {
            return 0;
        };
        let (root, inputs, mut compared) = (trials.root, &way.inputs[..last], 0);
        let Some((old, readings)) = self.play_old(inputs, new, trials) else {
            return 0;
        };
        for (moment, reading) in moment([&old, new], inputs, root).all_up_to().zip(readings) {
            compared = moment.inputs.len();
            // The files are known only now.
            let is_settled = reading.news.is_empty() && compared < last;
            let reading = if is_settled {
                reading
            } else {
                self.read(moment, trials)
            };
            self.note(&reading, moment, way.root, trials);
            if reading.news.is_empty() {
                continue;
            } else if self.was_shot_too_soon(moment, trials) {
                self.doubt(&reading.news, trials);
                continue;
            } else if !self.verify(moment, &reading.news, way.root, trials) {
                let lost = used_rows(moment) * (last + 1 - compared);
                self.tally.rows += lost;
                self.tally.unsteady_rows += lost * usize::from(new.is_careful());
            }
            break;
        }
        compared
    }

    fn doubt(&mut self, suspects: &[Group], trials: &Trials) {
        let clues = suspects.iter().flat_map(|group| group.clues.clone());
        let lesson = self.knowledge.doubt(&Vec::from_iter(clues));
        self.share(lesson, trials);
    }

    /// False if the two runs differ at their end.
    fn learn_unsteadiness(&mut self, twice: Moment, trials: &Trials) -> bool {
        for moment in twice.all_up_to() {
            if let Some(lesson) = self.knowledge.learn_from(moment) {
                self.share(lesson, trials);
                if !self.knowledge.steady_clues(moment).0.is_empty() {
                    break;
                }
            }
        }
        self.agree(twice)
    }

    fn agree(&self, twice: Moment) -> bool {
        twice.is_on_both_tapes() && self.knowledge.steady_clues(twice).0.is_empty()
    }

    /// Most changes need only the last few inputs of their way, which are far quicker to play again and to shrink.
    fn play_the_end_of(
        &self,
        inputs: &[Rc<Input>],
        suspects: &[Group],
        trials: &mut Trials,
    ) -> Option<(Inputs, [Tape; 2])> {
        let root = trials.root;
        let is_suspected = |group: &Group| {
            suspects
                .iter()
                .any(|suspect| suspect.cause.name == group.cause.name)
        };
        let given = inputs
            .iter()
            .take_while(|input| matches!(***input, Input::Given(_)))
            .count();
        for length in SHORT_WAYS
            .into_iter()
            .filter(|length| inputs.len() - given > length * 3)
        {
            let short = [&inputs[..given], &inputs[inputs.len() - length..]].concat();
            let [old, new] = play_both(trials, &short, root.header.settle)?;
            if first_news(
                &self.knowledge,
                moment([&old, &new], &short, root),
                root,
                is_suspected,
            )
            .is_some()
            {
                return Some((short, [old, new]));
            }
        }
        None
    }

    /// Plays both builds again. False if what `seen` has shown was unsteady.
    fn verify(
        &mut self,
        seen: Moment,
        suspects: &[Group],
        index: usize,
        trials: &mut Trials,
    ) -> bool {
        let (root, window) = (trials.root, trials.root.header.settle);
        // Of a text, one character is to blame.
        let mut inputs: Inputs = seen.inputs.into();
        inputs
            .pop()
            .iter()
            .for_each(|last| inputs.extend(one_by_one(last).into_iter().map(Rc::new)));
        let short = self.play_the_end_of(&inputs, suspects, trials);
        let Some((inputs, [old, new])) =
            short.or_else(|| Some((inputs.clone(), play_both(trials, &inputs, window)?)))
        else {
            return true;
        };
        let is_news = |group: &Group| self.knowledge.kin_of(&group.cause).is_none();
        let Some((first, news)) = first_news(
            &self.knowledge,
            moment([&old, &new], &inputs, root),
            root,
            is_news,
        ) else {
            self.doubt(suspects, trials);
            return false;
        };
        // A launch that was cut short has not told what it did to its files.
        let has_files = news
            .iter()
            .flat_map(|group| &group.clues)
            .any(|clue| clue.file().is_some());
        let is_as_seen = !has_files
            && first.inputs == seen.inputs
            && [(0, &old), (1, &new)].iter().all(|(side, tape)| {
                self.agree(Moment {
                    tapes: [seen.tapes[*side], tape],
                    ..first
                })
            });
        let again;
        let mut proof = first;
        if !is_as_seen {
            let Some(tapes) = play_both(trials, first.inputs, window) else {
                return true;
            };
            again = tapes;
            let agreements = [0, 1].map(|side| {
                self.learn_unsteadiness(
                    Moment {
                        tapes: [first.tapes[side], &again[side]],
                        ..first
                    },
                    trials,
                )
            });
            proof.tapes = [&again[0], &again[1]];
            if agreements != [true; 2] {
                return false;
            }
        }
        for group in self.knowledge.read(proof, root.header.size).news {
            let lesson = self.report(group, proof, index, trials);
            self.share(lesson, trials);
        }
        true
    }

    fn report(&mut self, group: Group, proof: Moment, index: usize, trials: &mut Trials) -> Lesson {
        let (cause, clues) = (group.cause.clone(), group.clues.clone());
        if self.knowledge.kin_of(&cause).is_none() {
            let change = Change::new(group, proof, index, trials.root, &self.knowledge);
            if self.confirms && decide::is_refuted(&change, &self.knowledge, trials) {
                return self.knowledge.doubt(&clues);
            }
            self.shortest.insert(cause.name.clone(), proof.inputs.len());
            let news = News::Found(change.into());
            trials.runner.tell(Update::Compared(news));
        }
        Lesson::Cause(cause)
    }
}
