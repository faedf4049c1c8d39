//! One worker's search: launch, return to a screen that is rare or new, make some moves, and begin again.

mod launch;
mod sending;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::atlas::Atlas;
use super::chooser::Chooser;
use super::dead_ends::DeadEnds;
use super::input::{Input, Way};
use super::job::{ExploreJob, Identity, Order, Sighting, Update};
use super::planner::Planner;
use super::player::{End, Player, Startup};
use super::reading::Vocabulary;
use super::root::{Plan, Root};
use super::texts::Lexicon;
use crate::record::RecordError;
use crate::run::{Bug, Live, Outcome};
use crate::spec::SpecError;
use crate::terminal::Size;
use crate::worker::Runner;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
/// Of the launches that play at random, this share stays near the start, where most of a program is.
const FROM_THE_START: f64 = 0.45;
/// A launch takes about as long as this many inputs.
const COST_OF_A_LAUNCH: u64 = 30;
const MAX_WAITING_WAYS: usize = 500;
/// After this many launches in a row that take no input, a root is given up.
const MAX_FALSE_STARTS: u32 = 3;

#[derive(Serialize, Deserialize)]
pub struct SearchJob {
    pub plans: Vec<Plan>,
    pub seed: u64,
    pub time: Duration,
    /// This worker's number, and how many there are.
    pub share: (usize, usize),
    /// Otherwise a silent program is only suspected of a hang, and waited for later.
    pub waits_for_hangs: bool,
}

/// What has been learnt of one root.
#[derive(Clone)]
struct Course {
    size: Size,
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
    /// It takes what screens offer, and seldom makes a move at random.
    is_methodical: bool,
    moves: usize,
}

struct Search<'a> {
    job: &'a SearchJob,
    runner: &'a Runner<ExploreJob>,
    random: Rng,
    atlas: Atlas,
    vocabulary: Vocabulary,
    lexicon: Lexicon,
    chooser: Chooser,
    planner: Planner,
    /// How many keys the launches have had that play at random, and those that are methodical.
    shares: [u64; 2],
    dead_ends: DeadEnds,
    courses: Vec<Course>,
    /// Ways that the user's specs or other workers have given, each with the phrases at its end if those are known.
    waiting: VecDeque<(Way, Vec<u64>)>,
    /// The length of the shortest way that has been reported for each.
    sighted: BTreeMap<Identity, usize>,
    /// How often an input that seemed to do nothing was waited on, and how often the screen changed after all.
    second_looks: u32,
    late_drawings: u32,
    is_blind: bool,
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
        random: Rng::with_seed(super::hash((job.seed, number))),
        atlas: Atlas::default(),
        vocabulary: Vocabulary::default(),
        lexicon: Lexicon::default(),
        chooser: Chooser::new(),
        planner: Planner::default(),
        shares: [0; 2],
        dead_ends: DeadEnds::default(),
        courses: roots
            .iter()
            .map(|root| Course {
                size: root.header.size,
                startup: None,
                usable_steps: root.given.len(),
                false_starts: 0,
            })
            .collect(),
        waiting: own_roots
            .map(|(index, root)| (given_way(index, root.given.len()), Vec::new()))
            .collect(),
        sighted: BTreeMap::new(),
        second_looks: 0,
        late_drawings: 0,
        is_blind: std::env::var_os("PLAYTESTR_INTERNAL_BLIND").is_some(),
        ends_at: Instant::now() + job.time,
        unreported_inputs: 0,
        reported_at: Instant::now(),
    };
    let mut unclean = None;
    while unclean.is_none()
        && search.goes_on()
        && let Some(outset) = search.next_outset()
    {
        let outcome = search.launch(&roots[outset.way.root], &outset)?;
        unclean = Some(outcome).filter(super::job::is_unclean);
    }
    runner.tell(Update::Inputs(search.unreported_inputs));
    Ok(unclean)
}

fn given_way(root: usize, steps: usize) -> Way {
    Way::new(
        root,
        (0..steps)
            .map(|index| Rc::new(Input::Given(index)))
            .collect(),
    )
}

