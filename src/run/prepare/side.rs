//! Turning the start of a program into that of one side of a comparison. The default is the new side.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::paths;
use crate::process::Launch;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Side {
    /// In place of the program, or of its script.
    pub file: Option<PathBuf>,
    /// This project, and its other checkout. Both are free of links.
    pub checkout: Option<(PathBuf, PathBuf)>,
    pub fixture: Option<PathBuf>,
    pub env: Vec<(String, String)>,
}

/// Its last part is not followed, since the program of a virtual environment is a link that leads out of it.
fn as_named(path: &Path) -> Option<PathBuf> {
    Some(match path.file_name() {
        Some(name) => paths::resolve(paths::parent(path)).join(name),
        None => paths::resolve(path),
    })
}

impl Side {
    /// `None` if the path does not lead into the project.
    pub fn in_checkout(&self, path: &Path, workspace: Option<&Path>) -> Option<PathBuf> {
        let (project, old) = self.checkout.as_ref().filter(|_| path.is_absolute())?;
        as_named(path)
            .into_iter()
            .chain([paths::resolve(path)])
            .find_map(|real| {
                let is_old_already = old.starts_with(project) && real.starts_with(old);
                let is_own = workspace.is_some_and(|workspace| real.starts_with(workspace));
                let below = real
                    .strip_prefix(project)
                    .ok()
                    .filter(|_| !is_old_already && !is_own)?;
                Some(paths::tidy(&old.join(below)))
            })
    }

    /// A path may be the whole text, an entry of a list, the value of a flag, or a word of a script.
    fn redirected(&self, text: &OsString, workspace: Option<&Path>) -> OsString {
        let Some(text) = text.to_str() else {
            return text.clone();
        };
        let moved = |piece: &str| {
            let slash = if piece.ends_with('/') { "/" } else { "" };
            let path = Path::new(piece);
            // Otherwise one side's paths would lead through the folder of the findings, and be far longer.
            let straight = || {
                as_named(path)
                    .filter(|real| path.is_absolute() && piece.contains("/../") && real.exists())
            };
            Some(format!(
                "{}{slash}",
                self.in_checkout(path, workspace)
                    .or_else(straight)?
                    .display()
            ))
        };
        let each_piece = |text: &str, ends: &[char], change: &dyn Fn(&str) -> String| -> String {
            let with_end = |piece: &str| {
                let bare = piece.strip_suffix(ends).unwrap_or(piece);
                change(bare) + &piece[bare.len()..]
            };
            text.split_inclusive(ends).map(with_end).collect()
        };
        let word_by_word = |entry: &str| {
            let entry = moved(entry).unwrap_or(entry.into());
            each_piece(&entry, &[' ', '\n', '(', ')', '<', '>', ','], &|word| {
                moved(word).unwrap_or(word.into())
            })
        };
        each_piece(text, &[':', ';', '=', '"', '\''], &word_by_word).into()
    }

    /// For every process of the spec.
    pub fn redirect(&self, launch: &mut Launch, workspace: Option<&Path>) {
        let on_old_path = self
            .env
            .iter()
            .find(|(name, _)| name == "PATH")
            .and_then(|(_, path)| which::which_in(&launch.argv[0], Some(path), &launch.cwd).ok());
        if let Some(program) = self
            .in_checkout(&launch.program, workspace)
            .into_iter()
            .chain(on_old_path.filter(|found| *found != launch.program))
            .next()
        {
            launch.program = program;
        } else if let Some(straight) =
            as_named(&launch.program).filter(|_| launch.program.iter().any(|part| part == ".."))
        {
            launch.program = straight;
        }
        for text in launch
            .argv
            .iter_mut()
            .chain(launch.env.iter_mut().map(|(_, value)| value))
        {
            *text = self.redirected(text, workspace);
        }
        launch
            .env
            .retain(|(name, _)| self.env.iter().all(|(own, _)| own != name));
        launch.env.extend(
            self.env
                .iter()
                .map(|(name, value)| (name.clone(), value.into())),
        );
    }

    /// For the target alone.
    pub fn replace_program(&self, launch: &mut Launch) {
        let Some(file) = &self.file else { return };
        let words: Vec<String> = launch
            .argv
            .iter()
            .map(|word| word.to_string_lossy().into())
            .collect();
        let is_another_script = |index: &usize| {
            let script = launch.cwd.join(&words[*index]);
            script.is_file()
                && script.extension() == file.extension()
                && !crate::spec::interpreters::is_interpreter(&file.to_string_lossy())
        };
        match crate::spec::interpreters::script_of(&words).filter(is_another_script) {
            Some(index) => launch.argv[index] = file.into(),
            None => (launch.program, launch.argv[0]) = (file.clone(), file.into()),
        }
    }
}

#[cfg(unix)]
#[test]
fn only_paths_into_the_project_are_redirected() {
    let old = Side {
        checkout: Some(("/no/my app".into(), "/no/my app/base".into())),
        ..Side::default()
    };
    let redirected = |text: &str| old.redirected(&text.into(), Some("/no/my app/tmp/w".as_ref()));
    assert_eq!(
        redirected("/no/my app/bin:/no/my apple"),
        "/no/my app/base/bin:/no/my apple"
    );
    assert_eq!(
        redirected("--file=/no/my app/out/../a b.txt"),
        "--file=/no/my app/base/a b.txt"
    );
    for same in [
        "/no/my app/base/bin",
        "/no/my app/tmp/w/home",
        "/no/my app/../other",
        "bin",
    ] {
        assert_eq!(redirected(same), same);
    }
}
