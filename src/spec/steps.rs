//! The `steps` array.

use std::time::Duration;

use super::Version::{V1, V3};
use super::document::{HEIGHT, TIMEOUT, WIDTH, contained_path, variable_name};
use super::json::{Field, Node, Parsed};
use super::order::Order;
use super::{Action, Detail, Exit, Feature, SIGNALS, Snapshot, State, StateCheck, Step, matchers, spelling};
use crate::terminal::{Key, Size};
use crate::text::thousands;

pub const MAX_STEPS: usize = 1_000;
pub const ACTIONS: &[Field] = &[
    ("text", V1),
    ("key", V1),
    ("expect", V1),
    ("expect_not", V1),
    ("resize", V1),
    ("wait_for_redraw", V1),
    ("snapshot", V1),
    ("exit", V1),
    ("paste", V3),
    ("signal", V3),
    ("mouse", V3),
    ("state", V3),
];
pub const STEP_OPTIONS: &[Field] = &[("name", V3), ("timeout_ms", V3)];
pub const SNAPSHOT_FIELDS: &[Field] = &[("name", V3), ("region", V3), ("styles", V3), ("scrollback", V3)];
pub const STATE_FIELDS: &[Field] =
    &[("path", V3), ("text", V3), ("contains", V3), ("regex", V3), ("absent", V3), ("snapshot", V3)];
pub const EXIT_FIELDS: &[Field] = &[("code", V3), ("restored", V3)];

pub struct Context<'a> {
    pub source: &'a str,
    /// The screen's size at the step being read.
    pub size: Size,
    pub timeout: Duration,
    pub has_workspace: bool,
}

pub fn parse(node: Node, mut context: Context) -> Parsed<Vec<Step>> {
    let items = node.items()?;
    if !(1..=MAX_STEPS).contains(&items.len()) {
        return Err(node.must(format!("have from 1 to {} entries", thousands(MAX_STEPS))));
    }
    let fields = [ACTIONS, STEP_OPTIONS].concat();
    let actions: Vec<_> = ACTIONS.iter().filter(|(_, since)| *since <= node.version).map(|(name, _)| *name).collect();
    let mut order = Order::default();
    let mut steps = Vec::with_capacity(items.len());
    let (mut line, mut counted_to) = (1, 0);
    for item in items {
        line += context.source[counted_to..item.offset()].matches('\n').count();
        counted_to = item.offset();
        let object = item.labelled("a step").object(&fields)?;
        let (kind, value) = object.exactly_one(&actions)?;
        let action = action(kind, value, &context)?;
        order.admit(&action, &steps).map_err(|rule| item.error(rule.to_string()))?;
        if let Action::Resize(size) = action {
            context.size = size;
        }
        let timeout = object.optional("timeout_ms", |node| TIMEOUT.check(node))?;
        let timeout = timeout.map_or(context.timeout, Duration::from_millis);
        steps.push(Step { action, name: object.optional("name", Node::text)?, timeout, line, doubt: None });
    }
    Ok(steps)
}

fn action(kind: &str, value: Node, context: &Context) -> Parsed<Action> {
    if value.is_object() && matches!(kind, "text" | "expect" | "expect_not" | "snapshot" | "exit") {
        value.needs_version(Feature::ObjectSteps.since(), format!("an object for \"{kind}\""))?;
    }
    Ok(match kind {
        "text" if value.is_object() => Action::Secret(variable_name(value.object(&[("env", V3)])?.required("env")?)?),
        "text" => Action::Text(value.text()?),
        "key" => Action::Key(key(value)?),
        "paste" => Action::Paste(value.text()?),
        "signal" => Action::Signal(value.one_of(&SIGNALS)?),
        "mouse" => Action::Mouse(matchers::mouse(value, context.size)?),
        "expect" => Action::Expect(matchers::matcher(value, context.size)?),
        "expect_not" => Action::ExpectNot(matchers::matcher(value, context.size)?),
        "resize" => {
            let size = value.object(&[("width", V1), ("height", V1)])?;
            let (width, height) = (WIDTH.check(size.required("width")?)?, HEIGHT.check(size.required("height")?)?);
            Action::Resize(Size { width: width as u16, height: height as u16 })
        }
        "wait_for_redraw" => value.only_true().map(|()| Action::WaitForRedraw)?,
        "snapshot" => Action::Snapshot(snapshot(value, context.size)?),
        "state" if !context.has_workspace => {
            return Err(value.error("\"state\" needs a \"workspace\"; add \"workspace\": {}"));
        }
        "state" => Action::State(state(value)?),
        "exit" if value.is_object() => {
            let exit = value.object(EXIT_FIELDS)?;
            Action::Exit(Exit { code: exit_code(exit.required("code")?)?, restored: exit.flag("restored")? })
        }
        "exit" => Action::Exit(Exit { code: exit_code(value)?, restored: false }),
        _ => unreachable!("every name in ACTIONS has an arm"),
    })
}

fn exit_code(node: Node) -> Parsed<u32> {
    node.integer(0..=255).map(|code| code as u32)
}

fn key(node: Node) -> Parsed<Key> {
    let name = node.text()?;
    if let Some(key) = Key::parse(&name).filter(|key| node.version.can_send(*key)) {
        if !node.version.has(Feature::AllKeys) && !Key::legacy_names().contains(&name) {
            node.needs_version(Feature::AllKeys.since(), "this key")?;
        }
        return Ok(key);
    }
    let advice =
        spelling::key_suggestion(&name, node.version).unwrap_or_else(|| match node.version.has(Feature::AllKeys) {
            true => "; use a key name or one character, after any of Ctrl+, Alt+ and Shift+".into(),
            false => "; use a name such as Enter, Escape, ArrowUp or CtrlC".into(),
        });
    Err(node.error(format!("not a key that a terminal can send{advice}")))
}

pub fn baseline_name(node: Node) -> Parsed<String> {
    let name = node.text()?;
    let plain = !matches!(name.as_str(), "." | "..") && !name.contains(['/', '\\', ':', '\0']) && name.len() <= 255;
    if plain { Ok(name) } else { Err(node.must("be a plain file name, such as \"menu.txt\"")) }
}

fn snapshot(node: Node, size: Size) -> Parsed<Snapshot> {
    if !node.is_object() {
        return Ok(Snapshot { name: baseline_name(node)?, area: Default::default(), detail: Detail::Text });
    }
    let object = node.object(SNAPSHOT_FIELDS)?;
    Ok(Snapshot {
        name: baseline_name(object.required("name")?)?,
        area: matchers::area(&object, size)?,
        detail: if object.flag("styles")? { Detail::TextAndStyles } else { Detail::Text },
    })
}

fn state(node: Node) -> Parsed<State> {
    let object = node.object(STATE_FIELDS)?;
    let check = match object.exactly_one(&["text", "contains", "regex", "absent", "snapshot"])? {
        ("text", value) => StateCheck::Text(value.string()?.replace("\r\n", "\n")),
        ("contains", value) => StateCheck::Contains(value.text()?.replace("\r\n", "\n")),
        ("regex", value) => StateCheck::Regex(matchers::assertion_regex(value)?),
        ("absent", value) => value.only_true().map(|()| StateCheck::Absent)?,
        (_, value) => StateCheck::Snapshot(baseline_name(value)?),
    };
    Ok(State { path: contained_path(object.required("path")?)?, check })
}
