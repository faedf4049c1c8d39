//! From the command line and the user's specs to the [`Root`]s of a search.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::explore::start::{Plan, Root};
use crate::explore::{ExploreError, Request};
use crate::files::paths;
use crate::output::{self, Stdout};
use crate::record::{Program, Relocation, Unsaved};
use crate::run::Options;
use crate::spec::{Header, environment};
use crate::suite::Selected;

/// A root, as the runner has it.
pub struct Origin {
    pub root: Root,
    /// `None` if no command line can start it, since its spec cannot be extended.
    program: Option<Program>,
    /// Until a finding needs the fixture beside it.
    unsaved: Option<Unsaved>,
}

impl Origin {
    fn new(
        program: &Program,
        spec: Option<&Selected>,
        path: PathBuf,
        request: &Request,
    ) -> Result<Self, ExploreError> {
        let unsaved = Unsaved::new(program, &path)?;
        let mut plan = Plan {
            path,
            old: None,
            ignored: BTreeSet::new(),
            header: unsaved.header.clone(),
            options: Options {
                is_exploring: true,
                ..unsaved.options()
            },
            spec: spec.map(|spec| spec.sources.clone()).unwrap_or_default(),
        };
        if let Some(Selected { spec: Ok(spec), .. }) = spec
            && program.base.is_none()
        {
            write_out(&spec.header, &mut plan);
        }
        if let Some(Selected { spec: Ok(spec), .. }) = spec {
            plan.options.add_secrets_of(spec);
        }
        let is_confined_by_base = Root::new(plan.clone())?.header.confine.is_some();
        plan.header.confine =
            (request.is_confined || is_confined_by_base).then_some(request.is_confined);
        Ok(Self {
            root: Root::new(plan)?,
            program: (spec.is_none() || program.base.is_some()).then(|| Program {
                is_confined: request.is_confined,
                ..program.clone()
            }),
            unsaved: Some(unsaved),
        })
    }

    /// The command that takes this way, which is written as `--keys` takes it.
    pub fn command_for(&self, way: &str) -> Option<String> {
        Some(self.program.as_ref()?.try_command(way))
    }

    pub fn place_fixture(&mut self, stdout: &mut Stdout) {
        let Some(unsaved) = self.unsaved.take() else {
            return;
        };
        if let Err(error) = unsaved.place_fixture(stdout) {
            output::warning(&format!("the findings lack their fixture: {error}"));
        }
        let copy = self
            .root
            .plan
            .header
            .workspace
            .as_ref()
            .and_then(|workspace| workspace.fixture.as_ref());
        // That of a comparison may be made of the files on its command line, and gone afterwards.
        if let (Some(program), Some(copy), Some(_)) = (&mut self.program, copy, &self.root.old) {
            program.fixture = Some(self.root.plan.path.with_file_name(copy));
        }
        let fixture = self.root.plan.options.unsaved_fixture.as_ref();
        let is_code = |word: &&String| {
            [".py", ".js", ".mjs", ".sh", ".rb", ".ts"]
                .iter()
                .any(|end| word.ends_with(end))
        };
        let mut scripts = self.root.header.target.command.words.iter().filter(is_code);
        if let Some(script) = scripts.find(|word| {
            Path::new(word).is_relative()
                && fixture.is_some_and(|fixture| fixture.join(word).is_file())
        }) {
            output::note(&format!(
                "{script} lies in the fixture, so findings run its copy, which a fix will not reach; keep the program outside --fixture"
            ));
        }
    }
}

/// The directory that a spec without a workspace would start in.
fn start_directory(header: &Header) -> Option<&Path> {
    header
        .workspace
        .is_none()
        .then(|| header.cwd.as_deref().unwrap_or(Path::new(".")))
}

/// A file that an argument names, and that a new workspace will not have.
fn file_outside(word: &str, header: &Header) -> Option<PathBuf> {
    let path = start_directory(header)?.join(word);
    (Path::new(word).is_relative() && path.is_file()).then(|| paths::resolve(&path))
}

fn can_be_extended(header: &Header) -> bool {
    let needs_its_directory = header.cwd.is_some()
        || header.target.command.words[1..]
            .iter()
            .any(|word| file_outside(word, header).is_some());
    !header.version.is_classic() && !needs_its_directory
}

