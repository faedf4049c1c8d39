//! The runner's side of a search: it collects what the workers see, and passes new screens on to the others.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::SearchJob;
use super::reach::Reach;
use crate::explore::findings::leads::Lead;
use crate::explore::job::{ExploreJob, Instruction, Update};
use crate::explore::judges::Refused;
use crate::explore::mishaps::Mishaps;
use crate::explore::start::origins::Origin;
use crate::explore::{ExploreError, Request};
use crate::output::{self, Progress, Stdout};
use crate::process;
use crate::results::Category;
use crate::text::{counted, thousands};
use crate::worker::{News, Pool};

/// A launch that has begun may have a slow set-up and teardown.
pub const LONGEST_LAUNCH: Duration = Duration::from_secs(600);
const MAX_LEADS: usize = 200;
const MAX_LISTED_REFUSALS: usize = 5;

#[derive(Default)]
pub struct Survey {
    pub inputs: u64,
    /// One for each bug, in the order in which they were first suspected.
    pub leads: Vec<Lead>,
    pub reach: Reach,
    pub changes: crate::explore::compare::conclusion::Changes,
    /// The first launches that a refusal has ended, with an exit code of its own.
    pub refused: Vec<Refused>,
    launches: usize,
    refused_launches: usize,
    pub searched_for: Duration,
    /// For `--max-findings`.
    pub has_stopped_early: bool,
    notes: HashSet<String>,
    /// Why a root was given up.
    false_starts: Vec<(usize, String)>,
}

impl Survey {
    fn add_lead(&mut self, lead: Lead, origin: &mut Origin, stdout: &mut Stdout) {
        if let Some(known) = self.leads.iter_mut().find(|known| known.name == lead.name) {
            known.absorb(lead);
        } else if self.leads.len() < MAX_LEADS {
            if !lead.is_ignored {
                origin.place_fixture(stdout);
                // A runner that is killed has then lost nothing.
                lead.save_draft(&lead.suspicions[0], &origin.root);
            }
            self.leads.push(lead);
        }
    }

    fn add_launch(&mut self, refused: Option<Box<Refused>>) {
        self.launches += 1;
        let Some(refused) = refused else { return };
        self.refused_launches += 1;
        let has_room = self.refused.len() < MAX_LISTED_REFUSALS;
        match self
            .refused
            .iter_mut()
            .find(|known| known.refusal == refused.refusal)
        {
            Some(known) if refused.way.cost() < known.way.cost() => *known = *refused,
            None if has_room => self.refused.push(*refused),
            _ => {}
        }
    }

    /// Refusals have ended most launches, on the first screen or the next.
    pub fn is_held_back(&self) -> bool {
        self.refused_launches * 2 > self.launches + 2 && self.reach.beyond_the_first() <= 1
    }

    fn note(&mut self, note: String) {
        if self.notes.insert(note.clone()) {
            output::note(&note);
        }
    }

    fn has_enough(&self, request: &Request, origins: &[Origin]) -> bool {
        request.max_findings.is_some_and(|most| {
            self.count(|lead| lead.is_confirmed) + self.changes.count_wanted(origins) >= most
        })
    }

    fn count(&self, is_counted: impl Fn(&Lead) -> bool) -> usize {
        self.leads
            .iter()
            .filter(|lead| !lead.is_ignored && is_counted(lead))
            .count()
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
            confirms: request.max_findings.is_some(),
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
            None | Some(News::Update(
                Update::Inputs(_) | Update::Screen(_) | Update::Launched(_) | Update::Compared(_)
            ))
        ) {
            progress.show("");
        }
        let may_add_a_finding = matches!(
            news,
            Some(News::Update(Update::Suspicion(..) | Update::Compared(_)))
        );
        match news {
            Some(News::Update(Update::Inputs(inputs))) => {
                survey.inputs += inputs;
                let (screens, findings) = (
                    counted(survey.reach.len(), "screen"),
                    counted(survey.count(|lead| !lead.is_only_silence()), "finding"),
                );
                let changes = request.comparison.as_ref().map_or(String::new(), |_| {
                    format!(", {}", counted(survey.changes.len(), "change"))
                });
                let left = request.time.saturating_sub(started.elapsed()).as_secs();
                progress.show(&format!(
                    "{left} s left: {} inputs, {screens}{changes}, {findings}",
                    thousands(survey.inputs)
                ));
            }
            Some(News::Update(Update::Screen(discovery))) => {
                let visit = Instruction::Visit(discovery.way.clone(), discovery.phrases.clone());
                if survey.reach.add(discovery, started.elapsed()) && request.jobs > 1 {
                    pool.broadcast(visit);
                }
            }
            Some(News::Update(Update::Launched(refused))) => survey.add_launch(refused),
            Some(News::Update(Update::Hinted(keys))) => survey.reach.add_hinted(keys),
            Some(News::Update(Update::Mishap(problem))) => {
                mishaps.add(Category::WorkspaceSetupFailure, &problem);
                pool.broadcast(Instruction::Stop);
            }
            Some(News::Update(Update::Suspicion(suspicion, is_confirmed))) => {
                let origin = &mut origins[suspicion.way.root];
                survey.add_lead(
                    Lead::new(suspicion, is_confirmed, &origin.root),
                    origin,
                    stdout,
                );
            }
            Some(News::Update(Update::Compared(news))) => {
                if let Some(lesson) = survey.changes.add(news).filter(|_| request.jobs > 1) {
                    pool.broadcast(Instruction::Learn(lesson));
                }
            }
            Some(News::Update(Update::Note(note))) => survey.note(note),
            Some(News::Update(Update::CannotStart(root, problem))) => {
                survey.false_starts.push((root, problem))
            }
            Some(News::Done { outcome, .. }) => mishaps.add_those_of(&outcome),
            Some(News::Lost { worker, .. }) => mishaps.add_loss_of(worker),
            Some(News::Update(Update::Probed(_) | Update::Decided(..))) | None => {}
        }
        if may_add_a_finding && survey.has_enough(request, origins) {
            survey.has_stopped_early |= started.elapsed() < request.time;
            pool.broadcast(Instruction::Stop);
        }
    }
    progress.show("");

    survey.searched_for = started.elapsed();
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
    let has_nothing = survey.inputs == 0 && survey.leads.is_empty() && survey.changes.len() == 0;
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
