//! The command as typed, as a spec must write it.

use std::path::Path;

use crate::files::paths;
use crate::spec::environment::escape;

/// Programs whose first file argument is code. Any other file argument is data, which replays must not change.
const INTERPRETERS: [&str; 10] = [
    "sh", "bash", "zsh", "python", "node", "deno", "bun", "ruby", "perl", "php",
];

pub fn path_from(spec_dir: &Path, path: &Path) -> String {
    let real = paths::resolve(paths::parent(path)).join(path.file_name().unwrap_or_default());
    paths::display(&pathdiff::diff_paths(&real, paths::resolve(spec_dir)).unwrap_or(real))
}

/// The target starts in a workspace, so paths from the working directory become paths from the spec.
pub fn for_spec(command: &[String], spec_dir: &Path, fixture: Option<&Path>) -> Vec<String> {
    let from_spec = |word: &str| escape(&path_from(spec_dir, Path::new(word)));
    let mut words: Vec<_> = command.iter().map(|word| escape(word)).collect();
    let program = Path::new(&command[0]);
    if program.is_relative() && command[0].contains(['/', '\\']) {
        let path = from_spec(&command[0]);
        words[0] = if path.contains('/') {
            path
        } else {
            format!("./{path}")
        };
    }
    let name = program.file_stem().unwrap_or_default().to_string_lossy();
    let script = command
        .iter()
        .enumerate()
        .skip(1)
        .find(|(_, word)| !word.starts_with('-'));
    if let Some((index, script)) = script
        && INTERPRETERS
            .contains(&name.trim_end_matches(|character: char| character.is_ascii_digit()))
        && Path::new(script).is_relative()
        && Path::new(script).is_file()
        && !fixture.is_some_and(|fixture| fixture.join(script).exists())
    {
        words[index] = format!("${{spec_dir}}/{}", from_spec(script));
    }
    words
}
