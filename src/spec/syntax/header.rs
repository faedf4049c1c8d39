//! The top level of a spec, merged with those of its bases.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use super::json::{Node, Object, Parsed};
use super::migration::Spelling;
use super::source::{File, Source, SpecError};
use super::steering;
use super::surroundings::{env, own_variable, workspace};
use super::terminals::Terminals;
use super::top_level::{self, MAX_MASKS};
use super::variables::{self, Bindings, Scope, Values, Variables};
use super::{commands, masks, steps};
use crate::spec::{
    Action, Header, Mask, Open, Spec, Step, Target, Version, WorkspaceSpec, environment, weakness,
};
use crate::terminal::{Background, Graphics, Profile, Size, TerminalKind};

pub const MAX_BASES: usize = 8;
/// One picture that fills the usual window can take two million bytes.
const OUTPUT_WITH_GRAPHICS: u64 = 200_000_000;

pub enum Document {
    Spec(Box<Spec>),
    /// A file without steps, for others to extend.
    Base,
}

/// The top level of a spec, then those of its bases.
struct Top<'a>(Vec<Object<'a>>);

impl<'a> Top<'a> {
    fn get(&self, name: &str) -> Option<Node<'a>> {
        self.0.iter().find_map(|object| object.get(name))
    }

    fn required(&self, name: &str) -> Parsed<Node<'a>> {
        self.get(name).map_or_else(|| self.0[0].required(name), Ok)
    }

    fn optional<T>(
        &self,
        name: &str,
        read: impl FnOnce(Node<'a>) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.get(name).map(read).transpose()
    }

    fn number(&self, name: &str) -> Parsed<u64> {
        let given = self.optional(name, Node::number)?;
        Ok(given.unwrap_or_else(|| top_level::default_of(name)))
    }

    fn duration(&self, name: &str) -> Parsed<Duration> {
        self.number(name).map(Duration::from_millis)
    }

    /// The field in each file that has it, the base's first.
    fn each(&self, name: &str) -> impl Iterator<Item = Node<'a>> {
        self.0
            .iter()
            .rev()
            .filter_map(move |object| object.get(name))
    }

    fn joined(&self, name: &str) -> Parsed<Vec<Node<'a>>> {
        Ok(self
            .each(name)
            .map(Node::items)
            .collect::<Parsed<Vec<_>>>()?
            .concat())
    }
}

pub fn version_number(node: Node) -> Parsed<u8> {
    let latest = Version::LATEST.number();
    let known = (1..=latest).find(|&number| node.signed() == Some(number.into()));
    known.ok_or_else(
        || match (1..=latest).find(|&number| node.spells_number(number)) {
            Some(meant) => node.must(format!("be a plain whole number; write {meant}")),
            None => node.error(format!(
                "unsupported version; this playtestr reads the numbers 1 to {latest}"
            )),
        },
    )
}

fn top_level<'a>(file: &'a File) -> Parsed<Object<'a>> {
    let mut root = Node::root(file);
    let Some(declared) = Node::find(&root.entries()?, "version") else {
        return Err(root.must(format!("have a \"version\", from 1 to {}", Version::LATEST)));
    };
    root.spelling = Spelling(version_number(declared)?);
    root.version = Version::of_number(root.spelling.0).expect("the number has been checked");
    if file.index > 0 {
        root.needs_version(Version::V5, "a file that is extended")?;
    }
    let object = root.object()?;
    object.optional("name", Node::string)?;
    object.optional("extends", Node::text)?;
    Ok(object)
}

/// `sources` are a spec, its base, and so on. Without `values`, the variables that need a run stay as written.
pub fn parse(sources: &[Rc<Source>], values: Option<&Values>) -> Parsed<Document> {
    let files = files_of(sources)?;
    let top = Top(files.iter().map(top_level).collect::<Parsed<_>>()?);
    let is_base = !top.0[0].node.version.is_classic() && top.get("steps").is_none();
    if !is_base {
        top.required("steps")?;
    }
    match spec(&top, top.get("steps"), values) {
        Ok(_) if is_base => Ok(Document::Base),
        Err(error) if is_base && error.may_be_supplied => Ok(Document::Base),
        other => other.map(|spec| Document::Spec(spec.into())),
    }
}

/// As [`parse`], for a program whose steps are made up as it runs. Any steps in the files are left out.
pub fn parse_header(sources: &[Rc<Source>], values: Option<&Values>) -> Parsed<Header> {
    let files = files_of(sources)?;
    let top = Top(files.iter().map(top_level).collect::<Parsed<_>>()?);
    Ok(spec(&top, None, values)?.header)
}

