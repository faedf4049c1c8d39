//! The runner's list of changes: collected during the search, decided by workers, saved and shown.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::News;
use super::change::Change;
use super::decide::ChangeJob;
use super::knowledge::{Knowledge, Lesson};
use super::watch::Tally;
use crate::explore::Request;
use crate::explore::findings::{self, Findings, leads, replay};
use crate::explore::job::{ExploreJob, Update};
use crate::explore::mishaps::Mishaps;
use crate::explore::start::origins::Origin;
use crate::explore::way::Way;
use crate::files::{self, paths};
use crate::output::{self, DIM, GREEN, Lines, PLAIN, RED, Stdout, YELLOW};
use crate::report::{Aside, Details, Story, when_on};
use crate::results::{Category, Failure, SpecResult, Status};
use crate::suite::Selected;
use crate::text::counted;

const MAX_SHORTER_WAYS: usize = 2;
/// Kept back for running each spec once more, which gives its evidence.
const SHARE_OF_DECIDING: f64 = 0.88;

#[derive(Default)]
pub struct Changes {
    knowledge: Knowledge,
    found: Vec<Change>,
    shorter_ways: BTreeMap<String, Vec<Way>>,
    tally: Tally,
    /// Those that have not come back in the end.
    refuted: usize,
    pub shown: usize,
}

impl Changes {
    pub fn len(&self) -> usize {
        self.found.len()
    }

    /// Those that no `ignore` lists.
    pub fn count_wanted(&self, origins: &[Origin]) -> usize {
        let is_wanted = |change: &&Change| !is_ignored(change, &origins[change.way.root]);
        self.found.iter().filter(is_wanted).count()
    }

    pub fn unsteady(&self) -> usize {
        self.knowledge.unsteady_places() + self.refuted
    }

    /// Gives what the other workers should learn.
    pub fn add(&mut self, news: News) -> Option<Lesson> {
        match news {
            News::Learnt(lesson) => {
                self.knowledge.learn(&lesson);
                return Some(lesson);
            }
            News::Found(change) if self.knowledge.kin_of(&change.cause).is_none() => {
                self.knowledge.learn(&Lesson::Cause(change.cause.clone()));
                self.found.push(*change);
            }
            News::Found(change) => {
                return self.add(News::ShorterWay(
                    self.knowledge.name_of(&change.cause),
                    change.way,
                ));
            }
            News::ShorterWay(name, way) => {
                let ways = self.shorter_ways.entry(name).or_default();
                ways.push(way);
                ways.sort_by_key(Way::cost);
                ways.truncate(MAX_SHORTER_WAYS);
            }
            News::Tally(tally) => {
                self.tally.rows += tally.rows;
                self.tally.unsteady_rows += tally.unsteady_rows;
                for (name, screens) in tally.screens {
                    self.tally.screens.entry(name).or_default().extend(screens);
                }
            }
            News::Started(_) | News::Decided(..) => {}
        }
        None
    }

    pub fn gap(&self) -> Option<String> {
        let advice = "Pin its clock, its ids and its data, or give its spec \"masks\".";
        (self.tally.unsteady_rows * 2 > self.tally.rows).then(|| format!("Little could be compared: most of what the program shows differs between two runs of one build. {advice}"))
    }

    /// Each with the number of screens that show it. One that there was no time for stays as it was found.
    fn decide(
        &mut self,
        request: &Request,
        origins: &[Origin],
        ends_at: Instant,
        mishaps: &mut Mishaps,
    ) -> Vec<(Change, usize)> {
        self.found
            .sort_by_key(|change| (change.cause.nature, change.way.cost()));
        let mut decided: Vec<_> = self.found.iter().cloned().map(Some).collect();
        let job = |index: usize, time: Duration| {
            let change = self.found[index].clone();
            let shorter_ways = self
                .shorter_ways
                .get(&change.cause.name)
                .into_iter()
                .flatten()
                .filter(|way| way.root == change.way.root)
                .cloned()
                .collect();
            let plan = origins[change.way.root].root.plan.clone();
            ExploreJob::Change(
                ChangeJob {
                    index,
                    change,
                    shorter_ways,
                    knowledge: self.knowledge.clone(),
                    plan,
                    time,
                }
                .into(),
            )
        };
        findings::share_out(
            self.found.len(),
            request.jobs,
            ends_at,
            mishaps,
            job,
            |update| {
                if let Update::Compared(News::Decided(index, change)) = update {
                    decided[index] = change.map(|change| *change);
                }
            },
        );
        self.refuted = decided.iter().filter(|change| change.is_none()).count();
        let mut changes: Vec<(Change, usize)> = Vec::new();
        for (found, change) in self.found.iter().zip(decided) {
            let screens = self
                .tally
                .screens
                .get(&found.cause.name)
                .map_or(1, |screens| screens.len().max(1));
            // Shrinking may have led two to the same.
            let is_new = |change: &Change| {
                changes.iter().all(|(other, _)| {
                    other.cause.name != change.cause.name && other.lines != change.lines
                })
            };
            if let Some(change) = change.filter(is_new) {
                changes.push((change, screens));
            }
        }
        changes
    }

