//! The parts of a spec that are about files: paths, checks, `state` and `write`.

use serde_json::{Value, json};

use super::field::{Field, Kind, Presence, field};
use super::json::{Node, Object, Parsed, plain, without_nulls};
use super::matchers;
use super::steps::Setting;
use super::variables::Use;
use crate::spec::Version::V5;
use crate::spec::{Changes, Check, Directory, State, WorkspacePath, Write};

const ABOUT_PATH: &str =
    "A path in the workspace. It may start with ${workspace}, ${home} or ${temp}.";
const PATH: Field = field("path", V5, Kind::Path, ABOUT_PATH).required();
pub const FILE: Field = field("file", V5, Kind::Path, ABOUT_PATH);
const TEXT: Field = field("text", V5, Kind::AnyText, "It must be exactly this.").alternative();
const CONTAINS: Field = field("contains", V5, Kind::Text, "It must contain this.").alternative();
const REGEX: Field = field(
    "regex",
    V5,
    Kind::Text,
    "This regular expression must match part of it.",
)
.alternative();
const SNAPSHOT: Field = field(
    "snapshot",
    V5,
    Kind::BaselineName,
    "It must equal the baseline with this name.",
)
.alternative();
pub const CHECK: Kind = Kind::Object(&[TEXT, CONTAINS, REGEX, SNAPSHOT]);
const MAX_LISTED_PATHS: usize = 1_000;
const PATHS: Kind = Kind::AnyList(&Kind::Path, MAX_LISTED_PATHS);
const IGNORE: Field = field(
    "ignore",
    V5,
    PATHS,
    "Files and directories whose changes do not count.",
);
const CHANGES_FIELDS: &[Field] = &[
    field("created", V5, PATHS, "The files that are new."),
    field("modified", V5, PATHS, "The files that have other contents."),
    field("removed", V5, PATHS, "The files that are gone."),
    IGNORE,
];
pub const STATE_FIELDS: &[Field] = &[
    Field {
        presence: Presence::Optional,
        ..PATH
    },
    TEXT,
    CONTAINS,
    REGEX,
    field("absent", V5, Kind::True, "Nothing may be at the path.").alternative(),
    SNAPSHOT,
    field("exists", V5, Kind::True, "Something must be at the path.").alternative(),
    field(
        "changes",
        V5,
        Kind::Object(CHANGES_FIELDS),
        "Exactly which files differ since the first launch.",
    )
    .alternative(),
    IGNORE,
];
pub const WRITE_FIELDS: &[Field] = &[
    PATH,
    field("text", V5, Kind::AnyText, "The file's contents.").required(),
];
const DIRECTORIES: [(&str, Directory); 3] = [
    ("${workspace}", Directory::Workspace),
    ("${home}", Directory::Home),
    ("${temp}", Directory::Temp),
];

