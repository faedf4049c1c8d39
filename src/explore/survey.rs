//! The runner's side of a search: it collects what the workers see, and passes new screens on to the others.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::input;
use super::job::{Discovery, ExploreJob, Order, Sighting, Update};
use super::leads::{self, Lead};
use super::mishaps::Mishaps;
use super::roots::Origin;
use super::search::SearchJob;
use super::{ExploreError, Request};
use crate::output::{self, DIM, Lines, PLAIN, Progress, Stdout};
use crate::process;
use crate::report::Reached;
use crate::results::Category;
use crate::text::{counted, shorten, thousands};
use crate::worker::{News, Pool};

/// A launch that has begun may have a slow set-up and teardown.
pub const LONGEST_LAUNCH: Duration = Duration::from_secs(600);
const MAX_SCREENS: usize = 5_000;
const MAX_SCREEN_BYTES: usize = 8_000;
const MAX_LEADS: usize = 200;
const LISTED_SCREENS: usize = 6;

#[derive(Default)]
pub struct Survey {
    pub inputs: u64,
    /// One for each bug, in the order of their first sightings.
    pub sightings: Vec<Lead>,
    discoveries: Vec<Discovery>,
    /// For each phrase, the index of its discovery.
    owners: HashMap<u64, usize>,
    notes: HashSet<String>,
    /// Why a root was given up.
    false_starts: Vec<(usize, String)>,
}

impl Survey {
    /// True if the screen is new.
    fn add_screen(&mut self, mut discovery: Discovery) -> bool {
        discovery.text = shorten(&discovery.text, MAX_SCREEN_BYTES);
        let owners: Vec<_> = discovery
            .phrases
            .iter()
            .map(|phrase| self.owners.get(phrase).copied())
            .collect();
        let is_new = owners.contains(&None) || self.discoveries.is_empty();
        if is_new && self.discoveries.len() < MAX_SCREENS {
            for phrase in &discovery.phrases {
                self.owners.entry(*phrase).or_insert(self.discoveries.len());
            }
            self.discoveries.push(discovery);
            return true;
        }
        if let Some(known) = owners
            .into_iter()
            .flatten()
            .max()
            .map(|index| &mut self.discoveries[index])
            && known.phrases == discovery.phrases
            && discovery.way.cost() < known.way.cost()
        {
            *known = discovery;
        }
        false
    }

    fn add_sighting(&mut self, sighting: Sighting, origins: &mut [Origin], stdout: &mut Stdout) {
        let origin = &mut origins[sighting.way.root];
        let lead = Lead::new(sighting, &origin.root);
        if let Some(known) = self
            .sightings
            .iter_mut()
            .find(|known| known.name == lead.name)
        {
            known.absorb(lead);
        } else if self.sightings.len() < MAX_LEADS {
            if !lead.is_ignored {
                origin.place_fixture(stdout);
                // A runner that is killed has then lost nothing.
                leads::save_draft(&lead, &origin.root);
            }
            self.sightings.push(lead);
        }
    }

    fn note(&mut self, note: String) {
        if self.notes.insert(note.clone()) {
            output::note(&note);
        }
    }

    fn findings(&self) -> usize {
        self.sightings
            .iter()
            .filter(|lead| !lead.is_ignored && !lead.is_suspicion())
            .count()
    }

    pub fn screens(&self, origins: &[Origin]) -> Vec<Reached> {
        let mut discoveries: Vec<_> = self.discoveries.iter().collect();
        discoveries.sort_by_key(|discovery| discovery.way.inputs.len());
        let reached = |Discovery {
                           way, text, width, ..
                       }: &Discovery| Reached {
            way: input::describe(&way.inputs, &origins[way.root].root.given),
            text: text.clone(),
            width: *width,
        };
        discoveries.into_iter().map(reached).collect()
    }
}

