//! The sightings of one bug, its name, and the spec that shows it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::job::{Identity, Sighting};
use super::root::{Pace, Root};
use super::rules;
use super::shrink::Shrunk;
use crate::run::Bug;
use crate::spec::{NewSpec, OUTPUT, RUN_TIMEOUT};
use crate::text::hex;
use crate::{files, output};

const MAX_SIGHTINGS: usize = 4;
const MAX_SUSPICIONS: usize = 12;
/// A spec gets this many times the time and the output that its trial needed.
const HEADROOM: u64 = 4;

/// The sightings of one bug.
pub struct Lead {
    /// `crash-1a2b3c`.
    pub name: String,
    pub is_ignored: bool,
    pub draft: PathBuf,
    /// The most promising first.
    pub sightings: Vec<Sighting>,
}

fn name_of(sighting: &Sighting, root: &Root) -> String {
    let identity = Identity::of(&sighting.bug, &sighting.way, root.header.size);
    let mut text = format!("{}\n{}", root.program(), identity.bug.place);
    if identity.is_hang_at_another_size {
        text += "\nat another size";
    }
    format!("{}-{}", identity.bug.kind, hex(&Sha256::digest(text)[..3]))
}

pub fn is_ignored(sighting: &Sighting, root: &Root) -> bool {
    let Bug { kind, place } = &sighting.bug;
    let description = format!("{kind}: {place} {}.json", name_of(sighting, root));
    root.header
        .steering
        .ignore
        .iter()
        .any(|known| description.contains(known))
}

impl Lead {
    pub fn new(sighting: Sighting, root: &Root) -> Self {
        let name = name_of(&sighting, root);
        let draft = root.plan.path.with_file_name(format!("{name}.json.draft"));
        Self {
            is_ignored: !sighting.is_suspicion() && is_ignored(&sighting, root),
            name,
            draft,
            sightings: vec![sighting],
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.sightings.extend(other.sightings);
        self.sightings
            .sort_by_key(|sighting| (sighting.is_suspicion(), sighting.way.inputs.len()));
        let mut screens = Vec::new();
        // Silences on one screen most likely have one cause, so the second of each comes after the first of all.
        self.sightings.sort_by_cached_key(|sighting| {
            screens.push(sighting.silent_on);
            sighting.silent_on.map(|screen| {
                screens
                    .iter()
                    .filter(|other| **other == Some(screen))
                    .count()
            })
        });
        self.sightings.truncate(if self.is_suspicion() {
            MAX_SUSPICIONS
        } else {
            MAX_SIGHTINGS
        });
    }

    pub fn is_suspicion(&self) -> bool {
        self.sightings[0].is_suspicion()
    }

    pub fn unshrunk(&self) -> Shrunk {
        let sighting = self.sightings[0].clone();
        let pace = Pace {
            awaits_drawing: sighting.draws,
            awaits_listening: true,
            ..Pace::default()
        };
        Shrunk {
            from_inputs: sighting.way.inputs.len(),
            sighting,
            pace,
            output_bytes: OUTPUT.default,
            duration: Duration::from_millis(RUN_TIMEOUT.default),
        }
    }
}

pub fn spec_of(shrunk: &Shrunk, root: &Root) -> NewSpec {
    let Sighting { bug, way, .. } = &shrunk.sighting;
    let mut spec = root.spec_of(&way.inputs, shrunk.pace);
    spec.name = name_of(&shrunk.sighting, root);
    spec.max_output_bytes = OUTPUT.raised_for(shrunk.output_bytes * HEADROOM);
    spec.run_timeout_ms = RUN_TIMEOUT.raised_for(shrunk.duration.as_millis() as u64 * HEADROOM);
    if let Some(rule) = root
        .header
        .steering
        .rules
        .iter()
        .find(|rule| rules::bug_of(rule) == *bug)
    {
        spec.steps.push(rules::last_step(
            rule,
            spec.steps.iter().any(|step| step.action.is_change()),
        ));
    }
    spec
}

pub fn write(path: &Path, spec: &NewSpec) -> bool {
    files::write_own(path, files::Kind::Finding, &spec.to_text())
        .inspect_err(|error| output::error(&error.to_string()))
        .is_ok()
}

pub fn save_draft(lead: &Lead, root: &Root) {
    write(&lead.draft, &spec_of(&lead.unshrunk(), root));
}
