//! A spec's terminals: the `open` step, and the names that `on` refers to.

use serde_json::{Map, Value, json};

use super::field::{Field, Kind, field};
use super::json::{Node, Parsed, plain};
use super::spelling::suggestion;
use super::top_level::{HEIGHT_FIELD, WIDTH_FIELD};
use super::variables::Use;
use super::{commands, surroundings};
use crate::spec::Version::V5;
use crate::spec::{Action, MAIN, Open, Step, Target, WorkspaceSpec};
use crate::terminal::Size;
use crate::text::quote;

const MAX_TERMINALS: usize = 8;
const MAX_NAME_BYTES: usize = 40;
pub const OPEN_FIELDS: &[Field] = &[
    field(
        "name",
        V5,
        Kind::TerminalName,
        "What the on of later steps calls this terminal.",
    )
    .required(),
    commands::COMMAND,
    field(
        "env",
        V5,
        Kind::Variables,
        "Environment variables for this terminal, beyond the spec's.",
    ),
    WIDTH_FIELD,
    HEIGHT_FIELD,
];

/// Those that are open at a step, each with its size at that step. The first is the spec's own.
pub struct Terminals {
    open: Vec<Open>,
    first_size: Size,
    workspace: Option<WorkspaceSpec>,
}

pub fn name(node: Node) -> Parsed<String> {
    let name = node.text_for(Use::Name)?;
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-');
    if name.len() > MAX_NAME_BYTES || !name.chars().all(is_plain) {
        return Err(node.must(format!(
            "be a name of at most {MAX_NAME_BYTES} letters, digits, _ and -"
        )));
    }
    Ok(name)
}

impl Terminals {
    pub fn new(target: &Target, size: Size, workspace: Option<&WorkspaceSpec>) -> Self {
        Self {
            open: vec![Open {
                name: MAIN.into(),
                target: target.clone(),
                size,
            }],
            first_size: size,
            workspace: workspace.cloned(),
        }
    }

    pub fn has_target(&self) -> bool {
        !self.open[0].target.command.words.is_empty()
    }

    /// In a spec with no `command`, a step with no `on` uses the first that was opened.
    pub fn in_place_of_main(&self) -> Option<String> {
        let first_opened = self.open.get(1)?;
        (!self.has_target()).then(|| first_opened.name.clone())
    }

    /// The first, unless `name` is that of another.
    pub fn get(&self, name: Option<&str>) -> &Open {
        self.open
            .iter()
            .find(|open| Some(open.name.as_str()) == name)
            .unwrap_or(&self.open[0])
    }

    pub fn require(&self, name: &str, step: Node) -> Parsed<()> {
        let names = || self.open.iter().map(|open| open.name.as_str());
        if names().any(|known| known == name) {
            return Ok(());
        }
        let mut advice = suggestion(name, names());
        if advice.is_empty() {
            advice = format!(
                "; use one of {}, or \"open\" it first",
                names().collect::<Vec<_>>().join(", ")
            );
        }
        Err(step.error(format!(
            "no terminal is named {} at this step{advice}",
            quote(name)
        )))
    }

    pub fn read_open(&self, node: Node) -> Parsed<Open> {
        let object = node.object()?;
        let name_node = object.required("name")?;
        let name = name(name_node)?;
        if self.open.iter().any(|open| open.name == name) {
            return Err(name_node.error(
                "a terminal has this name already; choose another, or use \"launch\" with \"on\"",
            ));
        } else if self.open.len() == MAX_TERMINALS {
            return Err(node.error(format!(
                "a spec may have at most {MAX_TERMINALS} terminals, the first included"
            )));
        }
        if !self.has_target() {
            object
                .required("command")
                .map_err(|error| error.unless_supplied())?;
        }
        let command = object.optional("command", commands::command)?;
        let target = Target {
            command: command.unwrap_or_else(|| self.open[0].target.command.clone()),
            env: surroundings::env(object.get("env").into_iter(), &self.workspace)?,
            ..Target::default()
        };
        let size = Size {
            width: object
                .optional("width", Node::number)?
                .map_or(self.first_size.width, |width| width as u16),
            height: object
                .optional("height", Node::number)?
                .map_or(self.first_size.height, |height| height as u16),
        };
        Ok(Open { name, target, size })
    }

    pub fn follow(&mut self, step: &Step) {
        match &step.action {
            Action::Open(open) => self.open.push(open.clone()),
            Action::Resize(size) => {
                for open in self
                    .open
                    .iter_mut()
                    .filter(|open| Some(open.name.as_str()) == step.terminal())
                {
                    open.size = *size;
                }
            }
            _ => {}
        }
    }
}

impl Open {
    pub(super) fn to_json(&self) -> Value {
        let env: Map<_, _> = self
            .target
            .env
            .iter()
            .map(|(name, value)| (name.clone(), plain(value).into()))
            .collect();
        json!({"name": self.name, "command": self.target.command.to_json(), "env": env, "width": self.size.width, "height": self.size.height})
    }
}
