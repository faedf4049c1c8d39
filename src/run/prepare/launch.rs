//! From a spec to the exact program, directory and environment of its target.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use super::Surroundings;
use crate::files::{self, paths};
use crate::process::Confinement;
use crate::process::{self, Launch};
use crate::results::Category;
use crate::run::RunError;
use crate::run::helpers::Stream;
use crate::run::terminal::Piping;
use crate::spec::{Action, Command, Header, Spec, Stdin, Target, WorkspacePath, environment};
use crate::spec::{Confine, Ready};
use crate::terminal::TerminalKind;
use crate::text::quote;
use crate::workspace::Workspace;

/// On Windows, the system's own components need most of these.
const FROM_HOST: &[&str] = if cfg!(windows) {
    &[
        "PATH",
        "PATHEXT",
        "SYSTEMROOT",
        "WINDIR",
        "COMSPEC",
        "TEMP",
        "TMP",
        "USERPROFILE",
        "APPDATA",
        "LOCALAPPDATA",
        "RUNNER_TRACKING_ID",
        "SystemDrive",
        "ProgramData",
        "ProgramFiles",
        "ProgramFiles(x86)",
        "ProgramW6432",
        "CommonProgramFiles",
        "ALLUSERSPROFILE",
        "PROCESSOR_ARCHITECTURE",
        "NUMBER_OF_PROCESSORS",
        "OS",
    ]
} else {
    &["PATH", "HOME", "TMPDIR", "RUNNER_TRACKING_ID"]
};
/// Versions 1 and 2 take these from the host too; later ones set their own locale.
const LOCALE_FROM_HOST: &[&str] = if cfg!(windows) {
    &[]
} else {
    &["LANG", "LC_ALL", "LC_CTYPE"]
};
const UTF8_LOCALE: &str = if cfg!(target_os = "macos") {
    "en_US.UTF-8"
} else {
    "C.UTF-8"
};
/// `ENOEXEC`, which has no `ErrorKind`.
const EXEC_FORMAT_ERROR: i32 = 8;

fn launch_error(message: impl AsRef<str>, hint: String) -> RunError {
    RunError::new(Category::LaunchFailure, message).with_hints([hint])
}

/// Refuses, before anything starts, what this system cannot do.
pub fn refuse_unsupported(spec: &Spec) -> Result<(), RunError> {
    let refuse = |what: String| {
        let advice =
            "Keep the spec to the systems that can run it, as in \"os\": [\"linux\", \"darwin\"].";
        Err(launch_error(
            format!("{what} is not supported on {}", crate::host::os()),
            advice.into(),
        ))
    };
    for step in &spec.steps {
        if let Action::Signal(name) = step.action
            && !process::SIGNALS.contains(&name)
        {
            return refuse(format!("the signal {name}"));
        }
    }
    if let Some(reason) = spec
        .header
        .confine
        .as_ref()
        .and_then(|_| process::why_confinement_is_lacking())
    {
        let advice =
            "Run the spec where it can be, or remove \"confine\" if its input is safe here.";
        return Err(launch_error(
            format!("\"confine\" cannot be kept: {reason}"),
            advice.into(),
        ));
    }
    match use_of_terminal_device(spec) {
        Some(what) if !process::HAS_TERMINAL_DEVICES => refuse(what.into()),
        _ => Ok(()),
    }
}

const STREAMS: &str = "redirecting a target's streams";

/// The first thing in the spec that a pseudoconsole cannot do.
fn use_of_terminal_device(spec: &Spec) -> Option<&'static str> {
    if spec.header.target.has_streams() {
        return Some(STREAMS);
    } else if !spec.header.answers_queries {
        return Some("\"answer_queries\": false");
    }
    spec.steps
        .iter()
        .find_map(|step| step_with_terminal_device(&step.action))
}

/// What this system lacks for a step that no spec has announced.
pub fn lacking_here(action: &Action) -> Option<&'static str> {
    step_with_terminal_device(action).filter(|_| !process::HAS_TERMINAL_DEVICES)
}

fn step_with_terminal_device(action: &Action) -> Option<&'static str> {
    match action {
        Action::Launch(target) if target.has_streams() => Some(STREAMS),
        Action::Open(open) if open.target.has_streams() => Some(STREAMS),
        Action::Suspend { .. } => Some("the step \"suspend\""),
        Action::Focus(_) => Some("the step \"focus\""),
        Action::Withstands(crate::spec::Probe::Hangup) => Some("\"survives\": \"hangup\""),
        Action::Background(_) => Some("the step \"background\""),
        Action::Bytes(bytes) if str::from_utf8(bytes).is_err() => {
            Some("sending bytes that are not UTF-8")
        }
        _ => None,
    }
}

