//! The top level of a spec.

use std::collections::HashSet;
use std::time::Duration;

use super::Version::{self, V1, V2, V3};
use super::json::{Field, Node, Object, Parsed};
use super::{Feature, Spec, WorkspaceSpec, doubts, matchers, steps, variables};
use crate::host::SYSTEMS;
use crate::terminal::{MAX_HEIGHT, MAX_WIDTH, Size};

pub const FIELDS: &[Field] = &[
    ("$schema", V1),
    ("version", V1),
    ("name", V1),
    ("command", V1),
    ("cwd", V1),
    ("env", V1),
    ("inherit_env", V1),
    ("width", V1),
    ("height", V1),
    ("timeout_ms", V1),
    ("run_timeout_ms", V1),
    ("startup_timeout_ms", V1),
    ("max_output_bytes", V1),
    ("steps", V1),
    ("workspace", V2),
    ("settle_ms", V3),
    ("os", V3),
    ("masks", V3),
];
pub const WORKSPACE_FIELDS: &[Field] = &[("fixture", V2), ("cwd", V2), ("home", V2), ("temp", V2)];
pub const MAX_MASKS: usize = 100;

pub struct Limit {
    pub field: &'static str,
    pub min: u64,
    pub max: u64,
    pub default: u64,
}

pub const WIDTH: Limit = Limit { field: "width", min: 1, max: MAX_WIDTH as u64, default: Size::DEFAULT.width as u64 };
pub const HEIGHT: Limit =
    Limit { field: "height", min: 1, max: MAX_HEIGHT as u64, default: Size::DEFAULT.height as u64 };
pub const TIMEOUT: Limit = Limit { field: "timeout_ms", min: 1, max: 120_000, default: 3_000 };
pub const RUN_TIMEOUT: Limit = Limit { field: "run_timeout_ms", min: 1, max: 3_600_000, default: 30_000 };
pub const STARTUP_TIMEOUT: Limit = Limit { field: "startup_timeout_ms", min: 0, max: 120_000, default: 0 };
pub const SETTLE: Limit = Limit { field: "settle_ms", min: 1, max: 60_000, default: 150 };
pub const OUTPUT: Limit = Limit { field: "max_output_bytes", min: 1, max: 1_000_000_000, default: 2_000_000 };

impl Limit {
    pub fn check(&self, node: Node) -> Parsed<u64> {
        node.integer(self.min..=self.max)
    }

    fn read(&self, object: &Object) -> Parsed<u64> {
        Ok(object.optional(self.field, |node| self.check(node))?.unwrap_or(self.default))
    }

    fn duration(&self, object: &Object) -> Parsed<Duration> {
        self.read(object).map(Duration::from_millis)
    }
}

/// What a file says about itself, as far as that can be read even when it is no valid spec.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// Only a supported one.
    pub version: Option<Version>,
    pub name: Option<String>,
    pub fixture: Option<String>,
    pub has_steps: bool,
    pub baseline_names: Vec<String>,
}

impl Declared {
    pub fn read(source: &str) -> Self {
        let Ok(root) = Node::root(source) else { return Self::default() };
        let steps = root.peek("steps");
        let baseline_name = |step: Node| {
            let snapshot = step.peek("snapshot").or_else(|| step.peek("state")?.peek("snapshot"))?;
            steps::baseline_name(snapshot.peek("name").unwrap_or(snapshot)).ok()
        };
        let first_steps = steps.and_then(|steps| steps.items().ok()).into_iter().flatten().take(2 * steps::MAX_STEPS);
        Self {
            version: version(root).ok(),
            name: root.peek("name").and_then(|name| name.text().ok()),
            fixture: root.peek("workspace").and_then(|workspace| fixture(workspace.peek("fixture")?).ok()),
            has_steps: steps.is_some(),
            baseline_names: first_steps.filter_map(baseline_name).collect(),
        }
    }
}

fn version(root: Node) -> Parsed<Version> {
    root.entries()?;
    let latest = Version::LATEST;
    let node = root.peek("version").ok_or_else(|| root.must(format!("have a \"version\", from 1 to {latest}")))?;
    let known = Version::ALL.into_iter().find(|version| node.signed() == Some(version.number().into()));
    known.ok_or_else(|| match Version::ALL.into_iter().find(|version| node.spells_number(version.number())) {
        Some(meant) => node.must(format!("be a plain whole number; write {meant}")),
        None => node.error(format!("unsupported version; this playtestr reads the numbers 1 to {latest}")),
    })
}

