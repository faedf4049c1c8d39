//! Turning a finding or a change into a test of the suite.

mod header;

use std::path::Path;

use crate::files::{self, WriteError, paths};
use crate::output::Stdout;
use crate::record::{self, DraftError, RecordError, Unsaved};
use crate::results::{Category, Status};
use crate::suite::finding_names::{AWAITS_ITS_FIX, KEPT, name_of};
use crate::suite::{self, Finished, Selected, Task};
use crate::text::shell_word;

fn load(path: &Path) -> Result<Selected, RecordError> {
    let selected = Selected::load(path);
    let shown = &selected.shown;
    match &selected.spec {
        _ if !path.is_file() => Err(RecordError::Usage(format!(
            "there is no file {shown}; name one that explore or compare has saved"
        ))),
        Err(error) => Err(error.clone().into()),
        Ok(_) if name_of(&selected).is_none() => Err(RecordError::Usage(format!(
            "{shown} is no finding; name a spec that explore or compare has saved"
        ))),
        Ok(_) => Ok(selected),
    }
}

/// The spec that this finding has made earlier takes its place, with any edits.
fn source_for(finding: Selected, output: &Path) -> Result<Selected, RecordError> {
    if std::fs::symlink_metadata(output).is_err() {
        return Ok(finding);
    }
    let earlier = Selected::load(output);
    match (name_of(&earlier), name_of(&finding)) {
        (Some((name, rest)), Some((own, _))) if name == own && !rest.is_empty() => load(output),
        _ => Err(RecordError::Usage(format!(
            "{} already exists, and was not kept from this finding; choose another --output",
            earlier.shown
        ))),
    }
}

/// Fails if the program could not even be tried.
fn try_out(unsaved: &Unsaved) -> Result<Finished, RecordError> {
    let (selected, task) = (
        unsaved.with_given_steps(),
        Task {
            options: unsaved.options(),
            ..Task::default()
        },
    );
    selected.spec.as_ref().map_err(Clone::clone)?;
    let finished = suite::run_quietly(&[(&selected, task)], 1, "trying it", |_| {}).pop();
    let finished = finished
        .filter(|_| !crate::process::is_cancelled())
        .ok_or(RecordError::Run("it was cancelled".into()))?;
    let has_started = finished
        .result
        .failed_step()
        .is_some_and(|(number, _)| matches!(number, crate::spec::StepNumber::Step(_)));
    match &finished.result.failure {
        Some(failure)
            if !has_started
                && ![
                    Category::UnexpectedExit,
                    Category::Crash,
                    Category::AssertionTimeout,
                ]
                .contains(&failure.category) =>
        {
            Err(RecordError::Run(format!(
                "the finding cannot be run: {}: {}",
                failure.category, failure.message
            )))
        }
        _ if finished.result.status == Status::Skipped => {
            Err(RecordError::Run("the finding is for another system".into()))
        }
        _ => Ok(finished),
    }
}

fn save_red(unsaved: &mut Unsaved, output: &Path, stdout: &mut Stdout) -> Result<(), DraftError> {
    unsaved.place_fixture(stdout)?;
    unsaved.header.schema = unsaved.place_schema(stdout);
    unsaved.write(&unsaved.given_spec())?;
    let shown = paths::display(output);
    stdout.line(&format!(
        "Saved {shown}. It fails until the program is mended."
    ));
    let path = shell_word(&shown);
    stdout.line(&format!("Then run keep again, to add checks of what now happens: playtestr keep {path} --output {path}"));
    Ok(())
}

pub fn keep(
    finding: &Path,
    output: &Path,
    jobs: Option<usize>,
    stdout: &mut Stdout,
) -> Result<(), RecordError> {
    let source = source_for(load(finding)?, output)?;
    let (name, rest) = name_of(&source).unwrap_or_default();
    if rest == KEPT {
        let shown = &source.shown;
        stdout.line(&format!("{shown} has its checks already. To take them anew, remove it and its baselines, and keep the finding again."));
        return Ok(());
    }
    files::Staged::new(output, "").map_err(|error| WriteError::new(output, error))?;
    let directory = paths::parent(output);
    let header = header::of(&source, directory);
    let steps = source
        .spec
        .iter()
        .flat_map(|spec| spec.steps.clone())
        .map(|step| record::written_in(directory, step));
    let mut unsaved = Unsaved::of_finding(
        header.spec,
        steps.collect(),
        header.fixture.as_deref(),
        output,
    )?;

    let tried = try_out(&unsaved)?;
    if tried.explanation.was_refused {
        stdout.line("The program was refused something, so the spec stays confined.");
    } else {
        unsaved.header.other_fields.shift_remove("confine");
    }
    if tried.result.status == Status::Passed {
        unsaved.header.name = format!("{name}{KEPT}");
        return record::record_finding(&unsaved, jobs, stdout);
    }
    unsaved.header.name = format!("{name}{AWAITS_ITS_FIX}");
    save_red(&mut unsaved, output, stdout).map_err(|error| RecordError::Run(error.to_string()))
}
