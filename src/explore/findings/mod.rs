//! From leads to findings: each is decided and shrunk by a worker, saved as a spec, and replayed as `test` would run it.

pub mod leads;
pub mod replay;
pub mod shrink;
pub mod simpler;

use std::path::Path;
use std::time::{Duration, Instant};

use super::Request;
use super::job::{ExploreJob, Update};
use super::judges::{Doubt, Refused, Suspicion};
use super::mishaps::Mishaps;
use super::search::survey::{LONGEST_LAUNCH, Survey};
use super::start::origins::Origin;
use super::way::Way;
use crate::files::paths;
use crate::output::{DIM, Lines, PLAIN, Progress, RED, Stdout, YELLOW};
use crate::process;
use crate::report::{Aside, Details, Story};
use crate::results::{Category, SpecResult};
use crate::suite::Runs;
use crate::text::counted;
use crate::worker::{News, Pool};
use leads::Lead;
use shrink::{Decision, ShrinkJob, Shrunk};

/// The rest of the time is for the replays.
const SHARE_OF_SHRINKING: f64 = 0.78;
/// Replays side by side take longer than the trial did.
const REPLAY_MARGIN: f64 = 1.5;

#[derive(Default)]
pub struct Findings {
    pub results: Vec<SpecResult>,
    pub details: Vec<Details>,
    /// Those that are unconfirmed or ignored.
    pub asides: Vec<Aside>,
    pub unconfirmed: usize,
    /// Those that the old build of a comparison has too.
    pub old: usize,
}

/// Runs `count` jobs, each made for its index and its share of the time.
pub fn share_out(
    count: usize,
    jobs: usize,
    ends_at: Instant,
    mishaps: &mut Mishaps,
    job_for: impl Fn(usize, Duration) -> ExploreJob,
    mut on_update: impl FnMut(Update),
) {
    let (mut pool, progress, mut next) = (Pool::new(), Progress::default(), 0);
    loop {
        while next < count && pool.busy() < jobs && !process::is_cancelled() {
            // Most need far less than their share, so each may take two.
            let shares = (count - next).div_ceil(jobs) as f64;
            let longest = ends_at
                .saturating_duration_since(Instant::now())
                .mul_f64(2.0 / (shares + 1.0));
            if let Err(error) = pool.assign(&job_for(next, longest), next, longest + LONGEST_LAUNCH)
            {
                mishaps.add(Category::LaunchFailure, &error.to_string());
            }
            next += 1;
            progress.show(&format!("Shrinking {next} of {count}"));
        }
        if process::is_cancelled() || pool.busy() == 0 {
            pool.dismiss_all();
            if pool.is_empty() {
                return progress.show("");
            }
        }
        match pool.wait() {
            Some(News::Update(update)) => on_update(update),
            Some(News::Done { outcome, .. }) => mishaps.add_those_of(&outcome),
            Some(News::Lost { worker, .. }) => mishaps.add_loss_of(worker),
            None => {}
        }
    }
}

/// One for each lead, unless its worker was stopped.
fn decide_all(
    request: &Request,
    origins: &[Origin],
    leads: &[&Lead],
    ends_at: Instant,
    mishaps: &mut Mishaps,
) -> Vec<Option<Decision>> {
    let mut decisions: Vec<_> = leads.iter().map(|_| None).collect();
    let job_for = |index: usize, longest: Duration| {
        let with_plan = |suspicion: &Suspicion| {
            (
                suspicion.clone(),
                origins[suspicion.way.root].root.plan.clone(),
            )
        };
        let suspicions = leads[index].suspicions.iter().map(with_plan).collect();
        ExploreJob::Shrink(
            ShrinkJob {
                index,
                suspicions,
                time: longest.mul_f64(0.85),
                longest,
            }
            .into(),
        )
    };
    share_out(
        leads.len(),
        request.jobs,
        ends_at,
        mishaps,
        job_for,
        |update| {
            if let Update::Decided(index, decision) = update {
                decisions[index] = Some(*decision);
            }
        },
    );
    decisions
}

struct Conclusion<'a> {
    origins: &'a [Origin],
    jobs: usize,
    ends_at: Instant,
    stdout: &'a mut Stdout,
    mishaps: &'a mut Mishaps,
    findings: Findings,
}

