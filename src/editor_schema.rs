//! The copy of the spec schema that a project keeps for its editors.

use std::path::Path;

use crate::files::{self, WriteError, paths};
use crate::output::Stdout;
use crate::spec::{Version, schema};

/// A search for specs does not enter this directory.
const PLACE: &str = ".playtestr/spec-v5.schema.json";

pub fn text() -> String {
    format!("{:#}\n", schema::generate(Version::LATEST))
}

/// The value of `$schema` for a spec in `directory`. Saves the schema in the working directory, unless the project
/// has it already.
pub fn reference_from(directory: &Path, stdout: &mut Stdout) -> Result<String, WriteError> {
    let directory = paths::resolve(directory);
    let own = paths::resolve(Path::new(PLACE));
    let mut places = directory
        .ancestors()
        .map(|ancestor| ancestor.join(PLACE))
        .chain([own.clone()]);
    let place = match places.find(|place| place.is_file()) {
        Some(existing) => existing,
        None => {
            files::write_new(Path::new(PLACE), &text())?;
            stdout.line(&format!(
                "Wrote {PLACE}, with which editors complete and explain specs"
            ));
            own
        }
    };
    Ok(paths::display(
        &pathdiff::diff_paths(&place, directory).unwrap_or(place),
    ))
}
