//! The place of each kind of step and matcher in the test. The program is `tests/program/reactor.rs`.

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::kinds::{ActionKind, MatcherKind};

/// Something that the program should answer. `steps` is given the round, 1 or 2.
pub struct Change {
    pub steps: fn(usize) -> Vec<Value>,
    pub since: u8,
    pub is_echoed: bool,
    pub is_typed: bool,
    pub is_launch: bool,
}

#[derive(Clone, Copy)]
pub enum Says {
    /// What the right answer to the second change is.
    Effect,
    NoChange,
    WhatWasTrueBefore,
}

pub struct Assertion {
    pub steps: Vec<Value>,
    pub says: Says,
    pub versions: &'static [u8],
    /// It cannot follow a launch.
    pub needs_old_screen: bool,
}

fn change(steps: fn(usize) -> Vec<Value>) -> Change {
    Change {
        steps,
        since: 4,
        is_echoed: false,
        is_typed: false,
        is_launch: false,
    }
}

fn echoed(steps: fn(usize) -> Vec<Value>) -> Change {
    Change {
        is_echoed: true,
        ..change(steps)
    }
}

fn effect(step: Value) -> Assertion {
    Assertion {
        steps: vec![step],
        says: Says::Effect,
        versions: &[4],
        needs_old_screen: false,
    }
}

fn expects(matcher: Value) -> Assertion {
    effect(json!({"expect": matcher}))
}

impl Assertion {
    /// For one whose rule is stricter in version 5.
    fn in_both_versions(self) -> Self {
        Self {
            versions: &[4, 5],
            ..self
        }
    }

    fn of_old_screen(self) -> Self {
        Self {
            needs_old_screen: true,
            ..self
        }
    }

    fn stale(self) -> Self {
        Self {
            says: Says::WhatWasTrueBefore,
            ..self
        }
    }

    /// For a step that may not come straight after an input.
    fn after(mut self, matcher: Value) -> Self {
        self.steps.insert(0, json!({"expect": matcher}));
        self
    }
}

fn of_matcher(kind: MatcherKind) -> Vec<Assertion> {
    let panel = json!({"box": "Panel"});
    let still = |matcher| Assertion {
        says: Says::NoChange,
        ..expects(matcher).of_old_screen()
    };
    match kind {
        MatcherKind::Text => vec![
            expects(json!("value 2")),
            expects(json!("steady")).stale(),
            expects(json!({"text": "value 2", "region": panel})),
            expects(json!({"text": "value 2", "region": {"rows": [3, 3]}, "scrollback": true})),
            expects(json!({"text": "marked", "style": {"inverse": true}})),
            expects(json!({"text": "tick", "count": 2})),
            expects(json!({"text": "tick", "count": 1})).stale(),
            expects(json!({"text": "pending", "count": 0})).of_old_screen(),
            expects(json!({"text": "Done", "new": true})).in_both_versions(),
            still(json!({"text": "steady", "still": true})),
        ],
        MatcherKind::Regex => vec![
            expects(json!({"regex": "^Do+ne$", "new": true})),
            expects(json!({"regex": "value \\d"})).stale(),
        ],
        MatcherKind::Lines => vec![
            expects(json!({"lines": ["Panel", "value 2"]})),
            expects(json!({"lines": ["Panel", "value"]})).stale(),
        ],
        MatcherKind::Cursor => vec![
            expects(json!({"cursor": {"row": 20, "col": 3}})),
            expects(json!({"cursor": {"row": 20}})).stale(),
        ],
        MatcherKind::Title => vec![
            expects(json!({"title": "title 2"})),
            expects(json!({"title": "title"})).stale(),
        ],
        MatcherKind::Clipboard => vec![
            expects(json!({"clipboard": "2"})),
            expects(json!({"clipboard": "1"})).stale(),
        ],
        MatcherKind::Output => vec![expects(json!({"output": "50%"})).in_both_versions()],
    }
}