impl Conclusion<'_> {
    fn announce(
        &mut self,
        label: (anstyle::Style, &str),
        title: String,
        way: &Way,
        facts: &str,
        path: Option<&Path>,
    ) -> Story {
        let origin = &self.origins[way.root];
        let keys = origin.root.print(&way.inputs);
        let story = Story {
            title,
            command: origin.command_for(&keys),
            way: keys,
            ..Story::default()
        };
        let mut lines = Lines::default();
        lines.add(&[
            (label.0.bold(), label.1),
            (PLAIN, &format!(" {}", story.title)),
        ]);
        lines.add(&[
            (PLAIN, &format!("  {}", crate::report::when_on(&story.way))),
            (DIM, &format!("  ({facts})")),
        ]);
        if let Some(path) = path {
            lines.add(&[(PLAIN, &format!("  {}", paths::display(path)))]);
            if label.1 != "UNCONFIRMED" {
                lines.add(&[(
                    DIM,
                    &format!(
                        "  keep: {}",
                        crate::report::keep_command(&paths::display(path))
                    ),
                )]);
            }
        }
        lines.add(&[]);
        self.stdout.print(&lines);
        story
    }

    fn set_aside(&mut self, label: &str, suspicion: &Suspicion, reason: &str, path: Option<&Path>) {
        let story = self.announce(
            (YELLOW, label),
            suspicion.bug.to_string(),
            &suspicion.way,
            reason,
            path,
        );
        self.findings.asides.push(Aside {
            label: label.to_lowercase(),
            reason: reason.into(),
            story,
            screen: suspicion.screen.clone(),
        });
    }

    fn list_refusal(
        &mut self,
        Refused {
            refusal,
            way,
            screen,
        }: &Refused,
    ) {
        let (title, reason) = (
            format!("to {}", refusal.what),
            format!("the program did not get over that; {}", refusal.advice()),
        );
        if !self
            .findings
            .asides
            .iter()
            .any(|aside| aside.story.title == title)
        {
            let story = self.announce((YELLOW, "REFUSED"), title, way, &reason, None);
            self.findings.asides.push(Aside {
                label: "refused".into(),
                reason,
                story,
                screen: screen.clone(),
            });
        }
    }

    fn ignore(&mut self, suspicion: &Suspicion) {
        self.set_aside("IGNORED", suspicion, "listed in \"ignore\"", None);
    }

    fn leave_unconfirmed(&mut self, lead: &Lead, suspicion: &Suspicion, doubt: Doubt) {
        // A glance at a program that was slow to draw may look like one.
        if suspicion.bug.kind.glitch().is_some()
            && doubt == Doubt::DidNotComeBack
            && !lead.is_confirmed
        {
            return lead.remove_draft();
        }
        lead.save_draft(suspicion, &self.origins[suspicion.way.root].root);
        lead.save_evidence(suspicion);
        self.findings.unconfirmed += 1;
        let reason = match doubt {
            Doubt::DidNotComeBack => "seen, but it did not come back",
            Doubt::OutOfTime => "seen, but there was no time to try it again",
        };
        self.set_aside("UNCONFIRMED", suspicion, reason, Some(&lead.draft));
        let ends_by_itself = suspicion.silence.is_some_and(|silence| silence.is_timed);
        if doubt == Doubt::OutOfTime
            && !ends_by_itself
            && suspicion.bug.kind.glitch().is_none()
            && !process::is_cancelled()
        {
            self.mishaps.add(
                Category::RunTimeout,
                &format!(
                    "the time ran out before a {} could be confirmed; give a longer --time",
                    suspicion.bug.kind
                ),
            );
        }
    }

    fn add(&mut self, lead: &Lead, shrunk: Shrunk, time: Duration) {
        let root = &self.origins[shrunk.suspicion.way.root].root;
        let name = leads::name_of(&shrunk.suspicion.bug, &shrunk.suspicion.way, root);
        if leads::is_ignored(&shrunk.suspicion, root) {
            self.ignore(&shrunk.suspicion);
            return lead.remove_draft();
        } else if self
            .findings
            .results
            .iter()
            .any(|result| result.finding.as_ref() == Some(&name))
        {
            return lead.remove_draft();
        } else if shrunk.is_old {
            let path = root.plan.path.with_file_name(format!("{name}.json"));
            if leads::write(&path, &leads::spec_of(&shrunk, root)) {
                lead.remove_draft();
            }
            self.findings.old += 1;
            return self.set_aside(
                "OLD",
                &shrunk.suspicion,
                "the old build has it too",
                Some(&path),
            );
        }
        let has_time = Instant::now() + shrunk.duration.mul_f64(REPLAY_MARGIN) < self.ends_at;
        let replayed = if has_time {
            replay::run(&shrunk, root, self.jobs, time)
        } else {
            Some(replay::left_out(&shrunk, root))
        };
        let Some(replay::Replayed {
            spec,
            selected,
            finished,
        }) = replayed
        else {
            return self.leave_unconfirmed(lead, &shrunk.suspicion, Doubt::DidNotComeBack);
        };
        let replays = match finished.runs {
            Runs { ended: 0, .. } => "not replayed".into(),
            Runs { ended, failed } => format!("fails {} in {ended}", counted(failed, "time")),
        };
        let caveat = if shrunk.is_fully_shrunk {
            ""
        } else {
            ", not fully shrunk"
        };
        let origin = if shrunk.from_inputs > spec.steps.len() {
            format!(", from {}", counted(shrunk.from_inputs, "input"))
        } else {
            String::new()
        };
        let steps = counted(spec.steps.len(), "step");
        let facts = format!("{steps}{origin}{caveat}; {replays}");
        let is_saved = leads::write(&selected.path, &spec);
        if is_saved {
            lead.remove_draft();
        }
        let path = if is_saved {
            &selected.path
        } else {
            &lead.draft
        };
        let story = self.announce(
            (RED, "FOUND"),
            shrunk.suspicion.bug.to_string(),
            &shrunk.suspicion.way,
            &facts,
            Some(path),
        );
        if let Some(stop) = shrunk.walk.last() {
            self.stdout.print(&stop.marked());
        }
        let (result, details) = Details::of_run(&selected, finished);
        self.findings.results.push(SpecResult {
            finding: Some(name),
            ..result
        });
        self.findings.details.push(Details {
            story: Some(Story {
                walk: shrunk.walk,
                ..story
            }),
            ..details
        });
    }
}