/// Gives the plan the command and the environment of a spec that it cannot extend.
fn write_out(header: &Header, plan: &mut Plan) {
    let command = &header.target.command;
    let relocation = Relocation(paths::parent(&plan.path));
    let from_output = |path: &Path| relocation.anchored(path);
    let moved = |text: &String| {
        if header.version.is_classic() {
            environment::escape(text)
        } else {
            relocation.text(text, &command.directory)
        }
    };
    let mut words: Vec<_> = command
        .words
        .iter()
        .map(|word| {
            file_outside(word, header).map_or_else(|| moved(word), |file| from_output(&file))
        })
        .collect();
    let program = &command.words[0];
    let base = match start_directory(header) {
        Some(start) if header.version.finds_program_from_cwd() => start,
        _ => &command.directory,
    };
    words[0] = if Relocation::moves(program) {
        from_output(&base.join(program))
    } else {
        moved(program)
    };

    let spec = &mut plan.header;
    spec.command = words;
    let is_managed = |name: &str| environment::option_that_sets(name).is_some();
    for (name, value) in header.env.iter().filter(|(name, _)| !is_managed(name)) {
        spec.env.entry(name.clone()).or_insert_with(|| moved(value));
    }
    spec.inherit_env.extend(
        header
            .inherit_env
            .iter()
            .filter(|name| !is_managed(name))
            .cloned(),
    );
    spec.width.get_or_insert(header.size.width);
    spec.height.get_or_insert(header.size.height);
    spec.terminal =
        (header.terminal.kind == crate::terminal::TerminalKind::Xterm).then(|| "xterm".into());
    if let (Some(new), Some(old)) = (&mut spec.workspace, &header.workspace) {
        new.cwd = Some(old.cwd.clone()).filter(|cwd| !cwd.is_empty());
    }
}

fn of_spec(
    selected: &Selected,
    header: &Header,
    request: &Request,
) -> Result<Origin, ExploreError> {
    let mut program = request.program.clone();
    if can_be_extended(header) {
        program.base = Some(selected.path.clone());
    } else {
        program.command = header.target.command.words.clone();
        program.fixture = selected.fixture();
    }
    // The copy of a fixture is named after this.
    let name = format!(
        "{}.json",
        selected
            .shown
            .trim_end_matches(".json")
            .replace(|character: char| !character.is_alphanumeric(), "-")
            .trim_start_matches('-')
    );
    Origin::new(&program, Some(selected), request.output.join(name), request)
}

pub fn of(request: &Request) -> Result<Vec<Origin>, ExploreError> {
    let mut origins = of_each_start(request)?;
    let mut ignored: HashMap<String, BTreeSet<String>> = HashMap::new();
    for Origin { root, .. } in &origins {
        let of_program = ignored.entry(root.program()).or_default();
        of_program.extend(root.header.steering.ignore.clone());
    }
    for Origin { root, .. } in &mut origins {
        root.plan.ignored = ignored[&root.program()].clone();
    }
    Ok(origins)
}

fn of_each_start(request: &Request) -> Result<Vec<Origin>, ExploreError> {
    if request.specs.is_empty() {
        return Ok(vec![Origin::new(
            &request.program,
            None,
            request.output.join("explore.json"),
            request,
        )?]);
    }
    let mut origins = Vec::new();
    for selected in &request.specs {
        let header = &selected.spec.as_ref().map_err(Clone::clone)?.header;
        let has_more_than_a_command =
            !header.setup.is_empty() || !header.secrets.is_empty() || header.target.has_streams();
        if !header.runs_here() {
            output::note(&format!(
                "{} is not for {}; leaving it out",
                selected.shown,
                crate::host::os()
            ));
        } else if !header.has_target() {
            output::note(&format!(
                "{} has no \"command\"; leaving it out",
                selected.shown
            ));
        } else if !can_be_extended(header) && has_more_than_a_command {
            output::note(&format!(
                "{} depends on its directory; give it a workspace to explore from it",
                selected.shown
            ));
        } else {
            origins.push(of_spec(selected, header, request)?);
        }
    }
    if origins.is_empty() {
        Err(ExploreError::Nothing("every spec was left out".into()))
    } else {
        Ok(origins)
    }
}
