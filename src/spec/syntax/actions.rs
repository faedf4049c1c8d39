//! What a step does: the field of each [`ActionKind`], and how its value is read and written.

use serde_json::{Value, json};

use super::field::{Field, Kind, field};
use super::json::{Node, Object, Parsed, if_set, plain, without_nulls};
use super::steps::Setting;
use super::top_level::{HEIGHT_FIELD, WIDTH_FIELD};
use super::{commands, files, header, keys, matchers, mouse, regions};
use crate::spec::Version::{V1, V3, V4};
use crate::spec::{Action, ActionKind, Area, Detail, Exit, SIGNALS, Snapshot, Target};
use crate::terminal::Size;

const SECRET_FIELDS: &[Field] = &[field(
    "env",
    V3,
    Kind::VariableName,
    "The host variable whose value is typed, and then hidden wherever it shows.",
)
.required()];
const SNAPSHOT_FIELDS: &[Field] = &[
    field("name", V3, Kind::BaselineName, "The baseline's file name.").required(),
    regions::REGION,
    field(
        "styles",
        V3,
        Kind::Flag,
        "Also compares colours, attributes and links.",
    ),
    regions::SCROLLBACK,
];
const EXIT_FIELDS: &[Field] = &[
    field(
        "code",
        V3,
        Kind::ExitCode,
        "The exit code. 128+N means signal N.",
    )
    .required(),
    field(
        "restored",
        V3,
        Kind::Flag,
        "Also checks that the target has left the terminal fit for a shell.",
    ),
];
const SIZE_FIELDS: &[Field] = &[WIDTH_FIELD.required(), HEIGHT_FIELD.required()];

impl ActionKind {
    /// `None` for the kind that only reports have.
    pub(super) fn field(self) -> Option<Field> {
        let (since, kind, description) = match self {
            Self::Text => (
                V1,
                Kind::ShortOrObject(&Kind::Text, &Kind::Object(SECRET_FIELDS)),
                "Types the text, one character at a time. \\n is Enter.",
            ),
            Self::Key => (
                V1,
                Kind::Keys,
                "Presses a key, such as Enter, ArrowDown or Ctrl+C, or each key of a list.",
            ),
            Self::Expect => (
                V1,
                matchers::MATCHER,
                "Waits until the screen contains this text, or this matcher holds.",
            ),
            Self::ExpectNot => (
                V1,
                matchers::MATCHER,
                "Waits until something that was expected earlier has gone, and stays away.",
            ),
            Self::Resize => (V1, Kind::Object(SIZE_FIELDS), "Resizes the terminal."),
            Self::WaitForRedraw => (
                V1,
                Kind::True,
                "Waits for output after a resize, and for at least a second.",
            ),
            Self::Snapshot => (
                V1,
                Kind::ShortOrObject(&Kind::BaselineName, &Kind::Object(SNAPSHOT_FIELDS)),
                "Compares the settled screen with a baseline in the snapshots directory.",
            ),
            Self::Exit => (
                V1,
                Kind::ShortOrObject(&Kind::ExitCode, &Kind::Object(EXIT_FIELDS)),
                "Waits until the target has ended with this exit code.",
            ),
            Self::Paste => (V3, Kind::Text, "Pastes the text in one piece."),
            Self::Signal => (
                V3,
                Kind::Choice(|| SIGNALS.into()),
                "Sends a signal to the target's first process.",
            ),
            Self::Mouse => (
                V3,
                Kind::Object(mouse::FIELDS),
                "Clicks, drags or scrolls at some text or at a cell.",
            ),
            Self::State => (
                V3,
                Kind::Object(files::STATE_FIELDS),
                "Checks a file or a directory in the workspace.",
            ),
            Self::Run => (
                V4,
                commands::RUN,
                "Runs a command to its end, with no terminal.",
            ),
            Self::Write => (
                V4,
                Kind::Object(files::WRITE_FIELDS),
                "Writes a file in the workspace, and makes its parent directories.",
            ),
            Self::Service => (
                V4,
                Kind::Object(commands::SERVICE_FIELDS),
                "Starts a process that lives until the spec ends, and waits until it is ready.",
            ),
            Self::Launch => (
                V4,
                commands::LAUNCH,
                "After an exit, starts the target again, or another one, on a blank terminal.",
            ),
            Self::Invalid => return None,
        };
        Some(field(self.into(), since, kind, description).alternative())
    }

    /// The first spec version that has it.
    pub fn since(self) -> crate::spec::Version {
        self.field().map_or(V1, |field| field.since)
    }
}