pub fn conclude(
    request: &Request,
    origins: &[Origin],
    survey: &Survey,
    ends_at: Instant,
    mishaps: &mut Mishaps,
    stdout: &mut Stdout,
) -> Findings {
    let (ignored, mut leads): (Vec<_>, Vec<_>) =
        survey.leads.iter().partition(|lead| lead.is_ignored);
    // Waiting for hangs takes whatever time is left. A glitch with a long way is the least likely to come back.
    leads.sort_by_key(|lead| {
        let Suspicion { bug, way, .. } = &lead.suspicions[0];
        (
            !lead.is_confirmed,
            lead.is_only_silence(),
            bug.kind.glitch().map(|_| way.inputs.len()),
        )
    });
    let left = || ends_at.saturating_duration_since(Instant::now());
    let decisions = decide_all(
        request,
        origins,
        &leads,
        Instant::now() + left().mul_f64(SHARE_OF_SHRINKING),
        mishaps,
    );
    let mut conclusion = Conclusion {
        origins,
        jobs: request.jobs,
        ends_at,
        stdout,
        mishaps,
        findings: Findings::default(),
    };
    for (index, (lead, decision)) in leads.iter().zip(decisions).enumerate() {
        if request
            .max_findings
            .is_some_and(|most| conclusion.findings.results.len() >= most)
        {
            break;
        }
        let (first, share) = (&lead.suspicions[0], left() / (leads.len() - index) as u32);
        match decision {
            Some(Decision::Shrunk(shrunk)) => conclusion.add(lead, shrunk, share),
            // The search may have ended for it.
            Some(Decision::Refuted) if lead.is_confirmed => {
                conclusion.leave_unconfirmed(lead, first, Doubt::DidNotComeBack)
            }
            Some(Decision::Refuted) => lead.remove_draft(),
            Some(Decision::Caused(refused)) => {
                conclusion.list_refusal(&refused);
                lead.remove_draft();
            }
            _ if process::is_cancelled()
                && !lead.is_only_silence()
                && first.bug.kind.glitch().is_none() =>
            {
                conclusion.add(lead, leads::unshrunk(first), share)
            }
            Some(Decision::Undecided(suspicion, doubt)) => {
                conclusion.leave_unconfirmed(lead, &suspicion, doubt)
            }
            None => conclusion.leave_unconfirmed(lead, first, Doubt::OutOfTime),
        }
    }
    for lead in ignored {
        conclusion.ignore(&lead.suspicions[0]);
    }
    if conclusion.findings.results.is_empty() && survey.is_held_back() {
        conclusion.mishaps.add(Category::ConfinementLimit, "confinement has kept the program from getting anywhere; widen it in a base, and give that to --extends");
    }
    survey
        .refused
        .iter()
        .for_each(|refused| conclusion.list_refusal(refused));
    conclusion.findings
}
