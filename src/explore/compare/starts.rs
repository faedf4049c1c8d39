//! Before the search: whether both builds start, how their starts differ, and which paths tell them apart.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::News;
use crate::explore::ExploreError;
use crate::explore::job::{ExploreJob, Update, blank_result, is_unclean};
use crate::explore::moves::avoid::Avoid;
use crate::explore::search::driver::{Driver, End};
use crate::explore::search::survey::LONGEST_LAUNCH;
use crate::explore::start::origins::Origin;
use crate::explore::start::{Plan, Root};
use crate::files::paths;
use crate::output::{self, Stdout};
use crate::record::RecordError;
use crate::run::{Live, Outcome, Side};
use crate::spec::SpecError;
use crate::text::shell_word;
use crate::worker::{Pool, Runner};

const LONGEST_START: Duration = Duration::from_secs(15);
/// A shorter name of a program could be any word.
const SHORTEST_NAME: usize = 4;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Started {
    words: Vec<String>,
    env: BTreeMap<String, String>,
    problem: Option<String>,
}

fn start(root: &Root, runner: &Runner<ExploreJob>) -> Result<(Started, Outcome), SpecError> {
    let avoid = Avoid::new(&root.header);
    let mut driver = match Live::start(root.start()?, &root.plan.options, |workspace| {
        runner.announce_workspace(workspace)
    }) {
        Ok(live) => Driver::new(live, root, &avoid),
        Err(outcome) => {
            let unclean = Outcome::new(outcome.result.clone());
            return Ok((
                Started {
                    problem: Some(RecordError::of_run(*outcome).to_string()),
                    ..Started::default()
                },
                unclean,
            ));
        }
    };
    let (words, env) = driver.live.start_in_words().unwrap_or_default();
    let ending = driver.watch_first_start(LONGEST_START).err();
    let has_failed = driver
        .live
        .exit_status()
        .is_some_and(|status| status.code() != 0);
    let problem = match ending {
        Some(End::Stopped(problem)) => Some(problem),
        _ => has_failed.then(|| driver.false_start_in_words()),
    };
    Ok((
        Started {
            words,
            env,
            problem,
        },
        driver.finish(),
    ))
}

/// The worker's part.
pub fn run(plans: Vec<Plan>, runner: &Runner<ExploreJob>) -> Result<Option<Outcome>, SpecError> {
    let (mut all, mut known) = (Vec::new(), HashMap::new());
    for plan in plans {
        let root = Root::new(plan)?;
        let key = format!(
            "{:?}{:?}{:?}",
            root.header.target, root.header.env, root.header.workspace
        );
        if !known.contains_key(&key) {
            let mut both: [Started; 2] = Default::default();
            for (started, side) in both
                .iter_mut()
                .zip(root.old.as_deref().into_iter().chain([&root]))
            {
                let outcome;
                (*started, outcome) = start(side, runner)?;
                if is_unclean(&outcome) {
                    return Ok(Some(outcome));
                }
            }
            known.insert(key.clone(), both);
        }
        all.push(known[&key].clone());
    }
    runner.tell(Update::Compared(News::Started(all)));
    Ok(None)
}

