//! The lists of steps. A [`Reader`] reads `setup` and `steps`, and puts each definition in the place of its `use`.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::field::{Field, Kind, Shared, field};
use super::json::{Node, Object, Parsed, plain, without_nulls};
use super::order::Order;
use super::source::{Location, SpecError};
use super::terminals::{self, Terminals};
use super::top_level::{KEY_DELAY_FIELD, TIMEOUT};
use super::variables::{self, Scope, Use};
use super::{actions, matchers, spelling};
use crate::spec::Version::{self, V5};
use crate::spec::{Action, ActionKind, COMMAND_TIMEOUT, MAIN, Role, Step};
use crate::terminal::{Profile, Size};
use crate::text::{quote, thousands};

pub const MAX_STEPS: usize = 1_000;
/// A table of cases may need several steps for each.
const MAX_STEPS_WITH_EACH: usize = 20_000;
const MAX_NESTING: usize = 32;
/// What a step may have beside the field of its action, or in its place.
const OTHER_FIELDS: &[Field] = &[
    field(
        "use",
        V5,
        Kind::Text,
        "Stands for the steps of this definition.",
    )
    .alternative(),
    field("name", V5, Kind::Text, "What reports call this step."),
    field(
        "timeout_ms",
        V5,
        Kind::Limit(TIMEOUT),
        "How long this step may wait.",
    ),
    KEY_DELAY_FIELD,
    field(
        "times",
        V5,
        Kind::Number(1, crate::spec::Keys::MAX_PRESSES as u64),
        "How often to press the key. With until, the most presses (100 by default).",
    ),
    field(
        "until",
        V5,
        matchers::MATCHER,
        "Presses the key until this matcher holds.",
    ),
    field(
        "with",
        V5,
        Kind::Variables,
        "Values for ${NAME} inside the definition.",
    ),
    field(
        "each",
        V5,
        Kind::List(&Kind::Variables, MAX_STEPS),
        "Takes the definition once for each of these sets of values.",
    ),
    field(
        "on",
        V5,
        Kind::TerminalName,
        "The terminal that this step uses. By default, main.",
    ),
    field(
        "hold",
        V5,
        Kind::Flag,
        "Holds the key down for its times: one press, repeats and one release.",
    ),
    field(
        "audit",
        V5,
        Kind::Flag,
        "With false, this input is housekeeping, and playtestr audit leaves it alone.",
    ),
];
static FIELDS: LazyLock<Vec<Field>> = LazyLock::new(|| {
    let actions = ActionKind::iter().filter_map(ActionKind::field);
    actions.chain(OTHER_FIELDS.iter().copied()).collect()
});
pub const SHARED: Shared = Shared {
    name: "step",
    fields: || &FIELDS,
};
pub const STEP: Kind = Kind::Shared(&SHARED);
pub const STEPS: Kind = Kind::List(&STEP, MAX_STEPS);
pub const SETUP_ACTIONS: [&str; 5] = ["run", "write", "service", "state", "use"];

pub const TEARDOWN_ACTIONS: [&str; 2] = ["run", "use"];

/// What a step is checked against.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The screen's size at that step.
    pub size: Size,
    pub terminal: Profile,
    /// That of the running spec, also in a step of its base.
    pub version: Version,
    pub has_workspace: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum List {
    Setup,
    Steps,
    Teardown,
}

/// A `use` that is being expanded.
struct Using {
    definition: String,
    step_name: Option<String>,
    on: Option<String>,
    location: Location,
    /// The entry of `each`: its number, and where it stands.
    set: Option<(usize, Location)>,
}

pub struct Reader<'a> {
    definitions: HashMap<String, Node<'a>>,
    terminals: Terminals,
    setting: Setting,
    order: Order,
    list: List,
    using: Vec<Using>,
    read: Vec<Step>,
    max_steps: usize,
    /// The entries of each `with` that its definition does not use.
    pub unused_variables: Vec<SpecError>,
}

