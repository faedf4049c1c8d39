//! The fields `confine` and `explore`. The lists of a spec and its bases are joined.

use std::time::Duration;

use super::field::{Field, Kind, Limit, field};
use super::json::{Node, Object, Parsed};
use super::steps::{Reader, Setting};
use super::terminals::Terminals;
use super::{actions, matchers};
use crate::spec::Version::V5;
use crate::spec::{Action, Confine, Matcher, Rule, Steering, Step};

use crate::terminal::Key;

const MAX_ENTRIES: usize = 1_000;
const HANG: Limit = Limit {
    min: 100,
    max: 120_000,
    default: 5_000,
};
const MEMORY: Limit = Limit {
    min: 1,
    max: 1_000_000,
    default: 1_000,
};
const TEXTS: Kind = Kind::AnyList(&Kind::Text, MAX_ENTRIES);

pub const CONFINE: Field = field(
    "confine",
    V5,
    Kind::Either(&Kind::Flag, &Kind::Object(CONFINE_FIELDS)),
    "Keeps the target from changing anything outside its workspace, and from reaching other processes and sockets.",
);

const CONFINE_FIELDS: &[Field] = &[
    field(
        "write",
        V5,
        TEXTS,
        "More files and directories that it may change, by their paths from this file.",
    ),
    field(
        "ports",
        V5,
        Kind::AnyList(&Kind::Number(1, u16::MAX as u64), MAX_ENTRIES),
        "More TCP ports that it may use.",
    ),
];

pub const EXPLORE: Field = field(
    "explore",
    V5,
    Kind::Object(EXPLORE_FIELDS),
    "Steers playtestr explore, and sets the limits of survives.",
);

const EXPLORE_FIELDS: &[Field] = &[
    field(
        "rules",
        V5,
        Kind::AnyList(&Kind::Object(RULE_FIELDS), MAX_ENTRIES),
        "What must be true of every settled screen.",
    ),
    field("words", V5, TEXTS, "More things to type."),
    field(
        "keys",
        V5,
        TEXTS,
        "Keys to favour, and sequences of up to three characters.",
    ),
    field(
        "avoid",
        V5,
        TEXTS,
        "Keys never to press, and text never to click.",
    ),
    field(
        "ignore",
        V5,
        TEXTS,
        "A finding whose description or name has one of these is listed, but does not fail the run.",
    ),
    field(
        "min_size",
        V5,
        Kind::Object(actions::SIZE_FIELDS),
        "The smallest terminal to try.",
    ),
    field(
        "hang_ms",
        V5,
        Kind::Limit(HANG),
        "How long the target may go without reading or answering.",
    ),
    field(
        "memory_mb",
        V5,
        Kind::Limit(MEMORY),
        "How much memory the target's processes may hold together.",
    ),
];

const RULE_FIELDS: &[Field] = &[
    field(
        "never",
        V5,
        matchers::MATCHER,
        "Text or a regex that no screen may show.",
    )
    .alternative(),
    field(
        "when",
        V5,
        matchers::MATCHER,
        "The screens of which expect must hold.",
    )
    .alternative(),
    field(
        "expect",
        V5,
        matchers::MATCHER,
        "What must hold wherever when does, or after the steps of do.",
    ),
    field(
        "do",
        V5,
        super::steps::STEPS,
        "Inputs to send wherever when holds.",
    ),
    field(
        "undoes",
        V5,
        Kind::True,
        "In place of expect: after the steps of do, the screen is as it was before them.",
    ),
];

fn joined<'a>(objects: &[Object<'a>], name: &str) -> Parsed<Vec<Node<'a>>> {
    let mut all = Vec::new();
    for list in objects.iter().filter_map(|object| object.get(name)) {
        let items = list.items()?;
        if items.len() > MAX_ENTRIES {
            return Err(list.must(format!("have at most {MAX_ENTRIES} entries")));
        }
        all.extend(items);
    }
    Ok(all)
}

/// `nodes` are the field in each file that has it, the base's first.
pub fn confine<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Parsed<Option<Confine>> {
    let (mut is_confined, mut widenings) = (false, Vec::new());
    for node in nodes {
        if node.is_object() {
            widenings.push(node.object()?);
        }
        is_confined = node.is_object()
            || node
                .boolean()
                .map_err(|_| node.must("be true, false or an object"))?;
    }
    let mut confine = Confine::default();
    for path in joined(&widenings, "write")? {
        confine.write.push(path.file.directory().join(path.text()?));
    }
    for port in joined(&widenings, "ports")? {
        confine.ports.push(port.number()? as u16);
    }
    Ok(is_confined.then_some(confine))
}

