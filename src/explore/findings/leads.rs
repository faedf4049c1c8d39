//! The suspicions of one bug, its name, and the spec that shows it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::shrink::Shrunk;
use crate::explore::judges::{self, Suspicion};
use crate::explore::start::Root;
use crate::explore::trial::Pace;
use crate::explore::way::Way;
use crate::run::Bug;
use crate::spec::{NewSpec, OUTPUT, RUN_TIMEOUT};
use crate::text::hex;
use crate::{files, output};

pub const MAX_SUSPICIONS: usize = 6;
const MAX_SILENCES: usize = 12;
/// A spec gets this many times the time and the output that its trial needed.
const HEADROOM: u64 = 4;

pub struct Lead {
    /// `crash-1a2b3c`.
    pub name: String,
    pub is_ignored: bool,
    /// It has come back during the search.
    pub is_confirmed: bool,
    pub draft: PathBuf,
    /// The most promising first.
    pub suspicions: Vec<Suspicion>,
}

/// The same for one bug in every search.
pub fn name_of(bug: &Bug, way: &Way, root: &Root) -> String {
    let text = format!(
        "{}\n{}{}",
        root.program(),
        bug.place,
        judges::of(bug).circumstance(way, root)
    );
    format!("{}-{}", bug.kind, hex(&Sha256::digest(text)[..3]))
}

/// `a.py:1` is not in `a.py:12`.
fn is_named_in(description: &str, known: &str) -> bool {
    let ends_in_a_line = known.trim_end_matches(char::is_numeric).ends_with(':')
        && known.ends_with(char::is_numeric);
    let mut rests = description
        .match_indices(known)
        .map(|(at, _)| &description[at + known.len()..]);
    rests.any(|rest| !(ends_in_a_line && rest.starts_with(char::is_numeric)))
}

pub fn is_ignored(Suspicion { bug, way, .. }: &Suspicion, root: &Root) -> bool {
    let description = format!(
        "{}: {} {}.json",
        bug.kind,
        bug.place,
        name_of(bug, way, root)
    );
    is_listed(&description, root)
}

pub fn is_listed(description: &str, root: &Root) -> bool {
    root.plan
        .ignored
        .iter()
        .any(|known| is_named_in(description, known))
}

impl Lead {
    pub fn new(suspicion: Suspicion, is_confirmed: bool, root: &Root) -> Self {
        let name = name_of(&suspicion.bug, &suspicion.way, root);
        let draft = root.plan.path.with_file_name(format!("{name}.json.draft"));
        let is_ignored = suspicion.silence.is_none() && is_ignored(&suspicion, root);
        Self {
            is_ignored,
            is_confirmed,
            name,
            draft,
            suspicions: vec![suspicion],
        }
    }

    pub fn absorb(&mut self, mut other: Self) {
        if other.is_confirmed && !self.is_confirmed {
            self.suspicions.clear();
            self.is_confirmed = true;
        }
        self.suspicions.append(&mut other.suspicions);
        // A silence that ends by itself is the least likely to be a hang.
        self.suspicions.sort_by_key(|suspicion| {
            (
                suspicion.silence.map(|silence| silence.is_timed),
                suspicion.follows_refusal,
                suspicion.way.inputs.len(),
            )
        });
        let mut causes = std::collections::HashSet::new();
        self.suspicions.retain(|suspicion| {
            suspicion
                .silence
                .is_none_or(|silence| causes.insert(silence.cause))
        });
        self.suspicions.truncate(if self.is_only_silence() {
            MAX_SILENCES
        } else {
            MAX_SUSPICIONS
        });
    }

    pub fn is_only_silence(&self) -> bool {
        self.suspicions[0].silence.is_some()
    }
}

pub fn unshrunk(suspicion: &Suspicion) -> Shrunk {
    Shrunk {
        from_inputs: suspicion.way.inputs.len(),
        suspicion: suspicion.clone(),
        pace: Pace::careful(suspicion.draws),
        output_bytes: OUTPUT.default,
        duration: Duration::from_millis(RUN_TIMEOUT.default),
        is_fully_shrunk: false,
        is_old: false,
        walk: Vec::new(),
        last_steps: Vec::new(),
    }
}

pub fn spec_of(shrunk: &Shrunk, root: &Root) -> NewSpec {
    let Suspicion { bug, way, .. } = &shrunk.suspicion;
    let mut spec = root.spec_of(&way.inputs, shrunk.pace);
    spec.name = name_of(bug, way, root);
    spec.max_output_bytes = OUTPUT.raised_for(shrunk.output_bytes * HEADROOM);
    spec.run_timeout_ms = RUN_TIMEOUT.raised_for(shrunk.duration.as_millis() as u64 * HEADROOM);
    spec.last_steps = shrunk.last_steps.clone();
    let follows_input = spec.steps.iter().any(|step| step.action.is_change());
    spec.steps
        .extend(judges::of(bug).last_steps(bug, root, follows_input));
    spec
}

pub fn write(path: &Path, spec: &NewSpec) -> bool {
    files::write_own(path, files::Kind::Finding, &spec.to_text())
        .inspect_err(|error| output::error(&error.to_string()))
        .is_ok()
}

impl Lead {
    pub fn save_draft(&self, suspicion: &Suspicion, root: &Root) {
        write(&self.draft, &spec_of(&unshrunk(suspicion), root));
    }

    fn evidence_paths(&self) -> [PathBuf; 2] {
        [".actual.txt", ".cast"].map(|suffix| format!("{}{suffix}", self.draft.display()).into())
    }

    /// For one that has not come back, whose draft passes.
    pub fn save_evidence(&self, suspicion: &Suspicion) {
        for (path, text) in self
            .evidence_paths()
            .iter()
            .zip([Some(&suspicion.screen), suspicion.cast.as_ref()])
        {
            if let Some(Err(error)) =
                text.map(|text| files::Staged::new(path, text).and_then(files::Staged::commit))
            {
                output::warning(&files::WriteError::new(path, error).to_string());
            }
        }
    }

    pub fn remove_draft(&self) {
        if files::require_replaceable(&self.draft, files::Kind::Finding).is_ok() {
            for path in self.evidence_paths().iter().chain([&self.draft]) {
                let _ = std::fs::remove_file(path);
            }
        }
    }
}

#[test]
fn a_known_line_hides_no_other_that_starts_with_its_digits() {
    assert!(is_named_in(
        "crash: ValueError at <string>:1 crash-12.json",
        "<string>:1"
    ));
    assert!(!is_named_in(
        "crash: ValueError at <string>:12 crash-12.json",
        "<string>:1"
    ));
    assert!(is_named_in("crash: no crash-123.json", "crash-12"));
}