impl Started {
    /// With only the variables, and the entries of their lists, that `other` lacks.
    fn beside(&self, other: &Self) -> String {
        let own = |(name, value): (&String, &String)| {
            let theirs = other
                .env
                .get(name)
                .map_or(Vec::new(), |theirs| theirs.split(':').collect());
            let mut entries: Vec<_> = value
                .split(':')
                .map(|entry| {
                    if theirs.contains(&entry) {
                        "…".into()
                    } else {
                        shell_word(entry)
                    }
                })
                .collect();
            entries.dedup();
            (other.env.get(name) != Some(value)).then(|| format!("{name}={}", entries.join(":")))
        };
        self.env
            .iter()
            .filter_map(own)
            .chain(self.words.iter().map(|word| shell_word(word)))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// With the links to their folders followed.
    fn paths(&self) -> Vec<String> {
        let pieces = self
            .words
            .iter()
            .chain(self.env.values())
            .flat_map(|text| text.split([':', '=']));
        let real = |path: &str| {
            Some(paths::display(
                &paths::resolve(paths::parent(path.as_ref())).join(Path::new(path).file_name()?),
            ))
        };
        pieces
            .filter(|piece| piece.starts_with('/'))
            .filter_map(real)
            .collect()
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let without_paths = |started: &Self| {
            started
                .words
                .iter()
                .chain(started.env.values())
                .flat_map(|text| text.split([':', '=']))
                .filter(|piece| !piece.starts_with('/'))
                .map(String::from)
                .collect::<Vec<_>>()
        };
        self.env.keys().eq(other.env.keys())
            && self.paths() == other.paths()
            && without_paths(self) == without_paths(other)
    }
}

/// Both sides hide those of both, since either may show the other's.
fn own_paths([old, new]: &[Started; 2], old_side: &Side) -> Vec<(String, String)> {
    let only_in = |own: &Started, other: &Started| {
        own.paths()
            .into_iter()
            .filter(|path| !other.paths().contains(path))
            .collect::<Vec<_>>()
    };
    let (olds, news) = (only_in(old, new), only_in(new, old));
    let mut hidden: Vec<(String, &str)> = old_side
        .checkout
        .iter()
        .flat_map(|(project, old)| [project, old])
        .map(|path| (paths::display(path), "<PROJECT>"))
        .collect();
    for (old, new) in olds.iter().zip(&news) {
        let (mut ours, mut theirs) = (Path::new(old), Path::new(new));
        if ours.file_name() != theirs.file_name() && ours.is_file() {
            let names = [ours, theirs]
                .into_iter()
                .filter_map(|path| path.file_name()?.to_str());
            hidden.extend(
                names
                    .filter(|name| name.len() >= SHORTEST_NAME)
                    .map(|name| (name.into(), "<PROGRAM>")),
            );
            hidden.extend([ours, theirs].map(|path| (paths::display(path), "<PROGRAM>")));
            (ours, theirs) = (paths::parent(ours), paths::parent(theirs));
        }
        while ours != theirs && ours.file_name().is_some() && ours.file_name() == theirs.file_name()
        {
            (ours, theirs) = (paths::parent(ours), paths::parent(theirs));
        }
        hidden.extend(
            [ours, theirs]
                .iter()
                .filter(|_| ours != theirs)
                .map(|path| (paths::display(path), "<PROJECT>")),
        );
    }
    hidden.retain(|(text, _)| text.len() > 1);
    hidden.sort_by_key(|(text, _)| (std::cmp::Reverse(text.len()), text.clone()));
    hidden.dedup();
    hidden
        .into_iter()
        .map(|(text, label)| (text, label.into()))
        .collect()
}

/// The same fixture serves both builds, unless the program lies in it.
fn old_fixture(root: &Root, old_side: &Side, is_same: bool) -> Option<std::path::PathBuf> {
    let in_spec = root
        .header
        .workspace
        .as_ref()
        .and_then(|workspace| Some(workspace.directory.join(workspace.fixture.as_ref()?)));
    let fixture = paths::resolve(&root.plan.options.unsaved_fixture.clone().or(in_spec)?);
    let words = &root.header.target.command.words;
    let has_script = crate::spec::interpreters::script_of(words).is_some_and(|index| {
        Path::new(&words[index]).is_relative() && fixture.join(&words[index]).exists()
    });
    old_side
        .in_checkout(&fixture, None)
        .filter(|old| (is_same || has_script) && old.is_dir())
}

fn ask_a_worker(origins: &[Origin]) -> Result<Vec<[Started; 2]>, ExploreError> {
    let plans = origins
        .iter()
        .map(|origin| origin.root.plan.clone())
        .collect();
    let mut starts = None;
    let outcome = Pool::new().run_alone(
        &ExploreJob::Starts(plans),
        LONGEST_LAUNCH * 2,
        blank_result(),
        |update| {
            if let Update::Compared(News::Started(all)) = update {
                starts = Some(all);
            }
        },
    );
    starts
        .filter(|_| !crate::process::is_cancelled())
        .ok_or_else(|| {
            ExploreError::Nothing(
                outcome
                    .result
                    .failure
                    .map_or("the run was cancelled".into(), |failure| failure.message),
            )
        })
}

/// Gives each origin its old side, and leaves out those for which that changes nothing.
pub fn prepare(
    mut origins: Vec<Origin>,
    old_side: &Side,
    stdout: &mut Stdout,
) -> Result<Vec<Origin>, ExploreError> {
    for origin in &mut origins {
        let mut plan = Plan {
            old: Some(old_side.clone()),
            ..origin.root.plan.clone()
        };
        (plan.options.notes_effects, plan.options.side) = (true, Some(Side::default()));
        origin.root = Root::new(plan)?;
    }
    let (starts, mut printed, mut kept) = (ask_a_worker(&origins)?, Vec::new(), Vec::new());
    let is_alone = origins.len() == 1;
    for (mut origin, both) in origins.into_iter().zip(&starts) {
        let [old, new] = both;
        let name = origin.root.plan.spec.first().map_or(String::new(), |spec| {
            format!("{}: ", paths::display(&spec.path))
        });
        // In a suite, a spec may be about a program that refuses to start.
        let is_fatal = |side: &Started| {
            side.words.is_empty()
                || is_alone
                || starts
                    .iter()
                    .all(|both| both.iter().any(|side| side.problem.is_some()))
        };
        if let Some((side, problem)) =
            [("old", old), ("new", new)]
                .into_iter()
                .find_map(|(side, started)| {
                    Some((
                        side,
                        started.problem.as_ref().filter(|_| is_fatal(started))?,
                    ))
                })
        {
            return Err(ExploreError::DoesNotStart(side, format!("{name}{problem}")));
        }
        let fixture = old_fixture(&origin.root, old_side, old.is_same_as(new));
        let place = fixture.as_ref().map_or(String::new(), |fixture| {
            format!(" (in a copy of {})", paths::display(fixture))
        });
        let lines = [
            format!("Old: {}{place}", old.beside(new)),
            format!("New: {}", new.beside(old)),
        ];
        let is_same = old.is_same_as(new) && fixture.is_none();
        if !printed.contains(&lines) && (!is_same || is_alone) {
            lines.iter().for_each(|line| stdout.line(line));
            printed.push(lines);
        }
        if is_same {
            if !is_alone {
                output::note(&format!(
                    "{name}both builds start in the same way; leaving it out"
                ));
            }
            continue;
        }
        let mut plan = Plan {
            old: Some(Side {
                fixture,
                ..old_side.clone()
            }),
            ..origin.root.plan.clone()
        };
        plan.options.own_paths = own_paths(both, old_side);
        origin.root = Root::new(plan)?;
        kept.push(origin);
    }
    if kept.is_empty() {
        Err(ExploreError::SameStart)
    } else {
        Ok(kept)
    }
}
