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

fn later(change: Change) -> Change {
    Change { since: 5, ..change }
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

    fn in_version_5(self) -> Self {
        Self {
            versions: &[5],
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
            expects(json!({"lines": ["Done", "Done"], "exact": true})).in_version_5(),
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
        MatcherKind::Output => vec![
            expects(json!({"output": "50%"})).in_both_versions(),
            expects(json!({"output": "50%", "count": 1}))
                .in_version_5()
                .after(json!("value 2")),
        ],
        MatcherKind::Bell => vec![expects(json!({"bell": 1})).in_version_5()],
        MatcherKind::Notification => vec![
            expects(json!({"notification": "note 2"})).in_version_5(),
            expects(json!({"notification": "note"}))
                .in_version_5()
                .stale(),
        ],
        // This program draws none. `images::an_old_image_…` has these cases.
        MatcherKind::Image => vec![],
        MatcherKind::All => vec![
            expects(json!({"all": ["steady", {"text": "Done", "new": true}]})).in_version_5(),
            expects(json!({"all": ["steady", {"title": "title"}]}))
                .in_version_5()
                .stale(),
        ],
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
            let retried = json!({"run": {"command": ["cat", "made.txt"], "retry": true}});
            (vec![poke], vec![effect(check).after(json!("value 2")), effect(retried).in_version_5()])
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
                effect(json!({"snapshot": {"name": "cursor.txt", "region": {"rows": [1, 1], "cols": [1, 1]}, "cursor": true}})).after(json!({"cursor": {"row": 20, "col": 3}})).in_version_5(),
            ],
        ),
        ActionKind::State => {
            let assertions = vec![
                state(json!({"path": "round.txt", "text": "round 2\n"})),
                state(json!({"path": "made.txt", "exists": true})),
                state(json!({"path": "gone.txt", "absent": true})).after(nothing_yet.clone()),
                state(json!({"path": "round.txt", "snapshot": "round.txt"})).after(nothing_yet),
                state(json!({"changes": {"created": ["made.txt", "round.txt"]}, "ignore": ["poke"]})).in_version_5(),
                state(json!({"changes": {"created": ["gone.txt", "round.txt"]}, "ignore": ["poke"]})).in_version_5().stale(),
                state(json!({"path": "gone.txt", "exists": true})).stale(),
                state(json!({"path": "round.txt", "contains": "round"})).stale(),
                state(json!({"path": "round.txt", "regex": "\\d"})).stale(),
            ];
            (vec![], assertions)
        }
        // Each of these two fails by its own terms unless the program writes or ends. `steps` tests that.
        ActionKind::WaitForRedraw | ActionKind::Exit => (vec![], vec![]),
        ActionKind::Bytes => (vec![later(echoed(|_| vec![json!({"bytes": "50%\u{1b}[15~"})]))], vec![]),
        ActionKind::Focus => (vec![later(change(|round| vec![json!({"focus": round == 2})]))], vec![]),
        ActionKind::Background => (vec![later(change(|round| vec![json!({"background": (["light", "dark"][round - 1])})]))], vec![]),
        // It says only that nothing has gone wrong, which is true of a program that does nothing.
        ActionKind::Survives => (vec![], vec![]),
        // `suspend` fails unless the program stops.
        ActionKind::Suspend => (vec![], vec![]),
        ActionKind::Resume => (vec![later(change(|_| vec![json!({"suspend": true}), json!({"resume": true})]))], vec![]),
        // The program is watched on its own terminal while something happens on another.
        ActionKind::Open => {
            let steps = |round| vec![json!({"open": {"name": format!("t{round}"), "command": ["sh", "-c", format!("echo {round} >poke; exec sleep 999")]}})];
            (vec![later(change(steps))], vec![])
        }
        ActionKind::Hangup => {
            let steps = |round| {
                let (name, script) = (format!("t{round}"), format!("trap '' HUP; echo up; read x; echo {round} >poke"));
                vec![json!({"open": {"name": name, "command": ["sh", "-c", script]}}), json!({"on": name, "expect": "up"}), json!({"on": name, "hangup": true})]
            };
            (vec![later(change(steps))], vec![])
        }
        ActionKind::Invalid | ActionKind::Unknown => (vec![], vec![]),
    }
}

pub fn all() -> (Vec<Change>, Vec<Assertion>) {
    let (changes, assertions): (Vec<_>, Vec<_>) = ActionKind::iter().map(of_action).unzip();
    (
        changes.into_iter().flatten().collect(),
        assertions.into_iter().flatten().collect(),
    )
}
