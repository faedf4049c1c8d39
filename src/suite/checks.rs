//! Checks before any launch: no output may land on an input or on another output.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::evidence::{EVIDENCE_SUFFIXES, adjacent_path};
use super::{Outputs, Selected, SuiteError};
use crate::files::{self, FileId, paths};
use crate::run::UpdateMode;

/// Paths that are spoken for, each with words for what it is.
#[derive(Default)]
pub struct Claims {
    by_path: HashMap<PathBuf, String>,
    by_id: HashMap<FileId, String>,
    /// Every directory above a claimed path.
    holders: HashMap<PathBuf, String>,
}

fn existing_id(path: &Path) -> Option<FileId> {
    files::file_id(path, &fs::metadata(path).ok()?).ok()
}

impl Claims {
    pub fn of_inputs(specs: &[Selected]) -> Self {
        let mut claims = Self::default();
        for selected in specs {
            claims.claim(&selected.path, "the spec");
            selected
                .base_paths()
                .for_each(|base| claims.claim(base, "the base"));
            selected
                .baseline_places()
                .iter()
                .for_each(|baseline| claims.claim(baseline, "the snapshot baseline"));
            selected
                .fixture()
                .iter()
                .for_each(|fixture| claims.claim(fixture, "the fixture"));
        }
        claims
    }

    pub fn claim(&mut self, path: &Path, role: &str) {
        let what = format!("{role} {}", paths::display(path));
        let place = paths::comparable(path);
        for directory in place.ancestors().skip(1) {
            if self.holders.contains_key(directory) {
                break;
            }
            self.holders.insert(directory.into(), what.clone());
        }
        self.by_id
            .extend(existing_id(path).map(|id| (id, what.clone())));
        self.by_path.insert(place, what);
    }

    /// Refuses a destination that is a claimed path by any name, lies inside one, or holds one.
    pub fn require_free(&self, path: &Path, role: &str) -> Result<(), SuiteError> {
        let place = paths::comparable(path);
        let same = self
            .by_path
            .get(&place)
            .or_else(|| self.by_id.get(&existing_id(path)?));
        let clash = same
            .map(|what| ("is the same file as", what))
            .or_else(|| {
                place
                    .ancestors()
                    .find_map(|parent| Some(("is inside", self.by_path.get(parent)?)))
            })
            .or_else(|| Some(("contains", self.holders.get(&place)?)));
        let Some((relation, other)) = clash else {
            return Ok(());
        };
        let destination = format!("{role} {}", paths::display(path));
        Err(SuiteError::Collision {
            destination,
            relation,
            other: other.clone(),
        })
    }

    /// The one check of a file that a flag names.
    pub fn take_destination(
        &mut self,
        path: &Path,
        flag: &str,
        kind: files::Kind,
    ) -> Result<(), SuiteError> {
        self.take(path, flag)?;
        files::require_replaceable(path, kind).map_err(|foreign| {
            // In `--report tests/*.json` the shell makes the first spec the report's name.
            let selected = Selected::load(path);
            if selected.declared.has_steps || selected.is_base {
                SuiteError::WouldReplaceSpec {
                    flag: flag.into(),
                    path: paths::display(path),
                }
            } else {
                foreign.into()
            }
        })
    }

    fn take(&mut self, path: &Path, role: &str) -> Result<(), SuiteError> {
        self.require_free(path, role)
            .map(|()| self.claim(path, role))
    }
}

/// `claims` are the inputs. `reports` are the files that flags name, each with its flag.
pub fn destinations(
    mut claims: Claims,
    specs: &[Selected],
    outputs: &Outputs,
    reports: &[(&str, &Path)],
) -> Result<(), SuiteError> {
    for (flag, root) in [
        ("--artifacts-dir", &outputs.artifacts_root),
        ("--update-to", &outputs.update_to),
    ] {
        root.iter()
            .try_for_each(|root| claims.require_free(root, flag))?;
    }
    if outputs.artifacts_root.is_none() {
        for (selected, suffix) in specs
            .iter()
            .flat_map(|selected| EVIDENCE_SUFFIXES.map(|suffix| (selected, suffix)))
        {
            let path = adjacent_path(&selected.path, suffix);
            // Evidence replaces a link instead of following it, and a fixture may hold specs of its own.
            let place =
                paths::comparable(selected.directory()).join(path.file_name().unwrap_or_default());
            if claims.by_path.contains_key(&place) {
                claims.require_free(&path, "the evidence file")?;
            }
            claims.by_path.insert(
                place,
                format!("the evidence file {}", paths::display(&path)),
            );
        }
    }
    if let Some(root) = &outputs.update_to {
        for baseline in specs.iter().flat_map(Selected::baselines) {
            let below = paths::below_working_directory(&baseline)
                .ok_or_else(|| SuiteError::BaselineOutside(paths::display(&baseline)))?;
            claims.take(&root.join(below), "the --update-to file")?;
        }
    }
    for (flag, root) in [
        ("--artifacts-dir", &outputs.artifacts_root),
        ("--update-to", &outputs.update_to),
    ] {
        // A report may lie inside a root, but cannot be one or lie above one.
        for directory in root.iter().flat_map(|root| {
            paths::comparable(root)
                .ancestors()
                .map(PathBuf::from)
                .collect::<Vec<_>>()
        }) {
            claims
                .holders
                .entry(directory)
                .or_insert_with(|| format!("the directory of {flag}"));
        }
    }
    reports
        .iter()
        .try_for_each(|(flag, path)| claims.take_destination(path, flag, files::Kind::Report))
}

pub fn updates(specs: &[Selected], mode: &UpdateMode) -> Result<(), SuiteError> {
    if let UpdateMode::Only(name) = mode {
        let [only] = specs else {
            return Err(SuiteError::NotOneSpec(specs.len()));
        };
        if only
            .spec
            .as_ref()
            .is_ok_and(|spec| !spec.baseline_names().any(|known| known == name))
        {
            let known = only.declared.baseline_names.join(", ");
            let known = if known.is_empty() {
                "none".into()
            } else {
                known
            };
            return Err(SuiteError::UnknownSnapshot {
                spec: only.shown.clone(),
                name: name.clone(),
                known,
            });
        }
    }
    if *mode != UpdateMode::Compare {
        let mut claims = Claims::default();
        specs
            .iter()
            .flat_map(Selected::base_paths)
            .for_each(|base| claims.claim(base, "the base"));
        specs
            .iter()
            .for_each(|selected| claims.claim(&selected.path, "the spec"));
        for selected in specs.iter().filter(|selected| {
            selected
                .spec
                .as_ref()
                .is_ok_and(|spec| spec.header.runs_here())
        }) {
            let role = format!("{}'s snapshot baseline", selected.shown);
            selected
                .baselines()
                .iter()
                .try_for_each(|baseline| claims.take(baseline, &role))?;
        }
    }
    Ok(())
}

#[test]
fn a_destination_may_not_be_hold_or_lie_inside_a_claimed_path() {
    let mut claims = Claims::default();
    claims.claim(Path::new("no-such/seed"), "the fixture");
    for (destination, expected) in [
        ("no-such/other/../seed", "is the same file as"),
        ("no-such/seed/report.json", "is inside"),
        ("no-such", "contains"),
    ] {
        let error = claims
            .require_free(Path::new(destination), "--report")
            .unwrap_err();
        assert!(
            matches!(error, SuiteError::Collision { relation, .. } if relation == expected),
            "{error}"
        );
    }
    claims
        .require_free(Path::new("no-such/seed.json"), "--report")
        .unwrap();
}
