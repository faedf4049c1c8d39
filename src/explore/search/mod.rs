//! One worker's search: launch, return to a screen that is rare or new, make some moves, and begin again.

mod choosing;
mod corpus;
mod dead_ends;
pub mod driver;
mod judging;
mod launch;
mod leaving;
mod looking;
mod partings;
mod policies;
mod probing;
pub mod reach;
mod repaints;
mod sending;
pub mod survey;
mod trail;
mod walk;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::compare::News;
use super::compare::tape::Tape;
use super::compare::watch::Watch;
use super::job::{ExploreJob, Instruction, Update, is_unclean};
use super::judges::Suspicion;
use super::moves::avoid::Avoid;
use super::moves::texts::Lexicon;
use super::moves::{Move, Repertoire};
use super::screens::Vocabulary;
use super::start::{Plan, Root};
use super::way::Way;
use crate::input::Input;
use crate::record::RecordError;
use crate::run::{Live, Outcome};
use crate::spec::SpecError;
use crate::worker::Runner;
use corpus::Corpus;
use dead_ends::DeadEnds;
use driver::{Driver, End, Startup};
use partings::Partings;
use policies::methodical::Planner;
use policies::random::Chooser;
use policies::{METHODICAL, Policy, Shares};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
/// Of this many launches that return to a screen, one tries to get there with fewer inputs.
const LAUNCHES_PER_SHORTCUT: u8 = 4;
/// A launch takes about as long as this many inputs.
const COST_OF_A_LAUNCH: u64 = 30;
const MAX_WAITING_WAYS: usize = 500;
/// After this many launches in a row that take no input, a root is given up.
const MAX_FALSE_STARTS: u32 = 3;
/// After the search, a twentieth of its time may go to shortening the ways that it prints.
const DIRECT_WAYS_DIVISOR: u32 = 20;
const LONGEST_DIRECT_WAY: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub struct SearchJob {
    pub plans: Vec<Plan>,
    pub seed: u64,
    pub time: Duration,
    /// This worker's number, and how many there are.
    pub share: (usize, usize),
    /// Each suspicion is tried again at once, since the search is to end after some findings.
    pub confirms: bool,
}

/// What has been learnt of one root.
#[derive(Clone)]
struct Course {
    startup: Option<Startup>,
    /// How many of the given steps pass.
    usable_steps: usize,
    false_starts: u32,
}

/// Where a launch goes before it makes moves of its own.
struct Outset {
    way: Way,
    /// The screen that it should lead to.
    screen: Option<usize>,
    /// The screens on the way may be new to this worker.
    is_unknown: bool,
    policy: &'static Policy,
    moves: usize,
}

struct Search<'a> {
    job: &'a SearchJob,
    runner: &'a Runner<ExploreJob>,
    random: Rng,
    corpus: Corpus,
    vocabulary: Vocabulary,
    lexicon: Lexicon,
    chooser: Chooser,
    planner: Planner,
    shares: Shares,
    repertoire: Repertoire,
    /// Moves that have ended the program in good order, each with the shape of the screen that it was made on.
    exits: Vec<(u64, Move)>,
    dead_ends: DeadEnds,
    probes: probing::Probes,
    courses: Vec<Course>,
    /// Ways that the user's specs or other workers have given, each with the phrases at its end if those are known.
    waiting: VecDeque<(Way, Vec<u64>)>,
    /// For the name of each bug, the lengths of the ways that have been reported.
    suspected: BTreeMap<String, Vec<usize>>,
    /// Those of the present launch.
    suspicions: Vec<Suspicion>,
    /// How often an input that seemed to do nothing was waited on, and how often the screen changed after all.
    second_looks: u32,
    late_drawings: u32,
    /// If two builds are compared: what has been learnt, and the latest launch.
    watch: Watch,
    partings: Partings,
    played: Option<(Way, Tape)>,
    ends_at: Instant,
    unreported_inputs: u64,
    reported_at: Instant,
}