/// `value` is the field of `step` that names its kind. `target` is the spec's.
pub fn action(
    kind: ActionKind,
    value: Node,
    step: &Object,
    target: &Target,
    setting: Setting,
) -> Parsed<Action> {
    Ok(match kind {
        ActionKind::Text if value.is_object() => {
            Action::Secret(header::variable_name(value.object()?.required("env")?)?)
        }
        ActionKind::Text => Action::Text(value.text()?),
        ActionKind::Key => keys::keys(value, step, setting)?,
        ActionKind::Expect => matchers::expectation(value, setting)?,
        ActionKind::ExpectNot => Action::ExpectNot(matchers::absence(value, setting)?),
        ActionKind::Resize => Action::Resize(size(&value.object()?, setting)?),
        ActionKind::WaitForRedraw => value.only_true().map(|()| Action::WaitForRedraw)?,
        ActionKind::Snapshot => Action::Snapshot(snapshot(value, setting)?),
        ActionKind::Exit => Action::Exit(exit(value)?),
        ActionKind::Paste => Action::Paste(value.text()?),
        ActionKind::Signal => Action::Signal(value.word()?),
        ActionKind::Mouse => Action::Mouse(mouse::mouse(value, setting.size)?),
        ActionKind::State => Action::State(files::state(value, setting)?),
        ActionKind::Run => Action::Run(commands::run(value, setting)?),
        ActionKind::Write => Action::Write(files::write(value, setting)?),
        ActionKind::Service => Action::Service(commands::service(value, setting)?),
        ActionKind::Launch => Action::Launch(commands::launch(value, target, setting)?),
        ActionKind::Invalid => unreachable!("no field has this name"),
    })
}

fn size(object: &Object, setting: Setting) -> Parsed<Size> {
    Ok(Size {
        width: header::width(object.required("width")?, setting.terminal)?,
        height: object.required("height")?.number()? as u16,
    })
}

fn exit(node: Node) -> Parsed<Exit> {
    if !node.is_object() {
        return Ok(Exit {
            code: node.number()? as u32,
            restored: false,
        });
    }
    let object = node.object()?;
    Ok(Exit {
        code: object.required("code")?.number()? as u32,
        restored: object.flag("restored")?,
    })
}

fn snapshot(node: Node, setting: Setting) -> Parsed<Snapshot> {
    if !node.is_object() {
        return Ok(Snapshot {
            name: files::baseline_name(node)?,
            area: Area::SCREEN,
            detail: Detail::Text,
        });
    }
    let object = node.object()?;
    Ok(Snapshot {
        name: files::baseline_name(object.required("name")?)?,
        area: regions::area(&object, setting.size)?,
        detail: if object.flag("styles")? {
            Detail::TextAndStyles
        } else {
            Detail::Text
        },
    })
}

fn snapshot_to_json(Snapshot { name, area, detail }: &Snapshot) -> Value {
    if *area == Area::SCREEN && *detail == Detail::Text {
        return plain(name).into();
    }
    without_nulls(json!({
        "name": plain(name),
        "region": area.to_json(),
        "styles": if_set(*detail == Detail::TextAndStyles),
        "scrollback": if_set(area.scrollback),
    }))
}

impl Action {
    /// A step that has only this action.
    pub(super) fn to_json(&self) -> Value {
        let value = match self {
            Self::Keys(keys) => return keys.to_json(None),
            Self::KeysUntil(keys, goal) => return keys.to_json(Some(goal)),
            Self::Text(text) | Self::Paste(text) => plain(text).into(),
            Self::Secret(name) => json!({"env": name}),
            Self::Signal(name) => json!(name),
            Self::Mouse(mouse) => mouse.to_json(),
            Self::Expect(matcher) | Self::ExpectNot(matcher) => matcher.to_json(),
            Self::ExpectStill(matcher) => {
                let mut object = matcher.to_object();
                object["still"] = true.into();
                object
            }
            Self::Resize(size) => json!(size),
            Self::WaitForRedraw => json!(true),
            Self::Snapshot(snapshot) => snapshot_to_json(snapshot),
            Self::State(state) => state.to_json(),
            Self::Exit(Exit {
                code,
                restored: false,
            }) => json!(code),
            Self::Exit(Exit {
                code,
                restored: true,
            }) => json!({"code": code, "restored": true}),
            Self::Run(run) => run.to_json(),
            Self::Write(write) => write.to_json(),
            Self::Service(service) => service.to_json(),
            Self::Launch(target) => target.to_json(),
        };
        json!({self.kind().to_string(): value})
    }
}