impl<'a> Reader<'a> {
    /// A later `define` replaces an earlier one's definitions of the same name.
    pub fn new(
        defines: impl Iterator<Item = Node<'a>>,
        terminals: Terminals,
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
            order: Order::new(terminals.has_target()),
            definitions,
            terminals,
            setting,
            max_steps: MAX_STEPS,
            list: List::Setup,
            using: Vec::new(),
            read: Vec::new(),
            unused_variables: Vec::new(),
        })
    }

    pub fn setup<'n>(&mut self, items: impl Iterator<Item = Node<'n>>) -> Parsed<Vec<Step>> {
        self.read_list(List::Setup, items)
    }

    pub fn teardown<'n>(&mut self, items: impl Iterator<Item = Node<'n>>) -> Parsed<Vec<Step>> {
        self.read_list(List::Teardown, items)
    }

    pub fn steps(&mut self, list: Node) -> Parsed<Vec<Step>> {
        self.read_list(List::Steps, list.some_items(MAX_STEPS)?.into_iter())
    }

    /// Without the rules about its place in a list.
    pub fn one_step(&mut self, item: Node) -> Parsed<Step> {
        self.list = List::Steps;
        self.step(&item.of_kind(&STEP).object()?)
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
        let object = item.labelled("a step").of_kind(&STEP).object()?;
        let (kind, value) = object.alternative()?;
        if self.list == List::Setup && !SETUP_ACTIONS.contains(&kind) {
            return Err(item.error(format!(
                "\"setup\" comes before the target starts, and takes only {}",
                SETUP_ACTIONS.join(", ")
            )));
        }
        if self.list == List::Teardown && !TEARDOWN_ACTIONS.contains(&kind) {
            return Err(item.error(
                "\"teardown\" comes after the programs have stopped, and takes only run and use",
            ));
        }
        if let Some(scope) = item.scope() {
            scope.variables.spend(item, item.written_bytes())?;
        }
        if kind != "key" {
            object.forbid(&["times", "until", "hold"], kind)?;
        }
        if kind == "use" {
            object.forbid(&["timeout_ms", "key_delay_ms", "audit"], kind)?;
            return self.expand(value, &object);
        }
        object.forbid(&["with", "each"], kind)?;
        if self.read.len() == self.max_steps {
            return Err(item.error(format!(
                "with its definitions written out, the list has more than {} steps; split the spec",
                thousands(self.max_steps)
            )));
        }
        let step = self.step(&object)?;
        if step.terminal() == Some(MAIN)
            && !self.terminals.has_target()
            && !self.setting.version.is_classic()
        {
            let cause = "this step needs a terminal, so the spec must have the field \"command\", or \"open\" one first";
            return Err(item.error(cause).unless_supplied());
        }
        if !step.action.sends_input() {
            object.forbid(&["key_delay_ms"], kind)?;
        }
        if !step.action.takes_on() {
            object.forbid(&["on"], kind)?;
        }
        if !matches!(step.action.role(), Role::Input | Role::Resize) {
            object.forbid(&["audit"], kind)?;
        }
        if self.list == List::Steps {
            self.order
                .admit(&step, &self.read, self.setting.version)
                .map_err(|rule| item.error(rule.to_string()))?;
        }
        self.order
            .admit_baselines(&step.action, self.setting.version)
            .map_err(|rule| item.error(rule.to_string()))?;
        self.terminals.follow(&step);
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
        // A spec may replace a base's definition with one that needs less.
        let is_replaced = body.file.index < name_node.file.index;
        let sets = match object.get("each") {
            Some(each) => {
                self.max_steps = MAX_STEPS_WITH_EACH;
                each.some_items(MAX_STEPS)?.into_iter().map(Some).collect()
            }
            None => vec![None],
        };
        for (number, set) in (1..).zip(sets) {
            let mut with = variables::Bindings::new();
            for values in object.get("with").into_iter().chain(set) {
                with.extend(variables::bindings(values)?);
                if !is_replaced {
                    self.unused_variables
                        .extend(variables::unused(values, &[body])?);
                }
            }
            for value in with.values() {
                value.string()?;
            }
            let scope = Scope {
                variables: outer.variables,
                with,
            };
            outer.variables.spend(body, body.written_bytes())?;
            self.using.push(Using {
                definition: name.clone(),
                step_name: object.optional("name", |name| name.text_for(Use::Message))?,
                on: object.optional("on", terminals::name)?,
                location: object.node.location(),
                set: set.map(|set| (number, set.location())),
            });
            for item in body.in_scope(Some(&scope)).items()? {
                self.read_item(item)?;
            }
            self.using.pop();
        }
        Ok(())
    }

    /// The step's own, or else that of the nearest `use`, with the number of each set that it is for.
    fn name_of(&self, object: &Object) -> Parsed<Option<String>> {
        let inherited = || {
            self.using
                .iter()
                .rev()
                .find_map(|using| using.step_name.clone())
        };
        let name = object
            .optional("name", |name| name.text_for(Use::Message))?
            .or_else(inherited);
        let sets = self.using.iter().filter_map(|using| {
            Some(format!(
                "set {} of {}",
                using.set.as_ref()?.0,
                using.definition
            ))
        });
        Ok(name
            .into_iter()
            .chain(sets)
            .reduce(|first, next| format!("{first}, {next}")))
    }

    fn step(&self, object: &Object) -> Parsed<Step> {
        let (kind, value) = object.alternative()?;
        let kind = kind
            .parse()
            .expect("each alternative but a use is an action");
        let inherited_on = || self.using.iter().rev().find_map(|using| using.on.clone());
        let on = object
            .optional("on", terminals::name)?
            .or_else(inherited_on)
            .or_else(|| self.terminals.in_place_of_main())
            .filter(|name| name != MAIN);
        let setting = Setting {
            size: self.terminals.get(on.as_deref()).size,
            ..self.setting
        };
        let action = actions::action(kind, value, object, &self.terminals, on.as_deref(), setting)?;
        let on = on.filter(|_| action.takes_on());
        if let Some(name) = &on {
            self.terminals.require(name, object.node)?;
        }
        let duration = |name| {
            Ok(object
                .optional(name, Node::number)?
                .map(Duration::from_millis))
        };
        let usual_timeout = (self.list == List::Setup).then_some(COMMAND_TIMEOUT);
        let mut definitions = Vec::new();
        for using in &self.using {
            definitions.push(using.location.clone());
            definitions.extend(using.set.clone().map(|(_, location)| location));
        }
        definitions.push(object.node.location());
        let mut step = Step {
            timeout: duration("timeout_ms")?.or(usual_timeout),
            key_delay: duration("key_delay_ms")?,
            name: self.name_of(object)?,
            on,
            is_housekeeping: object.optional("audit", Node::boolean)? == Some(false),
            location: definitions.remove(0),
            definitions,
            ..Step::new(action)
        };
        object.node.spelling.migrate(&mut step);
        Ok(step)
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

impl Step {
    /// As the latest version has it. Every string is plain text, with no variable in it.
    pub fn to_json(&self) -> Value {
        let milliseconds = |length: Duration| length.as_millis() as u64;
        let mut step = match &self.action {
            // Only older versions may type it.
            Action::Text(text) if text.contains('\x1b') => {
                Action::Bytes(text.clone().into()).to_json()
            }
            action => action.to_json(),
        };
        step["on"] = json!(self.on);
        step["audit"] = json!(self.is_housekeeping.then_some(false));
        step["name"] = json!(self.name.as_deref().map(plain));
        step["timeout_ms"] = json!(self.timeout.map(milliseconds));
        step["key_delay_ms"] = json!(self.key_delay.map(milliseconds));
        without_nulls(step)
    }
}