/// Gives the outcome of a launch that could not be cleaned up, if there was one.
pub fn run(job: &SearchJob, runner: &Runner<ExploreJob>) -> Result<Option<Outcome>, SpecError> {
    let roots: Vec<_> = job
        .plans
        .iter()
        .cloned()
        .map(Root::new)
        .collect::<Result<_, _>>()?;
    let (number, workers) = job.share;
    let own_roots = roots.iter().enumerate().skip(number).step_by(workers);
    let mut search = Search {
        job,
        runner,
        random: Rng::with_seed(crate::explore::hash((job.seed, number))),
        corpus: Corpus::default(),
        vocabulary: Vocabulary::default(),
        lexicon: Lexicon::default(),
        chooser: Chooser::new(),
        planner: Planner::default(),
        shares: Shares::default(),
        repertoire: Repertoire::new(roots.iter().flat_map(|root| &root.header.steering.keys)),
        exits: Vec::new(),
        dead_ends: DeadEnds::default(),
        probes: probing::Probes::new(roots.iter().any(|root| root.old.is_some())),
        courses: roots
            .iter()
            .map(|root| Course {
                startup: None,
                usable_steps: root.leading.len(),
                false_starts: 0,
            })
            .collect(),
        waiting: own_roots
            .map(|(index, root)| (given_way(index, &root.leading), Vec::new()))
            .collect(),
        suspected: BTreeMap::new(),
        suspicions: Vec::new(),
        second_looks: 0,
        late_drawings: 0,
        watch: Watch::new(job.confirms),
        partings: Partings::default(),
        played: None,
        ends_at: Instant::now() + job.time,
        unreported_inputs: 0,
        reported_at: Instant::now(),
    };
    let avoids: Vec<_> = roots.iter().map(|root| Avoid::new(&root.header)).collect();
    let (mut unclean, planned_end) = (None, search.ends_at);
    while unclean.is_none()
        && search.goes_on()
        && let Some(outset) = search.next_outset(&roots)
    {
        unclean = search
            .launch_and_report(&roots, &avoids, &outset)?
            .or_else(|| search.run_errands(&roots));
    }
    let was_stopped = search.ends_at != planned_end;
    if unclean.is_none() && !was_stopped {
        unclean = search.take_direct_ways(&roots, &avoids)?;
    }
    runner.tell(Update::Inputs(search.unreported_inputs));
    runner.tell(Update::Compared(News::Tally(search.watch.tally)));
    runner.tell(Update::Hinted(search.repertoire.hinted));
    Ok(unclean)
}

fn given_way(root: usize, steps: &[usize]) -> Way {
    Way::new(
        root,
        steps
            .iter()
            .map(|index| Rc::new(Input::Given(*index)))
            .collect(),
    )
}

/// Most screens need only the last few inputs of their way, or those and the first few.
fn shortcut(way: &Way, random: &mut Rng) -> Option<Way> {
    let given = way
        .inputs
        .iter()
        .take_while(|input| matches!(***input, Input::Given(_)))
        .count();
    let first = given + random.choice([0, 0, 1, 2, way.inputs.len() / 2])?;
    let rest = way
        .inputs
        .len()
        .checked_sub(random.usize(1..=3))
        .filter(|rest| *rest > first)?;
    Some(Way::new(
        way.root,
        [&way.inputs[..first], &way.inputs[rest..]].concat(),
    ))
}

