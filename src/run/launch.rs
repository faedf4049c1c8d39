//! From a spec to the exact program, directory and environment of its target.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use super::{Context, RunError};
use crate::files::{self, paths};
use crate::process::Launch;
use crate::results::Category;
use crate::screen::Masks;
use crate::spec::{Area, Feature, Mask, Pattern, Spec, variables};
use crate::text::quote;
use crate::workspace::Workspace;

const FROM_HOST: &[&str] = if cfg!(windows) {
    &["PATH", "PATHEXT", "SYSTEMROOT", "WINDIR", "COMSPEC", "TEMP", "TMP", "USERPROFILE", "RUNNER_TRACKING_ID"]
} else {
    &["PATH", "HOME", "TMPDIR", "RUNNER_TRACKING_ID"]
};
/// Versions 1 and 2 take these from the host too; version 3 sets its own locale.
const LOCALE_FROM_HOST: &[&str] = if cfg!(windows) { &[] } else { &["LANG", "LC_ALL", "LC_CTYPE"] };
const UTF8_LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
/// `ENOEXEC`, which has no `ErrorKind`.
const EXEC_FORMAT_ERROR: i32 = 8;

fn launch_error(message: impl AsRef<str>, hint: String) -> RunError {
    RunError::new(Category::LaunchFailure, message).with_hints([hint])
}

/// The value of every variable that the spec types.
pub fn secrets(context: &Context) -> Result<BTreeMap<String, String>, RunError> {
    let read = |name: &str| {
        let value = context.secrets.get(name).cloned().or_else(|| env::var(name).ok());
        value.filter(|value| !value.is_empty()).map(|value| (name.to_string(), value)).ok_or_else(|| {
            let message = "a variable that the spec types is unset, empty or not UTF-8";
            launch_error(message, format!("Set {name} in the environment of playtestr."))
        })
    };
    context.spec.secret_names().map(read).collect()
}

/// A spec's `own` masks, after those for secrets and for the workspace's paths.
pub fn masks(own: &[Mask], workspace: Option<&Workspace>, secrets: &BTreeMap<String, String>) -> Masks {
    let places = workspace.into_iter().flat_map(|workspace| {
        [
            (Some(workspace.fixture_copy()), "<WORKSPACE>"),
            (workspace.home(), "<HOME>"),
            (workspace.temp(), "<TEMP>"),
            (Some(workspace.root().into()), "<WORKSPACE_ROOT>"),
        ]
    });
    let path_masks = places.filter_map(|(path, label)| {
        Some(Mask {
            pattern: Some(Pattern::Text(path?.to_string_lossy().into_owned())),
            area: Area { scrollback: true, ..Area::default() },
            replacement: Some(label.into()),
        })
    });
    Masks::new(own.to_vec(), secrets.values().map(String::as_str)).with_automatic(path_masks.collect())
}

pub fn prepare(spec: &Spec, spec_dir: &Path, workspace: Option<&Workspace>) -> Result<Launch, RunError> {
    let spec_dir = paths::resolve(spec_dir);
    let copy = workspace.map(Workspace::fixture_copy).unwrap_or_default();
    let expand = |text: &String| {
        if spec.version.has(Feature::PathVariables) { variables::expand(text, &spec_dir, &copy) } else { text.into() }
    };

    let cwd = match (workspace, &spec.cwd) {
        (Some(workspace), _) => Ok(workspace.working_directory()),
        (None, Some(cwd)) => dunce::canonicalize(spec_dir.join(cwd))
            .and_then(|cwd| if cwd.is_dir() { Ok(cwd) } else { Err(io::ErrorKind::NotADirectory.into()) }),
        (None, None) => env::current_dir(),
    };
    let cwd = cwd.map_err(|error| {
        let cwd = quote(spec.cwd.as_deref().unwrap_or("."));
        launch_error(format!("cannot use the cwd {cwd}: {error}"), "A spec's cwd is relative to its directory.".into())
    })?;

    let mut argv: Vec<OsString> = spec.command.iter().map(expand).collect();
    let program = if argv[0].to_string_lossy().contains(['/', '\\']) {
        let base = if spec.version.has(Feature::ProgramPathFromSpec) {
            (&*spec_dir, "the spec")
        } else {
            (&*cwd, "the working directory")
        };
        let program = by_path(&argv[0], base)?;
        // Programs find their own files through this, and a relative one would be read from the wrong directory.
        argv[0] = program.clone().into();
        program
    } else {
        let fixture = spec.workspace.as_ref().and_then(|workspace| workspace.fixture.as_ref());
        on_path(&argv[0], fixture.map(|fixture| spec_dir.join(fixture)))?
    };

    let mut env = BTreeMap::new();
    let mut set =
        |name: &str, value: OsString| _ = env.insert(variables::canonical_name(name), (name.to_string(), value));
    set("TERM", "xterm-256color".into());
    let mut from_host = FROM_HOST.to_vec();
    if spec.version.has(Feature::FixedLocale) {
        set("LANG", UTF8_LOCALE.into());
        set("TZ", "UTC".into());
    } else {
        from_host.extend(LOCALE_FROM_HOST);
    }
    for name in from_host.into_iter().chain(spec.inherit_env.iter().map(String::as_str)) {
        match env::var_os(name) {
            Some(value) if name == "TMPDIR" && value.is_empty() => {}
            Some(value) => set(name, value),
            None => {}
        }
    }
    spec.env.iter().for_each(|(name, value)| set(name, expand(value)));
    workspace.into_iter().flat_map(Workspace::variables).for_each(|(name, value)| set(name, value));
    Ok(Launch { program, argv, cwd, env: env.into_values().collect(), size: spec.size })
}

