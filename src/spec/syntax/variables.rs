//! `${…}` in the strings of a spec. A [`Scope`] has the values of one `with`, and the [`Variables`] that
//! hold for the whole spec. [`Values`] are those that exist only once it runs.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};

use super::json::{Node, Parsed};
use super::migration::Spelling;
use super::source::SpecError;
use super::spelling::suggestion;
use crate::spec::{Directory, Needs, WorkspaceSpec};
use crate::text::{quote, thousands};

const BUILT_IN: [&str; 6] = ["spec_dir", "spec_name", "workspace", "home", "temp", "port"];
/// Of all the text that variables and definitions give together.
const MAX_EXPANDED_BYTES: usize = 8_000_000;
/// What each replacement costs beyond its text, so that empty values are bounded too.
const BYTES_PER_REPLACEMENT: usize = 32;
const MAX_DEPTH: usize = 64;
const MAX_PORTS: usize = 32;

/// What a string is read for.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Text,
    /// An argument, or the value of an environment variable.
    Launch,
    /// Values are escaped.
    Regex,
    /// The workspace's directories stay as they are written.
    Path,
    /// All that only a run knows stays as it is written.
    Message,
    /// A file's name, which is needed before the run.
    Name,
}

#[derive(Default)]
pub struct Values {
    /// One for the spec and for each of its bases.
    pub spec_directories: Vec<String>,
    pub workspace: String,
    pub home: String,
    pub temp: String,
    pub run_id: String,
    pub ports: BTreeMap<String, u16>,
    pub host_variables: BTreeMap<String, String>,
}

pub type Bindings<'a> = HashMap<String, Node<'a>>;

pub struct Variables<'a> {
    vars: Bindings<'a>,
    spec_name: String,
    /// That of the running spec.
    spelling: Spelling,
    workspace: Option<&'a WorkspaceSpec>,
    values: Option<&'a Values>,
    needs: RefCell<Needs>,
    expanded_bytes: Cell<usize>,
    depth: Cell<usize>,
}

pub struct Scope<'a> {
    pub variables: &'a Variables<'a>,
    pub with: Bindings<'a>,
}

pub fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || character == '_')
}

/// The value of `vars` or of `with`.
pub fn bindings(node: Node) -> Parsed<Bindings> {
    let mut bindings = Bindings::new();
    for (key, value) in node.entries()? {
        let name = super::surroundings::variable_name(key)?;
        let value = value.labelled("a variable's value");
        value.as_written()?;
        if BUILT_IN.contains(&name.as_str()) || (name == "run_id" && !node.spelling.is_lenient()) {
            return Err(key.error(format!("${{{name}}} is built in; choose another name")));
        } else if bindings.insert(name, value).is_some() {
            return Err(key.error("this variable is repeated; keep one"));
        }
    }
    Ok(bindings)
}

/// An error for each entry of `vars` or `with` that none of the `users` mentions.
pub fn unused(bindings: Node, users: &[Node]) -> Parsed<Vec<SpecError>> {
    let texts: Vec<_> = users
        .iter()
        .map(|user| user.written().replace("$${", ""))
        .collect();
    let mut errors = Vec::new();
    for (key, _) in bindings.entries()? {
        let variable = format!("${{{}}}", key.string()?);
        if !texts.iter().any(|text| text.contains(&variable)) {
            errors.push(key.error(format!(
                "nothing uses {variable}, so its value changes nothing; mend its name, or remove it"
            )));
        }
    }
    Ok(errors)
}

impl<'a> Variables<'a> {
    pub fn new(
        vars: Bindings<'a>,
        spec_name: String,
        spelling: Spelling,
        workspace: Option<&'a WorkspaceSpec>,
        values: Option<&'a Values>,
    ) -> Self {
        Self {
            vars,
            spec_name,
            spelling,
            workspace,
            values,
            needs: RefCell::default(),
            expanded_bytes: 0.into(),
            depth: 0.into(),
        }
    }

    pub fn needs(&self) -> Needs {
        self.needs.borrow().clone()
    }

    pub fn spend(&self, node: Node, bytes: usize) -> Parsed<()> {
        self.expanded_bytes.set(self.expanded_bytes.get() + bytes);
        if self.expanded_bytes.get() <= MAX_EXPANDED_BYTES {
            return Ok(());
        }
        let limit = thousands(MAX_EXPANDED_BYTES);
        Err(node.error(format!(
            "variables and definitions expand to more than {limit} bytes; use fewer or smaller ones"
        )))
    }

    fn note_need(&self, node: Node, variable: RunVariable) -> Parsed<()> {
        let mut needs = self.needs.borrow_mut();
        match variable {
            RunVariable::SpecDirectory => needs.paths = true,
            RunVariable::RunId => needs.run_id = true,
            RunVariable::Directory(directory) => {
                let lack = match (directory, self.workspace) {
                    (_, None) => Some("this variable needs a \"workspace\"; add \"workspace\": {}"),
                    (Directory::Home, Some(workspace)) if !workspace.home => {
                        Some("${home} needs \"home\": \"temporary\" in the \"workspace\"")
                    }
                    (Directory::Temp, Some(workspace)) if !workspace.temp => {
                        Some("${temp} needs \"temp\": \"temporary\" in the \"workspace\"")
                    }
                    _ => None,
                };
                if let Some(lack) = lack {
                    return Err(node.error(lack).unless_supplied());
                }
                needs.paths = true;
            }
            RunVariable::Port(name) => {
                let is_named = !name.is_empty() && self.spelling.names_ports_in_baselines();
                let label = if is_named {
                    format!("<PORT:{name}>")
                } else {
                    "<PORT>".into()
                };
                needs.ports.insert(name.into(), label);
            }
            RunVariable::Host(name) => _ = needs.host_variables.insert(name.into()),
        }
        if needs.ports.len() > MAX_PORTS {
            Err(node.error(format!("a spec may have at most {MAX_PORTS} ports")))
        } else {
            Ok(())
        }
    }
}