impl Search<'_> {
    /// Also hears from the runner, and tells it of the progress.
    fn goes_on(&mut self) -> bool {
        while let Some(order) = self.runner.take_request() {
            match order {
                Instruction::Stop => self.ends_at = Instant::now(),
                Instruction::Visit(way, phrases)
                    if self.waiting.len() < MAX_WAITING_WAYS && !self.corpus.knows(&phrases) =>
                {
                    self.waiting.push_back((way, phrases))
                }
                Instruction::Visit(..) => {}
                Instruction::Learn(lesson) => self.watch.knowledge.learn(&lesson),
            }
        }
        if self.reported_at.elapsed() >= PROGRESS_INTERVAL {
            self.reported_at = Instant::now();
            self.runner
                .tell(Update::Inputs(std::mem::take(&mut self.unreported_inputs)));
        }
        Instant::now() < self.ends_at && !crate::process::is_cancelled()
    }

    fn next_outset(&mut self, roots: &[Root]) -> Option<Outset> {
        let is_usable = |root: usize| self.courses[root].false_starts < MAX_FALSE_STARTS;
        let root = self.random.choice(
            (0..self.courses.len())
                .filter(|root| is_usable(*root))
                .collect::<Vec<_>>(),
        )?;
        self.waiting.retain(|(way, phrases)| {
            is_usable(way.root) && (phrases.is_empty() || !self.corpus.knows(phrases))
        });
        let is_given = self
            .waiting
            .front()
            .is_some_and(|(_, phrases)| phrases.is_empty());
        if (is_given || self.random.u8(..3) == 0)
            && let Some((way, _)) = self.waiting.pop_front()
        {
            return Some(Outset {
                way,
                screen: None,
                is_unknown: true,
                policy: &METHODICAL,
                moves: 5,
            });
        }
        let policy = self.shares.next(self.corpus.keenness());
        if self.random.f64() >= policy.from_the_start
            && let Some((mut way, mut screen)) =
                self.corpus.choose(policy.goes_by_appeal, &mut self.random)
            && is_usable(way.root)
            && !self
                .partings
                .passes_over(way.inputs.iter().map(Rc::as_ref), &mut self.random)
        {
            if screen.is_some()
                && self.random.u8(..LAUNCHES_PER_SHORTCUT) == 0
                && let Some(shorter) = shortcut(&way, &mut self.random)
            {
                (way, screen) = (shorter, None);
            }
            // A long way should not take more time than what follows it.
            let moves = self.random.usize(policy.moves_after_a_way.clone()) + way.inputs.len() / 2;
            return Some(Outset {
                way,
                screen,
                is_unknown: false,
                policy,
                moves,
            });
        }
        let way = given_way(
            root,
            &roots[root].leading[..self.random.usize(..=self.courses[root].usable_steps)],
        );
        Some(Outset {
            way,
            screen: None,
            is_unknown: false,
            policy,
            moves: self.random.usize(10..120),
        })
    }

    /// Only ways that have been taken are printed, so this makes them shorter.
    fn take_direct_ways(
        &mut self,
        roots: &[Root],
        avoids: &[Avoid],
    ) -> Result<Option<Outcome>, SpecError> {
        let last_launch = Instant::now() + self.job.time / DIRECT_WAYS_DIVISOR;
        self.ends_at = last_launch + LONGEST_DIRECT_WAY;
        for way in self.corpus.untaken_ways() {
            if Instant::now() >= last_launch || !self.goes_on() {
                break;
            }
            let outset = Outset {
                way,
                screen: None,
                is_unknown: false,
                policy: &METHODICAL,
                moves: 0,
            };
            if let Some(unclean) = self.launch_and_report(roots, avoids, &outset)? {
                return Ok(Some(unclean));
            }
        }
        Ok(None)
    }

    /// Gives the outcome of a launch that could not be cleaned up.
    fn launch_and_report(
        &mut self,
        roots: &[Root],
        avoids: &[Avoid],
        outset: &Outset,
    ) -> Result<Option<Outcome>, SpecError> {
        let root = &roots[outset.way.root];
        let outcome = self.launch(root, &avoids[outset.way.root], outset)?;
        let of_a_trial = self.report_suspicions(root);
        Ok(Some(outcome).filter(is_unclean).or(of_a_trial))
    }

    fn launch(
        &mut self,
        root: &Root,
        avoid: &Avoid,
        outset: &Outset,
    ) -> Result<Outcome, SpecError> {
        let index = outset.way.root;
        let announce = |workspace: &_| self.runner.announce_workspace(workspace);
        let mut driver = match Live::start(root.start()?, &root.playing, announce) {
            Ok(live) => Driver::new(live, root, avoid),
            Err(mut outcome) => {
                self.suspect_at_launch(&mut outcome, index);
                let unclean = Outcome::new(outcome.result.clone());
                self.note_false_start(index, RecordError::of_run(*outcome).to_string());
                return Ok(unclean);
            }
        };
        driver.tape = root.old.as_ref().map(|_| self.watch.new_tape());
        let end = self
            .start(&mut driver, index)
            .and_then(|()| self.play(&mut driver, outset))
            .err();
        let keys = Way::new(index, driver.history.clone()).keys();
        self.shares
            .add(outset.policy, COST_OF_A_LAUNCH + keys as u64);
        if let Some(End::OffTrack(step, problem)) = &end
            && outset.is_unknown
        {
            self.stop_before(*step, problem, root, index);
        } else if end.is_some() {
            let _ = self.judge(&mut driver, index, end.as_ref());
        }
        let is_whole = end.is_none() || driver.live.exit_status().is_some();
        self.keep_tape(&mut driver, index, is_whole);
        self.report_launch(&driver, index);
        Ok(driver.finish())
    }

    /// For a step of the user's that has failed.
    fn stop_before(&mut self, step: usize, problem: &str, root: &Root, index: usize) {
        let earlier_steps = root.leading.partition_point(|leading| *leading < step);
        if earlier_steps < self.courses[index].usable_steps {
            self.courses[index].usable_steps = earlier_steps;
            self.runner.tell(Update::Note(format!(
                "{}: {problem}; exploring only from the steps before it",
                root.given[step].location
            )));
        }
    }

    fn start(&mut self, driver: &mut Driver, root: usize) -> Result<(), End> {
        let started = match self.courses[root].startup {
            Some(startup) => driver.await_start(startup),
            None => driver
                .watch_first_start(self.job.time)
                .map(|startup| self.courses[root].startup = Some(startup)),
        };
        match &started {
            Ok(()) => {
                self.courses[root].false_starts = 0;
                driver.settle_at_the_start();
            }
            Err(End::Cancelled) => {}
            Err(End::Stopped(problem)) => self.note_false_start(root, problem.clone()),
            Err(_) => self.note_false_start(root, driver.false_start_in_words()),
        }
        started
    }

    fn note_false_start(&mut self, root: usize, problem: String) {
        self.courses[root].false_starts += 1;
        if self.courses[root].false_starts == MAX_FALSE_STARTS {
            self.runner
                .tell(Update::CannotStart(root, problem.trim_end().into()));
        }
    }
}