fn files_of(sources: &[Rc<Source>]) -> Parsed<Vec<File<'_>>> {
    sources
        .iter()
        .enumerate()
        .map(|(index, source)| File::new(source, index))
        .collect()
}

fn spec(top: &Top, steps: Option<Node>, values: Option<&Values>) -> Parsed<Spec> {
    let root = top.0[0].node;
    let version = root.version;
    let mut workspace = workspace(&top.each("workspace").collect::<Vec<_>>())?;
    if let Some(confine) = top.get("confine")
        && confine.boolean().ok() != Some(false)
    {
        let lacking = || {
            confine
                .error("\"confine\" needs a workspace to keep the target in; add \"workspace\": {}")
                .unless_supplied()
        };
        add_home_and_temp(workspace.as_mut().ok_or_else(lacking)?, top)?;
    }
    if version.requires_workspace() && workspace.is_none() {
        return Err(root.error(
            "version 2 needs a \"workspace\"; use version 1 or version 3 to run without one",
        ));
    }
    if let (Some(cwd), Some(_)) = (top.get("cwd"), &workspace) {
        return Err(
            cwd.must("be left out when there is a workspace; use \"cwd\" inside \"workspace\"")
        );
    }
    let mut vars = Bindings::new();
    for node in top.each("vars") {
        vars.extend(variables::bindings(node)?);
    }
    let file_name = root
        .file
        .source
        .path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let spec_name = file_name
        .strip_suffix(".json")
        .unwrap_or(&file_name)
        .to_string();
    let variables = Variables::new(vars, spec_name, root.spelling, workspace.as_ref(), values);
    let scope = Scope::new(&variables);
    let scope = (!version.is_classic()).then_some(&scope);

    let terminal = terminal(top)?;
    let size = Size {
        width: top.number("width")? as u16,
        height: top.number("height")? as u16,
    };
    let setting = steps::Setting {
        size,
        terminal,
        version,
        has_workspace: workspace.is_some(),
    };
    let target = commands::target(
        |name| Some(top.get(name)?.in_scope(scope)),
        &Target::default(),
        setting,
    )?;
    let mut reader = steps::Reader::new(
        top.each("define"),
        Terminals::new(&target, size, workspace.as_ref()),
        setting,
    )?;
    let setup = reader.setup(
        top.joined("setup")?
            .into_iter()
            .map(|step| step.in_scope(scope)),
    )?;
    let steps = match steps {
        Some(list) => reader.steps(list.in_scope(scope))?,
        None => Vec::new(),
    };
    // What was set up last is taken down first.
    let mut teardown = Vec::new();
    for list in top.0.iter().filter_map(|file| file.get("teardown")) {
        teardown.extend(list.in_scope(scope).items()?);
    }
    let teardown = reader.teardown(teardown.into_iter())?;
    let own_variables = |name| {
        top.joined(name)?
            .into_iter()
            .map(|name| own_variable(name, &workspace))
            .collect::<Parsed<_>>()
    };
    let cwd = top.optional("cwd", |cwd| Ok((cwd.os_string()?, cwd.file.directory())))?;

    let warnings = unused_variables(top, std::mem::take(&mut reader.unused_variables))?;
    let confine = steering::confine(top.each("confine").map(|node| node.in_scope(scope)))?;
    let steering = steering::steering(
        top.each("explore").map(|node| node.in_scope(scope)),
        setting,
    )?;
    let startup_timeout = top.duration("startup_timeout_ms")?;
    let header = Header {
        version,
        cwd: cwd
            .filter(|(cwd, _)| !cwd.is_empty())
            .map(|(cwd, directory)| directory.join(cwd)),
        env: env(top.each("env").map(|node| node.in_scope(scope)), &workspace)?,
        inherit_env: own_variables("inherit_env")?,
        secrets: own_variables("secrets")?,
        terminal,
        size,
        timeout: top.duration("timeout_ms")?,
        key_delay: top.duration("key_delay_ms")?,
        run_timeout: top.duration("run_timeout_ms")?,
        startup_timeout: (!startup_timeout.is_zero()).then_some(startup_timeout),
        settle: top.duration("settle_ms")?,
        is_settle_written: top.each("settle_ms").next().is_some(),
        max_output_bytes: match top.get("max_output_bytes") {
            None if terminal.graphics.is_some() => OUTPUT_WITH_GRAPHICS,
            _ => top.number("max_output_bytes")?,
        },
        systems: top.optional("os", systems)?,
        masks: masks(
            top,
            scope,
            steps::Setting {
                size: largest_size(size, &steps),
                ..setting
            },
        )?,
        workspace: workspace.clone(),
        needs: variables.needs(),
        confine,
        steering,
        warnings,
        lock: top.optional("lock", |lock| {
            lock.in_scope(scope).text_for(variables::Use::Name)
        })?,
        answers_queries: top
            .optional("answer_queries", Node::boolean)?
            .unwrap_or(true),
        target,
        setup,
        teardown,
    };
    let mut spec = Spec { header, steps };
    if version.is_classic() || spec.steps.is_empty() || spec.header.target.has_streams() {
        top.required("command")
            .map_err(|error| error.unless_supplied())?;
    }
    note_weaknesses(&mut spec, root.spelling)?;
    Ok(spec)
}

