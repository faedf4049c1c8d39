//! The parts of a spec that are about programs and files.

use super::json::{Field, Node, Object, Parsed};
use super::matchers;
use super::steps::{self, Setting};
use super::variables::Use;
use crate::spec::Version::{V3, V4};
use crate::spec::{
    Check, Command, Directory, Feature, Ready, Run, Service, State, Stdin, Target, WorkspacePath,
    Write, environment,
};

pub const STATE_FIELDS: &[Field] = &[
    ("path", V3),
    ("text", V3),
    ("contains", V3),
    ("regex", V3),
    ("absent", V3),
    ("snapshot", V3),
    ("exists", V4),
];
pub const CHECK_FIELDS: &[Field] = &[
    ("text", V4),
    ("contains", V4),
    ("regex", V4),
    ("snapshot", V4),
];
pub const RUN_FIELDS: &[Field] = &[
    ("command", V4),
    ("exit", V4),
    ("stdin", V4),
    ("stdout", V4),
    ("stderr", V4),
];
pub const WRITE_FIELDS: &[Field] = &[("path", V4), ("text", V4)];
pub const SERVICE_FIELDS: &[Field] = &[("command", V4), ("ready", V4)];
pub const READY_FIELDS: &[Field] = &[("port", V4), ("output", V4)];
pub const LAUNCH_FIELDS: &[Field] = &[
    ("command", V4),
    ("stdin", V4),
    ("stdout", V4),
    ("stderr", V4),
];
pub const STDIN_FIELDS: &[Field] = &[("text", V4), ("file", V4)];
pub const FILE_FIELDS: &[Field] = &[("file", V4)];
const DIRECTORIES: [(&str, Directory); 3] = [
    ("${workspace}", Directory::Workspace),
    ("${home}", Directory::Home),
    ("${temp}", Directory::Temp),
];

/// For a spec without a workspace. Version 3 replaces its variables only at launch, too late to say so.
pub fn refuse_workspace_variable(node: Node) -> Parsed<()> {
    if node.version.has(Feature::PathVariables)
        && environment::mentions_workspace(&node.as_written()?)
    {
        return Err(node
            .error("${workspace} needs a \"workspace\"; add \"workspace\": {}")
            .unless_supplied());
    }
    Ok(())
}

fn command(node: Node, setting: Setting) -> Parsed<Command> {
    let rule = "be an array of strings that starts with a program, such as [\"ls\", \"-l\"]";
    let mut words = Vec::new();
    for word in node.items().map_err(|_| node.must(rule))? {
        let word = word.labelled("each part of a command");
        if !setting.has_workspace {
            refuse_workspace_variable(word)?;
        }
        words.push(word.os_string()?);
    }
    if words.first().is_none_or(String::is_empty) {
        return Err(node.must(rule));
    }
    Ok(Command {
        words,
        directory: node.file.directory().into(),
    })
}

/// `path`, if it stays below its base on every system, with `/` separators; empty for the base itself.
pub fn contained(node: Node, path: &str) -> Parsed<String> {
    let parts: Vec<_> = path
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let has_drive =
        |part: &&str| matches!(part.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if path.contains('\0') {
        return Err(node.must("not hold a NUL character"));
    } else if path.starts_with(['/', '\\']) || parts.iter().any(has_drive) || parts.contains(&"..")
    {
        return Err(node.must("be a relative path without \"..\""));
    }
    Ok(parts.join("/"))
}

fn workspace_path(node: Node, setting: Setting) -> Parsed<WorkspacePath> {
    if !setting.has_workspace {
        return Err(node
            .error("a file's path needs a \"workspace\"; add \"workspace\": {}")
            .unless_supplied());
    }
    let path = node.text_for(Use::Path)?;
    if !node.version.has(Feature::Variables) {
        let relative = contained(node, &path)?;
        let shown = if relative.is_empty() {
            ".".into()
        } else {
            relative.clone()
        };
        return Ok(WorkspacePath {
            directory: Directory::Workspace,
            relative,
            shown,
        });
    }
    let below = |(variable, directory): (&str, Directory)| match path.strip_prefix(variable)? {
        "" => Some((directory, "")),
        rest => Some((directory, rest.strip_prefix(['/', '\\'])?)),
    };
    let (directory, rest) = DIRECTORIES
        .into_iter()
        .find_map(below)
        .unwrap_or((Directory::Workspace, &path));
    let shown = node.string_for(Use::Message)?;
    if shown.contains("${spec_dir}")
        || DIRECTORIES
            .iter()
            .any(|(variable, _)| rest.contains(variable))
    {
        return Err(node.must(
            "stay in the workspace: be relative, or start with ${workspace}/, ${home}/ or ${temp}/",
        ));
    }
    Ok(WorkspacePath {
        directory,
        relative: contained(node, rest)?,
        shown,
    })
}

fn file_path(node: Node, setting: Setting) -> Parsed<WorkspacePath> {
    let path = workspace_path(node, setting)?;
    if path.relative.is_empty() {
        Err(node.must("name a file"))
    } else {
        Ok(path)
    }
}

/// Reads a target from the fields that `field` finds. It has the command of `usual` if it names none.
pub fn target<'a>(
    field: impl Fn(&str) -> Option<Node<'a>>,
    usual: &Target,
    setting: Setting,
) -> Parsed<Target> {
    let stdin = |node: Node| match node.object(STDIN_FIELDS)?.exactly_one(&["text", "file"])? {
        ("text", text) => text.string().map(Stdin::Text),
        (_, file) => file_path(file, setting).map(Stdin::File),
    };
    let output = |name| {
        field(name)
            .map(|node| file_path(node.object(FILE_FIELDS)?.required("file")?, setting))
            .transpose()
    };
    Ok(Target {
        command: field("command")
            .map_or_else(|| Ok(usual.command.clone()), |node| command(node, setting))?,
        stdin: field("stdin").map(stdin).transpose()?,
        stdout: output("stdout")?,
        stderr: output("stderr")?,
    })
}