impl Search<'_> {
    /// Also hears from the runner, and tells it of the progress.
    fn goes_on(&mut self) -> bool {
        while let Some(order) = self.runner.take_request() {
            match order {
                Order::Stop => self.ends_at = Instant::now(),
                Order::Visit(way, phrases)
                    if self.waiting.len() < MAX_WAITING_WAYS && !self.atlas.knows(&phrases) =>
                {
                    self.waiting.push_back((way, phrases))
                }
                Order::Visit(..) => {}
            }
        }
        if self.reported_at.elapsed() >= PROGRESS_INTERVAL {
            self.reported_at = Instant::now();
            self.runner
                .tell(Update::Inputs(std::mem::take(&mut self.unreported_inputs)));
        }
        Instant::now() < self.ends_at && !crate::process::is_cancelled()
    }

    fn next_outset(&mut self) -> Option<Outset> {
        let is_usable = |root: usize| self.courses[root].false_starts < MAX_FALSE_STARTS;
        let root = self.random.choice(
            (0..self.courses.len())
                .filter(|root| is_usable(*root))
                .collect::<Vec<_>>(),
        )?;
        self.waiting.retain(|(way, phrases)| {
            is_usable(way.root) && (phrases.is_empty() || !self.atlas.knows(phrases))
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
                is_methodical: true,
                moves: 5,
            });
        }
        let is_methodical =
            self.shares[1] * 3 <= self.shares[0] * self.atlas.keenness() && !self.is_blind;
        if (is_methodical || self.random.f64() >= FROM_THE_START)
            && let Some((way, screen)) = self.atlas.choose(is_methodical, &mut self.random)
            && is_usable(way.root)
        {
            // A long way should not take more time than what follows it.
            let moves =
                self.random.usize(3..if is_methodical { 10 } else { 30 }) + way.inputs.len() / 2;
            return Some(Outset {
                way,
                screen,
                is_unknown: false,
                is_methodical,
                moves,
            });
        }
        let way = given_way(root, self.random.usize(..=self.courses[root].usable_steps));
        Some(Outset {
            way,
            screen: None,
            is_unknown: false,
            is_methodical,
            moves: if self.is_blind {
                200
            } else {
                self.random.usize(10..120)
            },
        })
    }

    fn launch(&mut self, root: &Root, outset: &Outset) -> Result<Outcome, SpecError> {
        let index = outset.way.root;
        let mut player = match Live::start(root.start()?, &root.plan.options, |workspace| {
            self.runner.announce_workspace(workspace)
        }) {
            Ok(live) => Player::new(live, root),
            Err(mut outcome) => {
                let bug = outcome.explanation.bug.take();
                let unclean = Outcome::new(outcome.result.clone());
                bug.into_iter()
                    .for_each(|bug| self.sight(bug, None, given_way(index, 0)));
                self.note_false_start(index, RecordError::of_run(*outcome).to_string());
                return Ok(unclean);
            }
        };
        let end = self
            .start(&mut player, index)
            .and_then(|()| self.play(&mut player, outset))
            .err();
        let way = Way::new(index, player.history.clone());
        self.shares[usize::from(outset.is_methodical)] += COST_OF_A_LAUNCH + way.keys() as u64;
        match end {
            Some(End::Bug(bug)) => self.sight(bug, None, way),
            Some(End::Silent(bug)) => self.suspect(bug, &mut player, way),
            Some(End::OffTrack(step, problem))
                if outset.is_unknown && step < self.courses[index].usable_steps =>
            {
                self.courses[index].usable_steps = step;
                let note = format!(
                    "{}: {problem}; exploring only from the steps before it",
                    root.given[step].location
                );
                self.runner.tell(Update::Note(note));
            }
            _ => {}
        }
        Ok(player.finish())
    }

    fn start(&mut self, player: &mut Player, root: usize) -> Result<(), End> {
        let started = match self.courses[root].startup {
            Some(startup) => player.await_start(startup),
            None => player
                .watch_first_start(self.job.time)
                .map(|startup| self.courses[root].startup = Some(startup)),
        };
        match (&started, player.live.exit_status()) {
            (Ok(()), _) => self.courses[root].false_starts = 0,
            (Err(End::Cancelled), _) => {}
            (Err(_), status) => {
                let what = status.map_or("did not listen".into(), |status| {
                    format!("exited with code {}", status.code())
                });
                self.note_false_start(
                    root,
                    format!(
                        "the program {what} before any input\n{}",
                        player.live.screen_text().trim_end()
                    ),
                );
            }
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

    fn suspect(&mut self, bug: Bug, player: &mut Player, way: Way) {
        if !self.job.waits_for_hangs {
            let reading = self.vocabulary.read(
                player.live.frame(),
                &mut Default::default(),
                &Default::default(),
                false,
            );
            let screen = self
                .atlas
                .screen_of(&reading)
                .map(|screen| self.atlas.phrases_of(screen));
            return self.sight(bug, Some(super::hash(screen)), way);
        }
        let header = &player.root.header;
        if !self.sighted.contains_key(&self.identity(&bug, &way))
            && let Err(error) = player
                .live
                .require_survival(header.settle, header.steering.hang)
        {
            error
                .bug
                .into_iter()
                .for_each(|bug| self.sight(*bug, None, way.clone()));
        }
    }

    fn identity(&self, bug: &Bug, way: &Way) -> Identity {
        Identity::of(bug, way, self.courses[way.root].size)
    }

    fn is_news(&self, bug: &Bug, way: &Way) -> bool {
        self.sighted
            .get(&self.identity(bug, way))
            .is_none_or(|shortest| way.inputs.len() < *shortest)
    }

    fn sight(&mut self, bug: Bug, silent_on: Option<u64>, way: Way) {
        // Two silences may have two causes, of which one is harmless.
        if silent_on.is_some() || self.is_news(&bug, &way) {
            self.sighted
                .insert(self.identity(&bug, &way), way.inputs.len());
            let draws = self.courses[way.root].startup.is_some_and(Startup::draws);
            self.runner.tell(Update::Sighting(Sighting {
                bug,
                way,
                silent_on,
                draws,
            }));
        }
    }
}
