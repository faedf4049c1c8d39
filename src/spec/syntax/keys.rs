//! A `key` step, with its `times` and `until`.

use serde_json::{Value, json};

use super::json::{Node, Object, Parsed, if_set, without_nulls};
use super::steps::Setting;
use super::{matchers, spelling};
use crate::spec::{Action, Keys, Matcher, Version};
use crate::terminal::Key;

pub fn keys(node: Node, step: &Object, setting: Setting) -> Parsed<Action> {
    let names = if node.is_array() {
        node.needs_version(Version::V5, "a list of keys")?;
        node.some_items(Keys::MAX_PRESSES)?
    } else {
        vec![node]
    };
    let keys: Vec<_> = names.into_iter().map(key).collect::<Parsed<_>>()?;
    let is_held = step.flag("hold")?;
    if is_held {
        step.forbid(&["until"], "hold")?;
        if keys.len() > 1 {
            return Err(node.must("be one key when it is held"));
        }
    }
    let times = step
        .optional("times", Node::number)?
        .map(|times| times as usize);
    Ok(
        match step.optional("until", |until| matchers::goal(until, setting))? {
            Some(goal) => Action::KeysUntil(
                Keys {
                    keys,
                    is_held,
                    times: times.unwrap_or(Keys::USUAL_TIMES_UNTIL),
                },
                goal,
            ),
            None => Action::Keys(Keys {
                keys,
                is_held,
                times: times.unwrap_or(1),
            }),
        },
    )
}

fn key(node: Node) -> Parsed<Key> {
    let name = node.text()?;
    if let Some(key) = Key::parse(&name) {
        if !Key::legacy_names().contains(&name) {
            node.needs_version(Version::V5, "this key")?;
        }
        return Ok(key);
    }
    let advice = match spelling::key_suggestion(&name, node.version) {
        Some(suggestion) => suggestion,
        None if !node.version.is_classic() => {
            "; use a key name or one character, after any of Ctrl+, Alt+ and Shift+".into()
        }
        None => "; use a name such as Enter, Escape, ArrowUp or CtrlC".into(),
    };
    Err(node.error(format!("not a key that a terminal can send{advice}")))
}

impl Keys {
    /// The fields of the step.
    pub(super) fn to_json(&self, until: Option<&Matcher>) -> Value {
        let names: Vec<_> = self.keys.iter().map(Key::to_string).collect();
        let usual_times = if until.is_some() {
            Self::USUAL_TIMES_UNTIL
        } else {
            1
        };
        without_nulls(json!({
            "key": if let [only] = names.as_slice() { json!(only) } else { json!(names) },
            "times": (self.times != usual_times).then_some(self.times),
            "hold": if_set(self.is_held),
            "until": until.map(Matcher::to_json),
        }))
    }
}