fn by_path(program: &OsStr, (base, base_name): (&Path, &str)) -> Result<PathBuf, RunError> {
    let path = paths::tidy(&base.join(program));
    // `which` adds the extensions that Windows tries.
    which::which_in(&path, None::<&OsStr>, base).map_err(|_| {
        let cause = match path.metadata() {
            Err(error) => error.to_string(),
            Ok(metadata) if metadata.is_dir() => "it is a directory".into(),
            Ok(_) => "it is not executable (permission denied)".into(),
        };
        let rule =
            if Path::new(program).is_relative() { format!(" Its path leads from {base_name}.") } else { "".into() };
        launch_error(format!("cannot start the program: {cause}"), format!("The program is {}.{rule}", path.display()))
    })
}

fn on_path(name: &OsStr, fixture: Option<PathBuf>) -> Result<PathBuf, RunError> {
    let outside_fixture = |found: &PathBuf| {
        fixture.as_ref().is_none_or(|fixture| !paths::resolve(paths::parent(found)).starts_with(fixture))
    };
    let found = which::which_all(name).ok().and_then(|mut candidates| candidates.find(outside_fixture));
    found.and_then(|found| std::path::absolute(found).ok()).ok_or_else(|| {
        let name = name.to_string_lossy();
        let advice = match name.contains(' ') {
            true => "No shell is involved: give the program and each argument as separate strings.",
            false => "Install it, or give its path. The PATH that is searched is playtestr's, not one in \"env\".",
        };
        launch_error("the program was not found on PATH", format!("The program is {}. {advice}", quote(&name)))
    })
}

/// Explains why the system refused to start a program that exists.
pub fn spawn_error(launch: &Launch, error: &io::Error) -> RunError {
    let first_line = || {
        let mut start = [0; 256];
        let length = io::Read::read(&mut files::open_without_blocking(&launch.program).ok()?, &mut start).ok()?;
        Some(String::from_utf8_lossy(start[..length].strip_prefix(b"#!")?).split('\n').next()?.to_string())
    };
    let mut hint = format!("The program is {}.", launch.program.display());
    let cause = match (error.kind(), first_line()) {
        (io::ErrorKind::NotFound, Some(line)) => {
            hint += &format!(" Its #! line names {}.", quote(line.trim_matches(' ')));
            if line.ends_with('\r') {
                hint += " Save it with LF line ends.";
            }
            format!("the interpreter on its #! line was not found: {error}")
        }
        (io::ErrorKind::NotFound, None) => format!("its loader or its directory was not found: {error}"),
        (_, None) if cfg!(unix) && error.raw_os_error() == Some(EXEC_FORMAT_ERROR) => {
            hint +=
                " A script must start with #!, with no byte-order mark before it; a binary must be for this system.";
            error.to_string()
        }
        _ => error.to_string(),
    };
    launch_error(format!("cannot start the program: {cause}"), hint)
}
