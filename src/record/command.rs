//! Paths as a spec in another directory must write them: those of a typed command, and those of another spec.

use std::path::Path;

use crate::files::paths;
use crate::spec::environment::escape;
use crate::spec::interpreters::script_file_of;

/// The entries of a search path such as `PYTHONPATH=src`. Those that lead from the working directory, and would lead
/// nowhere from a workspace, are given to `anchor`, and the others to `keep`.
pub fn search_path(
    name: &str,
    value: &str,
    fixture: Option<&Path>,
    anchor: impl Fn(&Path) -> String,
    keep: impl Fn(&str) -> String,
) -> String {
    let separator = if cfg!(windows) { ";" } else { ":" };
    let entry = |entry: &str| {
        let path = Path::new(entry);
        let leads_from_here = (name.ends_with("PATH") || name.ends_with("LIB"))
            && path.is_relative()
            && path.exists();
        if leads_from_here
            && !fixture
                .is_some_and(|fixture| !entry.starts_with("..") && fixture.join(path).exists())
        {
            anchor(&paths::resolve(path))
        } else {
            keep(entry)
        }
    };
    value
        .split(separator)
        .map(entry)
        .collect::<Vec<_>>()
        .join(separator)
}

/// The directory of a new spec.
#[derive(Clone, Copy)]
pub struct Relocation<'a>(pub &'a Path);

impl Relocation<'_> {
    pub fn path(self, path: &Path) -> String {
        let real = paths::resolve(paths::parent(path)).join(path.file_name().unwrap_or_default());
        paths::display(&pathdiff::diff_paths(&real, paths::resolve(self.0)).unwrap_or(real))
    }

    /// As a string of the spec that leads there from any working directory.
    pub fn anchored(self, path: &Path) -> String {
        match escape(&self.path(path)).as_str() {
            "" | "." => "${spec_dir}".into(),
            way => format!("${{spec_dir}}/{way}"),
        }
    }

    /// A string of a spec in `directory`, with its variables still in it.
    pub fn text(self, text: &str, directory: &Path) -> String {
        text.replace("${spec_dir}", &self.anchored(&paths::resolve(directory)))
    }

    /// Whether the first word of a spec's command leads from some directory.
    pub fn moves(program: &str) -> bool {
        program.contains(['/', '\\'])
            && !program.starts_with("${")
            && Path::new(program).is_relative()
    }

    /// The target starts in a workspace, so paths from the working directory become paths from the spec.
    pub fn typed_command(self, command: &[String], fixture: Option<&Path>) -> Vec<String> {
        let mut words: Vec<_> = command.iter().map(|word| escape(word)).collect();
        if Self::moves(&words[0]) {
            let path = escape(&self.path(Path::new(&command[0])));
            words[0] = if path.contains('/') {
                path
            } else {
                format!("./{path}")
            };
        }
        if let Some(index) = script_file_of(command)
            && let script = Path::new(&command[index])
            && script.is_relative()
            && script.is_file()
            && !fixture.is_some_and(|fixture| fixture.join(script).exists())
        {
            words[index] = self.anchored(script);
        }
        words
    }
}