/// `nodes` are the field in each file that has it, the base's first.
pub fn steering<'a>(nodes: impl Iterator<Item = Node<'a>>, setting: Setting) -> Parsed<Steering> {
    let objects: Vec<_> = nodes.map(Node::object).collect::<Parsed<_>>()?;
    let texts = |name| {
        joined(&objects, name)?
            .into_iter()
            .map(Node::text)
            .collect::<Parsed<Vec<_>>>()
    };
    let nearest = |name| objects.iter().rev().find_map(|object| object.get(name));
    let number = |name, limit: Limit| nearest(name).map_or(Ok(limit.default), Node::number);
    Ok(Steering {
        rules: joined(&objects, "rules")?
            .into_iter()
            .map(|node| rule(node, setting))
            .collect::<Parsed<_>>()?,
        words: texts("words")?,
        keys: joined(&objects, "keys")?
            .into_iter()
            .map(favoured_keys)
            .collect::<Parsed<_>>()?,
        avoid: texts("avoid")?,
        ignore: texts("ignore")?,
        min_size: nearest("min_size")
            .map(|size| actions::size(&size.object()?))
            .transpose()?,
        hang: Duration::from_millis(number("hang_ms", HANG)?),
        memory_mb: number("memory_mb", MEMORY)?,
    })
}

fn favoured_keys(node: Node) -> Parsed<Vec<Key>> {
    let name = node.text()?;
    let sequence = name
        .chars()
        .map(|character| Key::parse(&character.to_string()))
        .collect::<Option<Vec<_>>>();
    match (Key::parse(&name), sequence) {
        (Some(key), _) => Ok(vec![key]),
        (None, Some(keys)) if keys.len() <= 3 => Ok(keys),
        _ => Err(node.must(
            "be a key such as \"Ctrl+S\", or a sequence of up to three characters such as \"gg\"",
        )),
    }
}

fn steps_of_a_rule(list: Node, setting: Setting) -> Parsed<Vec<Step>> {
    let terminals = Terminals::new(&Default::default(), setting.size, None);
    let mut reader = Reader::new(std::iter::empty(), terminals, setting)?;
    let step = |item: Node| {
        let is_use = item
            .labelled("a step")
            .of_kind(&super::steps::STEP)
            .object()?
            .alternative()?
            .0
            == "use";
        let step = if is_use {
            None
        } else {
            Some(reader.one_step(item)?)
        };
        let is_plain = |step: &Step| {
            matches!(
                step.action,
                Action::Text(_)
                    | Action::Keys(_)
                    | Action::KeysUntil(..)
                    | Action::Paste(_)
                    | Action::Bytes(_)
                    | Action::Mouse(_)
                    | Action::Resize(_)
                    | Action::Expect(_)
            )
        };
        step.filter(is_plain).ok_or_else(|| {
            item.error(
                "a rule takes only the steps text, key, paste, bytes, mouse, resize and expect",
            )
        })
    };
    list.some_items(MAX_ENTRIES)?
        .into_iter()
        .map(step)
        .collect()
}

fn rule(node: Node, setting: Setting) -> Parsed<Rule> {
    let object = node.labelled("a rule").object()?;
    let (name, value) = object.alternative()?;
    let matcher = matchers::absence(value, setting)?;
    if let Some(steps) = object.get("do").filter(|_| name == "when") {
        let expected = match object.get("undoes") {
            Some(undoes) => undoes
                .only_true()
                .and(object.forbid(&["expect"], "undoes"))
                .map(|()| None)?,
            None => Some(matchers::absence(object.required("expect")?, setting)?),
        };
        return Ok(Rule::After(
            matcher,
            steps_of_a_rule(steps, setting)?,
            expected,
        ));
    } else if let Some(undoes) = object.get("undoes") {
        return Err(undoes.must("come with \"when\" and \"do\""));
    } else if name == "when" {
        return Ok(Rule::When(
            matcher,
            matchers::absence(object.required("expect")?, setting)?,
        ));
    }
    object.forbid(&["expect", "do"], name)?;
    match matcher {
        Matcher::Content(search) if search.count.is_none() && !search.pattern.can_never_show() => Ok(Rule::Never(search)),
        _ => Err(value.must("be text or a regex that a screen can show, with no count; for more, use \"when\" and \"expect\"")),
    }
}
