//! The lists of steps. A [`Reader`] reads `setup` and `steps`, and puts each definition in the place of its `use`.

use std::collections::HashMap;
use std::time::Duration;

use super::document::{self, HEIGHT, KEY_DELAY, TIMEOUT, variable_name};
use super::json::{Field, Node, Object, Parsed};
use super::order::Order;
use super::source::{Location, SpecError};
use super::variables::{self, Scope, Use};
use super::{commands, matchers, spelling};
use crate::spec::Version::{V1, V3, V4};
use crate::spec::{Action, Area, Detail, Exit, Feature, Keys, SIGNALS, Snapshot, Step, Target};
use crate::terminal::{Key, Size, TerminalKind};
use crate::text::{quote, thousands};

pub const MAX_STEPS: usize = 1_000;
pub const MAX_PRESSES: usize = 1_000;
const DEFAULT_PRESSES_UNTIL: usize = 100;
const MAX_NESTING: usize = 32;
const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);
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
    ("run", V4),
    ("write", V4),
    ("service", V4),
    ("launch", V4),
    ("use", V4),
];
pub const STEP_OPTIONS: &[Field] = &[
    ("name", V3),
    ("timeout_ms", V3),
    ("key_delay_ms", V4),
    ("times", V4),
    ("until", V4),
    ("with", V4),
];
pub const SETUP_ACTIONS: [&str; 5] = ["run", "write", "service", "state", "use"];
pub const SNAPSHOT_FIELDS: &[Field] = &[
    ("name", V3),
    ("region", V3),
    ("styles", V3),
    ("scrollback", V3),
];
pub const EXIT_FIELDS: &[Field] = &[("code", V3), ("restored", V3)];

/// What a step is checked against.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The screen's size at that step.
    pub size: Size,
    pub terminal: TerminalKind,
    pub has_workspace: bool,
}

/// What a step has unless it says otherwise.
pub struct Defaults<'a> {
    pub timeout: Duration,
    pub key_delay: Duration,
    pub target: &'a Target,
}

#[derive(Clone, Copy, PartialEq)]
enum List {
    Setup,
    Steps,
}

/// A `use` that is being expanded.
struct Using {
    definition: String,
    step_name: Option<String>,
    location: Location,
}

pub struct Reader<'a> {
    definitions: HashMap<String, Node<'a>>,
    defaults: Defaults<'a>,
    setting: Setting,
    order: Order,
    list: List,
    using: Vec<Using>,
    read: Vec<Step>,
}

impl<'a> Reader<'a> {
    /// A later `define` replaces an earlier one's definitions of the same name.
    pub fn new(
        defines: impl Iterator<Item = Node<'a>>,
        defaults: Defaults<'a>,
        setting: Setting,
    ) -> Parsed<Self> {
        let mut definitions = HashMap::new();
        for define in defines {
            let mut own = HashMap::new();
            for (key, body) in define.entries()? {
                let body = body.labelled("a definition");
                body.some_items(MAX_STEPS)?;
                if own.insert(key.text()?, body).is_some() {
                    return Err(key.error("this definition is repeated; keep one"));
                }
            }
            definitions.extend(own);
        }
        Ok(Self {
            definitions,
            defaults,
            setting,
            order: Order::default(),
            list: List::Setup,
            using: Vec::new(),
            read: Vec::new(),
        })
    }