pub fn parse(source: &str) -> Parsed<Spec> {
    let mut root = Node::root(source)?;
    root.version = version(root)?;
    let top = root.object(FIELDS)?;
    top.optional("name", Node::string)?;

    let workspace = top.optional("workspace", workspace)?;
    if root.version.requires_workspace() && workspace.is_none() {
        return Err(root.error("version 2 needs a \"workspace\"; use version 1 or version 3 to run without one"));
    }
    if let (Some(cwd), Some(_)) = (top.get("cwd"), &workspace) {
        return Err(cwd.must("be left out when there is a workspace; use \"cwd\" inside \"workspace\""));
    }
    let size = Size { width: WIDTH.read(&top)? as u16, height: HEIGHT.read(&top)? as u16 };
    let context = steps::Context { source, size, timeout: TIMEOUT.duration(&top)?, has_workspace: workspace.is_some() };
    let steps = steps::parse(top.required("steps")?, context)?;
    let largest = steps.iter().fold(size, |largest, step| match step.action {
        super::Action::Resize(size) => {
            Size { width: largest.width.max(size.width), height: largest.height.max(size.height) }
        }
        _ => largest,
    });
    let masks = top.optional("masks", |masks| match masks.items()? {
        items if items.len() > MAX_MASKS => Err(masks.must(format!("have at most {MAX_MASKS} entries"))),
        items => items.into_iter().map(|mask| matchers::mask(mask.labelled("a mask"), largest)).collect(),
    })?;
    let inherited = |names: Node| names.items()?.into_iter().map(|name| own_variable(name, &workspace)).collect();

    let mut spec = Spec {
        version: root.version,
        command: command(top.required("command")?, &workspace)?,
        cwd: top.optional("cwd", Node::os_string)?.filter(|cwd| !cwd.is_empty()),
        env: top.optional("env", |node| env(node, &workspace))?.unwrap_or_default(),
        inherit_env: top.optional("inherit_env", inherited)?.unwrap_or_default(),
        size,
        run_timeout: RUN_TIMEOUT.duration(&top)?,
        startup_timeout: Some(STARTUP_TIMEOUT.duration(&top)?).filter(|timeout| !timeout.is_zero()),
        settle: SETTLE.duration(&top)?,
        max_output_bytes: OUTPUT.read(&top)?,
        systems: top.optional("os", systems)?,
        masks: masks.unwrap_or_default(),
        workspace,
        steps,
    };
    let doubts = doubts::find(&spec);
    spec.steps.iter_mut().zip(doubts).for_each(|(step, doubt)| step.doubt = doubt);
    Ok(spec)
}

fn systems(node: Node) -> Parsed<Vec<String>> {
    let items = Some(node.items()?).filter(|items| !items.is_empty()).ok_or_else(|| node.must("not be empty"))?;
    items.into_iter().map(|item| item.one_of(&SYSTEMS).map(String::from)).collect()
}

/// An argument or a variable's value.
fn template(node: Node, workspace: &Option<WorkspaceSpec>) -> Parsed<String> {
    let text = node.os_string()?;
    if node.version.has(Feature::PathVariables) && workspace.is_none() && variables::mentions_workspace(&text) {
        return Err(node.error("${workspace} needs a \"workspace\"; add \"workspace\": {}"));
    }
    Ok(text)
}

fn command(node: Node, workspace: &Option<WorkspaceSpec>) -> Parsed<Vec<String>> {
    let rule = "be an array of strings that starts with a program, such as [\"ls\", \"-l\"]";
    let items = node.items().map_err(|_| node.must(rule))?;
    let words = items.into_iter().map(|word| template(word.labelled("each part of \"command\""), workspace));
    let words: Vec<_> = words.collect::<Parsed<_>>()?;
    if words.first().is_none_or(String::is_empty) { Err(node.must(rule)) } else { Ok(words) }
}

pub fn variable_name(node: Node) -> Parsed<String> {
    let name = node.labelled("a variable's name").string()?;
    let valid = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if valid { Ok(name) } else { Err(node.error("a variable's name must match [A-Za-z_][A-Za-z0-9_]*")) }
}

/// The name of a variable that the spec, and not its workspace, decides.
fn own_variable(node: Node, workspace: &Option<WorkspaceSpec>) -> Parsed<String> {
    let name = variable_name(node)?;
    match workspace.as_ref().and_then(|workspace| variables::managed_by(workspace, &name)) {
        Some(option) => Err(node
            .error(format!("this variable is managed by the workspace's \"{option}\" option; remove one of the two"))
            .privately(format!("The variable is {name}."))),
        None => Ok(name),
    }
}

fn env(node: Node, workspace: &Option<WorkspaceSpec>) -> Parsed<Vec<(String, String)>> {
    let mut seen = HashSet::new();
    let variable = |(key, value): (Node, Node)| {
        let name = own_variable(key, workspace)?;
        if !seen.insert(variables::canonical_name(&name)) {
            return Err(key.error("this variable is repeated in \"env\"; keep one"));
        }
        Ok((name, template(value.labelled("each value in \"env\""), workspace)?))
    };
    node.entries()?.into_iter().map(variable).collect()
}

/// A path that stays below its base on every system, with `/` separators; empty for the base itself.
pub fn contained_path(node: Node) -> Parsed<String> {
    node.text()?;
    let path = node.os_string()?;
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let has_drive = |part: &&str| matches!(part.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if path.starts_with(['/', '\\']) || parts.iter().any(has_drive) || parts.contains(&"..") {
        return Err(node.must("be a relative path without \"..\""));
    }
    Ok(parts.join("/"))
}

fn fixture(node: Node) -> Parsed<String> {
    let path = Some(contained_path(node)?).filter(|path| !path.is_empty());
    path.ok_or_else(|| node.must("be a directory below the spec's own, not that directory itself"))
}

fn workspace(node: Node) -> Parsed<WorkspaceSpec> {
    let object = node.object(WORKSPACE_FIELDS)?;
    if object.get("fixture").is_none() {
        node.needs_version(Feature::WorkspaceWithoutFixture.since(), "a workspace without \"fixture\"")?;
    }
    let temporary = |name| Ok(object.optional(name, |node| node.one_of(&["temporary"]))?.is_some());
    Ok(WorkspaceSpec {
        fixture: object.optional("fixture", fixture)?,
        cwd: object.optional("cwd", contained_path)?.unwrap_or_default(),
        home: temporary("home")?,
        temp: temporary("temp")?,
    })
}