pub fn launch(node: Node, usual: &Target, setting: Setting) -> Parsed<Target> {
    if !node.is_object() {
        return node
            .only_true()
            .map(|()| usual.clone())
            .map_err(|_| node.must("be true, or an object with a \"command\""));
    }
    let object = node.object(LAUNCH_FIELDS)?;
    target(|name| object.get(name), usual, setting)
}

fn check(object: &Object, fields: &[Field]) -> Parsed<Check> {
    let usable = fields
        .iter()
        .filter(|(name, since)| *name != "path" && *since <= object.node.version);
    Ok(
        match object.exactly_one(&usable.map(|(name, _)| *name).collect::<Vec<_>>())? {
            ("text", value) => Check::Text(value.string()?.replace("\r\n", "\n")),
            ("contains", value) => Check::Contains(value.text()?.replace("\r\n", "\n")),
            ("regex", value) => Check::Regex(matchers::assertion_regex(value)?),
            ("absent", value) => value.only_true().map(|()| Check::Absent)?,
            ("exists", value) => value.only_true().map(|()| Check::Exists)?,
            (_, value) => Check::Snapshot(steps::baseline_name(value)?),
        },
    )
}

pub fn state(node: Node, setting: Setting) -> Parsed<State> {
    if !setting.has_workspace {
        return Err(node
            .error("\"state\" needs a \"workspace\"; add \"workspace\": {}")
            .unless_supplied());
    }
    let object = node.object(STATE_FIELDS)?;
    Ok(State {
        check: check(&object, STATE_FIELDS)?,
        path: workspace_path(object.required("path")?, setting)?,
    })
}

pub fn run(node: Node, setting: Setting) -> Parsed<Run> {
    if !node.is_object() {
        return Ok(Run {
            command: command(node, setting)?,
            exit_code: 0,
            stdin: None,
            stdout: None,
            stderr: None,
        });
    }
    let object = node.object(RUN_FIELDS)?;
    let output_check = |node: Node| check(&node.object(CHECK_FIELDS)?, CHECK_FIELDS);
    Ok(Run {
        command: command(object.required("command")?, setting)?,
        exit_code: object.optional("exit", steps::exit_code)?.unwrap_or(0),
        stdin: object.optional("stdin", Node::string)?,
        stdout: object.optional("stdout", output_check)?,
        stderr: object.optional("stderr", output_check)?,
    })
}

pub fn write(node: Node, setting: Setting) -> Parsed<Write> {
    let object = node.object(WRITE_FIELDS)?;
    Ok(Write {
        path: file_path(object.required("path")?, setting)?,
        text: object.required("text")?.string()?,
    })
}

pub fn service(node: Node, setting: Setting) -> Parsed<Service> {
    let object = node.object(SERVICE_FIELDS)?;
    let ready = match object
        .required("ready")?
        .object(READY_FIELDS)?
        .exactly_one(&["port", "output"])?
    {
        ("port", port) => Ready::Port(self::port(port)?),
        (_, output) => Ready::Output(output.text()?),
    };
    Ok(Service {
        command: command(object.required("command")?, setting)?,
        ready,
    })
}

fn port(node: Node) -> Parsed<Option<u16>> {
    if !node.is_string() {
        return node
            .integer(1..=u16::MAX.into())
            .map(|port| Some(port as u16));
    }
    let text = node.string()?;
    match text.parse() {
        Ok(port @ 1..) => Ok(Some(port)),
        _ if text.starts_with("${port") || text.starts_with("${env:") => Ok(None),
        _ => Err(node.must("be \"${port}\", or a number from 1 to 65,535")),
    }
}