/// A variable whose value only a run knows.
#[derive(Clone, Copy)]
enum RunVariable<'a> {
    SpecDirectory,
    RunId,
    Directory(Directory),
    Port(&'a str),
    Host(&'a str),
}

impl<'a> RunVariable<'a> {
    fn named(name: &'a str) -> Option<Self> {
        Some(match (name, name.split_once(':')) {
            ("spec_dir", _) => Self::SpecDirectory,
            ("workspace", _) => Self::Directory(Directory::Workspace),
            ("home", _) => Self::Directory(Directory::Home),
            ("temp", _) => Self::Directory(Directory::Temp),
            ("run_id", _) => Self::RunId,
            ("port", _) => Self::Port(""),
            (_, Some(("port", name))) if !name.is_empty() => Self::Port(name),
            (_, Some(("env", name))) if is_name(name) => Self::Host(name),
            _ => return None,
        })
    }
}

impl Values {
    fn get(&self, variable: RunVariable, file_index: usize) -> Option<String> {
        match variable {
            RunVariable::SpecDirectory => self.spec_directories.get(file_index).cloned(),
            RunVariable::Directory(Directory::Workspace) => Some(self.workspace.clone()),
            RunVariable::Directory(Directory::Home) => Some(self.home.clone()),
            RunVariable::Directory(Directory::Temp) => Some(self.temp.clone()),
            RunVariable::RunId => Some(self.run_id.clone()),
            RunVariable::Port(name) => self.ports.get(name).map(u16::to_string),
            RunVariable::Host(name) => self.host_variables.get(name).cloned(),
        }
    }
}

impl<'a> Scope<'a> {
    pub fn new(variables: &'a Variables<'a>) -> Self {
        Self {
            variables,
            with: Bindings::new(),
        }
    }

    pub fn expand(&self, node: Node, purpose: Use) -> Parsed<String> {
        let written = node.as_written()?;
        if !written.contains("${") {
            return Ok(written);
        }
        let written = node.spelling.respell(written, purpose);
        self.variables.spend(node, node.written_bytes())?;
        let mut expanded = String::new();
        let mut rest = written.as_str();
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                expanded += before;
                expanded += "${";
                rest = after;
                continue;
            }
            let Some((name, after)) = after.split_once('}') else {
                return Err(node.error("a variable has no closing }; write $${ for a plain ${"));
            };
            let value = self.value(node, name, purpose)?;
            self.variables
                .spend(node, value.len() + BYTES_PER_REPLACEMENT)?;
            expanded += before;
            expanded += &if purpose == Use::Regex {
                regex::escape(&value)
            } else {
                value
            };
            rest = after;
        }
        Ok(expanded + rest)
    }

    fn value(&self, node: Node, name: &str, purpose: Use) -> Parsed<String> {
        let variables = self.variables;
        let outermost = Scope::new(variables);
        // A value in `with` is read where its `use` stands, and one in `vars` outside any `use`.
        let bound = self
            .with
            .get(name)
            .copied()
            .or_else(|| Some(variables.vars.get(name)?.in_scope(Some(&outermost))));
        if let Some(bound) = bound {
            if variables.depth.get() == MAX_DEPTH {
                return Err(node.error(format!(
                    "variables refer to each other in a cycle, or more than {MAX_DEPTH} deep"
                )));
            }
            variables.depth.set(variables.depth.get() + 1);
            let value = bound.string_for(if purpose == Use::Regex {
                Use::Text
            } else {
                purpose
            });
            variables.depth.set(variables.depth.get() - 1);
            return value;
        }
        if name == "spec_name" {
            return Ok(variables.spec_name.clone());
        }
        let as_written = format!("${{{name}}}");
        let Some(run_variable) = RunVariable::named(name) else {
            let known = self
                .with
                .keys()
                .chain(variables.vars.keys())
                .map(String::as_str)
                .chain(BUILT_IN);
            let mut advice = suggestion(name, known);
            if advice.is_empty() {
                advice = "; add it to \"vars\" or \"with\", or write $${ for a plain ${".into();
            }
            // Anything but a name is a piece of a string, which a report may not hold.
            let error = if is_name(name) {
                node.error(format!("unknown variable {}{advice}", quote(&as_written)))
            } else {
                node.error(format!("unknown variable{advice}"))
                    .privately(format!("It is {}", quote(&as_written)))
            };
            return Err(error.unless_supplied());
        };
        variables.note_need(node, run_variable)?;
        Ok(match (purpose, variables.values) {
            (Use::Name, _) => {
                return Err(
                    node.must("hold no variable whose value is known only when the spec runs")
                );
            }
            (Use::Path, _) if matches!(run_variable, RunVariable::Directory(_)) => as_written,
            (Use::Message, _) | (_, None) => as_written,
            (_, Some(values)) => values
                .get(run_variable, node.file.index)
                .unwrap_or(as_written),
        })
    }
}