/// `path`, if it stays below its base on every system, with `/` separators; empty for the base itself.
pub fn contained(node: Node, path: &str) -> Parsed<String> {
    let parts: Vec<_> = path
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let has_drive =
        |part: &&str| matches!(part.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if path.contains('\0') {
        return Err(node.must("not hold a NUL character"));
    } else if path.starts_with(['/', '\\']) || parts.iter().any(has_drive) || parts.contains(&"..")
    {
        return Err(node.must("be a relative path without \"..\""));
    }
    Ok(parts.join("/"))
}

fn workspace_path(node: Node, setting: Setting) -> Parsed<WorkspacePath> {
    if !setting.has_workspace {
        return Err(node
            .error("a file's path needs a \"workspace\"; add \"workspace\": {}")
            .unless_supplied());
    }
    let path = node.text_for(Use::Path)?;
    if !node.spelling.has_variables_everywhere() {
        return Ok(WorkspacePath::in_copy(&contained(node, &path)?));
    }
    let below = |(variable, directory): (&str, Directory)| match path.strip_prefix(variable)? {
        "" => Some((directory, "")),
        rest => Some((directory, rest.strip_prefix(['/', '\\'])?)),
    };
    let (directory, rest) = DIRECTORIES
        .into_iter()
        .find_map(below)
        .unwrap_or((Directory::Workspace, &path));
    let shown = node.string_for(Use::Message)?;
    if shown.contains("${spec_dir}")
        || DIRECTORIES
            .iter()
            .any(|(variable, _)| rest.contains(variable))
    {
        return Err(node.must(
            "stay in the workspace: be relative, or start with ${workspace}/, ${home}/ or ${temp}/",
        ));
    }
    Ok(WorkspacePath {
        directory,
        relative: contained(node, rest)?,
        shown,
    })
}

pub fn file_path(node: Node, setting: Setting) -> Parsed<WorkspacePath> {
    let path = workspace_path(node, setting)?;
    if path.relative.is_empty() {
        Err(node.must("name a file"))
    } else {
        Ok(path)
    }
}

pub fn baseline_name(node: Node) -> Parsed<String> {
    let name = node.text_for(Use::Name)?;
    let is_plain = !matches!(name.as_str(), "." | "..")
        && !name.contains(['/', '\\', ':', '\0'])
        && name.len() <= 255;
    if is_plain {
        Ok(name)
    } else {
        Err(node.must("be a plain file name, such as \"menu.txt\""))
    }
}

pub fn check(object: &Object) -> Parsed<Check> {
    Ok(match object.alternative()? {
        ("text", value) => Check::Text(value.string()?.replace("\r\n", "\n")),
        ("contains", value) => Check::Contains(value.text()?.replace("\r\n", "\n")),
        ("regex", value) => Check::Regex(matchers::assertion_regex(value)?),
        ("absent", value) => value.only_true().map(|()| Check::Absent)?,
        ("exists", value) => value.only_true().map(|()| Check::Exists)?,
        ("snapshot", value) => Check::Snapshot(baseline_name(value)?),
        _ => unreachable!("each alternative of a check has an arm"),
    })
}

fn paths(object: &Object, name: &str, setting: Setting) -> Parsed<Vec<WorkspacePath>> {
    let Some(list) = object.get(name) else {
        return Ok(Vec::new());
    };
    let items = list.items()?;
    if items.len() > MAX_LISTED_PATHS {
        return Err(list.must(format!("have at most {MAX_LISTED_PATHS} entries")));
    }
    items
        .into_iter()
        .map(|item| file_path(item, setting))
        .collect()
}

fn changes(object: &Object, setting: Setting) -> Parsed<Changes> {
    Ok(Changes {
        created: paths(object, "created", setting)?,
        modified: paths(object, "modified", setting)?,
        removed: paths(object, "removed", setting)?,
        ignored: paths(object, "ignore", setting)?,
    })
}

pub fn state(node: Node, setting: Setting) -> Parsed<State> {
    if !setting.has_workspace {
        return Err(node
            .error("\"state\" needs a \"workspace\"; add \"workspace\": {}")
            .unless_supplied());
    }
    let object = node.object()?;
    let (kind, value) = object.alternative()?;
    if kind == "changes" {
        let path = object
            .optional("path", |path| workspace_path(path, setting))?
            .unwrap_or_else(|| WorkspacePath::in_copy(""));
        let mut changes = changes(&value.object()?, setting)?;
        changes.ignored.extend(paths(&object, "ignore", setting)?);
        return Ok(State {
            path,
            check: Check::Changes(changes),
        });
    }
    object.forbid(&["ignore"], kind)?;
    Ok(State {
        check: check(&object)?,
        path: workspace_path(object.required("path")?, setting)?,
    })
}

pub fn write(node: Node, setting: Setting) -> Parsed<Write> {
    let object = node.object()?;
    Ok(Write {
        path: file_path(object.required("path")?, setting)?,
        text: object.required("text")?.string()?,
    })
}

impl WorkspacePath {
    pub(super) fn to_json(&self) -> Value {
        let relative = plain(&self.relative);
        json!(match self.directory {
            Directory::Workspace if relative.is_empty() => ".".into(),
            Directory::Workspace => relative,
            Directory::Home => format!("${{home}}/{relative}"),
            Directory::Temp => format!("${{temp}}/{relative}"),
        })
    }
}

impl Check {
    /// Its field's name and value.
    pub(super) fn to_field(&self) -> (&'static str, Value) {
        match self {
            Self::Text(text) => ("text", plain(text).into()),
            Self::Contains(text) => ("contains", plain(text).into()),
            Self::Regex(regex) => ("regex", plain(regex.as_str()).into()),
            Self::Absent => ("absent", true.into()),
            Self::Exists => ("exists", true.into()),
            Self::Changes(Changes {
                created,
                modified,
                removed,
                ignored,
            }) => {
                let list = |paths: &[WorkspacePath]| {
                    (!paths.is_empty())
                        .then(|| paths.iter().map(WorkspacePath::to_json).collect::<Value>())
                };
                let lists = json!({"created": list(created), "modified": list(modified), "removed": list(removed), "ignore": list(ignored)});
                ("changes", without_nulls(lists))
            }
            Self::Snapshot(name) => ("snapshot", plain(name).into()),
        }
    }
}

impl State {
    pub(super) fn to_json(&self) -> Value {
        let (kind, value) = self.check.to_field();
        json!({"path": self.path.to_json(), kind: value})
    }
}

impl Write {
    pub(super) fn to_json(&self) -> Value {
        json!({"path": self.path.to_json(), "text": plain(&self.text)})
    }
}