    pub fn conclude(
        &mut self,
        request: &Request,
        origins: &mut [Origin],
        ends_at: Instant,
        mishaps: &mut Mishaps,
        all: &mut Findings,
        stdout: &mut Stdout,
    ) {
        let decides_until = Instant::now()
            + ends_at
                .saturating_duration_since(Instant::now())
                .mul_f64(SHARE_OF_DECIDING);
        let is_allowed = request
            .comparison
            .as_ref()
            .is_some_and(|comparison| comparison.allows_changes);
        for (change, screens) in self.decide(request, origins, decides_until, mishaps) {
            let origin = &mut origins[change.way.root];
            let way = origin.root.print(&change.way.inputs);
            if is_ignored(&change, origin) {
                let (screen, reason) =
                    (change.lines.join("\n"), "listed in \"ignore\"".to_string());
                let story = Story {
                    title: change.title,
                    way,
                    ..Story::default()
                };
                let mut lines = Lines::default();
                lines.add(&[
                    (YELLOW.bold(), "IGNORED"),
                    (PLAIN, &format!(" {}", story.title)),
                ]);
                lines.add(&[]);
                stdout.print(&lines);
                all.asides.push(Aside {
                    label: "ignored".into(),
                    reason,
                    story,
                    screen,
                });
                continue;
            }
            origin.place_fixture(stdout);
            let (mut result, details) = save(&change, origin, Instant::now() < ends_at);
            announce(&change, screens, &way, &result, stdout);
            if is_allowed {
                (result.status, result.failure) = (Status::Skipped, None);
            }
            let story = Story {
                command: origin.command_for(&way),
                way,
                title: change.title,
                walk: change.walk,
                lines: change.lines,
            };
            all.results.push(SpecResult {
                finding: Some(change.cause.name),
                ..result
            });
            all.details.push(Details {
                story: Some(story),
                ..details
            });
            self.shown += 1;
        }
    }
}

fn is_ignored(change: &Change, origin: &Origin) -> bool {
    let description = format!("{} {}.json", change.title, change.cause.name);
    leads::is_listed(&description, &origin.root)
}

/// Gives the result of its spec on the new build.
fn save(change: &Change, origin: &Origin, has_time: bool) -> (SpecResult, Details) {
    let root = &origin.root;
    let only_the_way = || {
        crate::spec::NewSpec {
            name: change.cause.name.clone(),
            ..root.spec_of(&change.way.inputs, Default::default())
        }
        .to_text()
    };
    let text = change
        .specs
        .iter()
        .flatten()
        .next()
        .cloned()
        .unwrap_or_else(only_the_way);
    let path = root
        .plan
        .path
        .with_file_name(format!("{}.json", change.cause.name));
    if let Err(error) = files::write_own(&path, files::Kind::Finding, &text) {
        output::error(&error.to_string());
    }
    let selected = Selected::from_text(&path, text);
    let finished = (has_time && !crate::process::is_cancelled())
        .then(|| replay::as_test(&selected, 1, 1))
        .flatten();
    match finished.filter(|finished| finished.result.status == Status::Failed) {
        Some(finished) => Details::of_run(&selected, finished),
        None => {
            let mut result = selected.blank_result();
            result.fail(Failure::new(
                Category::AssertionTimeout,
                "the two builds differ",
            ));
            (result, Details::default())
        }
    }
}

fn announce(change: &Change, screens: usize, way: &str, result: &SpecResult, stdout: &mut Stdout) {
    let mut lines = Lines::default();
    lines.add(&[
        (YELLOW.bold(), "CHANGED"),
        (PLAIN, &format!(" on {}", counted(screens, "screen"))),
    ]);
    lines.add(&[(PLAIN, &format!("  {}", when_on(way)))]);
    for line in &change.lines {
        lines.add(&[(
            if line.starts_with('-') { RED } else { GREEN },
            &format!("  {line}"),
        )]);
    }
    let caveat = change
        .caveat
        .as_ref()
        .map_or(String::new(), |caveat| format!("  ({caveat})"));
    lines.add(&[
        (
            PLAIN,
            &format!("  {}", paths::display(result.spec_path.as_ref())),
        ),
        (DIM, &caveat),
    ]);
    lines.add(&[(
        DIM,
        &format!("  keep: {}", crate::report::keep_command(&result.spec_path)),
    )]);
    lines.add(&[]);
    stdout.print(&lines);
}