fn of_action(kind: ActionKind) -> (Vec<Change>, Vec<Assertion>) {
    let nothing_yet = json!({"text": "Title bar", "still": true});
    let state = |check: Value| effect(json!({"state": check}));
    let snapshot = |name: &str| {
        effect(json!({"snapshot": {"name": name, "region": {"rows": [3, 3], "cols": [2, 20]}}}))
    };
    match kind {
        // What is typed holds what the assertions look for.
        ActionKind::Text => (
            vec![Change {
                is_typed: true,
                ..echoed(|_| vec![json!({"text": "add_Done\n"})])
            }],
            vec![],
        ),
        ActionKind::Key => (vec![echoed(|_| vec![json!({"key": "F5"})])], vec![]),
        ActionKind::Paste => (vec![echoed(|_| vec![json!({"paste": "50% Done"})])], vec![]),
        ActionKind::Mouse => (
            vec![change(|_| {
                vec![json!({"mouse": {"action": "click", "text": "Title"}})]
            })],
            vec![],
        ),
        ActionKind::Resize => (
            vec![change(|round| {
                vec![json!({"resize": {"width": 80 - round, "height": 24}})]
            })],
            vec![],
        ),
        ActionKind::Signal => (vec![change(|_| vec![json!({"signal": "USR1"})])], vec![]),
        ActionKind::Write => (
            vec![change(|round| {
                vec![json!({"write": {"path": "poke", "text": format!("{round}\n")}})]
            })],
            vec![],
        ),
        ActionKind::Service => {
            let steps = |round| {
                let command = json!([
                    "sh",
                    "-c",
                    format!("echo {round} >poke; echo up; exec sleep 999")
                ]);
                vec![json!({"service": {"command": command, "ready": {"output": "up"}}})]
            };
            (vec![change(steps)], vec![])
        }
        ActionKind::Launch => {
            let steps = |_| {
                vec![
                    json!({"key": "F10"}),
                    json!({"exit": 0}),
                    json!({"launch": true}),
                ]
            };
            (
                vec![Change {
                    is_launch: true,
                    ..change(steps)
                }],
                vec![],
            )
        }
        ActionKind::Run => {
            let check =
                json!({"run": {"command": ["cat", "round.txt"], "stdout": {"text": "round 2\n"}}});
            let poke =
                change(|round| vec![json!({"run": ["sh", "-c", format!("echo {round} >poke")]})]);
            (vec![poke], vec![effect(check).after(json!("value 2"))])
        }
        ActionKind::Expect => (vec![], MatcherKind::iter().flat_map(of_matcher).collect()),
        ActionKind::ExpectNot => {
            let in_box = json!({"expect_not": {"text": "pending", "region": {"box": "Panel"}}});
            (
                vec![],
                vec![
                    effect(json!({"expect_not": "pending"})).of_old_screen(),
                    effect(in_box).of_old_screen().in_both_versions(),
                ],
            )
        }
        ActionKind::Snapshot => (
            vec![],
            vec![
                snapshot("panel.txt").after(nothing_yet),
                snapshot("old.txt").after(json!("steady")).stale(),
            ],
        ),
        ActionKind::State => {
            let assertions = vec![
                state(json!({"path": "round.txt", "text": "round 2\n"})),
                state(json!({"path": "made.txt", "exists": true})),
                state(json!({"path": "gone.txt", "absent": true})).after(nothing_yet.clone()),
                state(json!({"path": "round.txt", "snapshot": "round.txt"})).after(nothing_yet),
                state(json!({"path": "gone.txt", "exists": true})).stale(),
                state(json!({"path": "round.txt", "contains": "round"})).stale(),
                state(json!({"path": "round.txt", "regex": "\\d"})).stale(),
            ];
            (vec![], assertions)
        }
        // Each of these two fails by its own terms unless the program writes or ends. `steps` tests that.
        ActionKind::WaitForRedraw | ActionKind::Exit => (vec![], vec![]),
        ActionKind::Invalid => (vec![], vec![]),
    }
}

pub fn all() -> (Vec<Change>, Vec<Assertion>) {
    let (changes, assertions): (Vec<_>, Vec<_>) = ActionKind::iter().map(of_action).unzip();
    (
        changes.into_iter().flatten().collect(),
        assertions.into_iter().flatten().collect(),
    )
}