/// A confined program could not write to the host's. A spec that sets one of their variables has chosen for itself.
fn add_home_and_temp(workspace: &mut WorkspaceSpec, top: &Top) -> Parsed<()> {
    let mut names = top.joined("inherit_env")?;
    for env in top.each("env") {
        names.extend(env.entries()?.into_iter().map(|(name, _)| name));
    }
    let names = names.into_iter().filter_map(|name| name.as_written().ok());
    let chosen: Vec<_> = names
        .filter_map(|name| environment::option_that_sets(&name))
        .collect();
    workspace.home |= !chosen.contains(&"home");
    workspace.temp |= !chosen.contains(&"temp");
    Ok(())
}

/// Those of the spec's own `vars`, after those of each `with`. A base's may be for other specs.
fn unused_variables(top: &Top, mut unused: Vec<SpecError>) -> Parsed<Vec<SpecError>> {
    let own = &top.0[0];
    if let Some(vars) = own.get("vars") {
        let files: Vec<_> = top.0.iter().map(|object| object.node).collect();
        unused.extend(variables::unused(vars, &files)?);
    }
    // A definition that is used twice has been read twice.
    let mut seen = HashSet::new();
    unused.retain(|error| seen.insert(error.to_string()));
    match unused.first() {
        Some(first) if !own.node.spelling.is_lenient() => Err(first.clone().unless_supplied()),
        _ => Ok(unused),
    }
}

fn note_weaknesses(spec: &mut Spec, spelling: Spelling) -> Parsed<()> {
    let weaknesses = weakness::find(spec);
    for (step, weakness) in spec.all_steps_mut().zip(weaknesses) {
        if let Some(weakness) = weakness
            && !spelling.only_warns_of(weakness, &step.action)
        {
            let cause = format!("this step {}. {}", weakness.problem(), weakness.advice());
            return Err(steps::error_at(step, cause));
        }
        step.weakness = weakness.or(step.weakness);
    }
    Ok(())
}

fn terminal(top: &Top) -> Parsed<Profile> {
    let usual = match top.optional("terminal", Node::word)? {
        Some("xterm") => TerminalKind::Xterm.into(),
        None if top.0[0].node.spelling.starts_on_classic_terminal() => Profile::default(),
        _ => TerminalKind::Modern.into(),
    };
    let background = match top.optional("background", Node::word)? {
        Some("light") => Background::Light,
        _ => Background::Dark,
    };
    let graphics = top.optional("graphics", |node| {
        if usual.is_modern() {
            node.named(&Graphics::NAMED)
        } else {
            Err(node.must("be left out with the xterm terminal, which shows no image; use \"terminal\": \"modern\""))
        }
    })?;
    Ok(Profile {
        background,
        graphics,
        grows_downwards: cfg!(windows),
        ..usual
    })
}

fn largest_size(first: Size, steps: &[Step]) -> Size {
    steps.iter().fold(first, |largest, step| match step.action {
        Action::Resize(size) | Action::Open(Open { size, .. }) => Size {
            width: largest.width.max(size.width),
            height: largest.height.max(size.height),
        },
        _ => largest,
    })
}

fn masks(top: &Top, scope: Option<&Scope>, setting: steps::Setting) -> Parsed<Vec<Mask>> {
    let masks = top.joined("masks")?;
    if masks.len() > MAX_MASKS {
        return Err(top
            .required("masks")?
            .must(format!("have at most {MAX_MASKS} entries")));
    }
    masks
        .into_iter()
        .map(|mask| masks::mask(mask.in_scope(scope).labelled("a mask"), setting))
        .collect()
}

fn systems(node: Node) -> Parsed<Vec<String>> {
    let items = Some(node.items()?)
        .filter(|items| !items.is_empty())
        .ok_or_else(|| node.must("not be empty"))?;
    items
        .into_iter()
        .map(|item| item.word().map(String::from))
        .collect()
}