pub fn take(
    request: &Request,
    origins: &mut [Origin],
    mishaps: &mut Mishaps,
    stdout: &mut Stdout,
) -> Result<Survey, ExploreError> {
    let mut pool = Pool::new();
    for number in 0..request.jobs {
        let job = SearchJob {
            plans: origins
                .iter()
                .map(|origin| origin.root.plan.clone())
                .collect(),
            seed: request.seed,
            time: request.time,
            share: (number, request.jobs),
            waits_for_hangs: request.max_findings.is_some(),
        };
        if let Err(error) = pool.assign(
            &ExploreJob::Search(job),
            number,
            request.time + LONGEST_LAUNCH,
        ) {
            mishaps.add(Category::LaunchFailure, &error.to_string());
        }
    }
    let (mut survey, progress, started) = (Survey::default(), Progress::default(), Instant::now());
    while !pool.is_empty() {
        if process::is_cancelled() || pool.busy() == 0 {
            pool.dismiss_all();
        }
        let news = pool.wait();
        if !matches!(
            news,
            None | Some(News::Update(Update::Inputs(_) | Update::Screen(_)))
        ) {
            progress.show("");
        }
        match news {
            Some(News::Update(Update::Inputs(inputs))) => {
                survey.inputs += inputs;
                let (screens, findings) = (
                    counted(survey.discoveries.len(), "screen"),
                    counted(survey.findings(), "finding"),
                );
                let left = request.time.saturating_sub(started.elapsed()).as_secs();
                progress.show(&format!(
                    "{left} s left: {} inputs, {screens}, {findings}",
                    thousands(survey.inputs)
                ));
            }
            Some(News::Update(Update::Screen(discovery))) => {
                let visit = Order::Visit(discovery.way.clone(), discovery.phrases.clone());
                if survey.add_screen(discovery) && request.jobs > 1 {
                    pool.broadcast(visit);
                }
            }
            Some(News::Update(Update::Sighting(sighting))) => {
                survey.add_sighting(sighting, origins, stdout);
                if request
                    .max_findings
                    .is_some_and(|most| survey.findings() >= most)
                {
                    pool.broadcast(Order::Stop);
                }
            }
            Some(News::Update(Update::Note(note))) => survey.note(note),
            Some(News::Update(Update::CannotStart(root, problem))) => {
                survey.false_starts.push((root, problem))
            }
            Some(News::Done { outcome, .. }) => mishaps.add_those_of(&outcome),
            Some(News::Lost { worker, .. }) => mishaps.add_loss_of(worker),
            Some(News::Update(Update::Probed(_) | Update::Shrunk(..))) | None => {}
        }
    }
    progress.show("");

    let name = |root: usize| {
        origins[root]
            .root
            .plan
            .spec
            .first()
            .map(|spec| format!("{}: ", crate::files::paths::display(&spec.path)))
    };
    let mut problems = survey
        .false_starts
        .iter()
        .map(|(root, problem)| name(*root).unwrap_or_default() + problem);
    let has_nothing = survey.inputs == 0 && survey.sightings.is_empty();
    if has_nothing && !mishaps.has_any() && !process::is_cancelled() {
        return Err(ExploreError::Nothing(
            problems
                .next()
                .unwrap_or("the program took no input in that time".into()),
        ));
    }
    for problem in problems.collect::<Vec<_>>() {
        survey.note(problem);
    }
    let is_given_up = |root| {
        survey
            .false_starts
            .iter()
            .any(|(given_up, _)| *given_up == root)
    };
    if (0..origins.len()).all(is_given_up) {
        mishaps.add(
            Category::LaunchFailure,
            "a job has stopped early: the program no longer starts",
        );
    }
    Ok(survey)
}

/// Names some screens from the first to the furthest, so that a search that never got far shows.
pub fn describe(screens: &[Reached], stdout: &mut Stdout) {
    let mut lines = Lines::default();
    let among = if screens.len() > LISTED_SCREENS {
        ", among them (--html shows all)"
    } else {
        ""
    };
    lines.add(&[(
        PLAIN,
        &format!("Reached {}{among}:", counted(screens.len(), "screen")),
    )]);
    let mut shown_lines = HashSet::new();
    for screen in screens
        .iter()
        .step_by(screens.len().div_ceil(LISTED_SCREENS).max(1))
    {
        let words = |line: &str| {
            line.split_whitespace()
                .filter(|word| word.contains(char::is_alphanumeric))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let own_lines: Vec<_> = screen
            .text
            .lines()
            .map(words)
            .filter(|line| !line.is_empty() && shown_lines.insert(line.clone()))
            .collect();
        let way = if screen.way.is_empty() {
            "at the start".into()
        } else {
            format!("after {}", shorten(&screen.way, 70))
        };
        lines.add(&[
            (
                PLAIN,
                &format!(
                    "  {}",
                    shorten(own_lines.first().map_or("", String::as_str), 50)
                ),
            ),
            (DIM, &format!("  ({way})")),
        ]);
    }
    if !screens.is_empty() {
        stdout.print(&lines);
    }
}
