//! The `state` steps for what the program has done to its files, as far as every replay does the same.

use super::choices::Choices;
use super::masks::{Baseline, Masking};
use super::{Present, calendar};
use crate::run::Effect;
use crate::spec::{Changes, Check, State, WorkspacePath};
use crate::text::counted;

const MAX_LISTED_CHANGES: usize = 40;
const MAX_BASELINES: usize = 10;
/// What lies in these differs between versions of a tool, however steady it is today.
pub const NEVER_CHECKED: [&str; 5] = [".git", ".cache", "__pycache__", "node_modules", ".npm"];

#[derive(Default)]
pub struct FileChecks {
    pub steps: Vec<State>,
    /// Before the spec's own masks.
    pub baselines: Vec<Baseline>,
    /// Each path with the reason.
    pub unchecked: Vec<String>,
}

fn same_in<'a>(effects: &'a [Effect], effect: &Effect) -> Option<&'a Effect> {
    effects.iter().find(|other| {
        (other.is_in_home, &other.path, &other.change)
            == (effect.is_in_home, &effect.path, &effect.change)
    })
}

fn lies_in(path: &str, directory: &str) -> bool {
    directory.is_empty() || std::path::Path::new(path).starts_with(directory)
}

/// What must be ignored for the sake of this effect, if anything. `runs` hold the recorded one too.
fn to_ignore(effect: &Effect, runs: &[&[Effect]], present: &Present) -> Option<String> {
    let parts: Vec<_> = effect.path.split('/').collect();
    let directory = parts[..parts.len() - 1].join("/");
    let runs_with_it = runs
        .iter()
        .filter(|run| same_in(run, effect).is_some())
        .count();
    let is_passing_name = |part: &&str| {
        calendar::is_in_name(part, present.time) || part.contains(['<', '\\', ':', '\u{fffd}'])
    };
    if let Some(cache) = parts.iter().position(|part| NEVER_CHECKED.contains(part)) {
        Some(parts[..=cache].join("/"))
    } else if let Some(dated) = parts.iter().position(is_passing_name) {
        Some(parts[..dated].join("/"))
    } else if runs_with_it == runs.len() {
        None
    } else if runs_with_it > 1 {
        Some(effect.path.clone())
    } else {
        // Each run gives it another name, and may give its directory one too.
        let is_shared = |directory: &&std::path::Path| {
            runs.iter().all(|run| {
                run.iter()
                    .any(|other| std::path::Path::new(&other.path).starts_with(directory))
            })
        };
        Some(
            std::path::Path::new(&directory)
                .ancestors()
                .find(is_shared)
                .map_or(String::new(), |shared| shared.to_string_lossy().into()),
        )
    }
}

impl FileChecks {
    fn add_changes(
        &mut self,
        is_in_home: bool,
        checks_absence: bool,
        runs: &[&[Effect]],
        present: &Present,
    ) {
        let all = runs
            .iter()
            .copied()
            .flatten()
            .filter(|effect| effect.is_in_home == is_in_home);
        let mut ignored: Vec<_> = all
            .filter_map(|effect| to_ignore(effect, runs, present))
            .collect();
        // Even a look at a repository can rewrite its index, by chance.
        if present.has_git && !is_in_home {
            ignored.push(".git".into());
        }
        ignored.sort();
        ignored.dedup_by(|later, earlier| lies_in(later, earlier));
        let steady: Vec<_> = runs[0]
            .iter()
            .filter(|effect| {
                effect.is_in_home == is_in_home && to_ignore(effect, runs, present).is_none()
            })
            .collect();
        let listed = |change: &str| {
            let wanted = steady.iter().filter(|effect| {
                effect.change == change
                    && !ignored
                        .iter()
                        .any(|directory| lies_in(&effect.path, directory))
            });
            wanted
                .map(|effect| WorkspacePath::in_home_or_copy(is_in_home, &effect.path))
                .collect()
        };
        let changes = Changes {
            created: listed("created"),
            modified: listed("modified"),
            removed: listed("removed"),
            ignored: ignored
                .iter()
                .map(|path| WorkspacePath::in_home_or_copy(is_in_home, path))
                .collect(),
        };
        self.unchecked.extend(changes.ignored.iter().map(|path| {
            format!(
                "{}, where files come and go from run to run or belong to a tool",
                path.shown
            )
        }));
        let is_left_alone =
            checks_absence && steady.is_empty() && !ignored.iter().any(String::is_empty);
        if steady.len() > MAX_LISTED_CHANGES {
            self.unchecked.push(format!(
                "which files change in {}, since so many do",
                WorkspacePath::in_home_or_copy(is_in_home, "").shown
            ));
        } else if is_left_alone || !changes.are_none() {
            self.steps.push(State {
                path: WorkspacePath::in_home_or_copy(is_in_home, ""),
                check: Check::Changes(changes),
            });
        } else {
            // They lie beside a file whose name varies, so the list cannot be exact.
            let exists = |effect: &&Effect| {
                (effect.change != "modified").then(|| State {
                    path: WorkspacePath::in_home_or_copy(is_in_home, &effect.path),
                    check: if effect.change == "removed" {
                        Check::Absent
                    } else {
                        Check::Exists
                    },
                })
            };
            self.steps.extend(steady.iter().filter_map(exists));
        }
    }