    pub fn setup<'n>(&mut self, items: impl Iterator<Item = Node<'n>>) -> Parsed<Vec<Step>> {
        self.read_list(List::Setup, items)
    }

    pub fn steps(&mut self, list: Node) -> Parsed<Vec<Step>> {
        self.read_list(List::Steps, list.some_items(MAX_STEPS)?.into_iter())
    }

    fn read_list<'n>(
        &mut self,
        list: List,
        items: impl Iterator<Item = Node<'n>>,
    ) -> Parsed<Vec<Step>> {
        self.list = list;
        for item in items {
            self.read_item(item)
                .map_err(|error| match self.using.first() {
                    Some(outermost) => used_at(error, &outermost.location),
                    None => error,
                })?;
        }
        Ok(std::mem::take(&mut self.read))
    }

    fn read_item(&mut self, item: Node) -> Parsed<()> {
        let object = item
            .labelled("a step")
            .object(&[ACTIONS, STEP_OPTIONS].concat())?;
        let usable: Vec<_> = ACTIONS
            .iter()
            .filter(|(_, since)| *since <= item.version)
            .map(|(name, _)| *name)
            .collect();
        let (kind, value) = object.exactly_one(&usable)?;
        if self.list == List::Setup && !SETUP_ACTIONS.contains(&kind) {
            return Err(item.error(format!(
                "\"setup\" comes before the target starts, and takes only {}",
                SETUP_ACTIONS.join(", ")
            )));
        }
        if let Some(scope) = item.scope() {
            scope.variables.spend(item, item.written_bytes())?;
        }
        if kind != "key" {
            object.forbid(&["times", "until"], kind)?;
        }
        if kind == "use" {
            object.forbid(&["timeout_ms", "key_delay_ms"], kind)?;
            return self.expand(value, &object);
        }
        object.forbid(&["with"], kind)?;
        if self.read.len() == MAX_STEPS {
            return Err(item.error(format!(
                "with its definitions written out, the list has more than {} steps; split the spec",
                thousands(MAX_STEPS)
            )));
        }
        let step = self.step(self.action(kind, value, &object)?, &object)?;
        if !step.action.sends_input() {
            object.forbid(&["key_delay_ms"], kind)?;
        }
        if self.list == List::Steps {
            self.order
                .admit(&step.action, &self.read, item.version)
                .map_err(|rule| item.error(rule.to_string()))?;
        }
        self.order
            .admit_baselines(&step.action)
            .map_err(|rule| item.error(rule.to_string()))?;
        if let Action::Resize(size) = step.action {
            self.setting.size = size;
        }
        self.read.push(step);
        Ok(())
    }

    fn expand(&mut self, name_node: Node, object: &Object) -> Parsed<()> {
        let name = name_node.text_for(Use::Name)?;
        let (Some(body), Some(outer)) = (self.definitions.get(&name).copied(), name_node.scope())
        else {
            let advice = spelling::suggestion(&name, self.definitions.keys().map(String::as_str));
            let advice = if advice.is_empty() {
                "; add it to \"define\""
            } else {
                &advice
            };
            return Err(name_node
                .error(format!("unknown definition {}{advice}", quote(&name)))
                .unless_supplied());
        };
        if self.using.iter().any(|using| using.definition == name) {
            return Err(name_node.error(format!(
                "the definition {} uses itself; write its steps out instead",
                quote(&name)
            )));
        } else if self.using.len() == MAX_NESTING {
            return Err(name_node.error(format!(
                "definitions may use each other at most {MAX_NESTING} deep"
            )));
        }
        let with = object
            .optional("with", variables::bindings)?
            .unwrap_or_default();
        for value in with.values() {
            value.string()?;
        }
        let scope = Scope {
            variables: outer.variables,
            with,
        };
        outer.variables.spend(body, body.written_bytes())?;
        let step_name = object.optional("name", |name| name.text_for(Use::Message))?;
        self.using.push(Using {
            definition: name,
            step_name,
            location: object.node.location(),
        });
        for item in body.in_scope(Some(&scope)).items()? {
            self.read_item(item)?;
        }
        self.using.pop();
        Ok(())
    }

    fn step(&self, action: Action, object: &Object) -> Parsed<Step> {
        let is_command =
            self.list == List::Setup || matches!(action, Action::Run(_) | Action::Service(_));
        let usual_timeout = if is_command {
            COMMAND_TIMEOUT
        } else {
            self.defaults.timeout
        };
        let timeout = object.optional("timeout_ms", |node| TIMEOUT.check(node))?;
        let key_delay = object.optional("key_delay_ms", |node| KEY_DELAY.check(node))?;
        let inherited_name = || {
            self.using
                .iter()
                .rev()
                .find_map(|using| using.step_name.clone())
        };
        let mut definitions: Vec<_> = self
            .using
            .iter()
            .map(|using| using.location.clone())
            .collect();
        definitions.push(object.node.location());
        Ok(Step {
            action,
            name: object
                .optional("name", |name| name.text_for(Use::Message))?
                .or_else(inherited_name),
            timeout: timeout.map_or(usual_timeout, Duration::from_millis),
            key_delay: key_delay.map_or(self.defaults.key_delay, Duration::from_millis),
            location: definitions.remove(0),
            definitions,
            doubt: None,
        })
    }

    fn action(&self, kind: &str, value: Node, step: &Object) -> Parsed<Action> {
        let setting = self.setting;
        if value.is_object()
            && matches!(kind, "text" | "expect" | "expect_not" | "snapshot" | "exit")
        {
            value.needs_version(
                Feature::ObjectSteps.since(),
                format!("an object for \"{kind}\""),
            )?;
        }
        Ok(match kind {
            "text" if value.is_object() => Action::Secret(variable_name(
                value.object(&[("env", V3)])?.required("env")?,
            )?),
            "text" => Action::Text(value.text()?),
            "key" => keys(value, step, setting)?,
            "paste" => Action::Paste(value.text()?),
            "signal" => Action::Signal(value.one_of(&SIGNALS)?),
            "mouse" => Action::Mouse(matchers::mouse(value, setting)?),
            "expect" => matchers::expectation(value, setting)?,
            "expect_not" => Action::ExpectNot(matchers::absence(value, setting)?),
            "resize" => {
                let size = value.object(&[("width", V1), ("height", V1)])?;
                let width = document::width(size.required("width")?, setting.terminal)?;
                Action::Resize(Size {
                    width,
                    height: HEIGHT.check(size.required("height")?)? as u16,
                })
            }
            "wait_for_redraw" => value.only_true().map(|()| Action::WaitForRedraw)?,
            "snapshot" => Action::Snapshot(snapshot(value, setting)?),
            "state" => Action::State(commands::state(value, setting)?),
            "exit" if value.is_object() => {
                let exit = value.object(EXIT_FIELDS)?;
                Action::Exit(Exit {
                    code: exit_code(exit.required("code")?)?,
                    restored: exit.flag("restored")?,
                })
            }
            "exit" => Action::Exit(Exit {
                code: exit_code(value)?,
                restored: false,
            }),
            "run" => Action::Run(commands::run(value, setting)?),
            "write" => Action::Write(commands::write(value, setting)?),
            "service" => Action::Service(commands::service(value, setting)?),
            "launch" => Action::Launch(commands::launch(value, self.defaults.target, setting)?),
            _ => unreachable!("every name in ACTIONS has an arm"),
        })
    }
}

