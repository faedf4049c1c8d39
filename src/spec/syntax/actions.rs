//! What a step does: the field of each [`ActionKind`], and how its value is read and written.

use serde_json::{Value, json};

use super::field::{Field, Kind, field};
use super::json::{Node, Object, Parsed, if_set, plain, without_nulls};
use super::steps::Setting;
use super::terminals::{self, Terminals};
use super::top_level::{HEIGHT_FIELD, WIDTH_FIELD};
use super::{commands, files, keys, matchers, mouse, regions, surroundings};
use crate::spec::Version::{V1, V5};
use crate::spec::{Action, ActionKind, Detail, Exit, Probe, SIGNALS, Snapshot};
use crate::terminal::{Background, Size};

const SECRET_FIELDS: &[Field] = &[field(
    "env",
    V5,
    Kind::VariableName,
    "The host variable whose value is typed, and then hidden wherever it shows.",
)
.required()];
const SNAPSHOT_FIELDS: &[Field] = &[
    field("name", V5, Kind::BaselineName, "The baseline's file name.").required(),
    regions::REGION,
    field(
        "styles",
        V5,
        Kind::Either(&Kind::Word("words"), &Kind::Flag),
        "Also compares colours, attributes and links. With \"words\", only those of letters and digits.",
    ),
    regions::SCROLLBACK,
    field(
        "cursor",
        V5,
        Kind::Flag,
        "Also compares the cursor's place and shape.",
    ),
];
const HEX_FIELDS: &[Field] = &[field(
    "hex",
    V5,
    Kind::Hex,
    "Two hexadecimal digits for each byte.",
)
.required()];
const SUSPEND_FIELDS: &[Field] = &[field(
    "restored",
    V5,
    Kind::Flag,
    "Also checks that the stopped target has left the terminal fit for a shell.",
)];
const EXIT_FIELDS: &[Field] = &[
    field(
        "code",
        V5,
        Kind::ExitCode,
        "The exit code. 128+N means signal N.",
    )
    .required(),
    field(
        "restored",
        V5,
        Kind::Flag,
        "Also checks that the target has left the terminal fit for a shell.",
    ),
];
pub const SIZE_FIELDS: &[Field] = &[WIDTH_FIELD.required(), HEIGHT_FIELD.required()];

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
            Self::Paste => (V5, Kind::Text, "Pastes the text in one piece."),
            Self::Signal => (
                V5,
                Kind::Choice(|| SIGNALS.into()),
                "Sends a signal to the target's first process.",
            ),
            Self::Mouse => (
                V5,
                Kind::Object(mouse::FIELDS),
                "Clicks, drags or scrolls at some text or at a cell.",
            ),
            Self::State => (
                V5,
                Kind::Object(files::STATE_FIELDS),
                "Checks a file or a directory in the workspace.",
            ),
            Self::Run => (
                V5,
                commands::RUN,
                "Runs a command to its end, with no terminal.",
            ),
            Self::Write => (
                V5,
                Kind::Object(files::WRITE_FIELDS),
                "Writes a file in the workspace, and makes its parent directories.",
            ),
            Self::Service => (
                V5,
                Kind::Object(commands::SERVICE_FIELDS),
                "Starts a process that lives until the spec ends, and waits until it is ready.",
            ),
            Self::Launch => (
                V5,
                commands::LAUNCH,
                "After an exit, starts the target again, or another one, on a blank terminal.",
            ),
            Self::Open => (
                V5,
                Kind::Object(terminals::OPEN_FIELDS),
                "Starts a program in a terminal of its own, in the same workspace.",
            ),
            Self::Bytes => (
                V5,
                Kind::Either(&Kind::Text, &Kind::Object(HEX_FIELDS)),
                "Sends exactly these bytes, in one write.",
            ),
            Self::Focus => (
                V5,
                Kind::Flag,
                "Tells the target that its window has gained or lost the focus, once it has asked to know.",
            ),
            Self::Background => (
                V5,
                Kind::Choice(|| Background::NAMED.map(|(name, _)| name).into()),
                "Changes the terminal's theme.",
            ),
            Self::Hangup => (
                V5,
                Kind::True,
                "Closes the terminal, as closing its window does.",
            ),
            Self::Suspend => (
                V5,
                Kind::Either(&Kind::True, &Kind::Object(SUSPEND_FIELDS)),
                "Presses Ctrl+Z, and waits until the target has stopped.",
            ),
            Self::Resume => (
                V5,
                Kind::True,
                "Continues a suspended target in the foreground, as fg does.",
            ),
            Self::Survives => (
                V5,
                Kind::Either(
                    &Kind::Choice(|| Probe::NAMED.map(|(name, _)| name).into()),
                    &Kind::True,
                ),
                "Waits until the target listens again or has ended, and fails if it has crashed, hangs, takes too much memory or has left the terminal broken. A word adds a check for one kind of glitch.",
            ),
            Self::Invalid | Self::Unknown => return None,
        };
        Some(field(self.into(), since, kind, description).alternative())
    }

    /// The first spec version that has it.
    pub fn since(self) -> crate::spec::Version {
        self.field()
            .map_or(if self == Self::Unknown { V5 } else { V1 }, |field| {
                field.since
            })
    }
}

