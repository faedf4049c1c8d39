//! The parts of a spec that start programs: the target, `launch`, `run` and `service`.

use serde_json::{Value, json};

use super::field::{Field, Kind, field};
use super::files::{self, file_path};
use super::json::{Node, Parsed, if_set, plain, without_nulls};
use super::steps::Setting;
use crate::spec::Version::{V1, V5};
use crate::spec::{Check, Command, Ready, Run, Service, Stdin, Target, WorkspacePath};

pub const COMMAND: Field = field(
    "command",
    V1,
    Kind::Command,
    "The program and its arguments. No shell is involved.",
);
const STDIN_FIELDS: &[Field] = &[
    field("text", V5, Kind::AnyText, "The text that the target reads.").alternative(),
    files::FILE.alternative(),
];
const TO_FILE: Kind = Kind::Object(&[files::FILE.required()]);
pub const STDIN: Field = field(
    "stdin",
    V5,
    Kind::Object(STDIN_FIELDS),
    "Gives the target its standard input through a pipe.",
);
pub const STDOUT: Field = field(
    "stdout",
    V5,
    TO_FILE,
    "Sends the target's standard output to a file in the workspace.",
);
pub const STDERR: Field = field(
    "stderr",
    V5,
    TO_FILE,
    "Sends the target's standard error to a file in the workspace.",
);
pub const LAUNCH: Kind = Kind::Either(
    &Kind::True,
    &Kind::Object(&[COMMAND, STDIN, STDOUT, STDERR]),
);
const RUN_FIELDS: &[Field] = &[
    COMMAND.required(),
    field(
        "exit",
        V5,
        Kind::ExitCode,
        "The exit code that the command must end with. By default, 0.",
    ),
    field(
        "stdin",
        V5,
        Kind::AnyText,
        "Text for the command's standard input.",
    ),
    field(
        "stdout",
        V5,
        files::CHECK,
        "A check of the command's standard output.",
    ),
    field(
        "stderr",
        V5,
        files::CHECK,
        "A check of the command's standard error.",
    ),
    field(
        "retry",
        V5,
        Kind::Flag,
        "Runs it again until its checks hold or the step times out.",
    ),
];
pub const RUN: Kind = Kind::Either(&Kind::Command, &Kind::Object(RUN_FIELDS));
const READY_FIELDS: &[Field] = &[
    field(
        "port",
        V5,
        Kind::Port,
        "A loopback port that accepts connections once it is ready, usually \"${port}\".",
    )
    .alternative(),
    field(
        "output",
        V5,
        Kind::Text,
        "Text that it writes once it is ready.",
    )
    .alternative(),
];
pub const SERVICE_FIELDS: &[Field] = &[
    COMMAND.required(),
    field(
        "ready",
        V5,
        Kind::Object(READY_FIELDS),
        "How to know that the service can be used.",
    )
    .required(),
];

pub fn command(node: Node) -> Parsed<Command> {
    let rule = "be an array of strings that starts with a program, such as [\"ls\", \"-l\"]";
    let mut words = Vec::new();
    for word in node.items().map_err(|_| node.must(rule))? {
        let word = word.labelled("each part of a command");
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

/// Reads a target from the fields that `field` finds. It has the command of `usual` if it names none.
pub fn target<'a>(
    field: impl Fn(&str) -> Option<Node<'a>>,
    usual: &Target,
    setting: Setting,
) -> Parsed<Target> {
    let stdin = |node: Node| match node.object()?.alternative()? {
        ("text", text) => text.string().map(Stdin::Text),
        (_, file) => file_path(file, setting).map(Stdin::File),
    };
    let output = |node: Node| file_path(node.object()?.required("file")?, setting);
    Ok(Target {
        command: match field("command") {
            Some(node) => command(node)?,
            None => usual.command.clone(),
        },
        stdin: field("stdin").map(stdin).transpose()?,
        stdout: field("stdout").map(output).transpose()?,
        stderr: field("stderr").map(output).transpose()?,
        env: usual.env.clone(),
    })
}

pub fn launch(node: Node, usual: &Target, setting: Setting) -> Parsed<Target> {
    if !node.is_object() {
        node.only_true()
            .map_err(|_| node.must("be true, or an object with a \"command\""))?;
        return Ok(usual.clone());
    }
    let object = node.object()?;
    target(|name| object.get(name), usual, setting)
}

pub fn run(node: Node) -> Parsed<Run> {
    if !node.is_object() {
        return Ok(Run {
            command: command(node)?,
            ..Run::default()
        });
    }
    let object = node.object()?;
    let output_check = |node: Node| files::check(&node.object()?);
    Ok(Run {
        command: command(object.required("command")?)?,
        exit_code: object.optional("exit", Node::number)?.unwrap_or(0) as u32,
        stdin: object.optional("stdin", Node::string)?,
        stdout: object.optional("stdout", output_check)?,
        stderr: object.optional("stderr", output_check)?,
        retries: object.flag("retry")?,
    })
}

pub fn service(node: Node) -> Parsed<Service> {
    let object = node.object()?;
    let ready = match object.required("ready")?.object()?.alternative()? {
        ("port", port) => Ready::Port(self::port(port)?),
        (_, output) => Ready::Output(output.text()?),
    };
    Ok(Service {
        command: command(object.required("command")?)?,
        ready,
    })
}

fn port(node: Node) -> Parsed<Option<u16>> {
    if !node.is_string() {
        return node.number().map(|port| Some(port as u16));
    }
    let text = node.string()?;
    match text.parse() {
        Ok(port @ 1..) => Ok(Some(port)),
        _ if text.starts_with("${port") || text.starts_with("${env:") => Ok(None),
        _ => Err(node.must("be \"${port}\", or a number from 1 to 65,535")),
    }
}

impl Command {
    pub(super) fn to_json(&self) -> Value {
        self.words.iter().map(|word| plain(word)).collect()
    }
}

impl Target {
    pub(super) fn to_json(&self) -> Value {
        if *self == Self::default() {
            return true.into();
        }
        let file = |path: &WorkspacePath| json!({"file": path.to_json()});
        let stdin = self.stdin.as_ref().map(|stdin| match stdin {
            Stdin::Text(text) => json!({"text": plain(text)}),
            Stdin::File(path) => file(path),
        });
        without_nulls(json!({
            "command": self.command.to_json(),
            "stdin": stdin,
            "stdout": self.stdout.as_ref().map(file),
            "stderr": self.stderr.as_ref().map(file),
        }))
    }
}

impl Run {
    pub(super) fn to_json(&self) -> Value {
        let check = |check: &Check| {
            let (kind, value) = check.to_field();
            json!({kind: value})
        };
        without_nulls(json!({
            "command": self.command.to_json(),
            "exit": (self.exit_code != 0).then_some(self.exit_code),
            "stdin": self.stdin.as_deref().map(plain),
            "stdout": self.stdout.as_ref().map(check),
            "stderr": self.stderr.as_ref().map(check),
            "retry": if_set(self.retries),
        }))
    }
}

impl Service {
    pub(super) fn to_json(&self) -> Value {
        let ready = match &self.ready {
            Ready::Port(Some(port)) => json!({"port": port}),
            Ready::Port(None) => json!({"port": "${port}"}),
            Ready::Output(text) => json!({"output": plain(text)}),
        };
        json!({"command": self.command.to_json(), "ready": ready})
    }
}
