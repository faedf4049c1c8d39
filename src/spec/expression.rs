//! A spec's regular expressions. An [`Expression`] is checked when the spec is read, but compiled only when a step
//! needs it: `\w` alone compiles to 50 KB, and a suite has thousands.

use std::cell::OnceCell;
use std::rc::Rc;

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

/// In ranges of characters, after repetitions are written out. That is about 300 times `\w`, or 30 MB.
const MAX_WEIGHT: u64 = 250_000;

#[derive(Debug, thiserror::Error)]
pub enum ExpressionError {
    /// Holds the cause without the pattern, which is expected text.
    #[error("{0}")]
    Syntax(String),
    #[error("it repeats too much to be compiled; use + or * in place of a large count")]
    TooLarge,
}

#[derive(Clone, Debug)]
pub struct Expression {
    source: Rc<str>,
    may_match_blanks: bool,
    compiled: Rc<OnceCell<Regex>>,
    anchored: Rc<OnceCell<Regex>>,
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

fn syntax_tree(source: &str) -> Result<Hir, ExpressionError> {
    regex_syntax::ParserBuilder::new()
        .multi_line(true)
        .build()
        .parse(source)
        .map_err(|error| {
            ExpressionError::Syntax(match error {
                regex_syntax::Error::Parse(error) => error.kind().to_string(),
                regex_syntax::Error::Translate(error) => error.kind().to_string(),
                _ => "it cannot be read".into(),
            })
        })
}

impl Expression {
    pub fn new(source: &str) -> Result<Self, ExpressionError> {
        let tree = syntax_tree(source)?;
        if weight(&tree) > MAX_WEIGHT {
            return Err(ExpressionError::TooLarge);
        }
        Ok(Self {
            source: source.into(),
            may_match_blanks: may_match_blanks(&tree),
            compiled: Rc::default(),
            anchored: Rc::default(),
        })
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn compiled(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let built = RegexBuilder::new(&self.source)
                .multi_line(true)
                .size_limit(usize::MAX)
                .build();
            built.expect("its syntax and size have been checked")
        })
    }

    pub fn matches_all_of(&self, line: &str) -> bool {
        let anchored = self.anchored.get_or_init(|| {
            // Printed from its tree, so that a comment at its end cannot swallow the bracket.
            let tree = syntax_tree(&self.source).expect("its syntax has been checked");
            RegexBuilder::new(&format!(r"\A(?:{tree})\z"))
                .size_limit(usize::MAX)
                .nest_limit(u32::MAX)
                .build()
                .expect("so has its size")
        });
        anchored.is_match(line)
    }

    /// A cheap stand-in that is right about ASCII text. `None` if every match holds something that is not blank.
    pub fn for_blank_text(&self) -> Option<Regex> {
        if !self.may_match_blanks {
            return None;
        }
        Regex::new(&ascii_only(&syntax_tree(&self.source).ok()?).to_string()).ok()
    }
}

fn weight(tree: &Hir) -> u64 {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => 1,
        HirKind::Literal(literal) => literal.0.len() as u64,
        HirKind::Class(Class::Unicode(class)) => class.ranges().len().max(1) as u64,
        HirKind::Repetition(repeated) => {
            weight(&repeated.sub).saturating_mul(repeated.max.unwrap_or(repeated.min).max(1).into())
        }
        HirKind::Capture(group) => weight(&group.sub),
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(weight).fold(0, u64::saturating_add)
        }
    }
}

/// A blank screen is line feeds to a pattern.
fn may_match_blanks(tree: &Hir) -> bool {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => true,
        HirKind::Literal(literal) => literal.0.iter().all(|&byte| byte == b'\n'),
        HirKind::Class(Class::Unicode(class)) => class
            .iter()
            .any(|range| (range.start()..=range.end()).contains(&'\n')),
        HirKind::Repetition(repeated) => repeated.min == 0 || may_match_blanks(&repeated.sub),
        HirKind::Capture(group) => may_match_blanks(&group.sub),
        HirKind::Concat(parts) => parts.iter().all(may_match_blanks),
        HirKind::Alternation(parts) => parts.iter().any(may_match_blanks),
    }
}

fn ascii_only(tree: &Hir) -> Hir {
    match tree.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut ascii = ClassUnicode::new([ClassUnicodeRange::new('\0', '\x7f')]);
            ascii.intersect(class);
            Hir::class(Class::Unicode(ascii))
        }
        HirKind::Repetition(repeated) => Hir::repetition(Repetition {
            min: repeated.min,
            max: repeated.max,
            greedy: repeated.greedy,
            sub: ascii_only(&repeated.sub).into(),
        }),
        HirKind::Capture(group) => ascii_only(&group.sub),
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(ascii_only).collect()),
        HirKind::Alternation(parts) => Hir::alternation(parts.iter().map(ascii_only).collect()),
        HirKind::Empty
        | HirKind::Look(_)
        | HirKind::Literal(_)
        | HirKind::Class(Class::Bytes(_)) => tree.clone(),
    }
}