/// `value` is the field of `step` that names its kind. `on` is the name of its terminal.
pub fn action(
    kind: ActionKind,
    value: Node,
    step: &Object,
    terminals: &Terminals,
    on: Option<&str>,
    setting: Setting,
) -> Parsed<Action> {
    Ok(match kind {
        ActionKind::Text if value.is_object() => Action::Secret(surroundings::variable_name(
            value.object()?.required("env")?,
        )?),
        ActionKind::Text => Action::Text(typed_text(value)?),
        ActionKind::Key => keys::keys(value, step, setting)?,
        ActionKind::Expect => matchers::expectation(value, setting)?,
        ActionKind::ExpectNot => Action::ExpectNot(matchers::absence(value, setting)?),
        ActionKind::Resize => Action::Resize(size(&value.object()?)?),
        ActionKind::WaitForRedraw => value.only_true().map(|()| Action::WaitForRedraw)?,
        ActionKind::Snapshot => Action::Snapshot(snapshot(value, setting)?),
        ActionKind::Exit => Action::Exit(exit(value)?),
        ActionKind::Paste => Action::Paste(value.text()?),
        ActionKind::Signal => Action::Signal(value.word()?),
        ActionKind::Mouse => Action::Mouse(mouse::mouse(value, setting)?),
        ActionKind::State => Action::State(files::state(value, setting)?),
        ActionKind::Run => Action::Run(commands::run(value)?),
        ActionKind::Write => Action::Write(files::write(value, setting)?),
        ActionKind::Service => Action::Service(commands::service(value)?),
        ActionKind::Launch => {
            Action::Launch(commands::launch(value, &terminals.get(on).target, setting)?)
        }
        ActionKind::Open => Action::Open(terminals.read_open(value)?),
        ActionKind::Bytes if value.is_object() => {
            Action::Bytes(hex(value.object()?.required("hex")?)?)
        }
        ActionKind::Bytes => Action::Bytes(value.text()?.into()),
        ActionKind::Focus => Action::Focus(value.boolean()?),
        ActionKind::Background => Action::Background(value.named(&Background::NAMED)?),
        ActionKind::Hangup => value.only_true().map(|()| Action::Hangup)?,
        ActionKind::Suspend if value.is_object() => Action::Suspend {
            restored: value.object()?.flag("restored")?,
        },
        ActionKind::Suspend => value
            .only_true()
            .map(|()| Action::Suspend { restored: false })?,
        ActionKind::Resume => value.only_true().map(|()| Action::Resume)?,
        ActionKind::Survives if value.is_string() => {
            Action::Withstands(value.named(&Probe::NAMED)?)
        }
        ActionKind::Survives => value.only_true().map(|()| Action::Survives)?,
        ActionKind::Invalid | ActionKind::Unknown => unreachable!("no field has this name"),
    })
}

fn typed_text(node: Node) -> Parsed<String> {
    let text = node.text()?;
    if text.contains('\x1b') && !node.spelling.is_lenient() {
        return Err(node.must("not hold an Escape character, since it is typed key by key; use \"bytes\" for a sequence, or \"key\" for Escape"));
    }
    Ok(text)
}

fn hex(node: Node) -> Parsed<Vec<u8>> {
    crate::text::from_hex(&node.text()?)
        .ok_or_else(|| node.must("have two hexadecimal digits for each byte, such as \"1b ff\""))
}

pub fn size(object: &Object) -> Parsed<Size> {
    Ok(Size {
        width: object.required("width")?.number()? as u16,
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
        return Ok(Snapshot::named(files::baseline_name(node)?));
    }
    let object = node.object()?;
    Ok(Snapshot {
        name: files::baseline_name(object.required("name")?)?,
        area: regions::area(&object, setting)?,
        shows_cursor: object.flag("cursor")?,
        detail: match object.get("styles") {
            Some(word) if word.is_string() => word.word().map(|_| Detail::TextAndWordStyles)?,
            _ if object.flag("styles")? => Detail::TextAndStyles,
            _ => Detail::Text,
        },
    })
}

fn snapshot_to_json(snapshot: &Snapshot) -> Value {
    let Snapshot {
        name,
        area,
        detail,
        shows_cursor,
    } = snapshot;
    if *snapshot == Snapshot::named(name.clone()) {
        return plain(name).into();
    }
    without_nulls(json!({
        "name": plain(name),
        "region": area.to_json(),
        "styles": match detail {
            Detail::Text => Value::Null,
            Detail::TextAndStyles => true.into(),
            Detail::TextAndWordStyles => "words".into(),
        },
        "scrollback": if_set(area.scrollback),
        "cursor": if_set(*shows_cursor),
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
            Self::WaitForRedraw
            | Self::Hangup
            | Self::Resume
            | Self::Survives
            | Self::Suspend { restored: false } => json!(true),
            Self::Suspend { restored: true } => json!({"restored": true}),
            Self::Open(open) => open.to_json(),
            Self::Bytes(bytes) => match std::str::from_utf8(bytes) {
                Ok(text) => plain(text).into(),
                Err(_) => json!({"hex": crate::text::hex(bytes)}),
            },
            Self::Focus(has_focus) => json!(has_focus),
            Self::Background(background) => json!(background.name()),
            Self::Withstands(probe) => json!(probe.name()),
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