pub fn prepare_target(target: &Target, surroundings: &Surroundings) -> Result<Launch, RunError> {
    let mut launch = prepare(&target.command, &target.env, surroundings)?;
    if let Some(old) = &surroundings.side {
        old.replace_program(&mut launch);
    }
    launch.is_job = surroundings.has_job_control || process::targets_need_a_leader();
    launch.ignores_hangup = surroundings.ignores_hangup;
    launch.has_pixels = surroundings.header().terminal.is_modern();
    if let Some(confine) = &surroundings.header().confine {
        launch.confinement = Some(confinement(confine, surroundings)?);
    }
    Ok(launch)
}

fn confinement(confine: &Confine, surroundings: &Surroundings) -> Result<Confinement, RunError> {
    let workspace = surroundings.required_workspace()?;
    let mut writable: Vec<_> = [
        Some(workspace.fixture_copy()),
        workspace.home(),
        workspace.temp(),
    ]
    .into_iter()
    .flatten()
    .collect();
    for path in &confine.write {
        writable.push(dunce::canonicalize(path).map_err(|error| {
            let advice = format!(
                "The path is {}. Create it first, as in \"setup\".",
                paths::display(path)
            );
            launch_error(format!("cannot use a path in \"confine\": {error}"), advice)
        })?);
    }
    let of_services = surroundings
        .spec
        .all_steps()
        .filter_map(|step| match &step.action {
            Action::Service(service) => {
                if let Ready::Port(port) = service.ready {
                    port
                } else {
                    None
                }
            }
            _ => None,
        });
    let ports = surroundings
        .ports()
        .chain(of_services)
        .chain(confine.ports.iter().copied())
        .collect();
    Ok(Confinement {
        writable,
        ports,
        feigns: surroundings.feigns_refused_calls,
        max_file_bytes: crate::run::session::MAX_WORKSPACE_GROWTH,
    })
}

/// `own_env` comes on top of the spec's.
pub fn prepare(
    command: &Command,
    own_env: &[(String, String)],
    surroundings: &Surroundings,
) -> Result<Launch, RunError> {
    let (header, workspace) = (surroundings.header(), surroundings.workspace.as_deref());
    let directory = paths::resolve(&command.directory);

    let cwd = working_directory(header, workspace)?;
    let mut argv: Vec<OsString> = command.words.iter().map(OsString::from).collect();
    let program = if argv[0].to_string_lossy().contains(['/', '\\']) {
        let base = if header.version.finds_program_from_cwd() {
            (&*cwd, "the working directory")
        } else {
            (&*directory, "the spec")
        };
        let program = by_path(&argv[0], base)?;
        // Programs find their own files through this, and a relative one would be read from the wrong directory.
        argv[0] = program.clone().into();
        program
    } else {
        let fixture = header
            .workspace
            .as_ref()
            .and_then(|options| Some(options.directory.join(options.fixture.as_ref()?)));
        on_path(&argv[0], fixture.map(|fixture| paths::resolve(&fixture)))?
    };
    let mut launch = Launch {
        program,
        argv,
        cwd,
        env: variables(surroundings, own_env),
        is_job: false,
        has_pixels: false,
        ignores_hangup: false,
        confinement: None,
    };
    if let Some(old) = &surroundings.side {
        old.redirect(&mut launch, workspace.map(Workspace::root));
    }
    Ok(launch)
}

fn working_directory(header: &Header, workspace: Option<&Workspace>) -> Result<PathBuf, RunError> {
    let cwd = match (workspace, &header.cwd) {
        (Some(workspace), _) => Ok(workspace.working_directory()),
        (None, Some(cwd)) => dunce::canonicalize(cwd).and_then(|cwd| {
            if cwd.is_dir() {
                Ok(cwd)
            } else {
                Err(io::ErrorKind::NotADirectory.into())
            }
        }),
        (None, None) => env::current_dir(),
    };
    cwd.map_err(|error| {
        let cwd = quote(&paths::display(
            header.cwd.as_deref().unwrap_or(".".as_ref()),
        ));
        launch_error(
            format!("cannot use the cwd {cwd}: {error}"),
            "A spec's cwd is relative to its directory.".into(),
        )
    })
}

