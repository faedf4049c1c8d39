//! A spec's JSON as people write it: one field, mask or step on each line.

use serde_json::{Value, json};

use crate::spec::environment::escape;

/// `masks` and `steps` hold text from the screen and the keyboard, in which `${` is no variable.
pub fn spec(fields: &Value, masks: &[Value], steps: &[Value]) -> String {
    let list = |name: &str, items: &[Value]| {
        let items: Vec<_> = items
            .iter()
            .map(|item| format!("    {}", escape(&one_line(item))))
            .collect();
        format!("  \"{name}\": [\n{}\n  ]", items.join(",\n"))
    };
    let fields = fields.as_object().into_iter().flatten();
    let mut lines: Vec<_> = fields
        .map(|(name, value)| format!("  \"{name}\": {}", one_line(value)))
        .collect();
    if !masks.is_empty() {
        lines.push(list("masks", masks));
    }
    lines.push(list("steps", steps));
    format!("{{\n{}\n}}\n", lines.join(",\n"))
}

pub fn one_line(value: &Value) -> String {
    match value {
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(one_line).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(fields) => {
            let fields: Vec<_> = fields
                .iter()
                .map(|(name, value)| format!("{}: {}", json!(name), one_line(value)))
                .collect();
            format!("{{{}}}", fields.join(", "))
        }
        other => other.to_string(),
    }
}
