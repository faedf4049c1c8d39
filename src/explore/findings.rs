//! From leads to findings: each is shrunk by a worker, saved as a spec, and replayed as `test` would run it.

use std::path::Path;
use std::time::{Duration, Instant};

use super::job::{ExploreJob, Sighting, Update};
use super::leads::{Lead, is_ignored, spec_of, write};
use super::mishaps::Mishaps;
use super::root::{Pace, Root};
use super::roots::Origin;
use super::shrink::{ShrinkJob, Shrunk};
use super::survey::LONGEST_LAUNCH;
use super::{Request, input};
use crate::files::paths;
use crate::output::{DIM, Lines, PLAIN, Progress, RED, Stdout, YELLOW};
use crate::process;
use crate::report::Details;
use crate::results::{Category, SpecResult, StepStatus};
use crate::run::{BugKind, Outcome};
use crate::suite::{self, Finished, Listener, Outputs, Runs, Selected, Task, Tracing};
use crate::text::counted;
use crate::worker::{News, Pool};

const LEAST_SHRINKING: Duration = Duration::from_secs(60);
const REPLAYS: usize = 10;
/// For a spec that takes long to fail, as that of a hang does.
const SLOW_REPLAYS: usize = 4;
const SLOW: Duration = Duration::from_secs(4);

/// One for each lead, if it has come back.
fn shrink_all(
    request: &Request,
    origins: &[Origin],
    leads: &[&Lead],
    mishaps: &mut Mishaps,
) -> Vec<Option<Shrunk>> {
    // The rest is for the last trials, and the replays.
    let ends_at = Instant::now() + request.time.max(LEAST_SHRINKING).mul_f64(0.75);
    let (mut pool, progress) = (Pool::new(), Progress::default());
    let (mut shrunk, mut next) = (vec![None; leads.len()], 0);
    loop {
        while next < leads.len() && pool.busy() < request.jobs && !process::is_cancelled() {
            // Most need far less than their share, so each may take two.
            let shares = (leads.len() - next).div_ceil(request.jobs) as f64;
            let time = ends_at
                .saturating_duration_since(Instant::now())
                .mul_f64(2.0 / (shares + 1.0));
            let with_plan = |sighting: &Sighting| {
                (
                    sighting.clone(),
                    origins[sighting.way.root].root.plan.clone(),
                )
            };
            let job = ShrinkJob {
                index: next,
                sightings: leads[next].sightings.iter().map(with_plan).collect(),
                time,
            };
            if let Err(error) =
                pool.assign(&ExploreJob::Shrink(job.into()), next, time + LONGEST_LAUNCH)
            {
                mishaps.add(Category::LaunchFailure, &error.to_string());
            }
            next += 1;
            progress.show(&format!("Shrinking {next} of {}", leads.len()));
        }
        if process::is_cancelled() || pool.busy() == 0 {
            pool.dismiss_all();
            if pool.is_empty() {
                progress.show("");
                return shrunk;
            }
        }
        match pool.wait() {
            Some(News::Update(Update::Shrunk(index, found))) => shrunk[index] = Some(found),
            Some(News::Done { outcome, .. }) => mishaps.add_those_of(&outcome),
            Some(News::Lost { worker, .. }) => mishaps.add_loss_of(worker),
            Some(News::Update(_)) | None => {}
        }
    }
}

impl Listener for Option<Finished> {
    fn started(&mut self, _: &Selected) {}

    fn finished(&mut self, _: &Selected, finished: Finished) {
        *self = Some(finished);
    }
}

/// `None` if it does not fail in the same way. A replay that is cancelled leaves the first sighting as its result.
fn replay(selected: &Selected, shrunk: &Shrunk, jobs: usize) -> Option<Finished> {
    let task = Task {
        trace: Some(Tracing::Failures),
        ..Task::default()
    };
    let bug = &shrunk.sighting.bug;
    let repeat = if shrunk.duration >= SLOW {
        SLOW_REPLAYS
    } else {
        REPLAYS
    };
    let (mut outputs, mut replayed) = (Outputs::new(None, None), None);
    suite::run(
        &suite::Plan {
            specs: &[(selected, task)],
            jobs,
            repeat,
            fail_fast: false,
        },
        &mut outputs,
        &mut replayed,
    );
    let is_same = |finished: &Finished| match bug.kind {
        BugKind::Rule => finished
            .result
            .steps
            .last()
            .is_some_and(|step| step.status == StepStatus::Failed),
        _ => finished
            .explanation
            .bug
            .as_ref()
            .is_some_and(|found| found.kind == bug.kind || bug.may_show_as(found)),
    };
    replayed.filter(is_same).or_else(|| {
        let mut outcome = Outcome::new(selected.blank_result());
        outcome.fail(bug.clone().into());
        let sighted = outputs.finish(selected, outcome, Runs::default());
        process::is_cancelled().then_some(sighted)
    })
}

#[derive(Default)]
pub struct Confirmed {
    pub results: Vec<SpecResult>,
    pub details: Vec<Details>,
    /// How many sightings did not come back.
    pub unconfirmed: usize,
}

struct Findings<'a> {
    stdout: &'a mut Stdout,
    confirmed: Confirmed,
}

