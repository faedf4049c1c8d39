//! Small programs that break terminal test runners, each with its right result. The soak runs them too.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trap {
    pub name: String,
    script: String,
    steps: Value,
    #[serde(default)]
    fields: Map<String, Value>,
    #[serde(default)]
    pub baselines: BTreeMap<String, String>,
    /// `passed`, or the failure's category.
    pub result: String,
    pub step: Option<u64>,
}

impl Trap {
    pub fn all() -> Vec<Self> {
        let repeats = regex::Regex::new(r"\{x\*(\d+)\}").unwrap();
        let text = repeats.replace_all(
            include_str!("../data/traps.json"),
            |count: &regex::Captures| "x".repeat(count[1].parse().unwrap()),
        );
        serde_json::from_str(&text).unwrap()
    }

    /// Version 1, or version 4 on the named terminal.
    pub fn spec(&self, terminal: Option<&str>) -> Value {
        let mut spec = json!({"version": 1, "command": ["sh", "-c", self.script], "cwd": ".", "steps": self.steps});
        spec.as_object_mut().unwrap().extend(self.fields.clone());
        if let Some(terminal) = terminal {
            spec["version"] = 4.into();
            spec["terminal"] = terminal.into();
            spec["command"][2] = self.script.replace("${", "$${").into();
            // Version 4 types one character at a time.
            for step in spec["steps"].as_array_mut().unwrap() {
                if step["text"].as_str().is_some_and(|text| text.len() > 1_000) {
                    *step = json!({"paste": step["text"]});
                }
            }
        }
        spec
    }
}