/// A later source replaces an earlier one's value.
fn variables(surroundings: &Surroundings, own_env: &[(String, String)]) -> Vec<(String, OsString)> {
    let header = surroundings.header();
    let is_given = |name: &str| {
        let set_names = header.env.iter().chain(own_env).map(|(name, _)| name);
        let mut names = set_names.chain(&header.inherit_env);
        environment::is_folder_in_home(name)
            && names.any(|given| environment::canonical_name(given) == name)
    };
    let mut env = BTreeMap::new();
    let mut set = |name: &str, value: OsString| {
        _ = env.insert(environment::canonical_name(name), (name.to_string(), value))
    };
    set("TERM", "xterm-256color".into());
    if header.terminal.kind == TerminalKind::Modern {
        set("COLORTERM", "truecolor".into());
    }
    let mut from_host = FROM_HOST.to_vec();
    if !header.version.is_classic() {
        set("LANG", UTF8_LOCALE.into());
        set("TZ", "UTC".into());
    } else {
        from_host.extend(LOCALE_FROM_HOST);
    }
    for name in from_host
        .into_iter()
        .chain(header.inherit_env.iter().map(String::as_str))
    {
        // A replay may give a secret another value.
        let own = surroundings.secrets.get(name).map(OsString::from);
        match own.or_else(|| env::var_os(name)) {
            Some(value) if name == "TMPDIR" && value.is_empty() => {}
            Some(value) => set(name, value),
            None => {}
        }
    }
    header
        .secrets
        .iter()
        .for_each(|name| set(name, surroundings.secrets[name].as_str().into()));
    header
        .env
        .iter()
        .chain(own_env)
        .for_each(|(name, value)| set(name, value.into()));
    surroundings
        .extra_env
        .iter()
        .for_each(|(name, value)| set(name, value.into()));
    surroundings
        .workspace
        .as_deref()
        .into_iter()
        .flat_map(Workspace::variables)
        .filter(|(name, _)| !is_given(name))
        .for_each(|(name, value)| set(name, value));
    env.into_values().collect()
}

/// Opens the files and pipes for the streams that `target` redirects.
pub fn piping(target: &Target, surroundings: &Surroundings) -> Result<Piping, RunError> {
    let cannot_use = |path: &WorkspacePath, error: io::Error| {
        RunError::new(
            Category::LaunchFailure,
            format!("cannot use {} for a stream: {error}", quote(&path.shown)),
        )
    };
    let no_pipe = |error| {
        RunError::new(
            Category::LaunchFailure,
            format!("cannot open a pipe: {error}"),
        )
    };
    let mut piping = Piping::default();
    match &target.stdin {
        Some(Stdin::Text(text)) => piping
            .streams
            .feed_from(io::Cursor::new(text.clone()))
            .map_err(no_pipe)?,
        Some(Stdin::File(path)) => {
            let file = surroundings
                .required_workspace()?
                .open(path)
                .and_then(files::regular_contents);
            piping
                .streams
                .feed_from(file.map_err(|error| cannot_use(path, error))?)
                .map_err(no_pipe)?;
        }
        None => {}
    }
    let is_stdout = |path: &WorkspacePath| {
        target.stdout.as_ref().map(Workspace::relative) == Some(Workspace::relative(path))
    };
    for (stream, path) in [
        (Stream::Stdout, &target.stdout),
        (Stream::Stderr, &target.stderr),
    ] {
        let Some(path) = path else { continue };
        if stream == Stream::Stderr && is_stdout(path) {
            piping.streams.join_stderr_to_stdout().map_err(no_pipe)?;
        } else {
            let file = surroundings
                .required_workspace()?
                .create_file(path)
                .map_err(|error| cannot_use(path, error))?;
            piping.files.push((stream, file));
            piping.streams.capture(stream).map_err(no_pipe)?;
        }
    }
    Ok(piping)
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
        let rule = if Path::new(program).is_relative() {
            format!(" Its path leads from {base_name}.")
        } else {
            "".into()
        };
        launch_error(
            format!("cannot start the program: {cause}"),
            format!("The program is {}.{rule}", path.display()),
        )
    })
}

fn on_path(name: &OsStr, fixture: Option<PathBuf>) -> Result<PathBuf, RunError> {
    let outside_fixture = |found: &PathBuf| {
        fixture
            .as_ref()
            .is_none_or(|fixture| !paths::resolve(paths::parent(found)).starts_with(fixture))
    };
    let found = which::which_all(name)
        .ok()
        .and_then(|mut candidates| candidates.find(outside_fixture));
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
        let length = io::Read::read(
            &mut files::open_without_blocking(&launch.program).ok()?,
            &mut start,
        )
        .ok()?;
        Some(
            String::from_utf8_lossy(start[..length].strip_prefix(b"#!")?)
                .split('\n')
                .next()?
                .to_string(),
        )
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
        (io::ErrorKind::NotFound, None) if !launch.program.exists() => {
            "there is no such file; build it first".into()
        }
        (io::ErrorKind::NotFound, None) => {
            format!("its loader or its directory was not found: {error}")
        }
        (_, None) if cfg!(unix) && error.raw_os_error() == Some(EXEC_FORMAT_ERROR) => {
            hint += " A script must start with #!, with no byte-order mark before it; a binary must be for this system.";
            error.to_string()
        }
        _ => error.to_string(),
    };
    launch_error(format!("cannot start the program: {cause}"), hint)
}