impl Findings<'_> {
    fn announce(
        &mut self,
        label: (anstyle::Style, &str),
        sighting: &Sighting,
        root: &Root,
        facts: &str,
        path: Option<&Path>,
    ) {
        let Sighting { bug, way, .. } = sighting;
        let inputs = input::describe(&way.inputs, &root.given);
        let when = if inputs.is_empty() {
            "at the start".into()
        } else {
            format!("after {inputs}")
        };
        let mut lines = Lines::default();
        lines.add(&[
            (label.0.bold(), label.1),
            (PLAIN, &format!(" {}: {}", bug.kind, bug.place)),
        ]);
        lines.add(&[
            (PLAIN, &format!("  {when}")),
            (DIM, &format!("  ({facts})")),
        ]);
        path.iter()
            .for_each(|path| lines.add(&[(PLAIN, &format!("  {}", paths::display(path)))]));
        lines.add(&[]);
        self.stdout.print(&lines);
    }

    /// False if it did not come back.
    fn add(&mut self, shrunk: &Shrunk, root: &Root, jobs: usize) -> bool {
        let mut spec = spec_of(shrunk, root);
        let path = root.plan.path.with_file_name(format!("{}.json", spec.name));
        if self
            .confirmed
            .results
            .iter()
            .any(|result| result.finding.as_ref() == Some(&spec.name))
        {
            return true;
        }
        let mut selected = Selected::from_text(&path, spec.to_text());
        let mut replayed = replay(&selected, shrunk, jobs);
        let is_unsteady = replayed
            .as_ref()
            .is_none_or(|finished| finished.runs.failed < finished.runs.ended);
        if is_unsteady
            && !shrunk.pace.watches_long
            && shrunk.sighting.bug.kind == BugKind::Crash
            && !process::is_cancelled()
        {
            // The few trials of a worker may all have failed by luck.
            spec = spec_of(
                &Shrunk {
                    pace: Pace {
                        watches_long: true,
                        ..shrunk.pace
                    },
                    ..shrunk.clone()
                },
                root,
            );
            selected = Selected::from_text(&path, spec.to_text());
            replayed = replay(&selected, shrunk, jobs);
        }
        let Some(finished) = replayed else {
            return false;
        };
        let replays = match finished.runs {
            Runs { ended: 0, .. } => "not replayed".into(),
            Runs { ended, failed } => format!("fails {} in {ended}", counted(failed, "time")),
        };
        let facts = format!(
            "{}, from {}; {replays}",
            counted(spec.steps.len(), "step"),
            counted(shrunk.from_inputs, "input")
        );
        let is_saved = write(&path, &spec);
        self.announce(
            (RED, "FOUND"),
            &shrunk.sighting,
            root,
            &facts,
            is_saved.then_some(&path),
        );
        let (result, details) = Details::of_run(&selected, finished);
        self.confirmed.results.push(SpecResult {
            finding: Some(spec.name),
            ..result
        });
        self.confirmed.details.push(details);
        true
    }
}

pub fn confirm(
    request: &Request,
    origins: &[Origin],
    leads: &[Lead],
    mishaps: &mut Mishaps,
    stdout: &mut Stdout,
) -> Confirmed {
    let root_of = |sighting: &Sighting| &origins[sighting.way.root].root;
    let mut findings = Findings {
        stdout,
        confirmed: Confirmed::default(),
    };
    let (ignored, mut leads): (Vec<_>, Vec<_>) = leads.iter().partition(|lead| lead.is_ignored);
    // Waiting for hangs takes whatever time is left.
    leads.sort_by_key(|lead| lead.is_suspicion());
    for (lead, shrunk) in leads
        .iter()
        .zip(shrink_all(request, origins, &leads, mishaps))
    {
        let shrunk = shrunk
            .or_else(|| (process::is_cancelled() && !lead.is_suspicion()).then(|| lead.unshrunk()));
        let has_enough = request
            .max_findings
            .is_some_and(|most| findings.confirmed.results.len() >= most);
        let is_settled = match &shrunk {
            _ if has_enough => continue,
            Some(Shrunk { sighting, .. }) if is_ignored(sighting, root_of(sighting)) => {
                findings.announce(
                    (YELLOW, "IGNORED"),
                    sighting,
                    root_of(sighting),
                    "listed in \"ignore\"",
                    None,
                );
                true
            }
            Some(shrunk) => findings.add(shrunk, root_of(&shrunk.sighting), request.jobs),
            // It was only slow.
            None => lead.is_suspicion(),
        };
        if is_settled {
            let _ = std::fs::remove_file(&lead.draft);
        } else {
            let sighting = &lead.sightings[0];
            findings.confirmed.unconfirmed += 1;
            findings.announce(
                (YELLOW, "UNCONFIRMED"),
                sighting,
                root_of(sighting),
                "seen, but it did not come back",
                Some(&lead.draft),
            );
        }
    }
    for sighting in ignored.iter().map(|lead| &lead.sightings[0]) {
        findings.announce(
            (YELLOW, "IGNORED"),
            sighting,
            root_of(sighting),
            "listed in \"ignore\"",
            None,
        );
    }
    findings.confirmed
}