    fn add_contents(
        &mut self,
        effect: &Effect,
        runs: &[&[Effect]],
        masking: &mut Masking,
        present: &Present,
        is_free_of_secrets: bool,
        name_for: &impl Fn(&str) -> String,
    ) {
        let path = WorkspacePath::in_home_or_copy(effect.is_in_home, &effect.path);
        let texts: Option<Vec<_>> = runs
            .iter()
            .map(|run| same_in(run, effect)?.text.clone())
            .collect();
        let problem = match &texts {
            None => "it is large, or no text",
            Some(_) if !is_free_of_secrets => "it may depend on a secret",
            Some(_) if self.baselines.len() == MAX_BASELINES => "there are too many files",
            Some(texts) if !masking.hide_in_file(texts, present) => "it differs from run to run",
            Some(texts) => {
                let name = name_for(&format!(
                    "{}{}",
                    if effect.is_in_home { "home/" } else { "" },
                    effect.path
                ));
                let name = if self
                    .baselines
                    .iter()
                    .any(|other| other.name.eq_ignore_ascii_case(&name))
                {
                    format!("{}-{name}", self.baselines.len())
                } else {
                    name
                };
                self.steps.push(State {
                    path,
                    check: Check::Snapshot(name.clone()),
                });
                return self.baselines.push(Baseline {
                    name,
                    text: texts[0].clone(),
                    height: 0,
                });
            }
        };
        self.unchecked
            .push(format!("what {} holds, since {problem}", path.shown));
    }

    /// For a step that a replay has failed.
    pub fn give_up(&mut self, index: usize) {
        let State { path, check } = self.steps.remove(index);
        self.baselines
            .retain(|baseline| Some(baseline.name.as_str()) != check.baseline_name());
        self.unchecked
            .push(format!("{}, since a replay left it otherwise", path.shown));
    }
}

/// What else decides which files are checked.
#[derive(Default)]
pub struct Circumstances<'a> {
    /// If the program was given secrets, a file has a baseline only if it is the same with others.
    pub with_other_secrets: Option<&'a [Effect]>,
    /// For the fixture's copy and for the home: whether to say so if nothing has changed there.
    pub checks_absence: [bool; 2],
    pub choices: Choices,
}

/// `runs` are the effects of the recording, and then those of each replay. `name_for` names a file's baseline.
pub fn checks(
    runs: &[&[Effect]],
    circumstances: &Circumstances,
    masking: &mut Masking,
    present: &Present,
    name_for: impl Fn(&str) -> String,
) -> FileChecks {
    let Circumstances {
        with_other_secrets,
        checks_absence,
        choices,
    } = circumstances;
    let mut checks = FileChecks::default();
    for is_in_home in [false, true] {
        checks.add_changes(
            is_in_home,
            checks_absence[usize::from(is_in_home)],
            runs,
            present,
        );
    }
    let is_written =
        |effect: &&Effect| effect.change != "removed" && to_ignore(effect, runs, present).is_none();
    let mut written: Vec<_> = runs[0].iter().filter(is_written).collect();
    written.sort_by_cached_key(|effect| std::cmp::Reverse(choices.held_by(effect)));
    // Among many files, the others are copies of templates.
    let telling = written.partition_point(|effect| choices.held_by(effect) != (0, 0));
    if written.len() > MAX_BASELINES && (1..written.len()).contains(&telling) {
        let others = counted(written.split_off(telling).len(), "more file");
        checks.unchecked.push(format!(
            "what is in {others}, with nothing that was typed or chosen"
        ));
    }
    for effect in written.into_iter().take(MAX_LISTED_CHANGES) {
        let is_free_of_secrets = with_other_secrets.is_none_or(|other| other.contains(effect));
        checks.add_contents(
            effect,
            runs,
            masking,
            present,
            is_free_of_secrets,
            &name_for,
        );
    }
    checks
}

#[test]
fn what_every_run_does_is_checked_and_the_rest_is_listed() {
    let created = |path: &str, text: &str| Effect {
        change: "created".into(),
        is_in_home: false,
        path: path.into(),
        text: Some(text.into()),
    };
    let run = |number: u8| {
        [
            created("out.csv", "a,1\n"),
            created("pid", &format!("{number}\n")),
            created(&format!("tmp/{number}/x"), ""),
            created(".git/index", ""),
        ]
    };
    let checks = checks(
        &[&run(1), &run(2)],
        &Circumstances::default(),
        &mut Masking::default(),
        &super::examples::present(),
        |path| path.into(),
    );
    let steps: Vec<_> = checks
        .steps
        .into_iter()
        .map(|state| {
            crate::spec::Step::new(crate::spec::Action::State(state)).to_json()["state"].clone()
        })
        .collect();
    let changes = serde_json::json!({"path": ".", "changes": {"created": ["out.csv", "pid"], "ignore": [".git", "tmp"]}});
    assert_eq!(
        steps,
        [
            changes,
            serde_json::json!({"path": "out.csv", "snapshot": "out.csv"})
        ]
    );
    assert_eq!(checks.unchecked.len(), 3);
}
