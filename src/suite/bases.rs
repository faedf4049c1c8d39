//! Following `extends`. [`Bases`] reads each base once, however many specs share it.

use std::collections::HashMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use crate::files::{self, paths};
use crate::spec::{Declared, MAX_BASES, MAX_SPEC_BYTES, Source, SpecError};

type ReadText = dyn Fn(&Path) -> io::Result<String>;

pub struct Bases {
    read_text: Box<ReadText>,
    /// By the path as `extends` spells it, from the working directory.
    known: HashMap<PathBuf, Rc<Base>>,
}

impl Default for Bases {
    fn default() -> Self {
        Self::reading_with(|path| files::read_text(path, MAX_SPEC_BYTES))
    }
}

struct Base {
    source: Rc<Source>,
    real_path: PathBuf,
    declared: Declared,
}

/// `a/b/../base.json` as `a/base.json`, unless a link makes those two different places.
fn without_detours(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir && short.file_name().is_some() {
            short.pop();
        } else {
            short.push(component);
        }
    }
    let place = |path: &Path| paths::resolve(paths::parent(path));
    if place(&short) == place(path) {
        short
    } else {
        path.into()
    }
}

impl Bases {
    pub fn reading_with(read_text: impl Fn(&Path) -> io::Result<String> + 'static) -> Self {
        Self {
            read_text: Box::new(read_text),
            known: HashMap::new(),
        }
    }

    pub fn read(&self, path: &Path) -> io::Result<Source> {
        Ok(Source {
            path: paths::tidy(path),
            text: (self.read_text)(path)?,
        })
    }

    /// Adds to `sources`, which holds the spec that says `declared`, its base, that one's base, and so on.
    pub fn follow(
        &mut self,
        declared: &Declared,
        sources: &mut Vec<Rc<Source>>,
    ) -> Result<(), SpecError> {
        let mut chain: Vec<Rc<Base>> = Vec::new();
        while let Some((name, mut error)) = chain
            .last()
            .map_or(declared, |base| &base.declared)
            .extends
            .clone()
        {
            let path = paths::parent(&sources[sources.len() - 1].path).join(name);
            error.cause = match self.get(&path) {
                Err(cause) => format!(
                    "cannot read the base {}: {cause}; the path leads from the file in which it is written",
                    paths::display(&without_detours(&path))
                ),
                Ok(base)
                    if chain
                        .iter()
                        .any(|earlier| earlier.real_path == base.real_path) =>
                {
                    let files: Vec<_> = sources
                        .iter()
                        .map(|source| paths::display(&source.path))
                        .collect();
                    format!(
                        "\"extends\" goes round in a cycle ({}); remove one of them",
                        files.join(" → ")
                    )
                }
                Ok(_) if chain.len() == MAX_BASES => {
                    format!("\"extends\" may go {MAX_BASES} files deep; merge some of the bases")
                }
                Ok(base) => {
                    sources.push(base.source.clone());
                    chain.push(base);
                    continue;
                }
            };
            return Err(error);
        }
        Ok(())
    }

    fn get(&mut self, path: &Path) -> io::Result<Rc<Base>> {
        if let Some(base) = self.known.get(path) {
            return Ok(base.clone());
        }
        let source = self.read(&without_detours(path))?;
        let declared = Declared::read(&source);
        let base = Rc::new(Base {
            source: source.into(),
            real_path: paths::comparable(path),
            declared,
        });
        self.known.insert(path.into(), base.clone());
        Ok(base)
    }
}
