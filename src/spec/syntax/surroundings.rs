//! What a target finds around it: its environment variables and its workspace.

use std::collections::{BTreeMap, HashSet};

use super::json::{Node, Parsed};
use super::{files, variables};
use crate::spec::{Version, WorkspaceSpec, environment};

pub fn variable_name(node: Node) -> Parsed<String> {
    let name = node.labelled("a variable's name").string()?;
    if variables::is_name(&name) {
        Ok(name)
    } else {
        Err(node.error("a variable's name must match [A-Za-z_][A-Za-z0-9_]*"))
    }
}

/// The name of a variable that the spec, and not its workspace, decides.
pub fn own_variable(node: Node, workspace: &Option<WorkspaceSpec>) -> Parsed<String> {
    let name = variable_name(node)?;
    match workspace.as_ref().and_then(|workspace| environment::managed_by(workspace, &name)) {
        Some(option) => Err(node
            .error(format!("this variable is managed by the workspace's \"{option}\" option; remove one of the two"))
            .privately(format!("The variable is {name}."))),
        None => Ok(name),
    }
}

/// A later file's value replaces an earlier one's.
pub fn env<'a>(
    nodes: impl Iterator<Item = Node<'a>>,
    workspace: &Option<WorkspaceSpec>,
) -> Parsed<Vec<(String, String)>> {
    let mut merged = BTreeMap::new();
    for node in nodes {
        let mut seen = HashSet::new();
        for (key, value) in node.entries()? {
            let name = own_variable(key, workspace)?;
            if !seen.insert(environment::canonical_name(&name)) {
                return Err(key.error("this variable is repeated in \"env\"; keep one"));
            }
            merged.insert(
                environment::canonical_name(&name),
                (name, value.labelled("each value in \"env\"")),
            );
        }
    }
    let read = |(name, value): (String, Node)| Ok((name, value.os_string()?));
    merged.into_values().map(read).collect()
}

fn contained_path(node: Node) -> Parsed<String> {
    files::contained(node, &node.text()?)
}

pub fn fixture(node: Node) -> Parsed<String> {
    let path = Some(contained_path(node)?).filter(|path| !path.is_empty());
    path.ok_or_else(|| node.must("be a directory below the spec's own, not that directory itself"))
}

/// `nodes` are the field in each file that has it, the base's first. The last one counts.
pub fn workspace(nodes: &[Node]) -> Parsed<Option<WorkspaceSpec>> {
    let Some((node, of_bases)) = nodes.split_last() else {
        return Ok(None);
    };
    let object = node.object()?;
    let mut own = WorkspaceSpec {
        is_classic: node.version.is_classic(),
        ..WorkspaceSpec::default()
    };
    if object.flag("extends")? {
        own = workspace(of_bases)?.unwrap_or_default();
    }
    match object.optional("fixture", fixture)? {
        Some(name) => (own.directory, own.fixture) = (node.file.directory().into(), Some(name)),
        None => node.needs_version(Version::V5, "a workspace without \"fixture\"")?,
    }
    own.cwd = object.optional("cwd", contained_path)?.unwrap_or(own.cwd);
    own.home |= object.optional("home", Node::word)?.is_some();
    own.temp |= object.optional("temp", Node::word)?.is_some();
    Ok(Some(own))
}