fn used_at(mut error: SpecError, location: &Location) -> SpecError {
    error.cause += &format!(" (in the definition that is used at {location})");
    error
}

pub fn error_at(step: &Step, cause: String) -> SpecError {
    let error = SpecError::at_start(step.location.file.as_ref(), cause);
    match step.definitions.last() {
        Some(innermost) => used_at(
            SpecError {
                location: innermost.clone(),
                ..error
            },
            &step.location,
        ),
        None => SpecError {
            location: step.location.clone(),
            ..error
        },
    }
}

pub fn exit_code(node: Node) -> Parsed<u32> {
    let highest = if node.version.has(Feature::WideExitCodes) {
        u32::MAX
    } else {
        255
    };
    node.integer(0..=highest.into()).map(|code| code as u32)
}

fn keys(node: Node, step: &Object, setting: Setting) -> Parsed<Action> {
    let names = if node.is_array() {
        node.needs_version(Feature::KeyLists.since(), "a list of keys")?;
        node.some_items(MAX_PRESSES)?
    } else {
        vec![node]
    };
    let keys = names.into_iter().map(key).collect::<Parsed<_>>()?;
    let times = step
        .optional("times", |times| times.integer(1..=MAX_PRESSES as u64))?
        .map(|times| times as usize);
    Ok(
        match step.optional("until", |until| matchers::goal(until, setting))? {
            Some(goal) => Action::KeysUntil(
                Keys {
                    keys,
                    times: times.unwrap_or(DEFAULT_PRESSES_UNTIL),
                },
                goal,
            ),
            None => Action::Keys(Keys {
                keys,
                times: times.unwrap_or(1),
            }),
        },
    )
}

fn key(node: Node) -> Parsed<Key> {
    let name = node.text()?;
    let has_all_keys = node.version.has(Feature::AllKeys);
    if let Some(key) = Key::parse(&name).filter(|key| node.version.can_send(*key)) {
        if !has_all_keys && !Key::legacy_names().contains(&name) {
            node.needs_version(Feature::AllKeys.since(), "this key")?;
        }
        return Ok(key);
    }
    let advice = match spelling::key_suggestion(&name, node.version) {
        Some(suggestion) => suggestion,
        None if has_all_keys => {
            "; use a key name or one character, after any of Ctrl+, Alt+ and Shift+".into()
        }
        None => "; use a name such as Enter, Escape, ArrowUp or CtrlC".into(),
    };
    Err(node.error(format!("not a key that a terminal can send{advice}")))
}

pub fn baseline_name(node: Node) -> Parsed<String> {
    let name = node.text_for(Use::Name)?;
    let plain = !matches!(name.as_str(), "." | "..")
        && !name.contains(['/', '\\', ':', '\0'])
        && name.len() <= 255;
    if plain {
        Ok(name)
    } else {
        Err(node.must("be a plain file name, such as \"menu.txt\""))
    }
}

fn snapshot(node: Node, setting: Setting) -> Parsed<Snapshot> {
    if !node.is_object() {
        return Ok(Snapshot {
            name: baseline_name(node)?,
            area: Area::SCREEN,
            detail: Detail::Text,
        });
    }
    let object = node.object(SNAPSHOT_FIELDS)?;
    Ok(Snapshot {
        name: baseline_name(object.required("name")?)?,
        area: matchers::area(&object, setting.size)?,
        detail: if object.flag("styles")? {
            Detail::TextAndStyles
        } else {
            Detail::Text
        },
    })
}
